//! The report as CSV, in which no cell can run as a formula.

use std::error::Error;

use serde_json::{Value, json};

use crate::ledger::{Measures, Run};

const LABELS: [&str; 7] = [
    "task", "field", "key", "provider", "model", "purpose", "rule",
];

type Sheet = Result<String, Box<dyn Error>>;

/// One figure a row, named by its path in the JSON form.
pub fn measures(measures: &Measures) -> Sheet {
    let header = ["measure", "value"].into_iter().chain(LABELS);
    let mut rows = vec![header.map(Value::from).collect()];
    flatten("", &json!(measures), &Value::Null, &mut rows);
    write(rows)
}

fn flatten(path: &str, value: &Value, line: &Value, rows: &mut Vec<Vec<Value>>) {
    match value {
        Value::Object(members) => {
            for (name, member) in members
                .iter()
                .filter(|(name, _)| !LABELS.contains(&name.as_str()))
            {
                let path = format!("{path}.{name}");
                flatten(path.trim_start_matches('.'), member, line, rows);
            }
        }
        Value::Array(lines) => lines
            .iter()
            .for_each(|line| flatten(path, line, line, rows)),
        figure => {
            let labels = LABELS.map(|label| line[label].clone());
            rows.push(
                [path.into(), figure.clone()]
                    .into_iter()
                    .chain(labels)
                    .collect(),
            );
        }
    }
}

/// One turn a row.
pub fn runs(runs: &[Run]) -> Sheet {
    let header = [
        "run", "key", "session", "turn", "at", "mode", "outcome", "task", "tokens", "rating",
        "detail", "notes",
    ];
    let mut rows = vec![header.map(Value::from).to_vec()];
    for run in runs {
        for turn in &run.turns {
            let notes = run.notes.iter().filter(|note| note.turn == turn.id);
            let notes: Vec<_> = notes.map(|note| note.text.as_str()).collect();
            let row = json!([
                run.id,
                run.key,
                run.session,
                turn.id,
                turn.at,
                turn.mode,
                turn.outcome,
                turn.task,
                turn.tokens,
                turn.rating,
                turn.detail,
                notes.join("\n"),
            ]);
            rows.extend(row.as_array().cloned());
        }
    }
    write(rows)
}

fn write(rows: Vec<Vec<Value>>) -> Sheet {
    let mut sheet = csv::Writer::from_writer(Vec::new());
    for row in rows {
        sheet.write_record(row.iter().map(cell))?;
    }
    Ok(String::from_utf8(sheet.into_inner()?)?)
}

fn cell(value: &Value) -> String {
    let text = match value {
        Value::Null => return String::new(),
        Value::String(text) => text.replace(|c: char| c.is_control() && c != '\n', " "),
        other => return other.to_string(),
    };
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}")
    } else {
        text
    }
}
