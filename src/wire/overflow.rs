//! Recognises the error for a conversation that is too long for its model. An agent shortens its
//! history only on the words that its own API has for that, so a translation must use those.

use serde_json::Value;

pub const CODE: &str = "context_length_exceeded";
pub(super) const MESSAGES_WORDS: &str = "prompt is too long";

/// From OpenAI, vLLM, OpenRouter, llama.cpp, Gemini, Mistral, Groq, xAI and Bedrock.
const SIGNS: [&str; 11] = [
    CODE,
    MESSAGES_WORDS,
    "maximum context length",
    "maximum prompt length",
    "maximum model length",
    "exceed_context_size",
    "exceeds the available context size",
    "exceeds the context window",
    "exceeds the maximum number of tokens",
    "reduce the length of the messages",
    "input is too long",
];

pub fn is_overflow(body: &[u8]) -> bool {
    let text = String::from_utf8_lossy(body).to_lowercase();
    SIGNS.iter().any(|sign| text.contains(sign))
}

/// The error in OpenAI's shape and with its code.
pub fn with_code(body: &[u8]) -> String {
    let given: Value = serde_json::from_slice(body).unwrap_or_default();
    let given = given.get(0).unwrap_or(&given);
    let error = given.get("error").unwrap_or(given);
    let message = error["message"].as_str().or(error.as_str());
    let message = message.unwrap_or("The conversation exceeds the context window.");
    super::ApiError::new(400, CODE, message)
        .to_json()
        .to_string()
}
