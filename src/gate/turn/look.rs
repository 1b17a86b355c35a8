//! The steps of a turn that ask for the second look, and that take its answer.

use super::{Phase, Step, Turn};
use crate::contract::SecondLook;
use crate::evidence::Ruling;
use crate::gate::check::call::Judgement;
use crate::gate::check::{Doubt, Gap, second_look};
use crate::gate::verdict::{SecondLookOutcome, SecondLookReport};
use crate::wire::Answer;

impl<'a> Turn<'a> {
    /// The second look, where the settings call for one and it could change something.
    pub(super) fn second_look(
        &mut self,
        judged: &[Judgement<'a>],
        answer: &Answer,
    ) -> Option<Step> {
        let (context, gap) = (self.context, self.next_gap(judged));
        let is_sound = judged.iter().all(|call| call.faults().next().is_none());
        let is_open = |gap: &Gap| {
            !gap.violation.is_final
                && gap.field.is_requesters()
                && context.second_look(gap.task) >= SecondLook::Stops
        };
        if !self.may_look
            || !(is_sound || gap.is_some_and(is_open))
            || judged.iter().any(|call| self.is_called_off(call))
        {
            return None;
        }
        let is_doubted = |(call, doubt): &(&Judgement, &Doubt)| match doubt.finding.rule.ruling {
            Ruling::Assumed => {
                context.second_look(call.task) >= SecondLook::Doubts
                    || call
                        .gaps
                        .iter()
                        .any(|gap| gap.blocker.members.contains(&doubt.field))
            }
            _ => true,
        };
        let doubts = judged
            .iter()
            .flat_map(|call| call.notes.doubts.iter().map(move |doubt| (call, doubt)));
        self.cited = doubts
            .filter(is_doubted)
            .map(|(_, doubt)| doubt.clone())
            .collect();
        self.cited
            .sort_by_key(|doubt| doubt.finding.rule.ruling == Ruling::Given);
        self.cited.first()?;
        (self.may_look, self.phase) = (false, Phase::Citing(Box::new(answer.clone()), !is_sound));
        Some(Step::SecondLook(second_look::request(
            context,
            judged,
            &mut self.cited,
        )))
    }

    pub(super) fn take_citations(
        &mut self,
        citations: &Answer,
        answer: &Answer,
        was_stopped: bool,
    ) -> Step {
        let question = second_look::read(citations, &mut self.cited);
        let (judged, slips) = self.judge_all(&answer.calls);
        let outcome = match (
            &question,
            was_stopped,
            judged.iter().any(|call| !call.gaps.is_empty()),
        ) {
            (None, ..) => SecondLookOutcome::Failed,
            (_, true, false) => SecondLookOutcome::Cleared,
            (_, false, true) => SecondLookOutcome::Stopped,
            _ => SecondLookOutcome::Upheld,
        };
        self.record.second_look = Some(SecondLookReport {
            outcome,
            values: judged
                .iter()
                .flat_map(|call| call.notes.claims.clone())
                .collect(),
        });
        // The model has seen the held values, and its question must give none of them away.
        let gives_one_away = |text: &String| {
            judged
                .iter()
                .flat_map(|call| &call.gaps)
                .any(|gap| gap.is_suggested_in(self.context, text))
        };
        let first_guess = self.cited.iter().find(|doubt| {
            doubt
                .claims
                .iter()
                .any(|claim| claim.how == crate::evidence::How::Guessed)
        });
        let is_for_next = self.next_gap(&judged).is_some_and(|gap| {
            first_guess.is_none_or(|doubt| gap.blocker.members.contains(&doubt.field))
        });
        self.cited_question = question
            .flatten()
            .filter(|text| is_for_next && !text.trim().is_empty() && !gives_one_away(text));
        self.decide(answer, judged, slips)
    }
}
