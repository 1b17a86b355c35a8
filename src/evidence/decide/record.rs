//! Values in a tool's result: whether their key and their record fit, and whether they are echoes.

use super::case::{Case, Defect};
use crate::contract::infer::{Kind, Stake, cue};
use crate::evidence::compare::{self, Fit, number};
use crate::evidence::extract::{Key, Leaf};
use crate::evidence::indexed::Indexed;
use crate::text::{Measure, Span, Text, in_words, lexicon};
use crate::wire::Role;

/// What is wrong with these bytes of a result as a source. A key that says nothing lowers `fit`.
pub fn defect(case: &Case, result: Indexed, bytes: &Span, fit: &mut Fit) -> Option<Defect> {
    let keyed = result.keyed_leaf(bytes);
    if is_echo(case, result, keyed.map(|(_, key)| key)) {
        return Some(Defect::Echo);
    }
    let Some((leaf, key)) = keyed else {
        return match case.target().is_another_kind(result, bytes) {
            true => Some(Defect::OtherField),
            false => defect_of_prose(case, result, bytes, fit),
        };
    };
    let (argument, name) = (case.argument, in_words(result.slice(&key.span())));
    let is_same_name = name
        .split(' ')
        .any(|word| argument.property.has_cue(cue(word)));
    let is_number = result.slice(&leaf.span()).parse::<f64>().is_ok();
    let is_other_key = match argument.kind {
        Kind::Number => {
            let (said, wanted) = (key.unit.measure, argument.property.unit.measure);
            if said == Measure::Unknown && !is_same_name {
                *fit = (*fit).min(Fit::Likely);
            }
            !is_same_name && !number::can_fill(said, wanted)
        }
        // A short number is an id only under a key for one.
        Kind::Identifier if argument.spelling.len() < 4 && !is_same_name => {
            key.kind != Kind::Identifier && is_number
                || case.target().is_another_kind(result, bytes)
        }
        Kind::Date | Kind::Time => {
            let is_stamp = |name: &str| {
                name.split(' ')
                    .any(|word| lexicon!("record_dates").has(word))
            };
            is_stamp(&name)
                && !is_stamp(&in_words(&argument.property.name))
                && !argument.property.purpose.reads
        }
        Kind::Person => case.target().is_another_kind(result, bytes),
        _ => false,
    };
    if is_other_key {
        return Some(Defect::OtherKey);
    }
    let is_bound_to_record =
        argument.is_money() || argument.kind == Kind::Date && !argument.property.purpose.reads;
    (is_bound_to_record && !argument.in_list && is_other_record(case, result, leaf))
        .then_some(Defect::OtherRecord)
}

/// Running text is full of small numbers, so one that nothing ties to the field is only likely.
pub fn defect_of_prose(
    case: &Case,
    message: Indexed,
    bytes: &Span,
    fit: &mut Fit,
) -> Option<Defect> {
    let target = case.target();
    let is_tied =
        || target.pointer(message, bytes, target.property) > crate::contract::infer::Naming::No;
    if target.kind != Kind::Number || message.word_count() <= 3 || is_tied() {
        return None;
    }
    *fit = (*fit).min(Fit::Likely);
    (bytes.len() == 1).then_some(Defect::OtherField)
}

/// The call that this result answers sent the value, in any spelling.
fn is_echo(case: &Case, result: Indexed, key: Option<&Key>) -> bool {
    let Some(call) = case.conversation.call_of(result.at) else {
        return false;
    };
    let repeats = |sent: Indexed| {
        compare::find(case.argument, sent, case.conversation)
            .iter()
            .any(|found| {
                let leaf = sent.leaves_in(&found.bytes).first();
                let sent_as = leaf.and_then(|leaf| sent.key_of(leaf));
                // A record that a search found is more than its query, and page 1 is not issue 1.
                let is_query = sent_as.zip(key).is_some_and(|(sent_as, key)| {
                    sent_as.stake == Stake::Own
                        && sent.slice(&sent_as.span()) != result.slice(&key.span())
                });
                found.fit == Fit::Same && !is_query
            })
    };
    // A look-up that succeeds confirms what somebody else gave.
    let is_confirmed = || {
        let opening = Text::new(&result.text[..result.text.floor_char_boundary(120)]);
        let mut given = [Role::User, Role::System]
            .into_iter()
            .flat_map(|role| case.occurrences(role));
        key.is_some()
            && !lexicon!("failures").occurs_in(&opening)
            && given.any(|given| given.defect.is_none() && given.location.message < result.at)
    };
    case.conversation.read(Role::Tool, &call.arguments, repeats) && !is_confirmed()
}

/// The record names another order, say, under the very key by which the call names its own.
fn is_other_record(case: &Case, result: Indexed, leaf: &Leaf) -> bool {
    let record = result.record_of(leaf);
    let mut subjects = case.inquiry.leaves().iter().filter(|other| {
        other.property.kind == Kind::Identifier && !other.in_list && other.property.has_cue("id")
    });
    let names_one = |name: &str| {
        let mut leaves = result.leaves_in(&record).iter().take(200);
        leaves.any(|leaf| {
            result
                .key_of(leaf)
                .is_some_and(|key| in_words(result.slice(&key.span())) == name)
        })
    };
    let holds = |other| {
        compare::find(other, result, case.conversation)
            .iter()
            .any(|m| record.contains(&m.bytes.start))
    };
    subjects
        .clone()
        .any(|other| names_one(&in_words(&other.property.name)))
        && !subjects.any(holds)
}
