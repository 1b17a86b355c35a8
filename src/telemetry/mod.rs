//! Metrics, logs and traces.

mod family;
mod line;
mod logs;
mod metrics;
mod names;
mod otlp;
mod report;
mod sink;
mod summary;
mod trace;

use std::time::Instant;

use http::HeaderMap;

pub use logs::init_logs;
pub use report::{Report, UpstreamTry};
pub use trace::Trace;

use crate::config::telemetry::Settings;
use metrics::Metrics;

pub struct Telemetry {
    metrics: Metrics,
    started: Instant,
    log_text: bool,
    trace_ratio: f64,
}

impl Telemetry {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let metrics = Metrics::new(settings.max_label_values)
            .map_err(|error| format!("the metrics could not be set up: {error}"))?;
        Ok(Self {
            metrics,
            started: Instant::now(),
            log_text: settings.log_text,
            trace_ratio: settings.trace_ratio,
        })
    }

    /// Takes or makes the request id, and leaves in `headers` the `traceparent` that goes upstream.
    pub fn begin(&self, headers: &mut HeaderMap) -> Trace {
        let ratio = otlp::is_on().then_some(self.trace_ratio);
        Trace::begin(headers, ratio, self.metrics.in_flight.clone())
    }

    /// Counts the request, writes its one log line and sends its span.
    pub fn finish(&self, trace: &Trace, report: &Report<'_>) {
        self.metrics.record(report);
        line::write(trace, report, self.log_text);
        otlp::send(trace, report);
    }

    pub fn reloaded(&self, ok: bool) {
        self.metrics.reloaded(ok);
    }

    /// This process's traffic since it started.
    pub fn summary(&self) -> serde_json::Value {
        summary::of(&self.metrics, self.started.elapsed())
    }
}
