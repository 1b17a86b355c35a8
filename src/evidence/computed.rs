//! Values that follow from what was said by a small calculation.

use jiff::civil::Date;

use super::field::Field;
use super::kinds::day::{Day, days_between};
use super::kinds::known::Family;
use super::kinds::quantity::{Quantity, close};
use super::kinds::zone;
use super::passage::Passage;
use super::sought::{Shape, Sought};
use super::text::{Text, Tongue, phrases};
use crate::contract::infer::{End, Kind, Measure, Unit, among, split};
use crate::wire::Role;

/// Only so many of the newest numbers, dates and times are combined.
const MAX_OPERANDS: usize = 12;

pub fn why(field: &Field, sought: &Sought) -> Option<&'static str> {
    let recent = |wanted: fn(Role) -> bool| {
        field
            .conversation
            .recent(move |role| wanted(role) && field.may_come_from(role))
            .map(|(_, passage)| passage)
    };
    if !matches!(
        sought.kind,
        Kind::Number | Kind::Date | Kind::Time | Kind::Identifier
    ) {
        return None;
    }
    let sums = Sums {
        field,
        spoken: recent(|role| role == Role::User).collect(),
        reported: recent(|role| role == Role::Tool).take(4).collect(),
    };
    let follows = match &sought.shape {
        Shape::Number(number, unit) => sums.number(*number, *unit) || sums.is_described(sought),
        Shape::Date { dates, .. } => dates.iter().any(|date| sums.date(*date)),
        Shape::Time(minutes) => sums.time(*minutes, &sought.written),
        _ => sums.is_described(sought),
    };
    follows.then_some("it seems to be worked out from what was said")
}

struct Sums<'s> {
    field: &'s Field<'s>,
    spoken: Vec<&'s Passage>,
    reported: Vec<&'s Passage>,
}

impl Sums<'_> {
    fn says(&self, phrases: &super::text::Phrases) -> bool {
        self.spoken
            .iter()
            .any(|passage| phrases.occur_in(&passage.text))
    }

    fn quantities(&self) -> impl Iterator<Item = Quantity> {
        self.spoken
            .iter()
            .flat_map(|passage| passage.quantities())
            .map(|(_, quantity)| quantity)
            .take(MAX_OPERANDS)
    }

    /// In seconds.
    fn durations(&self) -> impl Iterator<Item = f64> {
        self.quantities()
            .filter(|said| said.measure() == Some(Measure::Duration))
            .filter_map(|said| said.size())
    }

    fn dates(&self, passages: &[&Passage]) -> Vec<Date> {
        let days = passages
            .iter()
            .flat_map(|passage| passage.dates())
            .take(4 * MAX_OPERANDS);
        days.flat_map(|(_, day)| {
            self.field
                .conversation
                .today()
                .dates
                .iter()
                .flat_map(move |today| day.readings(*today))
        })
        .collect()
    }

    fn minutes(&self) -> Vec<i16> {
        let clocks = self
            .spoken
            .iter()
            .flat_map(|passage| passage.times())
            .take(MAX_OPERANDS);
        clocks
            .flat_map(|(_, clock)| {
                [
                    clock.minutes,
                    (clock.minutes + if clock.either_half { 720 } else { 0 }) % 1440,
                ]
            })
            .collect()
    }

    fn number(&self, wanted: f64, unit: Unit) -> bool {
        let has_date = || {
            self.spoken
                .iter()
                .any(|passage| passage.dates().next().is_some() || passage.times().next().is_some())
        };
        let by_measure = match unit.measure {
            Measure::Duration => self.spans(wanted, unit),
            Measure::People => self.party_sizes().contains(&wanted),
            Measure::Count => {
                wanted == 1.0
                    && self
                        .spoken
                        .iter()
                        .take(2)
                        .any(|passage| self.names_one_thing(passage))
            }
            Measure::Timestamp => {
                has_date()
                    || self.durations().next().is_some()
                    || self.says(phrases!("now, last, past"))
            }
            Measure::Calendar => self
                .spoken
                .iter()
                .flat_map(|passage| passage.dates())
                .any(|(_, day)| !matches!(day, Day::Written { year: Some(_), .. })),
            Measure::Coordinate => {
                self.spoken
                    .iter()
                    .any(|passage| !passage.names().is_empty())
                    && !self.quantities().any(|said| said.value.fract() != 0.0)
            }
            _ => false,
        };
        by_measure || self.by_arithmetic(wanted, unit)
    }

    /// The nights between two dates, or the minutes between two times.
    fn spans(&self, wanted: f64, unit: Unit) -> bool {
        let (dates, minutes) = (self.dates(&self.spoken), self.minutes());
        let days = wanted * unit.size.unwrap_or(Unit::DAY) / Unit::DAY;
        let is_range = self.says(phrases!("until, till, through, check out, checking out, checkout, between, return, back, leave, leaving"))
            || self.spoken.iter().any(|passage| passage.dates().count() > 1);
        let apart = |from: &Date, to: &Date| {
            from < to
                && [0, 1]
                    .iter()
                    .any(|last| f64::from(days_between(*from, *to) + last) == days)
        };
        let seconds = wanted * unit.size.unwrap_or(60.0);
        is_range
            && dates
                .iter()
                .any(|from| dates.iter().any(|to| apart(from, to)))
            || minutes.iter().any(|from| {
                minutes
                    .iter()
                    .any(|to| to > from && f64::from(to - from) * 60.0 == seconds)
            })
            || days == 2.0 && self.says(phrases!("the weekend"))
            || days == 1.0 && self.says(phrases!("overnight, the night, all day, whole day"))
    }

    /// "just me" is one, "my wife and I" two, "me and 3 friends" four.
    fn party_sizes(&self) -> Vec<f64> {
        let is_companion = |word: &str| {
            among!(
                word,
                "wife husband partner friend girlfriend boyfriend son daughter mother mom mum father dad sister brother colleague boss date spouse"
            )
        };
        let size = |passage: &&Passage| {
            let text = &passage.text;
            let people = passage
                .quantities()
                .filter(|(_, said)| said.measure() == Some(Measure::People) && !said.implied);
            let counted: f64 = people.map(|(_, said)| said.value).sum();
            let named = (0..text.len())
                .filter(|at| among!(text.back(*at, 1), "my a her his their and"))
                .map(|at| match text.word(at) {
                    "parents" => 2.0,
                    word => f64::from(u8::from(is_companion(word))),
                });
            let others = counted + named.sum::<f64>();
            let alone = phrases!(
                "just me, only me, myself, alone, solo, on my own, just for me, only for me"
            )
            .occur_in(text);
            let joins = others > counted
                || phrases!("me and, and me, and i, and myself, with, plus").occur_in(text);
            [
                (alone || others > 0.0 && joins).then_some(others + 1.0),
                (others > 0.0).then_some(others),
            ]
        };
        self.spoken.iter().flat_map(size).flatten().collect()
    }

    /// "a burger", where the call says what is wanted.
    fn names_one_thing(&self, passage: &Passage) -> bool {
        let is_single = |span: &super::text::Span| {
            passage
                .text
                .leading(span.start)
                .take(2)
                .any(|word| among!(word, "a an"))
        };
        self.field.claimed(passage).iter().any(is_single)
    }

    fn by_arithmetic(&self, wanted: f64, unit: Unit) -> bool {
        let cues = phrases!(
            "plus, minus, more, less, fewer, extra, another, each, per, apiece, total, sum, times, split, divided, older, younger, off,
             %, percent, half, double, twice, triple, add, increase, decrease, reduce, raise, lower, +, *, x, both, rest, remaining, 大, 小"
        );
        let Some(cued) = self
            .spoken
            .iter()
            .take(3)
            .find(|passage| cues.occur_in(&passage.text))
        else {
            return false;
        };
        let suits = |said: &Quantity| {
            said.measure().is_none_or(|measure| {
                measure == unit.measure
                    || unit.measure == Measure::Unknown
                    || unit.measure == Measure::Age
            })
        };
        let reported = self
            .reported
            .iter()
            .flat_map(|passage| passage.quantities())
            .map(|(_, said)| said)
            .take(4 * MAX_OPERANDS);
        let bases = self
            .quantities()
            .chain(reported.filter(|said| said.value >= 10.0))
            .filter(suits);
        let worded = [
            (phrases!("half"), 0.5),
            (phrases!("double, twice"), 2.0),
            (phrases!("triple"), 3.0),
        ];
        let factors: Vec<_> = worded
            .iter()
            .filter(|(words, _)| words.occur_in(&cued.text))
            .map(|(_, factor)| *factor)
            .collect();
        let is_it = |result: f64| {
            close(result, wanted) || wanted.fract() != 0.0 && (result - wanted).abs() < 0.006
        };
        let combines = |base: Quantity| {
            let one = base.in_unit(unit);
            let with = |said: Quantity| {
                let other = said.in_unit(unit);
                match said.measure() {
                    Some(Measure::Percent) => [other, 100.0 + other, 100.0 - other]
                        .iter()
                        .any(|share| is_it(one * share / 100.0)),
                    _ if said == base => false,
                    _ => {
                        suits(&said) && (is_it(one + other) || is_it(one - other))
                            || other > 1.0 && (is_it(one * other) || is_it(one / other))
                    }
                }
            };
            factors.iter().any(|factor| is_it(one * factor))
                || cued
                    .quantities()
                    .take(MAX_OPERANDS)
                    .any(|(_, said)| with(said))
        };
        bases.into_iter().any(combines)
    }

    /// The description has a legend such as "1 for cleaning, 2 for ironing", and the person used this entry's words.
    fn is_described(&self, sought: &Sought) -> bool {
        let legend = Text::new(self.field.property.description.as_deref().unwrap_or(""));
        let entry = |at: usize| {
            legend
                .words(at + 2..legend.len().min(at + 6))
                .take_while(|word| !word.starts_with(char::is_numeric))
                .filter(|word| !super::text::is_everyday(word))
        };
        let mut entries = (0..legend.len()).filter(|at| {
            legend.word(*at) == sought.written
                && among!(legend.word(at + 1), "for = : represents means is - (")
        });
        entries.any(|at| {
            self.spoken.iter().any(|passage| {
                passage.tongue() != Tongue::English
                    || entry(at).next().is_some_and(|word| {
                        passage.text.all_words().any(|said| {
                            said.get(..5).unwrap_or(said) == word.get(..5).unwrap_or(word)
                        })
                    })
            })
        })
    }

    fn date(&self, wanted: Date) -> bool {
        let mut anchors = self.dates(&self.spoken);
        let counts_on = phrases!(
            "next day, following day, day after, day before, day later, day earlier, previous day, overnight, one night"
        );
        let shifts = self.says(phrases!("later, earlier, after, before, back, forward, postpone, delay, push, extend, following, next day, same day"));
        if shifts {
            anchors.extend(self.dates(&self.reported));
        }
        let end = self.field.property.end;
        let looks_back = self.says(phrases!("last, past, previous, since, so far"));
        let today = &self.field.conversation.today().dates;
        if end.is_some() && looks_back {
            anchors.extend(today);
        }
        let mut gaps: Vec<i32> = self
            .durations()
            .filter(|_| shifts || end == Some(End::To) || end.is_some() && looks_back)
            .map(|seconds| (seconds / Unit::DAY) as i32)
            .filter(|days| *days > 0)
            .collect();
        gaps.extend(self.says(counts_on).then_some(1));
        gaps.extend(
            self.says(phrases!("same day next week, week after, following week"))
                .then_some(7),
        );
        let is_gap = |anchor: &Date| {
            let days = days_between(*anchor, wanted);
            gaps.iter().any(|gap| {
                days == *gap
                    || days == -gap && (shifts || looks_back)
                    || days == gap - 1 && days > 0 && end.is_some()
                    || *gap >= 30 && (days.abs() - gap).abs() <= gap / 30 + 1
            })
        };
        // "the 8th" and "Friday" may count from another date than today's.
        let in_context = |day: Day| match day {
            Day::OfMonth {
                day,
                months_ahead: None,
            } => {
                day == i16::from(wanted.day())
                    && self
                        .written_dates()
                        .any(|anchor| (-31..=31).contains(&days_between(anchor, wanted)))
            }
            Day::Weekday { from_monday, .. } => {
                from_monday == i16::from(wanted.weekday().to_monday_zero_offset())
                    && (shifts || end == Some(End::To))
                    && anchors
                        .iter()
                        .any(|anchor| (1..=7).contains(&days_between(*anchor, wanted)))
            }
            _ => false,
        };
        let bounds_a_year = end.is_some()
            && matches!((wanted.month(), wanted.day()), (1, 1) | (12, 31))
            && self
                .quantities()
                .any(|said| said.value == f64::from(wanted.year()));
        let is_now = today.contains(&wanted)
            && (end == Some(End::To) && looks_back
                || self.is_urgent()
                || self.field.property.kind == Kind::DateTime
                    && !self.minutes().is_empty()
                    && anchors.is_empty()
                    && !self.field.subject.written);
        anchors.iter().any(is_gap)
            || bounds_a_year
            || is_now
            || self
                .spoken
                .iter()
                .flat_map(|passage| passage.dates())
                .any(|(_, day)| in_context(day))
    }

    fn written_dates(&self) -> impl Iterator<Item = Date> {
        let days = self
            .spoken
            .iter()
            .chain(&self.reported)
            .flat_map(|passage| passage.dates())
            .map(|(_, day)| day);
        let today = self.field.conversation.today().dates.first().copied();
        days.filter(|day| matches!(day, Day::Written { .. }))
            .filter_map(move |day| day.readings(today?).first().copied())
    }

    /// "right now" and "in two hours" count from the clock.
    fn is_urgent(&self) -> bool {
        let counts_hours = |passage: &Passage| {
            passage.quantities().any(|(span, said)| {
                passage.text.back(span.start, 1) == "in"
                    && said.measure() == Some(Measure::Duration)
                    && said.size() < Some(Unit::DAY)
            })
        };
        let at_once = phrases!("right now, right away, immediately, asap, from now, starting now");
        self.spoken.iter().take(2).any(|passage| {
            counts_hours(passage)
                || at_once.occur_in(&passage.text)
                    && !passage.text.all_words().any(|word| word == "not")
        })
    }

    fn time(&self, wanted: i16, written: &str) -> bool {
        let said = self.minutes();
        let shifts = self.field.property.end == Some(End::To)
            || self.says(phrases!("later, earlier, after, before, back, push, delay"));
        let is_gap = |from: &i16| {
            shifts
                && self
                    .durations()
                    .any(|seconds| f64::from((wanted - from).abs()) * 60.0 == seconds)
        };
        // The model may have converted to UTC, or between two zones.
        let names_a_zone = self
            .field
            .conversation
            .recent(|role| matches!(role, Role::User | Role::System))
            .any(|(_, passage)| {
                let text = &passage.text;
                passage.known().iter().any(|(span, entry)| {
                    entry.family == Family::Zone || text.word(span.end) == "time"
                }) || (0..text.len()).any(|at| zone::name_at(text, at).is_some())
            });
        let is_universal = written.ends_with(['Z', 'z'])
            || written.ends_with("+00:00")
            || split(self.field.property.description.as_deref().unwrap_or(""))
                .iter()
                .any(|word| word == "utc");
        said.iter().any(is_gap)
            || names_a_zone && is_universal && said.iter().any(|from| (wanted - from) % 30 == 0)
            || self.is_urgent()
    }
}
