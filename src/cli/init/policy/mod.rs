//! `init --policy`: a model drafts rules from a written policy, and nothing that it says is taken
//! on trust.
//!
//! `request` asks it, from the `document` and the `logs`. Each `draft` is checked and then goes
//! through a `replay`. The model has one chance to mend those that fail, and `report` prints the result.

mod document;
mod draft;
mod logs;
mod replay;
mod report;
mod request;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::{Value, json};

use super::folder::Folder;
use crate::cli::Exit;
use crate::cli::model::Model;
use crate::cli::terminal::on_one_line;
use document::Document;
use draft::Draft;
use logs::Logs;
use replay::Tally;
use request::Reply;

/// In bytes, for the rules that go back to the model.
const ROOM_FOR_MENDING: usize = 64 << 10;

struct Drafting<'a> {
    document: Document,
    logs: Logs<'a>,
    accepted: Vec<(Draft, Tally)>,
    /// The rules that were refused, as the model wrote them, each with its cause.
    failed: Vec<(Value, String)>,
    /// By sentence: why the model made no rule of it.
    reasons: BTreeMap<usize, String>,
}

pub fn run(policy: &Path, files: &[PathBuf], model: &Model, mut folder: Folder) -> Exit {
    let mut drafting = Drafting {
        document: Document::read(policy)?,
        logs: Logs::survey(files)?,
        accepted: Vec::new(),
        failed: Vec::new(),
        reasons: BTreeMap::new(),
    };
    let mut material = request::material(&drafting.document, &drafting.logs)?;
    let ask = |material: &Value| {
        let answer = model.ask(&request::consultation(material));
        answer.map(|answer| request::read(&answer))
    };
    let (tools, size) = (
        drafting.logs.tools.len(),
        material.to_string().len().div_ceil(1024),
    );
    eprintln!(
        "Sending the policy, {tools} tools and samples of their results to the model ({size} KB)."
    );
    match ask(&material)? {
        Ok(replies) => drafting.take(replies)?,
        Err(cause) => {
            material["failed"] = format!("Your whole answer: {cause}.").into();
            let unusable = |cause| format!("the model's answer was unusable twice: {cause}");
            drafting.take(ask(&material)?.map_err(unusable)?)?;
        }
    }
    // An answer that was unusable as a whole has had the one chance.
    if material.get("failed").is_none() {
        let shaky = drafting.take_out_shaky();
        if !drafting.failed.is_empty() {
            eprintln!(
                "Asking it to mend the drafts that failed ({}).",
                drafting.failed.len()
            );
            drafting.add_failures(&mut material);
            match ask(&material).flatten() {
                Ok(replies) => drafting.take(replies)?,
                Err(cause) => eprintln!("note: nothing was mended, since {}", on_one_line(&cause)),
            }
        }
        drafting.put_back(shaky);
    }
    let text = report::save_and_describe(&drafting, &mut folder)?;
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ if drafting.accepted.is_empty() => Err("the model drafted no usable rule".into()),
        _ if drafting.logs.unread > 0 => {
            let unread = drafting.logs.unread;
            Err(
                format!("the figures leave out the records that could not be read ({unread})")
                    .into(),
            )
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}

impl Drafting<'_> {
    fn take(&mut self, replies: Vec<Reply>) -> Result<(), String> {
        let (mut drafts, earlier) = (Vec::<Draft>::new(), std::mem::take(&mut self.failed));
        for reply in replies {
            for written in reply.rules {
                let checked = Draft::check(&written, &self.document, &self.logs.tools);
                let others = || self.accepted.iter().map(|(draft, _)| draft).chain(&drafts);
                match checked {
                    Ok(draft) if others().any(|other| draft.repeats(other)) => {}
                    Ok(draft) => {
                        let clash = others().find_map(|other| draft.clash(other));
                        match clash {
                            Some(cause) => self.failed.push((written, cause)),
                            None => drafts.push(draft),
                        }
                    }
                    Err(cause) => self.failed.push((written, cause)),
                }
            }
            for entry in reply.not_expressed.as_array().into_iter().flatten() {
                let [quote, reason] =
                    ["quote", "reason"].map(|key| entry[key].as_str().unwrap_or_default());
                let sentences = self.document.find(quote).into_iter().flatten();
                self.reasons
                    .extend(sentences.map(|at| (at, format!("{reason:.300}"))));
            }
        }
        let tallies = replay::run(&drafts, &self.logs)?;
        for (draft, tally) in drafts.into_iter().zip(tallies) {
            match tally.never_ran() {
                Some(cause) => self
                    .failed
                    .push((json!(draft.rule), format!("on every logged call, {cause}"))),
                None => self.accepted.push((draft, tally)),
            }
        }
        // A failure stands until a rule takes its place, so that none is dropped in silence.
        for (written, cause) in earlier {
            let accepted = self.accepted.iter().map(|(draft, _)| json!(draft.rule));
            let mut later = accepted.chain(self.failed.iter().map(|(rule, _)| rule.clone()));
            if !later.any(|rule| self.is_same(&rule, &written)) {
                self.failed.push((written, cause));
            }
        }
        Ok(())
    }

    /// A mended rule keeps its name, and its task unless that was the fault.
    fn is_same(&self, later: &Value, earlier: &Value) -> bool {
        let was_a_tool = self
            .logs
            .tools
            .iter()
            .any(|tool| earlier["task"] == *tool.name);
        later["name"] == earlier["name"] && (later["task"] == earlier["task"] || !was_a_tool)
    }

    /// A rule that cannot be evaluated for some calls is worth mending too.
    fn take_out_shaky(&mut self) -> Vec<(Draft, Tally)> {
        let shaky = Vec::from_iter(self.accepted.extract_if(.., |(_, tally)| tally.broken > 0));
        for (draft, tally) in &shaky {
            let cause = tally.cause.as_deref().unwrap_or_default();
            let cause = format!(
                "on {} of {} logged calls, {cause}",
                tally.broken, tally.calls
            );
            self.failed.push((json!(draft.rule), cause));
        }
        shaky
    }

    /// Where no better rule came, it is kept, since the logs may be at fault.
    fn put_back(&mut self, shaky: Vec<(Draft, Tally)>) {
        for (draft, tally) in shaky {
            if self
                .accepted
                .iter()
                .all(|(other, _)| draft.clash(other).is_none())
            {
                let written = json!(draft.rule);
                self.failed.retain(|(rule, _)| *rule != written);
                self.accepted.push((draft, tally));
            }
        }
    }

    fn add_failures(&self, material: &mut Value) {
        let mut room = ROOM_FOR_MENDING;
        let mut fits = |entry: &Value| {
            let left = room.checked_sub(entry.to_string().len());
            left.map(|left| room = left).is_some()
        };
        let failed = self
            .failed
            .iter()
            .map(|(rule, fault)| json!({"rule": rule, "fault": fault}));
        material["failed"] = failed.filter(&mut fits).collect();
        let accepted = self.accepted.iter().map(|(draft, _)| json!(draft.rule));
        material["accepted"] = accepted.filter(&mut fits).collect();
    }
}
