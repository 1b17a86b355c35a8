//! Where one blocking argument stands.

use serde_json::Value;

use super::Judge;
use crate::contract::{Blocker, SchemaError, SchemaErrorKind};
use crate::evidence::{Availability, Finding, Intent, Location, Ruling, intent};
use crate::gate::{Citation, wording};

pub enum Standing {
    Evidenced(Vec<Citation>),
    /// It goes ahead, labelled with this reason.
    Assumed {
        path: String,
        rule: &'static str,
        why: &'static str,
    },
    Miscopied(Finding),
    Broken(SchemaError),
    Undecided(Finding),
    Invented(Finding),
    /// Left out, null, blank or a placeholder.
    Lacking(Option<Finding>),
}

impl Standing {
    /// Which member speaks for an `any_of` group: the lowest.
    pub fn rank(&self) -> u8 {
        match self {
            Self::Evidenced(_) => 0,
            Self::Assumed { .. } => 1,
            Self::Miscopied(_) => 2,
            Self::Broken(_) => 3,
            Self::Undecided(_) => 4,
            Self::Invented(_) => 5,
            Self::Lacking(_) => 6,
        }
    }

    pub fn will_do(&self) -> bool {
        matches!(self, Self::Evidenced(_) | Self::Assumed { .. })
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
    clauses().count() > 1 && clauses().any(|clause| intent(clause) == Intent::Declines)
}

impl Judge<'_, '_> {
    pub(super) fn standing(&self, blocker: &Blocker, at: usize) -> Standing {
        let field = &self.task.contract.fields[at];
        let Some(value) = self.arguments.get(&field.name) else {
            return Standing::Lacking(None);
        };
        let provenance = self.provenance(blocker, at, value);
        let in_schema = self.errors.iter();
        let in_schema = in_schema.filter(|error| error.member.as_ref() == Some(&field.name));
        let in_constraint = self.task.constraint_errors(at, &self.parsed[&field.name]);
        let worst = in_schema
            .cloned()
            .chain(in_constraint)
            .max_by_key(|b| b.kind);
        match (provenance, worst) {
            (Standing::Evidenced(_), Some(error)) => Standing::Broken(error),
            // Nobody is known to have said it, so its form is the model's doing.
            (Standing::Assumed { .. } | Standing::Undecided(_), Some(error)) => {
                match self.inquiry.availability(at) {
                    Availability::Nothing if error.kind == SchemaErrorKind::Value => {
                        Standing::Lacking(None)
                    }
                    _ => Standing::Broken(SchemaError {
                        kind: error.kind.max(SchemaErrorKind::Spelling),
                        ..error
                    }),
                }
            }
            (provenance, _) => provenance,
        }
    }

    fn provenance(&self, blocker: &Blocker, at: usize, value: &Value) -> Standing {
        let contract = &self.task.contract;
        let field = &contract.fields[at];
        let answer = self
            .scene
            .owner_answer(self.task, &contract.lead(blocker).name);
        if let Some(answer) = answer
            && self.scene.gives(&answer.text, self.task, at, value)
            && !refuses(&answer.text)
        {
            let whole = self.cite(&field.name, &field.name, "escalation_answer", None);
            let (words, end) = (answer.text.clone(), answer.text.len());
            return Standing::Evidenced(vec![Citation {
                words,
                end,
                ..whole
            }]);
        }
        let findings = self.inquiry.findings(at, value);
        // The first of the worst speaks for the field.
        let worst = findings.iter().rev().max_by_key(|f| {
            (
                f.rule.ruling > Ruling::Assumed && !f.optional,
                f.rule.ruling,
            )
        });
        let standing = match worst.cloned().map(|worst| (worst.rule.ruling, worst)) {
            None | Some((Ruling::Given, _)) => {
                let cited = findings.iter().filter(|finding| finding.location.is_some());
                let cite =
                    |f: &Finding| self.cite(&field.name, &f.path, f.rule.name, f.location.as_ref());
                return Standing::Evidenced(cited.map(cite).collect());
            }
            Some((Ruling::Assumed, Finding { path, rule, .. })) if !field.strict => {
                Standing::Assumed {
                    path,
                    rule: rule.name,
                    why: rule.why,
                }
            }
            Some((Ruling::Assumed, finding)) => match self.answer_to_check(&field.name, value) {
                Some((message, Intent::Agrees)) => {
                    let bytes = 0..self.scene.messages[message].text.len();
                    let reply = Location { message, bytes };
                    return Standing::Evidenced(vec![self.cite(
                        &field.name,
                        &field.name,
                        "confirmed",
                        Some(&reply),
                    )]);
                }
                Some((_, Intent::Declines)) => return Standing::Invented(finding),
                _ => Standing::Undecided(finding),
            },
            Some((Ruling::Miscopied, finding)) => Standing::Miscopied(finding),
            Some((_, finding)) if finding.rule.name == "placeholder" => {
                Standing::Lacking(Some(finding))
            }
            Some((_, finding)) => Standing::Invented(finding),
        };
        if field.default.as_ref() == Some(value)
            && self.scene.due_default(self.task, blocker).is_some()
        {
            let (path, why) = (
                field.name.clone(),
                "the contract's default, used after asking",
            );
            return Standing::Assumed {
                path,
                rule: "contract_default",
                why,
            };
        }
        standing
    }

    fn cite(&self, field: &str, path: &str, rule: &'static str, at: Option<&Location>) -> Citation {
        let bytes = at.map_or(0..0, |at| at.bytes.clone());
        Citation {
            field: field.to_owned(),
            message: at.map(|at| at.message),
            words: at.map_or("", |at| self.scene.words_at(at)).to_owned(),
            call: self.call,
            path: path.to_owned(),
            rule,
            start: bytes.start,
            end: bytes.end,
        }
    }

    /// How the person took the latest yes-or-no question about this very value.
    fn answer_to_check(&self, field: &str, value: &Value) -> Option<(usize, Intent)> {
        let (thread, text) = (&self.scene.thread, wording::check(field, value));
        let current = thread.current(self.task.name());
        let check = current
            .into_iter()
            .rfind(|question| wording::reads_the_same(&question.text, &text))?;
        Some((thread.reply_to(check.message)?.0, thread.intent_on(check)?))
    }
}
