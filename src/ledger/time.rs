//! Times and durations as the ledger stores them: whole milliseconds, counted from 1970.

use jiff::Timestamp;

pub const MINUTE: i64 = 60_000;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;
/// Without a session, the same request within this time is a retry.
pub const RETRY_WINDOW: i64 = 2 * MINUTE;
/// For how long a decline keeps the same call from being escalated again.
pub const DECLINE_LASTS: i64 = 30 * DAY;
/// For how long spend is kept by the minute.
pub const RECENT_SPEND: i64 = 2 * DAY;

pub fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

pub fn millis(span: std::time::Duration) -> i64 {
    i64::try_from(span.as_millis()).unwrap_or(i64::MAX)
}
