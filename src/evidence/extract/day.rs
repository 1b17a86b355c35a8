//! Which calendar days a date in words can mean.

use jiff::civil::Date;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Day {
    /// `swappable` where day and month may stand either way round, as in 03/04.
    Written {
        year: Option<i16>,
        month: i16,
        day: i16,
        swappable: bool,
    },
    OfMonth {
        day: i16,
        months_ahead: Option<i16>,
    },
    Ahead(i32),
    MonthsAhead(i32),
    EndOfMonth,
    Weekday {
        from_monday: i16,
        week: Week,
    },
    /// No one day.
    Within(Period),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Week {
    This,
    /// "next Friday": the coming one to some people, next week's to others.
    Next,
    /// "Friday next week".
    Following,
    AfterNext,
    Last,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
    Weekend,
    Week(i32),
    MonthsAhead(i32),
    Month(i16),
}

pub fn days_after(date: Date, days: i32) -> Option<Date> {
    date.checked_add(jiff::Span::new().try_days(days).ok()?)
        .ok()
}

pub fn days_between(from: Date, to: Date) -> i32 {
    (to.duration_since(from).as_hours() / 24) as i32
}

pub fn months_after(date: Date, months: i32) -> Option<Date> {
    date.checked_add(jiff::Span::new().try_months(months).ok()?)
        .ok()
}

fn date(year: i16, month: i16, day: i16) -> Option<Date> {
    Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
}

impl Day {
    pub fn written(year: Option<i16>, month: i16, day: i16) -> Option<Self> {
        ((1..=12).contains(&month) && (1..=31).contains(&day)).then_some(Self::Written {
            year,
            month,
            day,
            swappable: false,
        })
    }

    /// The days that it can mean without knowing today's date.
    pub fn absolute(self) -> Vec<Date> {
        match self {
            Self::Written {
                year: Some(year),
                month,
                day,
                swappable,
            } => date(year, month, day)
                .into_iter()
                .chain(date(year, day, month).filter(|_| swappable))
                .collect(),
            _ => Vec::new(),
        }
    }

    /// The days that it can mean, likeliest first.
    pub fn readings(self, today: Date) -> Vec<Date> {
        let in_month = |ahead: i16, day| {
            months_after(today, ahead.into())
                .and_then(|month| date(month.year(), month.month().into(), day))
        };
        let readings = match self {
            Self::Written { year: Some(_), .. } => return self.absolute(),
            Self::Written {
                month,
                day,
                swappable,
                ..
            } => {
                let orders = [(month, day), (day, month)]
                    .into_iter()
                    .take(1 + usize::from(swappable));
                // The next such day, and the latest one, which a report would mean.
                let around = |(month, day)| match date(today.year(), month, day) {
                    Some(this) if this < today => [date(today.year() + 1, month, day), Some(this)],
                    this => [this, None],
                };
                orders.flat_map(around).collect()
            }
            Self::OfMonth {
                day,
                months_ahead: Some(ahead),
            } => vec![in_month(ahead, day)],
            Self::OfMonth { day, .. } if day < today.day().into() => {
                vec![in_month(1, day), in_month(0, day)]
            }
            Self::OfMonth { day, .. } => vec![in_month(0, day).or(in_month(1, day))],
            Self::Ahead(days) => vec![days_after(today, days)],
            Self::MonthsAhead(months) => vec![months_after(today, months)],
            Self::EndOfMonth => vec![Some(today.last_of_month())],
            Self::Weekday { from_monday, week } => {
                let now = i32::from(today.weekday().to_monday_zero_offset());
                let this_week = i32::from(from_monday) - now;
                let coming = this_week.rem_euclid(7);
                let ahead = match week {
                    Week::This if coming == 0 => [0, 7],
                    Week::This => [coming; 2],
                    Week::Next => [if coming == 0 { 7 } else { coming }, this_week + 7],
                    // Some start the week on Sunday.
                    Week::Following => [
                        this_week + 7,
                        (i32::from(from_monday) + 1) % 7 - (now + 1) % 7 + 7,
                    ],
                    Week::AfterNext => [coming + 7, this_week + 14],
                    Week::Last => [coming - 7, this_week - 7],
                };
                ahead.map(|days| days_after(today, days)).to_vec()
            }
            Self::Within(_) => Vec::new(),
        };
        let mut readings: Vec<_> = readings.into_iter().flatten().collect();
        readings.dedup();
        readings
    }
}
