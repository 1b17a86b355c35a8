//! The measures of calls: for each task and for all of them, with their reviews, and whether a task
//! looks ready to enforce.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use wildmatch::WildMatchPattern;

use super::contracts::{self, RuleLine};
use super::totals::split_period;
use super::{Filter, counts, ratio, spend, sum};
use crate::contract::infer::Effect;
use crate::ledger::entry::counts::{Counts, Line};
use crate::ledger::error::Result;
use crate::ledger::sql::Sql;
use crate::ledger::time::{HOUR, MINUTE};

const MAX_ROWS: usize = 100_000;

/// A task is ready once it has this many calls, this many of its stops and of its delivered actions
/// (or all of them) are reviewed, and neither kind of mistake is in more than this share of its calls.
const READY_CALLS: u64 = 50;
const READY_REVIEWS: u64 = 20;
const READY_PERCENT: u128 = 2;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Calls {
    #[serde(flatten)]
    pub counts: Counts,
    #[serde(flatten)]
    pub reviews: Reviews,
    pub right_share: Option<f64>,
    pub look_ups: Counts,
    pub actions: Counts,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Reviews {
    /// Stops that were reviewed, and those that were right.
    pub reviewed: u64,
    pub right: u64,
    /// Delivered actions that were reviewed, and those that should have been held.
    pub deliveries_reviewed: u64,
    pub missed: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct TaskLine {
    pub task: String,
    /// `Action` if any of its calls was one. None if all were recorded without it.
    pub effect: Option<Effect>,
    /// Deliveries, and conversations that were asked about it and have had none.
    pub attempts: u64,
    pub asked: u64,
    pub filled: u64,
    pub questions_per_task: Option<f64>,
    #[serde(flatten)]
    pub counts: Counts,
    #[serde(flatten)]
    pub reviews: Reviews,
    pub right_share: Option<f64>,
    /// The shares of its calls that the reviews suggest are stopped wrongly, and delivered wrongly.
    pub wrong_stop_share: Option<f64>,
    pub missed_share: Option<f64>,
    pub ready: bool,
    pub not_ready: Option<NotReady>,
}

/// The first thing that keeps a task from being ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NotReady {
    FewCalls,
    UnreviewedStops,
    WrongStops,
    UnreviewedDeliveries,
    Misses,
}

type Named = BTreeMap<String, u64>;

/// What the tables hold for one task.
#[derive(Default)]
struct Sums {
    /// By effect, which is empty for the calls that an earlier schema recorded.
    counts: BTreeMap<String, Named>,
    reviews: Reviews,
    questions: Asked,
}

#[derive(Default, Deserialize)]
struct Asked {
    task: String,
    unfinished: u64,
    asked: u64,
    filled: u64,
}

impl Sums {
    fn add(&mut self, effect: String, name: String, count: u64) {
        let named = self.counts.entry(effect).or_default();
        *named.entry(name).or_default() += count;
    }
}

/// Adds up the counters of these tasks, for one effect or for all.
fn total<'a>(tasks: impl IntoIterator<Item = &'a Sums>, effect: Option<Effect>) -> Counts {
    let mut all = BTreeMap::<_, u64>::new();
    let lines = tasks.into_iter().flat_map(|task| &task.counts);
    let wanted = lines.filter(|(own, _)| effect.is_none_or(|effect| effect.as_str() == *own));
    for (name, count) in wanted.flat_map(|(_, named)| named) {
        *all.entry(name).or_default() += count;
    }
    serde_json::from_value(json!(all)).unwrap_or_default()
}

/// All calls, each named task's with the most attempted first, and those that each rule stopped.
pub(super) fn measure(
    sql: &mut Sql,
    filter: &Filter,
) -> Result<(Calls, Vec<TaskLine>, Vec<RuleLine>)> {
    let mut tasks = BTreeMap::<String, Sums>::new();
    for period in split_period(filter.period(), &[HOUR, MINUTE, 1]) {
        add_counts(sql, filter, period, &mut tasks)?;
    }
    let mut reviews = Reviews::default();
    for line in reviewed(sql, filter, "stops")? {
        for sums in [
            &mut tasks.entry(line.task).or_default().reviews,
            &mut reviews,
        ] {
            sums.reviewed += line.reviewed;
            sums.right += line.reviewed - line.wrong;
        }
    }
    for line in reviewed(sql, filter, "deliveries")? {
        for sums in [
            &mut tasks.entry(line.task).or_default().reviews,
            &mut reviews,
        ] {
            sums.deliveries_reviewed += line.reviewed;
            sums.missed += line.wrong;
        }
    }
    for line in asked(sql, filter)? {
        let sums = tasks.entry(line.task.clone()).or_default();
        sums.questions = line;
    }
    let calls = Calls {
        counts: total(tasks.values(), None),
        look_ups: total(tasks.values(), Some(Effect::Read)),
        actions: total(tasks.values(), Some(Effect::Action)),
        right_share: ratio(reviews.right, reviews.reviewed),
        reviews,
    };
    let counters = tasks.iter().flat_map(|(task, sums)| {
        let named = sums.counts.values().flatten();
        named.map(move |(name, count)| (task.as_str(), name.as_str(), *count))
    });
    let rules = contracts::rules(sql, filter, counters)?;
    tasks.remove("");
    let mut lines: Vec<_> = tasks.into_iter().map(task_line).collect();
    lines.sort_by_key(|line| Reverse((line.attempts, line.counts.observed, line.counts.stops)));
    Ok((calls, lines, rules))
}

fn add_counts(
    sql: &mut Sql,
    filter: &Filter,
    (span, from, to): (i64, i64, i64),
    tasks: &mut BTreeMap<String, Sums>,
) -> Result<()> {
    #[derive(Deserialize)]
    struct Counter {
        task: String,
        effect: String,
        name: String,
        count: u64,
    }
    #[derive(Deserialize)]
    struct Turns {
        task: Option<String>,
        mode: String,
        counts: Option<String>,
        times: u64,
    }
    let (conditions, during) = (filter.at_any_time(), format!("at >= {from} AND at < {to}"));
    let query = format!(
        "SELECT task, effect, name, {} AS count FROM counts
         WHERE span = {span} AND {during} AND {conditions} GROUP BY 1, 2, 3 LIMIT {MAX_ROWS}",
        sum("count")
    );
    for row in sql.rows::<Counter>(&query, &conditions.params)? {
        let sums = tasks.entry(row.task).or_default();
        sums.add(row.effect, row.name, row.count);
    }
    if span > 1 {
        return Ok(());
    }
    // A part of a minute is read from the turns, whose calls may be of several tasks.
    let conditions = spend::key_conditions(filter);
    let query = format!(
        "SELECT task, mode, counts, COUNT(*) AS times FROM turns
         WHERE (counts IS NOT NULL OR outcome = 'deliver') AND {during} AND {conditions}
         GROUP BY 1, 2, 3 LIMIT {MAX_ROWS}"
    );
    for turns in sql.rows::<Turns>(&query, &conditions.params)? {
        let lines: Vec<Line<String>> = match turns.counts {
            Some(text) => serde_json::from_str(&text).unwrap_or_default(),
            None => {
                let name = match turns.mode.as_str() {
                    "enforce" => "delivered",
                    _ => "observed",
                };
                let task = turns.task.unwrap_or_default();
                vec![(task, String::new(), [(name.to_owned(), 1)].into())]
            }
        };
        for (task, effect, named) in lines.into_iter().filter(|line| matches(filter, &line.0)) {
            let sums = tasks.entry(task).or_default();
            for (name, count) in named {
                sums.add(effect.clone(), name, count * turns.times);
            }
        }
    }
    Ok(())
}

/// The filter on the task's name, as `Conditions::and_name` has the database apply it.
fn matches(filter: &Filter, task: &str) -> bool {
    filter.task.as_ref().is_none_or(|name| {
        name == task
            || name.contains('*')
                && WildMatchPattern::<'*', '\0'>::new_case_insensitive(name).matches(task)
    })
}

#[derive(Deserialize)]
struct Reviewed {
    task: String,
    reviewed: u64,
    wrong: u64,
}

fn reviewed(sql: &mut Sql, filter: &Filter, table: &str) -> Result<Vec<Reviewed>> {
    let (conditions, wrong) = (filter.conditions(), [("wrong", "review = 'wrong'")]);
    let query = format!(
        "SELECT task, COUNT(*) AS reviewed, {} FROM {table}
         WHERE review IS NOT NULL AND {conditions} GROUP BY task LIMIT {MAX_ROWS}",
        counts(&wrong)
    );
    sql.rows(&query, &conditions.params)
}

fn asked(sql: &mut Sql, filter: &Filter) -> Result<Vec<Asked>> {
    let conditions = filter.conditions();
    let is_filled = "reason IS NULL AND state IN ('filled', 'confirmed')";
    let query = format!(
        "SELECT task, COUNT(DISTINCT CASE WHEN delivered_by IS NULL THEN conversation END)
            AS unfinished, {}
         FROM questions WHERE {conditions} GROUP BY task LIMIT {MAX_ROWS}",
        counts(&[("asked", "reason IS NULL"), ("filled", is_filled)]),
    );
    sql.rows(&query, &conditions.params)
}

/// Some of a task's calls, of which `reviewed` were reviewed and `wrong` were mistakes.
#[derive(Clone, Copy)]
struct Mistakes {
    among: u64,
    reviewed: u64,
    wrong: u64,
}

impl Mistakes {
    fn lacks_reviews(self) -> bool {
        self.reviewed < self.among.min(READY_REVIEWS)
    }

    /// In whole numbers, so that no rounding can carry a task across the threshold.
    fn are_too_many(self, calls: u64) -> bool {
        let [among, reviewed, wrong] = [self.among, self.reviewed, self.wrong].map(u128::from);
        100 * among * wrong > READY_PERCENT * reviewed * u128::from(calls)
    }

    fn share(self, calls: u64) -> Option<f64> {
        match self.among {
            0 => ratio(0, calls),
            among => ratio(among * self.wrong, self.reviewed * calls),
        }
    }
}

fn task_line((task, sums): (String, Sums)) -> TaskLine {
    let (counts, look_ups) = (total([&sums], None), total([&sums], Some(Effect::Read)));
    let (Sums { questions, .. }, reviews) = (&sums, sums.reviews);
    let mut effects = [Effect::Action, Effect::Read].into_iter();
    let effect = effects.find(|effect| sums.counts.contains_key(effect.as_str()));
    let passed = counts.delivered + counts.observed;
    let calls = passed + counts.stops;
    let stops = Mistakes {
        among: counts.stops,
        reviewed: reviews.reviewed,
        wrong: reviews.reviewed - reviews.right,
    };
    // A look-up that should have been held costs only a second search, so none is sampled.
    let deliveries = Mistakes {
        among: match effect {
            Some(Effect::Read) => 0,
            _ => passed - look_ups.delivered - look_ups.observed,
        },
        reviewed: reviews.deliveries_reviewed,
        wrong: reviews.missed,
    };
    let obstacles = [
        (calls < READY_CALLS, NotReady::FewCalls),
        (stops.lacks_reviews(), NotReady::UnreviewedStops),
        (stops.are_too_many(calls), NotReady::WrongStops),
        (deliveries.lacks_reviews(), NotReady::UnreviewedDeliveries),
        (deliveries.are_too_many(calls), NotReady::Misses),
    ];
    let not_ready = obstacles.into_iter().find(|(holds, _)| *holds);
    let attempts = counts.delivered + questions.unfinished;
    TaskLine {
        task,
        effect,
        attempts,
        asked: questions.asked,
        filled: questions.filled,
        questions_per_task: ratio(questions.asked, attempts),
        counts,
        reviews,
        right_share: ratio(reviews.right, reviews.reviewed),
        wrong_stop_share: stops.share(calls),
        missed_share: deliveries.share(calls),
        ready: not_ready.is_none(),
        not_ready: not_ready.map(|(_, why)| why),
    }
}
