//! Agents that compose their own arguments run through the default set-up with no question.

use serde_json::{Map, Value, json};

use crate::support::{Gateway, Provider, Script, called, tool, user};

/// A tool in strict mode: every argument of the call is required.
fn strict_tool(name: &str, arguments: &Value) -> Value {
    fn schema(value: &Value) -> Value {
        match value {
            Value::Bool(_) => json!({"type": "boolean"}),
            Value::Number(_) => json!({"type": "number"}),
            Value::Array(items) => json!({"type": "array", "items": schema(&items[0])}),
            Value::Object(members) => {
                let properties: Map<_, _> = members
                    .iter()
                    .map(|(name, value)| (name.clone(), schema(value)))
                    .collect();
                json!({"type": "object", "properties": properties, "required": members.keys().collect::<Vec<_>>()})
            }
            _ => json!({"type": "string"}),
        }
    }
    let required: Vec<_> = arguments
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect();
    tool(name, schema(arguments)["properties"].clone(), &required)
}

/// Each step is a tool, its arguments and its result.
async fn assert_never_asks(task: &str, steps: Value) {
    let steps = steps.as_array().unwrap().iter();
    let steps: Vec<_> = steps
        .map(|step| {
            (
                step[0].as_str().unwrap(),
                &step[1],
                step[2].as_str().unwrap(),
            )
        })
        .collect();
    let tools: Vec<_> = steps
        .iter()
        .map(|(name, arguments, _)| strict_tool(name, arguments))
        .collect();
    let scripts = steps.iter().flat_map(|(name, arguments, _)| {
        [Script::call(name, arguments), Script::call(name, arguments)]
    });
    let provider = Provider::in_turn(scripts.collect()).await;
    let gateway = Gateway::start(&provider).await;
    let mut history = vec![user(task)];
    for (name, arguments, result) in &steps {
        for stream in [false, true] {
            let request =
                json!({"model": "m", "messages": history, "tools": tools, "stream": stream});
            gateway
                .chat(&request)
                .await
                .assert_delivers(name, arguments);
        }
        history.extend(called(name, arguments, result));
    }
    assert_eq!(provider.seen().len(), 2 * steps.len());
}

#[tokio::test]
async fn a_coding_agent_is_never_asked() {
    let todo = json!({"id": "1", "content": "Find the bug", "status": "in_progress"});
    let steps = json!([
        ["todo_write", {"todos": [todo]}, "ok"],
        ["think", {"thought": "The parser is the likely cause."}, "ok"],
        ["list_dir", {"path": ".", "recursive": true, "depth": 2}, "src/ Cargo.toml"],
        ["grep", {"pattern": "fn parse", "include": "*.rs", "case_sensitive": false}, "src/parse.rs:41"],
        ["view", {"file_path": "src/parse.rs", "start_line": 30, "end_line": 80}, "fn parse() {}"],
        ["edit", {"path": "src/parse.rs", "old_string": "<", "new_string": "", "replace_all": true}, "ok"],
        ["str_replace_editor", {"command": "insert", "path": "a.rs", "insert_line": 7, "new_str": "x"}, "ok"],
        ["write_file", {"filename": "tests/empty.rs", "content": ""}, "ok"],
        ["move_file", {"source": "src/a.rs", "destination": "src/b.rs"}, "ok"],
        ["bash", {"command": "cargo test", "timeout": 120000, "description": "Run the tests"}, "1 failed"],
        ["execute", {"code": "print(1 + 1)", "language": "python"}, "2"],
        ["WebFetch", {"url": "https://docs.rs/serde", "prompt": "How are errors reported?"}, "Errors…"],
        ["git_commit", {"message": "Parse empty input", "files": ["src/parse.rs"]}, "ok"],
        ["finish", {"summary": "Fixed.", "success": true}, "ok"],
    ]);
    assert_never_asks("The build is red. Please fix it.", steps).await;
}

#[tokio::test]
async fn a_retrieval_agent_is_never_asked() {
    let hits = r#"[{"id":"doc-4471","url":"https://wiki.example/leave","title":"Leave"}]"#;
    let steps = json!([
        ["search", {"query": "parental leave policy duration", "top_k": 5}, hits],
        ["vector_search", {"queries": ["paternity leave"], "limit": 7}, "[]"],
        ["web_search", {"q": "statutory leave 2027", "num_results": 10}, "[]"],
        ["lookup_glossary", {"term": "FMLA"}, "A law."],
        ["get_document", {"document_id": "doc-4471", "page": 1}, "Sixteen weeks."],
        ["fetch_url", {"url": "https://wiki.example/leave"}, "Sixteen weeks."],
        ["run_sql", {"sql": "SELECT weeks FROM leave"}, "16"],
        ["calculator", {"expression": "16 * 7"}, "112"],
        ["final_answer", {"answer": "Sixteen weeks.", "sources": ["doc-4471"], "confidence": 0.9}, "ok"],
    ]);
    assert_never_asks("How much time off do new fathers get?", steps).await;
}

#[tokio::test]
async fn a_fact_beside_composed_text_is_still_asked_for() {
    let arguments = json!({"to": "sam@example.com", "subject": "Late", "body": "I will be late."});
    let provider = Provider::always(Script::call("send_email", &arguments)).await;
    let gateway = Gateway::start(&provider).await;
    let tools = [strict_tool("send_email", &arguments)];
    let request =
        json!({"model": "m", "messages": [user("Tell my boss I'm late")], "tools": tools});
    gateway.chat(&request).await.assert_asks("to");
}
