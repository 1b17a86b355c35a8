//! Saves the drafts, and says what each would have stopped and what of the policy has no rule.

use indexmap::IndexMap;

use super::Drafting;
use super::document::Sentence;
use super::draft::{self, Draft};
use super::replay::Tally;
use crate::cli::init::folder::{Folder, Saved};
use crate::cli::terminal::on_one_line;

pub fn save_and_describe(drafting: &Drafting, folder: &mut Folder) -> Result<String, String> {
    let (document, mut lines) = (&drafting.document, Vec::new());
    let mut tasks = IndexMap::<&str, Vec<&(Draft, Tally)>>::new();
    for entry in &drafting.accepted {
        tasks.entry(&entry.0.rule.task).or_default().push(entry);
    }
    for (task, entries) in &tasks {
        let drafts: Vec<_> = entries.iter().map(|(draft, _)| draft).collect();
        let tables = draft::tables(&drafts, document);
        let saved = folder.save(task, &draft::file(task, &tables))?;
        lines.push(match &saved {
            Saved::New(path) => format!("{task}: wrote {}", path.display()),
            Saved::Kept(path) => format!("{task}: kept {}, which exists", path.display()),
        });
        for (draft, tally) in entries {
            lines.push(format!("  {}", draft.rule.name));
            let sentences = document.sentences[draft.sentences.clone()].iter();
            let about = sentences.map(cite).chain(figures(tally));
            lines.extend(about.map(|line| format!("    {line}")));
        }
        if let Saved::Kept(_) = saved {
            lines.push("  These lines were not saved. Add them yourself if you want them:".into());
            lines.extend(tables.lines().map(str::to_owned));
        }
        lines.push(String::new());
    }
    lines.extend(leftovers(drafting));
    if !tasks.is_empty() {
        lines.push("New drafts are in observe mode. Review each, set `approved_by`, and remove `mode` to enforce it.".into());
    }
    Ok(lines.iter().map(|line| on_one_line(line) + "\n").collect())
}

fn cite(sentence: &Sentence) -> String {
    format!("Line {}: {}", sentence.line, sentence.text)
}

fn figures(tally: &Tally) -> Vec<String> {
    let Tally { calls, stopped, .. } = tally;
    let first = match (calls, stopped) {
        (0, _) => "The logs hold no call to try it on.".to_owned(),
        (_, 0) => format!("Would have stopped 0 of {calls} calls."),
        _ => format!(
            "Would have stopped {stopped} of {calls} calls, as in {}.",
            tally.examples.join(", ")
        ),
    };
    let cause = tally.cause.as_deref().unwrap_or_default();
    let more = [
        (
            tally.good_stopped,
            "of those are marked as good in the logs.".to_owned(),
        ),
        (
            tally.too_early,
            "more would have had to wait for a look-up.".to_owned(),
        ),
        (
            tally.without_context,
            "could not be tried, since the logs have no context.".to_owned(),
        ),
        (
            tally.broken,
            format!("more would have been held, since {cause}."),
        ),
    ];
    let more = more.into_iter().filter(|(count, _)| *count > 0);
    [first]
        .into_iter()
        .chain(more.map(|(count, what)| format!("{count} {what}")))
        .collect()
}

/// Accounts for every failed draft, and for every sentence that has no rule.
fn leftovers(drafting: &Drafting) -> Vec<String> {
    let failed = drafting.failed.iter().flat_map(|(rule, cause)| {
        let [task, name] = ["task", "name"].map(|key| rule[key].as_str().unwrap_or("?"));
        [
            format!("  {task:.80}: {name:.80}"),
            format!("    {cause:.1500}"),
        ]
    });
    let (mut explained, mut passed_over) = (Vec::new(), Vec::new());
    for (at, sentence) in drafting.document.sentences.iter().enumerate() {
        let has_rule = (drafting.accepted.iter()).any(|(draft, _)| draft.sentences.contains(&at));
        let line = format!("  {}", cite(sentence));
        match drafting.reasons.get(&at) {
            // A rule may express only a part of its sentence.
            Some(reason) => explained.extend([line, format!("    {reason}")]),
            None if has_rule || sentence.is_heading => {}
            None => passed_over.push(line),
        }
    }
    let sections = [
        ("Drafts that were left out:", failed.collect()),
        ("Sentences that the model could not express:", explained),
        ("Other sentences that no rule quotes:", passed_over),
    ];
    let filled = sections.into_iter().filter(|(_, lines)| !lines.is_empty());
    filled
        .flat_map(|(title, lines)| [vec![title.into()], lines, vec![String::new()]].concat())
        .collect()
}
