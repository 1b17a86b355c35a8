//! The metrics that are read from other parts of the server at each scrape: the health of
//! providers, Valkey and the ledger, and budgets.

use std::sync::atomic::Ordering;

use prometheus::proto::MetricFamily;
use prometheus::{Counter, Gauge};

use super::family::{Family, Label::Fixed};
use super::logs;
use super::metrics::Metrics;
use crate::ledger::{Health, Measures};

/// What the `/metrics` route gathers for one scrape.
pub struct State<'a> {
    /// Each provider, and whether it is taking calls.
    pub providers: &'a [(String, bool)],
    /// None where limits are not shared.
    pub shared_limits_up: Option<bool>,
    pub ledger: Health,
    /// The `task` of each written contract that can match a call.
    pub contracts: &'a [&'a str],
    /// The name, limit and spend of each key that has a budget.
    pub budgets: &'a [(String, f64, f64)],
    /// None where the ledger could not be read.
    pub measures: Option<&'a Measures>,
}

pub fn read(state: &State<'_>, metrics: &Metrics) -> Vec<MetricFamily> {
    let flag = |is_set: bool| f64::from(u8::from(is_set));
    let providers = state.providers.iter();
    vec![
        gauges(
            "clarigate_build_info",
            "The running version.",
            ["version"],
            [([env!("CARGO_PKG_VERSION")], 1.0)],
        ),
        gauges(
            "clarigate_provider_up",
            "0 while the circuit breaker skips the provider.",
            ["provider"],
            providers.map(|(name, is_up)| ([name.as_str()], flag(*is_up))),
        ),
        gauges(
            "clarigate_budget_limit",
            "What the key may cost in its day or month.",
            ["key"],
            state
                .budgets
                .iter()
                .map(|(key, limit, _)| ([key.as_str()], *limit)),
        ),
        gauges(
            "clarigate_budget_spent",
            "What the key has cost in its present day or month.",
            ["key"],
            state
                .budgets
                .iter()
                .map(|(key, _, spent)| ([key.as_str()], *spent)),
        ),
        gauge(
            "clarigate_shared_limits_up",
            "0 while Valkey is out of reach and this process limits on its own.",
            state.shared_limits_up.map(flag),
        ),
        gauge(
            "clarigate_config_up_to_date",
            "0 after a failed reload, while the older settings stay in force.",
            Some(flag(metrics.last_reload_ok.load(Ordering::Relaxed))),
        ),
        gauge(
            "clarigate_ledger_up",
            "0 while this process cannot write to the ledger.",
            Some(flag(state.ledger.up)),
        ),
        counter(
            "clarigate_unrecorded_turns_total",
            "Turns that could not be written to the ledger when they ended.",
            state.ledger.unrecorded,
        ),
        counter(
            "clarigate_proceeds_after_silence_total",
            "Task calls that went ahead with a blocking question unanswered.",
            state.ledger.proceeds_after_silence,
        ),
        counter(
            "clarigate_halted_questions_total",
            "Questions whose silence window passed.",
            state.ledger.halted,
        ),
        counter(
            "clarigate_dropped_log_lines_total",
            "Log lines lost because stderr was not read in time.",
            logs::dropped_lines(),
        ),
    ]
}

fn counter(name: &'static str, help: &'static str, count: u64) -> MetricFamily {
    let family = Family::<Counter, 0>::new(name, help, []);
    family.add([], count as f64);
    family.read()
}

/// With no value there is no series.
pub fn gauge(name: &'static str, help: &'static str, value: Option<f64>) -> MetricFamily {
    gauges(name, help, [], value.map(|value| ([], value)))
}

/// Values under the same labels add up.
pub fn gauges<'a, const N: usize>(
    name: &'static str,
    help: &'static str,
    labels: [&'static str; N],
    series: impl IntoIterator<Item = ([&'a str; N], f64)>,
) -> MetricFamily {
    let family = Family::<Gauge, N>::new(name, help, labels.map(Fixed));
    for (values, amount) in series {
        family.add(values, amount);
    }
    family.read()
}
