//! `clarigate report`, beside a running server.

use serde_json::{Value, json};

use super::fixture::*;
use crate::support::*;

/// Ann needs a question on her first visit and none on her second. Returns that question.
async fn two_visits(gateway: &Gateway) -> Reply {
    let ann = |session| Customer {
        user: Some("ann"),
        key: Some(SHOP_KEY),
        ..Customer::named(session)
    };
    let mut first = ann("=1+1");
    let asked = first.says(gateway, OPENING).await;
    let delivered = first.says(gateway, &format!("{DATE} \u{1b}[2J")).await;
    assert_eq!(rate(gateway, SHOP_KEY, &delivered, "up").await, 200);
    let mut second = Customer {
        streams: true,
        ..ann("again")
    };
    second
        .says(gateway, &format!("Rebook order A-1042 to {DATE}."))
        .await;
    asked
}

#[tokio::test]
async fn every_format_gives_the_same_measures() {
    let guess = guessing("rebook_order", &rebooking());
    let provider = Provider::start(move |seen| match seen.json["model"].as_str() {
        Some("plain") => Script::text("Hello."),
        _ => guess(seen),
    })
    .await;
    let price = "[[price]]\nmodel = '*'\ninput_per_million = 100000\noutput_per_million = 0";
    let setup = shop(&provider, "", "").config(&format!("data_dir = 'kept'\n{price}"));
    let gateway = setup.start().await;
    two_visits(&gateway).await;
    let no_task = json!({"model": "plain", "messages": [user("Hi.")]});
    gateway.chat(&no_task).await;

    let in_format = |format| report(&setup, &["--config", "clarigate.toml", "--format", format]).1;
    let measures: Value = in_format("json").parse().unwrap();
    assert_eq!(measures, api(&gateway, "measures").await);
    for (path, expected) in [
        ("/questions_per_task", 0.5),
        ("/fields_per_question", 1.0),
        ("/sessions/clarifications_per_session", 0.5),
        ("/returning_sessions/count", 1.0),
        ("/returning_sessions/clarifications_per_session", 0.0),
        ("/fields_left_out/0/left_out", 1.0),
        ("/fill_rate", 1.0),
        ("/tokens/clarifying", 30.0),
        ("/tokens/total", 60.0),
        ("/thumbs/up", 1.0),
    ] {
        assert_eq!(
            measures.pointer(path).unwrap().as_f64(),
            Some(expected),
            "{path}"
        );
    }
    assert!(measures["answer_seconds"]["median"].is_number());
    let spend = measures["spend"].as_array().unwrap().iter();
    let cost = |line: &Value| line["cost"].as_f64().unwrap().round();
    let spend = spend.map(|line| format!("{} {} {}", line["model"], line["purpose"], cost(line)));
    let mut spend: Vec<_> = spend.map(|line| line.replace('"', "")).collect();
    spend.sort();
    assert_eq!(spend, ["m reply 3", "m second_look 1", "plain reply 1"]);

    let sheet = in_format("csv");
    assert!(sheet.starts_with("measure,value,task,field,"), "{sheet}");
    assert!(
        sheet.contains("\nfields_left_out.left_out,1,rebook_order,new_date,"),
        "{sheet}"
    );
    let table = in_format("table")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    for row in [
        "Questions per task 0.50",
        "new_date rebook_order 1 1 1",
        "up / down 1 / 0",
    ] {
        assert!(table.contains(row), "{row} is not in {table}");
    }
}

#[tokio::test]
async fn sampled_runs_take_notes_and_their_text_stays_text() {
    let provider = guesser().await;
    let setup = shop(&provider, "", "").config("[ledger]\nstore_text = true");
    let gateway = setup.start().await;
    let asked = two_visits(&gateway).await;
    let note = [
        "--run",
        id(&asked),
        "--note",
        "@sum: a fair question",
        "--author",
        "Dana",
    ];
    assert_eq!(report(&setup, &note).0, 0);

    let (_, text) = report(&setup, &["--sample", "5"]);
    for part in [OPENING, &asked.text, "Note by Dana: @sum: a fair question"] {
        assert_eq!(text.matches(part).count(), 1, "{part} in {text}");
    }
    assert!(!text.contains('\u{1b}'));
    let (_, sheet) = report(&setup, &["--sample", "5", "--format", "csv"]);
    assert!(
        sheet.contains(",'=1+1,") && sheet.contains(",'@sum"),
        "{sheet}"
    );
    let one: Value = report(&setup, &["--sample", "1", "--format", "json"])
        .1
        .parse()
        .unwrap();
    assert_eq!(each(&one, "id").len(), 1);
}

#[tokio::test]
async fn bad_arguments_are_named_and_never_exit_with_success() {
    let setup = Setup::new();
    let refuses = |args: &[&str], cause: &str| {
        let (code, text) = report(&setup, args);
        assert!(
            matches!(code, 1 | 2) && text.contains(cause),
            "{args:?} gave {code}: {text}"
        );
    };
    refuses(&["--gate"], "there is no ledger at");
    assert!(!setup.path("clarigate-data").exists());
    let provider = guesser().await;
    let _gateway = setup
        .clone()
        .args(&["--upstream", &provider.url])
        .start()
        .await;
    refuses(&["--since", "lately"], "24h");
    refuses(&["--gate", "--since", "1h", "--until", "2h"], "before");
    refuses(&["--run", "absent", "--note", "x"], "no run");
    refuses(&["--sample", "0"], "from 1 to");
    refuses(&["--ledger-url", "mysql://db"], "postgres://");
}
