//! Audits that are run again and again: baselines, the history and metrics.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{Fixture, PATIENCE, object, tagged};

/// One valid document, and one that is known to be bad.
async fn shop() -> Fixture {
    let fixture = Fixture::new().await;
    fixture.publish("product", object(json!({"price": {"type": "number"}}))).await;
    fixture.plant("good", tagged("product", "1.0.0", json!({"price": 1}))).await;
    fixture.plant("known", tagged("product", "1.0.0", json!({"price": "1"}))).await;
    fixture
}

#[tokio::test]
async fn a_baseline_excuses_only_what_it_holds() {
    for scope in ["", " --all-buckets"] {
        let fixture = shop().await;
        let folder = &fixture.folder;
        let audit = |options: &str| folder.run(&format!("audit{scope} {options}"));
        folder.file("known.json", format!("\u{feff}{}", audit("--json").out.replace('\n', "\r\n")));
        assert_eq!([audit("--json").status, audit("--baseline known.json").status], [1, 0]);
        assert!(!audit("--baseline known.json --format junit").out.contains("<failure"));

        fixture.plant("good", tagged("product", "1.0.0", json!({"prise": 1}))).await;
        fixture.plant("loose", json!({})).await;
        assert_eq!(audit("--baseline known.json").status, 0);
        for (what, shown) in
            [("undeclared", "/prise: undeclared field (was 0)"), ("untagged", "untagged (was 0)")]
        {
            for format in ["text", "junit"] {
                let ran =
                    audit(&format!("--baseline known.json --fail-on {what} --format {format}"));
                assert!(ran.status == 1 && ran.out.contains(shown), "{}{}", ran.out, ran.error);
            }
        }

        fixture.plant("new", tagged("product", "1.0.0", json!({"price": "2"}))).await;
        let ran = audit("--baseline known.json --json");
        let grown = &ran.json()["regressions"]["default"];
        assert_eq!(
            json!([ran.status, grown[0]["before"], grown[0]["count"], grown[1]]),
            json!([1, 1, 2, null])
        );
        // Such a report is a baseline in its turn.
        folder.file("known.json", ran.out);
        assert_eq!(audit("--baseline known.json").status, 0);
    }
}

#[tokio::test]
async fn a_baseline_of_something_else_is_refused() {
    let Fixture { folder, .. } = &shop().await;
    let report = folder.run("audit --json").out;
    folder.file("other.json", report.replace("\"default\"", "\"other\""));
    folder.file("partial.json", report.replace("\"complete\": true", "\"complete\": false"));
    folder.file("sample.json", folder.run("audit --json --sample 2").out);
    folder.file("empty.json", "{}");
    for name in ["other", "partial", "sample", "empty", "absent"] {
        let ran = folder.run(&format!("audit --baseline {name}.json"));
        assert!(ran.status == 2 && ran.error.contains("baseline"), "{name}: {}", ran.error);
    }
}

#[tokio::test]
async fn only_an_audit_that_is_asked_to_is_recorded() {
    let fixture = shop().await;
    let server = fixture.folder.serve("--log off");
    fixture.folder.run("audit");
    server.send("POST audit", "");
    assert_eq!(fixture.keys("docschema:audits").await, [""; 0]);
    assert_eq!(fixture.folder.run("audit --record --sample 1").status, 2);

    assert_eq!(fixture.folder.run("audit --record").status, 1);
    fixture.plant("more", tagged("product", "1.0.0", json!({"price": "2"}))).await;
    assert_eq!(server.finish(server.send("POST audits", ""))["invalid"], 2);
    assert_eq!(server.send("PUT /api/buckets/bare", "").status, 201);
    assert_eq!(server.send("POST /api/buckets/bare/audits", "").status, 422);
    assert_eq!(fixture.folder.run("audit --record --all-buckets").status, 1);

    let history = server.get("audits").body;
    let invalid: Vec<_> =
        history["audits"].as_array().unwrap().iter().map(|it| &it["invalid"]).collect();
    assert_eq!(invalid, [1, 2, 2]);
    assert_eq!(history["findings"][0]["first_seen"], history["audits"][0]["time"]);
    assert_eq!(server.get("/api/buckets/bare/audits").body["audits"], json!([]));
}

#[tokio::test]
async fn a_server_audits_by_itself_and_shows_each_token_its_own_metrics() {
    let fixture = shop().await;
    let token = |grant| {
        fixture.folder.run(&format!("token {grant} --tokens t.json --grant {grant}=read")).out
    };
    let [own, other] = ["default", "other"].map(|grant| format!("Bearer {}", token(grant).trim()));
    let options = "--audit-every 1h --tokens t.json --log off";
    let server = fixture.folder.serve(options);
    let metrics = |token: &str| server.ask("GET /metrics", &[("authorization", token)], "");
    let (line, start) =
        ("docschema_documents{bucket=\"default\",state=\"invalid\"} 1\n", Instant::now());
    while !metrics(&own).text.contains(line) {
        assert!(start.elapsed() < PATIENCE);
        std::thread::sleep(Duration::from_millis(50));
    }
    assert!(metrics(&own).header("content-type").starts_with("text/plain"));
    assert!(!metrics(&other).text.contains("default"));
    assert_eq!(metrics("").status, 401);

    let timeless = |text: &str| -> Vec<_> {
        text.lines().filter(|line| !line.contains("timestamp")).map(str::to_owned).collect()
    };
    let printed = fixture.folder.run("audit --format prometheus").out;
    assert_eq!(timeless(&printed), timeless(&metrics(&own).text));
    assert_eq!(fixture.folder.run("serve --audit-every soon").status, 2);
}
