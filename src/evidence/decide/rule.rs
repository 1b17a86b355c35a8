//! The names of the findings, as replies, metrics and the ledger show them.

/// How a value stands to the conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Given,
    /// It was not found, or only where it does not count.
    Doubted,
    /// It is doubted because the person spoke against it.
    Opposed,
    Invented,
}

macro_rules! rules {
    ($($rule:ident, $name:literal, $standing:ident, $why:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum Rule { $(#[serde(rename = $name)] $rule,)* }

        impl Rule {
            #[cfg(test)]
            pub const ALL: &[Self] = &[$(Self::$rule,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$rule => $name,)* }
            }

            pub(super) fn standing(self) -> Standing {
                match self { $(Self::$rule => Standing::$standing,)* }
            }

            /// For the operator and the model. It never quotes the value.
            pub fn why(self) -> &'static str {
                match self { $(Self::$rule => $why,)* }
            }
        }
    };
}

rules! {
    Blank, "blank", Given, "it is blank, and may be";
    Said, "said", Given, "the person said it";
    Spoken, "spoken", Given, "the person spelt it out";
    InResult, "in_result", Given, "a tool's result holds it";
    InSystemPrompt, "in_system_prompt", Given, "the system prompt states it";
    InContext, "in_context", Given, "the application's context holds it";
    Relayed, "relayed", Given, "a summary or a brief passes it on";
    Accepted, "accepted", Given, "the assistant offered it, and the person agreed";
    Default, "default", Given, "it is the default that the tool states";
    OwnId, "own_id", Given, "the model gave it to something in an earlier action, which succeeded";

    RuledOut, "ruled_out", Opposed, "the person ruled it out";
    Replaced, "replaced", Opposed, "a later message replaced it";
    Declined, "declined", Opposed, "the assistant offered it, and the person said no or chose another";
    Opposite, "opposite", Opposed, "the person said the opposite";

    WrongUnit, "wrong_unit", Doubted, "the conversation has that number in another unit or time zone";
    Defined, "defined", Doubted, "only the tool's description holds it";
    OnlyRelayed, "only_relayed", Doubted, "only a summary or a brief holds it, which a model wrote";
    Unclear, "unclear", Doubted, "it stands there only in part, or may mean something else";
    OtherField, "other_field", Doubted, "those words were about something else";
    OtherKey, "other_key", Doubted, "a result holds it only under a key for something else";
    OtherRecord, "other_record", Doubted, "a result holds it only in the record of something else";
    Echo, "echo", Doubted, "a result only repeats what the model itself sent";
    Example, "example", Doubted, "it stands only as an example";
    Today, "today", Doubted, "it is today's date or a day of a calendar, which nobody chose";
    NotTakenUp, "not_taken_up", Doubted, "only the assistant named it, and the person did not take it up";
    Attached, "attached", Doubted, "it may be in an attachment";
    NoneOfItsKind, "none_of_its_kind", Doubted, "the conversation holds no value of that kind";
    NotFound, "not_found", Doubted, "no message was found that gives it";

    Placeholder, "placeholder", Invented, "it is blank, a placeholder or no real answer";
    Miscopied, "miscopied", Invented, "it differs a little from what the conversation holds";
    WrongSource, "wrong_source", Invented, "it comes from a source that the contract does not allow";
    StandsNowhere, "stands_nowhere", Invented, "nobody gave it, and it cannot be worked out";

    // What the second look makes of a finding.
    Cited, "cited", Given, "a model showed where it stands";
    CitedSum, "cited_sum", Given, "a model showed a sum that yields it";
    CitedMeaning, "cited_meaning", Doubted, "a model holds that the conversation means this";
    Composed, "composed", Doubted, "a model holds that it is the agent's to choose";
    Guessed, "guessed", Doubted, "on a second look, nobody gave it";

    // What the gate knows beyond the messages' words.
    Confirmed, "confirmed", Given, "the person said yes to it";
    EscalationAnswer, "escalation_answer", Given, "it was given in answer to an escalation";
    ContractDefault, "contract_default", Doubted, "the contract's default, used after asking";
    Draft, "draft", Doubted, "a draft that nobody gave";
    Undeclared, "undeclared", Doubted, "neither the contract nor the tool names it";
}
