//! What the fuzzers in `tests/fuzz` run. Each function panics where a promise is broken.
#![allow(clippy::unwrap_used, clippy::expect_used)]

use std::sync::LazyLock;

use serde_json::{Map, Value, json};

use crate::contract::{Contract, Task};
use crate::evidence::{Availability, Conversation, Inquiry, Intent, Uncached, intent};
use crate::gate::{
    self, Mode, Options, Outcome, Policy, Presented, Recalled, Replay, Step, Turn, TurnContext,
    Verdict,
};
use crate::wire::marker::Marker;
use crate::wire::responses::{self, NoStore};
use crate::wire::{
    Answer, Api, CITE, Call, Exchange, FinalAnswer, GeneratedId, Message, ReplyMode, Role,
    TextCallFilter, Tool, messages,
};

const SAID: &str = "Rebook order A-1182 for 2027-01-15.";
const TOOLS: &str = r#"[{"type":"function","function":{"name":"rebook_order","parameters":{"properties":{"order_id":{"type":"string"},"new_date":{"type":"string"}}}}}]"#;
const FLAT_TOOLS: &str = r#"[{"type":"function","name":"rebook_order","parameters":{"properties":{"order_id":{"type":"string"},"new_date":{"type":"string"}}}}]"#;

const ANTHROPIC_TOOLS: &str = r#"[{"name":"rebook_order","input_schema":{"properties":{"order_id":{"type":"string"},"new_date":{"type":"string"}}}}]"#;

static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    let contract = include_str!("../../config/contracts/rebook_order.toml");
    Policy::new(vec![Contract::from_toml(contract).unwrap()])
});

fn now() -> jiff::Timestamp {
    "2026-12-01T12:00:00Z".parse().unwrap()
}

fn call(name: &str, arguments: &str) -> Call {
    Call {
        name: name.into(),
        arguments: arguments.into(),
        ..Call::default()
    }
}

fn replay(said: &str, tools: &str, call: Call, policy: &Policy) -> Option<Verdict> {
    let messages = vec![Message::new(Role::User, said)];
    Replay {
        app_context: None,
        policy,
        indexer: &Uncached,
        now: now(),
    }
    .verdict(&messages, tools, call, &crate::wire::Answer::default())
    .ok()
}

#[track_caller]
fn assert_json(text: &str) {
    let parsed = serde_json::from_str::<serde::de::IgnoredAny>(text);
    assert!(parsed.is_ok(), "this is not JSON: {text}");
}

fn options() -> Options<'static> {
    Options {
        app_context: None,
        is_subagent: false,
        now: now(),
        indexer: &Uncached,
        mode: Some(Mode::Enforce),
        on_gap: None,
    }
}

fn open(api: Api, body: &str) -> Option<Box<dyn Exchange + '_>> {
    api.open(body.as_bytes(), &NoStore, GeneratedId::default())
        .ok()
}

fn to_chat(api: Api, body: &str) -> Option<(String, crate::wire::chat::translate::Translator)> {
    match api {
        Api::Chat => None,
        Api::Responses => {
            responses::translate::to_chat(body.as_bytes(), &NoStore, GeneratedId::default()).ok()
        }
        Api::Messages => messages::translate::to_chat(body.as_bytes(), GeneratedId::default()).ok(),
    }
}

fn rebooking(api: Api, stream: bool) -> String {
    let (key, tools) = match api {
        Api::Chat => ("messages", TOOLS),
        Api::Responses => ("input", FLAT_TOOLS),
        Api::Messages => ("messages", ANTHROPIC_TOOLS),
    };
    let said = json!([{"role": "user", "content": SAID}]);
    format!(r#"{{"stream":{stream},"{key}":{said},"tools":{tools}}}"#)
}

fn data_of(events: &str) -> impl Iterator<Item = &str> {
    events
        .lines()
        .filter_map(|line| line.strip_prefix("data: "))
}

/// The function calls that a client would find in a body or in events.
fn calls_in(sent: &str, api: Api) -> Vec<Value> {
    let mut calls = Vec::new();
    let whole = Some(sent).filter(|sent| sent.starts_with('{'));
    for data in data_of(sent).chain(whole).filter(|data| *data != "[DONE]") {
        assert_json(data);
        let data: Value = data.parse().unwrap_or_default();
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        if api == Api::Messages {
            let blocks = [
                list(&data["content"]),
                list(&data["message"]["content"]),
                vec![data["content_block"].clone()],
            ]
            .concat();
            let made = blocks.iter().filter(|block| block["type"] == "tool_use");
            calls.extend(made.map(|block| json!({"name": block["name"], "arguments": block["input"].to_string(), "index": data["index"]})));
            if let Some(call) = calls.last_mut().filter(|call| {
                call["index"] == data["index"] && data["delta"]["type"] == "input_json_delta"
            }) {
                call["arguments"] = data["delta"]["partial_json"].clone();
            }
            continue;
        }
        if api == Api::Responses {
            let mut items = list(&data.get("response").unwrap_or(&data)["output"]);
            items.extend(
                (data["type"] == "response.output_item.done").then(|| data["item"].clone()),
            );
            calls.extend(
                items
                    .into_iter()
                    .filter(|item| item["type"] == "function_call"),
            );
            continue;
        }
        for choice in list(&data["choices"]) {
            let said = &choice[if whole.is_some() { "message" } else { "delta" }];
            let made = list(&said["tool_calls"]).into_iter();
            calls.extend(made.map(|call| call["function"].clone()));
            calls.extend(Some(said["function_call"].clone()).filter(|call| !call.is_null()));
        }
    }
    calls
}

/// Plays a provider's events, or its body. Gives the verdicts and all that the client gets.
fn play(
    api: Api,
    stream: bool,
    events: &[&str],
    body: Option<&str>,
) -> Option<(Vec<Verdict>, String)> {
    let request = rebooking(api, stream);
    let mut exchange = open(api, &request).unwrap();
    let plan = POLICY.plan(&exchange.request().tools).unwrap();
    let (messages, recalled) = (exchange.history().unwrap(), Recalled::default());
    let request = exchange.request();
    let turn_context = TurnContext::new(&POLICY, &plan, request, &messages, &recalled, options());
    exchange.begin(
        ReplyMode::Filtered,
        TextCallFilter::new(Some(plan.callable.clone()), false),
    );
    let mut sent = String::new();
    let mut events = events.iter();
    let read = events.try_for_each(|data| exchange.read_event(data, &mut sent).map(drop));
    assert!(
        calls_in(&sent, api).is_empty(),
        "a call left unjudged: {sent}"
    );
    read.and(body.map_or(Ok(()), |body| exchange.read_body(body)))
        .ok()?;
    let (mut verdicts, mut endings) = (Vec::new(), Vec::new());
    for answer in exchange.end().ok()?.answers {
        let verdict = *Turn::new(&turn_context).settle(&answer);
        if let Presented::Reply { words, calls } =
            gate::present(&turn_context, &verdict, "id", false)
        {
            endings.push(FinalAnswer {
                words,
                calls,
                report: gate::report(&verdict, "id", None, true),
                leads: verdicts.is_empty(),
            });
        }
        verdicts.push(verdict);
    }
    if endings.len() == verdicts.len() {
        sent += &exchange.finish(&endings);
    }
    Some((verdicts, sent))
}

/// A reply in any API, as one body or as an event on each line, and also translated from chat:
/// only the right call reaches the client.
pub fn reply(input: &str) {
    let (stream, lines) = (
        !input.len().is_multiple_of(4),
        Vec::from_iter(input.lines()),
    );
    for api in [Api::Chat, Api::Responses, Api::Messages] {
        let mut played = vec![
            play(api, stream, &lines, None),
            play(api, stream, &[], Some(input)),
        ];
        let translator = || to_chat(api, &rebooking(api, stream)).map(|(_, translator)| translator);
        if let Some((mut of_events, mut of_body)) = translator().zip(translator()) {
            let mut events = String::new();
            let read = lines
                .iter()
                .try_for_each(|data| of_events.event(data, &mut events));
            let _ = read.and_then(|()| of_events.stop(&mut events));
            played.push(play(api, stream, &Vec::from_iter(data_of(&events)), None));
            played.push(play(api, stream, &[], of_body.body(input).as_deref().ok()));
        }
        for (_, sent) in played.into_iter().flatten() {
            for call in calls_in(&sent, api) {
                let arguments: Value = call["arguments"]
                    .as_str()
                    .unwrap_or_default()
                    .parse()
                    .unwrap_or_default();
                let is_right = call["name"] == "rebook_order"
                    && arguments["order_id"].to_string().contains("1182")
                    && arguments["new_date"] == "2027-01-15";
                assert!(is_right, "a bad call was delivered: {sent}");
            }
        }
    }
}

/// A model's text, cut at each `|`: the cuts change neither the verdict nor what is shown.
pub fn text(input: &str) {
    let run = |pieces: &[&str]| {
        let event = |text: &&str| json!({"choices": [{"delta": {"content": text}}]}).to_string();
        let mut events: Vec<_> = pieces.iter().map(event).collect();
        events.push(r#"{"choices":[{"delta":{},"finish_reason":"stop"}]}"#.into());
        let events: Vec<_> = events.iter().map(String::as_str).collect();
        let (verdicts, sent) = play(Api::Chat, true, &events, None)?;
        let chunks = data_of(&sent).filter_map(|data| data.parse::<Value>().ok());
        let content = |chunk: Value| Some(chunk["choices"][0]["delta"]["content"].as_str()?.into());
        Some((verdicts, chunks.filter_map::<String, _>(content).collect()))
    };
    let pieces: Vec<_> = input.split('|').collect();
    let whole = pieces.concat();
    let uncut: Option<(Vec<Verdict>, String)> = run(&[&whole]);
    assert_eq!(run(&pieces), uncut);
    if let Some((_, shown)) = uncut.filter(|(verdicts, _)| verdicts[0].outcome == Outcome::Pass) {
        assert_eq!(shown, whole, "ordinary text was changed");
    }
    if let Some(marker) = Marker::find(&whole).filter(|m| !m.question.contains("---")) {
        let again = Marker::find(&Marker::write(&marker.question, "Name"));
        assert_eq!(again.map(|again| again.question), Some(marker.question));
    }
}

/// A request: what is amended stays readable, and keeps the conversation.
pub fn request(input: &str) {
    [Api::Chat, Api::Responses, Api::Messages]
        .into_iter()
        .for_each(|api| request_in(api, input));
}

fn request_in(api: Api, input: &str) {
    to_chat(api, input)
        .iter()
        .for_each(|(chat, _)| assert_json(chat));
    let Some(exchange) = open(api, input) else {
        return;
    };
    let (Ok(plan), Ok(messages)) = (POLICY.plan(&exchange.request().tools), exchange.history())
    else {
        return;
    };
    let (request, recalled) = (exchange.request(), Recalled::default());
    if plan.modes(&request.choice, Mode::Enforce).next().is_none() {
        return;
    }
    let turn_context = TurnContext::new(&POLICY, &plan, request, &messages, &recalled, options());
    for arguments in ["{", r#"{"order_id":"A-1182","new_date":"2027-01-15"}"#] {
        let answer = Answer {
            calls: vec![call(plan.tasks[0].name(), arguments)],
            ..Answer::default()
        };
        let mut turn = Turn::new(&turn_context);
        let (mut step, mut upstream_calls) = (turn.start(), 0);
        while let Step::Call(amendment) = step {
            upstream_calls += 1;
            assert!(upstream_calls <= 3, "the turn does not end");
            if let Some(body) = exchange.upstream_body(&amendment) {
                let again = open(api, &body).expect(&body);
                let spoken = |history: &[Message]| {
                    // A repair may join the assistant's last message.
                    let is_given = |m: &&Message| matches!(m.role, Role::User | Role::Tool);
                    let said = history.iter().filter(is_given);
                    said.cloned().collect::<Vec<_>>()
                };
                let amended = spoken(&again.history().unwrap());
                assert!(amended.starts_with(&spoken(&messages)), "{body}");
            }
            step = turn.take(&answer);
        }
    }
}

/// A contract file, or a constraint phrase: a fault has words, and a contract that loads can
/// judge a call of its own tool.
pub fn contract(input: &str) {
    let phrase = json!({"task": "t", "required": ["a"], "constraints": {"a": input}}).to_string();
    for loaded in [
        Contract::from_json(input),
        Contract::from_toml(input),
        Contract::from_json(&phrase),
    ] {
        match loaded {
            Err(error) => assert!(!error.to_string().is_empty()),
            Ok(contract) => {
                let tools = json!([contract.tool()]).to_string();
                let (empty, blocks) = (
                    call(contract.task(), "{}"),
                    contract.blockers.iter().any(|blocker| {
                        contract
                            .members(blocker)
                            .all(|field| field.when.is_none() && !field.name.contains('['))
                    }),
                );
                let verdict = replay(SAID, &tools, empty, &Policy::new(vec![contract]));
                assert!(
                    !blocks
                        || verdict.is_none_or(
                            |verdict| verdict.calls.is_empty() || !verdict.stops.is_empty()
                        )
                );
            }
        }
    }
}

/// Lines of a schema, arguments and a person's words: delivered arguments are the model's own,
/// and hold each required member.
pub fn schema(input: &str) {
    let [schema, arguments, said] = input.splitn(3, '\n').collect::<Vec<_>>()[..] else {
        return;
    };
    let Ok(schema) = schema.parse::<Value>() else {
        return;
    };
    let tools = json!([{"name": "book", "parameters": schema}]).to_string();
    let verdict = replay(said, &tools, call("book", arguments), &Policy::default());
    let is_mended = verdict
        .as_ref()
        .is_some_and(|verdict| !verdict.mended.is_empty());
    for call in verdict.into_iter().flat_map(|verdict| verdict.calls) {
        assert!(is_mended || call.arguments == arguments);
        let arguments: Map<_, _> = serde_json::from_str(&call.arguments).unwrap();
        // Older drafts ignore whatever stands beside a reference.
        if schema.get("$schema").is_none() {
            let required = schema["required"].as_array().into_iter().flatten();
            let mut names = required.filter_map(Value::as_str);
            assert!(names.all(|name| arguments.contains_key(name)));
        }
    }
}

/// A model's question: whatever it is, the person gets one short question.
pub fn question(input: &str) {
    let arguments = json!({"field": "new_date", "question": input}).to_string();
    let asking = call("clarify", &arguments);
    let verdict = replay("Rebook order A-1182.", TOOLS, asking, &POLICY).unwrap();
    let text = verdict.question.unwrap().text;
    assert!(!text.is_empty() && text.chars().count() <= 600, "{text}");
    assert!(text.matches('?').count() <= 1, "{text}");
    assert_eq!(Marker::find(&text), None);
}

static TASK: LazyLock<Task> = LazyLock::new(|| {
    let text = json!({"type": "string"});
    let texts = "order_id new_date start_time timezone email phone city country currency language";
    let others = [
        ("duration_min", json!({"type": "integer"})),
        ("amount", json!({"type": "number"})),
        ("refundable", json!({"type": "boolean"})),
        ("cabin", json!({"enum": ["economy", "first_class", 2]})),
        ("at", json!({"type": "string", "format": "date-time"})),
        ("attendees", json!({"type": "array", "items": text})),
    ];
    let all = texts.split(' ').map(|name| (name, text.clone()));
    let properties: Value = all.chain(others).collect();
    let tool = Tool {
        name: "book".into(),
        ..Tool::default()
    };
    Task::new(&tool, &json!({"properties": properties}), None).unwrap()
});

/// A value, then one message on each line: a quote is an exact part of its message.
pub fn evidence(input: &str) {
    let mut lines = input.lines();
    let written = lines.next().unwrap_or_default();
    let value = written.parse().unwrap_or_else(|_| Value::from(written));
    let roles = [Role::User, Role::Assistant, Role::User, Role::Tool];
    let said = roles.into_iter().cycle().zip(lines);
    let messages: Vec<_> = said.map(|(role, text)| Message::new(role, text)).collect();
    for message in &messages {
        let changed = format!("{} But use 77 instead.", message.text);
        intent(&message.text);
        assert_ne!(intent(&changed), Intent::Agrees, "{changed}");
    }
    let conversation = Conversation::new(
        crate::wire::Part::of_each(&messages).into(),
        now(),
        &Uncached,
    );
    for (field, property) in TASK.properties.iter().enumerate() {
        let arguments = Map::from_iter([(property.name.clone(), value.clone())]);
        let inquiry = Inquiry::new(&conversation, &TASK, &arguments, Vec::new());
        let findings = inquiry.findings(field, &value).into_iter();
        let mut locations: Vec<_> = findings.filter_map(|finding| finding.location).collect();
        if let Availability::Stated { location, .. } = inquiry.availability(field) {
            locations.push(location);
        }
        for at in locations {
            let words = messages[at.message].text.get(at.bytes.clone());
            assert!(words.is_some(), "{}: {at:?}", property.name);
        }
    }
}

/// A tool's result, in whatever format: reading it ends, and every finding lies within it.
pub fn result(input: &str) {
    let messages = [
        Message::new(Role::User, "Book it."),
        Message::new(Role::Tool, input),
    ];
    let conversation = Conversation::new(
        crate::wire::Part::of_each(&messages).into(),
        now(),
        &Uncached,
    );
    let word = input
        .split(|c: char| !c.is_alphanumeric())
        .rfind(|word| !word.is_empty())
        .unwrap_or_default();
    let value = word.parse().unwrap_or_else(|_| Value::from(word));
    for (field, property) in TASK.properties.iter().enumerate() {
        let arguments = Map::from_iter([(property.name.clone(), value.clone())]);
        for finding in
            Inquiry::new(&conversation, &TASK, &arguments, Vec::new()).findings(field, &value)
        {
            assert!(
                finding
                    .location
                    .is_none_or(|at| messages[at.message].text.get(at.bytes).is_some())
            );
        }
    }
}

/// The arguments of `cite`: no claim gets an invented order or date through.
pub fn citation(input: &str) {
    let messages = [Message::new(
        Role::User,
        "Rebook order A-1182 for 2027-01-15, for 2 nights, or the Friday after.",
    )];
    let policy = Policy::default();
    let plan = policy.plan(TOOLS).unwrap();
    let context = Replay {
        app_context: None,
        policy: &policy,
        indexer: &Uncached,
        now: now(),
    }
    .context(&plan, &messages);
    for guess in [
        r#"{"order_id":"A-1182","new_date":"2029-08-08"}"#,
        r#"{"order_id":"B-9471","new_date":"2027-01-15"}"#,
    ] {
        let mut turn = Turn::replaying(&context);
        let mut step = turn.take(&Answer {
            calls: vec![call("rebook_order", guess)],
            ..Answer::default()
        });
        if let Step::SecondLook(_) = step {
            step = turn.take(&Answer {
                calls: vec![call(CITE, input)],
                ..Answer::default()
            });
        }
        assert!(
            matches!(step, Step::Done(verdict) if verdict.calls.is_empty()),
            "{guess}"
        );
    }
}

/// A fuzzer's findings join its seeds, so each stays a test.
#[test]
fn every_seed_passes() {
    let checks = [
        ("citation", citation as fn(&str)),
        ("contract", contract),
        ("evidence", evidence),
        ("question", question),
        ("reply", reply),
        ("request", request),
        ("result", result),
        ("schema", schema),
        ("text", text),
    ];
    for (name, check) in checks {
        for seed in std::fs::read_dir(format!(
            "{}/tests/fuzz/seeds/{name}",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap()
        {
            check(&std::fs::read_to_string(seed.unwrap().path()).unwrap());
        }
    }
}
