//! Joins, with and without the database's indexes.

use docschema_api::JoinQuery;
use docschema_bucket::Progress;
use docschema_store::Expect;
use futures_util::FutureExt;
use serde_json::{Value, json};

use super::{
    AUTHORS, BOOKS, PUBLISHERS, credits, entry, imprints, items, key_of, keys_of, library, printed,
    text,
};
use crate::databases::{mongodb, on_every_store};
use crate::support::{Fixture, Folder, object, tagged};

on_every_store!(
    every_pattern_gives_what_sql_does,
    an_index_follows_writes,
    names_and_keys_stay_data,
    a_large_family_goes_on_over_pages,
    compact_documents_are_joined_and_guarded,
);

/// `parent child` for each row of a left outer join, in order.
fn sql_join(parents: &str, near: &str, link: &str, far: &str) -> Vec<String> {
    let sql = rusqlite::Connection::open_in_memory().unwrap();
    let numbered = |table: &str, format: &str, count: usize| {
        format!(
            "CREATE TABLE {table} AS WITH n(i) AS (SELECT 0 UNION SELECT i + 1 FROM n LIMIT {count}) SELECT printf('{format}', i) AS key FROM n;"
        )
    };
    let tables = [
        numbered("publisher", "p%d", PUBLISHERS),
        numbered("book", "b%02d", BOOKS),
        numbered("author", "a%d", AUTHORS),
    ];
    sql.execute_batch(
        &(tables.concat()
            + "CREATE TABLE imprint (publisher, book); CREATE TABLE credit (book, author);"),
    )
    .unwrap();
    for (table, pairs) in [("imprint", imprints()), ("credit", credits())] {
        for pair in pairs {
            sql.execute(&format!("INSERT INTO {table} VALUES (?1, ?2)"), pair).unwrap();
        }
    }
    let query = format!(
        "SELECT key || ' ' || coalesce({far}, '-') FROM {parents} LEFT OUTER JOIN {link} ON {near} = key ORDER BY 1"
    );
    sql.prepare(&query)
        .unwrap()
        .query_map([], |row| row.get(0))
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

/// The same from groups, going by the documents' own names.
fn pairs(groups: &[Value]) -> Vec<String> {
    let mut pairs = Vec::new();
    for group in groups {
        let children: Vec<_> =
            items(&group["children"]).map(|it| text(&it["document"]["name"])).collect();
        let children = if children.is_empty() { vec!["-".to_owned()] } else { children };
        pairs.extend(
            children.iter().map(|child| format!("{} {child}", text(&group["document"]["name"]))),
        );
    }
    pairs.sort();
    pairs
}

async fn paged(
    fixture: &Fixture,
    from: &str,
    to: &str,
    via: Option<&str>,
    limit: usize,
) -> (Vec<Value>, bool) {
    let (from, to, via) = (from.to_owned(), to.to_owned(), via.map(str::to_owned));
    let (mut query, mut groups) =
        (JoinQuery { from, to, via, limit: Some(limit), ..Default::default() }, Vec::new());
    loop {
        let page = fixture.bucket.join(query.clone(), &Progress::default()).await.unwrap();
        groups.extend(page.groups.unwrap().iter().map(|group| json!(group)));
        query.after = page.next;
        if query.after.is_none() {
            return (groups, page.scanned);
        }
    }
}

async fn every_pattern_gives_what_sql_does(folder: Folder) {
    let fixture = library(folder).await;
    for indexed in [false, true] {
        if indexed {
            let installed = fixture.folder.run("join --install --json").json();
            assert_eq!(
                items(&installed["indexes"]).filter(|it| it["installed"] == true).count(),
                7
            );
        }
        for (from, to, link, ways) in [
            ("publisher", "book", "imprint", &["book.publisher", "titles", "imprint"][..]),
            ("book", "publisher", "imprint", &["publisher", "publisher.titles", "imprint"]),
            ("book", "author", "credit", &["authors", "credit"]),
            ("author", "book", "credit", &["book.authors", "credit"]),
        ] {
            let expected = sql_join(from, from, link, to);
            for via in ways {
                let (groups, scanned) = paged(&fixture, from, to, Some(via), 7).await;
                assert_eq!(pairs(&groups), expected, "{from} {to} {via}");
                assert!(!(scanned && indexed), "{via}");
            }
        }
    }
    let folder = &fixture.folder;
    let expected = sql_join("publisher", "publisher", "imprint", "book");
    assert_eq!(pairs(&printed(folder, "join publisher catalogue")), expected);
    assert_eq!(pairs(&printed(folder, "join publisher book --via book")), expected);
    assert_eq!(printed(folder, "join book author --limit 2").len(), 2);

    let rows = printed(folder, "join book author --via credit --key b02 --rows");
    let rows: Vec<_> = rows
        .iter()
        .map(|it| json!([it["key"], it["id"], it["value"], it["doc"]["name"]]))
        .collect();
    let expected = json!([
        [["b02", 0], "b02", null, "b02"],
        [["b02", 1], "c-b02-a2", {"_id": "a2"}, "a2"],
        [["b02", 1], "c-b02-a4", {"_id": "a4"}, "a4"],
    ]);
    assert_eq!(json!(rows), expected);

    let server = folder.serve("");
    let child =
        server.get("join?from=book&to=credit&key=b01&far=true").body["groups"][0]["children"][0]
            .clone();
    assert_eq!(child["far"].as_object().unwrap().len(), 1);
    assert_eq!(child["far"]["author"][0]["document"]["name"], "a1");
    assert_eq!(server.get("join?from=book&to=credit&key=absent").status, 404);
    let ambiguous = server.get("join?from=publisher&to=book");
    assert!(text(&ambiguous.body["detail"]).contains("book.publisher"), "{}", ambiguous.text);

    assert!(!folder.run("join --uninstall").out.contains(": installed"));
    assert!(paged(&fixture, "author", "book", None, 100).await.1);
}

async fn compact_documents_are_joined_and_guarded(folder: Folder) {
    let fixture = library(folder).await;
    let (folder, expected) = (&fixture.folder, sql_join("author", "author", "credit", "book"));
    folder.run("join --install");
    let server = folder.serve("");
    for (schema, form) in [("book", "positional"), ("credit", "bytes"), ("author", "short-names")] {
        assert_eq!(folder.run(&format!("compact {schema} --as {form}")).status, 0);
        for via in ["authors", "credit"] {
            let (groups, scanned) = paged(&fixture, "author", "book", Some(via), 100).await;
            assert_eq!(
                (&pairs(&groups), scanned),
                (&expected, (schema, via) != ("book", "credit"))
            );
        }
    }
    let credit = |author: &str| tagged("credit", "1.0.0", json!({"book": "b00", "author": author}));
    assert_eq!(server.send("PUT docs/new", credit("gone")).status, 422);
    assert_eq!(
        server
            .send("POST save", json!({"documents": [{"key": "new", "document": credit("a7")}]}))
            .status,
        200
    );
    assert_eq!(server.send("DELETE docs/a7", "").status, 409);
    assert_eq!(server.send("DELETE docs/a7?force=true", "").status, 204);
    assert_eq!(folder.run("audit --json").json()["dangling"], 1);
}

fn children(folder: &Folder, line: &str) -> Vec<String> {
    items(&printed(folder, line)[0]["children"]).map(|child| text(&child["key"])).collect()
}

async fn an_index_follows_writes(folder: Folder) {
    let fixture = library(folder).await;
    fixture.bucket.install_join_indexes(&Progress::default()).await.unwrap();
    let twice = json!({"authors": ["a7", "a7", "gone"]});
    // Another schema's field of the same name is no reference.
    let stranger = entry("author", "a9", twice.clone());
    fixture
        .plant_all([entry("book", "new", twice.clone()), entry("book", "b01", twice), stranger])
        .await;
    assert_eq!(children(&fixture.folder, "join author book --key a7"), ["b01", "new"]);
    assert!(!children(&fixture.folder, "join author book --key a1").contains(&"b01".to_owned()));

    fixture.bucket.force_delete("new", Expect::Anything).await.unwrap();
    let orphaned = &printed(&fixture.folder, "join author book --key gone")[0];
    assert_eq!((&orphaned["document"], items(&orphaned["children"]).count()), (&Value::Null, 1));
    let outward = &printed(&fixture.folder, "join book author --key b01")[0];
    assert_eq!(outward["children"][2], json!({"key": "gone", "document": null}));
}

async fn names_and_keys_stay_data(folder: Folder) {
    let fixture = Fixture::on(folder).await;
    fixture.publish("tag", object(json!({}))).await;
    let names = ["it's \"odd\" \\ */ `x`\u{2028}", "a.b", "constructor", "0"];
    let mut properties: Value = names.iter().map(|name| (*name, key_of("tag"))).collect();
    properties["deep"] = json!({"type": "array", "items": object(json!({"grid": {"type": "array", "items": keys_of("tag")}}))});
    properties["map"] = json!({"additionalProperties": {"type": "integer", "x-references": "tag"}});
    fixture.publish("note", object(properties)).await;
    // Composed and decomposed, which CouchDB's usual collation takes for the same.
    let tags = ["$x'\"", "\u{e9}", "e\u{301}", "A", "a", "7"];
    let mut note: Value = names.into_iter().zip(tags).collect();
    (note["deep"], note["map"]) = (json!([{"grid": [["a"], []]}, 3]), json!({"k": 7}));
    let tag_documents = tags.map(|key| entry("tag", key, json!({})));
    fixture.plant_all(tag_documents.into_iter().chain([entry("note", "n", note)])).await;

    fixture.bucket.install_join_indexes(&Progress::default()).await.unwrap();
    for (field, tag) in names.into_iter().chain(["deep.grid", "map.*"]).zip(tags) {
        let (groups, _) = paged(&fixture, "tag", "note", Some(&format!("note.{field}")), 100).await;
        let with_child = groups.iter().filter(|group| group["children"] != json!([]));
        assert_eq!(
            with_child.map(|group| text(&group["key"])).collect::<Vec<_>>(),
            [tag],
            "{field}"
        );
    }
}

async fn a_large_family_goes_on_over_pages(folder: Folder) {
    let fixture = Fixture::on(folder).await;
    fixture.publish("box", object(json!({}))).await;
    fixture.publish("item", object(json!({"box": key_of("box")}))).await;
    let holder = |number| match number {
        0 => "x1",
        1 => "x3",
        _ => "x2",
    };
    let contents =
        (0..5020).map(|it| entry("item", format!("i{it:04}"), json!({"box": holder(it)})));
    fixture
        .plant_all(contents.chain(["x1", "x2", "x3"].map(|key| entry("box", key, json!({})))))
        .await;
    for _ in ["scanned", "indexed"] {
        let (groups, _) = paged(&fixture, "box", "item", None, 100).await;
        let sizes: Value = groups
            .iter()
            .map(|it| json!([it["key"], items(&it["children"]).count(), it["continued"]]))
            .collect();
        assert_eq!(
            sizes,
            json!([["x1", 1, null], ["x2", 4999, null], ["x2", 19, true], ["x3", 1, null]])
        );
        assert_eq!(groups[2]["children"][0]["key"], "i5001");
        fixture.bucket.install_join_indexes(&Progress::default()).await.unwrap();
    }
    let whole = printed(&fixture.folder, "join box item");
    assert_eq!(
        whole.iter().map(|it| items(&it["children"]).count()).collect::<Vec<_>>(),
        [1, 5018, 1]
    );
}

#[tokio::test]
async fn mongodb_ids_of_any_type_are_joined() {
    let fixture = Fixture::on(mongodb::shared().await.folder()).await;
    fixture.publish("box", object(json!({}))).await;
    fixture.publish("item", object(json!({"box": {"x-references": "box"}}))).await;
    let hex = "65a1b2c3d4e5f60718293a4b";
    let contents =
        [entry("item", "i1", json!({"box": 7})), entry("item", "i2", json!({"box": hex}))];
    fixture
        .plant_all(
            contents.into_iter().chain(["id(7)", hex].map(|key| entry("box", key, json!({})))),
        )
        .await;
    for _ in ["scanned", "indexed"] {
        let (groups, _) = paged(&fixture, "box", "item", None, 1).await;
        assert_eq!(
            groups.iter().map(|it| text(&it["children"][0]["key"])).collect::<Vec<_>>(),
            ["i1", "i2"]
        );
        fixture.bucket.install_join_indexes(&Progress::default()).await.unwrap();
    }
    assert_eq!(fixture.folder.run("audit").status, 0);
}

/// By scan, and then by an index that is built after one child is written and before the other.
async fn assert_number_is_joined(key: &str, held: Value) {
    let fixture = Fixture::new().await;
    fixture.publish("box", object(json!({}))).await;
    let reference = json!({"type": "integer", "x-references": "box"});
    fixture.publish("item", object(json!({"box": reference}))).await;
    let item = |name: &str| entry("item", name, json!({"box": held}));
    fixture.plant_all([entry("box", key, json!({})), item("early")]).await;
    let line = format!("join box item --key {key}");
    assert_eq!(children(&fixture.folder, &line), ["early"]);

    fixture.bucket.install_join_indexes(&Progress::default()).await.unwrap();
    fixture.plant_all([item("late")]).await;
    assert_eq!(children(&fixture.folder, &line), ["early", "late"]);
}

on_every_store!(long_integers_keep_their_digits);

/// Neighbours that a double cannot tell apart, held as numbers and as text.
async fn long_integers_keep_their_digits(folder: Folder) {
    let fixture = Fixture::on(folder).await;
    fixture.publish("box", object(json!({}))).await;
    fixture.publish("item", object(json!({"box": {"x-references": "box"}}))).await;
    let starts = [1 << 53, -(1 << 60), i128::from(u64::MAX), 10i128.pow(25) + 7];
    let keys = starts.into_iter().flat_map(|start| (start..start + 3).map(|it| it.to_string()));
    let mut expected = Vec::new();
    for key in keys {
        let held = [("n", key.parse().unwrap()), ("t", json!(key))];
        let items =
            held.map(|(kind, it)| entry("item", format!("{kind}{key}"), json!({"box": it})));
        expected.extend(items.iter().map(|(child, _)| (key.clone(), child.clone())));
        fixture.plant_all(items.into_iter().chain([entry("box", key, json!({}))])).await;
    }
    expected.sort();
    for _ in ["scanned", "indexed"] {
        assert_eq!(families(&paged(&fixture, "box", "item", None, 5).await.0), expected);
        let guarded =
            fixture.bucket.delete("9007199254740993", Expect::Anything, &Progress::default()).await;
        assert!(guarded.unwrap_err().to_string().contains("n9007199254740993"));
        fixture.bucket.install_join_indexes(&Progress::default()).await.unwrap();
    }
}

/// The key of each child, after its parent's.
fn families(groups: &[Value]) -> Vec<(String, String)> {
    let family = |group: &Value| -> Vec<_> {
        items(&group["children"]).map(|it| (text(&group["key"]), text(&it["key"]))).collect()
    };
    groups.iter().flat_map(family).collect()
}

#[tokio::test]
async fn mongodb_ids_that_look_alike_do_not_share_children() {
    let fixture = Fixture::on(mongodb::shared().await.folder()).await;
    fixture.publish("box", object(json!({}))).await;
    fixture.publish("item", object(json!({"box": {"x-references": "box"}}))).await;
    // Written first, since the key 42 would otherwise find the other.
    fixture.plant_all([entry("box", "42", json!({}))]).await;
    let items = [entry("item", "i", json!({"box": "42"})), entry("item", "j", json!({"box": 7}))];
    let boxes = ["id(42)", "id(7)"].map(|key| entry("box", key, json!({})));
    fixture.plant_all(items.into_iter().chain(boxes)).await;
    for _ in ["scanned", "indexed"] {
        for limit in [1, 100] {
            let groups = paged(&fixture, "box", "item", None, limit).await.0;
            assert_eq!(
                json!([groups.len(), families(&groups)]),
                json!([3, [["id(7)", "j"], ["42", "i"]]])
            );
        }
        fixture.bucket.install_join_indexes(&Progress::default()).await.unwrap();
    }
    fixture.bucket.delete("id(42)", Expect::Anything, &Progress::default()).await.unwrap();
}

#[tokio::test]
async fn an_embedded_index_misses_nothing_that_is_written_while_it_is_built() {
    let fixture = Fixture::new().await;
    fixture.publish("box", object(json!({}))).await;
    fixture.publish("item", object(json!({"box": key_of("box")}))).await;
    let early =
        |number| entry("item", format!("e{number}"), json!({"box": format!("b{}", number % 5000)}));
    fixture.plant_all((0..25_000).map(early)).await;
    let progress = Progress::default();
    let mut build = std::pin::pin!(fixture.bucket.install_join_indexes(&progress));
    let mut late = 0;
    while (&mut build).now_or_never().is_none() {
        fixture.plant_all([entry("item", format!("l{late}"), json!({"box": "b999"}))]).await;
        late += 1;
    }
    assert!(fixture.bucket.relations().await.unwrap().indexes[0].installed);
    let groups = printed(&fixture.folder, "join box item --key b999");
    assert_eq!(families(&groups).len(), 5 + late);
}

#[tokio::test]
async fn an_integer_with_a_zero_fraction_is_a_key() {
    assert_number_is_joined("70", json!(70.0)).await;
}

#[tokio::test]
async fn an_integer_with_an_exponent_is_a_key() {
    for (key, held) in [("7", "7e0"), ("15000000000", "1.5E10"), ("7", "700e-2")] {
        assert_number_is_joined(key, held.parse().unwrap()).await;
    }
}

#[tokio::test]
async fn a_key_of_another_schema_is_named_as_such() {
    let fixture = library(Folder::new()).await;
    let ran = fixture.folder.run("join book credit --key a1");
    assert_eq!(ran.status, 2);
    assert!(ran.error.contains(r#""a1" has the schema author, not book"#), "{}", ran.error);
}

#[tokio::test]
async fn via_names_a_map_by_its_field() {
    let fixture = Fixture::new().await;
    fixture.publish("author", object(json!({}))).await;
    let roles = json!({"additionalProperties": key_of("author")});
    fixture.publish("book", object(json!({"editor": key_of("author"), "roles": roles}))).await;
    let book = entry("book", "b", json!({"roles": {"cover": "a"}}));
    fixture.plant_all([entry("author", "a", json!({})), book]).await;
    for via in ["roles", "roles.*", "/roles/*", "book.roles"] {
        assert_eq!(children(&fixture.folder, &format!("join author book --via {via}")), ["b"]);
    }
}
