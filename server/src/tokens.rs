//! Who may do what in which bucket. Only digests of the tokens are kept.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// In place of a bucket's name, every bucket.
const EVERY_BUCKET: &str = "*";

/// Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Read,
    Write,
    Publish,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Publish => "publish",
        }
    }
}

/// The content of a tokens file.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tokens {
    /// By the holder's name.
    tokens: BTreeMap<String, Token>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Token {
    sha256: String,
    /// By bucket.
    roles: BTreeMap<String, Role>,
}

/// The holder of the token that a request came with.
#[derive(Debug, Clone)]
pub(crate) struct Caller {
    pub name: String,
    roles: BTreeMap<String, Role>,
}

impl Caller {
    pub fn has(&self, role: Role, bucket: &str) -> bool {
        [bucket, EVERY_BUCKET].iter().any(|name| self.roles.get(*name) >= Some(&role))
    }
}

impl Tokens {
    /// Gives a new token, which takes the place of any that `name` had.
    pub fn issue(&mut self, name: &str, roles: BTreeMap<String, Role>) -> std::io::Result<String> {
        let mut random = [0; 32];
        getrandom::fill(&mut random).map_err(|error| std::io::Error::other(error.to_string()))?;
        let secret = format!("dsch_{}", hex::encode(random));
        self.tokens
            .insert(name.to_owned(), Token { sha256: hex::encode(Sha256::digest(&secret)), roles });
        Ok(secret)
    }

    /// Whether `name` had a token.
    pub fn revoke(&mut self, name: &str) -> bool {
        self.tokens.remove(name).is_some()
    }

    /// Digests are compared, so the time this takes tells nothing about any token.
    pub(crate) fn holder(&self, secret: &str) -> Option<Caller> {
        let digest = hex::encode(Sha256::digest(secret));
        let (name, token) =
            self.tokens.iter().find(|(_, own)| own.sha256.eq_ignore_ascii_case(&digest))?;
        Some(Caller { name: name.clone(), roles: token.roles.clone() })
    }
}
