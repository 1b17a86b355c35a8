//! Turns what a provider reports into spend, each model's tokens at that model's price.
//!
//! An estimate is noted before each attempt is sent, and stays unless the provider refuses the
//! attempt or reports its usage. So a hang-up, a timeout and a cut reply are all charged.

use super::Providers;
use crate::config::upstream::Price;
use crate::wire::{Reply, Spend, Usage};

impl Providers {
    /// Sets the cost of each entry.
    pub fn price(&self, spend: &mut [Spend]) {
        for spend in spend {
            spend.cost = self.cost(&spend.provider, &spend.model, spend.usage);
        }
    }

    /// Replaces the latest estimate with what the reply reports. `others` are the models that the
    /// request let the provider call beside its own.
    pub fn settle(&self, spend: &mut Vec<Spend>, reply: &Reply, others: &[String]) {
        let Some(estimate) = spend.pop() else { return };
        // Where no other model can have answered, the reply's name is only a spelling of this one.
        let answered = reply.model.as_deref().filter(|_| !others.is_empty());
        if reply.usage.is_empty() {
            let calls = reply.answers.iter().flat_map(|answer| &answer.calls);
            let texts = reply.answers.iter().map(|answer| answer.text.len());
            let bytes = texts.chain(calls.map(|call| call.arguments.len())).sum();
            let output = estimate.usage.output.max(Usage::tokens_in(bytes));
            let usage = Usage {
                output,
                ..estimate.usage
            };
            let model = self
                .billed_model(&estimate, answered, others, usage)
                .to_owned();
            return spend.push(Spend {
                model,
                usage,
                ..estimate
            });
        }
        let start = spend.len();
        for part in &reply.usage {
            let model = self.billed_model(
                &estimate,
                part.model.as_deref().or(answered),
                others,
                part.usage,
            );
            match spend[start..].iter_mut().find(|spend| spend.model == model) {
                Some(spend) => spend.usage.add(part.usage),
                None => spend.push(Spend {
                    model: model.to_owned(),
                    usage: part.usage,
                    estimated: false,
                    ..estimate.clone()
                }),
            }
        }
    }

    /// The name under which a reported model is charged. One that has no price is not free: it
    /// costs as much as the dearest model of the request.
    fn billed_model<'m>(
        &self,
        asked: &'m Spend,
        reported: Option<&'m str>,
        others: &'m [String],
        usage: Usage,
    ) -> &'m str {
        let Some(reported) = reported else {
            return &asked.model;
        };
        let named = || {
            others
                .iter()
                .chain([&asked.model])
                .map(String::as_str)
                .filter(|name| !name.is_empty())
        };
        // Providers answer with a dated name, such as `big-20270115` for `big`.
        let is_it = |name: &&str| {
            let date = reported.strip_prefix(*name);
            date.is_some_and(|date| date.chars().all(|c| c.is_ascii_digit() || "-@".contains(c)))
        };
        let is_priced =
            self.prices.is_empty() || self.price_of(&asked.provider, reported).is_some();
        let cost = |model: &str| self.cost(&asked.provider, model, usage);
        (named().filter(is_it).max_by_key(|name| name.len()))
            .or(is_priced.then_some(reported))
            .or_else(|| named().max_by(|a, b| cost(a).total_cmp(&cost(b))))
            .unwrap_or(reported)
    }

    fn price_of(&self, provider: &str, model: &str) -> Option<&Price> {
        self.prices
            .iter()
            .find(|price| price.covers(provider, model))
    }

    fn cost(&self, provider: &str, model: &str, usage: Usage) -> f64 {
        self.price_of(provider, model)
            .map_or(0.0, |price| price.of(usage))
    }
}
