//! An agent's conversation that grows by one step with each request, as real agents' do.

use serde_json::{Value, json};

use crate::shop::{CHAT, item};

pub const TOOLS: usize = 40;
/// After this many steps the next conversation begins.
const STEPS: usize = 30;
const POLICY_PARAGRAPHS: usize = 40;

#[derive(Default)]
pub struct AgentRun {
    /// The messages so far as JSON, without the array's brackets.
    messages: String,
    steps: usize,
}

impl AgentRun {
    /// Adds a look-up whose result holds the order `A-{number}`, and returns the whole history.
    pub fn step(&mut self, number: u64) -> &str {
        if self.steps.is_multiple_of(STEPS) {
            self.messages = json!({"role": "system", "content": policy()}).to_string();
            let wish =
                format!("I am customer C-{number}. Rebook my open orders for 15 January 2027.");
            self.push(json!({"role": "user", "content": wish}));
        } else if self.steps.is_multiple_of(3) {
            let at = self.steps % 2 * 2;
            for (role, text) in [("assistant", CHAT[at + 1]), ("user", CHAT[at + 2])] {
                self.push(json!({"role": role, "content": format!("{text} (note {number})")}));
            }
        }
        self.steps += 1;
        let (id, arguments) = (format!("call_{number}"), json!({"page": self.steps}));
        let function = json!({"name": "list_orders", "arguments": arguments.to_string()});
        let call = json!({"id": id, "type": "function", "function": function});
        self.push(json!({"role": "assistant", "content": null, "tool_calls": [call]}));
        self.push(
            json!({"role": "tool", "tool_call_id": id, "content": order(number).to_string()}),
        );
        &self.messages
    }

    fn push(&mut self, message: Value) {
        self.messages.extend([",", &message.to_string()]);
    }
}

fn policy() -> String {
    let paragraph = |at| {
        format!(
            "{at}. Confirm who the customer is before you change an order. Offer a refund only within \
             30 days of delivery, and hand anything else over to a colleague.\n"
        )
    };
    (1..=POLICY_PARAGRAPHS).map(paragraph).collect()
}

/// About a kilobyte.
fn order(number: u64) -> Value {
    let line = |at: usize| {
        json!({
            "item_id": item(at + number as usize % 1000),
            "name": "Oak wall shelf",
            "price": 19.5 + at as f64,
            "options": {"colour": "natural", "width": "80 cm"},
        })
    };
    json!({
        "order_id": format!("A-{number}"),
        "status": "pending",
        "placed_at": "2026-11-03T09:41:00Z",
        "address": {"street": "14 Mill Lane", "city": "Leeds", "postcode": "LS1 4AB"},
        "items": (0..7).map(line).collect::<Vec<_>>(),
    })
}
