//! Builds a response's top-level object, which is everything but its `output`, for `finish` and for
//! the events of a stream.

use super::ids;
use crate::wire::GeneratedId;
use crate::wire::json::{Object, quote};

/// A response repeats these from the request, which the gate has changed on its way.
const AMENDED: [(&str, &str); 4] = [
    ("instructions", "null"),
    ("previous_response_id", "null"),
    ("tool_choice", "\"auto\""),
    ("tools", "[]"),
];

const REPEATED: [(&str, &str); 5] = [
    ("model", "\"\""),
    ("metadata", "{}"),
    ("parallel_tool_calls", "true"),
    ("temperature", "null"),
    ("top_p", "null"),
];

/// The provider's top level, with the client's own request in it and with whatever clients need
/// and it lacks.
pub fn envelope<'e>(
    raw: Option<&'e str>,
    request: &'e Object,
    generated_id: &GeneratedId,
) -> Object<'e> {
    let mut response = raw
        .and_then(|raw| Object::parse(raw).ok())
        .unwrap_or_default();
    if response.text("id").is_none_or(|id| id.is_empty()) {
        response.set("id", quote(&ids::own("resp", &generated_id.id, 0)));
    }
    response.set("object", "\"response\"");
    if response.get("created_at").is_none() {
        response.set("created_at", generated_id.created.to_string());
    }
    response.set("error", "null");
    for (name, usual) in REPEATED {
        if !response.has(name) {
            response.set(name, request.get(name).unwrap_or(usual));
        }
    }
    for (name, usual) in AMENDED {
        response.set(name, request.get(name).unwrap_or(usual));
    }
    if let Some(text) = request.get("text") {
        response.set("text", text);
    }
    // The SDKs work it out from `output`. A provider's own would hold the unfiltered text.
    response.remove("output_text");
    response.remove("clarigate");
    response
}

/// `incomplete` holds the raw `incomplete_details` of a response that was cut short.
pub fn set_status<'e>(response: &mut Object<'e>, incomplete: Option<&'e str>) {
    let status = incomplete.map_or("\"completed\"", |_| "\"incomplete\"");
    response.set("status", status);
    response.set("incomplete_details", incomplete.unwrap_or("null"));
}
