//! `clarigate check`.

use crate::support::Setup;

/// Whether it passed, and all that it printed.
fn check(setup: &Setup, path: &str) -> (bool, String) {
    let output = setup.command().args(["check", path]).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.success(), text)
}

#[test]
fn everything_that_ships_passes_with_no_secret_set() {
    let (passed, said) = check(
        &Setup::new(),
        concat!(env!("CARGO_MANIFEST_DIR"), "/config"),
    );
    assert!(passed, "{said}");
    assert!(said.contains("ok: lookup_order stops for order number or email"));
}

#[test]
fn a_fault_is_named_with_its_file_line_and_nearest_key() {
    let setup = Setup::new();
    for (text, fault) in [
        (
            "infer = true\nphrasin = 'model'",
            "a.toml:2: unknown key `phrasin`; did you mean `phrasing`?",
        ),
        (
            "\nmode = 'observ'",
            "a.toml:2: unknown value `observ`; did you mean `observe`?",
        ),
        ("", "a.toml: is empty"),
        ("infer\u{a0}= true", "no-break"),
        ("contracts = 'nowhere'", "a.toml:1: there is no folder"),
        (
            "task = 't'\nrequired = ['a']\nmax_ask = 1",
            "a.toml:3: unknown key `max_ask` in a contract; did you mean `max_asks`?",
        ),
        ("task = 't'\nrequired = [", "a.toml:2: not valid TOML"),
    ] {
        setup.write("a.toml", text);
        let (passed, said) = check(&setup, "a.toml");
        assert!(!passed && said.contains(fault), "{said}");
    }
    assert!(
        check(&setup, "missing.json")
            .1
            .contains("missing.json: cannot be read")
    );
}

#[test]
fn files_load_however_they_were_saved() {
    let setup = Setup::new();
    let text = "\u{feff}task = 'é'\r\nrequired = ['a']\r\n";
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        std::fs::write(setup.path("A.TOML"), bytes).unwrap();
        assert_eq!(
            check(&setup, "A.TOML"),
            (
                true,
                "ok: é stops for a, and for what is inferred\n".to_owned()
            )
        );
    }
}

#[test]
fn a_contract_that_would_be_ignored_is_a_fault() {
    let setup = Setup::new().contract("again.json", r#"{"task": "rebook_order", "required": []}"#);
    let (passed, said) = check(&setup.contract("refund.yaml", "task: refund"), "contracts");
    assert!(
        !passed && said.contains("already has a contract") && said.contains("refund.yaml"),
        "{said}"
    );
}
