//! One value, and the places in a passage that can mean it.

mod place;
mod shape;
mod year;

use std::borrow::Cow;
use std::cell::OnceCell;

use jiff::civil::Date;
use memchr::memmem::Finder;
use serde_json::Value;

use super::Conversation;
use super::kinds::choice::Choice;
use super::kinds::day::Day;
use super::kinds::known::{self, Entry, Family};
use super::kinds::name::Name;
use super::kinds::zone::{self, Zone};
use super::kinds::{Fit, boolean, code, phone};
use super::passage::{Mention, Passage};
use super::text::{Span, Text, overlap};
use crate::contract::infer::{Kind, Measure, Property, Unit, among};

/// A longer value is compared by its opening, in bytes.
const MAX_VALUE: usize = 600;

/// Above this, a float no longer holds every integer.
const MAX_EXACT: f64 = 9e15;

pub enum Shape {
    Address,
    Link,
    Phone,
    Identifier,
    /// More than one where day and month may stand either way round.
    Date {
        dates: Vec<Date>,
        bounds: bool,
        /// The field is for a day to come.
        is_ahead: bool,
    },
    /// Minutes since midnight.
    Time(i16),
    Zone(Zone),
    Number(f64, Unit),
    Flag(bool, Box<Property>),
    Choice(Choice),
    Name(Name),
}

pub struct Sought {
    pub written: String,
    pub kind: Kind,
    pub shape: Shape,
    needle: Finder<'static>,
    /// Codes such as "de" and "IN" are looked up only for a field that takes them.
    takes_codes: bool,
    known: OnceCell<Vec<&'static Entry>>,
}

pub fn written(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => Cow::Borrowed(text.trim()),
        Value::Number(number) if number.is_f64() => {
            Cow::Owned(number.as_f64().unwrap_or_default().to_string())
        }
        other => Cow::Owned(other.to_string()),
    }
}

impl Sought {
    /// What a leaf asserts: one thing, or a date and a time.
    pub fn parts(property: &Property, value: &Value, conversation: &Conversation) -> Vec<Self> {
        if matches!(value, Value::Null | Value::Array(_) | Value::Object(_)) {
            return Vec::new();
        }
        let whole = written(value);
        let whole = &whole[..whole.floor_char_boundary(MAX_VALUE)];
        let shapes = match (value, value.as_f64()) {
            (Value::Bool(flag), _) => vec![(
                Kind::Boolean,
                Shape::Flag(*flag, Box::new(property.clone())),
            )],
            (_, Some(number)) if property.kind == Kind::Identifier || number.abs() > MAX_EXACT => {
                vec![(Kind::Identifier, Shape::Identifier)]
            }
            (_, Some(number)) => vec![(Kind::Number, Shape::Number(number, property.unit))],
            _ => shape::shapes_of_text(property, whole, conversation),
        };
        let takes_codes = matches!(property.kind, Kind::Place | Kind::Currency | Kind::Language)
            || property
                .cues
                .iter()
                .any(|cue| among!(cue, "countr stat currenc languag lang local city airport"));
        let sought = |(kind, shape)| Self {
            written: whole.to_owned(),
            needle: Finder::new(&whole.to_ascii_lowercase()).into_owned(),
            known: OnceCell::new(),
            kind,
            shape,
            takes_codes,
        };
        shapes.into_iter().map(sought).collect()
    }

    /// Whether it stands letter for letter in a text whose ASCII letters are in lower case.
    pub fn is_spelt_in(&self, lower: &str) -> bool {
        let (bytes, needle) = (lower.as_bytes(), self.needle.needle());
        let runs_on = |own: Option<&u8>, beside: Option<&u8>| {
            own.zip(beside).is_some_and(|(own, beside)| {
                own.is_ascii_alphanumeric() && beside.is_ascii_alphanumeric()
            })
        };
        let ends_date = |next: Option<&u8>| self.kind == Kind::Date && next == Some(&b't');
        self.needle.find_iter(bytes).any(|at| {
            let next = bytes.get(at + needle.len());
            !runs_on(needle.first(), bytes.get(at.wrapping_sub(1)))
                && (!runs_on(needle.last(), next) || ends_date(next))
        })
    }

    /// A quick test of a tool's result, which writes values plainly and can be long.
    pub fn may_be_reported_in(&self, lower: &str) -> bool {
        let holds =
            |piece: &str| memchr::memmem::find(lower.as_bytes(), piece.as_bytes()).is_some();
        let value = self.written.to_ascii_lowercase();
        let opening = value
            .split(|sign: char| !sign.is_ascii_alphanumeric())
            .find(|run| run.len() > 1)
            .unwrap_or("");
        match &self.shape {
            Shape::Flag(_, property) => property.cues.iter().any(|cue| holds(cue)),
            Shape::Date { dates, .. } => {
                dates.iter().any(|date| holds(&date.day().to_string()))
                    || holds("day")
                    || holds("tomorrow")
            }
            Shape::Number(_, unit) if unit.size.is_none() => {
                holds(&opening[opening.len().saturating_sub(3)..])
            }
            Shape::Address | Shape::Link => holds(opening) || opening.starts_with("http"),
            Shape::Name(_) | Shape::Choice(_)
                if value.is_ascii() && lower.is_ascii() && self.known().is_empty() =>
            {
                holds(&opening[..opening.len().min(4)]) || holds("\\u")
            }
            _ => true,
        }
    }

    /// The places, currencies or languages that it can stand for.
    pub fn known(&self) -> &[&'static Entry] {
        self.known.get_or_init(|| {
            let text = Text::new(&self.written);
            let compact = match &self.shape {
                _ if text.word(1) == "-" && text.word(0).len() == 2 && self.kind != Kind::Place => {
                    text.word(0).to_owned()
                }
                Shape::Name(name) => name.head.clone(),
                Shape::Choice(_) => text.compact(0..text.len()),
                _ => return Vec::new(),
            };
            let mut entries = if self.takes_codes || compact.len() > 3 {
                known::lookup(&compact)
            } else {
                Vec::new()
            };
            entries.retain(|entry| match self.kind {
                Kind::Currency => entry.family == Family::Currency,
                Kind::Language => entry.family == Family::Language,
                Kind::Place => {
                    matches!(entry.family, Family::City | Family::State | Family::Country)
                }
                Kind::Person => false,
                _ => entry.family != Family::Zone,
            });
            entries
        })
    }

    pub fn occurrences(&self, passage: &Passage, conversation: &Conversation) -> Vec<(Span, Fit)> {
        let text = &passage.text;
        let same = |spans: Vec<Span>| spans.into_iter().map(|span| (span, Fit::Same)).collect();
        let mut found: Vec<(Span, Fit)> = match &self.shape {
            Shape::Address => return same(code::addresses(text, &Text::new(&self.written))),
            Shape::Link => return same(code::links(text, &self.written)),
            Shape::Identifier => return same(self.as_identifier(passage)),
            Shape::Flag(flag, property) => {
                let agreeing = boolean::statements(text, property)
                    .into_iter()
                    .filter(|(_, said)| said == flag);
                return agreeing.map(|(span, _)| (span, Fit::Same)).collect();
            }
            Shape::Number(wanted, unit) => return as_number(passage, *wanted, *unit),
            Shape::Phone => same(
                phone::all(text)
                    .into_iter()
                    .filter(|span| phone::same(text.slice(span), &self.written))
                    .collect(),
            ),
            Shape::Date {
                dates,
                bounds,
                is_ahead,
            } => {
                let fit = |span: &Span, day: Day| {
                    dates
                        .iter()
                        .filter_map(|date| {
                            let by_day = day.fit(*date, *bounds, || conversation.today())?;
                            match day {
                                Day::Written { year: None, .. } => {
                                    year::fit(*date, by_day, *is_ahead, (text, span), conversation)
                                }
                                _ => Some(by_day),
                            }
                        })
                        .max()
                };
                passage
                    .dates()
                    .filter_map(|(span, day)| Some((span.clone(), fit(span, day)?)))
                    .collect()
            }
            Shape::Time(minutes) => same(
                passage
                    .times()
                    .filter(|(_, clock)| clock.can_be(*minutes))
                    .map(|(span, _)| span.clone())
                    .collect(),
            ),
            Shape::Zone(zone) => place::as_zone(passage, zone, conversation),
            Shape::Choice(choice) => {
                self.with_aliases(passage, choice.occurrences(text, passage.concepts()))
            }
            Shape::Name(name) => {
                self.with_aliases(passage, name.occurrences(text, || passage.names().to_vec()))
            }
        };
        // Exact words always count, unless they were read as part of something else.
        if found.is_empty()
            && !matches!(self.shape, Shape::Name(_) | Shape::Choice(_))
            && self.is_spelt_in(&text.raw.to_ascii_lowercase())
        {
            let is_part = |span: &Span| {
                passage.mentions().iter().any(|(other, _)| {
                    overlap(span, other) && (other.start < span.start || other.end > span.end)
                }) || self.kind == Kind::TimeZone
                    && zone::offset_at(text, span.start, false)
                        .is_some_and(|(other, _)| other != *span)
                    || self.kind == Kind::Phone
                        && phone::all(text).iter().any(|other| overlap(span, other))
            };
            found = same(
                code::addresses(text, &Text::new(&self.written))
                    .into_iter()
                    .filter(|span| !is_part(span))
                    .collect(),
            );
        }
        found
    }

    fn as_identifier(&self, passage: &Passage) -> Vec<Span> {
        let mut spans = code::occurrences(&passage.text, &Text::new(&self.written));
        if let Ok(number) = self.written.parse::<u32>() {
            // Not the 15 of "January 15" or of "15 minutes"; but "order twelve" is order 12.
            let is_other = |span: &Span| {
                passage.mentions().iter().any(|(other, mention)| {
                    overlap(span, other) && other != span && !matches!(mention, Mention::Url | Mention::Identifier | Mention::Quantity(_) if number >= 100)
                })
            };
            spans.retain(|span| !is_other(span));
            let spelt = passage.quantities().filter(|(span, said)| {
                said.value == f64::from(number)
                    && said.unit.is_none()
                    && !passage.text.word(span.start).starts_with('0')
            });
            spans.extend(
                spelt
                    .map(|(span, _)| span.clone())
                    .filter(|_| spans.is_empty() && !self.written.starts_with('0'))
                    .collect::<Vec<_>>(),
            );
        }
        spans
    }
}

fn as_number(passage: &Passage, wanted: f64, unit: Unit) -> Vec<(Span, Fit)> {
    let counted = passage
        .quantities()
        .filter_map(|(span, said)| Some((span.clone(), said.fit(wanted, unit)?)));
    let mut found: Vec<_> = counted.collect();
    if unit.measure == Measure::Calendar {
        let has = |parts: &[i16]| parts.iter().any(|part| f64::from(*part) == wanted);
        let in_date = passage.dates().filter(|(_, day)| match *day {
            Day::Written {
                year, month, day, ..
            } => has(&[year.unwrap_or(day), month, day]),
            Day::OfMonth { day, .. } => has(&[day]),
            _ => false,
        });
        let in_time = passage
            .times()
            .filter(|(_, clock)| has(&[clock.minutes / 60, clock.minutes % 60]));
        found.extend(
            in_date
                .map(|(span, _)| span)
                .chain(in_time.map(|(span, _)| span))
                .map(|span| (span.clone(), Fit::Same)),
        );
    }
    found
}
