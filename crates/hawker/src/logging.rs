//! The log, on stderr.

use std::io;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(Clone, Copy)]
pub enum LogFormat {
    Text,
    Json,
}

pub fn start(level: LevelFilter, format: LogFormat) {
    // Reporting a failure to write on stderr would panic.
    let log = tracing_subscriber::fmt().with_writer(io::stderr).log_internal_errors(false).with_max_level(level);
    // Libraries know nothing of secrets, and at their finer levels log addresses that may hold one.
    let ours = Targets::new().with_target("hawker", level).with_default(level.min(LevelFilter::ERROR));
    match format {
        LogFormat::Text => {
            log.with_ansi(console::colors_enabled_stderr()).with_target(false).finish().with(ours).init()
        }
        LogFormat::Json => log.json().flatten_event(true).finish().with(ours).init(),
    }
}
