//! Whether a shell command has to stop first, because its git would take others' uncommitted work.

use std::path::{Path, PathBuf};

use serde_json::Value;
use sidebench_error::Result;
use sidebench_journal::find_endangered;
use sidebench_shell::{Action, Script};
use sidebench_store::{Endangered, ToolKind};

use super::tool_call::Report;
use super::tracker::ToolCallTracker;

pub(crate) struct GitStop {
    /// What each of its git commands that is at fault does.
    pub(crate) actions: Vec<Action>,
    /// Empty if git could not be asked, which stops the command too.
    pub(crate) endangers: Vec<Endangered>,
}

impl Report {
    /// The call's shell command, or one that takes the same work as this call of Sidebench's own git tools.
    pub(crate) fn command_or_equivalent(&self) -> Option<String> {
        let input = self.input.as_ref().unwrap_or(&Value::Null);
        match self.own_tool() {
            Some("editor_git_stash") if input["action"] == "push" => Some("git stash".into()),
            Some("editor_git_commit") if input["stage_all"] == true => Some("git add --all".into()),
            _ => self.command().filter(|_| self.kind() == ToolKind::Execute),
        }
    }
}

impl ToolCallTracker {
    pub(crate) fn git_stop(&self, report: &Report) -> Option<GitStop> {
        let command = report.command_or_equivalent()?;
        let mut stop = GitStop { actions: vec![], endangers: vec![] };
        match self.look_for_endangered(report, &Script::parse(&command), &mut stop) {
            Ok(()) => Some(stop).filter(|stop| !stop.endangers.is_empty()),
            Err(error) => {
                tracing::warn!("what a git command of run {} would take is not known: {error}", self.run_id);
                Some(stop)
            }
        }
    }

    fn look_for_endangered(&self, report: &Report, script: &Script, stop: &mut GitStop) -> Result<()> {
        let takings = script.git_takings();
        if takings.is_empty() {
            return Ok(());
        }
        let run = self.workspace.store().read(|db| db.stored_run(&self.run_id))?;
        let starts = self.starts_of(report);
        for taking in &takings {
            let known = stop.endangers.len();
            for start in &starts {
                let folder = taking.folder.as_ref().map(|folder| start.join(folder)).unwrap_or_default();
                let Some(folder) = self.local_folder(&folder) else { continue };
                for workspace in [&self.workspace].into_iter().chain(&self.original) {
                    find_endangered(workspace, &run, taking, &folder, &mut stop.endangers)?;
                }
            }
            stop.actions.extend((stop.endangers.len() > known).then_some(taking.action));
        }
        Ok(())
    }

    /// The real path of a folder that the agent names, unless the command has yet to make it.
    fn local_folder(&self, folder: &Path) -> Option<PathBuf> {
        let far_root = self.workspace.recorder().mirror().far_root();
        let folder = match &far_root {
            Some(far_root) => far_root.join(folder).strip_prefix(far_root).ok()?.to_owned(),
            None => folder.into(),
        };
        Path::new(self.workspace.root()).join(folder).canonicalize().ok().filter(|folder| folder.is_dir())
    }
}
