//! The third stage: from the places where a value stands to a finding, and what follows from it.
//!
//! `rule` names the findings, and `case` says which one applies. It draws on `occurrence` for the
//! places, and on `against` and `pick` for what speaks against a value or rivals it. `table` says
//! what follows. For the second look, `excerpts` picks what a model is shown, `claim` and `sum` check
//! what it answers, and `fixed_answer` stands in where there is none.

mod against;
mod attribution;
pub mod availability;
mod case;
mod claim;
mod excerpts;
mod fixed_answer;
pub mod inquiry;
mod occurrence;
mod pick;
mod rule;
mod sum;
mod table;

use std::collections::HashMap;

use serde_json::Value;

use crate::contract::infer::{Effect, Stake};
use crate::evidence::{Inquiry, Location};
pub(super) use against::is_negated;
pub(super) use attribution::Target;
use case::Case;
pub use claim::{Claim, How};
pub use rule::Rule;
use rule::Standing;
pub use table::Ruling;

/// What was found for one leaf of an argument.
#[derive(Clone)]
pub struct Finding {
    /// Such as `address.zip` or `items[1].sku`.
    pub path: String,
    pub rule: Rule,
    /// The words that gave the value, or that speak against it.
    pub location: Option<Location>,
    /// The call may do without the leaf.
    pub optional: bool,
    /// Which of its field's leaves it is about. A date with a time of day is two leaves with one path.
    pub leaf: usize,
    /// It is given, and so are others of its kind. This is only worked out for an action.
    pub is_pick: bool,
    stake: Stake,
    effect: Effect,
    /// For a doubted value: nobody gave it, by the second look's answer or by the fixed one.
    is_guess: bool,
}

impl Inquiry<'_> {
    /// One finding for each leaf of a field's value that needs a source.
    pub fn findings(&self, field: usize, value: &Value) -> Vec<Finding> {
        // A long list repeats its small values, such as a quantity of 1.
        let mut decided = HashMap::new();
        let leaves = self.leaves_of(field, value);
        let findings = leaves.iter().enumerate().map(|(leaf, argument)| {
            let key = (
                &argument.property.name,
                argument.kind,
                &argument.written,
                argument.optional,
            );
            let finding = decided
                .entry(key)
                .or_insert_with(|| Case::new(self, argument).finding());
            Finding {
                path: argument.path.clone(),
                leaf,
                ..finding.clone()
            }
        });
        findings.collect()
    }
}
