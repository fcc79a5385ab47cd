//! A schema's rollout: the migrations between its major versions, and running them.

mod major;
mod plan;
mod rollout;
mod run;
mod steps;
mod trial;
mod versions;

use docschema_core::version::Version;
use docschema_web_model::route::Tab;
use leptos::prelude::*;

use major::Major;
pub use plan::Plan;
use rollout::Rollout;
use run::Runs;
pub use steps::Steps;

use super::schema_heading;
use crate::bucket::Bucket;
use crate::fetched::Fetched;

#[component]
pub fn Migrations(bucket: Bucket, name: String) -> impl IntoView {
    let (own, changed) = (StoredValue::new(name.clone()), Trigger::new());
    let ends = Memo::new(move |_| {
        let loaded = bucket.loaded();
        let versions: Vec<Version> =
            loaded.catalog.history().releases(&own.read_value()).map(|it| it.version).collect();
        versions
            .array_windows()
            .filter(|[from, to]| from.major != to.major)
            .rev()
            .copied()
            .collect::<Vec<_>>()
    });
    let stored = Fetched::new(move || {
        ends.track();
        bucket.client().migrations()
    });
    let content = stored.show(move |stored| {
        untrack(|| {
            let major = |ends| Major::new(bucket, own.get_value(), ends, stored);
            let majors: Vec<Major> = ends.get().into_iter().map(major).collect();
            let steps = majors.iter().map(|major| major.view(changed)).collect_view();
            let runs = Runs::new(bucket, own.get_value(), majors, changed);
            (Rollout::new(runs).view(), steps).into_any()
        })
    });
    view! {
        {schema_heading(bucket, &name, &Tab::Migration, ().into_any())}
        <div class="page">{content}</div>
    }
}
