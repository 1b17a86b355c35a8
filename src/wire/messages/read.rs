//! Reads one upstream reply, whole or event by event, into the same blocks.

use serde_json::{Map, Value};

use super::block::{Block, BlockKind};
use super::tools::Toolsets;
use crate::wire::chat::calls;
use crate::wire::exchange::{check_reply_size, garbled};
use crate::wire::json::Object;
use crate::wire::message::MAX_CALLS;
use crate::wire::{Answer, Progress, ReplyError, TextCallFilter};

const MAX_BLOCKS: usize = 4096;

/// The names in an answer's `reasoning`: of a block, and of its container's id.
pub const BLOCK: &str = "block";
pub const CONTAINER: &str = "container";

#[derive(Default)]
pub struct MessageReader {
    filter: TextCallFilter,
    toolsets: Toolsets,
    drops_thinking: bool,
    text_bytes: usize,
    pub blocks: Vec<Block>,
    /// The provider's index of each block in a stream.
    indexes: Vec<Option<u64>>,
    /// The message's top level, without its content.
    pub envelope: Option<String>,
    /// A stream's `message_delta`.
    pub last_delta: Option<String>,
    pub stop_reason: Option<String>,
    pub usage: Map<String, Value>,
    /// It is a whole body, or a stream that had its `message_stop`.
    pub is_complete: bool,
}

fn parse(data: &str) -> Result<Object<'_>, ReplyError> {
    check_reply_size(data)?;
    let object = Object::parse(data)?;
    match object.get("error") {
        Some(_) => Err(ReplyError::Provider(data.to_owned())),
        None => Ok(object),
    }
}

impl MessageReader {
    pub fn new(filter: TextCallFilter, toolsets: Toolsets, drops_thinking: bool) -> Self {
        Self {
            filter,
            toolsets,
            drops_thinking,
            ..Self::default()
        }
    }

    /// How much of the reply's text the client may see.
    pub fn shown_bytes(&self) -> usize {
        self.filter.shown()
    }

    pub fn read_body(&mut self, body: &str) -> Result<(), ReplyError> {
        let message = parse(body)?;
        message
            .get("content")
            .ok_or_else(|| garbled("it has no `content`"))?;
        self.is_complete = true;
        self.read_message(message)
    }

    fn read_message(&mut self, mut message: Object) -> Result<(), ReplyError> {
        for block in serde_json::from_str::<Vec<Object>>(message.get("content").unwrap_or("[]"))? {
            self.open(&block, None)?.is_done = true;
        }
        self.stop_reason = message.text("stop_reason");
        self.add_usage(&message);
        message.set("content", "[]");
        // A call that was never finished has not been judged.
        message.edit_list("incomplete_content", |blocks| {
            blocks.retain(|block| block.get("type") != Some("\"incomplete_tool_use\""))
        });
        self.envelope = Some(message.to_json());
        Ok(())
    }

    pub fn read_event(&mut self, data: &str) -> Result<Progress, ReplyError> {
        let mut progress = Progress::default();
        if matches!(data.trim(), "" | "[DONE]") {
            return Ok(progress);
        }
        let event = parse(data)?;
        let member = |name| Object::parse(event.get(name).unwrap_or("{}"));
        let index = event.read("index");
        let block_at = self
            .indexes
            .iter()
            .rposition(|own| *own == index)
            .filter(|at| !self.blocks[*at].is_done);
        match event.text("type").as_deref() {
            Some("message_start") if self.envelope.is_some() => {
                return Err(garbled("it starts twice"));
            }
            Some("message_start") => {
                self.read_message(member("message")?)?;
                (progress.about_call, progress.token) = (true, !self.blocks.is_empty());
            }
            Some("content_block_start") => {
                let kind = self.open(&member("content_block")?, index)?.kind;
                progress.about_call = kind == BlockKind::Call;
                progress.token = kind != BlockKind::Text;
            }
            Some("content_block_delta") => {
                let at = block_at.ok_or_else(|| garbled("a delta belongs to no open block"))?;
                let delta = member("delta")?;
                self.add_delta(at, &delta)?;
                let pieces = ["text", "thinking", "partial_json"].map(|name| delta.get(name));
                progress.bytes = pieces
                    .iter()
                    .flatten()
                    .map(|raw| raw.len().saturating_sub(2))
                    .sum();
                progress.token = true;
            }
            Some("content_block_stop") => {
                if let Some(at) = block_at {
                    self.blocks[at].is_done = true;
                    self.blocks[at].is_dropped |= event.get("incomplete") == Some("true");
                }
            }
            Some("message_delta") => {
                self.stop_reason = member("delta")?
                    .text("stop_reason")
                    .or(self.stop_reason.take());
                self.add_usage(&event);
                self.last_delta = Some(data.to_owned());
            }
            Some("message_stop") => (self.is_complete, progress.last) = (true, true),
            _ => {}
        }
        Ok(progress)
    }

    fn open(&mut self, members: &Object, index: Option<u64>) -> Result<&mut Block, ReplyError> {
        let at = self.blocks.len();
        if at == MAX_BLOCKS {
            return Err(garbled(&format!("it has more than {MAX_BLOCKS} blocks")));
        }
        let mut block = Block::new(members);
        block.offset = self.text_bytes;
        block.is_dropped = self.drops_thinking && block.kind == BlockKind::Thinking;
        if block.kind == BlockKind::Call && self.toolsets.has_member(members) {
            block.kind = BlockKind::Action;
        }
        self.blocks.push(block);
        self.indexes.push(index);
        if self.blocks[at].kind == BlockKind::Text {
            self.add_text(at, &members.text("text").unwrap_or_default())?;
        }
        Ok(&mut self.blocks[at])
    }

    fn add_delta(&mut self, at: usize, delta: &Object) -> Result<(), ReplyError> {
        match (self.blocks[at].kind, delta.text("text")) {
            (BlockKind::Text, Some(text)) => return self.add_text(at, &text),
            (BlockKind::Text | BlockKind::Thinking, _) if delta.has("partial_json") => {
                return Err(garbled("a call's input belongs to no call"));
            }
            _ => self.blocks[at].add_delta(delta),
        }
        Ok(())
    }

    /// All text blocks share one filter, since citations cut a sentence into several.
    fn add_text(&mut self, at: usize, text: &str) -> Result<(), ReplyError> {
        let block = &mut self.blocks[at];
        if block.offset + block.text.len() != self.text_bytes {
            return Err(garbled("two text blocks are open at once"));
        }
        block.text += text;
        self.text_bytes += text.len();
        self.filter.push(text);
        Ok(())
    }

    /// A later count replaces an earlier one.
    fn add_usage(&mut self, holder: &Object) {
        let counts = holder
            .read::<Map<String, Value>>("usage")
            .unwrap_or_default();
        self.usage
            .extend(counts.into_iter().filter(|(_, count)| !count.is_null()));
    }

    /// Ends the reply, and cuts its text blocks down to the answer's text.
    pub fn answer(&mut self, id_prefix: &str) -> Result<Answer, ReplyError> {
        if !self.is_complete && self.stop_reason.is_none() {
            return Err(ReplyError::Cut);
        }
        let mut answer = std::mem::take(&mut self.filter).finish();
        for block in &mut self.blocks {
            block
                .text
                .truncate(answer.text.len().saturating_sub(block.offset));
        }
        self.blocks.retain(|block| !block.is_dropped);
        let is_cut = !matches!(
            self.stop_reason.as_deref(),
            Some("tool_use" | "end_turn" | "stop_sequence" | "pause_turn")
        );
        let (made, others): (Vec<_>, Vec<_>) = self
            .blocks
            .iter()
            .partition(|block| block.kind == BlockKind::Call);
        if made.len() > MAX_CALLS {
            return Err(garbled(&format!("it has more than {MAX_CALLS} tool calls")));
        }
        if !made.is_empty() {
            answer.calls = made.iter().map(|block| block.to_call(is_cut)).collect();
        }
        calls::mend(&mut answer.calls, is_cut, id_prefix);

        let sent: usize = others.iter().map(|block| block.sent.text).sum();
        answer.is_shown = sent > 0 && sent >= answer.text.trim_end().len();
        // A repair must show the thinking again, in its place among the other blocks.
        if others.iter().any(|block| block.kind != BlockKind::Text) && !answer.calls.is_empty() {
            let kept = others
                .iter()
                .filter(|block| !block.is_empty_text() && !block.is_for_the_client());
            answer.reasoning = kept
                .map(|block| (BLOCK.to_owned(), block.to_json()))
                .collect();
        }
        let container = self
            .container()
            .map(|id| (CONTAINER.to_owned(), id.to_owned()));
        answer.reasoning.extend(container);
        Ok(answer)
    }

    /// The raw id of the container in which the reply's code runs.
    fn container(&self) -> Option<&str> {
        let last_delta = Object::parse(self.last_delta.as_deref().unwrap_or("{}")).ok()?;
        let message = Object::parse(self.envelope.as_deref().unwrap_or("{}")).ok()?;
        let mut holders = [last_delta.object("delta"), message].into_iter();
        holders.find_map(|holder| holder.object("container").original("id"))
    }
}
