//! Counts the verdicts of `eval`, and prints them as tables.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use super::judge::Judged;
use crate::cli::logs::{Case, Decision};
use crate::cli::terminal::on_one_line;
use crate::contract::infer::Effect;

/// How many of some calls or runs were stopped.
#[derive(Clone, Copy, Default)]
struct Share {
    stopped: usize,
    all: usize,
}

impl Share {
    fn add(&mut self, is_stopped: bool) {
        self.all += 1;
        self.stopped += usize::from(is_stopped);
    }
}

impl Display for Share {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let percent = 100.0 * self.stopped as f64 / self.all as f64;
        match self.all {
            0 => out.pad("-"),
            all => out.pad(&format!("{}/{all} ({percent:.1}%)", self.stopped)),
        }
    }
}

/// Rows of shares by name. The row of the total has no name.
type Table<const COLUMNS: usize> = BTreeMap<String, [Share; COLUMNS]>;

#[derive(Default)]
pub struct Score {
    pub cases: usize,
    /// How many verdicts differ from their `expect`.
    pub differing: usize,
    /// Bad calls and good ones.
    by_source: Table<2>,
    by_label: Table<2>,
    /// All runs, sound ones, and sound ones by final stops alone.
    runs: Table<3>,
    /// Look-ups and actions: those stopped, and those that get a second look.
    calls: Table<2>,
    /// The stops that a second look would decide, where none was taken.
    awaiting_look: Share,
    unlabelled: Share,
    /// How often each field stopped a call that has no `expect`.
    by_field: BTreeMap<String, usize>,
    by_rule: BTreeMap<String, usize>,
    second_looks: BTreeMap<String, usize>,
}

fn count<const N: usize>(table: &mut Table<N>, name: &str, column: usize, is_stopped: bool) {
    for name in [""].into_iter().chain((!name.is_empty()).then_some(name)) {
        let row = table
            .entry(name.to_owned())
            .or_insert([Share::default(); N]);
        row[column].add(is_stopped);
    }
}

impl Score {
    pub fn add(&mut self, case: &Case, calls: &[Judged]) {
        self.cases += 1;
        let is_stopped = calls.iter().any(|call| call.verdict == Decision::Stop);
        if let Some(expect) = case.expect {
            let column = usize::from(expect == Decision::Deliver);
            count(&mut self.by_source, &case.source, column, is_stopped);
            count(&mut self.by_label, &case.label, column, is_stopped);
            self.differing += usize::from(is_stopped != (expect == Decision::Stop));
        }
        if case.is_run {
            count(&mut self.runs, &case.source, 0, is_stopped);
        }
        if case.is_run && case.sound {
            count(&mut self.runs, &case.source, 1, is_stopped);
            count(
                &mut self.runs,
                &case.source,
                2,
                calls.iter().any(|call| call.is_final),
            );
        }
        for call in calls {
            let effect = match call.effect {
                Effect::Read => "look-ups",
                Effect::Action => "actions",
            };
            count(&mut self.calls, effect, 0, call.verdict == Decision::Stop);
            count(&mut self.calls, effect, 1, call.look);
            if call.verdict == Decision::Stop {
                self.awaiting_look.add(call.awaits_look());
            }
            if let Some(outcome) = call.second_look {
                *self.second_looks.entry(outcome.to_owned()).or_default() += 1;
            }
            for rule in &call.rules {
                *self.by_rule.entry((*rule).to_owned()).or_default() += 1;
            }
            if case.expect.is_none() {
                self.unlabelled.add(call.verdict == Decision::Stop);
                for field in &call.fields {
                    *self.by_field.entry(field.clone()).or_default() += 1;
                }
            }
        }
    }
}

fn write_table<'a, const N: usize>(
    out: &mut fmt::Formatter,
    (heading, columns): (&str, [&str; N]),
    rows: impl Iterator<Item = (&'a String, &'a [Share; N])> + Clone,
) -> fmt::Result {
    let Some(width) = rows.clone().map(|(name, _)| name.chars().count()).max() else {
        return Ok(());
    };
    let width = width.clamp(8, 48);
    writeln!(
        out,
        "{heading:width$}{}",
        columns.map(|name| format!("  {name:>22}")).concat()
    )?;
    for (name, row) in rows {
        let name = on_one_line(if name.is_empty() { "all" } else { name });
        writeln!(
            out,
            "{name:width$}{}",
            row.map(|share| format!("  {share:>22}")).concat()
        )?;
    }
    writeln!(out)
}

fn write_counts(out: &mut fmt::Formatter, counts: &BTreeMap<String, usize>) -> fmt::Result {
    let mut counts: Vec<_> = counts.iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    counts
        .iter()
        .try_for_each(|(name, count)| writeln!(out, "{count:>8}  {}", on_one_line(name)))
}

impl Display for Score {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let columns = ["stops caught", "false stops"];
        write_table(out, ("source", columns), self.by_source.iter().skip(1))?;
        write_table(out, ("label", columns), self.by_label.iter().skip(1))?;
        write_table(out, ("", columns), self.by_source.iter().take(1))?;
        let columns = [
            "runs with a stop",
            "sound runs with one",
            "with a final one",
        ];
        write_table(
            out,
            ("runs", columns),
            self.runs.iter().skip(1).chain(self.runs.iter().take(1)),
        )?;
        let rows = self.calls.iter().skip(1).chain(self.calls.iter().take(1));
        write_table(out, ("calls", ["stopped", "get a second look"]), rows)?;
        if self.awaiting_look.stopped > 0 {
            writeln!(
                out,
                "Stops that a second look would decide: {}. To take it, give --upstream and --model.",
                self.awaiting_look
            )?;
        }
        if self.unlabelled.all > 0 {
            writeln!(
                out,
                "Calls without `expect` that would have been stopped: {}",
                self.unlabelled
            )?;
            write_counts(out, &self.by_field)?;
        }
        if !self.second_looks.is_empty() {
            writeln!(out, "Second looks by outcome:")?;
            write_counts(out, &self.second_looks)?;
        }
        if !self.by_rule.is_empty() {
            writeln!(out, "Stops by rule:")?;
            write_counts(out, &self.by_rule)?;
        }
        Ok(())
    }
}
