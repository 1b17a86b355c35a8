//! The one table: what follows from a finding, under an inferred contract.

use super::{Finding, Rule, Standing};
use crate::contract::infer::{Effect, Stake};

/// What happens to a value, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ruling {
    Given,
    /// It goes ahead with a label, or under a written contract brings a yes-or-no question.
    Assumed,
    /// It goes ahead once the person has said yes to it.
    ReadBack,
    /// The model tries again before anybody is asked.
    Miscopied,
    /// A stop that a reader who understands the conversation might lift.
    Open,
    /// A stop that no reading of the conversation could lift.
    Final,
}

impl Finding {
    pub fn ruling(&self) -> Ruling {
        match (self.rule.standing(), self.effect) {
            (Standing::Given, _) => Ruling::Given,
            (Standing::Invented, _) if self.rule == Rule::Miscopied => Ruling::Miscopied,
            (Standing::Invented, _) => Ruling::Final,
            _ if self.rule == Rule::Guessed => Ruling::Open,
            _ if self.is_spared() => Ruling::Assumed,
            _ if self.is_guess => Ruling::Open,
            (_, Effect::Action) if self.stake == Stake::Fact => Ruling::ReadBack,
            _ => Ruling::Assumed,
        }
    }

    /// Whether what happens to it depends on the second look's answer.
    pub fn is_doubted(&self) -> bool {
        matches!(self.rule.standing(), Standing::Doubted | Standing::Opposed) && !self.is_spared()
    }

    /// An optional value of a look-up is not worth a look.
    fn is_spared(&self) -> bool {
        self.effect == Effect::Read && self.optional
    }
}
