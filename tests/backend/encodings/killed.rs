//! The processes of `compact` and `migrate`, killed at random moments.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Documents, documents};
use crate::databases::on_every_store;
use crate::support::{Fixture, Folder, object, tagged};

on_every_store!(compacting_loses_nothing, migrating_and_undoing_lose_nothing);

const KILLS: u32 = 3;

/// Large enough to be written in several batches.
fn people(version: &str, age: fn(u32) -> Value) -> Documents {
    let person = |number| json!({"age": age(number), "story": format!("{number} ").repeat(5000)});
    (100..230).map(|it| (format!("p{it}"), tagged("person", version, person(it)))).collect()
}

fn as_text(age: u32) -> Value {
    age.to_string().into()
}

fn person(age: &str) -> Value {
    object(json!({"age": {"type": age}, "story": {}}))
}

struct Killer {
    fixture: Fixture,
    random: fastrand::Rng,
    /// About what a whole run takes.
    span: Duration,
    killed: u32,
}

impl Killer {
    async fn new(folder: Folder) -> Self {
        let fixture = Fixture::on(folder).await;
        fixture.publish("person", person("string")).await;
        fixture.plant_all(people("1.0.0", as_text)).await;
        let start = Instant::now();
        assert_eq!(fixture.folder.run("compact person --as positional").status, 0);
        Self { fixture, random: fastrand::Rng::with_seed(1), span: start.elapsed(), killed: 0 }
    }

    /// Kills `line` at ever later moments. Each document is then as in `before` or as in `after`,
    /// and once a run has ended, as in `after`.
    async fn harass(&mut self, line: &str, before: &Documents, after: &Documents) {
        for round in 0..=KILLS {
            let mut process = self.fixture.folder.spawn(line);
            if round < KILLS {
                let share = (f64::from(round) + self.random.f64()) / f64::from(KILLS);
                tokio::time::sleep(self.span.mul_f64(share)).await;
                process.kill().unwrap();
            }
            let output = process.wait_with_output().unwrap();
            let now = documents(&self.fixture.bucket).await;
            if output.status.code().is_some() {
                // A run may be killed when nothing is left to do but to end.
                let error = String::from_utf8_lossy(&output.stderr);
                assert!(output.status.success() || error.contains("no originals"), "{error}");
                return assert!(now == *after, "{line} ended and is not done");
            }
            self.killed += 1;
            assert!(now.keys().eq(before.keys()), "{line} lost documents");
            for (key, document) in &now {
                assert!([&before[key], &after[key]].contains(&document), "{line} changed {key}");
            }
        }
    }
}

async fn compacting_loses_nothing(folder: Folder) {
    let (mut killer, all) = (Killer::new(folder).await, people("1.0.0", as_text));
    for encoding in ["short-names", "bytes", "plain"] {
        killer.harass(&format!("compact person --as {encoding}"), &all, &all).await;
    }
    assert!(killer.killed > 0);
    assert_eq!(killer.fixture.folder.run("export --raw").out.matches("story").count(), all.len());
}

async fn migrating_and_undoing_lose_nothing(folder: Folder) {
    let mut killer = Killer::new(folder).await;
    let Fixture { bucket, .. } = &killer.fixture;
    killer.fixture.attempt("person", person("integer"), true).await.unwrap();
    let proposed = bucket.propose_migration("person", Default::default()).await.unwrap();
    bucket.add_migration(&proposed.migration).await.unwrap();
    let (old, new) = (people("1.0.0", as_text), people("2.0.0", Value::from));
    killer.harass("migrate person --apply", &old, &new).await;
    killer.harass("migrate person --undo --apply", &new, &old).await;
    assert!(killer.killed > 0);
}
