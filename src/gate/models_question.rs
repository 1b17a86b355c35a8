//! A question that the model worded, as a `clarify` call or as a marker.

use serde_json::Value;

use super::judge::{Gap, Holding};
use super::turn::{Step, Turn};
use super::{Outcome, Question, QuestionKind, Scene, Verdict, Violation, ViolationKind};
use super::{guard, own_clarify};
use crate::contract::Task;
use crate::wire::{Answer, CLARIFY, json};

const LIKELIEST_TASKS: usize = 8;

pub struct Asked {
    /// None where the call holds no question that can be read.
    text: Option<String>,
    field: Option<String>,
    /// A task's name, or a marker's schema name.
    task: Option<String>,
}

impl Asked {
    /// Of several questions only the first is asked.
    pub fn in_answer(answer: &Answer) -> Option<Self> {
        if let Some(call) = answer.calls.iter().find(|c| c.name == CLARIFY && !c.custom) {
            let arguments = json::strict(&call.arguments).unwrap_or(Value::Null);
            return Some(Self {
                text: own_clarify::question_in(&call.arguments),
                field: own_clarify::field_in(&arguments).map(str::to_owned),
                task: arguments["task"].as_str().map(str::to_owned),
            });
        }
        answer.marker.as_ref().map(|marker| Self {
            text: Some(marker.question.clone()),
            field: None,
            task: marker.schema.clone(),
        })
    }

    /// Its words, if it is declared for this gap's field.
    pub fn words_for(&self, gap: &Gap) -> Option<&str> {
        let text = self.text.as_deref()?;
        let about = match &self.field {
            Some(field) => gap.task.contract.blocker_of(field),
            None => guard::subject(text, gap.task, true),
        };
        (about == Some(gap.blocker)).then_some(text)
    }
}

enum Tie<'a> {
    Blocker(Box<Gap<'a>>),
    Draft(&'a Task, String),
    None,
}

impl<'a> Scene<'a> {
    /// The tasks that a question may be about, the likeliest first.
    fn candidates(&self, asked: &Asked) -> Vec<&'a Task> {
        let tasks = self.plan.tasks.iter();
        let mut tasks: Vec<_> = tasks.filter(|t| self.choice.allows(t.name())).collect();
        let is_named = |task: &&Task| {
            let names = [task.name(), task.contract.schema_name()];
            asked
                .task
                .as_deref()
                .is_some_and(|name| names.contains(&name))
        };
        let has_field = |task: &Task| {
            let field = asked.field.as_deref();
            field.is_none_or(|field| task.contract.field_index(field).is_some())
        };
        if let Some(task) = tasks.iter().copied().find(|t| is_named(t) && has_field(t)) {
            return vec![task];
        }
        let last_asked = self.thread.questions.last().map(|q| q.task.as_str());
        let pinned = self.pinned.map(Task::name);
        tasks.sort_by_key(|task| (Some(task.name()) != pinned, Some(task.name()) != last_asked));
        tasks
    }

    /// "Which date for B-2000?": the date that was given may be another order's, unless the
    /// question that it answered named B-2000 too.
    fn may_be_for_another(&self, gap: &Gap, asked: &Asked) -> bool {
        let field = &gap.task.contract.lead(gap.blocker).name;
        let earlier = self.thread.current(gap.task.name());
        let answered = earlier.iter().rfind(|past| past.field == *field);
        let is_new = |name| answered.is_none_or(|past| names_in(&past.text).all(|n| n != name));
        let mut others = gap
            .task
            .contract
            .blockers
            .iter()
            .filter(|other| *other != gap.blocker);
        names_in(asked.text.as_deref().unwrap_or_default()).any(is_new)
            && others.any(|other| matches!(self.holding(gap.task, other), Holding::Unclear))
    }

    fn tie(&self, asked: &Asked) -> Tie<'a> {
        let tasks = self.candidates(asked);
        let gap = |task, blocker| Tie::Blocker(Box::new(Gap::missing(task, blocker)));
        if let Some(field) = &asked.field {
            let blocks = |task: &&'a Task| Some((*task, task.contract.blocker_of(field)?));
            if let Some((task, blocker)) = tasks.iter().find_map(blocks) {
                return gap(task, blocker);
            }
            if let Some(task) = tasks
                .iter()
                .find(|t| t.contract.field_index(field).is_some())
            {
                return Tie::Draft(task, field.clone());
            }
        }
        let text = asked.text.as_deref().unwrap_or_default();
        let is_the_one = tasks.len() == 1 && asked.field.is_none();
        let about = |task: &&'a Task| {
            let hinted = guard::subject(text, task, true)?;
            let is_sure = is_the_one || guard::subject(text, task, false).is_some();
            (is_sure || self.is_under_way(task)).then_some((*task, hinted))
        };
        tasks
            .iter()
            .find_map(about)
            .map_or(Tie::None, |(task, blocker)| gap(task, blocker))
    }
}

/// The words after the first that have a digit or a capital.
fn names_in(question: &str) -> impl Iterator<Item = &str> {
    let words = question.split_whitespace().skip(1);
    words
        .map(|word| word.trim_matches(|sign: char| !sign.is_alphanumeric()))
        .filter(|word| {
            word.len() > 1 && word.contains(|c: char| c.is_numeric() || c.is_uppercase())
        })
}

impl<'a> Turn<'a> {
    pub(super) fn take_question(&mut self, asked: &Asked, answer: &Answer) -> Step {
        let mut step = match self.scene.tie(asked) {
            Tie::Blocker(gap) => self.question_about_blocker(*gap, asked, answer),
            Tie::Draft(task, field) => self.question_about_draft(task, &field, asked, answer),
            Tie::None => self.question_about_nothing(asked, answer),
        };
        if let Step::Done(verdict) = &mut step {
            self.keep_own_call(verdict, asked, answer);
        }
        step
    }

    fn question_about_blocker(&mut self, mut gap: Gap<'a>, asked: &Asked, answer: &Answer) -> Step {
        let scene = self.scene;
        let field = &gap.task.contract.lead(gap.blocker).name;
        let needless = match scene.holding(gap.task, gap.blocker) {
            Holding::Usable(words) if !scene.may_be_for_another(&gap, asked) => {
                Some(format!("{field} has been given: {words:?}"))
            }
            holding => {
                if let Holding::Unusable(reason) = holding {
                    gap.reason = Some(reason);
                }
                let default = scene.due_default(gap.task, gap.blocker);
                default.map(|(field, value)| format!("ask no more for {field}; use {value}"))
            }
        };
        if let Some(detail) = needless.filter(|_| !scene.thread.is_just_withdrawn(gap.task)) {
            let slip = self.note(&gap, ViolationKind::NeedlessQuestion, &detail);
            if let Some(step) = self.repair(answer, &[slip]) {
                return step;
            }
            // The model insists. Something that is really missing makes a better question.
            if let Some(missing) = scene.first_missing(gap.task)
                && scene.due_default(missing.task, missing.blocker).is_none()
            {
                return self.ask(missing);
            }
        }
        let instead = self.instead_of_asking(&gap);
        Step::Done(instead.unwrap_or_else(|| self.ask_openly(&gap, asked.text.as_deref())))
    }

    fn question_about_draft(
        &mut self,
        task: &'a Task,
        field: &str,
        asked: &Asked,
        answer: &Answer,
    ) -> Step {
        let detail = format!("{field} is never asked for; write it yourself or leave it out");
        let slips = [Violation::new(
            task.name(),
            field,
            ViolationKind::NeedlessQuestion,
            detail,
        )];
        self.violations.extend(slips.clone());
        self.repair(answer, &slips)
            .unwrap_or_else(|| match self.scene.first_missing(task) {
                Some(missing) => self.ask(missing),
                // Nobody has ruled that an inferred draft may not be asked for.
                None if !task.contract.is_strict() => self.question_about_nothing(asked, answer),
                None => Step::Done(self.reject(&slips)),
            })
    }

    fn question_about_nothing(&mut self, asked: &Asked, answer: &Answer) -> Step {
        let thread = &self.scene.thread;
        let mut tasks = self.scene.candidates(asked).into_iter();
        if let Some(task) = tasks.find(|task| thread.is_just_withdrawn(task)) {
            return Step::Done(self.say(task, super::wording::STANDS_DOWN));
        }
        let text = asked.text.as_deref().unwrap_or_default();
        let scene = self.scene;
        let missing = || {
            let mut tasks = scene.candidates(asked).into_iter().take(LIKELIEST_TASKS);
            scene.first_missing(tasks.find(|task| scene.is_under_way(task))?)
        };
        if guard::is_one_question(text) {
            // No contract caps this question, but a contract's own question has a cap.
            return match (thread.times_said(text) >= 2).then(missing).flatten() {
                Some(missing) => self.ask(missing),
                None => Step::Done(self.ship_untied(text)),
            };
        }
        let detail = "ask exactly one question, about one field, with one question mark";
        let slips = [Violation::new("", "", ViolationKind::PoorQuestion, detail)];
        self.violations.extend(slips.clone());
        if let Some(step) = self.repair(answer, &slips) {
            return step;
        }
        let first = guard::first_question(text);
        match missing() {
            Some(missing) => self.ask(missing),
            _ if guard::is_one_question(first) => Step::Done(self.ship_untied(first)),
            _ => Step::Done(self.reject(&slips)),
        }
    }

    fn ship_untied(&mut self, text: &str) -> Box<Verdict> {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let mut verdict = self.conclude(Outcome::Ask, None);
        verdict.message = Some(text.clone());
        verdict.question = Some(Question::new(QuestionKind::Open, text, None));
        verdict
    }

    /// A good call of the client's own `clarify` tool goes out as the model wrote it.
    fn keep_own_call(&self, verdict: &mut Verdict, asked: &Asked, answer: &Answer) {
        let call = answer.calls.iter().find(|call| call.name == CLARIFY);
        if let (Some(own), Some(call)) = (&self.scene.plan.own_clarify, call)
            && verdict.outcome == Outcome::Ask
            && verdict.message == asked.text
            && own.accepts(&call.arguments)
        {
            verdict.calls = vec![call.clone()];
        }
    }
}
