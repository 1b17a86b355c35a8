//! What a stream shows, and when.

use std::sync::Arc;

use serde_json::json;
use tokio::sync::Notify;

use super::*;
use crate::support::*;

fn call_start(arguments: &str) -> Piece {
    let function = json!({"name": "rebook_order", "arguments": arguments});
    Piece::delta(
        json!({"tool_calls": [{"index": 0, "id": "c", "type": "function", "function": function}]}),
    )
}

fn without_tools(stream: bool) -> Value {
    json!({"model": "m", "messages": [user("Hi")], "stream": stream})
}

#[tokio::test]
async fn text_reaches_the_client_before_the_provider_sends_more() {
    let signal = Arc::new(Notify::new());
    let text = |words| Piece::delta(json!({"content": words}));
    let wait = Piece::Wait(signal.clone());
    let provider = Provider::always(Script::stream(vec![
        Piece::delta(json!({"role": "assistant", "content": "First"})),
        wait.clone(),
        text(" second"),
        wait.clone(),
        text(" third"),
        text(" fourth"),
        wait,
        Piece::finish("stop"),
        Piece::event("[DONE]"),
    ]))
    .await;
    let gateway = Gateway::start(&provider).await;
    for body in [request(&[user("Hi")], true), without_tools(true)] {
        let mut response = gateway.post().json(&body).send().await.unwrap();
        let mut seen = String::new();
        for word in ["First", "second", "fourth"] {
            while !seen.contains(word) {
                seen += &String::from_utf8_lossy(&response.chunk().await.unwrap().unwrap());
            }
            signal.notify_one();
        }
        assert!(response.text().await.unwrap().ends_with("data: [DONE]\n\n"));
    }
}

#[tokio::test]
async fn an_event_with_no_data_is_dropped() {
    let provider = Provider::always(Script::stream(vec![
        Piece::delta(json!({"role": "assistant", "content": "Hello"})),
        Piece::event(""),
        Piece::finish("stop"),
        Piece::event("[DONE]"),
    ]))
    .await;
    let gateway = Gateway::start(&provider).await;
    for body in [request(&[user("Hi")], true), without_tools(true)] {
        let reply = gateway.chat(&body).await;
        assert_eq!(reply.text, "Hello");
        assert!(!reply.raw.contains("data: \n"), "{}", reply.raw);
    }
}

#[tokio::test]
async fn text_waits_for_no_verdict_and_is_not_lost_with_a_refused_call() {
    let signal = Arc::new(Notify::new());
    let text = |words| Piece::delta(json!({"content": words}));
    let guess = Script::stream(vec![
        text("Let me "),
        Piece::Wait(signal.clone()),
        text("check."),
        call_start(&rebooking().to_string()),
        Piece::finish("tool_calls"),
        Piece::event("[DONE]"),
    ]);
    let provider = Provider::start(move |seen| match seen.json["tool_choice"].is_null() {
        true => guess.clone(),
        false => Script::stream(vec![Piece::Stall]),
    })
    .await;
    let gateway = Gateway::start(&provider).await;
    for body in [request(&[user(NO_DATE)], true), without_tools(true)] {
        let mut response = gateway.post().json(&body).send().await.unwrap();
        signal.notify_one();
        let mut seen = String::new();
        while !seen.contains("check.") {
            seen += &String::from_utf8_lossy(&response.chunk().await.unwrap().unwrap());
        }
        assert!(!seen.contains("2027-"), "{seen}");
    }
}

#[tokio::test]
async fn a_stream_cut_in_a_call_is_an_error_never_half_a_call() {
    let preamble = Piece::delta(json!({"content": "Sure."}));
    let whole = rebooking().to_string();
    let half_an_event = Piece::Data(b"data: {\"choices\":[{\"del".into());
    for arguments in [&whole[..20], &whole] {
        for end in [vec![Piece::Cut], vec![], vec![half_an_event.clone()]] {
            for (start, status) in [(vec![], 502), (vec![preamble.clone()], 200)] {
                let pieces = [start, vec![call_start(arguments)], end.clone()].concat();
                let provider = Provider::always(Script::stream(pieces)).await;
                let gateway = Gateway::start(&provider).await;
                let reply = gateway.chat(&request(&[user(WITH_DATE)], true)).await;
                assert_eq!(reply.status, status);
                assert!(
                    reply.error["message"]
                        .as_str()
                        .unwrap()
                        .contains("broke off"),
                    "{}",
                    reply.raw
                );
                assert!(!reply.raw.contains("A-1182") && !reply.raw.contains("[DONE]"));
            }
        }
    }
}

#[tokio::test]
async fn a_held_call_does_not_leak_through_the_members_beside_it() {
    let function = json!({"name": "rebook_order", "arguments": rebooking().to_string()});
    let calls = json!([{"index": 0, "id": "c", "type": "function", "function": function}]);
    let mut mixed = chunk(
        json!({"content": "Sure.", "tool_calls": calls}),
        Some("tool_calls"),
    );
    mixed["choices"][0]["logprobs"] = json!({"content": [{"token": "2027-01-15"}]});
    mixed["choices"][0]["message"] = json!({"tool_calls": calls});
    mixed["__verbose"] = function;
    let mut silent = chunk(json!({"content": ""}), None);
    silent["choices"][0]["logprobs"] = mixed["choices"][0]["logprobs"].clone();

    let provider = Provider::always(Script::stream(vec![
        Piece::event(&silent),
        Piece::event(mixed),
    ]))
    .await;
    let reply = Gateway::start(&provider)
        .await
        .chat(&request(&[user(NO_DATE)], true))
        .await;
    reply.assert_asks("new_date");
    assert_eq!(reply.text, format!("Sure.\n\n{DATE_TEMPLATE}"));
    assert!(!reply.raw.contains("2027-"), "{}", reply.raw);
    assert_eq!(reply.raw.matches("\"role\"").count(), 1);
}

#[tokio::test]
async fn a_call_written_as_text_is_judged_like_any_other() {
    let written = format!(
        "<tool_call>{}</tool_call>",
        json!({"name": "rebook_order", "arguments": rebooking()})
    );
    let provider = Provider::always(Script::text(&written)).await;
    let gateway = Gateway::start(&provider).await;
    for stream in BOTH {
        let reply = gateway.chat(&request(&[user(NO_DATE)], stream)).await;
        assert_eq!(reply.text, DATE_TEMPLATE);
        let reply = gateway.chat(&request(&[user(WITH_DATE)], stream)).await;
        reply.assert_delivers("rebook_order", rebooking());
        assert_eq!(
            (reply.text.as_str(), reply.finish_reason.as_str()),
            ("", "tool_calls")
        );
    }
}

#[tokio::test]
async fn a_provider_that_answers_in_the_other_form_is_understood() {
    let provider = Provider::start(|seen| {
        let other_form = json!({"stream": seen.json["stream"] != true});
        Script::text("Sure.")
            .and_call("rebook_order", rebooking())
            .render(&other_form)
    })
    .await;
    let gateway = Gateway::start(&provider).await;
    for stream in BOTH {
        let reply = gateway.chat(&request(&[user(WITH_DATE)], stream)).await;
        reply.assert_delivers("rebook_order", rebooking());
        assert_eq!(
            (reply.text.as_str(), reply.raw.starts_with("data: ")),
            ("Sure.", stream)
        );
    }
}

#[tokio::test]
async fn a_client_that_hangs_up_cancels_the_upstream_call() {
    let shown = Piece::delta(json!({"content": "Sure."}));
    for first in [shown, call_start("{")] {
        let provider = Provider::always(Script::stream(vec![first, Piece::Stall])).await;
        let gateway = Gateway::start(&provider).await;
        for body in [
            request(&[user(NO_DATE)], true),
            request(&[user(NO_DATE)], false),
        ] {
            let post = gateway.post().json(&body);
            let client = tokio::spawn(async { post.send().await.unwrap().text().await });
            eventually("the call", async || {
                (provider.open_replies() == 1).then_some(())
            })
            .await;
            client.abort();
            eventually("its end", async || {
                (provider.open_replies() == 0).then_some(())
            })
            .await;
        }
    }
}
