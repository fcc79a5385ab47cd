//! Merges an edited document with one that was migrated meanwhile.

use docschema_core::json::pointer;
use docschema_core::migrate::{Migration, Op, Step};
use docschema_core::set::{SCHEMA_FIELD, VERSION_FIELD};
use docschema_core::version::Version;
use serde_json::{Value, json};

use super::{Choose, Merged, merge_documents};
use crate::form;

/// Takes my edits along where `migrations` renamed or moved their fields. Other steps are not run,
/// as they could drop an edit unseen.
pub fn merge_migrated(
    migrations: &[Migration],
    [base, mine, theirs]: [&Value; 3],
    choose: Choose<'_>,
) -> Merged {
    let version = |document: &Value| document[VERSION_FIELD].as_str()?.parse::<Version>().ok();
    let mut passed: Vec<(Version, &Migration)> = (migrations.iter())
        .filter(|it| it.schema.as_deref() == theirs[SCHEMA_FIELD].as_str())
        .filter_map(|it| Some((it.to.parse().ok()?, it)))
        .filter(|(to, _)| version(base).is_some_and(|from| from < *to))
        .filter(|(to, _)| version(theirs).is_some_and(|last| *to <= last))
        .collect();
    passed.sort_by_key(|(to, _)| *to);
    let [mut base, mut mine] = [base, mine].map(Value::clone);
    for (from, to) in passed.iter().flat_map(|(_, it)| &it.steps).filter_map(places) {
        for document in [&mut base, &mut mine] {
            if let Some(after) = moved(document, from, &to) {
                *document = after;
            }
        }
    }
    merge_documents(&base, &mine, theirs, choose)
}

/// `None` if there is no value to move, or no room for it.
fn moved(document: &Value, from: &str, to: &str) -> Option<Value> {
    let (value, mut after) = (document.pointer(from)?, document.clone());
    form::write(&mut after, from, None);
    for (end, _) in to.match_indices('/') {
        if after.pointer(&to[..end]).is_none() {
            form::write(&mut after, &to[..end], Some(json!({})));
        }
    }
    let is_free = after.pointer(to).is_none();
    form::write(&mut after, to, Some(value.clone()));
    (is_free && after.pointer(to).is_some()).then_some(after)
}

/// Where a step takes a value from and to, in every document.
fn places(step: &Step) -> Option<(&str, String)> {
    let to = step.to.as_ref().filter(|_| step.when.is_none())?;
    match step.op {
        Op::Rename => Some((&step.path, pointer::join(step.path.rsplit_once('/')?.0, to))),
        Op::Move => Some((&step.path, to.clone())),
        _ => None,
    }
}
