//! Turns a batch of entries into rows. The writer thread calls [`batch`] inside one transaction.
//!
//! For each entry, `replies` updates the earlier questions in its history, `escalation` closes the
//! escalations that it ends, and `questions` opens its own question. Then the turns, stops and
//! `totals` are inserted. `maintenance` holds the writes that run on a timer.

mod escalation;
mod event;
pub mod maintenance;
mod questions;
mod replies;
mod totals;

use std::collections::{BTreeMap, HashMap, HashSet};

use quick_cache::unsync::Cache;
use serde::Deserialize;

pub use escalation::StoredBinding;
pub use event::NewEvent;

use super::entry::{Entry, StoredCall};
use super::error::Result;
use super::ids::combine;
use super::sql::{Param, Sql, params};
use super::time::{DAY, RETRY_WINDOW};
use crate::gate::{Mode, Outcome};
use questions::Opened;

const CHANGES_REMEMBERED: usize = 32_768;

/// The hashes of changes that are known to be stored, each with its conversation. Every turn of a
/// conversation reports its earlier questions again, and this cache saves looking them up.
pub struct AppliedChanges(Cache<i64, Option<i64>>);

impl Default for AppliedChanges {
    fn default() -> Self {
        Self(Cache::new(CHANGES_REMEMBERED))
    }
}

impl AppliedChanges {
    pub fn extend(&mut self, changes: Vec<(i64, Option<i64>)>) {
        for (change, conversation) in changes {
            self.0.insert(change, conversation);
        }
    }
}

/// What the writer needs to know after the commit.
#[derive(Default)]
pub struct BatchResult {
    /// By index in the batch: the id of the record that a turn repeats.
    pub replaced_ids: HashMap<usize, String>,
    /// For [`AppliedChanges`], once the transaction has committed.
    pub applied: Vec<(i64, Option<i64>)>,
    pub has_webhooks: bool,
}

pub fn batch(
    sql: &mut Sql,
    entries: &[&Entry],
    applied: &AppliedChanges,
    has_webhook: bool,
) -> Result<BatchResult> {
    let mut written = BatchResult::default();
    let mut unfinished = sessions_with_undelivered_questions(sql, entries)?;
    let asking = entries.iter().filter(|entry| entry.question.is_some());
    unfinished.extend(asking.map(|entry| entry.origin));
    let finishes = |entry: &Entry| delivers_to_session(entry) && unfinished.contains(&entry.origin);
    let history: Vec<_> = entries
        .iter()
        .map(|entry| replies::HistoryChanges::of(entry, applied))
        .collect();

    let changing = entries.iter().zip(&history).filter(|(entry, history)| {
        entry.question.is_some()
            || entry.proceeded_without.is_some()
            || matches!(history, replies::HistoryChanges::New(_))
            || finishes(entry)
            || entry.changes_escalations()
    });
    sql.lock(changing.map(|(entry, _)| entry.origin))?;

    let mut turns = Vec::with_capacity(entries.len());
    let mut recorded = Vec::with_capacity(entries.len());
    let mut omissions = BTreeMap::new();
    let mut visitors = Vec::new();
    for (index, (&entry, history)) in entries.iter().zip(history).enumerate() {
        let continued = match history {
            replies::HistoryChanges::AlreadyStored { conversation } => conversation,
            replies::HistoryChanges::New(changes) => {
                let conversation = replies::apply(sql, entry)?;
                written
                    .applied
                    .extend(changes.into_iter().map(|change| (change, conversation)));
                conversation
            }
        };
        if finishes(entry) {
            replies::finish_session(sql, entry)?;
        }
        escalation::end(sql, entry)?;
        let mut conversation = continued.unwrap_or(entry.origin);
        if let Some(asked) = &entry.question {
            match questions::open(sql, entry, asked, continued, has_webhook)? {
                Opened::New { conversation: own } => {
                    conversation = own;
                    written.has_webhooks |= has_webhook && asked.reason.is_some();
                }
                Opened::AlreadyQueued(id) => drop(written.replaced_ids.insert(index, id)),
                Opened::Retry(id) => {
                    written.replaced_ids.insert(index, id);
                    continue;
                }
            }
        }
        if let Some(field) = &entry.proceeded_without {
            let event = NewEvent::on_turn("proceeded", entry, entry.task(), field);
            let call = entry.call_id(entry.position, entry.task());
            event.insert_once_for(sql, call, entry.retry_window_start())?;
        }
        for field in entry
            .assumed
            .iter()
            .filter(|_| entry.outcome == Outcome::Deliver)
        {
            NewEvent::on_turn("assumed", entry, entry.task(), field).insert(sql)?;
        }
        for (task, field) in &entry.left_out {
            // In observe mode no question separates people who share an origin, so time does.
            let is_known = entry.mode == Mode::Enforce || entry.session.is_some();
            let time = if is_known { 0 } else { entry.at / RETRY_WINDOW };
            let id = combine(&[conversation, time], &[task, field]);
            omissions.insert(id, params![id, entry.at, &entry.key, task, field]);
        }
        if let Some(visitor) = entry.visitor {
            let visit = visitor.wrapping_add(entry.at / DAY);
            if applied.0.get(&visit).is_none() {
                visitors.push((visitor, entry.at, conversation));
                written.applied.push((visit, None));
            }
        }
        insert_calls(sql, "stops", entry, &entry.stops)?;
        insert_calls(sql, "deliveries", entry, &entry.samples)?;
        if let Some(request) = &entry.case {
            let case = params![&entry.id, entry.at, request.len() as i64, request];
            sql.insert_all("cases", &[case])?;
        }
        let counts = serde_json::to_string(&entry.counts).unwrap_or_default();
        turns.push((entry, conversation, counts));
        recorded.push(entry);
    }
    sql.insert_all(
        "turns (id, at, key, session, conversation, visitor, task, mode, outcome, tokens, \
         clarify_tokens, repair_tokens, detail, second_look, counts)",
        &Vec::from_iter(turns.iter().map(turn_row)),
    )?;
    sql.insert_all("omissions", &Vec::from_iter(omissions.into_values()))?;
    questions::store_fingerprints(sql, entries)?;
    store_visitors(sql, visitors)?;
    totals::add(sql, &recorded)?;
    Ok(written)
}

fn turn_row<'a>((entry, conversation, counts): &'a (&Entry, i64, String)) -> [Param<'a>; 15] {
    params![
        &entry.id,
        entry.at,
        &entry.key,
        &entry.session,
        *conversation,
        entry.visitor,
        &entry.task,
        entry.mode.as_str(),
        entry.outcome.as_str(),
        entry.tokens,
        entry.clarify_tokens,
        entry.repair_tokens,
        &entry.detail,
        entry.second_look,
        counts,
    ]
}

fn insert_calls(sql: &mut Sql, table: &str, entry: &Entry, calls: &[StoredCall]) -> Result<()> {
    if calls.is_empty() {
        return Ok(());
    }
    let rows = calls.iter().map(|call| {
        params![
            &call.id,
            entry.at,
            &entry.key,
            &entry.session,
            &entry.id,
            &call.task,
            call.mode.as_str(),
            entry.outcome.as_str(),
            call.effect,
            call.look,
            &call.fields,
            &call.rules,
            &call.contract_rule,
            &call.faults,
            &call.detail
        ]
    });
    let into = format!(
        "{table} (id, at, key, session, turn, task, mode, outcome, effect, look, fields, rules, \
         contract_rule, faults, detail)"
    );
    sql.insert_all(&into, &Vec::from_iter(rows))
}

fn delivers_to_session(entry: &Entry) -> bool {
    entry.outcome == Outcome::Deliver && entry.session.is_some()
}

fn sessions_with_undelivered_questions(sql: &mut Sql, entries: &[&Entry]) -> Result<HashSet<i64>> {
    #[derive(Deserialize)]
    struct Session {
        origin: i64,
    }
    let delivering = entries.iter().filter(|entry| delivers_to_session(entry));
    let origins: Vec<_> = delivering.map(|entry| entry.origin.into()).collect();
    let query = "SELECT DISTINCT origin FROM questions
                 WHERE origin IN {list} AND delivered_by IS NULL
                 AND reason IS NULL AND state <> 'cancelled'";
    let sessions: Vec<Session> = sql.rows_in_list(query, &origins)?;
    Ok(sessions.into_iter().map(|session| session.origin).collect())
}

/// Stores each user's first conversation, and renews its time so that retention keeps it while they
/// return.
fn store_visitors(sql: &mut Sql, mut visitors: Vec<(i64, i64, i64)>) -> Result<()> {
    visitors.sort_by_key(|&(visitor, at, _)| (visitor, at));
    visitors.dedup_by_key(|(visitor, ..)| *visitor);
    for (visitor, at, conversation) in visitors {
        sql.execute(
            "INSERT INTO visitors VALUES (?1, ?2, ?3)
             ON CONFLICT (id) DO UPDATE SET at = excluded.at",
            &params![visitor, conversation, at],
        )?;
    }
    Ok(())
}
