//! A look into a database, past the server, and throwaway PostgreSQL servers.

use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

use sqlx::{AnyConnection, AssertSqlSafe, Connection, Row};

use super::{Command, Folder, now_ms, repository};

/// Runs SQL on the file, made if need be, and gives the first column of each row, which must be text.
pub async fn sqlite(file: &Path, statements: &str) -> Vec<String> {
    query(&format!("sqlite://{}?mode=rwc", file.display()), statements).await
}

/// As [`sqlite`].
pub async fn postgres(url: &str, statements: &str) -> Vec<String> {
    let separator = if url.contains('?') { '&' } else { '?' };
    query(&format!("{url}{separator}options[search_path]=hawker"), statements).await
}

async fn query(url: &str, statements: &str) -> Vec<String> {
    sqlx::any::install_default_drivers();
    let mut db = AnyConnection::connect(url).await.unwrap();
    let rows = sqlx::raw_sql(AssertSqlSafe(statements)).fetch_all(&mut db).await.unwrap();
    db.close().await.unwrap();
    rows.iter().map(|row| row.get(0)).collect()
}

/// Gives the URL of a new database on the server at `url`.
pub async fn new_database(url: &str) -> String {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let name = format!("test_{}_{}", now_ms(), COUNT.fetch_add(1, Ordering::Relaxed));
    query(url, &format!("CREATE DATABASE {name}")).await;
    format!("{url}/{name}")
}

/// Dropping it stops it.
pub struct Postgres {
    pub url: String,
    folder: Folder,
}

impl Postgres {
    pub async fn start() -> Self {
        Self::start_in(Folder::new()).await
    }

    pub async fn start_in(folder: Folder) -> Self {
        let mut started = Self { url: String::new(), folder };
        started.url = started.script("start").await;
        started
    }

    /// `start`, `stop` or `crash`.
    pub async fn script(&self, action: &str) -> String {
        let script = repository("scripts/postgres");
        let args = [action, self.folder.path().to_str().unwrap(), "fsync=off"];
        Command::new(script.to_str().unwrap(), args).await.success().stdout.trim().into()
    }

    pub async fn sql(&self, statements: &str) -> Vec<String> {
        postgres(&self.url, statements).await
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        std::process::Command::new(repository("scripts/postgres")).arg("crash").arg(self.folder.path()).output().ok();
    }
}
