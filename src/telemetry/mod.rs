//! Metrics, logs and traces.
//!
//! The server calls [`Telemetry::begin`] when a request arrives, and [`Telemetry::finish`] with a
//! [`Report`] when it ends. That one report feeds the counters (`metrics`), the log line
//! (`request_log`) and the span (`otlp`). A scrape adds the gauges of `state` and `measures`.

mod family;
mod label_values;
mod log_buffer;
mod logs;
mod measures;
mod metrics;
mod otlp;
mod report;
mod request_log;
mod state;
mod summary;
#[cfg(test)]
mod tests;
mod trace;

use std::time::Instant;

use http::HeaderMap;
use prometheus::TextEncoder;

pub use logs::init_logs;
pub use report::{Report, UpstreamAttempt};
pub use state::State;
pub use trace::Trace;

use crate::config::telemetry::Settings;
use metrics::Metrics;
use trace::Sampler;

pub struct Telemetry {
    metrics: Metrics,
    started: Instant,
    log_text: bool,
    sampler: Sampler,
}

impl Telemetry {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let metrics = Metrics::new(settings.max_label_values)
            .map_err(|error| format!("the metrics could not be set up: {error}"))?;
        Ok(Self {
            metrics,
            started: Instant::now(),
            log_text: settings.log_text,
            sampler: otlp::sampler(settings.trace_ratio),
        })
    }

    /// Takes or makes the request id, and leaves in `headers` the `traceparent` that goes upstream.
    pub fn begin(&self, headers: &mut HeaderMap) -> Trace {
        let sampler = otlp::is_on().then_some(self.sampler);
        Trace::begin(headers, sampler, self.metrics.in_flight.clone())
    }

    /// Counts the request, writes its one log line and sends its span.
    pub fn finish(&self, trace: &Trace, report: &Report<'_>) {
        self.metrics.record(report);
        request_log::write(trace, report, self.log_text);
        otlp::send(trace, report);
    }

    /// Counts the parts of a request's schemas that cannot be read, and so are not checked.
    pub fn count_unchecked_parts(&self, parts: &[(String, String)]) {
        for (tool, cause) in parts.iter().take(8) {
            tracing::warn!(
                tool,
                cause,
                "a part of a tool's schema cannot be read, and is not checked"
            );
        }
        self.metrics.unchecked.add([], parts.len() as f64);
    }

    pub fn reloaded(&self, ok: bool) {
        self.metrics.reloaded(ok);
    }

    /// The page at `/metrics`, in Prometheus's text format.
    pub fn render(&self, state: &State<'_>) -> String {
        // A contract that never matches shows as 0.
        (state.contracts.iter()).for_each(|task| self.metrics.contract_calls.add([task], 0.0));
        let mut families = self.metrics.read();
        families.extend(state::read(state, &self.metrics));
        if let Some(measures) = state.measures {
            families.extend(measures::read(measures, &self.metrics));
        }
        // The encoder refuses a family without series.
        families.retain(|family| !family.get_metric().is_empty());
        let page = TextEncoder::new().encode_to_string(&families);
        page.unwrap_or_else(|error| {
            tracing::error!(%error, "the metrics could not be written");
            String::new()
        })
    }

    /// This process's traffic since it started.
    pub fn summary(&self) -> serde_json::Value {
        summary::of(&self.metrics, self.started.elapsed())
    }
}
