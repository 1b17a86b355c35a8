//! Recognises the credentials in a client's request. Providers and the proxies before them each
//! have a header or a parameter of their own, so this goes by the words in a name.

use http::HeaderMap;
use percent_encoding::percent_decode_str;

use super::headers::is_forwarded;

/// What the name of a credential ends in.
const ENDINGS: [&str; 12] = [
    "assertion",
    "auth",
    "authentication",
    "authorization",
    "credential",
    "credentials",
    "jwt",
    "key",
    "password",
    "secret",
    "sig",
    "token",
];

/// These change from one request of a client to the next, and prove nothing.
const LOOK_ALIKES: [&str; 4] = ["idempotency", "cache", "websocket", "page"];

/// `name` is in lower case.
pub(super) fn is_credential(name: &str) -> bool {
    ENDINGS.iter().any(|ending| name.ends_with(ending))
        && !LOOK_ALIKES.iter().any(|word| name.contains(word))
}

/// The distinct secrets that a request holds, sorted. A bearer token is without its scheme, so a
/// key is the same in whichever header it comes.
pub fn credentials(headers: &HeaderMap, query: Option<&str>) -> Vec<Vec<u8>> {
    let in_headers = headers
        .iter()
        .filter(|(name, _)| is_credential(name.as_str()) && is_forwarded(name.as_str()))
        .map(
            |(_, value)| match value.as_bytes().split_at_checked("bearer".len()) {
                Some((scheme, key))
                    if scheme.eq_ignore_ascii_case(b"bearer") && matches!(key, [] | [b' ', ..]) =>
                {
                    key
                }
                _ => value.as_bytes(),
            },
        )
        .map(|secret| secret.trim_ascii().to_vec());
    let in_query = (query.unwrap_or_default().split('&'))
        .filter(|pair| is_credential(&plain_name(pair)))
        .filter_map(|pair| Some(percent_decode_str(pair.split_once('=')?.1).collect()));
    let mut all: Vec<Vec<u8>> = in_headers.chain(in_query).collect();
    all.retain(|secret| !secret.is_empty());
    all.sort();
    all.dedup();
    all
}

/// The name in a query's pair. It is the same for `api-key`, `API_KEY` and `api%2Dkey`.
pub(super) fn plain_name(pair: &str) -> String {
    percent_decode_str(pair.split('=').next().unwrap_or_default())
        .filter(u8::is_ascii_alphanumeric)
        .map(|byte| char::from(byte.to_ascii_lowercase()))
        .collect()
}
