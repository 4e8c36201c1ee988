//! The files in which editors have unsaved text. An editor can die unheard, so what it says lapses unless it is renewed.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};
use sidebench_store::{Time, WorkspaceId};
use sidebench_workspace::Workspace;

/// How often an editor that has unsaved files says so again.
pub const UNSAVED_RENEWAL: Duration = Duration::from_secs(30);
/// A browser runs the timers of a hidden tab only once a minute.
const LEASE: Duration = UNSAVED_RENEWAL.saturating_mul(3);
const MOST_PATHS: usize = 1000;
const MAX_ID_BYTES: usize = 100;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UnsavedRequest {
    /// Any text of up to 100 bytes that tells this editor or window from others.
    pub editor_id: String,
    /// All of its files with unsaved text in this workspace, at most 1,000. Any that are outside it are passed over.
    pub paths: Vec<String>,
}

#[derive(Default)]
pub struct UnsavedFiles(Mutex<HashMap<(WorkspaceId, String), Lease>>);

struct Lease {
    paths: BTreeSet<String>,
    until: Time,
}

impl UnsavedFiles {
    pub fn report(&self, workspace: &Workspace, request: UnsavedRequest) -> Result<()> {
        if request.paths.len() > MOST_PATHS || request.editor_id.len() > MAX_ID_BYTES {
            return Err(Error::invalid(
                "there are over 1,000 paths, or editor_id is over 100 bytes",
                "Send less.",
            ));
        }
        let paths =
            BTreeSet::from_iter(request.paths.iter().filter_map(|path| workspace.target_path(path).ok()));
        let key = (workspace.id(), request.editor_id);
        if paths.is_empty() {
            self.0.lock().remove(&key);
        } else {
            self.0.lock().insert(key, Lease { paths, until: workspace.store().now().plus(LEASE) });
        }
        Ok(())
    }

    /// Forgets the reports that have lapsed, and gives the time at which the next does.
    pub fn next_lapse(&self, now: Time) -> Option<Time> {
        let mut leases = self.0.lock();
        leases.retain(|_, lease| lease.until > now);
        leases.values().map(|lease| lease.until).min()
    }

    pub(super) fn paths(&self, workspace: &Workspace) -> BTreeSet<String> {
        let now = workspace.store().now();
        let mut paths = BTreeSet::new();
        for ((id, _), lease) in self.0.lock().iter() {
            if *id == workspace.id() && lease.until > now {
                paths.extend(lease.paths.iter().cloned());
            }
        }
        paths
    }
}
