//! The writer's connection. One to PostgreSQL can break, and is then made anew.

use std::path::Path;
use std::time::Duration;

use sqlx::Connection;
use tokio::time::{Instant, timeout};

use super::Db;
use super::checkpointer::Checkpointer;
use crate::cluster::{DatabaseUrl, IDLE_BEFORE_CHECK};
use crate::{Error, Result};

const LONGEST_COMMIT: Duration = Duration::from_secs(30);
const LONGEST_PING: Duration = Duration::from_secs(5);
/// For this long after a failure to connect, writes fail at once.
const BETWEEN_CONNECTS: Duration = Duration::from_millis(100);

pub(crate) struct Link {
    db: Option<Db>,
    /// None for SQLite.
    url: Option<DatabaseUrl>,
    /// None for PostgreSQL.
    checkpointer: Option<Checkpointer>,
    used_at: Instant,
    may_connect_at: Instant,
}

impl Link {
    pub fn to_file(db: Db, file: &Path) -> Self {
        Self::new(db, None, Some(Checkpointer::spawn(file.into())))
    }

    pub async fn to_server(url: &DatabaseUrl) -> Result<Self> {
        Ok(Self::new(url.connect().await?, Some(url.clone()), None))
    }

    fn new(db: Db, url: Option<DatabaseUrl>, checkpointer: Option<Checkpointer>) -> Self {
        Self { db: Some(db), url, checkpointer, used_at: Instant::now(), may_connect_at: Instant::now() }
    }

    pub(super) fn count(&mut self, writes: usize) {
        if let Some(checkpointer) = &mut self.checkpointer {
            checkpointer.count(writes);
        }
    }

    /// How long a commit may take, if the database is one that can stop answering.
    pub(super) fn patience(&self) -> Option<Duration> {
        self.url.as_ref().map(|_| LONGEST_COMMIT)
    }

    pub(super) async fn connection(&mut self) -> Result<&mut Db> {
        if let Some(url) = &self.url {
            if let Some(db) = self.db.as_mut().filter(|_| self.used_at.elapsed() > IDLE_BEFORE_CHECK)
                && !matches!(timeout(LONGEST_PING, db.ping()).await, Ok(Ok(())))
            {
                self.db = None;
            }
            if self.db.is_none() && Instant::now() >= self.may_connect_at {
                let connected = url.connect().await;
                self.may_connect_at =
                    Instant::now() + if connected.is_ok() { Duration::ZERO } else { BETWEEN_CONNECTS };
                self.db = Some(connected?);
            }
        }
        self.db.as_mut().ok_or(Error::Unreachable)
    }

    /// Gives up a connection that may be broken, or in the middle of a transaction.
    pub(super) fn after(&mut self, written: Result<()>) -> Result<()> {
        self.used_at = Instant::now();
        if matches!(written, Err(Error::Database(_))) {
            self.db = None;
        }
        written
    }

    pub(super) async fn close(self) -> Result<(), sqlx::Error> {
        if let Some(checkpointer) = self.checkpointer {
            checkpointer.close().await;
        }
        match self.db {
            Some(db) => db.close().await,
            None => Ok(()),
        }
    }
}
