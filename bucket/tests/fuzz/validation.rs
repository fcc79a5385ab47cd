//! Schemas, patterns and the names of a form's inputs.

use docschema_core::schema::{Options, Schema};
use docschema_core::validate::{FormOptions, Messages, Validator};
use serde_json::json;

use crate::mutation::{fuzz, fuzz_text};
use crate::record;

const SCHEMA: &str = r##"{"type":"object","required":["n","ok","z"],"additionalProperties":{"$ref":"#"},"properties":{
    "n":{"type":"integer","multipleOf":0.3,"maximum":7},"ok":{"type":"boolean"},"name":{"maxLength":2,"x-messages":"{label}"},
    "list":{"type":"array","uniqueItems":true,"prefixItems":[true],"items":{"oneOf":[{"$ref":"#"},{"enum":[1,"x"]}]}}}}"##;

#[test]
fn schemas() {
    fuzz(&[SCHEMA], |text| {
        let validator = Validator::new(&Schema::parse(text).ok()?, Options::default()).ok()?;
        let issues = validator.explain(&record(), &Messages::default());
        assert_eq!(issues.is_empty(), validator.accepts(&record()));
        Some(())
    });
}

#[test]
fn patterns() {
    let samples = [
        r"^[\w-.é]{1,3}(?<a>b|\x41)\k<a>\1$",
        r"\b\p{sc=Grek}\u{1F600}\cA\07[^\d-z]{,2}",
        r"(?!a)\u00e9+?\-{",
    ];
    fuzz_text(&samples, |pattern| {
        let validator =
            Validator::new(&Schema::new(json!({"pattern": pattern})), Options::default());
        validator.ok()?.issues("\"aébb 😀\"".as_bytes()).ok().map(drop)
    });
}

#[test]
fn form_entries() {
    let validator =
        Validator::new(&Schema::parse(SCHEMA.as_bytes()).unwrap(), Options::default()).unwrap();
    let samples = [
        "n=+07.&ok=off&ok=on&list[0]=1&list[3].n=.5&é.z[name]=abc",
        "list[].n=1&list[].n=&a[b][]=x&name=a&name=b",
    ];
    fuzz_text(&samples, |query| {
        let entries = query.split('&').filter_map(|entry| entry.split_once('='));
        let entries: Vec<_> =
            entries.map(|(name, value)| (name.to_owned(), value.into())).collect();
        let read =
            validator.check_entries(&entries, FormOptions::default(), &Messages::default()).ok()?;
        assert_eq!(
            validator.is_valid(read.value.to_string().as_bytes()),
            Ok(read.issues.is_empty())
        );
        Some(())
    });
}
