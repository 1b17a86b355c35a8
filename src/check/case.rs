//! One conversation to check, with what the application adds to it.

use std::time::SystemTime;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

use super::CheckError;
use crate::wire::json::{self, Object};
use crate::wire::{Answer, Api, ApiError, Consultation, Subject};

/// The input of [`Gate::check_case`](super::Gate::check_case).
///
/// The library sends nothing, so the application takes the second look with its own client:
///
/// ```
/// # use clarigate::{Case, CheckError, Gate, Verdict};
/// # fn post_chat_completion(_: &str) -> Option<String> { None }
/// fn check(gate: &Gate, case: Case) -> Result<Verdict, CheckError> {
///     let case = case.model("gpt-5-mini");
///     let verdict = gate.check_case(&case)?;
///     let mut requests = verdict.look_requests.iter();
///     match requests.find_map(|body| post_chat_completion(body)) {
///         Some(reply) => gate.check_case(&case.look_reply(reply)),
///         None => Ok(verdict),
///     }
/// }
/// ```
#[derive(Clone)]
pub struct Case {
    pub(super) request: String,
    pub(super) api: Api,
    pub(super) context: Option<Map<String, Value>>,
    pub(super) now: Timestamp,
    pub(super) model: Option<String>,
    pub(super) look_reply: Option<String>,
}

fn to_json(name: &'static str, value: impl Serialize) -> Result<String, ApiError> {
    serde_json::to_string(&value)
        .map_err(|error| ApiError::invalid(name, format!("`{name}` is not JSON: {error}.")))
}

impl Case {
    /// Both are lists, in the form of chat completions, Responses or Anthropic's Messages.
    pub fn new(messages: impl Serialize, tools: impl Serialize) -> Result<Self, CheckError> {
        let (messages, tools) = (to_json("messages", messages)?, to_json("tools", tools)?);
        let entries: Vec<Object> = serde_json::from_str(&messages).unwrap_or_default();
        let is_call = |entry: &Object| entry.text("type").is_some_and(|t| t.ends_with("_call"));
        let member = match entries.iter().any(is_call) {
            true => "input",
            false => "messages",
        };
        let request = format!(r#"{{"{member}":{messages},"tools":{tools}}}"#);
        Ok(Self::of(request))
    }

    /// A whole request of any of the three APIs, with the model's reply added to its conversation.
    pub fn from_request(request: impl Serialize) -> Result<Self, CheckError> {
        Ok(Self::of(to_json("request", request)?))
    }

    fn of(request: String) -> Self {
        Self {
            api: Api::of_checked(&request),
            request,
            context: None,
            now: Timestamp::now(),
            model: None,
            look_reply: None,
        }
    }

    /// A JSON object that the application vouches for, such as who is signed in.
    pub fn context(self, context: impl Serialize) -> Result<Self, CheckError> {
        let context = match json::exact(&to_json("context", context)?) {
            Ok(Value::Null) => None,
            Ok(Value::Object(members)) => Some(members),
            _ => return Err(ApiError::invalid("context", "`context` must be an object.").into()),
        };
        Ok(Self { context, ..self })
    }

    /// When the conversation took place, if not now. "Tomorrow" is counted from it.
    pub fn at(self, time: SystemTime) -> Result<Self, CheckError> {
        let now = Timestamp::try_from(time)
            .map_err(|error| ApiError::invalid("now", format!("`now`: {error}.")))?;
        Ok(Self { now, ..self })
    }

    /// Allows a second look by this model. See [`Verdict::look_requests`](super::Verdict).
    pub fn model(self, name: impl Into<String>) -> Self {
        let model = Some(name.into());
        Self { model, ..self }
    }

    /// The chat completion that answered the second look, as JSON. One that cannot be read leaves
    /// the rules' verdict standing.
    pub fn look_reply(self, completion: impl Into<String>) -> Self {
        let look_reply = Some(completion.into());
        Self { look_reply, ..self }
    }

    pub(super) fn look_requests(&self, look: &Consultation, subject: Subject) -> Vec<String> {
        // Of another API's settings, only those for privacy and routing mean something in a chat request.
        let mut request = subject.request.clone();
        request.retain(|name, _| self.api == Api::Chat || ["store", "provider"].contains(&name));
        let (model, request) = (self.model.as_deref().unwrap_or_default(), &request);
        look.bodies(Api::Chat, model, Subject { request, ..subject })
    }

    pub(super) fn look_answer(&self, look: &Consultation) -> Answer {
        let read = || {
            let (reply, _) = look.read(Api::Chat, self.look_reply.as_ref()?).ok()?;
            reply.answers.into_iter().next()
        };
        read().unwrap_or_default()
    }
}
