//! Claims the answers that a reply's calls rest on. Where that fails, the calls are judged again
//! without those answers, and so are held.

use std::sync::Arc;

use super::Driver;
use crate::gate::{Decision, Digest, Mode, Outcome, Recalled, Turn, Verdict};
use crate::ledger::Claimant;
use crate::wire::{Answer, ApiError, Message};

impl Driver<'_> {
    /// `id` is the reply's. If any claim fails, returns what the calls were judged with instead.
    pub(super) async fn claim(
        &mut self,
        id: &str,
        verdicts: &mut [Arc<Verdict>],
        (messages, recalled): (&[Message], &Recalled),
        mode: Mode,
    ) -> Result<Option<Recalled>, ApiError> {
        let Some(session) = self.session() else {
            return Ok(None);
        };
        let mut instead = None;
        for verdict in verdicts {
            if verdict.outcome != Outcome::Deliver || verdict.answers_used.is_empty() {
                continue;
            }
            let (verdict, turn) = (Arc::make_mut(verdict), Digest::of_turn(messages));
            let context = &self.client.context;
            let (ledger, key) = (&context.gateway.ledger, context.identity.scope());
            let claimant = Claimant {
                key,
                session,
                id,
                turn,
            };
            if ledger
                .claim(claimant, &verdict.answers_used, &mut verdict.calls)
                .await
            {
                continue;
            }
            let latest = ledger.recall(key, Some(session), || turn, &[]).await;
            let ungranted = instead.insert(without_grants(recalled, &latest));
            let longer = self.with_tool_results(messages);
            let history = longer.as_deref().unwrap_or(messages);
            let turn_context = self.pinned_context(history, ungranted, mode)?;
            let answer = Answer {
                calls: std::mem::take(&mut verdict.calls),
                ..Answer::default()
            };
            *verdict = *self.judge(|| Turn::new(&turn_context).settle(&answer));
        }
        Ok(instead)
    }
}

/// What the turn recalled, with no answers but the declines that the ledger has now.
fn without_grants(recalled: &Recalled, latest: &Recalled) -> Recalled {
    let mut ungranted = recalled.clone();
    for escalation in &mut ungranted.escalations {
        let now = latest.escalations.iter().find(|it| it.id == escalation.id);
        let decision = now.unwrap_or(escalation).decision.clone();
        escalation.decision = decision.filter(|it| matches!(it, Decision::Decline { .. }));
    }
    ungranted
}
