//! References from one bucket to another.

use serde_json::{Value, json};

use super::{items, key_of, keys_of, printed};
use crate::databases::on_every_store;
use crate::support::{Fixture, Folder, object};

on_every_store!(references_are_inferred_audited_joined_and_guarded_across_buckets);

async fn beside(folder: &Folder, name: &str) -> Fixture {
    Fixture::on(Folder::on(folder.location(), name.to_owned())).await
}

async fn references_are_inferred_audited_joined_and_guarded_across_buckets(folder: Folder) {
    let [users_name, orders_name] =
        ["users", "orders"].map(|it| format!("{}-{it}", folder.bucket()));
    let (users, orders) = (beside(&folder, &users_name).await, beside(&folder, &orders_name).await);
    users.plant_all((1..=5).map(|n| (format!("u{n}"), json!({"name": format!("User {n}")})))).await;
    let order = |n| (format!("o{n}"), json!({"userId": format!("u{}", 1 + n % 4), "total": n}));
    orders.plant_all((1..=8).map(order)).await;

    assert_eq!(orders.folder.run("adopt").status, 0);
    let schema = orders.folder.run(&format!("show {orders_name}")).json();
    assert_eq!(schema["properties"]["userId"]["x-references"], users_name);
    let (of_users, of_orders) = (users.folder.serve(""), orders.folder.serve(""));
    // The target needs no schema.
    let refused = of_users.send("DELETE docs/u2", "");
    assert_eq!(refused.status, 409);
    assert!(refused.text.contains(&format!("o1 in {orders_name}")), "{}", refused.text);
    assert_eq!(of_users.get("relations").body["joins"][0]["from"], users_name);
    let misspelt = users.folder.run(&format!("join {users_name} odrers")).error;
    assert!(misspelt.contains(&format!("can be joined with {orders_name}")), "{misspelt}");
    assert_eq!(users.folder.run("adopt").status, 0);

    let put = |user: &str| of_orders.send("PUT docs/new", json!({"userId": user, "total": 1}));
    assert_eq!(put("o1").body["issues"][0]["keyword"], "x-references");
    assert_eq!(put("u1").status, 201);
    let found = of_orders
        .send("POST find", json!({"schema": orders_name, "keys": ["o1"], "include": ["userId"]}));
    assert_eq!(found.body["documents"][0]["included"]["userId"][0]["document"]["name"], "User 2");

    for install in [false, true] {
        if install {
            assert_eq!(orders.folder.run("join --install").status, 0);
        }
        for asked in [&users.folder, &orders.folder] {
            let families = printed(asked, &format!("join {users_name} {orders_name}"));
            let sizes: Vec<_> = families.iter().map(|it| items(&it["children"]).count()).collect();
            assert_eq!(sizes, [3, 2, 2, 2, 0]);
            let back = printed(asked, &format!("join {orders_name} {users_name} --key o1"));
            assert_eq!(back[0]["children"][0]["document"]["name"], "User 2");
        }
        assert_eq!(of_users.send("DELETE docs/u2", "").status, 409);
    }
    let page = of_users.get(&format!("join?from={users_name}&to={orders_name}")).body;
    assert_eq!(json!([page["bucket"], page["scanned"]]), json!([orders_name, false]));
    let relations = of_users.get("relations").body;
    assert_eq!(relations["joins"][0]["to"], orders_name);
    assert_eq!(relations["references"], of_orders.get("relations").body["references"]);
    assert_eq!(relations["references"][0]["target_bucket"], users_name);

    assert_eq!(of_users.send("DELETE docs/u5", "").status, 204);
    assert_eq!(orders.folder.run("audit").status, 0);
    assert_eq!(of_users.send("DELETE docs/u2?force=true", "").status, 204);
    let audit = orders.folder.run("audit --json");
    assert_eq!(
        json!([audit.status, audit.json()["references"], audit.json()["dangling"]]),
        json!([1, 9, 2])
    );
}

#[tokio::test]
async fn a_reference_may_name_one_schema_of_another_bucket() {
    let folder = Folder::new();
    let (people, teams) = (beside(&folder, "people").await, beside(&folder, "teams").await);
    for name in ["admin", "guest"] {
        people.publish(name, json!({"type": "object"})).await;
        people.plant(name, json!({"docSchema": name})).await;
    }
    for (target, cause) in [("peeple/admin", "no such bucket"), ("people/root", "no such schema")] {
        let error = teams.attempt("teams", object(json!({"lead": key_of(target)})), false).await;
        assert!(error.unwrap_err().to_string().contains(cause));
    }
    let fields = json!({"lead": key_of("people/admin"), "members": keys_of("people")});
    teams.publish("teams", object(fields)).await;
    teams.plant("good", json!({"lead": "admin", "members": ["admin", "guest"]})).await;
    teams.plant("bad", json!({"lead": "guest"})).await;

    let broken = &teams.folder.run("audit --json").json()["broken"];
    let message = "\"guest\" has the schema people/guest, not people/admin";
    assert_eq!(json!([broken[0]["examples"][0]["message"], broken[1]]), json!([message, null]));
    let led = printed(&people.folder, "join admin teams --via lead");
    assert_eq!(json!([led.len(), led[0]["children"][0]["key"]]), json!([1, "good"]));

    let types = teams.folder.run("types").out;
    assert!(
        types.contains("lead: { schema: \"people/admin\"; many: false; document: Admin }"),
        "{types}"
    );
    assert!(types.contains("many: true; document: Admin | Guest }"), "{types}");
}

#[tokio::test]
async fn a_reference_shows_a_token_nothing_of_a_bucket_that_it_may_not_read() {
    let folder = Folder::new();
    let (users, orders) = (beside(&folder, "users").await, beside(&folder, "orders").await);
    users.plant("u1", json!({"name": "hidden name"})).await;
    orders.publish("orders", object(json!({"userId": key_of("users")}))).await;
    orders.plant("hidden-key", json!({"userId": "u1"})).await;
    let [clerk, keeper] = ["orders", "users"].map(|bucket| {
        let line = format!("token {bucket} --tokens tokens.json --grant {bucket}=publish");
        format!("Bearer {}", folder.run(&line).out.trim())
    });
    let server = folder.serve("--tokens tokens.json --log off");
    let find = json!({"schema": "orders", "include": ["userId"]});
    let other = json!({"schema": object(json!({"by": key_of("orders")}))});
    for (token, route, body, status) in [
        (&clerk, "GET orders/join?from=orders&to=users", Value::Null, 403),
        (&clerk, "GET orders/join?from=users&to=orders", Value::Null, 403),
        (&clerk, "POST orders/find", find, 403),
        (&clerk, "PUT orders/docs/o2", json!({"userId": "u1"}), 201),
        (&clerk, "PUT orders/docs/o3", json!({"userId": "u2"}), 422),
        (&keeper, "GET users/join?from=users&to=orders", Value::Null, 403),
        (&keeper, "DELETE users/docs/u1", Value::Null, 409),
        (&keeper, "POST users/schemas/note", other, 422),
    ] {
        let (route, body) = (
            route.replace(' ', " /api/buckets/"),
            if body.is_null() { String::new() } else { body.to_string() },
        );
        let answer = server.ask(&route, &[("authorization", token)], body);
        assert_eq!(answer.status, status, "{route}: {}", answer.text);
        assert!(!answer.text.contains("hidden"), "{route}: {}", answer.text);
    }
    let audit = server.finish(server.ask("POST /api/audit", &[("authorization", &clerk)], ""));
    assert_eq!(Vec::from_iter(audit["buckets"].as_object().unwrap().keys()), ["orders"]);
}
