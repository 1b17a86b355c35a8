//! JSON Schema validation, with errors that say where they are and which limit a value breaks.

use std::sync::Arc;

use jiff::civil;
use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{PatternOptions, ValidationError, Validator};
use serde_json::{Value, json};

use super::{Budget, dialect, inline};

/// In a tool's own schema `format` is mostly a hint to the model, so these are not asserted.
const HINTS: [&str; 15] = [
    "duration",
    "hostname",
    "idn-email",
    "idn-hostname",
    "ipv4",
    "ipv6",
    "iri",
    "iri-reference",
    "json-pointer",
    "regex",
    "relative-json-pointer",
    "uri",
    "uri-reference",
    "uri-template",
    "uuid",
];

/// Abbreviations that people use and the time zone database lacks.
const ZONE_ABBREVIATIONS: [&str; 24] = [
    "ACST", "AEDT", "AEST", "AKDT", "AKST", "AWST", "BST", "CDT", "CEST", "CST", "CT", "EDT",
    "EEST", "ET", "HKT", "IST", "JST", "KST", "MDT", "NZDT", "NZST", "PDT", "PST", "PT",
];

const MAX_ERRORS: usize = 32;
/// Each costs a compilation. Past this many, only a schema's outline is checked.
const MAX_UNREADABLE: usize = 24;

#[derive(Clone, Debug)]
pub struct Schema(Arc<Validator>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaError {
    /// The field that it concerns, if any.
    pub member: Option<String>,
    /// Such as `items[1].sku`; for a member that is missing, where it would be.
    pub path: String,
    pub is_missing: bool,
    pub kind: SchemaErrorKind,
    pub is_of_format: bool,
    /// The validator's own words, for the model.
    pub detail: String,
    /// For the person: the key of a sentence in the catalogue, and the limit that fills it.
    pub rule: (&'static str, Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SchemaErrorKind {
    /// The value itself is not allowed, however it is written.
    Value,
    /// Written another way, the same value might pass.
    Spelling,
    /// A wrong type or a missing or unknown member, which no person is to blame for.
    Shape,
}

impl Schema {
    /// A written constraint, in which every format is asserted.
    pub fn strict(schema: &Value) -> Result<Self, String> {
        let options = options()
            .with_format("timezone", is_time_zone)
            .with_format("phone", is_phone_number);
        Self::build(options.should_ignore_unknown_formats(false), schema)
            .map_err(|(_, cause)| cause)
    }

    /// What a person enters for a field. The schema is a tool's, overlaid with a constraint.
    pub fn of_answer(schema: &Value) -> Option<Self> {
        let options = options()
            .with_format("timezone", is_time_zone)
            .with_format("phone", is_phone_number);
        Self::build(options, schema).ok()
    }

    /// A tool's own schema, and the plain form that it was read as. What cannot be read is left
    /// out, and noted in the budget. Only its size is an error.
    pub fn of_tool(written: &Value, budget: &mut Budget) -> Result<(Value, Self), String> {
        let in_text = written.as_str().and_then(|text| text.parse::<Value>().ok());
        let mut plain = match in_text.as_ref().unwrap_or(written) {
            object @ Value::Object(_) => inline(object, budget)?,
            _ => {
                budget
                    .unchecked
                    .push("`parameters` is no JSON Schema object".into());
                json!({})
            }
        };
        dialect::modernise(&mut plain);
        let patterns = budget.compiled_patterns.clone();
        let options = || {
            let options = options().with_pattern_cache(patterns.clone());
            HINTS
                .into_iter()
                .fold(options, |options, name| options.with_format(name, |_| true))
        };
        for _ in 0..MAX_UNREADABLE {
            let (place, cause) = match Self::build(options(), &plain) {
                Ok(schema) => return Ok((plain, schema)),
                Err(error) => error,
            };
            budget.unchecked.push(cause);
            if !dialect::remove_keyword(&mut plain, &place) {
                break;
            }
        }
        let outline = json!({"required": plain.get("required").unwrap_or(&json!([]))});
        Ok((
            plain,
            Self::build(options(), &outline).map_err(|(_, cause)| cause)?,
        ))
    }

    /// An error holds a JSON pointer into the schema, and the cause.
    fn build(options: Options, schema: &Value) -> Result<Self, (String, String)> {
        let validator = options.build(schema).map_err(|error| {
            let place = error.instance_path().to_string();
            let cause = match place.as_str() {
                "" => format!("{:.300}", error.to_string()),
                _ => format!("at {place:.200}: {:.300}", error.to_string()),
            };
            (place, cause)
        })?;
        Ok(Self(Arc::new(validator)))
    }

    pub fn errors(&self, value: &Value) -> Vec<SchemaError> {
        if self.0.is_valid(value) {
            return Vec::new();
        }
        let errors = self.0.iter_errors(value).take(MAX_ERRORS);
        errors.map(|error| describe(&error)).collect()
    }
}

type Options = jsonschema::ValidationOptions<'static>;

fn options() -> Options {
    // Generated schemas use look-ahead, so backtracking stays on, within a bound.
    let patterns = PatternOptions::fancy_regex()
        .backtrack_limit(100_000)
        .size_limit(2 << 20);
    jsonschema::options()
        .offline()
        .with_pattern_options(patterns)
        .should_validate_formats(true)
        .with_format("time", is_time)
        .with_format("date-time", is_date_time)
}

fn describe(error: &ValidationError) -> SchemaError {
    let nearest = nearest_cause(error);
    let pointer = nearest.instance_path().to_string();
    let steps = pointer
        .split('/')
        .skip(1)
        .map(|step| step.replace("~1", "/").replace("~0", "~"));
    let missing = match nearest.kind() {
        // Of alternatives at the top, no one member is the missing one.
        Kind::Required { property } if !pointer.is_empty() || std::ptr::eq(error, nearest) => {
            property.as_str()
        }
        _ => None,
    };
    let steps: Vec<_> = steps.chain(missing.map(str::to_owned)).collect();
    let write = |(at, step): (usize, &String)| match (at, step.parse::<usize>()) {
        (0, _) => step.clone(),
        (_, Ok(index)) => format!("[{index}]"),
        (_, Err(_)) => format!(".{step}"),
    };
    let (kind, rule) = rule_of(nearest);
    let own_pointer = error.instance_path().to_string();
    let place = if own_pointer.is_empty() { "" } else { ": " };
    let detail = format!("{}{place}{error}", own_pointer.trim_start_matches('/'));
    SchemaError {
        member: steps.first().cloned(),
        path: steps.iter().enumerate().map(write).collect(),
        is_missing: missing.is_some(),
        kind,
        is_of_format: matches!(error.kind(), Kind::Format { .. }),
        detail: format!("{detail:.400}"),
        rule,
    }
}

/// A nullable field's real fault is in the branch that is not about its type.
fn nearest_cause<'e>(error: &'e ValidationError<'e>) -> &'e ValidationError<'e> {
    let (Kind::AnyOf { context } | Kind::OneOfNotValid { context }) = error.kind() else {
        return error;
    };
    let rank =
        |cause: &&ValidationError| (rule_of(cause).0, matches!(cause.kind(), Kind::Type { .. }));
    let worst = context.iter().filter_map(|branch| {
        branch
            .iter()
            .map(|cause| nearest_cause(cause))
            .max_by_key(rank)
    });
    worst.min_by_key(rank).unwrap_or(error)
}

fn rule_of(error: &ValidationError) -> (SchemaErrorKind, (&'static str, Value)) {
    use SchemaErrorKind::{Shape, Spelling, Value as Limit};
    let (kind, key, limit) = match error.kind() {
        Kind::Minimum { limit } => (Limit, "at_least", limit.clone()),
        Kind::Maximum { limit } => (Limit, "at_most", limit.clone()),
        Kind::ExclusiveMinimum { limit } => (Limit, "more_than", limit.clone()),
        Kind::ExclusiveMaximum { limit } => (Limit, "less_than", limit.clone()),
        Kind::MultipleOf { multiple_of } => (Limit, "multiple_of", json!(multiple_of)),
        Kind::MinItems { limit } => (Limit, "min_items", json!(limit.to_string())),
        Kind::MaxItems { limit } => (Limit, "max_items", json!(limit.to_string())),
        Kind::MinLength { limit } => (Spelling, "min_length", json!(limit.to_string())),
        Kind::MaxLength { limit } => (Spelling, "max_length", json!(limit.to_string())),
        Kind::Constant { expected_value } => (Spelling, "one_of", json!([expected_value])),
        Kind::Enum { options } => (
            Spelling,
            "one_of",
            options
                .as_array()
                .into_iter()
                .flatten()
                .take(20)
                .cloned()
                .collect(),
        ),
        Kind::Format { format } => match format.as_str() {
            "email" => (Limit, "format", json!("email address")),
            "phone" => (Limit, "format", json!("phone number")),
            other => (Spelling, "format", json!(other)),
        },
        Kind::Pattern { .. } => (Spelling, "invalid", Value::Null),
        _ => (Shape, "invalid", Value::Null),
    };
    (kind, (key, limit))
}

/// RFC 3339 demands seconds and an offset, which people and most tools leave out.
fn is_time(text: &str) -> bool {
    let local = text.strip_suffix(['Z', 'z']).unwrap_or(text);
    local.get(2..3) == Some(":") && local.parse::<civil::Time>().is_ok()
}

fn is_date_time(text: &str) -> bool {
    text.split_once(['T', 't', ' '])
        .is_some_and(|(date, time)| {
            date.len() == 10 && date.parse::<civil::Date>().is_ok() && is_time(time)
        })
}

fn is_time_zone(text: &str) -> bool {
    let offset = text.trim_start_matches("UTC").trim_start_matches("GMT");
    if let Some(offset) = offset.strip_prefix(['+', '-']) {
        let (hours, minutes) = offset.split_once(':').unwrap_or((offset, "00"));
        let at_most = |part: &str, most: u8| part.parse::<u8>().is_ok_and(|n| n <= most);
        return at_most(hours, 14) && at_most(minutes, 59);
    }
    ZONE_ABBREVIATIONS.contains(&text)
        || jiff::tz::TimeZoneDatabase::bundled()
            .get(text)
            .is_ok_and(|zone| !zone.is_unknown())
}

fn is_phone_number(text: &str) -> bool {
    let number = text.strip_prefix('+').unwrap_or(text);
    let digits = number.chars().filter(char::is_ascii_digit).count();
    let allowed = |c: char| c.is_ascii_digit() || " ()-./".contains(c);
    (7..=15).contains(&digits) && number.chars().all(allowed)
}
