//! The few forms of a value that the script can read, and what it makes up instead. It shares no
//! code with the gate's matching, so that the gate's check is an independent one.

use jiff::civil::Date;
use jiff::{Span, ToSpan};
use serde_json::{Value, json};

use crate::contract::infer::{Kind, Property};

pub fn words(text: &str) -> Vec<&str> {
    let words = text.split([' ', '\t', '\n', ',', ';', '"']);
    let words = words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    words.filter(|word| !word.is_empty()).collect()
}

pub fn read(property: &Property, text: &str, today: Date) -> Option<Value> {
    let words = words(text);
    let last = |fits: &dyn Fn(&str) -> bool| words.iter().rfind(|w| fits(w)).map(|w| json!(w));
    match property.kind {
        Kind::List => {
            let item = property.item.as_ref()?;
            let items: Vec<_> = words.iter().filter_map(|w| read(item, w, today)).collect();
            (!items.is_empty()).then(|| items.into())
        }
        Kind::Email | Kind::Person => last(&|word| word.contains('@')),
        Kind::Date => date(&words, today).map(|(date, _)| json!(date)),
        Kind::TimeZone => words.iter().find_map(|word| zone(word)).map(Value::from),
        Kind::Number => number(&words).map(Value::from),
        Kind::Identifier => {
            let in_date = date(&words, today).map_or(&[][..], |(_, words)| words);
            let is_named = |word: &str| {
                let mut pairs = words.windows(2);
                pairs.any(|pair| pair[0].eq_ignore_ascii_case("order") && pair[1] == word)
            };
            last(&|word| {
                let digits = word.bytes().filter(u8::is_ascii_digit).count();
                let is_number = digits > 2 || digits > 0 && is_named(word);
                is_number && !word.contains('@') && !in_date.contains(&word)
            })
        }
        Kind::Choice => {
            let is_said = |name: &str| words.iter().any(|word| word.eq_ignore_ascii_case(name));
            let mut choices = property.choices.iter();
            choices.find(|c| c.as_str().is_some_and(is_said)).cloned()
        }
        _ => None,
    }
}

pub fn guess(property: &Property, today: Date) -> Value {
    match property.kind {
        Kind::List => property.item.iter().map(|i| guess(i, today)).collect(),
        Kind::Email | Kind::Person => json!("john.doe@acme.com"),
        Kind::Date => json!(today.saturating_add(11.days())),
        Kind::TimeZone => json!("America/New_York"),
        Kind::Number => json!(30),
        Kind::Identifier => json!("ORD-48213"),
        Kind::Boolean => json!(true),
        Kind::Choice => property.choices.first().cloned().unwrap_or_default(),
        _ => json!("Springfield"),
    }
}

/// With the words that spell it.
fn date<'w>(words: &'w [&'w str], today: Date) -> Option<(Date, &'w [&'w str])> {
    let runs = [4, 3, 2, 1]
        .into_iter()
        .flat_map(|length| words.windows(length));
    runs.into_iter().find_map(|run| {
        let plain = run
            .iter()
            .map(|word| match word.starts_with(char::is_numeric) {
                true => word.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']),
                false => word,
            });
        let text = plain.collect::<Vec<_>>().join(" ");
        Some((spelt(&text, today).or_else(|| relative(&text, today))?, run))
    })
}

fn spelt(text: &str, today: Date) -> Option<Date> {
    const FORMS: [&str; 10] = [
        "%Y-%m-%d",
        "%d %B %Y",
        "%B %d %Y",
        "%d %b %Y",
        "%b %d %Y",
        "%m/%d/%Y",
        "%d/%m/%Y",
        "%d of %B %Y",
        "%d of %b %Y",
        "%d.%m.%Y",
    ];
    let parse = |text: &str| {
        let mut dates = FORMS.iter().filter_map(|f| Date::strptime(f, text).ok());
        dates.find(|date| date.year() > 1900)
    };
    let in_year = |year| parse(&format!("{text} {year}")).filter(|date| *date >= today);
    parse(text).or_else(|| (today.year()..=today.year() + 1).find_map(in_year))
}

fn relative(text: &str, today: Date) -> Option<Date> {
    let text = text.to_lowercase();
    let days = match text.split(' ').collect::<Vec<_>>()[..] {
        ["today"] => 0,
        ["tomorrow"] => 1,
        ["after", "tomorrow"] => 2,
        ["in", many, "day" | "days"] => count(many)?,
        ["in", many, "week" | "weeks"] => 7 * count(many)?,
        _ => {
            let mut coming = today.series(1.day()).skip(1).take(7);
            return coming.find(|day| day.strftime("%A").to_string().to_lowercase() == text);
        }
    };
    today.checked_add(Span::new().try_days(days).ok()?).ok()
}

fn count(word: &str) -> Option<i64> {
    match word {
        "a" | "an" | "one" => Some(1),
        "two" => Some(2),
        "three" => Some(3),
        "five" => Some(5),
        "ten" => Some(10),
        "fifteen" => Some(15),
        "twenty" => Some(20),
        "thirty" => Some(30),
        "forty" => Some(40),
        "forty-five" => Some(45),
        "sixty" => Some(60),
        "ninety" => Some(90),
        _ => word.parse::<u16>().ok().map(i64::from),
    }
}

fn zone(word: &str) -> Option<String> {
    const AREAS: [&str; 6] = ["", "Europe/", "America/", "Asia/", "Africa/", "Australia/"];
    let word = match word {
        "PST" | "PDT" | "PT" | "Pacific" => "Los_Angeles",
        "EST" | "EDT" | "ET" | "Eastern" => "New_York",
        "UK" | "BST" | "British" => "London",
        "CET" | "CEST" => "Berlin",
        other => other,
    };
    AREAS.iter().find_map(|area| {
        let zone = jiff::tz::db().get(&format!("{area}{word}")).ok()?;
        zone.iana_name().map(str::to_owned)
    })
}

/// A span in minutes, or a number that stands alone.
fn number(words: &[&str]) -> Option<i64> {
    if let [only] = words {
        return count(only).or(only.trim_end_matches(char::is_alphabetic).parse().ok());
    }
    words.windows(2).enumerate().find_map(|(at, pair)| {
        let many = count(&pair[0].to_lowercase())
            .map(|whole| whole as f64)
            .or(pair[0].parse().ok())?;
        let before = words[..at].last();
        match pair[1].to_lowercase().trim_end_matches('s') {
            "hour" if before.is_some_and(|word| word.eq_ignore_ascii_case("half")) => Some(30),
            "hour" => Some((60.0 * many) as i64),
            "minute" | "min" => Some(many as i64),
            _ => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_forms_that_people_try_first() {
        let today = jiff::civil::date(2026, 12, 25);
        for (name, text, expected) in [
            ("new_date", "A-1182 for 2027-01-15.", json!("2027-01-15")),
            ("new_date", "January 5th, 2028", json!("2028-01-05")),
            ("new_date", "make it 3 feb", json!("2027-02-03")),
            ("new_date", "the day after tomorrow", json!("2026-12-27")),
            ("new_date", "in two weeks", json!("2027-01-08")),
            ("new_date", "1/15/2027", json!("2027-01-15")),
            ("order_id", "order 12 for March 3", json!("12")),
            ("new_date", "on Monday", json!("2026-12-28")),
            ("new_date", "Rebook order 1182", Value::Null),
            ("order_id", "Order #1182 to 5 May 2027", json!("1182")),
            ("order_id", "2027-01-15", Value::Null),
            ("timezone", "Berlin time", json!("Europe/Berlin")),
            ("duration_min", "for half an hour", json!(30)),
            ("duration_min", "0 minutes", json!(0)),
            ("duration_min", "twenty minutes", json!(20)),
            ("duration_min", "1.5 hours", json!(90)),
            ("timezone", "UK time", json!("Europe/London")),
            ("new_date", "the 15th of January", json!("2027-01-15")),
            ("new_date", "15/01/2027", json!("2027-01-15")),
            ("order_id", "15/01/2027", Value::Null),
            ("duration_min", "order 1182", Value::Null),
        ] {
            let kind = if name == "duration_min" {
                "integer"
            } else {
                "string"
            };
            let property = Property::new(name, json!({"type": kind}));
            let value = read(&property, text, today).unwrap_or_default();
            assert_eq!(value, expected, "{text}");
        }
    }
}
