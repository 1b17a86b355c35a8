//! JSON Schema validation, with breaches in words that a person can act on.

use std::sync::Arc;

use jiff::civil;
use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{PatternOptions, ValidationError, Validator};
use serde_json::Value;

use super::Budget;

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

#[derive(Clone, Debug)]
pub struct Schema(Arc<Validator>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaError {
    /// The top-level member that it concerns, if any.
    pub member: Option<String>,
    pub kind: SchemaErrorKind,
    pub is_of_format: bool,
    /// The validator's own words, for the model.
    pub detail: String,
    /// For the person: what follows "The duration", as in "must be more than 0".
    pub rule: String,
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
    pub(super) fn strict(schema: &Value) -> Result<Self, String> {
        let options = options()
            .with_format("timezone", is_time_zone)
            .with_format("phone", is_phone_number);
        Self::build(options.should_ignore_unknown_formats(false), schema)
    }

    /// A tool's own schema, with its references inlined.
    pub fn of_tool(schema: &Value, budget: &Budget) -> Result<Self, String> {
        let options = options().with_pattern_cache(budget.compiled_patterns.clone());
        let lenient = |options: Options, name| options.with_format(name, |_| true);
        Self::build(HINTS.into_iter().fold(options, lenient), schema)
    }

    fn build(options: Options, schema: &Value) -> Result<Self, String> {
        let validator = options.build(schema).map_err(|error| {
            let place = error.instance_path().to_string();
            match place.as_str() {
                "" => format!("{:.300}", error.to_string()),
                _ => format!("at {place}: {:.300}", error.to_string()),
            }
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
    let path = error.instance_path().to_string();
    let first = path.split('/').nth(1);
    let member = match (first, error.kind()) {
        (Some(name), _) => Some(name.replace("~1", "/").replace("~0", "~")),
        (None, Kind::Required { property }) => property.as_str().map(str::to_owned),
        _ => None,
    };
    let (kind, rule) = rule_of(error);
    let place = if path.is_empty() { "" } else { ": " };
    let detail = format!("{}{place}{error}", path.trim_start_matches('/'));
    SchemaError {
        member,
        kind,
        is_of_format: matches!(error.kind(), Kind::Format { .. }),
        detail: format!("{detail:.400}"),
        rule,
    }
}

fn rule_of(error: &ValidationError) -> (SchemaErrorKind, String) {
    use SchemaErrorKind::{Shape, Spelling, Value as Limit};
    let (kind, rule) = match error.kind() {
        Kind::Minimum { limit } => (Limit, format!("be at least {limit}")),
        Kind::Maximum { limit } => (Limit, format!("be at most {limit}")),
        Kind::ExclusiveMinimum { limit } => (Limit, format!("be greater than {limit}")),
        Kind::ExclusiveMaximum { limit } => (Limit, format!("be less than {limit}")),
        Kind::MultipleOf { multiple_of } => (Limit, format!("be a multiple of {multiple_of}")),
        Kind::MinItems { limit } => (Limit, format!("have at least {limit} entries")),
        Kind::MaxItems { limit } => (Limit, format!("have at most {limit} entries")),
        Kind::MinLength { limit } => (Spelling, format!("have at least {limit} characters")),
        Kind::MaxLength { limit } => (Spelling, format!("have at most {limit} characters")),
        Kind::Constant { expected_value } => (Spelling, format!("be {expected_value}")),
        Kind::Enum { options } => {
            let options = options.as_array().into_iter().flatten().take(20);
            let options: Vec<_> = options.map(plain).collect();
            (Spelling, format!("be one of {}", options.join(", ")))
        }
        Kind::Format { format } => match format.as_str() {
            "email" => (Limit, "be a valid email address".into()),
            "phone" => (Limit, "be a valid phone number".into()),
            other => (Spelling, format!("be a valid {other}")),
        },
        Kind::Pattern { .. } => (Spelling, "be in the expected format".into()),
        // A nullable field's real fault is in the branch that is not about its type.
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            let worst = |branch: &Vec<_>| branch.iter().map(rule_of).max();
            let nearest = context.iter().filter_map(worst).min();
            return nearest.unwrap_or((Shape, String::new()));
        }
        _ => (Shape, "have the expected form".into()),
    };
    (kind, format!("must {rule}"))
}

fn plain(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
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
