//! What judging long histories of JSON results takes, and what happens when there is no room.

use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::support::{Piece, Provider, Script, Setup, called, eventually, tool, user};

/// The order that the call names comes first, so every result is read.
fn history(client: usize, bytes: usize) -> Value {
    let mut messages = vec![user("Cancel the late one.")];
    for page in 0..bytes / 100_000 {
        let order = |n: usize| {
            json!({
                "order_id": format!("W{client}{page:03}{n:04}"), "status": "delivered", "total": 249.5 + n as f64,
                "created": "2026-12-28T09:00:00Z", "items": [{"sku": format!("KB-{n}"), "qty": 2}],
            })
        };
        let orders: Value = (0..670).map(order).collect();
        messages.extend(called("list", json!({"page": page}), &orders.to_string()));
    }
    let tools = [tool("cancel", json!({"order_id": {}}), &["order_id"])];
    json!({"model": format!("W{client}0000000"), "messages": messages, "tools": tools})
}

/// A provider that cancels the order that the model's name spells, once it is let go.
async fn waiting(go: &Arc<Notify>) -> Provider {
    let go = Arc::clone(go);
    Provider::start(move |seen| {
        let call = Script::call("cancel", json!({"order_id": seen.json["model"]}));
        let Script::Raw {
            status,
            headers,
            mut body,
        } = call.render(&seen.json)
        else {
            unreachable!("the script has been rendered");
        };
        body.insert(0, Piece::Wait(Arc::clone(&go)));
        Script::Raw {
            status,
            headers,
            body,
        }
    })
    .await
}

/// Sends ten histories, lets them all be judged at once, and returns the statuses and the growth
/// of the gateway's peak memory over the bytes sent.
async fn ten_at_once(config: &str, bytes: usize) -> (Vec<u16>, f64) {
    let go = Arc::new(Notify::new());
    let provider = waiting(&go).await;
    let gateway = Setup::upstream(&provider).config(config).start().await;
    let requests: Vec<_> = (0..10).map(|client| history(client, bytes)).collect();
    let before = gateway.peak_bytes();
    let replies = join_all(requests.iter().map(|request| gateway.chat(request)));
    let release = async {
        tokio::time::sleep(std::time::Duration::from_secs(2)).await;
        eventually("the replies", async || {
            go.notify_waiters();
            None::<()>
        })
        .await
    };
    let replies = tokio::select! { replies = replies => replies, () = release => unreachable!() };
    for reply in replies.iter().filter(|reply| reply.status == 200) {
        assert_eq!(reply.outcome(), "deliver", "{:.300}", reply.raw);
    }
    let sent: usize = requests
        .iter()
        .map(|request| request.to_string().len())
        .sum();
    let ratio = (gateway.peak_bytes() - before) as f64 / sent as f64;
    (replies.iter().map(|reply| reply.status).collect(), ratio)
}

#[tokio::test]
async fn histories_of_results_take_a_small_multiple_of_their_size() {
    let (statuses, ratio) = ten_at_once("", 500_000).await;
    assert_eq!(statuses, [200; 10]);
    assert!(ratio < 8.0, "{ratio}");
}

#[tokio::test]
async fn judging_counts_against_buffered_bytes() {
    // The ten bodies alone would fit.
    let (statuses, _) = ten_at_once(
        "[limits]\nbuffered_bytes = 3000000\nrequest_bytes = 300000",
        200_000,
    )
    .await;
    assert!(
        statuses.contains(&503) && statuses.contains(&200),
        "{statuses:?}"
    );
    assert!(
        statuses.iter().all(|status| [200, 503].contains(status)),
        "{statuses:?}"
    );
}

#[tokio::test]
async fn a_dense_table_is_judged_in_a_small_multiple_of_its_size_or_refused_for_it() {
    let provider = Provider::always(Script::call("cancel", json!({"order_id": "W-7731"}))).await;
    let table = format!("W-7731\n{}", "7,12,0,45,3,81\n".repeat(200_000));
    let mut messages = vec![user("Cancel it.")];
    messages.extend(called("export", json!({}), &table));
    let tools = [tool("cancel", json!({"order_id": {}}), &["order_id"])];
    let request = json!({"model": "m", "messages": messages, "tools": tools});

    let gateway = Setup::upstream(&provider).start().await;
    let before = gateway.peak_bytes();
    assert_eq!(gateway.chat(&request).await.outcome(), "deliver");
    // A first judgement also loads the code and the word lists.
    let grown = gateway.peak_bytes() - before;
    assert!(grown < 8 * table.len() + (24 << 20), "{grown}");

    let limits = "[limits]\nbuffered_bytes = 8000000\nrequest_bytes = 8000000";
    let gateway = Setup::upstream(&provider).config(limits).start().await;
    let reply = gateway.chat(&request).await;
    assert!(
        reply.status == 413 && reply.raw.contains("`buffered_bytes`"),
        "{}",
        reply.raw
    );
}
