//! Finds out how each bucket's documents stand, one bucket at a time so as to spare the database.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use docschema_api::{AuditRequest, Buckets, Job};
use docschema_core::audit::{AuditHistory, Summary};
use js_sys::Date;
use leptos::prelude::*;

use crate::client::{Answer, CANCELLED, Client, Watcher};
use crate::task::Task;

/// No audit starts unasked after this long.
const UNASKED_MILLISECONDS: f64 = 3000.0;

#[derive(Clone, PartialEq, Eq)]
pub enum Health {
    Awaited,
    Unaudited,
    Failed(String),
    /// The latest audit is either in the bucket's record, or was made for this page alone.
    Known {
        history: Arc<AuditHistory>,
        is_recorded: bool,
    },
}

impl Health {
    pub fn history(&self) -> Option<&AuditHistory> {
        match self {
            Self::Known { history, .. } => Some(history),
            _ => None,
        }
    }

    pub fn latest(&self) -> Option<Summary> {
        self.history()?.audits.last().copied()
    }
}

#[derive(Clone, Copy)]
pub struct Survey {
    pub listed: StoredValue<Buckets>,
    pub health: RwSignal<BTreeMap<String, Health>>,
    pub task: Task,
}

impl Survey {
    /// Reads the recorded audits, and audits the buckets that have none for as long as that is quick.
    pub fn new(listed: Buckets) -> Self {
        let names = listed.buckets.clone();
        let health = names.iter().map(|name| (name.clone(), Health::Awaited)).collect();
        let (listed, health) = (StoredValue::new(listed), RwSignal::new(health));
        let survey = Self { listed, health, task: Task::new() };
        let look = async move {
            let deadline = Date::now() + UNASKED_MILLISECONDS;
            for name in names {
                let mut found = recorded(&name).await;
                if matches!(found, Ok(Health::Unaudited)) && Date::now() < deadline {
                    found = unrecorded(&name, Box::new(|_| false)).await;
                }
                if !survey.note(name, found) {
                    break;
                }
            }
            Ok(())
        };
        survey.task.start(look, drop);
        survey
    }

    /// Records each audit, where the bucket has schemas and the token may write.
    pub fn audit_all(self) {
        let Buckets { buckets, roles, .. } = self.listed.get_value();
        let watch: Rc<dyn Fn(&Job) -> bool> = self.task.watcher().into();
        let work = async move {
            for name in buckets {
                let (watch, may_write) =
                    (watch.clone(), roles.get(&name).is_none_or(|it| it != "read"));
                let found = audited(&name, may_write, Box::new(move |job| watch(job))).await;
                let is_cancelled = found.as_ref().is_err_and(|it| it.title == CANCELLED);
                if is_cancelled || !self.note(name, found) {
                    break;
                }
            }
            Ok(())
        };
        self.task.start(work, drop);
    }

    /// Tells whether the page is still there.
    fn note(self, name: String, found: Answer<Health>) -> bool {
        let health = found.unwrap_or_else(|problem| match problem.title == CANCELLED {
            true => Health::Unaudited,
            false => Health::Failed(problem.detail),
        });
        self.health.try_update(|all| all.insert(name, health)).is_some()
    }
}

async fn recorded(name: &str) -> Answer<Health> {
    let history = Client(name.to_owned()).audits().await?;
    Ok(match history.audits.is_empty() {
        true => Health::Unaudited,
        false => Health::Known { history: Arc::new(history), is_recorded: true },
    })
}

async fn unrecorded(name: &str, watch: Watcher) -> Answer<Health> {
    let client = Client(name.to_owned());
    let report = client.clone().audit(AuditRequest::default(), watch).await?;
    let mut history = client.audits().await?;
    history.add(&report, (Date::now() / 1000.0) as i64);
    Ok(Health::Known { history: Arc::new(history), is_recorded: false })
}

async fn audited(name: &str, may_write: bool, watch: Watcher) -> Answer<Health> {
    let client = Client(name.to_owned());
    if may_write && client.clone().has_schemas().await? {
        client.record_audit(watch).await?;
        return recorded(name).await;
    }
    unrecorded(name, watch).await
}
