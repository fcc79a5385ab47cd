//! A disk that takes no more, and a store that may only be read.

use std::fs::{Permissions, set_permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use serde_json::json;

use super::{assert_failed, assert_problem, assert_whole, fill};
use crate::support::Folder;

/// A limit on the size of files stands in for a small disk, which only root can make.
const SMALL_DISK: &str = "prlimit --fsize=600000:unlimited";

fn large(bytes: usize) -> String {
    json!({"description": "x".repeat(bytes)}).to_string()
}

#[test]
fn a_server_on_a_full_disk_refuses_writes_and_goes_on_once_there_is_room() {
    let mut folder = Folder::new();
    fill(&folder);
    folder.launcher(SMALL_DISK);
    let server = folder.serve("--log off");
    let put = |number: usize| server.send(&format!("PUT docs/n{number}"), large(20_000));
    let written = (0..100).take_while(|number| put(*number).status == 201).count();
    assert!(written > 0);
    assert_problem(put(written), 503, "the disk has room");
    let draft = format!(r#"{{"schema": {}, "base": "1.0.1"}}"#, large(100_000));
    assert_problem(server.send("POST schemas/a", &draft), 503, "the disk has room");
    assert_problem(server.send("POST import", large(700_000)), 507, "TMPDIR");
    assert_eq!(server.get("docs/n0").text, large(20_000));

    let process = server.process.as_ref().unwrap().id().to_string();
    let mut lift = std::process::Command::new("prlimit");
    assert!(lift.args(["--fsize=unlimited", "--pid", &process]).status().unwrap().success());
    assert_eq!(put(written).status, 201);
    assert_eq!(server.send("POST schemas/a", &draft).body["version"], "1.0.2");
    drop(server);
    folder.launcher("");
    assert_eq!(folder.run("export").out.lines().count(), written + 2);
    assert_whole(&folder);
}

#[test]
fn a_command_on_a_full_disk_says_so() {
    let mut folder = Folder::new();
    fill(&folder);
    folder.launcher(SMALL_DISK);
    assert_failed(folder.pipe(&large(700_000), "publish a -"), "the disk has room");
    assert_eq!(folder.run("show a").json()["title"], "a | 1.0.1");
    folder.launcher("");
    assert_whole(&folder);
}

#[test]
fn a_read_only_store_is_read_but_not_written() {
    for (name, locked, unlocked) in [("docschema.db", 0o444, 0o644), ("", 0o555, 0o755)] {
        let mut folder = Folder::new();
        fill(&folder);
        let path = folder.0.path().join(name);
        if path.metadata().unwrap().uid() == 0 {
            folder.launcher("setpriv --bounding-set=-dac_override --inh-caps=-dac_override");
        }
        set_permissions(&path, Permissions::from_mode(locked)).unwrap();
        assert_eq!(folder.run("audit --json").json()["valid"], 1);
        assert_failed(folder.pipe("{}", "publish b -"), "writable");
        assert_failed(folder.pipe("{}", "import -"), "writable");
        let server = folder.serve("--bucket default --log off");
        assert_eq!(server.get("docs/k").status, 200);
        assert_problem(server.send("PUT docs/k", "{}"), 503, "writable");
        assert_eq!(std::fs::read_dir(folder.0.path()).unwrap().count(), 1);

        set_permissions(&path, Permissions::from_mode(unlocked)).unwrap();
        assert_whole(&folder);
        assert_problem(server.get("schemas"), 503, "while it was open read-only");
    }
}
