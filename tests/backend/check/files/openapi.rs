//! The schemas inside OpenAPI files and Kubernetes custom resources.

use serde_json::{Value, json};

use super::{assert_divides, assert_ends, to, typed, with_files};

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
