//! How much harm a guess in a field does, as far as the field shows that before it has a value.

use super::clues::Clues;
use super::{Effect, Kind, Property};
use crate::text::{Measure, lexicon};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stake {
    /// A text, a path or a setting that the agent writes itself. It needs no source.
    Own,
    /// What the person wants, such as a name, a category or a flag.
    Preference,
    /// An identifier, recipient, link, quantity, date, time or place.
    Fact,
}

/// What a field that is named for no fact holds. Only its own name says so, and never a
/// description or the tool's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Prose or a query.
    Text,
    /// A text where the call makes the thing, and else the name of one that exists.
    Title,
    /// Code, a command or a path.
    Technical,
    /// Paging, order or layout.
    Setting,
    Other,
}

/// What a call is for.
#[derive(Clone, Copy, Debug)]
pub struct Purpose {
    pub effect: Effect,
    /// It carries code or a path, so all but its facts are the agent's settings.
    pub is_technical: bool,
    /// It is one of an agent harness's own tools, which count as technical too.
    pub is_built_in: bool,
    pub makes: bool,
}

impl Content {
    pub(super) fn infer(clues: &Clues) -> Self {
        let mut nouns = clues.name.iter().rev().filter(|word| *word != "name");
        let last = nouns.next().map_or("", String::as_str);
        let is = |list: &crate::text::Lexicon| {
            let is_listed = |word: &str| list.has(word) || list.has(word.trim_end_matches('s'));
            is_listed(clues.head()) || is_listed(last)
        };
        match Kind::of_name(clues) {
            Some(kind) if kind.is_fact() => Self::Other,
            _ if is(lexicon!("technical")) => Self::Technical,
            _ if is(lexicon!("texts")) => Self::Text,
            _ if clues.head() == "title" => Self::Title,
            _ if clues.named(lexicon!("settings")) => Self::Setting,
            _ => Self::Other,
        }
    }
}

impl Property {
    /// For a list or an object, the highest of what it holds.
    pub fn stake(&self, purpose: Purpose) -> Stake {
        let inner = self.item.as_deref().into_iter().chain(&self.members);
        if let Some(highest) = inner.map(|inner| inner.stake(purpose)).max() {
            return highest;
        }
        let is_action = purpose.effect == Effect::Action;
        let is_number = self.kind == Kind::Number;
        let is_money = |property: &Self| is_number && property.unit.measure == Measure::Money;
        match self.content {
            // A harness describes its settings in words such as "budget".
            _ if purpose.is_built_in && is_number && !is_money(&Self::of_key(&self.name)) => {
                Stake::Own
            }
            _ if self.kind.is_fact() || is_money(self) => Stake::Fact,
            _ if purpose.is_technical || self.kind == Kind::Object => Stake::Own,
            _ if is_number && is_action && self.choices.is_empty() => Stake::Fact,
            Content::Setting if !is_action => Stake::Own,
            Content::Text | Content::Technical => Stake::Own,
            Content::Title if purpose.makes => Stake::Own,
            _ => Stake::Preference,
        }
    }
}
