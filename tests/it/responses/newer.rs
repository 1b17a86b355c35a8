//! Programs, phases, late tools and members that the gateway does not know.

use super::native::{call, message, reasoning, reply};
use super::*;

async fn native(
    model: impl Fn(&Seen) -> Vec<Value> + Send + Sync + 'static,
) -> (Provider, Gateway) {
    start(Speaks::Responses, move |seen| {
        reply(model(seen), &seen.json)
    })
    .await
}

fn program(code: &str) -> Value {
    json!({"type": "program", "id": "prog_1", "call_id": "call_p", "code": code, "fingerprint": "print"})
}

fn slip() -> Value {
    let members = json!({"caller": {"type": "program", "caller_id": "call_p"}, "async": true});
    with(call("rebook_order", json!({"order_id": "A-1182"})), members)
}

#[tokio::test]
async fn a_repair_shows_the_provider_its_items_as_it_wrote_them() {
    let note = with(message("One moment."), json!({"phase": "commentary"}));
    let sealed = vec![reasoning(), note, program("rebook()"), slip()];
    let mut unsealed = sealed.clone();
    unsealed[0]["encrypted_content"].take();
    for (first, is_whole) in [(sealed, true), (unsealed, false)] {
        let (given, right) = (
            first.clone(),
            with(
                call("rebook_order", rebooking()),
                json!({"async": true, "of_next_year": 1}),
            ),
        );
        let (provider, gateway) = native(move |seen| {
            if is_repair(seen) {
                vec![right.clone()]
            } else {
                given.clone()
            }
        })
        .await;
        for stream in BOTH {
            let reply = respond(
                &gateway,
                &with(asking(WHOLE, stream), json!({"store": false})),
            )
            .await;
            let delivered = reply.output().pop().unwrap();
            assert_eq!(
                [&delivered["async"], &delivered["of_next_year"]],
                [&json!(true), &json!(1)]
            );
            let input = provider.take_seen()[1].json["input"]
                .as_array()
                .unwrap()
                .clone();
            assert_eq!(input.last().unwrap()["caller"], first[3]["caller"]);
            if is_whole {
                assert_eq!(input[1..5], first);
            } else {
                // The provider has not stored that reasoning, and would miss it before these ids.
                assert_eq!(
                    input[1],
                    json!({"role": "assistant", "content": "One moment.", "phase": "commentary"})
                );
                assert_eq!((&input[2], input[3].get("id")), (&first[2], None));
            }
        }
    }
}

#[tokio::test]
async fn a_program_whose_call_is_held_is_ended() {
    let (_provider, gateway) = native(|_| vec![program("rebook()"), slip()]).await;
    for stream in BOTH {
        let reply = respond(&gateway, &asking(VAGUE, stream)).await;
        reply.assert_asks("new_date");
        assert_eq!(reply.kinds(), ["program", "program_output", "message"]);
    }
}

#[tokio::test]
async fn a_programs_result_is_evidence_unless_its_code_spells_it_out() {
    let (_provider, gateway) = native(|_| vec![call("rebook_order", rebooking())]).await;
    for (code, outcome) in [
        ("text(await tools.free_day())", "deliver"),
        ("text('2031-01-05')", "ask"),
    ] {
        let output =
            json!({"type": "program_output", "id": "po_1", "call_id": "call_p", "result": DATE});
        let input = json!([
            user("Rebook order A-1182 for the first free day."),
            program(code),
            output
        ]);
        assert_eq!(
            respond(&gateway, &asking(input, false)).await.outcome(),
            outcome
        );
    }
}

#[tokio::test]
async fn a_call_that_is_marked_incomplete_stays_so() {
    let (_provider, gateway) = native(|_| {
        vec![with(
            call("rebook_order", rebooking()),
            json!({"status": "incomplete"}),
        )]
    })
    .await;
    for stream in BOTH {
        assert_eq!(
            respond(&gateway, &asking(WHOLE, stream)).await.output()[0]["status"],
            "incomplete"
        );
    }
}

#[tokio::test]
async fn a_tool_that_an_update_defines_is_judged() {
    let (_provider, gateway) = native(|_| vec![call("rebook_order", rebooking())]).await;
    let entries = json!([{"definition": asking("", false)["tools"][1]}]);
    for change in ["add", "replace"] {
        for (words, outcome) in [(WHOLE, "deliver"), (VAGUE, "ask")] {
            let input =
                json!([user(words), {"type": "configuration_update", "tools": {change: entries}}]);
            assert_eq!(
                respond(&gateway, &json!({"model": "m", "input": input}))
                    .await
                    .outcome(),
                outcome
            );
        }
    }
}

#[tokio::test]
async fn a_compaction_gets_the_conversation_that_the_client_saw() {
    let provider = Provider::start(|seen| match seen.path.as_str() {
        "/v1/responses/compact" => Script::json(200, "{}"),
        _ => guessing("rebook_order", &rebooking())(seen).in_api_of(seen),
    })
    .await;
    let gateway = Gateway::start(&provider).await;
    let asked = respond(&gateway, &asking(VAGUE, false)).await;
    gateway
        .send(
            "responses/compact",
            &json!({"model": "m", "previous_response_id": asked.body["id"]}),
        )
        .await;
    let sent = provider.seen().pop().unwrap().json;
    assert_eq!(
        (sent.get("previous_response_id"), sent["input"][1].get("id")),
        (None, None)
    );
    assert_eq!(sent["input"][1]["content"][0]["text"], asked.text());
}
