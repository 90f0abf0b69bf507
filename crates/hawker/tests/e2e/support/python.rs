//! The Python peers: scripts in tests/peers, and the programs that its requirements.txt installs.

use std::ffi::OsStr;
use std::fs;

use super::{Command, Folder, Process, repository};

const VENV: &str = "target/tools/python";

/// Runs peers with a home folder of their own, where some of them keep keys.
pub struct Python {
    home: Folder,
}

/// A script that serves HTTP on a free loopback port. Dropping it kills it.
pub struct PythonServer {
    /// `http://127.0.0.1:PORT`.
    pub url: String,
    _process: Process,
}

impl Python {
    pub fn new() -> Self {
        let read = |path: &str| fs::read(repository(path)).ok();
        let is_current = read(&format!("{VENV}/.installed")) == read("tests/peers/requirements.txt");
        assert!(is_current, "the Python peers in {VENV} are missing or out of date; scripts/test installs them");
        Self { home: Folder::new() }
    }

    /// An installed program, such as `aidress`.
    pub fn program(&self, name: &str, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        // `env -i`, because the peers take keys, hosts and telemetry settings from variables.
        let home = format!("HOME={}", self.home.path().display());
        let program = repository(&format!("{VENV}/bin/{name}"));
        let start = ["-i", &home, "PYTHONUTF8=1", "COLUMNS=200"].map(Into::into).into_iter().chain([program.into()]);
        Command::new("env", start.chain(args.into_iter().map(|arg| arg.as_ref().to_owned()))).dir(self.home.path())
    }

    pub fn script(&self, name: &str, args: &[&str]) -> Command {
        let script = repository(&format!("tests/peers/{name}"));
        self.program("python", [script.as_os_str()].into_iter().chain(args.iter().map(OsStr::new)))
    }

    /// Starts a script that uses `loopback.py`.
    pub async fn serve(&self, name: &str, args: &[&str]) -> PythonServer {
        let mut process = self.script(name, args).spawn();
        let url = process.line_after("Listening on ").await;
        PythonServer { url: url.unwrap_or_else(|output| panic!("no start:\n{}", output.stderr)), _process: process }
    }
}
