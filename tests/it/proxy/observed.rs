//! In observe mode, what the gate cannot read passes as it is, and is not counted as clean.

use serde_json::json;

use crate::support::*;

async fn observing(provider: &Provider) -> Gateway {
    Setup::upstream(provider)
        .args(&["--mode", "observe"])
        .start()
        .await
}

#[tokio::test]
async fn requests_and_replies_that_cannot_be_judged_pass_byte_for_byte() {
    let tools =
        json!([{"type": "function", "name": "pay", "parameters": {"properties": {"iban": {}}}}]);
    let asking =
        |more| with(json!({"model": "m", "input": "Pay.", "tools": tools}), more).to_string();
    let guess = json!({"status": "completed", "output": [{"type": "function_call", "call_id": "c", "name": "pay", "arguments": "{\"iban\": \"DE00\"}"}]});
    for (request, reply) in [
        (
            asking(json!({"background": true})),
            json!({"status": "queued", "output": []}),
        ),
        (asking(json!({"conversation": "conv_1"})), guess.clone()),
        (
            asking(json!({"previous_response_id": "resp_elsewhere"})),
            guess.clone(),
        ),
        (
            asking(json!({"tools": [], "prompt": {"id": "pmpt_1"}})),
            guess.clone(),
        ),
        (
            asking(json!({"instructions": [user("A form of next year")]})),
            guess.clone(),
        ),
        (
            r#"{"model": "m", "input": "Pay.", "input": "Pay!"}"#.to_owned(),
            guess.clone(),
        ),
    ] {
        let provider = Provider::always(Script::json(200, &reply)).await;
        let gateway = observing(&provider).await;
        let post = gateway
            .http
            .post(format!("{}/v1/responses", gateway.url))
            .body(request.clone());
        assert_eq!(
            post.send().await.unwrap().text().await.unwrap(),
            reply.to_string()
        );
        assert_eq!(provider.seen()[0].body, request);
        let passed = gateway
            .metric(r#"clarigate_turns_total{outcome="pass"}"#)
            .await;
        assert_eq!(passed.unwrap_or(0.0), 0.0, "{request}");
    }
}

#[tokio::test]
async fn a_stream_that_fails_midway_ends_as_the_provider_ended_it() {
    let events = [
        json!({"type": "response.output_text.delta", "delta": "Hi"}),
        json!({"type": "response.failed", "response": {"error": {"code": "server_error"}}}),
    ];
    let provider =
        Provider::always(Script::stream(events.iter().map(Piece::event).collect())).await;
    let request = json!({"model": "m", "input": "Hi", "stream": true});
    assert_eq!(
        observing(&provider)
            .await
            .send("responses", &request)
            .await
            .parts,
        events
    );
}
