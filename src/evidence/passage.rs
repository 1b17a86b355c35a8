//! A part of a message with all that it mentions, each read on first use.

use std::cell::OnceCell;

use super::dialogue::correction;
use super::kinds::day::Day;
use super::kinds::known::{self, Entry};
use super::kinds::numeral::Reader;
use super::kinds::quantity::{self, Quantity};
use super::kinds::time::{self, Clock};
use super::kinds::{choice, code, date, name};
use super::text::{Class, Span, Text, Tongue, overlap};
use crate::contract::infer::among;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mention {
    Email,
    Url,
    Identifier,
    Date(Day),
    Time(Clock),
    Quantity(Quantity),
}

pub struct Passage {
    pub text: Text,
    /// It is part of JSON.
    pub is_data: bool,
    tongue: OnceCell<Tongue>,
    mentions: OnceCell<Vec<(Span, Mention)>>,
    known: OnceCell<Vec<(Span, &'static Entry)>>,
    concepts: OnceCell<Vec<(Span, usize)>>,
    names: OnceCell<Vec<Span>>,
    replaces: OnceCell<bool>,
}

impl Passage {
    pub fn new(raw: &str, is_data: bool) -> Self {
        Self {
            text: if is_data || raw.matches("\\n").nth(1).is_some() {
                Text::escaped(raw)
            } else {
                Text::new(raw)
            },
            is_data,
            tongue: OnceCell::new(),
            mentions: OnceCell::new(),
            known: OnceCell::new(),
            concepts: OnceCell::new(),
            names: OnceCell::new(),
            replaces: OnceCell::new(),
        }
    }

    pub fn tongue(&self) -> Tongue {
        *self.tongue.get_or_init(|| {
            if self.is_data {
                Tongue::English
            } else {
                Tongue::of(&self.text)
            }
        })
    }

    /// Somewhere in it the speaker replaces what was said.
    pub fn replaces(&self) -> bool {
        *self
            .replaces
            .get_or_init(|| correction::replaces(&self.text, 0..self.text.len()))
    }

    pub fn known(&self) -> &[(Span, &'static Entry)] {
        self.known.get_or_init(|| known::scan(&self.text))
    }

    pub fn concepts(&self) -> &[(Span, usize)] {
        self.concepts.get_or_init(|| choice::concepts(&self.text))
    }

    /// Proper names that are no part of a date, an address or an identifier.
    pub fn names(&self) -> &[Span] {
        self.names.get_or_init(|| {
            let mut names = name::proper(&self.text);
            names.retain(|name| {
                !self.mentions().iter().any(|(span, _)| {
                    span.contains(&name.start) && overlap(span, &(name.end - 1..name.end))
                })
            });
            names
        })
    }

    pub fn quantities(&self) -> impl Iterator<Item = (&Span, Quantity)> {
        self.mentions()
            .iter()
            .filter_map(|(span, mention)| match mention {
                Mention::Quantity(quantity) => Some((span, *quantity)),
                _ => None,
            })
    }

    pub fn dates(&self) -> impl Iterator<Item = (&Span, Day)> {
        self.mentions()
            .iter()
            .filter_map(|(span, mention)| match mention {
                Mention::Date(day) => Some((span, *day)),
                _ => None,
            })
    }

    pub fn times(&self) -> impl Iterator<Item = (&Span, Clock)> {
        self.mentions()
            .iter()
            .filter_map(|(span, mention)| match mention {
                Mention::Time(clock) => Some((span, *clock)),
                _ => None,
            })
    }

    /// Words belong to one mention, so the 30 of "10:30" is no number. Only a doubtful reading shares its words.
    pub fn mentions(&self) -> &[(Span, Mention)] {
        self.mentions.get_or_init(|| {
            let reader = Reader {
                text: &self.text,
                tongue: self.tongue(),
                is_data: self.is_data,
            };
            let (mut mentions, mut at) = (Vec::new(), 0);
            while at < self.text.len() {
                let found = mention_at(reader, at);
                let next = found.as_ref().map_or(at + 1, |(span, _)| span.end);
                let also_counts = match &found {
                    Some((_, Mention::Time(clock))) => {
                        // "A table for 4 tonight."
                        let may_count = next == at + 1 && among!(self.text.back(at, 1), "for of");
                        clock.bare || may_count || self.text.word(at + 1).starts_with('h')
                    }
                    Some((span, Mention::Identifier)) => has_unit_symbol(&self.text, span),
                    Some((
                        _,
                        Mention::Date(
                            Day::Ahead(_)
                            | Day::MonthsAhead(_)
                            | Day::OfMonth {
                                months_ahead: None, ..
                            },
                        ),
                    )) => true,
                    _ => false,
                };
                let counted = (at..next)
                    .take(2)
                    .filter(|_| also_counts)
                    .find_map(|at| quantity::read(reader, at));
                mentions.extend(found);
                mentions
                    .extend(counted.map(|(span, quantity)| (span, Mention::Quantity(quantity))));
                at = next;
            }
            share_years(&mut mentions);
            mentions
        })
    }
}

/// "40mg", "2.5kW" and "x3" are amounts as well, where "14A" and "7f3e" are not.
fn has_unit_symbol(text: &Text, span: &Span) -> bool {
    let last = span.end - 1;
    let symbol = text.slice(&(last..span.end));
    let is_number = |at| text.is(at, Class::Digits) || text.word(at) == ".";
    span.len() == 2 && text.slice(&(span.start..last)) == "x"
        || text.is(last, Class::Word)
            && (span.start..last).all(is_number)
            && ((2..=5).contains(&symbol.len()) && symbol.contains(char::is_lowercase)
                || among!(text.word(last), "g l v w x iu")
                || matches!(symbol, "F" | "C")
                    && last == span.start + 1
                    && among!(text.word(span.end), "in to into"))
}

/// In "May 3 to May 7, 2027" the year is said once for both.
fn share_years(mentions: &mut [(Span, Mention)]) {
    for at in 1..mentions.len() {
        if let [
            (
                first,
                Mention::Date(Day::Written {
                    year: year @ None,
                    month,
                    ..
                }),
            ),
            (
                second,
                Mention::Date(Day::Written {
                    year: Some(shared),
                    month: last_month,
                    ..
                }),
            ),
        ] = &mut mentions[at - 1..=at]
            && second.start <= first.end + 3
        {
            *year = Some(*shared - i16::from(month > last_month));
        }
    }
}

fn mention_at(reader: Reader, at: usize) -> Option<(Span, Mention)> {
    let text = reader.text;
    if text.is(at, Class::Sign) {
        return None;
    }
    let runs_on = |span: &Span| {
        text.glued(span.end) && text.is_alphanumeric(span.end) && text.is_alphanumeric(span.end - 1)
    };
    // The T between a date and its time.
    if text.word(at) == "t" && text.glued(at) && text.joins(at + 2, ":") {
        return None;
    }
    let counted = || {
        let (span, quantity) = quantity::read(reader, at)?;
        // "10-12" is a range and "3-bedroom" a count; "555-0123" and "12-AB" are identifiers.
        let next = text.tokens.get(span.end + 1);
        let is_range = text.word(span.end) == "-"
            && !text.joins(span.end + 2, "-")
            && next.is_some_and(|next| {
                if next.class == Class::Digits {
                    next.end - next.start <= 3
                } else {
                    !next.capital
                }
            });
        (!runs_on(&span) && (is_range || !text.joins(span.end, "-_.")))
            .then_some((span, Mention::Quantity(quantity)))
    };
    None.or_else(|| Some((code::email(text, at)?, Mention::Email)))
        .or_else(|| Some((code::url(text, at)?, Mention::Url)))
        .or_else(|| date::read(reader, at).map(|(span, day)| (span, Mention::Date(day))))
        .or_else(|| time::read(reader, at).map(|(span, clock)| (span, Mention::Time(clock))))
        .or_else(counted)
        .or_else(|| {
            // "USD20" is an amount.
            let is_currency = text.word(at).len() == 3 && among!(text.word(at), "usd eur gbp chf");
            Some((
                code::identifier(text, at).filter(|_| !is_currency)?,
                Mention::Identifier,
            ))
        })
}
