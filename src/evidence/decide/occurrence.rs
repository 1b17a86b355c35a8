//! Finds the places where a case's value stands, and says what is wrong with each as a source.

use serde_json::Value;

use super::Rule;
use super::case::{Case, SOURCES};
use crate::contract::infer::{Content, Effect, Kind, Naming, cue};
use crate::evidence::classify::intent::{Intent, opening_intent};
use crate::evidence::compare::argument::Shape;
use crate::evidence::compare::{self, Fit, Match, number};
use crate::evidence::conversation::indexed::{Indexed, Location};
use crate::evidence::conversation::{states_today, tells_the_date};
use crate::evidence::extract::{Key, Leaf, Marks};
use crate::text::{Measure, Span, in_words, lexicon, overlap};
use crate::wire::Role;

#[derive(Clone)]
pub struct Occurrence {
    pub location: Location,
    pub fit: Fit,
    /// Why this place does not give the value.
    pub defect: Option<Rule>,
}

impl Occurrence {
    fn is_sound(&self) -> bool {
        self.defect.is_none() && self.fit == Fit::Same
    }

    /// The rule for a place that is not sound.
    pub fn flaw(&self) -> Rule {
        self.defect.unwrap_or(match self.fit {
            Fit::WrongUnit => Rule::WrongUnit,
            Fit::Loose | Fit::Same => Rule::Unclear,
        })
    }
}

/// Each plain value below this one, with the words of its path.
fn add_leaves<'v>(path: String, value: &'v Value, leaves: &mut Vec<(String, &'v Value)>) {
    match value {
        Value::Object(members) => (members.iter()).for_each(|(key, member)| {
            add_leaves(format!("{path} {}", in_words(key)), member, leaves)
        }),
        Value::Array(items) => items
            .iter()
            .for_each(|item| add_leaves(path.clone(), item, leaves)),
        _ => leaves.push((path, value)),
    }
}

impl Case<'_> {
    /// Where the value stands in the messages of one role, newest first.
    fn occurrences(&self, role: Role) -> impl Iterator<Item = Occurrence> {
        let all = self.conversation.numbers(0, role);
        all.flat_map(|at| self.search(at))
            .map(|(page, found)| self.examine(&page, found))
    }

    fn is_allowed(&self, found: &Occurrence) -> bool {
        self.inquiry
            .may_supply(self.argument.field, found.location.message)
    }

    /// The person's latest words for this value and this field, or else a relay's.
    pub fn last_said(&self) -> Option<&Occurrence> {
        let find = || {
            let mut all = self.occurrences(Role::User).filter(Occurrence::is_sound);
            let is_own = |found: &Occurrence| !self.inquiry.is_relayed(found.location.message);
            let latest = all.next()?;
            Some(if is_own(&latest) {
                latest
            } else {
                all.find(is_own).unwrap_or(latest)
            })
        };
        self.last_said.get_or_init(find).as_ref()
    }

    /// Where a relay last names the value after the person did.
    pub fn relayed_since(&self, said: usize) -> Option<Location> {
        let later = self.conversation.numbers(said + 1, Role::User);
        let mut relays = later.filter(|at| self.inquiry.is_relayed(*at));
        relays.find_map(|at| self.last_place_in(at))
    }

    /// Only a relay gives it, and the field has been written for any source.
    pub fn in_relay(&self) -> Option<Location> {
        let sources = &self.inquiry.field(self.argument.field).sources;
        let said = self.last_said().filter(|_| sources.allows_relay());
        said.map(|said| said.location.clone())
    }

    /// The context has it under the field's own name. A code or a name may also stand under another.
    pub fn is_in_context(&self) -> bool {
        let (argument, mut leaves) = (self.argument, Vec::new());
        let context = (self.conversation.app_context)
            .filter(|_| self.inquiry.field(argument.field).sources.context);
        context
            .into_iter()
            .flatten()
            .for_each(|(key, value)| add_leaves(in_words(key), value, &mut leaves));
        let name = in_words(&argument.property.name);
        let is_own = |key: &str| key.ends_with(&name);
        let has_own = leaves.iter().any(|(key, _)| is_own(key));
        let is_telling = argument.spelling.len() >= 4
            && argument.kind != Kind::Number
            && !argument.value.is_boolean();
        let text = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned)
        };
        leaves.iter().any(|(key, value)| {
            let is_same = text(value) == text(argument.value)
                || value.is_number()
                    && value.as_f64() == argument.value.as_f64()
                    && value.is_f64() != argument.value.is_f64();
            is_same && (is_own(key) || !has_own && is_telling)
        })
    }

    /// The newest place, in messages of this role, that gives the value.
    pub fn sound(&self, role: Role) -> Option<Location> {
        let found = match role {
            _ if !self.allows(role) => None,
            Role::User => self
                .last_said()
                .filter(|said| self.is_allowed(said))
                .cloned(),
            _ => self
                .occurrences(role)
                .find(|found| found.is_sound() && self.is_allowed(found)),
        };
        found.map(|found| found.location)
    }

    pub fn in_forbidden_source(&self) -> Option<Location> {
        let is_limited =
            self.inquiry.field(self.argument.field).sources != crate::contract::Sources::ALL;
        let roles = SOURCES.into_iter().filter(|_| is_limited);
        let mut all = roles.flat_map(|role| self.occurrences(role));
        all.find(Occurrence::is_sound).map(|found| found.location)
    }

    /// Of the places where it stands without being given, the one that says the most.
    pub fn flawed(&self) -> Option<Occurrence> {
        let all = SOURCES.into_iter().flat_map(|role| self.occurrences(role));
        let best = all
            .filter(|found| self.is_allowed(found))
            .min_by_key(|found| found.flaw() as u8);
        // The time that was said, marked with an offset that makes it another.
        best.or_else(|| {
            let as_written = self.argument.with_shape(self.argument.shape.clone());
            let mut said = self
                .messages(Role::User)
                .filter(|_| self.argument.local.is_some());
            said.find_map(|message| {
                let Match { bytes, .. } =
                    compare::find(&as_written, &message, self.conversation).pop()?;
                Some(Occurrence {
                    location: message.locate(bytes),
                    fit: Fit::WrongUnit,
                    defect: None,
                })
            })
        })
    }

    pub fn examine(&self, message: &Indexed, Match { bytes, mut fit }: Match) -> Occurrence {
        let is_moment = matches!(self.argument.kind, Kind::Date | Kind::Time);
        let defect = match message.role {
            Role::Tool => self.in_result(message, &bytes, &mut fit),
            _ if self.target().is_for_another(message, &bytes) => Some(Rule::OtherField),
            Role::User => None,
            _ if message.marks_at(&bytes).contains(Marks::EXAMPLE) => Some(Rule::Example),
            Role::System
                if is_moment && (states_today(message, &bytes) || self.is_in_calendar(message)) =>
            {
                Some(Rule::Today)
            }
            Role::System => self.in_prose(message, &bytes, &mut fit),
            Role::Assistant => (!self.is_taken_up(message, &bytes)).then_some(Rule::NotTakenUp),
        };
        Occurrence {
            location: message.locate(bytes),
            fit,
            defect,
        }
    }

    /// The message lists this day in a run of three, as a table of the coming days does.
    fn is_in_calendar(&self, message: &Indexed) -> bool {
        let Shape::Date(days) = &self.argument.shape else {
            return false;
        };
        let is_listed = |offset: i32| {
            let day = crate::evidence::extract::day::days_after(days[0], offset);
            let other = self.argument.with_shape(Shape::Date(Vec::from_iter(day)));
            !compare::find(&other, message, self.conversation).is_empty()
        };
        [[-2, -1], [-1, 1], [1, 2]]
            .iter()
            .any(|pair| pair.iter().all(|offset| is_listed(*offset)))
    }

    /// The person answered this very message with a yes, or picked this value from its list.
    fn is_taken_up(&self, offer: &Indexed, bytes: &Span) -> bool {
        let reply = self.conversation.reply_to(offer.at);
        let is_direct = |reply: &Indexed| {
            self.conversation
                .prompt_of(reply.at)
                .is_some_and(|prompt| prompt.at == offer.at)
        };
        // What had streamed before a question of the gate's was never put to the person.
        let is_preamble = self.inquiry.is_own_question(offer.at)
            && offer
                .slice(&(bytes.end..offer.text.trim_end().len()))
                .contains("\n\n");
        let is_persons = |reply: &Indexed| !self.inquiry.is_relayed(reply.at);
        let Some(reply) =
            reply.filter(|reply| is_direct(reply) && is_persons(reply) && !is_preamble)
        else {
            return false;
        };
        let mut offered = self.target().rivals(offer).to_vec();
        let is_choice = !offered.is_empty()
            && offer.marks_at(bytes).contains(Marks::QUESTION)
            && offer.find("or").next().is_some();
        offered.push(bytes.clone());
        offered.sort_by_key(|span| span.start);
        let mut picks = reply
            .all_words()
            .take(8)
            .filter_map(|word| lexicon!("picks").row(word));
        match picks.next().filter(|_| is_choice) {
            Some(pick) => offered
                .get(pick)
                .is_some_and(|picked| overlap(picked, bytes)),
            None => !is_choice && opening_intent(reply.text) == Intent::Agrees,
        }
    }

    /// Running text is full of small numbers, so one that nothing ties to the field is unclear.
    fn in_prose(&self, message: &Indexed, bytes: &Span, fit: &mut Fit) -> Option<Rule> {
        let target = self.target();
        let is_tied = || target.pointer(message, bytes, target.property) > Naming::No;
        if target.kind != Kind::Number || message.word_count() <= 3 || is_tied() {
            return None;
        }
        *fit = (*fit).min(Fit::Loose);
        (bytes.len() == 1).then_some(Rule::OtherField)
    }

    /// A key that says nothing lowers `fit`.
    fn in_result(&self, result: &Indexed, bytes: &Span, fit: &mut Fit) -> Option<Rule> {
        let (argument, keyed) = (self.argument, result.keyed_leaf(bytes));
        let call = self.conversation.call_of(result.at);
        if call.is_some_and(|call| self.is_echo(&call.arguments, result, keyed.map(|(_, key)| key)))
        {
            return Some(Rule::Echo);
        }
        if matches!(argument.kind, Kind::Date | Kind::Time) && call.is_some_and(tells_the_date) {
            return Some(Rule::Today);
        }
        let Some((leaf, key)) = keyed else {
            return match self.target().is_another_kind(result, bytes) {
                true => Some(Rule::OtherField),
                false => self.in_prose(result, bytes, fit),
            };
        };
        let name = in_words(result.slice(&key.span()));
        let is_same_name = name
            .split(' ')
            .any(|word| argument.property.has_cue(cue(word)));
        let is_stamp = |name: &str| {
            name.split(' ')
                .any(|word| lexicon!("record_dates").has(word))
        };
        let is_action = argument.effect == Effect::Action;
        let is_other_key = match argument.kind {
            Kind::Number if !is_same_name => {
                if key.unit.measure == Measure::Unknown {
                    *fit = (*fit).min(Fit::Loose);
                }
                !number::can_fill(key.unit.measure, argument.property.unit.measure)
            }
            // A short number is an id only under a key for one.
            Kind::Identifier if argument.spelling.len() < 4 && !is_same_name => {
                key.kind != Kind::Identifier && result.slice(&leaf.span()).parse::<f64>().is_ok()
                    || self.target().is_another_kind(result, bytes)
            }
            Kind::Date | Kind::Time => {
                is_action && is_stamp(&name) && !is_stamp(&in_words(&argument.property.name))
            }
            _ => false,
        };
        let is_bound =
            is_action && !argument.in_list && (argument.is_money() || argument.kind == Kind::Date);
        match is_other_key {
            true => Some(Rule::OtherKey),
            false => (is_bound && self.is_other_record(result, leaf)).then_some(Rule::OtherRecord),
        }
    }

    /// The call that this result answers sent the value, in any spelling.
    fn is_echo(&self, sent: &str, result: &Indexed, key: Option<&Key>) -> bool {
        self.conversation.read(Role::Tool, sent, |sent| {
            self.find_in(sent).iter().any(|found| {
                let leaf = sent.leaves_in(&found.bytes).first();
                // A record that a search found is more than its query, and page 1 is not issue 1.
                let is_query = leaf
                    .and_then(|leaf| sent.key_of(leaf))
                    .zip(key)
                    .is_some_and(|(sent_as, key)| {
                        sent_as.content != Content::Other
                            && sent.slice(&sent_as.span()) != result.slice(&key.span())
                    });
                found.fit == Fit::Same && !is_query
            })
        }) && !self.is_confirmed_by(result, key)
    }

    /// A look-up that succeeds confirms what the person gave, for a field that only a tool may fill.
    fn is_confirmed_by(&self, result: &Indexed, key: Option<&Key>) -> bool {
        key.is_some()
            && self.last_said().is_some()
            && self.conversation.outcome_of(result.at) == crate::evidence::CallOutcome::Succeeded
    }

    /// The record names another order, say, under the very key by which the call names its own.
    fn is_other_record(&self, result: &Indexed, leaf: &Leaf) -> bool {
        let record = leaf.record();
        let subjects = self.inquiry.leaves().iter().filter(|other| {
            other.property.kind == Kind::Identifier
                && !other.in_list
                && other.property.has_cue("id")
        });
        let mut named = result
            .leaves_in(&record)
            .iter()
            .take(200)
            .filter(|leaf| {
                let name = result
                    .key_of(leaf)
                    .map(|key| in_words(result.slice(&key.span())));
                subjects
                    .clone()
                    .any(|other| Some(in_words(&other.property.name)) == name)
            })
            .peekable();
        named.peek().is_some()
            && named.all(|leaf| self.inquiry.users_of(result, &leaf.span()).is_empty())
    }
}
