//! Time zones by name, abbreviation, offset or place.

use jiff::Timestamp;
use jiff::tz::{TimeZone, TimeZoneDatabase};

use super::Fit;
use super::known::{self, Entry, Family};
use crate::contract::infer::among;
use crate::evidence::text::{Class, Span, Text};

/// Offsets from UTC in minutes, in January and in July.
type Offsets = [i32; 2];

pub struct Zone {
    /// The IANA names that the value can stand for.
    names: Vec<String>,
    offsets: Option<Offsets>,
    /// It is an offset or an abbreviation, which many places share.
    is_shared: bool,
}

impl Zone {
    pub fn new(value: &Text, now: Timestamp) -> Self {
        if let Some((_, minutes)) = (0..2).find_map(|at| offset_at(value, at, true)) {
            return Self {
                names: Vec::new(),
                offsets: Some([minutes; 2]),
                is_shared: true,
            };
        }
        let listed = known::lookup(&value.compact(0..value.len()));
        let mut names: Vec<_> = listed
            .iter()
            .flat_map(|entry| entry.zones.split_whitespace())
            .map(str::to_owned)
            .collect();
        names.push(value.raw.to_owned());
        let offsets = names.iter().find_map(|name| offsets(name, now));
        Self {
            names,
            offsets,
            is_shared: !value.raw.contains('/')
                || value.raw.starts_with("US/")
                || value.raw.starts_with("Etc/"),
        }
    }

    pub fn fit_of_place(&self, place: &Entry, now: Timestamp) -> Option<Fit> {
        let mut zones = place.zones.split_whitespace();
        if zones.clone().any(|zone| {
            self.names
                .iter()
                .any(|name| name.eq_ignore_ascii_case(zone))
        }) {
            let is_wide = place.family == Family::Country && place.zones.contains(' ');
            return Some(if is_wide { Fit::Likely } else { Fit::Same });
        }
        let (theirs, ours) = (offsets(zones.next()?, now)?, self.offsets?);
        let keeps_the_clock = theirs == ours
            || self.is_shared && ours[0] == ours[1] && theirs.contains(&ours[0]) && ours[0] != 0;
        match (self.is_shared, place.family == Family::Zone) {
            _ if !keeps_the_clock => None,
            (true, _) => Some(Fit::Same),
            (false, true) => Some(Fit::Likely),
            // Paris keeps Berlin's clock, but is not what was said.
            (false, false) => None,
        }
    }

    pub fn fit_of_offset(&self, minutes: i32) -> Option<Fit> {
        let ours = self.offsets.filter(|offsets| offsets.contains(&minutes))?;
        Some(if self.is_shared && ours[0] == ours[1] {
            Fit::Same
        } else {
            Fit::Likely
        })
    }
}

fn offsets(name: &str, now: Timestamp) -> Option<Offsets> {
    let zone = TimeZoneDatabase::bundled().get(name).ok()?;
    let year = now.to_zoned_datetime(TimeZone::UTC).year();
    let in_month = |month| {
        Some(
            jiff::civil::Date::new(year, month, 15)
                .ok()?
                .to_zoned_datetime(zone.clone())
                .ok()?
                .offset()
                .seconds()
                / 60,
        )
    };
    Some([in_month(1)?, in_month(7)?])
}

/// "UTC+2" or "GMT-05:30", as minutes. `bare` allows "+02:00".
pub fn offset_at(text: &Text, at: usize, bare: bool) -> Option<(Span, i32)> {
    let named = matches!(text.word(at), "utc" | "gmt");
    let sign_at = at + usize::from(named);
    if !named && (!bare || at > 0) || !matches!(text.word(sign_at), "+" | "-") {
        return None;
    }
    let number: i32 = text
        .word(sign_at + 1)
        .parse()
        .ok()
        .filter(|number| *number <= 1400)?;
    let (minutes, end) = match text.word(sign_at + 3).parse::<u8>() {
        Ok(minutes) if text.joins(sign_at + 2, ":") => {
            (number * 60 + i32::from(minutes), sign_at + 4)
        }
        _ if text.word(sign_at + 1).len() > 2 => (number / 100 * 60 + number % 100, sign_at + 2),
        _ => (number * 60, sign_at + 2),
    };
    Some((
        at..end,
        if text.word(sign_at) == "-" {
            -minutes
        } else {
            minutes
        },
    ))
}

/// An IANA name, whether or not it exists.
pub fn name_at(text: &Text, at: usize) -> Option<Span> {
    if !text.joins(at + 1, "/")
        || !among!(
            text.word(at),
            "africa america asia atlantic australia europe indian pacific us etc"
        )
    {
        return None;
    }
    let last = (at + 2..)
        .step_by(2)
        .take(6)
        .take_while(|next| text.joins(next - 1, "/_-") && text.is(*next, Class::Word))
        .last()?;
    Some(at..last + 1)
}
