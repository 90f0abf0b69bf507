//! The log, on stderr.

use std::io;

use tracing::level_filters::LevelFilter;

#[derive(Clone, Copy)]
pub enum LogFormat {
    Text,
    Json,
}

pub fn start(level: LevelFilter, format: LogFormat) {
    // Reporting a failure to write on stderr would panic.
    let log = tracing_subscriber::fmt().with_writer(io::stderr).log_internal_errors(false).with_max_level(level);
    match format {
        LogFormat::Text => log.with_ansi(console::colors_enabled_stderr()).with_target(false).init(),
        LogFormat::Json => log.json().flatten_event(true).init(),
    }
}
