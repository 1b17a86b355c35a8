//! Streams a provider's event on to the client, unless it must wait for the verdict.

use super::events::{Events, about};
use super::item::{Item, ItemKind};
use super::read::Change;
use crate::wire::json::Object;

pub struct Relay<'r> {
    pub events: &'r mut Events,
    pub items: &'r mut [Item],
    pub out: &'r mut String,
}

impl Relay<'_> {
    /// Returns whether a person would see something of it.
    pub fn pass(&mut self, change: Change, kind: &str, event: &Object) -> bool {
        match change {
            Change::Text(at, part) => self.text(at, part, kind, event),
            Change::Item(at) => self.item(at),
            Change::Unread(at) => self.pass_unknown_event(at, kind, event),
            Change::Nothing | Change::Began | Change::Ended | Change::Arguments => false,
        }
    }

    /// Closes the finished items before this one. Returns false if one of them is held, since items
    /// must keep their order.
    fn close_earlier_items(&mut self, at: usize) -> bool {
        let earlier = &mut self.items[..at];
        if earlier.iter().any(Item::is_held) {
            return false;
        }
        for item in earlier.iter_mut().filter(|i| i.is_done && !i.is_blank()) {
            self.events.close(item, self.out);
        }
        true
    }

    fn text(&mut self, at: usize, place: usize, kind: &str, event: &Object) -> bool {
        let parts = &self.items[at].parts;
        let (sent, end) = (parts[place].sent.unwrap_or(0), parts[place].released);
        let waits = parts[..place].iter().any(|part| part.is_held());
        if end == sent || waits || !self.close_earlier_items(at) {
            return false;
        }
        // Log probabilities spell out the whole delta, of which some may be held.
        let text = &self.items[at].parts[place].text;
        let is_whole = end == text.len()
            && kind.ends_with(".delta")
            && event.text("delta").as_deref() == text.get(sent..);
        let none = Object::default();
        let beside = if is_whole { event } else { &none };
        self.events
            .text(&mut self.items[at], place, end, beside, self.out);
        true
    }

    /// A message is announced with its first text, and closed when something follows it.
    fn item(&mut self, at: usize) -> bool {
        let kind = self.items[at].kind;
        if !matches!(kind, ItemKind::Reasoning | ItemKind::Other) || !self.close_earlier_items(at) {
            return false;
        }
        let item = &mut self.items[at];
        self.events.open(item, self.out);
        if item.is_done {
            self.events.close(item, self.out);
        }
        kind == ItemKind::Other
    }

    fn pass_unknown_event(&mut self, at: Option<usize>, kind: &str, event: &Object) -> bool {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        if kind.is_empty() || !kind.bytes().all(is_plain) {
            return false;
        }
        match at.map(|at| &self.items[at]) {
            Some(item) if item.index.is_some() && !item.is_held() && !item.is_closed => {
                self.events
                    .write(kind, &about(event.clone(), item), self.out);
            }
            None if !self.items.iter().any(Item::is_held) && !kind.contains("call") => {
                self.events.write(kind, event, self.out);
            }
            _ => return false,
        }
        kind.ends_with(".delta")
    }
}
