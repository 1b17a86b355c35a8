//! A reply in plain text that is nothing but a question, where that must not pass as it is.

use serde_json::json;

use super::Gap;
use super::context::SHORT_REPLY;
use crate::contract::{Blocker, Mode, Task};
use crate::gate::history::Supply;
use crate::gate::history::recognise::last_paragraph;
use crate::gate::question::guard;
use crate::gate::{Digest, Question, QuestionKind, TurnContext};
use crate::text::lexicon;
use crate::wire::{Answer, CLARIFY, Call};

/// Anything longer probably answers something as well, and must not be lost.
const LONGEST_QUESTIONS: usize = 400;

pub enum Prose<'a> {
    /// The `clarify` call that it stands for. Small models copy the form of their last reply, and
    /// find their way back to the tools once they see their question as a call.
    AsCall(Answer),
    /// Several questions that have reached the person already, and can only be counted.
    Shown(&'a Task, Box<Question>),
}

pub fn read<'a>(context: &TurnContext<'a>, answer: &Answer) -> Option<Prose<'a>> {
    let text = answer.text.trim();
    if !answer.calls.is_empty() || answer.marker.is_some() || text.len() > LONGEST_QUESTIONS {
        return None;
    }
    let (task, blocker, question) = match guard::question_marks(text) {
        0 => return None,
        1 if text.len() > SHORT_REPLY || text.contains('\n') => return None,
        1 => repeated(context, text)
            .or_else(|| needless(context, text))
            .map(|(task, blocker)| (task, blocker, text))?,
        count => {
            let (task, blocker, first) = first_of_several(context, text)?;
            if answer.is_shown && !context.history.is_asked_enough(task, blocker) {
                let mut question = Gap::missing(task, blocker).question(context, Some(text));
                (question.field_count, question.fingerprint) =
                    (count, Digest::of_question(last_paragraph(text)));
                return Some(Prose::Shown(task, Box::new(question)));
            }
            (task, blocker, first)
        }
    };
    let mut arguments = json!({"field": task.contract.lead(blocker).name, "question": question});
    if context.plan.tasks.len() > 1 {
        arguments["task"] = task.name().into();
    }
    let call = Call {
        id: "call_asked".into(),
        name: CLARIFY.into(),
        arguments: arguments.to_string(),
        ..Call::default()
    };
    Some(Prose::AsCall(Answer {
        calls: vec![call],
        ..Answer::default()
    }))
}

/// The tasks whose questions the gate looks after: written ones, and those that it has asked about.
fn governed<'a, 'c>(context: &'c TurnContext<'a>) -> impl Iterator<Item = &'a Task> + use<'a, 'c> {
    let tasks = context
        .plan
        .tasks()
        .filter(|task| context.mode(task) == Mode::Enforce);
    tasks.filter(|task| {
        task.contract.is_strict() || !context.history.current(task.name()).is_empty()
    })
}

fn is_given(context: &TurnContext, task: &Task, blocker: &Blocker) -> bool {
    matches!(context.history.supply(task, blocker), Supply::Usable(_))
}

/// It repeats the question that has just been answered, or asked often enough.
fn repeated<'a>(context: &TurnContext<'a>, text: &str) -> Option<(&'a Task, &'a Blocker)> {
    let last = context
        .history
        .questions
        .last()
        .filter(|last| last.kind == QuestionKind::Open && last.text == text)?;
    let task = context
        .plan
        .task(&last.task)
        .filter(|task| !context.history.current(task.name()).is_empty())?;
    let blocker = task.contract.blocker_of(&last.field)?;
    (is_given(context, task, blocker) || context.history.is_asked_enough(task, blocker))
        .then_some((task, blocker))
}

/// It asks for a field that is past its cap, or asks openly for one that has been given.
fn needless<'a>(context: &TurnContext<'a>, text: &str) -> Option<(&'a Task, &'a Blocker)> {
    let is_open = guard::is_one_sentence(text)
        && guard::words(text)
            .iter()
            .any(|word| lexicon!("question_words").has(word) || lexicon!("requests").has(word));
    governed(context).find_map(|task| {
        let blocker = guard::subject(text, task, false)
            .filter(|blocker| guard::passes(text, task, blocker))?;
        let is_needless = context.history.is_asked_enough(task, blocker)
            || is_open && is_given(context, task, blocker);
        (is_needless && context.is_under_way(task)).then_some((task, blocker))
    })
}

/// Of a reply that is all questions, the first that asks for something that a written task lacks.
fn first_of_several<'a, 't>(
    context: &TurnContext<'a>,
    text: &'t str,
) -> Option<(&'a Task, &'a Blocker, &'t str)> {
    let (mut questions, mut rest) = (Vec::new(), text);
    while !rest.trim().is_empty() {
        let question = guard::first_question(rest);
        rest = &rest[question.len()..];
        let (preamble, question) = question
            .rsplit_once(['.', '!', ':'])
            .unwrap_or(("", question));
        if guard::question_marks(question) == 0 || preamble.len() > SHORT_REPLY / 2 {
            return None;
        }
        questions.push(
            question.trim_start_matches(|sign: char| sign.is_whitespace() || "-*".contains(sign)),
        );
    }
    let mut tasks =
        governed(context).filter(|task| task.contract.is_strict() && context.is_under_way(task));
    tasks.find_map(|task| {
        let lacking = |question: &&'t str| {
            Some((
                guard::subject(question, task, true).filter(|b| !is_given(context, task, b))?,
                *question,
            ))
        };
        questions
            .iter()
            .find_map(lacking)
            .map(|(blocker, question)| (task, blocker, question))
    })
}
