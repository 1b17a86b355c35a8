//! Token counts, and the purpose of the upstream call that used them. Limits, budgets, metrics and
//! the ledger all read these.

use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Usage {
    pub input: u64,
    /// The part of `input` that came from the provider's prompt cache.
    pub cached_input: u64,
    pub output: u64,
}

impl Usage {
    /// An estimate, for a provider that reports no usage.
    pub fn tokens_in(bytes: usize) -> u64 {
        bytes.div_ceil(4) as u64
    }

    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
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

/// What one answered upstream call cost.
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
    pub fn estimate(provider: &str, model: &str, purpose: Purpose, sent_bytes: usize) -> Self {
        let usage = Usage {
            input: Usage::tokens_in(sent_bytes),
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
        (Value::Null, more) => *sum = more,
        _ => {}
    }
}
