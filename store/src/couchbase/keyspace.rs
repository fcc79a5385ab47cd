//! A collection's name, and the SQL++ statements about it.

use std::fmt;
use std::ops::Bound;

use crate::{Result, StoreError};

pub const DEFAULT: &str = "_default";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Keyspace<'a> {
    pub bucket: &'a str,
    pub scope: &'a str,
    pub collection: &'a str,
}

/// Keys go in `arguments`, never in the text.
#[derive(Debug, PartialEq, Eq)]
pub struct Statement {
    pub text: String,
    pub arguments: Vec<String>,
}

impl<'a> Keyspace<'a> {
    /// `BUCKET` or `BUCKET.SCOPE.COLLECTION`. Only the bucket's own name may hold dots.
    pub fn parse(name: &'a str) -> Result<Self> {
        let parts: Vec<&str> = name.rsplitn(3, '.').collect();
        let (bucket, scope, collection) = match parts[..] {
            [collection, scope, bucket] => (bucket, scope, collection),
            _ => (name, DEFAULT, DEFAULT),
        };
        let plain = |text: &str, longest| {
            (1..=longest).contains(&text.len())
                && text.chars().all(|it| it.is_ascii_alphanumeric() || "_-%.".contains(it))
        };
        let inner =
            |text: &str| text == DEFAULT || (plain(text, 251) && !text.starts_with(['_', '%']));
        match plain(bucket, 100) && inner(scope) && inner(collection) {
            true => Ok(Self { bucket, scope, collection }),
            false => Err(StoreError::NoBucket(name.to_owned())),
        }
    }

    /// A page of keys, which the primary index answers by itself.
    pub fn keys(
        &self,
        start: Bound<&str>,
        end: Option<&str>,
        skip: u64,
        limit: usize,
    ) -> Statement {
        let (operator, start) = match start {
            Bound::Excluded(key) => (">", key),
            Bound::Included(key) => (">=", key),
            Bound::Unbounded => (">=", ""),
        };
        let below = if end.is_some() { " AND META(d).id < $2" } else { "" };
        Statement {
            text: format!(
                "SELECT RAW META(d).id FROM {} AS d WHERE META(d).id {operator} $1{below} \
                 ORDER BY META(d).id LIMIT {limit} OFFSET {skip}",
                self.path()
            ),
            arguments: [Some(start), end].into_iter().flatten().map(str::to_owned).collect(),
        }
    }

    pub fn count(&self) -> Statement {
        Statement { text: format!("SELECT RAW COUNT(*) FROM {}", self.path()), arguments: vec![] }
    }

    pub fn primary_index(&self) -> Statement {
        let text = format!("CREATE PRIMARY INDEX IF NOT EXISTS ON {}", self.path());
        Statement { text, arguments: vec![] }
    }

    pub fn path(&self) -> String {
        format!("`{}`.`{}`.`{}`", self.bucket, self.scope, self.collection)
    }
}

/// The shortest name that parses back.
impl fmt::Display for Keyspace<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Keyspace::parse(self.bucket).is_ok_and(|short| short == *self) {
            true => formatter.write_str(self.bucket),
            false => write!(formatter, "{}.{}.{}", self.bucket, self.scope, self.collection),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_parse_and_print_back() {
        for (name, path) in [
            ("travel-sample", "`travel-sample`.`_default`.`_default`"),
            ("a.b", "`a.b`.`_default`.`_default`"),
            ("hr.staff.people", "`hr`.`staff`.`people`"),
            ("a.b.c._default._default", "`a.b.c`.`_default`.`_default`"),
        ] {
            let keyspace = Keyspace::parse(name).unwrap();
            assert_eq!((keyspace.path(), keyspace.to_string()), (path.into(), name.into()));
        }
        for name in ["", "a`b", "a b", "a._system.c", "a..c", "a.b.%c"] {
            assert_eq!(Keyspace::parse(name), Err(StoreError::NoBucket(name.into())));
        }
    }

    #[test]
    fn pages_are_bounded_by_keys_given_as_arguments() {
        let keyspace = Keyspace::parse("b.s.c").unwrap();
        let page = keyspace.keys(Bound::Excluded("it's"), Some("z"), 0, 10);
        assert_eq!(
            page.text,
            "SELECT RAW META(d).id FROM `b`.`s`.`c` AS d WHERE META(d).id > $1 \
             AND META(d).id < $2 ORDER BY META(d).id LIMIT 10 OFFSET 0"
        );
        assert_eq!(page.arguments, ["it's", "z"]);
        let split = keyspace.keys(Bound::Unbounded, None, 500, 1);
        assert!(split.text.ends_with("id >= $1 ORDER BY META(d).id LIMIT 1 OFFSET 500"));
        assert_eq!(split.arguments, [""]);
    }
}
