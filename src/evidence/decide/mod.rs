//! The third stage: from the places where a value stands to a finding.
//!
//! `table` lists the rules in order, and the first that applies decides. `case` and
//! `occurrence` gather what they look at, and most other files hold the tests of a few related
//! rules. For the second look, `excerpt` picks what a model is shown, and `claim` and `sum` check
//! what it answers.

mod attribution;
mod case;
mod choice;
mod claim;
mod computed;
mod correction;
mod excerpt;
mod occurrence;
mod offer;
mod paraphrase;
mod record;
mod sum;
mod table;

use std::collections::HashMap;

use serde_json::Value;

use super::{Inquiry, Location};
pub(super) use attribution::{Target, candidates};
use case::{Applies, Case};
pub use claim::{Claim, How, Review};
pub(super) use correction::is_ruled_out;
pub(super) use table::RULES;
pub use table::Rule;

/// What a rule says of a value, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ruling {
    Given,
    /// It goes ahead with a label, or under a written contract brings a yes-or-no question.
    Assumed,
    /// The model tries again before anybody is asked.
    Miscopied,
    /// A stop that a reader who understands the conversation might lift.
    Open,
    /// A stop that no reading of the conversation could lift.
    Final,
}

/// The ruling on one leaf of an argument.
#[derive(Clone)]
pub struct Finding {
    /// Such as `address.zip` or `items[1].sku`.
    pub path: String,
    pub rule: &'static Rule,
    /// The words that gave the value, or that speak against it.
    pub location: Option<Location>,
    /// The leaf may be left out of its object.
    pub optional: bool,
    /// Which of its field's leaves it is about. A date with a time of day is two leaves with one path.
    pub leaf: usize,
}

impl Inquiry<'_> {
    /// One finding for each leaf of a field's value that needs a source.
    pub fn findings(&self, field: usize, value: &Value) -> Vec<Finding> {
        let mut findings: Vec<Finding> = Vec::new();
        // A long list repeats its small values, such as a quantity of 1.
        let mut decided = HashMap::new();
        for (leaf, argument) in self.leaves_of(field, value).iter().enumerate() {
            let key = (
                argument.property.name.clone(),
                argument.kind,
                argument.written.to_string(),
            );
            let decide = || {
                let case = Case::new(self, argument);
                RULES.iter().find_map(|rule| match (rule.test)(&case) {
                    Applies::No => None,
                    Applies::Yes => Some((rule, None)),
                    Applies::At(location) => Some((rule, Some(location))),
                })
            };
            let Some((rule, location)) = decided.entry(key).or_insert_with(decide).clone() else {
                continue;
            };
            let (path, optional) = (argument.path.clone(), argument.optional);
            findings.push(Finding {
                path,
                rule,
                location,
                optional,
                leaf,
            });
        }
        findings
    }
}
