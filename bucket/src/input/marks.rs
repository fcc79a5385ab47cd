//! The members with which an exported document says where it came from.

use indexmap::IndexMap;
use serde_json::value::RawValue;

use crate::Result;

pub const KEY: &str = "docschema:key";
pub const REVISION: &str = "docschema:revision";

/// The text of an object without some members. The others keep their spelling.
pub fn without(text: &[u8], names: &[&str]) -> Result<Vec<u8>> {
    let read = serde_json::from_slice::<IndexMap<String, &RawValue>>(text);
    let mut members = read.map_err(std::io::Error::from)?;
    members.retain(|name, _| !names.contains(&name.as_str()));
    Ok(serde_json::to_vec(&members).map_err(std::io::Error::from)?)
}
