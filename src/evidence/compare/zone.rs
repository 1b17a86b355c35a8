//! Time zones by name, abbreviation, offset or place.

use jiff::Timestamp;
use jiff::tz::{TimeZone, TimeZoneDatabase};

use super::{Add, Fit};
use crate::evidence::conversation::indexed::Indexed;
use crate::evidence::extract::gazetteer::{self, Entry, Family};
use crate::evidence::extract::zone::offset_at;
use crate::evidence::extract::{Class, Typed};
use crate::text::{Text, overlap};

pub fn find(spelling: &str, wanted: &Zone, message: &Indexed, now: Timestamp, add: Add) {
    let offsets = message.mentions(Class::Offset);
    for words in message.find(spelling) {
        let bytes = message.bytes_of(&words);
        if !offsets.iter().any(|offset| overlap(&offset.span(), &bytes)) {
            add(bytes, Fit::Same);
        }
    }
    for mention in message.mentions(Class::Known).iter().chain(offsets) {
        let fit = match mention.value {
            Typed::Known(place) => wanted.fit_of_place(place, now),
            Typed::Offset(minutes) => wanted.fit_of_offset(minutes),
            _ => None,
        };
        fit.into_iter().for_each(|fit| add(mention.span(), fit));
    }
}

/// Offsets from UTC in minutes, in January and in July.
type Offsets = [i32; 2];

#[derive(Clone)]
pub struct Zone {
    /// The IANA names that the value can stand for.
    names: Vec<String>,
    offsets: Option<Offsets>,
    /// It is an offset or an abbreviation, which many places share.
    is_shared: bool,
}

impl Zone {
    pub fn new(written: &str, now: Timestamp) -> Self {
        let value = &Text::new(written);
        if let Some((_, minutes)) = (0..2).find_map(|at| offset_at(value, at, true)) {
            return Self {
                names: Vec::new(),
                offsets: Some([minutes; 2]),
                is_shared: true,
            };
        }
        let listed = gazetteer::lookup(&value.compact(0..value.len()));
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

    fn fit_of_place(&self, place: &Entry, now: Timestamp) -> Option<Fit> {
        let mut zones = place.zones.split_whitespace();
        if zones.clone().any(|zone| {
            self.names
                .iter()
                .any(|name| name.eq_ignore_ascii_case(zone))
        }) {
            let is_wide = place.family == Family::Country && place.zones.contains(' ');
            return Some(if is_wide { Fit::Loose } else { Fit::Same });
        }
        let (theirs, ours) = (offsets(zones.next()?, now)?, self.offsets?);
        let keeps_the_clock = theirs == ours
            || self.is_shared && ours[0] == ours[1] && theirs.contains(&ours[0]) && ours[0] != 0;
        match (self.is_shared, place.family == Family::Zone) {
            _ if !keeps_the_clock => None,
            (true, _) => Some(Fit::Same),
            (false, true) => Some(Fit::Loose),
            // Paris keeps Berlin's clock, but is not what was said.
            (false, false) => None,
        }
    }

    fn fit_of_offset(&self, minutes: i32) -> Option<Fit> {
        let ours = self.offsets.filter(|offsets| offsets.contains(&minutes))?;
        Some(if self.is_shared && ours[0] == ours[1] {
            Fit::Same
        } else {
            Fit::Loose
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
