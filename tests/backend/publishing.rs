//! The publishing rule, against a real store.

mod gate;

use docschema_bucket::{Draft, Error, Progress, Publish};
use docschema_core::compat::{Bump, Policy};
use docschema_core::evolution::{Decision, DraftError, Standing};
use docschema_core::schema::Schema;
use docschema_core::set::Settings;
use docschema_store::Expect;
use serde_json::{Value, json};

use crate::databases::couchdb;
use crate::support::{Fixture, object, tagged};

fn field(name: &str, kind: &str) -> Value {
    object(json!({name: {"type": kind}}))
}

fn titled(title: &str, mut schema: Value) -> Value {
    schema["title"] = title.into();
    schema
}

async fn with_policy(policy: Policy, first: Value) -> Fixture {
    let fixture = Fixture::new().await;
    fixture.publish("a", first).await;
    let settings = Settings { policies: [("a".to_owned(), policy)].into(), ..Settings::default() };
    fixture.bucket.put_settings(&settings, Expect::Anything).await.unwrap();
    fixture
}

#[tokio::test]
async fn versions_are_computed_and_a_title_can_only_raise_them() {
    let fixture = Fixture::new().await;
    assert_eq!(fixture.publish("b", titled("b | 0.3.1", json!({}))).await, "0.3.1");
    assert_eq!(fixture.publish("a", object(json!({}))).await, "1.0.0");
    let described = json!({"type": "object", "description": "d", "title": "a | 1.0.0"});
    assert_eq!(fixture.publish("a", described).await, "1.0.1");
    assert_eq!(fixture.publish("a", titled("a | 1.0.2", field("x", "string"))).await, "1.1.0");
    assert_eq!(fixture.publish("a", titled("a | 1.7.0", field("y", "string"))).await, "1.7.0");
    assert_eq!(fixture.publish("a", titled("a | 5.0.0", field("z", "string"))).await, "1.8.0");

    let before = fixture.keys("").await;
    let again = fixture.attempt("a", field("z", "string"), true).await.unwrap();
    assert_eq!(
        (again.report.decision, again.version.into()),
        (Decision::Unchanged, "1.8.0".to_owned())
    );
    assert_eq!(fixture.keys("").await, before);
}

#[tokio::test]
async fn a_break_is_refused_whatever_its_title_says() {
    let fixture = with_policy(Policy::Both, json!({"required": ["msg"]})).await;
    for title in ["a | 1.0.1", "a | 2.0.0"] {
        let review = fixture.refusal("a", json!({"title": title, "required": ["text"]})).await;
        assert_eq!((review.report.bump, review.version.major), (Bump::Major, 2));
    }
    let major =
        fixture.attempt("a", json!({"title": "a | 1.0.1", "required": ["text"]}), true).await;
    assert_eq!(major.unwrap().version.to_string(), "2.0.0");
}

#[tokio::test]
async fn the_policy_holds_against_every_version_of_the_major() {
    let city = |kind: &str| object(json!({"name": {"type": "string"}, "city": {"type": kind}}));
    let fixture = with_policy(Policy::Both, city("string")).await;
    assert_eq!(fixture.publish("a", field("name", "string")).await, "1.1.0");
    let review = fixture.refusal("a", city("integer")).await;
    assert_eq!(review.earlier[0].version.to_string(), "1.0.0");
    assert!(review.reasons[0].contains("a 1.0.0"), "{:?}", review.reasons);

    fixture.attempt("a", field("other", "string"), true).await.unwrap();
    assert_eq!(fixture.publish("a", field("city", "integer")).await, "2.1.0");
}

#[tokio::test]
async fn each_policy_guards_its_own_direction() {
    let limit = |most: u32| object(json!({"n": {"maximum": most}}));
    for (policy, passes) in [
        (Policy::Both, [false, false]),
        (Policy::Backward, [true, false]),
        (Policy::Forward, [false, true]),
        (Policy::None, [true, true]),
    ] {
        for (most, expected) in [20, 5].into_iter().zip(passes) {
            let fixture = with_policy(policy, limit(10)).await;
            fixture.plant("k", tagged("a", "1.0.0", json!({"n": 8}))).await;
            let outcome = fixture.attempt("a", limit(most), false).await;
            assert_eq!(outcome.is_ok(), expected, "{policy:?} to {most}");
        }
    }
}

#[tokio::test]
async fn only_documents_that_are_valid_today_block() {
    let fixture = with_policy(Policy::Both, field("n", "string")).await;
    fixture.attempt("a", field("n", "integer"), true).await.unwrap();
    let settings = json!({"kind_field": "type", "kinds": {"thing": "a"}});
    let settings = serde_json::from_value(settings).unwrap();
    fixture.bucket.put_settings(&settings, Expect::Anything).await.unwrap();
    fixture.plant("earlier", tagged("a", "1.0.0", json!({"n": "x"}))).await;
    fixture.plant("drifted", tagged("a", "2.0.0", json!({"n": "x"}))).await;
    fixture.plant("unknown", tagged("a", "7.0.0", json!({"n": "x"}))).await;
    fixture.plant("another", tagged("b", "1.0.0", json!({"bin": "top"}))).await;
    fixture.plant("mapped", json!({"type": "thing", "bin": "top"})).await;

    let draft = object(json!({"n": {"type": "integer"}, "bin": {"type": "integer"}}));
    let review = fixture.refusal("a", draft.clone()).await;
    let impact = review.impact.unwrap();
    assert_eq!(
        [impact.scanned, impact.affected, impact.drifted, impact.earlier_major],
        [4, 1, 2, 1]
    );
    assert_eq!(
        (&*impact.examples[0].key, impact.examples[0].standing),
        ("mapped", Standing::Affected)
    );
    assert!(review.reasons[0].starts_with("1 stored a document "), "{:?}", review.reasons);

    fixture.bucket.force_delete("mapped", Expect::Anything).await.unwrap();
    assert_eq!(fixture.publish("a", draft).await, "2.1.0");
}

#[tokio::test]
async fn a_shared_schema_moves_those_that_refer_to_it() {
    let fixture = Fixture::new().await;
    let address = |mut schema: Value| {
        schema["$id"] = "https://example.com/postal".into();
        schema["$defs"] = json!({"zip": {"type": "string"}});
        schema
    };
    fixture.publish("address", address(object(json!({})))).await;
    fixture
        .publish("person", object(json!({"home": {"$ref": "https://example.com/postal"}})))
        .await;
    fixture.publish("team", object(json!({"lead": {"$ref": "person"}}))).await;
    fixture.publish("parcel", object(json!({"zip": {"$ref": "address#/$defs/zip"}}))).await;
    fixture.publish("apart", object(json!({}))).await;
    let team = |version| tagged("team", version, json!({"lead": {"home": {"floor": "top"}}}));
    fixture.plant("t", team("1.0.0")).await;

    let draft = address(field("floor", "integer"));
    let review = fixture.refusal("address", draft.clone()).await;
    assert!(review.reasons[0].starts_with("1 stored team document"), "{:?}", review.reasons);
    let dangling =
        fixture.attempt("address", json!({"$id": "https://example.com/postal"}), true).await;
    assert!(
        matches!(dangling, Err(Error::Draft(DraftError::Dependent { name, .. })) if name == "parcel")
    );

    let report = fixture.attempt("address", draft, true).await.unwrap().report;
    let versions: Vec<_> = report.all().map(|each| each.version.title(&each.name)).collect();
    assert_eq!(versions, ["address | 2.0.0", "person | 1.1.0", "team | 2.0.0", "parcel | 1.0.1"]);
    let put = async |text: Value| {
        fixture.bucket.put("t", text.to_string().into(), Expect::Anything).await
    };
    assert!(put(team("1.0.0")).await.is_ok());
    assert!(matches!(put(team("2.0.0")).await, Err(Error::Invalid { .. })));
}

#[tokio::test]
async fn publishers_of_different_schemas_all_succeed() {
    let fixture = Fixture::new().await;
    let names: Vec<_> = (0..12).map(|number| format!("s{number}")).collect();
    futures_util::future::join_all(names.iter().map(|name| fixture.publish(name, json!({})))).await;
    assert_eq!(fixture.stored("docSchemas").await.as_object().unwrap().len(), 12);
    for number in 1..12 {
        let state = fixture.stored(&format!("docSchemas{number:04}")).await;
        assert_eq!(state.as_object().unwrap().len(), number);
    }
    assert_eq!(fixture.keys("docSchemas0").await.len(), 11);
}

#[tokio::test]
async fn a_message_that_the_database_refuses_is_reported_as_lost() {
    let fixture = Fixture::on(couchdb::shared().await.folder()).await;
    let draft = Draft { name: "a".to_owned(), schema: Schema::new(json!({})), major: false };
    let request = Publish { draft, base: None, message: Some("x".repeat(8_000_001)) };
    let published = fixture.bucket.publish(&request, &Progress::default()).await.unwrap();
    let warning = published.warning.unwrap();
    assert!(warning.contains("message were lost") && warning.contains("too_large"), "{warning}");
}
