//! Builds one span for each finished request, and exports it over OTLP/HTTP from a bounded queue.
//! The standard `OTEL_*` variables are read here.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use opentelemetry::trace::{Event, SpanContext, SpanKind, Status, TraceFlags, TraceState};
use opentelemetry::{InstrumentationScope, KeyValue};
use opentelemetry_otlp::WithExportConfig;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{
    BatchSpanProcessor, SpanData, SpanEvents, SpanExporter, SpanLinks, SpanProcessor,
};

use super::label_values::truncate;
use super::trace::Sampler;
use super::{Report, Trace};
use crate::config::telemetry::Settings;

const VERSION: &str = env!("CARGO_PKG_VERSION");

static PROCESSOR: OnceLock<BatchSpanProcessor> = OnceLock::new();

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// `OTEL_TRACES_SAMPLER` and its argument overrule the config's `trace_ratio`.
pub fn sampler(ratio: f64) -> Sampler {
    let name = variable("OTEL_TRACES_SAMPLER")
        .unwrap_or_default()
        .to_lowercase();
    let argument = variable("OTEL_TRACES_SAMPLER_ARG").and_then(|ratio| ratio.parse().ok());
    let root = name.strip_prefix("parentbased_");
    let own = match root.unwrap_or(&name) {
        "always_on" => Some(1.0),
        "always_off" => Some(0.0),
        "traceidratio" => Some(argument.unwrap_or(1.0)),
        _ => None,
    };
    Sampler {
        ratio: own.unwrap_or(ratio),
        follows_parent: root.is_some() || own.is_none(),
    }
}

pub fn start(settings: &Settings) -> Result<(), String> {
    let is = |name, word: &str| variable(name).is_some_and(|v| v.eq_ignore_ascii_case(word));
    let is_wanted = settings.otlp_traces_url.is_some()
        || variable("OTEL_EXPORTER_OTLP_ENDPOINT").is_some()
        || variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").is_some();
    if !is_wanted || is("OTEL_SDK_DISABLED", "true") || is("OTEL_TRACES_EXPORTER", "none") {
        return Ok(());
    }
    let protocol = variable("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL")
        .or_else(|| variable("OTEL_EXPORTER_OTLP_PROTOCOL"));
    if let Some(protocol) = protocol.filter(|protocol| protocol != "http/protobuf") {
        tracing::warn!(protocol, "spans go out as http/protobuf, whatever is set");
    }
    crate::config::install_crypto();
    let mut builder = opentelemetry_otlp::SpanExporter::builder().with_http();
    if let Some(url) = &settings.otlp_traces_url {
        builder = builder.with_endpoint(url.as_str());
    }
    let inner = builder
        .build()
        .map_err(|error| format!("spans cannot be sent over OTLP: {error}"))?;
    let failing = AtomicBool::new(false);
    let mut processor = BatchSpanProcessor::builder(Exporter { inner, failing }).build();
    processor.set_resource(&resource());
    PROCESSOR
        .set(processor)
        .map_err(|_| "this process sends spans already".to_owned())
}

fn resource() -> Resource {
    let builder = Resource::builder().with_attribute(KeyValue::new("service.version", VERSION));
    let is_named = variable("OTEL_SERVICE_NAME").is_some()
        || variable("OTEL_RESOURCE_ATTRIBUTES").is_some_and(|all| all.contains("service.name="));
    match is_named {
        true => builder.build(),
        false => builder.with_service_name("clarigate").build(),
    }
}

pub fn is_on() -> bool {
    PROCESSOR.get().is_some()
}

pub fn stop() {
    if let Some(processor) = PROCESSOR.get()
        && let Err(error) = processor.shutdown_with_timeout(Duration::from_secs(3))
    {
        tracing::warn!(%error, "the last spans were not sent");
    }
}

pub fn send(trace: &Trace, report: &Report<'_>) {
    let (Some(span), Some(processor)) = (trace.span, PROCESSOR.get()) else {
        return;
    };
    let end_time = SystemTime::now();
    let name = match report.is_inference() {
        true => format!("chat {}", truncate(report.model))
            .trim_end()
            .to_owned(),
        false => report.route.to_owned(),
    };
    // By OpenTelemetry's conventions, a 4xx does not mark a server span as failed.
    let status = match report.error_code() {
        Some(code) if !(400..500).contains(&report.status) => {
            Status::error(truncate(code).to_owned())
        }
        _ => Status::Unset,
    };
    processor.on_end(SpanData {
        span_context: SpanContext::new(
            span.trace_id.into(),
            span.span_id.into(),
            TraceFlags::SAMPLED,
            false,
            TraceState::NONE,
        ),
        parent_span_id: trace.parent.map_or(0, |parent| parent.span_id).into(),
        parent_span_is_remote: trace.parent.is_some(),
        span_kind: SpanKind::Server,
        name: name.into(),
        start_time: end_time.checked_sub(report.duration).unwrap_or(end_time),
        end_time,
        attributes: attributes(trace, report),
        dropped_attributes_count: 0,
        events: tries(report, end_time),
        links: SpanLinks::default(),
        status,
        instrumentation_scope: InstrumentationScope::builder("clarigate")
            .with_version(VERSION)
            .build(),
    });
}

fn texts<'a>(
    pairs: impl IntoIterator<Item = (&'static str, Option<&'a str>)>,
) -> impl Iterator<Item = KeyValue> {
    pairs.into_iter().filter_map(|(key, text)| {
        let text = text.filter(|text| !text.is_empty())?;
        Some(KeyValue::new(key, truncate(text).to_owned()))
    })
}

fn attributes(trace: &Trace, report: &Report<'_>) -> Vec<KeyValue> {
    let verdict = report.verdict;
    let question = verdict.and_then(|verdict| verdict.question.as_ref());
    let operation = report.is_inference().then_some("chat");
    let mut all: Vec<_> = texts([
        ("gen_ai.operation.name", operation),
        ("gen_ai.provider.name", report.provider),
        ("gen_ai.request.model", Some(report.model)),
        ("error.type", report.error_code()),
        ("clarigate.request_id", Some(trace.request_id())),
        ("clarigate.reply_id", report.reply_id),
        ("clarigate.route", Some(report.route)),
        ("clarigate.key", Some(report.key)),
        ("clarigate.mode", verdict.map(|_| report.mode.as_str())),
        ("clarigate.outcome", verdict.map(|v| v.outcome.as_str())),
        ("clarigate.task", verdict.and_then(|v| v.task.as_deref())),
        ("clarigate.field", question.map(|q| q.field.as_str())),
    ])
    .collect();
    let number = |key, value: u64| KeyValue::new(key, i64::try_from(value).unwrap_or(i64::MAX));
    all.push(number("http.response.status_code", report.status.into()));
    if !report.spend.is_empty() {
        let (input, output) = report.tokens();
        all.push(number("gen_ai.usage.input_tokens", input));
        all.push(number("gen_ai.usage.output_tokens", output));
    }
    all
}

fn tries(report: &Report<'_>, time: SystemTime) -> SpanEvents {
    let mut events = SpanEvents::default();
    for one in report.tries {
        let mut attributes: Vec<_> = texts([
            ("gen_ai.provider.name", Some(one.provider)),
            ("gen_ai.request.model", Some(one.model)),
            ("error.type", one.fault),
        ])
        .collect();
        let seconds = one.elapsed.as_secs_f64();
        attributes.push(KeyValue::new("clarigate.duration_seconds", seconds));
        let event = Event::new("clarigate.provider_try", time, attributes, 0);
        events.events.push(event);
    }
    events
}

/// Logs once when exports start to fail, and once when they work again.
#[derive(Debug)]
struct Exporter {
    inner: opentelemetry_otlp::SpanExporter,
    failing: AtomicBool,
}

impl SpanExporter for Exporter {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let result = self.inner.export(batch).await;
        match (
            &result,
            self.failing.swap(result.is_err(), Ordering::Relaxed),
        ) {
            (Err(error), false) => tracing::warn!(%error, "spans do not reach the collector"),
            (Ok(()), true) => tracing::info!("spans reach the collector again"),
            _ => {}
        }
        result
    }

    fn shutdown_with_timeout(&self, timeout: Duration) -> OTelSdkResult {
        self.inner.shutdown_with_timeout(timeout)
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.inner.set_resource(resource);
    }
}
