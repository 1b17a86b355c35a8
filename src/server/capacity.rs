//! Counts the requests and the buffered bytes in use across the process. A request takes a
//! [`Reservation`] of each, and gets a 503 if that would pass the limit.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::wire::ApiError;

/// The 503 for a request that would pass the named setting of `[limits]`.
pub fn overloaded(limit: &str) -> ApiError {
    let message = format!("The gateway is at its limit of `{limit}`. Try again shortly.");
    ApiError::new(503, "overloaded", message)
}

/// How much of something is in use.
#[derive(Default)]
pub(super) struct Gauge(AtomicUsize);

/// A part of a gauge, given back when dropped.
pub(super) struct Reservation {
    gauge: Arc<Gauge>,
    amount: usize,
}

impl Reservation {
    pub fn of(gauge: &Arc<Gauge>) -> Self {
        let gauge = Arc::clone(gauge);
        Self { gauge, amount: 0 }
    }

    /// False where the gauge would pass its limit.
    pub fn grow(&mut self, amount: usize, limit: usize) -> bool {
        let within = |used: usize| used.checked_add(amount).filter(|&sum| sum <= limit);
        let grown = self
            .gauge
            .0
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, within);
        self.amount += grown.map_or(0, |_| amount);
        grown.is_ok()
    }

    pub fn amount(&self) -> usize {
        self.amount
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.gauge.0.fetch_sub(self.amount, Ordering::Relaxed);
    }
}
