//! What a bucket survives: kills, bad disks, lost databases, damage and the passing of releases.

mod damage;
#[cfg(target_os = "linux")]
mod disks;
mod kills;
mod losses;
mod releases;

use crate::support::{Answer, Folder, Ran};

/// Publishes `a` 1.0.0 and 1.0.1, and stores the document `k`.
fn fill(folder: &Folder) {
    for (input, line) in [
        (r#"{"description": "first"}"#, "publish a -"),
        (r#"{"description": "second"}"#, "publish a -"),
        (r#"{"_id": "k"}"#, "import - --schema a"),
    ] {
        assert_eq!(folder.pipe(input, line).error, "");
    }
}

/// What [`fill`] left is there, and the bucket takes more.
#[track_caller]
fn assert_whole(folder: &Folder) {
    assert_eq!(folder.run("show a@1.0.0").json()["description"], "first");
    assert_eq!(folder.run("show a@1.0.1").json()["description"], "second");
    assert_eq!(folder.run("export --schema a").json()["_id"], "k");
    assert_eq!(folder.pipe("{}", "publish later -").error, "");
}

#[track_caller]
fn assert_failed(ran: Ran, said: &str) {
    assert!(ran.status == 2 && ran.error.contains(said), "{}: {}", ran.status, ran.error);
}

#[track_caller]
fn assert_problem(answer: Answer, status: u16, said: &str) {
    assert!(answer.status == status && answer.text.contains(said), "{}", answer.text);
}
