//! Real CouchDB and MongoDB servers on loopback, for any test that should hold on every store,
//! and a stand-in for Couchbase.

pub mod couchbase;
pub mod couchdb;
pub mod mongodb;
mod process;
pub mod relay;

use std::sync::atomic::{AtomicUsize, Ordering};

pub use process::until;

/// Makes a test for each store out of each named `async fn(Folder)`.
macro_rules! on_every_store {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use crate::support::Folder;

            #[tokio::test]
            async fn embedded() {
                super::$test(Folder::new()).await;
            }

            #[tokio::test]
            async fn couchdb() {
                super::$test(crate::databases::couchdb::shared().await.folder()).await;
            }

            #[tokio::test]
            async fn mongodb() {
                super::$test(crate::databases::mongodb::shared().await.folder()).await;
            }
        }
    )+};
}
pub(crate) use on_every_store;

/// A bucket name that no other test has.
pub fn fresh_name() -> String {
    static TAKEN: AtomicUsize = AtomicUsize::new(0);
    format!("test-{}", TAKEN.fetch_add(1, Ordering::Relaxed))
}
