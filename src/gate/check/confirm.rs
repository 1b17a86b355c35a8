//! Reads a call back: where its contract says so, a value's source cannot be checked, or it has met an objection.

use super::call::Judgement;
use super::gap::Route;
use crate::contract::{OnGap, Task};
use crate::evidence::{Intent, intent};
use crate::gate::history::PastQuestion;
use crate::gate::question::guard;
use crate::gate::question::wording::{Arguments, Wording, plain_read_back, reads_the_same};
use crate::gate::verdict::ObjectionKind;
use crate::gate::{
    Binding, Cause, Decision, EscalatedCall, Escalation, EscalationReason, KnownEscalation,
    Question, QuestionKind, TurnContext, Violation, ViolationKind,
};
use crate::wire::Role;

/// Words that narrow or question a yes. "Correct" does where it is a verb.
const RESERVATIONS: [&str; 7] = ["just", "only", "one", "first", "second", "last", "correct"];
/// Words that add nothing to a yes.
const FILLERS: [&str; 12] = [
    "her", "him", "them", "it", "that", "the", "to", "for", "my", "and", "now", "please",
];

/// How a reply takes a read-back. It releases what can't be undone, so a doubtful yes is none.
fn intent_on(read_back: &str, reply: &str) -> Intent {
    let (said, read) = (guard::words(reply), guard::words(read_back));
    let is_verdict =
        |word: &String| word == "correct" && said.last() == Some(word) && said[0] != "please";
    let reserves = |word: &String| RESERVATIONS.contains(&word.as_str()) && !is_verdict(word);
    let is_doubtful = guard::question_marks(reply) > 0 || said.iter().any(reserves);
    // "Yes, pay her." Of several calls, such words might pick out one.
    let repeats = |(yes, rest): (&str, &str)| {
        let is_known = |word: &String| read.contains(word) || FILLERS.contains(&word.as_str());
        intent(yes) == Intent::Agrees
            && !read_back.contains("; ")
            && !rest.contains(char::is_numeric)
            && guard::words(rest).iter().all(is_known)
    };
    match intent(reply) {
        Intent::Agrees | Intent::Other if is_doubtful => Intent::Other,
        Intent::Other if reply.split_once([',', '.', '!']).is_some_and(repeats) => Intent::Agrees,
        plain => plain,
    }
}

fn earlier<'j, 'a>(context: &'j TurnContext<'a>, task: &Task) -> Vec<&'j PastQuestion<'a>> {
    let mut questions = context.history.current(task.name());
    questions.retain(|question| question.kind == QuestionKind::Confirmation);
    questions
}

/// The read-back that the person's latest message answers, and how they took it.
fn answered<'j, 'a>(
    context: &'j TurnContext<'a>,
    task: &Task,
) -> Option<(&'j PastQuestion<'a>, Intent)> {
    let (history, past) = (&context.history, earlier(context, task).pop()?);
    let (reply, message) = history.reply_to(past.message)?;
    // A yes after another message of the assistant's may be a yes to that one.
    let is_direct = history.messages[past.message + 1..reply]
        .iter()
        .all(|message| message.role != Role::Assistant);
    (is_direct && Some(reply) == history.last_user_message())
        .then(|| (past, intent_on(&past.text, message.text)))
}

/// The person's yes or no, if their latest message answers a read-back with this call in it.
pub fn answer_to(context: &TurnContext, call: Arguments) -> Option<Intent> {
    let (past, intent) = answered(context, call.0)
        .filter(|(_, intent)| matches!(intent, Intent::Agrees | Intent::Declines))?;
    let (catalogue, fold) = (&context.policy.catalogue, |text: &str| {
        Vec::from_iter(text.split_whitespace()).join(" ")
    });
    let text = fold(&past.text);
    let mut readings = catalogue.read("confirm", "calls", &text);
    let is_in = readings.any(|(language, calls)| {
        let own = fold(
            &Wording {
                catalogue,
                language,
            }
            .calls(&[call]),
        );
        format!("; {calls}; ").contains(&format!("; {own}; "))
    });
    is_in.then_some(intent)
}

/// All the calls of a reply that need a yes, under the first one's task.
pub struct ReadBack<'a, 'j> {
    context: &'j TurnContext<'a>,
    pub task: &'a Task,
    /// Why the first call needs a yes.
    pub fault: Violation,
    has_repeat: bool,
    calls: Vec<Arguments<'j>>,
}

impl<'a, 'j> ReadBack<'a, 'j> {
    pub fn of(context: &'j TurnContext<'a>, judged: &'j [Judgement<'a>]) -> Option<Self> {
        let repeats = judged.iter().filter(|call| {
            let rule = call.objection.as_ref().map(|fault| fault.rule);
            rule == Some(Cause::Objection(ObjectionKind::Repeated))
        });
        // The person must see both of two twins.
        let is_twin = |call: &Judgement| {
            repeats
                .clone()
                .any(|other| call.deed.is_some() && other.deed == call.deed)
        };
        let needing = || {
            judged
                .iter()
                .filter(|call| call.needs_yes() || is_twin(call))
        };
        let first = needing().find(|call| call.needs_yes())?;
        Some(Self {
            context,
            task: first.task,
            has_repeat: repeats.clone().next().is_some(),
            fault: first.reasons_for_yes().next()?.clone(),
            calls: needing().map(|call| (call.task, &call.arguments)).collect(),
        })
    }

    /// Whether an earlier question read back these very calls, in whichever language.
    fn is_in(&self, past: &PastQuestion) -> bool {
        let catalogue = &self.context.policy.catalogue;
        let wordings = catalogue.languages().map(|language| {
            Wording {
                catalogue,
                language,
            }
            .read_back(&self.calls)
        });
        wordings
            .chain([plain_read_back(&self.calls)])
            .any(|text| reads_the_same(&past.text, &text))
    }

    fn answered(&self) -> Option<(&'j PastQuestion<'a>, Intent)> {
        answered(self.context, self.task)
    }

    /// The slip of a model that changes the values after a yes.
    pub fn changed_after_yes(&self) -> Option<Violation> {
        let (past, _) = self
            .answered()
            .filter(|(past, intent)| *intent == Intent::Agrees && !self.is_in(past))?;
        let detail = format!(
            "use exactly the values that the person agreed to ({})",
            past.text
        );
        Some(Violation::new(
            self.task.name(),
            "",
            ViolationKind::Miscopied,
            detail,
        ))
    }

    pub fn question(&self) -> Question {
        let contract = &self.task.contract;
        let mut question = Question::new(
            QuestionKind::Confirmation,
            self.context.wording().read_back(&self.calls),
            Some(contract),
        );
        question.pending = Some(contract.pending_confirmation());
        if self.has_repeat {
            // A paragraph of its own, so that the question keeps its fingerprint.
            let warning = self.context.wording().say("repeats", &[]);
            question.text = format!("{warning}\n\n{}", question.text);
        }
        question
    }

    fn escalated_call(&self) -> EscalatedCall {
        EscalatedCall {
            binding: Binding::of_read_back(&self.calls),
            proposed: Some(Binding::hash(&true.into())),
            is_requested: false,
        }
    }

    /// What somebody answered when exactly these calls were escalated.
    pub fn answer(&self) -> Option<(&'a KnownEscalation, &'a Decision)> {
        let history = &self.context.history;
        let answer = history.answer_for(self.task, "", || self.escalated_call());
        answer.filter(|(escalation, _)| escalation.call.binding.is_exact())
    }

    /// Who is asked for the yes; none where it has been given for exactly these calls.
    pub fn route(&self) -> Option<Route> {
        let (context, history) = (self.context, &self.context.history);
        match self.answered().filter(|(past, _)| self.is_in(past)) {
            Some((_, Intent::Agrees)) => return None,
            Some((_, Intent::Declines)) => {
                return Some(Route::Ended(context.wording().say("not_confirmed", &[])));
            }
            _ => {}
        }
        let arguments: Vec<_> = self.calls.iter().map(|(_, arguments)| *arguments).collect();
        match self.answer() {
            Some((_, Decision::Approval(_) | Decision::Value(serde_json::Value::Bool(true)))) => {
                return None;
            }
            Some((_, Decision::Text(words))) if intent(words) == Intent::Agrees => return None,
            Some((declined, _)) => {
                return Some(Route::Declined {
                    id: declined.id.clone(),
                    words: context.declined(declined, arguments.first().copied()),
                });
            }
            None => {}
        }
        // A person who changes the values may hear them again as often as they like.
        let fruitless = earlier(context, self.task)
            .into_iter()
            .filter(|past| self.is_in(past) || history.intent_on(past) == Some(Intent::Agrees));
        let reason = match context.on_gap(Some(self.task)) {
            OnGap::Retry => return Some(Route::Model(self.fault.clone())),
            OnGap::Escalate => EscalationReason::OnGap,
            OnGap::Ask if fruitless.count() >= self.task.contract.max_asks => {
                EscalationReason::MaxAsks
            }
            OnGap::Ask => return Some(Route::Person),
        };
        let arguments = Some(if let [only] = arguments[..] {
            serde_json::json!(only)
        } else {
            serde_json::json!(arguments)
        });
        let escalation = Escalation {
            reason,
            question: self.question(),
            call: self.escalated_call(),
            arguments,
            proposed: Some(true.into()),
        };
        let wording = context.wording();
        Some(Route::Escalate(
            escalation.into(),
            wording.say(
                "asked_enough",
                &[("field", &wording.say("confirmation", &[]))],
            ),
        ))
    }
}
