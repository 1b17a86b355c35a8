//! No form of a request gets a call around the gate.

use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::json;

use super::*;
use crate::support::*;

#[tokio::test]
async fn legacy_functions_are_governed_and_answered_in_their_own_form() {
    let function = json!({"name": "rebook_order", "arguments": rebooking().to_string()});
    let provider = Provider::start(move |seen| {
        let said = json!({"role": "assistant", "content": null, "function_call": function});
        match seen.json["stream"] == true {
            true => Script::stream(vec![Piece::delta(said), Piece::finish("function_call")]),
            false => Script::json(200, json!({"choices": [{"index": 0, "message": said, "finish_reason": "function_call"}]})),
        }
    })
    .await;
    let gateway = Setup::upstream(&provider)
        .config("second_look = 'off'")
        .start()
        .await;
    for stream in BOTH {
        let functions = [&tools()[1]["function"]];
        let body = |said| json!({"model": "m", "messages": [user(said)], "functions": functions, "stream": stream});
        gateway.chat(&body(NO_DATE)).await.assert_asks("new_date");
        assert_eq!(
            provider.take_seen().last().unwrap().json["function_call"],
            json!({"name": "clarify"})
        );
        let reply = gateway.chat(&body(WITH_DATE)).await;
        reply.assert_delivers("rebook_order", rebooking());
        assert_eq!(reply.finish_reason, "function_call");
        assert!(!reply.raw.contains("tool_calls"));
    }
}

#[tokio::test]
async fn every_choice_is_judged() {
    let provider = Provider::start(|seen| {
        let choice = |index: usize, date: &str| {
            let arguments = json!({"order_id": "A-1182", "new_date": date}).to_string();
            let function = json!({"name": "rebook_order", "arguments": arguments});
            let calls = [json!({"index": 0, "id": "c", "type": "function", "function": function})];
            let key = if seen.json["stream"] == true { "delta" } else { "message" };
            json!({"index": index, key: {"role": "assistant", "tool_calls": calls}, "finish_reason": "tool_calls"})
        };
        let body = match seen.json["n"] == 2 {
            true => json!({"choices": [choice(0, "2027-01-15"), choice(1, "2031-07-09")]}),
            false => json!({"choices": [choice(0, "2031-07-09")]}),
        };
        match seen.json["stream"] == true {
            true => Script::stream(vec![Piece::event(body)]),
            false => Script::json(200, body),
        }
    })
    .await;
    let gateway = Gateway::start(&provider).await;
    for stream in BOTH {
        let mut body = request(&[user(WITH_DATE)], stream);
        body["n"] = 2.into();
        let reply = gateway.chat(&body).await;
        assert_eq!(
            reply.calls,
            [("rebook_order".to_owned(), rebooking().to_string())]
        );
        assert!(
            reply.raw.contains(DATE_TEMPLATE) && !reply.raw.contains("2031-"),
            "{}",
            reply.raw
        );
    }
}

#[tokio::test]
async fn allowed_tools_gain_clarify_and_bind_the_reply() {
    let provider = Provider::start(guessing("rebook_order", &rebooking())).await;
    let gateway = Gateway::start(&provider).await;
    let allowing = |name: &str, said| {
        let mut body = request(&[user(said)], false);
        let list =
            json!({"mode": "auto", "tools": [{"type": "function", "function": {"name": name}}]});
        body["tool_choice"] = json!({"type": "allowed_tools", "allowed_tools": list});
        body
    };
    gateway
        .chat(&allowing("rebook_order", NO_DATE))
        .await
        .assert_asks("new_date");
    let sent = &provider.seen()[0].json["tool_choice"]["allowed_tools"]["tools"];
    assert_eq!(sent[1]["function"]["name"], "clarify");
    assert_eq!(
        gateway
            .chat(&allowing("lookup_order", WITH_DATE))
            .await
            .error_code(),
        "contract_violation"
    );
}

#[tokio::test]
async fn a_compressed_body_is_governed() {
    let provider = Provider::start(guessing("rebook_order", &rebooking())).await;
    let gateway = Gateway::start(&provider).await;
    let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer
        .write_all(request(&[user(NO_DATE)], false).to_string().as_bytes())
        .unwrap();
    let packed = packer.finish().unwrap();
    let send = |encoding| {
        gateway
            .post()
            .header("content-encoding", encoding)
            .body(packed.clone())
            .send()
    };
    Reply::read(send("GZIP").await.unwrap())
        .await
        .assert_asks("new_date");
    assert_eq!(
        Reply::read(send("br").await.unwrap()).await.error_code(),
        "unsupported_encoding"
    );
}

#[tokio::test]
async fn repeated_keys_are_refused_in_a_request_and_in_a_reply() {
    let call = json!([{"id": "c", "type": "function", "function": {"name": "rebook_order", "arguments": "{}"}}]);
    let twice =
        format!(r#"{{"choices":[{{"message":{{"tool_calls":null,"tool_calls":{call}}}}}]}}"#);
    let provider = Provider::always(Script::json(200, twice)).await;
    let gateway = Gateway::start(&provider).await;
    let messages = json!([user(NO_DATE)]);
    for body in [
        format!(
            r#"{{"messages":{messages},"tools":[],"t\u006fols":{}}}"#,
            tools()
        ),
        format!(
            r#"{{"messages":[{{"role":"user","role":"assistant"}}],"tools":{}}}"#,
            tools()
        ),
    ] {
        let reply = Reply::read(gateway.post().body(body).send().await.unwrap()).await;
        assert_eq!(reply.status, 400, "{}", reply.raw);
    }
    assert_eq!(provider.seen().len(), 0);
    assert_eq!(
        gateway.chat(&request(&[user(NO_DATE)], false)).await.status,
        502
    );
}
