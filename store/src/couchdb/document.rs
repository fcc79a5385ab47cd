//! Prepares a document for CouchDB, refusing what it would drop, obey or round.

use serde_json::{Number, Value, json};

use super::rows::Base;
use crate::remote::{Admitted, is_ours, members, numbers};
use crate::{DocumentError, Write};

/// The body that carries out `write` on the stored document, if there is one.
pub fn encode(write: &Write, base: Option<&Base>) -> Admitted<String> {
    let Write { key, text, .. } = write;
    if key.starts_with('_') && !key.starts_with("_design/") {
        return Err(DocumentError::ReservedKey);
    }
    let mut body = match text {
        Some(text) => content(key, text, base.is_some())?,
        None => json!({"_deleted": true}),
    };
    body["_id"] = key.as_str().into();
    if let Some(Base { revision, attachments, .. }) = base {
        body["_rev"] = revision.as_str().into();
        // CouchDB deletes the attachments that a write does not name.
        if let Some(stubs) =
            attachments.as_ref().filter(|_| text.is_some() && body.get("_attachments").is_none())
        {
            body["_attachments"] = stubs.clone();
        }
    }
    Ok(body.to_string())
}

/// The body that deletes one branch of a document.
pub fn removal(key: &str, revision: &str) -> String {
    json!({"_id": key, "_rev": revision, "_deleted": true}).to_string()
}

fn content(key: &str, text: &[u8], exists: bool) -> Admitted<Value> {
    let mut members = members(text)?;
    members.shift_remove("_rev");
    if let Some(id) = members.shift_remove("_id").filter(|id| id != key) {
        return Err(DocumentError::other_id(id, key));
    }
    if let Some(name) = members.keys().find(|it| it.starts_with('_') && *it != "_attachments") {
        return Err(DocumentError::ReservedField(name.clone()));
    }
    let attachments = members.get("_attachments").and_then(Value::as_object).into_iter().flatten();
    if let Some((name, _)) = attachments.into_iter().find(|(_, it)| !exists && it["stub"] == true) {
        return Err(DocumentError::AttachmentStub(name.clone()));
    }
    if is_ours(key) {
        numbers::protect(&mut members, |_| true);
    }
    let (mut content, mut rounded) = (Value::Object(members), None);
    numbers::each(&mut content, &mut String::new(), &mut |path, number| {
        if !survives(number) {
            rounded.get_or_insert_with(|| DocumentError::RoundedAt(path.to_owned()));
        }
    });
    rounded.map_or(Ok(content), Err)
}

fn survives(number: &Number) -> bool {
    numbers::is_integer(number)
        || numbers::exact_double(number).is_some_and(|it| !it.is_subnormal())
}
