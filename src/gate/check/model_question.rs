//! A question that the model worded, as a `clarify` call or as a marker: what it is about, and
//! whether it needs asking.

use serde_json::Value;

use super::Gap;
use crate::contract::{Mode, Task};
use crate::gate::TurnContext;
use crate::gate::history::Supply;
use crate::gate::plan::ask_tool;
use crate::gate::question::guard;
use crate::wire::{Answer, CLARIFY, json};

const LIKELIEST_TASKS: usize = 8;

pub struct ModelQuestion {
    /// None where the call holds no question that can be read.
    pub text: Option<String>,
    field: Option<String>,
    /// A task's name, or a marker's schema name.
    task: Option<String>,
}

pub enum Subject<'a> {
    Blocker(Box<Gap<'a>>),
    /// A field that the contract never asks for.
    Draft(&'a Task, String),
    Unknown,
}

impl ModelQuestion {
    /// Of several questions only the first is asked.
    pub fn in_answer(answer: &Answer) -> Option<Self> {
        if let Some(call) = answer.calls.iter().find(|c| c.name == CLARIFY && !c.custom) {
            let arguments = json::strict(&call.arguments).unwrap_or(Value::Null);
            return Some(Self {
                text: ask_tool::question_in(&call.arguments),
                field: ask_tool::field_in(&arguments).map(str::to_owned),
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

    /// The tasks that it may be about, the likeliest first.
    pub fn tasks<'a>(&self, context: &TurnContext<'a>) -> Vec<&'a Task> {
        let tasks = context.plan.tasks();
        let mut tasks: Vec<_> = tasks
            .filter(|t| context.choice.allows(t.name()) && context.mode(t) == Mode::Enforce)
            .collect();
        let is_named = |task: &Task| {
            self.task
                .as_deref()
                .is_some_and(|name| [task.name(), task.contract.schema_name()].contains(&name))
        };
        let has_field = |task: &Task| {
            self.field
                .as_deref()
                .is_none_or(|field| task.contract.field_index(field).is_some())
        };
        if let Some(task) = tasks.iter().find(|t| is_named(t) && has_field(t)) {
            return vec![task];
        }
        let (pinned, last_asked) = (
            context.pinned.map(Task::name),
            context.history.questions.last().map(|q| q.task.as_str()),
        );
        tasks.sort_by_key(|task| (Some(task.name()) != pinned, Some(task.name()) != last_asked));
        tasks
    }

    pub fn subject<'a>(&self, context: &TurnContext<'a>) -> Subject<'a> {
        let tasks = self.tasks(context);
        let gap = |task, blocker| Subject::Blocker(Box::new(Gap::missing(task, blocker)));
        if let Some(field) = &self.field {
            if let Some((task, blocker)) = tasks.iter().find_map(|task| {
                Some((
                    *task,
                    task.contract
                        .blocker_of(field)
                        .filter(|b| !task.contract.lead(b).composed)?,
                ))
            }) {
                return gap(task, blocker);
            }
            if let Some((task, at)) = tasks
                .iter()
                .find_map(|task| Some((*task, task.contract.field_index(field)?)))
            {
                // Nobody has ruled that an optional preference may not be asked for.
                let own = &task.contract.fields[at];
                return if own.strict || own.composed {
                    Subject::Draft(task, field.clone())
                } else {
                    Subject::Unknown
                };
            }
        }
        let text = self.text.as_deref().unwrap_or_default();
        let is_the_one = tasks.len() == 1 && self.field.is_none();
        let about = |task: &&'a Task| {
            let hinted = guard::subject(text, task, true)?;
            let is_sure = is_the_one || guard::subject(text, task, false).is_some();
            (is_sure || context.is_under_way(task)).then_some((*task, hinted))
        };
        tasks
            .iter()
            .find_map(about)
            .map_or(Subject::Unknown, |(task, blocker)| gap(task, blocker))
    }

    /// For the model: why the person need not be asked this. Else notes what is wrong with their value.
    pub fn why_needless(&self, context: &TurnContext, gap: &mut Gap) -> Option<String> {
        let (history, field) = (&context.history, &gap.field.name);
        match history.supply(gap.task, gap.blocker) {
            Supply::Usable(words) if !self.may_be_for_another(context, gap) => {
                return Some(format!("{field} has been given: {words:?}"));
            }
            Supply::Unusable(at, value, error) => {
                gap.reason = Some(context.wording().refusal(gap.task, at, &value, &error))
            }
            _ => {}
        }
        if let Some((field, value)) = history.due_default(gap.task, gap.blocker) {
            return Some(format!("ask no more for {field}; use {value}"));
        }
        // Only a call shows whether the owner is needed at all.
        if gap.field.when.is_some() && !gap.field.is_requesters() {
            return Some(format!(
                "do not ask for {field}; make the call, and {} is asked if that is needed",
                gap.field.owner
            ));
        }
        None
    }

    /// "Which date for B-2000?": the date that was given may be another order's, unless the
    /// question that it answered named B-2000 too.
    fn may_be_for_another(&self, context: &TurnContext, gap: &Gap) -> bool {
        let earlier = context.history.current(gap.task.name());
        let answered = earlier.iter().rfind(|past| past.field == gap.field.name);
        let is_new = |name| answered.is_none_or(|past| names_in(&past.text).all(|n| n != name));
        let mut others = gap
            .task
            .contract
            .blockers
            .iter()
            .filter(|other| *other != gap.blocker);
        names_in(self.text.as_deref().unwrap_or_default()).any(is_new)
            && others
                .any(|other| matches!(context.history.supply(gap.task, other), Supply::Unclear))
    }

    /// Something that the likeliest task under way really lacks.
    pub fn better_subject<'a>(&self, context: &TurnContext<'a>) -> Option<Gap<'a>> {
        let mut tasks = self.tasks(context).into_iter().take(LIKELIEST_TASKS);
        Gap::first_missing(context, tasks.find(|task| context.is_under_way(task))?)
    }
}

/// The words after the first that have a digit or a capital.
fn names_in(question: &str) -> impl Iterator<Item = &str> {
    let words = question
        .split_whitespace()
        .skip(1)
        .map(|word| word.trim_matches(|sign: char| !sign.is_alphanumeric()));
    words.filter(|word| {
        word.len() > 1 && word.contains(|c: char| c.is_numeric() || c.is_uppercase())
    })
}
