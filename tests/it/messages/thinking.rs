//! A provider that takes a thinking block back only after the prefix that it was made under.

use sha2::{Digest, Sha256};

use super::*;

/// The signature of a block that follows these messages.
fn signature(request: &Value, messages: &[Value]) -> String {
    let without_thinking = |message: &Value| {
        let mut content = message["content"].clone();
        if let Some(blocks) = content.as_array_mut() {
            blocks.retain(|block| block["type"] != "thinking");
        }
        content
    };
    let mut tools = request["tools"].as_array().cloned().unwrap_or_default();
    tools.retain(|tool| tool["defer_loading"] != true);
    let prefix = json!([
        request["system"],
        tools,
        Value::from_iter(messages.iter().map(without_thinking))
    ]);
    hex::encode(Sha256::digest(prefix.to_string()))
}

fn has_misfit(request: &Value) -> bool {
    let messages = request["messages"].as_array().unwrap();
    messages.iter().enumerate().any(|(at, message)| {
        let mut blocks = message["content"].as_array().into_iter().flatten();
        blocks.any(|block| {
            block["type"] == "thinking" && block["signature"] != signature(request, &messages[..at])
        })
    })
}

/// It thinks, and then gives the request's `does`, or the right call in a repair.
async fn binding(has_controls: bool) -> Provider {
    Provider::start(move |seen| {
        let (request, betas) = (&seen.json, seen.headers["anthropic-beta"].to_str().unwrap());
        let drops = request["thinking"]["block_binding"]["prefix_mismatch_behavior"] == "drop_block"
            && betas.starts_with("some-beta,thinking-binding-controls");
        if has_misfit(request) && !(drops && has_controls) {
            return Script::error(400, "Invalid `signature` in `thinking` block. The block is bound to a different conversation.");
        }
        let thought = json!({"type": "thinking", "thinking": "Hm.", "signature": signature(request, request["messages"].as_array().unwrap())});
        let does = match seen.forced_field() {
            Some(field) => tool_use("clarify", json!({"field": field, "question": "Which day suits you?"})),
            None if seen.last_message()["content"][0]["is_error"] == true => tool_use("rebook_order", rebooking()),
            None => request["does"].clone(),
        };
        answer(json!({"content": [thought, does]}), request)
    })
    .await
}

struct Talk {
    history: Vec<Value>,
    stream: bool,
}

impl Talk {
    async fn opened(gateway: &Gateway, stream: bool) -> Self {
        let mut talk = Self {
            history: Vec::new(),
            stream,
        };
        talk.say(gateway, "Hello.", text("Hello!"), json!({})).await;
        talk
    }

    /// Gives the reply's last block.
    async fn say(&mut self, gateway: &Gateway, words: &str, does: Value, more: Value) -> Value {
        self.history.push(user(words));
        let body = with(
            asking(&self.history, self.stream),
            json!({"does": does, "thinking": {"type": "adaptive"}}),
        );
        let post = gateway.http.post(format!("{}/v1/messages", gateway.url));
        let post = post
            .header("anthropic-beta", "some-beta")
            .header("x-clarigate-session", self.stream.to_string());
        let raw = post
            .json(&with(body, more))
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap();
        let message: Value = raw.parse().unwrap_or_else(|_| accumulate(&raw));
        self.history
            .push(json!({"role": "assistant", "content": message["content"]}));
        message["content"]
            .as_array()
            .expect(&raw)
            .last()
            .unwrap()
            .clone()
    }
}

#[track_caller]
fn assert_nothing_was_refused(provider: &Provider) {
    for seen in provider.take_seen() {
        assert!(!has_misfit(&seen.json), "{}", seen.json);
    }
}

#[tokio::test]
async fn nothing_that_the_gateway_does_in_a_conversation_spoils_its_thinking() {
    let provider = binding(true).await;
    let gateway = Gateway::start(&provider).await;
    let late = json!({"name": "send_gift", "input_schema": {"properties": {"email": {"type": "string"}}, "required": ["email"]}});
    for stream in [false, true] {
        let mut talk = Talk::opened(&gateway, stream).await;
        let slip = tool_use("rebook_order", json!({"order_id": "A-1182"}));
        assert_eq!(
            talk.say(&gateway, NO_DATE, slip.clone(), json!({})).await,
            text("Which day suits you?")
        );
        assert_eq!(
            talk.say(&gateway, "2027-01-15", slip, json!({})).await["input"],
            rebooking()
        );
        talk.say(
            &gateway,
            "Sum up.",
            text("Done."),
            json!({"tool_choice": {"type": "none"}}),
        )
        .await;

        let mut tools = asking(&[], false)["tools"].take();
        tools
            .as_array_mut()
            .unwrap()
            .push(with(late.clone(), json!({"defer_loading": true})));
        talk.say(
            &gateway,
            "And gifts?",
            text("Yes."),
            json!({"tools": tools}),
        )
        .await;
        let addition = json!({"type": "tool_addition", "tool": {"type": "tool_definition", "definition": late}});
        talk.history
            .push(json!({"role": "system", "content": [addition]}));
        talk.say(&gateway, "Thanks.", text("Bye."), json!({})).await;
        assert_nothing_was_refused(&provider);
    }
}

#[tokio::test]
async fn nor_does_the_answer_to_an_escalation() {
    let provider = binding(true).await;
    let owned = "task = 'rebook_order'\napproved_by = 'lead'\nextends = 'inferred'\n[[field]]\nname = 'new_date'\n\
        why = 'dispatch picks it'\non_silence = 'stop'\nsource = []\nowner = 'dispatch'";
    let gateway = Setup::upstream(&provider)
        .contract("rebook_order.toml", owned)
        .start()
        .await;
    for stream in [false, true] {
        let (mut talk, call) = (
            Talk::opened(&gateway, stream).await,
            tool_use("rebook_order", rebooking()),
        );
        talk.say(&gateway, NO_DATE, call.clone(), json!({})).await;
        let waiting = gateway
            .admin_json(&format!("escalations?session={stream}"))
            .await;
        let path = format!(
            "escalations/{}/answer",
            waiting["data"][0]["id"].as_str().unwrap()
        );
        assert_eq!(
            gateway
                .admin_post(&path, json!({"value": "2027-01-15"}))
                .await
                .0,
            200
        );
        assert_eq!(
            talk.say(&gateway, "Any news?", call, json!({})).await["input"],
            rebooking()
        );
        assert!(
            provider
                .seen()
                .pop()
                .unwrap()
                .last_message()
                .to_string()
                .contains("2027-01-15")
        );
        talk.say(&gateway, "Thanks.", text("Bye."), json!({})).await;
        assert_nothing_was_refused(&provider);
    }
}

#[tokio::test]
async fn a_conversation_outlives_a_change_of_its_contract() {
    for has_controls in [true, false] {
        let provider = binding(has_controls).await;
        let mut talk = Talk::opened(&Gateway::start(&provider).await, true).await;
        let changed = Setup::upstream(&provider).contract(
            "schedule_meeting.json",
            r#"{"task": "schedule_meeting", "required": ["topic"]}"#,
        );
        let reply = talk
            .say(&changed.start().await, "Thanks.", text("Bye."), json!({}))
            .await;
        assert_eq!(reply, text("Bye."));
        let last = provider.seen().pop().unwrap().json;
        assert_eq!(
            last["messages"][1]["content"][0]["type"] == "thinking",
            has_controls
        );
    }
}
