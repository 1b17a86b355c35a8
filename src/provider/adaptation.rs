//! Learns from a provider's errors which of the gateway's additions to a request it refuses.
//! `endpoint` then sends the request again without them.
//!
//! A provider's file in `config/providers` states its quirks. With a bare `--upstream` there is no
//! such file, and a request that works against the provider must still work through the gateway.

use super::Outbound;
use crate::config::upstream::{Quirks, Reasoning};
use crate::wire::Forcing;

/// Members that a translated request may carry, and that change nothing in the model's reply.
const HINTS: [&str; 4] = [
    "prompt_cache_key",
    "prompt_cache_retention",
    "safety_identifier",
    "service_tier",
];

/// Members that a translation may add, and that many models do not know. If the provider refuses
/// only the value, the client gets that error.
const TUNING: [&str; 2] = ["reasoning_effort", "top_k"];

/// The quirks that would avoid this error, if it names something that the gateway added.
pub fn learn(
    known: &Quirks,
    error: &str,
    outbound: &Outbound,
    is_translated: bool,
) -> Option<Quirks> {
    let mut quirks = known.clone();
    let added = HINTS.into_iter().filter(|_| is_translated);
    let added = added.chain((is_translated || outbound.adds_usage).then_some("stream_options"));
    let added = added.chain(
        TUNING
            .into_iter()
            .filter(|_| is_translated && !error.contains("value")),
    );
    let refused = added
        .filter(|name| error.contains(name) && !known.drop_params.iter().any(|own| own == name));
    quirks.drop_params.extend(refused.map(str::to_owned));
    if is_translated && error.contains("max_completion_tokens") {
        quirks.rename_params = vec![("max_tokens".into(), "max_completion_tokens".into())];
    }
    if (is_translated || outbound.judged_tools.is_some()) && error.contains("reasoning_content") {
        let is_wanted = ["missing", "passed back"]
            .iter()
            .any(|word| error.to_lowercase().contains(word));
        quirks.reasoning_history = if is_wanted {
            Reasoning::Content
        } else {
            Reasoning::Drop
        };
    }
    // Some models cannot be forced at all, and others not while they think.
    if outbound.forced_tool.is_some() && error.contains("tool_choice") {
        quirks.force_clarify = Forcing::None;
    }
    let is_new = quirks.force_clarify != known.force_clarify
        || quirks.drop_params != known.drop_params
        || quirks.rename_params != known.rename_params
        || quirks.reasoning_history != known.reasoning_history;
    is_new.then_some(quirks)
}
