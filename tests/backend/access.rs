//! Tokens and roles.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Answer, Folder, PATIENCE, Server};

/// What a route that is not a `GET` needs, unless that is `publish`.
const LESSER: &[(&str, &str)] = &[
    ("/advice", "read"),
    ("/export/avro-schema", "read"),
    ("/find", "read"),
    ("/infer", "read"),
    ("/audit", "read"),
    ("/audit/failures", "read"),
    ("/export", "read"),
    ("/jobs/{id}", "read"),
    ("/layouts/{name}/check", "read"),
    ("/migrations/preview", "read"),
    ("/schemas/{name}/affected", "read"),
    ("/schemas/{name}/check", "read"),
    ("/search", "read"),
    ("/search/count", "read"),
    ("/docs/{key}", "write"),
    ("/import", "write"),
    ("/audits", "write"),
    ("/import/preview", "write"),
    ("/save", "write"),
];

fn issue(folder: &Folder, name: &str, grants: &str) -> String {
    let token = folder.run(&format!("token {name} --tokens tokens.json {grants}")).out;
    assert!(!folder.read("tokens.json").contains(token.trim()));
    format!("Bearer {}", token.trim())
}

fn ask(server: &Server, route: &str, token: &str, body: &str) -> Answer {
    server.ask(route, &[("authorization", token)], body)
}

#[test]
fn each_route_admits_exactly_the_roles_it_should() {
    let folder = Folder::new();
    let roles = ["read", "write", "publish"];
    let tokens = roles.map(|role| issue(&folder, role, &format!("--grant default={role}")));
    let elsewhere = issue(&folder, "elsewhere", "--grant other=publish");
    let revoked = issue(&folder, "former", "--grant *=publish");
    assert_eq!(folder.run("token former --revoke --tokens tokens.json").status, 0);
    let server = folder.serve("--bucket default --tokens tokens.json --log off");

    let description = server.get("/api/openapi.json").body;
    let mut tried = 0;
    for (path, operations) in description["paths"].as_object().unwrap() {
        let Some(within) = path.strip_prefix("/api/buckets/{bucket}") else {
            let is_open = ["/api/buckets", "/api/health", "/metrics"].contains(&path.as_str());
            for method in operations.as_object().unwrap().keys().filter(|_| !is_open) {
                // These act on the buckets in which the token has the role.
                let route = format!("{} {}", method.to_uppercase(), path.replace(['{', '}'], ""));
                let status = |token: &str| ask(&server, &route, token, "").status;
                let is_read = method == "get" || LESSER.contains(&(&path["/api".len()..], "read"));
                assert_eq!([status(""), status(&revoked)], [401, 401], "{route}");
                assert_eq!(status(&tokens[0]) != 403, is_read, "{route}");
                assert!([403, 404].contains(&status(&elsewhere)), "{route}");
            }
            continue;
        };
        for (method, operation) in operations.as_object().unwrap() {
            let lesser = LESSER.iter().find(|(own, _)| *own == within).map(|(_, role)| *role);
            let needed = if method == "get" { "read" } else { lesser.unwrap_or("publish") };
            assert_eq!(operation["security"][0]["token"], json!([needed]), "{method} {path}");
            let within = within.replace(['{', '}'], "");
            let route = format!("{} /api/buckets/default{within}", method.to_uppercase());
            let status = |token: &str| ask(&server, &route, token, "").status;
            assert_eq!(
                [status(""), status(&revoked), status(&elsewhere)],
                [401, 401, 403],
                "{route}"
            );
            let least = roles.iter().position(|role| *role == needed).unwrap();
            for (rank, token) in tokens.iter().enumerate() {
                let status = status(token);
                assert!(status != 401 && status < 500, "{route}: {status}");
                assert_eq!(status != 403, rank >= least, "{route} as {}", roles[rank]);
            }
            tried += 1;
        }
    }
    assert!(tried > 20);

    assert_eq!(server.get("/api/buckets").header("www-authenticate"), "Bearer");
    assert_eq!(
        ask(&server, "GET /api/buckets", &tokens[0], "").body["buckets"],
        json!(["default"])
    );
    assert_eq!(ask(&server, "GET /api/buckets", &elsewhere, "").body["buckets"], json!([]));
    assert_eq!(server.get("/api/health").body["status"], "ok");
}

#[test]
fn history_records_who_published_when_and_why() {
    let folder = Folder::new();
    let token = issue(&folder, "release-job", "--grant *=publish");
    let server = folder.serve("--bucket default --tokens tokens.json");
    ask(&server, "POST schemas/a", &token, r#"{"schema": {}, "message": "first"}"#);
    folder.pipe("{}", "publish b -");
    let history = folder.run("history --json").json();
    assert_eq!(
        json!([history[0]["author"], history[0]["message"]]),
        json!(["release-job", "first"])
    );
    assert!(history[0]["time"].as_str().unwrap().ends_with('Z'));
    assert_eq!(history[1]["author"], "tester");
}

#[test]
fn listening_beyond_loopback_is_refused_without_tokens() {
    let folder = Folder::new();
    let ran = folder.run("serve --listen 0.0.0.0:0");
    assert!(ran.status == 2 && ran.error.contains("--tokens"), "{}", ran.error);
    folder.file("tokens.json", r#"{"tokens": {"a": {"sha256": "", "roles": {"*": "admin"}}}}"#);
    let ran = folder.run("serve --listen 127.0.0.1:0 --tokens tokens.json");
    assert!(ran.status == 2 && ran.error.contains("tokens.json: line 1"), "{}", ran.error);
}

#[test]
fn completions_name_the_commands() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = folder.run(&format!("completions {shell}")).out;
        assert!(script.contains("audit") && script.contains("checkpoint"), "{shell}");
    }
}

#[test]
fn a_running_server_follows_the_tokens_file() {
    let folder = Folder::new();
    let first = issue(&folder, "first", "--grant *=read");
    let server = folder.serve("--bucket default --tokens tokens.json --log off");
    let answers = |token: &str, status| {
        let start = Instant::now();
        while ask(&server, "GET schemas", token, "").status != status {
            assert!(start.elapsed() < PATIENCE);
            std::thread::sleep(Duration::from_millis(50));
        }
    };
    answers(&first, 200);
    let second = issue(&folder, "second", "--grant *=read");
    folder.run("token first --revoke --tokens tokens.json");
    answers(&first, 401);
    answers(&second, 200);

    let whole = folder.read("tokens.json");
    folder.file("tokens.json", "{");
    answers(&second, 401);
    folder.file("tokens.json", whole);
    answers(&second, 200);
}

#[test]
fn an_import_with_a_write_token_adds_nothing_but_data() {
    let folder = Folder::new();
    let [writer, publisher] =
        ["write", "publish"].map(|role| issue(&folder, role, &format!("--grant default={role}")));
    let server = folder.serve("--bucket default --tokens tokens.json --log off");
    let import = |token: &str, body: &Value| {
        ask(&server, "POST import?mode=upsert", token, &body.to_string()).status
    };
    let layout = json!({"_id": "datatype/z/v1", "fields": ["a"]});
    for body in [
        &layout,
        &json!({"docs": [layout]}),
        &json!({"_id": "docschema:forms", "layouts": {"z/v1": {"fields": ["a"]}}, "names": []}),
        &json!({"_id": "docSchemas"}),
        &json!({"_id": "docschema:settings"}),
    ] {
        assert_eq!(import(&writer, body), 403, "{body}");
    }
    assert_eq!(ask(&server, "GET docs/datatype%2Fz%2Fv1", &writer, "").status, 404);

    // A layout that the bucket has may come again, and stays as it is.
    assert_eq!(import(&publisher, &layout), 200);
    assert_eq!(import(&writer, &json!({"_id": "datatype/z/v1", "fields": ["a"], "note": 1})), 200);
    assert_eq!(ask(&server, "GET docs/datatype%2Fz%2Fv1", &writer, "").body, layout);
}

#[test]
fn a_publish_honours_its_conditions() {
    let folder = Folder::new();
    let server = folder.serve("--bucket default");
    let publish = |name: &str, condition: (&str, &str)| {
        server.ask(&format!("POST schemas/{name}"), &[condition], r#"{"schema": {}}"#).status
    };
    let tag = || server.get("schemas").header("etag").to_owned();
    let empty = tag();
    assert_eq!(
        [publish("a", ("if-match", &empty)), publish("b", ("if-match", &empty))],
        [201, 412]
    );
    let first = tag();
    assert_eq!(
        [publish("b", ("if-match", &first)), publish("c", ("if-match", &first))],
        [201, 412]
    );
    assert_eq!([publish("c", ("if-match", "*")), publish("c", ("if-none-match", "*"))], [412, 201]);
}
