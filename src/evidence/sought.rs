//! One value, and the places in a passage that can mean it.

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
            _ => shapes_of_text(property, whole, conversation),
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
            Shape::Date { dates, bounds } => {
                let fit = |day: Day| {
                    dates
                        .iter()
                        .filter_map(|date| day.fit(*date, *bounds, || conversation.today()))
                        .max()
                };
                passage
                    .dates()
                    .filter_map(|(span, day)| Some((span.clone(), fit(day)?)))
                    .collect()
            }
            Shape::Time(minutes) => same(
                passage
                    .times()
                    .filter(|(_, clock)| clock.can_be(*minutes))
                    .map(|(span, _)| span.clone())
                    .collect(),
            ),
            Shape::Zone(zone) => as_zone(passage, zone, conversation),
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

    /// Adds other names of the same place, and drops those that belong to another: York is not New York.
    fn with_aliases(&self, passage: &Passage, mut found: Vec<(Span, Fit)>) -> Vec<(Span, Fit)> {
        let (text, ours) = (&passage.text, self.known());
        if ours.is_empty() && (self.kind != Kind::Place || found.is_empty()) {
            return found;
        }
        let is_ours = |span: &Span| {
            passage
                .known()
                .iter()
                .any(|(named, entry)| named == span && ours.contains(entry))
        };
        found.retain(|(span, _)| {
            let mut covering = passage
                .known()
                .iter()
                .filter(|(named, _)| named.start <= span.start && span.end <= named.end);
            !covering.any(|(named, _)| !is_ours(named) && (named != span || !ours.is_empty()))
        });
        let code = self.written.to_lowercase();
        for (span, entry) in passage
            .known()
            .iter()
            .filter(|(_, entry)| ours.contains(entry))
        {
            let is_other_airport = entry.airports.contains(&code)
                && entry
                    .airports
                    .iter()
                    .any(|said| *said != code && said == text.word(span.start));
            if !is_other_airport {
                found.retain(|(other, fit)| {
                    *fit == Fit::Same && other != span || !overlap(other, span)
                });
                found.push((span.clone(), Fit::Same));
            }
        }
        if let Shape::Name(name) = &self.shape {
            found.retain(|(span, _)| !names_another_region(passage, span, &name.qualifier));
        }
        found
    }
}

/// "Portland, Maine" is not "Portland, OR".
fn names_another_region(passage: &Passage, place: &Span, qualifier: &str) -> bool {
    let next = place.end + usize::from(passage.text.word(place.end) == ",");
    let is_region = |entry: &&Entry| matches!(entry.family, Family::State | Family::Country);
    let said: Vec<_> = passage
        .known()
        .iter()
        .filter(|(span, _)| span.start == next)
        .map(|(_, entry)| *entry)
        .filter(is_region)
        .collect();
    let ours: Vec<_> = known::lookup(qualifier)
        .into_iter()
        .filter(is_region)
        .collect();
    let agree = |one: &Entry, other: &Entry| {
        one == other || one.family != other.family && one.country == other.country
    };
    !said.is_empty()
        && !ours.is_empty()
        && !said
            .iter()
            .any(|one| ours.iter().any(|other| agree(one, other)))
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

fn as_zone(passage: &Passage, zone: &Zone, conversation: &Conversation) -> Vec<(Span, Fit)> {
    let text = &passage.text;
    let offsets: Vec<_> = (0..text.len())
        .filter_map(|at| zone::offset_at(text, at, false))
        .collect();
    let places = passage
        .known()
        .iter()
        .filter(|(span, _)| !offsets.iter().any(|(offset, _)| overlap(span, offset)));
    let mut found: Vec<_> = places
        .filter_map(|(span, place)| {
            Some((span.clone(), zone.fit_of_place(place, conversation.now)?))
        })
        .collect();
    found.extend(
        offsets
            .into_iter()
            .filter_map(|(span, minutes)| Some((span, zone.fit_of_offset(minutes)?))),
    );
    found
}

/// A string is what it looks like, where that is plain, and otherwise what its field holds.
fn shapes_of_text(
    property: &Property,
    value: &str,
    conversation: &Conversation,
) -> Vec<(Kind, Shape)> {
    let passage = Passage::new(value, false);
    let (text, kind) = (&passage.text, property.kind);
    let is_whole = |span: &Span| *span == (0..text.len());
    let is_temporal = matches!(kind, Kind::Date | Kind::Time | Kind::DateTime);
    let date = |dates| {
        (
            Kind::Date,
            Shape::Date {
                dates,
                bounds: property.end.is_some(),
            },
        )
    };
    let only = match passage.mentions() {
        [(span, Mention::Date(day)), rest @ ..]
            if span.start == 0
                && kind != Kind::Identifier
                && !day.absolute().is_empty()
                && (is_whole(span) || is_temporal || text.word(span.end) == "t") =>
        {
            // The first and last minute of a day only say which day.
            let time = rest.iter().find_map(|(_, mention)| match mention {
                Mention::Time(clock) => Some(clock.minutes),
                _ => None,
            });
            let time = time
                .filter(|minutes| !matches!(minutes, 0 | 1439))
                .map(|minutes| (Kind::Time, Shape::Time(minutes)));
            return [date(day.absolute())].into_iter().chain(time).collect();
        }
        [(span, Mention::Date(day))]
            if is_whole(span)
                && (is_temporal || kind == Kind::Choice)
                && !matches!(day, Day::Within(_)) =>
        {
            date(
                conversation
                    .today()
                    .dates
                    .iter()
                    .flat_map(|today| day.readings(*today))
                    .collect(),
            )
        }
        [(span, Mention::Time(clock)), ..]
            if span.start == 0
                && (is_temporal
                    || is_whole(span)
                        && !matches!(kind, Kind::Number | Kind::Identifier)
                        && value.contains(':')) =>
        {
            (Kind::Time, Shape::Time(clock.minutes))
        }
        _ if kind == Kind::TimeZone
            || zone::name_at(text, 0)
                .is_some_and(|span| is_whole(&span) && text.word(0).len() > 3) =>
        {
            (
                Kind::TimeZone,
                Shape::Zone(Zone::new(text, conversation.now)),
            )
        }
        [(span, Mention::Email)] if is_whole(span) => (Kind::Email, Shape::Address),
        [(span, Mention::Url)] if span.start == 0 => (Kind::Url, Shape::Link),
        _ if kind == Kind::Email => (kind, Shape::Address),
        _ if kind == Kind::Url => (kind, Shape::Link),
        _ if kind == Kind::Phone
            || text.word(0) == "+" && phone::all(text).first().is_some_and(is_whole) =>
        {
            (Kind::Phone, Shape::Phone)
        }
        _ if kind == Kind::Date
            && let Ok(packed) = Date::strptime("%Y%m%d", value) =>
        {
            date(vec![packed])
        }
        _ if kind == Kind::Identifier => (kind, Shape::Identifier),
        [(span, Mention::Quantity(number))]
            if is_whole(span)
                && number.value.abs() < MAX_EXACT
                && !number.ordinal
                && (kind == Kind::Number
                    || value.starts_with(|first: char| !first.is_alphabetic())) =>
        {
            (
                Kind::Number,
                Shape::Number(number.value, number.unit.unwrap_or(property.unit)),
            )
        }
        _ if matches!(kind, Kind::Choice | Kind::Category) => {
            (kind, Shape::Choice(Choice::new(value)))
        }
        [(span, Mention::Identifier | Mention::Quantity(_))]
            if is_whole(span) && value.contains(char::is_numeric) =>
        {
            (Kind::Identifier, Shape::Identifier)
        }
        _ => {
            let kind = if matches!(
                kind,
                Kind::Place | Kind::Person | Kind::Currency | Kind::Language
            ) {
                kind
            } else {
                Kind::Name
            };
            (kind, Shape::Name(Name::new(text, kind)))
        }
    };
    vec![only]
}
