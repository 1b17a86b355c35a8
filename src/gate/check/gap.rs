//! A blocker that is still to be filled, and who is asked for it.

use serde_json::{Map, Value};

use crate::contract::{Blocker, Field, OnGap, Task};
use crate::evidence::Rule;
use crate::gate::history::Supply;
use crate::gate::question::guard;
use crate::gate::{
    Binding, Cause, Citation, Decision, EscalatedCall, Escalation, EscalationReason, Question,
    QuestionKind, TurnContext, Violation, ViolationKind,
};

#[derive(Clone)]
pub struct Gap<'a> {
    pub task: &'a Task,
    pub blocker: &'a Blocker,
    /// What the contract says of the blocker's lead field, for this call.
    pub field: &'a Field,
    pub violation: Violation,
    /// The path below the field of the one part that is wrong, such as `.zip`; else empty.
    pub part: String,
    /// The member that the model filled, and the value of that part.
    pub guess: Option<(usize, Value)>,
    /// For the person: why their own value will not do.
    pub reason: Option<String>,
    /// The model can probably fill it, so it tries again before anybody is bothered.
    pub retry_first: bool,
    /// The call may do without the value, so the model is first told to leave it out.
    pub is_optional: bool,
    /// The held call's arguments, and what an answer to its escalation would be good for.
    pub call: Option<(Map<String, Value>, Binding)>,
    /// The model's value for the whole field.
    pub proposed: Option<Value>,
}

/// Who hears of a gap.
pub enum Route {
    Person,
    /// The model is told this, and the turn is rejected if that does not help.
    Model(Violation),
    Escalate(Box<Escalation>, String),
    /// Nobody: the matter has ended, and the person is told so in these words.
    Ended(String),
    /// Nobody: this escalation of the same call was declined.
    Declined {
        id: String,
        words: String,
    },
}

impl<'a> Gap<'a> {
    pub fn missing(task: &'a Task, blocker: &'a Blocker) -> Self {
        let field = task.contract.lead(blocker);
        Self {
            task,
            blocker,
            field,
            violation: Violation::new(
                task.name(),
                &field.name,
                ViolationKind::Missing,
                format!("{} has not been given", field.name),
            ),
            part: String::new(),
            guess: None,
            reason: None,
            retry_first: false,
            is_optional: false,
            call: None,
            proposed: None,
        }
    }

    /// The first blocker for which the conversation certainly holds nothing. The person's own come first.
    pub fn first_missing(context: &TurnContext, task: &'a Task) -> Option<Self> {
        let is_asked = |blocker: &&Blocker| {
            task.contract
                .members(blocker)
                .all(|field| field.when.is_none() && (field.sources.user || !field.is_requesters()))
        };
        let missing = task
            .contract
            .blockers
            .iter()
            .filter(is_asked)
            .filter(|b| matches!(context.history.supply(task, b), Supply::Nothing));
        missing
            .map(|blocker| Self::missing(task, blocker))
            .min_by_key(|gap| !gap.field.is_requesters())
    }

    pub fn may_be_asked(&self) -> bool {
        self.field.sources.user
            || self
                .task
                .contract
                .members(self.blocker)
                .skip(1)
                .any(|field| field.sources.user)
    }

    /// `evidence` is that of the turn's calls.
    pub fn route(&self, context: &TurnContext, evidence: &[Citation]) -> Route {
        let (history, wording) = (&context.history, context.wording());
        let arguments = self.call.as_ref().map(|(arguments, _)| arguments);
        let tell_model = |advice: &str| {
            Route::Model(Violation {
                detail: format!("{}; {advice}", self.violation.detail),
                ..self.violation.clone()
            })
        };
        if history.is_just_withdrawn(self.task) {
            return Route::Ended(wording.say("stands_down", &[]));
        }
        if let Some((declined, Decision::Decline { .. })) =
            history.answer_for(self.task, &self.field.name, || self.escalated_call(context))
        {
            return Route::Declined {
                id: declined.id.clone(),
                words: context.declined(declined, arguments),
            };
        }
        let (reason, key) = match context.on_gap(Some(self.task)) {
            _ if !self.field.is_requesters() => (EscalationReason::OtherOwner, "other_owner"),
            _ if !self.may_be_asked() => {
                return tell_model(&format!(
                    "the person cannot supply it, so look it up ({})",
                    self.field.sources.names().join(", ")
                ));
            }
            OnGap::Retry => {
                return tell_model(
                    "nobody can be asked, so look it up, or say what is missing and make no call",
                );
            }
            OnGap::Escalate => (EscalationReason::OnGap, "asked_enough"),
            OnGap::Ask if self.fruitless_asks(context, evidence) >= self.task.contract.max_asks => {
                (EscalationReason::MaxAsks, "asked_enough")
            }
            OnGap::Ask => return Route::Person,
        };
        // An owner answers for the whole field.
        let mut question = Self {
            part: String::new(),
            ..self.clone()
        }
        .question(context, None);
        if let Some(why) = self
            .reason
            .as_ref()
            .filter(|_| self.violation.rule == Cause::ContractRule)
        {
            question.text = format!("{why} {}", question.text);
        }
        let escalation = Escalation {
            reason,
            question,
            call: self.escalated_call(context),
            proposed: self.proposed.clone(),
            arguments: arguments.cloned().map(Value::Object),
        };
        let label = wording.labels(self.task, self.blocker, &self.part);
        Route::Escalate(
            escalation.into(),
            wording.say(key, &[("field", &label), ("owner", &self.field.owner)]),
        )
    }

    fn escalated_call(&self, context: &TurnContext) -> EscalatedCall {
        // Somebody gave the value though it was not theirs to give, or it is why the owner is needed.
        let is_the_point =
            self.violation.rule == Cause::Finding(Rule::WrongSource) || self.field.when.is_some();
        EscalatedCall {
            binding: match &self.call {
                Some((_, binding)) => binding.clone(),
                None => context
                    .history
                    .binding_without_call(self.task, self.blocker),
            },
            proposed: self.proposed.as_ref().map(Binding::hash),
            is_requested: self.proposed.is_some() && !self.field.is_requesters() && is_the_point,
        }
    }

    /// With several calls or parts at once, a question that filled one of them was not asked in vain.
    fn fruitless_asks(&self, context: &TurnContext, evidence: &[Citation]) -> usize {
        let (history, field) = (&context.history, &self.field.name);
        let was_used = |(reply, _)| {
            evidence
                .iter()
                .any(|c| c.field == *field && c.part == Some(reply))
        };
        let current = history.current(self.task.name()).into_iter();
        let fruitful = current
            .filter(|q| q.field == *field && history.reply_to(q.message).is_some_and(was_used));
        history
            .asks(self.task, self.blocker)
            .saturating_sub(fruitful.count())
    }

    /// The yes-or-no question, where the value is likely and only lacks a yes.
    pub fn check(&self, context: &TurnContext) -> Option<Question> {
        let (at, value) = self
            .guess
            .as_ref()
            .filter(|_| self.violation.kind == ViolationKind::Undecided)?;
        Some(self.tied(
            QuestionKind::Check,
            context.wording().check(self.task, *at, &self.part, value),
        ))
    }

    /// The open question, in these words or else in the contract's own.
    pub fn question(&self, context: &TurnContext, words: Option<&str>) -> Question {
        let text = match words {
            Some(words) => words.split_whitespace().collect::<Vec<_>>().join(" "),
            None => context
                .wording()
                .question(self.task, self.blocker, &self.part),
        };
        let mut question = self.tied(QuestionKind::Open, text);
        question.label = context
            .wording()
            .labels(self.task, self.blocker, &self.part);
        question.field_count = self.blocker.members.len();
        question.response_schema = self.task.response_schema(self.blocker, &self.part);
        question
    }

    fn tied(&self, kind: QuestionKind, text: String) -> Question {
        let mut question = Question::new(kind, text, Some(&self.task.contract));
        let mut pending = self.task.contract.pending(self.blocker);
        pending.owner.clone_from(&self.field.owner);
        (question.field, question.pending) = (self.field.name.clone(), Some(pending));
        question
    }

    /// Whether the model's words are fit to ship as the question.
    pub fn accepts(&self, context: &TurnContext, text: &str) -> bool {
        let property = self.task.properties[self.blocker.members[0]].at(&self.part);
        let names_part = !self.part.contains('.')
            || property.named_in(text) > crate::contract::infer::Naming::No
            || context.wording().language != "en";
        guard::passes(text, self.task, self.blocker)
            && names_part
            && !self.is_suggested_in(context, text)
    }

    /// People say yes too easily to a value that was made up for them.
    pub fn is_suggested_in(&self, context: &TurnContext, text: &str) -> bool {
        let Some((at, guess)) = self.guess.as_ref().filter(|(_, guess)| !guess.is_boolean()) else {
            return false;
        };
        let (history, no_call) = (&context.history, Map::new());
        let inquiry = history.inquiry(&history.conversation, self.task, &no_call);
        let is_in = |value: &Value| {
            let literal = value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned);
            literal.len() > 3 && text.contains(&literal)
                || inquiry.stands_in(&text.replace('?', "."), *at, value)
        };
        let options = &self.task.properties[*at].at(&self.part).leaf().choices;
        let offers_others = options.iter().filter(|option| *option != guess).any(is_in);
        !offers_others
            && guess
                .as_array()
                .map_or(is_in(guess), |items| items.iter().any(is_in))
    }
}
