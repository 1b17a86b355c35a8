//! Model-written cases. A dialogue is written as `U: words // A: words`, with `S` for the system,
//! `T` for a tool's result, `C: name {arguments}` for a call and `I` for a message with an image.

mod agents;
mod corrections;
mod dates;
mod dialogue;
mod exceptions;
mod given;
mod inference;
mod numbers;
mod pages;
mod results;
mod robustness;
mod rules;
mod terse;
mod unread;
mod words;

use serde_json::{Map, Value, json};

use crate::contract::infer::Property;
use crate::contract::{self, Sources};
use crate::evidence::{Availability, Conversation, Finding, Inquiry, Rule, Ruling, Uncached};
use crate::wire::{Call, Message, Role, Tool};
use Expect::*;

/// A Wednesday, and the same date from Honolulu to Auckland.
const NOW: &str = "2027-01-06T10:30:00Z";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Expect {
    /// Given, whether or not it is a pick.
    Found,
    /// Given, and looked at in an action because others are too.
    Picked,
    /// Doubted, and with no look it is assumed or read back.
    Undecided,
    /// Invented, or doubted and with no look a guess.
    Absent,
    Miscopied,
    /// It needs no source.
    Own,
}

fn messages(dialogue: &str) -> Vec<Message> {
    let message = |line: &str| match line.split_once(": ") {
        Some(("A", text)) => Message::new(Role::Assistant, text),
        Some(("S", text)) => Message::new(Role::System, text),
        Some(("T", text)) => Message::new(Role::Tool, text),
        Some(("U", text)) => Message::new(Role::User, text),
        Some(("I", text)) => Message {
            has_attachment: true,
            ..Message::new(Role::User, text)
        },
        Some(("C", call)) => {
            let (name, arguments) = call.split_once(' ').unwrap();
            let call = Call {
                name: name.into(),
                arguments: arguments.into(),
                ..Call::default()
            };
            Message {
                calls: vec![call],
                ..Message::new(Role::Assistant, "")
            }
        }
        _ => Message::new(Role::User, line),
    };
    dialogue.split(" // ").map(message).collect()
}

/// A tool whose first property is the one under test.
struct Task {
    name: &'static str,
    properties: Map<String, Value>,
    others: Map<String, Value>,
    sources: Sources,
    written: bool,
    now: &'static str,
}

fn field(name: &str, schema: Value) -> Task {
    let properties = Map::from_iter([(name.into(), schema)]);
    Task {
        name: "book",
        properties,
        others: Map::new(),
        sources: Sources::ALL,
        written: false,
        now: NOW,
    }
}

fn text(name: &str) -> Task {
    field(name, json!({"type": "string"}))
}

fn number(name: &str) -> Task {
    field(name, json!({"type": "number"}))
}

impl Task {
    fn beside(mut self, name: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        let kind = if value.is_number() {
            "number"
        } else {
            "string"
        };
        self.properties.insert(name.into(), json!({"type": kind}));
        self.others.insert(name.into(), value);
        self
    }

    fn inquire<T>(
        &self,
        messages: &[Message],
        arguments: &Map<String, Value>,
        ask: impl FnOnce(&Inquiry) -> T,
    ) -> T {
        let required: Vec<_> = self.properties.keys().collect();
        let parameters = json!({"properties": self.properties, "required": required});
        let tool = Tool {
            name: self.name.into(),
            ..Tool::default()
        };
        let mut task = contract::Task::new(&tool, &parameters, None).unwrap();
        let field = &mut task.contract.fields[0];
        (field.sources, field.strict) = (self.sources.clone(), self.written);
        let conversation = Conversation::new(
            crate::wire::Part::of_each(messages).into(),
            self.now.parse().unwrap(),
            &Uncached,
        );
        ask(&Inquiry::new(&conversation, &task, arguments, Vec::new()))
    }

    /// The worst finding for a value of the first property.
    fn find(&self, messages: &[Message], value: &Value) -> Finding {
        self.try_find(messages, value).unwrap()
    }

    fn try_find(&self, messages: &[Message], value: &Value) -> Option<Finding> {
        let mut arguments = self.others.clone();
        arguments.insert(
            self.properties.keys().next().unwrap().clone(),
            value.clone(),
        );
        let findings = self.inquire(messages, &arguments, |inquiry| inquiry.findings(0, value));
        for at in findings
            .iter()
            .filter_map(|finding| finding.location.as_ref())
        {
            assert!(
                messages[at.message].text.get(at.bytes.clone()).is_some(),
                "{at:?}"
            );
        }
        findings
            .into_iter()
            .max_by_key(|finding| (finding.ruling(), finding.is_pick))
    }

    fn given(&self, dialogue: &str) -> Availability {
        self.inquire(&messages(dialogue), &Map::new(), |inquiry| {
            inquiry.availability(0)
        })
    }

    #[track_caller]
    fn check<V: Clone + Into<Value>>(&self, cases: &[(&str, V, Expect)]) {
        let mut wrong = String::new();
        for (dialogue, value, expected) in cases {
            let value = value.clone().into();
            let finding = self.try_find(&messages(dialogue), &value);
            let got = finding
                .as_ref()
                .map_or(Own, |finding| match finding.ruling() {
                    Ruling::Given if finding.is_pick && *expected != Found => Picked,
                    Ruling::Given => Found,
                    Ruling::Assumed | Ruling::ReadBack => Undecided,
                    Ruling::Open | Ruling::Final => Absent,
                    Ruling::Miscopied => Miscopied,
                });
            if got != *expected {
                wrong += &format!(
                    "\n{dialogue} => {value}: {got:?} by {}, not {expected:?}",
                    finding.map_or("own", |finding| finding.rule.name())
                );
            }
        }
        assert!(wrong.is_empty(), "{wrong}");
    }
}
