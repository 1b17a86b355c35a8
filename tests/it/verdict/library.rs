//! `Gate::check`, and what it makes of earlier held calls.

use std::time::{Duration, SystemTime};

use clarigate::{Case, Contract, Gate, Outcome, Verdict};
use serde_json::{Value, json};

use super::{calling, result};
use crate::support::shop::rebooking;
use crate::support::{assistant, tool, tools, user};

const VAGUE: &str = "Rebook order A-1182.";
const WHOLE: &str = "Rebook order A-1182 for 15 January 2027.";

fn rebooks() -> Value {
    calling("rebook_order", rebooking())
}

fn verdict(gate: &Gate, messages: &[Value]) -> Verdict {
    gate.check(messages, tools(), None).unwrap()
}

fn with_contract(text: &str) -> Gate {
    Gate::new([Contract::from_toml(text).unwrap()])
}

#[test]
fn a_guess_is_asked_for_and_the_answer_is_delivered() {
    let gate = Gate::default();
    let asked = verdict(&gate, &[user(VAGUE), rebooks()]);
    assert_eq!((asked.outcome, asked.allowed), (Outcome::Ask, false));
    assert_eq!(asked.pending.unwrap().asked_field, "new_date");
    assert_eq!((asked.calls.len(), &*asked.faults[0].path), (0, "new_date"));

    let question = assistant(&asked.text.unwrap());
    let done = verdict(
        &gate,
        &[user(VAGUE), question, user("15 Jan 2027"), rebooks()],
    );
    assert_eq!((done.outcome, done.text), (Outcome::Deliver, None));
    assert_eq!(done.calls[0].arguments, rebooking().to_string());
}

#[test]
fn each_api_and_mcp_tools_are_read() {
    let schema = &tools()[1]["function"]["parameters"];
    let block =
        json!({"type": "tool_use", "id": "1", "name": "rebook_order", "input": rebooking()});
    let item = json!({"type": "function_call", "call_id": "1", "name": "rebook_order", "arguments": rebooking().to_string()});
    for (reply, member) in [
        (
            json!({"role": "assistant", "content": [block]}),
            "input_schema",
        ),
        (item, "parameters"),
        (rebooks(), "inputSchema"),
    ] {
        let tools = json!([{"name": "rebook_order", member: schema}]);
        for (said, outcome) in [(VAGUE, Outcome::Ask), (WHOLE, Outcome::Deliver)] {
            let verdict = Gate::default().check([user(said), reply.clone()], &tools, None);
            assert_eq!(verdict.unwrap().outcome, outcome, "{member}");
        }
    }
}

#[test]
fn the_gates_own_words_are_never_evidence() {
    let told = "Not carried out: 2027-01-15 is no date that was given for A-1182.";
    for telling in [
        result(&json!(told)),
        result(&json!(json!({"error": told}).to_string())),
        user(&format!(
            "This is automated feedback on your last response: {told}"
        )),
        json!({"role": "system", "content": told}),
    ] {
        let held = [user(VAGUE), rebooks(), telling];
        for between in [vec![], vec![assistant("Sorry."), user("Go on.")]] {
            let messages = [&held[..], &between, &[rebooks()]].concat();
            assert_eq!(verdict(&Gate::default(), &messages).outcome, Outcome::Ask);
        }
    }
}

#[test]
fn a_retry_is_given_once_and_a_held_call_is_no_earlier_payment() {
    let properties = json!({"iban": {"type": "string"}, "amount": {"type": "number"}});
    let tools = [tool("pay", properties, &["iban", "amount"])];
    let check = |messages: &[Value]| Gate::default().check(messages, &tools, None).unwrap();
    let said = user("Pay 40 euros to DE89370400440532013000.");
    let (broken, sound) = (
        calling("pay", r#"{"iban": "#),
        calling(
            "pay",
            json!({"iban": "DE89370400440532013000", "amount": 40}),
        ),
    );
    let first = check(&[said.clone(), broken.clone()]);
    assert_eq!(first.outcome, Outcome::Retry);
    let told = result(&json!(first.text));
    let again = check(&[said.clone(), broken.clone(), told.clone(), broken]);
    assert_eq!(again.outcome, Outcome::Reject);

    assert!(check(&[said.clone(), sound.clone(), told, sound.clone()]).allowed);
    assert!(!check(&[said, sound.clone(), result(&json!("paid")), sound]).allowed);
}

#[test]
fn a_read_back_holds_where_the_held_call_stays_in_the_history() {
    let gate = with_contract("task = 'rebook_order'\nconfirm = true");
    let asked = verdict(&gate, &[user(WHOLE), rebooks()]);
    let (told, question) = (result(&json!(asked.tool_result)), asked.text.unwrap());
    for (answer, allowed) in [("Yes", true), ("No", false)] {
        let (told, question) = (told.clone(), assistant(&question));
        let messages = [
            user(WHOLE),
            rebooks(),
            told,
            question,
            user(answer),
            rebooks(),
        ];
        assert_eq!(verdict(&gate, &messages).allowed, allowed);
    }
}

#[test]
fn a_call_that_was_called_off_does_not_pass() {
    let question = assistant("What new date should I use?");
    let messages = [user(VAGUE), question, user("Never mind."), rebooks()];
    let verdict = verdict(&Gate::default(), &messages);
    assert_eq!((verdict.outcome, verdict.allowed), (Outcome::Reject, false));
}

#[test]
fn the_model_has_to_put_a_default_in_the_place_of_its_guess() {
    let gate = with_contract(
        "task = 'rebook_order'\napproved_by = 'lead'\nmax_asks = 1\n[[field]]\nname = 'new_date'\n\
         why = 'the target'\non_silence = 'stop'\ndefault = '2027-06-01'",
    );
    let question = assistant("What new date should I use?");
    let mut messages = vec![user(VAGUE), question, user("No idea."), rebooks()];
    let retry = verdict(&gate, &messages);
    assert_eq!(retry.outcome, Outcome::Retry);
    assert!(retry.text.as_ref().unwrap().contains("2027-06-01"));
    let mended = json!({"order_id": "A-1182", "new_date": "2027-06-01"});
    messages.extend([result(&json!(retry.text)), calling("rebook_order", mended)]);
    assert_eq!(verdict(&gate, &messages).outcome, Outcome::Deliver);
}

#[test]
fn a_case_has_its_own_time() {
    let case = Case::new(
        [user("Rebook order A-1182 for tomorrow."), rebooks()],
        tools(),
    )
    .unwrap();
    let january_14 = SystemTime::UNIX_EPOCH + Duration::from_secs(1_799_928_000);
    for (days_later, allowed) in [(0, true), (9, false)] {
        let time = january_14 + Duration::from_secs(days_later * 86_400);
        let verdict = Gate::default().check_case(&case.clone().at(time).unwrap());
        assert_eq!(verdict.unwrap().allowed, allowed);
    }
}

#[test]
fn the_application_takes_the_second_look_and_its_question_counts() {
    let gate = with_contract("task = 'rebook_order'\nmax_asks = 1\nrequired = ['new_date']");
    let said = user("Rebook order A-1182, which was for 3 January 2027.");
    let case = Case::new([said.clone(), rebooks()], tools()).unwrap();
    assert!(gate.check_case(&case).unwrap().look_requests.is_empty());
    let case = case.model("small");
    let by_rules = gate.check_case(&case).unwrap();
    let request: Value = by_rules.look_requests[0].parse().unwrap();
    assert!(request["model"] == "small" && !by_rules.allowed);

    let junk = gate.check_case(&case.clone().look_reply("<html>")).unwrap();
    assert_eq!(junk.details["second_look"]["outcome"], "failed");
    assert_eq!(junk.text, by_rules.text);

    let question = "Which new date would suit you?";
    let cite = json!({"values": [{"field": "new_date", "how": "guessed"}], "question": question});
    let choice = json!({"message": calling("cite", cite), "finish_reason": "tool_calls"});
    let looked = case.look_reply(json!({"choices": [choice]}).to_string());
    assert_eq!(gate.check_case(&looked).unwrap().text.unwrap(), question);
    let messages = [said, assistant(question), user("No idea."), rebooks()];
    assert_eq!(verdict(&gate, &messages).outcome, Outcome::Escalate);
}

#[test]
fn bad_input_is_named() {
    let whole = json!([user(WHOLE), rebooks()]);
    let unnamed = json!([{"role": "assistant", "tool_calls": [{"name": "rebook_order"}]}]);
    for (messages, tools, context, cause) in [
        (json!("hello"), tools(), None, "`messages` must be an array"),
        (json!([]), tools(), None, "at least one message"),
        (json!([user(WHOLE)]), tools(), None, "no tool call"),
        (
            json!([rebooks(), user(WHOLE)]),
            tools(),
            None,
            "no tool call",
        ),
        (unnamed, tools(), None, "names no function"),
        (whole.clone(), json!([]), None, "`tools` must list"),
        (whole.clone(), json!([{}]), None, "entry 0 has no name"),
        (whole, tools(), Some(json!([1])), "must be an object"),
    ] {
        let error = Gate::default().check(messages, tools, context.as_ref());
        assert!(error.unwrap_err().message.contains(cause), "{cause}");
    }
}

#[test]
fn a_harness_sets_its_own_numbers_and_no_other_tool_does() {
    for (name, is_allowed) in [("exec_command", true), ("transfer", false)] {
        let tools = [tool(name, json!({"tokens": {"type": "number"}}), &[])];
        let messages = [user("Go on."), calling(name, json!({"tokens": 4000}))];
        let verdict = Gate::new([]).check(messages, tools, None).unwrap();
        assert_eq!(verdict.allowed, is_allowed, "{name}");
    }
}
