//! The counters and histograms that this process updates as each request ends. A metric added here
//! must also be listed in docs/metrics.md.

use std::sync::atomic::{AtomicBool, Ordering};

use http::StatusCode;
use prometheus::core::Collector;
use prometheus::proto::MetricFamily;
use prometheus::{Counter, Histogram, IntGauge};

use super::Report;
use super::family::Family;
use super::family::Label::{Capped, Fixed};
use super::label_values::{LabelValues, OTHER, truncate};
use crate::gate::{Mode, Outcome, Verdict, ViolationKind};
use crate::wire::Spend;

const SECONDS: &[f64] = &[
    0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1.28, 2.56, 5.12, 10.24, 20.48, 40.96, 81.92, 163.84,
    327.68,
];
const OVERHEAD_SECONDS: &[f64] = &[
    0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0,
];
const TOKENS: &[f64] = &[
    1.0, 4.0, 16.0, 64.0, 256.0, 1024.0, 4096.0, 16384.0, 65536.0, 262144.0, 1048576.0,
];

const OUTCOMES: [Outcome; 6] = [
    Outcome::Pass,
    Outcome::Deliver,
    Outcome::Ask,
    Outcome::Escalate,
    Outcome::Deny,
    Outcome::Reject,
];

pub struct Metrics {
    models: LabelValues,
    pub tasks: LabelValues,
    pub fields: LabelValues,
    codes: LabelValues,
    pub in_flight: IntGauge,
    pub requests: Family<Counter, 2>,
    pub errors: Family<Counter, 1>,
    pub limited: Family<Counter, 2>,
    pub duration: Family<Histogram, 3>,
    pub first_token: Family<Histogram, 2>,
    pub overhead: Family<Histogram, 0>,
    pub turns: Family<Counter, 1>,
    verdicts: Family<Counter, 3>,
    violations: Family<Counter, 3>,
    assumptions: Family<Counter, 2>,
    stops: Family<Counter, 3>,
    calls: Family<Counter, 4>,
    pub contract_calls: Family<Counter, 1>,
    denials: Family<Counter, 3>,
    unjudged: Family<Counter, 1>,
    second_looks: Family<Counter, 1>,
    mended: Family<Counter, 0>,
    tries: Family<Counter, 2>,
    try_duration: Family<Histogram, 4>,
    pub fallbacks: Family<Counter, 0>,
    call_tokens: Family<Histogram, 4>,
    tokens: Family<Counter, 5>,
    cost: Family<Counter, 4>,
    estimates: Family<Counter, 1>,
    reloads: Family<Counter, 1>,
    pub unchecked: Family<Counter, 0>,
    pub last_reload_ok: AtomicBool,
}

impl Metrics {
    pub fn new(max_label_values: usize) -> prometheus::Result<Self> {
        // A histogram's series is some twenty lines, so it gets fewer.
        let counters = max_label_values.saturating_mul(10);
        let histograms = max_label_values.saturating_mul(2);
        let operation = Fixed("gen_ai_operation_name");
        let provider = Fixed("gen_ai_provider_name");
        let model = Capped("gen_ai_request_model");
        let metrics = Self {
            models: LabelValues::new(max_label_values),
            tasks: LabelValues::new(max_label_values),
            fields: LabelValues::new(max_label_values),
            codes: LabelValues::new(max_label_values),
            in_flight: IntGauge::new("clarigate_requests_in_flight", "Requests being served.")?,
            requests: Family::new(
                "clarigate_requests_total",
                "Requests, by route and HTTP status; 499 where the client hung up.",
                [Fixed("route"), Fixed("status")],
            ),
            errors: Family::new(
                "clarigate_errors_total",
                "Requests that ended in an error, also inside a stream, by its code.",
                [Capped("code")],
            ),
            limited: Family::new(
                "clarigate_limited_total",
                "Requests refused by a key's limit or shed under overload.",
                [Fixed("key"), Fixed("limit")],
            ),
            duration: Family::new(
                "gen_ai_server_request_duration_seconds",
                "Time from a client's request to the last byte of its reply.",
                [operation, model, Capped("error_type")],
            )
            .buckets(SECONDS)
            .at_most(histograms),
            first_token: Family::new(
                "gen_ai_server_time_to_first_token_seconds",
                "Time from a client's request to the first token that it is sent.",
                [operation, model],
            )
            .buckets(SECONDS),
            overhead: Family::new(
                "clarigate_overhead_seconds",
                "Time that a turn spent in the gateway itself.",
                [],
            )
            .buckets(OVERHEAD_SECONDS),
            turns: Family::new(
                "clarigate_turns_total",
                "Finished turns, by outcome; in observe mode, the outcome that would have been.",
                [Fixed("outcome")],
            ),
            verdicts: Family::new(
                "clarigate_verdicts_total",
                "Finished turns, by mode, task and outcome.",
                [Fixed("mode"), Capped("task"), Fixed("outcome")],
            )
            .at_most(counters),
            violations: Family::new(
                "clarigate_violations_total",
                "Faults in the model's calls and questions, those that a repair mended too.",
                [Capped("task"), Capped("field"), Fixed("kind")],
            )
            .at_most(counters),
            assumptions: Family::new(
                "clarigate_assumptions_total",
                "Values that went ahead without evidence, flagged as assumptions.",
                [Capped("task"), Capped("field")],
            )
            .at_most(counters),
            tries: Family::new(
                "clarigate_provider_tries_total",
                "Calls to providers, by result: ok, or the kind of fault.",
                [Fixed("provider"), Fixed("result")],
            ),
            try_duration: Family::new(
                "gen_ai_client_operation_duration_seconds",
                "Time that a call to a provider took.",
                [operation, provider, model, Fixed("error_type")],
            )
            .buckets(SECONDS)
            .at_most(histograms),
            fallbacks: Family::new(
                "clarigate_fallbacks_total",
                "Moves from one provider of a route to the next.",
                [],
            ),
            call_tokens: Family::new(
                "gen_ai_client_token_usage",
                "Tokens of one call to a provider.",
                [operation, provider, model, Fixed("gen_ai_token_type")],
            )
            .buckets(TOKENS)
            .at_most(histograms),
            tokens: Family::new(
                "clarigate_tokens_total",
                "Tokens; the types input, cached_input and output do not overlap.",
                [
                    Fixed("key"),
                    Fixed("provider"),
                    Capped("model"),
                    Fixed("purpose"),
                    Fixed("type"),
                ],
            )
            .at_most(counters),
            cost: Family::new(
                "clarigate_cost_total",
                "Cost, in the currency of the configured prices.",
                [
                    Fixed("key"),
                    Fixed("provider"),
                    Capped("model"),
                    Fixed("purpose"),
                ],
            )
            .at_most(counters),
            estimates: Family::new(
                "clarigate_usage_estimates_total",
                "Calls whose tokens were estimated, because the provider reported none.",
                [Fixed("provider")],
            ),
            stops: Family::new(
                "clarigate_stops_total",
                "Calls that were held, or would have been, by their first fault's rule.",
                [Fixed("mode"), Capped("task"), Fixed("rule")],
            )
            .at_most(counters),
            calls: Family::new(
                "clarigate_calls_total",
                "Judged calls, by effect, by result, and by whether they got a second look or would by default.",
                [
                    Fixed("mode"),
                    Fixed("effect"),
                    Fixed("result"),
                    Fixed("look"),
                ],
            ),
            contract_calls: Family::new(
                "clarigate_contract_calls_total",
                "Calls that each written contract matched.",
                [Capped("contract")],
            )
            .at_most(counters),
            denials: Family::new(
                "clarigate_denials_total",
                "Calls that a contract's rule refused, or would have.",
                [Fixed("mode"), Capped("task"), Capped("rule")],
            )
            .at_most(counters),
            unjudged: Family::new(
                "clarigate_unjudged_calls_total",
                "Calls that went ahead and could not be judged, such as code.",
                [Capped("tool")],
            )
            .at_most(counters),
            second_looks: Family::new(
                "clarigate_second_looks_total",
                "Second looks, by what came of them.",
                [Fixed("outcome")],
            ),
            mended: Family::new(
                "clarigate_mended_total",
                "Parts of delivered calls that the gate mended.",
                [],
            ),
            unchecked: Family::new(
                "clarigate_unchecked_schema_parts_total",
                "Parts of tools' schemas that cannot be read, counted when a set of tools is first seen.",
                [],
            ),
            reloads: Family::new(
                "clarigate_config_reloads_total",
                "Reloads of the config and the contracts.",
                [Fixed("result")],
            ),
            last_reload_ok: AtomicBool::new(true),
        };
        // Prometheus's `increase` misses a counter's first event unless the series starts at 0.
        for outcome in OUTCOMES {
            metrics.turns.add([outcome.as_str()], 0.0);
        }
        metrics.fallbacks.add([], 0.0);
        metrics.mended.add([], 0.0);
        metrics.unchecked.add([], 0.0);
        for outcome in ["cleared", "upheld", "stopped", "failed"] {
            metrics.second_looks.add([outcome], 0.0);
        }
        metrics.reloads.add(["ok"], 0.0);
        metrics.reloads.add(["failed"], 0.0);
        Ok(metrics)
    }

    pub fn record(&self, report: &Report<'_>) {
        let status = StatusCode::from_u16(report.status);
        let status = status.as_ref().map_or(OTHER, StatusCode::as_str);
        self.requests.count([report.route, status]);
        let error = report.error_code().map(|code| self.codes.get_or_add(code));
        if let Some(code) = error {
            self.errors.count([code]);
        }
        if let Some(limit) = report.limited {
            self.limited.count([report.key, limit]);
        }
        if report.fallbacks > 0 {
            self.fallbacks.add([], report.fallbacks.into());
        }
        // Only a model that answered gets a label value, so typos and refused requests use none up.
        let answered = error.is_none() || !report.spend.is_empty();
        let model_label = |name| match answered {
            true => self.models.get_or_add(name),
            false => self.models.get(name),
        };
        let operation = match report.is_inference() {
            true => "chat",
            false => report.route,
        };
        if report.is_inference() {
            let model = model_label(report.model);
            let labels = [operation, model, error.unwrap_or_default()];
            self.duration.observe(labels, report.duration.as_secs_f64());
            if let Some(wait) = report.first_token {
                self.first_token
                    .observe([operation, model], wait.as_secs_f64());
            }
        }
        for one in report.tries {
            self.tries.count([one.provider, one.fault.unwrap_or("ok")]);
            let fault = one.fault.unwrap_or_default();
            let labels = [operation, one.provider, model_label(one.model), fault];
            self.try_duration.observe(labels, one.elapsed.as_secs_f64());
        }
        for spend in report.spend {
            self.record_spend(operation, report.key, spend);
        }
        if let Some(verdict) = report.verdict {
            self.overhead.observe([], report.overhead.as_secs_f64());
            self.record_verdict(report.mode, verdict);
        }
    }

    fn record_spend(&self, operation: &str, key: &str, spend: &Spend) {
        let (provider, usage) = (spend.provider.as_str(), spend.usage);
        let model = self.models.get_or_add(&spend.model);
        let purpose = spend.purpose.as_str();
        for (kind, tokens) in [("input", usage.input), ("output", usage.output)] {
            self.call_tokens
                .observe([operation, provider, model, kind], tokens as f64);
        }
        let cached = usage.cached_input.min(usage.input);
        for (kind, tokens) in [
            ("input", usage.input - cached),
            ("cached_input", cached),
            ("output", usage.output),
        ] {
            if tokens > 0 {
                self.tokens
                    .add([key, provider, model, purpose, kind], tokens as f64);
            }
        }
        self.cost.add([key, provider, model, purpose], spend.cost);
        if spend.estimated {
            self.estimates.count([provider]);
        }
    }

    fn record_verdict(&self, mode: Mode, verdict: &Verdict) {
        let outcome = verdict.outcome.as_str();
        let task = self.tasks.get_or_add(verdict.task.as_deref().unwrap_or(""));
        self.turns.count([outcome]);
        self.verdicts.count([mode.as_str(), task, outcome]);
        for violation in &verdict.violations {
            let task = self.tasks.get_or_add(&violation.task);
            let field = self.fields.get_or_add(&violation.field);
            self.violations
                .count([task, field, violation.kind.as_str()]);
        }
        for (stop, fault) in verdict
            .stops
            .iter()
            .filter_map(|stop| Some((stop, stop.faults.first()?)))
        {
            let mode = if mode == Mode::Observe {
                mode
            } else {
                stop.mode
            };
            self.stops.count([
                mode.as_str(),
                self.tasks.get_or_add(&fault.task),
                fault.rule.name(),
            ]);
            for denial in stop
                .faults
                .iter()
                .filter(|fault| fault.kind == ViolationKind::Denied)
            {
                let rule = truncate(denial.contract_rule.as_deref().unwrap_or_default());
                self.denials
                    .count([mode.as_str(), self.tasks.get_or_add(&denial.task), rule]);
            }
        }
        for call in &verdict.unjudged {
            self.unjudged.count([self.tasks.get_or_add(&call.tool)]);
        }
        for call in &verdict.judged {
            let mode = if mode == Mode::Observe {
                mode
            } else {
                call.mode
            };
            let result = if call.is_stopped {
                "stopped"
            } else {
                "delivered"
            };
            if let Some(contract) = &call.contract {
                self.contract_calls.count([contract]);
            }
            let look = if call.look { "true" } else { "false" };
            self.calls
                .count([mode.as_str(), call.effect.as_str(), result, look]);
        }
        if let Some(look) = &verdict.second_look {
            self.second_looks.count([look.outcome.as_str()]);
        }
        if !verdict.mended.is_empty() {
            self.mended.add([], verdict.mended.len() as f64);
        }
        for assumption in &verdict.assumptions {
            self.assumptions
                .count([task, self.fields.get_or_add(&assumption.field)]);
        }
    }

    pub fn reloaded(&self, ok: bool) {
        self.reloads.count([if ok { "ok" } else { "failed" }]);
        self.last_reload_ok.store(ok, Ordering::Relaxed);
    }

    pub fn read(&self) -> Vec<MetricFamily> {
        let mut families = self.in_flight.collect();
        families.extend([
            self.requests.read(),
            self.errors.read(),
            self.limited.read(),
            self.duration.read(),
            self.first_token.read(),
            self.overhead.read(),
            self.turns.read(),
            self.verdicts.read(),
            self.violations.read(),
            self.assumptions.read(),
            self.stops.read(),
            self.calls.read(),
            self.contract_calls.read(),
            self.denials.read(),
            self.unjudged.read(),
            self.second_looks.read(),
            self.mended.read(),
            self.tries.read(),
            self.try_duration.read(),
            self.fallbacks.read(),
            self.call_tokens.read(),
            self.tokens.read(),
            self.cost.read(),
            self.estimates.read(),
            self.reloads.read(),
            self.unchecked.read(),
        ]);
        families
    }
}
