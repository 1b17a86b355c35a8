//! How much harm a guess does. Without a written contract, that decides what blocks.

use super::Kind;
use super::clues::Clues;
use crate::text::{Measure, Text, lexicon};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stake {
    /// A text, setting or counter that the agent writes itself. It is never checked.
    Own,
    /// What the person wants, such as a count, a name or a category. It blocks where it is required.
    Preference,
    /// An identifier, recipient, amount, date or place. It blocks wherever the model fills it.
    Fact,
}

impl Stake {
    pub(super) fn infer(clues: &Clues, kind: Kind, measure: Measure) -> Self {
        let (purpose, head) = (clues.purpose, clues.head());
        let is_path = clues.named(lexicon!("paths"))
            || clues.subject().any(|word| lexicon!("paths").has(word));
        match kind {
            _ if clues.named(lexicon!("own_records")) => Self::Own,
            Kind::Identifier
                if lexicon!("own_identifiers")
                    .occurs_in(&Text::new(&clues.description.join(" "))) =>
            {
                Self::Own
            }
            Kind::Identifier if head == "code" && is_program(clues) => Self::Own,
            // What the tool is for never turns the check of these off.
            Kind::Identifier | Kind::Email | Kind::Phone => Self::Fact,
            Kind::Number if measure == Measure::Money => Self::Fact,
            _ if purpose.reports => Self::Own,
            Kind::Place if is_path || purpose.technical => Self::Own,
            Kind::Url | Kind::Person | Kind::Place => Self::Fact,
            Kind::Date | Kind::Time | Kind::DateTime => Self::Fact,
            Kind::List => Self::Preference,
            Kind::Object if !lexicon!("settings").has(head) => Self::Preference,
            _ if purpose.technical || is_setting(clues, kind) => Self::Own,
            Kind::Choice if lexicon!("texts").has(head) => Self::Own,
            Kind::Name if is_path || is_text(clues) => Self::Own,
            _ => Self::Preference,
        }
    }
}

fn is_program(clues: &Clues) -> bool {
    let is_unexplained = clues.name.len() == 1 && clues.description.is_empty();
    clues.name.len() == 1 && clues.purpose.technical
        || clues.described(lexicon!("programs"))
        || is_unexplained && clues.purpose.runs_code && !clues.purpose.reads
}

fn is_setting(clues: &Clues, kind: Kind) -> bool {
    let settings = lexicon!("settings");
    let mut words = clues.name.iter().filter(|word| *word != "name");
    match kind {
        Kind::Number => clues.named(settings) || clues.named(lexicon!("texts")),
        _ => words.next_back().is_some_and(|word| settings.has(word)),
    }
}

fn is_text(clues: &Clues) -> bool {
    let (head, texts) = (clues.head(), lexicon!("texts"));
    texts.has(head)
        || clues.name.last().is_some_and(|word| texts.has(word))
        || clues.purpose.creates && lexicon!("titles").has(head)
        || head != "name" && clues.subject().any(|word| texts.has(word))
}
