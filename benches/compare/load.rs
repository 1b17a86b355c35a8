//! Sends requests and checks every reply.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use reqwest::{Client, RequestBuilder};

use crate::work::Work;

pub const KEY: &str = "sk-bench-0123456789abcdef";

static NEXT_NUMBER: AtomicU64 = AtomicU64::new(10_000_000);

pub fn next_number() -> u64 {
    NEXT_NUMBER.fetch_add(1, Ordering::Relaxed)
}

pub struct Target {
    client: Client,
    url: String,
    pub headers: Vec<(&'static str, String)>,
    pub is_gate: bool,
}

impl Target {
    pub fn direct(port: u16) -> Self {
        #[expect(deprecated, reason = "the gateway itself is built on ring")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // The peers close idle connections after five seconds.
        let client = Client::builder()
            .no_proxy()
            .pool_idle_timeout(Duration::from_secs(2));
        Self {
            client: client.tls_certs_only([]).build().unwrap(),
            url: format!("http://127.0.0.1:{port}/v1/chat/completions"),
            headers: vec![("content-type", "application/json".into())],
            is_gate: false,
        }
    }

    pub fn post(&self, body: impl Into<reqwest::Body>) -> RequestBuilder {
        let post = self.client.post(&self.url).bearer_auth(KEY).body(body);
        self.headers
            .iter()
            .fold(post, |post, (name, value)| post.header(*name, value))
    }

    /// How long each request took, in µs.
    pub async fn run(&self, work: &Work, connections: usize, span: Duration) -> Vec<f64> {
        let end = Instant::now() + span;
        let connection = |_| async {
            let (mut times, mut body) = (Vec::new(), work.bodies());
            while Instant::now() < end {
                let number = next_number();
                let post = self.post(body(number));
                let started = Instant::now();
                let reply = post.send().await.unwrap().text().await.unwrap();
                times.push(started.elapsed().as_secs_f64() * 1e6);
                assert!(
                    work.is_answered_by(&reply, number, self.is_gate),
                    "wrong reply: {reply:.600}"
                );
            }
            times
        };
        join_all((0..connections).map(connection)).await.concat()
    }

    /// p50 and p99, one request at a time.
    pub async fn latencies(&self, work: &Work, span: Duration) -> (f64, f64) {
        let times = self.run(work, 1, span).await;
        (median(&times), quantile(&times, 0.99))
    }
}

pub fn median(values: &[f64]) -> f64 {
    quantile(values, 0.5)
}

fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() as f64 * share) as usize]
}
