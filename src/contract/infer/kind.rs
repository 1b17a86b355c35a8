//! The kind of value that a property holds.

use super::Content;
use super::clues::Clues;
use super::schema::Branches;
use crate::text::{Lexicon, lexicon};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Email,
    Phone,
    Url,
    Identifier,
    Date,
    Time,
    DateTime,
    TimeZone,
    Place,
    Currency,
    Language,
    Person,
    /// One of an open set, such as a genre.
    Category,
    /// Any other text.
    Name,
    Number,
    Boolean,
    /// One of the schema's listed values.
    Choice,
    List,
    Object,
}

impl Kind {
    pub(super) fn infer(clues: &Clues, schema: &Branches, has_choices: bool) -> Self {
        let is_number = schema.has_type("integer") || schema.has_type("number");
        if schema.has_type("array") || schema.all("items").next().is_some() {
            Self::List
        } else if schema.has_type("object") || schema.all("properties").next().is_some() {
            Self::Object
        } else if schema.has_type("boolean") {
            Self::Boolean
        } else if let Some(kind) = schema
            .all("format")
            .find_map(|format| Self::of_format(format.as_str()?))
        {
            kind
        } else if is_number {
            match Self::of_name(clues) {
                Some(Self::Identifier) => Self::Identifier,
                _ => Self::Number,
            }
        } else if has_choices {
            Self::Choice
        } else {
            match Self::of_name(clues) {
                // A `number` that is a string counts nothing.
                Some(Self::Number) if clues.name == ["number"] => Self::Identifier,
                Some(kind) => kind,
                None if Content::infer(clues) != Content::Other => Self::Name,
                None => Self::of_description(clues).unwrap_or(Self::Name),
            }
        }
    }

    fn of_format(format: &str) -> Option<Self> {
        Some(match format {
            "email" | "idn-email" => Self::Email,
            "date" => Self::Date,
            "time" => Self::Time,
            "date-time" => Self::DateTime,
            "timezone" => Self::TimeZone,
            "uri" | "url" => Self::Url,
            "phone" => Self::Phone,
            "uuid" | "ipv4" | "ipv6" | "hostname" => Self::Identifier,
            _ => return None,
        })
    }

    /// By a layout such as "YYYY-MM-DD HH:MM", or else by the phrase that opens it.
    fn of_description(clues: &Clues) -> Option<Self> {
        let has = |part: &str| clues.description.iter().any(|word| word.ends_with(part));
        let nouns = clues.subject().into_iter().filter_map(Self::of_noun);
        match (has("yyyy"), has("hh")) {
            (true, true) => Some(Self::DateTime),
            (true, false) if has("dd") => Some(Self::Date),
            (false, true) => Some(Self::Time),
            // "The email's name" is no address.
            _ => nouns
                .filter(|kind| clues.head() != "name" || !kind.is_exact())
                .max_by_key(|kind| kind.is_fact()),
        }
    }

    pub(super) fn of_name(clues: &Clues) -> Option<Self> {
        let head = clues.head();
        let qualifier = clues
            .name
            .iter()
            .rev()
            .skip(1)
            .find_map(|word| Self::of_noun(word));
        let first = clues.name.first().map_or("", String::as_str);
        match (head, qualifier) {
            ("number" | "no", _) if lexicon!("counting").has(first) => Some(Self::Number),
            ("number", _) if clues.named(lexicon!("settings")) => Some(Self::Number),
            // It names nothing, and only tells the caller's own requests apart.
            _ if first == "idempotency" => None,
            ("in" | "out", _) if first == "check" => Some(Self::Date),
            ("zone", Some(Self::Time)) => Some(Self::TimeZone),
            ("time", Some(Self::Date)) => Some(Self::DateTime),
            ("key", _) if clues.name.len() > 1 && !clues.named(lexicon!("settings")) => {
                Some(Self::Identifier)
            }
            ("address", Some(Self::Email)) => Some(Self::Email),
            ("address", Some(Self::Identifier)) => Some(Self::Identifier),
            ("number", Some(Self::Phone)) => Some(Self::Phone),
            ("code", _) if first == "state" || first == "iata" => Some(Self::Place),
            ("code", Some(kind @ (Self::Place | Self::Currency | Self::Language))) => Some(kind),
            ("name", Some(kind @ (Self::Person | Self::Place))) => Some(kind),
            ("name", _) if clues.named(lexicon!("name_parts")) => Some(Self::Person),
            _ => Self::of_noun(head),
        }
    }

    pub(super) fn of_noun(word: &str) -> Option<Self> {
        use Kind::*;
        let kinds = lexicon!("kinds");
        let row = kinds
            .row(word)
            .or_else(|| kinds.row(word.strip_suffix('s').filter(|one| *one != "number")?))?;
        [
            Email, Phone, Url, Identifier, Date, Time, DateTime, TimeZone, Place, Currency,
            Language, Person, Category, Number,
        ]
        .get(row)
        .copied()
    }

    /// Whatever else is said of the field, a value of this kind needs a source.
    pub fn is_fact(self) -> bool {
        use Kind::*;
        self.is_exact() || matches!(self, Date | Time | DateTime | Place | Person)
    }

    /// Only an exact copy of such a value will do.
    pub fn is_exact(self) -> bool {
        matches!(
            self,
            Self::Identifier | Self::Email | Self::Phone | Self::Url
        )
    }

    /// Whether the same words could fill a field of either kind.
    pub fn resembles(self, other: Self) -> bool {
        use Kind::*;
        self == other
            || matches!(
                (self, other),
                (Number, Identifier)
                    | (Identifier, Number)
                    | (Date | Time, DateTime)
                    | (DateTime, Date | Time)
            )
    }
}

/// Which end of a journey, a period or a transfer a property stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    From,
    To,
}

impl End {
    /// The end that a word marks, by a lexicon with one row for each.
    pub fn by(list: &Lexicon, word: &str) -> Option<Self> {
        [Self::From, Self::To].get(list.row(word)?).copied()
    }

    pub(super) fn infer(clues: &Clues, kind: Kind) -> Option<Self> {
        let mut kinds = clues
            .name
            .iter()
            .filter_map(|word| Kind::of_noun(word))
            .chain([kind]);
        let is_moment = kinds.any(|kind| matches!(kind, Kind::Date | Kind::Time | Kind::DateTime));
        let bound = |word| Self::by(lexicon!("bounds"), word).filter(|_| is_moment);
        clues
            .name
            .iter()
            .find_map(|word| Self::by(lexicon!("ends"), word).or_else(|| bound(word)))
    }
}
