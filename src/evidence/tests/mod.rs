//! Model-written cases. A dialogue is written as `U: words // A: words`, with `S` for the system,
//! `T` for a tool's result, `C: name {arguments}` for a call and `I` for a message with an image.

mod dates;
mod dialogue;
mod exceptions;
mod given;
mod inference;
mod numbers;
mod robustness;
mod terse;
mod unread;
mod words;

use serde_json::{Map, Value, json};

use super::{Conversation, Finding, Given, Subject};
use crate::contract::Sources;
use crate::contract::infer::Property;
use crate::wire::{Call, Message, Role};
use Expect::*;

/// A Wednesday, and the same date from Honolulu to Auckland.
const NOW: &str = "2027-01-06T10:30:00Z";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Expect {
    Found,
    Undecided,
    Absent,
    Miscopied,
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
    properties: Vec<Property>,
    others: Map<String, Value>,
    sources: Sources,
    written: bool,
    now: &'static str,
}

fn field(name: &str, schema: Value) -> Task {
    let properties = vec![Property::new("book", "", name, schema)];
    Task {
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
        self.properties
            .push(Property::new("book", "", name, json!({"type": kind})));
        self.others.insert(name.into(), value);
        self
    }

    fn subject<'a>(&'a self, arguments: &'a Map<String, Value>) -> Subject<'a> {
        let (property, siblings) = (&self.properties[0], &self.properties);
        Subject {
            task: "book",
            property,
            siblings,
            sources: self.sources,
            written: self.written,
            asked: &[],
            arguments,
        }
    }

    fn find(&self, messages: &[Message], value: &Value) -> Finding {
        let mut arguments = self.others.clone();
        arguments.insert(self.properties[0].name.clone(), value.clone());
        let finding = Conversation::new(messages, self.now.parse().unwrap())
            .find(&self.subject(&arguments), value);
        if let Finding::Found(quotes) = &finding {
            assert!(quotes.iter().all(|quote| !quote.words.is_empty()
                && messages[quote.message].text.contains(&quote.words)));
        }
        finding
    }

    fn given(&self, dialogue: &str) -> Given {
        Conversation::new(&messages(dialogue), self.now.parse().unwrap())
            .given(&self.subject(&Map::new()))
    }

    #[track_caller]
    fn check<V: Clone + Into<Value>>(&self, cases: &[(&str, V, Expect)]) {
        let mut wrong = String::new();
        for (dialogue, value, expected) in cases {
            let value = value.clone().into();
            let finding = self.find(&messages(dialogue), &value);
            let got = match finding {
                Finding::Found(_) => Found,
                Finding::Undecided(_) => Undecided,
                Finding::Absent(_) => Absent,
                Finding::Miscopied(_) => Miscopied,
            };
            if got != *expected {
                wrong += &format!("\n{dialogue} => {value}: {finding:?}, not {expected:?}");
            }
        }
        assert!(wrong.is_empty(), "{wrong}");
    }
}
