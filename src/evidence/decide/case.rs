//! One value under decision, with the tests that need little more than the value and its field.

use std::cell::OnceCell;

use serde_json::Value;

use super::attribution::Target;
use crate::contract::infer::{Kind, Stake};
use crate::evidence::argument::{Argument, Shape, is_symbol};
use crate::evidence::compare::{self, Fit, Match};
use crate::evidence::conversation::{Conversation, states_today};
use crate::evidence::extract::{Class, Marks};
use crate::evidence::indexed::{Indexed, Location};
use crate::evidence::{Inquiry, placeholder};
use crate::text::{Language, Measure, Span, Text, Unit, is_gibberish, lexicon};
use crate::wire::Role;

/// What a rule's test answers.
pub enum Applies {
    No,
    Yes,
    /// Yes, on account of these words.
    At(Location),
}

impl From<bool> for Applies {
    fn from(applies: bool) -> Self {
        if applies { Self::Yes } else { Self::No }
    }
}

impl From<Option<Location>> for Applies {
    fn from(location: Option<Location>) -> Self {
        location.map_or(Self::No, Self::At)
    }
}

/// Why a place where the value stands does not give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defect {
    WrongUnit,
    OtherField,
    OtherKey,
    OtherRecord,
    OtherTool,
    Echo,
    Example,
    Today,
    NotTakenUp,
}

#[derive(Clone)]
pub struct Occurrence {
    pub location: Location,
    pub fit: Fit,
    pub defect: Option<Defect>,
}

pub struct Case<'a> {
    pub inquiry: &'a Inquiry<'a>,
    pub conversation: &'a Conversation<'a>,
    pub argument: &'a Argument<'a>,
    /// A person wrote the field's rules, so nothing is left to the agent.
    pub strict: bool,
    pub(super) last_said: OnceCell<Option<Occurrence>>,
}

impl<'a> Case<'a> {
    pub fn new(inquiry: &'a Inquiry<'a>, argument: &'a Argument<'a>) -> Self {
        let field = inquiry.field(argument.field);
        Self {
            inquiry,
            conversation: inquiry.conversation,
            argument,
            strict: field.strict || inquiry.is_about_one_answer,
            last_said: OnceCell::new(),
        }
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
        self.inquiry.is_about_one_answer
            || self.inquiry.field(self.argument.field).sources.allows(role)
    }

    /// The messages of a role that may supply the value, newest first.
    pub fn messages(&self, role: Role) -> impl Iterator<Item = Indexed<'a>> + Clone + use<'a> {
        let count = if self.allows(role) { usize::MAX } else { 0 };
        let (inquiry, field) = (self.inquiry, self.argument.field);
        self.conversation
            .by(role)
            .take(count)
            .filter(move |message| inquiry.may_supply(field, message.at))
    }

    pub fn find_in(&self, message: Indexed) -> Vec<Match> {
        compare::find(self.argument, message, self.conversation)
    }

    pub fn may_be_blank(&self) -> bool {
        let argument = self.argument;
        let is_empty_collection = argument.value.is_array() || argument.value.is_object();
        let may_be = argument.property.allows_blank()
            || (is_empty_collection || argument.in_list) && argument.stake != Stake::Fact;
        argument.written.is_empty() && (argument.optional || !self.strict && may_be)
    }

    pub fn is_placeholder(&self) -> bool {
        let Argument {
            written,
            kind,
            value,
            property,
            ..
        } = self.argument;
        if property.choices.contains(value) || !self.strict && property.default() == Some(value) {
            return false;
        }
        // Somebody may really be called Unknown, but no order is.
        let is_a_name = || {
            matches!(kind, Kind::Person | Kind::Name)
                && !written.contains(' ')
                && self.last_said().is_some()
        };
        let is_typed = written.len() >= 5 && written.bytes().all(|byte| byte.is_ascii_lowercase());
        // The readers pass over signs, but a client cannot use "Europe/Berlin¤".
        let is_stray = |sign: char| {
            !sign.is_ascii()
                && !sign.is_alphanumeric()
                && !sign.is_whitespace()
                && !"‐‑–—−，：’".contains(sign)
        };
        let is_garbled = matches!(
            self.argument.shape,
            Shape::Zone(_) | Shape::Date(_) | Shape::Time(_) | Shape::Phone(_)
        ) && written.matches(is_stray).any(|sign| {
            !self
                .conversation
                .messages
                .iter()
                .any(|message| message.text.contains(sign))
        });
        is_garbled
            || placeholder::is_slot(written)
            || placeholder::is_shrug(written) && !is_a_name()
            || is_typed && is_gibberish(&Text::new(written)) && self.is_whole_answer()
    }

    fn is_whole_answer(&self) -> bool {
        let said = self
            .last_said()
            .map(|said| self.conversation.get(said.location.message));
        said.is_some_and(|message| message.word_count() == 1)
            && self.sound(Role::Tool, Fit::Same).is_none()
    }

    /// The schema's `default`, or a value that the description says to use when none is given.
    pub fn is_default(&self) -> bool {
        let property = &self.argument.property;
        if self.strict && self.argument.path == property.name {
            return false;
        }
        let is_only_choice = matches!(&property.choices[..], [only] if only == self.argument.value);
        // As in "use 'primary' for the main calendar".
        let is_keyword = |description: Indexed, bytes: &Span| {
            self.argument.kind.is_exact()
                && self
                    .argument
                    .written
                    .bytes()
                    .all(|byte| byte.is_ascii_lowercase())
                && description
                    .slice(&(0..bytes.start))
                    .ends_with(['\'', '"', '`'])
        };
        let states_it = |description: Indexed| {
            self.find_in(description).iter().any(|found| {
                let words = description.words_in(&found.bytes);
                let sentence = description.around(&words, Marks::OPENS_SENTENCE);
                found.fit == Fit::Same
                    && !description.marks_of(words.start).contains(Marks::EXAMPLE)
                    && (is_keyword(description, &found.bytes)
                        || description
                            .words(sentence)
                            .any(|word| lexicon!("defaults").has(word)))
            })
        };
        let description = property.description.as_deref();
        property.default() == Some(self.argument.value)
            || is_only_choice
            || description.is_some_and(|text| self.conversation.read(Role::System, text, states_it))
    }

    /// The agent goes on from its own look-ups, so it knows things that the rules cannot follow.
    pub fn is_at_work(&self) -> bool {
        let mut latest = self.conversation.messages[self.conversation.visible.clone()]
            .iter()
            .rev();
        latest
            .find(|m| m.role != Role::Assistant)
            .is_some_and(|m| m.role == Role::Tool)
    }

    /// Letters alone may be a code that the model knows, as a ticker is.
    pub fn needs_exact_copy(&self) -> bool {
        let Argument { kind, written, .. } = self.argument;
        kind.is_exact() && !(*kind == Kind::Identifier && is_symbol(written))
    }

    pub fn has_none_of_its_kind(&self) -> bool {
        let classes: &[Class] = match (self.argument.kind, self.argument.value) {
            (Kind::Date, _) => &[Class::Date, Class::Measured],
            (Kind::Time, _) => &[Class::Time, Class::Number, Class::Measured],
            (Kind::Number, Value::Number(_) | Value::String(_)) if self.argument.is_money() => {
                &[Class::Number]
            }
            _ => return false,
        };
        let may_hold = |message: Indexed| {
            let mut mentions = classes.iter().flat_map(|class| message.mentions(*class));
            let is_of_time =
                |word| Unit::named(word).is_some_and(|unit| unit.measure == Measure::Duration);
            let speaks_of_time = || {
                message.role == Role::User
                    && !self.argument.is_money()
                    && message.all_words().any(is_of_time)
            };
            message.language == Language::Unread
                || speaks_of_time()
                || mentions.any(|m| !states_today(message, &m.span()))
        };
        let roles = [Role::User, Role::System, Role::Tool, Role::Assistant];
        !roles
            .into_iter()
            .flat_map(|role| self.messages(role))
            .any(may_hold)
    }
}
