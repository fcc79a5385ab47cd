//! Why MongoDB did not take one document of a command.

use docschema_core::json::pointer;
use mongodb::bson::RawDocument;
use serde_json::Value;

use super::commands::is_transient;
use super::{record, to_json};
use crate::remote::link::{Attempt, Failure};

const DUPLICATE_KEY: i32 = 11000;
const MAX_DETAIL_LETTERS: usize = 600;

pub enum Refusal {
    /// Another writer has inserted the `_id`.
    Taken,
    /// The same, or the collection holds an `_id` that its collation finds equal.
    TakenUnderCollation,
    Other(String),
}

impl Refusal {
    pub fn of(error: &RawDocument) -> Attempt<Self> {
        let code = record::integer(error, "code") as i32;
        let message = error.get_str("errmsg").unwrap_or_default();
        if is_transient(code) {
            return Err(Failure::Transient(message.to_owned()));
        }
        if code == DUPLICATE_KEY && message.contains("dup key: { _id: ") {
            let collated = message.contains(" collation: ");
            return Ok(if collated { Self::TakenUnderCollation } else { Self::Taken });
        }
        let details = error.get_document("errInfo").and_then(|info| info.get_document("details"));
        let details = details.and_then(|details| to_json::text(details.into())).unwrap_or_default();
        let mut causes = Vec::new();
        gather(&details.parse().unwrap_or_default(), "", &mut causes);
        let details = if causes.is_empty() { details } else { causes.join("; ") };
        let cause = format!("MongoDB says {message}: {details:.MAX_DETAIL_LETTERS$}");
        Ok(Self::Other(cause.trim_end_matches([':', ' ']).to_owned()))
    }
}

/// The innermost rules that a document broke, each with its place.
fn gather(details: &Value, place: &str, causes: &mut Vec<String>) {
    match details {
        Value::Array(items) => items.iter().for_each(|item| gather(item, place, causes)),
        Value::Object(members) => {
            let step = members.get("propertyName").or(members.get("itemIndex"));
            let step = step.map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned));
            let place = step.map_or_else(|| place.to_owned(), |step| pointer::join(place, &step));
            let is_inner = |name: &str| name == "details" || name.ends_with("NotSatisfied");
            let before = causes.len();
            for (_, inner) in members.iter().filter(|(name, _)| is_inner(name)) {
                gather(inner, &place, causes);
            }
            let unexpected = members.get("additionalProperties").map(|it| format!("none of {it}"));
            let missing = members.get("missingProperties").map(|it| format!("the fields {it}"));
            let rule = members.get("specifiedAs").map(Value::to_string);
            if let Some(rule) = unexpected.or(missing).or(rule).filter(|_| causes.len() == before) {
                let place = if place.is_empty() { "the document" } else { &place };
                causes.push(format!("{place} must have {rule}"));
            }
        }
        _ => {}
    }
}
