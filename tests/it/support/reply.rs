//! A reply, streamed or not, read into one shape.

use reqwest::header::HeaderMap;
use serde_json::{Value, json};

#[derive(Debug, Default)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub raw: String,
    /// The body, or each chunk of a stream.
    pub parts: Vec<Value>,
    /// Of the first choice, as are the calls and the finish reason.
    pub text: String,
    /// Each call's name and its arguments' text.
    pub calls: Vec<(String, String)>,
    pub finish_reason: String,
    pub usage: Value,
    pub clarigate: Value,
    /// From the body, or from an event.
    pub error: Value,
}

impl Reply {
    pub async fn read(response: reqwest::Response) -> Self {
        let mut reply = Self {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            raw: response.text().await.unwrap(),
            ..Self::default()
        };
        let events = reply
            .raw
            .lines()
            .filter_map(|line| line.strip_prefix("data: "));
        reply.parts = match serde_json::from_str(&reply.raw) {
            Ok(body) => vec![body],
            Err(_) => events
                .filter(|data| *data != "[DONE]")
                .map(|d| d.parse().unwrap())
                .collect(),
        };
        for part in reply.parts.clone() {
            reply.add(&part);
        }
        reply
    }

    fn add(&mut self, part: &Value) {
        let keep = |kept: &mut Value, name: &str| {
            if !part[name].is_null() {
                *kept = part[name].clone();
            }
        };
        keep(&mut self.usage, "usage");
        keep(&mut self.clarigate, "clarigate");
        keep(&mut self.error, "error");
        let mut choices = part["choices"].as_array().into_iter().flatten();
        let Some(choice) = choices.find(|choice| choice["index"] == 0) else {
            return;
        };
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let said = choice.get("message").unwrap_or(&choice["delta"]);
        self.text += &text(&said["content"]);
        self.finish_reason += &text(&choice["finish_reason"]);
        let legacy = said
            .get("function_call")
            .map(|call| json!({"function": call}));
        for call in said["tool_calls"]
            .as_array()
            .into_iter()
            .flatten()
            .chain(&legacy)
        {
            let at = call["index"]
                .as_u64()
                .map_or(self.calls.len(), |at| at as usize);
            if at == self.calls.len() {
                self.calls.push(Default::default());
            }
            self.calls[at].0 += &text(&call["function"]["name"]);
            self.calls[at].1 += &text(&call["function"]["arguments"]);
        }
    }

    pub fn outcome(&self) -> &str {
        self.clarigate["outcome"].as_str().unwrap_or_default()
    }

    pub fn error_code(&self) -> &str {
        self.error["code"].as_str().unwrap_or_default()
    }

    #[track_caller]
    pub fn assert_asks(&self, field: &str) {
        assert_eq!((self.status, self.outcome()), (200, "ask"), "{}", self.raw);
        assert_eq!(
            self.clarigate["pending"]["asked_field"], field,
            "{}",
            self.raw
        );
        assert_eq!((self.finish_reason.as_str(), self.calls.len()), ("stop", 0));
        assert_eq!(self.text.matches('?').count(), 1, "{}", self.text);
    }

    #[track_caller]
    pub fn assert_delivers(&self, name: &str, arguments: impl ToString) {
        assert_eq!(
            (self.status, self.outcome()),
            (200, "deliver"),
            "{}",
            self.raw
        );
        assert_eq!(self.calls, [(name.to_owned(), arguments.to_string())]);
    }
}
