//! Ids, hashes and times, in the forms that the ledger stores.

use jiff::Timestamp;

use crate::gate::{Digest, QuestionKind};

/// Without a session, the same request within this many milliseconds is a retry.
pub const RETRY_WINDOW: i64 = 120_000;
pub const MINUTE: i64 = 60_000;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;
/// For how long spend is kept by the minute.
pub const RECENT_SPEND: i64 = 2 * DAY;
const LONGEST_NAME: usize = 256;

/// Ids sort by time, so that their index only ever grows at its end.
pub fn new_id(prefix: &str, at: Timestamp) -> String {
    format!(
        "{prefix}_{:012x}{:016x}",
        at.as_millisecond(),
        fastrand::u64(..)
    )
}

pub fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

pub fn millis(span: std::time::Duration) -> i64 {
    i64::try_from(span.as_millis()).unwrap_or(i64::MAX)
}

pub fn short(digest: Digest) -> i64 {
    u128::from_le_bytes(digest.0) as i64
}

pub fn hash<'a>(parts: impl IntoIterator<Item = &'a str>) -> i64 {
    short(Digest::of(parts))
}

/// A hash of earlier hashes and of names.
pub fn combine(hashes: &[i64], names: &[&str]) -> i64 {
    let bytes: Vec<u8> = hashes.iter().flat_map(|hash| hash.to_le_bytes()).collect();
    hash(names.iter().copied().chain([hex::encode(bytes).as_str()]))
}

pub fn session_origin(key: &str, session: &str) -> i64 {
    hash(["session", key, session])
}

/// Names question texts apart for each key.
pub fn fingerprint_ids(key: &str) -> impl Fn(Digest) -> i64 {
    let of_key = hash(["question", key]);
    move |fingerprint| of_key ^ short(fingerprint)
}

/// A name that a client chose, in a form that both databases return unchanged.
pub fn name(mut name: String) -> String {
    if name.contains('\0') {
        name = name.replace('\0', "\u{fffd}");
    }
    if name.len() > LONGEST_NAME {
        name = name[..name.floor_char_boundary(LONGEST_NAME)].to_owned();
    }
    name
}

/// At most about `limit` bytes of a text.
pub fn excerpt(text: &str, limit: usize) -> String {
    match text.split_at(text.floor_char_boundary(limit)) {
        (all, "") => all.to_owned(),
        (start, _) => format!("{start}…"),
    }
}

pub fn kind_name(kind: QuestionKind) -> &'static str {
    match kind {
        QuestionKind::Open => "open",
        QuestionKind::Check => "check",
        QuestionKind::Confirmation => "confirmation",
    }
}
