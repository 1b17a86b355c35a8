//! Evaluates a contract's expressions for one call, and finds the records and earlier calls that
//! they need.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use wildmatch::WildMatch;

use super::call::Judge;
use super::spelling;
use crate::contract::infer::{Kind, Property};
use crate::contract::{Expression, Failure, PastCall, Record, Task, Variables};
use crate::text::in_words;
use crate::wire::{json, result};

/// Why a condition is neither true nor false.
#[derive(Clone)]
pub enum Unmet<'a> {
    /// The model has yet to look this up.
    Lookup(&'a Record),
    /// For the model and the operator. It quotes no value.
    Broken(String),
}

pub struct Conditions<'a, 'j> {
    judge: Judge<'a, 'j>,
    task: &'a Task,
    args: &'j Value,
    variables: Option<Variables<'j, 'j>>,
    /// By name: each record that has been looked for.
    records: HashMap<&'a str, Result<(), Unmet<'a>>>,
    /// The records whose look-up found nothing.
    nulls: Vec<&'a str>,
    respelt: OnceCell<Option<Vec<Arc<PastCall<'j>>>>>,
}

impl<'a, 'j> Conditions<'a, 'j> {
    pub fn new(judge: Judge<'a, 'j>, task: &'a Task, args: &'j Value) -> Self {
        Self {
            judge,
            task,
            args,
            variables: None,
            records: HashMap::new(),
            nulls: Vec::new(),
            respelt: OnceCell::new(),
        }
    }

    /// Whether a call keeps a rule, however the earlier calls spelt its values.
    pub fn keeps(&mut self, rule: &Expression) -> Result<bool, Unmet<'a>> {
        Ok(self.holds(rule)? && self.holds_respelt(rule)? != Some(false))
    }

    /// Whether a `when` or a `confirm` applies, in any such spelling.
    pub fn meets(&mut self, condition: &Expression) -> Result<bool, Unmet<'a>> {
        Ok(self.holds(condition)? || self.holds_respelt(condition)? == Some(true))
    }

    fn holds(&mut self, condition: &Expression) -> Result<bool, Unmet<'a>> {
        self.prepare(condition);
        self.evaluate(condition)
    }

    /// None where no earlier call has another spelling.
    fn holds_respelt(&mut self, condition: &Expression) -> Result<Option<bool>, Unmet<'a>> {
        let respell = || spelling::respelt(&self.calls(), self.args);
        let calls = (condition.reads_calls).then(|| self.respelt.get_or_init(respell).clone());
        let Some(calls) = calls.flatten() else {
            return Ok(None);
        };
        self.variables().set_calls(&calls, condition);
        self.evaluate(condition).map(Some)
    }

    fn evaluate(&mut self, condition: &Expression) -> Result<bool, Unmet<'a>> {
        let result = condition.holds(self.variables());
        result.map_err(|failure| self.unmet(condition, failure))
    }

    fn unmet(&self, condition: &Expression, failure: Failure) -> Unmet<'a> {
        match &failure {
            Failure::Record(name) if let Some(Err(unmet)) = self.records.get(&**name) => {
                unmet.clone()
            }
            _ => {
                let null =
                    (condition.records.iter()).find(|name| self.nulls.contains(&name.as_str()));
                let null = null.map(|name| format!(", and the record `{name}` is null"));
                Unmet::Broken(format!(
                    "the contract's condition `{}` cannot be evaluated: {failure}{}",
                    condition.source,
                    null.unwrap_or_default()
                ))
            }
        }
    }

    fn variables(&mut self) -> &mut Variables<'j, 'j> {
        let (options, history) = (self.judge.context.options, &self.judge.context.history);
        self.variables.get_or_insert_with(|| {
            let today = history.conversation.trusted_date();
            Variables::new(self.args, options.app_context, today, options.now)
        })
    }

    fn prepare(&mut self, condition: &Expression) {
        let records = self.task.contract.records.iter();
        for record in records.filter(|record| condition.records.contains(&record.name)) {
            // A condition may be settled without it.
            _ = self.record(record);
        }
        if condition.reads_calls {
            let calls = self.calls();
            self.variables().set_calls(&calls, condition);
        }
    }

    /// The earlier calls that did not fail, and those before this one in its reply.
    fn calls(&self) -> Vec<Arc<PastCall<'j>>> {
        let earlier = self.judge.earlier.all().iter();
        let earlier = earlier
            .filter(|made| !made.has_failed())
            .map(|made| Arc::clone(&made.call));
        let before = self.judge.before.iter().map(|call| {
            let (name, arguments) = self.judge.context.plan.target(call);
            Arc::new(PastCall::new(name, arguments, None))
        });
        earlier.chain(before).collect()
    }

    /// Makes a record known to the expressions, or says why it cannot be.
    pub fn record(&mut self, record: &'a Record) -> Result<(), Unmet<'a>> {
        if let Some(known) = self.records.get(&*record.name) {
            return known.clone();
        }
        let found = self.find(record).and_then(|text| {
            let value = result::read(text).and_then(|value| match value {
                Value::String(_) => Err("are not JSON".into()),
                value => Ok(value),
            });
            let (name, tool) = (&record.name, &record.tool);
            let cause = |cause| {
                format!("the record `{name}` cannot be read: the results of {tool} {cause}")
            };
            value.map_err(|error| Unmet::Broken(cause(error)))
        });
        if found.as_ref().is_ok_and(Value::is_null) {
            self.nulls.push(&record.name);
        }
        let found = found.map(|value| self.variables().set_record(&record.name, &value));
        self.records.insert(&record.name, found.clone());
        found
    }

    fn find(&mut self, record: &'a Record) -> Result<&'j str, Unmet<'a>> {
        let earlier = self.judge.earlier;
        record
            .matches
            .iter()
            .for_each(|condition| self.prepare(condition));
        for (call, text) in earlier.successes(&record.tool) {
            let Some(condition) = &record.matches else {
                return Ok(text);
            };
            self.variables().set_call(call, condition);
            match condition.holds(self.variables()) {
                Ok(true) => return Ok(text),
                // It was made with other arguments, such as an email in place of an id.
                Ok(false) | Err(Failure::Absent(_)) => {}
                Err(failure) => return Err(self.unmet(condition, failure)),
            }
        }
        Err(Unmet::Lookup(record))
    }

    /// Whether a call of this tool has succeeded, for the identifiers that it shares with this call.
    pub fn has_run(&self, tool: &WildMatch) -> bool {
        let is_identifier = |name: &str| match self.task.contract.field_index(name) {
            Some(at) => self.task.properties[at].leaf().kind == Kind::Identifier,
            None => Property::of_key(name).kind == Kind::Identifier,
        };
        let own = self.args.as_object().into_iter().flatten();
        let own: Vec<_> = own.filter(|(name, _)| is_identifier(name)).collect();
        self.judge.earlier.successes(tool).any(|(call, text)| {
            let sent = json::exact(&call.arguments).unwrap_or_default();
            let takes = self.judge.context.plan.declared_as(&call.name);
            own.iter().all(|(name, value)| {
                let is_same = |other: &str| is_same_name(name, other, call.name.own());
                let mut members = sent.as_object().into_iter().flatten();
                match members.find(|(other, sent)| is_same(other) && !sent.is_null()) {
                    Some((_, sent)) => ids(value).iter().all(|id| ids(sent).contains(id)),
                    // It found its record by something else, so the result must show the identifier.
                    None if takes
                        .is_some_and(|task| task.properties.iter().any(|p| is_same(&p.name))) =>
                    {
                        ids(value).iter().all(|id| has_word(text, id))
                    }
                    None => true,
                }
            })
        })
    }
}

/// `order_id` is `orderId`, `order_ids`, and the `id` of `get_order`.
fn is_same_name(own: &str, other: &str, tool: &str) -> bool {
    let [own, other] = [own, other].map(|name| in_words(name).trim_end_matches('s').to_owned());
    let is_of_tool = |noun: &str| {
        in_words(tool)
            .split(' ')
            .any(|word| word.trim_end_matches('s') == noun)
    };
    own == other || other == "id" && own.strip_suffix(" id").is_some_and(is_of_tool)
}

fn ids(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().flat_map(ids).collect(),
        Value::String(id) => vec![spelling::bare(id).to_owned()],
        other => vec![other.to_string()],
    }
}

fn has_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + word.len()..].starts_with(char::is_alphanumeric)
    })
}
