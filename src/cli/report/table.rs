//! The report for a terminal, in which no stored text can act as a control sequence.

use serde_json::{Value, json};

use crate::cli::terminal::on_one_line;
use crate::contract::infer::Effect;
use crate::ledger::{Counts, Measures, NotReady, Run};

pub fn measures(measures: &Measures) -> String {
    [
        headlines(measures),
        calls(measures),
        tasks(measures),
        reviews(measures),
        rules(measures),
        fields(measures),
        spend(measures),
    ]
    .concat()
}

fn headlines(measures: &Measures) -> String {
    let Measures {
        turns,
        questions,
        escalations,
        tokens,
        thumbs,
        ..
    } = measures;
    let (sessions, returning) = (&measures.sessions, &measures.returning_sessions);
    let answer = &measures.answer_seconds;
    let states = [
        (questions.open, "open"),
        (questions.halted, "halted"),
        (questions.answered, "answered without the value"),
        (questions.assumed, "assumed"),
        (questions.confirmed, "confirmed"),
        (questions.cancelled, "cancelled"),
        (questions.escalated, "escalated"),
        (questions.ignored, "ignored"),
    ];
    let outcomes = [
        (turns.deliver, "deliver"),
        (turns.ask, "ask"),
        (turns.escalate, "escalate"),
        (turns.deny, "deny"),
        (turns.reject, "reject"),
        (turns.pass, "pass"),
        (turns.observed, "only observed"),
    ];
    let queue = [
        (escalations.waiting, "waiting now"),
        (escalations.webhooks_waiting, "with a webhook not taken"),
    ];
    let rows = [
        (
            "Proceeds after silence",
            measures.proceeds_after_silence.to_string(),
            "must be 0".into(),
        ),
        (
            "Turns with a task on offer",
            turns.total.to_string(),
            parts(&outcomes),
        ),
        (
            "Questions asked / filled",
            format!("{} / {}", questions.asked, questions.filled),
            parts(&states),
        ),
        (
            "Questions per task",
            figure(measures.questions_per_task),
            String::new(),
        ),
        (
            "Fields per question",
            figure(measures.fields_per_question),
            String::new(),
        ),
        (
            "Answer time, seconds",
            figure(answer.median),
            format!("the median; 90% within {}", figure(answer.p90)),
        ),
        (
            "Clarifications per session",
            figure(sessions.clarifications_per_session),
            format!("sessions: {}", sessions.count),
        ),
        (
            "  for returning users",
            figure(returning.clarifications_per_session),
            format!("sessions: {}; the aim is under 1.5", returning.count),
        ),
        ("Escalations", escalations.raised.to_string(), parts(&queue)),
        (
            "Tokens spent on clarifying",
            tokens.clarifying.to_string(),
            format!("of {}; {} more on repair", tokens.total, tokens.repair),
        ),
        (
            "Thumbs up / down",
            format!("{} / {}", thumbs.up, thumbs.down),
            String::new(),
        ),
    ];
    let rows = rows.map(|(name, value, remark)| [name.to_owned(), value, remark]);
    aligned(&rows, |column| column == 1)
}

fn calls(measures: &Measures) -> String {
    let calls = &measures.calls;
    let header = ["Calls", "Went ahead", "Stopped", "Get a second look"];
    let row = |(name, counts): (&str, &Counts)| {
        let passed = counts.delivered + counts.observed;
        (passed + counts.stops > 0).then(|| {
            let looks = format!("{} of {}", counts.looks, counts.judged);
            [
                name.into(),
                passed.to_string(),
                counts.stops.to_string(),
                looks,
            ]
        })
    };
    let rows = [
        ("look-ups", &calls.look_ups),
        ("actions", &calls.actions),
        ("all", &calls.counts),
    ];
    let mut text = section(header, 1, rows.into_iter().filter_map(row));
    if calls.counts.awaiting_look > 0 {
        text += &format!(
            "A second look would decide {} of the {} stops. None was taken, as by default in observe \
             mode.\n",
            calls.counts.awaiting_look, calls.counts.stops
        );
    }
    let unjudged = measures
        .tasks
        .iter()
        .filter(|line| line.counts.unjudged > 0);
    let unjudged = unjudged.map(|line| [line.task.clone(), line.counts.unjudged.to_string()]);
    text + &section(["Could not be judged", "Calls"], 1, unjudged)
}

fn rules(measures: &Measures) -> String {
    let header = ["Rule", "Task", "Stops", "Denied", "Wrong"];
    let rows = measures.rules.iter().map(|line| {
        [
            format!("{:.60}", line.rule),
            line.task.clone(),
            line.stops.to_string(),
            line.denied.to_string(),
            format!("{} of {}", line.reviewed - line.right, line.reviewed),
        ]
    });
    section(header, 2, rows)
}

fn reviews(measures: &Measures) -> String {
    let header = [
        "Task",
        "Effect",
        "Ready to enforce",
        "Stops",
        "For a look",
        "Wrong",
        "Missed",
    ];
    let rows = measures.tasks.iter().map(|line| {
        let (reviews, of) = (line.reviews, |part, all| format!("{part} of {all}"));
        let effect = line.effect.map_or("-", |effect| match effect {
            Effect::Read => "look-up",
            Effect::Action => "action",
        });
        let ready = line.not_ready.map_or("yes", |why| match why {
            NotReady::FewCalls => "no: too few calls",
            NotReady::UnreviewedStops => "no: review its stops",
            NotReady::WrongStops => "no: wrong stops",
            NotReady::UnreviewedDeliveries => "no: review its deliveries",
            NotReady::Misses => "no: misses",
        });
        [
            line.task.clone(),
            effect.into(),
            ready.into(),
            line.counts.stops.to_string(),
            line.counts.awaiting_look.to_string(),
            of(reviews.reviewed - reviews.right, reviews.reviewed),
            of(reviews.missed, reviews.deliveries_reviewed),
        ]
    });
    section(header, 3, rows)
}

fn tasks(measures: &Measures) -> String {
    let header = [
        "Task",
        "Attempts",
        "Delivered",
        "Asked",
        "Filled",
        "Questions per task",
    ];
    let rows = measures.tasks.iter().map(|line| {
        [
            line.task.clone(),
            line.attempts.to_string(),
            line.counts.delivered.to_string(),
            line.asked.to_string(),
            line.filled.to_string(),
            figure(line.questions_per_task),
        ]
    });
    section(header, 1, rows)
}

fn fields(measures: &Measures) -> String {
    let header = [
        "Field most often left out",
        "Task",
        "Left out",
        "Asked",
        "Filled",
    ];
    let rows = measures.fields_left_out.iter().map(|line| {
        [
            line.field.clone(),
            line.task.clone(),
            line.left_out.to_string(),
            line.asked.to_string(),
            line.filled.to_string(),
        ]
    });
    section(header, 2, rows)
}

fn spend(measures: &Measures) -> String {
    let header = [
        "Key", "Provider", "Model", "Purpose", "Calls", "Input", "Output", "Cost",
    ];
    let rows = measures.spend.iter().map(|line| {
        [
            line.key.clone(),
            line.provider.clone(),
            line.model.clone(),
            line.purpose.clone(),
            line.calls.to_string(),
            line.input_tokens.to_string(),
            line.output_tokens.to_string(),
            format!("{:.4}", line.cost),
        ]
    });
    section(header, 4, rows)
}

pub fn runs(runs: &[Run]) -> String {
    if runs.is_empty() {
        return "No run matches.\n".into();
    }
    let mut lines = Vec::new();
    for run in runs {
        let session = run.session.as_deref().unwrap_or("not named");
        lines.push(format!(
            "Run {} (key {}, session {session})",
            run.id, run.key
        ));
        lines.extend(describe_run(run));
        lines.push(String::new());
    }
    lines.push("To add a note: clarigate report --run ID --note TEXT".into());
    lines
        .iter()
        .map(|line| on_one_line(line).trim_end().to_owned() + "\n")
        .collect()
}

fn describe_run(run: &Run) -> Vec<String> {
    let mut lines = Vec::new();
    for (index, turn) in run.turns.iter().enumerate() {
        let task = turn.task.as_deref().unwrap_or("");
        let observed = if turn.mode == "observe" {
            " (only observed)"
        } else {
            ""
        };
        lines.push(format!(
            "  {}  {} {task}{observed}",
            plain(&json!(turn.at)),
            turn.outcome
        ));
        let mut tell = |label: &str, text: &str| lines.push(format!("    {label:<10} {text}"));
        if let Some(detail) = &turn.detail {
            describe_detail(&detail.0, index == 0, &mut tell);
        }
        for event in &run.events {
            let is_here = event.turn.as_ref().or(event.question.as_ref()) == Some(&turn.id);
            if is_here && !matches!(event.kind.as_str(), "delivered" | "denied" | "rejected") {
                tell(&event.kind, &event.field);
            }
        }
        if let Some(rating) = &turn.rating {
            tell("thumbs", rating);
        }
    }
    for note in &run.notes {
        let author = note
            .author
            .as_ref()
            .map_or(String::new(), |name| format!(" by {name}"));
        lines.push(format!("  Note{author}: {}", note.text));
    }
    lines
}

fn describe_detail(detail: &Value, is_first: bool, tell: &mut impl FnMut(&str, &str)) {
    let list = |name: &str| detail[name].as_array().map_or(&[][..], Vec::as_slice);
    let messages = list("messages");
    // A later turn repeats the earlier ones, up to the assistant's last message.
    let last_reply = messages
        .iter()
        .rposition(|message| message["role"] == "assistant");
    let told = last_reply
        .filter(|_| !is_first)
        .map_or(0, |index| index + 1);
    for message in &messages[told..] {
        tell(&plain(&message["role"]), &plain(&message["text"]));
    }
    for (name, label, members) in [
        ("held", "held", &["name", "arguments"][..]),
        (
            "violations",
            "fault",
            &["field", "kind", "contract_rule", "detail"],
        ),
        ("calls", "call", &["name", "arguments"]),
        ("evidence", "evidence", &["field", "words"]),
        ("assumptions", "assumption", &["field", "value", "why"]),
    ] {
        for item in list(name) {
            let parts = members.iter().filter_map(|member| item[member].as_str());
            tell(
                label,
                &parts
                    .filter(|part| !part.is_empty())
                    .collect::<Vec<_>>()
                    .join(": "),
            );
        }
    }
    if let Some(reply) = detail["reply"].as_str() {
        tell("reply", reply);
    }
}

fn plain(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn figure(value: Option<f64>) -> String {
    value.map_or("-".into(), |value| format!("{value:.2}"))
}

fn parts(counts: &[(u64, &str)]) -> String {
    let present = counts.iter().filter(|(count, _)| *count > 0);
    present
        .map(|(count, name)| format!("{count} {name}"))
        .collect::<Vec<_>>()
        .join(", ")
}

/// Nothing at all where there are no rows. The columns after the labels are figures.
fn section<const N: usize>(
    header: [&str; N],
    labels: usize,
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let rows: Vec<_> = std::iter::once(header.map(str::to_owned))
        .chain(rows)
        .collect();
    match rows.len() {
        1 => String::new(),
        _ => format!("\n{}", aligned(&rows, |column| column >= labels)),
    }
}

fn aligned<const N: usize>(rows: &[[String; N]], is_figure: impl Fn(usize) -> bool) -> String {
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let cells = row
            .iter()
            .zip(widths)
            .enumerate()
            .map(|(column, (cell, width))| {
                let cell = on_one_line(cell);
                if is_figure(column) {
                    format!("{cell:>width$}")
                } else {
                    format!("{cell:<width$}")
                }
            });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
