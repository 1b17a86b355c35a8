//! One upstream call of a turn, through as many providers as it takes.

use std::sync::Arc;

use bytes::Bytes;
use http::StatusCode;

use super::Driver;
use super::read::ReadError;
use crate::provider::{Failure, FallbackChain, Fault, Outbound, Upstream};
use crate::wire::{Amendment, CLARIFY, Reply, ReplyMode, Spend, Usage};

/// Where a provider reports no usage.
pub(super) const BYTES_PER_TOKEN: usize = 4;

impl Driver<'_> {
    pub(super) async fn call(
        &mut self,
        amendment: &Amendment,
        reply_mode: ReplyMode,
    ) -> Result<Reply, Failure> {
        let mut chain = self.live.providers.chain(&self.exchange.request().model)?;
        // Two providers' output is never spliced into one reply.
        if let Some(provider) = self
            .client
            .context
            .provider
            .as_ref()
            .filter(|_| self.client.has_begun())
        {
            chain.only(provider);
        }
        let result = self.call_through(&mut chain, amendment, reply_mode).await;
        self.client.context.tried(chain.tries());
        result
    }

    async fn call_through(
        &mut self,
        chain: &mut FallbackChain,
        amendment: &Amendment,
        reply_mode: ReplyMode,
    ) -> Result<Reply, Failure> {
        let amended = self.run_blocking(|| self.exchange.upstream_body(amendment));
        let outbound = Outbound {
            api: self.api,
            caller: self.caller,
            body: amended.map_or_else(|| self.body.clone(), Bytes::from),
            stream: self.exchange.request().stream,
            forced_tool: amendment.forced.then_some(CLARIFY),
            judged_tools: (!reply_mode.is_copied()).then_some(&self.plan.callable),
            adds_usage: amendment.meter && self.exchange.request().stream,
            store: self.store,
            reply_limit: self.live.config.limits.reply_bytes,
        };
        let is_follow_up = matches!(reply_mode, ReplyMode::FollowUp { .. });
        let reads_text = reply_mode != ReplyMode::Relayed;
        loop {
            let mut upstream = self
                .client
                .context
                .wait_for(Box::pin(chain.next(&outbound)))
                .await?;
            let earlier_provider = self
                .client
                .context
                .provider
                .replace(Arc::clone(&upstream.provider));
            self.estimate_spend(&upstream, amendment, outbound.body.len());
            self.exchange.begin(
                reply_mode,
                reads_text.then(|| Arc::clone(&self.plan.callable)),
            );
            let fault = match self.read(&mut upstream, reply_mode, amendment.meter).await {
                Ok(reply) => {
                    chain.succeeded(&upstream);
                    self.settle_spend(&reply);
                    return Ok(reply);
                }
                Err(ReadError::Fault(fault)) => fault,
                Err(ReadError::Undeclared(tool)) => {
                    chain.succeeded(&upstream);
                    return Err(self.reject_undeclared(&tool).into());
                }
            };
            self.client
                .context
                .spend
                .pop_if(|spend| spend.usage.output == 0);
            chain.failed(&upstream, fault.clone());
            if self.client.has_begun() && !is_follow_up {
                return Err(in_stream(&upstream, fault));
            }
            self.client.context.provider = earlier_provider;
            if !is_follow_up {
                self.unsent.clear();
            }
        }
    }

    /// An estimate stands until the provider reports, so that a reply cut short is still paid for.
    fn estimate_spend(&mut self, upstream: &Upstream, amendment: &Amendment, sent_bytes: usize) {
        self.client.context.spend.push(Spend {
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

    fn settle_spend(&mut self, reply: &Reply) {
        let Some(spend) = self.client.context.spend.last_mut() else {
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
        Fault::ErrorInBody(body) | Fault::Aborted(body) => Failure::Provider {
            provider: Arc::clone(&upstream.provider),
            status: StatusCode::BAD_GATEWAY,
            headers: Default::default(),
            body,
        },
        fault => fault.to_error().into(),
    }
}
