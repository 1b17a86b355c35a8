//! config/schemas/openapi.json, held against the real replies of every operation in it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::shop::rebooking;
use crate::support::{Gateway, Provider, Script, Setup, assistant, tools, user};
use crate::verdict::calling;

const CHECK: &str = "/v1/clarigate/check";
const CONFIG: &str = "[ledger]\nstore_text = true\nstore_cases = true\nsample_actions = true";
const CONTRACT: &str = "task = 'lookup_order'\napproved_by = 'lead'\n[[field]]\nname = 'email'\n\
                        why = 'it is private'\non_silence = 'stop'\nowner = 'support'\nsource = []";
const DENIAL: &str = "task = 'rebook_order'\n[[rule]]\ncheck = 'args.order_id != \"A-9000\"'\n\
                      on_fail = 'deny'";

struct Client {
    gateway: Gateway,
    description: Value,
    tried: BTreeSet<String>,
    faults: Vec<String>,
}

/// A client should allow for new members. Here one that is not described is a fault.
fn close(schema: &mut Value) {
    let Some(members) = schema.as_object_mut() else {
        return;
    };
    members.values_mut().for_each(close);
    if members.contains_key("properties") && !members.contains_key("additionalProperties") {
        members.insert("additionalProperties".into(), false.into());
    }
    let alternatives = members.get_mut("anyOf").and_then(Value::as_array_mut);
    alternatives.into_iter().flatten().for_each(close);
}

impl Client {
    fn resolved<'a>(&'a self, value: &'a Value) -> &'a Value {
        let pointer = value["$ref"].as_str().map(|target| &target[1..]);
        pointer.map_or(value, |at| self.description.pointer(at).unwrap())
    }

    fn validate(&mut self, path: &str, holder: &Value, instance: &Value) {
        let schema = &self.resolved(holder)["content"]["application/json"]["schema"];
        let mut schema = schema.clone();
        schema["components"] = self.description["components"].clone();
        let validator = jsonschema::options().should_validate_formats(true);
        for error in validator.build(&schema).unwrap().iter_errors(instance) {
            let place = error.instance_path();
            self.faults.push(format!("{path} at {place}: {error}"));
        }
    }

    /// Sends every parameter that is described, empty, since the API refuses one that it does not know.
    async fn send(&mut self, path: &str, id: &Value, body: Option<Value>) -> (u16, Value) {
        let method = if body.is_some() { "post" } else { "get" };
        let operation = self.description["paths"][path][method].clone();
        let parameters = operation["parameters"].as_array().into_iter().flatten();
        let query: String = (parameters.map(|parameter| self.resolved(parameter)))
            .filter(|parameter| parameter["in"] == "query")
            .map(|parameter| format!("{}=&", parameter["name"].as_str().unwrap()))
            .collect();
        let base = match operation.get("servers") {
            Some(_) => &self.gateway.url,
            None => &self.gateway.admin,
        };
        let url = format!("{base}{path}?{query}").replace("{id}", id.as_str().unwrap_or_default());
        let request = match &body {
            Some(body) => self.gateway.http.post(url).json(body),
            None => self.gateway.http.get(url),
        };
        let reply = request.header("x-clarigate-session", "s").send().await;
        let reply = reply.unwrap();
        let (status, media) = (reply.status(), reply.headers()["content-type"].clone());
        let described = &operation["responses"][if status == 200 { "200" } else { "default" }];
        let content = self.resolved(described)["content"].get(media.to_str().unwrap());
        assert!(content.is_some(), "{path}: {status} in {media:?}");
        let reply = reply.json().await.unwrap_or_default();
        if media == "application/json" {
            self.validate(path, described, &reply);
        }
        if status == 200 {
            self.tried.insert(path.to_owned());
            if let Some(body) = body {
                self.validate(path, &operation["requestBody"], &body);
            }
        }
        (status.as_u16(), reply)
    }

    async fn get(&mut self, path: &str, id: &Value) -> Value {
        self.send(path, id, None).await.1
    }

    async fn post(&mut self, path: &str, id: &Value, body: Value) -> Value {
        let (status, reply) = self.send(path, id, Some(body)).await;
        assert_eq!(status, 200, "{path}: {reply}");
        reply
    }

    async fn check(&mut self, outcome: &str, messages: &[Value]) -> Value {
        let body = json!({"model": "m", "messages": messages, "tools": tools()});
        let reply = self.post(CHECK, &Value::Null, body).await;
        assert_eq!(reply["outcome"], outcome);
        reply
    }
}

#[tokio::test]
async fn every_operation_replies_as_described() {
    let provider = Provider::always(Script::guessed(&["new_date"], "Which new date?")).await;
    let setup = Setup::upstream(&provider)
        .config(CONFIG)
        .contract("rebook_order.toml", DENIAL);
    let mut client = Client {
        gateway: setup.contract("lookup_order.toml", CONTRACT).start().await,
        description: include_str!("../../config/schemas/openapi.json")
            .parse()
            .unwrap(),
        tried: BTreeSet::new(),
        faults: Vec::new(),
    };
    close(&mut client.description);
    let (none, rebooks) = (&Value::Null, calling("rebook_order", rebooking()));
    let said = user("Rebook order A-1182, which was for 3 January 2027.");
    let asked = client.check("ask", &[said.clone(), rebooks.clone()]).await;
    let (question, answer) = (asked["text"].as_str().unwrap(), user("15 January 2027"));
    let noted = json!({"order_id": "A-1182", "new_date": "2027-01-15", "customer_note": "Urgent"});
    let delivered = [
        said.clone(),
        assistant(question),
        answer,
        calling("rebook_order", noted),
    ];
    client.check("deliver", &delivered).await;
    client
        .check("retry", &[said, calling("rebook_order", "{")])
        .await;
    let refused = json!({"order_id": "A-9000", "new_date": "2027-01-15"});
    let refused = [
        user("Move A-9000 to 15 January 2027."),
        calling("rebook_order", refused),
    ];
    client.check("deny", &refused).await;
    for (email, action, body) in [
        (
            "jo@shop.test",
            "answer",
            json!({"approve": true, "author": "Sam"}),
        ),
        ("al@shop.test", "close", json!({"author": "Sam"})),
    ] {
        let call = calling("lookup_order", json!({"email": email}));
        let held = client.check("escalate", &[user(email), call]).await;
        let path = format!("/api/escalations/{{id}}/{action}");
        client.post(&path, &held["id"], body).await;
    }
    let (id, note) = (&asked["id"], json!({"text": "Fine."}));
    let rating = json!({"id": id, "rating": "up"});
    client.post("/v1/clarigate/feedback", none, rating).await;
    client.post("/api/runs/{id}/notes", id, note).await;

    for list in ["stops", "deliveries", "questions", "escalations", "runs"] {
        let page = client.get(&format!("/api/{list}"), none).await;
        for id in page["data"]
            .as_array()
            .unwrap()
            .iter()
            .map(|one| &one["id"])
        {
            client.get(&format!("/api/{list}/{{id}}"), id).await;
            if ["stops", "deliveries"].contains(&list) {
                let path = format!("/api/{list}/{{id}}/review");
                client.post(&path, id, json!({"verdict": "wrong"})).await;
            }
            if list == "stops" {
                client.get("/api/stops/{id}/remedies", id).await;
            }
        }
    }
    let paths = client.description["paths"].as_object().unwrap();
    let paths: BTreeSet<_> = paths.keys().cloned().collect();
    for path in &paths - &client.tried {
        client.get(&path, none).await;
    }
    assert_eq!(
        client.send("/api/stops/{id}", &json!("x"), None).await.0,
        404
    );
    assert_eq!(client.send(CHECK, none, Some(json!({}))).await.0, 400);
    assert!(
        client.faults.is_empty(),
        "{:#?}",
        BTreeSet::from_iter(client.faults)
    );
    assert_eq!(client.tried, paths);
}
