//! One of two providers fails, in each way that a provider can.

use futures_util::future::join_all;
use tokio::net::TcpListener;

use super::*;

const CLIENTS: usize = 24;
const TURNS_EACH: usize = 4;

/// Under load no client sees an error, no guess passes, and nothing of "main" is in a reply.
async fn survives(main_url: &str, fault: &str) {
    let backup = rebooker().await;
    let timeouts = match fault {
        "connect_timeout" => "connect_timeout = '200ms'\nca_file = 'ca.pem'",
        "first_token_timeout" => "first_token_timeout = '200ms'",
        "idle_timeout" => "idle_timeout = '200ms'",
        _ => "",
    };
    let config = section("main", main_url, timeouts) + &section("backup", &backup.url, "");
    // A second look that breaks off is not tried again, so it would count as a try without a fault.
    let setup = Setup::new().config(&format!("second_look = 'off'\n{config}"));
    setup.write("ca.pem", &transport::authority().pem());
    let gateway = &setup.start().await;
    let client = |number: usize| async move {
        for turn in number..number + TURNS_EACH {
            let (stream, has_date) = (turn % 2 == 0, turn % 4 < 2);
            let request = if has_date { with_date } else { without_date };
            let reply = gateway.chat(&request(stream)).await;
            if has_date {
                reply.assert_delivers("rebook_order", rebooking());
            } else {
                reply.assert_asks("new_date");
            }
            assert_eq!(served_by(&reply), "backup");
            assert!(
                !reply.raw.contains("Z-9") && reply.error.is_null(),
                "{}",
                reply.raw
            );
            assert_eq!(reply.raw.matches(r#""role""#).count(), 1, "{}", reply.raw);
        }
    };
    join_all((0..CLIENTS).map(client)).await;
    let failed = tries(gateway, "main", fault).await;
    let all = total(
        gateway,
        "clarigate_provider_tries_total",
        &[("provider", "main")],
    )
    .await;
    assert!(
        failed > 0.0 && failed == all,
        "{failed} of {all} tries were {fault}"
    );
    assert!(
        all < (CLIENTS * TURNS_EACH) as f64,
        "main was never skipped"
    );
}

async fn survives_answer(answer: impl Fn(&Seen) -> Script + Send + Sync + 'static, fault: &str) {
    let main = Provider::start(answer).await;
    survives(&main.url, fault).await;
}

fn raw(content_type: &str, body: Vec<Piece>) -> Script {
    Script::Raw {
        status: 200,
        headers: vec![("content-type", content_type.into())],
        body,
    }
}

/// The start of a reply with an invented call, and then `end`.
fn half_a_call(seen: &Seen, end: &[Piece]) -> Script {
    let function = json!({"name": "rebook_order", "arguments": r#"{"order_id":"Z-9"#});
    let call = json!({"index": 0, "id": "call_z", "type": "function", "function": function});
    if seen.json["stream"] == true {
        let start = Piece::delta(json!({"role": "assistant", "tool_calls": [call]}));
        Script::stream([&[start], end].concat())
    } else {
        let start = format!(r#"{{"choices":[{{"message":{{"tool_calls":[{call}"#);
        raw(
            "application/json",
            [&[Piece::Data(start.into())], end].concat(),
        )
    }
}

#[tokio::test]
async fn falls_back_on_a_refused_connection() {
    let (_socket, address) = closed_port();
    survives(&format!("http://{address}/v1"), "unreachable").await;
}

#[tokio::test]
async fn falls_back_on_a_server_that_never_answers() {
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = silent.local_addr().unwrap();
    survives(&format!("https://{address}/v1"), "connect_timeout").await;
    survives(&format!("http://{address}/v1"), "first_token_timeout").await;
}

#[tokio::test]
async fn keep_alives_and_a_role_are_no_first_token() {
    let answer = |seen: &Seen| {
        let pause = Piece::Pause(std::time::Duration::from_millis(50));
        let for_ever =
            |filler: &str| vec![[Piece::Data(filler.into()), pause.clone()]; 2000].concat();
        if seen.json["stream"] == true {
            let role = Piece::delta(json!({"role": "assistant", "content": ""}));
            Script::stream([vec![role], for_ever(": PROCESSING\n\n")].concat())
        } else {
            raw("application/json", for_ever("\n "))
        }
    };
    survives_answer(answer, "first_token_timeout").await;
}

#[tokio::test]
async fn falls_back_on_a_stall_in_the_middle_of_a_call() {
    survives_answer(|seen| half_a_call(seen, &[Piece::Stall]), "idle_timeout").await;
}

#[tokio::test]
async fn falls_back_on_a_disconnect_in_the_middle_of_a_call() {
    survives_answer(|seen| half_a_call(seen, &[Piece::Cut]), "cut").await;
}

#[tokio::test]
async fn falls_back_on_each_status_that_is_not_the_clients_fault() {
    for (status, fault) in [
        (402, "no_credit"),
        (408, "request_timeout"),
        (429, "rate_limited"),
        (500, "server_error"),
        (503, "server_error"),
        (529, "server_error"),
    ] {
        survives_answer(move |_| Script::error(status, "Z-9"), fault).await;
    }
}

#[tokio::test]
async fn falls_back_on_an_error_inside_a_200() {
    let answer = |seen: &Seen| {
        let error = json!({"error": {"code": 502, "message": "Z-9"}});
        if seen.json["stream"] == true {
            half_a_call(seen, &[Piece::event(error)])
        } else {
            Script::json(200, error)
        }
    };
    survives_answer(answer, "error_in_body").await;
}

#[tokio::test]
async fn falls_back_on_a_body_that_is_not_a_reply() {
    let page = "<html>Z-9</html>";
    survives_answer(move |_| Script::json(200, page), "garbled").await;
}

#[tokio::test]
async fn plain_chat_falls_back_too() {
    let role = Piece::delta(json!({"role": "assistant", "content": ""}));
    let error = json!({"error": {"code": 502, "message": "down"}});
    let backup = Provider::always(Script::text("Hi there")).await;
    for script in [
        Script::error(503, "down"),
        Script::json(200, &error),
        Script::stream(vec![role.clone(), Piece::event(&error)]),
        Script::stream(vec![role.clone(), Piece::Cut]),
        Script::stream(vec![role]),
        Script::stream(Vec::new()),
    ] {
        let main = Provider::always(script).await;
        let gateway = pair(&main, &backup, "").await;
        for stream in [false, true] {
            let reply = gateway.chat(&small_talk(stream)).await;
            assert_eq!(
                (&*reply.text, served_by(&reply)),
                ("Hi there", "backup"),
                "{}",
                reply.raw
            );
            assert_eq!(reply.raw.matches(r#""role""#).count(), 1, "{}", reply.raw);
        }
    }
}

#[tokio::test]
async fn the_second_look_and_the_repair_fall_back() {
    let main = Provider::start(|seen| match seen.last_message()["content"].as_str() {
        _ if seen.is_repair() || seen.is_second_look() => Script::error(503, "down"),
        Some("Rebook order A-1182") => Script::call("rebook_order", rebooking()),
        _ => Script::call("rebook_order", "{broken"),
    })
    .await;
    let backup = rebooker().await;
    let gateway = pair(&main, &backup, "").await;
    for stream in [false, true] {
        let reply = gateway.chat(&without_date(stream)).await;
        assert_eq!(reply.text, "Could you tell me the new date?");
        let reply = gateway.chat(&with_date(stream)).await;
        reply.assert_delivers("rebook_order", rebooking());
        let seen = backup.take_seen();
        assert!(seen.len() == 2 && seen[0].is_second_look() && seen[1].is_repair());
    }
}

#[tokio::test]
async fn text_that_was_seen_is_never_continued_by_another_provider() {
    let text = Piece::delta(json!({"role": "assistant", "content": "Let me see. "}));
    let cut = Provider::always(Script::stream(vec![text, Piece::Cut])).await;
    let backup = rebooker().await;
    let gateway = pair(&cut, &backup, "").await;
    for request in [with_date(true), small_talk(true)] {
        let reply = gateway.chat(&request).await;
        assert_eq!(
            (reply.text.trim(), reply.error_code()),
            ("Let me see.", "upstream_error")
        );
    }

    let main = Provider::start(|seen| match seen.forced_field() {
        Some(_) => Script::error(503, "down"),
        None => Script::text("Let me see. ").and_call("rebook_order", rebooking()),
    })
    .await;
    let reply = pair(&main, &backup, "")
        .await
        .chat(&without_date(true))
        .await;
    reply.assert_asks("new_date");
    assert_eq!((served_by(&reply), backup.seen().len()), ("main", 0));
}

#[tokio::test]
async fn comments_do_not_keep_a_stuck_stream_alive() {
    let text = Piece::delta(json!({"role": "assistant", "content": "Well"}));
    let pause = Piece::Pause(std::time::Duration::from_millis(50));
    let comments = vec![[Piece::Data(": PROCESSING\n\n".into()), pause]; 2000].concat();
    let main = Provider::always(Script::stream([vec![text], comments].concat())).await;
    let gateway = lone(&main, "idle_timeout = '200ms'").await;
    let reply = gateway.chat(&small_talk(true)).await;
    assert_eq!(reply.error_code(), "upstream_timeout");
    assert!(reply.raw.contains("idle_timeout"), "{}", reply.raw);
}
