//! Computes the measures for `/api/measures`, `clarigate report` and the `clarigate_report_*`
//! gauges. docs/ledger.md defines each one. A ratio with nothing to divide by is `None`, never 0.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::contracts::RuleLine;
use super::filter::Conditions;
use super::tasks::{Calls, TaskLine};
use super::{
    CLARIFYING_TOKENS, Filter, OUTCOMES, SpendLine, counts, ratio, spend, sum, totals, turn_counts,
};
use crate::ledger::error::Result;
use crate::ledger::sql::Sql;
use crate::ledger::store::Store;
use crate::ledger::time::{HOUR, now};

const MAX_TASKS: usize = 200;
const MAX_FIELDS: usize = 50;
/// With more turns than this, sessions are estimated from one conversation in `SAMPLE`.
const MAX_COUNTED_TURNS: u64 = 30_000;
const SAMPLE: u64 = 64;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Measures {
    pub proceeds_after_silence: u64,
    pub questions_per_task: Option<f64>,
    pub fields_per_question: Option<f64>,
    /// The share of questions that got their value, or their yes.
    pub fill_rate: Option<f64>,
    pub answer_seconds: AnswerTime,
    pub sessions: Sessions,
    pub returning_sessions: Sessions,
    pub turns: Turns,
    pub calls: Calls,
    pub questions: Questions,
    pub escalations: Escalations,
    pub tokens: Tokens,
    pub thumbs: Thumbs,
    /// The most attempted first.
    pub tasks: Vec<TaskLine>,
    /// The contracts' rules that stopped a call, the busiest first.
    pub rules: Vec<RuleLine>,
    /// The most often left out first.
    pub fields_left_out: Vec<FieldLine>,
    /// The costliest first.
    pub spend: Vec<SpendLine>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct AnswerTime {
    pub median: Option<f64>,
    pub p90: Option<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sessions {
    pub count: u64,
    pub clarifications: u64,
    pub clarifications_per_session: Option<f64>,
    /// The figures come from a sample.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Turns {
    pub total: u64,
    pub pass: u64,
    pub deliver: u64,
    pub ask: u64,
    pub escalate: u64,
    pub deny: u64,
    pub reject: u64,
    /// How many of them all were in observe mode, where the outcome is only what would have been.
    pub observed: u64,
}

/// `asked` is the sum of the others, which are the states that the questions are in now.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Questions {
    pub asked: u64,
    pub open: u64,
    pub halted: u64,
    pub answered: u64,
    pub filled: u64,
    pub assumed: u64,
    pub confirmed: u64,
    pub cancelled: u64,
    pub escalated: u64,
    pub ignored: u64,
}

/// All but `raised` describe the queue as it is now, whatever the filter's times.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Escalations {
    pub raised: u64,
    pub waiting: u64,
    pub longest_wait_seconds: Option<f64>,
    pub webhooks_waiting: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tokens {
    pub total: u64,
    pub clarifying: u64,
    pub repair: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Thumbs {
    pub up: u64,
    pub down: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FieldLine {
    pub task: String,
    pub field: String,
    /// In how many conversations.
    pub left_out: u64,
    pub asked: u64,
    pub filled: u64,
}

impl Store {
    pub async fn measures(&self, filter: &Filter) -> Result<Measures> {
        let filter = filter.clone();
        self.read(move |sql| measure(sql, &filter)).await
    }
}

fn measure(sql: &mut Sql, filter: &Filter) -> Result<Measures> {
    #[derive(Default, Deserialize)]
    struct OfTurns {
        #[serde(flatten)]
        turns: Turns,
        tokens: u64,
        clarifying: u64,
        repair: u64,
    }
    #[derive(Default, Deserialize)]
    struct OfQuestions {
        #[serde(flatten)]
        states: Questions,
        replies: u64,
        about_fields: u64,
        fields: u64,
    }
    let conditions = filter.conditions();
    let columns = format!(
        "{} AS total, {}, {}, {} AS tokens, {} AS clarifying, {} AS repair",
        sum("turns"),
        turn_counts(OUTCOMES),
        turn_counts(&[("observed", "mode = 'observe'")]),
        sum("tokens"),
        sum(CLARIFYING_TOKENS),
        sum("repair_tokens"),
    );
    let of_turns: OfTurns = aggregate(
        sql,
        &columns,
        &format!("{} WHERE", totals::rows(filter, HOUR)),
        &filter.at_any_time(),
    )?;
    let rated = counts(&[("up", "rating = 'up'"), ("down", "rating = 'down'")]);
    let thumbs = aggregate(
        sql,
        &rated,
        "turns WHERE rating IS NOT NULL AND",
        &conditions,
    )?;
    let sample = if of_turns.turns.total > MAX_COUNTED_TURNS {
        SAMPLE
    } else {
        1
    };

    let states = super::questions::STATES.iter();
    let states = states.map(|state| counts(&[(state, &format!("state = '{state}'"))]));
    let columns = format!(
        "COUNT(*) AS asked, COUNT(answered_at) AS replies, {}, {}, {} AS fields",
        states.collect::<Vec<_>>().join(", "),
        counts(&[("about_fields", "field <> ''")]),
        sum("CASE WHEN field <> '' THEN field_count END"),
    );
    let asked: OfQuestions = aggregate(
        sql,
        &columns,
        "questions WHERE reason IS NULL AND",
        &conditions,
    )?;
    let (calls, mut tasks, rules) = super::tasks::measure(sql, filter)?;
    let attempts = tasks.iter().map(|task| task.attempts).sum();
    let questions_per_task = ratio(tasks.iter().map(|task| task.asked).sum(), attempts);
    tasks.truncate(MAX_TASKS);
    let returning = "conversation <> (SELECT first_conversation FROM visitors WHERE id = visitor)";
    Ok(Measures {
        proceeds_after_silence: count(sql, "events WHERE call IS NOT NULL AND", &conditions)?,
        questions_per_task,
        fields_per_question: ratio(asked.fields, asked.about_fields),
        fill_rate: ratio(
            asked.states.filled + asked.states.confirmed,
            asked.states.asked,
        ),
        answer_seconds: AnswerTime {
            median: answer_time(sql, &conditions, asked.replies.div_ceil(2))?,
            p90: answer_time(sql, &conditions, (asked.replies * 9).div_ceil(10))?,
        },
        sessions: sessions(sql, "TRUE", &conditions, sample)?,
        returning_sessions: sessions(
            sql,
            &format!("visitor IS NOT NULL AND {returning}"),
            &conditions,
            sample,
        )?,
        turns: of_turns.turns,
        questions: asked.states,
        escalations: escalations(sql, filter)?,
        tokens: Tokens {
            total: of_turns.tokens,
            clarifying: of_turns.clarifying,
            repair: of_turns.repair,
        },
        thumbs,
        calls,
        tasks,
        rules,
        fields_left_out: fields(sql, &conditions)?,
        spend: spend::lines(sql, filter)?,
    })
}

/// Reads one row of aggregates. `from` must end in `WHERE` or `AND`, because the conditions follow
/// it.
fn aggregate<T>(sql: &mut Sql, columns: &str, from: &str, conditions: &Conditions) -> Result<T>
where
    T: DeserializeOwned + Default,
{
    let query = format!("SELECT {columns} FROM {from} {conditions}");
    Ok(sql.row(&query, &conditions.params)?.unwrap_or_default())
}

fn count(sql: &mut Sql, from: &str, conditions: &Conditions) -> Result<u64> {
    let query = format!("SELECT COUNT(*) FROM {from} {conditions}");
    Ok(sql.value(&query, &conditions.params)?.unwrap_or(0))
}

/// The time of the answer with this rank, counted from 1 for the quickest.
fn answer_time(sql: &mut Sql, conditions: &Conditions, rank: u64) -> Result<Option<f64>> {
    let mut params = conditions.params.clone();
    params.push((rank.saturating_sub(1) as i64).into());
    let query = format!(
        "SELECT answered_at - at FROM questions
         WHERE reason IS NULL AND answered_at IS NOT NULL AND {conditions}
         ORDER BY 1 LIMIT 1 OFFSET ?{}",
        params.len()
    );
    Ok(sql
        .value::<f64>(&query, &params)?
        .map(|millis| millis / 1000.0))
}

/// Counts the enforced conversations that meet the SQL condition `which`, from one in `sample`.
fn sessions(sql: &mut Sql, which: &str, conditions: &Conditions, sample: u64) -> Result<Sessions> {
    let sampled = if sample > 1 {
        format!("conversation % {sample} = 0")
    } else {
        "TRUE".into()
    };
    let asks = counts(&[("clarifications", "outcome = 'ask'")]);
    // SQLite sorts into groups several times faster than it counts distinct values.
    let query = format!(
        "SELECT COUNT(*) AS count, {} AS clarifications FROM (
            SELECT {asks} FROM turns
            WHERE mode = 'enforce' AND {sampled} AND {which} AND {conditions}
            GROUP BY conversation
         ) AS conversations",
        sum("clarifications")
    );
    let mut sessions: Sessions = sql.row(&query, &conditions.params)?.unwrap_or_default();
    (sessions.count, sessions.clarifications, sessions.estimated) = (
        sessions.count * sample,
        sessions.clarifications * sample,
        sample > 1,
    );
    sessions.clarifications_per_session = ratio(sessions.clarifications, sessions.count);
    Ok(sessions)
}

fn escalations(sql: &mut Sql, filter: &Filter) -> Result<Escalations> {
    #[derive(Default, Deserialize)]
    struct Queue {
        waiting: u64,
        oldest: Option<i64>,
    }
    let at_any_time = filter.at_any_time();
    let waiting = "questions WHERE reason IS NOT NULL AND state IN ('open', 'halted') AND";
    let queue: Queue = aggregate(
        sql,
        "COUNT(*) AS waiting, MIN(at) AS oldest",
        waiting,
        &at_any_time,
    )?;
    let unsent = "questions WHERE id IN (SELECT id FROM webhooks WHERE due_at IS NOT NULL) AND";
    Ok(Escalations {
        raised: count(
            sql,
            "questions WHERE reason IS NOT NULL AND",
            &filter.conditions(),
        )?,
        waiting: queue.waiting,
        longest_wait_seconds: queue.oldest.map(|at| (now() - at).max(0) as f64 / 1000.0),
        webhooks_waiting: count(sql, unsent, &at_any_time)?,
    })
}

fn fields(sql: &mut Sql, conditions: &Conditions) -> Result<Vec<FieldLine>> {
    let query = format!(
        "SELECT task, field, {} AS left_out, {} AS asked, {} AS filled FROM (
            SELECT task, field, COUNT(*) AS left_out, 0 AS asked, 0 AS filled FROM omissions
            WHERE {conditions} GROUP BY task, field
            UNION ALL
            SELECT task, field, 0, COUNT(*), {} FROM questions
            WHERE reason IS NULL AND field <> '' AND {conditions} GROUP BY task, field
         ) AS parts GROUP BY task, field
         ORDER BY left_out DESC, asked DESC, task, field LIMIT {MAX_FIELDS}",
        sum("left_out"),
        sum("asked"),
        sum("filled"),
        counts(&[("filled", "state = 'filled'")]),
    );
    sql.rows(&query, &conditions.params)
}
