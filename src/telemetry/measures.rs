//! Turns the ledger's measures into the `clarigate_report_*` gauges at each scrape. Replicas on one
//! ledger all give the same values.

use prometheus::proto::MetricFamily;

use super::metrics::Metrics;
use super::state::{gauge, gauges};
use crate::ledger::Measures;

pub fn read(measures: &Measures, metrics: &Metrics) -> Vec<MetricFamily> {
    let mut families = of_questions(measures);
    families.extend(of_sessions(measures));
    families.extend(of_turns(measures));
    families.extend(of_escalations(measures));
    families.extend(of_tasks(measures, metrics));
    families
}

fn counts<const N: usize>(
    name: &'static str,
    help: &'static str,
    label: &'static str,
    counts: [(&str, u64); N],
) -> MetricFamily {
    let series = counts.map(|(value, count)| ([value], count as f64));
    gauges(name, help, [label], series)
}

/// A ratio with nothing to divide by has no series.
fn ratios<const N: usize>(
    name: &'static str,
    help: &'static str,
    label: &'static str,
    ratios: [(&str, Option<f64>); N],
) -> MetricFamily {
    let series = ratios.map(|(value, ratio)| Some(([value], ratio?)));
    gauges(name, help, [label], series.into_iter().flatten())
}

fn of_questions(measures: &Measures) -> Vec<MetricFamily> {
    let answers = &measures.answer_seconds;
    // Taken from the report's own form, so that the states here always add up to `asked`.
    let questions = serde_json::to_value(&measures.questions).unwrap_or_default();
    let states = (questions.as_object().into_iter().flatten())
        .filter(|(state, _)| *state != "asked")
        .filter_map(|(state, count)| Some(([state.as_str()], count.as_f64()?)));
    vec![
        gauges(
            "clarigate_report_questions",
            "Questions asked, by the state that they are in now.",
            ["state"],
            states,
        ),
        gauge(
            "clarigate_report_proceeds_after_silence",
            "Task calls that went ahead with a blocking question unanswered.",
            Some(measures.proceeds_after_silence as f64),
        ),
        gauge(
            "clarigate_report_questions_per_task",
            "Questions for each attempt at a task.",
            measures.questions_per_task,
        ),
        gauge(
            "clarigate_report_fields_per_question",
            "Fields that a question is about.",
            measures.fields_per_question,
        ),
        gauge(
            "clarigate_report_fill_ratio",
            "The share of questions that got their value, or their yes.",
            measures.fill_rate,
        ),
        ratios(
            "clarigate_report_answer_seconds",
            "Time from a question to its answer.",
            "percentile",
            [("50", answers.median), ("90", answers.p90)],
        ),
    ]
}

fn of_sessions(measures: &Measures) -> [MetricFamily; 3] {
    let users = [
        ("all", &measures.sessions),
        ("returning", &measures.returning_sessions),
    ];
    [
        counts(
            "clarigate_report_sessions",
            "Sessions, of all users and of returning ones.",
            "users",
            users.map(|(who, sessions)| (who, sessions.count)),
        ),
        counts(
            "clarigate_report_clarifications",
            "Clarifications in those sessions.",
            "users",
            users.map(|(who, sessions)| (who, sessions.clarifications)),
        ),
        ratios(
            "clarigate_report_clarifications_per_session",
            "Clarifications for each session.",
            "users",
            users.map(|(who, sessions)| (who, sessions.clarifications_per_session)),
        ),
    ]
}

fn of_turns(measures: &Measures) -> [MetricFamily; 5] {
    let (turns, tokens) = (&measures.turns, &measures.tokens);
    let extra_tokens = tokens.clarifying.saturating_add(tokens.repair);
    [
        counts(
            "clarigate_report_turns",
            "Recorded turns, by outcome.",
            "outcome",
            [
                ("pass", turns.pass),
                ("deliver", turns.deliver),
                ("ask", turns.ask),
                ("escalate", turns.escalate),
                ("reject", turns.reject),
            ],
        ),
        gauge(
            "clarigate_report_observed_turns",
            "Those of the recorded turns that were in observe mode.",
            Some(turns.observed as f64),
        ),
        counts(
            "clarigate_report_tokens",
            "Tokens of the recorded turns, by what they were spent on.",
            "purpose",
            [
                ("reply", tokens.total.saturating_sub(extra_tokens)),
                ("clarify", tokens.clarifying),
                ("repair", tokens.repair),
            ],
        ),
        gauge(
            "clarigate_report_cost",
            "Cost, in the currency of the configured prices.",
            Some(measures.spend.iter().fold(0.0, |sum, line| sum + line.cost)),
        ),
        counts(
            "clarigate_report_thumbs",
            "Ratings sent to the feedback route.",
            "rating",
            [("up", measures.thumbs.up), ("down", measures.thumbs.down)],
        ),
    ]
}

fn of_escalations(measures: &Measures) -> [MetricFamily; 4] {
    let escalations = &measures.escalations;
    [
        gauge(
            "clarigate_report_escalations",
            "Escalations raised.",
            Some(escalations.raised as f64),
        ),
        gauge(
            "clarigate_report_escalations_waiting",
            "Escalations that wait for a person, of any age.",
            Some(escalations.waiting as f64),
        ),
        gauge(
            "clarigate_report_escalation_wait_seconds",
            "How long the oldest of them has waited.",
            Some(escalations.longest_wait_seconds.unwrap_or(0.0)),
        ),
        gauge(
            "clarigate_report_webhooks_waiting",
            "Escalation webhooks that have not been taken yet.",
            Some(escalations.webhooks_waiting as f64),
        ),
    ]
}

fn of_tasks(measures: &Measures, metrics: &Metrics) -> [MetricFamily; 4] {
    let tasks = measures.tasks.iter().flat_map(|line| {
        let task = metrics.tasks.get_or_add(&line.task);
        [
            ("attempted", line.attempts),
            ("delivered", line.counts.delivered),
            ("asked", line.asked),
            ("filled", line.filled),
            ("observed", line.counts.observed),
            ("stopped", line.counts.stops),
            ("reviewed", line.reviews.reviewed),
            ("right", line.reviews.right),
            ("deliveries_reviewed", line.reviews.deliveries_reviewed),
            ("missed", line.reviews.missed),
        ]
        .map(|(event, count)| ([task, event], count as f64))
    });
    let fields = measures.fields_left_out.iter().flat_map(|line| {
        let task = metrics.tasks.get_or_add(&line.task);
        let field = metrics.fields.get_or_add(&line.field);
        [
            ("left_out", line.left_out),
            ("asked", line.asked),
            ("filled", line.filled),
        ]
        .map(|(event, count)| ([task, field, event], count as f64))
    });
    // A ratio cannot be added up under the label `other`.
    let named = || {
        measures
            .tasks
            .iter()
            .filter(|line| metrics.tasks.get_or_add(&line.task) == line.task)
    };
    [
        gauges(
            "clarigate_report_right_stop_ratio",
            "The share of a task's reviewed stops that were right.",
            ["task"],
            named().filter_map(|line| Some(([line.task.as_str()], line.right_share?))),
        ),
        gauges(
            "clarigate_report_task_ready",
            "1 where a task looks ready to enforce.",
            ["task"],
            named().map(|line| ([line.task.as_str()], f64::from(u8::from(line.ready)))),
        ),
        gauges(
            "clarigate_report_task_events",
            "A task's calls, its questions, and the reviews of its stops.",
            ["task", "event"],
            tasks,
        ),
        gauges(
            "clarigate_report_field_events",
            "How often a field was left out, asked and filled, for those most often left out.",
            ["task", "field", "event"],
            fields,
        ),
    ]
}
