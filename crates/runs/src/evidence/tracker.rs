//! Follows the tool calls of one run from their first report to their end.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;
use sidebench_attribution::CommandSpan;
use sidebench_attribution::windows::LATE_REPORT;
use sidebench_error::Result;
use sidebench_store::{
    Author, ChangeId, MessageBody, Run, RunId, Time, ToolCall, ToolKind, Version, WorkStatus,
};
use sidebench_workspace::views::{Agent, CommandWrite};
use sidebench_workspace::{CloseWatch, Extent, RunningCommand, RunningEdit, Workspace};

use super::tool_call::{HOOK_ID_PREFIX, Report};

/// The tool with which Gemini starts a subagent, and waits for it.
pub(crate) const DELEGATING_TOOL: &str = "invoke_agent";

pub(crate) struct ToolCallTracker {
    pub(crate) workspace: Arc<Workspace>,
    /// The workspace that `workspace` is a copy of, if the run can reach it.
    pub(super) original: Option<Arc<Workspace>>,
    /// An untraced command of this invocation has had that word in it.
    pub(crate) has_named_stash: bool,
    pub(super) run_id: RunId,
    pub(super) author: Author,
    /// Set during an invocation.
    close_watch: Option<CloseWatch>,
    /// The newest change when the agent was last known to be standing still.
    last_idle_change: ChangeId,
    calls: HashMap<String, Call>,
    /// The spares are renewed as each call ends, since the next may come unannounced.
    is_protected_throughout: bool,
    /// See [`Agent::command_writes`].
    pub(super) command_writes: BTreeMap<ChangeId, CommandWrite>,
    /// Where the last `cd` of a command has led, for agents that do not say where their commands run.
    pub(super) shell_folder: Option<PathBuf>,
    /// The git commands that a hook has denied, and that pass if they are sent again.
    pub(crate) stopped_commands: HashSet<String>,
    /// The files that an editor has shown to the agent with the person's unsaved lines, and has not written since.
    pub(super) read_unsaved: HashSet<String>,
    /// How much of a proxied invocation's transcript is stored.
    pub(crate) transcript_bytes: usize,
}

pub(super) struct Call {
    pub(super) report: Report,
    pub(super) reported_at: Time,
    /// No change up to this id is the call's.
    pub(super) after: ChangeId,
    /// The agent may have asked its own user after announcing the call.
    pub(super) may_have_waited: bool,
    /// The call awaits permission or was refused it, and so is no evidence.
    is_held: bool,
    was_allowed: bool,
    /// The call is known to have begun, should the agent never say how it ended.
    has_begun: bool,
    /// The files as they were when a read of them was first reported.
    pub(super) read: HashMap<String, Option<Version>>,
    edits: HashMap<String, RunningEdit>,
    command: Option<RunningCommand>,
    /// A call can end more than once, with more paths each time. These have been dealt with.
    reported_paths: HashSet<String>,
    is_command_reported: bool,
    /// The call's latest entry in the transcript.
    shown: Option<ToolCall>,
}

impl ToolCallTracker {
    pub(crate) fn new(workspace: Arc<Workspace>, original: Option<Arc<Workspace>>, run: &Run) -> Self {
        Self {
            workspace,
            original,
            has_named_stash: false,
            run_id: run.id.clone(),
            author: run.author(),
            close_watch: None,
            last_idle_change: ChangeId::ZERO,
            calls: HashMap::new(),
            is_protected_throughout: false,
            command_writes: BTreeMap::new(),
            shell_folder: None,
            stopped_commands: HashSet::new(),
            read_unsaved: HashSet::new(),
            transcript_bytes: 0,
        }
    }

    /// The run's main conversation or one of its subagents, as the holder of views.
    pub(crate) fn agent_as<'a>(&'a self, subagent: Option<&'a str>) -> Agent<'a> {
        Agent {
            workspace: self.workspace.id(),
            id: self.run_id.as_str(),
            subagent,
            command_writes: &self.command_writes,
        }
    }

    /// The report of an unfinished call of Sidebench's own tool with these arguments.
    pub(crate) fn announced(&self, tool: &str, arguments: &Value) -> Option<&Report> {
        let is_meant = |report: &&Report| {
            !report.has_ended()
                && report.own_tool() == Some(tool)
                && report.input.as_ref().is_none_or(|input| input == arguments)
        };
        // Hooks and ACP give one subagent different names, so the choice between their reports must not vary.
        self.calls
            .values()
            .map(|call| &call.report)
            .filter(is_meant)
            .max_by_key(|report| report.id.starts_with(HOOK_ID_PREFIX))
    }

    /// The agent's own unfinished edit of a file.
    pub(super) fn open_edit_of(&self, path: &str) -> Option<&Report> {
        let is_meant = |report: &&Report| {
            !report.has_ended()
                && !report.is_by_editor
                && report.kind().writes_files()
                && report.own_paths().any(|it| it == path)
        };
        self.calls.values().map(|call| &call.report).find(is_meant)
    }

    pub(super) fn report_of(&self, id: &str) -> Option<&Report> {
        self.calls.get(id).map(|call| &call.report)
    }

    /// The id of the unfinished call that has started a subagent. Gemini does not mark its subagents' calls.
    pub(crate) fn delegation(&self) -> Option<String> {
        let mut open = self.calls.values().map(|call| &call.report).filter(|report| !report.has_ended());
        open.find(|report| report.name.as_deref() == Some(DELEGATING_TOOL)).map(|report| report.id.clone())
    }

    /// Turns to the invocation of `author`, unless it is following that one already.
    pub(crate) fn begin(&mut self, author: Author) -> Result<()> {
        if self.close_watch.is_some() && self.author == author {
            return Ok(());
        }
        let activity = self.workspace.recorder().activity();
        self.author = author;
        self.close_watch = Some(activity.start_close_watch());
        self.calls.clear();
        self.has_named_stash = false;
        self.transcript_bytes = 0;
        self.is_protected_throughout = false;
        for path in self.workspace.store().read(|db| db.viewed_paths(self.run_id.as_str()))? {
            activity.watch_closely(&path);
        }
        Ok(())
    }

    /// It is following calls, and none is open.
    pub(crate) fn is_between_calls(&self) -> bool {
        self.close_watch.is_some() && self.calls.values().all(|call| call.report.has_ended())
    }

    /// The agent is waiting for Sidebench, so nothing that is on disk now comes from what it does next.
    pub(crate) fn note_idle(&mut self) -> Result<()> {
        self.workspace.recorder().catch_up(Extent::Workspace);
        self.last_idle_change = self.workspace.store().read(|db| db.newest_change_id())?;
        Ok(())
    }

    /// Takes in a report that arrived at `at`, and gives what it adds to the transcript.
    pub(crate) fn receive(&mut self, report: Report, at: Time) -> Result<Vec<MessageBody>> {
        let key = report.id.clone();
        let had_ended = !report.is_first && self.calls.get(&key).is_some_and(|call| call.report.has_ended());
        let mut call = self.take_call(report, at)?;
        call.has_begun |= call.report.status == Some(WorkStatus::InProgress);
        self.has_named_stash |= call.report.kind() == ToolKind::Execute
            && call.report.command().is_some_and(|it| it.contains("stash"))
            && !self.is_traced()?;
        let mut messages = Vec::new();
        if !had_ended {
            let entry = call.report.describe(&self.workspace);
            if call.shown.as_ref() != Some(&entry) {
                messages.push(MessageBody::ToolCall(entry.clone()));
            }
            call.shown = Some(entry);
        }
        if call.report.has_ended() {
            // An agent that goes ahead without permission has still made the call.
            call.is_held &= call.report.status == Some(WorkStatus::Failed);
            messages.extend(self.end_call(&mut call, at)?);
            if self.is_protected_throughout {
                self.protect_from(&call)?;
            }
        } else {
            self.note_running(&mut call, at)?;
        }
        self.calls.insert(key, call);
        Ok(messages)
    }

    /// Notes a call that cannot go ahead before [`Self::release`], and gives it against the files as they are.
    pub(crate) fn hold(&mut self, mut report: Report, at: Time) -> Result<Report> {
        let key = report.id.clone();
        // The input in a request may be a diff that the agent worked out, and not what the model sent.
        let input = report.input.take();
        let mut call = self.take_call(Report { status: None, ..report }, at)?;
        call.is_held = true;
        call.command = None;
        let mut asked = Report { input: input.or(call.report.input.clone()), ..call.report.clone() };
        self.calls.insert(key, call);
        for rewrite in &mut asked.rewrites {
            if let Some((_, text)) = self.workspace.recorder().current_text(&rewrite.path)? {
                rewrite.widen_to(text);
            }
        }
        Ok(asked)
    }

    /// Catches up, and then lets a held call count as evidence. The agent must not have been answered yet.
    pub(crate) fn release(&mut self, id: &str, is_allowed: bool) -> Result<()> {
        self.note_idle()?;
        let Some(mut call) = self.calls.remove(id).filter(|_| is_allowed) else { return Ok(()) };
        call.is_held = false;
        call.has_begun = true;
        // Copilot asks for each file of a patch, and writes it before it asks for the next.
        if !std::mem::replace(&mut call.was_allowed, true) || !call.report.kind().writes_files() {
            call.after = self.last_idle_change;
        }
        // A request is not always followed by any report of its call.
        if call.shown.is_some() {
            self.note_running(&mut call, self.workspace.store().now())?;
        }
        self.protect_from(&call)?;
        self.calls.insert(id.into(), call);
        Ok(())
    }

    /// Has spares made of what a call that is about to go ahead may destroy. A tracer does that for its own run.
    fn protect_from(&self, call: &Call) -> Result<()> {
        let recorder = self.workspace.recorder();
        match call.report.kind() {
            ToolKind::Execute if self.needs_protection(call)? => recorder.protect_from(&self.author, ""),
            kind if kind.writes_files() && self.needs_protection(call)? => {
                for path in call.report.own_paths() {
                    recorder.protect_from(&self.author, path);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// What a remote run destroys arrives through the mirror, which keeps what it replaces.
    fn needs_protection(&self, call: &Call) -> Result<bool> {
        Ok(!self.is_seen_by_tracer(call)? && self.workspace.recorder().mirror().far_root().is_none())
    }

    /// For a launched agent without a tracer, whose commands may start before they are reported.
    pub(crate) fn protect_throughout(&mut self) {
        self.is_protected_throughout = true;
        self.workspace.recorder().protect_from(&self.author, "");
    }

    /// Takes in the report of a call that the agent makes only once this returns. It may still ask its user first.
    pub(crate) fn expect(&mut self, report: Report) -> Result<Vec<MessageBody>> {
        self.note_idle()?;
        let key = report.id.clone();
        let messages = self.receive(report, self.workspace.store().now())?;
        if let Some(call) = self.calls.get_mut(&key) {
            call.command = None;
            call.has_begun = false;
            call.may_have_waited = true;
        }
        if let Some(call) = self.calls.get(&key) {
            self.protect_from(call)?;
        }
        Ok(messages)
    }

    /// Notes when an expected call really began.
    pub(crate) fn began_at(&mut self, id: &str, time: Time) -> Result<()> {
        if let Some(call) = self.calls.get_mut(id) {
            call.after = call.after.max(self.workspace.store().read(|db| db.newest_change_before(time))?);
        }
        Ok(())
    }

    /// Reports the calls that never ended. Nothing of the invocation may still be writing.
    pub(crate) fn finish(&mut self) -> Result<Vec<MessageBody>> {
        let mut open: Vec<Call> = self.calls.drain().map(|(_, call)| call).collect();
        open.retain(Call::may_have_written);
        open.sort_by_key(|call| call.reported_at);
        let _close_watch = self.close_watch.take();
        let mut messages = Vec::new();
        for mut call in open {
            messages.extend(self.end_call(&mut call, self.workspace.store().now())?);
        }
        self.workspace.recorder().catch_up(Extent::Workspace);
        sidebench_journal::sweep(&self.workspace)?;
        if let Some(original) = &self.original {
            original.recorder().catch_up(Extent::Workspace);
            sidebench_journal::sweep(original)?;
        }
        Ok(messages)
    }

    /// Takes the report's call out of the list, or makes one, and adds the report to it.
    fn take_call(&mut self, report: Report, at: Time) -> Result<Call> {
        let mut call = match self.calls.remove(&report.id) {
            // Some agents use an id again.
            Some(known) if report.is_first && known.report.has_ended() => {
                self.new_call(format!("{}@{}", report.id, at.0), at)?
            }
            Some(known) => known,
            None => self.new_call(report.id.clone(), at)?,
        };
        call.report.absorb(report, &self.workspace);
        Ok(call)
    }

    fn new_call(&self, id: String, at: Time) -> Result<Call> {
        let too_old = self.workspace.store().read(|db| db.newest_change_before(at.minus(LATE_REPORT)))?;
        Ok(Call {
            report: Report { id, ..Report::default() },
            reported_at: at,
            after: too_old.max(self.last_idle_change),
            may_have_waited: false,
            is_held: false,
            was_allowed: false,
            has_begun: false,
            read: HashMap::new(),
            edits: HashMap::new(),
            command: None,
            reported_paths: HashSet::new(),
            is_command_reported: false,
            shown: None,
        })
    }

    /// Tells the recorder of the call's command or files.
    fn note_running(&self, call: &mut Call, at: Time) -> Result<()> {
        let recorder = self.workspace.recorder();
        let activity = recorder.activity();
        let kind = call.report.kind();
        if kind == ToolKind::Execute && call.command.is_none() && !call.is_held && !call.report.has_ended() {
            let span = CommandSpan::throughout(self.author.clone());
            call.command = Some(activity.command_started(span, call.reported_at.minus(LATE_REPORT)));
        }
        if kind != ToolKind::Read && !kind.writes_files() {
            return Ok(());
        }
        for path in call.report.own_paths() {
            activity.watch_closely(path);
            if kind == ToolKind::Read && !call.read.contains_key(path) {
                call.read.insert(path.clone(), recorder.version_at(path, at)?);
            } else if kind.writes_files() && !call.edits.contains_key(path) {
                call.edits.insert(path.clone(), activity.edit_started(self.author.clone(), path));
            }
        }
        Ok(())
    }

    /// Gives the transcript's entries for the stale writes that were repaired.
    fn end_call(&mut self, call: &mut Call, at: Time) -> Result<Vec<MessageBody>> {
        let mut repairs = Vec::new();
        if call.is_held {
            // A call that was refused is no evidence.
        } else if call.report.kind() == ToolKind::Execute {
            // A command that exits with an error has run all the same.
            if !std::mem::replace(&mut call.is_command_reported, true) {
                repairs = self.report_command(call)?;
            }
        } else if call.report.status != Some(WorkStatus::Failed) {
            repairs = self.report_files(call, at)?;
        }
        if !call.is_held {
            self.report_strays(call)?;
        }
        call.free_memory();
        Ok(repairs)
    }

    fn report_files(&self, call: &mut Call, at: Time) -> Result<Vec<MessageBody>> {
        self.note_running(call, at)?;
        let mut paths: Vec<String> = call.report.own_paths().cloned().collect();
        paths.retain(|path| call.reported_paths.insert(path.clone()));
        let mut repairs = Vec::new();
        for path in &paths {
            if call.report.kind() == ToolKind::Read {
                self.report_read(call, path)?;
            } else if call.report.kind().writes_files() {
                repairs.extend(self.report_edit(call, path)?);
            }
        }
        Ok(repairs)
    }
}

impl Call {
    /// Whether a call that has not ended may have written. Some agents never report an edit as begun, but its diff
    /// shows whether it was made.
    fn may_have_written(&self) -> bool {
        (self.has_begun || !self.report.rewrites.is_empty())
            && self.shown.is_some()
            && !self.report.has_ended()
            && self.report.kind() != ToolKind::Read
    }

    /// An ended call is kept only so that later reports of it are recognised.
    fn free_memory(&mut self) {
        self.report.rewrites.clear();
        self.report.input = None;
        self.report.output = None;
        self.report.terminal = None;
        self.read.clear();
        self.edits.clear();
        self.command = None;
        self.shown = None;
    }
}
