//! Opening a database: who may, and bringing its format up to date.

use std::path::Path;

use sqlx::any::AnyPoolOptions;
use sqlx::{AnyConnection, Connection, Executor};

use crate::sql::sql;
use crate::writer::{Db, Writer};
use crate::{Error, Result, Store};

/// Format version `n` is the first `n` of these. A released one never changes.
const MIGRATIONS: &[&str] = &[concat!(
    include_str!("../migrations/1/flows.sql"),
    include_str!("../migrations/1/registry.sql"),
    include_str!("../migrations/1/nonces.sql"),
)];
const READERS: u32 = 4;

/// `auto_vacuum` only takes hold before the first table exists.
const WRITER_SETUP: &str = "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    PRAGMA journal_size_limit = 8388608; PRAGMA temp_store = MEMORY";

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("it has format version {0}, and this Hawker reads up to {max}: upgrade Hawker", max = MIGRATIONS.len())]
    Newer(usize),
    #[error("it was made with another master key")]
    WrongMasterKey,
    #[error("it is not a Hawker database")]
    Foreign,
    #[error(transparent)]
    Store(#[from] Error),
}

impl From<sqlx::Error> for OpenError {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}

impl Store {
    /// Opens or creates the SQLite database at `file`. `key_check` identifies the master key without revealing it.
    /// A database that is refused is not written to.
    pub async fn open(file: &Path, key_check: &str) -> Result<Self, OpenError> {
        sqlx::any::install_default_drivers();
        let version = if file.exists() { inspect(file, key_check).await? } else { 0 };
        let mut db = AnyConnection::connect(&address(file, "rwc")?).await?;
        db.execute(WRITER_SETUP).await?;
        if version < MIGRATIONS.len() {
            migrate(&mut db, &MIGRATIONS[version..], key_check).await?;
        }
        let readers = AnyPoolOptions::new().max_connections(READERS).test_before_acquire(false);
        Ok(Self { readers: readers.connect_lazy(&address(file, "ro")?)?, writer: Writer::spawn(db) })
    }

    pub async fn ping(&self) -> Result<()> {
        sql!("SELECT 1 FROM meta LIMIT 1").run(&self.readers).await.map(drop)
    }

    /// The writer goes last, so that it folds the write-ahead log into the file.
    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }
}

fn address(file: &Path, mode: &str) -> Result<String, sqlx::Error> {
    let url = url::Url::from_file_path(std::path::absolute(file)?);
    let url = url.map_err(|()| std::io::Error::other("the path cannot be written as a URL"))?;
    Ok(format!("sqlite://{}?mode={mode}", url.path()))
}

/// Gives the format version of a database that this binary, with this key, may open.
async fn inspect(file: &Path, key_check: &str) -> Result<usize, OpenError> {
    let mut db = AnyConnection::connect(&address(file, "ro")?).await?;
    let version = read_version(&mut db, key_check).await;
    db.close().await?;
    version
}

async fn read_version(db: &mut Db, key_check: &str) -> Result<usize, OpenError> {
    let tables: Vec<String> = sql!("SELECT name FROM sqlite_master").all(&mut *db, |row| row.get("name")).await?;
    if tables.is_empty() {
        return Ok(0);
    }
    if !tables.iter().any(|table| table == "meta") {
        return Err(OpenError::Foreign);
    }
    let version = meta(db, "format").await?.and_then(|text| text.parse().ok()).ok_or(OpenError::Foreign)?;
    if version > MIGRATIONS.len() {
        return Err(OpenError::Newer(version));
    }
    if meta(db, "key_check").await?.as_deref() != Some(key_check) {
        return Err(OpenError::WrongMasterKey);
    }
    Ok(version)
}

async fn meta(db: &mut Db, name: &str) -> Result<Option<String>> {
    sql!("SELECT value FROM meta WHERE name = $1", name).first(db, |row| row.get("value")).await
}

async fn migrate(db: &mut Db, pending: &[&'static str], key_check: &str) -> Result<()> {
    let mut transaction = db.begin().await?;
    for migration in pending {
        transaction.execute(*migration).await?;
    }
    sql!(
        "INSERT INTO meta (name, value) VALUES ('format', $1), ('key_check', $2)
         ON CONFLICT (name) DO UPDATE SET value = excluded.value",
        &MIGRATIONS.len().to_string(),
        key_check
    )
    .run(&mut *transaction)
    .await?;
    Ok(transaction.commit().await?)
}
