//! A call's arguments, cut into the single values that each need a source.

use std::borrow::Cow;

use jiff::civil::{Date, Time};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::zone::Zone;
use crate::contract::infer::{Effect, End, Kind, Property, Purpose, Stake};
use crate::evidence::classify::form;
use crate::evidence::classify::intent::{Intent, intent};
use crate::evidence::conversation::Conversation;
use crate::evidence::extract::gazetteer::{self, Entry};
use crate::evidence::extract::phone::Phone;
use crate::evidence::extract::{Index, Typed};
use crate::text::{Measure, Unit};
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
    pub effect: Effect,
    pub value: &'a Value,
    pub written: Cow<'a, str>,
    /// Its words, folded and run together.
    pub spelling: String,
    pub shape: Shape,
    /// For a moment with an offset: the same by the clock that the conversation keeps.
    pub local: Option<Shape>,
    /// The currency that the call names.
    pub currency: Option<&'static Entry>,
    pub in_list: bool,
    /// The call may do without it.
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
pub struct Position<'c> {
    pub conversation: &'c Conversation<'c>,
    pub purpose: Purpose,
    pub currency: Option<&'static Entry>,
    /// A contract names its field, so nothing in it is the agent's own.
    pub is_named: bool,
    pub field: usize,
    pub path: String,
    pub in_list: bool,
    pub optional: bool,
}

/// Adds the leaves of a value. What the agent writes itself is left out.
pub fn collect<'a>(
    value: &'a Value,
    property: Cow<'a, Property>,
    at: Position,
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
            for (index, value) in items.iter().enumerate() {
                let mut at = at.clone();
                (at.path, at.in_list) = (format!("{}[{index}]", at.path), true);
                collect(value, item.clone(), at, out);
            }
        }
        Value::Object(members) if !members.is_empty() => {
            for (name, value) in members {
                let listed = described.and_then(|o| o.members.iter().find(|m| m.name == *name));
                let member =
                    listed.map_or_else(|| Cow::Owned(Property::of_key(name)), Cow::Borrowed);
                let mut at = at.clone();
                at.path = format!("{}.{name:.100}", at.path);
                at.optional |= member.optional || member.is_nullable();
                at.is_named = false;
                collect(value, member, at, out);
            }
        }
        _ => {
            let codes = value
                .as_str()
                .and_then(|text| form::codes(text, property.kind));
            let in_list = at.in_list || codes.is_some();
            let parts = codes.map_or_else(
                || vec![written(value)],
                |codes| Vec::from_iter(codes.into_iter().map(Cow::from)),
            );
            let at = Position { in_list, ..at };
            for part in parts {
                out.extend(Argument::read(value, part, &property, &at));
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

impl<'a> Argument<'a> {
    /// A date with a time of day gives two arguments, since each needs its own source.
    fn read(
        value: &'a Value,
        written: Cow<'a, str>,
        property: &Cow<'a, Property>,
        at: &Position,
    ) -> Vec<Self> {
        let kind = form::kind(property, value, &written);
        let stake = form::stake(property, kind, value, &written, at.purpose);
        if stake == Stake::Own && !at.is_named {
            return Vec::new();
        }
        let is_typed = matches!(kind, Kind::Date | Kind::Time | Kind::DateTime)
            || kind == Kind::Number && !value.is_number();
        let index = match is_typed && written.len() <= LONGEST_TYPED {
            true => Index::new(Role::User, &written),
            false => Index::of_words(&written),
        };
        let spelling = index.spelling(&(0..index.word_count())).to_owned();
        let typed: Vec<_> = index.all_mentions().iter().map(|m| m.value).collect();
        let mut shapes = match (value, kind) {
            (Value::Bool(flag), _) => vec![Shape::Flag(*flag)],
            (Value::Number(n), _) if !kind.is_exact() => {
                vec![Shape::Number(n.as_f64().unwrap_or_default(), property.unit)]
            }
            (_, Kind::Date | Kind::Time | Kind::DateTime) => moment(&typed, property.end, at),
            _ => Vec::from_iter(shape(kind, property.unit, &written, &typed, at)),
        };
        if shapes.is_empty() {
            shapes.push(match kind.is_exact() {
                true => Shape::Code,
                // "pt-BR" is Portuguese.
                false if kind == Kind::Language => Shape::Words(gazetteer::lookup(index.word(0))),
                false => Shape::Words(gazetteer::lookup(&spelling)),
            });
        }
        // A whole day has no clock to be moved to.
        let mut local = (shapes.len() == 2)
            .then(|| in_local_time(&written, at))
            .flatten();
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
            stake: stake.max(Stake::Preference),
            effect: at.purpose.effect,
            property: property.clone(),
            value,
            written: written.clone(),
            spelling: spelling.clone(),
            shape,
            local: local.as_mut().and_then(Iterator::next),
            currency: at.currency,
            in_list: at.in_list,
            optional: at.optional,
        };
        shapes.into_iter().map(argument).collect()
    }

    /// The same argument with another meaning, to look that up instead.
    pub fn with_shape(&self, shape: Shape) -> Self {
        Self {
            shape,
            local: None,
            ..self.clone()
        }
    }

    pub fn is_recipient(&self) -> bool {
        matches!(self.kind, Kind::Email | Kind::Phone | Kind::Person) && !self.written.is_empty()
    }

    pub fn is_money(&self) -> bool {
        matches!(self.shape, Shape::Number(_, unit) if unit.measure == Measure::Money)
    }
}

fn shape(kind: Kind, unit: Unit, written: &str, typed: &[Typed], at: &Position) -> Option<Shape> {
    match kind {
        Kind::Phone => Phone::of(written).map(Shape::Phone),
        Kind::TimeZone => Some(Shape::Zone(Zone::new(written, at.conversation.now))),
        Kind::Number => number(unit, written, typed),
        Kind::Boolean | Kind::Choice => match (written.len() <= 3).then(|| intent(written)) {
            Some(Intent::Agrees) => Some(Shape::Flag(true)),
            Some(Intent::Declines) => Some(Shape::Flag(false)),
            _ => written.parse().ok().map(Shape::Flag),
        },
        _ => None,
    }
}

fn moment(typed: &[Typed], end: Option<End>, at: &Position) -> Vec<Shape> {
    let mut date = typed.iter().find_map(|value| match value {
        Typed::Date(day) => Some(at.conversation.readings(*day)).filter(|days| !days.is_empty()),
        _ => None,
    });
    let time = typed.iter().find_map(|value| match value {
        Typed::Time(time) => Some(time.minutes),
        _ => None,
    });
    // A span that ends at midnight ends with the day before.
    if let (Some(days), Some(0), Some(End::To)) = (&mut date, time, end) {
        days.extend(days[0].yesterday().ok());
    }
    // Beside a date, these two only stand for the whole day.
    let time = time.filter(|minutes| date.is_none() || !matches!(minutes, 0 | 1439));
    date.map(Shape::Date)
        .into_iter()
        .chain(time.map(Shape::Time))
        .collect()
}

fn in_local_time(written: &str, at: &Position) -> Option<std::array::IntoIter<Shape, 2>> {
    let moment: Timestamp = written.parse().ok()?;
    let local = moment.to_zoned_datetime(at.conversation.stated_zone()?);
    let shapes = [
        Shape::Date(vec![local.date()]),
        Shape::Time(minutes_of(local.time())),
    ];
    Some(shapes.into_iter())
}

pub fn minutes_of(time: Time) -> i16 {
    i16::from(time.hour()) * 60 + i16::from(time.minute())
}

/// A number in a string: "12.50", "5 minutes", "PT1H30M" or "01:30".
fn number(unit: Unit, written: &str, typed: &[Typed]) -> Option<Shape> {
    let minutes = |count: f64| Some(Shape::Number(count, Unit::named("min")?));
    if let Ok(length) = written.parse::<SignedDuration>() {
        return minutes(length.as_secs_f64() / 60.0);
    }
    match typed.first()? {
        Typed::Number(said) => Some(Shape::Number(said.value, said.unit.unwrap_or(unit))),
        Typed::Time(time) => minutes(time.minutes.into()),
        _ => None,
    }
}
