use std::path::PathBuf;

use console::style;
use hawker_runtime::{OpenError, Restored};

use crate::failure::{Failure, Result};
use crate::print::{self, plain};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    /// A file that `hawker backup` wrote
    file: PathBuf,
}

pub async fn run(Args { file }: Args, settings: &Settings) -> Result {
    let restored = hawker_runtime::restore(&settings.runtime(), &file).await;
    let Restored { failed_runs, replaced } = restored.map_err(|error| match error {
        OpenError::File { path, cause } if path == file => Failure::unreadable(&path, cause),
        OpenError::MalformedMasterKey(_) => Failure::usage(error),
        _ => Failure::new(error),
    })?;
    let (file, data) = (plain(file.display()), plain(settings.data.display()));
    print::line(format!("{} {file} into {data}", style("Restored").green()))?;
    if let Some(folder) = replaced {
        print::line(format!("The database that was there is now in {}", plain(folder.display())))?;
    }
    if failed_runs > 0 {
        let runs = print::count(failed_runs as usize, "unfinished run");
        print::line(format!("{runs} may have gone on after the backup, and failed with outcome_unknown"))?;
    }
    Ok(())
}
