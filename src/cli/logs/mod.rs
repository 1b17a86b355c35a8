//! Reads the logs that teams already have, as the calls that they hold.
//!
//! Traces are first rewritten as a request with its response, so that one reader serves every form.

mod langfuse;
mod otel;
mod records;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

pub use records::{Record, Records};

use crate::server::{KeyResponses, StoredResponses};
use crate::wire::json::{self, Object};
use crate::wire::{Api, Call, Message, Role, TextCallFilter, read_whole};

pub const FORMS: &str = "a call with its `messages` and `tools`, a whole conversation (`messages`), a `request` with its `response` in any API, \
OpenTelemetry gen_ai spans, or Langfuse's observations, as JSON Lines or one array";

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
    call: Option<WrittenCall<'a>>,
    request: Option<&'a RawValue>,
    #[serde(alias = "reply")]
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
    /// As the record gave it, else the record's number.
    pub id: Box<RawValue>,
    pub source: String,
    pub label: String,
    pub expect: Option<Decision>,
    /// The run is known to hold no bad call, so a stop in it is false.
    pub sound: bool,
    /// It is a whole run or a logged exchange, not one call.
    pub is_run: bool,
    pub now: Timestamp,
    /// Empty where the log does not have them.
    pub tools: String,
    pub messages: Vec<Message>,
    /// Each call to judge, with the number of messages before it.
    pub calls: Vec<(usize, Call)>,
}

pub struct Reader {
    /// For records that give no time.
    clock: Timestamp,
    /// Earlier Responses replies, which a later request may refer to.
    responses: StoredResponses,
}

impl Default for Reader {
    fn default() -> Self {
        Self {
            clock: Timestamp::now(),
            responses: StoredResponses::default(),
        }
    }
}

impl Reader {
    /// A trace may hold several cases, or none. An error says what is wrong with the record.
    pub fn read(&self, text: &str, number: usize) -> Result<Vec<Case>, String> {
        let record = Object::parse(text)
            .map_err(|error| format!("{}; the known forms are {FORMS}", cause(error)))?;
        if record.has("messages") || record.has("request") {
            return Ok(vec![self.case(text, number)?]);
        }
        let record: Value = text.parse().map_err(cause)?;
        let pairs = otel::exchanges(&record).or_else(|| langfuse::exchanges(&record));
        let pairs = pairs.ok_or_else(|| format!("it is in no known form; those are {FORMS}"))?;
        pairs
            .iter()
            .map(|pair| self.case(&pair.to_string(), number))
            .collect()
    }

    fn case(&self, text: &str, number: usize) -> Result<Case, String> {
        let line: Line = serde_json::from_str(text).map_err(cause)?;
        let (request, response) = match (line.messages, line.request, line.response) {
            (Some(_), ..) => (text.to_owned(), None),
            (None, Some(request), Some(response)) => {
                (body(request.get()), Some(body(response.get())))
            }
            (None, ..) => return Err("it has a `request` but no `response`".into()),
        };
        let store = KeyResponses::new(&self.responses, "", None);
        let api = Api::of_logged(&request, response.as_deref());
        let mut exchange = api
            .open(request.as_bytes(), &store, Default::default())
            .map_err(|error| error.message)?;
        let (mut messages, tools) = (
            exchange.history().map_err(|error| error.message)?,
            exchange.request().tools.to_string(),
        );
        let is_run = line.call.is_none();
        let calls = match (line.call, &response) {
            (Some(_), _)
                if tools.is_empty() && !Object::parse(text).is_ok_and(|line| line.has("tools")) =>
            {
                return Err("missing field `tools`".into());
            }
            (Some(call), _) => vec![(messages.len(), call.read()?)],
            (None, None) => calls_in(&messages),
            (None, Some(response)) => {
                match read_whole(&mut *exchange, response, TextCallFilter::default()) {
                    Ok(reply) => {
                        messages.extend(exchange.tool_results());
                        reply
                            .answers
                            .into_iter()
                            .flat_map(|answer| answer.calls)
                            .map(|call| (messages.len(), call))
                            .collect()
                    }
                    // A request that failed made no call.
                    Err(_) if response.contains("\"error\"") => Vec::new(),
                    Err(error) => return Err(format!("`response` cannot be read: {error}")),
                }
            }
        };
        let created = || {
            Timestamp::from_second(
                ["created", "created_at"]
                    .iter()
                    .find_map(|key| Object::parse(response.as_deref()?).ok()?.read(key))
                    .filter(|second| *second > 1 << 30)?,
            )
            .ok()
        };
        Ok(Case {
            id: line
                .id
                .map_or_else(
                    || serde_json::value::to_raw_value(&number),
                    |id| Ok(id.to_owned()),
                )
                .map_err(cause)?,
            source: line.source.unwrap_or_default(),
            label: line.label.unwrap_or_default(),
            expect: line.expect,
            sound: line.sound == Some(true),
            is_run,
            now: line
                .now
                .as_deref()
                .map_or_else(|| Ok(created().unwrap_or(self.clock)), instant)?,
            tools,
            messages,
            calls,
        })
    }
}

impl Case {
    /// Tools as far as the calls show them: each argument's type, and none of them required.
    pub fn tools_from_calls(&self) -> Vec<Value> {
        let mut tools = indexmap::IndexMap::<&str, Value>::new();
        for (_, call) in &self.calls {
            let tool = tools
                .entry(&call.name)
                .or_insert_with(|| json!({"name": call.name, "parameters": {"properties": {}}}));
            for (name, value) in
                serde_json::from_str::<serde_json::Map<_, _>>(&call.arguments).unwrap_or_default()
            {
                tool["parameters"]["properties"][name] = match value {
                    Value::Number(_) => json!({"type": ["number", "string", "null"]}),
                    Value::Bool(_) => json!({"type": ["boolean", "string", "null"]}),
                    _ => json!({}),
                };
            }
        }
        tools.into_values().collect()
    }
}

fn cause(error: serde_json::Error) -> String {
    error.to_string().replace(" at line 1 column", " at column")
}

/// A logged body is an object, a string that holds one, the `body` of a batch's line, or a list of events.
fn body(raw: &str) -> String {
    let events = || {
        serde_json::from_str::<Vec<&RawValue>>(raw)
            .ok()
            .map(|events| {
                events
                    .iter()
                    .map(|event| format!("data: {}\n\n", event.get().replace('\n', " ")))
                    .collect()
            })
    };
    let inner = || Some(body(Object::parse(raw).ok()?.original("body")?));
    json::string(raw)
        .or_else(inner)
        .or_else(events)
        .unwrap_or_else(|| raw.to_owned())
}

/// A value that a log may hold as JSON inside a string.
fn unwrapped(value: &Value) -> Value {
    let inner = value
        .as_str()
        .filter(|text| text.starts_with(['{', '[', '"']))
        .and_then(|text| text.parse().ok());
    inner.map_or_else(|| value.clone(), |inner| unwrapped(&inner))
}

/// One assistant message in chat's form, as a whole reply.
fn completion(message: &Value) -> Value {
    json!({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]})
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

impl WrittenCall<'_> {
    fn read(self) -> Result<Call, String> {
        let (Some(name), Some(arguments)) =
            self.function.map_or((self.name, self.arguments), |inner| {
                (inner.name, inner.arguments)
            })
        else {
            return Err("`call` needs `name` and `arguments`".into());
        };
        let arguments = json::string(arguments.get()).unwrap_or_else(|| arguments.get().to_owned());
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
