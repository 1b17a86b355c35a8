//! Why a call whose values are all given may still be the wrong one: a second look objects to it,
//! or it repeats an earlier call.

use serde_json::{Map, Value};

use super::call::Judgement;
use super::leaf;
use crate::contract::Task;
use crate::contract::infer::Effect;
use crate::evidence::{CallOutcome, Inquiry, Location};
use crate::gate::verdict::ObjectionKind;
use crate::gate::{Binding, Cause, Digest, TurnContext, Violation, ViolationKind};
use crate::wire::{Call, json};

/// How many of the latest calls of a task are compared with a new one.
const MAX_EARLIER: usize = 256;

/// A checked objection. It stays with the call through the turn's repairs.
#[derive(Clone)]
pub struct Objection<'a> {
    task: &'a Task,
    kind: ObjectionKind,
    /// Empty where the whole call is meant.
    pub path: String,
    /// The value at that path, or else the call's subject.
    about: Value,
    reason: String,
    location: Location,
}

impl<'a> Objection<'a> {
    /// A path that the call does not have stands for the whole call.
    pub fn new(
        call: &Judgement<'a>,
        kind: ObjectionKind,
        path: &str,
        reason: &str,
        location: Location,
    ) -> Self {
        let path = if value_at(&call.arguments, path).is_some() {
            path
        } else {
            ""
        };
        Self {
            task: call.task,
            kind,
            about: Self::about(call, path),
            path: path.to_owned(),
            reason: reason.to_owned(),
            location,
        }
    }

    fn about(call: &Judgement, path: &str) -> Value {
        match value_at(&call.arguments, path) {
            Some((_, value)) => Binding::hash(value).into(),
            None => call.subject.to_hex().into(),
        }
    }

    /// The fault, if this is still the call that was objected to.
    pub fn against(&self, call: &Judgement) -> Option<Violation> {
        (std::ptr::eq(self.task, call.task) && self.about == Self::about(call, &self.path))
            .then_some(())?;
        let field = value_at(&call.arguments, &self.path).map_or("", |(field, _)| field);
        let detail = format!(
            "a review of {} objects: {}",
            self.task.name(),
            self.reason.trim_end_matches('.')
        );
        Some(Violation {
            call: call.call,
            path: self.path.clone(),
            rule: Cause::Objection(self.kind),
            is_final: false,
            location: Some(self.location.clone()),
            ..Violation::new(self.task.name(), field, ViolationKind::Objection, detail)
        })
    }
}

/// The field that a path such as `items[1].sku` lies in, and the value there.
fn value_at<'v>(arguments: &'v Map<String, Value>, path: &str) -> Option<(&'v str, &'v Value)> {
    let mut fields = arguments.iter();
    let (name, value) = fields.find(|(name, _)| crate::contract::path::is_within(path, name))?;
    Some((name, leaf(value, &path[name.len()..])))
}

/// A hash of the values that make a call what it is, without the agent's own texts.
pub fn subject(inquiry: &Inquiry) -> Digest {
    let mut values = inquiry.subject();
    values.sort_unstable();
    Digest::of(values.into_iter().flat_map(|(path, value)| [path, value]))
}

/// What two actions share if the second does the first again. None for an action that does no harm
/// twice. A payment is the same whatever its note says, and a message is not.
pub fn deed(inquiry: &Inquiry, arguments: &Map<String, Value>) -> Option<Digest> {
    if inquiry.purpose.effect == Effect::Read || !inquiry.has_amount() && !inquiry.has_recipient() {
        return None;
    }
    let mut whole = arguments.clone();
    whole.retain(|name, value| !name.starts_with("idempotency") && !value.is_null());
    Some(match inquiry.has_amount() {
        true => subject(inquiry),
        false => Digest::of([Binding::hash(&whole.into()).as_str()]),
    })
}

/// The fault of a call that repeats one of its reply, or one since the person last spoke that
/// succeeded or may have.
pub fn repeat(
    context: &TurnContext,
    call: &Judgement,
    in_reply: &[Judgement],
) -> Option<Violation> {
    let (history, own) = (&context.history, call.deed?);
    let is_same = |made: &Call| {
        let sent = context
            .plan
            .resolve(made)
            .and_then(|(_, sent)| json::strict(&sent).ok());
        let arguments = call.task.by_field(sent.unwrap_or_default());
        deed(
            &history.inquiry(&history.conversation, call.task, &arguments),
            &arguments,
        ) == Some(own)
    };
    let since = history.last_user_message().unwrap_or(0);
    let results = history
        .conversation
        .results()
        .take_while(|(at, _)| *at > since);
    let mut earlier = results
        .filter(|(_, made)| context.plan.is_call_of(made, call.task.name()))
        .take(MAX_EARLIER);
    let outcome = earlier.find_map(|(at, made)| {
        let outcome = history.conversation.outcome_of(at);
        (outcome != CallOutcome::Failed && is_same(made)).then_some(outcome)
    });
    let is_twin =
        |other: &Judgement| std::ptr::eq(other.task, call.task) && other.deed == Some(own);
    let what = match outcome {
        _ if in_reply.iter().any(is_twin) => "is in this reply twice",
        Some(CallOutcome::Succeeded) => "has just succeeded",
        Some(_) => "may have gone through already, so check that first",
        None => return None,
    };
    let detail = format!("the same call of {} {what}", call.task.name());
    Some(Violation {
        call: call.call,
        rule: Cause::Objection(ObjectionKind::Repeated),
        ..Violation::new(call.task.name(), "", ViolationKind::Objection, detail)
    })
}
