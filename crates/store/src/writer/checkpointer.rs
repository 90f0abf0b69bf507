//! Copies SQLite's write-ahead log into the file while the writer goes on, so that the writer's own checkpoints, which
//! hold up every write, find little left to do.

use std::path::PathBuf;

use sqlx::{Connection, Executor};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::open::connect;

/// About a quarter of what fills the log.
const WRITES_BETWEEN: usize = 300;

pub(super) struct Checkpointer {
    writes: usize,
    due: mpsc::Sender<()>,
    task: JoinHandle<()>,
}

impl Checkpointer {
    pub fn spawn(file: PathBuf) -> Self {
        let (due, mut turns) = mpsc::channel(1);
        let task = tokio::spawn(async move {
            let mut db = None;
            while turns.recv().await.is_some() {
                if db.is_none() {
                    db = connect(&file, "rw").await.ok();
                }
                // Whatever fails here is left to the writer.
                if let Some(db) = &mut db {
                    db.execute("PRAGMA wal_checkpoint(PASSIVE)").await.ok();
                }
            }
            if let Some(db) = db {
                db.close().await.ok();
            }
        });
        Self { writes: 0, due, task }
    }

    pub fn count(&mut self, writes: usize) {
        self.writes += writes;
        if self.writes >= WRITES_BETWEEN {
            self.writes = 0;
            self.due.try_send(()).ok();
        }
    }

    pub async fn close(self) {
        drop(self.due);
        self.task.await.ok();
    }
}
