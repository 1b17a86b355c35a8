//! Shares a route's conversations between the providers that have a weight.
//!
//! It is rendezvous hashing, which needs no state: every replica gives a conversation the same
//! order, and a provider that fails or is removed moves only its own conversations.

use sha2::{Digest, Sha256};

/// A provider's place in one conversation's order, lowest first. Fallbacks all come last.
pub fn rank(conversation: &[u8], provider: &str, model: &str, weight: u32) -> f64 {
    let hash = Sha256::new()
        .chain_update(conversation)
        .chain_update(provider)
        .chain_update([0])
        .chain_update(model)
        .finalize();
    let uniform = (f64::from(u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]])) + 0.5)
        / 2_f64.powi(32);
    -uniform.ln() / f64::from(weight)
}
