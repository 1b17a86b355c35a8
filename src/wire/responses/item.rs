//! One item of a reply's `output`, and how much of it has been streamed. `read` builds the items,
//! and `events` and `finish` write them.

use super::part::{ContentPart, PartKind};
use crate::wire::json::{self, Object, quote};
use crate::wire::{Call, ReplyError};

const MAX_PARTS: usize = 256;

const MAX_EXTRA: usize = 32;

/// The members of a call that the gate reads. All others go wherever the call goes.
const READ: [&str; 6] = ["type", "id", "call_id", "name", "arguments", "input"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Message,
    /// Of a function or a custom tool.
    Call,
    /// Something else for the client to do, such as a click. It is held or delivered with the
    /// calls.
    Action,
    Reasoning,
    /// The work of a tool that the provider runs, or a tool's result.
    Other,
}

impl ItemKind {
    pub fn of(item: &Object) -> Self {
        let is_hosted = || {
            item.get("environment")
                .is_some_and(|e| e.contains("container"))
        };
        match item.text("type").as_deref() {
            Some("message") => Self::Message,
            Some("function_call" | "custom_tool_call") => Self::Call,
            Some("reasoning") => Self::Reasoning,
            Some(
                "computer_call" | "local_shell_call" | "apply_patch_call" | "mcp_approval_request",
            ) => Self::Action,
            Some("shell_call") if !is_hosted() => Self::Action,
            Some(kind)
                if kind.ends_with("_call")
                    && item.get("execution") == Some("\"client\"")
                    && !item.has("name") =>
            {
                Self::Action
            }
            Some("mcp_call") => Self::Other,
            // Whatever looks like a call is judged as one, under any name.
            _ if item.has("name") && item.has("arguments") => Self::Call,
            None => Self::Message,
            Some(_) => Self::Other,
        }
    }
}

pub struct Item {
    pub kind: ItemKind,
    pub id: String,
    /// The item as the provider last wrote it. The parts and the call override what it says.
    pub raw: String,
    pub parts: Vec<ContentPart>,
    pub call: Call,
    /// Its id and its `output_index` at the provider.
    pub wire_id: Option<String>,
    pub wire_index: Option<u64>,
    /// The provider has finished it.
    pub is_done: bool,
    /// Its `output_index` at the client, once it has one.
    pub index: Option<usize>,
    pub is_closed: bool,
}

impl Item {
    pub fn new(kind: ItemKind, id: String) -> Self {
        Self {
            kind,
            id,
            raw: "{}".into(),
            parts: Vec::new(),
            call: Call::default(),
            wire_id: None,
            wire_index: None,
            is_done: false,
            index: None,
            is_closed: false,
        }
    }

    pub fn of_text(id: String, text: String) -> Self {
        let mut part = ContentPart::new(PartKind::Text, Default::default());
        part.text = text;
        Self {
            parts: vec![part],
            ..Self::new(ItemKind::Message, id)
        }
    }

    pub fn of_call(id: String, call: Call) -> Self {
        Self {
            call,
            ..Self::new(ItemKind::Call, id)
        }
    }

    /// The part at this place, or a new last one where there is none yet.
    pub fn part_at(
        &mut self,
        at: usize,
        new: impl FnOnce() -> ContentPart,
    ) -> Result<usize, ReplyError> {
        if at < self.parts.len() {
            return Ok(at);
        }
        if self.parts.len() == MAX_PARTS {
            let cause = format!("a message has more than {MAX_PARTS} parts");
            return Err(ReplyError::Garbled(cause));
        }
        self.parts.push(new());
        Ok(self.parts.len() - 1)
    }

    /// It waits for the verdict, and so does everything after it.
    pub fn is_held(&self) -> bool {
        matches!(self.kind, ItemKind::Call | ItemKind::Action)
            || self.parts.iter().any(ContentPart::is_held)
    }

    pub fn is_of_type(&self, kind: &str) -> bool {
        Object::parse(&self.raw).is_ok_and(|item| item.text("type").as_deref() == Some(kind))
    }

    /// A message with nothing in it, or with nothing left.
    pub fn is_blank(&self) -> bool {
        self.kind == ItemKind::Message && self.parts.iter().all(ContentPart::is_blank)
    }

    /// As `response.output_item.added` has it.
    pub fn to_opening(&self) -> String {
        let mut item = self.to_object();
        match self.kind {
            ItemKind::Message => item.set("content", "[]"),
            ItemKind::Call => item.set(self.arguments_member(), "\"\""),
            ItemKind::Reasoning if !self.parts.is_empty() => item.set("summary", "[]"),
            _ => {}
        }
        if matches!(self.kind, ItemKind::Message | ItemKind::Call) {
            item.set("status", "\"in_progress\"");
        }
        item.to_json()
    }

    pub fn to_json(&self) -> String {
        self.to_object().to_json()
    }

    fn to_object(&self) -> Object<'_> {
        let mut item = Object::parse(&self.raw).unwrap_or_default();
        item.set("id", quote(&self.id));
        let parts = || json::array(self.parts.iter().map(ContentPart::to_json));
        match self.kind {
            ItemKind::Message => {
                item.set("type", "\"message\"");
                item.set("role", "\"assistant\"");
                item.set("content", parts());
                if item.get("status") != Some("\"incomplete\"") {
                    item.set("status", "\"completed\"");
                }
            }
            ItemKind::Call => self.set_call(&mut item),
            ItemKind::Reasoning if !self.parts.is_empty() => {
                item.set("type", "\"reasoning\"");
                item.set("summary", parts());
            }
            _ => {}
        }
        item
    }

    fn set_call<'s>(&'s self, item: &mut Object<'s>) {
        let (kind, unjudged) = match self.call.custom {
            true => ("\"custom_tool_call\"", "arguments"),
            false => ("\"function_call\"", "input"),
        };
        item.remove(unjudged);
        item.set("type", kind);
        item.set("call_id", quote(&self.call.id));
        item.set("name", quote(&self.call.name));
        item.set(self.arguments_member(), quote(&self.call.arguments));
        item.set("status", "\"completed\"");
        for (name, raw) in &self.call.extra {
            item.set(name, raw);
        }
    }

    pub fn arguments_member(&self) -> &'static str {
        if self.call.custom {
            "input"
        } else {
            "arguments"
        }
    }
}

pub fn read_call(item: &Object) -> Call {
    let custom = item.text("type").is_some_and(|t| t == "custom_tool_call");
    let arguments = item.get(if custom { "input" } else { "arguments" });
    let arguments = arguments.unwrap_or_default();
    // A status is worth keeping only where it tells the client not to run the call.
    let is_extra = |(name, raw): &(&str, &str)| match *name {
        "status" => *raw == "\"incomplete\"",
        _ => !READ.contains(name) && *raw != "null",
    };
    let extra = item.iter().filter(is_extra).take(MAX_EXTRA);
    Call {
        id: item.text("call_id").unwrap_or_default(),
        name: item.text("name").unwrap_or_default(),
        // Some providers send the object itself.
        arguments: json::string(arguments).unwrap_or_else(|| arguments.to_owned()),
        custom,
        extra: extra.map(|(name, raw)| (name.into(), raw.into())).collect(),
    }
}
