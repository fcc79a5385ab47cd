//! Where an import goes on, and with which made-up keys.
//!
//! A process that is killed prints no token, and a second run would store its documents twice or
//! find their keys taken. So a long import keeps a note in the bucket until it has finished.

use std::fmt;

use docschema_core::set::keys;
use docschema_store::{Expect, Write};
use serde::Deserialize;
use serde_json::json;

use super::spool::Spool;
use crate::{Bucket, Error, Result};

const PREFIX_LENGTH: usize = 20;

/// Shown as the token that resumes an import.
#[derive(Clone)]
pub struct Resume {
    /// Of made-up keys. It starts with the time, so they also sort in the order of the imports.
    prefix: String,
    fingerprint: String,
    /// How many documents of the spool have been dealt with.
    pub position: u64,
    /// Whether an earlier run may have written some of the rest.
    pub is_repeat: bool,
    is_noted: bool,
    /// An application on MongoDB expects those.
    makes_object_ids: bool,
}

#[derive(Default, Deserialize)]
struct Note {
    prefix: Option<String>,
}

impl Resume {
    pub fn made_up_key(&self, number: u64) -> String {
        match self.object_id_prefix() {
            Some(prefix) => format!("{prefix}{number:08x}"),
            None => format!("{}-{number:010}", self.prefix),
        }
    }

    /// The first eight bytes of an ObjectId: the second, then the millisecond and random digits.
    fn object_id_prefix(&self) -> Option<String> {
        let (time, random) = self.prefix.split_at_checked(12).filter(|_| self.makes_object_ids)?;
        let time = u64::from_str_radix(time, 16).ok()?;
        Some(format!("{:08x}{:03x}{}", time / 1000, time % 1000, random.get(3..)?))
    }

    pub fn has_made_up(&self, key: &str) -> bool {
        key.starts_with(self.object_id_prefix().as_ref().unwrap_or(&self.prefix))
    }

    fn note_key(&self) -> String {
        format!("{}{}", keys::IMPORT_PREFIX, self.fingerprint)
    }

    fn read_token(&self, token: &str, documents: u64) -> Result<(String, u64)> {
        let read = || {
            let (prefix, position) = token.split_once(&format!("-{}-", self.fingerprint))?;
            let is_ours =
                prefix.len() == PREFIX_LENGTH && prefix.bytes().all(|it| it.is_ascii_hexdigit());
            let position = position.parse().ok().filter(|at| is_ours && *at <= documents)?;
            Some((prefix.to_owned(), position))
        };
        read().ok_or_else(|| {
            let cause = "is not the token of an import of this file with these options";
            Error::InvalidOption(format!("{token:?} {cause}"))
        })
    }
}

impl fmt::Display for Resume {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}-{}", self.prefix, self.fingerprint, self.position)
    }
}

impl Bucket {
    pub(super) async fn begin_import(
        &self,
        spool: &Spool,
        token: Option<&str>,
        takes_note: bool,
    ) -> Result<Resume> {
        let mut prefix = uuid::Uuid::now_v7().simple().to_string();
        prefix.truncate(PREFIX_LENGTH);
        let (fingerprint, position, is_repeat, is_noted) = (spool.fingerprint(), 0, false, false);
        let mut resume = Resume {
            prefix,
            fingerprint,
            position,
            is_repeat,
            is_noted,
            makes_object_ids: self.store.has_types(),
        };
        if let Some(prefix) = self.read_own::<Note>(&resume.note_key()).await?.prefix {
            (resume.prefix, resume.is_repeat, resume.is_noted) = (prefix, true, true);
        }
        if let Some(token) = token {
            (resume.prefix, resume.position) = resume.read_token(token, spool.documents)?;
            resume.is_repeat = true;
        }
        if takes_note && !resume.is_noted {
            let note = json!({"prefix": resume.prefix}).to_string();
            resume.is_noted =
                self.write_own(Write::put(resume.note_key(), note, Expect::Absent)).await?;
        }
        Ok(resume)
    }

    pub(super) async fn end_import(&self, resume: &Resume) -> Result<()> {
        if resume.is_noted {
            self.write_own(Write::delete(resume.note_key(), Expect::Anything)).await?;
        }
        Ok(())
    }
}
