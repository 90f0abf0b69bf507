//! Copying a data folder's database, and putting a copy back.

use std::fs;
use std::path::{Path, PathBuf};

use hawker_flow::RunError;
use hawker_store::{Store, sync_folder_of};

use crate::folder::{self, DATABASE_FILE, at};
use crate::{Config, Error, OpenError, Result};

pub struct Restored {
    /// The runs that were unfinished in the backup.
    pub failed_runs: u64,
    /// The folder that now holds the database that was there.
    pub replaced: Option<PathBuf>,
}

/// Needs no key, and does not hold up a running server.
pub async fn back_up(data: &Path, to: &Path) -> Result<(), OpenError> {
    let path = data.join(DATABASE_FILE);
    if !path.exists() {
        return Err(OpenError::NoDatabase(data.into()));
    }
    if to.symlink_metadata().is_ok() {
        return Err(OpenError::Exists(to.into()));
    }
    if let Some(folder) = to.parent().filter(|folder| matches!(folder.join(".").try_exists(), Ok(false))) {
        return Err(OpenError::NoFolder(folder.into()));
    }
    Store::back_up(&path, to).await.map_err(|cause| OpenError::Copy { from: path, to: to.into(), cause })
}

/// Changes nothing until the backup has passed every check and its copy is ready.
pub async fn restore(config: &Config, backup: &Path) -> Result<Restored, OpenError> {
    fs::File::open(backup).map_err(at(backup))?;
    let (vault, origin) = folder::vault(config, true).map_err(|error| match error {
        OpenError::MissingMasterKey(data) => OpenError::NoKeyForBackup(data),
        error => error,
    })?;
    Store::check_backup(backup, &vault.key_check).await.map_err(folder::refusal(backup, &origin))?;
    let _lock = folder::lock(&config.data)?;

    let staging = tempfile::TempDir::with_prefix_in(".restoring-", &config.data).map_err(at(&config.data))?;
    let staged = staging.path().join(DATABASE_FILE);
    let copy_failed = |cause| OpenError::Copy { from: backup.into(), to: config.data.clone(), cause };
    Store::back_up(backup, &staged).await.map_err(copy_failed)?;
    let store = Store::open(&staged, &vault.key_check).await.map_err(copy_failed)?;
    let failed_runs = store.fail_unfinished_runs(&cut_off(), config.clock.now()).await;
    // Only the file moves, so nothing may be left in its log.
    let folded = store.checkpoint().await;
    store.close().await;
    let failed_runs = folded.and(failed_runs).map_err(|error| copy_failed(error.into()))?;

    let replaced = set_aside(config)?;
    let path = config.data.join(DATABASE_FILE);
    fs::rename(&staged, &path).and_then(|()| sync_folder_of(&path)).map_err(at(&path))?;
    Ok(Restored { failed_runs, replaced })
}

/// For a PostgreSQL database that has just been restored, before any server starts on it. Gives the number of runs.
pub async fn settle_restored(config: &Config) -> Result<u64, OpenError> {
    let store = folder::open(config).await?.store;
    let failed_runs = store.fail_unfinished_runs(&cut_off(), config.clock.now()).await;
    store.close().await;
    Ok(failed_runs.map_err(Error::from)?)
}

/// The log moves too: it holds the newest writes, and would damage the database that takes this one's place.
fn set_aside(config: &Config) -> Result<Option<PathBuf>, OpenError> {
    let mut names = ["-wal", "-shm", ""].map(|suffix| format!("{DATABASE_FILE}{suffix}")).to_vec();
    names.retain(|name| config.data.join(name).exists());
    if names.is_empty() {
        return Ok(None);
    }
    let prefix = config.clock.now().strftime("replaced-%Y%m%dT%H%M%SZ-").to_string();
    let folder = tempfile::TempDir::with_prefix_in(prefix, &config.data).map_err(at(&config.data))?.keep();
    for name in names {
        let aside = folder.join(&name);
        fs::rename(config.data.join(name), &aside).and_then(|()| sync_folder_of(&aside)).map_err(at(&aside))?;
    }
    Ok(Some(folder))
}

fn cut_off() -> RunError {
    let message = "The run was unfinished in a backup that was restored, and may have gone on after it was taken.";
    RunError::new(RunError::OUTCOME_UNKNOWN, message)
}

/// Of a run that a restore cut off, even the steps that its journal lacks may have happened.
pub(crate) fn check_resumable(error: Option<&RunError>, retry_unknown: bool) -> Result<()> {
    let is_cut_off = error.is_some_and(|error| error.node_id.is_none() && error.code == RunError::OUTCOME_UNKNOWN);
    if is_cut_off && !retry_unknown {
        let message = "The run comes from a backup, and may have gone on after it was taken. \
            Check what it did; to run its remaining steps all the same, resume with `retryUnknown`.";
        return Err(Error::conflict(RunError::OUTCOME_UNKNOWN, message));
    }
    Ok(())
}
