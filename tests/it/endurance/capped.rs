//! The real binary under caps on its memory and its processor time. Past either it is killed, so
//! a busy machine fails no test, and a runaway fails it soon.

use std::fs::{self, File};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::{Provider, Reply, Script, Setup, eventually, http, user};

const CAPS: &str = "ulimit -c 0; ulimit -d 524288; ulimit -t 30";

pub const PATHS: [&str; 2] = ["chat/completions", "responses"];

pub struct Capped {
    child: Child,
    setup: Setup,
    url: String,
    script: Arc<Mutex<Script>>,
    provider: Provider,
}

/// A request that declares these schemas as the tools `f0`, `f1` and so on.
pub fn declaring(schemas: impl IntoIterator<Item = Value>, said: &str) -> Value {
    let tool = |(at, schema)| {
        let function = json!({"name": format!("f{at}"), "parameters": schema});
        json!({"type": "function", "function": function})
    };
    let tools: Value = schemas.into_iter().enumerate().map(tool).collect();
    json!({"model": "m", "messages": [user(said)], "tools": tools})
}

/// A schema with one required property, `a`.
pub fn requiring(a: Value) -> Value {
    json!({"type": "object", "properties": {"a": a}, "required": ["a"]})
}

/// A JSON array's text.
pub fn repeated(item: &str, times: usize) -> String {
    format!("[{}{item}]", format!("{item},").repeat(times - 1))
}

impl Capped {
    pub async fn start() -> Self {
        let script = Arc::new(Mutex::new(Script::text("Hello.")));
        let shared = script.clone();
        let provider = Provider::start(move |_| shared.lock().unwrap().clone()).await;
        let setup = Setup::new();
        let child = Command::new("/bin/sh")
            .env_clear()
            // Each thread's stack counts against the cap.
            .env("TOKIO_WORKER_THREADS", "2")
            .args(["-ec", &format!("{CAPS}; exec \"$@\""), "sh"])
            .args([env!("CARGO_BIN_EXE_clarigate"), "serve"])
            .args(["--contracts", "contracts", "--upstream", &provider.url])
            .args(["--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"])
            .current_dir(setup.path(""))
            .stderr(File::create(setup.path("log")).unwrap())
            .spawn();
        let mut capped = Self {
            child: child.unwrap(),
            setup,
            url: String::new(),
            script,
            provider,
        };
        capped.url = eventually("the gateway to listen", async || {
            let log = capped.log();
            let (_, line) = log.split_once("base_url")?;
            let (address, _) = line.split_once("http://")?.1.split_once("/v1")?;
            Some(format!("http://{address}/v1"))
        })
        .await;
        capped
    }

    fn log(&self) -> String {
        fs::read_to_string(self.setup.path("log")).unwrap()
    }

    pub fn post(&self, path: &str) -> reqwest::RequestBuilder {
        http().post(format!("{}/{path}", self.url))
    }

    /// Also checks that the gateway still serves afterwards.
    pub async fn send(&self, post: reqwest::RequestBuilder, script: Script) -> Reply {
        let mut replies = Vec::new();
        let next = self.post(PATHS[0]).json(&json!({"messages": [user("Hi")]}));
        for (post, script) in [(post, script), (next, Script::text("Hello."))] {
            *self.script.lock().unwrap() = script;
            let response = post.timeout(std::time::Duration::from_secs(300)).send();
            let response = response.await;
            let response = response.unwrap_or_else(|error| panic!("{error}: {}", self.log()));
            replies.push(Reply::read(response).await);
            self.provider.take_seen();
        }
        assert_eq!(replies[1].text, "Hello.");
        replies.swap_remove(0)
    }

    pub async fn chat(&self, request: impl ToString, script: Script) -> Reply {
        let post = self.post(PATHS[0]).body(request.to_string());
        self.send(post, script).await
    }
}

impl Drop for Capped {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[track_caller]
pub fn assert_refused(reply: &Reply, status: u16, cause: &str) {
    let message = reply.error["message"].as_str().unwrap_or_default();
    let is_refused = reply.status == status && message.contains(cause);
    assert!(is_refused, "{}: {:.500}", reply.status, reply.raw);
}
