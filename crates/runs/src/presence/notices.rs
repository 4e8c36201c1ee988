//! Tells an agent who else is at work in the files that it touches.

use std::collections::{BTreeSet, HashMap, HashSet};

use sidebench_error::Result;
use sidebench_journal::runs_with_uncommitted_work;
use sidebench_store::{Access, Run, RunId};
use sidebench_workspace::Workspace;

use crate::Runs;

/// How many files one notice names, and so how often it asks git.
const FILES_TOLD: usize = 20;

/// For each run that is at work, who has been told of its lines in which file.
pub(crate) type ToldOfOthers = HashMap<RunId, HashSet<(RunId, String)>>;

impl Runs {
    /// What a run should know of the files that it has just read or edited. `None` stands for all files, for an agent
    /// that can be told only with a prompt.
    pub fn presence_notice(
        &self,
        workspace: &Workspace,
        run_id: &RunId,
        paths: Option<&[String]>,
    ) -> Result<Option<String>> {
        let is_meant = |path: &String| paths.is_none_or(|paths| paths.contains(path));
        let mut notices = Vec::new();
        let unsaved =
            Vec::from_iter(self.unsaved.paths(workspace).into_iter().filter(is_meant).take(FILES_TOLD));
        if !unsaved.is_empty() {
            notices.push(format!(
                "[Sidebench] The person has unsaved text in {}, which is not on disk yet. Change no more there than you have to.",
                unsaved.join(", ")
            ));
        }
        for other in self.others_at_work(workspace, Some(run_id))? {
            let shared = self.untold_files(workspace, run_id, &other, paths)?;
            if !shared.is_empty() {
                notices.push(format!(
                    "[Sidebench] Another run, {:?}, is at work and has uncommitted lines in {}. Nothing is locked, but keep its lines unless you are asked otherwise.",
                    other.title,
                    shared.join(", ")
                ));
            }
        }
        Ok((!notices.is_empty()).then(|| notices.join("\n\n")))
    }

    /// The files with uncommitted lines of `other` that the run has not been told of, and from now on has.
    fn untold_files(
        &self,
        workspace: &Workspace,
        run_id: &RunId,
        other: &Run,
        paths: Option<&[String]>,
    ) -> Result<Vec<String>> {
        let files = self.store.read(|db| db.run_files(&other.id))?;
        let mut written = BTreeSet::from_iter(
            files.into_iter().filter(|file| file.access == Access::Write).map(|file| file.path),
        );
        if let Some(paths) = paths {
            written.retain(|path| paths.contains(path));
        }
        if let Some(told) = self.told_of_others.lock().get(&other.id) {
            written.retain(|path| !told.contains(&(run_id.clone(), path.clone())));
        }
        let mut untold = Vec::new();
        for path in written.into_iter().take(FILES_TOLD) {
            if runs_with_uncommitted_work(workspace, &path)?.contains(&other.id) {
                let mut told = self.told_of_others.lock();
                told.entry(other.id.clone()).or_default().insert((run_id.clone(), path.clone()));
                untold.push(path);
            }
        }
        Ok(untold)
    }
}
