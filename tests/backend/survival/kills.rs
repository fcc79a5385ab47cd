//! The server is killed outright, again and again, while clients publish and write.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use serde_json::{Value, json};

use crate::databases::{couchdb, mongodb};
use crate::support::{Answer, Folder, Server, tagged};

const SCHEMAS: [&str; 2] = ["a", "b"];

/// What the server acknowledged.
enum Promise {
    Version {
        name: &'static str,
        version: String,
        mark: String,
    },
    /// `None` for a deletion.
    Document {
        key: String,
        mark: Option<String>,
    },
}

/// `None` once the server is dead.
fn ask(server: &Server, route: &str, body: impl ToString, expected: &[u16]) -> Option<Answer> {
    let answer = server.try_ask(route, &[], body).ok()?;
    assert!(expected.contains(&answer.status), "{route}: {}", answer.text);
    Some(answer)
}

fn publish(server: &Server, name: &'static str, mark: String) -> Option<Vec<Promise>> {
    let current = ask(server, &format!("GET schemas/{name}"), "", &[200])?.body;
    let base = current["title"].as_str().unwrap().rsplit(' ').next();
    let request = json!({"schema": {"description": mark}, "base": base, "message": mark});
    // A database may still carry out what a killed server sent it, and the base is then stale.
    let answer = ask(server, &format!("POST schemas/{name}"), request, &[201, 409])?;
    let version = answer.body["version"].as_str().map(str::to_owned);
    Some(Vec::from_iter(version.map(|version| Promise::Version { name, version, mark })))
}

fn document(mark: &str) -> Value {
    tagged("a", "1.0.0", json!({"mark": mark, "padding": "x".repeat(3000)}))
}

fn replace_and_delete(server: &Server, mark: String) -> Option<Vec<Promise>> {
    let [kept, gone] = ["kept", "gone"].map(|fate| format!("{fate}-{mark}"));
    ask(server, &format!("PUT docs/{kept}"), document("draft"), &[201])?;
    ask(server, &format!("PUT docs/{gone}"), document("draft"), &[201])?;
    ask(server, &format!("PUT docs/{kept}"), document(&mark), &[200])?;
    ask(server, &format!("DELETE docs/{gone}"), "", &[204])?;
    Some(vec![
        Promise::Document { key: kept, mark: Some(mark) },
        Promise::Document { key: gone, mark: None },
    ])
}

fn save(server: &Server, count: usize, mark: String) -> Option<Vec<Promise>> {
    let keys = (0..count).map(|number| format!("saved{count}-{mark}-{number}"));
    let documents: Value =
        keys.clone().map(|key| json!({"key": key, "document": document(&mark)})).collect();
    ask(server, "POST save", json!({"documents": documents}), &[200])?;
    Some(keys.map(|key| Promise::Document { key, mark: Some(mark.clone()) }).collect())
}

fn act(client: usize, server: &Server, round: usize, promises: Sender<Vec<Promise>>) {
    for step in 0.. {
        let mark = format!("{round}-{step}");
        let Some(made) = (match client {
            0 | 1 => publish(server, SCHEMAS[client], mark),
            2 => replace_and_delete(server, mark),
            3 => save(server, 1, mark),
            _ => save(server, 5, mark),
        }) else {
            return;
        };
        promises.send(made).unwrap();
    }
}

/// Each kill comes a random time after a random number of answers, so that it finds work under
/// way on a machine of any speed.
fn survives(folder: &Folder, kills: usize, seed: u64) {
    for name in SCHEMAS {
        assert_eq!(folder.pipe("{}", &format!("publish {name} -")).error, "");
    }
    let (mut random, mut promises) = (fastrand::Rng::with_seed(seed), Vec::new());
    for round in 0..kills {
        let mut server = folder.serve("--log off");
        let (mut process, (sender, answers)) = (server.process.take().unwrap(), mpsc::channel());
        std::thread::scope(|scope| {
            for (client, sender) in std::iter::repeat_n(sender, 5).enumerate() {
                let server = &server;
                scope.spawn(move || act(client, server, round, sender));
            }
            // Half of the kills wait for a publish, as those take longest.
            let is_version = |it: &Promise| matches!(it, Promise::Version { .. });
            let (mut left, any) = (random.usize(0..3), random.bool());
            while left > 0
                && let Ok(made) = answers.recv()
            {
                left -= usize::from(any || made.iter().any(is_version));
                promises.extend(made);
            }
            std::thread::sleep(Duration::from_micros(random.u64(0..20_000)));
            process.kill().and_then(|()| process.wait()).unwrap();
        });
        promises.extend(answers.into_iter().flatten());
    }
    let server = folder.serve("--log off");
    assert_kept(&server, &promises);
    assert_no_gap(&server);
    assert_eq!(folder.run("audit").status, 0);
}

fn assert_kept(server: &Server, promises: &[Promise]) {
    let notes = server.get("history").body["publications"].take();
    let (mut marks, mut after) = (BTreeMap::new(), Some(String::new()));
    while let Some(key) = after {
        let query = if key.is_empty() { key } else { format!("&after={key}") };
        let page = server.get(&format!("docs?limit=300{query}")).body;
        for listed in page["documents"].as_array().unwrap() {
            let key = listed["key"].as_str().unwrap().to_owned();
            marks.insert(key, listed["document"]["mark"].as_str().unwrap().to_owned());
        }
        after = page["next"].as_str().map(str::to_owned);
    }
    let mut versions = 0;
    for promise in promises {
        match promise {
            Promise::Document { key, mark } => assert_eq!(marks.get(key), mark.as_ref(), "{key}"),
            Promise::Version { name, version, mark } => {
                let schema = server.get(&format!("schemas/{name}/{version}")).body;
                assert_eq!(schema["description"], *mark, "{name} {version}");
                let noted = |it: &Value| {
                    it["name"] == *name && it["version"] == *version && it["message"] == *mark
                };
                assert!(notes.as_array().unwrap().iter().any(noted), "{name} {version}");
                versions += 1;
            }
        }
    }
    assert!(versions > 0 && promises.len() > versions);
}

/// Each state is one publish ahead of the one before. A kill between a publish's two writes leaves
/// the last history document equal to the set.
fn assert_no_gap(server: &Server) {
    let publishes = |state: &Value| -> usize {
        let titles = SCHEMAS.iter().filter_map(|name| state[name]["title"].as_str());
        titles.map(|it| it.split_once(" | 1.0.").unwrap().1.parse::<usize>().unwrap() + 1).sum()
    };
    let state = |number: usize| server.get(&format!("docs/docSchemas{number:04}"));
    let set = server.get("docs/docSchemas").body;
    let total = publishes(&set);
    for number in 1..total {
        assert_eq!(publishes(&state(number).body), number);
    }
    assert!(state(total).status == 404 || state(total).body == set);
    assert_eq!(state(total + 1).status, 404);
}

#[test]
fn two_hundred_kills_lose_nothing_that_was_acknowledged() {
    for seed in 0..10 {
        let folder = Folder::new();
        survives(&folder, 20, seed);
        let file = rusqlite::Connection::open(folder.0.path().join("docschema.db")).unwrap();
        let verdict = file.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0));
        assert_eq!(verdict.unwrap(), "ok");
    }
}

#[tokio::test]
async fn kills_lose_nothing_in_couchdb() {
    survives(&couchdb::shared().await.folder(), 10, 1);
}

#[tokio::test]
async fn kills_lose_nothing_in_mongodb() {
    survives(&mongodb::shared().await.folder(), 10, 2);
}
