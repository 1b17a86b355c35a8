//! The `[telemetry]` section, checked into the settings for logs, metrics and traces.

use serde::Deserialize;
use toml::Spanned;
use url::Url;

use super::Checker;

const MAX_LABEL_VALUES: usize = 10_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TelemetrySection {
    log_format: LogFormat,
    log_text: bool,
    max_label_values: Option<Spanned<usize>>,
    otlp_endpoint: Option<Spanned<String>>,
    trace_ratio: Option<Spanned<f64>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub log_format: LogFormat,
    /// Questions and the arguments of calls go into the log.
    pub log_text: bool,
    pub max_label_values: usize,
    /// Where spans are posted, path included.
    pub otlp_traces_url: Option<Url>,
    /// The share of requests without a `traceparent` that get a span.
    pub trace_ratio: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            log_format: LogFormat::default(),
            log_text: false,
            max_label_values: 200,
            otlp_traces_url: None,
            trace_ratio: 1.0,
        }
    }
}

pub fn check(section: TelemetrySection, checker: &mut Checker) -> Settings {
    let mut settings = Settings {
        log_format: section.log_format,
        log_text: section.log_text,
        ..Settings::default()
    };
    if let Some(most) = section.max_label_values {
        if (1..=MAX_LABEL_VALUES).contains(most.get_ref()) {
            settings.max_label_values = most.into_inner();
        } else {
            let message = format!("max_label_values must be from 1 to {MAX_LABEL_VALUES}");
            checker.problem(most.span(), message);
        }
    }
    if let Some(ratio) = section.trace_ratio {
        if (0.0..=1.0).contains(ratio.get_ref()) {
            settings.trace_ratio = ratio.into_inner();
        } else {
            checker.problem(ratio.span(), "trace_ratio must be from 0 to 1");
        }
    }
    if let Some(endpoint) = section.otlp_endpoint {
        match traces_url(endpoint.get_ref()) {
            Ok(url) => settings.otlp_traces_url = Some(url),
            Err(message) => checker.problem(endpoint.span(), message),
        }
    }
    settings
}

/// Takes a collector's base URL, or the whole URL of its traces route.
fn traces_url(endpoint: &str) -> Result<Url, &'static str> {
    let mut url = Url::parse(endpoint)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or("otlp_endpoint must be an OTLP/HTTP URL such as \"http://127.0.0.1:4318\"")?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err("a collector's credentials go in OTEL_EXPORTER_OTLP_HEADERS, not in its URL");
    }
    let path = url.path().trim_end_matches('/');
    let base = path.strip_suffix("/v1/traces").unwrap_or(path);
    url.set_path(&format!("{base}/v1/traces"));
    Ok(url)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn checked(text: &str) -> (Settings, Vec<&str>) {
        let mut checker = Checker::new(Path::new("."), &|_| None);
        let settings = check(toml::from_str(text).unwrap(), &mut checker);
        let faults = checker.problems.into_iter().map(|fault| &text[fault.span]);
        (settings, faults.collect())
    }

    #[test]
    fn an_empty_section_gives_the_defaults() {
        assert_eq!(checked(""), (Settings::default(), vec![]));
    }

    #[test]
    fn every_fault_is_reported_at_its_value() {
        let text = "max_label_values = 0\ntrace_ratio = nan\notlp_endpoint = 'collector:4317'";
        assert_eq!(checked(text).1, ["0", "nan", "'collector:4317'"]);
        assert_eq!(checked("otlp_endpoint = 'http://a:b@c'").1.len(), 1);
    }

    #[test]
    fn the_traces_path_is_added_once() {
        for written in ["/otlp", "/otlp/", "/otlp/v1/traces"] {
            let url = traces_url(&format!("https://collector.test{written}")).unwrap();
            assert_eq!(url.as_str(), "https://collector.test/otlp/v1/traces");
        }
    }
}
