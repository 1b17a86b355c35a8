//! Chooses the headers that go from a client to a provider and back. Above all, it keeps a client's
//! credentials from providers that they were not meant for.

use std::sync::LazyLock;

use http::header::{
    ACCEPT_ENCODING, AUTHORIZATION, CONNECTION, HeaderMap, HeaderName, HeaderValue, VIA,
};

use super::Caller;

/// Names this process in `Via`, so that it knows its own requests.
static VIA_HERE: LazyLock<HeaderValue> = LazyLock::new(|| {
    let id = getrandom::u64().unwrap_or_else(|_| fastrand::u64(..));
    HeaderValue::try_from(format!("1.1 clarigate-{id:016x}"))
        .unwrap_or(HeaderValue::from_static("1.1 clarigate"))
});

pub fn came_from_here(headers: &HeaderMap) -> bool {
    let is_ours = |via: &HeaderValue| memchr::memmem::find(via.as_bytes(), VIA_HERE.as_bytes());
    headers
        .get_all(VIA)
        .iter()
        .any(|via| is_ours(via).is_some())
}

/// The provider that the client's key is meant for gets the client's headers. Any header might
/// be a credential, so every other provider gets only those known to be none.
pub fn for_provider(client: &HeaderMap, gets_client_key: bool, own: &HeaderMap) -> HeaderMap {
    let mut headers = filter(client, |name| {
        if gets_client_key {
            !is_for_the_gateway(name)
        } else {
            is_no_credential(name)
        }
    });
    headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    headers.append(VIA, VIA_HERE.clone());
    for (name, value) in own {
        headers.insert(name, value.clone());
    }
    headers
}

/// What the Messages API needs. A provider's key also goes where Anthropic looks for it.
pub fn add_for_messages_api(headers: &mut HeaderMap, own: &HeaderMap) {
    headers
        .entry("anthropic-version")
        .or_insert(HeaderValue::from_static("2023-06-01"));
    let key = own
        .get(AUTHORIZATION)
        .and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
    if let Some(Ok(mut key)) = key.map(HeaderValue::from_bytes) {
        key.set_sensitive(true);
        headers.entry("x-api-key").or_insert(key);
    }
}

/// An Anthropic client's key and query, as a client of chat completions would send them.
pub fn as_chat_client(caller: &Caller) -> Caller {
    let mut headers = filter(&caller.headers, |name| !name.starts_with("anthropic-"));
    let bearer = headers
        .remove("x-api-key")
        .map(|key| HeaderValue::from_bytes(&[b"Bearer ", key.as_bytes()].concat()));
    if let Some(Ok(bearer)) = bearer {
        headers.entry(AUTHORIZATION).or_insert(bearer);
    }
    Caller {
        headers,
        query: caller.query.clone().filter(|query| query != "beta=true"),
        ..*caller
    }
}

pub fn for_client(provider: &HeaderMap) -> HeaderMap {
    filter(provider, |name| !is_about_the_providers_site(name))
}

fn filter(headers: &HeaderMap, keeps: impl Fn(&str) -> bool) -> HeaderMap {
    let this_hop: Vec<&str> = (headers.get_all(CONNECTION).iter())
        .filter_map(|names| names.to_str().ok())
        .flat_map(|names| names.split(',').map(str::trim))
        .collect();
    let crosses = |name: &HeaderName| {
        let name = name.as_str();
        keeps(name)
            && !is_hop_by_hop(name)
            && !name.starts_with("x-clarigate-")
            && !this_hop.iter().any(|hop| hop.eq_ignore_ascii_case(name))
    };
    let mut stored = HeaderMap::with_capacity(headers.keys_len().min(64) + 4);
    for (name, value) in headers.iter().filter(|(name, _)| crosses(name)) {
        stored.append(name, value.clone());
    }
    stored
}

/// Whether a client's header goes to the provider that its key is meant for.
pub fn is_forwarded(name: &str) -> bool {
    !is_hop_by_hop(name) && !is_for_the_gateway(name)
}

fn is_hop_by_hop(name: &str) -> bool {
    name.starts_with("proxy-")
        || matches!(
            name,
            "connection"
                | "keep-alive"
                | "te"
                | "trailer"
                | "transfer-encoding"
                | "upgrade"
                // These describe bytes that may be rewritten.
                | "content-length"
                | "content-md5"
                | "content-digest"
        )
}

fn is_for_the_gateway(name: &str) -> bool {
    name.starts_with("x-forwarded-")
        || name.starts_with("sec-")
        // A provider that honoured these could be led to a route that the gate did not see.
        || name.starts_with("x-http-method")
        || matches!(name, "x-method-override" | "x-original-url" | "x-rewrite-url")
        // A 304 would be taken for a redirect.
        || name.starts_with("if-")
        || matches!(
            name,
            "host" | "cookie" | "expect" | "origin" | "referer" | "forwarded" | "x-real-ip"
        )
}

fn is_no_credential(name: &str) -> bool {
    name.starts_with("x-stainless-")
        || matches!(
            name,
            "accept"
                | "content-type"
                | "range"
                | "user-agent"
                | "via"
                | "traceparent"
                | "tracestate"
                | "idempotency-key"
                | "x-request-id"
                | "x-client-request-id"
                | "openai-beta"
                | "anthropic-beta"
                | "anthropic-version"
                | "http-referer"
                | "x-title"
        )
}

fn is_about_the_providers_site(name: &str) -> bool {
    name.starts_with("access-control-")
        || matches!(
            name,
            "set-cookie"
                | "alt-svc"
                | "location"
                | "strict-transport-security"
                | "date"
                | "server"
                | "nel"
                | "report-to"
        )
}
