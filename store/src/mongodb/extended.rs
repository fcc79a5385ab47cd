//! The Extended JSON that `mongoexport` writes, relaxed or canonical.

use mongodb::bson::raw::CStr;
use mongodb::bson::{Bson, RawBson, RawDocumentBuf};
use serde::Deserialize;
use serde_json::Value;

use super::{from_json, to_json};
use crate::remote::{Admitted, Members, members};

/// The document as schemas see it once it is in MongoDB.
pub fn plain_json(extended: &[u8]) -> Admitted<String> {
    to_json::text(RawBson::from(document(extended)?).as_raw_bson_ref())
        .map_err(|error| error.to_string())
}

pub fn document(extended: &[u8]) -> Admitted<RawDocumentBuf> {
    object(&members(extended)?)
}

fn object(members: &Members) -> Admitted<RawDocumentBuf> {
    let mut document = RawDocumentBuf::new();
    for (name, member) in members {
        let field = <&CStr>::try_from(name.as_str()).map_err(|error| error.to_string())?;
        document.append(field, typed(member)?);
    }
    Ok(document)
}

/// The `bson` crate reads only the wrappers, as it would round other numbers.
fn typed(value: &Value) -> Admitted<RawBson> {
    match value {
        Value::Array(items) => items.iter().map(typed).collect::<Admitted<_>>().map(RawBson::Array),
        Value::Object(members) => {
            let wrapper = members.keys().next().filter(|name| name.starts_with('$'));
            match wrapper.map(|name| (name, Bson::deserialize(value))) {
                None | Some((_, Ok(Bson::Document(_)))) => object(members).map(RawBson::from),
                Some((_, Ok(typed))) => RawBson::try_from(typed).map_err(|error| error.to_string()),
                Some((name, Err(error))) => Err(format!("a {name} is not Extended JSON: {error}")),
            }
        }
        scalar => from_json::value(scalar),
    }
}
