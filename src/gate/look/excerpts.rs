//! The digest of a conversation that the second look is shown: as much as fits, chosen by how much
//! it could bear on the calls.

use std::borrow::Cow;

use serde::Serialize;

use super::request::cut;
use crate::evidence::Location;
use crate::gate::TurnContext;
use crate::gate::check::Doubt;
use crate::gate::check::call::Judgement;
use crate::wire::{Part, Role};

/// The most bytes of the conversation that are shown, which is about two thousand tokens.
const DIGEST_BYTES: usize = 8000;
/// What an excerpt costs beside its text and the call that it answers.
const OVERHEAD: usize = 30;
const LONGEST_CALL: usize = 200;
/// Data seldom shrinks to less than a third, so a longer excerpt is not tried.
const MOST_COMPACTION: usize = 3;
/// How many of the latest messages of a role can be shown.
const LATEST: usize = 40;

#[derive(Serialize)]
pub struct Excerpt {
    from: Cow<'static, str>,
    text: String,
}

/// The excerpts, in the conversation's order.
pub fn choose(context: &TurnContext, judged: &[Judgement], doubts: &[Doubt]) -> Vec<Excerpt> {
    let history = &context.history;
    let about = |doubts: &[Doubt]| {
        let call = judged.iter().find(|call| call.call == doubts[0].call)?;
        let inquiry = history.inquiry(&history.conversation, doubts[0].task, &call.arguments);
        let places = |doubt: &Doubt| inquiry.excerpts(doubt.field, &doubt.value, &doubt.finding);
        Some(Vec::from_iter(doubts.iter().map(places)))
    };
    let by_call = doubts.chunk_by(|a, b| a.call == b.call && std::ptr::eq(a.task, b.task));
    let ranked =
        (by_call.filter_map(about).flatten()).flat_map(|places| places.into_iter().enumerate());
    let ranked = ranked.flat_map(|(rank, parts)| parts.into_iter().map(move |part| (rank, part)));
    let mut places: Vec<_> = ranked.collect();
    places.sort_by_key(|(rank, _)| *rank);
    let (own, rivals) = places.split_at(places.partition_point(|(rank, _)| *rank == 0));

    let mut digest = Digest {
        context,
        kept: Vec::new(),
        room: DIGEST_BYTES,
    };
    let of = |role| {
        let all = (0..history.messages.len()).rev();
        all.filter(move |at| {
            history.messages[*at].role == role && !history.messages[*at].text.is_empty()
        })
        .take(LATEST)
    };
    let first = history
        .messages
        .iter()
        .position(|message| message.role == Role::User);
    let prompt = |reply: usize| of(Role::Assistant).find(|at| *at < reply);
    digest.add_ends(of(Role::User).take(2).chain(first), 1000);
    digest.add_places(own);
    digest.add_ends(of(Role::User).take(1).filter_map(prompt), 1000);
    digest.add_ends(of(Role::User), 400);
    digest.add_ends(
        of(Role::System).filter(|at| history.messages[*at].text.len() <= 400),
        400,
    );
    // A short result says what has been done already.
    digest.add_ends(
        of(Role::Tool)
            .filter(|at| history.messages[*at].text.len() <= 200)
            .take(8),
        200,
    );
    digest.add_ends(own.iter().map(|(_, place)| place.message), 2000);
    digest.add_places(rivals);
    digest.add_ends(of(Role::Tool).take(2), 1200);
    digest.add_ends(of(Role::Assistant), 400);
    digest.add_ends(of(Role::Tool).chain(of(Role::User)), 1200);
    digest.add_ends(of(Role::System), 600);
    digest.add_ends(
        of(Role::Tool)
            .chain(of(Role::Assistant))
            .chain(of(Role::System)),
        DIGEST_BYTES,
    );
    digest.into_excerpts()
}

struct Digest<'a> {
    context: &'a TurnContext<'a>,
    /// They never overlap. Each has its text as it is shown.
    kept: Vec<(Location, Cow<'a, str>)>,
    room: usize,
}

impl<'a> Digest<'a> {
    fn add_places(&mut self, places: &[(usize, Location)]) {
        places.iter().for_each(|(_, place)| self.add(place.clone()));
    }

    /// Each message whole, or its two ends where it has more bytes than this.
    fn add_ends(&mut self, messages: impl Iterator<Item = usize>, bytes: usize) {
        for message in messages {
            let text = &self.context.history.messages[message].text;
            let tail = text.floor_char_boundary(text.len().saturating_sub(bytes / 2));
            let head = if text.len() <= bytes {
                text.len()
            } else {
                cut(text, bytes / 2).len()
            };
            self.add(Location {
                message,
                bytes: 0..head,
            });
            self.add(Location {
                message,
                bytes: tail..text.len(),
            });
        }
    }

    /// Joins it with the excerpts that it touches, if there is room for what is new.
    fn add(&mut self, mut place: Location) {
        let touches = |known: &Location, place: &Location| {
            known.message == place.message
                && known.bytes.start <= place.bytes.end + 4
                && place.bytes.start <= known.bytes.end + 4
        };
        let new = place.clone();
        let touched = || self.kept.iter().filter(|(known, _)| touches(known, &new));
        for (known, _) in touched() {
            place.bytes =
                place.bytes.start.min(known.bytes.start)..place.bytes.end.max(known.bytes.end);
        }
        let added = place
            .bytes
            .len()
            .saturating_sub(touched().map(|(it, _)| it.bytes.len()).sum());
        if added == 0 || added > MOST_COMPACTION * self.room {
            return;
        }
        let freed: usize = touched().map(|(_, text)| text.len()).sum();
        let is_first = self
            .kept
            .iter()
            .all(|(known, _)| known.message != place.message);
        let label = if is_first {
            OVERHEAD + self.speaker(place.message).len()
        } else {
            0
        };
        let Some(room) = (self.room + freed).checked_sub(label + 5) else {
            return;
        };
        let text = self.text(&place);
        if let Some(left) = room.checked_sub(text.len()) {
            self.kept.retain(|(known, _)| !touches(known, &new));
            self.kept.push((place, text));
            self.room = left + if freed > 0 { 5 } else { 0 };
        }
    }

    fn text(&self, place: &Location) -> Cow<'a, str> {
        let history = &self.context.history;
        match history.messages[place.message].role {
            Role::Tool => compact(history.words_at(place)).into(),
            _ => history.words_at(place).into(),
        }
    }

    fn speaker(&self, message: usize) -> Cow<'static, str> {
        let history = &self.context.history;
        match (
            history.messages[message].role,
            history.conversation.call_of(message),
        ) {
            _ if history.messages[message].is_relayed => {
                "a model's summary or brief, in the person's place".into()
            }
            (Role::User, _) => "person".into(),
            (Role::Assistant, _) => "assistant".into(),
            (Role::System, _) => "system".into(),
            (Role::Tool, None) => "result of a tool".into(),
            (Role::Tool, Some(call)) => format!(
                "result of {:.64}{}",
                call.name,
                compact(cut(&call.arguments, LONGEST_CALL))
            )
            .into(),
        }
    }

    fn into_excerpts(mut self) -> Vec<Excerpt> {
        self.kept
            .sort_by_key(|(place, _)| (place.message, place.bytes.start));
        let excerpt = |kept: &[(Location, Cow<str>)]| {
            let (first, last) = (&kept[0].0, &kept[kept.len() - 1].0);
            let Part { text, .. } = &self.context.history.messages[first.message];
            let mut parts = Vec::from_iter((first.bytes.start > 0).then_some(""));
            parts.extend(kept.iter().map(|(_, text)| &**text));
            parts.extend((last.bytes.end < text.len()).then_some(""));
            Excerpt {
                from: self.speaker(first.message),
                text: parts.join(" … ").trim().to_owned(),
            }
        };
        let by_message = self.kept.chunk_by(|a, b| a.0.message == b.0.message);
        by_message.map(excerpt).collect()
    }
}

/// Data without its quotation marks and indents, which take a third of it. A quote is found all the same.
fn compact(data: &str) -> String {
    let (bytes, mut out, mut gap) = (data.as_bytes(), Vec::with_capacity(data.len()), None);
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            b'"' => {}
            b'\\' if bytes.get(at + 1) == Some(&b'"') => {}
            b'\n' => gap = Some(byte),
            b' ' | b'\t' | b'\r' => gap = gap.or(Some(b' ')),
            _ => {
                if let Some(gap) = gap.take().filter(|_| !out.is_empty()) {
                    out.push(gap);
                }
                out.push(byte);
            }
        }
    }
    String::from_utf8(out).unwrap_or_default()
}
