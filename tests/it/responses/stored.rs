//! Requests that refer to what is stored.

use super::*;

fn after(earlier: &Response, input: impl Into<Value>, stream: bool) -> Value {
    with(
        asking(input, stream),
        json!({"previous_response_id": earlier.body["id"]}),
    )
}

fn reference(item: &Value) -> Value {
    json!({"type": "item_reference", "id": item["id"]})
}

#[tokio::test]
async fn a_previous_response_brings_its_evidence_and_not_its_held_call() {
    for (speaks, stream) in WAYS {
        let (provider, gateway) = start(speaks, guessing("rebook_order", &rebooking())).await;
        let first = respond(&gateway, &asking("Rebook my order.", stream)).await;
        first.assert_asks("order_id");
        let second = respond(&gateway, &after(&first, "A-1182", stream)).await;
        second.assert_asks("new_date");
        assert_eq!(second.body["previous_response_id"], first.body["id"]);
        let third = respond(&gateway, &after(&second, DATE, stream)).await;
        third.assert_delivers("rebook_order", rebooking());

        let sent = provider.seen().pop().unwrap().json;
        assert!(sent["previous_response_id"].is_null());
        let history = sent.get("input").unwrap_or(&sent["messages"]).to_string();
        assert!(history.contains("Rebook my order.") && history.contains(&second.text()));
        assert_eq!(history.matches(DATE).count(), 1);
    }
}

#[tokio::test]
async fn a_reference_to_a_question_counts_as_the_question() {
    for (speaks, stream) in WAYS {
        let (provider, gateway) = start(speaks, guessing("rebook_order", &rebooking())).await;
        let mut input = vec![user(VAGUE)];
        for outcome in ["ask", "ask", "escalate"] {
            let reply = respond(&gateway, &asking(input.clone(), stream)).await;
            assert_eq!(reply.outcome(), outcome, "{}", reply.raw);
            input.extend([reference(&reply.output()[0]), user("asdf qwer")]);
        }
        let sent = provider.seen().pop().unwrap().json.to_string();
        assert!(!sent.contains("item_reference"));
    }
}

#[tokio::test]
async fn talk_with_no_task_passes_natively_and_is_evidence_later() {
    let model = |seen: &Seen| match seen.json["tools"].is_null() {
        true => Script::text("Noted."),
        false => Script::call("rebook_order", rebooking()),
    };
    for (speaks, stream) in WAYS {
        let (provider, gateway) = start(speaks, model).await;
        let request = json!({"model": "m", "input": "My order is A-1182.", "stream": stream});
        let first = respond(&gateway, &request).await;
        let more = json!({"input": "Thanks.", "previous_response_id": first.body["id"]});
        let request = with(request, more);
        let second = respond(&gateway, &request).await;
        assert_eq!(
            (second.text().as_str(), second.outcome()),
            ("Noted.", &Value::Null)
        );
        match speaks {
            Speaks::Responses => assert_eq!(provider.seen()[1].body, request.to_string()),
            Speaks::Chat => assert_eq!(provider.seen()[1].json["messages"][1], assistant("Noted.")),
        }
        let request = after(&second, "Rebook it for 2031-01-05.", stream);
        respond(&gateway, &request)
            .await
            .assert_delivers("rebook_order", rebooking());
    }
}

#[tokio::test]
async fn what_the_gate_cannot_see_is_refused_only_beside_a_task() {
    let (provider, gateway) = start(Speaks::Responses, |_| Script::text("Hello.")).await;
    for (more, advice) in [
        (
            json!({"previous_response_id": "resp_1"}),
            "whole conversation in `input`",
        ),
        (
            json!({"input": [{"type": "item_reference", "id": "msg_1"}]}),
            "store: false",
        ),
        (json!({"input": [{"id": "msg_1"}]}), "Send the item itself"),
        (
            json!({"conversation": "conv_1"}),
            "whole conversation in `input`",
        ),
        (
            json!({"prompt": {"id": "pmpt_1"}}),
            "`instructions` and `tools`",
        ),
        (json!({"background": true}), "Leave `background` out"),
    ] {
        let request = with(asking("Hi", true), more);
        respond(&gateway, &request)
            .await
            .assert_refused(400, advice);
        assert!(provider.seen().is_empty());
        let request = with(request, json!({"tools": [{"type": "web_search"}]}));
        assert_eq!(respond(&gateway, &request).await.text(), "Hello.");
        assert_eq!(provider.take_seen()[0].body, request.to_string());
    }
}

#[tokio::test]
async fn a_response_is_kept_for_its_own_key_only_and_not_at_all_with_store_off() {
    let (_provider, gateway) =
        start(Speaks::Responses, guessing("rebook_order", &rebooking())).await;
    let send = async |key: &str, request: Value| {
        let sent = client::post(&gateway, &request).bearer_auth(key).send();
        Response::read(sent.await.unwrap()).await
    };
    let first = send("ann", asking(VAGUE, false)).await;
    let by_item = vec![user(VAGUE), reference(&first.output()[0]), user(DATE)];
    for request in [after(&first, DATE, false), asking(by_item, false)] {
        send("bob", request.clone())
            .await
            .assert_refused(400, "does not have");
        assert_eq!(send("ann", request).await.outcome(), "deliver");
    }
    let unstored = send("ann", with(asking(VAGUE, false), json!({"store": false}))).await;
    send("ann", after(&unstored, DATE, false))
        .await
        .assert_refused(400, "does not have");
}

#[tokio::test]
async fn a_provider_that_repeats_its_ids_does_not_mix_conversations() {
    let echo = |seen: &Seen| {
        let said = seen.json["input"][0]["content"]
            .as_str()
            .unwrap_or("copied");
        let output = vec![with(native::message(said), json!({"id": "msg_1"}))];
        let response = with(
            native::response(output, &seen.json),
            json!({"id": "resp_1"}),
        );
        match seen.json["stream"] == true {
            true => Script::stream(
                native::events(&response, 2)
                    .iter()
                    .map(native::piece)
                    .collect(),
            ),
            false => Script::json(200, response),
        }
    };
    for stream in BOTH {
        let (_provider, gateway) = start(Speaks::Responses, echo).await;
        let ann = respond(&gateway, &asking("Ann", stream)).await;
        let bob = respond(&gateway, &asking("Bob", stream)).await;
        assert_eq!(ann.body["id"], "resp_1");
        for (earlier, name) in [(&ann, "Ann"), (&bob, "Bob")] {
            assert_eq!(
                respond(&gateway, &after(earlier, "Hi", stream))
                    .await
                    .text(),
                name
            );
        }
        assert_ne!(ann.output()[0]["id"], bob.output()[0]["id"]);

        // A copied reply keeps its id, which then stands for neither conversation.
        respond(&gateway, &json!({"model": "m", "input": "Cy"})).await;
        respond(&gateway, &after(&ann, "Hi", stream))
            .await
            .assert_refused(400, "does not have");
    }
}

#[tokio::test]
async fn a_stored_response_cannot_be_fetched_even_if_the_operator_opens_the_route() {
    let provider = Provider::always(Script::json(200, "{}")).await;
    let setup = Setup::upstream(&provider).config("pass_through = ['/openai']");
    let gateway = setup.start().await;
    let url = gateway.url.trim_end_matches("/v1");
    for (path, advice) in [
        ("/v1/responses/resp_1", "Keep what that request returns"),
        (
            "/v1/Responses//resp_1/input_items",
            "Keep what that request returns",
        ),
        ("/proxy/v1/responses/resp_1", "unjudged"),
    ] {
        let reply = gateway
            .http
            .get(format!("{url}{path}"))
            .send()
            .await
            .unwrap();
        Response::read(reply).await.assert_refused(404, advice);
    }
    assert!(provider.seen().is_empty());
}

#[tokio::test]
async fn a_malformed_request_gets_an_error_that_names_the_cause() {
    let (_provider, gateway) = start(Speaks::Chat, |_| Script::text("Hello.")).await;
    for (more, cause) in [
        (json!({"input": 7}), "`input`"),
        (json!({"input": [7]}), "`input`"),
        (
            json!({"input": [{"role": "user", "content": 7}]}),
            "`input`",
        ),
        (json!({"instructions": []}), "`instructions`"),
        (json!({"stream": "true"}), "`stream`"),
        (json!({"tools": {}}), "`tools`"),
        (json!({"tools": [], "background": true}), "`background`"),
    ] {
        respond(&gateway, &with(asking("Hi", false), more))
            .await
            .assert_refused(400, cause);
    }
}

#[tokio::test]
async fn a_chain_of_responses_costs_the_sum_of_its_turns() {
    let (provider, gateway) = start(Speaks::Chat, |_: &Seen| Script::text("Noted.")).await;
    let chat = |input: String, after: &Value| json!({"model": "m", "input": input, "previous_response_id": after});
    let other = respond(&gateway, &chat("Hello.".into(), &Value::Null)).await;
    // Stored whole each time, these turns would take 45 MB.
    let mut latest = Value::Null;
    for page in 0..10 {
        let input = format!(
            "Page {page}.{}",
            if page == 0 {
                " ".repeat(4_500_000)
            } else {
                String::new()
            }
        );
        latest = respond(&gateway, &chat(input, &latest)).await.body["id"].take();
    }
    let sent = provider.take_seen().pop().unwrap().json.to_string();
    assert_eq!(
        (
            sent.matches("Page ").count(),
            sent.matches("Noted.").count()
        ),
        (10, 9)
    );
    let again = respond(&gateway, &chat("Go on.".into(), &other.body["id"])).await;
    assert!(again.text().contains("Noted."), "{:.300}", again.raw);
}
