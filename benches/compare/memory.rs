//! Clarigate's memory under many open streams, and over time.

use std::time::{Duration, Instant};

use futures_util::future::join_all;

use crate::load::next_number;
use crate::proxy::{Kind, Proxy};
use crate::upstream::HOLD;
use crate::work::Work;

const STREAMS: usize = 5_000;
const SOAK_CONNECTIONS: usize = 4;

pub async fn open_streams(upstream: u16) {
    let proxy = Proxy::start(Kind::Clarigate, upstream).await;
    let template = Work::judged(900).template().to_string();
    let template = template.replace("script {n} 0 0", &format!("script {{n}} 1 {HOLD}"));
    let template = template.replacen('{', r#"{"stream":true,"#, 1);
    let mut open = Vec::new();
    for _ in 0..STREAMS {
        let number = next_number().to_string();
        let mut response = proxy
            .target
            .post(template.replace("{n}", &number))
            .send()
            .await
            .unwrap();
        let first = response.chunk().await.unwrap().unwrap();
        // The upstream never sends a second chunk, so this one cannot have waited for it.
        assert!(String::from_utf8_lossy(&first).contains(&number));
        open.push(response);
    }
    println!(
        "\n{STREAMS} open streams: {:.0} MB",
        proxy.megabytes("VmRSS")
    );
}

/// Every request has a new model, a new session and new tools. One in four ends in a question.
pub async fn soak(upstream: u16, span: Duration) {
    let proxy = Proxy::start(Kind::Clarigate, upstream).await;
    let template = Work::judged(900).template().to_string();
    let template = template
        .replace("other_task", "task_{n}")
        .replace("gpt-4o-mini", "model-{n}");
    let without_date = template.replace(" for 15 January 2027", "");
    println!("\n| seconds | turns | MB |\n|--:|--:|--:|");
    let (started, mut turns) = (Instant::now(), 0);
    for tenth in 1..=10 {
        let connection = |_| async {
            let mut turns = 0;
            while started.elapsed() < span * tenth / 10 {
                let number = next_number();
                let (body, outcome) = match number % 4 {
                    0 => (&without_date, "ask"),
                    _ => (&template, "deliver"),
                };
                let post = proxy.target.post(body.replace("{n}", &number.to_string()));
                let reply = post
                    .header("x-clarigate-session", number)
                    .send()
                    .await
                    .unwrap();
                let reply = reply.text().await.unwrap();
                assert!(
                    reply.contains(&format!(r#""outcome":"{outcome}""#)),
                    "wrong reply: {reply}"
                );
                turns += 1;
                tokio::time::sleep(Duration::from_millis(4)).await;
            }
            turns
        };
        turns += join_all((0..SOAK_CONNECTIONS).map(connection))
            .await
            .iter()
            .sum::<u64>();
        let (seconds, memory) = (started.elapsed().as_secs(), proxy.megabytes("VmRSS"));
        println!("| {seconds} | {turns} | {memory:.1} |");
    }
}
