//! Inserts a turn's question or escalation, with its event and its webhook. A turn that repeats a
//! waiting one gets that one's id instead.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{NewEvent, escalation};
use crate::ledger::entry::{Entry, SentQuestion};
use crate::ledger::error::Result;
use crate::ledger::ids::combine;
use crate::ledger::sql::{Sql, Time, params};
use crate::ledger::text::kind_name;

pub enum Opened {
    New {
        conversation: i64,
    },
    /// The same request again, while its question is open.
    Retry(String),
    /// A later turn of a session whose escalation still waits.
    AlreadyQueued(String),
}

/// `continued` is the conversation of the earlier questions in the turn's history.
pub fn open(
    sql: &mut Sql,
    entry: &Entry,
    asked: &SentQuestion,
    continued: Option<i64>,
    has_webhook: bool,
) -> Result<Opened> {
    let conversation = match find_repeated(sql, entry, asked)? {
        Some(repeated) => return Ok(repeated),
        None => conversation(sql, entry, continued)?,
    };
    let kind = kind_name(asked.kind);
    let pending = asked.pending.as_ref();
    let pending_json = pending.map(|pending| json!(pending).to_string());
    let call = asked.call.as_ref();
    let binding = call.map(|call| json!(call.binding).to_string());
    let inserted = sql.execute(
        "INSERT INTO questions (id, at, key, session, origin, conversation, position, task, field,
            field_count, kind, reason, owner, pending, response_schema, text, halts_at,
            binding, proposed_hash, proposed, arguments, is_requested, raised_at, raised_position,
            state)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17,
            ?18, ?19, ?20, ?21, ?22, ?2, ?7, 'open')
         ON CONFLICT DO NOTHING",
        &params![
            &entry.id,
            entry.at,
            &entry.key,
            &entry.session,
            entry.origin,
            conversation,
            entry.position,
            entry.task(),
            &asked.field,
            asked.field_count,
            kind,
            asked.reason,
            pending.map(|pending| &pending.owner),
            &pending_json,
            &asked.response_schema,
            &asked.text,
            asked.halts_at,
            &binding,
            call.and_then(|call| call.proposed.as_ref()),
            &asked.proposed,
            &asked.arguments,
            i64::from(call.is_some_and(|call| call.is_requested)),
        ],
    )?;
    if inserted == 0 {
        // An earlier try was committed, though its connection broke before saying so.
        return Ok(Opened::Retry(entry.id.clone()));
    }
    let event = if asked.reason.is_some() {
        "escalated"
    } else {
        "asked"
    };
    let event = NewEvent::on_turn(event, entry, entry.task(), &asked.field);
    event.about(Some(&entry.id)).insert(sql)?;
    if asked.reason.is_some() && has_webhook {
        sql.execute(
            "INSERT INTO webhooks (id, at, body, attempts, due_at) VALUES (?1, ?2, ?3, 0, 0)",
            &params![&entry.id, entry.at, &webhook_body(entry, asked)],
        )?;
    }
    Ok(Opened::New { conversation })
}

/// Stores the fingerprint of each question sent. Retries count too, because the model may word a
/// retried question differently.
pub fn store_fingerprints(sql: &mut Sql, entries: &[&Entry]) -> Result<()> {
    // Every replica writes the rows in the same order, which prevents deadlocks.
    let mut texts = BTreeMap::new();
    for entry in entries {
        if let Some(asked) = entry
            .question
            .as_ref()
            .filter(|asked| asked.reason.is_none())
        {
            let kind = kind_name(asked.kind);
            texts.insert((asked.fingerprint, entry.task(), &asked.field, kind), entry);
        }
    }
    for ((id, task, field, kind), entry) in texts {
        sql.execute(
            "INSERT INTO fingerprints VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT (id, task, field, kind) DO UPDATE SET at = excluded.at",
            &params![id, &entry.key, task, field, kind, entry.at],
        )?;
    }
    Ok(())
}

fn find_repeated(sql: &mut Sql, entry: &Entry, asked: &SentQuestion) -> Result<Option<Opened>> {
    if asked.reason.is_some() && entry.session.is_some() {
        let waiting = escalation::find_same(sql, entry, asked)?;
        return Ok(waiting.map(|waiting| {
            if waiting.position == entry.position {
                Opened::Retry(waiting.id)
            } else {
                Opened::AlreadyQueued(waiting.id)
            }
        }));
    }
    let first: Option<String> = sql.value(
        "SELECT id FROM questions
         WHERE origin = ?1 AND position = ?2 AND at >= ?3 AND key = ?4 AND task = ?5 AND field = ?6
         AND COALESCE(reason, '') = ?7 AND state = 'open' ORDER BY at DESC LIMIT 1",
        &params![
            entry.origin,
            entry.position,
            entry.retry_window_start(),
            &entry.key,
            entry.task(),
            &asked.field,
            asked.reason.unwrap_or(""),
        ],
    )?;
    Ok(first.map(Opened::Retry))
}

/// The conversation of a new question. Without a session, a first question at an origin that has
/// had one before comes from another person, and starts a conversation.
fn conversation(sql: &mut Sql, entry: &Entry, continued: Option<i64>) -> Result<i64> {
    if let Some(conversation) = continued {
        return Ok(conversation);
    }
    let query = "SELECT 1 FROM questions WHERE origin = ?1 LIMIT 1";
    if entry.session.is_none() && sql.exists(query, &params![entry.origin])? {
        return Ok(combine(&[entry.origin], &[&entry.id]));
    }
    Ok(entry.origin)
}

fn webhook_body(entry: &Entry, asked: &SentQuestion) -> String {
    let parsed = |text: &Option<String>| text.as_ref().and_then(|text| text.parse::<Value>().ok());
    json!({
        "type": "escalation",
        "id": entry.id,
        "at": Time(entry.at),
        "key": entry.key,
        "session": entry.session,
        "task": entry.task,
        "field": asked.field,
        "reason": asked.reason,
        "pending": asked.pending,
        "response_schema": parsed(&asked.response_schema),
        "proposed": parsed(&asked.proposed),
        "arguments": parsed(&asked.arguments),
        "text": asked.text,
    })
    .to_string()
}
