//! `clarigate init --policy`, against a scripted model.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

const POLICY: &str = "# Refunds\n\nWe never refund more than\nan order cost. Be kind to everybody.\n\n\
                      - Customers may refund only their own orders.\n- Our shop opened in 1998.\n";

fn log() -> String {
    let (text, number) = (json!({"type": "string"}), json!({"type": "number"}));
    let tools = [
        tool("get_order", json!({"order_id": text}), &["order_id"]),
        tool(
            "refund_order",
            json!({"order_id": text, "amount": number}),
            &["order_id", "amount"],
        ),
    ];
    let order =
        json!({"total": 50, "owner": "C-7", "notes": "x".repeat(100_000), "lines": vec![1; 9000]});
    let run = |id: &str, looks_up: bool, amount: u32| {
        let mut messages = vec![user("A secret wish about A-111.")];
        if looks_up {
            messages.extend(called(
                "get_order",
                json!({"order_id": "A-111"}),
                &order.to_string(),
            ));
        }
        messages.extend(called(
            "refund_order",
            json!({"order_id": "A-111", "amount": amount}),
            "Done.",
        ));
        json!({"id": id, "messages": messages, "tools": tools}).to_string() + "\n"
    };
    [
        run("fair", true, 20),
        run("greedy", true, 80),
        run("hasty", false, 20),
    ]
    .concat()
}

fn total() -> Value {
    json!({
        "task": "refund_order", "name": "within the total", "quote": "We never refund more than an order cost.",
        "records": [{"name": "order", "tool": "get_order", "where": "call.args.order_id == args.order_id"}],
        "check": "args.amount <= order.total", "say": "That is \"too\" much.", "on_fail": "deny",
    })
}

fn own_orders() -> Value {
    let own = json!({"name": "own orders", "quote": "may refund only their own orders", "check": "order.owner == context.customer"});
    with(total(), own)
}

fn drafts(rules: &[Value]) -> Script {
    let kind = json!({"quote": "Be kind to everybody.", "reason": "A call has no tone."});
    Script::call(
        "draft_rules",
        json!({"rules": rules, "not_expressed": [kind]}),
    )
}

struct Desk {
    folder: tempfile::TempDir,
    provider: Provider,
}

impl Desk {
    async fn open(scripts: Vec<Script>) -> Self {
        let (folder, provider) = (
            tempfile::tempdir().unwrap(),
            Provider::in_turn(scripts).await,
        );
        let desk = Self { folder, provider };
        desk.write("policy.md", POLICY);
        desk.write("log.jsonl", log());
        desk
    }

    fn write(&self, file: &str, text: impl AsRef<[u8]>) {
        let path = self.folder.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn contract(&self) -> Option<String> {
        fs::read_to_string(self.folder.path().join("contracts/refund_order.toml")).ok()
    }

    /// Whether it succeeded, and all that it printed, on one line.
    async fn run(&self, args: &[&str]) -> (bool, String) {
        let mut command = tokio::process::Command::from(clarigate());
        let command = command
            .current_dir(&self.folder)
            .env("KEY", "sk-a-key-for-this-test");
        let output = command.args(args).output().await.unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        (
            output.status.success(),
            Vec::from_iter(text.split_whitespace()).join(" "),
        )
    }

    async fn init(&self) -> (bool, String) {
        let model = [
            "--upstream",
            &self.provider.url,
            "--model",
            "m",
            "--api-key-env",
            "KEY",
        ];
        self.run(&[&["init", "--policy", "policy.md", "log.jsonl"], &model[..]].concat())
            .await
    }

    fn sent(&self) -> Vec<Value> {
        let input = |seen: &Seen| {
            seen.last_message()["content"]
                .as_str()
                .unwrap()
                .parse()
                .unwrap()
        };
        self.provider.seen().iter().map(input).collect()
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in: {text}");
    }
}

#[tokio::test]
async fn drafts_quote_the_policy_are_replayed_and_start_in_observe_mode() {
    let desk = Desk::open(vec![drafts(&[total(), own_orders(), total()])]).await;
    let (succeeded, said) = desk.init().await;
    assert!(succeeded, "{said}");
    assert_has(
        &said,
        &[
            "within the total Line 3: We never refund more than an order cost. Would have stopped 1 of 3 calls, as in greedy. 1 more would have had to wait",
            "2 could not be tried, since the logs have no context.",
            "could not express: Line 4: Be kind to everybody. A call has no tone.",
            "no rule quotes: Line 7: Our shop opened in 1998. New drafts",
        ],
    );
    let contract = desk.contract().unwrap();
    assert_has(
        &contract,
        &[
            "mode = \"observe\"\napproved_by = \"nobody yet\"",
            "# Line 6: Customers may refund only their own orders.\n[[rule]]",
        ],
    );
    assert_eq!(
        (
            contract.matches("[[record]]").count(),
            contract.matches("[[rule]]").count()
        ),
        (1, 2)
    );
    assert!(
        desk.run(&["check", "contracts", "--tools", "log.jsonl"])
            .await
            .0
    );

    let [sent] = &desk.sent()[..] else {
        panic!("more than one request")
    };
    assert_eq!(
        (
            &sent["policy"],
            &sent["tools"][0]["sample_results"][0]["total"]
        ),
        (&json!(POLICY), &json!(50))
    );
    assert!(sent.to_string().len() < 2000 && !sent.to_string().contains("secret wish"));
}

#[tokio::test]
async fn a_faulty_draft_goes_back_once_and_is_then_left_out() {
    for (change, cause) in [
        (
            json!({"quote": "We never refund more than 100 euros."}),
            "no sentence of the policy",
        ),
        (
            json!({"check": "args.amount <= ordre.total"}),
            "did you mean `order`?",
        ),
        (json!({"check": "args.amont > 0"}), "no argument `amont`"),
        (
            json!({"check": "args.amount <= order.price"}),
            "`price` is absent",
        ),
        (json!({"task": "../refund_*"}), "is no tool"),
        (json!({"on_fail": "allow"}), "unknown variant"),
        (
            json!({"records": [{"name": "order", "tool": "refund_order"}]}),
            "means another record",
        ),
    ] {
        let first = drafts(&[own_orders(), with(total(), change)]);
        for (second, is_mended) in [(drafts(&[total()]), true), (first.clone(), false)] {
            let desk = Desk::open(vec![first.clone(), second]).await;
            let (succeeded, said) = desk.init().await;
            let sent = desk.sent();
            assert!(succeeded && sent.len() == 2, "{said}");
            assert_has(&sent[1]["failed"][0]["fault"].to_string(), &[cause]);
            assert_eq!(
                desk.contract().unwrap().contains("within the total"),
                is_mended
            );
            assert_eq!(
                said.contains("left out") && said.contains(cause),
                !is_mended,
                "{said}"
            );
        }
    }
}

#[tokio::test]
async fn a_rule_that_fails_on_some_calls_goes_back_and_is_kept_if_no_better_one_comes() {
    let shaky = with(
        total(),
        json!({"check": "args.amount < 50 || order.is_special"}),
    );
    for (second, is_mended) in [(drafts(&[total()]), true), (drafts(&[]), false)] {
        let desk = Desk::open(vec![drafts(std::slice::from_ref(&shaky)), second]).await;
        let (succeeded, said) = desk.init().await;
        assert!(succeeded && !said.contains("left out"), "{said}");
        assert_has(
            &desk.sent()[1]["failed"].to_string(),
            &["on 1 of 3 logged calls"],
        );
        assert_eq!(desk.contract().unwrap().contains("is_special"), !is_mended);
        assert_eq!(
            said.contains("1 more would have been held"),
            !is_mended,
            "{said}"
        );
    }
}

#[tokio::test]
async fn good_drafts_outlive_a_failed_mending_and_a_bad_line() {
    let first = drafts(&[total(), json!("no rule")]);
    let desk = Desk::open(vec![first, Script::error(400, "Too long.")]).await;
    desk.write("log.jsonl", log() + "{\"messages\": [{\"ro");
    let (succeeded, said) = desk.init().await;
    assert!(!succeeded && desk.contract().is_some());
    assert_has(
        &said,
        &[
            "nothing was mended",
            "log.jsonl: line 4",
            "1 of 3 calls",
            "could not be read (1)",
        ],
    );
}

#[tokio::test]
async fn no_contract_is_replaced_or_overruled() {
    for (file, text) in [
        ("refund_order.toml", "unfinished"),
        ("money/all.toml", "task = 'refund_*'"),
    ] {
        let desk = Desk::open(vec![drafts(&[total()])]).await;
        desk.write(&format!("contracts/{file}"), text);
        let (before, (_, said)) = (desk.contract(), desk.init().await);
        assert_has(
            &said,
            &[
                &format!("kept contracts/{file}"),
                "check = \"args.amount <= order.total\"",
            ],
        );
        assert!(desk.run(&["init", "log.jsonl"]).await.0);
        assert_eq!(desk.contract(), before);
    }
}

#[tokio::test]
async fn each_failure_names_its_cause_and_writes_nothing() {
    for (script, cause) in [
        (
            Script::error(401, "Wrong key sk-a-key-for-this-test."),
            "answered 401: Wrong key ….",
        ),
        (Script::text("Gladly!"), "unusable twice: it made no call"),
        (
            Script::call("draft_rules", "{\"rules\": [{"),
            "it breaks off",
        ),
        (drafts(&[]), "no usable rule"),
    ] {
        let desk = Desk::open(vec![script]).await;
        let (succeeded, said) = desk.init().await;
        assert!(
            !succeeded && said.contains(cause) && desk.contract().is_none(),
            "{said}"
        );
    }
    for (file, text, cause) in [
        ("policy.md", " \n".into(), "holds no text"),
        ("policy.md", "%PDF-1.7".into(), "is not plain text"),
        (
            "policy.md",
            "Be kind. ".repeat(8000),
            "is sent at most 65536",
        ),
        (
            "log.jsonl",
            json!({"messages": [user("Hi")]}).to_string(),
            "no file holds tool definitions",
        ),
    ] {
        let desk = Desk::open(vec![drafts(&[total()])]).await;
        desk.write(file, text);
        let (succeeded, said) = desk.init().await;
        assert!(
            !succeeded && said.contains(cause) && desk.sent().is_empty(),
            "{said}"
        );
    }
}
