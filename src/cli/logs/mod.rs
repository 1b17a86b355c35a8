//! Reads the logs that teams already have, as the calls that they hold.
//!
//! Traces are first rewritten as a request with its response, so that one reader serves every form.

mod conventions;
mod langfuse;
mod litellm;
mod messages;
mod otel;
mod pair;
mod records;
mod unread;

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

pub use records::{Record, Records};

use crate::server::{KeyResponses, StoredResponses};
use crate::wire::json::{self, Object};
use crate::wire::{Api, Call, Message, ReplyError, Role, TextCallFilter, read_whole};

const MAX_CAUSES: usize = 32;

pub const FORMS: &str = "a call with its `messages` and `tools`, a whole conversation (`messages`), a `request` with its `response` in any API, \
OpenTelemetry spans and events, or the logs of Langfuse or LiteLLM, as JSON Lines or one array";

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
    context: Option<Map<String, Value>>,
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
    pub context: Option<Map<String, Value>>,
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
    traces: otel::Traces,
    /// By cause: how many calls of a model could not be read in records that had others that could.
    unread: BTreeMap<String, usize>,
}

impl Default for Reader {
    fn default() -> Self {
        Self {
            clock: Timestamp::now(),
            responses: StoredResponses::default(),
            traces: otel::Traces::default(),
            unread: BTreeMap::new(),
        }
    }
}

impl Reader {
    /// A trace may hold several cases, or none. An error says what is wrong with the record.
    pub fn read(&mut self, text: &str, number: usize) -> Result<Vec<Case>, String> {
        let members = Object::parse(text)
            .map_err(|error| format!("{}; the known forms are {FORMS}", cause(error)))?;
        let has_log = members.has("messages") && !members.has("call") && members.has("response");
        if !has_log && (members.has("messages") || members.has("request")) {
            return Ok(vec![self.conversation(text, number)?]);
        }
        let record: Value = text.parse().map_err(cause)?;
        let pairs = match has_log {
            true => litellm::pairs(&record),
            false => self
                .traces
                .pairs(&record)
                .or_else(|| langfuse::pairs(&record)),
        };
        let pairs = match pairs {
            Some(pairs) => pairs,
            None if has_log => return Ok(vec![self.conversation(text, number)?]),
            None => return Err(format!("it is in no known form; those are {FORMS}")),
        };
        let (mut cases, mut faults) = (Vec::new(), Vec::new());
        for pair in pairs {
            match pair.and_then(|pair| self.case(&pair.to_string(), number)) {
                Ok(case) => cases.push(case),
                Err(fault) => faults.push(fault),
            }
        }
        if cases.is_empty() && !faults.is_empty() {
            return Err(faults.swap_remove(0));
        }
        for fault in faults {
            let is_listed = self.unread.len() < MAX_CAUSES || self.unread.contains_key(&fault);
            *self
                .unread
                .entry(if is_listed {
                    fault
                } else {
                    "another cause".into()
                })
                .or_default() += 1;
        }
        Ok(cases)
    }

    /// What `read` has skipped so far without an error: each cause, and how often.
    pub fn unread(&self) -> Vec<(&str, usize)> {
        let listed = self
            .unread
            .iter()
            .map(|(cause, count)| (cause.as_str(), *count));
        let all = listed.chain([(pair::NO_MESSAGES, self.traces.empty_spans())]);
        all.filter(|(_, count)| *count > 0).collect()
    }

    /// Messages that no API would take are tried again in chat's form.
    fn conversation(&self, text: &str, number: usize) -> Result<Case, String> {
        self.case(text, number).or_else(|fault| {
            let rewritten = || {
                let mut record: Value = text.parse().ok()?;
                let said = record["messages"].as_array()?;
                let is_message =
                    |message: &Value| messages::member(message, &["role", "type"]).is_some();
                said.iter().all(is_message).then_some(())?;
                record["messages"] = said.iter().flat_map(messages::in_chat_form).collect();
                self.case(&record.to_string(), number).ok()
            };
            rewritten().ok_or(fault)
        })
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
        let parsed = |text: &str| text.parse::<Value>().unwrap_or_default();
        let logged = parsed(&request);
        unread::check_history(&logged, &messages)?;
        if let Some(name) = unread::call_beside(&logged).filter(|_| is_run && response.is_none()) {
            return Err(format!(
                "`{name:.40}` holds a tool call, and is no part of a known form"
            ));
        }
        let tools = with_known_schemas(tools);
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
                    Ok(reply)
                        if reply.answers.iter().all(|answer| answer.calls.is_empty())
                            && unread::holds_call(&parsed(response)) =>
                    {
                        return Err("`response` holds a tool call in no known form".into());
                    }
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
                    Err(ReplyError::Provider(_) | ReplyError::Aborted(_)) => Vec::new(),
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
            context: line.context,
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
    /// The log says that its calls should go ahead.
    pub fn is_good(&self) -> bool {
        self.expect
            .map_or(self.sound, |expect| expect == Decision::Deliver)
    }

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

/// A tool whose schema stands under another name would be taken for one with no arguments.
fn with_known_schemas(tools: String) -> String {
    let is_foreign = ["\"inputSchema\"", "\"parameters_json_schema\""]
        .iter()
        .any(|name| tools.contains(name));
    let entries = is_foreign.then(|| serde_json::from_str::<Vec<Value>>(&tools).ok());
    entries.flatten().map_or(tools, |all| {
        Value::from_iter(all.iter().map(messages::tool)).to_string()
    })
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
