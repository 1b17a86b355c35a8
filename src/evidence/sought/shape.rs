//! What kind of thing a string is.

use super::*;

/// A string is what it looks like, where that is plain, and otherwise what its field holds.
pub(super) fn shapes_of_text(
    property: &Property,
    value: &str,
    conversation: &Conversation,
) -> Vec<(Kind, Shape)> {
    let passage = Passage::new(value, false);
    let (text, kind) = (&passage.text, property.kind);
    let is_whole = |span: &Span| *span == (0..text.len());
    let is_temporal = matches!(kind, Kind::Date | Kind::Time | Kind::DateTime);
    let date = |dates| {
        (
            Kind::Date,
            Shape::Date {
                dates,
                bounds: property.end.is_some(),
                is_ahead: property.purpose.plans
                    && !property.cues.iter().any(|cue| {
                        among!(cue, "old original current previou birth dob purchas last")
                    }),
            },
        )
    };
    let only = match passage.mentions() {
        _ if let Some(seconds) = written_duration(property, value) => (
            Kind::Number,
            Shape::Number(
                seconds,
                Unit {
                    measure: Measure::Duration,
                    size: Some(1.0),
                },
            ),
        ),
        [(span, Mention::Date(day)), rest @ ..]
            if span.start == 0
                && kind != Kind::Identifier
                && !day.absolute().is_empty()
                && (is_whole(span) || is_temporal || text.word(span.end) == "t") =>
        {
            // The first and last minute of a day only say which day.
            let time = rest.iter().find_map(|(_, mention)| match mention {
                Mention::Time(clock) => Some(clock.minutes),
                _ => None,
            });
            let time = time
                .filter(|minutes| !matches!(minutes, 0 | 1439))
                .map(|minutes| (Kind::Time, Shape::Time(minutes)));
            return [date(day.absolute())].into_iter().chain(time).collect();
        }
        [(span, Mention::Date(day))]
            if is_whole(span)
                && (is_temporal || kind == Kind::Choice)
                && !matches!(day, Day::Within(_)) =>
        {
            date(
                conversation
                    .today()
                    .dates
                    .iter()
                    .flat_map(|today| day.readings(*today))
                    .collect(),
            )
        }
        [(span, Mention::Time(clock)), ..]
            if span.start == 0
                && (is_temporal
                    || is_whole(span)
                        && !matches!(kind, Kind::Number | Kind::Identifier)
                        && value.contains(':')) =>
        {
            (Kind::Time, Shape::Time(clock.minutes))
        }
        _ if kind == Kind::TimeZone
            || zone::name_at(text, 0)
                .is_some_and(|span| is_whole(&span) && text.word(0).len() > 3) =>
        {
            (
                Kind::TimeZone,
                Shape::Zone(Zone::new(text, conversation.now)),
            )
        }
        [(span, Mention::Email)] if is_whole(span) => (Kind::Email, Shape::Address),
        [(span, Mention::Url)] if span.start == 0 => (Kind::Url, Shape::Link),
        _ if kind == Kind::Email => (kind, Shape::Address),
        _ if kind == Kind::Url => (kind, Shape::Link),
        _ if kind == Kind::Phone
            || text.word(0) == "+" && phone::all(text).first().is_some_and(is_whole) =>
        {
            (Kind::Phone, Shape::Phone)
        }
        _ if kind == Kind::Date
            && let Ok(packed) = Date::strptime("%Y%m%d", value) =>
        {
            date(vec![packed])
        }
        _ if kind == Kind::Identifier => (kind, Shape::Identifier),
        [(span, Mention::Quantity(number))]
            if is_whole(span)
                && number.value.abs() < MAX_EXACT
                && !number.ordinal
                && (kind == Kind::Number
                    || value.starts_with(|first: char| !first.is_alphabetic())) =>
        {
            (
                Kind::Number,
                Shape::Number(number.value, number.unit.unwrap_or(property.unit)),
            )
        }
        _ if matches!(kind, Kind::Choice | Kind::Category) => {
            (kind, Shape::Choice(Choice::new(value)))
        }
        [(span, Mention::Identifier | Mention::Quantity(_))]
            if is_whole(span) && value.contains(char::is_numeric) =>
        {
            (Kind::Identifier, Shape::Identifier)
        }
        _ => {
            let kind = if matches!(
                kind,
                Kind::Place | Kind::Person | Kind::Currency | Kind::Language
            ) {
                kind
            } else {
                Kind::Name
            };
            (kind, Shape::Name(Name::new(text, kind)))
        }
    };
    vec![only]
}

/// "PT1H30M" or "01:30" in a field for a length of time, in seconds.
fn written_duration(property: &Property, value: &str) -> Option<f64> {
    if value.starts_with("PT") {
        return value
            .parse::<jiff::SignedDuration>()
            .ok()
            .map(|length| length.as_secs_f64());
    }
    if !property.has_cue("duration") || !value.contains(':') {
        return None;
    }
    let parts: Vec<u16> = value
        .split(':')
        .map(|part| part.parse().ok())
        .collect::<Option<_>>()?;
    let ends_in_seconds = parts.len() > 2
        || property
            .description
            .as_ref()
            .is_some_and(|text| text.to_lowercase().contains("mm:ss"));
    let total = parts
        .iter()
        .fold(0.0, |total, part| total * 60.0 + f64::from(*part));
    Some(if ends_in_seconds { total } else { total * 60.0 })
}
