//! Unfinished work, of which each tab has its own.
//!
//! A tab holds its work in its own storage, and a copy in the browser's for when it is closed. No
//! copy is ever overwritten: each change makes a new one and removes the one it started from. So
//! a tab can go on from another's copy, and that tab, if it is still open, puts its copy back.

use leptos::ev;
use leptos::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::storage::Store;
use crate::ui::{Tone, toast};

const HELD: &str = "held:";
/// Between the name of the work and the time of a copy. No name has it.
const MARK: char = '\n';

thread_local! {
    static CHANGED: ArcTrigger = ArcTrigger::new();
}

/// One piece of work, by its name.
pub struct Kept(String);

#[derive(Default, Serialize, Deserialize)]
struct Held {
    value: Option<String>,
    /// The key of its copy.
    copy: Option<String>,
    /// Whether this tab made that copy.
    is_own: bool,
}

/// Work of the same name that another tab has, or had.
#[derive(Clone, PartialEq)]
pub struct Other {
    key: String,
    /// In milliseconds since 1970.
    pub time: Option<f64>,
}

pub fn listen() {
    let restore = || {
        for kept in Store::Tab.keys_after(HELD).into_iter().map(Kept) {
            let own = kept.held().filter(|held| held.is_own);
            let is_lost =
                |held: &Held| held.copy.iter().any(|it| Store::Browser.read(it).is_none());
            if let Some(held) = own.filter(is_lost) {
                kept.write(held.value, None);
            }
        }
        CHANGED.with(Notify::notify);
    };
    restore();
    window_event_listener(ev::storage, move |_| restore());
}

/// The names of the schemas of a bucket that have a draft in any tab.
pub fn drafted(bucket: &str) -> Vec<String> {
    CHANGED.with(Track::track);
    let keys = Store::Browser.keys_after(&Kept::draft(bucket, "").0);
    let mut names: Vec<_> =
        keys.iter().filter_map(|key| key.split(MARK).next()).map(str::to_owned).collect();
    names.dedup();
    names
}

impl Kept {
    /// Quoting the bucket keeps the start of one bucket's keys from being that of another's.
    pub fn draft(bucket: &str, schema: &str) -> Self {
        Self(format!("draft:{bucket:?}:{schema}"))
    }

    /// The steps of the migration to a version.
    pub fn steps(bucket: &str, schema: &str, to: &str) -> Self {
        Self(format!("steps:{bucket:?}:{schema}:{to}"))
    }

    /// This tab's work. On its first look, that is the newest copy.
    pub fn open<T: DeserializeOwned>(&self) -> Option<T> {
        let held = self.held().unwrap_or_else(|| self.hold_copy(self.copies().pop()));
        serde_json::from_str(&held.value?).ok()
    }

    /// Makes another's work this tab's. What the tab had stays among the others.
    pub fn switch<T: DeserializeOwned>(&self, other: Other) -> Option<T> {
        let value = serde_json::from_str(&Store::Browser.read(&other.key)?).ok()?;
        self.hold_copy(Some(other.key));
        CHANGED.with(Notify::notify);
        Some(value)
    }

    /// Keeps the work, or with `None` drops it. Says so, and gives `false`, if that fails.
    pub fn keep<T: Serialize>(&self, value: Option<&T>) -> bool {
        let value = value.and_then(|value| serde_json::to_string(value).ok());
        let held = self.held().unwrap_or_default();
        let is_kept = held.value == value || self.write(value, held.copy);
        CHANGED.with(Notify::notify);
        if !is_kept {
            toast(
                Tone::Bad,
                "This browser cannot keep your work: finish or copy it before you leave",
            );
        }
        is_kept
    }

    /// Newest first.
    pub fn others(&self) -> Vec<Other> {
        CHANGED.with(Track::track);
        let held = self.held().unwrap_or_default();
        let other = |key: String| {
            let time = key.split(MARK).nth(1).and_then(|time| time.parse().ok());
            Other { key, time }
        };
        let copies = self.copies().into_iter().rev();
        copies.filter(|key| Store::Browser.read(key) != held.value).map(other).collect()
    }

    fn copies(&self) -> Vec<String> {
        let endings = Store::Browser.keys_after(&self.0).into_iter();
        let own = endings.filter(|ending| ending.is_empty() || ending.starts_with(MARK));
        own.map(|ending| format!("{}{ending}", self.0)).collect()
    }

    fn write(&self, value: Option<String>, mut copy: Option<String>) -> bool {
        let key =
            format!("{}{MARK}{}{MARK}{}", self.0, js_sys::Date::now(), js_sys::Math::random());
        let is_copied = value.is_none() || Store::Browser.write(&key, value.as_deref());
        if is_copied {
            copy.inspect(|old| _ = Store::Browser.write(old, None));
            copy = value.is_some().then_some(key);
        }
        self.hold(&Held { value, copy, is_own: is_copied });
        is_copied
    }

    fn held(&self) -> Option<Held> {
        serde_json::from_str(&Store::Tab.read(&format!("{HELD}{}", self.0))?).ok()
    }

    fn hold_copy(&self, copy: Option<String>) -> Held {
        let value = copy.as_ref().and_then(|key| Store::Browser.read(key));
        let held = Held { value, copy, is_own: false };
        self.hold(&held);
        held
    }

    fn hold(&self, held: &Held) {
        let key = format!("{HELD}{}", self.0);
        // Older work left here would hide the newer copy.
        if !Store::Tab.write(&key, serde_json::to_string(held).ok().as_deref()) {
            Store::Tab.write(&key, None);
        }
    }
}
