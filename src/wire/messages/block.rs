//! One content block of a reply: put together from deltas, and written whole or as deltas again.

use crate::wire::Call;
use crate::wire::json::{self, Object, quote};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    Text,
    /// A call that the client is to carry out.
    Call,
    /// A call of a member of one of the provider's toolsets, such as a click. It is not judged, and
    /// is held or delivered with the calls.
    Action,
    Thinking,
    /// What the provider's own tools did, and whatever else the gate does not read.
    Other,
}

#[derive(Clone)]
pub struct Block {
    pub kind: BlockKind,
    /// The block as it opened, or all of it in a whole reply.
    pub opening: String,
    /// A call's tool.
    pub name: String,
    pub text: String,
    /// Where `text` starts in the text of the whole reply.
    pub offset: usize,
    /// The pieces of `input`, joined.
    pub input: String,
    /// Every delta but those of `text` and of a call's `input`.
    pub deltas: Vec<String>,
    pub is_done: bool,
    /// It is no part of the reply, as when the provider closes it as incomplete.
    pub is_dropped: bool,
    pub sent: Sent,
}

/// How much of a block has been streamed to the client.
#[derive(Clone, Default)]
pub struct Sent {
    pub index: Option<usize>,
    pub text: usize,
    pub deltas: usize,
    pub is_closed: bool,
}

impl Block {
    /// A text block's own text is not taken: it goes through the reader's filter.
    pub fn new(block: &Object) -> Self {
        let kind = match block.text("type").as_deref() {
            Some("text") => BlockKind::Text,
            Some("tool_use") | None => BlockKind::Call,
            Some("thinking" | "redacted_thinking") => BlockKind::Thinking,
            _ => BlockKind::Other,
        };
        Self {
            kind,
            opening: block.to_json(),
            name: block.text("name").unwrap_or_default(),
            text: String::new(),
            offset: 0,
            input: String::new(),
            deltas: Vec::new(),
            is_done: false,
            is_dropped: false,
            sent: Sent::default(),
        }
    }

    pub fn of_text(text: String) -> Self {
        Self {
            text,
            ..Self::new(&Object::of([("type", "\"text\"")]))
        }
    }

    pub fn of_call(call: &Call) -> Self {
        let (id, name) = (quote(&call.id), quote(&call.name));
        let mut block = Object::of([("type", "\"tool_use\""), ("id", &id), ("name", &name)]);
        for (name, raw) in &call.extra {
            block.set(name, raw);
        }
        Self {
            input: call.arguments.clone(),
            ..Self::new(&block)
        }
    }

    pub fn add_delta(&mut self, delta: &Object) {
        self.input += &delta.text("partial_json").unwrap_or_default();
        if self.kind != BlockKind::Call {
            self.deltas.push(delta.to_json());
        }
    }

    /// `is_cut` says that the reply stopped early, so that a streamed call with no input had yet to get it.
    pub fn to_call(&self, is_cut: bool) -> Call {
        let block = self.members();
        let whole = block
            .get("input")
            .filter(|input| !is_cut || *input != "{}")
            .unwrap_or_default();
        let extra = block
            .iter()
            .filter(|(name, _)| !["type", "id", "name", "input"].contains(name));
        Call {
            id: block.text("id").unwrap_or_default(),
            name: self.name.clone(),
            arguments: match self.input.as_str() {
                "" => json::string(whole).unwrap_or_else(|| whole.to_owned()),
                pieces => pieces.to_owned(),
            },
            custom: false,
            extra: extra
                .map(|(name, raw)| (name.to_owned(), raw.to_owned()))
                .collect(),
        }
    }

    pub fn members(&self) -> Object<'_> {
        Object::parse(&self.opening).unwrap_or_default()
    }

    pub fn is_for_the_client(&self) -> bool {
        matches!(self.kind, BlockKind::Call | BlockKind::Action)
    }

    /// Providers refuse a history with an empty text block.
    pub fn is_empty_text(&self) -> bool {
        self.kind == BlockKind::Text && self.text.is_empty()
    }

    pub fn to_json(&self) -> String {
        let mut block = self.members();
        let deltas: Vec<_> = self
            .deltas
            .iter()
            .filter_map(|delta| Object::parse(delta).ok())
            .collect();
        for name in ["thinking", "signature", "content"] {
            let pieces: String = deltas.iter().filter_map(|delta| delta.text(name)).collect();
            if !pieces.is_empty() {
                block.set(
                    name,
                    quote(&(block.text(name).unwrap_or_default() + &pieces)),
                );
            }
        }
        let citations: Vec<_> = deltas
            .iter()
            .filter_map(|delta| delta.get("citation"))
            .collect();
        if !citations.is_empty() {
            block.set("citations", json::array(citations));
        }
        if self.kind == BlockKind::Text {
            block.set("text", quote(&self.text));
        }
        if json::is_complete(&self.input) {
            block.set("input", self.input.trim());
        } else if self.kind == BlockKind::Call && block.get("input").is_none() {
            block.set("input", "{}");
        }
        block.to_json()
    }
}
