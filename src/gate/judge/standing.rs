//! Where one blocking argument stands.

use serde_json::Value;

use super::Judge;
use crate::contract::{Blocker, Breach, BreachKind};
use crate::evidence::{Finding, Given, Stance, is_placeholder, stance};
use crate::gate::{Citation, wording};

pub enum Standing {
    Evidenced(Vec<Citation>),
    /// It goes ahead, labelled with this reason.
    Assumed(String),
    /// A near miss of these words.
    Miscopied(String),
    Broken(Breach),
    Undecided(String),
    Invented(String),
    /// Left out, null, blank or a placeholder.
    Lacking,
}

impl Standing {
    /// Which member speaks for an `any_of` group: the lowest.
    pub fn rank(&self) -> u8 {
        match self {
            Self::Evidenced(_) => 0,
            Self::Assumed(_) => 1,
            Self::Miscopied(_) => 2,
            Self::Broken(_) => 3,
            Self::Undecided(_) => 4,
            Self::Invented(_) => 5,
            Self::Lacking => 6,
        }
    }

    pub fn will_do(&self) -> bool {
        matches!(self, Self::Evidenced(_) | Self::Assumed(_))
    }
}

pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        _ => false,
    }
}

/// "No, 15 percent is too much" names a value without granting it. A bare no is an answer.
fn refuses(answer: &str) -> bool {
    let clauses = || {
        answer
            .split([',', '.', ';', '!'])
            .filter(|clause| !clause.trim().is_empty())
    };
    clauses().count() > 1 && clauses().any(|clause| stance(clause) == Stance::Declines)
}

impl Judge<'_, '_> {
    pub(super) fn standing(&self, blocker: &Blocker, at: usize) -> Standing {
        let field = &self.task.contract.fields[at];
        let Some(value) = self.arguments.get(&field.name) else {
            return Standing::Lacking;
        };
        let provenance = self.provenance(blocker, at, value);
        let in_schema = self.breaches.iter();
        let in_schema = in_schema.filter(|breach| breach.member.as_ref() == Some(&field.name));
        let in_constraint = self.task.constraint_breaches(at, &self.parsed[&field.name]);
        let worst = in_schema
            .cloned()
            .chain(in_constraint)
            .max_by_key(|b| b.kind);
        match (provenance, worst) {
            (Standing::Evidenced(_), Some(breach)) => Standing::Broken(breach),
            // Nobody is known to have said it, so its form is the model's doing.
            (Standing::Assumed(_) | Standing::Undecided(_), Some(breach)) => {
                match self.inquiry.given(at) {
                    Given::Nothing => Standing::Invented(breach.detail),
                    _ => Standing::Broken(Breach {
                        kind: breach.kind.max(BreachKind::Spelling),
                        ..breach
                    }),
                }
            }
            (provenance, _) => provenance,
        }
    }

    fn provenance(&self, blocker: &Blocker, at: usize, value: &Value) -> Standing {
        let contract = &self.task.contract;
        let name = &contract.fields[at].name;
        let cite = |message, words| Citation {
            field: name.clone(),
            message,
            words,
        };
        if !contract.written && self.task.properties[at].default() == Some(value) {
            return Standing::Evidenced(Vec::new());
        }
        if let Some(answer) = self
            .scene
            .owner_answer(self.task, &contract.lead(blocker).name)
            && let Finding::Found(_) = self.scene.find_in(&answer.text, self.task, at, value)
            && !is_blank(value)
            && !refuses(&answer.text)
        {
            return Standing::Evidenced(vec![cite(None, answer.text.clone())]);
        }
        let finding = (!is_blank(value)).then(|| self.inquiry.find(at, value));
        let standing = match finding {
            Some(Finding::Found(quotes)) if !quotes.is_empty() || !contract.written => {
                let quotes = quotes.into_iter();
                return Standing::Evidenced(
                    quotes.map(|q| cite(Some(q.message), q.words)).collect(),
                );
            }
            None => Standing::Lacking,
            Some(_) if is_placeholder(value) => Standing::Lacking,
            Some(Finding::Found(_)) => {
                Standing::Undecided("nobody is known to have said it".into())
            }
            Some(Finding::Undecided(why)) if !contract.written => Standing::Assumed(why),
            Some(Finding::Undecided(why)) => Standing::Undecided(why),
            Some(Finding::Absent(why)) => Standing::Invented(why),
            Some(Finding::Miscopied(quote)) => Standing::Miscopied(quote.words),
        };
        if let Standing::Undecided(why) = &standing {
            match self.answer_to_check(name, value) {
                Some((reply, Stance::Agrees)) => {
                    let words = self.scene.messages[reply].text.clone();
                    return Standing::Evidenced(vec![cite(Some(reply), words)]);
                }
                Some((_, Stance::Declines)) => return Standing::Invented(why.clone()),
                _ => {}
            }
        }
        let is_default = contract.fields[at].default.as_ref() == Some(value);
        if is_default && self.scene.due_default(self.task, blocker).is_some() {
            return Standing::Assumed("the contract's default, used after asking".into());
        }
        standing
    }

    /// How the person took the latest yes-or-no question about this very value.
    fn answer_to_check(&self, field: &str, value: &Value) -> Option<(usize, Stance)> {
        let (thread, text) = (&self.scene.thread, wording::check(field, value));
        let current = thread.current(self.task.name());
        let check = current
            .into_iter()
            .rfind(|question| wording::reads_the_same(&question.text, &text))?;
        Some((thread.reply_to(check.message)?.0, thread.stance_on(check)?))
    }
}
