//! The requests. No two are alike, and each has one right reply.

use serde_json::{Value, json};

use crate::agent::{self, AgentRun};
use crate::shop::{CHAT, item};

#[derive(Clone, Default)]
pub struct Work {
    history_bytes: usize,
    tools: usize,
    /// How many items the person lists, and the call repeats.
    items: usize,
    chunks: usize,
    /// The upstream waits a millisecond between chunks, so that each travels alone.
    paced: bool,
    /// The order number is given before the history, not after it.
    told_first: bool,
    /// Earlier requests had the same history, apart from the order and the last message.
    seen: bool,
    /// Each connection holds a conversation of its own, which grows.
    grows: bool,
}

pub type Sized = fn(usize) -> Work;

impl Work {
    fn chat() -> Self {
        Self {
            history_bytes: 1_700,
            ..Self::default()
        }
    }

    pub fn judged(history_bytes: usize) -> Self {
        Self {
            history_bytes,
            tools: 3,
            ..Self::default()
        }
    }

    fn stream(chunks: usize, paced: bool) -> Self {
        Self {
            chunks,
            paced,
            ..Self::judged(900)
        }
    }

    pub fn compared() -> Vec<(&'static str, Self)> {
        let told_first = Self {
            told_first: true,
            ..Self::judged(100_000)
        };
        vec![
            ("2 KB, no tools", Self::chat()),
            ("2 KB, judged", Self::judged(900)),
            ("100 KB, facts last", Self::judged(100_000)),
            (
                "100 KB, facts first, seen",
                Self {
                    seen: true,
                    ..told_first.clone()
                },
            ),
            ("100 KB, facts first, new", told_first),
            (
                "growing agent",
                Self {
                    grows: true,
                    tools: agent::TOOLS,
                    ..Self::default()
                },
            ),
            ("200 chunks, paced", Self::stream(200, true)),
            ("200 chunks, at once", Self::stream(200, false)),
        ]
    }

    pub fn scaled() -> Vec<(&'static str, Sized)> {
        vec![
            ("history (100 KB)", |n| Self {
                told_first: true,
                ..Self::judged(100_000 * n)
            }),
            ("tools (30)", |n| Self {
                tools: 30 * n,
                ..Self::judged(900)
            }),
            ("chunks (200)", |n| Self::stream(200 * n, false)),
            ("argument size (50 items)", |n| Self {
                items: 50 * n,
                ..Self::judged(900)
            }),
        ]
    }

    /// Makes one connection's bodies, each from the request's own number.
    pub fn bodies(&self) -> impl FnMut(u64) -> String + use<> {
        let mut template = self.template();
        let mut run = self.grows.then(AgentRun::default);
        if self.grows {
            template["messages"] = json!(["{history}"]);
        }
        let template = template.to_string();
        let pieces: Vec<_> = template.split("{n}").map(str::to_owned).collect();
        move |number| {
            let body = pieces.join(&number.to_string());
            match &mut run {
                Some(run) => body.replacen("\"{history}\"", run.step(number), 1),
                None => body,
            }
        }
    }

    /// The body, with `{n}` wherever a request's own number goes.
    pub fn template(&self) -> Value {
        let items: Vec<_> = (0..self.items).map(item).collect();
        let wish = format!(
            "Please rebook order A-{{n}} for 15 January 2027. {}",
            items.join(", ")
        );
        let mut messages =
            vec![json!({"role": "system", "content": "You are a shop's support agent."})];
        if self.told_first {
            messages.push(json!({"role": "user", "content": wish}));
            messages.push(json!({"role": "assistant", "content": "One moment."}));
        }
        let mut bytes = 0;
        for (at, text) in CHAT.iter().cycle().enumerate() {
            if bytes >= self.history_bytes && at % 2 == 0 {
                break;
            }
            let role = ["user", "assistant"][at % 2];
            // No two messages are alike, or one index would serve for many.
            let own = format!(" (note {at}{})", if self.seen { "" } else { "/{n}" });
            messages.push(json!({"role": role, "content": format!("{text}{own}")}));
            bytes += text.len() + 42;
        }
        let last = if self.told_first {
            "Go ahead with the rebooking. (note {n})"
        } else {
            &wish
        };
        messages.push(json!({"role": "user", "content": last}));
        let (chunks, pace, items) = (self.chunks, u8::from(self.paced), self.items);
        let script = format!("script {{n}} {chunks} {pace} {items} {} ", self.tools);
        let mut body = json!({"model": "gpt-4o-mini", "user": script, "messages": messages});
        if self.tools > 0 {
            body["tools"] = (0..self.tools).map(tool).collect();
        }
        if self.chunks > 0 {
            body["stream"] = true.into();
        }
        body
    }

    /// A fast error, or another client's reply, must not count.
    pub fn is_answered_by(&self, reply: &str, number: u64, through_gate: bool) -> bool {
        let outcome = if self.chunks > 0 { "pass" } else { "deliver" };
        let is_judged = reply.contains(&format!(r#""outcome":"{outcome}""#));
        reply.contains(&format!("A-{number}"))
            && reply.matches(" word").count() == self.chunks
            && (self.chunks == 0 || reply.contains("[DONE]"))
            && is_judged == (through_gate && self.tools > 0)
    }
}

/// The first has a written contract; the others get inferred ones.
fn tool(at: usize) -> Value {
    let name = if at == 0 {
        "rebook_order".into()
    } else {
        format!("other_task_{at}")
    };
    let parameters = json!({
        "type": "object",
        "properties": {
            "order_id": {"type": "string", "description": "The order's number"},
            "new_date": {"type": "string"},
            "item_ids": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["order_id", "new_date"],
    });
    json!({"type": "function", "function": {"name": name, "parameters": parameters}})
}
