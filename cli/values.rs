//! Reads the values of options.

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

/// One of the words that a type has in JSON.
pub fn word<T: DeserializeOwned>(text: &str) -> Result<T> {
    Ok(serde_json::from_value(text.to_lowercase().into())?)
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
