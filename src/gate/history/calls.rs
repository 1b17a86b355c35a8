//! The earlier calls of a history, as a contract's conditions see them.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use wildmatch::WildMatch;

use super::History;
use crate::contract::PastCall;
use crate::evidence::CallOutcome;
use crate::wire::{CLARIFY, Call, Part};

/// What the library sends for a call that has no result, since providers want one. It is no success.
pub const NO_RESULT: &str = "The call was handed to the application.";

pub struct Made<'a> {
    pub call: Arc<PastCall<'a>>,
    result: Option<Part<'a>>,
    outcome: OnceLock<CallOutcome>,
}

impl Made<'_> {
    /// A call without a result may have run.
    fn outcome(&self) -> CallOutcome {
        let read = || (self.result.as_ref()).map_or(CallOutcome::Unknown, CallOutcome::of_result);
        *self.outcome.get_or_init(read)
    }

    pub fn has_failed(&self) -> bool {
        self.outcome() == CallOutcome::Failed
    }
}

/// They are gathered when a condition first needs them, once for all the calls of a reply.
pub struct EarlierCalls<'a> {
    history: &'a History<'a>,
    calls: OnceLock<Vec<Made<'a>>>,
}

impl<'a> EarlierCalls<'a> {
    pub fn of(history: &'a History<'a>) -> Self {
        let calls = OnceLock::new();
        Self { history, calls }
    }

    /// Oldest first.
    pub fn all(&self) -> &[Made<'a>] {
        self.calls.get_or_init(|| {
            let results = self.history.messages.iter().filter(|part| part.is_result);
            let results: HashMap<*const Call, _> = results
                .filter(|part| part.text != NO_RESULT)
                .filter_map(|part| Some((std::ptr::from_ref(part.call?), *part)))
                .collect();
            let made = |call: &'a Call| {
                let result = results.get(&std::ptr::from_ref(call)).copied();
                let (name, arguments) = self.history.plan.target(call);
                Made {
                    call: PastCall::new(name, arguments, result.map(|part| part.text)).into(),
                    result,
                    outcome: OnceLock::new(),
                }
            };
            let calls = self.history.messages.iter().flat_map(|part| part.calls);
            calls
                .filter(|call| call.name != CLARIFY)
                .map(made)
                .collect()
        })
    }

    /// The calls of a tool that succeeded, newest first, each with its result.
    pub fn successes<'h>(
        &'h self,
        tool: &'h WildMatch,
    ) -> impl Iterator<Item = (&'h Arc<PastCall<'a>>, &'a str)> {
        let all = self.all().iter().rev();
        all.filter(|made| made.call.name.matches(tool) && made.outcome() == CallOutcome::Succeeded)
            .filter_map(|made| Some((&made.call, made.call.result?)))
    }
}
