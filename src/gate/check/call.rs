//! One call against its contract.

use serde_json::{Map, Value};
use wildmatch::WildMatch;

use super::value::{ArgumentCheck, Doubt, ESCALATION_ANSWER, Notes, Status, is_blank, leaf};
use super::{Gap, mend};
use crate::contract::{
    Blocker, Confirm, Expression, Field, SchemaError, SchemaErrorKind, Task, path,
};
use crate::evidence::{Finding, Inquiry, Ruling};
use crate::gate::history::Supply;
use crate::gate::{
    Assumption, Binding, Citation, OwnerAnswer, TurnContext, Violation, ViolationKind,
};
use crate::wire::json::{self, Object};

const MAX_VALUES: usize = 100_000;
const MAX_UNKNOWN: usize = 64;

pub struct Judgement<'a> {
    pub task: &'a Task,
    /// The call's place in the reply.
    pub call: usize,
    /// By field, with integers beyond 64 bits as strings so that they stay exact.
    pub arguments: Map<String, Value>,
    /// The arguments to deliver, where they were mended or a default took a guess's place.
    pub rewritten: Option<String>,
    pub mended: Vec<String>,
    pub evidence: Vec<Citation>,
    pub assumptions: Vec<Assumption>,
    /// What only the model can mend.
    pub slips: Vec<Violation>,
    /// What a person may have to be asked, in contract order.
    pub gaps: Vec<Gap<'a>>,
    pub notes: Notes<'a>,
    /// The contract wants it read back first.
    pub needs_yes: bool,
    /// The answers to escalations on which it rests.
    pub answers_used: Vec<&'a OwnerAnswer>,
}

impl Judgement<'_> {
    pub fn faults(&self) -> impl Iterator<Item = &Violation> {
        self.gaps
            .iter()
            .map(|gap| &gap.violation)
            .chain(&self.slips)
    }

    /// An answer is good for one call, so this holds the call if it uses one that an earlier call does.
    pub fn hold_if_repeated(&mut self, earlier: &[Self]) {
        let mut used = earlier.iter().flat_map(|call| &call.answers_used);
        if let Some(answer) = used.find(|used| self.answers_used.contains(used)) {
            let detail = format!("the {} was granted for one call only", answer.field);
            self.slips.push(Violation {
                call: self.call,
                ..Violation::new(
                    self.task.name(),
                    &answer.field,
                    ViolationKind::NoEvidence,
                    detail,
                )
            });
        }
    }

    /// Nothing is left of the call but blanks.
    pub fn is_empty(&self) -> bool {
        self.arguments.values().all(is_blank)
    }
}

/// What stays the same for every call of one reply.
#[derive(Clone, Copy)]
pub struct Judge<'a, 'j> {
    pub context: &'j TurnContext<'a>,
    /// What a second look has claimed.
    pub cited: &'j [Doubt<'a>],
    /// The model can still be given another try.
    pub may_retry: bool,
}

impl<'a> Judge<'a, '_> {
    /// Judges the call as it is, and again if mending or a due default changes it.
    pub fn judge(self, task: &'a Task, call: usize, arguments: &str) -> Judgement<'a> {
        let (mut judgement, broken) = self.as_written(task, call, arguments);
        let broken: Vec<_> = broken
            .iter()
            .filter_map(|path| path.split(['.', '[']).next())
            .collect();
        if let Some((text, parts)) = (!broken.is_empty())
            .then(|| mend::values(task, arguments, &broken))
            .flatten()
        {
            judgement = Judgement {
                rewritten: Some(text.clone()),
                mended: parts,
                ..self.as_written(task, call, &text).0
            };
        }
        let due = judgement
            .gaps
            .iter()
            .filter(|gap| !(gap.retry_first && self.may_retry));
        let defaults: Vec<_> = due
            .filter_map(|gap| {
                Some((
                    gap.blocker,
                    self.context.history.due_default(task, gap.blocker)?,
                ))
            })
            .collect();
        let text = judgement.rewritten.as_deref().unwrap_or(arguments);
        let Some(Ok(mut patched)) = (!defaults.is_empty()).then(|| Object::parse(text)) else {
            return judgement;
        };
        for (blocker, (field, default)) in defaults {
            task.contract
                .members(blocker)
                .for_each(|member| patched.remove(&member.name));
            let is_nested = task
                .contract
                .members(blocker)
                .any(|member| member.name == field && member.is_nested);
            set_at(
                &mut patched,
                &if is_nested {
                    field.split('.').collect()
                } else {
                    vec![field]
                },
                default,
            );
        }
        let text = patched.to_json();
        Judgement {
            rewritten: Some(text.clone()),
            mended: judgement.mended.clone(),
            ..self.as_written(task, call, &text).0
        }
    }

    /// Also returns the paths that break the tool's schema.
    fn as_written(self, task: &'a Task, call: usize, text: &str) -> (Judgement<'a>, Vec<String>) {
        let mut result = Judgement {
            task,
            call,
            arguments: Map::new(),
            rewritten: None,
            mended: Vec::new(),
            evidence: Vec::new(),
            assumptions: Vec::new(),
            slips: Vec::new(),
            gaps: Vec::new(),
            notes: Notes::default(),
            needs_yes: false,
            answers_used: Vec::new(),
        };
        let parsed = match parse(text) {
            Ok(parsed) => parsed,
            Err(cause) => {
                let detail = format!("the arguments are not one whole JSON object ({cause})");
                result.slips.push(Violation {
                    call,
                    ..Violation::new(task.name(), "", ViolationKind::BrokenJson, detail)
                });
                return (result, Vec::new());
            }
        };
        let exact = json::quote_long_integers(text).and_then(|text| json::strict(&text).ok());
        let rounded = exact.is_some().then(|| task.by_field(parsed.clone()));
        let arguments = task.by_field(exact.unwrap_or_else(|| parsed.clone()));
        let (history, errors) = (&self.context.history, task.errors(&parsed));
        let broken = errors.iter().map(|error| error.path.clone()).collect();
        let inquiry = history.inquiry(&history.conversation, task, &arguments);
        let mut check = CallCheck {
            judge: self,
            inquiry,
            parsed: &parsed,
            typed: rounded.as_ref().unwrap_or(&arguments),
            arguments: &arguments,
            errors,
            result,
        };
        if !self.context.extracts {
            check = check.with_conditions();
            check.fields();
        }
        check.rest();
        let result = check.result;
        (
            Judgement {
                arguments,
                ..result
            },
            broken,
        )
    }
}

fn parse(arguments: &str) -> Result<Value, String> {
    json::check_size(arguments.as_bytes(), MAX_VALUES).map_err(|excess| format!("it {excess}"))?;
    let parsed = json::strict(arguments).map_err(|error| error.to_string())?;
    parsed
        .is_object()
        .then_some(parsed)
        .ok_or_else(|| "found another type".into())
}

fn set_at(object: &mut Object, path: &[&str], value: &Value) {
    match path {
        [] => {}
        [name] => object.set((*name).to_owned(), value.to_string()),
        [name, rest @ ..] if let Some(list) = name.strip_suffix("[]") => {
            let mut items: Vec<Object> = object.read(list).unwrap_or_default();
            items
                .iter_mut()
                .filter(|item| rest.first().is_some_and(|name| item.get(name).is_none()))
                .for_each(|item| set_at(item, rest, value));
            let items = json::array(items.iter().map(Object::to_json));
            object.set(list.to_owned(), items);
        }
        [name, rest @ ..] => {
            let mut inner: Object = object.read(name).unwrap_or_default();
            set_at(&mut inner, rest, value);
            let inner = inner.to_json();
            object.set((*name).to_owned(), inner);
        }
    }
}

struct CallCheck<'a, 'j> {
    judge: Judge<'a, 'j>,
    inquiry: Inquiry<'j>,
    /// The arguments as the model wrote them.
    parsed: &'j Value,
    /// By field, with every number a number.
    typed: &'j Map<String, Value>,
    arguments: &'j Map<String, Value>,
    /// The errors against the tool's schema that nothing has accounted for yet.
    errors: Vec<SchemaError>,
    result: Judgement<'a>,
}

impl<'a> CallCheck<'a, '_> {
    fn violation(&self, field: &str, kind: ViolationKind, detail: String) -> Violation {
        Violation {
            call: self.result.call,
            ..Violation::new(self.result.task.name(), field, kind, detail)
        }
    }

    /// What the contract says of a field, for this call.
    fn field(&self, at: usize) -> &'a Field {
        let own = &self.result.task.contract.fields[at];
        own.otherwise
            .as_deref()
            .filter(|otherwise| std::ptr::eq(*otherwise, self.inquiry.field(at)))
            .unwrap_or(own)
    }

    fn slip(&mut self, field: &str, kind: ViolationKind, detail: String) {
        self.result.slips.push(self.violation(field, kind, detail));
    }

    fn assume(&mut self, field: &str, leaf: &str, rule: &'static str, why: &str) {
        let value = self.arguments.get(field).cloned().unwrap_or_default();
        let (call, path) = (self.result.call, path::in_call(field, leaf));
        self.result.assumptions.push(Assumption {
            field: field.to_owned(),
            value,
            why: why.to_owned(),
            call,
            path,
            rule,
        });
    }

    /// None where it cannot be evaluated, which holds the call.
    fn holds(&mut self, condition: &Expression) -> Option<bool> {
        let today = self.judge.context.history.conversation.date().to_string();
        condition
            .holds(self.parsed, &today)
            .map_err(|cause| self.slip("", ViolationKind::Expression, cause))
            .ok()
    }

    /// Notes the fields whose `when` does not hold.
    fn with_conditions(mut self) -> Self {
        let fields = self.result.task.contract.fields.iter().enumerate();
        let inactive = fields.filter(|(_, field)| {
            field
                .when
                .as_ref()
                .is_some_and(|when| self.holds(when) != Some(true))
        });
        let inactive = inactive.map(|(at, _)| at).collect();
        Self {
            inquiry: self.inquiry.with_inactive(inactive),
            ..self
        }
    }

    fn fields(&mut self) {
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
            self.assume(
                name,
                name,
                "undeclared",
                "neither the contract nor the tool names it",
            );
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

    /// The schema's remaining errors, and then the contract's conditions on the whole call.
    fn rest(&mut self) {
        for error in std::mem::take(&mut self.errors) {
            self.slip(
                &error.member.unwrap_or_default(),
                ViolationKind::Schema,
                error.detail,
            );
        }
        let (context, task) = (self.judge.context, self.result.task);
        let has_returned = |tool: &&String| {
            context
                .history
                .conversation
                .has_result_of(|name| WildMatch::new(tool).matches(name))
        };
        if let Some(tool) = task.contract.after.iter().find(|tool| !has_returned(tool)) {
            self.slip(
                "",
                ViolationKind::OutOfOrder,
                format!(
                    "call {tool} first, and {} only once that has returned",
                    task.name()
                ),
            );
            // The look-up may well fill them.
            self.result
                .gaps
                .iter_mut()
                .for_each(|gap| gap.retry_first = true);
        }
        // An owner is not bothered with a call that a rule would refuse anyway.
        let is_sound = self.result.slips.is_empty()
            && self
                .result
                .gaps
                .iter()
                .all(|gap| !gap.field.is_requesters() && gap.guess.is_some());
        for rule in task.contract.rules.iter().filter(|_| is_sound) {
            if let (Some(false), Some(blocker)) = (
                self.holds(&rule.check),
                task.contract.blocker_of(&rule.field),
            ) {
                let detail = format!(
                    "{} breaks the contract's rule `{}`",
                    rule.field, rule.check.source
                );
                let violation = Violation {
                    rule: "contract_rule",
                    ..self.violation(&rule.field, ViolationKind::Constraint, detail)
                };
                let (wording, at) = (
                    context.wording(),
                    task.contract.field_index(&rule.field).unwrap_or_default(),
                );
                let plain = || {
                    wording.say(
                        "refusal_of_text",
                        &[
                            ("field", &wording.label(task, at, "")),
                            ("rule", &wording.say("invalid", &[])),
                        ],
                    )
                };
                let reason = Some(
                    rule.say
                        .get(wording.language)
                        .map_or_else(plain, str::to_owned),
                );
                // The value is the person's to change, whoever must approve it afterwards.
                let own = &task.contract.fields[at];
                let field = own
                    .otherwise
                    .as_deref()
                    .filter(|_| !own.is_requesters())
                    .unwrap_or(self.field(at));
                self.result.gaps = vec![Gap {
                    violation,
                    reason,
                    field,
                    ..Gap::missing(task, blocker)
                }];
                break;
            }
        }
        let open: Vec<_> = self
            .result
            .gaps
            .iter()
            .map(|gap| (gap.field.name.clone(), None))
            .collect();
        for gap in self.result.gaps.iter_mut().take(MAX_UNKNOWN) {
            let mut binding = Binding::of_call(task, self.arguments, &gap.field.name);
            binding.values.extend(
                open.iter()
                    .filter(|(name, _)| *name != gap.field.name)
                    .cloned(),
            );
            gap.call = Some((
                self.parsed.as_object().cloned().unwrap_or_default(),
                binding,
            ));
            gap.proposed = self
                .arguments
                .get(&gap.field.name)
                .filter(|_| gap.guess.is_some())
                .cloned();
        }
        self.result.needs_yes = match &task.contract.confirm {
            Confirm::Never => false,
            Confirm::When(condition) if self.result.gaps.is_empty() => {
                self.holds(condition) != Some(false)
            }
            Confirm::When(_) | Confirm::Always => true,
        };
    }

    fn blocker(&mut self, blocker: &'a Blocker, is_required: bool) {
        let (context, task, call) = (self.judge.context, self.result.task, self.result.call);
        let lead = &task.contract.lead(blocker).name;
        let answer = context.history.answer_for_call(task, lead, self.arguments);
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
                        answer,
                    };
                    argument.status(worst, self.judge.cited, &mut self.result.notes)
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
                answer.and_then(|answer| answer.decision.granted()),
            );
        }
        for (at, status) in statuses {
            let name = &task.contract.fields[at].name;
            match status {
                Status::Evidenced(citations) => {
                    if citations
                        .iter()
                        .any(|cited| cited.rule == ESCALATION_ANSWER)
                    {
                        self.result.answers_used.extend(answer);
                    }
                    self.result.evidence.extend(citations);
                }
                Status::Assumed(Finding { path, rule, .. }, citations) => {
                    self.result.evidence.extend(citations);
                    self.assume(name, &path, rule.name, rule.why);
                }
                Status::Default => self.assume(
                    name,
                    name,
                    "contract_default",
                    "the contract's default, used after asking",
                ),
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
            gap.is_optional =
                kind != ViolationKind::Undecided && (finding.optional || !is_required);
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
                    .filter(|other| other.rule.ruling > Ruling::Assumed)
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

    fn fault(
        &self,
        field: &str,
        kind: ViolationKind,
        Finding {
            path,
            rule,
            location,
            ..
        }: &Finding,
    ) -> Violation {
        let path = path::in_call(field, path);
        let violation = self.violation(field, kind, format!("{path}: {}", rule.why));
        let is_final = matches!(rule.ruling, Ruling::Final | Ruling::Miscopied);
        Violation {
            path,
            rule: rule.name,
            is_final,
            location: location.clone(),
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
            .any(|finding| finding.rule.ruling != Ruling::Given)
            || findings.is_empty() && field.strict && !is_container
        {
            self.assume(
                name,
                name,
                "draft",
                if field.strict {
                    "a draft that nobody gave"
                } else {
                    "optional, and nobody gave it"
                },
            );
        }
    }
}
