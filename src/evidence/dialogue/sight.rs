//! What one message says about a field: the value sought, and others in its place.

use std::cell::OnceCell;

use super::correction::{adds, is_example, is_moved_from, is_ruled_out, replaces, turns};
use super::offer::{Uptake, uptake};
use super::tie::{Tie, Topic, tie, topic};
use crate::contract::infer::{End, Kind, among, cue};
use crate::evidence::Quote;
use crate::evidence::conversation::states_today;
use crate::evidence::field::Field;
use crate::evidence::kinds::day::Day;
use crate::evidence::kinds::known::Family;
use crate::evidence::kinds::{Fit, code};
use crate::evidence::passage::Passage;
use crate::evidence::sought::{Shape, Sought};
use crate::evidence::stance::opens_with_no;
use crate::evidence::text::{Span, is_everyday, overlap};
use crate::wire::Role;

/// Only so many occurrences in one passage are weighed.
const MAX_SIGHTS: usize = 16;

#[derive(Clone)]
pub struct Sight {
    pub span: Span,
    pub fit: Fit,
    pub tie: Tie,
    pub ruled_out: bool,
}

/// How surely another value replaces the one sought.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rival {
    None,
    /// Only if the old one was already acted on or read back.
    Soft,
    Firm,
}

pub struct Reading<'r> {
    field: &'r Field<'r>,
    sought: &'r Sought,
    message: usize,
    pub passage: &'r Passage,
    topic: OnceCell<Topic>,
    occurrences: Vec<(Span, Fit)>,
}

impl<'r> Reading<'r> {
    pub fn new(
        field: &'r Field<'r>,
        sought: &'r Sought,
        message: usize,
        passage: &'r Passage,
    ) -> Self {
        let occurrences = sought.occurrences(passage, field.conversation);
        let mut reading = Self {
            field,
            sought,
            message,
            passage,
            topic: OnceCell::new(),
            occurrences,
        };
        if reading.occurrences.is_empty() {
            reading
                .occurrences
                .extend(reading.implied().map(|span| (span, Fit::Same)));
        }
        reading
    }

    fn role(&self) -> Role {
        self.field.conversation.messages[self.message].role
    }

    fn topic(&self) -> Topic {
        *self.topic.get_or_init(|| {
            if self.role() == Role::User {
                topic(self.field, self.message)
            } else {
                Topic::Open
            }
        })
    }

    fn tie(&self, span: &Span) -> Tie {
        tie(self.field, self.sought.kind, self.passage, span, || {
            self.topic()
        })
    }

    pub fn quote(&self, span: &Span) -> Quote {
        Quote {
            message: self.message,
            words: self.passage.text.slice(span).to_owned(),
        }
    }

    /// What only the question makes a value: "3" for a time, "yes" for a flag, "none" for a count.
    fn implied(&self) -> Option<Span> {
        let text = &self.passage.text;
        let bare = || {
            self.passage
                .quantities()
                .find(|(span, said)| said.unit.is_none() && text.len() <= span.len() + 3)
                .map(|(span, said)| (span.clone(), said.value))
        };
        let answer = match &self.sought.shape {
            Shape::Time(minutes) => bare()
                .filter(|(_, hour)| f64::from(*minutes % 720) == hour % 12.0 * 60.0)
                .map(|(span, _)| span),
            Shape::Date { dates, .. } => bare().and_then(|(span, day)| {
                let day = Day::OfMonth {
                    day: day as i16,
                    months_ahead: None,
                };
                dates
                    .iter()
                    .find_map(|date| day.fit(*date, false, || self.field.conversation.today()))
                    .map(|_| span)
            }),
            Shape::Flag(flag, _) => (self.yes_or_no() == Some(*flag)).then_some(0..1),
            Shape::Number(0.0, _) => {
                let none_of = |at: &usize| {
                    among!(text.word(*at), "no without")
                        && self.field.property.has_cue(cue(text.word(at + 1)))
                };
                if let Some(at) = (0..text.len()).find(none_of) {
                    return Some(at..at + 2);
                }
                among!(text.word(0), "none nobody nothing").then_some(0..1)
            }
            // "100,200,300" is a list here.
            Shape::Number(..) if self.field.in_list => {
                return (0..text.len())
                    .find(|at| {
                        text.word(*at) == self.sought.written
                            && text.stands_alone(&(*at..at + 1), ".-:/")
                    })
                    .map(|at| at..at + 1);
            }
            _ => None,
        };
        answer.filter(|_| self.topic() == Topic::This)
    }

    fn yes_or_no(&self) -> Option<bool> {
        match uptake(&self.passage.text) {
            _ if self.passage.text.len() == 0 => None,
            Uptake::Takes => Some(true),
            Uptake::Refuses | Uptake::Amends => Some(false),
            _ => None,
        }
    }

    pub fn sights(&self) -> Vec<Sight> {
        let text = &self.passage.text;
        // "economy" in "basic economy" is another of the listed values.
        let longer = if self.sought.kind == Kind::Choice && !self.occurrences.is_empty() {
            let listed = self
                .field
                .choices()
                .iter()
                .flat_map(|choice| choice.occurrences(text, &[]));
            listed.map(|(span, _)| span).collect()
        } else {
            Vec::new()
        };
        let is_another = |(span, fit): &(Span, Fit)| {
            longer.iter().any(|other| {
                overlap(other, span)
                    && (other.len() > span.len()
                        || *fit == Fit::Likely
                            && !self.occurrences.contains(&(other.clone(), Fit::Same)))
            })
        };
        let is_nobodys = |span: &Span| {
            self.role() != Role::User && !self.passage.is_data && is_example(text, span)
        };
        let meant = self
            .occurrences
            .iter()
            .rev()
            .filter(|found| !is_another(found) && !is_nobodys(&found.0))
            .take(MAX_SIGHTS);
        let sight = |(span, fit): &(Span, Fit)| {
            let is_today = self.sought.kind == Kind::Date
                && (states_today(self.passage, span, self.role())
                    || text.word(span.start) == "today" && among!(text.word(span.end), "is '"));
            let tie = match is_today {
                true if self.field.subject.written => Tie::Foreign,
                true => Tie::Doubtful,
                false => self.tie(span),
            };
            Sight {
                span: span.clone(),
                fit: *fit,
                tie,
                ruled_out: self.rules_out(span),
            }
        };
        meant.map(sight).collect()
    }

    fn rules_out(&self, span: &Span) -> bool {
        let (text, property) = (&self.passage.text, self.field.property);
        let is_old_value = property.end == Some(End::From)
            || self.field.peers().any(|peer| {
                peer.end.is_some()
                    && peer.end != property.end
                    && self.field.value_of(peer).is_some()
                    && property.end.is_none()
            });
        let moved = is_moved_from(text, span) && !is_old_value;
        // "Order A-1182 is wrong" names the order.
        let is_referred_to = matches!(self.sought.kind, Kind::Identifier | Kind::Name | Kind::Url)
            || property.purpose.undoes;
        let denied = is_ruled_out(text, span)
            && (!is_referred_to
                || text.leading(span.start).take(2).any(|word| word == "not")
                || self.field.candidates(self.sought.kind, self.passage).len() > 1);
        self.role() != Role::Tool && self.sought.kind != Kind::Boolean && (moved || denied)
    }

    /// The other values of its kind, in order.
    pub fn alternatives(&self) -> Vec<Span> {
        let (passage, text) = (self.passage, &self.passage.text);
        let mut spans = match (&self.sought.shape, self.sought.kind) {
            (Shape::Choice(choice), Kind::Category) if choice.is_listed() => {
                let rivals = passage
                    .concepts()
                    .iter()
                    .filter(|(_, group)| choice.is_rivalled_by(*group));
                rivals.map(|(span, _)| span.clone()).collect()
            }
            (_, kind) => self.field.candidates(kind, passage),
        };
        let is_known = |span: &Span, test: &dyn Fn(Family) -> bool| {
            passage
                .known()
                .iter()
                .any(|(named, entry)| named == span && test(entry.family))
        };
        let is_comparable = |span: &Span| match self.sought.kind {
            Kind::Identifier => code::have_one_shape(
                &text.compact(span.clone()),
                &self
                    .sought
                    .written
                    .replace(|sign: char| !sign.is_alphanumeric(), ""),
            ),
            Kind::Number => passage
                .quantities()
                .any(|(said, number)| said == span && !number.implied),
            Kind::Date => {
                passage
                    .dates()
                    .any(|(said, day)| said == span && !matches!(day, Day::Within(_)))
                    && !states_today(passage, span, self.role())
                    && !(text.word(span.start) == "today" && among!(text.word(span.end), "is '"))
            }
            Kind::TimeZone => {
                !is_known(span, &|family| family != Family::Zone)
                    || among!(text.word(span.end), "time timezone")
                    || self.topic() == Topic::This
            }
            Kind::Place if self.sought.written.starts_with(char::is_numeric) => {
                !is_known(span, &|_| true)
            }
            Kind::Place => match self.sought.known().first() {
                Some(own) if own.family != Family::City => {
                    is_known(span, &|family| family == own.family)
                }
                _ => is_known(span, &|family| family == Family::City) || !is_known(span, &|_| true),
            },
            Kind::Name | Kind::Person | Kind::Category => !is_known(span, &|_| true),
            _ => true,
        };
        spans.retain(|span| {
            !self.occurrences.iter().any(|(own, _)| overlap(own, span)) && is_comparable(span)
        });
        spans.truncate(MAX_SIGHTS);
        spans
    }

    /// The alternatives that could be meant for this field, with how they are tied to it.
    fn contenders(&self) -> Vec<(Span, Tie)> {
        let spans = self.alternatives();
        let claimed = if spans.is_empty() {
            Vec::new()
        } else {
            self.field.claimed(self.passage)
        };
        let standing = spans
            .into_iter()
            .filter(|span| !self.rules_out(span) && !adds(&self.passage.text, span));
        let tied = standing.map(|span| (self.tie(&span), span));
        let is_free = |tie: Tie, span: &Span| {
            tie == Tie::Own && !matches!(self.sought.kind, Kind::Name | Kind::Category)
                || !claimed.iter().any(|other| overlap(other, span))
        };
        tied.filter(|(tie, span)| *tie >= Tie::Loose && is_free(*tie, span))
            .map(|(tie, span)| (span, tie))
            .collect()
    }

    /// "Tuesday, no wait, Thursday".
    pub fn is_corrected_after(&self, sight: &Sight) -> bool {
        let text = &self.passage.text;
        let says_no = |at: usize| {
            text.word(at) == "no" && !text.is_alphanumeric(at + 1) && !text.is_alphanumeric(at - 1)
        };
        let after = sight.span.end..text.len();
        if self.field.in_list || !replaces(text, after.clone()) && !after.clone().any(says_no) {
            return false;
        }
        self.contenders().iter().any(|(span, _)| {
            let between = sight.span.end..span.start;
            !between.is_empty()
                && (replaces(
                    text,
                    between.start.max(span.start.saturating_sub(8))..span.end + 1,
                ) || between.len() < 5 && between.clone().any(says_no))
        })
    }

    /// How surely a person's message puts another value in this field.
    pub fn rival(&self) -> Rival {
        let text = &self.passage.text;
        if let Shape::Flag(flag, _) = self.sought.shape
            && self.yes_or_no() == Some(!flag)
            && self.topic() == Topic::This
        {
            return Rival::Firm;
        }
        let contenders = self.contenders();
        let Some(tie) = contenders.iter().map(|(_, tie)| *tie).max() else {
            return Rival::None;
        };
        let is_mended = replaces(text, 0..text.len()) || opens_with_no(text);
        let names_the_old = || self.alternatives().iter().any(|span| self.rules_out(span));
        let is_short = text.all_words().filter(|word| !is_everyday(word)).count()
            <= contenders[0].0.len()
            && text.len() <= contenders[0].0.len() + 5;
        let is_aside = contenders.iter().all(|(span, _)| {
            text.leading(span.start).any(|word| {
                among!(
                    word,
                    "was were placed ordered bought born birthday live lives"
                )
            })
        });
        let firm_if = |firm: bool, otherwise| if firm { Rival::Firm } else { otherwise };
        match self.sought.kind {
            _ if is_aside && !is_mended => Rival::None,
            _ if self.field.in_list => firm_if(
                replaces(text, 0..text.len()) && !names_the_old(),
                Rival::None,
            ),
            Kind::Identifier | Kind::Email | Kind::Phone | Kind::Url => firm_if(
                is_mended && !names_the_old() || self.topic() == Topic::This,
                Rival::None,
            ),
            Kind::Name | Kind::Person => firm_if(
                is_mended || tie == Tie::Asked,
                if turns(text) {
                    Rival::Soft
                } else {
                    Rival::None
                },
            ),
            Kind::Number if tie == Tie::Loose => firm_if(
                is_mended,
                if turns(text) {
                    Rival::Soft
                } else {
                    Rival::None
                },
            ),
            _ => firm_if(
                is_mended || tie > Tie::Loose || turns(text) || is_short,
                Rival::Soft,
            ),
        }
    }

    /// Whether the assistant proposes another value for this field.
    pub fn proposes_another(&self) -> bool {
        let is_proposed = |(span, tie): &(Span, Tie)| {
            self.passage.text.tokens[span.start].in_question
                && (*tie == Tie::Own || self.sought.kind != Kind::Number)
        };
        matches!(self.sought.kind, Kind::Date | Kind::Time | Kind::Number)
            && !self.field.in_list
            && self.contenders().iter().any(is_proposed)
    }
}
