//! Numbers that follow from other numbers, dates or words.

use super::*;

impl Sums<'_> {
    pub(super) fn number(&self, wanted: f64, unit: Unit) -> bool {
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
        by_measure
            || self.is_year(wanted)
            || self.is_height(wanted, unit)
            || self.is_fraction(wanted)
            || self.totals_a_result(wanted)
            || self.by_arithmetic(wanted, unit)
    }

    /// "3/4 cup", which reads as a date as well.
    fn is_fraction(&self, wanted: f64) -> bool {
        self.spoken.iter().any(|passage| {
            let text = &passage.text;
            (1..text.len()).filter(|at| text.joins(*at, "/")).any(|at| {
                let parts = small_pair(text, at);
                wanted.fract() != 0.0
                    && parts.is_some_and(|(above, below)| (above / below - wanted).abs() < 0.006)
            })
        })
    }

    /// The sum of two amounts in the latest result, or what one lacks of the other. Small ones match by chance.
    fn totals_a_result(&self, wanted: f64) -> bool {
        let latest = self
            .reported
            .iter()
            .take(1)
            .flat_map(|passage| passage.quantities());
        let amounts: Vec<_> = latest
            .map(|(_, said)| said.value)
            .filter(|value| *value >= 10.0)
            .take(MAX_OPERANDS)
            .collect();
        let is_it = |result: f64| (result - wanted).abs() < 0.001;
        wanted >= 10.0
            && amounts.iter().enumerate().any(|(at, one)| {
                (amounts[..at].iter()).any(|other| is_it(one + other) || is_it((one - other).abs()))
            })
    }

    /// "last year", or "'18".
    fn is_year(&self, wanted: f64) -> bool {
        if !(1900.0..2100.0).contains(&wanted) {
            return false;
        }
        let relative =
            phrases!("last year, last season|this year, this season|next year, next season");
        let short = format!("{:02}", wanted % 100.0);
        let is_meant = |text: &Text, at| {
            let is_near = |(row, _): (usize, usize)| {
                let mut today = self.field.conversation.today().dates.iter();
                today.any(|today| f64::from(today.year() + row as i16 - 1) == wanted)
            };
            relative.at(text, at).is_some_and(is_near)
                || text.word(at) == "'" && !text.glued(at) && text.word(at + 1) == short
        };
        (self.spoken.iter()).any(|said| (0..said.text.len()).any(|at| is_meant(&said.text, at)))
    }

    /// 5'10" or "5 feet 10", in the field's unit.
    fn is_height(&self, wanted: f64, unit: Unit) -> bool {
        let per = unit.size.unwrap_or(0.01);
        self.spoken.iter().any(|passage| {
            let text = &passage.text;
            (1..text.len()).any(|at| {
                among!(text.word(at), "' ft foot feet")
                    && small_pair(text, at).is_some_and(|(feet, inches)| {
                        let inches = feet * 12.0 + inches;
                        inches == wanted || (inches * 0.0254 - wanted * per).abs() < 0.01
                    })
            })
        })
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
            || days == 7.0
                && self.says(phrases!(
                    "the next week, the week, the past week, the last week"
                ))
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
        let is_single = |span: &crate::evidence::text::Span| {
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
             %, percent, half, double, twice, triple, add, increase, decrease, reduce, raise, lower, up, down, +, *, x, /hr, /hour, /day, /night, both, rest, remaining, 大, 小,
             hälfte, moitié, mitad, половину, половина, 一半"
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
        let adds = phrases!("more, extra, another, fewer").occur_in(&cued.text);
        let reported = self
            .reported
            .iter()
            .chain(&self.told)
            .flat_map(|passage| passage.quantities())
            .map(|(_, said)| said)
            .take(4 * MAX_OPERANDS);
        let worded = [
            (
                phrases!("half, hälfte, moitié, mitad, половину, половина, 一半"),
                0.5,
            ),
            (phrases!("double, twice"), 2.0),
            (phrases!("triple"), 3.0),
        ];
        let factors: Vec<_> = worded
            .iter()
            .filter(|(words, _)| words.occur_in(&cued.text))
            .map(|(_, factor)| *factor)
            .collect();
        let bases = self
            .quantities()
            .chain(reported.filter(|said| said.value >= 10.0 || adds || !factors.is_empty()))
            .filter(suits);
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
    pub(super) fn is_described(&self, sought: &Sought) -> bool {
        let legend = Text::new(self.field.property.description.as_deref().unwrap_or(""));
        let entry = |at: usize| {
            legend
                .words(at + 2..legend.len().min(at + 6))
                .take_while(|word| !word.starts_with(char::is_numeric))
                .filter(|word| !crate::evidence::text::is_everyday(word))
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
}

/// The small whole numbers on both sides of a token, as in 3/4 and 5'10.
fn small_pair(text: &Text, between: usize) -> Option<(f64, f64)> {
    let number = |word: &str| word.parse::<u8>().ok().map(f64::from);
    number(text.back(between, 1)).zip(number(text.word(between + 1)))
}
