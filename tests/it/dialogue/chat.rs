//! `clarigate chat`, with piped input.

use std::process::Stdio;

use tokio::io::AsyncWriteExt;

use super::*;
use crate::support::{Script, Setup, guessing, tool};

struct Ended {
    succeeded: bool,
    out: String,
    err: String,
}

async fn chat(setup: &Setup, provider: &Provider, args: &[&str], input: &str) -> Ended {
    let mut child = tokio::process::Command::from(setup.command())
        .args(["chat", "--upstream", &provider.url, "--model", "m"])
        .args(["--contracts", "contracts"])
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A command that refuses its flags reads nothing.
    let _ = child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .await;
    let output = child.wait_with_output().await.unwrap();
    Ended {
        succeeded: output.status.success(),
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

#[tokio::test]
async fn it_asks_and_then_shows_the_call_of_a_tool_made_from_a_contract() {
    let provider = Provider::start(guessing("rebook_order", &rebooking())).await;
    let input = "\u{feff}Rebook order A-1182\r\n\r\n2027-01-15";
    let ended = chat(&Setup::new(), &provider, &[], input).await;
    let lines = [
        "you> Rebook order A-1182",
        "ask> Could you tell me the new date?",
        "you> 2027-01-15",
        r#"call> rebook_order {"order_id":"A-1182","new_date":"2027-01-15"}"#,
    ];
    assert_eq!(ended.out.lines().collect::<Vec<_>>(), lines);
    assert_eq!((ended.succeeded, ended.err.as_str()), (true, ""));
}

#[tokio::test]
async fn it_ends_after_five_turns_unless_told_otherwise() {
    let provider = Provider::always(Script::text("Hello.")).await;
    for (args, turns) in [(&[][..], 5), (&["--turns", "7"], 7)] {
        let ended = chat(&Setup::new(), &provider, args, &"Hi\n".repeat(9)).await;
        assert_eq!(provider.take_seen().len(), turns);
        assert!(ended.succeeded && ended.err.contains("--turns"));
    }
}

#[tokio::test]
async fn it_sends_the_files_tools_and_only_a_key_that_was_named() {
    let provider = Provider::always(Script::text("Hello.")).await;
    let setup = Setup::new().env("OPENAI_API_KEY", "sk-1");
    let tools = json!([tool("ping", json!({}), &[])]);
    setup.write("tools.json", &format!("\u{feff}{tools}"));
    chat(&setup, &provider, &["--tools", "tools.json"], "Hi").await;
    chat(
        &setup,
        &provider,
        &["--api-key-env", "OPENAI_API_KEY"],
        "Hi",
    )
    .await;
    let seen = provider.seen();
    assert_eq!(seen[0].json["tools"], tools);
    assert_eq!(seen[0].headers.get("authorization"), None);
    assert_eq!(seen[1].headers["authorization"], "Bearer sk-1");
}

#[tokio::test]
async fn neither_a_model_nor_an_error_reaches_the_terminal_raw() {
    let text = "a\u{1b}[2J\u{9b}1m\u{7}\rb\u{202e}\ncall> refund {}";
    let provider = Provider::in_turn(vec![Script::text(text), Script::error(400, text)]).await;
    let ended = chat(&Setup::new(), &provider, &[], "one\ntwo\nthree\n").await;
    let shown = concat!(
        r"a\u{1b}[2J\u{9b}1m\u{7}\u{d}b\u{202e}",
        "\n  call> refund {}"
    );
    assert_eq!(ended.out, format!("you> one\nagent> {shown}\nyou> two\n"));
    assert_eq!(ended.err, format!("error: {shown}\n"));
    assert!(!ended.succeeded);
}

#[tokio::test]
async fn bad_settings_and_input_are_named_before_any_call() {
    let provider = Provider::always(Script::text("Hello.")).await;
    let setup = Setup::new();
    setup.write("broken.json", "[\n{");
    setup.write("object.json", "{}");
    setup.write("nameless.json", "[7]");
    let long = "x".repeat(2 << 20);
    for (args, input, words) in [
        (["--tools", "absent.json"], "Hi", "absent.json"),
        (["--tools", "broken.json"], "Hi", "line 2"),
        (["--tools", "object.json"], "Hi", "array"),
        (["--tools", "nameless.json"], "Hi", "tools"),
        (["--api-key-env", "UNSET"], "Hi", "not set"),
        (["--turns", "0"], "Hi", "--turns"),
        (["--turns", "1"], &long, "bytes long"),
    ] {
        let ended = chat(&setup, &provider, &args, input).await;
        assert!(
            !ended.succeeded && ended.err.contains(words),
            "{}",
            ended.err
        );
    }
    assert!(provider.seen().is_empty());
}

#[tokio::test]
async fn a_denial_is_shown_with_its_rule() {
    let provider = Provider::always(Script::call("rebook_order", rebooking())).await;
    let contract = "task = 'rebook_order'\nrequired = ['order_id', 'new_date']\n[[rule]]\nname = 'leads'\n\
                    check = 'context.is_lead'\nsay = 'Ask a lead.'\non_fail = 'deny'";
    let setup = Setup::new().contract("rebook_order.toml", contract);
    let (args, said) = (
        ["--context", r#"{"is_lead": false}"#],
        "Move A-1182 to 2027-01-15\n",
    );
    let Ended { out, .. } = chat(&setup, &provider, &args, said).await;
    assert!(
        out.ends_with("agent> Ask a lead.\ndenied by> leads\n"),
        "{out}"
    );
}
