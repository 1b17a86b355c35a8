//! One value under decision, and which rule applies to it.

use std::cell::OnceCell;

use super::attribution::Target;
use super::occurrence::Occurrence;
use super::{Finding, Rule, Standing, against, pick};
use crate::contract::infer::{Effect, Kind, Stake};
use crate::evidence::classify::form;
use crate::evidence::compare::argument::{Argument, Shape};
use crate::evidence::compare::{self, Fit, Match, code, spoken};
use crate::evidence::conversation::Conversation;
use crate::evidence::conversation::indexed::{Indexed, Location};
use crate::evidence::extract::Marks;
use crate::evidence::{CallOutcome, Inquiry};
use crate::text::{Span, Text, is_gibberish};
use crate::wire::Role;

/// An id that the model never saw is often one digit from several short ones that it did see.
const SHORTEST_MISCOPY_OF_A_RESULT: usize = 16;

/// A code is spoken in one of the latest turns of a call, and none of them is long.
const LONGEST_SPEECH: usize = 4096;
const MAX_SPOKEN_TURNS: usize = 200;

pub const SOURCES: [Role; 4] = [Role::User, Role::Tool, Role::System, Role::Assistant];

pub struct Case<'a> {
    pub inquiry: &'a Inquiry<'a>,
    pub conversation: &'a Conversation<'a>,
    pub argument: &'a Argument<'a>,
    pub(super) last_said: OnceCell<Option<Occurrence>>,
}

type Found = Option<(Rule, Option<Location>)>;

fn at(rule: Rule, location: Option<Location>) -> Found {
    location.map(|location| (rule, Some(location)))
}

fn when(rule: Rule, applies: bool) -> Found {
    applies.then_some((rule, None))
}

impl<'a> Case<'a> {
    pub fn new(inquiry: &'a Inquiry<'a>, argument: &'a Argument<'a>) -> Self {
        Self {
            inquiry,
            conversation: inquiry.conversation,
            argument,
            last_said: OnceCell::new(),
        }
    }

    pub fn finding(&self) -> Finding {
        let (mut rule, location) = self.rule().unwrap_or((Rule::NotFound, None));
        let is_guess = self.is_guess(rule, location.as_ref());
        if rule == Rule::NotFound && is_guess && self.is_counted() && !self.holds_its_kind() {
            rule = Rule::NoneOfItsKind;
        }
        if rule.standing() == Standing::Given
            && location
                .as_ref()
                .is_some_and(|at| self.inquiry.is_relayed(at.message))
        {
            rule = Rule::Relayed;
        }
        let Argument { effect, stake, .. } = *self.argument;
        let may_be_pick = effect == Effect::Action && rule.standing() == Standing::Given;
        Finding {
            path: String::new(),
            leaf: 0,
            optional: self.argument.optional,
            is_pick: may_be_pick && pick::is_pick(self, rule, location.as_ref()),
            // Whichever code is meant, the tool's author has allowed for it.
            stake: if rule == Rule::Defined {
                Stake::Preference
            } else {
                stake
            },
            rule,
            location,
            effect,
            is_guess,
        }
    }

    /// The first rule that applies decides.
    fn rule(&self) -> Found {
        when(Rule::Blank, self.may_be_blank())
            .or_else(|| when(Rule::Placeholder, self.is_placeholder()))
            .or_else(|| at(Rule::RuledOut, against::ruled_out(self)))
            .or_else(|| at(Rule::Replaced, against::replaced(self)))
            .or_else(|| at(Rule::Declined, against::passed_over(self)))
            .or_else(|| at(Rule::Said, self.sound(Role::User)))
            .or_else(|| at(Rule::Declined, against::declined(self)))
            .or_else(|| when(Rule::InContext, self.is_in_context()))
            .or_else(|| at(Rule::InResult, self.sound(Role::Tool)))
            .or_else(|| at(Rule::InSystemPrompt, self.sound(Role::System)))
            .or_else(|| at(Rule::Accepted, self.sound(Role::Assistant)))
            .or_else(|| against::about_flag(self))
            .or_else(|| when(Rule::Default, self.is_default()))
            .or_else(|| at(Rule::Spoken, self.spoken()))
            .or_else(|| when(Rule::OwnId, self.is_own_id()))
            .or_else(|| at(Rule::OnlyRelayed, self.in_relay()))
            .or_else(|| at(Rule::WrongSource, self.in_forbidden_source()))
            .or_else(|| when(Rule::Defined, self.is_defined()))
            .or_else(|| {
                self.flawed()
                    .map(|found| (found.flaw(), Some(found.location)))
            })
            .or_else(|| when(Rule::Attached, self.may_be_attached()))
            .or_else(|| at(Rule::Miscopied, self.near_miss()))
            .or_else(|| when(Rule::StandsNowhere, self.needs_exact_copy()))
    }

    pub fn target(&self) -> Target<'a> {
        Target {
            inquiry: self.inquiry,
            field: self.argument.field,
            property: &self.argument.property,
            kind: self.argument.kind,
        }
    }

    pub fn allows(&self, role: Role) -> bool {
        self.inquiry.field(self.argument.field).sources.allows(role)
    }

    /// The messages of a role that may supply the value, newest first.
    pub fn messages(&self, role: Role) -> impl Iterator<Item = Indexed<'a>> + Clone + use<'a> {
        let count = if self.allows(role) { usize::MAX } else { 0 };
        let (inquiry, field) = (self.inquiry, self.argument.field);
        let all = self.conversation.by(role).take(count);
        all.filter(move |message| inquiry.may_supply(field, message.at))
    }

    /// The numbers of the messages that may supply the value: by role, and newest first.
    pub fn sources(&self) -> impl Iterator<Item = usize> + Clone {
        let roles = SOURCES.into_iter().filter(|role| self.allows(*role));
        let all = roles.flat_map(|role| self.conversation.numbers(0, role));
        all.filter(|at| self.inquiry.may_supply(self.argument.field, *at))
    }

    pub fn search(&self, at: usize) -> impl Iterator<Item = (Indexed<'a>, Match)> + use<'a> {
        compare::search(self.argument, at, self.conversation)
    }

    pub fn last_place_in(&self, at: usize) -> Option<Location> {
        let (page, found) = self.search(at).next()?;
        Some(page.locate(found.bytes))
    }

    pub fn find_in(&self, message: &Indexed) -> Vec<Match> {
        compare::find(self.argument, message, self.conversation)
    }

    /// A person wrote the field's rules.
    pub fn is_strict(&self) -> bool {
        self.inquiry.field(self.argument.field).strict
    }

    fn may_be_blank(&self) -> bool {
        let Argument {
            written,
            optional,
            stake,
            value,
            in_list,
            property,
            ..
        } = self.argument;
        let is_part = *in_list || value.is_array() || value.is_object();
        // The second line of an address may be blank without saying so.
        let is_second = property.name.ends_with(['2', '3']);
        let is_allowed = property.description.as_deref().is_some_and(|text| {
            ["empty", "blank", "''"]
                .iter()
                .any(|sign| text.contains(sign))
        });
        written.is_empty()
            && (*optional
                || !self.is_strict()
                    && (is_second || is_allowed || is_part && *stake != Stake::Fact))
    }

    fn is_placeholder(&self) -> bool {
        let Argument {
            written,
            kind,
            value,
            property,
            shape,
            ..
        } = self.argument;
        if property.choices.contains(value)
            || !self.is_strict() && property.default() == Some(value)
        {
            return false;
        }
        // Somebody may really be called Unknown, but no order is.
        let is_a_name = || {
            matches!(kind, Kind::Person | Kind::Name)
                && !written.contains(' ')
                && self.last_said().is_some()
        };
        let is_mashed_answer = || {
            let said = self
                .last_said()
                .map(|said| self.conversation.page_of(&said.location));
            written.len() >= 5
                && written.bytes().all(|byte| byte.is_ascii_lowercase())
                && is_gibberish(&Text::new(written))
                && said.is_some_and(|message| message.word_count() == 1)
                && self.sound(Role::Tool).is_none()
        };
        // The readers pass over signs, but a client cannot use "Europe/Berlin¤".
        let is_stray = |sign: char| {
            let is_plain = sign.is_ascii() || sign.is_alphanumeric() || sign.is_whitespace();
            let mut messages = self.conversation.messages.iter();
            !(is_plain || "‐‑–—−，：’".contains(sign) || messages.any(|m| m.text.contains(sign)))
        };
        let is_typed = matches!(
            shape,
            Shape::Zone(_) | Shape::Date(_) | Shape::Time(_) | Shape::Phone(_)
        );
        is_typed && written.contains(is_stray)
            || form::is_slot(written)
            || form::is_shrug(written) && !is_a_name()
            || is_mashed_answer()
    }

    /// Whether the field's or the tool's description holds the value, not as an example, in a place that passes a test.
    pub fn is_described(&self, test: impl Fn(&Indexed, &Span) -> bool) -> bool {
        let own = self.argument.property.description.as_deref();
        let mut texts = own
            .into_iter()
            .chain([self.inquiry.task.description.as_str()]);
        texts.any(|text| {
            self.conversation.read(Role::System, text, |text| {
                self.find_in(text).iter().any(|Match { bytes, fit }| {
                    // A table of short codes is often introduced as an example.
                    let is_example = text.marks_at(bytes).contains(Marks::EXAMPLE)
                        && (bytes.len() > 2 || self.argument.kind != Kind::Identifier);
                    *fit == Fit::Same && !is_example && test(text, bytes)
                })
            })
        })
    }

    /// The schema's `default` or its only choice, or what a description calls the default.
    fn is_default(&self) -> bool {
        let Argument {
            property,
            value,
            path,
            ..
        } = self.argument;
        let is_called_so = |text: &Indexed, bytes: &Span| {
            let mut near = text
                .leading(bytes)
                .take(4)
                .chain(text.trailing(bytes).take(3));
            near.any(|word| word.starts_with("default"))
        };
        !(self.is_strict() && *path == property.name)
            && (property.default() == Some(value)
                || matches!(&property.choices[..], [only] if only == *value)
                || self.is_described(is_called_so))
    }

    /// A code that a description lists or explains, as in "2 for ironing" and "use 'primary'".
    fn is_defined(&self) -> bool {
        let Argument { kind, written, .. } = self.argument;
        let is_explained = |text: &Indexed, bytes: &Span| {
            let is_quoted = text.slice(&(0..bytes.start)).ends_with(['\'', '"', '`']);
            let after = text
                .slice(&(bytes.end..text.text.len()))
                .trim_start_matches([' ', '\'', '"', '`']);
            *kind == Kind::Identifier
                && (is_quoted || !written.bytes().all(|byte| byte.is_ascii_lowercase()))
                || after.starts_with(['=', ':', '('])
                || after.starts_with("- ")
                || after.starts_with("for ")
        };
        let is_code = *kind == Kind::Identifier || !kind.is_fact() && written.len() <= 4;
        is_code && !self.argument.is_money() && self.is_described(is_explained)
    }

    fn spoken(&self) -> Option<Location> {
        matches!(self.argument.shape, Shape::Code | Shape::Phone(_)).then_some(())?;
        let short = (self.messages(Role::User)).filter(|said| said.text.len() <= LONGEST_SPEECH);
        let mut messages: Vec<_> = short.take(MAX_SPOKEN_TURNS).collect();
        messages.reverse();
        spoken::find(self.argument, &messages)
    }

    /// An earlier action had this very value as an identifier, and succeeded.
    fn is_own_id(&self) -> bool {
        let is_whole_id = |sent: &Indexed| {
            self.find_in(sent).iter().any(|found| {
                let keyed = sent
                    .keyed_leaf(&found.bytes)
                    .filter(|_| found.fit == Fit::Same);
                keyed.is_some_and(|(_, key)| key.kind == Kind::Identifier)
            })
        };
        self.argument.kind == Kind::Identifier
            && self.conversation.results().any(|(result, call)| {
                Effect::of_name(&call.name) == Some(Effect::Action)
                    && self.inquiry.may_supply(self.argument.field, result)
                    && self.conversation.outcome_of(result) == CallOutcome::Succeeded
                    && self
                        .conversation
                        .read(Role::Tool, &call.arguments, is_whole_id)
            })
    }

    pub fn may_be_attached(&self) -> bool {
        self.conversation.visible.clone().any(|at| {
            let message = &self.conversation.messages[at];
            message.has_attachment
                && message.role != Role::Assistant
                && self.inquiry.may_supply(self.argument.field, at)
        })
    }

    /// A code of the conversation that the value differs from by a slip.
    fn near_miss(&self) -> Option<Location> {
        let Argument { kind, spelling, .. } = self.argument;
        let roles = [Role::User, Role::System, Role::Tool]
            .into_iter()
            .filter(|_| kind.is_exact());
        roles
            .flat_map(|role| self.messages(role))
            .find_map(|message| {
                let is_slip = |bytes: &Span| {
                    code::is_near_miss(spelling, message.spelling(&message.words_in(bytes)))
                        && !message.slice(bytes).ends_with('@')
                        && self.target().is_rival(&message, bytes)
                };
                let mut slips = self
                    .target()
                    .candidates(&message)
                    .into_iter()
                    .filter(is_slip);
                let first = slips.next()?;
                let is_the_only_one = spelling.len() >= 5
                    && slips.all(|other| message.slice(&other) == message.slice(&first));
                (message.role == Role::User
                    || spelling.len() >= SHORTEST_MISCOPY_OF_A_RESULT
                    || is_the_only_one)
                    .then(|| message.locate(first))
            })
    }

    /// A model may know by heart a word such as a ticker, and a page that it only reads.
    fn needs_exact_copy(&self) -> bool {
        match self.argument.kind {
            // In a field that is not for ids, `backup_20270105` may be a name of the agent's making.
            Kind::Identifier => {
                let Argument {
                    written, property, ..
                } = self.argument;
                written.contains(char::is_numeric)
                    && (property.kind.is_exact() || !written.contains(char::is_lowercase))
            }
            Kind::Url => self.argument.effect == Effect::Action,
            kind => kind.is_exact(),
        }
    }
}
