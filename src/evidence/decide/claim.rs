//! Checks what a model claims about the source of a value. The model may be wrong, or lying.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::case::Case;
use super::{Finding, Rule, Standing, sum};
use crate::contract::infer::{Effect, Kind, Stake};
use crate::evidence::compare::Fit;
use crate::evidence::conversation::indexed::Indexed;
use crate::evidence::extract::Glance;
use crate::evidence::{Conversation, Inquiry, Location};
use crate::text::{Span, fold, overlap, split};
use crate::wire::Role;

const MAX_QUOTES: usize = 16;
const LONGEST_QUOTE: usize = 2000;
/// How many places of one quote are tried.
const MAX_PLACES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum How {
    Same,
    Meaning,
    Computed,
    Composed,
    Attached,
    Lookup,
    Guessed,
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub how: How,
    pub quotes: Vec<String>,
    pub sum: String,
}

/// Some bytes of a message that a model quoted.
pub type Quote<'a> = (Indexed<'a>, Span);

impl Inquiry<'_> {
    /// What a claim makes of a finding. None where it is refuted, and the fixed answer stands.
    pub fn review(
        &self,
        field: usize,
        value: &Value,
        finding: &Finding,
        claim: &Claim,
    ) -> Option<Finding> {
        let leaves = self.leaves_of(field, value);
        let case = &Case::new(self, leaves.get(finding.leaf)?);
        let with = |rule, location, is_guess| Finding {
            rule,
            location,
            is_guess,
            is_pick: false,
            ..finding.clone()
        };
        let standing = finding.rule.standing();
        // To look at a record that a result has since listed does not act on it.
        let is_harmless = || finding.effect == Effect::Read && case.sound(Role::Tool).is_some();
        match claim.how {
            _ if standing == Standing::Invented
                || finding.rule == Rule::RuledOut && !is_harmless() =>
            {
                return None;
            }
            How::Guessed | How::Lookup if finding.is_guess && finding.is_doubted() => {
                return Some(finding.clone());
            }
            How::Guessed | How::Lookup => return Some(with(Rule::Guessed, None, true)),
            _ if standing == Standing::Given => return None,
            _ => {}
        }
        let quotes = find_quotes(&claim.quotes, self.conversation, case.sources());
        // What the person spoke against, or gave in another unit, is not settled by quoting it.
        let may_check = standing == Standing::Doubted && finding.rule != Rule::WrongUnit;
        let checked = match claim.how {
            _ if !may_check => None,
            How::Computed => sum::check(case, &claim.sum, &quotes).map(|at| (Rule::CitedSum, at)),
            _ => None,
        };
        let checked =
            checked.or_else(|| Some((Rule::Cited, same(case, &quotes).filter(|_| may_check)?)));
        if let Some((rule, location)) = checked {
            return Some(with(rule, Some(location), false));
        }
        let mut described = claim.quotes.iter().map(|quote| split(quote).concat());
        let is_described = described.any(|quote| self.describes(field, &quote));
        let quoted = quotes
            .first()
            .map(|(message, bytes)| message.locate(bytes.clone()));
        let (rule, location) = match claim.how {
            How::Composed if !case.is_strict() && !case.argument.kind.is_exact() => {
                (Rule::Composed, None)
            }
            How::Attached if case.may_be_attached() => (Rule::Attached, None),
            How::Composed | How::Attached => return None,
            _ if quoted.is_some() || is_described => (Rule::CitedMeaning, quoted),
            _ => return None,
        };
        // A description is a source for its own defaults, but its limits are no quantities.
        let is_default = is_described
            && !matches!(case.argument.kind, Kind::Number | Kind::Date)
            && case.is_described(|_, _| true);
        let mut reviewed = with(rule, location, false);
        reviewed.stake = if is_default {
            Stake::Preference
        } else {
            reviewed.stake
        };
        Some(reviewed)
    }

    fn describes(&self, field: usize, spelling: &str) -> bool {
        let schema = self.task.properties[field].schema.to_string();
        !spelling.is_empty()
            && [&schema, &self.task.description]
                .iter()
                .any(|text| split(text).concat().contains(spelling))
    }

    /// Where the first of these quotes stands in the person's words or in a result.
    pub fn find_quote(&self, quotes: &[String]) -> Option<Location> {
        let said = self.conversation.numbers(0, Role::User);
        let messages = said.chain(self.conversation.numbers(0, Role::Tool));
        find_quotes(quotes, self.conversation, messages)
            .first()
            .map(|(message, bytes)| message.locate(bytes.clone()))
    }
}

/// Where the quotes stand. Case, spaces and signs do not matter, and a quote may have gaps.
fn find_quotes<'a>(
    quotes: &[String],
    conversation: &Conversation<'a>,
    messages: impl Iterator<Item = usize> + Clone,
) -> Vec<Quote<'a>> {
    let quotes = quotes.iter().filter(|quote| quote.len() <= LONGEST_QUOTE);
    let parts = quotes.flat_map(|quote| quote.split("...").flat_map(|part| part.split('…')));
    let mut places = Vec::new();
    for words in parts.take(MAX_QUOTES).map(|part| part.replace("\\n", " ")) {
        let words = split(&words);
        let may_hold = |page: &Glance| words.iter().all(|word| page.may_spell(word));
        let pages = messages
            .clone()
            .flat_map(|at| conversation.search(at, may_hold));
        let found = pages.flat_map(|page| {
            let places = places_of(&words, &page).into_iter();
            places.map(move |bytes| (page.clone(), bytes))
        });
        places.extend(found.take(MAX_PLACES));
    }
    places
}

fn places_of(words: &[Cow<str>], message: &Indexed) -> Vec<Span> {
    let spelling = words.concat();
    let mut found: Vec<_> = message
        .find(&spelling)
        .take(MAX_PLACES)
        .map(|run| message.bytes_of(&run))
        .collect();
    // An index leaves out a result's repeated keys, so the text around a telling word is read again.
    let telling = words
        .iter()
        .max_by_key(|word| word.matches(char::is_numeric).count());
    let anchors = telling
        .filter(|_| message.role == Role::Tool)
        .into_iter()
        .flat_map(|word| message.index.find(word));
    for anchor in anchors
        .take(8 * MAX_PLACES)
        .map(|run| message.bytes_of(&run))
    {
        let reach = 3 * spelling.len() + 16 * words.len();
        let start = message
            .text
            .floor_char_boundary(anchor.start.saturating_sub(reach));
        let near = message
            .slice(&(start..message.text.floor_char_boundary(anchor.end + reach)))
            .replace("\\n", "  ");
        let near_words: Vec<_> = near
            .split(|sign: char| !sign.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        let offset = |word: &str| start + word.as_ptr().addr() - near.as_ptr().addr();
        let runs = near_words
            .windows(words.len())
            .filter(|run| run.iter().zip(words).all(|(own, word)| fold(own) == *word));
        found.extend(
            runs.map(|run| offset(run[0])..offset(run[run.len() - 1]) + run[run.len() - 1].len()),
        );
    }
    found.sort_by_key(|bytes| bytes.start);
    found.dedup();
    found
}

/// The value stands in a quote, and nothing is wrong with that place but what only a reader can tell.
fn same(case: &Case, quotes: &[Quote]) -> Option<Location> {
    let is_fact = case.argument.stake == Stake::Fact;
    quotes.iter().find_map(|(message, quoted)| {
        let found = case.find_in(message).into_iter();
        let mut found =
            found.filter(|found| found.fit > Fit::WrongUnit && overlap(&found.bytes, quoted));
        found.find_map(|found| {
            let is_of_its_kind = !case.target().is_another_kind(message, &found.bytes);
            let occurrence = case.examine(message, found);
            let is_source = match occurrence.defect {
                None | Some(Rule::OtherRecord) => true,
                Some(Rule::OtherField) => {
                    is_of_its_kind && (message.role == Role::User || !is_fact)
                }
                Some(_) => false,
            };
            is_source.then_some(occurrence.location)
        })
    })
}
