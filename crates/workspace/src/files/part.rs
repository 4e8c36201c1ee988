//! The part of a workspace that reads and writes files for callers.

use std::io::ErrorKind;
use std::sync::Arc;

use cap_std::fs::Dir;
use sidebench_error::{Error, IoContext, Result};
use sidebench_store::{Store, WorkspaceId};

use super::reported_times::ReportedTimes;
use crate::Viewer;
use crate::disk::{Snapshot, stat};
use crate::jail::{Jail, Resolved, or_dot};
use crate::record::Recorder;
use crate::tabs::Tabs;
use crate::views::Agent;

pub struct Files {
    pub(super) id: WorkspaceId,
    pub(super) store: Arc<Store>,
    pub(super) jail: Arc<Jail>,
    pub(super) recorder: Arc<Recorder>,
    pub(super) tabs: Arc<Tabs>,
    pub(super) reported_times: ReportedTimes,
}

impl Files {
    pub(crate) fn new(
        id: WorkspaceId,
        store: Arc<Store>,
        jail: Arc<Jail>,
        recorder: Arc<Recorder>,
        tabs: Arc<Tabs>,
    ) -> Self {
        Self { id, store, jail, recorder, tabs, reported_times: ReportedTimes::default() }
    }

    /// The viewer as an agent, if it is one. Only agents have views, since a person's editor says which version its
    /// text started from.
    pub(super) fn agent<'a>(&self, viewer: &'a Viewer) -> Option<Agent<'a>> {
        viewer
            .is_agent
            .then(|| Agent { subagent: viewer.subagent.as_deref(), ..Agent::new(self.id, &viewer.id) })
    }

    /// The file that a path leads to, or `None` if nothing is there.
    pub(super) fn regular_file(&self, root: &Dir, path: &Resolved) -> Result<Option<Snapshot>> {
        let shown = or_dot(&path.shown);
        match stat(root, &path.target).about(shown)? {
            Some(metadata) if metadata.is_dir() => Err(Error::io(shown, &ErrorKind::IsADirectory.into())),
            Some(metadata) if !metadata.is_file() => {
                Err(Error::invalid(format!("{shown} is a pipe, socket or device"), "Name a regular file."))
            }
            _ => self.recorder.snapshot(root, &path.target),
        }
    }
}
