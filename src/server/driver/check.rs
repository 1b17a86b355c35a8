//! The path of `POST /v1/clarigate/check`, where the model's reply comes in the request. It is
//! judged, claimed and recorded like a provider's.

use std::sync::Arc;

use super::Driver;
use super::conclude::Finished;
use crate::check;
use crate::gate::{Checked, Mode, Outcome, Proposal, Turn, Verdict};
use crate::provider::{Caller, Failure};
use crate::server::live_config::LiveConfig;
use crate::server::responder::JSON;
use crate::wire::Call;

/// Whether a provider would take the second look for a request that names this model.
pub(super) fn may_look(live: &LiveConfig, model: &str, caller: &Caller) -> bool {
    let looker = live.config.second_look_model.as_deref().unwrap_or(model);
    !model.is_empty() && live.providers.chain(looker, caller).is_ok()
}

impl Driver<'_> {
    pub(super) async fn check(&mut self) -> Result<String, Failure> {
        self.check_session()?;
        let messages = self.read_history()?;
        let request = self.exchange.request();
        let may_look = may_look(self.live, &request.model, self.caller);
        let proposal = Proposal::new(messages, request)?;
        let history = &proposal.history;
        let recalled = self.recall(history).await;
        let observes = self.client.context.mode == Mode::Observe;
        let turn_context = match observes {
            true => self.turn_context(history, &recalled, None),
            false => self.pinned_context(history, &recalled, self.default_mode)?,
        };
        let mut turn = self.judge(|| Turn::checking(&turn_context, &proposal.tries, may_look));
        let mut answer = proposal.reply.clone();
        let verdict: Arc<Verdict> = loop {
            let step = self.judge(|| turn.check(&answer));
            self.indexer.stop_if_abandoned().await;
            answer = match step {
                Checked::Done(verdict) => break verdict.into(),
                Checked::SecondLook(consultation) => {
                    let citations = Box::pin(self.second_look(&consultation, history)).await;
                    citations.unwrap_or_default()
                }
            };
        };
        let mut verdicts = [verdict];
        let id = self.reply_id(&verdicts);
        let ungranted = match observes {
            true => None,
            false => {
                self.claim(&id, &mut verdicts, (history, &recalled), self.default_mode)
                    .await?
            }
        };
        let finished = Finished {
            id,
            turn_context: &turn_context,
            messages: history,
            recalled: ungranted.as_ref().unwrap_or(&recalled),
        };
        let [verdict] = verdicts;
        let receipt = self.record(finished, Arc::clone(&verdict)).await;
        let verdict = match observes {
            true => &as_observed(&verdict, proposal.reply.calls),
            false => &*verdict,
        };
        let reply = check::Verdict::new(verdict, Some((&receipt.id, receipt.recorded)), Vec::new());
        self.client.set_content_type(JSON);
        Ok(serde_json::to_string(&reply).unwrap_or_default())
    }
}

/// The calls go ahead as they came, and what would have held them is listed.
fn as_observed(verdict: &Verdict, calls: Vec<Call>) -> Verdict {
    let mut observed = Verdict {
        outcome: match verdict.outcome {
            Outcome::Pass if verdict.message.is_none() => Outcome::Pass,
            _ => Outcome::Deliver,
        },
        calls,
        message: None,
        question: None,
        escalation: None,
        mended: Vec::new(),
        ..verdict.clone()
    };
    for stop in &mut observed.stops {
        stop.mode = Mode::Observe;
    }
    observed
}
