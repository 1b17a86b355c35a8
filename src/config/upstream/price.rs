//! `[[price]]`: what a million tokens cost.

use serde::Deserialize;
use toml::Spanned;
use wildmatch::WildMatch;

use super::find_provider;
use crate::config::Checker;
use crate::wire::Usage;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PriceSection {
    model: String,
    provider: Option<Spanned<String>>,
    input_per_million: Spanned<f64>,
    cached_input_per_million: Option<Spanned<f64>>,
    cache_write_per_million: Option<Spanned<f64>>,
    long_cache_write_per_million: Option<Spanned<f64>>,
    audio_input_per_million: Option<Spanned<f64>>,
    output_per_million: Spanned<f64>,
    audio_output_per_million: Option<Spanned<f64>>,
}

#[derive(Clone, Debug)]
pub struct Price {
    model: WildMatch,
    provider: Option<String>,
    input: f64,
    cached_input: f64,
    cache_write: f64,
    long_cache_write: f64,
    audio_input: f64,
    output: f64,
    audio_output: f64,
}

impl PriceSection {
    pub(super) fn check(self, providers: &[String], checker: &mut Checker) -> Price {
        if let Some(name) = &self.provider
            && let Err(message) = find_provider(name.get_ref(), providers)
        {
            checker.problem(name.span(), message);
        }
        let mut amount = |written: Spanned<f64>| {
            if !(0.0..=1e12).contains(written.get_ref()) {
                checker.problem(written.span(), "a price is a number from 0 to 1e12");
            }
            written.into_inner()
        };
        let (input, output) = (
            amount(self.input_per_million),
            amount(self.output_per_million),
        );
        let mut or = |written: Option<_>, usual| written.map_or(usual, &mut amount);
        Price {
            model: WildMatch::new(&self.model),
            provider: self.provider.map(Spanned::into_inner),
            input,
            cached_input: or(self.cached_input_per_million, input),
            // Anthropic's rates.
            cache_write: or(self.cache_write_per_million, input * 1.25),
            long_cache_write: or(self.long_cache_write_per_million, input * 2.0),
            audio_input: or(self.audio_input_per_million, input),
            output,
            audio_output: or(self.audio_output_per_million, output),
        }
    }
}

impl Price {
    pub fn covers(&self, provider: &str, model: &str) -> bool {
        self.provider.as_ref().is_none_or(|own| own == provider) && self.model.matches(model)
    }

    /// Whether it covers at least some of the models that a pattern stands for.
    pub fn overlaps(&self, provider: &str, pattern: &str) -> bool {
        self.covers(provider, pattern)
            || WildMatch::new(pattern).matches(&self.model.pattern())
                && self.provider.as_ref().is_none_or(|own| own == provider)
    }

    pub fn of(&self, usage: Usage) -> f64 {
        let input = [
            (usage.cached_input, self.cached_input),
            (usage.cache_write, self.cache_write),
            (usage.long_cache_write, self.long_cache_write),
            (usage.audio_input, self.audio_input),
        ];
        let output = [(usage.audio_output, self.audio_output)];
        (sum(usage.input, self.input, &input) + sum(usage.output, self.output, &output)) / 1e6
    }
}

/// Each part of the tokens at its own price, and the rest at the usual one.
fn sum(mut tokens: u64, usual: f64, parts: &[(u64, f64)]) -> f64 {
    let mut cost = 0.0;
    for (part, price) in parts {
        let part = tokens.min(*part);
        cost += part as f64 * price;
        tokens -= part;
    }
    cost + tokens as f64 * usual
}
