//! Finds the evidence for an argument, leaf by leaf.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use serde_json::{Map, Value};

use super::dialogue::{Reach, Trail, trace};
use super::field::Field;
use super::placeholder::stands_in;
use super::sought::{Shape, Sought};
use super::text::Text;
use super::{Conversation, Finding, Quote, Subject, attachment, unseen};
use crate::contract::infer::Property;
use crate::wire::Role;

/// Past this many leaves, each is looked up in an index, so that time stays linear in the arguments.
const SCANNED_LEAVES: usize = 32;

/// Leaves may have the whole history read for them until this many bytes have been, but always a few.
const FULL_SEARCH_BYTES: usize = 1 << 19;
const FULL_SEARCHES: RangeInclusive<usize> = 12..=64;

/// How many of the newest parts that hold a leaf's rarest word are read.
const INDEXED_PARTS: usize = 8;

/// A member past these is inferred from its name.
const MAX_MEMBERS: usize = 256;

impl Conversation<'_> {
    /// Where a value came from. One absent leaf makes all of it absent.
    pub fn find(&self, subject: &Subject, value: &Value) -> Finding {
        let mut tally = Tally::default();
        match tally.add(&Field::of(self, subject), value) {
            Err(absent) => absent,
            Ok(()) => tally
                .undecided
                .map_or(Finding::Found(tally.quotes), Finding::Undecided),
        }
    }
}

#[derive(Default)]
struct Tally {
    quotes: Vec<Quote>,
    undecided: Option<String>,
}

impl Tally {
    fn add(&mut self, field: &Field, value: &Value) -> Result<(), Finding> {
        match value {
            Value::Array(items) => {
                let item = field.item();
                let mut seen = HashSet::new();
                let mut distinct = items.iter().filter(|value| {
                    value.is_array() || value.is_object() || seen.insert(value.to_string())
                });
                distinct.try_for_each(|value| self.add(&item, value))
            }
            Value::Object(object) => self.add_members(field, object),
            Value::Null => Err(Finding::Absent("it is null".into())),
            _ if field.property.choices.len() == 1 && field.property.choices[0] == *value => Ok(()),
            _ => Sought::parts(field.property, value, field.conversation)
                .iter()
                .try_for_each(|sought| {
                    match leaf(field, sought) {
                        Finding::Found(quotes) => self.quotes.extend(quotes),
                        Finding::Undecided(why) => drop(self.undecided.get_or_insert(why)),
                        absent => return Err(absent),
                    }
                    Ok(())
                }),
        }
    }

    /// An optional member without evidence is an assumption, unless the object holds nothing else.
    fn add_members(&mut self, field: &Field, object: &Map<String, Value>) -> Result<(), Finding> {
        let members = || field.property.members.iter().take(MAX_MEMBERS);
        let (quoted, mut lacking) = (self.quotes.len(), None);
        for (name, value) in object {
            let listed = members().find(|member| member.name == *name);
            let unlisted = listed
                .is_none()
                .then(|| field.property.unlisted_member(name));
            let Some(member) = listed
                .or(unlisted.as_ref())
                .filter(|member| needs_evidence(member, value))
            else {
                continue;
            };
            match self.add(&field.member(member, object), value) {
                Err(Finding::Absent(why)) if member.optional || member.is_nullable() => {
                    lacking = Some((name, why))
                }
                outcome => outcome?,
            }
        }
        match lacking {
            Some((_, why))
                if self.quotes.len() == quoted && members().all(|member| member.optional) =>
            {
                return Err(Finding::Absent(why));
            }
            Some((name, _)) => self.undecided = Some(format!("nobody gave its optional {name}")),
            None => {}
        }
        Ok(())
    }
}

fn needs_evidence(member: &Property, value: &Value) -> bool {
    !(member.is_composed()
        || member.default() == Some(value)
        || value.is_null() && (member.optional || member.is_nullable()))
}

fn may_search_fully(conversation: &Conversation) -> bool {
    let done = conversation
        .full_searches
        .replace(conversation.full_searches.get() + 1);
    let bytes = || {
        conversation
            .messages
            .iter()
            .map(|message| message.text.len())
            .sum::<usize>()
    };
    done < *FULL_SEARCHES.start()
        || FULL_SEARCHES.contains(&done) && done.saturating_mul(bytes()) < FULL_SEARCH_BYTES
}

fn leaf(field: &Field, sought: &Sought) -> Finding {
    let conversation = field.conversation;
    if sought.written.is_empty() {
        return Finding::Absent("it is blank".into());
    }
    let first_try = match conversation
        .searches
        .replace(conversation.searches.get() + 1)
    {
        ..SCANNED_LEAVES => trace(field, sought, Reach::Quick),
        _ => {
            let text = Text::new(&sought.written);
            let places = text
                .all_words()
                .map(|word| conversation.holding(word))
                .min_by_key(|places| places.len())
                .unwrap_or(&[]);
            trace(
                field,
                sought,
                Reach::Only(&places[places.len().saturating_sub(INDEXED_PARTS)..]),
            )
        }
    };
    let trail = match first_try {
        Trail::Found(_) => first_try,
        _ if may_search_fully(conversation) => trace(field, sought, Reach::Whole),
        Trail::Nothing { .. }
            if matches!(
                sought.shape,
                Shape::Date { .. } | Shape::Time(_) | Shape::Zone(_) | Shape::Flag(..)
            ) =>
        {
            Trail::Likely("the call has too many values to trace each one")
        }
        Trail::Nothing { .. } if !attachment::may_hold(field, sought) => {
            return Finding::Absent(unseen::NOBODY_GAVE_IT.into());
        }
        Trail::Nothing { .. } => Trail::Likely(attachment::WHY),
        other => other,
    };
    match trail {
        // Only the person can mean "unknown".
        Trail::Found(quote)
            if stands_in(&sought.written)
                && conversation.messages[quote.message].role != Role::User =>
        {
            Finding::Absent("it is a placeholder".into())
        }
        Trail::Found(quote) => Finding::Found(vec![quote]),
        _ if stands_in(&sought.written) => Finding::Absent("it is a placeholder".into()),
        Trail::Likely(why) => Finding::Undecided(why.into()),
        Trail::Outdated => Finding::Absent("a later message replaced it".into()),
        Trail::Refused => Finding::Absent("the person turned it down".into()),
        Trail::Nothing { rivalled } => unseen::judge(field, sought, rivalled),
    }
}
