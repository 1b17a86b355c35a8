//! The path on which the provider's reply reaches the client byte for byte.

use std::sync::Arc;

use super::{Driver, conclude};
use crate::gate::Turn;
use crate::provider::Failure;
use crate::wire::{Amendment, Call, ReplyMode};

impl Driver<'_> {
    /// Serves a request that may call no task. A call of an undeclared tool is still held.
    pub(super) async fn relay(&mut self) -> Result<String, Failure> {
        // Asking for usage changes the request, so it is done only where something depends on it.
        let meter =
            self.client.context.identity.limits_tokens() || self.live.config.upstream.has_prices();
        self.call(
            &Amendment {
                meter,
                ..self.without_task()
            },
            ReplyMode::Relayed,
        )
        .await?;
        self.client.context.verdict = Some(Arc::default());
        Ok(self.exchange.missing_end())
    }

    /// Changes nothing, and records what the gate would have done, if it can tell.
    pub(super) async fn observe(&mut self, has_task: bool) -> Result<String, Failure> {
        let history = match has_task {
            true => self.history().await.ok(),
            false => None,
        };
        let amendment = if has_task {
            Amendment::default()
        } else {
            self.without_task()
        };
        let reply = self.call(&amendment, ReplyMode::Observed).await?;
        // A turn gets no outcome if it may have had a call that could not be judged.
        let choice = &self.exchange.request().choice;
        let mut calls = reply.answers.iter().flat_map(|answer| &answer.calls);
        let is_no_task =
            |call: &Call| !has_task && self.plan.offered(choice).any(|tool| tool == call.name);
        if !reply.answers.is_empty() && calls.all(is_no_task) {
            self.client.context.verdict = Some(Arc::default());
        }
        if let Some((messages, recalled)) = history {
            let longer = self.with_tool_results(&messages);
            let history = longer.as_ref().unwrap_or(&messages);
            let turn_context = self.turn_context(history, &recalled, None);
            let mut verdicts = Vec::new();
            for (at, answer) in reply.answers.iter().enumerate() {
                let mut turn = Turn::replaying(&turn_context);
                let step = self.judge(|| turn.take(answer));
                verdicts.extend(self.follow(turn, step, at, history).await.ok());
            }
            let turn = conclude::Finished {
                id: self.reply_id(&verdicts),
                turn_context: &turn_context,
                messages: &messages,
                recalled: &recalled,
            };
            if let Some(verdict) = verdicts
                .into_iter()
                .min_by_key(|verdict| conclude::precedence(verdict))
            {
                self.record(turn, verdict).await;
            }
        }
        Ok(String::new())
    }
}
