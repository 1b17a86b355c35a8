//! `[retry]`: how often a provider is tried again, and when it is left alone.

use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

use crate::config::{Checker, optional_duration};

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RetrySection {
    tries: Option<Spanned<u32>>,
    #[serde(deserialize_with = "optional_duration")]
    backoff: Option<Duration>,
    #[serde(deserialize_with = "optional_duration")]
    budget: Option<Duration>,
    breaker_failures: Option<Spanned<u32>>,
    #[serde(deserialize_with = "optional_duration")]
    breaker_cooldown: Option<Duration>,
}

#[derive(Clone, Copy, Debug)]
pub struct Retry {
    tries: Option<u32>,
    /// The longest wait before the first retry. It doubles with each further one.
    pub backoff: Duration,
    /// No retry starts later than this after the first try did.
    pub budget: Duration,
    pub breaker_failures: u32,
    pub breaker_cooldown: Duration,
}

const USUAL_TRIES: u32 = 2;

impl Default for Retry {
    fn default() -> Self {
        Self {
            tries: None,
            backoff: Duration::from_millis(250),
            budget: Duration::from_secs(10),
            breaker_failures: 5,
            breaker_cooldown: Duration::from_secs(10),
        }
    }
}

impl Retry {
    /// Tries for each provider of a route. SDKs retry a lone provider by themselves.
    pub fn tries_each(&self, providers: usize) -> u32 {
        let unset = if providers > 1 { USUAL_TRIES } else { 1 };
        self.tries.unwrap_or(unset)
    }
}

impl RetrySection {
    pub(super) fn check(self, checker: &mut Checker) -> Retry {
        let usual = Retry::default();
        if self == Self::default() {
            return usual;
        }
        let mut count = |written: Spanned<u32>, most: u32| {
            if !(1..=most).contains(written.get_ref()) {
                checker.problem(written.span(), format!("write a number from 1 to {most}"));
            }
            written.into_inner()
        };
        Retry {
            tries: Some(self.tries.map_or(USUAL_TRIES, |tries| count(tries, 10))),
            backoff: self.backoff.unwrap_or(usual.backoff),
            budget: self.budget.unwrap_or(usual.budget),
            breaker_failures: self
                .breaker_failures
                .map_or(usual.breaker_failures, |n| count(n, 1_000_000)),
            breaker_cooldown: self.breaker_cooldown.unwrap_or(usual.breaker_cooldown),
        }
    }
}
