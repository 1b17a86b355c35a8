//! One line of a cases file.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::gate::{self, Outcome, Policy, ViolationKind};
use crate::wire::{Call, chat};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Deliver,
    Stop,
}

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    messages: &'a RawValue,
    tools: &'a RawValue,
    call: WrittenCall<'a>,
    now: Option<String>,
    expect: Option<Decision>,
    source: Option<String>,
    label: Option<String>,
}

/// `{"name", "arguments"}`, by itself or as the `function` of an entry of `tool_calls`.
#[derive(Deserialize)]
struct WrittenCall<'a> {
    name: Option<String>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    function: Option<Box<WrittenCall<'a>>>,
}

pub struct Judged {
    /// As the line gave it, else the line's number.
    pub id: Box<RawValue>,
    pub source: String,
    pub label: String,
    pub expect: Option<Decision>,
    pub verdict: Decision,
    /// The fields that stopped the call.
    pub fields: Vec<String>,
    /// Why it was stopped, or on what it went ahead.
    pub reasons: Vec<String>,
}

/// Runs the gate on a line. An error says what is wrong with the line.
pub fn judge(
    text: &str,
    number: usize,
    policy: &Policy,
    clock: Timestamp,
) -> Result<Judged, String> {
    let line: Line = serde_json::from_str(text)
        .map_err(|error| error.to_string().replace(" at line 1 column", " at column"))?;
    let now = line.now.as_deref().map_or(Ok(clock), instant)?;
    let messages = chat::history(line.messages.get()).map_err(|error| error.message)?;
    let verdict = gate::replay(messages, line.tools.get(), line.call.read()?, policy, now)
        .map_err(|error| error.message)?;
    let goes_ahead = matches!(verdict.outcome, Outcome::Pass | Outcome::Deliver);
    let (mut fields, mut reasons) = (Vec::new(), Vec::new());
    if goes_ahead {
        reasons.extend(verdict.evidence.iter().map(|cited| {
            let place = cited
                .message
                .map_or_else(String::new, |at| format!(" in message {at}"));
            format!("{}: {:?}{place}", cited.field, cited.words)
        }));
        reasons.extend(
            verdict
                .assumptions
                .iter()
                .map(|assumed| format!("{}: assumed, since {}", assumed.field, assumed.why)),
        );
    } else {
        for violation in verdict
            .violations
            .into_iter()
            .filter(|violation| violation.kind != ViolationKind::PoorQuestion)
        {
            if !violation.field.is_empty() && !fields.contains(&violation.field) {
                fields.push(violation.field);
            }
            reasons.push(violation.detail);
        }
    }
    if reasons.is_empty() {
        reasons.push(
            if goes_ahead {
                "no argument needs evidence"
            } else {
                "the contract wants the call confirmed"
            }
            .into(),
        );
    }
    Ok(Judged {
        id: match line.id {
            Some(id) => id.to_owned(),
            None => serde_json::value::to_raw_value(&number).map_err(|error| error.to_string())?,
        },
        source: line.source.unwrap_or_default(),
        label: line.label.unwrap_or_default(),
        expect: line.expect,
        verdict: if goes_ahead {
            Decision::Deliver
        } else {
            Decision::Stop
        },
        fields,
        reasons,
    })
}

impl WrittenCall<'_> {
    fn read(self) -> Result<Call, String> {
        let call = self.function.map_or((self.name, self.arguments), |inner| {
            (inner.name, inner.arguments)
        });
        let (Some(name), Some(arguments)) = call else {
            return Err("`call` needs `name` and `arguments`".into());
        };
        let arguments = match serde_json::from_str(arguments.get()) {
            Ok(Value::String(text)) => text,
            _ => arguments.get().to_owned(),
        };
        Ok(Call {
            id: "call".into(),
            name,
            arguments,
            ..Call::default()
        })
    }
}

fn instant(written: &str) -> Result<Timestamp, String> {
    let written = written.trim();
    let local = || {
        // At 10:30 UTC it is the same date from Honolulu to Auckland.
        let date = written
            .parse::<DateTime>()
            .map(|time| time.date())
            .or_else(|_| written.parse::<Date>())?;
        TimeZone::UTC.to_timestamp(date.at(10, 30, 0, 0))
    };
    written.parse().or_else(|_| local()).map_err(|_| {
        format!("`now` is {written:?}; write it as 2027-01-15 or 2027-01-15T09:00:00Z")
    })
}
