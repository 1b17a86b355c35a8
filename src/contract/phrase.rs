//! Constraint phrases, such as "integer > 0" or "array of email strings", as JSON Schema.

use serde_json::{Number, Value, json};

use super::nearest;

const TYPES: [&str; 4] = ["string", "integer", "number", "boolean"];

const FORMATS: [(&str, &str); 7] = [
    ("email", "email"),
    ("date", "date"),
    ("time", "time"),
    ("datetime", "date-time"),
    ("timezone", "timezone"),
    ("url", "uri"),
    ("phone", "phone"),
];

/// Longer signs first, so that ">=" is not read as ">".
const BOUNDS: [(&str, &str); 6] = [
    (">=", "minimum"),
    ("≥", "minimum"),
    ("<=", "maximum"),
    ("≤", "maximum"),
    (">", "exclusiveMinimum"),
    ("<", "exclusiveMaximum"),
];

const MAX_NESTING: usize = 8;

pub fn parse(phrase: &str) -> Result<Value, String> {
    let phrase = phrase.split_whitespace().collect::<Vec<_>>().join(" ");
    read(&phrase, 0)
        .map_err(|cause| format!("the constraint `{phrase}` is not understood: {cause}"))
}

fn read(phrase: &str, nesting: usize) -> Result<Value, String> {
    if let Some(items) = after(phrase, "array of ").filter(|_| nesting < MAX_NESTING) {
        return Ok(json!({"type": "array", "items": read(items, nesting + 1)?}));
    }
    if let Some(options) = after(phrase, "one of ") {
        return one_of(options);
    }
    let bounds_at = phrase.find(['<', '>', '≤', '≥']).unwrap_or(phrase.len());
    let (name, bounds) = phrase.split_at(bounds_at);
    let mut schema = named(&name.trim().to_lowercase())?;
    if !bounds.is_empty() {
        add_bounds(&mut schema, bounds)?;
    }
    Ok(schema)
}

fn after<'a>(phrase: &'a str, start: &str) -> Option<&'a str> {
    let (head, rest) = phrase.split_at_checked(start.len())?;
    head.eq_ignore_ascii_case(start).then_some(rest)
}

fn named(name: &str) -> Result<Value, String> {
    let singular = name.strip_suffix('s').unwrap_or(name);
    if TYPES.contains(&singular) {
        return Ok(json!({"type": singular}));
    }
    let kind = singular.strip_suffix(" string").unwrap_or(singular);
    if let Some((_, format)) = FORMATS.iter().find(|(word, _)| *word == kind) {
        return Ok(json!({"type": "string", "format": format}));
    }
    let words: Vec<_> = TYPES.into_iter().chain(FORMATS.map(|(w, _)| w)).collect();
    Err(match nearest(name, words.iter().copied()) {
        Some(word) => format!("did you mean `{word}`?"),
        None => format!(
            "write one of {}; a bound such as `integer > 0`; `one of a, b, c`; `array of …`; or a JSON Schema",
            words.join(", ")
        ),
    })
}

fn one_of(list: &str) -> Result<Value, String> {
    let options: Vec<_> = list.split(',').map(str::trim).collect();
    if options.contains(&"") {
        return Err("one of its choices is empty".into());
    }
    let numbers: Result<Vec<Number>, _> = options.iter().map(|option| option.parse()).collect();
    Ok(match numbers {
        Ok(numbers) => json!({"type": "number", "enum": numbers}),
        Err(_) => json!({"type": "string", "enum": options}),
    })
}

fn add_bounds(schema: &mut Value, bounds: &str) -> Result<(), String> {
    if schema["type"] != "integer" && schema["type"] != "number" {
        return Err("only `integer` and `number` take bounds".into());
    }
    let (mut low, mut high) = (f64::NEG_INFINITY, f64::INFINITY);
    for bound in bounds.split(',').flat_map(|part| part.split("and ")) {
        let bound = bound.trim();
        let signed = |(sign, keyword): &(&str, &'static str)| {
            let limit: Number = bound.strip_prefix(sign)?.trim().parse().ok()?;
            Some((*keyword, limit))
        };
        let Some((keyword, limit)) = BOUNDS.iter().find_map(signed) else {
            return Err(format!(
                "`{bound}` is not a bound such as `> 0` or `<= 480`"
            ));
        };
        let side = if keyword.contains("inimum") {
            &mut low
        } else {
            &mut high
        };
        if side.is_finite() {
            return Err("it has two bounds on one side".into());
        }
        *side = limit.as_f64().unwrap_or_default();
        schema[keyword] = limit.into();
    }
    if low > high {
        return Err("no value lies within its bounds".into());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contract::Schema;

    #[test]
    fn each_phrase_takes_its_values_and_no_others() {
        for (phrase, good, bad) in [
            ("string", json!("a"), json!(1)),
            ("Boolean", json!(false), json!("false")),
            ("integer > 0", json!(1), json!(0)),
            ("integer >= 0", json!(0), json!(0.5)),
            ("number>=0.5 and <=2", json!(2), json!(2.1)),
            ("email", json!("a@x.io"), json!("a@")),
            ("date", json!("2027-01-15"), json!("2027-02-30")),
            ("time", json!("17:15"), json!("25:00")),
            ("datetime", json!("2027-01-15T09:00"), json!("2027-01-15")),
            (
                "datetime",
                json!("2027-01-15T09:00:00+01:00"),
                json!("soon"),
            ),
            ("timezone", json!("Europe/Berlin"), json!("Mars/Olympus")),
            ("timezone", json!("UTC+5:30"), json!("UTC+40")),
            ("url", json!("https://x.io/a"), json!("x io")),
            ("phone", json!("+49 30 1234567"), json!("12")),
            ("one of a, B c", json!("B c"), json!("b")),
            ("one of 15, 30", json!(30), json!(20)),
            ("array of email strings", json!(["a@x.io"]), json!(["a"])),
            ("array of integers > 1", json!([2]), json!([1])),
        ] {
            let schema = Schema::strict(&parse(phrase).unwrap()).unwrap();
            assert_eq!(schema.errors(&good), [], "{phrase}");
            assert!(!schema.errors(&bad).is_empty(), "{phrase}");
        }
    }

    #[test]
    fn a_phrase_that_is_not_understood_says_why() {
        for (phrase, cause) in [
            ("intger > 0", "did you mean `integer`?"),
            ("a nice day", "write one of"),
            ("date > 5", "take bounds"),
            ("integer > x", "not a bound"),
            ("integer > 5, < 2", "no value"),
            ("one of a,, b", "empty"),
        ] {
            let error = parse(phrase).unwrap_err();
            assert!(error.contains(cause), "{phrase}: {error}");
        }
    }
}
