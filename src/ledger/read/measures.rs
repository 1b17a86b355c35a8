//! The measures. A ratio with nothing to divide by is absent, never 0.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::filter::Conditions;
use super::{CLARIFYING_TOKENS, Filter, OUTCOMES, SpendLine, counts, spend, sum};
use crate::ledger::error::Result;
use crate::ledger::names::now;
use crate::ledger::sql::Sql;
use crate::ledger::store::Store;

const MAX_TASKS: usize = 200;
const MAX_FIELDS: usize = 50;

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
    pub questions: Questions,
    pub escalations: Escalations,
    pub tokens: Tokens,
    pub thumbs: Thumbs,
    /// The most attempted first.
    pub tasks: Vec<TaskLine>,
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
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Turns {
    pub total: u64,
    pub pass: u64,
    pub deliver: u64,
    pub ask: u64,
    pub escalate: u64,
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
pub struct TaskLine {
    pub task: String,
    /// Deliveries, and conversations that were asked about it and have had none.
    pub attempts: u64,
    pub delivered: u64,
    pub asked: u64,
    pub filled: u64,
    pub questions_per_task: Option<f64>,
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
        #[serde(flatten)]
        thumbs: Thumbs,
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
    let chosen = filter.conditions();
    let columns = format!(
        "COUNT(*) AS total, {}, {}, {} AS tokens, {} AS clarifying, {} AS repair",
        counts(OUTCOMES),
        counts(&[
            ("observed", "mode = 'observe'"),
            ("up", "rating = 'up'"),
            ("down", "rating = 'down'"),
        ]),
        sum("tokens"),
        sum(CLARIFYING_TOKENS),
        sum("repair_tokens"),
    );
    let of_turns: OfTurns = totals(sql, &columns, "turns WHERE", &chosen)?;
    let states = super::questions::STATES.iter();
    let states = states.map(|state| counts(&[(state, &format!("state = '{state}'"))]));
    let columns = format!(
        "COUNT(*) AS asked, COUNT(answered_at) AS replies, {}, {}, {} AS fields",
        states.collect::<Vec<_>>().join(", "),
        counts(&[("about_fields", "field <> ''")]),
        sum("CASE WHEN field <> '' THEN field_count END"),
    );
    let asked: OfQuestions = totals(sql, &columns, "questions WHERE reason IS NULL AND", &chosen)?;
    let mut tasks = tasks(sql, &chosen)?;
    let attempts = tasks.iter().map(|task| task.attempts).sum();
    let questions_per_task = ratio(tasks.iter().map(|task| task.asked).sum(), attempts);
    tasks.truncate(MAX_TASKS);
    let returning = "conversation <> (SELECT first_conversation FROM visitors WHERE id = visitor)";
    Ok(Measures {
        proceeds_after_silence: count(sql, "events WHERE call IS NOT NULL AND", &chosen)?,
        questions_per_task,
        fields_per_question: ratio(asked.fields, asked.about_fields),
        fill_rate: ratio(
            asked.states.filled + asked.states.confirmed,
            asked.states.asked,
        ),
        answer_seconds: AnswerTime {
            median: answer_time(sql, &chosen, asked.replies.div_ceil(2))?,
            p90: answer_time(sql, &chosen, (asked.replies * 9).div_ceil(10))?,
        },
        sessions: sessions(sql, "TRUE", &chosen)?,
        returning_sessions: sessions(
            sql,
            &format!("visitor IS NOT NULL AND {returning}"),
            &chosen,
        )?,
        turns: of_turns.turns,
        questions: asked.states,
        escalations: escalations(sql, filter)?,
        tokens: Tokens {
            total: of_turns.tokens,
            clarifying: of_turns.clarifying,
            repair: of_turns.repair,
        },
        thumbs: of_turns.thumbs,
        tasks,
        fields_left_out: fields(sql, &chosen)?,
        spend: spend::lines(sql, filter)?,
    })
}

fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// `from` ends where the chosen conditions follow.
fn totals<T>(sql: &mut Sql, columns: &str, from: &str, chosen: &Conditions) -> Result<T>
where
    T: DeserializeOwned + Default,
{
    let query = format!("SELECT {columns} FROM {from} {chosen}");
    Ok(sql.row(&query, &chosen.params)?.unwrap_or_default())
}

fn count(sql: &mut Sql, from: &str, chosen: &Conditions) -> Result<u64> {
    let query = format!("SELECT COUNT(*) FROM {from} {chosen}");
    Ok(sql.value(&query, &chosen.params)?.unwrap_or(0))
}

/// The time of the answer with this rank, counted from 1 for the quickest.
fn answer_time(sql: &mut Sql, chosen: &Conditions, rank: u64) -> Result<Option<f64>> {
    let mut params = chosen.params.clone();
    params.push((rank.saturating_sub(1) as i64).into());
    let query = format!(
        "SELECT answered_at - at FROM questions
         WHERE reason IS NULL AND answered_at IS NOT NULL AND {chosen}
         ORDER BY 1 LIMIT 1 OFFSET ?{}",
        params.len()
    );
    Ok(sql
        .value::<f64>(&query, &params)?
        .map(|millis| millis / 1000.0))
}

fn sessions(sql: &mut Sql, which: &str, chosen: &Conditions) -> Result<Sessions> {
    let asks = counts(&[("clarifications", "outcome = 'ask'")]);
    // SQLite sorts into groups several times faster than it counts distinct values.
    let query = format!(
        "SELECT COUNT(*) AS count, {} AS clarifications FROM (
            SELECT {asks} FROM turns WHERE mode = 'enforce' AND {which} AND {chosen}
            GROUP BY conversation
         ) AS conversations",
        sum("clarifications")
    );
    let mut sessions: Sessions = sql.row(&query, &chosen.params)?.unwrap_or_default();
    sessions.clarifications_per_session = ratio(sessions.clarifications, sessions.count);
    Ok(sessions)
}

fn escalations(sql: &mut Sql, filter: &Filter) -> Result<Escalations> {
    #[derive(Default, Deserialize)]
    struct Queue {
        waiting: u64,
        oldest: Option<i64>,
    }
    let at_any_time = Filter {
        since: None,
        until: None,
        ..filter.clone()
    };
    let at_any_time = at_any_time.conditions();
    let waiting = "questions WHERE reason IS NOT NULL AND state IN ('open', 'halted') AND";
    let queue: Queue = totals(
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

fn tasks(sql: &mut Sql, chosen: &Conditions) -> Result<Vec<TaskLine>> {
    let query = format!(
        "SELECT task, {} AS attempts, {} AS delivered, {} AS asked, {} AS filled FROM (
            SELECT task, COUNT(*) AS delivered, 0 AS unfinished, 0 AS asked, 0 AS filled FROM turns
            WHERE outcome = 'deliver' AND mode = 'enforce' AND task IS NOT NULL AND {chosen}
            GROUP BY task
            UNION ALL
            SELECT task, 0, COUNT(DISTINCT CASE WHEN delivered_by IS NULL THEN conversation END), {}
            FROM questions WHERE task <> '' AND {chosen} GROUP BY task
         ) AS parts GROUP BY task ORDER BY attempts DESC, task LIMIT 10000",
        sum("delivered + unfinished"),
        sum("delivered"),
        sum("asked"),
        sum("filled"),
        counts(&[
            ("asked", "reason IS NULL"),
            (
                "filled",
                "reason IS NULL AND state IN ('filled', 'confirmed')"
            ),
        ]),
    );
    let mut tasks: Vec<TaskLine> = sql.rows(&query, &chosen.params)?;
    for task in &mut tasks {
        task.questions_per_task = ratio(task.asked, task.attempts);
    }
    Ok(tasks)
}

fn fields(sql: &mut Sql, chosen: &Conditions) -> Result<Vec<FieldLine>> {
    let query = format!(
        "SELECT task, field, {} AS left_out, {} AS asked, {} AS filled FROM (
            SELECT task, field, COUNT(*) AS left_out, 0 AS asked, 0 AS filled FROM omissions
            WHERE {chosen} GROUP BY task, field
            UNION ALL
            SELECT task, field, 0, COUNT(*), {} FROM questions
            WHERE reason IS NULL AND field <> '' AND {chosen} GROUP BY task, field
         ) AS parts GROUP BY task, field
         ORDER BY left_out DESC, asked DESC, task, field LIMIT {MAX_FIELDS}",
        sum("left_out"),
        sum("asked"),
        sum("filled"),
        counts(&[("filled", "state = 'filled'")]),
    );
    sql.rows(&query, &chosen.params)
}
