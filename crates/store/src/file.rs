//! The SQLite file itself: its size, and copies of it.

use std::fs::File;
use std::io;
use std::path::Path;

use sqlx::Connection;
use tempfile::TempPath;

use crate::open::{connect, inspect};
use crate::sql::sql;
use crate::writer::Db;
use crate::{OpenError, Result, Store};

#[derive(Clone, Copy, Debug)]
pub struct FileSize {
    pub total: u64,
    /// Held by the file, but by no row.
    pub free: u64,
}

impl FileSize {
    pub fn used(self) -> u64 {
        self.total - self.free
    }
}

impl Store {
    /// In bytes, without the write-ahead log.
    pub async fn file_size(&self) -> Result<FileSize> {
        let read = sql!(if self.is_shared() {
            "SELECT pg_database_size(current_database()) AS total, CAST(0 AS BIGINT) AS free"
        } else {
            "SELECT page_count * page_size AS total, freelist_count * page_size AS free
             FROM pragma_page_count, pragma_page_size, pragma_freelist_count"
        });
        let bytes = read.first(&self.readers, |row| Ok((row.get::<i64>("total")?, row.get::<i64>("free")?)));
        let (total, free) = bytes.await?.unwrap_or_default();
        Ok(FileSize { total: total as u64, free: free as u64 })
    }

    /// Gives up a few megabytes of free space. The file follows at the next checkpoint.
    pub async fn shrink(&self) -> Result<()> {
        self.writer.run(sql!("PRAGMA incremental_vacuum(1024)")).await.map(drop)
    }

    /// Folds the write-ahead log into the file, and empties it. Gives false if a reader was in the way.
    pub async fn checkpoint(&self) -> Result<bool> {
        self.writer.checkpoint().await
    }

    /// Copies the database at `file` as it is at one moment, whether or not a server has it open.
    /// The copy appears whole or not at all, and never in the place of another file.
    pub async fn back_up(file: &Path, to: &Path) -> Result<(), OpenError> {
        let mut db = connect(file, "ro").await?;
        let copy = copy_beside(&mut db, to).await;
        db.close().await?;
        copy?.persist_noclobber(to).map_err(io::Error::from)?;
        Ok(sync_folder_of(to)?)
    }

    /// Says whether the file is a whole database that this binary, with this key, may open.
    pub async fn check_backup(file: &Path, key_check: &str) -> Result<(), OpenError> {
        if inspect(file, key_check).await? == 0 {
            return Err(OpenError::Foreign);
        }
        let mut db = connect(file, "ro").await?;
        let verdict = sql!("PRAGMA quick_check(1)").first(&mut db, |row| row.get::<String>("quick_check")).await;
        db.close().await?;
        verdict?.filter(|verdict| verdict != "ok").map_or(Ok(()), |fault| Err(OpenError::Damaged(fault)))
    }
}

/// Writes a copy, which only its owner can read, into the folder of `path`.
pub(crate) async fn copy_beside(db: &mut Db, path: &Path) -> Result<TempPath, OpenError> {
    let path = std::path::absolute(path)?;
    let copy = tempfile::Builder::new().prefix(".hawker-copy-").tempfile_in(path.parent().unwrap_or(&path))?;
    let name = copy.path().to_str().ok_or_else(|| io::Error::other("the path is not valid UTF-8"))?;
    sql!("VACUUM INTO $1", name).run(db).await?;
    copy.as_file().sync_all()?;
    Ok(copy.into_temp_path())
}

/// Makes a file's name outlast a power cut.
pub fn sync_folder_of(file: &Path) -> io::Result<()> {
    let file = std::path::absolute(file)?;
    File::open(file.parent().unwrap_or(&file))?.sync_all()
}
