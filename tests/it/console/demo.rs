//! `clarigate demo`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::*;

struct Demo {
    child: Child,
    base_url: String,
}

impl Demo {
    fn start() -> Self {
        let mut command = clarigate();
        command.args([
            "demo",
            "--listen",
            "127.0.0.1:0",
            "--admin-listen",
            "127.0.0.1:0",
        ]);
        let command = command.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let base_url = lines.find_map(|line| {
            let line = line.unwrap();
            let mut words = line.split(' ');
            words.find(|word| word.ends_with("/v1")).map(str::to_owned)
        });
        let base_url = base_url.unwrap_or_default();
        Self { child, base_url }
    }

    async fn chat(&self, messages: &[Value], stream: bool) -> Reply {
        let post = http().post(format!("{}/chat/completions", self.base_url));
        Reply::read(post.json(&request(messages, stream)).send().await.unwrap()).await
    }
}

impl Drop for Demo {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn in_a_script_it_prints_the_conversation_and_ends() {
    let folder = tempfile::tempdir().unwrap();
    let output = clarigate().arg("demo").current_dir(&folder).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{output:?}");
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("The model is scripted"), "{text}");
    let labels = text
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let labels: Vec<_> = labels.filter(|label| !label.is_empty()).collect();
    assert_eq!(
        labels,
        [
            "you", "runs", "you", "held", "asks", "you", "runs", "you", "found", "held", "runs"
        ],
        "{text}"
    );
    assert!(text.contains("new_date comes from \"15 January"), "{text}");
    assert!(
        text.contains("runs  cancel_order {\"order_id\":\"B-2207\"}"),
        "{text}"
    );
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn a_client_is_asked_for_each_guess_and_then_gets_the_call() {
    let demo = Demo::start();
    for stream in [false, true] {
        let mut history = vec![user("Book a meeting.")];
        for (field, answer) in [
            ("attendees", "ann@x.io and bo@x.io"),
            ("duration_min", "45 minutes"),
            ("timezone", "Europe/Berlin"),
        ] {
            let reply = demo.chat(&history, stream).await;
            reply.assert_asks(field);
            history.extend([assistant(&reply.text), user(answer)]);
        }
        let attendees = ["ann@x.io", "bo@x.io"];
        demo.chat(&history, stream).await.assert_delivers(
            "schedule_meeting",
            json!({"attendees": attendees, "duration_min": 45, "timezone": "Europe/Berlin", "topic": "Catch-up"}),
        );
    }
}

#[tokio::test]
async fn other_talk_passes_while_a_question_is_open() {
    let demo = Demo::start();
    let request = user("Where is my order?");
    let asked = demo.chat(std::slice::from_ref(&request), false).await;
    asked.assert_asks("order_number");
    for (said, expected) in [
        ("What are your pricing plans?", "I'm a scripted model"),
        ("never mind", "All right"),
    ] {
        let history = [request.clone(), assistant(&asked.text), user(said)];
        let reply = demo.chat(&history, true).await;
        assert_eq!(reply.clarigate["outcome"], "pass");
        assert!(reply.text.starts_with(expected), "{}", reply.text);
    }
}
