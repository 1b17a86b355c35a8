//! Whether a given value is one of several, so that only a reader can say that it is the right one.

use super::case::Case;
use super::{Rule, is_negated};
use crate::contract::infer::{Kind, Stake};
use crate::evidence::classify::intent::declines;
use crate::evidence::compare::{self, Fit};
use crate::evidence::conversation::indexed::{Indexed, Location};
use crate::evidence::extract::{Class, Glance, Hints, Key, Marks, SHORT};
use crate::text::Span;
use crate::wire::Role;

/// How many rival records of one page are offered.
pub const MAX_RECORDS: usize = 40;

pub fn is_pick(case: &Case, rule: Rule, source: Option<&Location>) -> bool {
    let argument = case.argument;
    // An agent that works on files picks among processes and sessions all the time.
    if case.inquiry.purpose.is_technical && !argument.is_recipient() && !argument.is_money() {
        return false;
    }
    let Some(source) = source.filter(|_| argument.kind != Kind::Boolean) else {
        return rule == Rule::OwnId;
    };
    let message = &case.conversation.page_of(source);
    let is_shared = || {
        case.inquiry
            .users_of(message, &source.bytes)
            .iter()
            .any(|field| *field != argument.field)
    };
    // A rival may stand in what was too long to go through.
    [Role::User, message.role]
        .into_iter()
        .any(|role| case.conversation.is_cut_short(role))
        || case.rivals_said().next().is_some()
        || may_be_outdated(case, source)
        || match message.role {
            // "Friday is full" is a remark on it, which may go either way.
            Role::User => {
                is_negated(message, &source.bytes)
                    || matches!(message.trailing(&source.bytes).next(), Some("is" | "was"))
                    || matches!(argument.kind, Kind::Date | Kind::Number)
                        && argument.property.kind == argument.kind
                        && is_shared()
            }
            _ if argument.stake != Stake::Fact => false,
            _ => case.rival_records().next().is_some() || rests_on_assumption(case, message),
        }
}

/// Since it was given, the person has objected to something or moved a time, or been offered another value.
fn may_be_outdated(case: &Case, source: &Location) -> bool {
    let is_moment = matches!(case.argument.kind, Kind::Date | Kind::Time);
    let moves = |reply: &Indexed| {
        let mut lengths = reply.mentions(Class::Measured).iter().filter(|_| is_moment);
        lengths.any(|length| case.inquiry.users_of(reply, &length.span()).is_empty())
    };
    let objects = |reply: &Indexed| {
        reply.marks.contains(Marks::CORRECTION)
            || reply.marks.contains(Marks::CHANGE) && !reply.all_mentions().is_empty()
            || reply.word_count() > 2 && declines(reply.text)
    };
    let may_matter = |page: &Glance| {
        (case.conversation).may_object(page, Marks::CORRECTION | Marks::CHANGE)
            || is_moment && page.hints_at(Hints::MEASURE)
    };
    let mut replies = (case.conversation).survey(source.message + 1, Role::User, may_matter);
    replies.any(|reply| objects(&reply) || moves(&reply))
        || (case.with_rivals(source.message + 1, Role::Assistant))
            .any(|offer| !case.rivals_in(&offer).is_empty())
}

impl<'a> Case<'a> {
    /// Whether some words could be another value for this field. Ids are rivalled only by their like.
    pub fn is_alike(&self, other: &str) -> bool {
        let own = &self.argument.written;
        match self.argument.kind {
            // The town of an address is a part of it.
            Kind::Place | Kind::Person => !own.contains(other),
            Kind::Identifier => {
                other.len().abs_diff(own.len()) <= 2
                    && other.contains(char::is_alphabetic) == own.contains(char::is_alphabetic)
            }
            _ => true,
        }
    }

    pub fn may_have_rival(&self, page: &Glance) -> bool {
        match self.argument.kind {
            Kind::Identifier => page.may_have_code(|code| self.is_alike(code)),
            Kind::Email => !page.text.is_ascii() || page.text.contains(['@', '\\']),
            Kind::Date => page.hints_at(Hints::SOME_DAY),
            _ => true,
        }
    }

    /// The pages of a role, back to the message `first`, that may hold a rival.
    fn with_rivals(&self, first: usize, role: Role) -> impl Iterator<Item = Indexed<'a>> {
        (self.conversation).survey(first, role, |page| self.may_have_rival(page))
    }

    pub fn rivals_in(&self, message: &Indexed) -> Vec<Span> {
        let (target, is_alike) = (self.target(), |bytes: &Span| {
            self.is_alike(message.slice(bytes))
        });
        // Most short messages have none, which is quicker to see than to remember.
        if message.span.len() < SHORT && !target.candidates(message).iter().any(is_alike) {
            return Vec::new();
        }
        let rivals = target.rivals(message);
        rivals
            .iter()
            .filter(|rival| is_alike(rival))
            .cloned()
            .collect()
    }

    /// The other values of its kind that the person named.
    pub fn rivals_said(&self) -> impl Iterator<Item = Location> {
        let messages = self.with_rivals(0, Role::User);
        messages.flat_map(|message| {
            self.rivals_in(&message)
                .into_iter()
                .map(move |rival| message.locate(rival))
        })
    }

    /// The other values that results hold under the same key, or else those of its form.
    pub fn rival_records(&self) -> impl Iterator<Item = Location> {
        let key = self.sound(Role::Tool).and_then(|own| {
            let result = self.conversation.page_of(&own);
            Some(result.slice(&result.keyed_leaf(&own.bytes)?.1.span()))
        });
        let is_in_prompt = key.is_none() && self.sound(Role::System).is_some();
        let may_matter = move |page: &Glance| key.is_some() || self.may_have_rival(page);
        let results = self.conversation.survey(0, Role::Tool, may_matter);
        let prompts = self.with_rivals(0, Role::System);
        let pages = results.chain(prompts.take(if is_in_prompt { usize::MAX } else { 0 }));
        pages.flat_map(move |page| {
            let rivals = match key {
                None => self.rivals_in(&page),
                Some(key) => self.others_under(key, &page),
            };
            rivals.into_iter().map(move |rival| page.locate(rival))
        })
    }

    fn others_under(&self, key: &str, result: &Indexed) -> Vec<Span> {
        let is_same = |own: &Key| result.slice(&own.span()) == key;
        let leaves = result.leaves_in(&result.span).iter();
        let same = leaves.filter(|leaf| result.key_of(leaf).is_some_and(is_same));
        let is_used = |span: &Span| {
            self.inquiry
                .users_of(result, span)
                .contains(&self.argument.field)
        };
        let others = same.map(|leaf| leaf.span()).filter(|span| !is_used(span));
        others.take(MAX_RECORDS).collect()
    }
}

/// The call behind this result had a fact that no earlier message holds.
fn rests_on_assumption(case: &Case, result: &Indexed) -> bool {
    let call = case
        .conversation
        .call_of(result.at)
        .filter(|_| result.role == Role::Tool);
    call.is_some_and(|call| {
        let Ok(sent) = call.arguments.parse() else {
            return false;
        };
        let earlier = case
            .conversation
            .part(case.conversation.visible.start..result.at);
        case.inquiry.facts_of(&sent).iter().any(|fact| {
            let roles = [Role::User, Role::Tool, Role::System].into_iter();
            let sources = roles.flat_map(|role| earlier.numbers(0, role));
            let mut found = sources.flat_map(|at| compare::search(fact, at, &earlier));
            !found.any(|(_, found)| found.fit == Fit::Same)
        })
    })
}
