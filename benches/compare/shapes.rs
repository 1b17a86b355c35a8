//! Long conversations of random shapes, to find one whose cost grows faster than its size.

use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::proxy::{Kind, Proxy};

const SMALL: usize = 400_000;
const COLUMNS: [&str; 7] = [
    "order_id",
    "amount",
    "new_date",
    "email",
    "name",
    "count",
    "weight_kg",
];
const NAMES: [&str; 4] = ["Ana Ruiz", "Tom Berg", "Zoë Adler", "Mei Lin"];

#[derive(Debug)]
struct Shape {
    role: &'static str,
    format: &'static str,
    /// Each column's name, and how many different values it has.
    columns: Vec<(&'static str, u32)>,
    /// The bytes of one message.
    piece: usize,
    /// Which row the call copies.
    copied: &'static str,
}

fn pick<T: Copy>(random: &mut Rng, from: &[T]) -> T {
    from[random.usize(..from.len())]
}

fn cell(random: &mut Rng, (column, different): (&str, u32)) -> Value {
    let n = random.u32(..different);
    match column {
        "order_id" => format!("ORD-{}", 100_000 + n).into(),
        "amount" => (f64::from(n) + 0.25).into(),
        "new_date" => format!("2027-{:02}-{:02}", 1 + n / 28 % 12, 1 + n % 28).into(),
        "email" => format!("buyer{n}@shop.example").into(),
        "name" => NAMES[n as usize % NAMES.len()].into(),
        _ => (n % 100).into(),
    }
}

impl Shape {
    fn new(random: &mut Rng) -> Self {
        let mut columns = Vec::new();
        for _ in 0..random.usize(1..6) {
            columns.push((pick(random, &COLUMNS), pick(random, &[2, 300, 900_000])));
        }
        Self {
            role: pick(random, &["tool", "tool", "user", "assistant"]),
            format: pick(
                random,
                &["csv", "json", "json in a string", "list", "sentences"],
            ),
            columns,
            piece: pick(random, &[usize::MAX, usize::MAX, 100_000, 2_000]),
            copied: pick(random, &["first", "last", "none"]),
        }
    }

    fn row(&self, random: &mut Rng) -> Vec<(&'static str, Value)> {
        (self
            .columns
            .iter()
            .map(|column| (column.0, cell(random, *column))))
        .collect()
    }

    fn line(&self, row: &[(&str, Value)]) -> String {
        let cells = row.iter().map(|(key, value)| {
            let plain = value.as_str().map_or(value.to_string(), str::to_owned);
            match self.format {
                "csv" => plain,
                "list" => format!("{key}: {plain}"),
                "sentences" => format!("the {key} is {plain}"),
                _ => format!("\"{key}\":{value}"),
            }
        });
        let cells: Vec<_> = cells.collect();
        match self.format {
            "csv" => cells.join(",") + "\n",
            "list" => format!("- {}\n", cells.join(", ")),
            "sentences" => format!("Here {}. ", cells.join(" and ")),
            _ => format!("{{{}}},", cells.join(",")),
        }
    }

    fn text(&self, lines: &str) -> String {
        let list = || format!("[{}]", lines.trim_end_matches(','));
        match self.format {
            "csv" => Vec::from_iter(self.columns.iter().map(|it| it.0)).join(",") + "\n" + lines,
            "json" => list(),
            "json in a string" => json!({"content": [{"text": list()}]}).to_string(),
            _ => lines.to_owned(),
        }
    }

    /// A request of about this size, whose `user` holds the call that the upstream is to make.
    fn body(&self, random: &mut Rng, bytes: usize) -> String {
        let mut messages = vec![json!({"role": "user", "content": "Update the late one."})];
        let (mut copied, mut left) = (None, bytes);
        while left > 0 {
            let mut lines = String::new();
            while lines.len() < self.piece.min(left) {
                let row = self.row(random);
                lines += &self.line(&row);
                if self.copied == "last" || self.copied == "first" && copied.is_none() {
                    copied = Some(row);
                }
            }
            left = left.saturating_sub(lines.len());
            let mut message = json!({"role": self.role, "content": self.text(&lines)});
            if self.role == "tool" {
                let function = json!({"name": "export", "arguments": "{}"});
                let call = json!({"id": "1", "type": "function", "function": function});
                messages.push(json!({"role": "assistant", "tool_calls": [call]}));
                message["tool_call_id"] = "1".into();
            }
            messages.push(message);
        }
        messages.push(json!({"role": "user", "content": "Go on."}));
        let invented = || vec![("order_id", "ZX-99817".into()), ("amount", 45.75.into())];
        let arguments = Value::from_iter(copied.unwrap_or_else(invented));
        let call = json!({"name": "update", "arguments": arguments.to_string()});
        let parameters =
            json!({"properties": Value::from_iter(COLUMNS.map(|name| (name, json!({}))))});
        let tool =
            json!({"type": "function", "function": {"name": "update", "parameters": parameters}});
        let script = format!("call {}", hex::encode(call.to_string()));
        json!({"user": script, "model": "m", "messages": messages, "tools": [tool]}).to_string()
    }
}

async fn send(proxy: &Proxy, body: String) {
    let reply = proxy.target.post(body).send().await.unwrap();
    let reply = reply.text().await.unwrap();
    assert!(reply.contains(r#""outcome":"#), "{reply:.600}");
}

/// The CPU time of one request, in ms.
async fn cost(proxy: &Proxy, bodies: Vec<String>) -> f64 {
    let (before, count) = (proxy.cpu_micros(), bodies.len() as f64);
    for body in bodies {
        send(proxy, body).await;
    }
    tokio::time::sleep(Duration::from_millis(100)).await;
    (proxy.cpu_micros() - before) / count / 1e3
}

pub async fn compare(upstream: u16, count: u64) {
    println!("\n| seed | 0.4 MB, ms | 4 MB, ms | ratio | memory ÷ bytes | shape |");
    println!("|--:|--:|--:|--:|--:|---|");
    for seed in 0..count {
        let random = &mut Rng::with_seed(seed);
        let shape = Shape::new(random);
        let proxy = Proxy::start(Kind::Clarigate, upstream).await;
        send(&proxy, shape.body(random, 1000)).await;
        let (idle, body) = (proxy.megabytes("VmHWM"), shape.body(random, 10 * SMALL));
        let megabytes = body.len() as f64 / 1e6;
        let large = cost(&proxy, vec![body]).await;
        let memory = (proxy.megabytes("VmHWM") - idle) / megabytes;
        let small = cost(&proxy, (0..8).map(|_| shape.body(random, SMALL)).collect()).await;
        let ratio = large / small;
        println!("| {seed} | {small:.0} | {large:.0} | {ratio:.1} | {memory:.1} | {shape:?} |");
    }
}
