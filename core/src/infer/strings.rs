//! What the strings of one place have in common.

use jsonschema::formats;

use super::values::Values;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Date,
    DateTime,
    Time,
    Uuid,
    Ipv4,
    Ipv6,
    Email,
    Uri,
}

impl Format {
    /// No string has two of these formats.
    pub fn of(text: &str) -> Option<Self> {
        use Format::*;
        [Date, DateTime, Time, Uuid, Ipv4, Ipv6, Email, Uri].into_iter().find(|it| it.fits(text))
    }

    /// Never true where the validator would object, and false for what only happens to be valid:
    /// `note:1` is a URI, and `lodash@4` an address.
    fn fits(self, text: &str) -> bool {
        match self {
            Self::Date => formats::is_valid_date(text),
            Self::DateTime => formats::is_valid_datetime(text),
            Self::Time => formats::is_valid_time(text),
            Self::Uuid => formats::is_valid_uuid(text),
            Self::Ipv4 => formats::is_valid_ipv4(text),
            Self::Ipv6 => formats::is_valid_ipv6(text),
            Self::Email => is_plain_address(text),
            Self::Uri => {
                let colon = text.bytes().position(|byte| byte == b':');
                colon.is_some_and(|at| text[at..].starts_with("://")) && formats::is_valid_uri(text)
            }
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Date => "date",
            Self::DateTime => "date-time",
            Self::Time => "time",
            Self::Uuid => "uuid",
            Self::Ipv4 => "ipv4",
            Self::Ipv6 => "ipv6",
            Self::Email => "email",
            Self::Uri => "uri",
        }
    }
}

/// An unquoted ASCII address whose domain ends in a word.
fn is_plain_address(text: &str) -> bool {
    let Some(at) = text.bytes().position(|byte| byte == b'@') else { return false };
    let (local, domain) = (&text.as_bytes()[..at], &text[at + 1..]);
    let plain = |byte: &u8| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'%' | b'+' | b'-' | b'\'')
    };
    let ending = domain.bytes().rev().take_while(u8::is_ascii_alphabetic).count();
    local.len() <= 64
        && local.split(|byte| *byte == b'.').all(|part| !part.is_empty() && part.iter().all(plain))
        && domain[..domain.len() - ending].ends_with('.')
        && formats::is_valid_hostname(domain)
}

#[derive(Debug, Clone, Default)]
pub struct Strings {
    pub count: u64,
    /// The format of every one of them.
    pub format: Option<Format>,
    pub values: Values,
}

impl Strings {
    #[inline]
    pub fn add(&mut self, text: &str) {
        let repeated = self.values.add(text, 1);
        if self.count == 0 {
            self.format = Format::of(text);
        } else if !repeated && let Some(format) = self.format {
            self.format = format.fits(text).then_some(format);
        }
        self.count += 1;
    }

    pub fn merge(&mut self, later: &Self) {
        if self.count == 0 {
            self.format = later.format;
        } else if later.count > 0 && self.format != later.format {
            self.format = None;
        }
        self.count += later.count;
        self.values.merge(&later.values);
    }
}
