//! `clarigate init`.

use std::fs;

use serde_json::json;

use crate::support::{clarigate, tool};

#[test]
fn drafts_load_stay_in_their_folder_and_never_replace_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let run = |args: [&str; 2]| {
        let output = clarigate()
            .current_dir(&folder)
            .args(args)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    };
    let properties = json!({"email": {"description": "Who \"gets\"\nit"}, "body": {}, "cc": {}});
    let tools = [
        tool("../send", properties, &["email", "body"]),
        tool("ping", json!({}), &[]),
    ];
    fs::write(
        folder.path().join("tools.json"),
        format!("\u{feff}{}", json!({"tools": tools})),
    )
    .unwrap();

    assert!(run(["init", "tools.json"]).contains("skipped \"ping\""));
    assert_eq!(
        run(["check", "contracts"]),
        "ok: ../send stops for email, and for what is inferred\n"
    );

    let draft = folder.path().join("contracts/___send.toml");
    fs::write(&draft, "reviewed").unwrap();
    assert!(run(["init", "tools.json"]).contains("kept"));
    assert_eq!(fs::read_to_string(draft).unwrap(), "reviewed");
}
