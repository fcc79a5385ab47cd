//! Advice follows the measured fan-out.

use serde_json::{Value, json};

use super::{entry, items, key_of, keys_of, text};
use crate::support::{Fixture, object};

#[tokio::test]
async fn each_relation_gets_the_pattern_that_its_figures_call_for() {
    let fixture = Fixture::new().await;
    let lines = json!({"type": "array", "items": {"type": "object"}});
    for (name, properties) in [
        ("user", json!({"phones": lines, "visits": lines})),
        ("address", json!({"user": key_of("user")})),
        ("event", json!({"user": key_of("user")})),
        ("group", json!({"admins": keys_of("user"), "events": keys_of("event")})),
        ("member", json!({"group": key_of("group"), "user": key_of("user")})),
    ] {
        fixture.publish(name, object(properties)).await;
    }
    let events: Vec<_> = (0..1500).map(|number| format!("e{number}")).collect();
    let member = |(group, user)| {
        entry("member", format!("{group}{user}"), json!({"group": group, "user": user}))
    };
    let few = [
        entry("user", "u1", json!({"phones": [{}, {}], "visits": vec![json!({}); 500]})),
        entry("user", "u2", json!({})),
        entry("address", "a1", json!({"user": "u1"})),
        entry("group", "g1", json!({"admins": ["u1"], "events": events})),
        entry("group", "g2", json!({})),
    ];
    let many = events.iter().map(|key| entry("event", key, json!({"user": "u2"})));
    fixture
        .plant_all(
            few.into_iter()
                .chain(many)
                .chain([("g1", "u1"), ("g1", "u2"), ("g2", "u1")].map(member)),
        )
        .await;

    let advice = fixture.folder.run("advise --json").json();
    let verdicts: Value =
        items(&advice).map(|it| (text(&it["relation"]), it["suggested"].clone())).collect();
    let expected = json!({
        "address.user": "embedded",
        "event.user": "related",
        "group.admins[]": "key_list",
        "group.events[]": "related",
        "member": "key_list",
        "user.phones": "embedded",
        "user.visits": "related",
    });
    assert_eq!(verdicts, expected);
    assert_eq!(
        advice[1]["figures"]["event per user"],
        json!({"count": 2, "total": 1500, "max": 1500})
    );
    assert_eq!(fixture.folder.serve("").send("POST advice", "").body, advice);
}

#[tokio::test]
async fn dangling_references_do_not_lift_a_mean_above_the_most() {
    let fixture = Fixture::new().await;
    fixture.publish("user", object(json!({}))).await;
    fixture.publish("event", object(json!({"user": key_of("user")}))).await;
    let events =
        ["u1", "gone", "lost"].map(|key| entry("event", format!("e-{key}"), json!({"user": key})));
    fixture.plant_all(events.into_iter().chain([entry("user", "u1", json!({}))])).await;

    let advice = fixture.folder.run("advise --json").json();
    assert_eq!(advice[0]["figures"]["event per user"], json!({"count": 3, "total": 3, "max": 1}));
}
