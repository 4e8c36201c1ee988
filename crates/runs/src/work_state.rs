//! What has become of each run's work: whether it is uncommitted, committed or undone.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Result};
use sidebench_journal::{self as journal, UncommittedRequest, WorkPresence};
use sidebench_store::{ChangeId, Run, RunId, Time, WorkspaceId};
use sidebench_workspace::{Extent, Workspace};

use crate::{RunDetails, Runs};

/// `uncommitted`: some of it is in the workspace's files, and in no commit. `committed`: all that git can have of it is.
/// `elsewhere`: it is in a stash or on another branch, or all of it has since been overwritten.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WorkState {
    Uncommitted,
    Committed,
    Undone,
    Elsewhere,
}

/// A large run takes long to go through, and lists ask again after every change.
pub(crate) type KnownPresences = HashMap<(RunId, WorkspaceId), KnownPresence>;

#[derive(Clone, Copy)]
pub(crate) struct KnownPresence {
    presence: WorkPresence,
    through: ChangeId,
    revision: i64,
}

impl Runs {
    pub fn add_work_states(&self, runs: &mut [RunDetails]) -> Result<()> {
        for id in HashSet::<WorkspaceId>::from_iter(runs.iter().map(|details| details.run.workspace)) {
            let Ok(workspace) = self.workspace(id, "") else { continue };
            workspace.recorder().catch_up(Extent::Workspace);
            let mut present = Vec::new();
            for details in runs.iter_mut().filter(|details| details.run.workspace == id) {
                details.work = self.work_in_files(&workspace, &details.run)?;
                present.extend((details.work == Some(WorkState::Uncommitted)).then_some(details));
            }
            mark_committed(&workspace, present)?;
        }
        Ok(())
    }

    /// What is in the files is `Uncommitted` here, since git is not asked.
    fn work_in_files(&self, workspace: &Workspace, run: &Run) -> Result<Option<WorkState>> {
        Ok(match self.work_presence(workspace, &run.id)? {
            WorkPresence::Present => Some(WorkState::Uncommitted),
            WorkPresence::Elsewhere => Some(WorkState::Elsewhere),
            WorkPresence::Undone => Some(WorkState::Undone),
            WorkPresence::Nothing => match self.executors.work_of(run) {
                Ok(worktree) if run.worktree.as_ref().is_some_and(|it| it.to_apply == Some(0)) => {
                    (self.work_presence(&worktree, &run.id)? == WorkPresence::Undone)
                        .then_some(WorkState::Undone)
                }
                _ => None,
            },
        })
    }

    fn work_presence(&self, workspace: &Workspace, run_id: &RunId) -> Result<WorkPresence> {
        let key = (run_id.clone(), workspace.id());
        let known = self.presences.lock().get(&key).copied();
        let (through, revision, still_valid) = self.store.read(|db| {
            let revision = db.revision(workspace.id())?;
            let mut known = known.filter(|known| known.revision == revision);
            if let Some(KnownPresence { through, .. }) = known
                && db.may_have_touched_work(run_id, workspace.id(), through)?
            {
                known = None;
            }
            Ok((db.newest_change_id()?, revision, known))
        })?;
        let presence = still_valid
            .map_or_else(|| journal::presence_of_work(workspace, run_id), |known| Ok(known.presence))?;
        self.presences.lock().insert(key, KnownPresence { presence, through, revision });
        Ok(presence)
    }
}

/// Having nothing uncommitted is not enough: a run that only deleted untracked files has nothing either.
fn mark_committed(workspace: &Workspace, runs: Vec<&mut RunDetails>) -> Result<()> {
    let Some(since) = runs.iter().map(|details| details.run.created_at).min() else { return Ok(()) };
    let repository = match workspace.git().repository(None) {
        Err(error) if error.code == Code::NotARepository => return Ok(()),
        repository => repository?,
    };
    let mut writes = Vec::new();
    for details in &runs {
        writes.push(workspace.store().read(|db| db.first_writes(&details.run.id, workspace.id()))?);
    }
    let mut repositories = Vec::new();
    for folder in repository.nested_around(writes.iter().flatten().map(|(path, _)| path.as_str())) {
        repositories.extend(workspace.git().repository(Some(&folder)));
    }
    repositories.push(repository);
    let mut commits = HashMap::new();
    for repository in &repositories {
        commits.extend(repository.committed_since(since)?);
    }
    let is_in_a_later_commit =
        |(path, written): &(String, Time)| commits.get(path).is_some_and(|at| at >= written);
    let mut candidates = Vec::from_iter(
        runs.into_iter().zip(&writes).filter(|(_, writes)| writes.iter().any(is_in_a_later_commit)),
    );
    for repository in repositories {
        if !candidates.is_empty() {
            let authors =
                journal::uncommitted(workspace, repository, &UncommittedRequest::default())?.authors;
            candidates.retain(|(details, _)| {
                authors.iter().all(|work| work.author.run_id.as_ref() != Some(&details.run.id))
            });
        }
    }
    for (details, _) in candidates {
        details.work = Some(WorkState::Committed);
    }
    Ok(())
}
