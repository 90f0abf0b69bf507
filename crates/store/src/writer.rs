//! The one writer. Writes that wait at the same time share a commit, and so one fsync.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use futures_util::future::BoxFuture;
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};
use tokio::sync::{mpsc, oneshot};

use crate::sql::{Param, Statement, run_each, sql};
use crate::{Error, Result};

const MAX_BATCH: usize = 256;
const MAX_ROWS_A_STATEMENT: usize = 64;

pub(crate) type Db = AnyConnection;

/// An INSERT whose rows may be merged into one statement: `head (row), (row) tail`.
#[derive(PartialEq)]
pub(crate) struct Insert {
    pub head: &'static str,
    pub tail: &'static str,
}

impl Insert {
    pub fn statement(&self, rows: &[&[Param]]) -> Statement {
        // `?` and not `$n`: SQLite looks a numbered parameter up by scanning all of them.
        let row = format!("({})", vec!["?"; rows.first().map_or(0, |row| row.len())].join(","));
        let text = format!("{} {} {}", self.head, vec![row.as_str(); rows.len()].join(","), self.tail);
        Statement::new(AssertSqlSafe(text), rows.concat())
    }
}

#[derive(Clone)]
pub(crate) struct Writer {
    jobs: mpsc::UnboundedSender<Job>,
    /// The jobs that have not been answered.
    waiting: Arc<AtomicUsize>,
}

enum Job {
    Row {
        insert: &'static Insert,
        params: Vec<Param>,
        done: oneshot::Sender<Result<()>>,
    },
    Change(Box<dyn Change>),
    /// It cannot be part of a transaction.
    Checkpoint(oneshot::Sender<Result<bool>>),
    /// Its owner waits for the sender to be dropped.
    Close {
        _closed: oneshot::Sender<()>,
    },
}

impl Writer {
    pub fn spawn(db: Db) -> Self {
        let (jobs, queue) = mpsc::unbounded_channel();
        let waiting = Arc::<AtomicUsize>::default();
        tokio::spawn(work(db, queue, waiting.clone()));
        Self { jobs, waiting }
    }

    pub fn waiting(&self) -> usize {
        self.waiting.load(Relaxed)
    }

    pub async fn insert(&self, insert: &'static Insert, params: Vec<Param>) -> Result<()> {
        let (done, written) = oneshot::channel();
        self.submit(Job::Row { insert, params, done });
        written.await.unwrap_or(Err(Error::Closed))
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
        self.submit(Job::Change(Box::new(Pending { data, apply, output: None, done })));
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
        self.submit(Job::Checkpoint(done));
        folded.await.unwrap_or(Err(Error::Closed))
    }

    /// Commits what is queued, and refuses what comes later.
    pub async fn close(&self) {
        let (done, closed) = oneshot::channel();
        self.submit(Job::Close { _closed: done });
        closed.await.ok();
    }

    /// A job that a closed writer refuses is dropped, which its owner hears as `Closed`.
    fn submit(&self, job: Job) {
        self.waiting.fetch_add(1, Relaxed);
        self.jobs.send(job).ok();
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
        match self {
            Self::Row { done, .. } => drop(done.send(committed)),
            Self::Change(change) => change.answer(committed),
            Self::Checkpoint(_) | Self::Close { .. } => {}
        }
    }
}

async fn work(mut db: Db, mut queue: mpsc::UnboundedReceiver<Job>, waiting: Arc<AtomicUsize>) {
    let mut batch = Vec::new();
    let mut closers = Vec::new();
    while queue.recv_many(&mut batch, MAX_BATCH).await > 0 {
        let taken = batch.len();
        let checkpoints: Vec<_> = batch.extract_if(.., |job| matches!(job, Job::Checkpoint(_))).collect();
        closers.extend(batch.extract_if(.., |job| matches!(job, Job::Close { .. })));
        if !closers.is_empty() {
            queue.close();
        }
        if batch.len() > 1 && commit(&mut db, &mut batch).await.is_ok() {
            batch.drain(..).for_each(|job| job.answer(Ok(())));
        }
        // Each on its own, so that one bad write does not fail the others.
        for mut job in batch.drain(..) {
            let committed = commit(&mut db, std::slice::from_mut(&mut job)).await;
            job.answer(committed);
        }
        for job in checkpoints {
            if let Job::Checkpoint(done) = job {
                done.send(checkpoint(&mut db).await).ok();
            }
        }
        waiting.fetch_sub(taken, Relaxed);
    }
    if let Err(error) = db.close().await {
        tracing::warn!(%error, "the database did not close cleanly");
    }
}

/// It does not wait for readers, since a backup is one for minutes and every write would wait too.
async fn checkpoint(db: &mut Db) -> Result<bool> {
    db.execute("PRAGMA busy_timeout = 0").await?;
    let busy = sql!("PRAGMA wal_checkpoint(TRUNCATE)").first(&mut *db, |row| row.get::<bool>("busy")).await;
    db.execute("PRAGMA busy_timeout = 5000").await?;
    Ok(busy? == Some(false))
}

async fn commit(db: &mut Db, batch: &mut [Job]) -> Result<()> {
    let committed = write(db, batch);
    #[cfg(debug_assertions)]
    let committed = crate::faults::around(committed);
    committed.await
}

async fn write(db: &mut Db, batch: &mut [Job]) -> Result<()> {
    let inserts = merged_inserts(batch);
    if let [only] = &inserts[..]
        && batch.iter().all(|job| matches!(job, Job::Row { .. }))
    {
        return only.clone().run(db).await.map(drop);
    }
    let committed = transact(db, &inserts, batch).await;
    if committed.is_err() {
        // This fails when the database has already rolled back by itself, as it does on a full disk.
        db.execute("ROLLBACK").await.ok();
    }
    committed
}

async fn transact(db: &mut Db, inserts: &[Statement], batch: &mut [Job]) -> Result<()> {
    db.execute("BEGIN IMMEDIATE").await?;
    run_each(db, inserts).await?;
    for job in batch {
        if let Job::Change(change) = job {
            change.apply(db).await?;
        }
    }
    db.execute("COMMIT").await?;
    Ok(())
}

/// Row counts are powers of two, so that a few prepared statements serve every batch.
fn merged_inserts(batch: &[Job]) -> Vec<Statement> {
    let mut groups: Vec<(&Insert, Vec<&[Param]>)> = Vec::new();
    for job in batch {
        let Job::Row { insert, params, .. } = job else { continue };
        match groups.iter_mut().find(|(known, _)| known == insert) {
            Some((_, rows)) => rows.push(params),
            None => groups.push((insert, vec![params])),
        }
    }
    let mut statements = Vec::new();
    for (insert, rows) in groups {
        let mut rest = &rows[..];
        while !rest.is_empty() {
            let (now, later) = rest.split_at(MAX_ROWS_A_STATEMENT.min(1 << rest.len().ilog2()));
            statements.push(insert.statement(now));
            rest = later;
        }
    }
    statements
}
