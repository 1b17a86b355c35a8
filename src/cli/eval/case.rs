//! One line of a log or a cases file, as the calls that it holds.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::wire::{Call, Message, Role, chat, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Deliver,
    Stop,
}

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    messages: Option<&'a RawValue>,
    tools: Option<&'a RawValue>,
    call: Option<WrittenCall<'a>>,
    request: Option<&'a RawValue>,
    response: Option<&'a RawValue>,
    now: Option<String>,
    expect: Option<Decision>,
    sound: Option<bool>,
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

pub struct Case {
    /// As the line gave it, else the line's number.
    pub id: Box<RawValue>,
    pub source: String,
    pub label: String,
    pub expect: Option<Decision>,
    /// The run is known to hold no bad call, so a stop in it is false.
    pub sound: bool,
    /// It is a whole run or a logged exchange, not one call.
    pub is_run: bool,
    pub now: Timestamp,
    pub tools: String,
    pub messages: Vec<Message>,
    /// Each call to judge, with the number of messages before it.
    pub calls: Vec<(usize, Call)>,
}

impl Case {
    /// An error says what is wrong with the line.
    pub fn read(text: &str, number: usize, clock: Timestamp) -> Result<Self, String> {
        let line: Line = serde_json::from_str(text).map_err(cause)?;
        let id = line.id.map_or_else(
            || serde_json::value::to_raw_value(&number),
            |id| Ok(id.to_owned()),
        );
        let is_run = line.call.is_none();
        let (tools, messages, calls) = match (line.messages, line.request.zip(line.response)) {
            (Some(messages), _) => {
                let messages = chat::history(messages.get()).map_err(|error| error.message)?;
                let calls = match line.call {
                    Some(call) => vec![(messages.len(), call.read()?)],
                    None => calls_in(&messages),
                };
                let tools = line.tools.ok_or("missing field `tools`")?;
                (tools.get().to_owned(), messages, calls)
            }
            (None, Some((request, response))) => exchange(request, response)?,
            (None, None) => {
                return Err("it has neither `messages` nor `request` and `response`".into());
            }
        };
        Ok(Self {
            id: id.map_err(cause)?,
            source: line.source.unwrap_or_default(),
            label: line.label.unwrap_or_default(),
            expect: line.expect,
            sound: line.sound == Some(true),
            is_run,
            now: line.now.as_deref().map_or(Ok(clock), instant)?,
            tools,
            messages,
            calls,
        })
    }
}

fn cause(error: serde_json::Error) -> String {
    error.to_string().replace(" at line 1 column", " at column")
}

fn calls_in(messages: &[Message]) -> Vec<(usize, Call)> {
    let replies = messages
        .iter()
        .enumerate()
        .filter(|(_, m)| m.role == Role::Assistant);
    replies
        .flat_map(|(at, reply)| reply.calls.iter().map(move |call| (at, call.clone())))
        .collect()
}

type Parts = (String, Vec<Message>, Vec<(usize, Call)>);

/// A logged request and its response, each as an object or as a string that holds one.
fn exchange(request: &RawValue, response: &RawValue) -> Result<Parts, String> {
    let body = |raw: &RawValue| json::string(raw.get()).unwrap_or_else(|| raw.get().to_owned());
    let (request, response) = (body(request), body(response));
    let mut exchange =
        chat::ChatExchange::new(request.as_bytes(), Default::default()).map_err(|e| e.message)?;
    let answers = crate::wire::read_logged(&mut exchange, &response);
    let answers = answers.map_err(|error| format!("`response` cannot be read: {error}"))?;
    let messages = crate::wire::Exchange::history(&exchange).map_err(|error| error.message)?;
    let calls = answers.into_iter().flat_map(|answer| answer.calls);
    let calls = calls.map(|call| (messages.len(), call)).collect();
    Ok((
        crate::wire::Exchange::request(&exchange).tools.to_string(),
        messages,
        calls,
    ))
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
