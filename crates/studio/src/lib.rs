//! The studio's built files. See README.md for how they are made.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;

/// In a debug build, names a folder to read the app from instead.
pub const FOLDER_VARIABLE: &str = "HAWKER_STUDIO_DIR";

/// Stands in for the app in a binary that was built without it.
pub const MISSING_PAGE: &str = include_str!("missing.html");

static GZIPPED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

pub struct File {
    pub bytes: Cow<'static, [u8]>,
    pub is_gzipped: bool,
}

/// The app's one HTML page.
pub fn page() -> Option<String> {
    String::from_utf8(read("index.html", false)?.bytes.into_owned()).ok()
}

/// A script, style sheet or image. Its name holds a hash of its content.
pub fn asset(name: &str, may_be_gzipped: bool) -> Option<File> {
    let is_bare_name = Path::new(name).file_name().is_some_and(|last| last == name);
    is_bare_name.then(|| read(&format!("assets/{name}"), may_be_gzipped))?
}

fn read(path: &str, may_be_gzipped: bool) -> Option<File> {
    if let Some(folder) = std::env::var_os(FOLDER_VARIABLE).filter(|_| cfg!(debug_assertions)) {
        return Some(File { bytes: std::fs::read(PathBuf::from(folder).join(path)).ok()?.into(), is_gzipped: false });
    }
    let &(_, gzipped) = GZIPPED.iter().find(|(name, _)| *name == path)?;
    if may_be_gzipped {
        return Some(File { bytes: gzipped.into(), is_gzipped: true });
    }
    let mut bytes = Vec::new();
    GzDecoder::new(gzipped).read_to_end(&mut bytes).ok()?;
    Some(File { bytes: bytes.into(), is_gzipped: false })
}
