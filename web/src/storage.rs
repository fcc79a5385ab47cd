//! What this browser remembers between visits, and this tab between loads.

use leptos::prelude::*;
use web_sys::Storage;

const PREFIX: &str = "docschema:";

#[derive(Clone, Copy)]
pub enum Store {
    /// Emptied when the tab closes.
    Tab,
    Browser,
}

impl Store {
    fn open(self) -> Option<Storage> {
        match self {
            Self::Tab => window().session_storage().ok()?,
            Self::Browser => window().local_storage().ok()?,
        }
    }

    pub fn read(self, key: &str) -> Option<String> {
        self.open()?.get_item(&format!("{PREFIX}{key}")).ok()?
    }

    /// Sets or removes a value. Gives `false` when the storage is off or full.
    pub fn write(self, key: &str, value: Option<&str>) -> bool {
        let key = format!("{PREFIX}{key}");
        self.open().is_some_and(|storage| match value {
            Some(value) => storage.set_item(&key, value).is_ok(),
            None => storage.remove_item(&key).is_ok(),
        })
    }

    /// What follows `start` in each key that has it, in order.
    pub fn keys_after(self, start: &str) -> Vec<String> {
        let (Some(storage), start) = (self.open(), format!("{PREFIX}{start}")) else {
            return Vec::new();
        };
        let keys =
            (0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?);
        let mut found: Vec<_> =
            keys.filter_map(|key| Some(key.strip_prefix(&start)?.to_owned())).collect();
        found.sort();
        found
    }
}

/// What this tab last wrote under `key`, or else what any tab did.
pub fn read(key: &str) -> Option<String> {
    Store::Tab.read(key).or_else(|| Store::Browser.read(key))
}

pub fn write(key: &str, value: Option<&str>) {
    for store in [Store::Tab, Store::Browser] {
        store.write(key, value);
    }
}
