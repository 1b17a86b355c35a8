//! Answering and closing an escalation, for the admin API.
//!
//! An answer is checked against the field's schema and stored on the escalation's row. `recall`
//! hands it to the gate on the session's next turn.

use serde::Deserialize;
use serde_json::Value;

use super::error::{LedgerError, Result};
use super::review::{author_name, checked_text};
use super::sql::{Json, Sql, Time, params};
use super::store::Store;
use super::time::now;
use super::writer::QUERY_TIMEOUT;
use crate::contract::Schema;
use crate::wire::json;

/// The body of an answer. Exactly one of `value`, `approve` and `decline` must be set.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Answer {
    pub value: Option<Value>,
    pub approve: bool,
    /// The message for the person, which may be empty.
    pub decline: Option<String>,
    pub author: Option<String>,
    /// To overrule an earlier answer, its `answered_at`.
    pub replaces: Option<jiff::Timestamp>,
}

#[derive(Deserialize)]
struct StoredEscalation {
    origin: i64,
    session: Option<String>,
    state: String,
    kind: String,
    response_schema: Option<Json>,
    proposed_hash: Option<String>,
    proposed: Option<String>,
    answered_at: Option<Time>,
    answered_by: Option<String>,
}

impl Answer {
    /// Checks the answer, and returns the values of the `decision` and `answer` columns.
    fn validate(&self, escalation: &StoredEscalation) -> Result<(&'static str, String)> {
        let invalid = |message: String| Err(LedgerError::Invalid(message));
        let is_confirmation = escalation.kind == "confirmation";
        let schema = escalation
            .response_schema
            .clone()
            .map_or(Value::Bool(true), |schema| schema.0);
        let schema = if is_confirmation {
            serde_json::json!({"type": "boolean"})
        } else {
            schema
        };
        let error_in = |value: &Value| Schema::of_answer(&schema)?.errors(value).pop();
        // An integer beyond 64 bits is kept as a string, so that it stays exact.
        let as_number = |value: &Value| {
            let text = value.as_str()?;
            json::quote_long_integers(text).and(text.parse::<Value>().ok())
        };
        let fits = |value: &Value| match error_in(value)
            .filter(|_| as_number(value).is_none_or(|number| error_in(&number).is_some()))
        {
            Some(error) => Err(LedgerError::Invalid(format!(
                "this value grants nothing: {}",
                error.detail
            ))),
            None => checked_text("a value", &value.to_string()),
        };
        match (&self.value, self.approve, &self.decline) {
            (Some(value), false, None) => Ok(("value", fits(value)?)),
            (None, true, None) => match (&escalation.proposed, &escalation.proposed_hash) {
                (Some(value), _) => Ok(("approve", fits(&value.parse().unwrap_or_default())?)),
                (None, Some(_)) => Ok(("approve", String::new())),
                (None, None) => invalid("no value has been proposed; give a `value`".into()),
            },
            (None, false, Some(message)) if message.trim().is_empty() => {
                Ok(("decline", String::new()))
            }
            (None, false, Some(message)) => Ok(("decline", checked_text("a message", message)?)),
            _ => invalid("give exactly one of `approve`, `value` and `decline`".into()),
        }
    }
}

impl Store {
    /// Stores an answer, and returns the origin of the escalation's session.
    pub(super) async fn answer(&self, id: &str, answer: Answer) -> Result<i64> {
        // Without `store_text` the answer must be erased. The turn that uses it sets the real time.
        let erase_at = (!self.settings.store_text).then_some(i64::MAX);
        self.change_escalation(id, answer.replaces, move |sql, id, escalation| {
            if escalation.session.is_none() {
                let cause = "this conversation sent no x-clarigate-session, so no answer can \
                             reach it; deal with it elsewhere, and close the escalation";
                return Err(LedgerError::Conflict(cause.into()));
            }
            let ((decision, text), author) = (
                answer.validate(escalation)?,
                author_name(answer.author.as_deref()),
            );
            let state = if decision == "decline" {
                "declined"
            } else {
                "answered"
            };
            // `replaces` names an answer by its time, so each answer needs a different one.
            let at = now().max(escalation.answered_at.map_or(0, |earlier| earlier.0 + 1));
            sql.execute(
                "UPDATE questions SET state = ?1, answered_at = ?2, answer = ?3,
                    answered_by = ?4, erase_answer_at = ?5, decision = ?6 WHERE id = ?7",
                &params![state, at, &text, &author, erase_at, decision, id],
            )?;
            add_event(sql, id, (state, at), &author, Some((decision, &text)))
        })
        .await
    }

    /// Takes an escalation off the queue. One with an unused answer is closed only if `replaces`
    /// names that answer.
    pub async fn close_escalation(
        &self,
        id: &str,
        Answer {
            author, replaces, ..
        }: Answer,
    ) -> Result<()> {
        let close = move |sql: &mut Sql, id: &str, _: &StoredEscalation| {
            let statement = "UPDATE questions SET state = 'cancelled', answer = NULL,
                erase_answer_at = CASE WHEN erase_answer_at IS NOT NULL THEN CAST(?1 AS BIGINT) END
                WHERE id = ?2";
            sql.execute(statement, &params![now(), id])?;
            add_event(
                sql,
                id,
                ("cancelled", now()),
                &author_name(author.as_deref()),
                None,
            )
        };
        self.change_escalation(id, replaces, close).await.map(drop)
    }

    /// Runs `change` under the session's lock, unless the escalation has ended or has an answer
    /// that `replaces` does not name. Returns the session's origin.
    async fn change_escalation(
        &self,
        id: &str,
        replaces: Option<jiff::Timestamp>,
        change: impl Fn(&mut Sql, &str, &StoredEscalation) -> Result<()> + Send + 'static,
    ) -> Result<i64> {
        let id = id.to_owned();
        let work = move |sql: &mut Sql| {
            let query = "SELECT origin, session, state, kind, response_schema,
                    proposed_hash, proposed, answered_at, answered_by
                FROM questions WHERE id = ?1 AND reason IS NOT NULL";
            let find = |sql: &mut Sql| -> Result<StoredEscalation> {
                sql.row(query, &params![&id])?
                    .ok_or(LedgerError::NotFound("escalation"))
            };
            let origin = find(sql)?.origin;
            sql.transaction(|sql| {
                sql.lock([origin])?;
                let escalation = find(sql)?;
                let knows_answer = replaces
                    .is_some_and(|at| Some(Time(at.as_millisecond())) == escalation.answered_at);
                match (
                    escalation.state.as_str(),
                    escalation.answered_by.as_deref().unwrap_or("somebody"),
                ) {
                    ("open" | "halted", _) => change(sql, &id, &escalation),
                    ("answered", _) if knows_answer => change(sql, &id, &escalation),
                    ("answered", author) => Err(LedgerError::Conflict(format!(
                        "{author} has answered this escalation already; to overrule that, \
                         send its `answered_at` as `replaces`"
                    ))),
                    (state, _) => Err(LedgerError::Conflict(format!(
                        "this escalation is already {state}"
                    ))),
                }
            })?;
            Ok(origin)
        };
        self.run(QUERY_TIMEOUT, work).await
    }
}

fn add_event(
    sql: &mut Sql,
    id: &str,
    (kind, at): (&str, i64),
    author: &Option<String>,
    answer: Option<(&str, &str)>,
) -> Result<()> {
    let (decision, text) = answer.unzip();
    let statement = "INSERT INTO events
            (at, kind, key, session, task, field, question, author, decision, answer)
        SELECT ?1, ?2, key, session, task, field, id, ?4, ?5, ?6 FROM questions WHERE id = ?3";
    sql.execute(statement, &params![at, kind, id, author, decision, text])
        .map(drop)
}
