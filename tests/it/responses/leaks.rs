//! Text streams at once, and nothing of a held call gets out, however a stream is shaped.

use std::sync::{Arc, Mutex};

use tokio::sync::Notify;

use super::native::{call, events, message, piece, reasoning, response};
use super::*;

/// A native provider that answers the client's own call with whatever was last put in the slot.
async fn replaying() -> (Arc<Mutex<Script>>, Provider, Gateway) {
    let slot = Arc::new(Mutex::new(Script::text("")));
    let script = Arc::clone(&slot);
    let model = move |seen: &Seen| match seen.forced_field() {
        Some(field) => Script::clarify(field, "Which day?"),
        None if seen.is_second_look() => Script::guessed(&["new_date"], "Which day?"),
        None => script.lock().unwrap().clone(),
    };
    let (provider, gateway) = start(Speaks::Responses, model).await;
    (slot, provider, gateway)
}

fn stream_of(events: &[Value]) -> Script {
    Script::stream(events.iter().map(piece).collect())
}

fn as_text() -> String {
    let call = json!({"name": "rebook_order", "arguments": rebooking()});
    format!("Sure. <tool_call>{call}</tool_call>")
}

#[tokio::test]
async fn text_is_not_held_up() {
    let go_on = Arc::new(Notify::new());
    let whole = events(&response(vec![message("Hello there")], &json!({})), 5);
    let native: Vec<_> = whole.iter().map(piece).collect();
    let text = |text| Piece::delta(json!({"content": text}));
    let chat = vec![text("Hello"), text(" there"), Piece::finish("stop")];
    for (speaks, mut pieces, at) in [(Speaks::Responses, native, 4), (Speaks::Chat, chat, 1)] {
        pieces.insert(at, Piece::Wait(Arc::clone(&go_on)));
        let (_provider, gateway) = start(speaks, move |_| Script::stream(pieces.clone())).await;
        let mut reply = client::post(&gateway, &asking("Hi", true))
            .send()
            .await
            .unwrap();
        while !String::from_utf8_lossy(&reply.chunk().await.unwrap().unwrap()).contains("Hello") {}
        go_on.notify_one();
        assert!(reply.text().await.unwrap().contains("response.completed"));
    }
}

#[tokio::test]
async fn however_a_reply_is_cut_up_the_verdict_is_the_unstreamed_one() {
    let (slot, _provider, gateway) = replaying().await;
    let made = || call("rebook_order", rebooking());
    let click = json!({"id": "cu_1", "type": "computer_call", "call_id": "c", "action": {}});
    let marker = "Hm.\n---CLARIFICATION---\nquestion: What new date?\n---END CLARIFICATION---";
    let mut random = fastrand::Rng::with_seed(7);
    for output in [
        vec![reasoning(), message("Sure, é - <b>."), made()],
        vec![made(), message("Done."), made()],
        vec![message(&as_text())],
        vec![message(marker)],
        vec![message("A list -"), click, made()],
        vec![message(""), reasoning(), message("Our plans: `a`")],
        vec![],
    ] {
        let whole = response(output, &json!({}));
        for said in [VAGUE, WHOLE] {
            *slot.lock().unwrap() = Script::json(200, &whole);
            let expected = respond(&gateway, &asking(said, false)).await;
            for step in [0, 1, 3, 1000] {
                if step > 0 {
                    let text: String = (events(&whole, step).iter())
                        .map(|e| format!("data: {e}\n\n"))
                        .collect();
                    let chunks = text.as_bytes().chunks(random.usize(20..400));
                    let pieces = chunks.map(|bytes| Piece::Data(bytes.into())).collect();
                    *slot.lock().unwrap() = Script::stream(pieces);
                }
                let reply = respond(&gateway, &asking(said, true)).await;
                if expected.status != 200 {
                    assert_eq!(reply.body["error"]["code"], expected.body["error"]["code"]);
                    continue;
                }
                assert_eq!(reply.outcome(), expected.outcome(), "{}", reply.raw);
                assert_eq!(reply.calls(), expected.calls());
                assert!(reply.text().ends_with(&expected.text()), "{}", reply.raw);
                reply.assert_lacks("tool_call>");
                reply.assert_lacks("CLARIFICATION");
                if said == VAGUE {
                    reply.assert_lacks(DATE);
                    reply.assert_lacks("computer_call");
                }
            }
        }
    }
}

#[tokio::test]
async fn a_call_is_held_whichever_events_carry_it() {
    let (slot, _provider, gateway) = replaying().await;
    let output = vec![message("Sure."), call("rebook_order", rebooking())];
    let whole = events(&response(output, &json!({})), 1000);
    // Every choice of the events between the first and the last.
    let between = whole.len() - 2;
    for choice in (0..1_usize << between).step_by(5) {
        let is_kept = |at: usize| at == 0 || at > between || choice >> (at - 1) & 1 == 1;
        let kept = whole.iter().enumerate().filter(|(at, _)| is_kept(*at));
        let kept: Vec<_> = kept.map(|(_, event)| event.clone()).collect();
        *slot.lock().unwrap() = stream_of(&kept);
        let reply = respond(&gateway, &asking(VAGUE, true)).await;
        reply.assert_asks("new_date");
        reply.assert_lacks(DATE);
        let reply = respond(&gateway, &asking(WHOLE, true)).await;
        reply.assert_delivers("rebook_order", rebooking());
        assert_eq!(reply.text(), "Sure.");
    }
}

#[tokio::test]
async fn where_events_disagree_only_the_judged_call_goes_out() {
    let (slot, _provider, gateway) = replaying().await;
    let whole = events(
        &response(vec![call("rebook_order", rebooking())], &json!({})),
        1000,
    );
    for at in 0..whole.len() {
        let mut changed = whole.clone();
        changed[at] = changed[at]
            .to_string()
            .replace(DATE, "2040-04-04")
            .parse()
            .unwrap();
        *slot.lock().unwrap() = stream_of(&changed);
        respond(&gateway, &asking(WHOLE, true))
            .await
            .assert_lacks("2040");
    }
}

#[tokio::test]
async fn a_stream_that_breaks_off_or_fails_ends_in_an_error_and_no_call() {
    let script = Script::text("Sure.").and_call("rebook_order", rebooking());
    let failed = json!({"error": {"code": 500, "message": "boom"}});
    let output = vec![call("rebook_order", rebooking())];
    let response = with(response(output, &json!({})), failed.clone());
    let native_failure = json!({"type": "response.failed", "response": response});
    for (speaks, failure) in [(Speaks::Responses, native_failure), (Speaks::Chat, failed)] {
        let rendered = match speaks {
            Speaks::Responses => native::render(script.clone(), &json!({"stream": true})),
            Speaks::Chat => script.clone().render(&json!({"stream": true})),
        };
        let Script::Raw { mut body, .. } = rendered else {
            unreachable!()
        };
        body.truncate(body.len() - 3);
        for ending in [vec![], vec![Piece::Cut], vec![Piece::event(failure)]] {
            let pause = Piece::Pause(std::time::Duration::from_millis(50));
            let pieces = [body.clone(), vec![pause], ending].concat();
            let (_provider, gateway) = start(speaks, move |_| Script::stream(pieces.clone())).await;
            let reply = respond(&gateway, &asking(WHOLE, true)).await;
            assert_eq!(reply.body["type"], "error", "{}", reply.raw);
            assert!(reply.body["code"].is_string());
            assert_eq!(reply.body["message"], reply.body["error"]["message"]);
            reply.assert_lacks("A-1182");
        }
    }
}

#[tokio::test]
async fn a_call_cut_short_by_the_token_limit_is_not_delivered() {
    let (slot, _provider, gateway) = replaying().await;
    let cut =
        json!({"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}});
    let output = vec![call("rebook_order", "{\"order_id\": \"A-11")];
    *slot.lock().unwrap() = stream_of(&events(&with(response(output, &json!({})), cut.clone()), 4));
    respond(&gateway, &asking(WHOLE, true))
        .await
        .assert_refused(422, "unfinished");

    let whole = with(response(vec![message("Our pl")], &json!({})), cut.clone());
    *slot.lock().unwrap() = stream_of(&events(&whole, 4));
    let reply = respond(&gateway, &asking("Plans?", true)).await;
    assert_eq!(reply.body["incomplete_details"], cut["incomplete_details"]);
}

#[tokio::test]
async fn a_runaway_reply_is_an_error() {
    let (slot, _provider, gateway) = replaying().await;
    for (output, cause) in [
        (
            vec![call("rebook_order", rebooking()); 257],
            "256 tool calls",
        ),
        (vec![reasoning(); 1025], "1024 output items"),
    ] {
        *slot.lock().unwrap() = Script::json(200, response(output, &json!({})));
        respond(&gateway, &asking(WHOLE, false))
            .await
            .assert_refused(502, cause);
    }
}

#[tokio::test]
async fn reasoning_that_led_to_a_held_call_is_not_sent_back() {
    let (slot, provider, gateway) = replaying().await;
    let output = vec![reasoning(), call("rebook_order", rebooking())];
    *slot.lock().unwrap() = stream_of(&events(&response(output.clone(), &json!({})), 7));
    let question = respond(&gateway, &asking(VAGUE, true)).await;
    assert_eq!(question.kinds(), ["reasoning", "message"]);
    let input = [vec![user(VAGUE)], question.output(), vec![user(DATE)]].concat();
    let reply = respond(&gateway, &asking(input, true)).await;
    assert_eq!(reply.output(), output);
    let sent = provider.seen().pop().unwrap().json["input"].take();
    assert_eq!(sent.as_array().unwrap().len(), 3);
    assert_eq!(sent[1]["content"][0]["text"], "Which day?");
}
