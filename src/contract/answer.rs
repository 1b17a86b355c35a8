//! Holds the value that somebody gives for an escalated field against the contract's rules.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::expression::Variables;
use super::{Contract, OnFail, path};
use crate::text::catalogue::ENGLISH;

impl Contract {
    /// What the first rule that the value breaks has to say. `arguments` are the held call's, if
    /// they are known. A rule that needs more than is known here is left to the gate.
    pub(crate) fn refusal(
        &self,
        field: &str,
        value: &Value,
        arguments: Option<Value>,
        now: Timestamp,
    ) -> Option<String> {
        let is_whole = arguments.is_some();
        let mut call = arguments.unwrap_or(json!({}));
        let place = field.split('.').try_fold(&mut call, |outer, name| {
            Some(outer.as_object_mut()?.entry(name).or_insert(json!({})))
        });
        *place.filter(|_| !field.is_empty() && !field.contains('['))? = value.clone();
        let today = now.to_zoned_datetime(TimeZone::UTC).date();
        let variables = Variables::new(&call, None, today, now);
        let broken = self.rules.iter().find(|rule| {
            let mut named = rule.check.arguments.iter();
            let is_own = |name: &String| path::is_within(name, field);
            named.clone().any(is_own)
                && (is_whole || named.all(is_own))
                && rule.on_fail != OnFail::Escalate
                && rule.check.context.is_empty()
                && matches!(rule.check.holds(&variables), Ok(false))
        })?;
        Some(match broken.say.get(ENGLISH) {
            Some(say) => say.to_owned(),
            None => format!("it breaks the contract's rule `{}`", broken.check.source),
        })
    }
}
