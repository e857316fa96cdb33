//! Warnings, for programs that have no log of ours.

use std::io::stderr;

/// From now on, writes them to standard error, unless `PANZER_WARNINGS` is 0.
pub(crate) fn start() {
    if std::env::var_os("PANZER_WARNINGS").is_none_or(|value| value != "0") {
        let log = tracing_subscriber::fmt().with_writer(stderr).without_time().with_target(false);
        // It fails only if it has been done before.
        log.with_max_level(tracing::Level::WARN).try_init().ok();
    }
}
