//! What an expression can see. An earlier call's arguments and result are parsed when they are
//! first read, so a long history costs little.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use cel::common::traits::Indexer;
use cel::common::types::{CelList, CelString, DYN_TYPE, Type};
use cel::common::value::{CowVal, Val};
use cel::{Context, ExecutionError};
use jiff::Timestamp;
use jiff::civil::Date;
use serde_json::{Map, Value};

use super::Expression;
use super::operators::{ENV, refusal};
use crate::wire::{ToolName, json, result};

pub struct Variables<'p, 'v> {
    pub(super) scope: Context<'p, 'v>,
    context: Option<&'v Map<String, Value>>,
}

impl<'v> Variables<'_, 'v> {
    pub fn new(
        args: &Value,
        context: Option<&'v Map<String, Value>>,
        today: Date,
        now: Timestamp,
    ) -> Self {
        let mut scope = Context::with_env(Arc::clone(&ENV));
        scope.add_variable_from_value("args", convert(args));
        scope.add_variable_from_value("today", today.to_string());
        // Nobody is signed in as null, or they would own every order without a customer.
        let known = context.into_iter().flatten();
        let known = known.filter(|(_, value)| !value.is_null());
        let known = known.map(|(name, value)| (name.clone(), convert(value)));
        scope.add_variable_from_value("context", known.collect::<HashMap<_, _>>());
        if let Some(now) = chrono::DateTime::from_timestamp(now.as_second(), 0) {
            scope.add_variable_from_value("now", cel::Value::Timestamp(now.fixed_offset()));
        }
        Self { scope, context }
    }

    pub fn set_record(&mut self, name: &str, record: &Value) {
        self.scope.add_variable_from_value(name, convert(record));
    }

    pub fn set_calls(&mut self, calls: &[Arc<PastCall<'v>>], reader: &Expression) {
        let calls = calls.iter().map(|call| Seen::boxed(call, reader));
        let calls = CelList::from(calls.collect::<Vec<_>>());
        self.scope.add_variable_as_val("calls", Box::new(calls));
    }

    /// The candidate for a record.
    pub fn set_call(&mut self, call: &Arc<PastCall<'v>>, reader: &Expression) {
        self.scope
            .add_variable_as_val("call", Seen::boxed(call, reader));
    }

    pub(super) fn has_context(&self, path: &str) -> bool {
        let mut names = path.split('.');
        let first = names.next().and_then(|name| self.context?.get(name));
        let value = first.and_then(|first| names.try_fold(first, |outer, name| outer.get(name)));
        value.is_some_and(|value| !value.is_null())
    }
}

fn convert(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => {
            let fraction = number.as_f64().unwrap_or_default();
            // JSON does not tell 2 from 2.0.
            let is_whole = fraction.fract() == 0.0 && fraction.abs() < 1e15;
            let whole = number.as_i64().or(is_whole.then_some(fraction as i64));
            let whole = whole.map(cel::Value::Int);
            (whole.or(number.as_u64().map(cel::Value::UInt))).unwrap_or(fraction.into())
        }
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => Vec::from_iter(items.iter().map(convert)).into(),
        Value::Object(members) => {
            let members = members
                .iter()
                .map(|(name, member)| (name.clone(), convert(member)));
            members.collect::<HashMap<_, _>>().into()
        }
    }
}

#[derive(Debug)]
pub struct PastCall<'v> {
    pub name: ToolName<'v>,
    pub arguments: Cow<'v, str>,
    /// None while it has not returned.
    pub result: Option<&'v str>,
    parsed: [OnceLock<Result<Box<dyn Val>, ExecutionError>>; 2],
}

impl<'v> PastCall<'v> {
    pub fn new(name: ToolName<'v>, arguments: Cow<'v, str>, result: Option<&'v str>) -> Self {
        Self {
            name,
            arguments,
            result,
            parsed: Default::default(),
        }
    }

    fn member(&self, is_result: bool) -> Result<&(dyn Val + 'static), ExecutionError> {
        let parse = || {
            let value = match (is_result, self.result) {
                (false, _) => json::exact(&self.arguments).map_err(|cause| {
                    refusal(&format!("the arguments of an earlier call {cause}"))
                })?,
                (true, None) => Value::Null,
                (true, Some(text)) => result::read(text)
                    .map_err(|cause| refusal(&format!("the results of an earlier call {cause}")))?,
            };
            convert(&value).try_into()
        };
        let parsed = self.parsed[usize::from(is_result)].get_or_init(parse);
        parsed.as_deref().map_err(Clone::clone)
    }
}

/// A call as one expression sees it.
#[derive(Clone, Debug)]
struct Seen<'v> {
    tool: CelString<'static>,
    call: Arc<PastCall<'v>>,
}

impl<'v> Seen<'v> {
    /// `tool` is the tool's own name, unless the expression spells out its prefix.
    fn boxed(call: &Arc<PastCall<'v>>, reader: &Expression) -> Box<dyn Val + 'v> {
        let own = call.name.own();
        let is_spelt = |name: &&str| {
            let prefix = name[..name.len() - own.len()].trim_end_matches('_');
            let is_prefix_spelt = prefix.contains("__") && reader.source.contains(prefix);
            is_prefix_spelt || reader.tools.iter().any(|tool| tool == name)
        };
        Box::new(Self {
            tool: call
                .name
                .all()
                .find(is_spelt)
                .unwrap_or(own)
                .to_owned()
                .into(),
            call: Arc::clone(call),
        })
    }
}

impl Val for Seen<'_> {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        static TYPE: Type = DYN_TYPE;
        &TYPE
    }

    fn as_indexer<'b, 'v>(&'b self) -> Option<&'b (dyn Indexer + 'v)>
    where
        Self: 'v,
    {
        Some(self)
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v>
    where
        Self: 'v,
    {
        Box::new(self.clone())
    }
}

impl Indexer for Seen<'_> {
    fn get<'b, 'v>(&'b self, name: &dyn Val) -> Result<CowVal<'b, 'v>, ExecutionError>
    where
        Self: 'v,
    {
        Ok(CowVal::Borrowed(
            match name.downcast_ref::<CelString>().map(CelString::inner) {
                Some("tool") => &self.tool,
                Some("args") => self.call.member(false)?,
                Some("result") => self.call.member(true)?,
                _ => return Err(refusal("a call has only `tool`, `args` and `result`")),
            },
        ))
    }

    fn steal<'v>(self: Box<Self>, name: &dyn Val) -> Result<Box<dyn Val + 'v>, ExecutionError>
    where
        Self: 'v,
    {
        self.get(name).map(CowVal::into_owned)
    }
}
