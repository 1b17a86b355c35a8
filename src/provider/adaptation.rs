//! Learns from a provider's errors which of the gateway's additions to a request it refuses.
//! `endpoint` then sends the request again without them.
//!
//! A provider's file in `config/providers` states its quirks. With a bare `--upstream` there is no
//! such file, and a request that works against the provider must still work through the gateway.

use super::Outbound;
use crate::config::upstream::{Quirks, Reasoning};
use crate::wire::json::Object;
use crate::wire::{Api, Forcing};

/// Members that a translated request may carry, and that change nothing in the model's reply.
const HINTS: [&str; 4] = [
    "prompt_cache_key",
    "prompt_cache_options",
    "safety_identifier",
    "service_tier",
];

/// Members that a translation may add, and that many models do not know. If the provider refuses
/// only the value, the client gets that error.
const TUNING: [&str; 2] = ["reasoning_effort", "top_k"];

/// They limit what a provider keeps, so they go only if it says that it has no such member.
const RETENTION: [&str; 2] = ["prompt_cache_retention", "store"];

/// How providers say that.
const UNKNOWN: [&str; 6] = [
    "unknown",
    "unrecognized",
    "unsupported parameter",
    "is unsupported",
    "extra_forbidden",
    "not permitted",
];

/// The members of a translated Messages request that the client gets an error for, whatever it
/// says. `provider` holds OpenRouter's data policy.
const ESSENTIAL: [&str; 12] = [
    "max_tokens",
    "messages",
    "model",
    "parallel_tool_calls",
    "provider",
    "response_format",
    "stop",
    "stream",
    "temperature",
    "tool_choice",
    "tools",
    "top_p",
];

/// Clients choose the names of members.
const MAX_DROPPED: usize = 32;

/// The quirks that would avoid this error, if it names something that the gateway added.
pub fn learn(
    known: &Quirks,
    error: &str,
    outbound: &Outbound,
    translated_from: Option<Api>,
) -> Option<Quirks> {
    let (mut quirks, is_translated) = (known.clone(), translated_from.is_some());
    let lower = error.to_lowercase();
    let is_unknown = is_translated
        && !lower.contains("value")
        && UNKNOWN.iter().any(|words| lower.contains(words));
    let sent: Object = serde_json::from_slice(&outbound.body).unwrap_or_default();
    // Anthropic adds members of its own faster than the translation learns them.
    let strangers = sent.iter().map(|(name, _)| name).filter(|name| {
        let is_anthropics =
            translated_from == Some(Api::Messages) && name.len() <= 64 && !ESSENTIAL.contains(name);
        is_unknown && (is_anthropics || RETENTION.contains(name))
    });
    let added = HINTS.into_iter().filter(|_| is_translated);
    let added = added.chain((is_translated || outbound.adds_usage).then_some("stream_options"));
    let added = added.chain(
        TUNING
            .into_iter()
            .filter(|_| is_translated && !error.contains("value")),
    );
    for name in added.chain(strangers).filter(|name| names(error, name)) {
        if quirks.drop_params.len() < MAX_DROPPED
            && !quirks.drop_params.iter().any(|own| own == name)
        {
            quirks.drop_params.push(name.to_owned());
        }
    }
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

/// As a whole word, since `store` is part of many.
fn names(error: &str, member: &str) -> bool {
    let mut words = error.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.any(|word| word == member)
}
