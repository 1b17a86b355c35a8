//! The steps of a turn that ask for the second look, and that take its answer.

use super::{Step, Turn};
use crate::contract::SecondLook;
use crate::evidence::How;
use crate::gate::check::Doubt;
use crate::gate::check::call::Judgement;
use crate::gate::verdict::{SecondLookOutcome, SecondLookReport};
use crate::gate::{Violation, look};
use crate::wire::{Answer, Consultation};

/// An answer, as it was judged before the second look.
#[derive(Clone)]
pub(super) struct Judged<'a> {
    pub answer: Answer,
    pub calls: Vec<Judgement<'a>>,
    pub slips: Vec<Violation>,
}

impl<'a> Turn<'a> {
    /// The values that a second look would be asked about. There are none where its answer could
    /// change nothing, because a call is held by rule.
    pub(super) fn doubts<'j>(
        &self,
        judged: &'j [Judgement<'a>],
        setting: impl Fn(&Judgement) -> SecondLook,
    ) -> impl Iterator<Item = &'j Doubt<'a>> {
        let is_held = |call: &Judgement| {
            call.objection.is_some()
                || call.faults().any(|fault| fault.is_final)
                || self.is_called_off(call)
        };
        let is_open = !judged.iter().any(is_held);
        judged
            .iter()
            .filter(move |_| is_open)
            .flat_map(move |call| {
                let setting = setting(call);
                call.notes
                    .doubts
                    .iter()
                    .filter(move |doubt| doubt.from <= setting)
            })
    }

    /// The second look, where the settings call for one and it could change something.
    pub(super) fn second_look(&mut self, judged: &[Judgement<'a>]) -> Option<Consultation> {
        let context = self.context;
        let doubts = self
            .may_look
            .then(|| self.doubts(judged, |call| context.second_look(call.task)))?;
        self.look.doubts = doubts.cloned().collect();
        self.look.doubts.sort_by_key(|doubt| doubt.from);
        self.look.doubts.first()?;
        self.may_look = false;
        Some(look::request(context, judged, &mut self.look.doubts))
    }

    pub(super) fn take_citations(&mut self, citations: &Answer, before: Judged<'a>) -> Step {
        let (answer, was_in_doubt) = (&before.answer, is_in_doubt(&before.calls));
        let is_usable = look::read(self.context, &before.calls, citations, &mut self.look);
        let has_claims = self.look.doubts.iter().any(|it| !it.claims.is_empty());
        let (judged, slips) = match has_claims || !self.look.objections.is_empty() {
            true => self.judge_all(&answer.calls),
            false => (before.calls, before.slips),
        };
        let outcome = match [was_in_doubt, is_in_doubt(&judged)] {
            _ if !is_usable => SecondLookOutcome::Failed,
            [true, false] => SecondLookOutcome::Cleared,
            [false, true] => SecondLookOutcome::Stopped,
            _ => SecondLookOutcome::Upheld,
        };
        let claims = judged.iter().flat_map(|call| call.notes.claims.clone());
        self.record.second_look = Some(SecondLookReport {
            outcome,
            values: claims.collect(),
        });
        // The model has seen the held values, and its question must give none of them away.
        let gives_one_away = |text: &String| {
            let mut gaps = judged.iter().flat_map(|call| &call.gaps);
            gaps.any(|gap| gap.is_suggested_in(self.context, text))
        };
        let is_guessed =
            |doubt: &&Doubt| doubt.claims.iter().any(|claim| claim.how == How::Guessed);
        let first_guess = self.look.doubts.iter().find(is_guessed);
        // A gap that the model may mend first is asked about if it does not.
        let after_repair = || judged.iter().flat_map(|call| &call.gaps).next();
        let is_for_next = self
            .next_gap(&judged)
            .or_else(after_repair)
            .is_some_and(|gap| {
                first_guess.is_none_or(|doubt| gap.blocker.members.contains(&doubt.field))
            });
        let question = self.look.question.take();
        self.look.question = question.filter(|text| {
            is_usable && is_for_next && !text.trim().is_empty() && !gives_one_away(text)
        });
        self.decide(answer, judged, slips)
    }
}

fn is_in_doubt(calls: &[Judgement]) -> bool {
    calls.iter().any(Judgement::is_in_doubt)
}
