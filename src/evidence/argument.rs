//! A call's arguments, cut into the single values that each need a source.

use std::borrow::Cow;

use jiff::Timestamp;
use jiff::civil::Date;
use serde_json::Value;

use super::compare::zone::Zone;
use super::extract::day::Day;
use super::extract::gazetteer::{self, Entry};
use super::extract::phone::Phone;
use super::extract::quantity::Quantity;
use super::extract::{Index, Typed};
use super::intent::{Intent, intent};
use crate::contract::infer::{End, Kind, Property, Stake};
use crate::text::{Measure, Unit, in_words};
use crate::wire::Role;

/// No date, time or number is written with more bytes than this.
const LONGEST_TYPED: usize = 64;

/// One leaf of an argument.
#[derive(Clone)]
pub struct Argument<'a> {
    /// The contract's field that it belongs to.
    pub field: usize,
    /// Such as `address.zip` or `items[1].sku`.
    pub path: String,
    pub property: Cow<'a, Property>,
    /// The property's kind, unless the value shows a better one.
    pub kind: Kind,
    pub stake: Stake,
    pub value: &'a Value,
    pub written: Cow<'a, str>,
    /// Its words, folded and run together.
    pub spelling: String,
    pub shape: Shape,
    pub in_list: bool,
    /// It is, or lies in, a member that its object may leave out.
    pub optional: bool,
}

/// What a value means, as far as that decides how it is compared.
#[derive(Clone)]
pub enum Shape {
    /// An identifier, an email address or a link.
    Code,
    Phone(Phone),
    Number(f64, Unit),
    /// The days that it can mean.
    Date(Vec<Date>),
    Time(i16),
    Zone(Zone),
    Flag(bool),
    /// A name or a category, with what the gazetteer knows by it.
    Words(Vec<&'static Entry>),
}

/// Where a value stands in its call.
#[derive(Clone)]
pub struct Position {
    pub field: usize,
    pub path: String,
    pub in_list: bool,
    pub optional: bool,
}

/// What is needed to read a value such as "tomorrow".
pub struct Clock<'c> {
    pub now: Timestamp,
    pub today: &'c dyn Fn() -> Vec<Date>,
}

/// Adds the leaves of a value. Members that the agent writes itself are left out.
pub fn collect<'a>(
    value: &'a Value,
    property: Cow<'a, Property>,
    position: Position,
    clock: &Clock,
    out: &mut Vec<Argument<'a>>,
) {
    let described = match &property {
        Cow::Borrowed(property) => Some(*property),
        Cow::Owned(_) => None,
    };
    match value {
        Value::Array(items) if !items.is_empty() => {
            let item = described.and_then(|list| list.item.as_deref());
            let item = item.map_or(property, Cow::Borrowed);
            for (at, value) in items.iter().enumerate() {
                let path = format!("{}[{at}]", position.path);
                let position = Position {
                    path,
                    in_list: true,
                    ..position
                };
                collect(value, item.clone(), position, clock, out);
            }
        }
        Value::Object(members) if !members.is_empty() => {
            for (name, value) in members {
                let listed = described.and_then(|o| o.members.iter().find(|m| m.name == *name));
                let member = listed
                    .map_or_else(|| Cow::Owned(property.unlisted_member(name)), Cow::Borrowed);
                let is_unused = value.is_null() && member.is_nullable();
                if member.stake != Stake::Own && !is_unused {
                    let position = Position {
                        path: format!("{}.{name:.100}", position.path),
                        optional: position.optional || member.optional || member.is_nullable(),
                        ..position
                    };
                    collect(value, member, position, clock, out);
                }
            }
        }
        _ => {
            let written = written(value);
            match listed_codes(value, property.kind) {
                Some(codes) => codes.into_iter().for_each(|code| {
                    let position = Position {
                        in_list: true,
                        ..position.clone()
                    };
                    out.extend(Argument::read(
                        value,
                        code.into(),
                        property.clone(),
                        position,
                        clock,
                    ))
                }),
                None => out.extend(Argument::read(value, written, property, position, clock)),
            }
        }
    }
}

fn written(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => Cow::Borrowed(text.trim()),
        Value::Number(n) if n.is_f64() => n.as_f64().unwrap_or_default().to_string().into(),
        Value::Number(_) | Value::Bool(_) => value.to_string().into(),
        _ => "".into(),
    }
}

/// The parts of a string that holds several codes, as "ann@x.io, bo@x.io" and "ETH/USD" do.
fn listed_codes(value: &Value, kind: Kind) -> Option<Vec<&str>> {
    let text = value
        .as_str()
        .filter(|text| text.contains([',', ';', '/']))?;
    let parts_if = |signs: &[char], is_code: &dyn Fn(&str) -> bool| {
        let parts: Vec<_> = text.split(signs).map(str::trim).collect();
        (parts.len() > 1 && parts.iter().all(|part| is_code(part))).then_some(parts)
    };
    let is_code = |part: &str| {
        !part.contains(char::is_whitespace)
            && (is_address(part)
                || matches!(kind, Kind::Identifier | Kind::Person)
                    && part.contains(char::is_numeric))
    };
    parts_if(&[',', ';'], &is_code).or_else(|| {
        parts_if(&[',', '/'], &|part| {
            kind == Kind::Identifier && part.len() > 1 && is_symbol(part)
        })
    })
}

/// A few capitals, as in a ticker. The model may know such a code by heart.
pub fn is_symbol(written: &str) -> bool {
    (1..=5).contains(&written.len()) && written.bytes().all(|byte| byte.is_ascii_uppercase())
}

fn is_address(word: &str) -> bool {
    word.split_once('@')
        .is_some_and(|(name, host)| !name.is_empty() && host.contains('.'))
}

/// It has many digits, or capitals and digits by turns, as "C04MKT7LZ" does.
fn is_like_a_code(word: &str) -> bool {
    let runs = word
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    word.matches(char::is_numeric).count() >= 5
        || word.len() >= 8
            && runs.count() >= 4
            && word
                .bytes()
                .all(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
}

impl<'a> Argument<'a> {
    /// A date with a time of day gives two arguments, since each needs its own source.
    fn read(
        value: &'a Value,
        written: Cow<'a, str>,
        property: Cow<'a, Property>,
        at: Position,
        clock: &Clock,
    ) -> Vec<Self> {
        let index = Index::new(Role::User, &written);
        let spelling = index.spelling(&(0..index.word_count())).to_owned();
        let is_wording = is_worded_reference(&property, &written);
        let kind = if is_wording {
            Kind::Name
        } else {
            let whole = index
                .all_mentions()
                .iter()
                .find(|m| m.span().len() == written.len());
            kind_of(&property, &written, whole.map(|mention| mention.value))
        };
        let typed: Vec<_> = match written.len() <= LONGEST_TYPED {
            true => index.all_mentions().iter().map(|m| m.value).collect(),
            false => Vec::new(),
        };
        let mut shapes = match value {
            Value::Bool(flag) => vec![Shape::Flag(*flag)],
            Value::Number(n) if !kind.is_exact() => {
                vec![Shape::Number(n.as_f64().unwrap_or_default(), property.unit)]
            }
            _ => shapes(kind, &property, &written, &typed, clock),
        };
        if shapes.is_empty() {
            shapes.push(match kind.is_exact() {
                true => Shape::Code,
                // "pt-BR" is Portuguese.
                false if kind == Kind::Language => Shape::Words(gazetteer::lookup(index.word(0))),
                false => Shape::Words(gazetteer::lookup(&spelling)),
            });
        }
        let argument = |shape: Shape| Self {
            field: at.field,
            path: at.path.clone(),
            kind: match shape {
                Shape::Date(_) => Kind::Date,
                Shape::Time(_) => Kind::Time,
                Shape::Number(..) => Kind::Number,
                Shape::Flag(_) => Kind::Boolean,
                _ => kind,
            },
            stake: match shape {
                _ if is_wording => Stake::Own,
                Shape::Code | Shape::Date(_) if !property.purpose.reports => Stake::Fact,
                Shape::Number(_, unit)
                    if unit.measure == Measure::Money && property.stake != Stake::Own =>
                {
                    Stake::Fact
                }
                _ if kind == Kind::Name && is_prose(&written) => {
                    property.stake.min(Stake::Preference)
                }
                _ => property.stake,
            },
            property: property.clone(),
            value,
            written: written.clone(),
            spelling: spelling.clone(),
            shape,
            in_list: at.in_list,
            optional: at.optional,
        };
        shapes.into_iter().map(argument).collect()
    }

    /// The same argument with another meaning, to look that up instead.
    pub fn with_shape(&self, shape: Shape) -> Self {
        Self {
            shape,
            ..self.clone()
        }
    }

    pub fn is_money(&self) -> bool {
        matches!(self.shape, Shape::Number(_, unit) if unit.measure == Measure::Money)
    }
}

/// A sentence or more, or a spreadsheet's formula, which is the model's own wording.
pub fn is_prose(written: &str) -> bool {
    let words = written.split_whitespace().take(8).count();
    words == 8 || words >= 4 && written.ends_with(['.', '?', '!']) || written.starts_with('=')
}

/// A "reference" may be a code, or words for the payee or a branch, which the agent writes.
fn is_worded_reference(property: &Property, written: &str) -> bool {
    let is_words = written.contains(' ') && written.matches(char::is_numeric).count() < 5
        || property.name == "ref" && !written.contains(char::is_numeric);
    let is_named_so = matches!(&*in_words(&property.name), "ref" | "reference")
        || property.purpose.creates && property.name.to_lowercase().ends_with("reference");
    is_words && is_named_so && written.contains(char::is_lowercase)
}

/// A field's name may be in any language, but an address, a link or a code shows what it is.
/// `whole` is the typed value that takes up all of `written`, if one does.
fn kind_of(property: &Property, written: &str, whole: Option<Typed>) -> Kind {
    let is_one_word = !written.contains(char::is_whitespace);
    match property.kind {
        _ if is_one_word
            && crate::evidence::extract::zone::name_at(&crate::text::Text::new(written), 0)
                .is_some() =>
        {
            Kind::TimeZone
        }
        Kind::Choice | Kind::Boolean => property.kind,
        _ if is_one_word && written.contains("://") => Kind::Url,
        _ if is_one_word && is_address(written) => Kind::Email,
        _ if written.starts_with('+') && matches!(whole, Some(Typed::Phone(_))) => Kind::Phone,
        Kind::Name
            if property.unit.measure == Measure::Money
                && matches!(whole, Some(Typed::Number(_))) =>
        {
            Kind::Number
        }
        Kind::Name if matches!(whole, Some(Typed::Date(Day::Written { year: Some(_), .. }))) => {
            Kind::DateTime
        }
        Kind::Name
            if written
                .get(..10)
                .is_some_and(|day| day.parse::<Date>().is_ok() && day.contains('-')) =>
        {
            Kind::DateTime
        }
        Kind::Name
            if matches!(written.len(), 5 | 8)
                && written.contains(':')
                && written.parse::<jiff::civil::Time>().is_ok() =>
        {
            Kind::Time
        }
        // The field's name or description has misled us.
        Kind::Email | Kind::Url | Kind::Phone if is_prose(written) => Kind::Name,
        Kind::Name | Kind::Person if is_one_word && is_like_a_code(written) => Kind::Identifier,
        Kind::List | Kind::Object => Kind::Name,
        kind => kind,
    }
}

fn shapes(
    kind: Kind,
    property: &Property,
    written: &str,
    typed: &[Typed],
    clock: &Clock,
) -> Vec<Shape> {
    let shape = match kind {
        Kind::Date | Kind::Time | Kind::DateTime => return moment(typed, property.end, clock),
        Kind::Phone => Phone::of(written).map(Shape::Phone),
        Kind::TimeZone => Some(Shape::Zone(Zone::new(written, clock.now))),
        Kind::Number => number(property.unit, written, typed),
        Kind::Boolean | Kind::Choice => match (written.contains(' '), intent(written)) {
            (false, Intent::Agrees) if written.len() <= 3 => Some(Shape::Flag(true)),
            (false, Intent::Declines) if written.len() <= 3 => Some(Shape::Flag(false)),
            _ => written.parse().ok().map(Shape::Flag),
        },
        _ => None,
    };
    shape.into_iter().collect()
}

fn moment(typed: &[Typed], end: Option<End>, clock: &Clock) -> Vec<Shape> {
    let readings = |day: Day| match day {
        Day::Written { year: Some(_), .. } => day.absolute(),
        _ => (clock.today)()
            .into_iter()
            .flat_map(|today| day.readings(today))
            .collect(),
    };
    let mut date = typed.iter().find_map(|value| match value {
        Typed::Date(day) => Some(readings(*day)).filter(|days| !days.is_empty()),
        _ => None,
    });
    // A span that ends at midnight ends with the day before.
    let is_midnight = typed
        .iter()
        .any(|value| matches!(value, Typed::Time(time) if time.minutes == 0));
    if let Some(days) = date
        .as_mut()
        .filter(|_| is_midnight && end == Some(End::To))
    {
        days.extend(days[0].yesterday().ok());
    }
    // Beside a date, these two only stand for the whole day.
    let is_filler = |minutes: i16| date.is_some() && matches!(minutes, 0 | 1439);
    let time = typed.iter().find_map(|value| match value {
        Typed::Time(time) if !is_filler(time.minutes) => Some(Shape::Time(time.minutes)),
        _ => None,
    });
    date.map(Shape::Date).into_iter().chain(time).collect()
}

/// A number in a string: "12.50", "5 minutes", "PT1H30M" or "01:30".
fn number(unit: Unit, written: &str, typed: &[Typed]) -> Option<Shape> {
    let minutes = |count: f64| Some(Shape::Number(count, Unit::named("min")?));
    if let Ok(length) = written.parse::<jiff::SignedDuration>() {
        return minutes(length.as_secs_f64() / 60.0);
    }
    match typed.first()? {
        Typed::Number(Quantity {
            value, unit: own, ..
        }) => Some(Shape::Number(*value, own.unwrap_or(unit))),
        Typed::Time(time) => minutes(time.minutes.into()),
        _ => None,
    }
}
