//! Keeps the gate's prompt and tool the same through a conversation. A change would spoil the
//! provider's prompt cache, and at Anthropic the model's earlier thinking too.

use super::Driver;
use crate::wire::{Amendment, Api, CLARIFY, ToolChoice};

impl Driver<'_> {
    /// Leaves tools that were declared late out of the prompt. Their calls are still judged.
    pub(super) fn steady(&self, amendment: &Amendment) -> Amendment {
        let mut steady = amendment.clone();
        let Some(first) = self.first_plan.filter(|_| amendment.prompt.is_some()) else {
            return steady;
        };
        let additions = first.additions(self.default_mode);
        steady.prompt.clone_from(&additions.prompt);
        if !amendment.forced {
            let has_own = self
                .plan
                .offered(&ToolChoice::default())
                .any(|tool| tool == CLARIFY);
            steady.clarify = additions.clarify.clone().filter(|_| !has_own);
        }
        steady
    }

    /// For a turn in which no task may be called, as with `tool_choice` on `none`. Only the
    /// Messages API needs the additions even then.
    pub(super) fn without_task(&self) -> Amendment {
        if self.api != Api::Messages {
            return Amendment::default();
        }
        let additions = self.plan.additions(self.default_mode);
        Amendment {
            prompt: additions.prompt.clone(),
            clarify: additions.clarify.clone(),
            ..Amendment::default()
        }
    }
}
