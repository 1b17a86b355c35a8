//! Dates and times, which JSON holds as text.

use std::cmp::Ordering;

use cel::Value;
use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};

/// No time zone is further from UTC.
const WIDEST_OFFSET: TimeDelta = TimeDelta::hours(14);
const NO_OFFSET: &str = "a time without an offset is compared with one that has an offset";

#[derive(Clone, Copy)]
pub enum Moment {
    Day(NaiveDate),
    Time(NaiveTime),
    Local(NaiveDateTime),
    Instant(DateTime<FixedOffset>),
}

impl Moment {
    /// Reads ISO 8601, in which seconds and the offset are optional.
    pub fn parse(text: &str) -> Option<Self> {
        let time = |text| NaiveTime::parse_and_remainder(text, "%H:%M:%S%.f");
        let time = |text| time(text).or_else(|_| NaiveTime::parse_and_remainder(text, "%H:%M"));
        if let Ok((time, "")) = time(text) {
            return Some(Self::Time(time));
        }
        // The reader would take "05-03-20" for a day of the year 5.
        text.get(4..5).filter(|sign| *sign == "-")?;
        let (day, rest) = NaiveDate::parse_and_remainder(text, "%Y-%m-%d").ok()?;
        if rest.is_empty() {
            return Some(Self::Day(day));
        }
        let (time, offset) = time(rest.strip_prefix(['T', 't', ' '])?).ok()?;
        let offset: FixedOffset = match offset.trim_start() {
            "" => return Some(Self::Local(day.and_time(time))),
            "Z" | "z" | "UTC" => FixedOffset::east_opt(0)?,
            offset => offset.parse().ok()?,
        };
        let instant = day.and_time(time).and_local_timezone(offset);
        instant.single().map(Self::Instant)
    }

    pub fn of(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => Self::parse(text),
            Value::Timestamp(instant) => Some(Self::Instant(*instant)),
            _ => None,
        }
    }

    fn day(self) -> Option<NaiveDate> {
        match self {
            Self::Day(day) => Some(day),
            Self::Local(local) => Some(local.date()),
            Self::Instant(instant) => Some(instant.date_naive()),
            Self::Time(_) => None,
        }
    }

    /// Beside a plain day, only the other's day counts.
    pub fn since(self, other: Self) -> Result<TimeDelta, &'static str> {
        Ok(match (self, other) {
            (Self::Time(a), Self::Time(b)) => a - b,
            (Self::Local(a), Self::Local(b)) => a - b,
            (Self::Instant(a), Self::Instant(b)) => a - b,
            (Self::Local(_), Self::Instant(_)) | (Self::Instant(_), Self::Local(_)) => {
                return Err(NO_OFFSET);
            }
            _ => {
                let days = self.day().zip(other.day());
                let (a, b) = days.ok_or("a time of day is compared with a date")?;
                a - b
            }
        })
    }

    pub fn compare(self, other: Self) -> Result<Ordering, &'static str> {
        let gap = match (self, other) {
            (Self::Instant(_), Self::Local(_)) => {
                return other.compare(self).map(Ordering::reverse);
            }
            // Far enough apart, they are in the same order in every time zone.
            (Self::Local(local), Self::Instant(instant)) => Some(local - instant.naive_utc())
                .filter(|gap| gap.abs() > WIDEST_OFFSET)
                .ok_or(NO_OFFSET)?,
            _ => self.since(other)?,
        };
        Ok(gap.cmp(&TimeDelta::zero()))
    }

    /// A day stays a day if whole days are added.
    pub fn plus(self, span: TimeDelta) -> Option<Value> {
        let local = match self {
            Self::Instant(instant) => {
                return instant.checked_add_signed(span).map(Value::Timestamp);
            }
            Self::Day(day) if span == TimeDelta::days(span.num_days()) => {
                return Some(day.checked_add_signed(span)?.to_string().into());
            }
            Self::Day(day) => day.into(),
            Self::Local(local) => local,
            Self::Time(time) => {
                let (time, overflow) = time.overflowing_add_signed(span);
                return (overflow == 0).then(|| time.to_string().into());
            }
        };
        Some(local.checked_add_signed(span)?.to_string().into())
    }
}
