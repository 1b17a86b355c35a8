//! The facts of one turn, which stay the same through all its upstream calls.

use std::sync::OnceLock;

use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::contract::infer::Effect;
use crate::contract::{Mode, OnGap, SecondLook, Task};
use crate::evidence::{Conversation, Indexer};
use crate::gate::history::outcomes;
use crate::gate::history::{History, Supply};
use crate::gate::question::wording::Wording;
use crate::gate::{Digest, EarlierQuestion, Phrasing, Plan, Policy, Recalled, Verdict};
use crate::text::language_code;
use crate::wire::{Amendment, ApiError, Message, Request, Role, ToolChoice};

/// A reply of up to this many bytes may be nothing but a question.
pub(in crate::gate) const SHORT_REPLY: usize = 160;

/// What the caller of the gate supplies beside the request.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub now: Timestamp,
    pub indexer: &'a dyn Indexer,
    /// For tasks whose contract has none. Where it is unset, every task is judged as if enforced.
    pub mode: Option<Mode>,
    /// The key's own.
    pub on_gap: Option<OnGap>,
    /// What the application vouches for, such as who is signed in.
    pub app_context: Option<&'a Map<String, Value>>,
    /// Another model wrote the user's messages.
    pub is_subagent: bool,
}

pub struct TurnContext<'a> {
    pub(in crate::gate) policy: &'a Policy,
    pub(in crate::gate) plan: &'a Plan,
    pub(in crate::gate) history: History<'a>,
    pub(in crate::gate) choice: ToolChoice,
    /// The client neither forced a tool nor asked for JSON.
    pub(in crate::gate) takes_text: bool,
    pub(in crate::gate) several_choices: bool,
    /// The task that the client named, by `tool_choice` or by header.
    pub(in crate::gate) pinned: Option<&'a Task>,
    /// The client forces one tool that is no action and has no written checks, so it is extracting data.
    pub(in crate::gate) extracts: bool,
    pub(in crate::gate) options: Options<'a>,
    language: OnceLock<&'static str>,
}

impl<'a> TurnContext<'a> {
    pub fn new(
        policy: &'a Policy,
        plan: &'a Plan,
        request: &Request,
        messages: &'a [Message],
        recalled: &'a Recalled,
        options: Options<'a>,
    ) -> Self {
        let choice = request.choice.clone();
        let pinned = {
            let mut offered = plan.offered(&choice);
            let is_forced = choice.required && (choice.allowed.is_some() || !plan.has_hosted_tools);
            offered
                .next()
                .filter(|_| is_forced && offered.next().is_none())
                .and_then(|name| plan.task(name))
        };
        let mut parts = policy.harnesses.parts(messages, options.is_subagent);
        plan.mark_routed(&mut parts);
        let conversation = Conversation::new(parts.into(), options.now, options.indexer)
            .with_context(options.app_context);
        Self {
            policy,
            plan,
            history: History::new(conversation, plan, recalled, &policy.catalogue),
            takes_text: !choice.required && !request.wants_json,
            several_choices: request.several_choices,
            choice,
            extracts: pinned.is_some_and(|task| {
                !task.contract.is_strict() && task.marked != Some(Effect::Action)
            }),
            pinned,
            options,
            language: OnceLock::new(),
        }
    }

    /// Pins the task that the header `x-clarigate-task` names.
    pub fn pin(&mut self, name: &str) -> Result<(), ApiError> {
        let task = self.plan.task(name).filter(|_| self.choice.allows(name));
        self.pinned = Some(task.ok_or_else(|| ApiError::unknown_task(name))?);
        Ok(())
    }

    /// Where the conversation began, and where it stands.
    pub fn opening_and_position(&self) -> (Digest, Digest) {
        let first = self.history.messages.iter().find(|m| m.role == Role::User);
        (
            Digest::of(first.map(|message| message.text)),
            Digest::position(&self.history.messages),
        )
    }

    pub fn earlier_questions(&self, verdict: &Verdict) -> Vec<EarlierQuestion> {
        outcomes::earlier_questions(&self.history, self.plan, verdict)
    }

    pub(in crate::gate) fn mode(&self, task: &Task) -> Mode {
        self.options.mode.map_or(Mode::Enforce, |default| {
            task.contract.mode.unwrap_or(default)
        })
    }

    pub(in crate::gate) fn on_gap(&self, task: Option<&Task>) -> OnGap {
        let own = task.and_then(|task| task.contract.on_gap);
        own.or(self.options.on_gap).unwrap_or(self.policy.on_gap)
    }

    pub fn second_look(&self, task: &Task) -> SecondLook {
        let is_observed = self.options.mode.is_none() || self.mode(task) == Mode::Observe;
        let default =
            match is_observed || self.policy.phrasing == Phrasing::Template || self.several_choices
            {
                true => SecondLook::Off,
                false => SecondLook::Actions,
            };
        task.contract
            .second_look
            .or(self.policy.second_look)
            .unwrap_or(default)
    }

    /// The gate's sentences in the person's language. A short answer shows none, so several messages are read.
    pub(in crate::gate) fn wording(&self) -> Wording<'a> {
        let language = self.language.get_or_init(|| {
            let said = self
                .history
                .messages
                .iter()
                .filter(|message| message.role == Role::User)
                .rev()
                .take(4);
            let openings: Vec<_> = said
                .map(|message| &message.text[..message.text.floor_char_boundary(400)])
                .collect();
            language_code(&openings.join("\n"))
        });
        Wording {
            catalogue: &self.policy.catalogue,
            language,
        }
    }

    /// Whether anything shows that the person wants this task done.
    pub(in crate::gate) fn is_under_way(&self, task: &Task) -> bool {
        let is_given = |blocker| matches!(self.history.supply(task, blocker), Supply::Usable(_));
        self.pinned
            .is_some_and(|pinned| pinned.name() == task.name())
            || !self.history.current(task.name()).is_empty()
            || task.contract.blockers.iter().any(is_given)
    }

    /// The prompt and the tool that every call of this turn carries.
    pub(in crate::gate) fn amendment(&self) -> Amendment {
        let mut amendment = Amendment {
            meter: true,
            ..Amendment::default()
        };
        if self.extracts {
            return amendment;
        }
        let additions = self.plan.additions(self.options.mode.unwrap_or_default());
        (amendment.prompt, amendment.clarify) =
            (additions.prompt.clone(), additions.clarify.clone());
        amendment.note = self.note_on_answers();
        amendment.held_bytes = if self.untold_declines().next().is_some() {
            // The decline goes first.
            usize::MAX
        } else if self.history.ends_in_answer() {
            // Small models answer an answer with another question, which can be repaired only while unseen.
            SHORT_REPLY
        } else {
            0
        };
        amendment
    }
}
