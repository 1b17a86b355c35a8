//! Checks a call's fields one by one, and turns each that will not do into a gap or a slip.

use serde_json::Value;

use super::{CallCheck, MAX_UNKNOWN};
use crate::contract::{Blocker, SchemaErrorKind, path};
use crate::evidence::{Finding, Rule, Ruling};
use crate::gate::check::Gap;
use crate::gate::check::value::{ArgumentCheck, Status, is_blank, leaf};
use crate::gate::history::Supply;
use crate::gate::{Cause, Violation, ViolationKind};

impl<'a> CallCheck<'a, '_> {
    pub(super) fn fields(&mut self) {
        let contract = &self.result.task.contract;
        let mut blocking = Vec::new();
        for blocker in contract.all_blockers() {
            // A group stands as long as the `when` of any member holds.
            let mut members = blocker.members.iter().map(|at| self.inquiry.field(*at));
            let field = members
                .find(|field| field.stops)
                .unwrap_or(self.inquiry.field(blocker.members[0]));
            let is_required = field.stops && !field.composed
                || field.is_conditional && self.is_required_here(&field.name);
            if is_required
                || field.holds_guesses
                    && self
                        .arguments
                        .get(&field.name)
                        .is_some_and(|value| !is_blank(value))
            {
                self.blocker(blocker, is_required);
                blocking.extend(&blocker.members);
            }
        }
        for at in (0..contract.fields.len()).filter(|at| !blocking.contains(at)) {
            self.other_field(at);
        }
        let is_unknown = |name: &&String| {
            contract.written && !contract.extends_inferred && contract.field_index(name).is_none()
        };
        for name in self.arguments.keys().filter(is_unknown).take(MAX_UNKNOWN) {
            self.assume(name, name, Rule::Undeclared);
        }
    }

    /// Whether the schema's `if` or `dependentRequired` requires it beside the other arguments.
    fn is_required_here(&self, name: &str) -> bool {
        let mut without = self.parsed.clone();
        without.as_object_mut().map(|members| members.remove(name));
        self.result
            .task
            .errors(&without)
            .iter()
            .any(|error| error.is_missing && error.path == name)
    }

    fn blocker(&mut self, blocker: &'a Blocker, is_required: bool) {
        let (context, task, call) = (self.judge.context, self.result.task, self.result.call);
        let lead = &task.contract.lead(blocker).name;
        let answer = context.history.answer_for_call(task, lead, self.arguments);
        let decision = answer.and_then(|answer| answer.decision.as_ref());
        let mut statuses = Vec::new();
        for &field in &blocker.members {
            let own = &task.contract.fields[field];
            let status = match self
                .arguments
                .get(&own.name)
                .filter(|value| !(own.is_nested && value.is_null()))
            {
                None => Status::Lacking(None, None),
                Some(value) => {
                    let in_schema = self
                        .errors
                        .iter()
                        .filter(|error| error.member.as_ref() == Some(&own.name))
                        .cloned();
                    let worst = in_schema
                        .chain(task.constraint_errors(field, &self.typed[&own.name]))
                        .rev()
                        .max_by_key(|error| error.kind);
                    let argument = ArgumentCheck {
                        context,
                        inquiry: &self.inquiry,
                        task,
                        blocker,
                        call,
                        field,
                        value,
                        answer: decision,
                        read_back: self.read_back,
                    };
                    argument.status(worst, &self.judge.look.doubts, &mut self.result.notes)
                }
            };
            statuses.push((field, status));
        }
        statuses.sort_by_key(|(_, status)| status.rank());
        if !statuses[0].1.will_do() {
            let (at, status) = statuses.swap_remove(0);
            return self.unfilled(
                blocker,
                at,
                status,
                is_required,
                decision.and_then(|decision| decision.granted()),
            );
        }
        for (at, status) in statuses {
            let name = &task.contract.fields[at].name;
            match status {
                Status::Evidenced(citations) => {
                    if citations
                        .iter()
                        .any(|cited| cited.rule == Rule::EscalationAnswer)
                    {
                        self.result.answers_used.extend(answer);
                    }
                    self.result.evidence.extend(citations);
                }
                Status::Assumed(mut findings, citations) => {
                    findings.sort_by_key(|finding| std::cmp::Reverse(finding.ruling()));
                    self.result.evidence.extend(citations);
                    for finding in findings.iter().take(MAX_UNKNOWN) {
                        match finding.ruling() {
                            Ruling::ReadBack => {
                                let fault = self.fault(name, ViolationKind::Undecided, finding);
                                self.result.unchecked.push(fault);
                            }
                            _ => self.assume(name, &finding.path, finding.rule),
                        }
                    }
                }
                Status::Default => self.assume(name, name, Rule::ContractDefault),
                // Strict mode makes a model send something even for the member that it lacks.
                _ if self.arguments.get(name).is_none_or(is_blank) => self
                    .errors
                    .retain(|e| !(e.is_of_format && e.member.as_ref() == Some(name))),
                _ => self.slip(
                    name,
                    ViolationKind::NoEvidence,
                    format!("the conversation does not give this {name}; leave it out"),
                ),
            }
        }
    }

    /// `granted` is what an owner has given in place of this value.
    fn unfilled(
        &mut self,
        blocker: &'a Blocker,
        at: usize,
        status: Status,
        is_required: bool,
        granted: Option<String>,
    ) {
        let (context, task) = (self.judge.context, self.result.task);
        let (name, value) = (
            &task.contract.fields[at].name,
            self.arguments.get(&task.contract.fields[at].name),
        );
        self.errors.retain(|error| {
            !task
                .contract
                .members(blocker)
                .any(|field| error.member.as_ref() == Some(&field.name))
        });
        let mut gap = Gap {
            field: self.field(blocker.members[0]),
            ..Gap::missing(task, blocker)
        };
        gap.violation.call = self.result.call;
        let (kind, finding) = match status {
            Status::Miscopied(finding) => {
                let words = finding
                    .location
                    .as_ref()
                    .map_or("", |at| context.history.words_at(at));
                let slip = self.fault(name, ViolationKind::Miscopied, &finding);
                let detail = format!(
                    "{} is miscopied: the conversation says {words:?}",
                    slip.path
                );
                return self.result.slips.push(Violation { detail, ..slip });
            }
            Status::Broken(error) if error.kind == SchemaErrorKind::Shape => {
                return self.slip(
                    name,
                    ViolationKind::Schema,
                    format!("{name}: {}", error.detail),
                );
            }
            Status::Broken(error) => {
                gap.violation = self.violation(
                    name,
                    ViolationKind::Constraint,
                    format!("{name}: {}", error.detail),
                );
                gap.part = error.path.strip_prefix(name).unwrap_or_default().to_owned();
                gap.reason = value.map(|value| {
                    context
                        .wording()
                        .refusal(task, at, leaf(value, &gap.part), &error)
                });
                gap.retry_first = error.kind == SchemaErrorKind::Spelling;
                return self.result.gaps.push(gap);
            }
            Status::Lacking(_, Some(path)) => {
                gap.part = path.strip_prefix(name).unwrap_or_default().to_owned();
                (gap.violation.detail, gap.violation.path) =
                    (format!("only {path} is missing"), path);
                return self.result.gaps.push(gap);
            }
            Status::Undecided(finding) => (ViolationKind::Undecided, Some(finding)),
            Status::Invented(finding) => (ViolationKind::NoEvidence, Some(finding)),
            Status::Lacking(finding, None) => (ViolationKind::Missing, finding),
            Status::Evidenced(_) | Status::Assumed(..) | Status::Default => return,
        };
        if let Some((finding, value)) = finding.zip(value) {
            gap.violation = self.fault(name, kind, &finding);
            let part = finding.path.strip_prefix(name).unwrap_or_default();
            gap.guess = (kind != ViolationKind::Missing).then(|| (at, leaf(value, part).clone()));
            gap.is_optional = kind != ViolationKind::Undecided
                && (finding.optional && finding.path != *name
                    || !is_required && !task.requires(name)
                    || task.properties[at].is_nullable() && !is_required);
            // Where the rest of an object is sound, only this part is asked for.
            let is_whole = |value: &Value| !value.is_array() && !value.is_object();
            let is_one_value = is_whole(value)
                || matches!(value.as_array().map(Vec::as_slice), Some([only]) if is_whole(only));
            if kind == ViolationKind::Undecided
                || is_one_value
                || self
                    .inquiry
                    .findings(at, value)
                    .iter()
                    .filter(|other| other.ruling() > Ruling::ReadBack)
                    .all(|other| other.path == finding.path)
            {
                gap.part = part.to_owned();
            }
        }
        let advice = match granted {
            Some(granted) => Some(format!(
                "use what {} supplied: {granted:?}",
                gap.field.owner
            )),
            None if self.result.notes.to_look_up.contains(&at) => {
                Some("look it up with a tool first".into())
            }
            None if kind == ViolationKind::Undecided || gap.part.contains('.') => None,
            None => match context.history.supply_in(&self.inquiry, task, blocker) {
                Supply::Usable(words) => Some(format!("the conversation says {words:?}")),
                Supply::Unusable(at, value, error) => {
                    gap.reason = Some(context.wording().refusal(task, at, &value, &error));
                    None
                }
                Supply::Nothing | Supply::Unclear => None,
            },
        };
        for advice in
            advice.into_iter().chain(gap.is_optional.then(|| {
                "leave it out, or ask for it if the call makes no sense without it".into()
            }))
        {
            gap.violation.detail += &format!("; {advice}");
            gap.retry_first = true;
        }
        self.result.gaps.push(gap);
    }

    fn fault(&self, field: &str, kind: ViolationKind, finding: &Finding) -> Violation {
        let path = path::in_call(field, &finding.path);
        let violation = self.violation(field, kind, format!("{path}: {}", finding.rule.why()));
        Violation {
            path,
            rule: Cause::Finding(finding.rule),
            is_final: matches!(finding.ruling(), Ruling::Final | Ruling::Miscopied),
            location: (finding.location.as_ref())
                .map(|at| self.judge.context.history.in_request(at)),
            ..violation
        }
    }

    /// A draft or a composed field, which is never asked for.
    fn other_field(&mut self, at: usize) {
        let (task, field) = (self.result.task, self.inquiry.field(at));
        let (name, value) = (
            &field.name,
            self.arguments
                .get(&field.name)
                .filter(|value| !value.is_null()),
        );
        if field.stops && value.is_none() {
            self.slip(name, ViolationKind::Missing, format!("{name} is required"));
        }
        let Some(value) = value.filter(|value| field.stops || !is_blank(value)) else {
            return;
        };
        for error in task.constraint_errors(at, &self.typed[name]) {
            self.slip(
                name,
                ViolationKind::Schema,
                format!("{name}: {}", error.detail),
            );
        }
        let is_free = field.composed || task.properties[at].default() == Some(value);
        if field.stops || (is_free && !field.strict) {
            return;
        }
        let findings = self.inquiry.findings(at, value);
        let is_container = value.is_object() || value.is_array();
        if findings
            .iter()
            .any(|finding| finding.ruling() != Ruling::Given)
            || findings.is_empty() && field.strict && !is_container
        {
            self.assume(name, name, Rule::Draft);
        }
    }
}
