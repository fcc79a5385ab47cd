//! Requests that are too large, too deep, too many or too slow.

use std::io::{Read, Write};
use std::time::Duration;

use serde_json::json;

use super::{begin, connect, status};
use crate::support::{Fixture, Folder, Server};

const MIB: usize = 1 << 20;

fn document_of(bytes: usize) -> String {
    format!(r#"{{"a":"{}"}}"#, "x".repeat(bytes - 8))
}

/// Only Linux tells.
#[track_caller]
fn assert_memory_stayed_under(mib: usize, server: &Server) {
    if cfg!(target_os = "linux") {
        let path = format!("/proc/{}/status", server.process.as_ref().unwrap().id());
        let status = std::fs::read_to_string(path).unwrap();
        let peak = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
        assert!(peak.parse::<usize>().unwrap() < mib << 10, "{peak} KiB");
    }
}

#[test]
fn a_body_past_the_limit_is_refused_without_being_kept() {
    let folder = Folder::new();
    let server = folder.serve("--bucket default");
    for (route, bytes) in
        [("PUT docs/k", 16 * MIB), ("POST save", 16 * MIB), ("POST import", 4096 * MIB)]
    {
        for asks in ["", "\r\nExpect: 100-continue"] {
            let unsent = begin(&server, route, &format!("Content-Length: {}{asks}", bytes + 1));
            assert_eq!(status(&unsent), 413, "{route}");
        }
    }
    let mut endless = begin(&server, "PUT docs/k", "Transfer-Encoding: chunked");
    let chunk = format!("{MIB:x}\r\n{}\r\n", " ".repeat(MIB));
    (0..17).for_each(|_| endless.write_all(chunk.as_bytes()).unwrap());
    assert_eq!(status(&endless), 413);
    let _ = (0..400).try_for_each(|_| endless.write_all(chunk.as_bytes()));
    assert_memory_stayed_under(250, &server);

    assert!(server.send("PUT docs/k", document_of(16 * MIB + 1)).text.contains("at most 16 MiB"));
    assert_eq!(server.send("PUT docs/k", document_of(16 * MIB)).status, 201);
    let imported = server.finish(server.send("POST import", document_of(16 * MIB + 1)));
    assert_eq!(imported["status"], 422, "{imported}");
}

#[test]
fn deep_nesting_and_long_headers_are_refused() {
    let folder = Folder::new();
    let server = folder.serve("--bucket default");
    let nested = |depth| format!("{}1{}", r#"{"not":"#.repeat(depth), "}".repeat(depth));
    assert_eq!(server.send("PUT docs/k", nested(127)).status, 201);
    for deep in [nested(128), nested(100_000)] {
        for (route, body) in [
            ("PUT docs/k", deep.clone()),
            ("POST import", deep.clone()),
            ("POST save", format!(r#"{{"documents": [{{"key": "k", "document": {deep}}}]}}"#)),
            ("POST schemas/a", format!(r#"{{"schema": {deep}}}"#)),
            ("POST audit", format!(r#"{{"resume": {deep}}}"#)),
        ] {
            let answer = server.send(route, body);
            assert!([400, 422].contains(&answer.status), "{route}: {}", answer.text);
        }
    }
    assert_eq!(status(&begin(&server, "GET docs/k", &"a: b\r\n".repeat(200))), 431);
    assert_memory_stayed_under(250, &server);
}

#[test]
fn large_bodies_past_the_room_for_them_are_refused_while_small_ones_go_on() {
    let folder = Folder::new();
    let server = folder.serve("--bucket default --log off");
    let (document, length) = (document_of(16 * MIB), format!("Content-Length: {}", 16 * MIB));
    let hold = |_| {
        let mut stream = begin(&server, "PUT docs/k", &length);
        // One that is refused may be cut off.
        let _ = stream.write_all(&document.as_bytes()[1..]);
        stream
    };
    let held: Vec<_> = (0..40).map(hold).collect();
    held.iter().for_each(|stream| stream.set_nonblocking(true).unwrap());
    let refused = held.iter().find(|stream| stream.peek(&mut [0]).is_ok()).unwrap();
    assert_eq!(status(refused), 429);
    assert_eq!(server.send("PUT docs/small", "{}").status, 201);
    assert_memory_stayed_under(600, &server);

    drop(held);
    assert!((0..100).any(|_| server.send("PUT docs/k", document_of(MIB)).status == 201));
}

#[tokio::test]
async fn large_answers_that_go_unread_are_held_only_as_far_as_there_is_room() {
    let fixture = Fixture::new().await;
    // Unlike data, it is sent without being looked through.
    fixture.plant("docschema:large", json!({"a": "x".repeat(15 * MIB)})).await;
    let server = fixture.folder.serve("--log off");
    let ask = || {
        let stream = begin(&server, "GET docs/docschema:large", "Accept: */*");
        (status(&stream), stream)
    };
    let unread: Vec<_> = std::iter::repeat_with(ask).take(48).collect();
    assert_eq!([unread[15].0, unread[47].0], [200, 429]);
    assert_eq!(server.get("schemas").status, 200);
    assert_memory_stayed_under(700, &server);

    drop(unread);
    assert!((0..100).any(|_| ask().0 == 200));
}

#[test]
fn large_bodies_take_turns_at_being_parsed() {
    let folder = Folder::new();
    let server = folder.serve("--bucket default --log off");
    // Each takes over 250 MiB before it is found to be malformed, or no object.
    let (server, items) = (&server, "0,".repeat(8 * MIB - 2));
    std::thread::scope(|scope| {
        for (end, status) in [("]", 400), ("0]", 422), ("0]", 422), ("0]", 422), ("0]", 422)] {
            let dense = format!("[{items}{end}");
            scope.spawn(move || assert_eq!(server.send("PUT docs/k", dense).status, status));
        }
    });
    assert_memory_stayed_under(1000, server);
}

#[tokio::test]
async fn slow_and_idle_clients_are_let_go() {
    let fixture = Fixture::new().await;
    fixture.plant_all((0..48).map(|it| (format!("k{it}"), json!({"a": "x".repeat(MIB)})))).await;
    let server = fixture.folder.serve("--client-timeout 3 --max-jobs 1 --log off");
    let mut unread = begin(&server, "POST export", "Content-Length: 0");
    assert_eq!(status(&unread), 200);
    let (silent, mut half) = (connect(&server).unwrap(), connect(&server).unwrap());
    half.write_all(b"GET /api/health HTTP/1.1\r\n").unwrap();
    let idle = begin(&server, "GET schemas", "Accept: */*");
    let stalled = ["PUT docs/k", "POST import"].map(|it| begin(&server, it, "Content-Length: 9"));

    let mut dripping = begin(&server, "PUT docs/k", "Content-Length: 600");
    dripping.set_read_timeout(Some(Duration::from_millis(200))).unwrap();
    while dripping.peek(&mut [0]).is_err() {
        dripping.write_all(b" ").unwrap();
    }
    assert_eq!([&stalled[0], &stalled[1], &dripping].map(status), [408; 3]);
    for mut stream in [silent, half, idle] {
        stream.read_to_end(&mut Vec::new()).unwrap();
    }
    // The export gives up the only slot, and does not pass for whole.
    assert!((0..40).any(|_| server.get("batch?limit=1").status == 200));
    let mut rest = Vec::new();
    let _ = unread.read_to_end(&mut rest);
    assert!(!rest.ends_with(b"\r\n0\r\n\r\n"));
}

#[cfg(target_os = "linux")]
#[test]
fn connections_past_the_limit_on_open_files_wait_their_turn() {
    let mut folder = Folder::new();
    folder.launcher("prlimit --nofile=64");
    let server = folder.serve("--bucket default --client-timeout 2 --log off");
    assert_eq!(server.send("PUT docs/k", "{}").status, 201);
    let _silent: Vec<_> = (0..80).map(|_| connect(&server).unwrap()).collect();
    assert_eq!(server.get("docs/k").status, 200);
}
