//! Token counts, and the purpose of the upstream call that used them. Limits, budgets, metrics and
//! the ledger all read these.

use memchr::memmem;
use serde::Serialize;
use serde_json::Value;

const BYTES_PER_TOKEN: usize = 4;
/// For an image, a file or a recording.
const MEDIA_BYTES_PER_TOKEN: usize = 100;
const SHORTEST_MEDIA: usize = 1024;

/// `input` and `output` are totals. The other counts are parts of them that have their own price.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Usage {
    pub input: u64,
    /// Read from the provider's prompt cache.
    pub cached_input: u64,
    /// Written to that cache, for the usual time or for longer.
    pub cache_write: u64,
    pub long_cache_write: u64,
    pub audio_input: u64,
    pub output: u64,
    pub audio_output: u64,
}

impl Usage {
    /// Reads the `usage` of any API. Some providers write zeros where they have not counted.
    pub fn read(counts: &Value) -> Option<Self> {
        let count = |paths: &[&str]| {
            let found = paths
                .iter()
                .filter_map(|path| counts.pointer(path)?.as_u64());
            found.max().unwrap_or(0)
        };
        let written = count(&[
            "/prompt_tokens_details/cache_write_tokens",
            "/input_tokens_details/cache_write_tokens",
            "/cache_creation_input_tokens",
        ]);
        let long_cache_write = count(&[
            "/cache_creation/ephemeral_1h_input_tokens",
            "/input_tokens_details/cache_write_tokens_details/ttl_12h_tokens",
        ]);
        // Anthropic counts its cache beside `input_tokens`, and everybody else within.
        let input = counts["prompt_tokens"].as_u64().unwrap_or_else(|| {
            let parts = [
                "/input_tokens",
                "/cache_read_input_tokens",
                "/cache_creation_input_tokens",
            ];
            parts
                .iter()
                .fold(0, |sum, path| sum.saturating_add(count(&[path])))
        });
        let output = count(&["/completion_tokens", "/output_tokens"]);
        // A reranker gives only a total, and Gemini counts its thinking in the total alone.
        let total = count(&["/total_tokens"]);
        let (input, output) = match input {
            0 => (total.saturating_sub(output), output),
            _ => (input, output.max(total.saturating_sub(input))),
        };
        let usage = Self {
            input,
            cached_input: count(&[
                "/prompt_tokens_details/cached_tokens",
                "/input_tokens_details/cached_tokens",
                "/cache_read_input_tokens",
                "/prompt_cache_hit_tokens",
            ]),
            cache_write: written.saturating_sub(long_cache_write),
            long_cache_write,
            audio_input: count(&[
                "/prompt_tokens_details/audio_tokens",
                "/input_token_details/audio_tokens",
            ]),
            output,
            audio_output: count(&["/completion_tokens_details/audio_tokens"]),
        };
        (usage.total() > 0).then_some(usage)
    }

    /// An estimate for so many bytes of text.
    pub fn tokens_in(bytes: usize) -> u64 {
        bytes.div_ceil(BYTES_PER_TOKEN) as u64
    }

    /// An estimate for a request's body, in which media take far more bytes for a token than text.
    pub fn tokens_in_body(body: &[u8]) -> u64 {
        let (mut media, mut read) = (0, 0);
        if !body.trim_ascii_start().starts_with(b"{") {
            return body.len().div_ceil(MEDIA_BYTES_PER_TOKEN) as u64;
        }
        // It is the key or the URL scheme before inline media in every API.
        for at in memmem::find_iter(body, b"\"data") {
            let Some(rest) = body.get(at + 10..).filter(|_| at >= read) else {
                continue;
            };
            let run = &rest[..memchr::memchr2(b'"', b' ', rest).unwrap_or(0)];
            read = at + run.len();
            if run.len() >= SHORTEST_MEDIA && run.is_ascii() {
                media += run.len();
            }
        }
        Self::tokens_in(body.len().saturating_sub(media)) + (media / MEDIA_BYTES_PER_TOKEN) as u64
    }

    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }

    pub fn add(&mut self, more: Self) {
        for (count, more) in [
            (&mut self.input, more.input),
            (&mut self.cached_input, more.cached_input),
            (&mut self.cache_write, more.cache_write),
            (&mut self.long_cache_write, more.long_cache_write),
            (&mut self.audio_input, more.audio_input),
            (&mut self.output, more.output),
            (&mut self.audio_output, more.audio_output),
        ] {
            *count = count.saturating_add(more);
        }
    }
}

/// What one model used. A reply may be the work of several, such as a fallback or an advisor.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelUsage {
    /// None for the model that answered.
    pub model: Option<String>,
    pub usage: Usage,
}

impl ModelUsage {
    /// Everything that a `usage` object reports. It is empty where that is nothing.
    pub fn read(counts: &Value) -> Vec<Self> {
        // Anthropic's totals leave out a compaction, an advisor and a model that declined.
        let steps = counts["iterations"]
            .as_array()
            .map_or(&[][..], Vec::as_slice);
        let has = |kind: &str| steps.iter().any(|step| step["type"] == kind);
        let fell_back = has("fallback_message");
        let of_step = |step: &Value| {
            let model = step["model"]
                .as_str()
                .filter(|_| fell_back || step["type"] != "message");
            Self::of(model, step)
        };
        let totals = Self::of(None, counts).filter(|_| !fell_back && !has("message"));
        totals
            .into_iter()
            .chain(steps.iter().filter_map(of_step))
            .collect()
    }

    pub fn of(model: Option<&str>, counts: &Value) -> Option<Self> {
        Some(Self {
            model: model.map(str::to_owned),
            usage: Usage::read(counts)?,
        })
    }
}

/// Why an upstream call was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// The call that the client asked for.
    Reply,
    /// A forced `clarify`.
    Clarify,
    /// Another try after the model made a mistake.
    Repair,
    SecondLook,
}

impl Purpose {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Reply => "reply",
            Self::Clarify => "clarify",
            Self::Repair => "repair",
            Self::SecondLook => "second_look",
        }
    }
}

/// What one model's part in an upstream call cost.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Spend {
    pub provider: String,
    /// The model's name at that provider.
    pub model: String,
    pub purpose: Purpose,
    pub usage: Usage,
    /// The provider reported no usage, so it was estimated from the text's length.
    pub estimated: bool,
    /// In the currency of the configured prices; 0 for a model with no price.
    pub cost: f64,
}

impl Spend {
    /// An estimate that holds until the provider reports usage, so that a cut reply is still
    /// charged.
    pub fn estimate(provider: &str, model: &str, purpose: Purpose, sent: &[u8]) -> Self {
        let usage = Usage {
            input: Usage::tokens_in_body(sent),
            ..Usage::default()
        };
        Self {
            provider: provider.to_owned(),
            model: model.to_owned(),
            purpose,
            usage,
            estimated: true,
            cost: 0.0,
        }
    }
}

/// Adds one `usage` object to another, count by count, whatever counts a provider has.
pub fn add_counts(sum: &mut Value, more: Value) {
    match (&mut *sum, more) {
        (Value::Object(members), Value::Object(more)) => {
            for (name, count) in more {
                add_counts(members.entry(name).or_insert(Value::Null), count);
            }
        }
        (Value::Number(a), Value::Number(b)) => {
            *sum = match (a.as_u64(), b.as_u64()) {
                (Some(a), Some(b)) => a.saturating_add(b).into(),
                _ => (a.as_f64().unwrap_or(0.0) + b.as_f64().unwrap_or(0.0)).into(),
            };
        }
        (Value::Array(steps), Value::Array(more)) => steps.extend(more),
        (Value::Null, more) => *sum = more,
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_api_reports_the_same_usage_in_its_own_way() {
        let expected = Usage {
            input: 100,
            cached_input: 50,
            cache_write: 10,
            long_cache_write: 20,
            output: 7,
            ..Usage::default()
        };
        let anthropic = json!({"input_tokens": 20, "cache_read_input_tokens": 50, "cache_creation_input_tokens": 30,
            "cache_creation": {"ephemeral_1h_input_tokens": 20}, "output_tokens": 7});
        let responses = json!({"input_tokens": 100, "output_tokens": 2, "total_tokens": 107, "input_tokens_details":
            {"cached_tokens": 50, "cache_write_tokens": 30, "cache_write_tokens_details": {"ttl_12h_tokens": 20}}});
        let mut relayed_as_chat = anthropic.clone();
        relayed_as_chat["prompt_tokens"] = 100.into();
        for counts in [anthropic, responses, relayed_as_chat] {
            assert_eq!(Usage::read(&counts), Some(expected), "{counts}");
        }
        assert_eq!(
            Usage::read(&json!({"prompt_tokens": 0, "completion_tokens": 0})),
            None
        );
    }

    #[test]
    fn a_picture_is_not_estimated_as_if_it_were_text() {
        let (data, prose) = ("iVBO".repeat(100_000), "and ".repeat(100_000));
        let tokens = |part: Value| Usage::tokens_in_body(part.to_string().as_bytes()) / 1000;
        assert_eq!(
            tokens(json!({"url": format!("data:image/png;base64,{data}")})),
            4
        );
        assert_eq!(tokens(json!({"type": "base64", "data": data})), 4);
        assert_eq!(tokens(json!({"type": "text", "data": prose})), 100);
        assert_eq!(tokens(json!({"text": data})), 100);
    }
}
