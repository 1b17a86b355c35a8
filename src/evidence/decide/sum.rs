//! Checks the arithmetic by which a model claims to have got a number.
//!
//! Given enough operands, any number is some sum of them. So each quoted number is used once, a
//! unit's factor may only scale, and for an amount the sum must make sense as money.

use super::case::{Case, Defect};
use crate::evidence::Location;
use crate::evidence::argument::Shape;
use crate::evidence::compare::number::close;
use crate::evidence::compare::{Fit, Match};
use crate::evidence::extract::{Marks, Mention, Typed};
use crate::evidence::indexed::Indexed;
use crate::text::{Language, Measure, Span, Unit, lexicon};
use crate::wire::Role;

const LONGEST: usize = 200;
const MAX_OPERANDS: usize = 8;
const MAX_QUOTED: usize = 64;
const FACTORS: [f64; 20] = [
    7.0, 12.0, 16.0, 24.0, 30.0, 52.0, 60.0, 100.0, 365.0, 1000.0, 1024.0, 3600.0, 86_400.0, 2.54,
    1.609, 0.3048, 2.2046, 0.4536, 3.785, 1.8,
];

/// Some bytes of a message that a model quoted.
pub type Quote<'a> = (Indexed<'a>, Span);

/// Whether a number can be money, and whether it can be a plain count or ratio.
#[derive(Clone, Copy)]
struct Term {
    value: f64,
    is_money: bool,
    is_plain: bool,
}

struct Operand {
    term: Term,
    /// A price is used twice in "129 - 129 * 15 / 100".
    uses_left: usize,
    location: Option<Location>,
}

struct Evaluator<'a> {
    rest: &'a str,
    operands: Vec<Operand>,
    /// Numbers that may only follow `*` or `/`, each once: the sign, and the number.
    factors: Vec<(char, f64)>,
    percents: Vec<f64>,
    used: usize,
    steps: usize,
    first_used: Option<Location>,
}

/// Where the sum's first operand stands, if the sum is sound and yields the value.
pub fn check(case: &Case, sum: &str, quotes: &[Quote]) -> Option<Location> {
    let Shape::Number(wanted, unit) = case.argument.shape else {
        return None;
    };
    let is_money = case.argument.is_money();
    let sum = sum
        .split('=')
        .next()?
        .replace(['×', 'x'], "*")
        .replace('÷', "/")
        .replace([',', '$', '€', '£', ' '], "");
    let mut evaluator = Evaluator::new(case, quotes, unit);
    evaluator.rest = Some(sum.as_str()).filter(|sum| sum.len() <= LONGEST)?;
    let result = evaluator.sum()?;
    let is_rounded = match is_money {
        true => (result.value - wanted).abs() * unit.size().unwrap_or(1.0) < 0.01,
        false => {
            (result.value - wanted).abs() <= 0.02 * wanted.abs()
                || result.value.floor() == wanted
                || result.value.ceil() == wanted
        }
    };
    let is_sound = evaluator.rest.is_empty()
        && evaluator.steps > 0
        && (!is_money || result.is_money && !evaluator.misuses_percent(&sum));
    evaluator.first_used.filter(|_| is_sound && is_rounded)
}

/// Whether money may be multiplied at all: a record has a price, or the person speaks of one for each.
fn states_rate(message: &Indexed, bytes: &Span) -> bool {
    let is_rate = |mention: &Mention| {
        let words = message.words_in(&mention.span());
        matches!(mention.value, Typed::Number(number) if number.measure() == Some(Measure::Money))
            && (matches!(message.word(words.start.wrapping_sub(1)), "at" | "of" | "x")
                || matches!(message.word(words.end), "a" | "an" | "apiece"))
    };
    message.role != Role::User
        || message.language != Language::English
        || message.marks.contains(Marks::ARITHMETIC)
        || message
            .mentions_within(bytes.start.saturating_sub(3)..bytes.end)
            .any(is_rate)
}

fn plain(value: f64) -> Term {
    Term {
        value,
        is_money: false,
        is_plain: true,
    }
}

impl Evaluator<'_> {
    fn new(case: &Case, quotes: &[Quote], unit: Unit) -> Self {
        let is_money = case.argument.is_money();
        let (mut operands, mut factors) = (Vec::<Operand>::new(), Vec::new());
        let (mut has_rate, mut percents) = (false, Vec::new());
        let mut has_unit = !matches!(
            unit.measure,
            Measure::Count | Measure::People | Measure::Unknown
        );
        for (message, bytes) in quotes {
            has_rate |= states_rate(message, bytes);
            let mut add = |term: Term, location: Location| {
                let is_known = operands.iter().any(|known| {
                    known.location.as_ref() == Some(&location) && known.term.value == term.value
                });
                if !is_known && operands.len() < MAX_QUOTED {
                    operands.push(Operand {
                        term,
                        uses_left: 1,
                        location: Some(location),
                    });
                }
            };
            for at in message.words_in(bytes) {
                let word = message.bytes_of(&(at..at + 1));
                let share = lexicon!("shares")
                    .row(message.word(at))
                    .filter(|_| message.role == Role::User);
                factors.extend(share.into_iter().flat_map(|row| {
                    [
                        ('*', row as f64 + 2.0),
                        ('/', row as f64 + 2.0),
                        ('*', 1.0 / (row as f64 + 2.0)),
                    ]
                }));
                // The days of two dates make a number of nights, and never an amount.
                if let Some(number) = message.word(at).parse().ok().filter(|_| {
                    !is_money
                        && message
                            .mention_at(&word)
                            .all(|value| !matches!(value, Typed::Number(_)))
                }) {
                    add(plain(number), message.locate(word));
                }
            }
            // A quote is found by its words, so it may begin just after a currency sign.
            for mention in message.mentions_within(bytes.start.saturating_sub(3)..bytes.end) {
                let (Typed::Number(number), span) = (mention.value, mention.span()) else {
                    continue;
                };
                let words = message.words_in(&span);
                let in_code = message.is_joined(words.start, "-_#")
                    || message.slice(&(0..span.start)).ends_with('#');
                let key = message.keyed_leaf(&span).map(|(_, key)| key.unit);
                let own = number.unit.or(key).unwrap_or(Unit::of(
                    case.target()
                        .measure(*message, &span)
                        .unwrap_or(Measure::Unknown),
                ));
                let defect = case
                    .examine(
                        *message,
                        Match {
                            bytes: span.clone(),
                            fit: Fit::Same,
                        },
                    )
                    .defect;
                let is_foreign = matches!(
                    defect,
                    Some(Defect::OtherRecord | Defect::Echo | Defect::Example | Defect::NotTakenUp)
                );
                if is_foreign
                    || is_money && (in_code || own.measure == Measure::Label || number.ordinal)
                {
                    continue;
                }
                let is_unknown = own.measure == Measure::Unknown && message.role == Role::User;
                let is_amount = own.measure == Measure::Money;
                has_unit |= !is_amount && own.size().is_some() && message.role == Role::User;
                let term = Term {
                    value: number.value.abs(),
                    is_money: is_amount || is_unknown,
                    is_plain: !is_amount,
                };
                add(term, message.locate(span.clone()));
                let coins = [own, unit].map(|unit| unit.size().unwrap_or(1.0));
                if own.measure == Measure::Percent {
                    percents.push(number.value);
                    add(plain(number.value / 100.0), message.locate(span.clone()));
                    add(
                        plain(1.0 - number.value / 100.0),
                        message.locate(span.clone()),
                    );
                    add(plain(1.0 + number.value / 100.0), message.locate(span));
                } else if term.is_money
                    && coins[0] != coins[1]
                    && !factors.iter().any(|(_, factor)| *factor == 100.0)
                {
                    factors.push((if coins[0] > coins[1] { '*' } else { '/' }, 100.0));
                }
            }
        }
        if is_money && !has_rate {
            operands
                .iter_mut()
                .for_each(|operand| operand.term.is_plain = false);
        }
        let has_percent = !percents.is_empty();
        if has_percent {
            factors.push(('/', 100.0));
            operands
                .iter_mut()
                .filter(|operand| operand.term.is_money)
                .for_each(|operand| operand.uses_left = 2);
        }
        if has_percent || !is_money {
            // "1 - 15 / 100", and a count that includes both of its ends.
            operands.push(Operand {
                term: plain(1.0),
                uses_left: 1,
                location: None,
            });
        }
        if !is_money && has_unit {
            factors.extend(
                FACTORS
                    .iter()
                    .flat_map(|factor| [('*', *factor), ('/', *factor)]),
            );
            factors.push(('*', 60.0));
        }
        if !is_money {
            // Nothing turns on what the numbers measure.
            operands
                .iter_mut()
                .for_each(|operand| (operand.term.is_money, operand.term.is_plain) = (false, true));
        }
        Self {
            rest: "",
            operands,
            factors,
            percents,
            used: 0,
            steps: 0,
            first_used: None,
        }
    }

    /// 10% is a tenth: it neither multiplies by ten nor divides by a tenth.
    fn misuses_percent(&self, sum: &str) -> bool {
        let numbers = || sum.split(|sign| "+-*/()".contains(sign));
        let divisors = || {
            sum.split('/')
                .skip(1)
                .filter_map(|rest| rest.split(|sign| "+-*)".contains(sign)).next())
        };
        self.percents.iter().any(|percent| {
            numbers().any(|number| number == percent.to_string()) && !sum.contains("/100")
                || divisors().any(|number| {
                    number == percent.to_string() || number == (percent / 100.0).to_string()
                })
        })
    }

    fn sign(&mut self, signs: [char; 2]) -> Option<char> {
        let sign = self
            .rest
            .chars()
            .next()
            .filter(|sign| signs.contains(sign))?;
        (self.rest, self.steps) = (&self.rest[1..], self.steps + 1);
        Some(sign)
    }

    fn sum(&mut self) -> Option<Term> {
        let mut left = self.product()?;
        while let Some(sign) = self.sign(['+', '-']) {
            let right = self.product()?;
            left = Term {
                value: if sign == '+' {
                    left.value + right.value
                } else {
                    left.value - right.value
                },
                is_money: left.is_money && right.is_money,
                is_plain: left.is_plain && right.is_plain,
            };
        }
        Some(left)
    }

    fn product(&mut self) -> Option<Term> {
        let mut left = self.operand(None)?;
        while let Some(sign) = self.sign(['*', '/']) {
            let right = self.operand(Some(sign))?;
            left = Term {
                value: if sign == '*' {
                    left.value * right.value
                } else {
                    left.value / right.value
                },
                is_money: left.is_money && right.is_plain
                    || sign == '*' && left.is_plain && right.is_money,
                is_plain: left.is_plain && right.is_plain,
            };
        }
        Some(left)
    }

    fn operand(&mut self, after: Option<char>) -> Option<Term> {
        if let Some(inside) = self.rest.strip_prefix('(') {
            self.rest = inside;
            let term = self.sum()?;
            self.rest = self.rest.strip_prefix(')')?;
            return Some(term);
        }
        let length = self
            .rest
            .find(|sign: char| !sign.is_ascii_digit() && sign != '.')
            .unwrap_or(self.rest.len());
        let mut value: f64 = self.rest[..length].parse().ok()?;
        self.rest = &self.rest[length..];
        if let Some(rest) = self.rest.strip_prefix('%') {
            (self.rest, value) = (rest, value / 100.0);
        }
        self.used += 1;
        let quoted = self
            .operands
            .iter_mut()
            .find(|operand| operand.uses_left > 0 && close(operand.term.value, value));
        let term = match quoted {
            Some(operand) => {
                operand.uses_left -= 1;
                self.first_used = self.first_used.take().or(operand.location.clone());
                operand.term
            }
            None => {
                let is_it = |(sign, factor): &(char, f64)| {
                    Some(*sign) == after && (factor - value).abs() <= 0.001 * factor
                };
                let at = self.factors.iter().position(is_it)?;
                plain(self.factors.swap_remove(at).1)
            }
        };
        (self.used <= MAX_OPERANDS).then_some(term)
    }
}
