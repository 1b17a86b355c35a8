//! The field that one leaf fills, among the fields beside it.

use std::cell::OnceCell;

use serde_json::{Map, Value};

use super::kinds::known::Family;
use super::kinds::{boolean, choice::Choice, phone, zone};
use super::passage::{Mention, Passage};
use super::sought::Sought;
use super::text::{Class, Span, is_everyday, overlap};
use super::{Conversation, Subject};
use crate::contract::infer::{Kind, Property, among, split, stem};
use crate::wire::Role;

/// Only so many neighbouring fields, and listed values, are compared with a field's own.
const MAX_NEIGHBOURS: usize = 64;

pub struct Field<'f> {
    pub conversation: &'f Conversation<'f>,
    pub subject: &'f Subject<'f>,
    pub property: &'f Property,
    /// The members of the object that holds it, and their values.
    siblings: &'f [Property],
    arguments: Option<&'f Map<String, Value>>,
    pub in_list: bool,
    other_values: OnceCell<Vec<Sought>>,
    choices: OnceCell<Vec<Choice>>,
}

impl<'f> Field<'f> {
    pub fn of(conversation: &'f Conversation<'f>, subject: &'f Subject<'f>) -> Self {
        let (other_values, choices) = Default::default();
        let Subject {
            property,
            siblings,
            arguments,
            ..
        } = *subject;
        Self {
            conversation,
            subject,
            property,
            siblings,
            arguments: Some(arguments),
            in_list: false,
            other_values,
            choices,
        }
    }

    /// An item of this list.
    pub fn item(&self) -> Self {
        let property = self.property.item.as_deref().unwrap_or(self.property);
        Self {
            property,
            siblings: self.siblings,
            arguments: self.arguments,
            in_list: true,
            ..Self::of(self.conversation, self.subject)
        }
    }

    /// A member of this object.
    pub fn member<'m>(
        &'m self,
        property: &'m Property,
        object: &'m Map<String, Value>,
    ) -> Field<'m> {
        let siblings = &self.property.members;
        Field {
            property,
            siblings,
            arguments: Some(object),
            in_list: self.in_list,
            ..Field::of(self.conversation, self.subject)
        }
    }

    pub fn may_come_from(&self, role: Role) -> bool {
        let sources = self.subject.sources;
        match role {
            Role::User | Role::Assistant => sources.user,
            Role::System => sources.system,
            Role::Tool => sources.tool,
        }
    }

    pub fn others(&self) -> impl Iterator<Item = &'f Property> {
        self.siblings
            .iter()
            .take(MAX_NEIGHBOURS)
            .filter(|other| other.name != self.property.name)
            .map(Property::leaf)
    }

    /// The other fields that the same words could fill.
    pub fn peers(&self) -> impl Iterator<Item = &'f Property> {
        let own = self.property;
        let shares_choices = |other: &Property| {
            own.kind != Kind::Choice
                || other
                    .choices
                    .first()
                    .is_some_and(|choice| own.choices.contains(choice))
        };
        self.others().filter(move |other| {
            other.kind.resembles(own.kind) && !other.is_composed() && shares_choices(other)
        })
    }

    /// No other field takes a value of its very kind.
    pub fn is_alone_of_its_kind(&self) -> bool {
        self.peers().all(|peer| peer.kind != self.property.kind)
    }

    pub fn value_of(&self, other: &Property) -> Option<&'f Value> {
        self.arguments?.get(&other.name)
    }

    /// The call's other facts.
    pub fn other_values(&self) -> &[Sought] {
        self.other_values.get_or_init(|| {
            let leaves = self
                .others()
                .filter(|other| !other.is_composed())
                .flat_map(|other| {
                    let values = self.value_of(other).map_or(&[][..], |value| {
                        value
                            .as_array()
                            .map_or(std::slice::from_ref(value), Vec::as_slice)
                    });
                    values.iter().map(move |value| (other, value))
                });
            leaves
                .take(MAX_NEIGHBOURS)
                .flat_map(|(other, value)| Sought::parts(other, value, self.conversation))
                .collect()
        })
    }

    /// The spans that the call's other arguments account for.
    pub fn claimed(&self, passage: &Passage) -> Vec<Span> {
        let found = self
            .other_values()
            .iter()
            .flat_map(|other| other.occurrences(passage, self.conversation));
        found.map(|(span, _)| span).collect()
    }

    /// Words that neither the task, nor another argument, nor everyday speech accounts for.
    pub fn unexplained(&self, passage: &Passage) -> Vec<usize> {
        let text = &passage.text;
        let mut taken = self.claimed(passage);
        taken.extend(passage.mentions().iter().map(|(span, _)| span.clone()));
        let about_the_task = format!(
            "{} {}",
            crate::contract::infer::in_words(self.subject.task),
            self.property.description.as_deref().unwrap_or("")
        );
        let task_words = split(&about_the_task[..about_the_task.floor_char_boundary(160)]);
        let is_free = |at: &usize| {
            let word = text.word(*at);
            (text.is(*at, Class::Word) && word.len() > 1 || text.is(*at, Class::Unspaced))
                && !is_everyday(word)
                && !taken.iter().any(|span| span.contains(at))
                && !task_words.iter().any(|known| stem(known) == stem(word))
                && !self.property.has_cue(stem(word))
        };
        (0..text.len()).filter(is_free).collect()
    }

    pub fn choices(&self) -> &[Choice] {
        let listed = self.property.choices.iter().take(MAX_NEIGHBOURS);
        self.choices.get_or_init(|| {
            listed
                .map(|choice| Choice::new(&super::sought::written(choice)))
                .collect()
        })
    }

    /// Every span that could be a value of this kind.
    pub fn candidates(&self, kind: Kind, passage: &Passage) -> Vec<Span> {
        let text = &passage.text;
        let mentioned = |test: &dyn Fn(&Span, &Mention) -> bool| -> Vec<Span> {
            passage
                .mentions()
                .iter()
                .filter(|(span, mention)| test(span, mention))
                .map(|(span, _)| span.clone())
                .collect()
        };
        let known = |families: &'static [Family]| {
            passage
                .known()
                .iter()
                .filter(|(_, entry)| families.contains(&entry.family))
                .map(|(span, _)| span.clone())
        };
        let mut spans = match kind {
            Kind::Email => mentioned(&|_, mention| *mention == Mention::Email),
            Kind::Url => mentioned(&|_, mention| *mention == Mention::Url),
            Kind::Phone => phone::all(text),
            Kind::Identifier => mentioned(&|span, mention| match mention {
                Mention::Quantity(number) => {
                    number.unit.is_none() && !number.ordinal && text.is(span.start, Class::Digits)
                }
                other => *other == Mention::Identifier,
            }),
            Kind::Date | Kind::DateTime => {
                mentioned(&|_, mention| matches!(mention, Mention::Date(_)))
            }
            Kind::Time => mentioned(&|_, mention| matches!(mention, Mention::Time(_))),
            Kind::Number => mentioned(
                &|_, mention| matches!(mention, Mention::Quantity(number) if !number.ordinal),
            ),
            Kind::TimeZone => {
                let written = (0..text.len()).filter_map(|at| {
                    zone::name_at(text, at).or_else(|| Some(zone::offset_at(text, at, false)?.0))
                });
                written
                    .chain(
                        passage
                            .known()
                            .iter()
                            .filter(|(_, entry)| !entry.zones.is_empty())
                            .map(|(span, _)| span.clone()),
                    )
                    .collect()
            }
            Kind::Place => {
                let placed = passage.names().iter().filter(|name| {
                    among!(
                        text.back(name.start, 1),
                        "in to from near around about for try"
                    ) || text.len() <= name.len() + 3
                });
                placed
                    .cloned()
                    .chain(known(&[Family::City, Family::State, Family::Country]))
                    .collect()
            }
            Kind::Currency => known(&[Family::Currency]).collect(),
            Kind::Language => known(&[Family::Language]).collect(),
            Kind::Choice => {
                let found = self
                    .choices()
                    .iter()
                    .flat_map(|choice| choice.occurrences(text, passage.concepts()));
                found.map(|(span, _)| span).collect()
            }
            Kind::Boolean => boolean::statements(text, self.property)
                .into_iter()
                .map(|(span, _)| span)
                .collect(),
            Kind::Person | Kind::Name | Kind::Category => passage.names().to_vec(),
            Kind::List | Kind::Object => Vec::new(),
        };
        spans.sort_by_key(|span| (span.start, usize::MAX - span.end));
        spans.dedup_by(|later, earlier| overlap(later, earlier));
        spans
    }
}
