//! Makes one upstream call of a turn. It takes replies from the route's `FallbackChain` until one
//! can be read, and records the tokens that each used.

use std::sync::Arc;

use bytes::Bytes;

use super::Driver;
use super::read::ReadError;
use crate::provider::{Failure, FallbackChain, Fault, Outbound, Upstream};
use crate::server::SecondLook;
use crate::wire::{
    Amendment, Answer, CLARIFY, Consultation, Message, Reply, ReplyMode, Subject, TextCallFilter,
    add_counts,
};

impl Driver<'_> {
    pub(super) async fn call(
        &mut self,
        amendment: &Amendment,
        reply_mode: ReplyMode,
    ) -> Result<Reply, Failure> {
        let mut chain = self
            .live
            .providers
            .chain(&self.exchange.request().model, self.caller)?;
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
        let amendment = self.steady(amendment);
        self.exchange.prepare(&amendment);
        let result = self.call_through(&mut chain, &amendment, reply_mode).await;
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
            purpose: amendment.purpose(),
            forced_tool: amendment.forced.then_some(CLARIFY),
            judged_tools: (!reply_mode.is_copied()).then_some(&self.plan.callable),
            is_amended: amendment.changes_messages()
                || reply_mode != ReplyMode::Observed && !self.plan.tasks.is_empty(),
            adds_usage: amendment.meter && self.exchange.request().stream,
            store: self.store,
            reply_limit: self.live.config.limits.reply_bytes,
        };
        let is_follow_up = matches!(reply_mode, ReplyMode::FollowUp { .. });
        let reads_text = reply_mode != ReplyMode::Relayed;
        loop {
            let context = &mut self.client.context;
            let next = Box::pin(chain.next(&outbound, &mut context.spend));
            let mut upstream = context.waiting.on(next).await?;
            let earlier_provider = context.provider.replace(Arc::clone(&upstream.provider));
            let filter = TextCallFilter::new(
                reads_text.then(|| Arc::clone(&self.plan.callable)),
                self.exchange.request().wants_json,
            );
            self.exchange
                .begin(reply_mode, filter.holding(amendment.held_bytes));
            let fault = match self.read(&mut upstream, reply_mode, amendment.meter).await {
                Ok(reply) => {
                    chain.succeeded(&upstream);
                    let spend = &mut self.client.context.spend;
                    self.live
                        .providers
                        .settle(spend, &reply, &self.other_models);
                    return Ok(reply);
                }
                Err(ReadError::Fault(fault)) => fault,
                Err(ReadError::Undeclared(tool)) => {
                    chain.succeeded(&upstream);
                    return Err(self.reject_undeclared(&tool).into());
                }
            };
            // An error in place of the first token is a refusal with the wrong status.
            let is_refusal = matches!(fault, Fault::ErrorInBody(_));
            self.client
                .context
                .spend
                .pop_if(|spend| is_refusal && spend.usage.output == 0);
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

    pub(super) async fn second_look(
        &mut self,
        consultation: &Consultation,
        history: &[Message],
    ) -> Option<Answer> {
        let (config, own) = (&self.live.config, &self.exchange.request().model);
        let model = config.second_look_model.as_ref().unwrap_or(own);
        let look = SecondLook {
            providers: &self.live.providers,
            api: self.api,
            caller: self.caller,
            model,
            timeout: config.second_look_timeout,
            subject: Subject {
                request: self.exchange.body(),
                history,
            },
        };
        let context = &mut self.client.context;
        let consulting = look.consult(consultation, &mut context.spend);
        let consulted = context.waiting.on(consulting).await;
        context.tried(&consulted.tries);
        if let Some(counts) = consulted.usage {
            add_counts(self.exchange.usage().get_or_insert_default(), counts);
        }
        consulted.answer
    }
}

fn in_stream(upstream: &Upstream, fault: Fault) -> Failure {
    match fault {
        Fault::ErrorInBody(body) | Fault::Aborted(body) => upstream.error_in_body(body),
        fault => fault.to_error().into(),
    }
}
