//! A tool's result as data.

use serde_json::Value;

use super::json;

/// Plain text stays text. An error says why it cannot be read, as in "are not whole JSON".
pub fn read(text: &str) -> Result<Value, String> {
    let mut value = Value::from(text);
    // A harness may pass on MCP's envelope, or encode JSON twice.
    for _ in 0..4 {
        value = match &value {
            Value::String(text) if text.trim_start().starts_with(['{', '[']) => json::exact(text)?,
            Value::String(text) => match json::exact(text) {
                Ok(parsed) => parsed,
                Err(_) => break,
            },
            _ => match in_envelope(&value) {
                Some(inner) => inner.clone(),
                None => break,
            },
        };
    }
    Ok(value)
}

fn in_envelope(value: &Value) -> Option<&Value> {
    const MEMBERS: [&str; 4] = ["content", "structuredContent", "isError", "_meta"];
    let is_member = |name: &String| MEMBERS.contains(&name.as_str());
    let is_envelope = (value.as_object()).is_some_and(|members| members.keys().all(is_member));
    let blocks = if is_envelope {
        &value["content"]
    } else {
        value
    };
    let is_text = |block: &&Value| block["type"] == "text" && block.get("id").is_none();
    let only = blocks.as_array().filter(|blocks| blocks.len() == 1);
    let text = only.and_then(|blocks| blocks.iter().find(is_text)?.get("text"));
    let structured = value.get("structuredContent");
    structured
        .filter(|inner| is_envelope && !inner.is_null())
        .or(text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_record_is_the_same_in_any_envelope() {
        let record = json!({"total": 59.9});
        let block = json!({"type": "text", "text": record.to_string()});
        for form in [
            record.clone(),
            json!(record.to_string()),
            json!([block]),
            json!({"content": [block], "isError": false}),
            json!({"content": [], "structuredContent": record}),
        ] {
            assert_eq!(read(&form.to_string()), Ok(record.clone()), "{form}");
        }
        assert_eq!(read("Shipped."), Ok(json!("Shipped.")));
        assert!(read(r#"{"total": 59"#).is_err());
    }
}
