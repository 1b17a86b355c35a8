//! The status of one blocking argument: evidenced, assumed, or what is wrong with it.

use serde_json::Value;

use super::Objection;
use crate::contract::{Blocker, SchemaError, SchemaErrorKind, SecondLook, Task, path};
use crate::evidence::{Availability, Claim, Finding, How, Inquiry, Intent, Location, Rule, Ruling};
use crate::gate::question::wording::{Wording, reads_the_same};
use crate::gate::verdict::CheckedClaim;
use crate::gate::{Binding, Citation, Decision, QuestionKind, TurnContext};

/// The most values of one call, for each setting, that a second look is asked about.
const MAX_DOUBTS: usize = 12;

pub enum Status {
    Evidenced(Vec<Citation>),
    /// These parts go ahead with a label, or once they have been read back. The citations are for the others.
    Assumed(Vec<Finding>, Vec<Citation>),
    /// It is the contract's default, and has been asked for often enough.
    Default,
    Miscopied(Finding),
    Broken(SchemaError),
    /// It is likely, and the contract wants a yes.
    Undecided(Finding),
    Invented(Finding),
    /// It is left out, null, blank or a placeholder. The path says which part, if not all of it.
    Lacking(Option<Finding>, Option<String>),
}

impl Status {
    /// Which member speaks for an `any_of` group: the lowest.
    pub fn rank(&self) -> u8 {
        match self {
            Self::Evidenced(_) => 0,
            Self::Assumed(..) | Self::Default => 1,
            Self::Miscopied(_) => 2,
            Self::Broken(_) => 3,
            Self::Undecided(_) => 4,
            Self::Invented(_) => 5,
            Self::Lacking(..) => 6,
        }
    }

    pub fn will_do(&self) -> bool {
        self.rank() <= 1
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

/// The leaf at a path below a value, such as `.zip` or `[1].sku`; the value itself if there is none.
pub fn leaf<'v>(value: &'v Value, part: &str) -> &'v Value {
    value
        .pointer(&part.replace(['.', '['], "/").replace(']', ""))
        .unwrap_or(value)
}

/// A value that a second look may be asked about, and later what the model claimed for it.
#[derive(Clone)]
pub struct Doubt<'a> {
    pub task: &'a Task,
    pub call: usize,
    pub field: usize,
    /// The whole field's.
    pub value: Value,
    pub finding: Finding,
    /// As it is in the call.
    pub path: String,
    /// The lowest setting that takes a look at it.
    pub from: SecondLook,
    /// Its source is known, so the model can only object to it.
    pub is_only_a_pick: bool,
    pub claims: Vec<Claim>,
}

/// What the turn's second look was asked, and what it answered.
#[derive(Clone, Default)]
pub struct Look<'a> {
    pub doubts: Vec<Doubt<'a>>,
    pub objections: Vec<Objection<'a>>,
    pub question: Option<String>,
}

/// One argument of one call.
pub struct ArgumentCheck<'a, 'j> {
    pub context: &'j TurnContext<'a>,
    pub inquiry: &'j Inquiry<'j>,
    pub task: &'a Task,
    pub blocker: &'a Blocker,
    pub call: usize,
    pub field: usize,
    pub value: &'j Value,
    /// What somebody answered when this very call was escalated.
    pub answer: Option<&'a Decision>,
    /// The person's yes or no to a read-back of this very call.
    pub read_back: Option<Intent>,
}

/// What became of an argument's leaves, beside its status.
#[derive(Clone, Default)]
pub struct Notes<'a> {
    pub doubts: Vec<Doubt<'a>>,
    pub claims: Vec<CheckedClaim>,
    /// The fields that the model says a tool could supply.
    pub to_look_up: Vec<usize>,
}

impl<'a> ArgumentCheck<'a, '_> {
    fn name(&self) -> &'a str {
        &self.task.contract.fields[self.field].name
    }

    /// `worst` is its worst schema error, and `cited` what a second look has claimed so far.
    pub fn status(
        &self,
        worst: Option<SchemaError>,
        cited: &[Doubt],
        notes: &mut Notes<'a>,
    ) -> Status {
        match (self.source(cited, notes), worst) {
            (status, Some(error)) if status.will_do() && error.is_missing => {
                Status::Lacking(None, Some(error.path))
            }
            (Status::Evidenced(_), Some(error)) => Status::Broken(error),
            // Nobody is known to have said it, so its form is the model's doing.
            (Status::Assumed(..) | Status::Default | Status::Undecided(_), Some(error)) => {
                match self.inquiry.availability(self.field) {
                    Availability::Nothing if error.kind == SchemaErrorKind::Value => {
                        Status::Lacking(None, None)
                    }
                    _ => Status::Broken(SchemaError {
                        kind: error.kind.max(SchemaErrorKind::Spelling),
                        ..error
                    }),
                }
            }
            (status, _) => status,
        }
    }

    fn source(&self, cited: &[Doubt], notes: &mut Notes<'a>) -> Status {
        if let Some(words) = self
            .answer
            .filter(|answer| self.is_granted(answer))
            .and_then(Decision::granted)
        {
            return Status::Evidenced(vec![Citation {
                end: words.len(),
                words,
                ..self.cite(self.name(), Rule::EscalationAnswer, None)
            }]);
        }
        let field = self.inquiry.field(self.field);
        let (mut citations, mut assumed, mut worst) = (Vec::new(), Vec::new(), None::<Status>);
        let severity = |status: &Status| match status {
            Status::Miscopied(f) | Status::Invented(f) | Status::Lacking(Some(f), _) => {
                (1 + u8::from(!f.optional), f.ruling())
            }
            _ => (0, Ruling::Assumed),
        };
        for finding in self.inquiry.findings(self.field, self.value) {
            let finding = self.reviewed(finding, cited, notes);
            let is_accepted = !field.strict
                || field.accepts_meaning
                    && matches!(
                        finding.rule,
                        Rule::CitedMeaning | Rule::Unclear | Rule::Defined
                    );
            let status = match finding.ruling() {
                Ruling::Given => {
                    let at = finding.location.as_ref();
                    let is_cited = at.is_some() || finding.rule == Rule::InContext;
                    citations.extend(is_cited.then(|| self.cite(&finding.path, finding.rule, at)));
                    continue;
                }
                Ruling::Assumed | Ruling::ReadBack | Ruling::Open
                    if self.read_back == Some(Intent::Agrees) =>
                {
                    citations.push(self.cite(
                        &finding.path,
                        Rule::Confirmed,
                        self.latest_reply().as_ref(),
                    ));
                    continue;
                }
                // After a no, the call ends without a further question.
                Ruling::Open if self.read_back.is_some() => continue,
                Ruling::Assumed | Ruling::ReadBack if is_accepted => {
                    assumed.push(finding);
                    continue;
                }
                // The look that made it a question is not remembered, but the person's answer is.
                Ruling::Assumed | Ruling::ReadBack | Ruling::Open => {
                    match self.answer_to_check(&finding) {
                        Some((reply, Intent::Agrees)) => {
                            citations.push(self.cite(&finding.path, Rule::Confirmed, Some(&reply)));
                            continue;
                        }
                        Some((_, Intent::Declines)) => Status::Invented(finding),
                        _ if finding.ruling() == Ruling::Open => Status::Invented(finding),
                        _ => Status::Undecided(finding),
                    }
                }
                Ruling::Miscopied => Status::Miscopied(finding),
                Ruling::Final if finding.rule == Rule::Placeholder => {
                    Status::Lacking(Some(finding), None)
                }
                Ruling::Final => Status::Invented(finding),
            };
            // The first of the worst speaks for the field.
            if worst
                .as_ref()
                .is_none_or(|known| severity(&status) > severity(known))
            {
                worst = Some(status);
            }
        }
        let is_default = || {
            field.default.as_ref() == Some(self.value)
                && self
                    .context
                    .history
                    .due_default(self.task, self.blocker)
                    .is_some()
        };
        match worst {
            None if assumed.is_empty() => Status::Evidenced(citations),
            _ if is_default() => Status::Default,
            None => Status::Assumed(assumed, citations),
            Some(status) => status,
        }
    }

    fn is_granted(&self, decision: &Decision) -> bool {
        match decision {
            Decision::Text(words) => self.inquiry.is_all_of(words, self.field, self.value),
            // For an `any_of` group, the answer is an object with one of its members.
            Decision::Value(value) => {
                let granted = Binding::hash(value.get(self.name()).unwrap_or(value));
                // A nested field such as `items[].price` has a value for each item.
                let only_item = self
                    .value
                    .as_array()
                    .filter(|items| items.len() == 1)
                    .map(|items| &items[0]);
                granted == Binding::hash(self.value)
                    || only_item.is_some_and(|item| granted == Binding::hash(item))
            }
            Decision::Approval(hash) => *hash == Binding::hash(self.value),
            Decision::Decline { .. } => false,
        }
    }

    /// A finding as it stands after the second look. Before one, notes it as a doubt if it is one.
    fn reviewed(&self, finding: Finding, cited: &[Doubt], notes: &mut Notes<'a>) -> Finding {
        let path = path::in_call(self.name(), &finding.path);
        let is_it = |doubt: &&Doubt| {
            std::ptr::eq(doubt.task, self.task)
                && (doubt.field, doubt.finding.leaf) == (self.field, finding.leaf)
                && doubt.value == *self.value
        };
        let mut claims = Vec::from_iter(
            cited
                .iter()
                .find(is_it)
                .into_iter()
                .flat_map(|doubt| &doubt.claims),
        );
        claims.sort_by_key(|claim| claim.how == How::Guessed);
        let Some(first) = claims.first() else {
            self.note_doubt(&finding, path, notes);
            return finding;
        };
        let review = |claim: &&Claim| {
            Some((
                claim.how,
                self.inquiry
                    .review(self.field, self.value, &finding, claim)?,
            ))
        };
        let (how, reviewed) = claims.iter().find_map(review).unzip();
        if how == Some(How::Lookup) && self.inquiry.field(self.field).sources.tool {
            notes.to_look_up.push(self.field);
        }
        let used = claims.iter().find(|claim| Some(claim.how) == how);
        notes.claims.push(CheckedClaim {
            quotes: used.unwrap_or(first).quotes.clone(),
            sum: used.unwrap_or(first).sum.clone(),
            call: self.call,
            path,
            how: how.unwrap_or(first.how),
            accepted: reviewed.as_ref().unwrap_or(&finding).ruling() != Ruling::ReadBack
                && (how.is_some() || finding.ruling() == Ruling::Given),
        });
        reviewed.unwrap_or(finding)
    }

    fn note_doubt(&self, finding: &Finding, path: String, notes: &mut Notes<'a>) {
        let setting = self.context.second_look(self.task);
        let from = match finding.ruling() {
            _ if finding.is_doubted() => SecondLook::Stops,
            Ruling::Given if finding.is_pick => SecondLook::Actions,
            Ruling::Assumed => SecondLook::Doubts,
            Ruling::Given if finding.location.is_some() => SecondLook::Always,
            _ => return,
        };
        // Nobody asks a model about what the person has just answered, or what only an owner can give.
        let is_settled = self.read_back.is_some()
            || !self.inquiry.field(self.field).is_requesters() && from == SecondLook::Stops
            || from == SecondLook::Stops
                && self
                    .answer_to_check(finding)
                    .is_some_and(|(_, intent)| intent != Intent::Other);
        let has_room = notes
            .doubts
            .iter()
            .filter(|doubt| doubt.from == from)
            .count()
            < MAX_DOUBTS;
        if from <= setting.max(SecondLook::Actions) && has_room && !is_settled {
            notes.doubts.push(Doubt {
                task: self.task,
                call: self.call,
                field: self.field,
                value: self.value.clone(),
                finding: finding.clone(),
                is_only_a_pick: from == SecondLook::Actions && setting != SecondLook::Always,
                path,
                from,
                claims: Vec::new(),
            });
        }
    }

    fn latest_reply(&self) -> Option<Location> {
        let history = &self.context.history;
        let message = history.last_user_message()?;
        let bytes = 0..history.messages[message].text.len();
        Some(Location { message, bytes })
    }

    fn cite(&self, leaf: &str, rule: Rule, at: Option<&Location>) -> Citation {
        let shown = at.map(|at| self.context.history.in_request(at));
        let bytes = shown.as_ref().map_or(0..0, |at| at.bytes.clone());
        Citation {
            field: self.name().to_owned(),
            message: shown.map(|at| at.message),
            part: at.map(|at| at.message),
            words: at
                .map_or("", |at| self.context.history.words_at(at))
                .to_owned(),
            call: self.call,
            path: path::in_call(self.name(), leaf),
            rule,
            start: bytes.start,
            end: bytes.end,
        }
    }

    /// The reply to the latest yes-or-no question about this very value, and how it took that.
    fn answer_to_check(&self, finding: &Finding) -> Option<(Location, Intent)> {
        let (history, catalogue) = (&self.context.history, &self.context.policy.catalogue);
        let part = finding.path.strip_prefix(self.name()).unwrap_or_default();
        let is_about_it = |text: &str| {
            let mut languages = catalogue
                .read("check", "", text)
                .map(|(language, _)| Wording {
                    catalogue,
                    language,
                });
            languages.any(|wording| {
                reads_the_same(
                    text,
                    &wording.check(self.task, self.field, part, leaf(self.value, part)),
                )
            })
        };
        let check = history
            .current(self.task.name())
            .into_iter()
            .rfind(|q| q.kind == QuestionKind::Check && is_about_it(&q.text))?;
        let (message, reply) = history.reply_to(check.message)?;
        Some((
            Location {
                message,
                bytes: 0..reply.text.len(),
            },
            history.intent_on(check)?,
        ))
    }
}
