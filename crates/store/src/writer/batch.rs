//! Committing what waits, as few transactions as will do.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use sqlx::Executor;
use tokio::sync::mpsc;

use super::{Db, Insert, Job, Link, Work, rows_statement};
use crate::cluster::{BEGIN, BEGIN_IN_TURN, lock_epochs};
use crate::sql::{Param, Statement, run_each, sql};
use crate::{Error, Result};

const MAX_BATCH: usize = 256;
const MAX_ROWS_A_STATEMENT: usize = 64;

pub(super) async fn work(mut link: Link, mut queue: mpsc::UnboundedReceiver<Job>, waiting: Arc<AtomicUsize>) {
    let mut batch = Vec::new();
    let mut closers = Vec::new();
    while queue.recv_many(&mut batch, MAX_BATCH).await > 0 {
        let taken = batch.len();
        let checkpoints: Vec<_> = batch.extract_if(.., |job| matches!(job.work, Work::Checkpoint(_))).collect();
        closers.extend(batch.extract_if(.., |job| matches!(job.work, Work::Close { .. })));
        if !closers.is_empty() {
            queue.close();
        }
        if batch.len() > 1 && commit(&mut link, &mut batch).await.is_ok() {
            batch.drain(..).for_each(|job| job.answer(Ok(())));
        }
        // Each on its own, so that one bad write does not fail the others.
        for job in batch.drain(..) {
            let mut alone = vec![job];
            let committed = commit(&mut link, &mut alone).await;
            if let Some(job) = alone.pop() {
                job.answer(committed);
            }
        }
        for job in checkpoints {
            if let Work::Checkpoint(done) = job.work {
                done.send(checkpoint(&mut link).await).ok();
            }
        }
        link.count(taken);
        waiting.fetch_sub(taken, Relaxed);
    }
    if let Err(error) = link.close().await {
        tracing::warn!(%error, "the database did not close cleanly");
    }
}

/// It does not wait for readers, since a backup is one for minutes and every write would wait too.
async fn checkpoint(link: &mut Link) -> Result<bool> {
    let db = link.connection().await?;
    db.execute("PRAGMA busy_timeout = 0").await?;
    let busy = sql!("PRAGMA wal_checkpoint(TRUNCATE)").first(&mut *db, |row| row.get::<bool>("busy")).await;
    db.execute("PRAGMA busy_timeout = 5000").await?;
    Ok(busy? == Some(false))
}

/// The jobs whose lease has passed to another server are answered here, and leave the batch.
async fn commit(link: &mut Link, batch: &mut Vec<Job>) -> Result<()> {
    let committed = async {
        let patience = link.patience();
        let db = link.connection().await?;
        let Some(patience) = patience else { return write(db, batch, false).await };
        let written = tokio::time::timeout(patience, write(db, batch, true)).await;
        link.after(written.unwrap_or_else(|late| Err(sqlx::Error::Io(late.into()).into())))
    };
    #[cfg(debug_assertions)]
    let committed = crate::faults::around(committed);
    committed.await
}

async fn write(db: &mut Db, batch: &mut Vec<Job>, is_shared: bool) -> Result<()> {
    let is_plain_row = |job: &Job| matches!(job, Job { work: Work::Row { .. }, lease: None });
    let plain = batch.iter().all(is_plain_row).then(|| merged_inserts(batch, is_shared));
    let plain = match plain.map(<[Statement; 1]>::try_from) {
        Some(Ok([only])) => return only.run(db).await.map(drop),
        several => several.and_then(Result::err),
    };
    let committed = transact(db, batch, plain, is_shared).await;
    if committed.is_err() {
        // This fails when the database has already rolled back by itself, as it does on a full disk.
        db.execute("ROLLBACK").await.ok();
    }
    committed
}

async fn transact(db: &mut Db, batch: &mut Vec<Job>, inserts: Option<Vec<Statement>>, is_shared: bool) -> Result<()> {
    if is_shared {
        let in_turn = batch.iter().any(|job| matches!(job.work, Work::Change { in_turn: true, .. }));
        db.execute(if in_turn { BEGIN_IN_TURN } else { BEGIN }).await?;
        refuse_fenced(db, batch).await?;
    } else {
        db.execute("BEGIN IMMEDIATE").await?;
    }
    let inserts = inserts.unwrap_or_else(|| merged_inserts(batch, is_shared));
    run_each(db, &inserts).await?;
    for job in batch {
        if let Work::Change { change, .. } = &mut job.work {
            change.apply(db).await?;
        }
    }
    db.execute("COMMIT").await?;
    Ok(())
}

async fn refuse_fenced(db: &mut Db, batch: &mut Vec<Job>) -> Result<()> {
    let leases: Vec<_> = batch.iter().filter_map(|job| job.lease.clone()).collect();
    if !leases.is_empty() {
        let epochs = lock_epochs(db, &leases).await?;
        let is_fenced = |job: &mut Job| job.lease.as_ref().is_some_and(|it| epochs.get(&it.run) != Some(&it.epoch));
        batch.extract_if(.., is_fenced).for_each(|job| job.answer(Err(Error::Fenced)));
    }
    Ok(())
}

/// One statement needs no BEGIN and COMMIT. On PostgreSQL, where preparing is dear, row counts are powers of two.
fn merged_inserts(batch: &[Job], is_shared: bool) -> Vec<Statement> {
    let mut groups: Vec<(&Insert, Vec<&[Param]>)> = Vec::new();
    for job in batch {
        let Work::Row { insert, params, .. } = &job.work else { continue };
        match groups.iter_mut().find(|(known, _)| known == insert) {
            Some((_, rows)) => rows.push(params),
            None => groups.push((insert, vec![params])),
        }
    }
    let mut statements = Vec::new();
    for (insert, rows) in groups {
        let mut rest = &rows[..];
        while !rest.is_empty() {
            let count = if is_shared { 1 << rest.len().ilog2() } else { rest.len() };
            let (now, later) = rest.split_at(MAX_ROWS_A_STATEMENT.min(count));
            statements.push(rows_statement(insert.head, now, insert.tail, is_shared));
            rest = later;
        }
    }
    statements
}
