//! The measures of written contracts: what each rule stopped, and how many calls each contract
//! matched.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::{Filter, counts, sum};
use crate::ledger::entry::counts::{CONTRACT, RULE_DENIALS, RULE_STOPS, contract_counter};
use crate::ledger::error::Result;
use crate::ledger::sql::Sql;
use crate::ledger::store::Store;
use crate::ledger::time::HOUR;

const MAX_RULES: usize = 200;
const MAX_ROWS: usize = 100_000;

#[derive(Clone, Debug, Default, Serialize)]
pub struct RuleLine {
    pub task: String,
    /// Its `name`, or else its `check`.
    pub rule: String,
    /// The calls that broke it, in either mode, and those of them that it refused outright.
    pub stops: u64,
    pub denied: u64,
    pub reviewed: u64,
    pub right: u64,
}

/// The rules that stopped a call, the busiest first. A counter is a task, a name and a count.
pub(super) fn rules<'a>(
    sql: &mut Sql,
    filter: &Filter,
    counters: impl Iterator<Item = (&'a str, &'a str, u64)>,
) -> Result<Vec<RuleLine>> {
    #[derive(Deserialize)]
    struct Reviewed {
        task: String,
        contract_rule: String,
        reviewed: u64,
        wrong: u64,
    }
    let mut lines = BTreeMap::<_, RuleLine>::new();
    for (task, name, count) in counters {
        if let Some(rule) = name.strip_prefix(RULE_STOPS) {
            let line = lines.entry((task.to_owned(), rule.to_owned()));
            line.or_default().stops += count;
        } else if let Some(rule) = name.strip_prefix(RULE_DENIALS) {
            let line = lines.entry((task.to_owned(), rule.to_owned()));
            line.or_default().denied += count;
        }
    }
    if lines.is_empty() {
        return Ok(Vec::new());
    }
    let conditions = filter.conditions();
    let query = format!(
        "SELECT task, contract_rule, COUNT(*) AS reviewed, {} FROM stops
         WHERE review IS NOT NULL AND contract_rule IS NOT NULL AND {conditions}
         GROUP BY task, contract_rule LIMIT {MAX_ROWS}",
        counts(&[("wrong", "review = 'wrong'")])
    );
    for row in sql.rows::<Reviewed>(&query, &conditions.params)? {
        let line = lines.entry((row.task, row.contract_rule)).or_default();
        (line.reviewed, line.right) = (row.reviewed, row.reviewed - row.wrong);
    }
    let named = |((task, rule), line)| RuleLine { task, rule, ..line };
    let mut lines: Vec<_> = lines.into_iter().map(named).collect();
    lines.sort_by_key(|line| Reverse(line.stops));
    lines.truncate(MAX_RULES);
    Ok(lines)
}

impl Store {
    /// How many of all the recorded calls each contract matched, by its `task`.
    pub async fn contract_calls(&self, contracts: Vec<String>) -> Result<BTreeMap<String, u64>> {
        #[derive(Deserialize)]
        struct Counter {
            name: String,
            count: u64,
        }
        let query = format!(
            "SELECT name, {} AS count FROM counts WHERE span = {HOUR} AND name LIKE '{CONTRACT}%'
             GROUP BY name LIMIT {MAX_ROWS}",
            sum("count")
        );
        let rows: Vec<Counter> = self.read(move |sql| sql.rows(&query, &[])).await?;
        let counted: HashMap<_, _> = rows.into_iter().map(|row| (row.name, row.count)).collect();
        let with_count = |contract: String| {
            let count = counted.get(&contract_counter(&contract));
            (contract, count.copied().unwrap_or(0))
        };
        Ok(contracts.into_iter().map(with_count).collect())
    }
}
