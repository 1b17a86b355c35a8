//! From a gap to a question, a default or an escalation.

use serde_json::{Map, Value, json};

use super::judge::{Gap, Holding, holding};
use super::turn::{Phase, Step, Turn};
use super::{
    Digest, Escalation, EscalationReason, Outcome, Phrasing, Question, QuestionKind, Scene,
    Verdict, ViolationKind, guard, prompt, wording,
};
use crate::contract::{Blocker, Contract, Task};
use crate::wire::Amendment;

impl<'a> Scene<'a> {
    /// The field and the value that stand in, once a blocker has been asked for often enough.
    pub(super) fn due_default<'t>(
        &self,
        task: &'t Task,
        blocker: &'t Blocker,
    ) -> Option<(&'t str, &'t Value)> {
        let mut members = task.contract.members(blocker);
        let default = members.find_map(|f| Some((f.name.as_str(), f.default.as_ref()?)))?;
        self.is_asked_enough(task, blocker).then_some(default)
    }

    pub(super) fn holding(&self, task: &Task, blocker: &Blocker) -> Holding {
        let no_call = Map::new();
        holding(
            self,
            &self.inquiry(&self.conversation, task, &no_call),
            task,
            blocker,
        )
    }

    /// The first blocker for which the conversation certainly holds nothing.
    pub(super) fn first_missing(&self, task: &'a Task) -> Option<Gap<'a>> {
        let mut blockers = task.contract.blockers.iter();
        let missing = blockers.find(|b| matches!(self.holding(task, b), Holding::Nothing))?;
        Some(Gap::missing(task, missing))
    }
}

impl Question {
    pub(super) fn new(kind: QuestionKind, text: String, contract: Option<&Contract>) -> Self {
        let answer = if kind == QuestionKind::Open {
            "string"
        } else {
            "boolean"
        };
        Self {
            kind,
            field: String::new(),
            field_count: 1,
            fingerprint: Digest::of_question(&text),
            text,
            pending: None,
            response_schema: json!({"type": answer}),
            schema_name: contract.map_or("text", Contract::schema_name).to_owned(),
            silence_window: contract.map_or(Contract::SILENCE_WINDOW, |c| c.silence_window),
        }
    }
}

impl Gap<'_> {
    fn question(&self, kind: QuestionKind, text: String) -> Question {
        let contract = &self.task.contract;
        let mut question = Question::new(kind, text, Some(contract));
        question.field = contract.lead(self.blocker).name.clone();
        question.pending = Some(contract.pending(self.blocker));
        if kind == QuestionKind::Open {
            question.field_count = self.blocker.members.len();
            question.response_schema = self.task.response_schema(self.blocker);
        }
        question
    }

    fn template(&self) -> String {
        self.task.contract.question(self.blocker)
    }
}

impl<'a> Turn<'a> {
    /// Deals with a gap that the model has not worded a question for.
    pub(super) fn ask(&mut self, gap: Gap<'a>) -> Step {
        if let Some(verdict) = self.instead_of_asking(&gap) {
            return Step::Done(verdict);
        }
        if let Some((at, value)) = gap.guess.as_ref()
            && gap.violation.kind == ViolationKind::Undecided
        {
            let text = wording::check(&gap.task.contract.fields[*at].name, value);
            return Step::Done(self.ship(gap.task, gap.question(QuestionKind::Check, text)));
        }
        let scene = self.scene;
        if !self.may_follow_up
            || scene.several_choices
            || scene.policy.phrasing == Phrasing::Template
        {
            return Step::Done(self.ask_openly(&gap, None));
        }
        let amendment = Amendment {
            clarify: Some(prompt::forced_clarify(gap.task, gap.blocker).into()),
            forced: true,
            ..scene.amendment()
        };
        self.phase = Phase::Forced(Box::new(gap));
        Step::Call(amendment)
    }

    /// Ends the turn where the person must not be asked.
    pub(super) fn instead_of_asking(&mut self, gap: &Gap) -> Option<Box<Verdict>> {
        let (scene, contract) = (self.scene, &gap.task.contract);
        if scene.thread.is_just_withdrawn(gap.task) {
            return Some(self.say(gap.task, wording::STANDS_DOWN));
        }
        let (lead, awaited) = (contract.lead(gap.blocker), contract.in_words(gap.blocker));
        let (reason, message) = if !lead.is_requesters() {
            (
                EscalationReason::OtherOwner,
                wording::for_another_owner(&awaited, &lead.owner),
            )
        } else if self.fruitless_asks(gap) >= contract.max_asks {
            (EscalationReason::MaxAsks, wording::asked_enough(&awaited))
        } else {
            return None;
        };
        let question = gap.question(QuestionKind::Open, gap.template());
        Some(self.escalate(gap.task, Escalation { reason, question }, message))
    }

    /// With several calls at once, a question that filled one of them was not asked in vain.
    fn fruitless_asks(&self, gap: &Gap) -> usize {
        let (thread, field) = (
            &self.scene.thread,
            &gap.task.contract.lead(gap.blocker).name,
        );
        let was_used = |(reply, _)| {
            self.evidence
                .iter()
                .any(|c| c.field == *field && c.message == Some(reply))
        };
        let current = thread.current(gap.task.name()).into_iter();
        let fruitful = current
            .filter(|q| q.field == *field && thread.reply_to(q.message).is_some_and(was_used));
        self.scene
            .asks(gap.task, gap.blocker)
            .saturating_sub(fruitful.count())
    }

    /// Ships the model's words if they pass the guard, and the contract's own otherwise.
    pub(super) fn ask_openly(&mut self, gap: &Gap, words: Option<&str>) -> Box<Verdict> {
        let words = words.filter(|_| self.scene.policy.phrasing == Phrasing::Model);
        let fit =
            |text: &&str| guard::passes(text, gap.task, gap.blocker) && !self.suggests(text, gap);
        let text = match words.filter(fit) {
            Some(words) => words.split_whitespace().collect::<Vec<_>>().join(" "),
            None => {
                if words.is_some() {
                    let detail = "the model's question did not pass the guard";
                    self.note(gap, ViolationKind::PoorQuestion, detail);
                }
                gap.template()
            }
        };
        let mut question = gap.question(QuestionKind::Open, text);
        let earlier_reason = || self.reasons.iter().rfind(|(f, _)| *f == question.field);
        if let Some(reason) = gap.reason.as_ref().or(earlier_reason().map(|(_, r)| r)) {
            // A paragraph of its own, so that the question keeps its fingerprint.
            question.text = format!("{reason}\n\n{}", question.text);
        }
        self.ship(gap.task, question)
    }

    /// People say yes too easily to a value that was made up for them.
    fn suggests(&self, text: &str, gap: &Gap) -> bool {
        let Some((at, guess)) = gap.guess.as_ref().filter(|(_, guess)| !guess.is_boolean()) else {
            return false;
        };
        let is_in = |value: &Value| {
            let literal = value.as_str().filter(|literal| literal.len() > 3);
            self.scene
                .gives(&text.replace('?', "."), gap.task, *at, value)
                || literal.is_some_and(|literal| text.contains(literal))
        };
        let schema = gap.task.response_schema(gap.blocker);
        let options = schema["enum"].as_array().into_iter().flatten();
        let offers_others = options.filter(|option| *option != guess).any(is_in);
        !offers_others
            && guess
                .as_array()
                .map_or(is_in(guess), |items| items.iter().any(is_in))
    }

    pub(super) fn ship(&mut self, task: &Task, question: Question) -> Box<Verdict> {
        let mut verdict = self.conclude(Outcome::Ask, Some(task.name()));
        verdict.message = Some(question.text.clone());
        verdict.question = Some(question);
        verdict
    }

    pub(super) fn escalate(
        &mut self,
        task: &Task,
        to: Escalation,
        message: String,
    ) -> Box<Verdict> {
        let mut verdict = self.conclude(Outcome::Escalate, Some(task.name()));
        verdict.message = Some(message);
        verdict.escalation = Some(to);
        verdict
    }

    /// Drops the call, and asks nothing.
    pub(super) fn say(&mut self, task: &Task, words: &str) -> Box<Verdict> {
        let mut verdict = self.conclude(Outcome::Pass, Some(task.name()));
        verdict.message = Some(words.to_owned());
        verdict
    }
}
