//! The REST API of the real program.

use std::sync::Barrier;

use serde_json::{Value, json};

use crate::support::{Folder, Server, object, tagged};

/// A bucket that holds `a` 1.0.0, a closed object with an integer `n`.
fn started(options: &str) -> (Server, Folder) {
    let folder = Folder::new();
    let server = folder.serve(format!("--bucket default {options}").trim_end());
    let mut schema = object(json!({"n": {"type": "integer"}}));
    schema["additionalProperties"] = false.into();
    assert_eq!(server.send("POST schemas/a", json!({"schema": schema, "base": null})).status, 201);
    (server, folder)
}

#[test]
fn of_twenty_publishers_from_one_base_exactly_one_wins() {
    let (first, folder) = started("");
    let servers = [first, folder.serve("--bucket default")];
    let schema = servers[0].get("schemas/a").body;
    for round in 0..4 {
        let barrier = Barrier::new(20);
        let race = |racer: usize| {
            let mut schema = schema.clone();
            schema["description"] = format!("{round} {racer}").into();
            barrier.wait();
            let body = json!({"schema": schema, "base": format!("1.0.{round}")});
            servers[racer % 2].send("POST schemas/a", body).status
        };
        let statuses: Vec<u16> = std::thread::scope(|scope| {
            let racers: Vec<_> = (0..20).map(|racer| scope.spawn(move || race(racer))).collect();
            racers.into_iter().map(|racer| racer.join().unwrap()).collect()
        });
        assert_eq!(statuses.iter().filter(|status| **status == 409).count(), 19, "{statuses:?}");
        let winner = statuses.iter().position(|status| *status == 201).unwrap();
        assert_eq!(servers[1].get("schemas/a").body["description"], format!("{round} {winner}"));
        let state = servers[0].get(&format!("docs/docSchemas{:04}", round + 1)).body;
        assert_eq!(state["a"]["title"], format!("a | 1.0.{round}"));
        assert_eq!(servers[0].get(&format!("docs/docSchemas{:04}", round + 2)).status, 404);
    }
}

#[test]
fn bad_input_gets_line_column_and_cause_and_changes_nothing() {
    let (server, _folder) = started("");
    let before = server.get("history").text;
    let invalid = "{\"base\": \"1.0.0\", \"schema\": {\n  \"minLength\": \"long\"}}";
    for (route, body, expected, cause) in [
        ("POST schemas/a", "{\"schema\": {\n  \"type\" 1}}", [400, 2, 10], "expected `:`"),
        ("POST schemas/a", "{\"schema\": {}, \"mayor\": true}", [400, 1, 22], "mayor"),
        ("POST schemas/a", invalid, [422, 2, 3], "minLength"),
        ("PUT docs/k", "{\n\"é\": }", [400, 2, 6], "expected value"),
    ] {
        let problem = server.send(route, body).body;
        assert_eq!(json!([problem["status"], problem["line"], problem["column"]]), json!(expected));
        assert!(problem["detail"].as_str().unwrap().contains(cause), "{problem}");
    }
    assert_eq!(server.get("history").text, before);
    assert_eq!(server.get("docs").body["documents"], json!([]));
}

#[test]
fn every_error_is_a_problem() {
    let (server, _folder) = started("");
    for (route, body, status) in [
        ("GET /api/nothing", "", 404),
        ("GET /api/buckets/none/schemas", "", 404),
        ("PUT /api/buckets/a%20b", "", 400),
        ("GET schemas/none", "", 404),
        ("GET schemas/a/9.0.0", "", 404),
        ("DELETE schemas/a", "", 405),
        ("POST schemas/a", r#"{"schema": {}}"#, 409),
        ("POST schemas/b", r#"{"schema": true}"#, 422),
        ("POST schemas/_b", r#"{"schema": {}}"#, 422),
        ("POST schemas/b", r#"{"schema": {"$ref": "none"}}"#, 422),
        ("GET docs?limit=many", "", 400),
        ("GET docs?limt=1", "", 400),
        ("DELETE docs/none?froce=true", "", 400),
        ("POST adopt?dry_run=true", "", 400),
        ("PUT settings", "", 400),
        ("PUT settings", "[]", 400),
        ("PUT docs/k", r#"{"_id": "other"}"#, 422),
        ("GET docs/%ff", "", 400),
        ("PUT docs/k", "[]", 422),
        ("PUT docs/k", r#"{"docSchema": "none"}"#, 422),
        ("PUT docs/k", r#"{"docSchema": "a", "docSchemaVersion": "1.0.1"}"#, 422),
        ("PUT docs/docSchemas", "{}", 403),
        ("PUT docs/doc-schemas-0001", "{}", 403),
        ("PUT docs/docschema:settings", "{}", 403),
        ("DELETE docs/docSchemas", "", 403),
        ("DELETE docs/none", "", 404),
        ("PUT settings", r#"{"kinds": {"k": "none"}}"#, 422),
        ("GET jobs/none", "", 404),
    ] {
        assert_eq!(server.send(route, body).status, status, "{route} {body}");
    }
}

#[test]
fn documents_are_validated_and_written_conditionally() {
    let (server, _folder) = started("");
    let refused = server.send("PUT docs/a%2Fb", tagged("a", "1.0.0", json!({"n": "x"})));
    assert_eq!((refused.status, &refused.body["issues"][0]["path"]), (422, &json!(["n"])));

    let text =
        r#"{"_id":"a/b","docType":"k","docSchema":"a","n":123456789012345678901234567890E0}"#;
    let created = server.ask("PUT docs/a%2Fb", &[("if-none-match", "*")], text);
    assert_eq!((created.status, &created.body["version"]), (201, &json!("1.0.0")));
    assert_eq!(server.get("docs/a%2Fb").text, text);
    let tag = created.header("etag");
    for (route, condition, status) in [
        ("GET", ("if-none-match", tag), 304),
        ("PUT", ("if-none-match", "*"), 412),
        ("PUT", ("if-match", tag), 200),
        ("PUT", ("if-match", tag), 412),
        ("DELETE", ("if-match", tag), 412),
        ("DELETE", ("if-match", "*"), 204),
    ] {
        let body = if route == "PUT" { text } else { "" };
        assert_eq!(server.ask(&format!("{route} docs/a%2Fb"), &[condition], body).status, status);
    }
}

#[test]
fn a_server_follows_what_a_command_publishes_and_sets() {
    let (server, folder) = started("");
    let untagged = json!({"docType": "thing", "n": "x"});
    assert_eq!(server.send("PUT docs/k", &untagged).body["schema"], Value::Null);
    folder.run("settings --kind thing=a");
    assert_eq!(server.send("PUT docs/k", &untagged).status, 422);
    folder.pipe("{}", "publish a - --major -m anything");
    assert_eq!(server.send("PUT docs/k", &untagged).body["version"], "2.0.0");

    let restore = json!({"version": "1.0.0", "base": "2.0.0"});
    assert_eq!(
        server.send("POST schemas/a/restore", restore).body["report"]["impact"]["affected"],
        1
    );
    let restore = json!({"version": "1.0.0", "base": "2.0.0", "major": true});
    assert_eq!(server.send("POST schemas/a/restore", restore).body["version"], "3.0.0");
    assert_eq!(server.send("PUT docs/k", &untagged).body["version"], "2.0.0");
    assert_eq!(server.send("DELETE docs/k", "").status, 204);
    assert_eq!(folder.run("retire a@2").status, 0);
    assert_eq!(server.send("PUT docs/k", &untagged).status, 422);
    assert_eq!(server.get("history").body["publications"][1]["message"], "anything");
}

#[test]
fn other_sites_are_kept_out() {
    let (server, _folder) =
        started("--allow-origin http://localhost:5173/ --allow-host docs.example");
    for (header, status) in [
        (("origin", "http://other.example"), 403),
        (("origin", "null"), 403),
        (("origin", "http://localhost:5174"), 403),
        (("host", "localhost.other.example"), 403),
        (("origin", server.url.as_str()), 201),
        (("origin", "http://localhost:5173"), 200),
        (("host", "docs.example"), 200),
    ] {
        assert_eq!(server.ask("PUT docs/k", &[header], "{}").status, status, "{header:?}");
    }
    assert_eq!(server.ask("GET schemas", &[("host", "other.example")], "").status, 403);
    let read = |origin| server.ask("GET schemas", &[("origin", origin)], "");
    assert_eq!(read("http://other.example").header("access-control-allow-origin"), "");
    let allowed = read("http://localhost:5173");
    assert_eq!(allowed.header("access-control-allow-origin"), "http://localhost:5173");
    assert!(allowed.header("access-control-expose-headers").contains("etag"));
    assert!(allowed.header("content-security-policy").starts_with("default-src 'none'"));
}

#[test]
fn the_demo_publishes_a_safe_change_and_refuses_a_break() {
    let folder = Folder::new();
    let server = folder.serve("--demo --store own.db");
    let path = "/api/buckets/demo/schemas/hr-person";
    let mut schema = server.get(path).body;
    schema["properties"]["nickname"] = json!({"type": "string"});
    let checked = server.send(&format!("POST {path}/check"), json!({"schema": schema})).body;
    assert_eq!((&checked["decision"], &checked["bump"]), (&json!("needs_scan"), &json!("minor")));
    assert_eq!(checked["changes"].as_array().unwrap().len(), 1);
    let published =
        server.send(&format!("POST {path}"), json!({"schema": schema, "base": "1.0.2"}));
    assert_eq!((published.status, &published.body["version"]), (201, &json!("1.1.0")));

    schema["properties"]["name"] = json!({"type": "integer"});
    let refused = server.send(&format!("POST {path}"), json!({"schema": schema, "base": "1.1.0"}));
    let impact = &refused.body["report"]["impact"];
    assert_eq!(
        json!([refused.status, impact["affected"], impact["drifted"]]),
        json!([422, 294, 6])
    );
    assert_eq!(std::fs::read_dir(folder.0.path()).unwrap().count(), 0);

    for (query, expected) in [("limit=7", 306), ("limit=4&schema=hr-department", 6)] {
        let (mut after, mut listed) = (Some(String::new()), 0);
        while let Some(key) = after {
            let page = server.get(&format!("/api/buckets/demo/docs?{query}&after={key}")).body;
            listed += page["documents"].as_array().unwrap().len();
            after = page["next"].as_str().map(str::to_owned);
        }
        assert_eq!(listed, expected);
    }
}

#[test]
fn the_openapi_description_has_no_dangling_reference() {
    let (server, _folder) = started("");
    let description = server.get("/api/openapi.json");
    assert!(description.body["paths"]["/api/buckets/{bucket}/docs/{key}"]["put"].is_object());
    for reference in description.text.split(r##""$ref":"#"##).skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(description.body.pointer(pointer).is_some(), "{pointer}");
    }
}
