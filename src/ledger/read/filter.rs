//! The filters and the cursor paging that the queries share, and the `WHERE` clauses built from
//! them.

use jiff::{Timestamp, civil, tz::TimeZone};
use serde::Serialize;

use crate::ledger::error::{LedgerError, Result};
use crate::ledger::sql::Param;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Filter {
    pub since: Option<Timestamp>,
    /// Not included.
    pub until: Option<Timestamp>,
    pub key: Option<String>,
    pub task: Option<String>,
}

/// Reads a span back from now ("24h"), a date in UTC, or an RFC 3339 time.
pub fn parse_time(text: &str) -> Result<Timestamp, String> {
    let ago = || {
        Timestamp::now()
            .checked_sub(humantime::parse_duration(text).ok()?)
            .ok()
    };
    let date = || {
        let date = civil::Date::strptime("%Y-%m-%d", text).ok()?;
        TimeZone::UTC.to_timestamp(date.at(0, 0, 0, 0)).ok()
    };
    text.parse().ok().or_else(date).or_else(ago).ok_or_else(|| {
        "write a span such as 24h, a date such as 2027-01-05, or a time such as \
         2027-01-05T09:00:00Z"
            .to_owned()
    })
}

impl Filter {
    /// For any table with the columns `at`, `key` and `task`.
    pub(super) fn conditions(&self) -> Conditions<'_> {
        Conditions::default()
            .and("at >= ?", self.since.map(Timestamp::as_millisecond))
            .and("at < ?", self.until.map(Timestamp::as_millisecond))
            .and_name("key", self.key.as_ref())
            .and_name("task", self.task.as_ref())
    }
}

/// Makes a `LIKE` pattern of a value in which only `*` is special.
const PATTERN: &str =
    "REPLACE(REPLACE(REPLACE(REPLACE(LOWER(?), '^', '^^'), '%', '^%'), '_', '^_'), '*', '%')";

/// The text of a `WHERE` clause, and its parameters. Values never become text.
#[derive(Clone, Default)]
pub(super) struct Conditions<'a> {
    text: String,
    pub params: Vec<Param<'a>>,
}

impl<'a> Conditions<'a> {
    /// Adds a condition, in which `?` stands for the value, if there is a value.
    pub fn and(mut self, condition: &str, value: Option<impl Into<Param<'a>>>) -> Self {
        if let Some(value) = value {
            self.params.push(value.into());
            let number = format!("?{}", self.params.len());
            self.text += &format!(" AND {}", condition.replace('?', &number));
        }
        self
    }

    /// Adds a match on a name. It is exact, unless it has a `*`: that stands for any text, and then
    /// case is ignored.
    pub fn and_name(self, column: &str, name: Option<&'a String>) -> Self {
        match name.is_some_and(|name| name.contains('*')) {
            true => self.and(&format!("LOWER({column}) LIKE {PATTERN} ESCAPE '^'"), name),
            false => self.and(&format!("{column} = ?"), name),
        }
    }

    /// Adds a match on a column that lists names with a line break around each. It ignores case.
    pub fn and_in_list(self, column: &str, name: Option<&'a String>) -> Self {
        self.and(
            &format!("LOWER({column}) LIKE '%\n' || {PATTERN} || '\n%' ESCAPE '^'"),
            name,
        )
    }

    /// Keeps the rows after the cursor, in descending order of `at` and then `tiebreak`.
    pub fn after(self, paging: &'a Paging, tiebreak: &str) -> Result<Self> {
        let Some(cursor) = &paging.cursor else {
            return Ok(self);
        };
        let parts = cursor.split_once('.');
        let parts = parts.and_then(|(at, tiebreak)| Some((at.parse::<i64>().ok()?, tiebreak)));
        let invalid = || LedgerError::Invalid("`cursor` must be the `next` of a page".into());
        let (at, last) = parts.ok_or_else(invalid)?;
        let earlier = format!("(at < {at} OR {tiebreak} < ?)");
        Ok(self.and("at <= ?", Some(at)).and(&earlier, Some(last)))
    }
}

impl std::fmt::Display for Conditions<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "TRUE{}", self.text)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Paging {
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

/// Newest first.
#[derive(Debug, Serialize)]
pub struct Page<T> {
    pub data: Vec<T>,
    /// The cursor of the next page, if there is one.
    pub next: Option<String>,
}

impl Paging {
    /// One more than a page holds, which shows whether another follows.
    pub(super) fn rows_to_fetch(&self) -> Result<usize> {
        match self.limit.unwrap_or(50) {
            limit @ 1..=500 => Ok(limit + 1),
            _ => Err(LedgerError::Invalid("`limit` must be from 1 to 500".into())),
        }
    }

    /// Makes a page from up to `rows_to_fetch` rows. `sort_key` gives a row's time and tiebreak.
    pub(super) fn page<T>(
        &self,
        mut data: Vec<T>,
        sort_key: fn(&T) -> (i64, &str),
    ) -> Result<Page<T>> {
        let mut next = None;
        if data.len() == self.rows_to_fetch()? {
            data.pop();
            next = data
                .last()
                .map(sort_key)
                .map(|(at, tiebreak)| format!("{at}.{tiebreak}"));
        }
        Ok(Page { data, next })
    }
}

pub(super) fn one_of(name: &str, value: Option<&str>, allowed: &[&str]) -> Result<()> {
    if value.is_some_and(|value| !allowed.contains(&value)) {
        let allowed = allowed.join(", ");
        return Err(LedgerError::Invalid(format!(
            "`{name}` must be one of {allowed}"
        )));
    }
    Ok(())
}
