//! `init` and `pull`.

use serde_json::json;

use super::{ORDER, order};
use crate::support::{Folder, object};

/// Publishes the bucket's `order` with one more field, as the editor would.
fn publish_with(folder: &Folder, field: &str) {
    let mut schema = folder.fine("show order").json();
    schema["properties"][field] = json!({"type": "boolean"});
    folder.publish("order", &schema);
}

#[test]
fn init_writes_what_the_store_has_and_overwrites_nothing() {
    let folder = Folder::new();
    folder.stock();
    folder.publish("what:100%?", &order());
    folder.fine("settings --policy order=backward");
    folder.pipe(&order().to_string(), "publish user - --bucket people");
    folder.put("schemas/people/user.yaml", "type: object # mine");
    folder.ends(1, "init", "Left schemas/people/user.yaml");
    assert_eq!(folder.read("schemas/people/user.yaml"), "type: object # mine");
    assert!(folder.has("schemas/default/what%3A100%25%3F.json"));
    folder.ends(0, "plan --bucket default", "No changes; 2 schemas up to date.");
    folder.ends(2, "init", "exists already");

    folder.fine("apply --yes --create --store copy.db --bucket default");
    let settings = ["", " --store copy.db"]
        .map(|it| folder.fine(&format!("settings --bucket default{it}")).out);
    assert_eq!(settings[0], settings[1]);
}

#[tokio::test]
async fn init_leaves_the_password_out() {
    let folder = crate::databases::couchdb::shared().await.folder();
    folder.publish("order", &order());
    let location = folder.location();
    let (credentials, host) = location.rsplit_once('@').unwrap();
    let (user, password) = credentials.rsplit_once(':').unwrap();
    folder.ends(0, "init", "DOCSCHEMA_PASSWORD");
    assert!(folder.read("docschema.toml").contains(&format!("store = \"{user}@{host}\"")));
    let mut plan = folder.command("plan");
    let ran = plan.env_remove("DOCSCHEMA_STORE").env("DOCSCHEMA_PASSWORD", password).output();
    assert!(ran.unwrap().status.success());
}

#[test]
fn what_the_editor_published_is_noticed_and_pulled() {
    let folder = Folder::shop();
    publish_with(&folder, "paid");
    folder.publish("user", &order());
    folder.fine("settings --kind user=user --policy user=none");
    folder.ends(1, "apply --yes", "run `docschema pull`");
    folder.ends(0, "pull", "order 1.1.0");
    assert_eq!(folder.value(ORDER), folder.fine("show order").json());
    assert!(folder.read("docschema.toml").contains("[buckets.default.policies]\nuser = \"none\""));
    folder.ends(0, "plan", "No changes; 2 schemas");

    // An edit of what was pulled is no reason to pull again.
    folder.add_field(ORDER, "note");
    let edited = folder.read(ORDER);
    folder.fine("pull");
    assert_eq!(folder.read(ORDER), edited);
    folder.ends(0, "plan", "1.1.0 -> 1.2.0");
}

#[test]
fn a_version_that_both_sides_gave_is_never_taken_for_the_same() {
    for title in ["order | 1.0.0", "order | 1.1.0", "order | 2.0.0", "Order"] {
        let folder = Folder::shop();
        folder.add_field(ORDER, "note");
        folder.edit(ORDER, |schema| schema["title"] = title.into());
        let mine = folder.read(ORDER);
        publish_with(&folder, "paid");
        folder.ends(1, "apply --yes", "its file is behind");
        folder.ends(1, "pull", "it has changes of yours");
        assert_eq!(folder.read(ORDER), mine);

        folder.fine("pull order --keep");
        folder.ends(0, "plan", "`paid` is gone");
        publish_with(&folder, "sent");
        folder.fine("pull --force");
        assert_eq!(folder.value(ORDER), folder.fine("show order").json());
    }
}

#[test]
fn pulling_keeps_references_and_loses_only_comments_that_git_has() {
    let folder = Folder::new();
    folder.fine("init");
    folder.put("shapes/money.json", json!({"type": "integer", "minimum": 0}));
    let file = "schemas/default/order.yaml";
    folder.put(file, "# Ours.\nproperties:\n  total: {$ref: ../../shapes/money.json}\n");
    folder.fine("apply --yes --create");
    publish_with(&folder, "no");
    folder.ends(1, "pull", "would lose its comments");
    folder.commit();
    folder.ends(0, "pull", "without its comments");
    let pulled = "title: order | 1.1.0\nproperties:\n  total:\n    $ref: \"../../shapes/money.json\"\n  \"no\":\n    type: boolean\n";
    assert_eq!(folder.read(file), pulled);
    folder.ends(0, "plan", "No changes");

    let mut schema = folder.fine("show order").json();
    schema["$defs"]["money"]["description"] = "In cents".into();
    folder.publish("order", &schema);
    folder.ends(1, "pull", "would lose its references");
    folder.fine("pull --force");
    folder.ends(0, "plan", "No changes");
}

#[test]
fn settings_and_migrations_are_pulled_without_losing_edits() {
    let folder = Folder::shop();
    folder.pipe(&object(json!({"sum": {}})).to_string(), "publish order - --major");
    let migration = json!({"schema": "order", "from": "1.0.0", "to": "2.0.0", "steps": []});
    folder.pipe(&migration.to_string(), "migrations add -");
    folder.fine("settings --policy order=forward");
    let policies = "\n[buckets.default.policies]\norder = \"none\" # For now.\n";
    folder.file("docschema.toml", folder.read("docschema.toml") + policies);
    folder.ends(1, "pull", "policy of order: none -> forward");
    assert_eq!(folder.value("migrations/default/order-1.0.0-to-2.0.0.json"), migration);
    assert!(folder.read("docschema.toml").ends_with(policies));
    folder.commit();
    folder.fine("pull");
    assert!(folder.read("docschema.toml").ends_with("order = \"forward\" # For now.\n"));
    folder.ends(0, "plan", "No changes");
}

#[test]
fn a_branch_that_gave_the_same_number_does_not_undo_the_other() {
    let folder = Folder::shop();
    let start = folder.read(ORDER);
    folder.add_field(ORDER, "mine");
    folder.fine("plan --write");
    let branch = folder.read(ORDER);
    folder.put(ORDER, start);
    folder.add_field(ORDER, "theirs");
    folder.fine("apply --yes");
    folder.add_field(ORDER, "later");
    folder.ends(0, "plan", "1.1.0 -> 1.2.0");

    folder.put(ORDER, branch);
    folder.ends(1, "apply --yes", "its file is behind");
    folder.fine("pull --keep");
    folder.ends(0, "plan", "`theirs` looks renamed to `mine`");
}

#[test]
fn init_uses_the_files_that_are_there_and_reports_one_that_differs() {
    let folder = Folder::new();
    folder.put("schemas/shop/order.json", order());
    folder.fine("init");
    folder.ends(0, "apply --yes --create", "Applied the plan to shop");

    let other = Folder::new();
    let mine = object(json!({"mine": {}})).to_string();
    other.put("schemas/order.json", &mine);
    let store = folder.0.path().join("docschema.db");
    other.ends(1, &format!("init --store {}", store.display()), "Left schemas/order.json");
    assert_eq!(other.read("schemas/order.json"), mine);
}
