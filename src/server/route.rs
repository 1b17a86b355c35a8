//! Maps a method and a path to a [`Route`] for `proxy`. A route is governed (its tool calls are
//! judged), passed through, or refused.

use http::Method;
use percent_encoding::percent_decode_str;

use crate::wire::{Api, ApiError};

/// Routes that cannot carry a tool call.
const OPEN_ROUTES: [&str; 6] = [
    "/models",
    "/embeddings",
    "/files",
    "/audio",
    "/images",
    "/moderations",
];

#[derive(Debug, PartialEq, Eq)]
pub enum Route<'a> {
    Governed(Api),
    CountTokens,
    Feedback,
    /// Holds the path without "/v1".
    Open(&'a str),
}

/// Takes off what Azure's clients put before a route, and returns the deployment if they name one.
pub fn without_azure_prefix(path: &str) -> (&str, Option<String>) {
    let rest = path.strip_prefix("/v1").unwrap_or(path);
    let rest = rest
        .strip_prefix("/openai")
        .filter(|rest| rest.starts_with('/'))
        .or(rest.starts_with("/deployments/").then_some(rest));
    let Some(rest) = rest else {
        return (path, None);
    };
    let named = rest
        .strip_prefix("/deployments/")
        .and_then(|named| Some(named.split_at(named.find('/')?)));
    named.map_or((rest, None), |(name, rest)| {
        (
            rest,
            Some(percent_decode_str(name).decode_utf8_lossy().into_owned()),
        )
    })
}

/// Picks the route. A governed request goes upstream under the API's standard path, and only a
/// plainly spelt path passes through, so an odd spelling cannot get past the gate.
pub fn route<'a>(method: &Method, path: &'a str, added: &[String]) -> Result<Route<'a>, ApiError> {
    let decoded = percent_decode_str(path).decode_utf8_lossy().to_lowercase();
    let segments: Vec<_> = decoded
        .split('/')
        .filter(|segment| !segment.is_empty())
        .collect();
    let route = match segments.strip_prefix(&["v1"]).unwrap_or(&segments) {
        ["chat", "completions"] => Route::Governed(Api::Chat),
        ["responses"] => Route::Governed(Api::Responses),
        // An operator who lists it in `pass_through` has chosen to leave it ungoverned.
        ["messages"] if !added.iter().any(|route| route == "/messages") => {
            Route::Governed(Api::Messages)
        }
        ["messages", "count_tokens"] => Route::CountTokens,
        ["responses", ..] => {
            let message = "This gateway serves only POST /v1/responses: a response stored at the \
                provider may hold a tool call that was held back. Keep what that request returns, \
                and go on from it with `input` or `previous_response_id`.";
            return Err(ApiError::new(404, "unsupported_route", message));
        }
        ["clarigate", "feedback"] => Route::Feedback,
        _ => {
            return open(path, &decoded, added)
                .map(Route::Open)
                .ok_or_else(|| unknown(method, path));
        }
    };
    if method != Method::POST {
        let message = format!("{path:.200} takes POST, not {method}.");
        return Err(ApiError::new(405, "method_not_allowed", message));
    }
    Ok(route)
}

fn open<'a>(path: &'a str, decoded: &str, added: &[String]) -> Option<&'a str> {
    let may_climb = decoded.contains("..")
        || decoded.contains(|c: char| c.is_control() || "\\;%?#".contains(c))
        || decoded.contains("chat/completions")
        || decoded.split('/').any(|segment| segment == "responses");
    let path = path.strip_prefix("/v1").unwrap_or(path);
    let covers = |route: &str| {
        let rest = path.strip_prefix(route);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let mut routes = OPEN_ROUTES
        .into_iter()
        .chain(added.iter().map(String::as_str));
    (!may_climb && routes.any(covers)).then_some(path)
}

fn unknown(method: &Method, path: &str) -> ApiError {
    let message = format!(
        "This gateway does not serve {method} {path:.200}, because a tool call could pass there \
         unjudged. Use /v1/chat/completions, /v1/responses or /v1/messages, or have the operator add the route \
         to `pass_through`."
    );
    ApiError::new(404, "unknown_route", message)
}
