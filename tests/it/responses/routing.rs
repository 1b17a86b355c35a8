//! Which API a provider is called with, and fallback from one kind to the other.

use super::*;

fn paths(provider: &Provider) -> Vec<String> {
    provider
        .take_seen()
        .into_iter()
        .map(|seen| seen.path)
        .collect()
}

#[tokio::test]
async fn a_404_tells_that_a_provider_has_only_chat_and_is_remembered() {
    let provider = provider(Speaks::Chat, |_| Script::text("Hello.")).await;
    let gateway = Gateway::start(&provider).await;
    assert_eq!(
        respond(&gateway, &asking("Hi", true)).await.text(),
        "Hello."
    );
    assert_eq!(paths(&provider), ["/v1/responses", "/v1/chat/completions"]);
    assert_eq!(
        respond(&gateway, &asking("Hi", false)).await.text(),
        "Hello."
    );
    assert_eq!(paths(&provider), ["/v1/chat/completions"]);
}

#[tokio::test]
async fn a_404_about_the_request_is_returned_and_not_remembered() {
    let provider = Provider::start(|seen| match seen.json["model"].as_str() {
        Some("typo") => Script::error(404, "no such model"),
        Some("lost") => Script::json(
            404,
            json!({"error": {"message": "no item", "param": "input"}}),
        ),
        _ => native::render(Script::text("Hello."), &seen.json),
    })
    .await;
    let gateway = Gateway::start(&provider).await;
    for (model, says, calls) in [("typo", "no such model", 2), ("lost", "no item", 1)] {
        let request = with(asking("Hi", false), json!({"model": model}));
        respond(&gateway, &request).await.assert_refused(404, says);
        assert_eq!(paths(&provider).len(), calls);
    }
    assert_eq!(
        respond(&gateway, &asking("Hi", false)).await.text(),
        "Hello."
    );
    assert_eq!(paths(&provider), ["/v1/responses"]);
}

async fn mixed(main: Speaks, failure: Script) -> (Provider, Provider, Gateway) {
    let other = if main == Speaks::Chat {
        Speaks::Responses
    } else {
        Speaks::Chat
    };
    let first = provider(main, move |_| failure.clone()).await;
    let second = provider(other, guessing("rebook_order", &rebooking())).await;
    let config = section("main", &first, main) + &section("backup", &second, other);
    (first, second, Setup::new().config(&config).start().await)
}

#[tokio::test]
async fn either_kind_of_provider_stands_in_for_the_other() {
    let error = json!({"error": {"message": "boom", "code": "server_error"}});
    for (speaks, stream) in WAYS {
        let half = Script::call("rebook_order", json!({"order_id": "from-main"}));
        let half = match speaks {
            Speaks::Responses => native::render(half, &json!({"stream": true})),
            Speaks::Chat => half.render(&json!({"stream": true})),
        };
        let Script::Raw { body, .. } = half else {
            unreachable!()
        };
        for failure in [
            Script::error(503, "down"),
            Script::json(200, &error),
            Script::json(200, "<html>"),
            Script::stream(vec![Piece::event(&error)]),
            Script::stream([&body[..4], &[Piece::Cut]].concat()),
        ] {
            let (_main, _backup, gateway) = mixed(speaks, failure).await;
            let question = respond(&gateway, &asking(VAGUE, stream)).await;
            question.assert_asks("new_date");
            assert_eq!(question.headers["x-clarigate-provider"], "backup");
            let more = json!({"previous_response_id": question.body["id"]});
            let reply = respond(&gateway, &with(asking(DATE, stream), more)).await;
            reply.assert_delivers("rebook_order", rebooking());
        }
    }
}

#[tokio::test]
async fn what_cannot_be_translated_goes_to_a_provider_that_can_take_it() {
    let mut request = asking(WHOLE, false);
    request["tools"]
        .as_array_mut()
        .unwrap()
        .push(json!({"type": "web_search"}));
    let (main, _backup, gateway) = mixed(Speaks::Chat, Script::text("unused")).await;
    respond(&gateway, &request)
        .await
        .assert_delivers("rebook_order", rebooking());
    assert!(main.seen().is_empty());

    // The client may retry an outage, so a backup that cannot help must not hide it.
    let (_main, _backup, gateway) = mixed(Speaks::Responses, Script::error(503, "down")).await;
    respond(&gateway, &request)
        .await
        .assert_refused(503, "down");
}

#[tokio::test]
async fn a_slow_call_in_translation_is_no_first_token_timeout() {
    let script = Script::call("rebook_order", rebooking()).render(&json!({"stream": true}));
    let Script::Raw { mut body, .. } = script else {
        unreachable!()
    };
    body.insert(3, Piece::Pause(std::time::Duration::from_millis(1500)));
    let provider = provider(Speaks::Chat, move |_| Script::stream(body.clone())).await;
    let config = section("main", &provider, Speaks::Chat) + "first_token_timeout = '1s'";
    let gateway = Setup::new().config(&config).start().await;
    respond(&gateway, &asking(WHOLE, true))
        .await
        .assert_delivers("rebook_order", rebooking());
}

#[tokio::test]
async fn a_client_that_hangs_up_cancels_a_translated_call() {
    let pieces = vec![Piece::delta(json!({"content": "Hello"})), Piece::Stall];
    let (provider, gateway) = start(Speaks::Chat, move |_| Script::stream(pieces.clone())).await;
    let reply = client::post(&gateway, &asking("Hi", true))
        .send()
        .await
        .unwrap();
    assert_eq!(provider.open_replies(), 1);
    drop(reply);
    eventually("the call to end", async || {
        (provider.open_replies() == 0).then_some(())
    })
    .await;
}
