//! What one message says about a field: the value sought, and others in its place.

mod counter;
mod rival;

use std::cell::OnceCell;

use super::correction::{
    adds, is_aside, is_example, is_former, is_moved_from, is_ruled_out, replaces, turns,
};
use super::exception::is_left_out;
use super::offer::{Uptake, uptake};
use super::tie::{Tie, Topic, tie, topic};
use crate::contract::infer::{End, Kind, Measure, among, cue, in_words};
use crate::evidence::Quote;
use crate::evidence::conversation::states_today;
use crate::evidence::field::Field;
use crate::evidence::kinds::day::Day;
use crate::evidence::kinds::known::Family;
use crate::evidence::kinds::{Fit, code};
use crate::evidence::passage::Passage;
use crate::evidence::sought::{Shape, Sought};
use crate::evidence::stance::opens_with_no;
use crate::evidence::text::{Span, is_everyday, overlap, phrases};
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
    /// It went into a call of another tool, so it may have been for that alone.
    Spent,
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
        let mut occurrences = sought.occurrences(passage, field.conversation);
        if let Shape::Choice(own) = &sought.shape
            && !occurrences.is_empty()
        {
            // "economy" in "basic economy" is another of the listed values.
            let is_paraphrased = occurrences.iter().any(|(_, fit)| *fit == Fit::Likely);
            let listed = field
                .choices()
                .iter()
                .filter(|other| is_paraphrased || own.is_part_of(other))
                .flat_map(|choice| choice.occurrences(&passage.text, &[]));
            let others: Vec<_> = listed
                .take(4 * MAX_SIGHTS)
                .filter(|found| !occurrences.contains(found))
                .collect();
            occurrences.retain(|(span, fit)| {
                !others.iter().any(|(other, _)| {
                    overlap(other, span) && (other.len() > span.len() || *fit == Fit::Likely)
                })
            });
        }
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
        let is_nobodys = |span: &Span| {
            self.role() != Role::User && !self.passage.is_data && is_example(text, span)
        };
        let meant = self
            .occurrences
            .iter()
            .rev()
            .filter(|found| !is_nobodys(&found.0))
            .take(MAX_SIGHTS);
        let sight = |(span, fit): &(Span, Fit)| {
            let is_today =
                self.sought.kind == Kind::Date && states_today(self.passage, span, self.role());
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

    /// Whether the person excepts the value from the task, if they name it at all.
    pub fn leaves_it_out(&self) -> Option<bool> {
        let (last, _) = self.occurrences.last()?;
        Some(is_left_out(
            self.field,
            self.sought.kind,
            self.passage,
            last,
        ))
    }

    fn rules_out(&self, span: &Span) -> bool {
        let (text, property, kind) = (&self.passage.text, self.field.property, self.sought.kind);
        let is_old_value = property.end == Some(End::From)
            || self.field.peers().any(|peer| {
                peer.end.is_some()
                    && peer.end != property.end
                    && self.field.value_of(peer).is_some()
                    && property.end.is_none()
            });
        let is_superseded = || {
            is_former(text, span)
                && self.field.is_alone_of_its_kind()
                && !(property.cues.iter())
                    .any(|cue| among!(cue, "old previou former current original initial"))
                && self.field.candidates(kind, self.passage).len() > 1
        };
        let is_undone = || phrases!("undo, revert, restore, roll back, put it back").occur_in(text);
        let moved = !is_old_value && (is_moved_from(text, span) || is_superseded()) && !is_undone();
        // "Order A-1182 is wrong" and "I do not want A-1182" name the order.
        let is_referred_to =
            matches!(kind, Kind::Identifier | Kind::Name | Kind::Url) || property.purpose.undoes;
        let is_negated = || {
            let before = || text.leading(span.start).take(3);
            before().take(2).any(|word| word == "not")
                && !before().any(|word| among!(word, "do does did"))
        };
        let denied = is_ruled_out(text, span)
            && (!is_referred_to
                || is_negated()
                || self.field.candidates(kind, self.passage).len() > 1);
        self.role() != Role::Tool
            && kind != Kind::Boolean
            && (moved || denied || is_left_out(self.field, kind, self.passage, span))
    }
}
