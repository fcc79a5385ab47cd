//! An old and a new program write throughout a rollout, whose commands are killed at random.

use std::collections::BTreeMap;

use docschema_bucket::Error;
use docschema_store::{Expect, Scan};
use serde_json::{Value, json};

use super::{Shop, cents, euros, new, old, to_cents};
use crate::databases::on_every_store;
use crate::support::Folder;

on_every_store!(no_document_is_migrated_twice_or_left_behind);

const DOCUMENTS: u64 = 240;
const KILLS: u32 = 3;

/// What a document means, whichever version it has.
#[derive(Debug, Clone, PartialEq)]
struct Meaning {
    cents: u64,
    note: Value,
}

struct Programs {
    shop: Shop,
    random: fastrand::Rng,
    expected: BTreeMap<String, Meaning>,
    /// Whether the old and the new program are running.
    running: [bool; 2],
    writes: u64,
}

fn is_new(document: &Value) -> bool {
    document.get("unit").is_some()
}

fn meaning(document: &Value) -> Meaning {
    let scale = if is_new(document) { 1.0 } else { 100.0 };
    let cents = (document["price"].as_f64().unwrap() * scale).round() as u64;
    Meaning { cents, note: document["note"].clone() }
}

impl Programs {
    /// One write by either, which docschema and the database's validator must accept.
    async fn write(&mut self) {
        let writes_new = self.running[1] && (!self.running[0] || self.random.bool());
        let key = format!("k{:03}", self.random.u64(..DOCUMENTS + 40));
        let (action, price) = (self.random.u8(..10), self.random.u64(1..5000));
        let bucket = &self.shop.0.bucket;
        self.writes += 1;
        if action == 0 && self.expected.remove(&key).is_some() {
            return bucket.force_delete(&key, Expect::Anything).await.unwrap();
        }
        let fresh = if writes_new { new(price) } else { old(price as f64 / 100.0) };
        loop {
            let stored = bucket.document(&key).await.ok();
            let read = stored.as_ref().map(|it| serde_json::from_slice::<Value>(&it.text).unwrap());
            assert_eq!(read.as_ref().map(meaning).as_ref(), self.expected.get(&key), "{key}");
            let mut document = read.filter(|_| action > 2).unwrap_or_else(|| fresh.clone());
            // Each program changes prices only in the shape that it knows.
            if action > 6 && is_new(&document) == writes_new {
                document["price"] = fresh["price"].clone();
            }
            document["note"] = self.writes.into();
            let expect = Expect::unchanged(stored.as_ref().map(|it| &it.revision));
            match bucket.put(&key, document.to_string().into(), expect).await {
                Err(Error::Changed(_)) => continue,
                outcome => drop(outcome.unwrap()),
            }
            self.expected.insert(key, meaning(&document));
            return;
        }
    }

    /// Runs a command while they write, and kills it after so many writes.
    async fn during(&mut self, line: &str, writes: u32) {
        let mut process = self.shop.0.folder.spawn(line);
        for _ in 0..writes {
            self.write().await;
            if process.try_wait().unwrap().is_some() {
                break;
            }
        }
        process.kill().unwrap();
        let output = process.wait_with_output().unwrap();
        let said = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert!(output.status.code().is_none_or(|status| status == 0), "{line}: {said:?}");
        self.check().await;
    }

    async fn harass(&mut self, line: &str) {
        for round in 0..KILLS {
            let writes = self.random.u32(1..6 << (2 * round));
            self.during(line, writes).await;
        }
        self.during(line, u32::MAX).await;
    }

    /// Every document means what its last writer meant.
    async fn check(&self) -> Vec<Value> {
        let (mut next, mut all) = (Some(Scan::prefix("k")), BTreeMap::<String, Value>::new());
        while let Some(scan) = next {
            let batch = self.shop.0.store.scan(self.shop.0.folder.bucket(), &scan).await.unwrap();
            let read = |it: docschema_store::Entry<'_>| {
                (it.key.to_owned(), serde_json::from_slice(it.text).unwrap())
            };
            all.extend(batch.iter().map(read));
            next = scan.rest(&batch);
        }
        let found = BTreeMap::from_iter(all.iter().map(|(key, it)| (key.clone(), meaning(it))));
        assert_eq!(found, self.expected);
        all.into_values().collect()
    }
}

async fn no_document_is_migrated_twice_or_left_behind(folder: Folder) {
    let shop = Shop::on(folder, euros()).await;
    // Large enough to be written in several batches.
    let first = |number: u64| {
        let story = String::from_iter((number * 2000..).take(2000).map(|it| format!("{it:x}")));
        let document = json!({"type": "p", "price": number, "legacy": number, "story": story});
        (format!("k{number:03}"), document)
    };
    shop.0.plant_all((0..DOCUMENTS).map(first)).await;
    if shop.0.store.enforcer().is_some() {
        shop.run("enforce --install", 0);
    }
    let expected = (0..DOCUMENTS).map(first).map(|(key, it)| (key, meaning(&it))).collect();
    let random = fastrand::Rng::with_seed(16);
    let mut programs = Programs { shop, random, expected, running: [true, false], writes: 0 };

    programs.shop.0.folder.file("p.json", cents());
    programs.during("publish p p.json --major", u32::MAX).await;
    programs.shop.add(json!({"from": "1.0.0", "to": "2.0.0", "steps": to_cents()}));
    programs.running = [true, true];
    programs.harass("migrate p --apply").await;
    programs.shop.run("audit", 0);

    programs.harass("migrate p --undo --apply").await;
    programs.running = [true, false];
    programs.during("migrate p --undo --apply", u32::MAX).await;
    let all = programs.check().await;
    assert!(!all.iter().any(is_new));
    let never_replaced = Vec::from_iter(all.iter().filter(|it| it.get("story").is_some()));
    assert!(never_replaced.iter().all(|it| it.get("legacy").is_some()));
    assert!(never_replaced.iter().any(|it| it.get("note").is_some()));
    assert_eq!(programs.shop.versions(), json!({"1.0.0": all.len()}));
    programs.shop.run("retire p@1", 1);

    programs.running = [false, true];
    programs.harass("migrate p --apply").await;
    programs.during("retire p@1", u32::MAX).await;
    let all = programs.check().await;
    assert!(all.iter().all(is_new));
    assert_eq!(programs.shop.versions(), json!({"2.0.0": all.len()}));
    programs.shop.0.plant("late", old(1)).await;
    let is_enforced = programs.shop.0.store.enforcer().is_some();
    assert_eq!(programs.shop.0.keys("late").await.is_empty(), is_enforced);
}
