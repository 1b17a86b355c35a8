//! Toolsets, late tools, calls from code, threads and unfinished blocks.

use super::*;

async fn giving(content: Value) -> Provider {
    Provider::start(move |seen| answer(json!({"content": content}), &seen.json)).await
}

fn with_tool(mut request: Value, tool: Value) -> Value {
    request["tools"].as_array_mut().unwrap().push(tool);
    request
}

#[tokio::test]
async fn a_toolsets_member_goes_with_the_calls_and_cannot_stand_in_for_a_task() {
    let member = |name, input| with(tool_use(name, input), json!({"toolset_name": "browser"}));
    let (click, call) = (
        member("left_click", json!({"ref": "e7"})),
        tool_use("rebook_order", rebooking()),
    );
    let toolset = json!({"type": "browser_toolset_20260801"});
    for (content, words, declares, is_delivered) in [
        (json!([click]), NO_DATE, true, true),
        (json!([click]), NO_DATE, false, false),
        (json!([click, call]), WITH_DATE, true, true),
        (json!([click, call]), NO_DATE, true, false),
        (
            json!([member("rebook_order", rebooking())]),
            NO_DATE,
            true,
            false,
        ),
    ] {
        let provider = giving(content.clone()).await;
        let gateway = Gateway::start(&provider).await;
        for stream in [false, true] {
            let request = asking(&[user(words)], stream);
            let request = if declares {
                with_tool(request, toolset.clone())
            } else {
                request
            };
            let (_, reply) = post(&gateway, "messages", &request).await;
            match is_delivered {
                true => assert_eq!(
                    [&reply["content"], &reply["stop_reason"]],
                    [&content, &json!("tool_use")]
                ),
                false => assert!(!reply.to_string().contains("tool_use"), "{reply}"),
            }
        }
    }
}

#[tokio::test]
async fn a_tool_that_a_message_defines_is_judged_by_its_latest_definition() {
    let provider = giving(json!([tool_use("rebook_order", rebooking())])).await;
    let gateway = Gateway::start(&provider).await;
    let definition = asking(&[], false)["tools"][1].take();
    let addition = json!({"type": "tool_addition", "tool": {"type": "tool_definition", "definition": definition}});
    let summary =
        json!({"type": "compaction", "content": "Greetings.", "tool_changes": [addition]});
    let outdated = json!([{"name": "rebook_order", "input_schema": {"required": ["reason"]}}]);
    for message in [
        json!({"role": "system", "content": [addition]}),
        json!({"role": "assistant", "content": [summary]}),
    ] {
        for (tools, words, outcome) in [
            (&json!([]), WITH_DATE, "deliver"),
            (&outdated, WITH_DATE, "deliver"),
            (&json!([]), NO_DATE, "ask"),
        ] {
            let request = with(
                asking(&[message.clone(), user(words)], false),
                json!({"tools": tools}),
            );
            assert_eq!(
                send(&gateway, &request).await["clarigate"]["outcome"],
                outcome
            );
            assert_eq!(provider.take_seen()[0].json["tools"][0], tools[0]);
        }
    }
}

fn run(id: &str, input: Value) -> [Value; 2] {
    let caller = json!({"caller": {"type": "code_execution_20260120", "tool_id": id}});
    [
        json!({"type": "server_tool_use", "id": id, "name": "code_execution", "input": {"code": "await rebook()"}}),
        with(tool_use("rebook_order", input), caller),
    ]
}

/// The runs that a reply starts and does not end, after it is checked that it ends no other.
fn open_runs(reply: &Value) -> Vec<&str> {
    let mut open = Vec::new();
    for block in reply["content"].as_array().unwrap() {
        open.extend(
            block["id"]
                .as_str()
                .filter(|_| block["type"] == "server_tool_use"),
        );
        if let Some(id) = block["tool_use_id"].as_str() {
            open.remove(
                open.iter()
                    .position(|run| *run == id)
                    .expect("a result has its run"),
            );
        }
    }
    open
}

#[tokio::test]
async fn code_whose_call_is_held_is_repaired_in_its_container_or_ended() {
    let provider = Provider::start(|seen| {
        let mut content = run("run_1", json!({"order_id": "A-1182"})).to_vec();
        if seen.last_message()["content"][0]["is_error"] == true {
            assert_eq!(seen.json["container"], "container_1");
            content = vec![json!({"type": "code_execution_tool_result", "tool_use_id": "run_1", "content": {}})];
            content.extend(run("run_2", rebooking()));
        }
        answer(json!({"content": content, "container": {"id": "container_1"}}), &seen.json)
    })
    .await;
    let gateway = Gateway::start(&provider).await;
    for stream in [false, true] {
        for (words, outcome, waiting) in [
            (WITH_DATE, "deliver", &["run_2"][..]),
            (NO_DATE, "ask", &[]),
        ] {
            let reply = send(&gateway, &asking(&[user(words)], stream)).await;
            assert_eq!(
                (&reply["clarigate"]["outcome"], &open_runs(&reply)[..]),
                (&json!(outcome), waiting)
            );
        }
    }
}

#[tokio::test]
async fn only_a_thread_with_tasks_is_lost_so_that_the_client_sends_it_whole() {
    let provider = giving(json!([text("Hello.")])).await;
    let enforcing = Gateway::start(&provider).await;
    let observing = Setup::upstream(&provider)
        .args(&["--mode", "observe"])
        .start()
        .await;
    for stream in [false, true] {
        let judged = with(
            asking(&[user("Hi")], stream),
            json!({"thread": {"type": "create"}}),
        );
        let plain = with(judged.clone(), json!({"tools": []}));
        for (gateway, first, lost) in [
            (&enforcing, &judged, json!("thread_not_found")),
            (&enforcing, &plain, Value::Null),
            (&observing, &judged, Value::Null),
        ] {
            let thread = json!({"type": "continue", "previous_message_id": send(gateway, first).await["id"]});
            let (_, reply) = post(
                gateway,
                "messages",
                &with(plain.clone(), json!({"thread": thread})),
            )
            .await;
            assert_eq!(reply["error"]["details"]["error_code"], lost);
        }
    }
}

#[tokio::test]
async fn a_block_that_ends_as_incomplete_is_no_part_of_the_reply() {
    for unfinished in [tool_use("rebook_order", rebooking()), text("I will")] {
        let content = json!([unfinished, {"type": "fallback"}, text("No.")]);
        let mut events = events(&json!({"content": content, "stop_reason": "end_turn"}));
        let stop = events
            .iter()
            .position(|event| event["type"] == "content_block_stop")
            .unwrap();
        events[stop]["incomplete"] = true.into();
        for index in events[stop + 1..]
            .iter_mut()
            .filter_map(|event| event.get_mut("index"))
        {
            *index = (index.as_u64().unwrap() - 1).into();
        }
        let provider = Provider::always(stream_of(&events)).await;
        let gateway = Gateway::start(&provider).await;
        for stream in [false, true] {
            let reply = send(&gateway, &asking(&[user(WITH_DATE)], stream)).await;
            assert_eq!(reply["content"], json!([{"type": "fallback"}, text("No.")]));
        }
    }
}
