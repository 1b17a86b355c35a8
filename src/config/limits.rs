//! The `[limits]` section: the sizes, concurrency and timeouts that `server` enforces for one
//! process.

use std::num::NonZeroUsize;
use std::time::Duration;

use serde::{Deserialize, Deserializer};

const MIB: usize = 1 << 20;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// After decompression.
    #[serde(deserialize_with = "positive")]
    pub request_bytes: usize,
    #[serde(deserialize_with = "positive")]
    pub reply_bytes: usize,
    /// All request bodies held at once.
    #[serde(deserialize_with = "positive")]
    pub buffered_bytes: usize,
    #[serde(deserialize_with = "positive")]
    pub concurrent_requests: usize,
    /// How long a client may stall while sending or reading.
    #[serde(deserialize_with = "super::duration")]
    pub client_timeout: Duration,
    /// How long open requests may go on after SIGTERM.
    #[serde(deserialize_with = "super::duration")]
    pub shutdown_timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            request_bytes: 64 * MIB,
            reply_bytes: 64 * MIB,
            buffered_bytes: 512 * MIB,
            concurrent_requests: 10_000,
            client_timeout: Duration::from_secs(60),
            shutdown_timeout: Duration::from_secs(120),
        }
    }
}

fn positive<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    NonZeroUsize::deserialize(deserializer).map(NonZeroUsize::get)
}
