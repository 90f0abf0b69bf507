use std::path::PathBuf;

use console::style;

use crate::failure::{Failure, Result};
use crate::print::{self, plain};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    /// The file to write. It must not exist yet
    file: PathBuf,
}

pub async fn run(Args { file }: Args, settings: &Settings) -> Result {
    if settings.database_url.is_some() {
        return Err(Failure::usage("HAWKER_DATABASE_URL is set, and this copies only SQLite: use pg_dump"));
    }
    hawker_runtime::back_up(&settings.data, &file).await.map_err(Failure::new)?;
    print::line(format!("{} {}", style("Wrote").green(), plain(file.display())))?;
    print::line(format!(
        "Restoring it needs the master key too, which is not in it. Keep a copy of {}, or of HAWKER_MASTER_KEY if the server has that.",
        plain(settings.data.join(hawker_runtime::MASTER_KEY_FILE).display())
    ))
}
