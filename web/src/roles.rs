//! Who is signed in, and what their token allows. The server decides; this only spares a refusal.

use docschema_api::Buckets;
use leptos::prelude::*;

use crate::bucket::Bucket;
use crate::task::Task;
use crate::{client, session};

/// Each includes those before it, and all include reading.
#[derive(Clone, Copy)]
pub enum Role {
    Write,
    Publish,
}

thread_local! {
static GRANTS: ArcRwSignal<Option<Buckets>> = ArcRwSignal::default();
}

/// Asks the server about each token that is signed in with.
pub fn follow_token() {
    let task = Task::new();
    Effect::new(move |_| {
        task.abandon();
        GRANTS.with(|grants| grants.set(None));
        if session::token().is_some() {
            task.start(client::buckets(), |found| GRANTS.with(|grants| grants.set(Some(found))));
        }
    });
}

pub fn holder() -> Option<String> {
    GRANTS.with(|grants| grants.read().as_ref()?.holder.clone())
}

/// `None` on a server without tokens, and until the server has said.
pub fn role_in(bucket: Bucket) -> Option<String> {
    GRANTS.with(|grants| grants.read().as_ref()?.roles.get(&bucket.name()).cloned())
}

pub fn lacks(role: Role, bucket: Bucket) -> bool {
    matches!((role_in(bucket).as_deref(), role), (Some("read"), _) | (Some("write"), Role::Publish))
}

/// Says why the controls beside it are off, if they are.
pub fn explain(role: Role, bucket: Bucket) -> AnyView {
    let text = match role {
        Role::Write => "Your token can only read this bucket.",
        Role::Publish => "Your token cannot publish, migrate or change settings in this bucket.",
    };
    (move || lacks(role, bucket).then(|| view! { <p class="muted">{text}</p> })).into_any()
}
