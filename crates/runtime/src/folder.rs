//! The data folder: its lock, its key files and its database.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hawker_store::{Store, random_hex, sync_folder_of};
use secrecy::{ExposeSecret, SecretString};

use crate::Config;
use crate::vault::Vault;
use crate::workspaces::generate_key;

pub const ADMIN_KEY_FILE: &str = "admin.key";
pub const MASTER_KEY_FILE: &str = "master.key";
pub(crate) const DATABASE_FILE: &str = "hawker.db";
const LOCK_FILE: &str = "lock";

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("cannot use {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("another Hawker is using {}: stop it, or set HAWKER_DATA to another folder", .0.display())]
    InUse(PathBuf),
    #[error(
        "the master key is missing, and {} holds data encrypted with it: put {MASTER_KEY_FILE} back there, or set HAWKER_MASTER_KEY",
        .0.display()
    )]
    MissingMasterKey(PathBuf),
    #[error("the master key in {0} must be 64 hex digits")]
    MalformedMasterKey(String),
    #[error(
        "the master key in {0} is not the one that this data was made with: put the original {MASTER_KEY_FILE} back, or set HAWKER_MASTER_KEY to it"
    )]
    WrongMasterKey(String),
    #[error("the admin key is empty: set HAWKER_ADMIN_KEY, or delete {} to have a new one made", .0.display())]
    EmptyAdminKey(PathBuf),
    #[error("cannot open {}: {cause}", path.display())]
    Database { path: PathBuf, cause: hawker_store::OpenError },
    #[error("{} holds no database: run this where the server runs, or set HAWKER_DATA", .0.display())]
    NoDatabase(PathBuf),
    #[error("{} already exists: choose another name, or delete it first", .0.display())]
    Exists(PathBuf),
    #[error(
        "a backup needs the master key that it was made with: put that {MASTER_KEY_FILE} in {}, or set HAWKER_MASTER_KEY",
        .0.display()
    )]
    NoKeyForBackup(PathBuf),
    #[error("cannot copy {} to {}: {cause}", from.display(), to.display())]
    Copy { from: PathBuf, to: PathBuf, cause: hawker_store::OpenError },
    #[error(transparent)]
    Loading(#[from] crate::Error),
}

/// Keeps other servers out of the folder until it is dropped or the process dies.
pub(crate) struct Lock {
    _file: File,
}

pub(crate) struct Opened {
    pub store: Store,
    pub vault: Vault,
    pub admin_key: SecretString,
    pub lock: Lock,
}

pub(crate) async fn open(config: &Config) -> Result<Opened, OpenError> {
    let lock = lock(&config.data)?;
    let path = config.data.join(DATABASE_FILE);
    let (vault, origin) = vault(config, path.exists())?;
    let store = Store::open(&path, &vault.key_check).await.map_err(refusal(&path, &origin))?;
    Ok(Opened { store, vault, admin_key: admin_key(config)?, lock })
}

/// Also says where its key came from.
pub(crate) fn vault(config: &Config, has_data: bool) -> Result<(Vault, String), OpenError> {
    let (master_key, origin) = master_key(config, has_data)?;
    Ok((Vault::new(&master_key).ok_or_else(|| OpenError::MalformedMasterKey(origin.clone()))?, origin))
}

pub(crate) fn refusal(path: &Path, key_origin: &str) -> impl Fn(hawker_store::OpenError) -> OpenError {
    move |cause| match cause {
        hawker_store::OpenError::WrongMasterKey => OpenError::WrongMasterKey(key_origin.into()),
        cause => OpenError::Database { path: path.into(), cause },
    }
}

pub(crate) fn lock(folder: &Path) -> Result<Lock, OpenError> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(at(folder))?;
    let path = folder.join(LOCK_FILE);
    let file = File::create(&path).map_err(at(&path))?;
    match file.try_lock() {
        Ok(()) => Ok(Lock { _file: file }),
        Err(TryLockError::WouldBlock) => Err(OpenError::InUse(folder.into())),
        Err(TryLockError::Error(cause)) => Err(OpenError::File { path, cause }),
    }
}

/// Gives the key, and where it came from.
fn master_key(config: &Config, has_data: bool) -> Result<(SecretString, String), OpenError> {
    if let Some(key) = &config.master_key {
        return Ok((key.clone(), "HAWKER_MASTER_KEY".into()));
    }
    let path = config.data.join(MASTER_KEY_FILE);
    if has_data && !path.exists() {
        return Err(OpenError::MissingMasterKey(config.data.clone()));
    }
    Ok((key_file(&path, || random_hex::<32>().into())?, path.display().to_string()))
}

fn admin_key(config: &Config) -> Result<SecretString, OpenError> {
    let path = config.data.join(ADMIN_KEY_FILE);
    let key = config.admin_key.clone().map_or_else(|| key_file(&path, generate_key), Ok)?;
    if key.expose_secret().is_empty() { Err(OpenError::EmptyAdminKey(path)) } else { Ok(key) }
}

fn key_file(path: &Path, generate: impl FnOnce() -> SecretString) -> Result<SecretString, OpenError> {
    if !path.exists() {
        write_durably(path, &generate()).map_err(at(path))?;
    }
    let bytes = fs::read(path).map_err(at(path))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.trim().into())
}

/// A power cut must not leave data behind whose key was never whole on disk.
fn write_durably(path: &Path, key: &SecretString) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{}", key.expose_secret())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    sync_folder_of(path)
}

pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> OpenError {
    |cause| OpenError::File { path: path.into(), cause }
}
