//! Finds the gate's own sentences again in the assistant messages that a client echoes.

use std::borrow::Cow;

use super::Recalled;
use crate::contract::{Blocker, Task};
use crate::gate::plan::ask_tool;
use crate::gate::question::guard;
use crate::gate::question::wording::Wording;
use crate::gate::{Digest, Plan, QuestionKind};
use crate::text::catalogue::Catalogue;
use crate::text::in_words;
use crate::wire::marker::{HISTORY_TAG, Marker};
use crate::wire::{CLARIFY, Message, OWN_CALL_ID, Part, Role};

/// Older assistant messages are not looked at; a cap is reached long before.
const MAX_LOOK_BACK: usize = 64;

/// What the ledger should be asked about.
pub fn fingerprints(messages: &[Message]) -> Vec<Digest> {
    let parts = Part::of_each(&messages[messages.len().saturating_sub(4 * MAX_LOOK_BACK)..]);
    let questions = last_words(&parts).filter(|(_, text)| may_be_question(text));
    questions
        .map(|(_, text)| Digest::of_question(&text))
        .collect()
}

fn may_be_question(text: &str) -> bool {
    !text.is_empty() && (guard::question_marks(text) > 0 || guard::is_one_sentence(text))
}

/// How each assistant message ends, newest first. The gate's question is always a paragraph of
/// its own, after any text that had already streamed.
pub fn last_words<'a>(messages: &[Part<'a>]) -> impl Iterator<Item = (usize, Cow<'a, str>)> {
    let said = messages
        .iter()
        .enumerate()
        .rev()
        .filter(|(_, message)| message.role == Role::Assistant);
    said.take(MAX_LOOK_BACK).filter_map(|(at, message)| {
        // A question may also have gone out as an agent's final answer.
        let is_own =
            |call: &&crate::wire::Call| call.name == CLARIFY || call.id.starts_with(OWN_CALL_ID);
        let text = match message.calls.iter().find(is_own) {
            Some(call) => ask_tool::question_in(&call.arguments)?,
            None if !message.calls.is_empty() => return None,
            None => match Marker::find(message.text) {
                Some(marker) => marker.question,
                None => return Some((at, last_paragraph(message.text).into())),
            },
        };
        Some((at, last_paragraph(&text).to_owned().into()))
    })
}

pub fn last_paragraph(text: &str) -> &str {
    let text = text.trim();
    let text = text.strip_prefix(HISTORY_TAG).unwrap_or(text);
    let breaks = memchr::memrchr_iter(b'\n', text.as_bytes());
    let mut after_blank_line =
        breaks.filter(|&at| text[..at].trim_end_matches('\r').ends_with('\n'));
    text[after_blank_line.next().unwrap_or(0)..].trim()
}

/// Whether a message tells the person that somebody else takes over.
pub fn is_hand_over(message: &Part, catalogue: &Catalogue) -> bool {
    let is_it = |key| {
        catalogue
            .read(key, "", last_paragraph(message.text))
            .next()
            .is_some()
    };
    message.role == Role::Assistant
        && ["asked_enough", "other_owner", "needs_approval"]
            .into_iter()
            .any(is_it)
}

/// The task, field and kind of every question that this text stands for.
pub fn questions_in(
    text: &str,
    plan: &Plan,
    recalled: &Recalled,
    catalogue: &Catalogue,
) -> Vec<(String, String, QuestionKind)> {
    let mut found = Vec::new();
    if !plan.written_questions.is_empty() || !recalled.questions.is_empty() {
        let fingerprint = Digest::of_question(text);
        let recorded = recalled.questions.iter().filter(|q| {
            q.fingerprint == fingerprint && !q.field.is_empty() && plan.task(&q.task).is_some()
        });
        found.extend(recorded.map(|q| (q.task.clone(), q.field.clone(), q.kind)));
        let written = plan
            .written_questions
            .get(&fingerprint)
            .into_iter()
            .flatten();
        found
            .extend(written.map(|(task, field)| (task.clone(), field.clone(), QuestionKind::Open)));
    }
    if guard::question_marks(text) == 0 && catalogue.is_built_in() {
        return found;
    }
    let folded: Cow<str> = match text.contains(['\n', '\t']) || text.contains("  ") {
        true => text.split_whitespace().collect::<Vec<_>>().join(" ").into(),
        false => text.into(),
    };
    for (key, kind) in [
        ("ask", QuestionKind::Open),
        ("ask_flag", QuestionKind::Open),
        ("check", QuestionKind::Check),
    ] {
        for (language, label) in catalogue.read(key, "field", &folded) {
            for task in plan
                .tasks()
                .filter(|task| kind == QuestionKind::Open || task.contract.is_strict())
            {
                let asked = task.contract.all_blockers().filter(|blocker| {
                    is_labelled(
                        Wording {
                            catalogue,
                            language,
                        },
                        task,
                        blocker,
                        label,
                    )
                });
                found.extend(asked.map(|blocker| {
                    (
                        task.name().to_owned(),
                        task.contract.lead(blocker).name.clone(),
                        kind,
                    )
                }));
            }
        }
    }
    for (language, calls) in catalogue.read("confirm", "calls", &folded) {
        let wording = Wording {
            catalogue,
            language,
        };
        let is_read_back = |task: &&Task| {
            let openings = [wording.task(task), in_words(task.name())];
            let is_it = |call: &str| {
                catalogue
                    .read("call_with", "task", call)
                    .map(|(_, name)| name)
                    .chain([call])
                    .any(|name| openings.iter().any(|own| own == name))
            };
            calls.split("; ").any(is_it)
        };
        let tasks = plan.tasks().filter(is_read_back);
        found.extend(tasks.map(|task| {
            (
                task.name().to_owned(),
                String::new(),
                QuestionKind::Confirmation,
            )
        }));
    }
    found.sort_by(|a, b| (&a.0, &a.1).cmp(&(&b.0, &b.1)));
    found.dedup_by(|a, b| (&a.0, &a.1) == (&b.0, &b.1));
    found
}

/// By its label, by its name in words, or as a member or a part of it.
fn is_labelled(wording: Wording, task: &Task, blocker: &Blocker, label: &str) -> bool {
    let names: Vec<_> = task
        .contract
        .members(blocker)
        .map(|field| in_words(&field.name))
        .collect();
    let is_member = |(at, name): (&usize, &String)| {
        let property = task.properties[*at].leaf();
        let is_part = |member: &crate::contract::infer::Property| {
            label.starts_with(&wording.label(task, *at, &format!(".{}", member.name)))
        };
        name == label
            || wording.label(task, *at, "") == label
            || property.members.iter().any(is_part)
    };
    wording.labels(task, blocker, "") == label
        || names.join(" or ") == label
        || blocker.members.iter().zip(&names).any(is_member)
}
