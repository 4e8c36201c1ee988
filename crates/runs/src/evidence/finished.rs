//! Reports a finished edit or shell command to the journal.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use sidebench_attribution::{CommandSpan, EditCall};
use sidebench_error::Result;
use sidebench_journal::{self as journal, TypingCommand};
use sidebench_shell::Script;
use sidebench_store::{Attribution, Basis, Change, ChangeFilter, MessageBody, ToolKind};
use sidebench_workspace::Extent;
use sidebench_workspace::views::CommandWrite;

use super::tool_call::{Report, texts_in};
use super::tracker::{Call, ToolCallTracker};

impl ToolCallTracker {
    pub(super) fn is_traced(&self) -> Result<bool> {
        Ok(self.workspace.store().read(|db| db.stored_run(&self.run_id))?.attribution == Attribution::Traced)
    }

    pub(super) fn is_seen_by_tracer(&self, call: &Call) -> Result<bool> {
        Ok(!call.report.is_by_editor && self.is_traced()?)
    }

    /// Gives the transcript's entries for the stale writes that were repaired.
    pub(super) fn report_edit(&self, call: &Call, path: &str) -> Result<Vec<MessageBody>> {
        let workspace = &*self.workspace;
        workspace.recorder().catch_up(Extent::Workspace);
        workspace.recorder().record_destroyed_by(&self.author, path, call.reported_at)?;
        let mut paths = BTreeSet::from([path.to_owned()]);
        // A folder that is deleted or moved stands for the files in it.
        if call.report.kind() != ToolKind::Edit {
            let filter = ChangeFilter { beneath: path, after: Some(call.after), ..ChangeFilter::default() };
            let changes = workspace.store().read(|db| db.changes(workspace.id(), &filter, u32::MAX))?;
            paths.extend(changes.into_iter().map(|change| change.path));
        }
        let inputs = call.report.input.as_ref().map(texts_in).unwrap_or_default();
        let is_traced = self.is_seen_by_tracer(call)?;
        let agent = self.agent_as(call.report.subagent.as_deref());
        let mut repairs = Vec::new();
        let mut may_have_destroyed = false;
        for path in paths {
            let [removed, added] = call.report.pieces(&path);
            let edit = EditCall {
                author: &self.author,
                reported_at: call.reported_at,
                may_have_waited: call.may_have_waited,
                is_contested: workspace.recorder().activity().is_edited_by_another(&path, &self.author),
                is_traced,
                has_persons_lines: call.report.is_by_editor && self.read_unsaved.contains(&path),
                added: &added,
                removed: &removed,
            };
            if let Some(change) = journal::report_edit(workspace, &path, call.after, &edit)? {
                repairs.extend(journal::repair_if_stale(workspace, agent, &change, &inputs)?);
                may_have_destroyed |= change.after.is_none() || change.kept.is_some();
            }
        }
        // The agent is told of that with the result of this call.
        if may_have_destroyed {
            journal::sweep(workspace)?;
        }
        Ok(repairs)
    }

    /// Credits what a call names in the workspace that the run has a copy of. A tracer does that for its own run.
    pub(super) fn report_strays(&self, call: &Call) -> Result<()> {
        let Some(original) = &self.original else { return Ok(()) };
        let named = match call.report.kind() {
            ToolKind::Execute => call.report.command().unwrap_or_default(),
            kind if kind.writes_files() => call.report.paths.join("\n"),
            _ => return Ok(()),
        };
        if named.contains(original.root()) && !self.is_traced()? {
            original.recorder().catch_up(Extent::Workspace);
            let is_named = |path: &str| named.contains(&format!("{}/{path}", original.root()));
            journal::report_command(
                original,
                CommandSpan::throughout(self.author.clone()),
                call.after,
                is_named,
            )?;
        }
        Ok(())
    }

    /// Gives the transcript's entries for the files that the command typed from an old copy, which were repaired.
    pub(super) fn report_command(&mut self, call: &Call) -> Result<Vec<MessageBody>> {
        let report = &call.report;
        self.workspace.recorder().catch_up(Extent::Workspace);
        let script = report.command().map(|text| Script::parse(&text));
        let changes = if self.is_seen_by_tracer(call)? {
            self.traced_writes(call)?
        } else {
            self.report_untraced_command(call, script.as_ref())?
        };
        let Some(script) = script else { return journal::sweep(&self.workspace).map(|()| vec![]) };
        // If the command typed a file out, any other change to it that only timing gives to the command is not its own.
        self.note_writes(call, &changes, |_| false);
        let agent = self.agent_as(report.subagent.as_deref());
        let mut repairs = Vec::new();
        if !report.is_scripted {
            let starts = self.starts_of(report);
            let command =
                TypingCommand { author: &self.author, script: &script, starts: &starts, after: call.after };
            repairs = journal::repair_typed_files(&self.workspace, agent, &command)?;
        }
        self.note_writes(call, &changes, |file| script.plainly_writes(file));
        // The changes are checked against the agent's view, so this comes before that takes in any read.
        journal::sweep(&self.workspace)?;
        if !report.is_scripted {
            self.report_prints(report, &script)?;
            self.follow_cd(&script);
        }
        Ok(repairs)
    }

    /// The folders in which a command may start. Some agents keep one shell, and do not say where that is by now.
    pub(super) fn starts_of(&self, report: &Report) -> Vec<PathBuf> {
        match report.folder() {
            Some(folder) => vec![folder],
            None => Vec::from_iter([PathBuf::new()].into_iter().chain(self.shell_folder.clone())),
        }
    }

    fn follow_cd(&mut self, script: &Script) {
        if script.last_folder() != Some(Path::new("")) {
            let from = self.shell_folder.take().unwrap_or_default();
            let exists = |folder: &PathBuf| Path::new(self.workspace.root()).join(folder).is_dir();
            self.shell_folder =
                script.last_folder().and_then(|to| [from.join(to), to.into()].into_iter().find(exists));
        }
    }

    /// The tracer has credited all that the command wrote. Only that a subagent ran it is still to be noted.
    fn traced_writes(&self, call: &Call) -> Result<Vec<Change>> {
        if call.report.subagent.is_none() {
            return Ok(vec![]);
        }
        let filter =
            ChangeFilter { run_id: Some(&self.run_id), after: Some(call.after), ..ChangeFilter::default() };
        self.workspace.store().read(|db| db.changes(self.workspace.id(), &filter, u32::MAX))
    }

    /// Gives the changes that are now credited to the run.
    fn report_untraced_command(&self, call: &Call, script: Option<&Script>) -> Result<Vec<Change>> {
        self.workspace.recorder().record_destroyed_by(&self.author, "", call.reported_at)?;
        let span = CommandSpan::reported(self.author.clone(), call.reported_at, script.cloned());
        journal::report_command(&self.workspace, span, call.after, |_| true)
    }

    fn note_writes(&mut self, call: &Call, changes: &[Change], plainly_writes: impl Fn(&Path) -> bool) {
        for change in changes {
            let is_sure = change.credit.basis == Basis::Traced
                || plainly_writes(&Path::new(&change.root).join(&change.path));
            self.command_writes
                .insert(change.id, CommandWrite { subagent: call.report.subagent.clone(), is_sure });
        }
    }
}
