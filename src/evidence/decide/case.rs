//! One value under decision: where it stands in the conversation, and what is wrong with each place.

use std::cell::OnceCell;

use serde_json::Value;

use super::attribution::Target;
use super::{offer, record};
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
    last_said: OnceCell<Option<Occurrence>>,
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

    /// Where the value stands in the messages of one role, newest first.
    pub fn occurrences(&self, role: Role) -> impl Iterator<Item = Occurrence> {
        self.conversation.by(role).flat_map(move |message| {
            let found = self.find_in(message).into_iter().rev();
            found.map(move |found| self.examine(message, found))
        })
    }

    pub fn examine(&self, message: Indexed, Match { bytes, mut fit }: Match) -> Occurrence {
        let marks = message.marks_of(message.words_in(&bytes).start);
        let is_date = matches!(self.argument.kind, Kind::Date | Kind::Time);
        let defect = match message.role {
            Role::Tool
                if self.allows(Role::Tool)
                    && !self.inquiry.may_supply(self.argument.field, message.at) =>
            {
                Some(Defect::OtherTool)
            }
            Role::Tool => record::defect(self, message, &bytes, &mut fit),
            _ if self.target().is_for_another(message, &bytes) => Some(Defect::OtherField),
            Role::User => None,
            _ if marks.contains(Marks::EXAMPLE) => Some(Defect::Example),
            Role::System if is_date && states_today(message, &bytes) => Some(Defect::Today),
            Role::System => record::defect_of_prose(self, message, &bytes, &mut fit),
            Role::Assistant => offer::defect(self, message, &bytes, &mut fit),
        };
        let defect = defect.or((fit == Fit::WrongUnit).then_some(Defect::WrongUnit));
        let location = message.locate(bytes);
        Occurrence {
            location,
            fit,
            defect,
        }
    }

    /// The person's latest words for this value and this field.
    pub fn last_said(&self) -> Option<&Occurrence> {
        let find = || {
            self.occurrences(Role::User)
                .find(|found| found.defect.is_none())
        };
        self.last_said.get_or_init(find).as_ref()
    }

    /// The newest place, in messages of this role, that gives the value at least this well.
    pub fn sound(&self, role: Role, fit: Fit) -> Option<Location> {
        if !self.allows(role) {
            return None;
        }
        if role == Role::User && self.last_said()?.fit >= fit {
            return self.last_said().map(|said| said.location.clone());
        }
        let mut found = self.occurrences(role);
        let found = found.find(|found| found.defect.is_none() && found.fit >= fit);
        found.map(|found| found.location)
    }

    /// A place where the value stands with this defect. Rules ask once no sound place was found.
    pub fn only_with(&self, defect: Defect) -> Option<Location> {
        let roles = [Role::User, Role::Tool, Role::System, Role::Assistant].into_iter();
        let mut found = roles
            .filter(|role| self.allows(*role))
            .flat_map(|role| self.occurrences(role));
        found
            .find(|found| found.defect == Some(defect))
            .map(|found| found.location)
    }

    pub fn in_forbidden_source(&self) -> Option<Location> {
        let roles = [Role::User, Role::Tool, Role::System].into_iter();
        let mut found = roles
            .filter(|role| !self.allows(*role))
            .flat_map(|role| self.occurrences(role));
        found
            .find(|found| found.defect.is_none())
            .map(|found| found.location)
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
