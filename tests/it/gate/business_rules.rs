//! The shop of `examples/shop`, and the rest of what a contract can say.

use serde_json::{Value, json};

use crate::support::*;

const SHOP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/shop");

/// Its model makes whatever call the test last gave it.
pub struct Shop {
    pub gateway: Gateway,
    pub provider: Provider,
    pub history: Vec<Value>,
    tools: Value,
}

impl Shop {
    pub async fn open(config: &str, contract: &str) -> Self {
        let provider =
            Provider::start(
                |seen| match &seen.json["user"].as_str().map(str::parse::<Value>) {
                    Some(Ok(call)) if seen.forced_field().is_none() => {
                        Script::call(call[0].as_str().unwrap(), &call[1])
                    }
                    _ => Script::error(400, "the contract's own question will do"),
                },
            )
            .await;
        let mut setup = Setup::upstream(&provider).config(config);
        for file in std::fs::read_dir(format!("{SHOP}/contracts"))
            .unwrap()
            .map(Result::unwrap)
        {
            setup = setup.contract(
                file.file_name().to_str().unwrap(),
                &std::fs::read_to_string(file.path()).unwrap(),
            );
        }
        if !contract.is_empty() {
            setup = setup.contract("own.toml", contract);
        }
        let tools = std::fs::read_to_string(format!("{SHOP}/tools.json"))
            .unwrap()
            .parse()
            .unwrap();
        Self {
            gateway: setup.start().await,
            provider,
            history: Vec::new(),
            tools,
        }
    }

    pub async fn turn(&mut self, said: &str, name: &str, arguments: Value) -> Reply {
        self.history
            .extend(Some(user(said)).filter(|_| !said.is_empty()));
        let body = json!({"model": "m", "messages": self.history, "tools": self.tools, "user": json!([name, arguments]).to_string()});
        self.provider.take_seen();
        let reply = self
            .gateway
            .chat_with(&body, &[("x-clarigate-session", "s")])
            .await;
        match reply.calls.first() {
            Some((name, arguments)) => self.history.extend(called(
                name,
                arguments,
                r#"{"total": 2000.0, "currency": "EUR", "zip": "10115"}"#,
            )),
            None => self
                .history
                .extend(Some(assistant(&reply.text)).filter(|_| reply.status == 200)),
        }
        reply
    }

    async fn refund(&mut self, said: &str, order: &str, amount: u32) -> Reply {
        self.turn(
            said,
            "refund_order",
            json!({"order_id": order, "amount": amount}),
        )
        .await
    }

    async fn escalated(&mut self, amount: u32) -> Reply {
        self.turn(
            &format!("Refund {amount} euros on order A-111."),
            "get_order",
            json!({"order_id": "A-111"}),
        )
        .await;
        let reply = self.refund("", "A-111", amount).await;
        assert_eq!(reply.outcome(), "escalate", "{}", reply.raw);
        reply
    }

    async fn answer(&self, escalated: &Reply, body: Value) -> (u16, Value) {
        self.gateway
            .admin_post(
                &format!(
                    "escalations/{}/answer",
                    escalated.clarigate["id"].as_str().unwrap()
                ),
                body,
            )
            .await
    }

    async fn waiting(&self) -> Vec<Value> {
        self.gateway.admin_json("escalations?state=waiting").await["data"]
            .as_array()
            .unwrap()
            .clone()
    }

    fn feedback(&self) -> String {
        self.provider.seen()[1].last_message()["content"].to_string()
    }
}

#[tokio::test]
async fn a_refund_follows_a_look_up_and_a_larger_one_is_read_back() {
    let mut shop = Shop::open("", "").await;
    let early = shop
        .refund("Refund 15 euros on order A-111.", "A-111", 15)
        .await;
    assert_eq!(early.outcome(), "reject");
    assert!(shop.feedback().contains("call get_order first"));
    assert_eq!(
        shop.turn("", "get_order", json!({"order_id": "A-111"}))
            .await
            .outcome(),
        "deliver"
    );
    shop.refund("", "Z-9087", 15).await.assert_asks("order_id");
    assert_eq!(shop.refund("A-111", "A-111", 15).await.outcome(), "deliver");

    let read_back = shop
        .refund("Refund another 60 euros on A-111.", "A-111", 60)
        .await;
    assert!(
        read_back.text.starts_with("Please confirm: refund") && read_back.text.contains("60"),
        "{}",
        read_back.raw
    );
    assert_eq!(shop.refund("Yes", "A-111", 60).await.outcome(), "deliver");
    let nothing = shop.refund("Refund 0 euros on A-111.", "A-111", 0).await;
    assert!(
        nothing
            .text
            .starts_with("A refund must be more than nothing."),
        "{}",
        nothing.raw
    );
}

#[tokio::test]
async fn refunds_beyond_the_total_are_denied_and_nobody_is_asked_to_approve_them() {
    let mut shop = Shop::open("", "").await;
    let order = json!({"order_id": "A-111"});
    shop.history
        .extend(called("get_order", order, r#"{"total": 25}"#));
    let first = shop.refund("Refund 15 euros on A-111.", "A-111", 15).await;
    assert_eq!(first.outcome(), "deliver");
    for amount in [11, 900] {
        let said = format!("Refund another {amount} euros on A-111.");
        let reply = shop.refund(&said, "A-111", amount).await;
        assert_eq!(
            (reply.outcome(), &*reply.text),
            ("deny", "That is more than is left to refund.")
        );
    }
    assert_eq!(shop.waiting().await.len(), 0);
}

#[tokio::test]
async fn an_approval_is_good_for_the_escalated_call_alone() {
    let mut shop = Shop::open("[escalation]\nshow_arguments = true", "").await;
    let escalated = shop.escalated(900).await;
    assert_eq!(
        shop.waiting().await[0]["arguments"],
        json!({"order_id": "A-111", "amount": 900})
    );
    assert_eq!(
        shop.answer(&escalated, json!({"approve": true})).await.0,
        200
    );
    let before = shop.history.clone();
    shop.history.extend(called(
        "get_order",
        json!({"order_id": "B-222"}),
        r#"{"total": 900}"#,
    ));
    assert_eq!(
        shop.refund("Refund 900 on B-222.", "B-222", 900)
            .await
            .outcome(),
        "escalate"
    );
    shop.history.clone_from(&before);
    assert_eq!(shop.refund("Any news?", "A-111", 901).await.calls, []);
    shop.history = before;
    assert!(
        shop.refund("Any news?", "A-111", 900)
            .await
            .text
            .starts_with("Please confirm")
    );
    assert_eq!(shop.refund("Yes", "A-111", 900).await.outcome(), "deliver");
    assert_eq!(
        shop.refund("Refund another 900 on A-111.", "A-111", 900)
            .await
            .outcome(),
        "escalate"
    );
}

#[tokio::test]
async fn an_entry_follows_the_conversation_and_closes_when_it_is_called_off() {
    let mut shop = Shop::open("", "").await;
    shop.history.extend(called(
        "get_order",
        json!({"order_id": "B-222"}),
        r#"{"total": 900}"#,
    ));
    let first = shop.escalated(900).await;
    let second = shop
        .refund("Forget that one, refund 900 on B-222.", "B-222", 900)
        .await;
    let waiting = shop.waiting().await;
    assert_eq!(
        (waiting.len(), &waiting[0]["id"], &waiting[0]["arguments"]),
        (1, &second.clarigate["id"], &Value::Null)
    );
    assert_eq!(shop.answer(&first, json!({"value": 900})).await.0, 409);
    assert_eq!(shop.refund("Never mind.", "B-222", 900).await.calls, []);
    assert_eq!(shop.waiting().await.len(), 0);
}

#[tokio::test]
async fn a_value_of_another_type_grants_nothing_and_a_decline_ends_the_matter() {
    let mut shop = Shop::open("", "").await;
    let escalated = shop.escalated(145).await;
    assert_eq!(
        shop.answer(&escalated, json!({"value": "a lot"})).await.0,
        400
    );
    assert_eq!(
        shop.answer(&escalated, json!({"decline": "The item was used."}))
            .await
            .0,
        200
    );
    assert_eq!(
        shop.answer(&escalated, json!({"approve": true})).await.0,
        409
    );
    for said in ["Any news?", "Please try again."] {
        let reply = shop.refund(said, "A-111", 145).await;
        let told = "I'm sorry, this was declined: The item was used. \
                    (refund with amount 145, order id \"A-111\")";
        assert_eq!((reply.text.as_str(), reply.calls.len()), (told, 0));
    }
    assert_eq!(shop.waiting().await.len(), 0);
}

#[tokio::test]
async fn one_part_of_an_address_is_asked_for_in_the_persons_language() {
    let address = |zip: &str, day: &str| json!({"order_id": "A-111", "address": {"street": "12 Elm Road", "city": "Bonn", "zip": zip}, "deliver_on": day});
    let mut shop = Shop::open("", "").await;
    shop.turn(
        "Send order A-111 to 12 Elm Road, Bonn, on 2020-03-04.",
        "get_order",
        json!({"order_id": "A-111"}),
    )
    .await;
    let asked = shop
        .turn("", "change_address", address("10115", "2020-03-04"))
        .await;
    asked.assert_asks("address.zip");
    assert_eq!(
        (asked.text.as_str(), &asked.clarigate["label"]),
        ("What is your postcode?", &json!("postcode"))
    );
    let late = shop
        .turn("53111", "change_address", address("53111", "2020-03-04"))
        .await;
    late.assert_asks("deliver_on");
    assert!(
        late.text.starts_with("The delivery must be on a later day"),
        "{}",
        late.text
    );
    assert_eq!(
        shop.turn(
            "2090-03-04",
            "change_address",
            address("53111", "2090-03-04")
        )
        .await
        .outcome(),
        "deliver"
    );

    shop.history.clear();
    let german = shop
        .turn(
            "Wo ist meine Bestellung? Ich habe sie noch nicht bekommen.",
            "get_order",
            json!({"order_id": "A-111"}),
        )
        .await;
    assert_eq!(german.text, "Wie lautet Ihre Bestellnummer?");
}

/// A shop with one more tool, `ship`, under this contract.
async fn shipping(config: &str, contract: &str, schema: Value) -> Shop {
    let mut shop = Shop::open(
        config,
        &if contract.is_empty() {
            String::new()
        } else {
            format!("task = 'ship'\napproved_by = 'x'\n{contract}")
        },
    )
    .await;
    shop.tools
        .as_array_mut()
        .unwrap()
        .push(json!({"type": "function", "function": {"name": "ship", "parameters": schema}}));
    shop
}

fn parcel() -> Value {
    json!({"properties": {"parcel_id": {"type": "string"}}, "required": ["parcel_id"]})
}

#[tokio::test]
async fn a_guess_ends_as_the_settings_say() {
    let field = "[[field]]\nname = 'parcel_id'\nwhy = 'w'\non_silence = 'stop'\n";
    for (config, contract, outcome, status) in [
        ("", "exempt = true", "pass", 200),
        ("", "mode = 'observe'", "deliver", 200),
        ("mode = 'observe'", "mode = 'enforce'", "ask", 200),
        ("on_gap = 'retry'", "", "reject", 422),
        ("on_gap = 'retry'", "on_gap = 'escalate'", "escalate", 200),
        (
            "",
            &format!("{field}source = ['tool:get_order']"),
            "reject",
            422,
        ),
        (
            "",
            &format!("extends = 'none'\n{field}when = 'has(args.weight)'"),
            "deliver",
            200,
        ),
    ] {
        let reply = shipping(config, contract, parcel())
            .await
            .turn("Ship it.", "ship", json!({"parcel_id": "P-7731"}))
            .await;
        assert_eq!(
            (reply.outcome(), reply.status),
            (outcome, status),
            "{config} {contract}: {}",
            reply.raw
        );
    }
}

#[tokio::test]
async fn a_condition_that_cannot_be_evaluated_holds_the_call() {
    let mut shop = shipping("", "[[rule]]\ncheck = 'args.weight < 30'", parcel()).await;
    assert_eq!(
        shop.turn(
            "Ship parcel P-7731.",
            "ship",
            json!({"parcel_id": "P-7731"})
        )
        .await
        .outcome(),
        "reject"
    );
    assert!(shop.feedback().contains("cannot be evaluated"));
}

#[tokio::test]
async fn what_a_schema_requires_beside_another_argument_is_asked_for() {
    let properties =
        json!({"method": {"enum": ["cheque", "cash"]}, "account_number": {"type": "string"}});
    for condition in [
        json!({"if": {"properties": {"method": {"const": "cheque"}}}, "then": {"required": ["account_number"]}}),
        json!({"dependentRequired": {"method": ["account_number"]}}),
    ] {
        let mut schema = condition;
        schema["properties"] = properties.clone();
        shipping("", "", schema)
            .await
            .turn("Pay by cheque.", "ship", json!({"method": "cheque"}))
            .await
            .assert_asks("account_number");
    }
}

#[tokio::test]
async fn each_item_of_a_list_is_checked() {
    let schema = json!({"properties": {"items": {"type": "array", "items": {"properties": {"sku": {"type": "string"}}}}}});
    let mut shop = shipping(
        "",
        "[[field]]\nname = 'items[].sku'\nwhy = 'w'\non_silence = 'stop'",
        schema,
    )
    .await;
    let items = json!({"items": [{"sku": "MUG-12"}, {"sku": "CAP-907"}]});
    shop.turn("Ship MUG-12 and a cap.", "ship", items.clone())
        .await
        .assert_asks("items[].sku");
    shop.turn("CAP-907", "ship", items.clone())
        .await
        .assert_delivers("ship", items);
}

#[tokio::test]
async fn an_operator_can_reword_the_gates_sentences() {
    let provider = Provider::always(Script::call("ship", json!({"parcel_id": "P-7731"}))).await;
    let setup =
        Setup::upstream(&provider).config("messages = 'messages.toml'\nphrasing = 'template'");
    setup.write("messages.toml", "[en]\nask = 'May I have the {field}?'");
    let body = json!({"messages": [user("Ship it.")], "tools": [{"type": "function", "function": {"name": "ship", "parameters": parcel()}}]});
    assert_eq!(
        setup.start().await.chat(&body).await.text,
        "May I have the parcel id?"
    );
}

#[test]
fn check_holds_contracts_against_the_real_tools() {
    let check = |contracts: &str| {
        let output = clarigate()
            .args(["check", contracts, "--tools", &format!("{SHOP}/tools.json")])
            .output()
            .unwrap();
        (
            output.status.success(),
            String::from_utf8(output.stderr).unwrap(),
        )
    };
    assert_eq!(check(&format!("{SHOP}/contracts")), (true, String::new()));
    let setup = Setup::new();
    for (text, fault) in [
        ("task = 'refnd_*'\nrequired = []", "a.toml:1: "),
        (
            "task = 'change_address'\n\nrequired = ['address.zipp']",
            "a.toml:3: ",
        ),
        ("task = 'refund_order'\nafter = ['get_ordr']", "`get_order`"),
        (
            "task = 'refund_order'\nconfirm = 'args.amont > 1'",
            "`amount`",
        ),
    ] {
        setup.write("a.toml", text);
        let (passed, said) = check(setup.path("a.toml").to_str().unwrap());
        assert!(!passed && said.contains(fault), "{text}: {said}");
    }
}

/// A tool `credit` with an order, a unit and an amount that only a lead may give, and a model that says what it is told to.
struct Desk {
    gateway: Gateway,
    _provider: Provider,
}

impl Desk {
    async fn open() -> Self {
        let provider = Provider::start(|seen| {
            let calls: Vec<(String, Value)> =
                serde_json::from_str(seen.json["user"].as_str().unwrap_or("[]")).unwrap();
            calls
                .iter()
                .fold(Script::text(""), |script, (name, arguments)| {
                    script.and_call(name, arguments)
                })
        })
        .await;
        let contract = "task = 'credit'\napproved_by = 'x'\nextends = 'inferred'\n\
            [[field]]\nname = 'amount'\nwhy = 'w'\non_silence = 'stop'\nsource = []\nowner = 'the lead'";
        let gateway = Setup::upstream(&provider)
            .contract("credit.toml", contract)
            .start()
            .await;
        Self {
            gateway,
            _provider: provider,
        }
    }

    async fn turn(&self, history: &[Value], calls: Value) -> Reply {
        let properties = json!({"order_id": {"type": "string"}, "amount": {"type": "number"}, "unit": {"enum": ["cents", "euros"]}});
        let tools = [tool("credit", properties, &["order_id", "amount"])];
        let body =
            json!({"model": "m", "messages": history, "tools": tools, "user": calls.to_string()});
        self.gateway
            .chat_with(&body, &[("x-clarigate-session", "s")])
            .await
    }

    /// The history up to the hand-over, once the lead has granted 900.
    async fn granted(&self, said: &str, calls: Value) -> Vec<Value> {
        let reply = self.turn(&[user(said)], calls).await;
        let route = format!(
            "escalations/{}/answer",
            reply.clarigate["id"].as_str().unwrap()
        );
        assert_eq!(
            self.gateway
                .admin_post(&route, json!({"value": 900}))
                .await
                .0,
            200,
            "{}",
            reply.raw
        );
        vec![user(said), assistant(&reply.text)]
    }
}

fn credit(order: &str, unit: &str) -> Value {
    json!(["credit", {"order_id": order, "amount": 900, "unit": unit}])
}

#[tokio::test]
async fn an_answer_pays_once_in_parallel_and_in_an_agents_loop() {
    let (desk, call) = (Desk::open().await, credit("A-111", "cents"));
    let mut history = desk.granted("Credit order A-111.", json!([call])).await;
    history.push(user("Any news?"));
    assert_eq!(desk.turn(&history, json!([call, call])).await.calls, []);
    assert_eq!(
        desk.turn(&history, json!([call])).await.outcome(),
        "deliver"
    );
    history.extend(called("credit", &call[1], "ok"));
    assert_eq!(
        desk.turn(&history, json!([call])).await.outcome(),
        "escalate"
    );
}

#[tokio::test]
async fn an_answer_does_not_survive_a_change_of_unit() {
    let desk = Desk::open().await;
    let mut history = desk
        .granted("Credit order A-111.", json!([credit("A-111", "cents")]))
        .await;
    history.push(user("Any news?"));
    assert_eq!(
        desk.turn(&history, json!([credit("A-111", "euros")]))
            .await
            .outcome(),
        "escalate"
    );
}

#[tokio::test]
async fn an_answer_that_came_before_any_call_is_not_for_an_order_named_afterwards() {
    let desk = Desk::open().await;
    let asking =
        json!([["clarify", {"field": "amount", "question": "What amount should I credit?"}]]);
    let mut history = desk
        .granted("I have orders A-111 and B-222. Credit the first.", asking)
        .await;
    history.push(user("Do B-222 instead."));
    assert_eq!(
        desk.turn(&history, json!([credit("B-222", "euros")]))
            .await
            .outcome(),
        "escalate"
    );
}

#[tokio::test]
async fn a_group_is_checked_though_the_condition_of_its_first_member_does_not_hold() {
    let field = |name, more| {
        format!("[[field]]\nname = '{name}'\nwhy = 'w'\non_silence = 'stop'\n{more}\n")
    };
    let contract = "task = 'find'\napproved_by = 'x'\nany_of = [['order_id', 'email']]\n"
        .to_owned()
        + &field("order_id", "when = 'has(args.order_id)'")
        + &field("email", "");
    let provider = Provider::start(guessing("find", &json!({"email": "ann@shop.io"}))).await;
    let gateway = Setup::upstream(&provider)
        .contract("find.toml", &contract)
        .start()
        .await;
    let tools = [tool(
        "find",
        json!({"order_id": {"type": "string"}, "email": {"type": "string"}}),
        &[],
    )];
    let reply = gateway
        .chat(&json!({"model": "m", "messages": [user("Find my order.")], "tools": tools}))
        .await;
    assert_eq!(reply.outcome(), "ask", "{}", reply.raw);
}
