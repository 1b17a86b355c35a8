//! Whatever the gate does not read passes unchanged, in both directions.

use serde_json::json;

use crate::support::*;

const BIG: &str = "123456789012345678901234567890";

#[tokio::test]
async fn with_no_task_the_bytes_pass_both_ways() {
    let whole =
        format!("{{ \"choices\": [{{\"message\": {{\"content\": \"hi\"}}}}], \"x\": {BIG} }}\n");
    let events = ": ping\r\n\r\ndata:{\"choices\":[{\"delta\":{\"content\":\"<tool_call>{\"}}]}\r\n\r\ndata: [DONE]\n\n";
    let one_by_one = events.bytes().map(|byte| Piece::Data(vec![byte])).collect();
    let provider =
        Provider::in_turn(vec![Script::json(200, &whole), Script::stream(one_by_one)]).await;
    let gateway = Gateway::start(&provider).await;
    for (stream, expected) in [(false, whole.as_str()), (true, events)] {
        let body = format!(
            "{{ \"stream\": {stream},\n \"seed\": {BIG}, \"messages\": [ {} ] }}",
            user("hi")
        );
        let response = gateway.post().body(body.clone()).send().await.unwrap();
        assert_eq!(response.text().await.unwrap(), expected);
        assert_eq!(provider.take_seen()[0].body, body);
    }
}

#[tokio::test]
async fn a_copied_event_arrives_whole_whatever_its_line_ends() {
    let event = format!("data: {}\r\n\r\n", chunk(json!({"content": "hi"}), None));
    let pieces = vec![Piece::Data(event.clone().into()), Piece::Stall];
    let provider = Provider::always(Script::stream(pieces)).await;
    let gateway = Gateway::start(&provider).await;
    let body = json!({"messages": [user("hi")], "stream": true});
    let mut response = gateway.post().json(&body).send().await.unwrap();
    assert_eq!(response.chunk().await.unwrap().unwrap(), event);
}

#[tokio::test]
async fn a_governed_turn_keeps_unknown_members_images_reasoning_and_big_numbers() {
    let call = r#"{"id":"c","type":"function","extra_content":{"sig":"abc"},"function":{"name":"lookup_order","arguments":"{\"order_number\":\"A-1182\"}"}}"#;
    let said = format!(r#"{{"role":"assistant","reasoning_content":"hmm","tool_calls":[{call}]}}"#);
    let body = move |key| {
        format!(
            r#"{{"vendor":{BIG},"choices":[{{"index":0,"{key}":{said},"finish_reason":"tool_calls"}}]}}"#
        )
    };
    let scripts = [
        Script::json(200, body("message")),
        Script::stream(vec![Piece::event(body("delta"))]),
    ];
    let scripts = scripts.map(|script| script.header("x-ratelimit-remaining-tokens", "41"));
    let provider = Provider::in_turn(scripts.into()).await;
    let gateway = Gateway::start(&provider).await;
    let image = json!({"type": "image_url", "image_url": {"url": format!("data:image/png;base64,{}", "A".repeat(5 << 20))}});
    let message = json!({"role": "user", "x": 1, "content": [{"type": "text", "text": "Find order A-1182"}, image]});
    for stream in [false, true] {
        let body = request(std::slice::from_ref(&message), stream).to_string();
        let body = body.replacen('{', &format!(r#"{{"seed":{BIG},"rate":1.50,"#), 1);
        let reply = Reply::read(gateway.post().body(body).send().await.unwrap()).await;
        assert_eq!(reply.outcome(), "deliver");
        assert_eq!(reply.headers["x-ratelimit-remaining-tokens"], "41");
        for kept in [
            BIG,
            r#""reasoning_content":"hmm""#,
            r#""extra_content":{"sig":"abc"}"#,
        ] {
            assert!(reply.raw.contains(kept), "{kept} in {}", reply.raw);
        }
        let seen = provider.take_seen().remove(0);
        assert!(
            seen.body
                .starts_with(format!(r#"{{"seed":{BIG},"rate":1.50,"#).as_bytes())
        );
        assert!(seen.json["messages"][1] == message);
    }
}

#[tokio::test]
async fn the_providers_own_error_is_returned_as_it_is() {
    for status in [400, 401, 429, 500] {
        let body = "{\"error\": {\"message\": \"no\", \"vendor\": 1}}";
        let provider =
            Provider::always(Script::json(status, body).header("retry-after", "7")).await;
        let gateway = Gateway::start(&provider).await;
        for stream in [false, true] {
            let reply = gateway.chat(&request(&[user("hi")], stream)).await;
            assert_eq!((reply.status, reply.raw.as_str()), (status, body));
            assert_eq!(reply.headers["retry-after"], "7");
        }
    }
}
