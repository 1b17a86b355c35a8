//! The digest of a conversation that the second look is shown: as much as fits, chosen by how much
//! it could bear on the calls.

use serde_json::{Value, json};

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

/// The excerpts, in the conversation's order.
pub fn choose(context: &TurnContext, judged: &[Judgement], doubts: &[Doubt]) -> Value {
    let history = &context.history;
    let about = |doubt: &Doubt| {
        let call = judged.iter().find(|call| call.call == doubt.call)?;
        let inquiry = history.inquiry(&history.conversation, doubt.task, &call.arguments);
        Some(inquiry.excerpts(doubt.field, &doubt.value, &doubt.finding))
    };
    let ranked = doubts
        .iter()
        .filter_map(about)
        .flat_map(|places| places.into_iter().enumerate());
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
    digest.into_json()
}

struct Digest<'a> {
    context: &'a TurnContext<'a>,
    /// They never overlap.
    kept: Vec<Location>,
    room: usize,
}

impl Digest<'_> {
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
        let touched = || self.kept.iter().filter(|known| touches(known, &new));
        for known in touched() {
            place.bytes =
                place.bytes.start.min(known.bytes.start)..place.bytes.end.max(known.bytes.end);
        }
        let added = place
            .bytes
            .len()
            .saturating_sub(touched().map(|it| it.bytes.len()).sum());
        if added == 0 || added > MOST_COMPACTION * self.room {
            return;
        }
        let freed: usize = touched().map(|known| self.text(known).len()).sum();
        let is_first = self.kept.iter().all(|known| known.message != place.message);
        let label = if is_first {
            OVERHEAD + self.speaker(place.message).len()
        } else {
            0
        };
        if let Some(left) = (self.room + freed).checked_sub(self.text(&place).len() + label + 5) {
            self.kept.retain(|known| !touches(known, &new));
            self.kept.push(place);
            self.room = left + if freed > 0 { 5 } else { 0 };
        }
    }

    fn text(&self, place: &Location) -> String {
        let history = &self.context.history;
        match history.messages[place.message].role {
            Role::Tool => compact(history.words_at(place)),
            _ => history.words_at(place).to_owned(),
        }
    }

    fn speaker(&self, message: usize) -> String {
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
            ),
        }
    }

    fn into_json(mut self) -> Value {
        self.kept
            .sort_by_key(|place| (place.message, place.bytes.start));
        let excerpt = |places: &[Location]| {
            let Part { text, .. } = &self.context.history.messages[places[0].message];
            let mut parts: Vec<_> = places.iter().map(|place| self.text(place)).collect();
            parts.splice(..0, (places[0].bytes.start > 0).then(String::new));
            parts.extend((places[places.len() - 1].bytes.end < text.len()).then(String::new));
            json!({"from": self.speaker(places[0].message), "text": parts.join(" … ").trim()})
        };
        self.kept
            .chunk_by(|a, b| a.message == b.message)
            .map(excerpt)
            .collect()
    }
}

/// Data without its quotation marks and indents, which take a third of it. A quote is found all the same.
fn compact(data: &str) -> String {
    let bare = data.replace("\\\"", "").replace('"', "");
    let lines = bare
        .lines()
        .map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
    Vec::from_iter(lines.filter(|line| !line.is_empty())).join("\n")
}
