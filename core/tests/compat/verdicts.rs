//! Verdicts and witnesses for changes that other tools get wrong.

use docschema_core::compat::Verdict::{No, Yes};
use docschema_core::compat::{self, Bump, Policy, Rule, Verdict};
use docschema_core::schema::{Options, Schema};
use serde_json::{Value, json};

use crate::{check, check_with};

/// Strict `old_in_new` and `new_in_old`.
fn strict(old: Value, new: Value) -> [Verdict; 2] {
    let report = check(old, new);
    [report.old_in_new.verdict, report.new_in_old.verdict]
}

fn witness(old: Value, new: Value) -> Value {
    check(old, new).old_in_new.witness.unwrap()
}

#[test]
fn an_optional_field_breaks_only_documents_with_undeclared_fields() {
    let report = check(
        json!({"type": "object", "properties": {"sku": {"type": "string"}}}),
        json!({"type": "object", "properties": {"sku": {"type": "string"}, "bin": {"type": "integer"}}}),
    );
    assert_eq!((report.old_in_new.verdict, report.old_in_new.declared), (No, Yes));
    assert_eq!(report.old_in_new.witness, Some(json!({"bin": "example"})));
    assert_eq!((report.new_in_old.verdict, report.bump), (Yes, Bump::Minor));
}

#[test]
fn witnesses_are_the_smallest_that_show_the_break() {
    let strings = json!({"type": "array", "items": {"type": "string"}});
    let unique = json!({"type": "array", "items": {"type": "string"}, "uniqueItems": true});
    assert_eq!(witness(strings, unique), json!(["example", "example"]));
    let multiples = |of: u8| json!({"type": "integer", "multipleOf": of});
    assert_eq!(witness(multiples(5), multiples(10)), json!(5));
    assert_eq!(witness(json!({"enum": [1, 2, 3]}), json!({"enum": [1, 2]})), json!(3));
    assert_eq!(
        witness(json!({"type": ["string", "null"]}), json!({"type": "string"})),
        json!(null)
    );
}

#[test]
fn witnesses_use_the_examples_and_defaults_of_the_schema() {
    let schema = |required: &[&str]| {
        json!({"type": "object", "required": required, "properties": {
            "city": {"type": "string", "examples": ["Lisbon"]},
            "floor": {"type": "integer", "default": 3},
            "mail": {"type": "string", "format": "email"},
        }})
    };
    assert_eq!(
        witness(schema(&["city", "floor", "mail"]), schema(&["zip"])),
        json!({"city": "Lisbon", "floor": 3, "mail": "name@example.com"})
    );
}

#[test]
fn recursion_through_the_root_terminates() {
    let tree = |most: u8| {
        json!({"type": "object", "properties": {
            "label": {"type": "string", "maxLength": most},
            "children": {"type": "array", "items": {"$ref": "#"}},
        }})
    };
    assert_eq!(strict(tree(10), tree(20)), [Yes, No]);
}

#[test]
fn a_change_inside_all_of_is_located_at_its_field() {
    let person = |age: Value| json!({"allOf": [{"type": "object", "properties": {"age": age}}]});
    let report = check(
        person(json!({"type": "integer"})),
        person(json!({"type": "integer", "minimum": 18})),
    );
    assert_eq!(report.old_in_new.witness, Some(json!({"age": 17})));
    let [change] = &report.changes[..] else { panic!("{:?}", report.changes) };
    assert_eq!(
        (change.path.as_str(), change.new.pointer.as_str()),
        ("/age", "/allOf/0/properties/age/minimum")
    );
}

#[test]
fn numbers_are_compared_exactly() {
    let at_most =
        |digits: &str| json!({"type": "integer", "maximum": digits.parse::<Value>().unwrap()});
    let found = witness(at_most("18446744073709551617"), at_most("18446744073709551616"));
    assert_eq!(found.to_string(), "18446744073709551617");
    assert_eq!(strict(json!({"multipleOf": 0.1}), json!({"multipleOf": 0.01})), [Yes, No]);
}

#[test]
fn drafts_are_compared_by_what_they_accept() {
    let draft4 = json!({
        "$schema": "http://json-schema.org/draft-04/schema#",
        "items": [{"type": "number", "minimum": 0, "exclusiveMinimum": true}], "additionalItems": false,
    });
    let current =
        json!({"prefixItems": [{"type": "number", "exclusiveMinimum": 0}], "items": false});
    assert_eq!(check(draft4, current).bump, Bump::Patch);
    let integer4 = json!({"$schema": "http://json-schema.org/draft-04/schema#", "type": "integer"});
    assert_eq!(witness(json!({"type": "integer"}), integer4).to_string(), "1.0");
}

#[test]
fn patterns_and_formats_are_compared_by_their_strings() {
    let string = |keyword: &str, value: Value| json!({"type": "string", keyword: value});
    let pattern = |text: &str| string("pattern", text.into());
    let format = |name: &str| string("format", name.into());
    assert_eq!(strict(pattern("^\\d{3}$"), pattern("^[0-9][0-9][0-9]$")), [Yes, Yes]);
    assert_eq!(strict(pattern("^[a-f]+$"), pattern("^[a-z]*$")), [Yes, No]);
    assert_eq!(strict(format("date"), pattern("^\\d{4}-\\d\\d-\\d\\d$")), [Yes, No]);
    assert_eq!(
        strict(pattern("^[a-f0-9]{8}(-[a-f0-9]{4}){3}-[a-f0-9]{12}$"), format("uuid")),
        [Yes, No]
    );
    assert_eq!(strict(format("email"), string("maxLength", 320.into())), [Yes, No]);
    assert_eq!(strict(format("email"), string("maxLength", 255.into())), [No, No]);
    assert_eq!(strict(format("uri"), format("uri-reference")), [Yes, No]);
    let unasserted = check_with(
        format("date"),
        format("email"),
        Options { formats: false, ..Options::default() },
    );
    assert_eq!(unasserted.bump, Bump::Patch);
}

#[test]
fn unevaluated_properties_depend_on_the_branch() {
    let payment = |bank: Value| {
        json!({"type": "object", "unevaluatedProperties": false, "oneOf": [
            {"required": ["kind"], "properties": {"kind": {"const": "card"}, "last4": {}}},
            {"required": ["kind"], "properties": bank},
        ]})
    };
    let before = payment(json!({"kind": {"const": "bank"}}));
    let report = check(before, payment(json!({"kind": {"const": "bank"}, "last4": {}})));
    assert_eq!(report.old_in_new.verdict, Yes);
    assert_eq!(report.new_in_old.witness, Some(json!({"kind": "bank", "last4": "example"})));
    assert_eq!(report.changes.iter().map(|it| it.id.as_str()).collect::<Vec<_>>(), ["field-added"]);
}

#[test]
fn a_dynamic_reference_follows_the_schema_that_extends_it() {
    let list_of = |item: &str| {
        json!({"$id": "https://example.com/typed", "$ref": "list", "$defs": {
            "item": {"$dynamicAnchor": "item", "type": item},
            "list": {"$id": "list", "type": "array", "items": {"$dynamicRef": "#item"},
                     "$defs": {"any": {"$dynamicAnchor": "item"}}},
        }})
    };
    assert_eq!(strict(list_of("integer"), list_of("number")), [Yes, No]);
}

#[test]
fn a_change_in_a_referenced_schema_is_found_and_located_there() {
    let person = |most: u8| {
        let address = json!({"properties": {"zip": {"type": "string", "maxLength": most}}});
        Schema::new(json!({"properties": {"home": {"$ref": "address"}}}))
            .with_resources([("address".to_owned(), address)].into_iter().collect())
    };
    let report =
        compat::check(&person(10), &person(5), Options::default(), Rule::default()).unwrap();
    assert_eq!(report.old_in_new.witness, Some(json!({"home": {"zip": "example"}})));
    let change = &report.changes[0];
    assert_eq!(
        (change.path.as_str(), change.new.document.as_deref()),
        ("/home/zip", Some("address"))
    );
}

#[test]
fn a_map_declares_all_its_keys() {
    let map = json!({"type": "object", "additionalProperties": {"type": "string"}});
    let mut with_field = map.clone();
    with_field["properties"] = json!({"count": {"type": "integer"}});
    assert_eq!(check(map, with_field).old_in_new.declared, No);
}

#[test]
fn declaring_a_tag_field_is_judged_as_stored_documents_are() {
    let closed = |properties: Value| json!({"type": "object", "additionalProperties": false, "properties": properties});
    let stored = Options { stored: true, ..Options::default() };
    let report =
        check_with(closed(json!({})), closed(json!({"docType": {"enum": ["worker"]}})), stored);
    assert_eq!((report.old_in_new.verdict, report.new_in_old.verdict), (No, Yes));
}

#[test]
fn the_policy_decides_the_bump() {
    let [old, new] = [json!({"enum": [1]}), json!({"enum": [1, 2]})].map(Schema::new);
    let bump = |policy| {
        compat::check(&old, &new, Options::default(), Rule { policy, strict: false }).unwrap().bump
    };
    let policies = [Policy::Both, Policy::Forward, Policy::Backward, Policy::None];
    assert_eq!(policies.map(bump), [Bump::Major, Bump::Major, Bump::Minor, Bump::Minor]);
}

#[test]
fn a_definition_that_includes_itself_means_its_other_rules() {
    let schema = |most: u8| json!({"items": {"$ref": "#/$defs/a"}, "$defs": {"a": {"allOf": [{"$ref": "#/$defs/a"}, {"maximum": most}]}}});
    assert_eq!(strict(schema(1), schema(2)), [Yes, No]);
}
