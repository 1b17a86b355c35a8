//! Ends a turn: records the verdict in the ledger, and then writes the reply or the error. In that
//! order, whatever a client has seen is on record.

use std::sync::Arc;

use http::StatusCode;

use super::Driver;
use crate::gate::{
    self, Digest, Ending, Outcome, Presented, Recalled, TurnContext, Verdict, Violation,
};
use crate::ledger::{self, Receipt, SessionNews, TurnRecord};
use crate::provider::Failure;
use crate::server::responder::{EVENT_STREAM, JSON};
use crate::wire::json::Object;
use crate::wire::{Api, ApiError, FinalAnswer, Message};

/// Ranks the verdicts of a reply with several choices. The lowest is recorded for the whole reply.
pub fn precedence(verdict: &Verdict) -> u8 {
    match verdict.outcome {
        Outcome::Reject | Outcome::Retry => 0,
        Outcome::Deny => 1,
        Outcome::Escalate => 2,
        Outcome::Ask => 3,
        Outcome::Deliver => 4,
        Outcome::Pass => 5,
    }
}

/// What a turn's record needs beside its verdict.
pub struct Finished<'a> {
    /// The reply's.
    pub id: String,
    pub turn_context: &'a TurnContext<'a>,
    pub messages: &'a [Message],
    pub recalled: &'a Recalled,
}

impl Finished<'_> {
    fn session_news(&self, verdict: &Verdict, mode: gate::Mode) -> SessionNews {
        if self.recalled.escalations.is_empty() {
            return SessionNews::default();
        }
        let ids = |is_answered: bool| {
            let all = self.recalled.escalations.iter();
            let which = all.filter(|it| it.decision.is_some() == is_answered);
            which.map(|it| it.id.clone()).collect()
        };
        let mut ended = self.turn_context.ended_escalations(verdict);
        ended.retain(|(_, ending)| mode == gate::Mode::Enforce || *ending == Ending::Delivered);
        SessionNews {
            turn: Digest::of_turn(self.messages).short(),
            waiting: ids(false),
            answered: ids(true),
            ended,
        }
    }
}

impl Driver<'_> {
    pub(super) fn reply_id(&self, verdicts: &[Arc<Verdict>]) -> String {
        let leading = verdicts.iter().min_by_key(|verdict| precedence(verdict));
        let asks = leading.is_some_and(|verdict| verdict.outcome == Outcome::Ask);
        ledger::new_id(if asks { "ask" } else { "turn" }, self.now)
    }

    pub(super) async fn record(&mut self, turn: Finished<'_>, verdict: Arc<Verdict>) -> Receipt {
        let (turn_context, messages) = (turn.turn_context, turn.messages);
        let (opening, position) = turn_context.opening_and_position();
        let earlier = self.run_blocking(|| turn_context.earlier_questions(&verdict));
        self.live.providers.price(&mut self.client.context.spend);
        let context = &self.client.context;
        let ledger = &context.gateway.ledger;
        let (session, settings) = (self.session(), ledger.settings());
        let sampled = ledger.sample_actions(context.identity.scope(), &verdict, context.mode);
        let keeps_case = settings.store_cases && !verdict.stops.is_empty()
            || settings.sample_actions && !sampled.is_empty();
        let keeps_text = settings.store_text || keeps_case;
        let redacted = verdict.redacted(self.plan, keeps_text);
        let redacted = redacted.map_or_else(|| Arc::clone(&verdict), Arc::new);
        let record = TurnRecord {
            escalations: self.run_blocking(|| turn.session_news(&verdict, context.mode)),
            id: turn.id,
            at: jiff::Timestamp::now(),
            key: context.identity.scope().to_owned(),
            session: session.map(str::to_owned),
            user: self.exchange.request().user.clone(),
            opening,
            position,
            mode: context.mode,
            verdict: Arc::clone(&redacted),
            earlier,
            spend: context.spend.clone(),
            transcript: keeps_text.then(|| messages.to_vec()),
            tools: keeps_case.then(|| self.exchange.request().tools.to_string()),
            sampled,
        };
        let context = &mut self.client.context;
        context.reply_id = Some(record.id.clone());
        if let Some(handle) = &context.verdict_handle {
            handle.verdict.get_or_init(|| verdict);
        }
        context.verdict = Some(redacted);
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
        turn: Finished<'_>,
        verdicts: Vec<Arc<Verdict>>,
        stops_are_replies: bool,
    ) -> Result<String, Failure> {
        let leader = (0..verdicts.len())
            .min_by_key(|&at| precedence(&verdicts[at]))
            .unwrap_or(0);
        let leading = verdicts.get(leader).cloned().unwrap_or_default();
        let turn_context = turn.turn_context;
        let receipt = self.record(turn, leading).await;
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
