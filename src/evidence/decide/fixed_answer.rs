//! The answer that stands in for a second look: whether a doubted value counts as a guess.

use super::case::{Case, SOURCES};
use super::{Rule, Standing};
use crate::contract::infer::{Effect, Kind, Naming, Stake};
use crate::evidence::Availability;
use crate::evidence::classify::intent::{Intent, opening_intent};
use crate::evidence::compare::argument::{Argument, Shape};
use crate::evidence::conversation::indexed::Location;
use crate::evidence::conversation::{states_today, tells_the_date};
use crate::evidence::extract::{Class, Marks};
use crate::text::{Measure, Span, Unit, lexicon, overlap};
use crate::wire::Role;

impl Case<'_> {
    /// The fixed answer: true for "guessed", and false for "a source that cannot be checked".
    pub fn is_guess(&self, rule: Rule, location: Option<&Location>) -> bool {
        let Argument {
            stake,
            kind,
            optional,
            ..
        } = *self.argument;
        match (rule.standing(), rule) {
            (Standing::Opposed, _) | (_, Rule::WrongUnit) => true,
            (Standing::Given | Standing::Invented, _) => false,
            (_, Rule::Defined | Rule::Unclear | Rule::Attached | Rule::OnlyRelayed) => false,
            _ if stake == Stake::Preference
                && (optional || matches!(kind, Kind::Boolean | Kind::Number)) =>
            {
                false
            }
            (_, Rule::NotTakenUp) if location.is_some_and(|offer| self.may_be_taken_up(offer)) => {
                false
            }
            _ if self.is_answered() => false,
            _ if self.is_counted() => !self.holds_its_kind() || self.is_contradicted(),
            _ => {
                !(matches!(rule, Rule::OtherKey | Rule::OtherRecord)
                    || rule == Rule::OtherField && !kind.is_exact())
            }
        }
    }

    /// A date, a time or a number, which can follow from others of its kind.
    pub fn is_counted(&self) -> bool {
        matches!(self.argument.kind, Kind::Date | Kind::Time | Kind::Number)
    }

    pub fn holds_its_kind(&self) -> bool {
        let target = self.target();
        let is_of_time =
            |word: &str| Unit::named(word).is_some_and(|u| u.measure == Measure::Duration);
        SOURCES
            .into_iter()
            .flat_map(|role| self.messages(role))
            .any(|message| {
                let own = self.find_in(&message);
                let counts = |bytes: &Span| {
                    !states_today(&message, bytes)
                        && !message.marks_at(bytes).contains(Marks::EXAMPLE)
                        && own.iter().all(|found| found.bytes != *bytes)
                        && !target.is_for_another(&message, bytes)
                };
                let is_clock = || {
                    self.conversation
                        .call_of(message.at)
                        .is_some_and(tells_the_date)
                };
                match message.role {
                    Role::Assistant => false,
                    Role::Tool if is_clock() => false,
                    // "A week later" holds no date, and may give one.
                    Role::User
                        if target.kind != Kind::Number && message.all_words().any(is_of_time) =>
                    {
                        true
                    }
                    _ => target.candidates(&message).iter().any(counts),
                }
            })
    }

    /// The person plainly gave another value for this field of an action, and nothing to work this one out from.
    fn is_contradicted(&self) -> bool {
        let Argument {
            effect,
            field,
            path,
            property,
            ..
        } = self.argument;
        // A count often follows from words alone, as in "me and three friends".
        let is_count = matches!(self.argument.shape, Shape::Number(_, unit) if matches!(unit.measure, Measure::People | Measure::Count));
        let is_whole = *effect == Effect::Action && *path == property.name && !is_count;
        let Some(Availability::Stated { location, .. }) =
            is_whole.then(|| self.inquiry.availability(*field))
        else {
            return false;
        };
        let (said, figures) = (
            self.conversation.page_of(&location),
            [Class::Number, Class::Measured, Class::Date, Class::Time],
        );
        let is_apart = |bytes: Span| !overlap(&bytes, &location.bytes);
        let may_work_out = |at: usize| {
            let word = said.word(at);
            (lexicon!("shares").has(word) || Unit::named(word).is_some())
                && is_apart(said.bytes_of(&(at..at + 1)))
        };
        let mut others = figures
            .iter()
            .flat_map(|class| said.mentions(*class))
            .map(|mention| mention.span());
        let mut later = self.conversation.since(said.at + 1, Role::User);
        self.inquiry.users_of(&said, &location.bytes).is_empty()
            && later.all(|reply| reply.mentions(Class::Measured).is_empty())
            && !(0..said.word_count()).any(may_work_out)
            && !others.any(|bytes| {
                is_apart(bytes.clone()) && self.inquiry.users_of(&said, &bytes).is_empty()
            })
            && self
                .messages(Role::Tool)
                .all(|result| self.target().candidates(&result).is_empty())
    }

    /// The person answered the offer with neither a no nor a question of their own.
    fn may_be_taken_up(&self, offer: &Location) -> bool {
        let reply = self.conversation.reply_to(offer.message);
        !self.inquiry.is_own_question(offer.message)
            && reply.is_some_and(|reply| {
                matches!(opening_intent(reply.text), Intent::Agrees | Intent::Other)
                    && reply.says_something()
                    && !reply.text.trim_end().ends_with('?')
            })
    }

    /// The person's latest words answer this field's question, with no value that the rules can read.
    fn is_answered(&self) -> bool {
        let field = &self.inquiry.task.properties[self.argument.field];
        let mut answers = self.messages(Role::User);
        let answer = answers.find(|reply| self.inquiry.asks_for(reply.at, field) > Naming::No);
        !self.argument.kind.is_exact()
            && answer.is_some_and(|reply| {
                reply.says_something() && self.target().candidates(&reply).is_empty()
            })
    }
}
