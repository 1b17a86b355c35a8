//! Counts verdicts, and prints them as tables.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use super::case::{Decision, Judged};
use crate::cli::terminal::on_one_line;

/// How many of some calls were stopped.
#[derive(Clone, Copy, Default)]
struct Share {
    stopped: usize,
    all: usize,
}

impl Share {
    fn add(&mut self, verdict: Decision) {
        self.all += 1;
        self.stopped += usize::from(verdict == Decision::Stop);
    }
}

impl Display for Share {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.all {
            0 => out.pad("-"),
            all => out.pad(&format!(
                "{}/{all} ({:.1}%)",
                self.stopped,
                100.0 * self.stopped as f64 / all as f64
            )),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Row {
    bad: Share,
    good: Share,
}

#[derive(Default)]
pub struct Score {
    all: Row,
    by_source: BTreeMap<String, Row>,
    by_label: BTreeMap<String, Row>,
    unlabelled: Share,
    /// How often each field stopped a call that has no `expect`.
    by_field: BTreeMap<String, usize>,
}

impl Score {
    pub fn add(&mut self, case: &Judged) {
        let Some(expect) = case.expect else {
            self.unlabelled.add(case.verdict);
            case.fields
                .iter()
                .for_each(|field| *self.by_field.entry(field.clone()).or_default() += 1);
            return;
        };
        let source = (!case.source.is_empty())
            .then(|| self.by_source.entry(case.source.clone()).or_default());
        let label =
            (!case.label.is_empty()).then(|| self.by_label.entry(case.label.clone()).or_default());
        for row in [Some(&mut self.all), source, label].into_iter().flatten() {
            match expect {
                Decision::Stop => row.bad.add(case.verdict),
                Decision::Deliver => row.good.add(case.verdict),
            }
        }
    }

    pub fn cases(&self) -> usize {
        self.all.bad.all + self.all.good.all + self.unlabelled.all
    }
}

impl Display for Score {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let names = self.by_source.keys().chain(self.by_label.keys());
        let width = names
            .map(|name| name.chars().count())
            .max()
            .unwrap_or(0)
            .clamp(8, 48);
        let total = BTreeMap::from([("all".to_owned(), self.all)]);
        for (heading, rows) in [
            ("source", &self.by_source),
            ("label", &self.by_label),
            ("", &total),
        ] {
            if rows.values().all(|row| row.bad.all + row.good.all == 0) {
                continue;
            }
            writeln!(
                out,
                "{heading:width$}  {:>20}  {:>20}",
                "stops caught", "false stops"
            )?;
            for (name, row) in rows {
                writeln!(
                    out,
                    "{:width$}  {:>20}  {:>20}",
                    on_one_line(name),
                    row.bad,
                    row.good
                )?;
            }
            writeln!(out)?;
        }
        if self.unlabelled.all > 0 {
            writeln!(
                out,
                "Calls without `expect` that would have been stopped: {}",
                self.unlabelled
            )?;
            let mut fields: Vec<_> = self.by_field.iter().collect();
            fields.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
            for (field, count) in fields {
                writeln!(out, "{count:>8}  {}", on_one_line(field))?;
            }
        }
        Ok(())
    }
}
