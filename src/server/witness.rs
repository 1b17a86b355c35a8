//! A verdict, held call and all, for callers inside the process.

use std::sync::{Arc, OnceLock};

use crate::gate::Verdict;

/// Goes into a request's extensions, which nothing on the network can reach.
#[derive(Clone, Default)]
pub struct Witness(pub(super) Arc<OnceLock<Arc<Verdict>>>);

impl Witness {
    /// Set once the reply has ended.
    pub fn verdict(&self) -> Option<Arc<Verdict>> {
        self.0.get().cloned()
    }
}
