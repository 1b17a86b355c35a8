//! The kind of value that a property holds.

use super::clues::Clues;
use super::schema::Branches;
use super::{among, row};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
            let described = || {
                clues
                    .subject()
                    .filter(|word| *word != "user")
                    .find_map(Self::of_noun)
            };
            match Self::of_name(clues) {
                Some(Self::Place)
                    if clues.subject().any(|word| among!(word, "email ip wallet")) =>
                {
                    Self::Identifier
                }
                Some(kind) => kind,
                None if clues.head() == "name" => Self::Name,
                None => described().unwrap_or(Self::Name),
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

    fn of_name(clues: &Clues) -> Option<Self> {
        let head = clues.head();
        let qualifier = clues
            .name
            .iter()
            .rev()
            .skip(1)
            .find_map(|word| Self::of_noun(word));
        let counts = clues
            .name
            .first()
            .is_some_and(|word| among!(word, "number num no"));
        match (head, qualifier) {
            ("number" | "no", _) if counts => Some(Self::Number),
            ("in" | "out", _) if clues.named(|word| word == "check") => Some(Self::Date),
            ("zone", Some(Self::Time)) => Some(Self::TimeZone),
            ("time", Some(Self::Date)) => Some(Self::DateTime),
            ("address", Some(Self::Email)) => Some(Self::Email),
            ("number", Some(Self::Phone)) => Some(Self::Phone),
            ("address", _) if clues.named(|word| among!(word, "ip mac wallet")) => {
                Some(Self::Identifier)
            }
            ("code", _)
                if clues.named(|word| among!(word, "country state airport city region iata")) =>
            {
                Some(Self::Place)
            }
            ("code", Some(kind @ (Self::Currency | Self::Language))) => Some(kind),
            ("name", Some(kind @ (Self::Person | Self::Place))) => Some(kind),
            ("name", _) if clues.named(|word| among!(word, "first last full given family")) => {
                Some(Self::Person)
            }
            _ => Self::of_noun(head),
        }
    }

    fn of_noun(word: &str) -> Option<Self> {
        use Kind::*;
        let row = row!(
            word,
            "email emails mail cc bcc|phone telephone mobile tel fax|url urls uri link website webhook
            |id ids identifier uuid guid number no code sku ref reference token key password pin iban isbn vin
             ticker symbol zip zipcode postcode ssn serial username hostname host ip
            |date dates day birthday dob deadline checkin checkout|time|datetime timestamp|timezone tz
            |city cities town location locations loc destination origin address country countries state province
             region airport where
            |currency|language lang locale
            |recipient recipients attendee attendees invitees participants person contact customer guest guests
             passenger patient employee assignee payee sender owner author user doctor surname
            |type kind category categories genre cuisine style class sector industry priority status color colour
             size mode unit units level role department
            |amount price quantity duration"
        )?;
        [
            Email, Phone, Url, Identifier, Date, Time, DateTime, TimeZone, Place, Currency,
            Language, Person, Category, Number,
        ]
        .get(row)
        .copied()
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
    pub(super) fn infer(clues: &Clues) -> Option<Self> {
        let by_word = |word: &String| {
            row!(
                word,
                "from origin source start begin departure depart leaving pickup checkin in old current sender outbound since
                |to destination target end until arrival return dropoff checkout out new recipient receiver"
            )
        };
        clues
            .name
            .iter()
            .find_map(by_word)
            .map(|row| if row == 0 { Self::From } else { Self::To })
    }
}
