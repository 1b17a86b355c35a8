//! A contract's own question for a field, with its record.

use std::time::Duration;

use serde_json::{Map, Value, json};

use super::{Blocker, Contract, Field, Pending};
use crate::text::catalogue::{Catalogue, ENGLISH};
use crate::text::in_words;

/// One question for the person.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clarification {
    /// The text to show.
    pub question: String,
    /// None for a model's question that belongs to no field of a contract.
    pub pending: Option<Pending>,
    /// The JSON Schema of a good answer.
    pub response_schema: Value,
}

impl Contract {
    /// The question for the first of `missing` that blocks the task, in the order given.
    /// None means proceed: draft fields are never asked for.
    ///
    /// ```
    /// let contract = clarigate::Contract::from_json(
    ///     r#"{"task": "rebook_order", "required": ["order_id", "new_date"], "optional": ["note"]}"#,
    /// )?;
    /// let first = contract.clarification(["note", "new_date", "order_id"]);
    /// assert_eq!(first.map(|c| c.question).as_deref(), Some("What new date should I use?"));
    /// assert_eq!(contract.clarification(["note"]), None);
    /// # Ok::<(), clarigate::LoadError>(())
    /// ```
    pub fn clarification(
        &self,
        missing: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Option<Clarification> {
        let mut missing = missing.into_iter();
        let blocker = missing.find_map(|name| self.blocker_of(name.as_ref()))?;
        let schema_of = |at: usize| {
            let constraint = self.fields[at].constraint.as_ref();
            constraint.map_or(json!({"type": "string"}), |c| c.source.clone())
        };
        Some(Clarification {
            question: self.question(blocker),
            pending: Some(self.pending(blocker)),
            response_schema: self.response_schema(blocker, schema_of),
        })
    }

    /// "new date", or "order number or email".
    pub(crate) fn in_words(&self, blocker: &Blocker) -> String {
        let label = |f: &Field| {
            f.label
                .get(ENGLISH)
                .map_or_else(|| in_words(&f.name), str::to_owned)
        };
        let names: Vec<_> = self.members(blocker).map(label).collect();
        names.join(" or ")
    }

    fn question(&self, blocker: &Blocker) -> String {
        let written = self.members(blocker).find_map(|f| f.question.get(ENGLISH));
        let template =
            || Catalogue::default().say(ENGLISH, "ask", &[("field", &self.in_words(blocker))]);
        written.map_or_else(template, str::to_owned)
    }

    pub(crate) fn pending(&self, blocker: &Blocker) -> Pending {
        let (lead, words) = (self.lead(blocker), self.in_words(blocker));
        let why = || format!("{} cannot go ahead without {}", self.task, lead.name);
        self.record(&lead.name, lead.why.clone().unwrap_or_else(why), &words)
            .owned_by(&lead.owner)
    }

    /// A confirmation is about the whole call, so it stands under the task's name.
    pub(crate) fn pending_confirmation(&self) -> Pending {
        let why = match &self.reversible_until {
            Some(point) => format!("{} can be undone only until {point}", self.task),
            None => format!("{} needs a yes before it goes ahead", self.task),
        };
        self.record(&self.task, why, "confirmation")
    }

    fn record(&self, field: &str, why_blocking: String, awaited: &str) -> Pending {
        let window = span_in_words(self.silence_window);
        Pending {
            asked_field: field.to_owned(),
            why_blocking,
            on_silence: "the agent halts and changes nothing".to_owned(),
            owner: super::model::REQUESTER.to_owned(),
            stop_condition: format!("no {awaited} within {window}"),
        }
    }

    /// A field's own schema; for a group, an object in which any one member will do.
    pub(super) fn response_schema(
        &self,
        blocker: &Blocker,
        schema_of: impl Fn(usize) -> Value,
    ) -> Value {
        if let [only] = blocker.members[..] {
            return schema_of(only);
        }
        let members = blocker.members.iter();
        let member = |&at: &usize| (self.fields[at].name.clone(), schema_of(at));
        let properties: Map<_, _> = members.map(member).collect();
        let one_of: Vec<_> = properties
            .keys()
            .map(|n| json!({"required": [n]}))
            .collect();
        json!({"type": "object", "properties": properties, "anyOf": one_of})
    }
}

impl Pending {
    fn owned_by(self, owner: &str) -> Self {
        let owner = owner.to_owned();
        Self { owner, ..self }
    }
}

fn span_in_words(span: Duration) -> String {
    const UNITS: [(u128, &str); 4] = [
        (86_400_000, "day"),
        (3_600_000, "hour"),
        (60_000, "minute"),
        (1_000, "second"),
    ];
    let millis = span.as_millis();
    let whole = UNITS
        .into_iter()
        .find(|(size, _)| millis.is_multiple_of(*size));
    let (size, unit) = whole.unwrap_or((1, "millisecond"));
    let count = millis / size;
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}
