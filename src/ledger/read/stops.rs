//! Reads stops (calls that were held, or would have been in observe mode) and their stored cases,
//! for the admin API and the console's remedies.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::filter::{Conditions, Filter, Page, Paging, one_of};
use crate::ledger::Review;
use crate::ledger::error::{LedgerError, Result};
use crate::ledger::sql::{Json, Sql, Time, params};
use crate::ledger::store::Store;
use crate::wire::json::Object;
use crate::wire::{Call, Message, chat};

const COLUMNS: &str =
    "id, at, key, session, turn, task, mode, outcome, faults, review, reviewed_by, reviewed_at";

#[derive(Clone, Debug, Default)]
pub struct StopQuery {
    pub filter: Filter,
    pub mode: Option<String>,
    pub field: Option<String>,
    pub rule: Option<String>,
    /// "right", "wrong", "any" for either, or "none".
    pub review: Option<String>,
    pub paging: Paging,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Stop {
    pub id: String,
    pub at: Time,
    pub key: String,
    pub session: Option<String>,
    pub turn: String,
    /// Empty for a call of an undeclared tool.
    pub task: String,
    pub mode: String,
    /// How the turn ended. It is `deliver` where a repair or the mode let a call through.
    pub outcome: String,
    pub faults: Json,
    pub review: Option<Review>,
    pub reviewed_by: Option<String>,
    pub reviewed_at: Option<Time>,
}

/// A stop with its turn's request.
#[derive(Debug, Deserialize)]
pub struct StoredCase {
    pub id: String,
    at: i64,
    pub review: Option<Review>,
    detail: Json,
    request: String,
}

impl StoredCase {
    /// The time, messages, raw tools and call that a replay needs. `None` if the case cannot be
    /// parsed.
    pub fn parts(&self) -> Option<(jiff::Timestamp, Vec<Message>, String, Call)> {
        let (request, call) = (Object::parse(&self.request).ok()?, &self.detail.0["call"]);
        let call = Call {
            name: call["name"].as_str()?.into(),
            arguments: call["arguments"].as_str()?.into(),
            ..Call::default()
        };
        Some((
            request.read("now")?,
            chat::history(request.get("messages")?).ok()?,
            request.get("tools")?.to_owned(),
            call,
        ))
    }

    /// The case as one line of input for `clarigate eval`.
    pub fn to_line(&self) -> String {
        let mut line = json!({"id": self.id, "call": self.detail.0["call"]});
        if let Some(review) = self.review {
            line["expect"] = if review == Review::Right {
                "stop"
            } else {
                "deliver"
            }
            .into();
        }
        format!(
            "{},{}",
            line.to_string().strip_suffix('}').unwrap_or_default(),
            self.request.strip_prefix('{').unwrap_or_default()
        )
    }
}

impl StopQuery {
    /// The conditions with parameters, and the one on `review` as plain SQL so that its partial
    /// index is used.
    fn conditions(&self) -> Result<(Conditions<'_>, &'static str)> {
        one_of("mode", self.mode.as_deref(), &["enforce", "observe"])?;
        one_of(
            "review",
            self.review.as_deref(),
            &["right", "wrong", "any", "none"],
        )?;
        let conditions = self.filter.conditions().and("mode = ?", self.mode.as_ref());
        let conditions = conditions
            .and_in_list("fields", self.field.as_ref())
            .and_in_list("rules", self.rule.as_ref());
        let reviewed = match self.review.as_deref() {
            None => "TRUE",
            Some("none") => "review IS NULL",
            Some("right") => "review = 'right'",
            Some("wrong") => "review = 'wrong'",
            Some(_) => "review IS NOT NULL",
        };
        Ok((conditions.after(&self.paging, "id")?, reviewed))
    }
}

impl Store {
    pub async fn stops(&self, query: StopQuery) -> Result<Page<Stop>> {
        self.read(move |sql| {
            let ((conditions, reviewed), limit) =
                (query.conditions()?, query.paging.rows_to_fetch()?);
            let statement = format!(
                "SELECT {COLUMNS} FROM stops WHERE {reviewed} AND {conditions}
                 ORDER BY at DESC, id DESC LIMIT {limit}"
            );
            let stops = sql.rows(&statement, &conditions.params)?;
            query
                .paging
                .page(stops, |stop: &Stop| (stop.at.0, &stop.id))
        })
        .await
    }

    /// A page of the matching stops that have a case.
    pub async fn cases(&self, query: StopQuery) -> Result<Page<StoredCase>> {
        self.read(move |sql| {
            let ((conditions, reviewed), limit) =
                (query.conditions()?, query.paging.rows_to_fetch()?);
            // Written as a join or with `IN`, this makes SQLite read every case for each page.
            let statement = format!(
                "SELECT id, at, review, detail,
                    (SELECT request FROM cases WHERE cases.id = turn) AS request
                 FROM stops WHERE at >= (SELECT MIN(at) FROM cases) AND detail IS NOT NULL
                 AND {reviewed} AND {conditions} AND (SELECT 1 FROM cases WHERE cases.id = turn) = 1
                 ORDER BY at DESC, id DESC LIMIT {limit}"
            );
            let cases = sql.rows(&statement, &conditions.params)?;
            query
                .paging
                .page(cases, |case: &StoredCase| (case.at, &case.id))
        })
        .await
    }

    pub async fn case(&self, id: &str) -> Result<Option<StoredCase>> {
        let id = id.to_owned();
        let query = "SELECT stops.id, stops.at, review, detail, request
            FROM stops JOIN cases ON cases.id = turn WHERE stops.id = ?1 AND detail IS NOT NULL";
        self.read(move |sql| sql.row(query, &params![&id])).await
    }

    /// A stop, with its call, its sources and its conversation as far as those are stored.
    pub async fn stop(&self, id: &str) -> Result<Value> {
        let id = id.to_owned();
        self.read(move |sql| stop(sql, &id)).await
    }
}

fn stop(sql: &mut Sql, id: &str) -> Result<Value> {
    let stop: Stop = sql
        .row(
            &format!("SELECT {COLUMNS} FROM stops WHERE id = ?1"),
            &params![id],
        )?
        .ok_or(LedgerError::NotFound("stop"))?;
    let mut json = |query: &str, id: &str| -> Result<Value> {
        Ok(sql
            .value::<Option<Json>>(query, &params![id])?
            .flatten()
            .map(|json| json.0)
            .unwrap_or_default())
    };
    let detail = json("SELECT detail FROM stops WHERE id = ?1", id)?;
    let case = json("SELECT request FROM cases WHERE id = ?1", &stop.turn)?;
    let turn = json("SELECT detail FROM turns WHERE id = ?1", &stop.turn)?;
    let mut shown = json!(stop);
    for name in ["call", "evidence", "assumptions"] {
        shown[name] = detail[name].clone();
    }
    let message = |message: &Value| {
        let calls = message["tool_calls"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|call| call["function"].clone());
        let content = &message["content"];
        let text = content[0].get("text").unwrap_or(content);
        json!({"role": message["role"], "text": text, "calls": Value::from_iter(calls)})
    };
    (shown["messages"], shown["messages_left_out"]) = match case["messages"].as_array() {
        Some(messages) => (messages.iter().map(message).collect(), 0.into()),
        None => (turn["messages"].clone(), turn["messages_left_out"].clone()),
    };
    shown["has_case"] = case.is_object().into();
    shown["second_look"] = sql
        .value::<Option<String>>(
            "SELECT second_look FROM turns WHERE id = ?1",
            &params![&stop.turn],
        )?
        .flatten()
        .into();
    Ok(shown)
}
