//! Where PostgreSQL is. The URL may hold a password, so only its host and database are ever shown.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use sqlx::postgres::PgConnectOptions;
use sqlx::{AnyConnection, Connection, Executor};
use url::Url;

use crate::writer::Db;

const LONGEST_CONNECT: Duration = Duration::from_secs(10);
/// The second keeps a server that froze in the middle of a commit from holding up the others.
const SESSION: [(&str, &str); 2] =
    [("options[search_path]", "hawker"), ("options[idle_in_transaction_session_timeout]", "5000")];
const SYNC_COMMITS: &str =
    "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";
/// The driver ignores any other, and a misspelt `sslmode` must not mean "no TLS".
const PARAMETERS: [&str; 12] = [
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
];

#[derive(Clone)]
pub struct DatabaseUrl {
    url: Url,
    pub(super) options: Box<PgConnectOptions>,
}

impl FromStr for DatabaseUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let form = "use postgres://USER:PASSWORD@HOST:5432/DATABASE, with the password's special characters \
            percent-encoded";
        let is_postgres = |url: &Url| matches!(url.scheme(), "postgres" | "postgresql") && url.has_authority();
        // A `#` or a `/` in a password ends the host early, and the rest would be shown as the database.
        let is_whole = |url: &Url| url.fragment().is_none() && !url.path().contains('@');
        let mut url = text.parse().ok().filter(is_postgres).filter(is_whole).ok_or(form)?;
        if url.query_pairs().any(|(name, _)| !PARAMETERS.contains(&&*name)) {
            return Err(format!("its query may have only these: {}", PARAMETERS.join(", ")));
        }
        url.query_pairs_mut().extend_pairs(SESSION);
        let unreadable =
            |_| "`sslmode` is disable, allow, prefer, require, verify-ca or verify-full, and `port` a number";
        Ok(Self { options: Box::new(url.as_str().parse().map_err(unreadable)?), url })
    }
}

impl DatabaseUrl {
    pub(super) fn as_str(&self) -> &str {
        self.url.as_str()
    }

    pub(crate) async fn connect(&self) -> Result<Db, sqlx::Error> {
        sqlx::any::install_default_drivers();
        let connect = async {
            let mut db = AnyConnection::connect(self.as_str()).await?;
            db.execute(SYNC_COMMITS).await.map(|_| db)
        };
        let late = |_| std::io::Error::new(std::io::ErrorKind::TimedOut, "no answer within 10 seconds");
        tokio::time::timeout(LONGEST_CONNECT, connect).await.map_err(late)?
    }
}

impl fmt::Display for DatabaseUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (host, port) = (self.options.get_host(), self.options.get_port());
        write!(formatter, "{host}:{port}/{}", self.options.get_database().unwrap_or(self.options.get_username()))
    }
}

impl fmt::Debug for DatabaseUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
