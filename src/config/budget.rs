//! A key's `budget`: what it may cost in a day or a month.

use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde::{Deserialize, Serialize};
use toml::Spanned;
use wildmatch::WildMatch;

use super::{Checker, upstream};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    /// In the currency of the prices.
    pub cost: f64,
    pub per: Period,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Period {
    Day,
    Month,
}

impl Period {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Month => "month",
        }
    }

    /// The start and the end of the calendar day or month, in UTC, that holds this time.
    pub fn around(self, now: Timestamp) -> (Timestamp, Timestamp) {
        let today = TimeZone::UTC.to_datetime(now).date();
        let (first, length) = match self {
            Self::Day => (today, 1.day()),
            Self::Month => (today.first_of_month(), 1.month()),
        };
        let midnight =
            |date: jiff::civil::Date| TimeZone::UTC.to_timestamp(date.into()).unwrap_or(now);
        (midnight(first), midnight(first.saturating_add(length)))
    }
}

/// Names each model that the key may use and that no price is for. `models` are the key's patterns.
pub(super) fn check(
    written: &Spanned<Budget>,
    models: &[String],
    upstream: &upstream::Settings,
    checker: &mut Checker,
) {
    if !(0.0..=1e12).contains(&written.get_ref().cost) {
        checker.problem(
            written.span(),
            "a budget's `cost` is a number from 0 to 1e12",
        );
    }
    let mut reachable = Vec::new();
    for allowed in models {
        for route in &upstream.routes {
            let covers_all = route.model.matches(allowed);
            let pattern = if covers_all {
                allowed.clone()
            } else {
                route.model.pattern()
            };
            if WildMatch::new(allowed).matches(&pattern) {
                reachable.extend(
                    upstream
                        .targets(route, &pattern)
                        .map(|(provider, model)| (provider.to_owned(), model.to_owned())),
                );
            }
            if covers_all {
                break;
            }
        }
    }
    if upstream.is_empty() && !upstream.has_prices() {
        checker.problem(
            written.span(),
            "a budget needs prices; add a [[price]] for each model",
        );
    }
    for (provider, model) in reachable.into_iter().collect::<indexmap::IndexSet<_>>() {
        if !upstream
            .prices
            .iter()
            .any(|price| price.overlaps(&provider, &model))
        {
            let message = format!(
                "this key has a budget, but the model `{model}` at `{provider}` has no price; add a [[price]], or leave the model out of the key's `models`"
            );
            checker.problem(written.span(), message);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_is_a_calendar_day_or_month_in_utc() {
        let around = |period: Period| {
            let (start, end) = period.around("2028-02-29T23:30:00-02:00".parse().unwrap());
            format!("{start} {end}")
        };
        assert_eq!(
            around(Period::Day),
            "2028-03-01T00:00:00Z 2028-03-02T00:00:00Z"
        );
        assert_eq!(
            around(Period::Month),
            "2028-03-01T00:00:00Z 2028-04-01T00:00:00Z"
        );
    }
}
