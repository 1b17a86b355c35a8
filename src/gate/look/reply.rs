//! Reads the second look's answer: its claims, its objection and its question.

use serde_json::Value;

use super::request::cut;
use crate::contract::path;
use crate::evidence::Claim;
use crate::gate::TurnContext;
use crate::gate::check::call::Judgement;
use crate::gate::check::{Doubt, Look, Objection};
use crate::wire::{Answer, CITE};

const MAX_CLAIMS: usize = 64;
const LONGEST_REASON: usize = 400;

/// Adds the answer to the look, and says whether it was of any use.
pub fn read<'a>(
    context: &TurnContext<'a>,
    judged: &[Judgement<'a>],
    answer: &Answer,
    look: &mut Look<'a>,
) -> bool {
    let Some(reply) = arguments(answer) else {
        return false;
    };
    let values = unwrapped(reply["values"].clone());
    let claim = |entry: &Value| {
        let claim = Claim {
            how: serde_json::from_value(entry["how"].clone()).ok()?,
            quotes: quotes(entry),
            sum: entry["sum"].as_str().unwrap_or_default().to_owned(),
        };
        Some((entry["field"].as_str()?.to_owned(), claim))
    };
    let entries = values.as_array().into_iter().flatten().take(MAX_CLAIMS);
    hand_out(&Vec::from_iter(entries.filter_map(claim)), &mut look.doubts);
    let objection = unwrapped(reply["objection"].clone());
    let looked_at = judged
        .iter()
        .filter(|call| look.doubts.iter().any(|doubt| doubt.call == call.call));
    let is_named = |call: &&Judgement| objection["call"].as_u64() == Some(call.call as u64);
    let names_one = looked_at.clone().any(|call| is_named(&call));
    let meant = looked_at.filter(|call| !names_one || is_named(call));
    look.objections = meant
        .filter_map(|call| checked(context, call, &objection))
        .collect();
    // Of parallel calls, an objection to a field is about those that have it.
    if look
        .objections
        .iter()
        .any(|objection| !objection.path.is_empty())
    {
        look.objections
            .retain(|objection| !objection.path.is_empty());
    }
    look.question = reply["question"].as_str().map(str::to_owned);
    !look.objections.is_empty()
        || look.doubts.iter().any(|doubt| !doubt.claims.is_empty())
        || look.doubts.iter().all(|doubt| doubt.is_only_a_pick)
}

fn arguments(answer: &Answer) -> Option<Value> {
    let call = answer.calls.iter().find(|call| call.name.ends_with(CITE));
    // A provider that cannot force a call may answer with the bare JSON.
    let bare = || {
        answer
            .text
            .get(answer.text.find('{')?..=answer.text.rfind('}')?)
    };
    let text = call.map(|call| call.arguments.as_str()).or_else(bare)?;
    Some(unwrapped(text.parse().ok()?)).filter(Value::is_object)
}

/// Models often encode a member twice.
fn unwrapped(value: Value) -> Value {
    let inner = value.as_str().and_then(|inner| inner.parse().ok());
    inner.unwrap_or(value)
}

fn quotes(entry: &Value) -> Vec<String> {
    let quotes = &entry["quotes"];
    let all = quotes
        .as_array()
        .map_or(std::slice::from_ref(quotes), Vec::as_slice);
    all.iter()
        .filter_map(Value::as_str)
        .map(str::to_owned)
        .collect()
}

/// Gives each doubt the claims that are about it.
fn hand_out(claims: &[(String, Claim)], doubts: &mut [Doubt]) {
    let places: Vec<_> = doubts
        .iter()
        .filter(|doubt| !doubt.is_only_a_pick)
        .map(|doubt| (doubt.path.clone(), doubt.call))
        .collect();
    for doubt in doubts.iter_mut().filter(|doubt| !doubt.is_only_a_pick) {
        let is_for_it = |field: &str| {
            path::is_within(&doubt.path, field) || path::without_indexes(&doubt.path) == field
        };
        let own = claims.iter().filter(|(field, _)| is_for_it(field));
        let own: Vec<_> = own.map(|(_, claim)| claim.clone()).collect();
        // Parallel calls share their paths, so their claims are told apart by their order.
        let sharing = places.iter().filter(|(path, _)| *path == doubt.path);
        let mut calls: Vec<_> = sharing.map(|(_, call)| *call).collect();
        calls.dedup();
        let paired = calls
            .iter()
            .position(|call| *call == doubt.call)
            .filter(|_| calls.len() == own.len());
        doubt.claims = paired.map_or(own.clone(), |at| vec![own[at].clone()]);
    }
}

/// An objection counts only if one of its quotes stands in the person's words or a result.
fn checked<'a>(
    context: &TurnContext<'a>,
    call: &Judgement<'a>,
    objection: &Value,
) -> Option<Objection<'a>> {
    let kind = serde_json::from_value(objection["kind"].clone()).ok()?;
    let history = &context.history;
    let inquiry = history.inquiry(&history.conversation, call.task, &call.arguments);
    let location = history.in_request(&inquiry.find_quote(&quotes(objection))?);
    let reason = cut(
        objection["reason"].as_str().unwrap_or_default(),
        LONGEST_REASON,
    );
    Some(Objection::new(
        call,
        kind,
        objection["field"].as_str().unwrap_or_default(),
        reason,
        location,
    ))
}
