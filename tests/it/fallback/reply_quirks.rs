//! Odd shapes of a reply: each is judged like a clean one, and reaches the client clean.

use super::*;

fn function(arguments: impl Into<Value>) -> Value {
    json!({"name": "rebook_order", "arguments": arguments.into()})
}

fn streamed(deltas: &[Value], finish_reason: &str) -> Vec<Piece> {
    let deltas = deltas
        .iter()
        .map(|call| Piece::delta(json!({"tool_calls": [call]})));
    deltas.chain([Piece::finish(finish_reason)]).collect()
}

fn whole(message: Value, finish_reason: &str) -> Script {
    let choice = json!({"index": 0, "message": message, "finish_reason": finish_reason});
    Script::json(200, json!({"id": "c", "choices": [choice]}))
}

/// The script holds `count` calls that rebook the order.
async fn is_absorbed(quirk: &str, script: Script, stream: bool, count: usize) -> Reply {
    let main = Provider::always(script).await;
    let gateway = lone(&main, "").await;
    let guess = gateway.chat(&without_date(stream)).await;
    guess.assert_asks("new_date");
    assert!(!guess.raw.contains("2027-"), "{quirk}: {}", guess.raw);

    let reply = gateway.chat(&with_date(stream)).await;
    let about = format!("{quirk}: {}", reply.raw);
    assert_eq!(
        (reply.calls.len(), &*reply.finish_reason),
        (count, "tool_calls"),
        "{about}"
    );
    for (name, arguments) in &reply.calls {
        assert_eq!(
            (&**name, arguments.parse().ok()),
            ("rebook_order", Some(rebooking())),
            "{about}"
        );
    }
    let said = if stream { "delta" } else { "message" };
    let calls = reply
        .parts
        .iter()
        .filter_map(|part| part["choices"][0][said]["tool_calls"].as_array());
    let mut ids = std::collections::HashSet::new();
    for call in calls
        .flatten()
        .filter(|call| call["function"]["name"].is_string())
    {
        assert!(
            call["type"] == "function" && (!stream || call["index"] == ids.len()),
            "{about}"
        );
        assert!(
            call["id"]
                .as_str()
                .is_some_and(|id| !id.is_empty() && ids.insert(id)),
            "{about}"
        );
    }
    assert_eq!(reply.raw.matches(r#""role""#).count(), 1, "{about}");
    reply
}

#[tokio::test]
async fn odd_call_deltas_are_normalised() {
    let text = rebooking().to_string();
    let (head, tail) = text.split_at(9);
    let call = |index: u8, id: &str, arguments: Value| json!({"index": index, "id": id, "type": "function", "function": function(arguments)});
    let more = |text: &str| json!({"function": {"arguments": text}});
    for (quirk, deltas, count) in [
        (
            "no index, id or type",
            vec![json!({"function": function(head)}), more(tail)],
            1,
        ),
        ("an empty id", vec![call(0, "", json!(text))], 1),
        ("first index 1", vec![call(1, "a", json!(text))], 1),
        (
            "one index for two",
            vec![call(0, "a", json!(text)), call(0, "b", json!(text))],
            2,
        ),
        (
            "no index for two",
            vec![json!({"function": function(&*text)}); 2],
            2,
        ),
        (
            "id and name repeated",
            vec![call(0, "a", json!(head)), call(0, "a", json!(tail))],
            1,
        ),
        ("arguments as an object", vec![call(0, "a", rebooking())], 1),
        (
            "a stray {}",
            vec![call(0, "a", json!("{}")), more(&text)],
            1,
        ),
    ] {
        is_absorbed(
            quirk,
            Script::stream(streamed(&deltas, "stop")),
            true,
            count,
        )
        .await;
    }
}

#[tokio::test]
async fn odd_whole_replies_are_normalised() {
    let text = rebooking().to_string();
    for (quirk, call) in [
        (
            "finished with stop",
            json!({"id": "a", "type": "function", "function": function(&*text)}),
        ),
        ("no id or type", json!({"function": function(&*text)})),
        (
            "arguments as an object",
            json!({"id": "a", "function": function(rebooking())}),
        ),
        (
            "a stray {}",
            json!({"id": "a", "function": function(format!("{{}}{text}"))}),
        ),
    ] {
        let script = whole(json!({"role": "assistant", "tool_calls": [call]}), "stop");
        is_absorbed(quirk, script.clone(), false, 1).await;
        is_absorbed("JSON in answer to a stream", script, true, 1).await;
    }
}

#[tokio::test]
async fn a_call_written_into_the_text_is_read_as_a_call() {
    let call = function(rebooking());
    for text in [
        format!("<tool_call>\n{call}\n</tool_call>"),
        call.to_string(),
    ] {
        for stream in [false, true] {
            let reply = is_absorbed(&text, Script::text(&text), stream, 1).await;
            assert_eq!(reply.text.trim(), "");
        }
    }
}

#[tokio::test]
async fn azures_empty_chunks_and_openrouters_comments_are_tolerated() {
    let mut body = vec![
        Piece::Data(": OPENROUTER PROCESSING\n\n".into()),
        Piece::event(json!({"id": "", "model": "", "choices": [], "prompt_filter_results": []})),
        Piece::event(json!({"id": "", "choices": [{"index": 0, "content_filter_results": {}}]})),
    ];
    let call = json!({"index": 0, "id": "a", "function": function(rebooking().to_string())});
    body.extend(streamed(&[call], "tool_calls"));
    let reply = is_absorbed("preambles", Script::stream(body), true, 1).await;
    let choices = reply
        .parts
        .iter()
        .flat_map(|part| part["choices"].as_array().unwrap());
    assert!(
        choices
            .into_iter()
            .all(|choice| choice["delta"].is_object()),
        "{}",
        reply.raw
    );
}

#[tokio::test]
async fn reasoning_and_signatures_reach_the_client() {
    let signature = json!({"extra_content": {"google": {"thought_signature": "sig-1"}}});
    let call = json!({"id": "a", "function": function(rebooking().to_string())});
    let mut body = vec![Piece::delta(json!({"reasoning_content": "thought-1"}))];
    body.extend(streamed(&[call, signature], "stop"));
    let reply = is_absorbed("a signature-only delta", Script::stream(body), true, 1).await;
    assert!(
        reply.raw.contains("sig-1") && reply.raw.contains("thought-1"),
        "{}",
        reply.raw
    );
}

#[tokio::test]
async fn a_truncated_call_labelled_complete_is_not_delivered() {
    let call =
        json!({"index": 0, "id": "a", "function": function(r#"{"order_id":"A-1182","new_d"#)});
    let main = Provider::always(Script::stream(streamed(&[call], "tool_calls"))).await;
    let reply = lone(&main, "").await.chat(&with_date(true)).await;
    assert_eq!(
        (reply.error_code(), reply.calls.len()),
        ("contract_violation", 0)
    );
}
