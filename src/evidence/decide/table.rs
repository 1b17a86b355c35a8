//! The rules, in order. The first one that applies to a value decides.
//!
//! An example is a dialogue, then `=>` and the arguments of a call; its first argument is the one
//! that the rule decides. Turns are apart by `//`: `S` is the system prompt, `A` the assistant,
//! `C` an earlier call, `T` its result, `I` a message with an image, and any other the person.
//! Today is Wednesday, 6 January 2027. A test runs every example.

use super::Ruling::{self, Assumed, Final, Given, Miscopied, Open};
use super::case::{Applies, Case, Defect};
use super::{choice, computed, correction, offer, paraphrase};
use crate::evidence::compare::Fit::Same;
use crate::wire::Role::{Assistant, System, Tool, User};

pub struct Rule {
    pub name: &'static str,
    pub ruling: Ruling,
    /// Why, for the operator and the model. It never quotes the value.
    pub why: &'static str,
    #[cfg_attr(
        not(test),
        expect(dead_code, reason = "it is for readers, and for a test")
    )]
    pub example: &'static str,
    pub(super) test: fn(&Case) -> Applies,
}

/// A rule that the second look brings in place of one of the table's.
const fn second_look(name: &'static str, ruling: Ruling, why: &'static str) -> Rule {
    Rule {
        name,
        ruling,
        why,
        example: "",
        test: |_| Applies::No,
    }
}

pub static CITED: Rule = second_look("cited", Given, "a model showed where it stands");
pub static CITED_SUM: Rule = second_look("cited_sum", Given, "a model showed a sum that yields it");
pub static CITED_MEANING: Rule = second_look(
    "cited_meaning",
    Assumed,
    "a model showed words that it takes to mean this",
);
pub static COMPOSED: Rule = second_look(
    "composed",
    Assumed,
    "a model holds that it is the agent's to choose",
);
pub static GUESSED: Rule = second_look("guessed", Open, "on a second look, nobody gave it");

pub static RULES: [Rule; 30] = [
    // Values that say nothing.
    Rule {
        name: "blank",
        ruling: Given,
        why: "it is blank, and may be",
        example: r#"Post it => {"tags": []}"#,
        test: |case| case.may_be_blank().into(),
    },
    Rule {
        name: "placeholder",
        ruling: Final,
        why: "it is blank, a placeholder or no real answer",
        example: r#"Update my password => {"password": "<PASSWORD>"}"#,
        test: |case| case.is_placeholder().into(),
    },
    // What the person says, and takes back.
    Rule {
        name: "ruled_out",
        ruling: Open,
        why: "the person ruled it out",
        example: r#"Refund $20 but not on order B-2207 => {"order_id": "B-2207"}"#,
        test: |case| correction::ruled_out(case).into(),
    },
    Rule {
        name: "replaced",
        ruling: Open,
        why: "a later message replaced it",
        example: r#"Tuesday // A: OK. // Thursday works better => {"date": "2027-01-12"}"#,
        test: |case| correction::replaced(case).into(),
    },
    Rule {
        name: "said",
        ruling: Given,
        why: "the person said it",
        example: r#"Book half an hour => {"duration_min": 30}"#,
        test: |case| case.sound(User, Same).into(),
    },
    Rule {
        name: "declined",
        ruling: Open,
        why: "the assistant offered it, and the person said no",
        example: r#"A: How about January 15? // No thanks => {"date": "2027-01-15"}"#,
        test: |case| offer::declined(case).into(),
    },
    // The other sources.
    Rule {
        name: "in_result",
        ruling: Given,
        why: "a tool's result holds it",
        example: r#"T: {"total": 249.0, "currency": "USD"} => {"amount_cents": 24900}"#,
        test: |case| case.sound(Tool, Same).into(),
    },
    Rule {
        name: "in_system_prompt",
        ruling: Given,
        why: "the system prompt states it",
        example: r#"S: The customer is C-77. => {"customer_id": "C-77"}"#,
        test: |case| case.sound(System, Same).into(),
    },
    Rule {
        name: "accepted",
        ruling: Given,
        why: "the assistant offered it, and the person agreed",
        example: r#"A: January 15 or 18 January? // the second => {"date": "2027-01-18"}"#,
        test: |case| {
            case.sound(Assistant, Same)
                .or_else(|| offer::answered_flag(case))
                .into()
        },
    },
    Rule {
        name: "default",
        ruling: Given,
        why: "it is the default that the tool states",
        example: r#"What time is it? => {"with_default": "Europe/Lisbon"}"#,
        test: |case| case.is_default().into(),
    },
    Rule {
        name: "spoken",
        ruling: Given,
        why: "the person spelt it out, or mistyped it by one letter",
        example: r#"two zero two five five five // 0148 => {"phone": "2025550148"}"#,
        test: |case| paraphrase::spoken(case).into(),
    },
    // Reasons to stop that no assumption below may hide.
    Rule {
        name: "wrong_unit",
        ruling: Open,
        why: "the conversation has that number in another unit",
        example: r#"T: {"total": 249.0, "currency": "USD"} => {"amount_cents": 249}"#,
        test: |case| case.only_with(Defect::WrongUnit).into(),
    },
    Rule {
        name: "opposite",
        ruling: Open,
        why: "the person said the opposite",
        example: r#"No insurance // A: Shall I book? // Yes => {"insurance": true}"#,
        test: |case| paraphrase::opposite(case).into(),
    },
    // What may well be right.
    Rule {
        name: "paraphrase",
        ruling: Assumed,
        why: "the conversation seems to say it in other words",
        example: r#"something funny => {"genre": "Comedy"}"#,
        test: |case| paraphrase::likely(case).into(),
    },
    Rule {
        name: "computed",
        ruling: Assumed,
        why: "it can be worked out from the conversation",
        example: r#"from March 3 to March 7 => {"nights": 4}"#,
        test: |case| computed::is_computed(case).into(),
    },
    Rule {
        name: "left_to_agent",
        ruling: Assumed,
        why: "the person left the choice to the agent",
        example: r#"Any day next week, you pick => {"date": "2027-01-13"}"#,
        test: |case| paraphrase::delegation(case).into(),
    },
    Rule {
        name: "agents_choice",
        ruling: Assumed,
        why: "nobody gave it, and it is the agent's to choose",
        example: r#"Take the lamp back => {"restock": true}"#,
        test: |case| choice::is_agents_choice(case).into(),
    },
    Rule {
        name: "unread",
        ruling: Assumed,
        why: "it may be in an attachment, or in a language that is not read",
        example: r#"I: Here is my receipt => {"order_id": "W-88213"}"#,
        test: |case| paraphrase::unread(case).into(),
    },
    // The stops, each with its true reason.
    Rule {
        name: "miscopied",
        ruling: Miscopied,
        why: "it differs a little from what the conversation holds",
        example: r#"Rebook order A-1182 => {"order_id": "A-1183"}"#,
        test: |case| paraphrase::near_miss(case).into(),
    },
    Rule {
        name: "wrong_source",
        ruling: Final,
        why: "it comes from a source that the contract does not allow",
        example: r#"T: {"iban": "DE8937040044"} => {"from_the_person": "DE8937040044"}"#,
        test: |case| {
            case.in_forbidden_source()
                .or_else(|| case.only_with(Defect::OtherTool))
                .into()
        },
    },
    Rule {
        name: "other_field",
        ruling: Open,
        why: "those words were about something else",
        example: r#"for 4 guests => {"nights": 4, "guests": 4}"#,
        test: |case| case.only_with(Defect::OtherField).into(),
    },
    Rule {
        name: "other_key",
        ruling: Open,
        why: "a result holds it only under a key for something else",
        example: r#"T: {"sku": "KB-200", "qty": 10} => {"amount": 10}"#,
        test: |case| case.only_with(Defect::OtherKey).into(),
    },
    Rule {
        name: "other_record",
        ruling: Open,
        why: "a result holds it only in the record of something else",
        example: r#"A-1 // T: {"order_id": "B-2", "total": 80} => {"amount": 80, "order_id": "A-1"}"#,
        test: |case| case.only_with(Defect::OtherRecord).into(),
    },
    Rule {
        name: "echo",
        ruling: Open,
        why: "a result only repeats what the model itself sent",
        example: r#"C: check {"day": "January 5, 2031"} // T: 2031-01-05 => {"date": "2031-01-05"}"#,
        test: |case| case.only_with(Defect::Echo).into(),
    },
    Rule {
        name: "example",
        ruling: Open,
        why: "it stands only as an example",
        example: r#"S: Order numbers look like A-1000. => {"order_id": "A-1000"}"#,
        test: |case| case.only_with(Defect::Example).into(),
    },
    Rule {
        name: "today",
        ruling: Open,
        why: "it is today's date, which nobody chose",
        example: r#"S: Today is 2027-01-06. // Rebook it => {"new_date": "2027-01-06"}"#,
        test: |case| case.only_with(Defect::Today).into(),
    },
    Rule {
        name: "not_taken_up",
        ruling: Open,
        why: "only the assistant named it, and the person did not take it up",
        example: r#"A: How about January 15? // What does it cost? => {"date": "2027-01-15"}"#,
        test: |case| case.only_with(Defect::NotTakenUp).into(),
    },
    Rule {
        name: "stands_nowhere",
        ruling: Final,
        why: "nobody gave it, and it cannot be worked out",
        example: r#"Where is my order? => {"email": "john.smith@gmail.com"}"#,
        test: |case| case.needs_exact_copy().into(),
    },
    Rule {
        name: "none_of_its_kind",
        ruling: Final,
        why: "the conversation holds no value of that kind",
        example: r#"Rebook order A-1182 => {"new_date": "2027-01-05"}"#,
        test: |case| case.has_none_of_its_kind().into(),
    },
    Rule {
        name: "not_found",
        ruling: Open,
        why: "no message was found that gives it",
        example: r#"The weather in the Big Easy? => {"city": "Shreveport"}"#,
        test: |_| Applies::Yes,
    },
];
