//! Finds documents by their text, their fields, and what an audit says of them.

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::{Condition, ConditionError};
use crate::audit::Group;
use crate::compact::may_be_compact;
use crate::json::{Document, Node};
use crate::relations::{Broken, Fault};
use crate::schema::ENVELOPE_FIELDS;
use crate::set::{Catalog, Release, Tags};

/// A document is found if it meets every part that is given.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Search {
    /// Part of the key or of any value, in either case.
    pub text: Option<String>,
    pub schema: Option<String>,
    /// A version, or only its major number. Empty for documents that name none in vain.
    pub version: Option<String>,
    /// Empty for documents without a kind.
    pub kind: Option<String>,
    /// Comparisons such as `grade>=5`, or the text of a schema.
    #[serde(rename = "where")]
    pub conditions: Vec<String>,
    pub status: Option<Status>,
    /// Where the `status` comes from, as an audit spells the `field` or a reference's `path`.
    pub field: Option<String>,
    /// The keyword that an invalid document fails.
    pub keyword: Option<String>,
}

/// What an audit says of a document. Several may be true of one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = DocumentStatus))]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Valid,
    Invalid,
    UnknownVersion,
    Untagged,
    Ambiguous,
    Undeclared,
    Dangling,
    WrongKind,
    Duplicate,
}

impl Status {
    /// For those that depend on other documents.
    pub fn fault(self) -> Option<Fault> {
        match self {
            Self::Dangling => Some(Fault::Dangling),
            Self::WrongKind => Some(Fault::WrongKind),
            Self::Duplicate => Some(Fault::Duplicate),
            _ => None,
        }
    }
}

impl Search {
    pub const ALL: Self = Self {
        text: None,
        schema: None,
        version: None,
        kind: None,
        conditions: Vec::new(),
        status: None,
        field: None,
        keyword: None,
    };

    /// Finds the documents that an audit counts in `group`, of its list for `status`.
    pub fn of_group(status: Status, group: &Group) -> Self {
        let Group { schema, version, kind, field, keyword, .. } = group.clone();
        let version = version.or_else(|| (status == Status::UnknownVersion).then(String::new));
        let kind = kind.or_else(|| (status == Status::Untagged).then(String::new));
        Self { schema, version, kind, status: Some(status), field, keyword, ..Self::ALL }
    }

    pub fn of_broken(Broken { schema, path, fault, .. }: &Broken) -> Self {
        let status = match fault {
            Fault::Dangling => Status::Dangling,
            Fault::WrongKind => Status::WrongKind,
            Fault::Duplicate => Status::Duplicate,
        };
        let field = Some(path.clone()).filter(|path| !path.is_empty());
        Self { schema: Some(schema.clone()), status: Some(status), field, ..Self::ALL }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SearchError {
    #[error(transparent)]
    Condition(#[from] ConditionError),
    #[error("`field` needs the status invalid, undeclared, dangling or wrong_kind")]
    Field,
    #[error("`keyword` needs the status invalid")]
    Keyword,
}

/// A search, ready to be put to documents. It lets all through for a status with a
/// [fault](Status::fault), which no document shows by itself.
pub struct Matcher {
    search: Search,
    /// In lower case.
    text: Option<Finder<'static>>,
    conditions: Vec<Condition>,
}

impl Matcher {
    pub fn new(search: Search) -> Result<Self, SearchError> {
        use Status::{Dangling, Invalid, Undeclared, WrongKind};
        let has_fields = matches!(search.status, Some(Invalid | Undeclared | Dangling | WrongKind));
        if search.field.is_some() && !has_fields {
            return Err(SearchError::Field);
        }
        if search.keyword.is_some() && search.status != Some(Invalid) {
            return Err(SearchError::Keyword);
        }
        let text = search.text.as_deref().map(str::trim).filter(|text| !text.is_empty());
        let text = text.map(|text| Finder::new(&lower_case(text.as_bytes())).into_owned());
        let conditions = search.conditions.iter().map(|it| it.parse()).collect::<Result<_, _>>()?;
        Ok(Self { search, text, conditions })
    }

    /// Rules out most documents that lack the text, without parsing them.
    pub fn may_hold(&self, key: &str, stored: &[u8]) -> bool {
        self.is_in(stored)
            || self.is_in(key.as_bytes())
            || memchr::memchr(b'\\', stored).is_some()
            || may_be_compact(stored)
    }

    pub fn holds(&self, catalog: &Catalog, key: &str, document: &Document<'_>) -> bool {
        let (Search { schema, kind, .. }, settings) = (&self.search, catalog.settings());
        let tags = catalog.tags(document);
        // The tags and the revision would make most documents hold a word or a digit.
        let is_data = |member: &Node<'_>| {
            member.name() == settings.kind_field || !ENVELOPE_FIELDS.contains(&member.name())
        };
        !tags.deleted
            && schema.as_deref().is_none_or(|it| tags.schema_name(settings) == Some(it))
            && kind.as_deref().is_none_or(|it| tags.kind.as_deref().unwrap_or_default() == it)
            && (self.is_in(key.as_bytes())
                || document.root().children().filter(is_data).any(|it| self.is_within(it)))
            && self.conditions.iter().all(|condition| condition.holds(document))
            && self.stands_so(catalog, &tags, document)
    }

    /// For stored text that cannot be read, which an audit counts as invalid for its `syntax`.
    pub fn holds_unreadable(&self, key: &str) -> bool {
        let Search { schema, version, kind, conditions, status, field, keyword, .. } = &self.search;
        (schema.is_none() && version.is_none() && kind.is_none() && conditions.is_empty())
            && status.is_none_or(|status| status == Status::Invalid)
            && allows(field, "")
            && allows(keyword, "syntax")
            && self.is_in(key.as_bytes())
    }

    fn is_in(&self, text: &[u8]) -> bool {
        self.text.as_ref().is_none_or(|wanted| wanted.find(&lower_case(text)).is_some())
    }

    fn is_within(&self, value: Node<'_>) -> bool {
        match value.is_container() {
            true => value.children().any(|child| self.is_within(child)),
            false => self.is_in(value.text().as_bytes()),
        }
    }

    fn stands_so(&self, catalog: &Catalog, tags: &Tags<'_>, document: &Document<'_>) -> bool {
        let Search { version, status, field, keyword, .. } = &self.search;
        if version.is_none() && status.is_none_or(|status| status.fault().is_some()) {
            return true;
        }
        let compiled =
            |release| Ok((release, catalog.validator(release)?, catalog.outline(release)?));
        let resolved = catalog.release_for(tags, document);
        let (release, validator, outline) =
            match resolved.and_then(|it| it.map(compiled).transpose()) {
                Ok(Some(compiled)) => compiled,
                Ok(None) => return *status == Some(Status::Untagged) && version.is_none(),
                Err(_) => {
                    return status.is_none_or(|status| status == Status::UnknownVersion)
                        && allows(version, tags.version.as_deref().unwrap_or_default());
                }
            };
        if !version.as_deref().is_none_or(|wanted| is_on(wanted, catalog, tags, release)) {
            return false;
        }
        let mut is_found = false;
        match status {
            None | Some(Status::Dangling | Status::WrongKind | Status::Duplicate) => true,
            Some(Status::UnknownVersion | Status::Untagged) => false,
            Some(Status::Ambiguous) => {
                catalog.tell(tags, document).is_some_and(|it| it.is_ambiguous)
            }
            Some(Status::Valid) => validator.accepts(document),
            Some(Status::Invalid) if validator.accepts(document) => false,
            Some(Status::Invalid) if field.is_none() && keyword.is_none() => true,
            Some(Status::Invalid) => {
                validator.each_fault(document, |fault| {
                    is_found |= allows(keyword, fault.keyword())
                        && allows(field, &outline.field(fault.path.iter().copied()));
                });
                is_found
            }
            Some(Status::Undeclared) => {
                let kind_field = &catalog.settings().kind_field;
                outline.undeclared(document, kind_field, |own| is_found |= allows(field, own));
                is_found
            }
        }
    }
}

/// As in an audit, a document is on the version that it names, even if that is retired.
fn is_on(wanted: &str, catalog: &Catalog, tags: &Tags<'_>, held_to: &Release) -> bool {
    let named = tags.version.as_ref().and_then(|_| catalog.resolve(tags).ok()?);
    let version = named.unwrap_or(held_to).version;
    wanted.parse() == Ok(version.major) || wanted.parse().ok() == Some(version)
}

fn allows(wanted: &Option<String>, own: &str) -> bool {
    wanted.as_deref().is_none_or(|wanted| wanted == own)
}

/// Letter by letter, so that a part is lowered as it is within the whole.
fn lower_case(text: &[u8]) -> Vec<u8> {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let text = String::from_utf8_lossy(text);
    text.chars().flat_map(char::to_lowercase).collect::<String>().into_bytes()
}
