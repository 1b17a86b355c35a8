//! `clarigate eval`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{clarigate, tool, user};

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
    succeeded: bool,
    stdout: String,
    stderr: String,
    verdicts: Vec<Value>,
}

fn eval(cases: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("cases.jsonl"), cases).unwrap();
    let mut command = clarigate();
    command
        .current_dir(&folder)
        .args(["eval", "cases.jsonl", "--verdicts", "out.jsonl"]);
    let output = command.args(flags).output().unwrap();
    let verdicts = fs::read_to_string(folder.path().join("out.jsonl")).unwrap();
    Run {
        succeeded: output.status.success(),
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
    assert!(run.succeeded, "{}", run.stderr);
    for expected in [
        "false stop: c date: nobody gave it",
        "shop 1/1 (100.0%) 1/2 (50.0%)",
        "made 1/1 (100.0%) 1/2 (50.0%)",
    ] {
        assert!(run.stdout.contains(expected), "{}", run.stdout);
    }
    assert_eq!(
        run.verdicts[0],
        json!({"id": "a", "verdict": "deliver", "fields": []})
    );
    assert_eq!(
        run.verdicts[1],
        json!({"id": "b", "verdict": "stop", "fields": ["date"]})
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
    assert!(!run.succeeded);
    for expected in [
        "line 2: ",
        "line 4: is not UTF-8",
        "line 5: missing field `messages`",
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
            vec![json!({"id": "é", "verdict": "deliver", "fields": []}); 2]
        );
    }
}

#[test]
fn a_paraphrase_goes_ahead_only_under_an_inferred_contract() {
    let tools = [tool(
        "film",
        json!({"genre": {"enum": ["Comedy", "Drama"]}}),
        &["genre"],
    )];
    let call = json!({"name": "film", "arguments": "{\"genre\": \"Comedy\"}"});
    let case =
        json!({"id": 7, "messages": [user("Something funny")], "tools": tools, "call": call})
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
        [json!({"id": 7, "verdict": "stop", "fields": ["genre"]})]
    );
}

#[test]
fn everyday_cases_score_no_worse_than_the_docs_say() {
    let cases = include_str!("everyday.jsonl");
    let run = eval(cases, &[]);
    assert_eq!(run.verdicts.len(), 300, "{}", run.stderr);
    let stopped = |expected: &str| {
        let judged = cases.lines().zip(&run.verdicts);
        let stops = judged.filter(|(_, judged)| judged["verdict"] == "stop");
        stops
            .filter(|(line, _)| line.parse::<Value>().unwrap()["expect"] == expected)
            .count()
    };
    assert!(
        stopped("stop") >= 84 && stopped("deliver") <= 12,
        "{}",
        run.stdout
    );
}
