use docschema_core::migrate::{Op, Step};
use docschema_core::schema::Schema;
use docschema_web_model::draft::{Origin, SavedDraft};
use docschema_web_model::edit::Edit;
use docschema_web_model::kind::Kind;
use docschema_web_model::merge::Side;
use docschema_web_model::outline::{Role, outline};
use docschema_web_model::steps::Planned;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

struct Draft {
    original: String,
    text: String,
    origin: Origin,
}

impl Draft {
    fn new(schema: Value) -> Self {
        let text = format!("{schema:#}");
        Self { original: text.clone(), text, origin: Origin::default() }
    }

    /// Makes an edit, unless it is refused.
    fn edit(&mut self, at: &str, edit: Edit) -> &mut Self {
        if let Ok(edited) = self.origin.edit(&self.original, &self.text, at, &edit) {
            self.text = edited.text;
        }
        self
    }

    fn rename(&mut self, field: &str, name: &str) -> &mut Self {
        self.edit(&format!("/properties/{field}"), Edit::Rename(name.into()))
    }

    fn schema(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }

    fn steps(&self) -> Vec<Step> {
        let [old, new] =
            [&self.original, &self.text].map(|it| Schema::parse(it.as_bytes()).unwrap());
        self.origin.renames.propose(&old, &new).unwrap().steps
    }
}

fn closed(properties: Value) -> Value {
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}

fn rename(path: &str, name: &str) -> Step {
    Step::towards(Op::Rename, path, name)
}

#[test]
fn passing_through_every_type_and_back_leaves_every_byte() {
    let fields = [
        closed(json!({"zip": {"maximum": 1.50}})),
        json!({"type": ["string", "integer"], "enum": ["a", 1]}),
    ];
    for field in fields {
        let (own, mut draft) = (Kind::of(&field), Draft::new(closed(json!({"to": field}))));
        for kind in Kind::CHOICES {
            draft.edit("/properties/to", Edit::Retype(kind));
            assert_eq!(Kind::of(&draft.schema()["properties"]["to"]), kind);
        }
        draft.edit("/properties/to", Edit::Retype(own));
        assert_eq!(draft.text, draft.original);
    }
}

#[test]
fn the_old_type_waits_through_a_new_name_and_description() {
    let mut draft = Draft::new(closed(json!({"to": closed(json!({"zip": {}}))})));
    draft.edit("/properties/to", Edit::Retype(Kind::Text)).rename("to", "from");
    draft.edit("/properties/from", Edit::Set("description", Some("d".into())));
    draft.edit("/properties/from", Edit::Retype(Kind::Object));
    let mut expected = closed(json!({"zip": {}}));
    expected["description"] = "d".into();
    assert_eq!(draft.schema(), closed(json!({"from": expected})));
}

#[test]
fn unticking_a_switch_brings_back_the_schema_it_replaced() {
    let mut draft = Draft::new(json!({"additionalProperties": {"type": "integer"}, "title": "T"}));
    draft.edit("", Edit::Set("additionalProperties", Some(false.into())));
    assert_eq!(draft.schema()["additionalProperties"], false);
    draft.edit("", Edit::Set("additionalProperties", None));
    assert_eq!(draft.text, draft.original);
}

#[test]
fn fields_that_look_alike_are_renamed_as_they_were_in_the_tree() {
    let number = json!({"type": "integer"});
    let mut draft = Draft::new(closed(json!({"a": number, "b": number, "c": number})));
    draft.rename("a", "t").rename("b", "y").rename("t", "x").edit("/properties/c", Edit::Remove);
    draft.edit("/properties/y", Edit::Retype(Kind::Text));
    let rest = [Step::towards(Op::Convert, "/y", "string"), Step::new(Op::Remove, "/c")];
    assert_eq!(draft.steps(), [[rename("/a", "x"), rename("/b", "y")], rest].concat());
}

#[test]
fn a_field_of_a_definition_is_renamed_wherever_that_is_used() {
    let place = json!({"$ref": "#/$defs/place"});
    let mut schema = closed(json!({"home": place, "stops": {"items": place}}));
    schema["$defs"]["place"] = closed(json!({"a": {}, "b": {}}));
    let mut draft = Draft::new(schema);
    draft.edit("/$defs/place/properties/a", Edit::Rename("x".into()));
    assert_eq!(draft.steps(), [rename("/home/a", "x"), rename("/stops/*/a", "x")]);
}

#[test]
fn a_name_that_another_variant_keeps_is_not_renamed_for_all() {
    let variant = |tag: &str| closed(json!({"by": {"const": tag}, "a": {}}));
    let mut draft = Draft::new(json!({"oneOf": [variant("cash"), variant("card")]}));
    draft.edit("/oneOf/0/properties/a", Edit::Rename("x".into()));
    assert!(!draft.steps().contains(&rename("/a", "x")));
}

#[test]
fn written_steps_stay_while_proposed_ones_come_and_go() {
    let [a, b, c, own] = ["/a", "/b", "/c", "/own"].map(|path| Step::new(Op::Remove, path));
    let mut planned = Planned::default();
    planned.follow(vec![a.clone(), b.clone()]);
    planned.steps = Some(vec![a.clone(), own.clone()]);
    planned.follow(vec![b, c.clone()]);
    assert_eq!(planned.steps, Some(vec![c, own]));
}

#[test]
fn a_draft_with_only_a_text_and_a_base_opens() {
    let saved: SavedDraft = serde_json::from_str(r#"{"base": "1.0.2", "text": "{}"}"#).unwrap();
    assert_eq!(saved.origin, Origin::new("1.0.2".parse().ok()));
}

/// The document in which each field holds its own description.
fn described(schema: &Value) -> Value {
    match schema["properties"].as_object() {
        Some(fields) => {
            fields.iter().map(|(name, field)| (name.clone(), described(field))).collect()
        }
        None => schema["description"].clone(),
    }
}

fn run(document: &mut Value, step: &Step) {
    let (object, name) = step.path.rsplit_once('/').unwrap();
    let value = document.pointer_mut(object).unwrap().as_object_mut().unwrap().remove(name);
    let Some(to) = &step.to else { return };
    let to = if step.op == Op::Rename { format!("{object}/{to}") } else { to.clone() };
    let place = to.split('/').skip(1).fold(document, |place, name| &mut place[name]);
    assert!(place.is_null(), "{step:?} overwrites a value");
    *place = value.unwrap();
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn after_any_renames_and_moves_each_value_ends_in_its_field(
        edits in prop::collection::vec((any::<Index>(), any::<Option<Index>>(), "[a-e]"), 1..7),
    ) {
        let leaf = |name: &str| json!({"type": "string", "description": name});
        let inner = closed(json!({"a": leaf("3"), "b": leaf("4")}));
        let schema = closed(json!({"a": leaf("1"), "b": leaf("2"), "c": inner, "d": closed(json!({"a": leaf("5")}))}));
        let (mut document, mut draft) = (described(&schema), Draft::new(schema));
        for (field, object, name) in edits {
            let rows = outline(&draft.schema());
            let fields: Vec<_> = rows.iter().filter(|it| it.role != Role::Root).collect();
            let objects: Vec<_> = rows.iter().filter(|it| it.kind == Kind::Object).collect();
            let edit = object.map_or(Edit::Rename(name), |it| Edit::MoveInto(it.get(&objects).pointer.clone()));
            draft.edit(&field.get(&fields).pointer, edit);
        }
        draft.steps().iter().for_each(|step| run(&mut document, step));
        prop_assert_eq!(document, described(&draft.schema()));
    }
}

#[test]
fn their_changes_follow_a_field_that_i_renamed() {
    let with = |properties| json!({"type": "object", "properties": properties});
    let base = with(json!({"city": {"type": "string"}, "zip": {}}));
    let mut draft = Draft::new(base.clone());
    let mine = draft.rename("city", "town").schema();
    let merged = |theirs| {
        let merged = draft.origin.renames.merge([&base, &mine, &with(theirs)], &|_| Side::Mine);
        (merged.value["properties"].to_string(), merged.conflicts.len())
    };
    let bounded = merged(json!({"city": {"type": "string", "maxLength": 9}, "zip": {}}));
    assert_eq!(bounded, (r#"{"town":{"type":"string","maxLength":9},"zip":{}}"#.into(), 0));
    let taken = merged(json!({"city": {"type": "string"}, "zip": {}, "town": {"type": "number"}}));
    assert_eq!(taken.1, 1);
}
