//! The gate gives the same verdicts on the Responses API as on chat completions.

use super::*;

#[tokio::test]
async fn an_invented_date_is_asked_for_and_the_answer_completes_the_call() {
    for (speaks, stream) in WAYS {
        let (provider, gateway) = start(speaks, guessing("rebook_order", &rebooking())).await;
        let request = with(asking(VAGUE, stream), json!({"instructions": "Be brief."}));
        let question = respond(&gateway, &request).await;
        question.assert_asks("new_date");
        assert_eq!(question.text(), "Could you tell me the new date?");
        question.assert_lacks(DATE);
        question.assert_lacks("clarify");
        assert_eq!(question.body["instructions"], "Be brief.");
        assert_eq!(question.body["tools"], request["tools"]);
        assert_eq!(question.body["usage"]["total_tokens"], 30);
        assert_eq!(provider.take_seen().len(), 2);

        let input = [vec![user(VAGUE)], question.output(), vec![user(DATE)]].concat();
        let reply = respond(&gateway, &asking(input, stream)).await;
        reply.assert_delivers("rebook_order", rebooking());
        let cited = json!({"field": "new_date", "message": 2, "words": DATE, "call": 0, "path": "new_date", "rule": "said", "start": 0, "end": 10});
        assert_eq!(reply.body["clarigate"]["evidence"][1], cited);
        let seen = provider.take_seen();
        assert_eq!(seen.len(), 1);
        let sent = String::from_utf8_lossy(&seen[0].body).into_owned();
        assert!(!sent.contains(question.output()[0]["id"].as_str().unwrap()));
    }
}

#[tokio::test]
async fn a_field_asked_for_twice_goes_to_a_person() {
    for (speaks, stream) in WAYS {
        let (_provider, gateway) = start(speaks, guessing("rebook_order", &rebooking())).await;
        let mut input = vec![user(VAGUE)];
        for outcome in ["ask", "ask", "escalate"] {
            let reply = respond(&gateway, &asking(input.clone(), stream)).await;
            assert_eq!(reply.outcome(), outcome, "{}", reply.raw);
            input.extend(reply.output());
            input.push(user("asdf qwer"));
        }
    }
}

#[tokio::test]
async fn the_prompt_joins_the_clients_own_wherever_that_is() {
    let (provider, gateway) = start(Speaks::Responses, |_| Script::text("Hello.")).await;
    let system = json!({"role": "developer", "content": "Be brief."});
    respond(&gateway, &asking(vec![system, user("Hi")], false)).await;
    let own = json!({"instructions": "Be brief."});
    respond(&gateway, &with(asking("Hi", false), own)).await;
    let seen = provider.seen();
    assert!(seen[0].json["instructions"].is_null());
    assert_eq!(
        seen[0].json["input"][0]["content"],
        seen[1].json["instructions"]
    );
    let joined = seen[1].json["instructions"].as_str().unwrap();
    assert!(joined.starts_with("Be brief.\n\n") && joined.contains("clarify"));
    assert_eq!(seen[1].json["tools"][3]["name"], "clarify");
}

#[tokio::test]
async fn a_bad_call_is_repaired_once_and_then_rejected() {
    for (speaks, stream) in WAYS {
        let mends = |seen: &Seen| match is_repair(seen) {
            true => Script::text("Again.").and_call("rebook_order", rebooking()),
            false => Script::text("One moment.").and_call("rebook_order", "{\"order_id\": 'slip"),
        };
        let (_provider, gateway) = start(speaks, mends).await;
        let reply = respond(&gateway, &asking(WHOLE, stream)).await;
        reply.assert_delivers("rebook_order", rebooking());
        reply.assert_lacks("slip");
        assert_eq!(reply.text(), if stream { "One moment." } else { "Again." });

        let (_provider, gateway) = start(speaks, |_| Script::call("wipe_disk", "{}")).await;
        let reply = respond(&gateway, &asking(WHOLE, stream)).await;
        reply.assert_refused(422, "does not offer");
        reply.assert_lacks("wipe_disk");
    }
}

#[tokio::test]
async fn a_client_that_cannot_take_text_gets_the_question_as_an_error() {
    let named = json!({"tool_choice": {"type": "function", "name": "rebook_order"}});
    let as_json = json!({"text": {"format": {"type": "json_object"}}});
    for (speaks, stream) in WAYS {
        let (_provider, gateway) = start(speaks, guessing("rebook_order", &rebooking())).await;
        for more in [&named, &as_json] {
            let reply = respond(&gateway, &with(asking(VAGUE, stream), more.clone())).await;
            reply.assert_refused(422, "new date?");
            assert_eq!(reply.body["error"]["code"], "clarification_required");
        }
    }
}

#[tokio::test]
async fn a_pinned_task_is_asked_about_even_if_the_provider_refuses() {
    for (speaks, stream) in WAYS {
        let (_provider, gateway) = start(speaks, |_| Script::error(400, "no forcing")).await;
        let request = client::post(&gateway, &asking("Book a meeting.", stream));
        let sent = request
            .header("x-clarigate-task", "schedule_meeting")
            .send();
        Response::read(sent.await.unwrap())
            .await
            .assert_asks("attendees");
    }
}

#[tokio::test]
async fn a_clients_own_clarify_tool_gets_the_question() {
    let parameters = json!({"type": "object", "properties": {"question": {"type": "string"}}});
    let own = json!({"type": "function", "name": "clarify", "parameters": parameters});
    for (speaks, stream) in WAYS {
        let (_provider, gateway) = start(speaks, guessing("rebook_order", &rebooking())).await;
        let mut request = asking(VAGUE, stream);
        request["tools"].as_array_mut().unwrap().push(own.clone());
        let question = respond(&gateway, &request).await;
        let [call] = &question.output()[..] else {
            panic!("{}", question.raw)
        };
        assert_eq!(call["name"], "clarify");
        let answer =
            json!({"type": "function_call_output", "call_id": call["call_id"], "output": DATE});
        request["input"] = json!([user(VAGUE), call, answer]);
        respond(&gateway, &request)
            .await
            .assert_delivers("rebook_order", rebooking());
    }
}

#[tokio::test]
async fn no_form_of_request_gets_a_task_past_the_gate() {
    let (_provider, gateway) =
        start(Speaks::Responses, guessing("rebook_order", &rebooking())).await;
    let tools = asking(VAGUE, false)["tools"].clone();
    let allowed = json!([{"type": "function", "name": "rebook_order"}]);
    for more in [
        json!({"tools": [{"type": "namespace", "name": "shop", "tools": tools}]}),
        json!({"tool_choice": {"type": "allowed_tools", "mode": "auto", "tools": allowed}}),
    ] {
        let reply = respond(&gateway, &with(asking(VAGUE, false), more)).await;
        reply.assert_asks("new_date");
    }
    for stream in BOTH {
        for more in [
            json!({"tool_choice": "none"}),
            json!({"tools": [], "prompt": {"id": "pmpt_1"}}),
        ] {
            let reply = respond(&gateway, &with(asking(VAGUE, stream), more)).await;
            reply.assert_refused(422, "does not offer");
        }
    }
}

#[tokio::test]
async fn what_a_hosted_tool_found_in_the_same_reply_is_evidence_and_its_query_is_not() {
    for stream in BOTH {
        for (arguments, output, outcome) in [("{}", DATE, "deliver"), (DATE, "none", "ask")] {
            let found = json!({
                "id": "mcp_1", "type": "mcp_call", "name": "free_day", "arguments": arguments,
                "output": format!("Next free day: {output}"),
            });
            let items = vec![found, native::call("rebook_order", rebooking())];
            let model = move |seen: &Seen| native::reply(items.clone(), &seen.json);
            let (_provider, gateway) = start(Speaks::Responses, model).await;
            let request = asking("Rebook order A-1182 to the next free day.", stream);
            let reply = respond(&gateway, &request).await;
            assert_eq!(reply.outcome(), outcome, "{}", reply.raw);
            assert_eq!(reply.kinds()[0], "mcp_call");
        }
    }
}

#[tokio::test]
async fn observing_changes_nothing_and_records_the_verdict() {
    for (speaks, stream) in WAYS {
        let provider = provider(speaks, guessing("rebook_order", &rebooking())).await;
        let gateway = Setup::upstream(&provider)
            .args(&["--mode", "observe"])
            .start()
            .await;
        let request = asking(VAGUE, stream);
        let reply = respond(&gateway, &request).await;
        assert_eq!((reply.calls().len(), reply.outcome()), (1, &Value::Null));
        assert_eq!(provider.seen()[0].body, request.to_string());
        let count = async || {
            gateway
                .metric("clarigate_turns_total{outcome=\"ask\"}")
                .await
        };
        eventually("the verdict", async || count().await.filter(|n| *n == 1.0)).await;
    }
}
