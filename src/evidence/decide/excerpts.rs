//! The parts of the conversation that could bear on a doubted or picked value.

use serde_json::Value;

use super::case::{Case, SOURCES};
use super::pick::MAX_RECORDS;
use crate::evidence::conversation::indexed::Indexed;
use crate::evidence::{Finding, Inquiry, Location};
use crate::text::Span;
use crate::wire::Role;

/// How many places of the value, and of others of its kind, are offered.
const PLACES: usize = 2;
/// Further places of the value are sought in results, and in so many of the latest messages.
const RECENT: usize = 40;
/// How far an excerpt reaches to either side, in bytes.
const REACH: usize = 150;
/// Of a record's longer values, such as a mail's body, only so many bytes are shown.
const LONGEST_VALUE: usize = 100;

impl Inquiry<'_> {
    /// Where the value stands, and then the records of its rivals or other values of its kind.
    pub fn excerpts(&self, field: usize, value: &Value, finding: &Finding) -> Vec<Vec<Location>> {
        let leaves = self.leaves_of(field, value);
        let Some(argument) = leaves.get(finding.leaf) else {
            return Vec::new();
        };
        let case = &Case::new(self, argument);
        let is_recent = |at: &usize| {
            self.conversation.messages[*at].role == Role::Tool
                || at + RECENT >= self.conversation.visible.end
        };
        let messages = || SOURCES.into_iter().flat_map(|role| case.messages(role));
        let own = case
            .sources()
            .filter(is_recent)
            .filter_map(|at| case.last_place_in(at));
        let alike =
            messages().filter_map(|m| Some(m.locate(case.target().rivals(&m).last()?.clone())));
        let mut places: Vec<_> = finding
            .location
            .iter()
            .cloned()
            .chain(own.take(PLACES))
            .collect();
        match finding.is_pick {
            true => places.extend(
                case.rivals_said()
                    .take(PLACES)
                    .chain(case.rival_records().take(MAX_RECORDS)),
            ),
            false => places.extend(alike.take(PLACES)),
        }
        let around = |place: &Location| around(&self.conversation.page_of(place), &place.bytes);
        places.iter().map(around).collect()
    }
}

/// The record that holds these bytes without its long texts, or else the text around them.
fn around(message: &Indexed, bytes: &Span) -> Vec<Location> {
    let record = message.leaves_in(bytes).first().map(|leaf| leaf.record());
    let record =
        record.filter(|record| record.len() > REACH / 3 && message.leaves_in(record).len() <= 60);
    let near = bytes.start.saturating_sub(REACH)..bytes.end.min(bytes.start + REACH) + REACH;
    let mut parts = vec![record.clone().unwrap_or(near)];
    let leaves = record
        .iter()
        .flat_map(|record| message.leaves_in(record))
        .map(|leaf| leaf.span());
    for long in leaves.filter(|leaf| leaf.len() > 2 * LONGEST_VALUE) {
        let last = parts.len() - 1;
        parts.push(long.end..parts[last].end);
        parts[last].end = long.start + LONGEST_VALUE;
    }
    parts.push(
        bytes.start.saturating_sub(REACH / 3)..bytes.end.min(bytes.start + REACH) + REACH / 3,
    );
    let whole = |at: usize| message.text.floor_char_boundary(at);
    parts
        .iter()
        .map(|part| message.locate(whole(part.start)..whole(part.end.max(part.start))))
        .collect()
}
