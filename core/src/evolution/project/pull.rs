//! Works out what would bring a project's files to what a bucket has.

use std::collections::HashMap;

use serde_json::Value;

use super::settings::{self, Enforce, Setting, SettingChange};
use super::{Declared, Published};
use crate::evolution::candidate::with_title;
use crate::evolution::differ_in_title_at_most;
use crate::json::pointer;
use crate::schema::Schema;
use crate::schema::keywords::{Within, subschemas};
use crate::set::{Release, Settings};
use crate::version::Version;

/// How the file of a schema stands to the bucket's current version.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Missing,
    /// It is that version, or a later edit of it.
    UpToDate,
    /// The same, but its title has an earlier version or none.
    Untitled,
    /// It is an earlier version, unedited.
    Behind,
    /// Both have changed.
    Diverged,
}

pub fn schemas<'p>(
    declared: &Declared,
    published: &'p Published,
) -> impl Iterator<Item = (&'p Release, Standing)> {
    let history = published.catalog.history();
    history.set().names().filter_map(move |name| {
        let current = history.current(name)?;
        let standing = match declared.schemas.get(name) {
            None => Standing::Missing,
            Some(file) if published.ahead_of(name, file).is_some() => {
                if published.holds(name, file) { Standing::Behind } else { Standing::Diverged }
            }
            Some(file) if Version::of(file.value()) < Some(current.version) => Standing::Untitled,
            Some(_) => Standing::UpToDate,
        };
        Some((current, standing))
    })
}

/// What the file of `release` holds. Another program may have stored it without its version.
pub fn content(release: &Release) -> Value {
    match Version::of(&release.value) {
        Some(_) => Value::clone(&release.value),
        None => with_title(&release.value, Some(release.version.title(&release.name).into())),
    }
}

/// Whether `file` would be published as `release` is.
pub fn is_content_of(file: &Schema, release: &Release) -> bool {
    differ_in_title_at_most(file.value(), &release.value)
}

/// `content` with the references to other files that `file` has, in place of the copies that
/// publishing made. That is the same schema only if nobody has edited those copies.
pub fn with_references(file: &Schema, mut content: Value) -> Option<Value> {
    let (whole, parts) = file.origins().split_first()?;
    let written = whole.file.value().pointer(&whole.pointer)?;
    let holders =
        |schema: &Value| subschemas(schema, Within::Keywords, |it| it["$ref"].is_string());
    let spelling = |place: String| {
        let place = pointer::join(&place, "$ref");
        Some((file.value().pointer(&place)?.as_str()?, written.pointer(&place)?))
    };
    let spellings: HashMap<_, _> = holders(written).into_iter().filter_map(spelling).collect();
    let members = content.as_object_mut()?;
    for part in parts {
        let mut segments = pointer::segments(&part.at);
        let (keyword, name) = (segments.next()?, segments.next()?);
        let Some(Value::Object(definitions)) = members.get_mut(&*keyword) else { continue };
        definitions.shift_remove(&*name);
        if definitions.is_empty() && written.get(&*keyword).is_none() {
            members.shift_remove(&*keyword);
        }
    }
    for place in holders(&content) {
        let reference = content.pointer_mut(&pointer::join(&place, "$ref"))?;
        if let Some(&written) = reference.as_str().and_then(|uri| spellings.get(uri)) {
            reference.clone_from(written);
        }
    }
    Some(content)
}

/// From the files to the bucket, each with whether it replaces something that the files say.
/// A bucket without schemas has never been set up, and so has nothing to bring.
pub fn settings(declared: &Declared, published: &Published) -> Vec<(SettingChange, bool)> {
    let (choices, catalog) = (&declared.choices, &published.catalog);
    let is_published = |name: &String| catalog.history().latest(name).is_some();
    if catalog.history().names().next().is_none() {
        return Vec::new();
    }
    let own = choices.over(&Settings::default(), |_| true);
    let own_mode = choices.enforcement.unwrap_or(Enforce::Off);
    let mode = published.enforcing.map_or(own_mode, |it| it.mode);
    let changes = settings::changes((&own, own_mode), (catalog.settings(), mode));
    let judge = |change: SettingChange| {
        let replaces = match change.setting {
            Setting::KindField => choices.kind_field.is_some(),
            Setting::Enforcement => choices.enforcement.is_some(),
            // What is said of a schema that is not published yet stays.
            Setting::Kinds if !change.from.iter().all(is_published) => return None,
            Setting::Policies if !change.name.iter().all(is_published) => return None,
            Setting::Kinds | Setting::Policies => change.from.is_some(),
        };
        Some((change, replaces))
    };
    changes.into_iter().filter_map(judge).collect()
}
