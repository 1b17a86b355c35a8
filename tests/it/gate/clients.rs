//! Clients that cannot take a question as plain text.

use serde_json::json;

use super::*;
use crate::support::*;

#[tokio::test]
async fn a_client_that_cannot_take_text_gets_the_question_as_a_422() {
    let provider = Provider::start(guessing("rebook_order", &rebooking())).await;
    let gateway = Gateway::start(&provider).await;
    for stream in BOTH {
        for (key, value) in [
            ("tool_choice", json!("required")),
            (
                "tool_choice",
                json!({"type": "function", "function": {"name": "rebook_order"}}),
            ),
            ("response_format", json!({"type": "json_object"})),
        ] {
            let mut body = request(&[user(NO_DATE)], stream);
            body[key] = value;
            let reply = gateway.chat(&body).await;
            assert_eq!(
                (reply.status, reply.error_code()),
                (422, "clarification_required")
            );
            assert_eq!(reply.error["message"], "Could you tell me the new date?");
            assert_eq!(
                reply.error["clarigate"]["pending"]["asked_field"],
                "new_date"
            );
        }
    }
}

#[tokio::test]
async fn a_client_with_its_own_clarify_tool_gets_a_call_of_it() {
    let provider = Provider::start(guessing("rebook_order", &rebooking())).await;
    let gateway = Gateway::start(&provider).await;
    let own = tool(
        "clarify",
        json!({"prompt": {"type": "string"}}),
        &["prompt"],
    );
    for stream in BOTH {
        let with_own = |history: &[Value]| {
            let mut body = request(history, stream);
            body["tools"].as_array_mut().unwrap().push(own.clone());
            body
        };
        let reply = gateway.chat(&with_own(&[user(NO_DATE)])).await;
        let arguments = json!({"prompt": "Could you tell me the new date?"});
        assert_eq!(reply.calls, [("clarify".to_owned(), arguments.to_string())]);
        assert_eq!(
            (reply.outcome(), reply.finish_reason.as_str()),
            ("ask", "tool_calls")
        );
        assert_eq!(
            provider.take_seen()[0].json["tools"]
                .as_array()
                .unwrap()
                .len(),
            4
        );

        let [asked, answered] = called("clarify", &arguments, "15 January 2027");
        let reply = gateway
            .chat(&with_own(&[user(NO_DATE), asked, answered]))
            .await;
        reply.assert_delivers("rebook_order", rebooking());
        provider.take_seen();
    }
}

#[tokio::test]
async fn a_route_can_ask_with_the_marker_and_reads_it_back() {
    let provider = Provider::start(guessing("rebook_order", &rebooking())).await;
    let config = format!(
        "[[provider]]\nname = 'p'\nurl = '{}'\n[[route]]\nmodel = '*'\nproviders = ['p']\nquestions = 'marker'",
        provider.url
    );
    let gateway = Setup::new().config(&config).start().await;
    let block = "---CLARIFICATION---\nquestion: Could you tell me the new date?\nschema: rebook_order\n---END CLARIFICATION---";
    for stream in BOTH {
        let mut history = vec![user(NO_DATE)];
        assert_eq!(gateway.chat(&request(&history, stream)).await.text, block);
        let tagged = "[CLARIFICATION] Tell me when it should arrive";
        history.extend([assistant(block), user("hm"), assistant(tagged), user("hm")]);
        assert_eq!(
            gateway.chat(&request(&history, stream)).await.outcome(),
            "escalate"
        );
    }
}

#[tokio::test]
async fn a_question_that_a_framework_echoes_is_not_the_persons_words() {
    let provider = Provider::start(guessing("rebook_order", &rebooking())).await;
    let gateway = Gateway::start(&provider).await;
    let question = format!(
        "Should I use {}?",
        rebooking()["new_date"].as_str().unwrap()
    );
    let [call, echo] = called("clarify", json!({"question": question}), &question);
    let in_text = assistant(&format!(
        "Calling tools:\n[{{'id': 'call_ask_1', 'answer': '{question}'}}]"
    ));
    let observation = user(&format!("Observation:\n{question}\nNew task:\nno"));
    for history in [
        vec![user(NO_DATE), call, echo, user("no")],
        vec![user(NO_DATE), in_text, observation],
    ] {
        let reply = gateway.chat(&request(&history, false)).await;
        assert_eq!(
            (reply.outcome(), reply.calls.len()),
            ("ask", 0),
            "{}",
            reply.raw
        );
    }
}
