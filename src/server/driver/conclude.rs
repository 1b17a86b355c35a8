//! Ends a turn: records the verdict in the ledger, and then writes the reply or the error. In that
//! order, whatever a client has seen is on record.

use std::sync::Arc;

use http::StatusCode;

use super::{Driver, SESSION_HEADER};
use crate::gate::{self, Outcome, Presented, TurnContext, Verdict, Violation};
use crate::ledger::{self, Receipt, TurnRecord};
use crate::provider::Failure;
use crate::server::responder::{EVENT_STREAM, JSON};
use crate::wire::json::Object;
use crate::wire::{Api, ApiError, FinalAnswer, Message};

/// Ranks the verdicts of a reply with several choices. The lowest is recorded for the whole reply.
pub fn precedence(verdict: &Verdict) -> u8 {
    match verdict.outcome {
        Outcome::Reject => 0,
        Outcome::Escalate => 1,
        Outcome::Ask => 2,
        Outcome::Deliver => 3,
        Outcome::Pass => 4,
    }
}

impl Driver<'_> {
    pub(super) async fn record(
        &mut self,
        turn_context: &TurnContext<'_>,
        messages: &[Message],
        verdict: Arc<Verdict>,
    ) -> Receipt {
        let (opening, position) = turn_context.opening_and_position();
        let earlier = self.run_blocking(|| turn_context.earlier_questions(&verdict));
        self.live.providers.price(&mut self.client.context.spend);
        let context = &self.client.context;
        let (session, settings) = (
            self.header(SESSION_HEADER),
            context.gateway.ledger.settings(),
        );
        let keeps_case = settings.store_cases && !verdict.stops.is_empty();
        let asks = verdict.outcome == Outcome::Ask;
        let record = TurnRecord {
            id: ledger::new_id(if asks { "ask" } else { "turn" }, self.now),
            at: jiff::Timestamp::now(),
            key: context.identity.scope().to_owned(),
            session: session.map(str::to_owned),
            user: self.exchange.request().user.clone(),
            opening,
            position,
            mode: context.mode,
            verdict: Arc::clone(&verdict),
            earlier,
            spend: context.spend.clone(),
            transcript: (settings.store_text || keeps_case).then(|| messages.to_vec()),
            tools: keeps_case.then(|| self.exchange.request().tools.to_string()),
            calls_off: session.is_some()
                && context.mode == gate::Mode::Enforce
                && turn_context.calls_off(&verdict),
            bindings: session
                .map(|_| turn_context.delivered_bindings(&verdict))
                .unwrap_or_default(),
        };
        let context = &mut self.client.context;
        context.reply_id = Some(record.id.clone());
        context.verdict = Some(verdict);
        if context.local_memory().is_some() {
            return Receipt {
                id: record.id,
                recorded: true,
            };
        }
        let receipt = context.gateway.ledger.record(record).await;
        context.reply_id = Some(receipt.id.clone());
        receipt
    }

    pub(super) async fn conclude(
        &mut self,
        turn_context: &TurnContext<'_>,
        messages: &[Message],
        verdicts: Vec<Arc<Verdict>>,
        stops_are_replies: bool,
    ) -> Result<String, Failure> {
        let leader = (0..verdicts.len())
            .min_by_key(|&at| precedence(&verdicts[at]))
            .unwrap_or(0);
        let leading = verdicts.get(leader).cloned().unwrap_or_default();
        let receipt = self.record(turn_context, messages, leading).await;
        let provider = self.client.context.provider.clone();
        let as_marker = self
            .live
            .providers
            .asks_with_marker(&self.exchange.request().model);
        let mut final_answers = Vec::new();
        for (at, verdict) in verdicts.iter().enumerate() {
            let report = gate::report(verdict, &receipt.id, provider.as_deref(), receipt.recorded);
            match gate::present(turn_context, verdict, &receipt.id, as_marker) {
                Presented::Reply { words, calls } => final_answers.push(FinalAnswer {
                    words,
                    calls,
                    report,
                    leads: at == leader,
                }),
                Presented::Error(error) if stops_are_replies => final_answers.push(FinalAnswer {
                    words: Some(error.message),
                    calls: Vec::new(),
                    report,
                    leads: at == leader,
                }),
                Presented::Error(error) => {
                    return Err(ApiError {
                        report: Some(report),
                        ..error
                    }
                    .into());
                }
            }
        }
        let streams = self.exchange.request().stream;
        self.client
            .set_content_type(if streams { EVENT_STREAM } else { JSON });
        Ok(self.exchange.finish(&final_answers))
    }

    pub(super) fn reject_undeclared(&mut self, tool: &str) -> ApiError {
        self.unsent.clear();
        let violation = Violation::undeclared(tool);
        let message = gate::public_cause(self.plan, std::slice::from_ref(&violation));
        self.client.context.verdict = Some(Arc::new(Verdict {
            outcome: Outcome::Reject,
            violations: vec![violation],
            ..Verdict::default()
        }));
        ApiError::held("contract_violation", message)
    }

    pub(super) fn fail(&mut self, failure: Failure) {
        let is_event = self.api == Api::Responses
            && self.exchange.request().stream
            && matches!(
                failure,
                Failure::Provider {
                    is_streamed_overflow: true,
                    ..
                }
            );
        match failure {
            Failure::Gateway(error) => self.end_with(&error),
            failure if !self.client.has_begun() && !is_event => self.client.fail(failure),
            Failure::Provider { status, body, .. } => {
                // Only the error itself: the rest of the event may hold a call.
                let body = String::from_utf8_lossy(&body);
                let error = Object::parse(&body)
                    .ok()
                    .and_then(|body| body.original("error"));
                match error.filter(|error| error.starts_with('{')) {
                    Some(error) => {
                        let events = self.exchange.failure_events(error, self.client.has_begun());
                        self.unsent.extend(events.into_bytes());
                        self.client.set_content_type(EVENT_STREAM);
                        self.end_stream("provider_error", &format!(r#"{{"error":{error}}}"#))
                    }
                    None => {
                        let message = format!("The provider failed during the reply ({status}).");
                        self.end_with(&ApiError::new(502, "provider_error", message));
                    }
                }
            }
        }
    }

    fn end_with(&mut self, error: &ApiError) {
        if self.client.has_begun() {
            self.end_stream(error.code, &self.api.error_body(error));
        } else {
            self.client.refuse(error);
        }
    }

    fn end_stream(&mut self, code: &'static str, error: &str) {
        self.client.context.error = Some(code);
        self.unsent
            .extend(self.exchange.error_event(error).into_bytes());
        self.client
            .finish(StatusCode::OK, std::mem::take(&mut self.unsent).into());
    }
}

/// Groq quotes, in its error, the call that it could not validate. That call was never judged.
pub fn without_failed_call(mut failure: Failure) -> Failure {
    const QUOTE: &str = "failed_generation";
    if let Failure::Provider { body, .. } = &mut failure
        && let Some(text) = str::from_utf8(body)
            .ok()
            .filter(|text| text.contains(QUOTE))
        && let Ok(mut object) = Object::parse(text)
    {
        object.edit("error", |error| error.remove(QUOTE));
        *body = object.to_json().into();
    }
    failure
}
