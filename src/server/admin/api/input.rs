//! Reads the admin API's query strings. An unknown parameter is an error, so that a misspelt filter
//! cannot return more than was meant.

use std::fmt::Display;

use crate::ledger::{Filter, Paging, parse_time};
use crate::wire::ApiError;

pub struct Parameters {
    unread: Vec<(String, String)>,
    known: Vec<&'static str>,
}

impl Parameters {
    pub fn read<T>(
        query: Option<String>,
        take: impl FnOnce(&mut Self) -> Result<T, ApiError>,
    ) -> Result<T, ApiError> {
        let query = query.unwrap_or_default();
        let unread = url::form_urlencoded::parse(query.as_bytes())
            .into_owned()
            .collect();
        let mut parameters = Self {
            unread,
            known: Vec::new(),
        };
        let taken = take(&mut parameters)?;
        let Some((name, _)) = parameters.unread.first() else {
            return Ok(taken);
        };
        let known = parameters.known.join(", ");
        let message = format!("`{name}` is unknown or repeated; this route takes {known}");
        Err(ApiError::new(400, "invalid_request", message))
    }

    /// A parameter's value. An empty one, as a form sends it, counts as absent.
    pub fn text(&mut self, name: &'static str) -> Option<String> {
        self.known.push(name);
        let index = self.unread.iter().position(|(given, _)| given == name)?;
        Some(self.unread.remove(index).1).filter(|value| !value.is_empty())
    }

    pub fn parsed<T, E: Display>(
        &mut self,
        name: &'static str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, ApiError> {
        let parsed = self.text(name).map(|text| parse(&text)).transpose();
        parsed.map_err(|cause| ApiError::invalid(name, format!("`{name}`: {cause}")))
    }

    pub fn filter(&mut self) -> Result<Filter, ApiError> {
        Ok(Filter {
            since: self.parsed("since", parse_time)?,
            until: self.parsed("until", parse_time)?,
            key: self.text("key"),
            task: self.text("task"),
        })
    }

    pub fn paging(&mut self) -> Result<Paging, ApiError> {
        Ok(Paging {
            limit: self.parsed("limit", str::parse)?,
            cursor: self.text("cursor"),
        })
    }
}
