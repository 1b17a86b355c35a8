//! The JSON Schemas for editors, held against the files that ship and against the loaders.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::Setup;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// Like no known word, so that `check` lists them all instead of suggesting one.
const UNKNOWN: &str = "qqqq";

#[derive(Clone, Copy, Debug)]
enum Kind {
    Contract,
    Config,
}

impl Kind {
    fn schema_file(self) -> PathBuf {
        Path::new(ROOT).join(format!("config/schemas/{self:?}.schema.json").to_lowercase())
    }

    fn schema(self) -> Value {
        read(&self.schema_file())
    }

    /// What `clarigate check` finds wrong with a document; empty if it loads.
    fn faults(self, setup: &Setup, document: &Value) -> String {
        let (file, text) = match self {
            Self::Contract => ("a.json", document.to_string()),
            Self::Config => ("a.toml", toml::to_string(document).unwrap()),
        };
        setup.write(file, &text);
        let output = setup.command().args(["check", file]).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    }
}

fn read(file: &Path) -> Value {
    let text = fs::read_to_string(file).unwrap();
    match file.extension().unwrap().to_str() {
        Some("json") => text.parse().unwrap(),
        _ => toml::from_str(&text).unwrap(),
    }
}

/// A document with an unknown key or value in one place, and the words that the schema allows there.
type Probe = (Value, BTreeSet<String>);

/// One probe for each table and each list of values, at any depth.
fn probes(schema: &Value) -> Vec<Probe> {
    let mut all = Vec::new();
    if let Some(words) = schema.get("enum") {
        all.push((
            json!(UNKNOWN),
            serde_json::from_value(words.clone()).unwrap(),
        ));
    }
    if let Some(properties) = schema["properties"].as_object() {
        assert_eq!(schema["additionalProperties"], false, "{schema}");
        all.push((json!({UNKNOWN: 1}), properties.keys().cloned().collect()));
        for (key, inner) in properties {
            assert!(inner["description"].is_string(), "describe `{key}`");
            for (value, words) in probes(inner) {
                let mut table = json!({key: value});
                // A contract's field is read only once it has a name.
                if properties.contains_key("name") {
                    table["name"] = "a".into();
                }
                all.push((table, words));
            }
        }
    }
    if let Some(items) = schema.get("items") {
        let inner = probes(items).into_iter();
        all.extend(inner.map(|(item, words)| (json!([item]), words)));
    }
    let branches = schema["anyOf"].as_array().into_iter().flatten();
    all.extend(branches.flat_map(probes));
    all
}

/// The words that a loader says it expected in place of the unknown one.
fn expected(faults: &str) -> Option<BTreeSet<String>> {
    let fault = faults.lines().find(|line| line.contains(UNKNOWN))?;
    let (_, list) = fault.split_once("expected")?;
    let words = list.split([' ', ',', ':', '`']);
    let words = words.filter(|word| !["", "one", "of", "or"].contains(word));
    Some(words.map(str::to_owned).collect())
}

#[test]
fn the_schemas_list_exactly_the_keys_and_values_that_the_loaders_take() {
    let setup = Setup::new();
    for kind in [Kind::Contract, Kind::Config] {
        let probes = probes(&kind.schema());
        assert!(probes.len() > 1, "{kind:?}");
        for (document, words) in probes {
            let faults = kind.faults(&setup, &document);
            assert_eq!(expected(&faults), Some(words), "{document}: {faults}");
        }
    }
}

#[test]
fn every_shipped_file_is_valid_and_a_schema_line_leads_to_its_schema() {
    for (kind, folder) in [
        (Kind::Contract, "config/contracts"),
        (Kind::Contract, "examples/airline/contracts"),
        (Kind::Contract, "examples/shop/contracts"),
        (Kind::Config, "config"),
        (Kind::Config, "config/providers"),
        (Kind::Config, "deploy/compose/config"),
    ] {
        let validator = jsonschema::validator_for(&kind.schema()).unwrap();
        let folder = Path::new(ROOT).join(folder);
        let entries = folder.read_dir().unwrap().map(|e| e.unwrap().path());
        let is_data = |file: &PathBuf| file.extension().is_some_and(|e| e == "toml" || e == "json");
        let files: Vec<_> = entries.filter(is_data).collect();
        assert!(!files.is_empty(), "{folder:?}");
        for file in files {
            if let Err(error) = validator.validate(&read(&file)) {
                panic!("{file:?}: {error}");
            }
            let text = fs::read_to_string(&file).unwrap();
            for path in text.lines().filter_map(|l| l.strip_prefix("#:schema ")) {
                assert_eq!(
                    folder.join(path).canonicalize().ok(),
                    kind.schema_file().canonicalize().ok(),
                    "{file:?}"
                );
            }
        }
    }
}

#[test]
fn the_schemas_and_the_loaders_agree_on_types_bounds_and_required_keys() {
    let setup = Setup::new();
    let agree = |kind: Kind, text: &str, is_valid: bool| {
        let document: Value = toml::from_str(text).unwrap();
        let faults = kind.faults(&setup, &document);
        let fits = jsonschema::is_valid(&kind.schema(), &document);
        assert_eq!(
            (fits, faults.is_empty()),
            (is_valid, is_valid),
            "{text}\n{faults}"
        );
    };
    let long = "task = 't'\napproved_by = 'x'\n";
    let field = "[[field]]\nname = 'a'\nwhy = 'w'\non_silence = 'stop'\n";
    for (before, after, is_valid) in [
        ("confirm = true\nmax_asks = 10", "source = 'tool:b'", true),
        ("confirm = 'args.a > 1'", "label = { de = 'A' }", true),
        ("", "constraint = { minimum = 1 }\ndefault = 2", true),
        ("max_asks = 11", "", false),
        ("required = ['b']", "", false),
        ("any_of = [['a']]", "", false),
        ("silence_window = '15'", "", false),
        ("", "source = ['person']", false),
        ("", "label = { german = 'A' }", false),
        ("", "[[rule]]\nsay = 'No.'", false),
        ("", "[[field]]\nname = 'b'", false),
    ] {
        let text = format!("{long}{before}\n{field}{after}");
        agree(Kind::Contract, &text, is_valid);
    }
    agree(Kind::Contract, &format!("task = 't'\n{field}"), false);
    for (text, is_valid) in [
        ("repairs = 5\nsecond_look_timeout = '1m 30s'", true),
        ("retry.tries = 10\ntelemetry.trace_ratio = 0.5", true),
        ("repairs = 6", false),
        ("second_look_timeout = 15", false),
        ("limits.request_bytes = 0", false),
        ("retry.tries = 11", false),
        ("telemetry.trace_ratio = 2", false),
        ("[[provider]]\nname = 'a'", false),
        ("[[key]]\nname = 'a b'\nsecret_env = 'A'", false),
    ] {
        agree(Kind::Config, text, is_valid);
    }
}
