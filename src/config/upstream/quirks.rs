//! The settings that describe how a provider's requests differ from the standard.
//! `provider::quirks` applies them.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::wire::Forcing;

/// How a request must be rewritten for one provider. The default changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Quirks {
    /// Unset, the provider's first answer tells.
    pub responses_api: Option<ApiSupport>,
    pub messages_api: Option<ApiSupport>,
    pub force_clarify: Forcing,
    pub one_system_message: bool,
    pub reasoning_history: Reasoning,
    pub short_call_ids: bool,
    pub mend_arguments: bool,
    pub drop_params: Vec<String>,
    /// Old and new names.
    pub rename_params: Vec<(String, String)>,
    pub default_params: Vec<(String, Box<RawValue>)>,
}

/// How a provider is sent a Responses or a Messages request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ApiSupport {
    Native,
    /// As chat completions.
    Translate,
}

/// What a provider wants of the reasoning in earlier assistant messages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reasoning {
    #[default]
    Keep,
    Drop,
    /// Every message of the assistant's has `reasoning_content`.
    #[serde(rename = "reasoning_content")]
    Content,
    /// The first call of every message has Google's `thought_signature`.
    ThoughtSignature,
}
