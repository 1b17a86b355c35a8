//! Reads the calls that people review and their stored cases, for the admin API and the console's
//! remedies. Stops and sampled deliveries have the same columns, and are read alike.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::filter::{Conditions, Filter, Page, Paging, one_of};
use crate::evidence::Rule;
use crate::ledger::error::Result;
use crate::ledger::sql::{Json, Sql, Time, params};
use crate::ledger::store::Store;
use crate::ledger::{Review, Reviewed};
use crate::wire::json::Object;
use crate::wire::{Call, Message, chat};

const COLUMNS: &str = "id, at, key, session, turn, task, mode, outcome, effect, look, faults, \
    review, reviewed_by, reviewed_at";

#[derive(Clone, Debug, Default)]
pub struct StopQuery {
    pub of: Reviewed,
    pub filter: Filter,
    pub mode: Option<String>,
    pub effect: Option<String>,
    pub look: Option<String>,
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
    /// These two are null where an earlier schema recorded the stop.
    pub effect: Option<String>,
    pub look: Option<String>,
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
    pub faults: Json,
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
    pub fn to_line(&self, of: Reviewed) -> String {
        let mut line = json!({"id": self.id, "call": self.detail.0["call"]});
        if let Some(review) = self.review {
            line["expect"] = if (review == Review::Right) == (of == Reviewed::Stops) {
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
        one_of("effect", self.effect.as_deref(), &["read", "action"])?;
        one_of("look", self.look.as_deref(), &["none", "taken", "awaited"])?;
        let conditions = conditions
            .and("effect = ?", self.effect.as_ref())
            .and("look = ?", self.look.as_ref())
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
                "SELECT {COLUMNS} FROM {} WHERE {reviewed} AND {conditions}
                 ORDER BY at DESC, id DESC LIMIT {limit}",
                query.of.name()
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
                "SELECT id, at, review, faults, detail,
                    (SELECT request FROM cases WHERE cases.id = turn) AS request
                 FROM {} WHERE at >= (SELECT MIN(at) FROM cases) AND detail IS NOT NULL
                 AND {reviewed} AND {conditions} AND (SELECT 1 FROM cases WHERE cases.id = turn) = 1
                 ORDER BY at DESC, id DESC LIMIT {limit}",
                query.of.name()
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
        let query = "SELECT stops.id, stops.at, review, faults, detail, request
            FROM stops JOIN cases ON cases.id = turn WHERE stops.id = ?1 AND detail IS NOT NULL";
        self.read(move |sql| sql.row(query, &params![&id])).await
    }

    /// A stop, with its call, its sources and its conversation as far as those are stored.
    pub async fn stop(&self, of: Reviewed, id: &str) -> Result<Value> {
        let id = id.to_owned();
        self.read(move |sql| stop(sql, of, &id)).await
    }
}

fn stop(sql: &mut Sql, of: Reviewed, id: &str) -> Result<Value> {
    let table = of.name();
    let stop: Stop = sql
        .row(
            &format!("SELECT {COLUMNS} FROM {table} WHERE id = ?1"),
            &params![id],
        )?
        .ok_or(of.not_found())?;
    let mut json = |query: &str, id: &str| -> Result<Value> {
        Ok(sql
            .value::<Option<Json>>(query, &params![id])?
            .flatten()
            .map(|json| json.0)
            .unwrap_or_default())
    };
    let detail = json(&format!("SELECT detail FROM {table} WHERE id = ?1"), id)?;
    let case = json("SELECT request FROM cases WHERE id = ?1", &stop.turn)?;
    let turn = json("SELECT detail FROM turns WHERE id = ?1", &stop.turn)?;
    let mut shown = json!(stop);
    for name in ["call", "evidence", "assumptions"] {
        shown[name] = detail[name].clone();
    }
    for fault in shown["faults"].as_array_mut().into_iter().flatten() {
        // A rule that is gone, or that says no more than its kind, has none.
        if let Ok(rule) = Rule::deserialize(&fault["rule"]) {
            fault["why"] = rule.why().into();
        }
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
