//! Dates and times that follow from others.

use super::*;

impl Sums<'_> {
    pub(super) fn date(&self, wanted: Date) -> bool {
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
        // "the first Monday of February", "in three business days".
        let is_by_rule = self.spoken.iter().any(|passage| {
            let has = |day: Day| passage.dates().any(|(_, said)| said == day);
            let from_monday = wanted.weekday().to_monday_zero_offset().into();
            let working = passage
                .quantities()
                .filter(|(span, _)| among!(passage.text.word(span.end), "business working"));
            has(Day::Within(Period::Month(wanted.month().into())))
                && [Week::This, Week::Last].iter().any(|week| {
                    has(Day::Weekday {
                        from_monday,
                        week: *week,
                    })
                })
                || working.into_iter().any(|(_, days)| {
                    today.iter().any(|now| {
                        (days.value..=days.value * 1.4 + 2.0)
                            .contains(&days_between(*now, wanted).into())
                    })
                })
        });
        is_by_rule
            || self.is_weekday_past(wanted)
            || anchors.iter().any(is_gap)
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

    pub(super) fn time(&self, wanted: i16, written: &str) -> bool {
        let mut said = self.minutes();
        if self.field.property.end == Some(End::To) {
            let starts = self.field.other_values().iter();
            said.extend(starts.filter_map(|start| match start.shape {
                Shape::Time(minutes) => Some(minutes),
                _ => None,
            }));
        }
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
            || self.field.property.end.is_some() && self.looks_back_hours()
            || names_a_zone && is_universal && said.iter().any(|from| (wanted - from) % 30 == 0)
            || self.is_urgent()
            || self
                .spoken
                .iter()
                .any(|passage| self.has_bare_hour(passage, wanted))
    }

    /// "It broke on Saturday" is the Saturday that was.
    fn is_weekday_past(&self, wanted: Date) -> bool {
        let named = Day::Weekday {
            from_monday: wanted.weekday().to_monday_zero_offset().into(),
            week: Week::This,
        };
        let is_past_tense = |word: &str| {
            among!(word, "was were had got went paid bought broke lost took")
                || word.ends_with("ed") && !word.ends_with("eed")
        };
        let mut today = self.field.conversation.today().dates.iter();
        !self.field.property.purpose.plans
            && today.any(|today| (1..=7).contains(&days_between(wanted, *today)))
            && self.spoken.iter().any(|passage| {
                passage.dates().any(|(span, day)| {
                    day == named && passage.text.leading(span.start).any(is_past_tense)
                })
            })
    }

    /// "The last hour" and "the past 15 minutes" count from a clock that the model may know better.
    fn looks_back_hours(&self) -> bool {
        self.says(phrases!("last hour, past hour"))
            || self.spoken.iter().any(|passage| {
                passage.quantities().any(|(span, said)| {
                    said.measure() == Some(Measure::Duration)
                        && among!(passage.text.back(span.start, 1), "last past")
                })
            })
    }

    /// "An alarm for 6" or "how about 8", where no other argument takes the number.
    fn has_bare_hour(&self, passage: &Passage, wanted: i16) -> bool {
        let (text, hour, minute) = (&passage.text, (wanted / 60 + 11) % 12 + 1, wanted % 60);
        let written = f64::from(if minute == 0 {
            hour
        } else {
            hour * 100 + minute
        });
        let is_unclaimed = |span: &Span| {
            let claimed = self.field.claimed(passage);
            !claimed.iter().any(|other| overlap(other, span))
        };
        passage.quantities().any(|(span, said)| {
            let is_dotted =
                said.unit.is_none() && text.slice(span) == format!("{hour}.{minute:02}");
            let is_introduced = || {
                among!(
                    text.back(span.start, 1),
                    "for about at from to till until say do it"
                ) || text.len() <= span.len() + 2 && self.follows_times()
            };
            let is_plain = said == Quantity::of(written)
                && is_introduced()
                && text.trailing(span).take(1).all(is_everyday);
            (is_dotted || is_plain) && is_unclaimed(span)
        })
    }

    /// The assistant's latest words name times to choose from.
    fn follows_times(&self) -> bool {
        self.told
            .is_some_and(|passage| passage.times().next().is_some())
    }
}
