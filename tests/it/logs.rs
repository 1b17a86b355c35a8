//! `clarigate eval` on the logs of other tools: it judges their calls, or says what it could not read.

use serde_json::{Value, json};

use crate::support::shop::rebooking;
use crate::support::*;

/// Whether it succeeded, its verdicts, and what it complained of.
fn eval(records: &[Value]) -> (bool, Vec<Value>, String) {
    let setup = Setup::new();
    setup.write(
        "log.jsonl",
        &records
            .iter()
            .map(|record| format!("{record}\n"))
            .collect::<String>(),
    );
    setup.write("tools.json", &tools().to_string());
    let arguments = [
        "eval",
        "log.jsonl",
        "--tools",
        "tools.json",
        "--verdicts",
        "out.jsonl",
    ];
    let output = setup.command().args(arguments).output().unwrap();
    let lines = std::fs::read_to_string(setup.path("out.jsonl")).unwrap();
    let verdicts = lines
        .lines()
        .map(|line| line.parse::<Value>().unwrap()["verdict"].take());
    (
        output.status.success(),
        verdicts.collect(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn span(id: &str, attributes: Value) -> Value {
    json!({"name": "chat", "context": {"span_id": id}, "attributes": attributes})
}

fn event(name: &str, body: Value) -> Value {
    json!({"span_id": "s1", "attributes": {"event.name": name}, "body": body})
}

fn reply() -> Value {
    let [reply, _] = called("rebook_order", rebooking(), "");
    reply
}

/// The same exchange as each tool logs it.
fn forms(words: &str) -> Vec<(&'static str, Vec<Value>)> {
    let (said, arguments, tool) = (
        json!([user(words)]),
        rebooking().to_string(),
        &tools()[1]["function"],
    );
    let completion = json!({"choices": [{"message": reply()}]});
    let item = json!({"type": "function_call", "call_id": "c", "name": "rebook_order", "arguments": arguments});
    let litellm = |kind: &str, messages: &Value, response: Value| json!({"call_type": kind, "messages": messages, "response": response, "startTime": 1799000000.5, "model_parameters": {"tools": tools()}});
    let made = "llm.output_messages.0.message.tool_calls.0.tool_call.function";
    let whole = json!({"gen_ai.input.messages": said, "gen_ai.output.messages": [reply()]});
    let sdk_call = json!({"type": "tool-call", "toolCallId": "c", "toolName": "rebook_order", "input": rebooking()});
    let sdk_tool =
        json!({"type": "function", "name": "rebook_order", "inputSchema": tool["parameters"]});
    vec![
        (
            "LiteLLM",
            vec![
                litellm("acompletion", &said, completion.clone()),
                litellm("aembedding", &json!("Hi"), json!({})),
            ],
        ),
        (
            "LiteLLM's Responses",
            vec![litellm(
                "aresponses",
                &json!(words),
                json!({"error": null, "output": [item]}),
            )],
        ),
        (
            "OpenInference",
            vec![
                span(
                    "s1",
                    json!({
                        "openinference.span.kind": "LLM", "llm.tools.0.tool.json_schema": tools()[1].to_string(),
                        "llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.contents.0.message_content.text": words,
                        format!("{made}.name"): "rebook_order", format!("{made}.arguments"): arguments,
                    }),
                ),
                span(
                    "s2",
                    json!({"openinference.span.kind": "AGENT", "input.value": words, "output.value": completion.to_string()}),
                ),
            ],
        ),
        (
            "a span of Langfuse's",
            vec![span(
                "s1",
                json!({
                    "langfuse.observation.type": "generation", "langfuse.observation.input": said.to_string(), "langfuse.observation.output": reply().to_string(),
                }),
            )],
        ),
        (
            "Langfuse with a string",
            vec![
                json!({"traceId": "t", "type": "GENERATION", "input": {"input": words}, "output": item}),
            ],
        ),
        (
            "events in records of their own",
            vec![
                span("s1", json!({"gen_ai.operation.name": "chat"})),
                event("gen_ai.user.message", json!({"content": words})),
                event("gen_ai.choice", json!({"message": reply()})),
            ],
        ),
        (
            "a span and an event that repeats it",
            vec![
                span("s1", whole.clone()),
                json!({"span_id": "s1", "eventName": "gen_ai.client.inference.operation.details", "attributes": whole}),
            ],
        ),
        (
            "roles in capitals",
            vec![span(
                "s1",
                json!({
                    "gen_ai.input.messages": json!([{"role": "USER", "parts": [{"type": "text", "content": words}]}]).to_string(),
                    "gen_ai.output.messages": [{"role": "Assistant", "parts": [{"type": "tool_call", "name": "rebook_order", "arguments": rebooking()}]}],
                }),
            )],
        ),
        (
            "a span of the AI SDK's",
            vec![span(
                "s1",
                json!({
                    "ai.operationId": "ai.generateText.doGenerate", "ai.prompt.messages": said.to_string(),
                    "ai.prompt.tools": [sdk_tool.to_string()], "ai.response.toolCalls": json!([sdk_call]).to_string(),
                }),
            )],
        ),
        (
            "the AI SDK's messages",
            vec![
                json!({"messages": [user(words), {"role": "assistant", "content": [sdk_call]}], "tools": [sdk_tool]}),
            ],
        ),
        (
            "LangChain's messages",
            vec![json!({"messages": [
                {"type": "human", "content": words}, {"type": "ai", "content": "", "tool_calls": [{"name": "rebook_order", "args": rebooking(), "id": "c"}]},
            ]})],
        ),
    ]
}

#[test]
fn the_same_call_gets_the_same_verdict_in_every_form() {
    for (words, verdict) in [
        ("Rebook order A-1182 for 2027-01-15.", "deliver"),
        ("Rebook order A-1182.", "stop"),
    ] {
        for (form, records) in forms(words) {
            let (succeeded, verdicts, said) = eval(&records);
            assert_eq!(
                (succeeded, verdicts),
                (true, vec![json!(verdict)]),
                "{form}: {said}"
            );
        }
    }
}

#[test]
fn what_cannot_be_read_is_named_and_fails_the_run_even_beside_what_can() {
    let (said, good) = (
        json!([user("Hi")]),
        forms("Rebook order A-1182 for 2027-01-15.")
            .remove(3)
            .1
            .remove(0),
    );
    let foreign = json!({"role": "assistant", "content": [{"toolUse": {"name": "rebook_order", "input": rebooking()}}]});
    let generation = |output: Value| json!({"traceId": "t", "type": "GENERATION", "input": said, "output": output});
    let uncaptured = span("s2", json!({"gen_ai.operation.name": "chat"}));
    let unanswered = span("s2", json!({"gen_ai.input.messages": said}));
    for (records, cause) in [
        (vec![good.clone(), uncaptured], "without its messages"),
        (
            vec![json!({"spans": [good, unanswered]})],
            "without its messages",
        ),
        (
            vec![
                good.clone(),
                event("gen_ai.user.message", json!({})),
                event("gen_ai.choice", json!({"message": reply()})),
            ],
            "without its messages",
        ),
        (
            vec![
                good.clone(),
                json!({"call_type": "completion", "messages": [user("redacted-by-litellm")], "response": {}}),
            ],
            "without its messages",
        ),
        (
            vec![good.clone(), json!({"messages": [user("Hi"), foreign]})],
            "no known form",
        ),
        (
            vec![
                good.clone(),
                json!({"messages": said, "completion": reply()}),
            ],
            "`completion` holds a tool call",
        ),
        (
            vec![
                good.clone(),
                json!({"messages": [{"role": "customer", "content": "Hi"}]}),
            ],
            "the role `customer`",
        ),
        (
            vec![good.clone(), generation(foreign.clone())],
            "no known form",
        ),
        (
            vec![good.clone(), generation(reply().to_string()[..70].into())],
            "cut short",
        ),
        (
            vec![
                good.clone(),
                json!({"request": {"input": "Hi"}, "response": {"error": null, "status": "queued", "output": []}}),
            ],
            "cannot be read",
        ),
    ] {
        let (succeeded, verdicts, said) = eval(&records);
        assert!(!succeeded && said.contains(cause), "{cause}: {said}");
        assert_eq!(verdicts, ["deliver"], "{cause}");
    }
}
