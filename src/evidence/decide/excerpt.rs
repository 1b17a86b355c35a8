//! The parts of results and of the system prompt that could bear on a doubted value.

use serde_json::Value;

use super::attribution::candidates;
use super::case::Case;
use crate::contract::infer::Kind;
use crate::evidence::compare;
use crate::evidence::indexed::Indexed;
use crate::evidence::{Inquiry, Location};
use crate::text::Span;
use crate::wire::Role;

/// How many places of each sort are offered.
const PLACES: usize = 3;
/// How far an excerpt reaches to either side, in bytes.
const REACH: usize = 300;

impl Inquiry<'_> {
    /// Where the value stands, the records that the call is about, and other values of its kind.
    pub fn excerpts(&self, field: usize, value: &Value, leaf: usize) -> Vec<Location> {
        let leaves = self.leaves_of(field, value);
        let Some(argument) = leaves.get(leaf) else {
            return Vec::new();
        };
        let case = &Case::new(self, argument);
        let messages = || {
            [Role::User, Role::Tool, Role::System, Role::Assistant]
                .into_iter()
                .flat_map(|role| case.messages(role))
        };
        let places_of = |argument| {
            let found = messages().filter_map(move |m| {
                Some(around(
                    m,
                    &compare::find(argument, m, self.conversation).pop()?.bytes,
                ))
            });
            found.take(PLACES)
        };
        let subjects = self
            .leaves()
            .iter()
            .filter(|other| other.kind.is_exact() || other.kind == Kind::Person)
            .take(PLACES);
        let alike = messages().filter_map(|m| {
            Some(around(
                m,
                candidates(case.target(), &argument.spelling, m).first()?,
            ))
        });
        places_of(argument)
            .chain(subjects.flat_map(places_of))
            .chain(alike.take(PLACES))
            .collect()
    }
}

/// The record that holds these bytes, or as much of the text around them as is within reach.
fn around(message: Indexed, bytes: &Span) -> Location {
    let leaf = message.leaves_in(bytes).first();
    let record = leaf
        .map(|leaf| message.record_of(leaf))
        .filter(|record| (REACH / 2..4 * REACH).contains(&record.len()));
    let span = record
        .unwrap_or(bytes.start.saturating_sub(REACH)..bytes.end.min(bytes.start + REACH) + REACH);
    message.locate(
        message.text.floor_char_boundary(span.start)..message.text.floor_char_boundary(span.end),
    )
}
