//! The tools of the shipped contracts, and conversations about them.

use serde_json::{Value, json};

use super::{Script, Seen};

pub fn tool(name: &str, properties: Value, required: &[&str]) -> Value {
    let parameters = json!({"type": "object", "properties": properties, "required": required});
    json!({"type": "function", "function": {"name": name, "parameters": parameters}})
}

/// `schedule_meeting`, `rebook_order` and `lookup_order`.
pub fn tools() -> Value {
    let text = json!({"type": "string"});
    let meeting = json!({
        "attendees": {"type": "array", "items": text},
        "duration_min": {"type": "integer"},
        "timezone": text,
        "topic": text,
    });
    let rebooking = json!({"order_id": text, "new_date": text, "customer_note": text});
    json!([
        tool(
            "schedule_meeting",
            meeting,
            &["attendees", "duration_min", "timezone"]
        ),
        tool("rebook_order", rebooking, &["order_id", "new_date"]),
        tool(
            "lookup_order",
            json!({"order_number": text, "email": text}),
            &[]
        ),
    ])
}

/// The arguments of a call of `rebook_order`.
pub fn rebooking() -> Value {
    json!({"order_id": "A-1182", "new_date": "2027-01-15"})
}

pub fn request(messages: &[Value], stream: bool) -> Value {
    json!({"model": "m", "messages": messages, "tools": tools(), "stream": stream})
}

/// The object with these members set.
pub fn with(mut object: Value, more: Value) -> Value {
    for (name, value) in more.as_object().unwrap() {
        object[name] = value.clone();
    }
    object
}

pub fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

pub fn assistant(text: &str) -> Value {
    json!({"role": "assistant", "content": text})
}

/// An earlier call and its result.
pub fn called(name: &str, arguments: impl ToString, result: &str) -> [Value; 2] {
    let function = json!({"name": name, "arguments": arguments.to_string()});
    let call = json!({"id": "call_0", "type": "function", "function": function});
    [
        json!({"role": "assistant", "content": null, "tool_calls": [call]}),
        json!({"role": "tool", "tool_call_id": "call_0", "content": result}),
    ]
}

/// A model that always makes this call, whatever was said, and asks only when forced to.
pub fn guessing(name: &str, arguments: &Value) -> impl Fn(&Seen) -> Script + use<> {
    let call = Script::call(name, arguments);
    let question = |field: &str| format!("Could you tell me the {}?", field.replace('_', " "));
    move |seen| match (seen.forced_field(), &seen.doubted_fields()[..]) {
        (Some(field), _) => Script::clarify(field, &question(field)),
        (None, fields @ [first, ..]) => Script::guessed(fields, &question(first)),
        (None, []) => call.clone(),
    }
}
