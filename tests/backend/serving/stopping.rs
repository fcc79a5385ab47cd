//! What a signal does to a server, and what its log says.

use std::io::Write;
use std::net::TcpStream;
use std::process::Command;

use serde_json::Value;

use super::{begin, connect, status};
use crate::support::{Folder, Server};

/// Returns once the server takes no new connections.
fn signal(server: &Server) {
    let process = server.process.as_ref().unwrap().id();
    assert!(
        Command::new("sh").args(["-c", &format!("kill {process}")]).status().unwrap().success()
    );
    while connect(server).is_ok() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

/// A write that waits for its body of two bytes.
fn under_way(server: &Server) -> TcpStream {
    let stream = begin(server, "PUT docs/k", "Content-Length: 2\r\nExpect: 100-continue");
    assert_eq!(status(&stream), 100);
    stream
}

fn log_at_exit(mut server: Server) -> Vec<Value> {
    let output = server.process.take().unwrap().wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(0));
    String::from_utf8(output.stderr).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn a_signal_lets_requests_finish_and_leaves_one_file() {
    let folder = Folder::new();
    let server = folder.serve("--bucket default --log debug --log-format json");
    server.ask("POST audit", &[("authorization", "Bearer private")], r#"{"kinds": []}"#);
    server.get("docs?after=private");
    let (mut writing, _idle) = (under_way(&server), connect(&server).unwrap());
    signal(&server);
    writing.write_all(b"{}").unwrap();
    assert_eq!(status(&writing), 201);

    let events = log_at_exit(server);
    let event = |message| events.iter().find(|event| event["message"] == message).unwrap();
    assert_eq!(event("job ended")["kind"], "audit");
    assert_eq!(event("answered")["path"], "/api/buckets/default/audit");
    assert_eq!(events.last().unwrap()["message"], "stopped");
    assert!(!Value::from(events).to_string().contains("private"));
    assert_eq!(std::fs::read_dir(folder.0.path()).unwrap().count(), 1);
    assert_eq!(folder.run("export").out, "{}\n");
}

#[test]
fn a_second_signal_does_not_wait() {
    let folder = Folder::new();
    let server = folder.serve("--bucket default --log-format json");
    let _stalled = under_way(&server);
    signal(&server);
    signal(&server);
    assert_eq!(log_at_exit(server).last().unwrap()["message"], "stopped with work still under way");
}

#[test]
fn a_failure_to_start_is_logged_in_the_chosen_format() {
    let ran = Folder::new().run("serve --listen 127.0.0.1:0 --log-format json --store no/folder");
    let event: Value = ran.error.parse().unwrap();
    assert!(ran.status == 2 && event["error"].as_str().unwrap().contains("no/folder"));
}
