//! Gives a caller inside the process, the library or the playground, a request's whole verdict.
//! That includes the held call, which an HTTP reply never shows.

use std::sync::{Arc, OnceLock};

use crate::gate::{Recalled, Verdict};

/// Goes into a request's extensions, which nothing on the network can reach.
#[derive(Clone, Default)]
pub struct VerdictHandle {
    pub(super) verdict: Arc<OnceLock<Arc<Verdict>>>,
    pub(super) recalled: Option<Recalled>,
}

impl VerdictHandle {
    /// For a caller that keeps its own record: the ledger is neither read nor written.
    pub fn in_place_of_ledger(recalled: Recalled) -> Self {
        Self {
            recalled: Some(recalled),
            ..Self::default()
        }
    }

    /// Set once the reply has ended.
    pub fn verdict(&self) -> Option<Arc<Verdict>> {
        self.verdict.get().cloned()
    }
}
