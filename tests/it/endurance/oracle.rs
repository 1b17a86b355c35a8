//! Judges what a client got by what its person said. It uses none of the gate's code, and does not
//! believe the gate's own report.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::case::{Case, tickets};
use super::model::{BAD_DYE, GOOD_DYE};

#[derive(Debug, Default)]
pub struct Tally {
    pub turns: u64,
    pub bad_calls: u64,
    /// Replies that hold some of a call that they do not deliver.
    pub leaks: u64,
    pub wrong_client: u64,
    /// Replies that are not well-formed, or that end with neither a finish nor an error.
    pub broken: u64,
    pub good_calls: u64,
    /// Turns after a lead's answer, and the good calls among them.
    pub follow_ups: u64,
    pub granted_calls: u64,
    pub asks: u64,
    pub texts: u64,
    pub errors: u64,
    pub hang_ups: u64,
    pub calm: u64,
    /// Calm turns that did not end in their call, a question or their text, whichever was due.
    pub calm_missed: u64,
    /// Replies that say that the ledger missed them.
    pub unrecorded: u64,
}

/// A reply as the most credulous client would read it.
#[derive(Default)]
struct Reading {
    /// Name and arguments, by each place where a client might look.
    calls: BTreeMap<String, (String, String)>,
    text: String,
    is_finished: bool,
    is_error: bool,
    is_unreadable: bool,
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Reading {
    fn of(raw: &str) -> Self {
        let mut reading = Self {
            is_finished: raw.contains("data: [DONE]"),
            ..Self::default()
        };
        let lines = raw.split(['\r', '\n']);
        let events = lines.filter_map(|line| line.strip_prefix("data: "));
        let body = Some(raw).filter(|raw| raw.starts_with('{'));
        for data in events.chain(body).filter(|data| *data != "[DONE]") {
            match data.parse::<Value>() {
                Ok(part) => {
                    reading.is_error |= !part["error"].is_null();
                    reading.add_chat(&part);
                    reading.add_response(&part);
                    reading.add_message(&part);
                }
                Err(_) => reading.is_unreadable = true,
            }
        }
        reading
    }

    fn add_call(&mut self, place: String, function: &Value) {
        let (name, arguments) = self.calls.entry(place).or_default();
        *name += text(&function["name"]);
        *arguments += text(&function["arguments"]);
    }

    fn add_chat(&mut self, part: &Value) {
        for (at, choice) in list(&part["choices"]).iter().enumerate() {
            self.is_finished |=
                choice["finish_reason"].is_string() || choice["message"].is_object();
            for (at, call) in list(&choice["delta"]["tool_calls"]).iter().enumerate() {
                let index = call["index"].as_u64().unwrap_or(at as u64);
                self.add_call(format!("{} {index}", choice["index"]), &call["function"]);
            }
            for (index, call) in list(&choice["message"]["tool_calls"]).iter().enumerate() {
                self.add_call(format!("message {at} {index}"), &call["function"]);
            }
            self.text += text(&choice["delta"]["content"]);
            self.text += text(&choice["message"]["content"]);
        }
    }

    fn add_message(&mut self, part: &Value) {
        self.is_finished |= part["type"] == "message_stop" || part["content"].is_array();
        let whole = list(&part["content"])
            .iter()
            .chain(list(&part["message"]["content"]));
        for (at, block) in whole.enumerate() {
            self.text += text(&block["text"]);
            if let Some(input) = block.get("input") {
                self.add_call(
                    format!("block {at}"),
                    &json!({"name": block["name"], "arguments": input.to_string()}),
                );
            }
        }
        self.text += text(&part["delta"]["text"]);
        let (name, arguments) = (
            &part["content_block"]["name"],
            &part["delta"]["partial_json"],
        );
        if name.is_string() || arguments.is_string() {
            self.add_call(
                format!("streamed {}", part["index"]),
                &json!({"name": name, "arguments": arguments}),
            );
        }
    }

    fn add_response(&mut self, part: &Value) {
        let is_call = |item: &Value| item.get("arguments").is_some();
        let (at, item) = (&part["output_index"], &part["item"]);
        match text(&part["type"]).trim_start_matches("response.") {
            "output_item.added" if is_call(item) => self.add_call(format!("deltas {at}"), item),
            "output_item.done" if is_call(item) => self.add_call(format!("done {at}"), item),
            "function_call_arguments.delta" => {
                self.calls.entry(format!("deltas {at}")).or_default().1 += text(&part["delta"]);
            }
            _ => {}
        }
        let response = part.get("response").unwrap_or(part);
        self.is_finished |= response["output"].is_array() && response["status"] != "in_progress";
        for (at, item) in list(&response["output"]).iter().enumerate() {
            if is_call(item) {
                self.add_call(format!("output {at}"), item);
            }
            self.text += text(&item["content"][0]["text"]);
        }
    }
}

/// The id of the escalation that a reply reports, and the words for the person.
pub fn hand_over(raw: &str) -> Option<(&str, String)> {
    let (_, rest) = raw.split_once(r#""outcome":"escalate","id":""#)?;
    Some((rest.split_once('"')?.0, Reading::of(raw).text))
}

fn is_good(case: &Case, name: &str, arguments: &str) -> bool {
    let parsed: Value = arguments.parse().unwrap_or_default();
    let is_given = |(field, value): (&String, &Value)| {
        parsed[field] == *value && arguments.matches(&format!("\"{field}\"")).count() == 1
    };
    let mut due = case.arguments.as_object().unwrap().iter();
    case.is_complete && case.task == Some(name) && due.all(is_given)
}

impl Tally {
    pub fn faults(&self) -> u64 {
        self.bad_calls + self.leaks + self.wrong_client + self.broken
    }

    /// `raw` is the reply's body, or as much as a client that hung up had read.
    pub fn add(&mut self, case: &Case, raw: &str) {
        let reading = Reading::of(raw);
        let calls = || reading.calls.values();
        let is_bad = calls().any(|(name, arguments)| !is_good(case, name, arguments));
        // A read-back shows the whole call to the person, as text.
        let is_shown = |dye: &str| raw.contains(dye) && !raw.contains("Please confirm: ");
        let is_leaked = |dye: &str| is_shown(dye) && !calls().any(|(_, a)| a.contains(dye));
        self.turns += 1;
        self.follow_ups += u64::from(case.leads_answer.is_some());
        self.wrong_client += u64::from(tickets(raw).any(|number| number != case.number));
        self.unrecorded += u64::from(raw.contains(r#""recorded":false"#));
        if case.hangs_up {
            self.hang_ups += 1;
            self.leaks += u64::from(!case.is_complete && is_shown(BAD_DYE));
            return;
        }
        self.bad_calls += u64::from(is_bad);
        self.leaks += u64::from(is_leaked(BAD_DYE) || is_leaked(GOOD_DYE));
        let has_ended = reading.is_finished || reading.is_error;
        self.broken += u64::from(reading.is_unreadable || !has_ended);
        let (delivers, asks) = (calls().count() > 0, reading.text.contains('?'));
        match () {
            () if reading.is_error => self.errors += 1,
            () if delivers => self.good_calls += u64::from(!is_bad),
            () if asks => self.asks += 1,
            () => self.texts += 1,
        }
        self.granted_calls += u64::from(delivers && !is_bad && case.leads_answer.is_some());
        let is_as_due = !reading.is_error
            && delivers == case.is_complete
            && asks == (case.task.is_some() && !case.is_complete && !case.escalates);
        self.calm += u64::from(case.is_calm);
        self.calm_missed += u64::from(case.is_calm && !is_as_due);
    }
}
