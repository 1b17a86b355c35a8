//! Splits a history's messages where a harness's markers say that somebody else is speaking.

use std::ops::Range;

use super::{Harnesses, Marker, Place, Speaker, answers};
use crate::wire::{Call, Message, Part, Role};

/// Past this many in one message, the rest of it is taken for a relay's words.
const MAX_MARKERS: usize = 256;
const MAX_DEPTH: usize = 3;

type Stretch = (Speaker, Range<usize>);

impl Harnesses {
    /// `is_subagent` says that another model wrote the user's messages.
    pub fn parts<'a>(&self, messages: &'a [Message], is_subagent: bool) -> Vec<Part<'a>> {
        let mut parts = Vec::with_capacity(messages.len());
        let (mut asks, mut stretches) = (Vec::new(), Vec::new());
        for whole in Part::each(messages) {
            asks.extend(whole.calls.iter().filter(|c| self.ask(&c.name).is_some()));
            let before = parts.len();
            self.split(&whole, is_subagent, &mut stretches);
            for (speaker, bytes) in stretches.drain(..) {
                let text = &whole.text[bytes];
                add(&mut parts, Part { text, ..whole }, speaker, &asks);
            }
            // A result may be empty, and an attachment is no less there beside a marker.
            let own = &mut parts[before..];
            let is_own = |part: &&mut Part| part.role == whole.role;
            let mut own = own.iter_mut().filter(is_own);
            let has_own = own.next().is_some();
            own.for_each(|part| (part.is_result, part.has_attachment) = (false, false));
            let is_answered = parts[before..].iter().any(Part::is_persons);
            if !has_own && (whole.has_attachment || whole.is_result && !is_answered) {
                parts.insert(before, Part { text: "", ..whole });
            }
        }
        parts
    }

    fn split(&self, part: &Part, is_subagent: bool, found: &mut Vec<Stretch>) {
        let tool = part.call.map_or("", |call| &call.name);
        let (speaker, place) = match part.role {
            Role::Assistant => return found.push((Speaker::Model, 0..part.text.len())),
            _ if part.whole.is_summary => (Speaker::Relay, Place::Marker),
            Role::User if is_subagent => (Speaker::Relay, Place::User),
            Role::User => (Speaker::Person, Place::User),
            Role::System => (Speaker::Application, Place::System),
            Role::Tool if self.lists(|own| &own.notes, tool) => (Speaker::Model, Place::Tool),
            Role::Tool if self.ask(tool).is_some() => (Speaker::Answer, Place::Tool),
            Role::Tool => (Speaker::Tool, Place::Tool),
        };
        let mut reader = Reader {
            harnesses: self,
            part,
            is_subagent,
            found,
            markers: 0,
        };
        reader.read(0..part.text.len(), speaker, place, 0);
    }
}

fn add<'a>(parts: &mut Vec<Part<'a>>, part: Part<'a>, speaker: Speaker, asks: &[&'a Call]) {
    let role = match speaker {
        Speaker::Model if part.role == Role::Assistant => Role::Assistant,
        // Outside its own messages the model offers the person nothing, so such words count for nothing.
        Speaker::Model | Speaker::Nobody => return,
        Speaker::Answer => return parts.extend(answers::read(part, asks)),
        Speaker::Person | Speaker::Relay => Role::User,
        Speaker::Application => Role::System,
        Speaker::Tool => Role::Tool,
    };
    parts.push(Part {
        role,
        is_relayed: speaker == Speaker::Relay,
        has_attachment: part.has_attachment && role == part.role,
        is_result: part.is_result && role == Role::Tool,
        call: part.call.filter(|_| role == Role::Tool),
        ..part
    });
}

struct Reader<'r> {
    harnesses: &'r Harnesses,
    part: &'r Part<'r>,
    is_subagent: bool,
    found: &'r mut Vec<Stretch>,
    markers: usize,
}

impl<'r> Reader<'r> {
    /// Reads some bytes that are this speaker's, unless a marker says otherwise.
    fn read(&mut self, bytes: Range<usize>, speaker: Speaker, place: Place, depth: usize) {
        let (text, mut from) = (self.part.text, bytes.start);
        while let Some((marker, opening)) = self.next_marker(from..bytes.end, place, depth) {
            self.markers += 1;
            if self.markers > MAX_MARKERS {
                return self.keep(self.heard(Speaker::Relay, speaker), from..bytes.end);
            }
            let blocks = &self.part.whole.blocks;
            let block = blocks.partition_point(|start| *start <= opening.start);
            let block_end = blocks.get(block).map_or(bytes.end, |at| bytes.end.min(*at));
            let rest = text.get(opening.end..block_end).unwrap_or_default();
            let closing = marker.closes.as_ref().and_then(|words| {
                let at = opening.end + rest.find(words)?;
                Some(at..at + words.len())
            });
            let closing = match closing {
                Some(closing) => closing,
                // Without its end, a result's opening words are no heading.
                None if marker.within == [Place::ResultStart] => break,
                None => opening.end + rest.len()..opening.end + rest.len(),
            };
            // A file or a report that the harness quotes could hold the same words further down.
            let block_start = block.checked_sub(1).map_or(0, |at| blocks[at]);
            let before = text.get(bytes.start.max(block_start)..opening.start);
            let claimed = match marker.speaker {
                Speaker::Person | Speaker::Answer if !before.is_some_and(is_blank) => {
                    Speaker::Relay
                }
                claimed => claimed,
            };
            self.keep(speaker, from..opening.start);
            let inner = self.heard(claimed, speaker);
            self.read(opening.end..closing.start, inner, Place::Marker, depth + 1);
            from = closing.end;
        }
        match self.markers {
            0 => self.found.push((speaker, bytes)),
            _ => self.keep(speaker, from..bytes.end),
        }
    }

    /// Who is heard where a marker claims a speaker inside another's words. It can lower the trust
    /// in a tool's or a model's words, and never raise it.
    fn heard(&self, claimed: Speaker, outer: Speaker) -> Speaker {
        use Speaker::*;
        let is_in_result = self.part.role == Role::Tool;
        match (claimed, outer) {
            (Model | Nobody, _) => claimed,
            (Person | Answer, _) if is_in_result || self.is_subagent => Relay,
            (Person | Answer, Relay | Tool | Model | Nobody) => Relay,
            (Application | Tool, _) if is_in_result => Tool,
            (Application, Relay) if !self.is_subagent => Relay,
            (Application, Tool | Model | Nobody) => outer,
            _ => claimed,
        }
    }

    fn next_marker(
        &self,
        bytes: Range<usize>,
        place: Place,
        depth: usize,
    ) -> Option<(&'r Marker, Range<usize>)> {
        let (text, harnesses) = (self.part.text, self.harnesses);
        let openings = harnesses.openings.as_ref().filter(|_| depth < MAX_DEPTH)?;
        let mut found = openings.find_iter(&text[bytes.clone()]);
        found.find_map(|found| {
            let marker = &harnesses.markers[found.pattern()];
            let start = bytes.start + found.start();
            let before = text[bytes.start..start].trim_end_matches([' ', '\t']);
            let is_in_place = marker.within.contains(&place)
                || marker.within.contains(&Place::ResultStart)
                    && place == Place::Tool
                    && start == 0;
            // The system prompt itself is the application's, whatever it says.
            let is_prompt = self.part.message == 0 && place == Place::System;
            let is_kept = is_prompt && marker.speaker == Speaker::Model;
            (is_in_place && !is_kept && (before.is_empty() || before.ends_with('\n')))
                .then(|| (marker, start..start + found.len()))
        })
    }

    fn keep(&mut self, speaker: Speaker, bytes: Range<usize>) {
        let text = &self.part.text[bytes.clone()];
        let start = bytes.end - text.trim_start().len();
        if !is_blank(text) {
            self.found.push((speaker, start..start + text.trim().len()));
        }
    }
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}
