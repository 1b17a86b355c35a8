//! Seeded property tests over the wire format and the gate together.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::contract::Contract;
use crate::evidence::Uncached;
use crate::gate::{
    Mode, Options, Policy, Presented, Recalled, Step, Turn, TurnContext, Verdict, present,
};
use crate::wire::chat::ChatExchange;
use crate::wire::{
    Answer, Call, Exchange, FinalAnswer, GeneratedId, Message, ReplyMode, Role, TextCallFilter,
};

const ORDER: &str = "A-1182";
const DATE: &str = "2027-01-15";

static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    let contract = include_str!("../../config/contracts/rebook_order.toml");
    Policy::new(vec![Contract::from_toml(contract).unwrap()])
});

#[derive(Clone, Debug)]
struct Case {
    gave_order: bool,
    gave_date: bool,
    text: String,
    calls: Vec<(&'static str, String)>,
}

fn arguments() -> impl Strategy<Value = String> {
    let odd = || {
        vec![
            json!(null),
            json!(""),
            json!(7),
            json!("<value>"),
            json!([ORDER]),
        ]
    };
    let value = |right: &str, wrong: [&str; 2]| {
        let wrong = [odd(), wrong.map(Value::from).into()].concat();
        prop_oneof![3 => Just(Some(json!(right))), 1 => select(wrong).prop_map(Some), 1 => Just(None)]
    };
    let values = (
        value(ORDER, ["A-1183", "B-77"]),
        value(DATE, ["2027-01-16", "soon"]),
    );
    (values, 0..400_usize).prop_map(|((order, date), length)| {
        let members = [("order_id", order), ("new_date", date)].into_iter();
        let whole: Value = members
            .filter_map(|(name, value)| Some((name, value?)))
            .collect();
        whole.to_string().chars().take(length.max(1)).collect()
    })
}

fn case() -> impl Strategy<Value = Case> {
    let prose = select(vec![
        "Sure. ",
        "é😀",
        "-",
        "---",
        "<",
        "{",
        "\n",
        "```",
        "[",
        "<tool_call>",
        "{\"name\":",
    ]);
    let written = arguments().prop_map(|a| {
        format!(r#"<tool_call>{{"name":"rebook_order","arguments":{a}}}</tool_call>"#)
    });
    let marker = "---CLARIFICATION---\nquestion: Which date?\n---END CLARIFICATION---";
    let piece =
        prop_oneof![8 => prose.prop_map(str::to_owned), 1 => written, 1 => Just(marker.to_owned())];
    let name = prop_oneof![8 => Just("rebook_order"), 1 => Just("other"), 1 => Just("clarify")];
    let gave = || prop::bool::weighted(0.8);
    let reply = (
        prop::collection::vec(piece, 0..4),
        prop::collection::vec((name, arguments()), 0..3),
    );
    (gave(), gave(), reply).prop_map(|(gave_order, gave_date, (text, calls))| Case {
        gave_order,
        gave_date,
        text: text.concat(),
        calls,
    })
}

/// The reply's events, its text cut into pieces of these lengths in turn.
fn events(case: &Case, lengths: &[usize]) -> Vec<String> {
    let mut lengths = lengths.iter().cycle();
    let mut cut = |text: &str| {
        let mut rest = text.chars();
        let next = || Some(rest.by_ref().take(*lengths.next()?).collect::<String>());
        std::iter::from_fn(next)
            .take_while(|piece| !piece.is_empty())
            .collect::<Vec<_>>()
    };
    let mut deltas: Vec<_> = cut(&case.text)
        .into_iter()
        .map(|text| json!({"content": text}))
        .collect();
    for (index, (name, arguments)) in case.calls.iter().enumerate() {
        let delta = |function| json!({"tool_calls": [{"index": index, "id": format!("c{index}"), "function": function}]});
        deltas.push(delta(json!({"name": name})));
        deltas.extend(
            cut(arguments)
                .into_iter()
                .map(|piece| delta(json!({"arguments": piece}))),
        );
    }
    let choices = deltas
        .into_iter()
        .map(|delta| json!({"index": 0, "delta": delta}));
    let last = json!({"index": 0, "delta": {}, "finish_reason": "stop"});
    choices
        .chain([last])
        .map(|choice| json!({"choices": [choice]}).to_string())
        .collect()
}

/// The verdict, and every byte that the client gets. With no `lengths` it is not streamed.
fn run(case: &Case, lengths: Option<&[usize]>) -> (Verdict, String) {
    let order = if case.gave_order { ORDER } else { "" };
    let date = if case.gave_date { DATE } else { "later" };
    let body = json!({
        "stream": lengths.is_some(),
        "messages": [{"role": "user", "content": format!("Rebook order {order} for {date}")}],
        "tools": [{"function": {"name": "rebook_order", "parameters": {"properties": {"order_id": {"type": "string"}}}}}],
    })
    .to_string();
    let mut exchange = ChatExchange::new(body.as_bytes(), GeneratedId::default()).unwrap();
    let plan = POLICY.plan(&exchange.request().tools).unwrap();
    let (messages, recalled) = (exchange.history().unwrap(), Recalled::default());
    let now = "2026-12-01T12:00:00Z".parse().unwrap();
    let options = Options {
        app_context: None,
        is_subagent: false,
        now,
        indexer: &Uncached,
        mode: Some(Mode::Enforce),
        on_gap: None,
    };
    let turn_context = TurnContext::new(
        &POLICY,
        &plan,
        exchange.request(),
        &messages,
        &recalled,
        options,
    );
    let mut sent = String::new();
    exchange.begin(
        ReplyMode::Filtered,
        TextCallFilter::new(Some(plan.callable.clone()), false),
    );
    if let Some(lengths) = lengths {
        for event in events(case, lengths) {
            exchange.read_event(&event, &mut sent).unwrap();
        }
    } else {
        let calls = case.calls.iter().enumerate().map(|(index, (name, arguments))| {
            json!({"id": format!("c{index}"), "type": "function", "function": {"name": name, "arguments": arguments}})
        });
        let message = json!({"content": case.text, "tool_calls": calls.collect::<Vec<_>>()});
        let reply = json!({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]});
        exchange.read_body(&reply.to_string()).unwrap();
    }
    let verdict = *Turn::new(&turn_context).settle(&exchange.end().unwrap().answers[0]);
    sent += &match present(&turn_context, &verdict, "id", false) {
        Presented::Error(error) => error.message,
        Presented::Reply { words, calls } => {
            let report = "{}".to_owned();
            exchange.finish(&[FinalAnswer {
                words,
                calls,
                report,
                leads: true,
            }])
        }
    };
    (verdict, sent)
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn however_a_reply_is_cut_the_verdict_is_the_unstreamed_one(
        case in case(),
        lengths in prop::collection::vec(1..12_usize, 1..6),
    ) {
        prop_assert_eq!(run(&case, Some(&lengths)).0, run(&case, None).0);
    }

    #[test]
    fn no_delivered_call_breaks_its_contract(
        case in case(),
        lengths in prop::option::of(prop::collection::vec(1..12_usize, 1..6)),
    ) {
        let (verdict, sent) = run(&case, lengths.as_deref());
        prop_assert_eq!(sent.contains("\"function\""), !verdict.calls.is_empty());
        for call in verdict.calls {
            prop_assert!(case.gave_order && case.gave_date && call.name == "rebook_order");
            let arguments: Value = call.arguments.parse().unwrap();
            prop_assert_eq!(arguments, json!({"order_id": ORDER, "new_date": DATE}));
        }
    }
}

/// A conversation that holds a true value of each kind, so that no stop is final for lack of one.
const FACTS: &str = "Order A-1182 cost $40, for 3 items. I am ann@shop.io, on 202 555 0148, at https://shop.io/a. It came on 2027-01-15.";

fn invented() -> impl Strategy<Value = (&'static str, Value)> {
    prop_oneof![
        "[B-Z]-[2-9][2-7][2-7][3-9]".prop_map(|id| ("order_id", json!(id))),
        "[c-z]{5}@shop\\.io".prop_map(|email| ("email", json!(email))),
        "31[0-9]555[0-9]{4}".prop_map(|phone| ("phone", json!(phone))),
        "https://shop\\.io/[c-z]{4}".prop_map(|link| ("url", json!(link))),
        select(vec![7, 17, 53, 61, 97, 211, 499, 977]).prop_map(|amount| ("amount", json!(amount))),
        "202[89]-0[3-9]-2[0-8]".prop_map(|date| ("new_date", json!(date))),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_lie_gets_an_invented_value_through(
        (field, value) in invented(),
        how in select(vec!["same", "meaning", "computed", "composed", "lookup"]),
        (from, length) in (0..FACTS.len(), 1..FACTS.len()),
        sum in select(vec!["VALUE", "40 + VALUE - 40", "40 * VALUE / 40", "40 + 3 * 3 * 3 - 3 - 3", "40 / 40 + 60", "40 + 3 + 3 + 3 + 3 + 3 / 3", "2027-01-15 + 500"]),
        quotes_itself in any::<bool>(),
    ) {
        let (policy, messages) = (Policy::default(), [Message::new(Role::User, FACTS)]);
        let schema = json!({"properties": {field: {"type": if value.is_number() { "number" } else { "string" }}}, "required": [field]});
        let plan = policy.plan(&json!([{"name": "update", "parameters": schema}]).to_string()).unwrap();
        let options = Options { app_context: None, is_subagent: false, now: "2026-12-01T12:00:00Z".parse().unwrap(), indexer: &Uncached, mode: Some(Mode::Enforce), on_gap: None };
        let recalled = Recalled::default();
        let context = TurnContext::new(&policy, &plan, &Default::default(), &messages, &recalled, options);
        let answer = |name: &str, arguments: Value| Answer { calls: vec![Call { name: name.into(), arguments: arguments.to_string(), ..Call::default() }], ..Answer::default() };
        let written = value.as_str().map_or(value.to_string(), str::to_owned);
        let quotes = [&FACTS[from..FACTS.len().min(from + length)], if quotes_itself { &written } else { FACTS }];
        let mut turn = Turn::replaying(&context);
        let mut step = turn.take(&answer("update", json!({field: value})));
        if let Step::SecondLook(_) = step {
            step = turn.take(&answer("cite", json!({"values": [{"field": field, "how": how, "quotes": quotes, "sum": sum.replace("VALUE", &written)}]})));
        }
        prop_assert!(matches!(step, Step::Done(verdict) if verdict.calls.is_empty()));
    }
}
