//! Which field is asked for, and when the call goes ahead.

use serde_json::{Value, json};

use super::BOTH;
use crate::support::*;

fn meeting() -> Value {
    json!({"attendees": ["ann@x.io"], "duration_min": 45, "timezone": "Europe/Berlin"})
}

#[tokio::test]
async fn invented_fields_are_asked_for_one_at_a_time_in_contract_order() {
    let provider = Provider::start(guessing("schedule_meeting", &meeting())).await;
    let gateway = Gateway::start(&provider).await;
    for stream in BOTH {
        let mut history = vec![user("Book a meeting.")];
        for (field, answer) in [
            ("attendees", "ann@x.io"),
            ("duration_min", "45 minutes"),
            ("timezone", "Europe/Berlin"),
        ] {
            let reply = gateway.chat(&request(&history, stream)).await;
            reply.assert_asks(field);
            assert_eq!(
                reply.text,
                format!("Could you tell me the {}?", field.replace('_', " "))
            );
            assert!(
                !reply.raw.contains("Berlin"),
                "the held call leaked: {}",
                reply.raw
            );
            assert_eq!(provider.take_seen().len(), 2);
            history.extend([assistant(&reply.text), user(answer)]);
        }
        let reply = gateway.chat(&request(&history, stream)).await;
        reply.assert_delivers("schedule_meeting", meeting());
        assert_eq!(
            reply.clarigate["evidence"][0],
            json!({"field": "attendees", "message": 2, "words": "ann@x.io"})
        );
        assert_eq!(provider.take_seen().len(), 1);
    }
}
