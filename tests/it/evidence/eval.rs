//! `clarigate eval`.

use std::fs;
use std::io::Write;

use serde_json::{Value, json};

use crate::support::{called, clarigate, tool, user};

fn case(id: &str, said: &str, expect: Option<&str>) -> String {
    let tools = [tool(
        "rebook",
        json!({"date": {"type": "string"}}),
        &["date"],
    )];
    let call = json!({"name": "rebook", "arguments": {"date": "2019-03-02"}});
    json!({"id": id, "source": "shop", "label": "made", "now": "2019-03-01", "messages": [user(said)], "tools": tools, "call": call, "expect": expect})
        .to_string()
}

struct Run {
    status: Option<i32>,
    stdout: String,
    stderr: String,
    verdicts: Vec<Value>,
}

fn eval(cases: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    eval_file("cases.jsonl", cases, flags)
}

fn eval_file(name: &str, cases: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), cases).unwrap();
    let mut command = clarigate();
    command
        .current_dir(&folder)
        .args(["eval", name, "--verdicts", "out.jsonl"]);
    let output = command.args(flags).output().unwrap();
    let verdicts = fs::read_to_string(folder.path().join("out.jsonl")).unwrap();
    Run {
        status: output.status.code(),
        stdout: String::from_utf8(output.stdout)
            .unwrap()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" "),
        stderr: String::from_utf8(output.stderr).unwrap(),
        verdicts: verdicts
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect(),
    }
}

#[test]
fn it_scores_by_source_and_label_and_lists_the_misses() {
    let cases = [
        case("a", "tomorrow", Some("deliver")),
        case("b", "soon", Some("stop")),
        case("c", "soon", Some("deliver")),
    ];
    let run = eval(cases.join("\n"), &["--misses"]);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    for expected in [
        "false stop: c (a second look would decide) date: the conversation holds no value of that kind [none_of_its_kind]",
        "Stops by rule: 2 none_of_its_kind",
        "actions 2/3 (66.7%) 2/3 (66.7%)",
        "Stops that a second look would decide: 2/2",
        "shop 1/1 (100.0%) 1/2 (50.0%)",
        "made 1/1 (100.0%) 1/2 (50.0%)",
    ] {
        assert!(run.stdout.contains(expected), "{}", run.stdout);
    }
    assert_eq!(
        run.verdicts[0],
        json!({"id": "a", "verdict": "deliver", "fields": [], "effect": "action", "look": false})
    );
    assert_eq!(
        run.verdicts[1],
        json!({"id": "b", "verdict": "stop", "fields": ["date"], "effect": "action", "look": true, "final": false, "rules": ["none_of_its_kind"]})
    );
}

#[test]
fn a_bad_line_is_named_and_the_rest_still_run() {
    let good = case("a", "soon", None);
    let run = eval(
        [
            good.as_bytes(),
            b"{oops",
            b"",
            b"\xff",
            b"{\"id\":1}",
            good.as_bytes(),
        ]
        .join(&b'\n'),
        &[],
    );
    assert_eq!(run.status, Some(1));
    for expected in [
        "line 2: ",
        "line 4: is not UTF-8",
        "line 5: it is in no known form",
    ] {
        assert!(run.stderr.contains(expected), "{}", run.stderr);
    }
    assert!(
        run.stdout
            .contains("would have been stopped: 2/2 (100.0%) 2 date"),
        "{}",
        run.stdout
    );
}

#[test]
fn files_saved_on_windows_read_the_same() {
    let text = format!("\u{feff}{0}\r\n{0}\r\n", case("é", "tomorrow", None));
    let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into_bytes(), wide] {
        assert_eq!(
            eval(bytes, &[]).verdicts,
            vec![
                json!({"id": "é", "verdict": "deliver", "fields": [], "effect": "action", "look": false});
                2
            ]
        );
    }
}

#[test]
fn an_assumption_goes_ahead_only_under_an_inferred_contract() {
    let tools = [tool(
        "film",
        json!({"genre": {"enum": ["Comedy", "Drama"]}}),
        &["genre"],
    )];
    let call = json!({"name": "film", "arguments": "{\"genre\": \"Comedy\"}"});
    let case =
        json!({"id": 7, "messages": [crate::support::assistant("Which genre?"), user("Something funny")], "tools": tools, "call": call})
            .to_string();
    let contracts = tempfile::tempdir().unwrap();
    fs::write(
        contracts.path().join("film.json"),
        r#"{"task": "film", "required": ["genre"]}"#,
    )
    .unwrap();
    assert_eq!(eval(&case, &[]).verdicts[0]["verdict"], "deliver");
    let written = eval(&case, &["--contracts", contracts.path().to_str().unwrap()]);
    assert_eq!(
        written.verdicts,
        [
            json!({"id": 7, "verdict": "stop", "fields": ["genre"], "effect": "action", "look": true, "final": false, "rules": ["not_found"]})
        ]
    );
}

#[test]
fn everyday_bad_calls_are_stopped_or_looked_at() {
    let cases = include_str!("everyday.jsonl");
    let run = eval(cases, &[]);
    assert_eq!(run.verdicts.len(), 300, "{}", run.stderr);
    let count = |expected: &str, test: fn(&Value) -> bool| {
        let judged = cases.lines().zip(&run.verdicts);
        let found = judged.filter(|(_, judged)| test(judged));
        found
            .filter(|(line, _)| line.parse::<Value>().unwrap()["expect"] == expected)
            .count()
    };
    let caught = count("stop", |judged| {
        judged["verdict"] == "stop" || judged["look"] == true
    });
    let lost = count("deliver", |judged| judged["final"] == true);
    assert!(caught >= 90 && lost <= 2, "{caught} caught, {lost} lost");
}

#[test]
fn each_call_of_a_packed_run_is_judged_with_the_messages_before_it() {
    let tools = [tool("cancel", json!({"order_id": {}}), &["order_id"])];
    let run = |id: &str, order: &str| {
        let guess = called("cancel", json!({"order_id": order}), "done");
        let said = [user("Cancel A-1182")];
        let messages = [
            &said[..],
            &called("cancel", json!({"order_id": "A-1182"}), "ok"),
            &guess,
            &[user(order)],
        ]
        .concat();
        json!({"id": id, "sound": true, "tools": tools, "messages": messages})
    };
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    writeln!(
        packed,
        "{}\n{}",
        run("good", "A-1182"),
        run("bad", "Z-9000")
    )
    .unwrap();
    let run = eval_file("runs.jsonl.gz", packed.finish().unwrap(), &[]);
    assert!(
        run.stdout
            .contains("all 1/2 (50.0%) 1/2 (50.0%) 1/2 (50.0%)"),
        "{}",
        run.stdout
    );
    let verdicts: Vec<_> = run.verdicts.iter().map(|line| &line["verdict"]).collect();
    assert_eq!(verdicts, ["deliver", "deliver", "deliver", "stop"]);
    assert_eq!(run.verdicts[3]["message"], 3);
}

#[test]
fn of_a_logged_pair_only_the_response_is_judged() {
    let tools = [tool("cancel", json!({"order_id": {}}), &["order_id"])];
    let messages = [
        &[user("Cancel A-1182")][..],
        &called("cancel", json!({"order_id": "Z-9"}), "no"),
    ]
    .concat();
    let [message, _] = called("cancel", json!({"order_id": "A-1182"}), "");
    let pair = json!({
        "request": {"model": "m", "messages": messages, "tools": tools},
        "response": {"choices": [{"message": message, "finish_reason": "tool_calls"}]},
    });
    let run = eval(pair.to_string(), &[]);
    assert_eq!(run.verdicts.len(), 1, "{}", run.stderr);
    assert_eq!(run.verdicts[0]["verdict"], "deliver");
}

#[test]
fn check_fails_only_where_a_verdict_differs() {
    assert_eq!(
        eval(case("a", "soon", Some("stop")), &["--check"]).status,
        Some(0)
    );
    let run = eval(case("a", "soon", Some("deliver")), &["--check"]);
    assert_eq!(run.status, Some(3));
    assert!(run.stdout.contains("false stop: a"), "{}", run.stdout);
}

#[test]
fn unedited_drafts_give_the_verdicts_of_inferred_contracts() {
    let (cases, folder) = (include_str!("everyday.jsonl"), tempfile::tempdir().unwrap());
    // Each name's first definition, and the cases that use that one.
    let mut tools = serde_json::Map::new();
    let mut is_first = |line: &&str| {
        let case: Value = line.parse().unwrap();
        case["tools"].as_array().unwrap().iter().all(|tool| {
            let name = tool["function"]["name"].as_str().unwrap();
            tools.entry(name).or_insert(tool.clone()) == tool
        })
    };
    let cases: Vec<_> = cases.lines().filter(&mut is_first).collect();
    fs::write(
        folder.path().join("tools.json"),
        Value::from_iter(tools.into_values()).to_string(),
    )
    .unwrap();
    let init = clarigate()
        .current_dir(&folder)
        .args(["init", "tools.json"])
        .output();
    assert!(init.unwrap().status.success());
    let contracts = folder.path().join("contracts");
    let drafted = eval(
        cases.join("\n"),
        &["--contracts", contracts.to_str().unwrap()],
    );
    assert!(drafted.verdicts.len() > 200, "{}", drafted.stderr);
    assert_eq!(drafted.verdicts, eval(cases.join("\n"), &[]).verdicts);
}

#[test]
fn every_form_of_log_is_read_as_lines_or_as_one_array() {
    let schema = json!({"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]});
    let (said, guess, tools) = (
        user("Cancel my order."),
        json!({"order_id": "Z-9000"}),
        json!([tool("cancel", schema["properties"].clone(), &["order_id"])]),
    );
    let flat = json!([{"type": "function", "name": "cancel", "parameters": schema}]);
    let [reply, _] = called("cancel", &guess, "");
    let parts = |role: &str, part: Value| json!([{"role": role, "parts": [part]}]).to_string();
    let attributes = json!({
        "gen_ai.input.messages": parts("user", json!({"type": "text", "content": "Cancel my order."})),
        "gen_ai.output.messages": parts("assistant", json!({"type": "tool_call", "id": "c", "name": "cancel", "arguments": guess})),
        "gen_ai.tool.definitions": flat.to_string(),
    });
    let wrapped = Value::from_iter(
        attributes
            .as_object()
            .unwrap()
            .iter()
            .map(|(key, value)| json!({"key": key, "value": {"stringValue": value}})),
    );
    for record in [
        json!({"messages": [said, reply], "tools": tools}),
        json!({"request": {"input": [said], "tools": flat}, "response": {"status": "completed", "output": [{"type": "function_call", "call_id": "c", "name": "cancel", "arguments": guess.to_string()}]}}),
        json!({"request": {"messages": [said], "tools": [{"name": "cancel", "input_schema": schema}]}, "response": {"content": [{"type": "tool_use", "id": "c", "name": "cancel", "input": guess}], "stop_reason": "tool_use"}}),
        json!({"name": "chat m", "attributes": attributes}),
        json!({"resourceSpans": [{"scopeSpans": [{"spans": [{"spanId": "1", "attributes": wrapped}]}]}]}),
        json!({"id": "1", "trace_id": "t", "type": "GENERATION", "input": json!({"messages": [said], "tools": tools}).to_string(), "output": reply.to_string()}),
    ] {
        for text in [
            format!("{record}\n{record}"),
            format!("{:#}", json!([record, record])),
        ] {
            let run = eval(&text, &[]);
            assert_eq!(
                Vec::from_iter(run.verdicts.iter().map(|line| &line["fields"][0])),
                ["order_id"; 2],
                "{text}\n{}",
                run.stderr
            );
        }
        let setup = crate::support::Setup::new();
        setup.write("log.json", &record.to_string());
        assert!(
            setup
                .command()
                .args(["init", "log.json"])
                .output()
                .unwrap()
                .status
                .success()
                && setup.path("contracts/cancel.toml").exists(),
            "{record}"
        );
    }
}
