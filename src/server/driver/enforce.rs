//! The path on which calls are held: makes each upstream call that the gate's [`Turn`] asks for.

use std::sync::Arc;

use super::conclude::Finished;
use super::{Driver, SESSION_HEADER};
use crate::gate::{Mode, Presented, Recalled, Step, Turn, TurnContext, Verdict, present};
use crate::provider::Failure;
use crate::wire::{Amendment, ApiError, Message, Purpose, ReplyMode};

const TASK_HEADER: &str = "x-clarigate-task";
const STOPS_HEADER: &str = "x-clarigate-stops";
pub(super) const LONGEST_SESSION: usize = 256;

impl<'a> Driver<'a> {
    /// Returns the client's whole body, or the rest of its stream.
    pub(super) async fn enforce(&mut self, mode: Mode) -> Result<String, Failure> {
        self.check_session()?;
        let stops_are_replies = self.stops_are_replies()?;
        let (messages, recalled) = self.history().await?;
        let turn_context = self.run_blocking(|| self.pinned_context(&messages, &recalled, mode))?;
        let mut verdicts = self.run(&turn_context, &messages, &recalled, mode).await?;
        let id = self.reply_id(&verdicts);
        let is_error = |verdict: &Arc<Verdict>| {
            !stops_are_replies
                && matches!(
                    present(&turn_context, verdict, &id, false),
                    Presented::Error(_)
                )
        };
        // An error for one choice ends the whole reply, so no answer is used up for another.
        let ungranted = match verdicts.len() > 1 && verdicts.iter().any(is_error) {
            true => None,
            false => {
                self.claim(&id, &mut verdicts, (&messages, &recalled), mode)
                    .await?
            }
        };
        let ending = Finished {
            id,
            turn_context: &turn_context,
            messages: &messages,
            recalled: ungranted.as_ref().unwrap_or(&recalled),
        };
        self.conclude(ending, verdicts, stops_are_replies).await
    }

    pub(super) fn check_session(&self) -> Result<(), ApiError> {
        if self
            .header(SESSION_HEADER)
            .is_some_and(|name| name.len() > LONGEST_SESSION)
        {
            let message =
                format!("The header {SESSION_HEADER} is over {LONGEST_SESSION} bytes long.");
            return Err(ApiError::new(400, "invalid_session", message));
        }
        Ok(())
    }

    /// A gateway in front would take an error for an outage, and fetch the held call elsewhere.
    fn stops_are_replies(&self) -> Result<bool, ApiError> {
        match self.header(STOPS_HEADER) {
            None | Some("error") => Ok(false),
            Some("reply") => Ok(true),
            Some(_) => {
                let message = format!("The header {STOPS_HEADER} must be `reply` or `error`.");
                Err(ApiError::new(400, "invalid_request", message))
            }
        }
    }

    pub(super) fn pinned_context<'s>(
        &self,
        messages: &'s [Message],
        recalled: &'s Recalled,
        mode: Mode,
    ) -> Result<TurnContext<'s>, ApiError>
    where
        'a: 's,
    {
        let mut turn_context = self.turn_context(messages, recalled, Some(mode));
        if let Some(task) = self.header(TASK_HEADER) {
            turn_context.pin(task)?;
        }
        Ok(turn_context)
    }

    /// One verdict for each answer of the reply.
    async fn run(
        &mut self,
        turn_context: &TurnContext<'_>,
        messages: &[Message],
        recalled: &Recalled,
        mode: Mode,
    ) -> Result<Vec<Arc<Verdict>>, Failure> {
        let mut turn = Turn::new(turn_context);
        let reply = match self.run_blocking(|| turn.start()) {
            Step::Call(amendment) if amendment.purpose() == Purpose::Reply => {
                self.call(&amendment, ReplyMode::Filtered).await?
            }
            step => return Ok(vec![self.follow(turn, step, 0, messages).await?]),
        };
        let longer = self.with_tool_results(messages);
        let later = longer
            .as_ref()
            .map(|all| self.pinned_context(all, recalled, mode))
            .transpose()?;
        let turn = later.as_ref().map_or(turn, Turn::new);
        let mut verdicts = Vec::new();
        for (at, answer) in reply.answers.iter().enumerate() {
            let mut turn = turn.clone();
            let step = self.judge(|| turn.take(answer));
            let history = longer.as_deref().unwrap_or(messages);
            verdicts.push(self.follow(turn, step, at, history).await?);
        }
        Ok(verdicts)
    }

    /// Makes the further calls that one answer needs, until the gate has a verdict on it.
    pub(super) async fn follow(
        &mut self,
        mut turn: Turn<'_>,
        mut step: Step,
        answer: usize,
        history: &[Message],
    ) -> Result<Arc<Verdict>, Failure> {
        loop {
            self.indexer.stop_if_abandoned().await;
            let amendment = match step {
                Step::Done(verdict) => return Ok(verdict.into()),
                Step::Call(amendment) => amendment,
                Step::SecondLook(consultation) => {
                    let citations = Box::pin(self.second_look(&consultation, history))
                        .await
                        .unwrap_or_default();
                    step = self.judge(|| turn.take(&citations));
                    continue;
                }
            };
            step = match Box::pin(self.call(&amendment, ReplyMode::FollowUp { answer })).await {
                Ok(reply) => {
                    let answer = reply.answers.into_iter().next().unwrap_or_default();
                    self.judge(|| turn.take(&answer))
                }
                Err(failure) if !can_do_without(&amendment, &failure) => return Err(failure),
                Err(failure) => self.run_blocking(|| turn.without_answer()).ok_or(failure)?,
            };
        }
    }
}

/// Whether the turn can go on after this upstream call failed. A question can be sent without the
/// model, and a refused repair counts as a failed one. An outage goes to the client, which may
/// retry it.
fn can_do_without(amendment: &Amendment, failure: &Failure) -> bool {
    if matches!(failure, Failure::Gateway(error) if error.code == "model_not_found") {
        return false;
    }
    let status = failure.status();
    match amendment.purpose() {
        Purpose::Clarify | Purpose::SecondLook => !matches!(status, 401 | 403),
        Purpose::Repair => matches!(status, 400 | 413 | 422),
        Purpose::Reply => false,
    }
}
