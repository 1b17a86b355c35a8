//! What a value's own form shows: that it is a fact, that it is the agent's own text, or that it
//! only stands in for a value. A field's name may be in any language, and a form is in none.

use serde_json::Value;

use crate::contract::infer::{Content, Effect, Kind, Property, Purpose, Stake};
use crate::evidence::extract::day::Day;
use crate::evidence::extract::{Index, Typed, zone};
use crate::text::{Measure, Text, in_words, lexicon};
use crate::wire::Role;

/// No placeholder, date, amount or phone number is longer, in bytes.
const SHORT: usize = 64;

/// The field's kind, unless the value shows a better one.
pub fn kind(property: &Property, value: &Value, written: &str) -> Kind {
    let is_one_word = !written.contains(char::is_whitespace);
    let is_short = written.len() <= SHORT;
    let is_zone =
        || is_short && written.contains('/') && zone::name_at(&Text::new(written), 0).is_some();
    match property.kind {
        _ if is_one_word && is_zone() => Kind::TimeZone,
        Kind::Choice | Kind::Boolean => property.kind,
        kind if value.is_number() && !kind.is_exact() => Kind::Number,
        _ if is_one_word
            && (written.contains("://")
                || property.content == Content::Other && is_bare_link(written)) =>
        {
            Kind::Url
        }
        _ if is_one_word && is_address(written) => Kind::Email,
        Kind::Name | Kind::Place | Kind::Identifier if is_path(written) => Kind::Name,
        Kind::Identifier if is_program(property, written) => Kind::Name,
        Kind::Name | Kind::List | Kind::Object | Kind::Category | Kind::Person => {
            let is_open = matches!(property.content, Content::Other | Content::Setting);
            match is_short.then(|| typed_kind(written)).flatten() {
                // No quantity is written with so many digits.
                Some(Kind::Number)
                    if written.len() >= 5 && is_digits(written) || written.len() > 15 =>
                {
                    Kind::Identifier
                }
                Some(kind) => kind,
                None if is_one_word && is_like_a_code(written) => Kind::Identifier,
                None if matches!(property.kind, Kind::Person | Kind::Category) => property.kind,
                None if is_open && is_like_a_street(written) => Kind::Place,
                None => Kind::Name,
            }
        }
        kind => kind,
    }
}

/// The kind of the one typed value that a text consists of.
fn typed_kind(written: &str) -> Option<Kind> {
    let index = written
        .contains(char::is_numeric)
        .then(|| Index::new(Role::User, written))?;
    let mut opening = index.mentions_within(0..1);
    opening.find_map(
        |mention| match (mention.value, mention.span().end == written.len()) {
            (Typed::Phone(_), true)
                if !is_digits(written) && written.parse::<f64>().is_err()
                    || written.starts_with('+') =>
            {
                Some(Kind::Phone)
            }
            (Typed::Date(Day::Written { year, .. }), is_whole) => {
                let has_time = index
                    .all_mentions()
                    .iter()
                    .any(|m| matches!(m.value, Typed::Time(_)));
                (is_whole || year.is_some() && has_time && index.word_count() <= 10)
                    .then_some(Kind::DateTime)
            }
            (Typed::Time(_), true) => Some(Kind::Time),
            (Typed::Number(_), true) => Some(Kind::Number),
            _ => None,
        },
    )
}

/// A fact by its field stays one. Any other value is the agent's own, a preference, or a fact by its form.
pub fn stake(
    property: &Property,
    kind: Kind,
    value: &Value,
    written: &str,
    purpose: Purpose,
) -> Stake {
    let is_action = purpose.effect == Effect::Action;
    let is_number = kind == Kind::Number;
    let has_unit = property.unit.size().is_some() || property.unit.measure == Measure::Money;
    match property.content {
        // `destination` may be a file.
        _ if kind == Kind::Place
            && purpose.is_technical
            && !written.contains(' ')
            && written.contains(['.', '/']) =>
        {
            Stake::Own
        }
        // A harness numbers its own notes and pays nobody, and its model reads the pages that it knows of.
        _ if purpose.is_built_in
            && (value.is_number()
                || kind == Kind::Url && !is_action
                || kind == Kind::Identifier && written.len() <= 3) =>
        {
            Stake::Own
        }
        _ if property.kind.is_fact() && kind.is_fact() => Stake::Fact,
        _ if is_number && property.unit.measure == Measure::Money => Stake::Fact,
        // A query, and what goes into a file, may look like anything.
        Content::Text | Content::Setting if !is_action => Stake::Own,
        Content::Text | Content::Title if purpose.is_technical => Stake::Own,
        Content::Technical if !matches!(kind, Kind::Email | Kind::Url) => Stake::Own,
        _ if kind.is_fact() => Stake::Fact,
        _ if purpose.is_technical => Stake::Own,
        // None and one go without saying, and nothing is known of a free-form object's numbers.
        _ if is_number
            && !has_unit
            && (matches!(written, "0" | "1") || property.schema.is_null()) =>
        {
            Stake::Preference
        }
        _ if is_number && property.choices.is_empty() => Stake::Fact,
        Content::Text => Stake::Own,
        Content::Title if purpose.makes || property.optional => Stake::Own,
        _ if value.is_string() && property.choices.is_empty() && is_own_text(written) => Stake::Own,
        _ => Stake::Preference,
    }
}

/// Whether a call's argument is code or a path, by its field's name or by its form.
pub fn is_technical(property: &Property, value: &Value) -> bool {
    match value {
        Value::String(text) => {
            property.content == Content::Technical && !text.is_empty()
                || is_path(text)
                || is_program(property, text)
        }
        Value::Array(items) => items.iter().any(|item| is_technical(property, item)),
        Value::Object(members) => members
            .iter()
            .any(|(name, member)| is_technical(&Property::of_key(name), member)),
        _ => false,
    }
}

/// A sentence or more, a formula, a line of code or a path.
fn is_own_text(written: &str) -> bool {
    let words = written.split_whitespace().take(8).count();
    words == 8
        || words >= 4 && written.ends_with(['.', '?', '!'])
        || written.contains(['\n', '=', '{', '。'])
        || is_path(written)
}

fn is_path(written: &str) -> bool {
    let is_rooted = ["/", "./", "../", "~/", "*.", "**/"]
        .iter()
        .any(|root| written.starts_with(root));
    let file = written
        .rsplit_once('/')
        .filter(|_| !written.contains([' ', ':', '@']) && !is_bare_link(written));
    let has_extension = file
        .and_then(|(_, name)| name.rsplit_once('.'))
        .is_some_and(|(_, end)| end.starts_with(char::is_lowercase));
    has_extension || is_rooted && !written.contains('\n') || written.get(1..3) == Some(":\\")
}

/// A field named `code` may hold an identifier or a program.
fn is_program(property: &Property, written: &str) -> bool {
    property.name.to_lowercase().ends_with("code")
        && (written.contains(['\n', '(', '=', ';', '*'])
            || written.contains(' ') && written.starts_with(char::is_lowercase))
}

/// A host with a path, as in `shop.io/x`.
fn is_bare_link(word: &str) -> bool {
    let host = word
        .split_once('/')
        .and_then(|(host, _)| host.rsplit_once('.'));
    host.is_some_and(|(name, end)| {
        name.len() > 1 && end.len() > 1 && end.bytes().all(|byte| byte.is_ascii_lowercase())
    })
}

fn is_digits(written: &str) -> bool {
    written.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_address(word: &str) -> bool {
    word.split_once('@')
        .is_some_and(|(name, host)| !name.is_empty() && host.contains('.'))
}

/// It has a run of digits beside its letters, or capitals and digits by turns, as "C04MKT7LZ" does.
fn is_like_a_code(word: &str) -> bool {
    let runs = word
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let is_plain = word
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_#".contains(&byte));
    let digits = word.matches(char::is_numeric).count();
    let is_colour = word.len() == 7
        && word.starts_with('#')
        && word[1..].bytes().all(|b| b.is_ascii_hexdigit());
    is_plain
        && !(is_colour && digits < 6)
        && (digits >= 5 || !word.contains(char::is_lowercase) && (digits >= 3 || runs.count() >= 4))
}

/// A house number, and then words with capitals.
fn is_like_a_street(written: &str) -> bool {
    let mut words = written.split_whitespace();
    words
        .next()
        .is_some_and(|number| number.starts_with(char::is_numeric) && number.len() <= 6)
        && words
            .take(2)
            .filter(|word| word.starts_with(char::is_uppercase))
            .count()
            == 2
}

/// The parts of a string that holds several codes, as "ann@x.io, bo@x.io" does.
pub fn codes(text: &str, kind: Kind) -> Option<Vec<&str>> {
    let is_code = |part: &str| {
        !part.contains(char::is_whitespace)
            && (is_address(part)
                || matches!(kind, Kind::Identifier | Kind::Person)
                    && part.contains(char::is_numeric))
    };
    let parts = text.split([',', ';']).map(str::trim);
    (text.contains([',', ';']) && parts.clone().all(is_code)).then(|| parts.collect())
}

/// A slot of a template, such as `<user_email>` or `YOUR_API_KEY`. Nobody means such a value.
pub fn is_slot(text: &str) -> bool {
    if text.len() > SHORT {
        return false;
    }
    let inner = text
        .trim_start_matches(['<', '{', '[', '$'])
        .trim_end_matches(['>', '}', ']']);
    let is_name = inner
        .chars()
        .all(|c| c.is_alphabetic() || " _-.'".contains(c));
    let words = in_words(text);
    let is_shouted = text.contains('_') && !text.contains(char::is_lowercase);
    text.chars().all(|letter| " ?._-…".contains(letter))
        || is_name && inner.len() + 2 <= text.len()
        || words.starts_with("your ") && (is_shouted || !text.contains(' '))
        || words.ends_with(" here") && (words.starts_with("insert ") || !text.contains(' '))
}

/// Words such as "unknown" or "no idea", which say that there is no value.
pub fn is_shrug(text: &str) -> bool {
    let covers = |text: Text| {
        let found = lexicon!("shrugs").at(&text, 0);
        found.is_some_and(|(_, end)| text.words(end..text.len()).next().is_none())
    };
    text.len() <= SHORT && covers(Text::new(text))
}
