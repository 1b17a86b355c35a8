//! Tests of the `/metrics` page and the console's summary, from made-up reports.

use std::collections::BTreeSet;
use std::time::Duration;

use super::*;
use crate::gate::{Outcome, Verdict, Violation, ViolationKind};
use crate::ledger::{Health, Measures};
use crate::wire::{Purpose, Spend, Usage};

fn telemetry(max_label_values: usize) -> Telemetry {
    let settings = Settings {
        max_label_values,
        ..Settings::default()
    };
    Telemetry::new(&settings).unwrap()
}

fn page(telemetry: &Telemetry, measures: Option<&Measures>) -> String {
    telemetry.render(&State {
        contracts: &[],
        budgets: &[("shop".into(), 50.0, 1.0)],
        providers: &[("main".to_owned(), true)],
        shared_limits_up: None,
        ledger: Health {
            up: true,
            unrecorded: 0,
            proceeds_after_silence: 0,
            halted: 0,
        },
        measures,
    })
}

fn finish(telemetry: &Telemetry, report: &Report<'_>) {
    telemetry.finish(&telemetry.begin(&mut HeaderMap::new()), report);
}

fn ask(telemetry: &Telemetry, model: &str, task: &str, field: &str) {
    let verdict = Verdict {
        outcome: Outcome::Ask,
        task: Some(task.into()),
        violations: vec![Violation::new(
            task,
            field,
            ViolationKind::Missing,
            String::new(),
        )],
        ..Verdict::default()
    };
    let spend = Spend {
        provider: "main".into(),
        model: model.into(),
        purpose: Purpose::Clarify,
        usage: Usage {
            input: 10,
            cached_input: 4,
            output: 2,
            ..Usage::default()
        },
        estimated: false,
        cost: 0.5,
    };
    let report = Report {
        route: "chat",
        status: 200,
        key: "shop",
        model,
        verdict: Some(&verdict),
        spend: &[spend],
        duration: Duration::from_millis(30),
        ..Report::default()
    };
    finish(telemetry, &report);
}

fn values<'a>(page: &'a str, start: &'a str) -> impl Iterator<Item = f64> {
    let lines = page.lines().filter(move |line| line.starts_with(start));
    lines.map(|line| line.rsplit(' ').next().unwrap().parse().unwrap())
}

#[test]
fn the_fixed_metrics_start_at_zero() {
    let page = page(&telemetry(200), None);
    let turns: Vec<_> = values(&page, "clarigate_turns_total{outcome=").collect();
    assert_eq!(turns, [0.0; 6]);
    assert!(page.contains("\nclarigate_proceeds_after_silence_total 0\n"));
    assert!(!page.contains("clarigate_shared_limits_up"));
}

#[test]
fn labels_and_their_product_are_bounded_and_no_count_is_lost() {
    let telemetry = telemetry(20);
    for n in 0..900 {
        let (task, field) = (format!("t{}", n / 30), format!("f{}", n % 30));
        ask(&telemetry, &format!("m{n}"), &task, &field);
    }
    let page = page(&telemetry, None);
    for label in ["model=\"", "task=\"", "field=\""] {
        let after = page.split(label).skip(1);
        let seen: BTreeSet<_> = after.filter_map(|rest| rest.split('"').next()).collect();
        assert!(seen.len() <= 21 && seen.contains("other"), "{seen:?}");
    }
    let violations = || values(&page, "clarigate_violations_total");
    assert_eq!((violations().count(), violations().sum()), (201, 900.0));
    assert_eq!(values(&page, "clarigate_cost_total").sum::<f64>(), 450.0);
    let tokens: f64 = values(&page, "clarigate_tokens_total").sum();
    assert_eq!(tokens, 900.0 * 12.0);
}

#[test]
fn refused_requests_use_up_no_model_names() {
    let telemetry = telemetry(1);
    let refused = Report {
        route: "chat",
        status: 404,
        model: "typo",
        ..Report::default()
    };
    finish(&telemetry, &refused);
    ask(&telemetry, "real", "task", "field");
    let page = page(&telemetry, None);
    assert!(page.contains("model=\"real\"") && !page.contains("typo"));
}

#[test]
fn a_ratio_of_nothing_is_absent() {
    let page = page(&telemetry(200), Some(&Measures::default()));
    assert!(page.contains("\nclarigate_report_sessions{users=\"all\"} 0\n"));
    assert!(!page.contains("per_session"));
}

#[test]
fn the_summary_follows_the_traffic() {
    let telemetry = telemetry(200);
    let open = telemetry.begin(&mut HeaderMap::new());
    ask(&telemetry, "model", "task", "field");
    let summary = telemetry.summary();
    assert_eq!(summary["in_flight"], 1);
    assert_eq!(summary["turns"]["ask"], 1);
    assert_eq!(summary["latency_seconds"]["p50"], 0.03);
    assert!(summary["first_token_seconds"]["p50"].is_null());
    drop(open);
    assert_eq!(telemetry.summary()["in_flight"], 0);
}
