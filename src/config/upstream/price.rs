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
    output_per_million: Spanned<f64>,
}

#[derive(Clone, Debug)]
pub struct Price {
    model: WildMatch,
    provider: Option<String>,
    input: f64,
    cached_input: f64,
    output: f64,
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
        let input = amount(self.input_per_million);
        Price {
            model: WildMatch::new(&self.model),
            provider: self.provider.map(Spanned::into_inner),
            input,
            cached_input: self.cached_input_per_million.map_or(input, &mut amount),
            output: amount(self.output_per_million),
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
        let cached = usage.cached_input.min(usage.input);
        let millionths = (usage.input - cached) as f64 * self.input
            + cached as f64 * self.cached_input
            + usage.output as f64 * self.output;
        millionths / 1e6
    }
}
