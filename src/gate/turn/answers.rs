//! What a turn makes of the session's escalations: what the model and the person hear of their
//! answers, and which of them it ends.

use serde_json::{Map, Value};

use crate::gate::check::call::Judgement;
use crate::gate::check::confirm::ReadBack;
use crate::gate::{Decision, Ending, KnownEscalation, Outcome, TurnContext, UsedAnswer, Verdict};
use crate::wire::{Answer, json};

impl<'a> TurnContext<'a> {
    /// The escalation's call in the words of a read-back. `call` is that call, if the model has
    /// made it again.
    fn describe(&self, escalation: &KnownEscalation, call: Option<&Map<String, Value>>) -> String {
        let Some(task) = self.plan.task(&escalation.task) else {
            return escalation.task.clone();
        };
        let values = self.history.values_of(task, escalation, call);
        self.wording().calls(&[(task, &values)])
    }

    /// Tells the person which call was declined, with the owner's message if there is one.
    pub(in crate::gate) fn declined(
        &self,
        escalation: &KnownEscalation,
        call: Option<&Map<String, Value>>,
    ) -> String {
        let sentence = match &escalation.decision {
            Some(Decision::Decline { message, .. }) if !message.is_empty() => self
                .wording()
                .say("declined_because", &[("reason", message)]),
            _ => self.wording().say("declined", &[]),
        };
        match self.describe(escalation, call) {
            about if about.is_empty() => sentence,
            about => format!("{sentence} ({about})"),
        }
    }

    /// The declines that the person has yet to hear of, if this client can show them.
    pub(in crate::gate) fn untold_declines(&self) -> impl Iterator<Item = &'a KnownEscalation> {
        let answers = self.history.answers().filter(|_| self.takes_text);
        answers.filter_map(|(escalation, decision)| {
            matches!(decision, Decision::Decline { is_told: false, .. }).then_some(escalation)
        })
    }

    /// Puts each untold decline before the reply's words, so that the person's own question still
    /// gets its answer. A reply with calls leaves that to the reply that follows their results.
    pub(in crate::gate) fn tell_declines(&self, verdict: &mut Verdict, answer: &Answer) {
        let is_new = |it: &&KnownEscalation| !verdict.tells_declines.contains(&it.id);
        let untold: Vec<_> = self.untold_declines().filter(is_new).collect();
        if untold.is_empty()
            || !verdict.calls.is_empty()
            || verdict.is_shown
            || verdict.outcome == Outcome::Reject
            || verdict.question.is_some()
                && self
                    .plan
                    .own_clarify
                    .as_ref()
                    .or(self.plan.ask_tool.as_ref())
                    .is_some()
        {
            return;
        }
        let mut paragraphs: Vec<_> = untold.iter().map(|it| self.declined(it, None)).collect();
        let unshown = Some(&answer.text).filter(|text| !answer.is_shown && !text.is_empty());
        paragraphs.extend(verdict.message.take().or(unshown.cloned()));
        verdict.message = Some(paragraphs.join("\n\n"));
        verdict
            .tells_declines
            .extend(untold.iter().map(|it| it.id.clone()));
    }

    /// What the model is told of the answers that stand.
    pub(in crate::gate) fn note_on_answers(&self) -> Option<String> {
        let line = |(escalation, decision): (&KnownEscalation, &Decision)| {
            let (task, field) = (&escalation.task, &escalation.field);
            let known = self.plan.task(task).map(|task| {
                let values = self.history.values_of(task, escalation, None);
                format!(" {}", Value::Object(values))
            });
            let call = format!(
                "{task}{}",
                known.filter(|it| it != " {}").unwrap_or_default()
            );
            match (decision, decision.granted()) {
                (Decision::Text(_) | Decision::Value(_), Some(text)) if !field.is_empty() => {
                    let value = json::quote(&text);
                    format!("A person has supplied {field} for {call}: {value}")
                }
                (Decision::Approval(_) | Decision::Value(Value::Bool(true)), _) => {
                    format!("A person has approved {call}; call it again if it is still wanted.")
                }
                (Decision::Text(text), _) => {
                    format!("A person has answered {call}: {}", json::quote(text))
                }
                (Decision::Decline { is_told: false, .. }, _) if self.takes_text => format!(
                    "A person has declined {call}. A sentence that says so is put before your reply."
                ),
                _ => format!("A person has declined {call}."),
            }
        };
        let lines: Vec<_> = self.history.answers().map(line).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// The escalations that this turn ends without claiming an answer.
    pub fn ended_escalations(&self, verdict: &Verdict) -> Vec<(String, Ending)> {
        let history = &self.history;
        let made = match verdict.outcome {
            Outcome::Deliver => &verdict.calls,
            _ => &verdict.held,
        };
        let ending = |escalation: &&KnownEscalation| {
            let ending = match &escalation.decision {
                Some(Decision::Decline { .. }) => return None,
                _ if history.is_among(escalation, &verdict.calls) => Ending::Delivered,
                _ if history.is_replaced(escalation, made) => Ending::Withdrawn,
                _ => return None,
            };
            Some((escalation.id.clone(), ending))
        };
        let withdrawn = history.withdrawn.iter();
        withdrawn
            .map(|escalation| (escalation.id.clone(), Ending::Withdrawn))
            .chain(history.escalations.iter().filter_map(ending))
            .collect()
    }
}

/// The answers that these calls rest on.
pub(in crate::gate) fn used_by(
    judged: &[Judgement],
    read_back: Option<&ReadBack>,
) -> Vec<UsedAnswer> {
    let used = |escalation: &KnownEscalation, calls| UsedAnswer {
        id: escalation.id.clone(),
        answered_at: escalation.answered_at,
        calls,
    };
    let mut all = Vec::new();
    for call in judged {
        all.extend(call.answers_used.iter().map(|it| used(it, vec![call.call])));
    }
    all.dedup();
    if let Some((approval, _)) = read_back.and_then(ReadBack::answer) {
        // A retry may list the calls in another order, and each must keep its id.
        let mut calls: Vec<_> = judged.iter().filter(|call| call.needs_yes()).collect();
        calls.sort_by_cached_key(|call| (call.task.name(), call.subject.0));
        all.push(used(approval, calls.iter().map(|it| it.call).collect()));
    }
    all
}
