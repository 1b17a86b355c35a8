//! The gate's behaviour as a client sees it, streamed and not.

mod actions;
mod airline;
mod asking;
mod business_rules;
mod clients;
mod guard;
mod harnesses;
mod limits_on_asking;
mod long_conversations;
mod mending;
mod policy;
mod repair;
mod request_forms;
mod second_look;
mod streams;

use serde_json::{Value, json};

const BOTH: [bool; 2] = [false, true];

/// What a model makes of "Rebook order A-1182", with a date that nobody gave.
fn rebooking() -> Value {
    json!({"order_id": "A-1182", "new_date": "2027-01-15"})
}

const NO_DATE: &str = "Rebook order A-1182";
const WITH_DATE: &str = "Rebook order A-1182 for 2027-01-15.";
const DATE_TEMPLATE: &str = "What new date should I use?";
