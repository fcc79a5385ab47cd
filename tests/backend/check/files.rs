//! Schemas as people keep them: in several files, in YAML, inside other formats, and generated.

use serde_json::{Value, json};

use super::{aged, assert_shows};
use crate::support::{Folder, object};

fn with_files(files: &[(&str, &dyn ToString)]) -> Folder {
    let folder = Folder::new();
    for (name, text) in files {
        std::fs::create_dir_all(folder.0.path().join(name).parent().unwrap()).unwrap();
        folder.file(name, text.to_string());
    }
    folder
}

#[track_caller]
fn assert_ends(folder: &Folder, line: &str, status: i32, parts: &[&str]) {
    let ran = folder.run(line);
    let text = ran.out + &ran.error;
    assert_eq!(ran.status, status, "{line}: {text}");
    assert_shows(&text, parts);
}

#[track_caller]
fn assert_divides(folder: &Folder, schema: &str, valid: Value, invalid: Value) {
    for (document, status) in [(valid, 0), (invalid, 1)] {
        let ran = folder.pipe(&document.to_string(), &format!("validate {schema}"));
        assert_eq!(ran.status, status, "{schema}, {document}: {}{}", ran.out, ran.error);
    }
}

fn to(reference: &str) -> Value {
    json!({"$ref": reference})
}

fn typed(kind: &str) -> Value {
    json!({"type": kind})
}

#[test]
fn a_reference_reaches_the_file_beside_its_own() {
    let item = object(json!({"id": to("id.json")}));
    let folder = with_files(&[
        ("old/id.json", &typed("string")),
        ("old/item/id.json", &typed("integer")),
        ("old/item/item.json", &item),
        ("new/id.json", &typed("string")),
        ("new/item/id.json", &typed("string")),
        ("new/item/item.json", &item),
    ]);
    assert_divides(&folder, "old/item/item.json", json!({"id": 1}), json!({"id": "1"}));
    assert_ends(
        &folder,
        "check old/item/item.json new/item/item.json",
        1,
        &["new/item/id.json:1:2"],
    );
    let report = folder.run("check old new --json").json();
    let change = &report["schemas"]["item/item"]["changes"][0];
    assert_eq!(
        [&change["new"]["document"], &change["new"]["pointer"]],
        ["new/item/id.json", "/type"]
    );

    std::fs::remove_file(folder.0.path().join("new/item/id.json")).unwrap();
    assert_ends(&folder, "check old new", 2, &["new/item/item.json: line 1", "\"id.json\""]);
    let piped = folder.pipe(&item.to_string(), "check - old/item/item.json");
    assert_shows(&piped.error, &["standard input lies in no folder"]);
}

#[test]
fn a_side_may_not_take_its_files_from_the_other() {
    let order = object(json!({"id": to("id.json")}));
    let by_id = object(json!({"id": to("urn:id")}));
    let folder = with_files(&[
        ("new/order.json", &order),
        ("new/by-id.json", &by_id),
        ("new/id.json", &json!({"$id": "urn:id", "type": "string"})),
        ("order.json", &order),
        ("other/order.json", &order),
        ("other/by-id.json", &by_id),
    ]);
    for line in [
        "check - new/order.json --ref new",
        "check new/order.json - --ref new/id.json",
        "check order.json new/order.json --ref new/id.json",
        "check other/by-id.json new/by-id.json --ref new",
    ] {
        let ran = folder.pipe(&order.to_string(), line);
        assert_eq!(ran.status, 2, "{line}: {}", ran.out);
        assert_shows(&ran.error, &["would read new/id.json"]);
    }
    // A library that is a part of neither side serves both.
    assert_eq!(folder.pipe(&order.to_string(), "check - other/order.json --ref new").status, 0);
}

#[test]
fn given_files_of_one_name_are_told_apart_or_refused() {
    let both = |top: &str| {
        object(
            json!({"u": to(&format!("{top}user/id.json")), "i": to(&format!("{top}item/id.json"))}),
        )
    };
    let folder = with_files(&[
        ("user/id.json", &typed("string")),
        ("item/id.json", &typed("integer")),
        ("beside.json", &both("")),
        ("far/away.json", &both("")),
        ("web.json", &both("https://example.com/")),
        ("vague.json", &to("id.json")),
    ]);
    let given = "--ref user/id.json --ref item/id.json";
    for schema in ["beside.json", "far/away.json", "web.json"] {
        let (valid, invalid) = (json!({"u": "a", "i": 1}), json!({"u": 1, "i": 1}));
        assert_divides(&folder, &format!("{schema} {given}"), valid, invalid);
    }
    assert_ends(
        &folder,
        &format!("validate vague.json {given}"),
        2,
        &["user/id.json or item/id.json"],
    );
    assert_ends(&folder, "validate web.json --ref user/id.json", 2, &["already stands for"]);
    assert_ends(&folder, "validate far/away.json --ref user/id.json", 2, &["item/id.json"]);
}

#[test]
fn a_folder_is_searched_by_id_and_a_published_schema_needs_no_files() {
    let order = json!({
        "$id": "https://example.com/order",
        "properties": {"to": to("common/address.yaml"), "total": to("urn:shop:money#amount"), "next": to("order.json")},
        "$defs": {"address": false},
    });
    let money = json!({
        "$schema": "http://json-schema.org/draft-04/schema#",
        "id": "urn:shop:money",
        "definitions": {"it": {"id": "#amount", "minimum": 0, "exclusiveMinimum": true}},
    });
    let folder = with_files(&[
        ("sub/order.json", &order),
        (
            "sub/common/address.yaml",
            &"properties:\n  zip: {$ref: '#/$defs/zip'}\n  last: {$ref: ../order.json}\n$defs:\n  zip: {type: string}\n",
        ),
        ("lib/deep/any name.json", &money),
        ("lib/package.json", &json!({"name": "lib"})),
    ]);
    let valid = json!({"to": {"zip": "1", "last": {"total": 1}}, "next": {}});
    let invalid = [json!({"to": {"zip": 1}}), json!({"next": {"to": {"last": {"total": 0}}}})];
    assert_ends(&folder, "validate sub/order.json", 2, &["urn:shop:money", "--ref"]);
    for document in &invalid {
        assert_divides(&folder, "sub/order.json --ref lib", valid.clone(), document.clone());
    }
    assert_ends(&folder, "publish order sub/order.json --ref lib", 0, &["Published order 1.0.0"]);
    assert_ends(&folder, "check sub/order.json --ref lib --bucket default", 0, &["Unchanged"]);

    folder.file("sub/common/address.yaml", "properties:\n  zip:\n    type: text\n");
    let fault = "sub/common/address.yaml: line 3, column 5 (/properties/zip/type)";
    assert_ends(&folder, "publish order sub/order.json --ref lib", 2, &[fault]);
    folder.file("sub/common/address.yaml", "properties:\n  zip:\n    type: integer\n");
    assert_ends(
        &folder,
        "check sub/order.json --ref lib --bucket default",
        1,
        &["address.yaml:3:5"],
    );

    ["sub", "lib"].iter().for_each(|it| std::fs::remove_dir_all(folder.0.path().join(it)).unwrap());
    for document in invalid {
        assert_divides(&folder, "order --bucket default", valid.clone(), document);
    }
}

#[test]
fn each_side_reaches_its_own_file_of_an_id() {
    let order = json!({"$id": "https://example.com/a/order", "$ref": "https://example.com/b/id"});
    let id = |kind| json!({"$id": "https://example.com/b/id", "type": kind});
    let folder = with_files(&[
        ("old/a/order.json", &order),
        ("old/b/id.json", &id("string")),
        ("new/a/order.json", &order),
        ("new/b/id.json", &id("integer")),
    ]);
    for options in ["", " --ref new"] {
        let line = format!("check old/a/order.json new/a/order.json{options}");
        assert_ends(&folder, &line, 1, &["old/b/id.json:1:"]);
    }
}

#[test]
fn named_schemas_reach_each_other_their_own_parts_and_files() {
    let by_name = json!({
        "dog": {"properties": {"id": to("id.json"), "cat": to("cat"), "a": to("#/$defs/a")}, "$defs": {"a": typed("null")}},
        "cat": {"items": to("#/$defs/a"), "$defs": {"a": typed("boolean")}},
    });
    let folder = with_files(&[
        ("named.json", &by_name),
        ("pointed.yaml", &"dog: {properties: {cat: {$ref: '#/cat'}}}\ncat: {type: array}"),
        ("unquoted.yaml", &"items:\n  $ref: #/$defs/a"),
        ("id.json", &typed("integer")),
        ("cat.json", &false),
    ]);
    for invalid in [json!({"id": ""}), json!({"cat": [null]}), json!({"a": true})] {
        assert_divides(
            &folder,
            "named.json#/dog",
            json!({"id": 1, "cat": [true], "a": null}),
            invalid,
        );
    }
    assert_divides(&folder, "pointed.yaml#/dog", json!({"cat": []}), json!({"cat": 1}));
    assert_ends(&folder, "validate unquoted.yaml --draft 4", 2, &["line 2", "needs quotes"]);
}

#[test]
fn a_bare_name_stays_a_reference_to_the_bucket() {
    let folder = with_files(&[
        ("vitals.json", &aged("integer")),
        ("person.json", &object(json!({"v": to("vitals")}))),
    ]);
    assert_divides(&folder, "person.json", json!({"v": {"age": 1}}), json!({"v": {"age": ""}}));
    assert_ends(&folder, "publish vitals vitals.json", 0, &[]);
    assert_ends(&folder, "publish person person.json", 0, &[]);
    assert_eq!(folder.run("show person").json()["properties"]["v"], to("vitals"));
}

#[test]
fn the_server_follows_no_reference_to_a_file_but_reads_yaml() {
    let folder = with_files(&[("id.json", &typed("string"))]);
    let server = folder.serve("--bucket default");
    let publish =
        |schema: Value| server.send("POST schemas/a", json!({"schema": schema, "base": null}));
    let absolute = format!("file://{}/id.json", folder.0.path().display());
    for schema in [to("id.json"), to(&absolute), json!({"spec": {"replicas": 1}})] {
        assert!((400..500).contains(&publish(schema).status));
    }
    assert_eq!(publish("properties:\n  n: {type: string, nullable: true}\n".into()).status, 201);
    assert_divides(&folder, "a --bucket default", json!({"n": null}), json!({"n": 1}));
}

fn api(version: &str, age: &str, limit: &str) -> String {
    format!(
        "openapi: {version}
paths:
  /dogs:
    get:
      parameters:
        - {{name: limit, in: query, schema: {{type: {limit}}}}}
      responses:
        200: {{$ref: 'responses.yaml#/ok'}}
components:
  schemas:
    Dog:
      properties:
        owner: {{$ref: '#/components/schemas/Person'}}
    Person:
      properties:
        age:
          type: {age}
"
    )
}

#[test]
fn the_schemas_of_an_openapi_file_are_a_set() {
    let response =
        |kind| format!("ok: {{content: {{application/json: {{schema: {{type: {kind}}}}}}}}}");
    for version in ["3.0.3", "3.1.0"] {
        let folder = with_files(&[
            ("a/api.yaml", &api(version, "integer", "integer")),
            ("a/responses.yaml", &response("array")),
            ("b/api.yaml", &api(version, "string", "integer")),
            ("b/responses.yaml", &response("array")),
        ]);
        let line = "check a/api.yaml b/api.yaml";
        assert_ends(&folder, line, 1, &["Dog: Breaking", "Person: Breaking", "b/api.yaml:17:11"]);
        let dog = "a/api.yaml#/components/schemas/Dog";
        assert_ends(
            &folder,
            &format!("check {dog} b/api.yaml#/components/schemas/Dog"),
            1,
            &["owner.age"],
        );
        assert_divides(&folder, dog, json!({"owner": {"age": 1}}), json!({"owner": {"age": ""}}));
        assert_ends(&folder, &format!("publish dog {dog}"), 0, &[]);
        assert_ends(&folder, "validate a/api.yaml", 2, &["#/components/schemas/Dog"]);
        assert_ends(
            &folder,
            "validate a/api.yaml#/components/schemas",
            2,
            &["would accept anything"],
        );
        assert_ends(&folder, "validate a/api.yaml#/components/Cat", 2, &["nothing at that place"]);

        folder.file("b/api.yaml", api("3.1.1", "integer", "integer"));
        assert_ends(&folder, line, 0, &["a patch"]);
        folder.file("b/responses.yaml", response("object"));
        assert_ends(&folder, line, 1, &["/dogs get responses 200 application/json: Breaking"]);
        assert_ends(&folder, "check a b", 1, &["b/responses.yaml:1:"]);
        folder.file("b/api.yaml", api(version, "integer", "string"));
        assert_ends(&folder, line, 1, &["/dogs get parameters query limit: Breaking"]);
    }
}

#[test]
fn an_operation_is_compared_by_the_parts_that_it_uses() {
    let parameter = |kind| json!({"name": "n", "in": "query", "schema": typed(kind)});
    let response = |kind| json!({"content": {"text/plain": {"schema": typed(kind)}}});
    let shared = json!({
        "responses": {"text": response("string"), "count": response("integer")},
        "parameters": {"text": parameter("string"), "count": parameter("integer")},
        "callbacks": {"again": {"/hook": {"post": {"callbacks": {"c": to("#/components/callbacks/again")}}}}},
    });
    let api = |path| json!({"openapi": "3.1.0", "paths": {"/p": path}, "components": shared});
    let answers = |file: &str, name: &str| {
        let used = |name: &str| to(&format!("{file}#/components/responses/{name}"));
        json!({"get": {"responses": {"200": used("text"), "201": used("count"), "202": used(name)}}})
    };
    let takes = |parameter: Value| json!({"get": {"parameters": [parameter]}});
    let inherits = |own: Value| json!({"get": own, "parameters": [parameter("string")]});
    let header = |kind| json!({"get": {"responses": {"200": {"headers": {"encoding": {"schema": typed(kind)}}}}}});
    let [text, count] = ["text", "count"].map(|it| to(&format!("#/components/parameters/{it}")));
    let (status, query) = ("responses 202 text/plain: Breaking", "parameters query n: Breaking");
    let needed = json!({"name": "n", "in": "query", "required": true, "schema": typed("string")});
    let body = |required| json!({"get": {"requestBody": {"required": required}}});
    let operation = "/p get: Breaking";
    for (old, new, exit, shown) in [
        (answers("", "text"), answers("", "count"), 1, status),
        (answers("shared.json", "text"), answers("shared.json", "count"), 1, status),
        (takes(text.clone()), takes(count), 1, query),
        (takes(text), takes(parameter("string")), 0, "a patch"),
        (inherits(json!({})), inherits(json!({"parameters": [parameter("integer")]})), 1, query),
        (inherits(json!({})), takes(parameter("string")), 0, "a patch"),
        (header("string"), header("integer"), 1, "headers encoding: Breaking"),
        (takes(parameter("string")), takes(needed.clone()), 1, operation),
        (takes(needed.clone()), takes(needed.clone()), 0, "a patch"),
        (json!({"get": {}}), takes(needed.clone()), 1, operation),
        (json!({"get": {}}), takes(parameter("string")), 0, "minor"),
        (inherits(json!({})), inherits(json!({"parameters": [needed]})), 1, operation),
        (body(false), body(true), 1, operation),
        (json!({"get": {}, "put": {}}), json!({"get": {}}), 1, "/p put"),
    ] {
        let folder = with_files(&[
            ("old.json", &api(old)),
            ("new.json", &api(new)),
            ("shared.json", &api(json!({}))),
        ]);
        assert_ends(&folder, "check old.json new.json", exit, &[shown]);
    }
}

#[test]
fn shared_parts_that_multiply_are_refused() {
    let level = |index: usize| {
        let next = to(&format!("#/x-levels/{}", (index + 1) % 400));
        json!({"callbacks": {"a": next, "b": next}})
    };
    let levels: Vec<_> = (0..400).map(level).collect();
    let api = json!({"openapi": "3.1.0", "paths": {"/p": to("#/x-levels/0")}, "x-levels": levels});
    assert_ends(&with_files(&[("a.json", &api)]), "check a.json a.json", 2, &["200000 references"]);
}

#[test]
fn a_swagger_parameter_or_header_is_its_own_schema() {
    let api = |query: &str, header: &str| {
        let parameters = json!([
            {"name": "n", "in": "query", "required": true, "type": query},
            {"name": "photo", "in": "formData", "type": "file"},
        ]);
        let responses = json!({"200": {"headers": {"rate": typed(header)}}});
        json!({"swagger": "2.0", "paths": {"/p": {"post": {"parameters": parameters, "responses": responses}}}})
    };
    let folder = with_files(&[
        ("old.json", &api("string", "string")),
        ("new.json", &api("integer", "integer")),
    ]);
    assert_ends(&folder, "check old.json old.json", 0, &["4 schemas compared", "a patch"]);
    let parts = ["parameters query n: Breaking", "headers rate: Breaking"];
    assert_ends(&folder, "check old.json new.json", 1, &parts);
}

#[test]
fn a_draft_refused_for_a_dependent_names_its_major_version() {
    let folder = with_files(&[
        ("vitals.json", &aged("integer")),
        ("next.json", &aged("string")),
        ("person.json", &object(json!({"v": to("vitals")}))),
    ]);
    assert_ends(&folder, "publish vitals vitals.json", 0, &[]);
    assert_ends(&folder, "publish person person.json", 0, &[]);
    assert_ends(&folder, "settings --policy vitals=none", 0, &[]);
    assert_ends(&folder, "check vitals next.json --bucket default", 1, &["as vitals 2.0.0"]);
    assert_ends(&folder, "publish vitals next.json --major", 0, &["Published vitals 2.0.0"]);
}

#[test]
fn the_versions_of_a_custom_resource_are_a_set() {
    let resource = |kind: &str| {
        format!(
            "kind: Namespace
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: example.com
  names: {{kind: Cron}}
  versions:
    - name: v1
      schema:
        openAPIV3Schema:
          properties:
            replicas: {{type: {kind}, minimum: 0, exclusiveMinimum: true}}
"
        )
    };
    let folder =
        with_files(&[("old.yaml", &resource("number")), ("new.yaml", &resource("integer"))]);
    assert_ends(
        &folder,
        "check old.yaml new.yaml",
        1,
        &["Cron.v1.example.com: Breaking", "new.yaml:13:24"],
    );
    assert_divides(&folder, "old.yaml", json!({"replicas": 1}), json!({"replicas": 0}));
}

#[test]
fn no_changed_file_of_a_folder_is_passed_over() {
    let folder = with_files(&[
        ("old/dog.yaml", &"type: string"),
        ("new/dog.YML", &"type: integer"),
        ("old/package.json", &json!({"name": "a"})),
        ("new/package.json", &json!({"name": "a"})),
    ]);
    assert_ends(&folder, "check old new", 1, &["dog: Breaking"]);
    folder.file("new/package.json", json!({"name": "b"}));
    assert_ends(&folder, "check old new", 2, &["/package.json", "would accept anything"]);
    folder.file("old/dog.json", typed("string"));
    assert_ends(&folder, "check old new", 2, &["also named dog"]);
}

#[test]
fn definitions_are_compared_and_published_but_validate_nothing() {
    let file = |kind| format!("{:#}", json!({"$defs": {"Person": aged(kind)}}));
    let folder = with_files(&[("old.json", &file("integer")), ("new.json", &file("string"))]);
    assert_ends(&folder, "check old.json new.json", 1, &["`Person.age`", "new.json:7:11"]);
    assert_ends(&folder, "validate old.json", 2, &["#/$defs/Person"]);
    assert_divides(&folder, "old.json#/$defs/Person", json!({"age": 1}), json!({"age": ""}));
    assert_ends(&folder, "publish common old.json", 0, &[]);
    assert_ends(&folder, "publish common new.json", 1, &["Refused"]);
}

#[test]
fn a_keyword_without_effect_is_warned_of() {
    let schema = "properties:\n  a: {const: 1}\n  b: {maxlength: 1}\n  c: {nullable: true}\n  d: {pattern: '[[:alpha:]]'}";
    let folder = with_files(&[("a.yaml", &schema)]);
    let ran = folder.pipe(r#"{"a": 2}"#, "validate a.yaml --draft 4 --json");
    assert_eq!((ran.status, &ran.json()["valid"]), (0, &json!(1)));
    let parts = [
        "warning[keyword-ignored]: a.yaml:2:7: `const`",
        "`maxLength`?",
        "a.yaml:4:7",
        "[:alpha:]",
    ];
    assert_shows(&ran.error, &parts);
    assert_ends(&folder, "publish a a.yaml --draft 4", 0, &["`const` is ignored", "`maxLength`?"]);
    assert_eq!(folder.run("show a").json()["$schema"], "http://json-schema.org/draft-04/schema#");
}

#[test]
fn documents_may_be_yaml_or_have_comments() {
    let folder = with_files(&[
        ("a.json", &"// People\n{\"properties\": {\"age\": {\"type\": \"integer\"},},}"),
        ("stream.yaml", &"age: 1\n---\n# second\nage: old\n"),
        ("list.yml", &"- age: 1\n  name: Ada\n- age: old\n"),
        ("commented.json", &"[ // two\n  {\"age\": 1}, /* and */\n  {\"age\": \"old\"},\n]"),
        ("broken.yaml", &"age: 1\n age: [\n"),
    ]);
    for (file, place) in [("stream.yaml", "4:1"), ("list.yml", "3:3"), ("commented.json", "3:3")] {
        let parts = [&*format!("{file}:{place}: /age"), "1 valid, 1 invalid"];
        assert_ends(&folder, &format!("validate a.json {file}"), 1, &parts);
    }
    assert_eq!(folder.pipe("age: old", "validate a.json --yaml").status, 1);
    assert_eq!(folder.pipe("required: [age]", "check a.json -").status, 1);
    assert_ends(&folder, "validate a.json broken.yaml", 2, &["broken.yaml: line 2"]);
    assert_ends(&folder, "import list.yml", 0, &[]);
    assert_eq!(folder.run("export").out.lines().count(), 2);
}

/// Each file is one model as Zod 4.7, pydantic 2.14, TypeBox 0.34 or typescript-json-schema 0.68
/// wrote it.
#[test]
fn the_output_of_generators_is_read_as_they_mean_it() {
    let user = json!({"email": "a@example.com", "age": 1, "role": "user", "nick": null, "point": [1, 2.5], "category": {"name": "a", "parent": {"name": "b"}}});
    let faults =
        json!({"/email": "A@", "/age": 0, "/nick": 1, "/point": [1], "/category/parent/name": 1});
    for (text, options, is_open) in [
        (include_str!("generated/zod.json"), "", false),
        (include_str!("generated/zod-input.json"), "", true),
        (include_str!("generated/zod-openapi.json"), " --draft 4", true),
        (include_str!("generated/pydantic.json"), "", true),
        (include_str!("generated/typebox.json"), " --draft 7", true),
        (include_str!("generated/typescript-json-schema.json"), "", true),
    ] {
        let mut grown: Value = text.parse().unwrap();
        grown["properties"]["phone"] = typed("string");
        let folder = with_files(&[("user.json", &text), ("grown.json", &grown)]);
        let mut lines = format!("{user}\n");
        for (pointer, value) in faults.as_object().unwrap() {
            let mut faulty = user.clone();
            *faulty.pointer_mut(pointer).unwrap() = value.clone();
            lines += &format!("{faulty}\n");
        }
        let ran = folder.pipe(&lines, &format!("validate user.json --json{options}"));
        assert_eq!(ran.error, "");
        assert_eq!(
            (&ran.json()["invalid"], &ran.json()["failures"][0]["line"]),
            (&json!(5), &json!(2)),
            "{text}"
        );
        assert_ends(
            &folder,
            &format!("check user.json grown.json{options}"),
            i32::from(!is_open),
            &["phone"],
        );
        assert_ends(&folder, &format!("publish user user.json{options}"), 0, &[]);
    }
}
