//! A look into a SQLite file, past the server.

use std::path::Path;

use sqlx::{AnyConnection, AssertSqlSafe, Connection, Row};

/// Runs SQL on the file, made if need be, and gives the first column of each row, which must be text.
pub async fn sqlite(file: &Path, statements: &str) -> Vec<String> {
    sqlx::any::install_default_drivers();
    let mut db = AnyConnection::connect(&format!("sqlite://{}?mode=rwc", file.display())).await.unwrap();
    let rows = sqlx::raw_sql(AssertSqlSafe(statements)).fetch_all(&mut db).await.unwrap();
    db.close().await.unwrap();
    rows.iter().map(|row| row.get(0)).collect()
}
