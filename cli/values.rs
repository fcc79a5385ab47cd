//! Reads the values of options.

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// One of the words that a type has in JSON.
pub fn word<T: DeserializeOwned>(text: &str) -> Result<T> {
    Ok(serde_json::from_value(text.to_lowercase().into())?)
}

/// The word that a value is in JSON.
pub fn spelt(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

/// `NAME=VALUE`
pub fn pair(text: &str) -> Result<(String, String)> {
    let (name, value) = text.rsplit_once('=').context("there is no = in it")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// `NAME=WORD`
pub fn named_word<T: DeserializeOwned>(text: &str) -> Result<(String, T)> {
    let (name, value) = pair(text)?;
    Ok((name, word(&value)?))
}
