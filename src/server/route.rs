//! Maps a method and a path to a [`Route`] for `proxy`. A route is governed (its tool calls are
//! judged), passed through, or refused.

use http::Method;
use percent_encoding::percent_decode_str;

use crate::wire::{Api, ApiError};

/// Routes that cannot carry a call for the client to run.
const OPEN_ROUTES: [(&str, Cost); 20] = [
    ("/audio", Cost::Tokens),
    ("/containers", Cost::Nothing),
    ("/content_provenance_checks", Cost::Nothing),
    ("/conversations", Cost::Nothing),
    ("/detokenize", Cost::Nothing),
    ("/embeddings", Cost::Tokens),
    ("/files", Cost::Nothing),
    ("/fine_tuning", Cost::Unseen),
    ("/images", Cost::Tokens),
    ("/memory_stores", Cost::Nothing),
    ("/models", Cost::Nothing),
    ("/moderations", Cost::Tokens),
    ("/rerank", Cost::Tokens),
    ("/responses/compact", Cost::Tokens),
    ("/responses/input_tokens", Cost::Nothing),
    ("/skills", Cost::Nothing),
    ("/tokenize", Cost::Nothing),
    ("/uploads", Cost::Nothing),
    ("/vector_stores", Cost::Nothing),
    ("/videos", Cost::Unseen),
];

/// The first segments of the routes that can list what a provider stores.
const STORES: [&str; 14] = [
    "assistants",
    "batches",
    "chat",
    "containers",
    "conversations",
    "evals",
    "files",
    "fine_tuning",
    "memory_stores",
    "messages",
    "responses",
    "skills",
    "vector_stores",
    "videos",
];

/// What a request with a body costs on a route that is passed on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    /// No model works on it.
    Nothing,
    Tokens,
    /// It may start work that is billed later, on any model, as a batch does.
    Unseen,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Route<'a> {
    Governed(Api),
    Check,
    CountTokens,
    Feedback,
    /// Holds the path without "/v1".
    Open(&'a str, Cost),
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
/// plainly spelt path passes through, so an odd spelling cannot get past the gate. `added` are the
/// operator's own open routes. With `holds_calls` unset, every route is open.
pub fn route<'a>(
    method: &Method,
    path: &'a str,
    added: &[String],
    holds_calls: bool,
) -> Result<Route<'a>, ApiError> {
    let decoded = percent_decode_str(path).decode_utf8_lossy().to_lowercase();
    let segments: Vec<_> = decoded
        .split('/')
        .filter(|segment| !segment.is_empty())
        .collect();
    let segments = segments.strip_prefix(&["v1"]).unwrap_or(&segments);
    let own = match segments {
        ["chat", "completions"] => Some(Route::Governed(Api::Chat)),
        ["responses"] => Some(Route::Governed(Api::Responses)),
        // An operator who lists it in `pass_through` has chosen to leave it ungoverned.
        ["messages"] if !added.iter().any(|route| route == "/messages") => {
            Some(Route::Governed(Api::Messages))
        }
        ["messages", "count_tokens"] => Some(Route::CountTokens),
        ["clarigate", "check"] => Some(Route::Check),
        ["clarigate", "feedback"] => Some(Route::Feedback),
        _ => None,
    };
    match own {
        Some(route) if method == Method::POST => return Ok(route),
        Some(route) if holds_calls || matches!(route, Route::Check | Route::Feedback) => {
            let message = format!("{path:.200} takes POST, not {method}.");
            return Err(ApiError::new(405, "method_not_allowed", message));
        }
        _ => {}
    }
    let may_climb = decoded.contains("..")
        || decoded.contains(|c: char| c.is_control() || "\\;%?#".contains(c))
        || segments.contains(&".")
        || matches!(segments, [] | ["clarigate", ..]);
    let below = path
        .strip_prefix("/v1")
        .filter(|rest| rest.starts_with('/'))
        .unwrap_or(path);
    let cost = match (method, segments) {
        _ if may_climb => None,
        (&Method::DELETE, ["responses", _] | ["chat", "completions", _]) => Some(Cost::Nothing),
        _ => open(below, segments, added).or((!holds_calls).then_some(Cost::Unseen)),
    };
    match (cost, segments) {
        (Some(cost), _) => Ok(Route::Open(below, cost)),
        (None, ["responses", ..]) => {
            let message = "This gateway fetches nothing that POST /v1/responses stored at the \
                provider, since it may hold a tool call that was held back. Keep what that request \
                returns, and go on from it with `input` or `previous_response_id`.";
            Err(ApiError::new(404, "unsupported_route", message))
        }
        (None, _) => Err(unknown(method, path)),
    }
}

/// Refuses to list what the provider stores, such as files. It has one account for all the gateway's
/// keys, and only the ids that a list would give away keep one key's things from another.
pub fn refuse_listing(method: &Method, path: &str, added: &[String]) -> Result<(), ApiError> {
    let decoded = percent_decode_str(path).decode_utf8_lossy().to_lowercase();
    let mut names = decoded.split('/').filter(|name| !["", "v1"].contains(name));
    let is_store = names.next().is_some_and(|first| STORES.contains(&first));
    let is_id = |name: &str| name.len() > 15 || name.contains(|sign: char| sign.is_ascii_digit());
    let is_added = added.iter().any(|route| covers(route, path));
    if method != Method::GET || !is_store || names.any(is_id) || is_added {
        return Ok(());
    }
    let message = format!(
        "GET {path:.200} would list what the gateway's other keys have stored at the provider. Keep \
         the ids that you are given, or have the operator add the route to `pass_through`."
    );
    Err(ApiError::new(403, "shared_store", message))
}

fn open(path: &str, segments: &[&str], added: &[String]) -> Option<Cost> {
    // A provider that matches paths loosely could take it for a governed one.
    let ends_in_governed = segments
        .windows(2)
        .any(|two| two == ["chat", "completions"])
        || segments
            .iter()
            .skip(1)
            .any(|segment| *segment == "responses");
    let added = added.iter().map(|route| (route.as_str(), Cost::Tokens));
    let (_, cost) = added
        .chain(OPEN_ROUTES)
        .find(|(route, _)| covers(route, path))?;
    (!ends_in_governed).then_some(cost)
}

/// The path is that route, or lies below it.
fn covers(route: &str, path: &str) -> bool {
    let rest = path.strip_prefix(route);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn unknown(method: &Method, path: &str) -> ApiError {
    let message = format!(
        "This gateway does not serve {method} {path:.200}, because a tool call could pass there \
         unjudged. Use /v1/chat/completions, /v1/responses or /v1/messages, or have the operator add the route \
         to `pass_through`."
    );
    ApiError::new(404, "unknown_route", message)
}
