//! The one writer. Writes that wait at the same time share a commit, and so one fsync.

mod batch;
mod checkpointer;
mod link;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use futures_util::future::BoxFuture;
use sqlx::{AnyConnection, AssertSqlSafe};
use tokio::sync::{mpsc, oneshot};

pub(crate) use self::link::Link;
use crate::cluster::Lease;
use crate::sql::{Param, Statement, run_each};
use crate::{Error, Result};

pub(crate) type Db = AnyConnection;

/// An INSERT whose rows may be merged into one statement: `head (row), (row) tail`.
#[derive(PartialEq)]
pub(crate) struct Insert {
    pub head: &'static str,
    pub tail: &'static str,
}

impl Insert {
    pub fn statement(&self, row: &[Param]) -> Statement {
        rows_statement(self.head, &[row], self.tail, true)
    }
}

/// PostgreSQL needs its parameters numbered. SQLite looks a numbered one up by scanning all of them.
pub(crate) fn rows_statement(head: &str, rows: &[&[Param]], tail: &str, numbered: bool) -> Statement {
    let (mut text, mut count) = (head.to_owned(), 0);
    for row in rows {
        text += if count == 0 { " (" } else { "),(" };
        for column in 0..row.len() {
            count += 1;
            text += if column == 0 { "" } else { "," };
            if numbered { text += &format!("${count}") } else { text.push('?') }
        }
    }
    Statement::new(AssertSqlSafe(text + ") " + tail), rows.concat())
}

#[derive(Clone)]
pub(crate) struct Writer {
    jobs: mpsc::UnboundedSender<Job>,
    /// The jobs that have not been answered.
    waiting: Arc<AtomicUsize>,
    /// Without which its writes are refused.
    lease: Option<Arc<Lease>>,
    /// Its changes wait for those of every other server, as they would for SQLite's one writer.
    in_turn: bool,
}

struct Job {
    work: Work,
    lease: Option<Arc<Lease>>,
}

enum Work {
    Row {
        insert: &'static Insert,
        params: Vec<Param>,
        done: oneshot::Sender<Result<()>>,
    },
    Change {
        change: Box<dyn Change>,
        in_turn: bool,
    },
    /// It cannot be part of a transaction.
    Checkpoint(oneshot::Sender<Result<bool>>),
    /// Its owner waits for the sender to be dropped.
    Close {
        _closed: oneshot::Sender<()>,
    },
}

impl Writer {
    pub fn spawn(link: Link) -> Self {
        let (jobs, queue) = mpsc::unbounded_channel();
        let waiting = Arc::<AtomicUsize>::default();
        tokio::spawn(batch::work(link, queue, waiting.clone()));
        Self { jobs, waiting, lease: None, in_turn: true }
    }

    pub fn under(&self, lease: Lease) -> Self {
        Self { lease: Some(Arc::new(lease)), ..self.clone() }
    }

    /// For changes to one run's own rows, which the lock on that run keeps in order.
    pub fn out_of_turn(&self) -> Self {
        Self { in_turn: false, ..self.clone() }
    }

    pub fn waiting(&self) -> usize {
        self.waiting.load(Relaxed)
    }

    /// Queues the row at once.
    pub fn insert(&self, insert: &'static Insert, params: Vec<Param>) -> impl Future<Output = Result<()>> + use<> {
        let (done, written) = oneshot::channel();
        self.submit(Work::Row { insert, params, done });
        async { written.await.unwrap_or(Err(Error::Closed)) }
    }

    /// Queues `apply` at once, to be committed whole or not at all, whether or not the future is awaited.
    /// It runs a second time if its batch is rolled back.
    pub fn change<D, T, F>(&self, data: D, apply: F) -> impl Future<Output = Result<T>> + use<D, T, F>
    where
        D: Send + Sync + 'static,
        T: Send + 'static,
        F: for<'a> Fn(&'a mut Db, &'a D) -> BoxFuture<'a, Result<T>> + Send + 'static,
    {
        let (done, written) = oneshot::channel();
        let change = Box::new(Pending { data, apply, output: None, done });
        self.submit(Work::Change { change, in_turn: self.in_turn });
        async { written.await.unwrap_or(Err(Error::Closed)) }
    }

    /// Says whether the statement changed a row.
    pub async fn run(&self, statement: Statement) -> Result<bool> {
        Ok(self.change(statement, |db, statement| Box::pin(statement.clone().run(db))).await? > 0)
    }

    /// Commits all the statements or none.
    pub fn run_all(&self, statements: Vec<Statement>) -> impl Future<Output = Result<()>> + use<> {
        self.change(statements, |db, statements| Box::pin(run_each(db, statements)))
    }

    pub async fn checkpoint(&self) -> Result<bool> {
        let (done, folded) = oneshot::channel();
        self.submit(Work::Checkpoint(done));
        folded.await.unwrap_or(Err(Error::Closed))
    }

    /// Commits what is queued, and refuses what comes later.
    pub async fn close(&self) {
        let (done, closed) = oneshot::channel();
        self.submit(Work::Close { _closed: done });
        closed.await.ok();
    }

    /// A job that a closed writer refuses is dropped, which its owner hears as `Closed`.
    fn submit(&self, work: Work) {
        self.waiting.fetch_add(1, Relaxed);
        self.jobs.send(Job { work, lease: self.lease.clone() }).ok();
    }
}

trait Change: Send {
    fn apply<'a>(&'a mut self, db: &'a mut Db) -> BoxFuture<'a, Result<()>>;
    fn answer(self: Box<Self>, committed: Result<()>);
}

struct Pending<D, T, F> {
    data: D,
    apply: F,
    output: Option<T>,
    done: oneshot::Sender<Result<T>>,
}

impl<D: Send + Sync, T: Send, F> Change for Pending<D, T, F>
where
    F: for<'a> Fn(&'a mut Db, &'a D) -> BoxFuture<'a, Result<T>> + Send,
{
    fn apply<'a>(&'a mut self, db: &'a mut Db) -> BoxFuture<'a, Result<()>> {
        let (applying, output) = ((self.apply)(db, &self.data), &mut self.output);
        Box::pin(async move {
            *output = Some(applying.await?);
            Ok(())
        })
    }

    fn answer(self: Box<Self>, committed: Result<()>) {
        self.done.send(committed.and(self.output.ok_or(Error::Closed))).ok();
    }
}

impl Job {
    fn answer(self, committed: Result<()>) {
        match self.work {
            Work::Row { done, .. } => drop(done.send(committed)),
            Work::Change { change, .. } => change.answer(committed),
            Work::Checkpoint(_) | Work::Close { .. } => {}
        }
    }
}
