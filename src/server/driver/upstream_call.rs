//! One upstream call of a turn, through as many providers as it takes.

use std::sync::Arc;

use bytes::Bytes;
use http::StatusCode;

use super::Driver;
use super::read::Stop;
use crate::provider::{Chain, Failure, Fault, Outbound, Upstream};
use crate::wire::{Amendment, Audience, Reply, Spend, Usage};

/// Where a provider reports no usage.
pub(super) const BYTES_PER_TOKEN: usize = 4;

impl Driver<'_> {
    pub(super) async fn call(
        &mut self,
        amendment: &Amendment,
        audience: Audience,
    ) -> Result<Reply, Failure> {
        let mut chain = self.live.providers.chain(&self.exchange.request().model)?;
        // Two providers' output is never spliced into one reply.
        if let Some(provider) = self
            .client
            .visit
            .provider
            .as_ref()
            .filter(|_| self.client.has_begun())
        {
            chain.only(provider);
        }
        let result = self.call_through(&mut chain, amendment, audience).await;
        self.client.visit.tried(chain.tries());
        result
    }

    async fn call_through(
        &mut self,
        chain: &mut Chain,
        amendment: &Amendment,
        audience: Audience,
    ) -> Result<Reply, Failure> {
        let amended = self.weigh(|| self.exchange.upstream_body(amendment));
        let outbound = Outbound {
            api: self.api,
            caller: self.caller,
            body: amended.map_or_else(|| self.body.clone(), Bytes::from),
            stream: self.exchange.request().stream,
            forces_clarify: amendment.forced,
            shelf: self.shelf,
            reply_limit: self.live.config.limits.reply_bytes,
        };
        let is_follow_up = matches!(audience, Audience::Gate { .. });
        let reads_text = audience != Audience::Copied || self.observes();
        loop {
            let mut upstream = self
                .client
                .visit
                .wait_for(Box::pin(chain.next(&outbound)))
                .await?;
            let earlier_provider = self
                .client
                .visit
                .provider
                .replace(Arc::clone(&upstream.provider));
            self.open_account(&upstream, amendment, outbound.body.len());
            self.exchange.begin(
                audience,
                reads_text.then(|| Arc::clone(&self.plan.callable)),
            );
            let fault = match self.read(&mut upstream, audience, amendment.meter).await {
                Ok(reply) => {
                    chain.succeeded(&upstream);
                    self.settle_account(&reply);
                    return Ok(reply);
                }
                Err(Stop::Fault(fault)) => fault,
                Err(Stop::Undeclared(tool)) => {
                    chain.succeeded(&upstream);
                    return Err(self.reject_undeclared(&tool).into());
                }
            };
            self.client
                .visit
                .spend
                .pop_if(|spend| spend.usage.output == 0);
            chain.failed(&upstream, fault.clone());
            if self.client.has_begun() && !is_follow_up {
                return Err(in_stream(&upstream, fault));
            }
            self.client.visit.provider = earlier_provider;
            if !is_follow_up {
                self.unsent.clear();
            }
        }
    }

    /// An estimate stands until the provider reports, so that a reply cut short is still paid for.
    fn open_account(&mut self, upstream: &Upstream, amendment: &Amendment, sent_bytes: usize) {
        self.client.visit.spend.push(Spend {
            provider: upstream.provider.to_string(),
            model: upstream.model.to_string(),
            purpose: amendment.purpose(),
            usage: Usage {
                input: sent_bytes.div_ceil(BYTES_PER_TOKEN) as u64,
                ..Usage::default()
            },
            estimated: true,
            cost: 0.0,
        });
    }

    fn settle_account(&mut self, reply: &Reply) {
        let Some(spend) = self.client.visit.spend.last_mut() else {
            return;
        };
        if let Some(usage) = reply.usage {
            (spend.usage, spend.estimated) = (usage, false);
        } else {
            let calls = reply.answers.iter().flat_map(|answer| &answer.calls);
            let texts = reply.answers.iter().map(|answer| answer.text.len());
            let bytes: usize = texts.chain(calls.map(|call| call.arguments.len())).sum();
            spend.usage.output = spend
                .usage
                .output
                .max(bytes.div_ceil(BYTES_PER_TOKEN) as u64);
        }
        spend.cost = self
            .live
            .providers
            .cost(&spend.provider, &spend.model, spend.usage);
    }
}

fn in_stream(upstream: &Upstream, fault: Fault) -> Failure {
    match fault {
        Fault::ErrorInBody(body) => Failure::Provider {
            provider: Arc::clone(&upstream.provider),
            status: StatusCode::BAD_GATEWAY,
            headers: Default::default(),
            body,
        },
        fault => fault.to_error().into(),
    }
}
