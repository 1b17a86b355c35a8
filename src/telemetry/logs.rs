//! Sets up logging and span export at start: the format, the `CLARIGATE_LOG` filter, and the buffer
//! in front of stderr.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tracing::Level;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::{fmt, registry};

use super::log_buffer::LogBuffer;
use super::otlp;
use crate::config::telemetry::{LogFormat, Settings};

const OWN_TARGET: &str = "clarigate";

static BUFFER: OnceLock<Arc<LogBuffer>> = OnceLock::new();

/// Flushes spans and log lines when it is dropped.
#[must_use]
pub struct LogGuard(Arc<LogBuffer>);

impl Drop for LogGuard {
    fn drop(&mut self) {
        otlp::stop();
        self.0.wait_until_written(Duration::from_secs(2));
    }
}

/// Call it once a process, before the runtime starts.
pub fn init_logs(settings: &Settings) -> Result<LogGuard, String> {
    let filter = filter(&std::env::var("CLARIGATE_LOG").unwrap_or_default())?;
    let buffer = LogBuffer::start(std::io::stderr())
        .map_err(|error| format!("the log's thread could not start: {error}"))?;
    let lines = fmt::layer()
        .with_writer(Arc::clone(&buffer))
        .with_ansi(false);
    let filtered = registry().with(filter);
    match settings.log_format {
        LogFormat::Text => tracing::subscriber::set_global_default(filtered.with(lines)),
        LogFormat::Json => {
            let lines = lines.json().flatten_event(true);
            let lines = lines.with_current_span(false).with_span_list(false);
            tracing::subscriber::set_global_default(filtered.with(lines))
        }
    }
    .map_err(|_| "this process has a log already")?;
    let guard = LogGuard(Arc::clone(BUFFER.get_or_init(|| buffer)));
    otlp::start(settings)?;
    Ok(guard)
}

pub fn dropped_lines() -> u64 {
    BUFFER.get().map_or(0, |buffer| buffer.dropped())
}

/// Libraries log warnings at most: their debug output can hold headers and query values.
fn filter(written: &str) -> Result<Targets, String> {
    let mut own_level = LevelFilter::INFO;
    let mut parts = Vec::new();
    for directive in written.split(',').map(str::trim).filter(|d| !d.is_empty()) {
        let (target, level) = directive.split_once('=').unwrap_or((OWN_TARGET, directive));
        match level.parse::<LevelFilter>() {
            Ok(level) if target == OWN_TARGET => own_level = level,
            Ok(level) if target.starts_with("clarigate::") => parts.push((target, level)),
            _ => {
                return Err(format!(
                    "CLARIGATE_LOG: `{directive}` is not a level (off, error, warn, info, debug) \
                     or a part with its level, such as `clarigate::request=off`"
                ));
            }
        }
    }
    Ok(Targets::new()
        .with_default(own_level.min(Level::WARN.into()))
        .with_target(OWN_TARGET, own_level)
        .with_targets(parts))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn debug_reaches_no_library() {
        let filter = filter("debug, clarigate::request=off").unwrap();
        assert!(filter.would_enable("clarigate::provider", &Level::DEBUG));
        assert!(!filter.would_enable("clarigate::request", &Level::INFO));
        assert!(!filter.would_enable("hyper_util::client", &Level::INFO));
        assert!(filter.would_enable("hyper_util::client", &Level::WARN));
    }

    #[test]
    fn a_mistyped_level_is_refused_rather_than_silencing_the_log() {
        assert!(filter("verbose").unwrap_err().contains("`verbose`"));
        assert!(filter("hyper=trace").is_err());
    }
}
