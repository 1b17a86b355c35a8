//! Checks the arithmetic by which a model claims to have got a number, a date or a time.
//!
//! Given enough operands, any number is some sum of them. So each quoted figure is used once, a
//! unit's factor may only scale, and an amount must make sense as money.

use jiff::civil::{Date, DateTime, Time};
use jiff::{SignedDuration, Span};

use super::case::Case;
use super::claim::Quote;
use crate::evidence::Location;
use crate::evidence::classify::intent::{Intent, opening_intent};
use crate::evidence::compare::argument::{Shape, minutes_of};
use crate::evidence::compare::number::close;
use crate::evidence::extract::{Marks, Typed};
use crate::text::{Measure, Unit, lexicon};
use crate::wire::Role;

const LONGEST: usize = 200;
const MAX_OPERANDS: usize = 12;
/// A date moved by more lengths of time than this could be any date.
const MAX_OPERANDS_OF_A_DATE: usize = 3;
const FACTORS: [f64; 9] = [7.0, 12.0, 24.0, 30.0, 60.0, 100.0, 1000.0, 1024.0, 3600.0];

#[derive(Clone, Copy)]
enum Term {
    /// Its unit is `Unknown` where it can be anything.
    Number(f64, Unit),
    /// A time of day by itself lies on `Date::ZERO`.
    Moment(DateTime),
}

struct Evaluator<'a> {
    case: &'a Case<'a>,
    rest: &'a str,
    /// The quoted numbers that are still to be used. A constant has no place.
    figures: Vec<(f64, Unit, Option<Location>)>,
    moments: Vec<(Typed, Location)>,
    /// Numbers that may only multiply or divide, each once.
    factors: Vec<f64>,
    operands: usize,
    first_used: Option<Location>,
}

/// Where the sum's first operand stands, if the sum is sound and yields the value.
pub fn check(case: &Case, sum: &str, quotes: &[Quote]) -> Option<Location> {
    let sum = Some(sum)
        .filter(|sum| sum.len() <= LONGEST)?
        .split('=')
        .next()?
        .to_lowercase();
    let sum = sum
        .replace(" x ", "*")
        .replace('×', "*")
        .replace('÷', "/")
        .replace('−', "-");
    let sum = sum
        .replace("round", "")
        .replace(", 2)", ")")
        .replace([',', '$', '€', '£'], "");
    let mut evaluator = Evaluator::new(case, &sum);
    quotes.iter().for_each(|quote| evaluator.add(quote));
    let result = evaluator
        .sum()
        .filter(|_| evaluator.rest.trim().is_empty())?;
    let is_short = (2..=MAX_OPERANDS_OF_A_DATE).contains(&evaluator.operands);
    let argument = case.argument;
    let yields = |shape: &Shape| match (shape, result) {
        (Shape::Date(days), Term::Moment(moment)) => is_short && days.contains(&moment.date()),
        (Shape::Time(minutes), Term::Moment(moment)) => {
            is_short && minutes_of(moment.time()) == *minutes
        }
        (Shape::Number(wanted, unit), Term::Number(number, own)) => {
            let decimals = argument
                .written
                .split_once('.')
                .map_or(0, |(_, digits)| digits.len().min(9));
            let step = 0.1_f64.powi(decimals as i32);
            // Money is rounded to the nearest step, unless that step is the smallest coin.
            let slack = if argument.is_money() && decimals < 2 {
                0.5001 * step
            } else {
                0.9999 * step
            };
            let may_fill =
                !argument.is_money() || matches!(own.measure, Measure::Money | Measure::Unknown);
            may_fill
                && [number, convert(number, own, *unit)]
                    .iter()
                    .any(|got| (got - wanted).abs() <= slack)
        }
        _ => false,
    };
    let shape = argument.local.as_ref().unwrap_or(&argument.shape);
    evaluator.first_used.filter(|_| yields(shape))
}

fn convert(number: f64, from: Unit, to: Unit) -> f64 {
    let sizes = from
        .size()
        .zip(to.size())
        .filter(|_| from.measure == to.measure);
    sizes.map_or(number, |(from, to)| number * from / to)
}

impl<'a> Evaluator<'a> {
    fn new(case: &'a Case<'a>, rest: &'a str) -> Self {
        let count = Unit::of(Measure::Count);
        let lengths = case
            .inquiry
            .list_lengths()
            .map(|length| (length as f64, count, None));
        let factors = match case.argument.shape {
            Shape::Number(_, unit) if unit.measure != Measure::Money && unit.size().is_some() => {
                FACTORS.to_vec()
            }
            Shape::Number(_, unit) if unit.size() == Some(0.01) => vec![100.0],
            _ => Vec::new(),
        };
        Self {
            case,
            rest,
            figures: lengths.collect(),
            moments: Vec::new(),
            factors,
            operands: 0,
            first_used: None,
        }
    }

    /// Takes in the figures of a quote. The model's own words count only once the person has agreed to them.
    fn add(&mut self, (message, bytes): &Quote) {
        let reply = self.case.conversation.reply_to(message.at);
        if message.role == Role::Assistant
            && reply.is_none_or(|reply| opening_intent(reply.text) != Intent::Agrees)
        {
            return;
        }
        let is_known = |figures: &[(f64, Unit, Option<Location>)], at: &Location| {
            figures.iter().any(|known| known.2.as_ref() == Some(at))
        };
        for at in message
            .words_in(bytes)
            .filter(|_| message.role == Role::User)
        {
            let (word, place) = (
                message.word(at),
                message.locate(message.bytes_of(&(at..at + 1))),
            );
            if let Some(row) = lexicon!("shares").row(word) {
                self.factors
                    .extend([row as f64 + 2.0, 1.0 / (row as f64 + 2.0)]);
            }
            // "The day after" has no number.
            let unit = Unit::named(word).filter(|unit| unit.measure == Measure::Duration);
            if let Some(unit) = unit.filter(|_| {
                !message
                    .mention_at(&place.bytes)
                    .any(|value| matches!(value, Typed::Number(_)))
                    && !is_known(&self.figures, &place)
            }) {
                self.figures.push((1.0, unit, Some(place)));
            }
        }
        // A quote is found by its words, so it may begin just after a currency sign.
        for mention in message.mentions_within(bytes.start.saturating_sub(3)..bytes.end) {
            let (span, place) = (mention.span(), message.locate(mention.span()));
            let is_example =
                message.role != Role::User && message.marks_at(&span).contains(Marks::EXAMPLE);
            let number = match mention.value {
                _ if is_example || span.end <= bytes.start || is_known(&self.figures, &place) => {
                    continue;
                }
                Typed::Number(number) => number,
                other => {
                    self.moments.push((other, place));
                    continue;
                }
            };
            let key = message.keyed_leaf(&span).map(|(_, key)| key.unit);
            let unit = number.unit.or(key).unwrap_or(Unit::of(Measure::Unknown));
            let in_code = message.is_joined(message.words_in(&span).start, "-_#")
                && number.value > 0.0
                && unit.measure == Measure::Unknown;
            if in_code || unit.measure == Measure::Label {
                continue;
            }
            if unit.measure == Measure::Percent {
                let shares = [
                    number.value / 100.0,
                    1.0 - number.value / 100.0,
                    1.0 + number.value / 100.0,
                ];
                self.figures.extend(
                    shares.map(|share| (share, Unit::of(Measure::Count), Some(place.clone()))),
                );
                self.figures.push((1.0, Unit::of(Measure::Count), None));
                self.factors.push(100.0);
            }
            self.figures.push((number.value.abs(), unit, Some(place)));
        }
    }

    fn sign(&mut self, signs: &str) -> Option<char> {
        let rest = self.rest.trim_start();
        let sign = rest.chars().next().filter(|sign| signs.contains(*sign))?;
        self.rest = &rest[1..];
        Some(sign)
    }

    fn sum(&mut self) -> Option<Term> {
        let mut left = self.product()?;
        while let Some(sign) = self.sign("+-") {
            let sign = if sign == '+' { 1.0 } else { -1.0 };
            left = match (left, self.product()?) {
                (Term::Number(one, own), Term::Number(other, theirs)) => {
                    let unit = if own.measure == Measure::Unknown {
                        theirs
                    } else {
                        own
                    };
                    let is_money = |unit: Unit| unit.measure == Measure::Money;
                    (theirs.measure == Measure::Unknown || is_money(unit) == is_money(theirs))
                        .then_some(())?;
                    Term::Number(one + sign * convert(other, theirs, unit), unit)
                }
                (Term::Moment(moment), Term::Number(count, unit)) => {
                    Term::Moment(self.moved(moment, sign * count, unit)?)
                }
                (Term::Moment(one), Term::Moment(other)) if sign < 0.0 => {
                    let unit = Unit::named(if one.time() == other.time() {
                        "days"
                    } else {
                        "hours"
                    })?;
                    Term::Number(one.duration_since(other).as_secs_f64() / unit.size()?, unit)
                }
                _ => return None,
            };
        }
        Some(left)
    }

    fn moved(&self, moment: DateTime, count: f64, unit: Unit) -> Option<DateTime> {
        let usual = if matches!(self.case.argument.shape, Shape::Time(_)) {
            60.0
        } else {
            Unit::DAY
        };
        let is_time = matches!(unit.measure, Measure::Duration | Measure::Unknown);
        let (per, month) = (
            is_time.then(|| unit.size().unwrap_or(usual))?,
            30.0 * Unit::DAY,
        );
        match per >= month {
            true => moment.checked_add(Span::new().try_months((count * per / month) as i64).ok()?),
            false => moment.checked_add(SignedDuration::try_from_secs_f64(count * per).ok()?),
        }
        .ok()
    }

    fn product(&mut self) -> Option<Term> {
        let mut left = self.operand(false)?;
        while let Some(sign) = self.sign("*/") {
            let (Term::Number(one, own), Term::Number(other, theirs)) = (left, self.operand(true)?)
            else {
                return None;
            };
            let unit = match (own.measure, theirs.measure, sign) {
                (Measure::Money, Measure::Money, '*') => return None,
                (_, Measure::Money, '/') => Unit::of(Measure::Count),
                (Measure::Money, ..) | (_, Measure::Count, _) => own,
                (_, Measure::Money, _) => theirs,
                _ => Unit::of(Measure::Unknown),
            };
            left = Term::Number(
                if sign == '*' {
                    one * other
                } else {
                    one / other
                },
                unit,
            );
        }
        Some(left)
    }

    fn operand(&mut self, may_scale: bool) -> Option<Term> {
        if self.sign("(").is_some() {
            return self.sum().filter(|_| self.sign(")").is_some());
        }
        self.operands += 1;
        (self.operands <= MAX_OPERANDS).then_some(())?;
        self.rest = self.rest.trim_start();
        self.moment().or_else(|| self.number(may_scale))
    }

    /// Takes the text up to the first sign that fails a test.
    fn take(&mut self, test: fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(
            self.rest
                .find(|sign| !test(sign))
                .unwrap_or(self.rest.len()),
        );
        self.rest = rest;
        taken
    }

    /// A date, a time or both, of which the part that matters to the value must be quoted.
    fn moment(&mut self) -> Option<Term> {
        let (start, today) = (self.rest, self.case.conversation.today());
        let date = match self.rest.strip_prefix("today") {
            Some(rest) => Some((self.case.conversation.date(), rest)),
            None => self
                .rest
                .split_at_checked(10)
                .and_then(|(day, rest)| Some((Date::strptime("%F", day).ok()?, rest))),
        };
        self.rest = date.map_or(start, |(_, rest)| rest.trim_start_matches(['t', ' ']));
        let clock = self.take(|sign| sign.is_ascii_digit() || sign == ':');
        let time = Time::strptime("%H:%M", clock)
            .or_else(|_| Time::strptime("%H:%M:%S", clock))
            .ok();
        let date = date.map(|(date, _)| date);
        let is_time = matches!(self.case.argument.shape, Shape::Time(_));
        let place = |holds: &dyn Fn(Typed) -> bool| {
            self.moments
                .iter()
                .find(|(said, _)| holds(*said))
                .map(|(_, at)| at.clone())
        };
        let day_at = place(
            &|said| matches!((said, date), (Typed::Date(day), Some(date)) if self.case.conversation.readings(day).contains(&date)),
        );
        let time_at = place(
            &|said| matches!((said, time), (Typed::Time(clock), Some(time)) if clock.can_be(minutes_of(time))),
        );
        let has_day = is_time || day_at.is_some() || date.is_none_or(|date| today.contains(&date));
        let has_time = time_at.is_some() || !is_time && time.is_none_or(|time| time == Time::MIN);
        if !(has_day && has_time) || date.is_none() && time.is_none() {
            self.rest = start;
            return None;
        }
        self.first_used = self
            .first_used
            .take()
            .or(day_at.filter(|_| !is_time))
            .or(time_at);
        Some(Term::Moment(
            date.unwrap_or(Date::ZERO)
                .to_datetime(time.unwrap_or_default()),
        ))
    }

    /// A quoted figure, which may carry a word for its unit, or else a factor.
    fn number(&mut self, may_scale: bool) -> Option<Term> {
        let mut value: f64 = self
            .take(|sign| sign.is_ascii_digit() || sign == '.')
            .parse()
            .ok()?;
        if self.sign("%").is_some() {
            value /= 100.0;
        }
        let word = self.take(|sign| sign.is_alphabetic() || sign == ' ');
        let stated = word
            .split_whitespace()
            .next()
            .and_then(Unit::named)
            .filter(|unit| unit.measure == Measure::Duration);
        let is_it = |(figure, unit, _): &(f64, Unit, _)| match stated {
            Some(stated) => {
                matches!(unit.measure, Measure::Duration | Measure::Unknown)
                    && close(convert(*figure, *unit, stated), value)
            }
            None => close(*figure, value),
        };
        let Some(at) = self.figures.iter().position(is_it) else {
            let at = self
                .factors
                .iter()
                .position(|factor| may_scale && (factor - value).abs() <= 0.001 * factor)?;
            return Some(Term::Number(
                self.factors.swap_remove(at),
                Unit::of(Measure::Count),
            ));
        };
        let (_, unit, place) = self.figures.remove(at);
        // A price is used twice in "129 - 129 * 15%".
        if unit.measure == Measure::Money && self.factors.contains(&100.0) && self.operands == 1 {
            self.figures.push((value, unit, None));
        }
        self.first_used = self.first_used.take().or(place);
        Some(Term::Number(value, stated.unwrap_or(unit)))
    }
}
