//! The parts of a request that the gate needs, whichever API carried it, and the checks of a body
//! that all three APIs share.

use std::borrow::Cow;

use serde_json::Value;

use super::ApiError;
use super::json::{self, Object};

pub(super) const MAX_VALUES: usize = 1_000_000;

#[derive(Clone, Debug, Default)]
pub struct Request<'a> {
    pub model: String,
    pub stream: bool,
    /// The raw JSON array of tools; empty where there are none.
    pub tools: Cow<'a, str>,
    /// Those that the conversation began with, where others have joined them or may.
    pub first_tools: Option<String>,
    pub choice: ToolChoice,
    /// The client will parse the reply's text as JSON.
    pub wants_json: bool,
    /// The client asked for more than one choice.
    pub several_choices: bool,
    /// The end user's id, as the client gave it.
    pub user: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ToolChoice {
    /// The reply must be a call.
    pub required: bool,
    /// The only tools that may be called; all of them where unset.
    pub allowed: Option<Vec<String>>,
}

impl ToolChoice {
    /// Reads `tool_choice` or the legacy `function_call`.
    pub(super) fn parse(raw: Option<&str>) -> Result<Self, ApiError> {
        let Some(raw) = raw else {
            return Ok(Self::default());
        };
        let invalid = |cause| ApiError::invalid("tool_choice", format!("`tool_choice`: {cause}"));
        let value = json::strict(raw).map_err(|error| invalid(error.to_string()))?;
        let (required, allowed) = match &value {
            Value::String(mode) if mode == "none" => (false, Some(Vec::new())),
            // A word we don't know is for the provider to refuse; until then it allows every call.
            Value::String(mode) => (mode == "required" || mode == "any", None),
            Value::Object(_) if value["type"] == "allowed_tools" => {
                let list = value.get("allowed_tools").unwrap_or(&value);
                let tools = list["tools"].as_array().into_iter().flatten();
                let names = tools.filter_map(tool_name).collect();
                (list["mode"] == "required", Some(names))
            }
            Value::Object(_) if value["type"] == "none" => (false, Some(Vec::new())),
            Value::Object(_) if value["type"] == "any" => (true, None),
            Value::Object(_) => match tool_name(&value) {
                Some(name) => (true, Some(vec![name])),
                None => (false, None),
            },
            _ => return Err(invalid("it must be a string or an object".into())),
        };
        Ok(Self { required, allowed })
    }

    pub fn allows(&self, tool: &str) -> bool {
        let allowed = self.allowed.as_ref();
        allowed.is_none_or(|names| names.iter().any(|name| name == tool))
    }
}

fn tool_name(reference: &Value) -> Option<String> {
    let holders = [&reference["function"], &reference["custom"], reference];
    let name = holders.into_iter().find_map(|held| held["name"].as_str());
    name.map(str::to_owned)
}

/// The top level of a request's body.
pub(super) fn parse_body(body: &[u8]) -> Result<Object<'_>, ApiError> {
    let text = str::from_utf8(body).map(|text| text.trim_start_matches('\u{feff}'));
    // One pass will do for a sound body that is too short to have too many values.
    let short = text.ok().filter(|text| text.len() <= MAX_VALUES);
    if let Some(object) = short.and_then(Object::split) {
        return Ok(object);
    }
    let broken = |cause: String| {
        let message = format!("The request's body is not a usable JSON object: {cause}.");
        ApiError::new(400, "invalid_json", message)
    };
    json::check_size(body, MAX_VALUES).map_err(|excess| {
        ApiError::new(
            400,
            "json_too_complex",
            format!("The request's JSON {excess}."),
        )
    })?;
    let text = text.map_err(|error| broken(error.to_string()))?;
    Object::parse(text).map_err(|error| broken(error.to_string()))
}

/// A member that is `true` or `false`. Some providers would read `"true"` or `1` as true.
pub(super) fn flag(body: &Object, name: &'static str) -> Result<bool, ApiError> {
    match body.get(name) {
        None | Some("false") => Ok(false),
        Some("true") => Ok(true),
        Some(_) => Err(ApiError::invalid(
            name,
            format!("`{name}` must be true or false."),
        )),
    }
}

/// A member that is an array with something in it.
pub(super) fn list<'a>(body: &Object<'a>, name: &'static str) -> Result<Option<&'a str>, ApiError> {
    match body.original(name) {
        Some(raw) if !raw.starts_with('[') => Err(ApiError::invalid(
            name,
            format!("`{name}` must be an array."),
        )),
        raw => Ok(raw.filter(|raw| !json::items_of(raw).is_empty())),
    }
}
