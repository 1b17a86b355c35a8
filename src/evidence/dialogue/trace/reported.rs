//! A value in a tool's result or the system prompt.

use super::*;

/// How many of the person's newest parts can overrule a later result.
const RECENT_WISHES: usize = 4;

impl Walk<'_> {
    pub(super) fn reported(
        &mut self,
        message: usize,
        role: Role,
        reading: &Reading,
        sight: &Sight,
    ) -> Option<Trail> {
        // Results and prompts are full of small numbers, and prompts list every allowed value.
        let is_chance = match self.sought.shape {
            // Unless the field is as plain as a list of scores or a calculator's operand.
            Shape::Number(_, unit) if role == Role::Tool && unit.measure == Measure::Unknown => {
                false
            }
            Shape::Number(number, _) => {
                sight.tie != Tie::Own
                    && number.fract() == 0.0
                    && number.abs() < 10.0
                    && reading.passage.text.len() > 8
            }
            Shape::Identifier => {
                sight.tie != Tie::Own && self.sought.written.len() < 2 && role == Role::System
            }
            Shape::Choice(_) => {
                role == Role::System
                    && sight.tie != Tie::Own
                    && reading
                        .alternatives()
                        .iter()
                        .any(|other| other.start.abs_diff(sight.span.start) < 6)
            }
            Shape::Flag(..) if role == Role::System => {
                return self.weigh(
                    reading,
                    &Sight {
                        fit: Fit::Likely,
                        ..sight.clone()
                    },
                );
            }
            _ => false,
        };
        if is_chance || role == Role::Tool && self.is_echo(message) {
            return None;
        }
        if role == Role::Tool && self.was_left_out(message) {
            return Some(self.stop(Trail::Refused));
        }
        self.weigh(reading, sight)
    }

    /// "Cancel all except B-7" stands when a result then lists B-7.
    fn was_left_out(&self, result: usize) -> bool {
        let conversation = self.field.conversation;
        let said = conversation.recent(|role| role == Role::User);
        let widens = |text| phrases!("too, also, as well, after all").occur_in(text);
        !self.field.property.purpose.reads
            && said
                .take(RECENT_WISHES)
                .find_map(|(at, passage)| {
                    let text = &passage.text;
                    let named = (at < result && may_leave_out(text, 0..text.len()))
                        .then(|| Reading::new(self.field, self.sought, at, passage))
                        .and_then(|reading| reading.leaves_it_out())
                        .map(|is_left_out| is_left_out && !self.is_released(at, passage));
                    let is_mended = || {
                        passage.replaces()
                            || widens(text)
                            || self.sought.is_spelt_in(&text.raw.to_ascii_lowercase())
                    };
                    named.or_else(|| is_mended().then_some(false))
                })
                .unwrap_or(false)
    }

    /// The model had the value before this result gave it back.
    fn is_echo(&self, result: usize) -> bool {
        let conversation = self.field.conversation;
        let uses_it = |at: &usize| {
            !conversation.messages[*at].calls.is_empty()
                && self.sought.is_spelt_in(conversation.arguments(*at))
        };
        if self.sought.written.len() < 4 || self.sought.kind == Kind::Boolean {
            // So short a value turns up by chance in other calls.
            return (0..result)
                .rev()
                .take(64)
                .find(|at| conversation.messages[*at].role == Role::Assistant)
                .is_some_and(|call| uses_it(&call));
        }
        self.first_call
            .get_or_init(|| (0..conversation.messages.len()).find(uses_it))
            .is_some_and(|call| call < result)
    }
}
