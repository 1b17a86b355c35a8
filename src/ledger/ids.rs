//! The ids of replies, and the 64-bit hashes that stand for sessions, users and texts in the tables.
//!
//! Stored rows are found again by these hashes, so changing one needs a migration.

use jiff::Timestamp;

use crate::gate::Digest;

/// An id for a reply. Ids sort by time, so that their index only ever grows at its end.
pub fn new_id(prefix: &str, at: Timestamp) -> String {
    format!(
        "{prefix}_{:012x}{:016x}",
        at.as_millisecond(),
        fastrand::u64(..)
    )
}

pub fn hash<'a>(parts: impl IntoIterator<Item = &'a str>) -> i64 {
    Digest::of(parts).short()
}

/// A hash of other hashes and of names.
pub fn combine(hashes: &[i64], names: &[&str]) -> i64 {
    let bytes: Vec<u8> = hashes.iter().flat_map(|hash| hash.to_le_bytes()).collect();
    hash(names.iter().copied().chain([hex::encode(bytes).as_str()]))
}

/// The `origin` of a named session's rows.
pub fn session_origin(key: &str, session: &str) -> i64 {
    hash(["session", key, session])
}

/// Returns a function from a question's fingerprint to its stored id, which differs for each key.
pub fn fingerprint_ids(key: &str) -> impl Fn(Digest) -> i64 {
    let of_key = hash(["question", key]);
    move |fingerprint| of_key ^ fingerprint.short()
}
