//! Follows the tool calls of one run, and has the journal credit, remember and repair by them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use sidebench_error::Result;
use sidebench_journal::{self as journal, Worker};
use sidebench_store::{Author, MessageBody, Time, ToolCall, ToolKind, Version, WorkStatus};
use sidebench_workspace::{RunningCommand, RunningEdit, Vigil, Workspace};

use super::Report;

/// How long after its write a call may first be reported.
pub(super) const LATENESS: Duration = Duration::from_secs(2);

pub(crate) struct Witness {
    pub(crate) workspace: Arc<Workspace>,
    author: Author,
    /// Set during an invocation.
    vigil: Option<Vigil>,
    /// The newest change when the agent was last known to be standing still.
    settled: i64,
    calls: HashMap<String, Call>,
    pub(super) verdicts: BTreeMap<i64, bool>,
}

pub(super) struct Call {
    pub(super) report: Report,
    pub(super) reported_at: Time,
    /// No change up to this id is the call's.
    pub(super) after: i64,
    /// The agent may have asked its own user after announcing it.
    pub(super) may_have_waited: bool,
    edits: HashMap<String, RunningEdit>,
    /// It awaits permission or was refused it, and so is no evidence.
    is_held: bool,
    /// Whether it is known to have begun, should the agent never say how it ended.
    has_begun: bool,
    /// The files as they were when a read of them was first reported.
    read: HashMap<String, Option<Version>>,
    settled_paths: HashSet<String>,
    command: Option<RunningCommand>,
    shown: Option<ToolCall>,
}

impl Witness {
    pub(crate) fn new(workspace: Arc<Workspace>, author: Author) -> Self {
        Self { workspace, author, vigil: None, settled: 0, calls: HashMap::new(), verdicts: BTreeMap::new() }
    }

    pub(crate) fn worker(&self) -> Worker<'_> {
        Worker { author: &self.author, verdicts: &self.verdicts }
    }

    /// Turns to the invocation of `author`, unless it is following that one already.
    pub(crate) fn begin(&mut self, author: Author) -> Result<()> {
        if self.vigil.is_some() && self.author == author {
            return Ok(());
        }
        (self.author, self.vigil) = (author, Some(self.workspace.keep_vigil()));
        self.calls.clear();
        let seen = self
            .workspace
            .store()
            .read(|db| db.sighted_paths(self.author.run_id.as_deref().unwrap_or_default()))?;
        seen.iter().for_each(|path| self.workspace.watch_closely(path));
        Ok(())
    }

    /// The agent is waiting for Sidebench, so nothing that is on disk now comes from what it does next.
    pub(crate) fn catch_up(&mut self) -> Result<()> {
        self.workspace.catch_up_fully();
        self.settled = self.workspace.store().read(|db| db.newest_change_id())?;
        Ok(())
    }

    /// Takes in a report that arrived at `at`, and gives what it adds to the transcript.
    pub(crate) fn hear(&mut self, report: Report, at: Time) -> Result<Vec<MessageBody>> {
        let (key, had_ended) = (report.id.clone(), self.has_ended(&report));
        let mut call = self.take_call(report, at)?;
        call.has_begun |= call.report.status == Some(WorkStatus::InProgress);
        let mut messages = Vec::new();
        if !had_ended {
            let now = call.report.describe(&self.workspace);
            messages.extend((call.shown.as_ref() != Some(&now)).then(|| MessageBody::ToolCall(now.clone())));
            call.shown = Some(now);
        }
        if call.report.has_ended() {
            // An agent that goes ahead unasked has still done it.
            call.is_held &= call.report.status == Some(WorkStatus::Failed);
            messages.extend(self.settle(&mut call, at)?);
        } else {
            self.prepare(&mut call, at)?;
        }
        self.calls.insert(key, call);
        Ok(messages)
    }

    /// Notes a call that cannot go ahead before [`Self::release`], and describes it against the files as they are.
    pub(crate) fn hold(&mut self, mut report: Report, at: Time) -> Result<ToolCall> {
        // The input in a request may be a diff that the agent worked out, and not what the model sent.
        let (key, input) = (report.id.clone(), report.input.take());
        let mut call = self.take_call(Report { status: None, ..report }, at)?;
        (call.is_held, call.command) = (true, None);
        let mut asked = Report { input: input.or(call.report.input.clone()), ..call.report.clone() };
        self.calls.insert(key, call);
        for rewrite in &mut asked.rewrites {
            self.workspace
                .stored_now(&rewrite.path)?
                .into_iter()
                .for_each(|(_, file)| rewrite.widen_to(file));
        }
        Ok(asked.describe(&self.workspace))
    }

    /// Catches up, and then lets a held call count. The answer must not have been passed on yet.
    pub(crate) fn release(&mut self, id: &str, is_allowed: bool) -> Result<()> {
        self.catch_up()?;
        let Some(mut call) = self.calls.remove(id).filter(|_| is_allowed) else { return Ok(()) };
        (call.is_held, call.has_begun, call.after) = (false, true, self.settled);
        // A request is not always followed by any report of its call.
        if call.shown.is_some() {
            self.prepare(&mut call, self.workspace.store().now())?;
        }
        self.calls.insert(id.into(), call);
        Ok(())
    }

    /// Takes in the report of a call that the agent makes only once this returns. It may still ask its user first.
    pub(crate) fn expect(&mut self, report: Report) -> Result<Vec<MessageBody>> {
        self.catch_up()?;
        let key = report.id.clone();
        let messages = self.hear(report, self.workspace.store().now())?;
        self.calls
            .entry(key)
            .and_modify(|call| (call.command, call.has_begun, call.may_have_waited) = (None, false, true));
        Ok(messages)
    }

    /// Notes when an expected call really began.
    pub(crate) fn began_at(&mut self, id: &str, time: Time) -> Result<()> {
        let after = self.workspace.store().read(|db| db.newest_change_before(time))?;
        self.calls.entry(id.into()).and_modify(|call| call.after = call.after.max(after));
        Ok(())
    }

    /// Judges what the calls that never ended have written. Nothing of the invocation may still be writing.
    pub(crate) fn finish(&mut self) -> Result<Vec<MessageBody>> {
        let mut open: Vec<Call> = self.calls.drain().map(|(_, call)| call).collect();
        // Some agents never report an edit as begun, but its diff shows whether it was made.
        open.retain(|call| {
            (call.has_begun || !call.report.rewrites.is_empty())
                && call.shown.is_some()
                && !call.report.has_ended()
        });
        open.sort_by_key(|call| call.reported_at);
        let _vigil = self.vigil.take();
        let mut messages = Vec::new();
        for mut call in open.into_iter().filter(|call| call.report.kind() != ToolKind::Read) {
            messages.extend(self.settle(&mut call, self.workspace.store().now())?);
        }
        self.workspace.catch_up_fully();
        journal::sweep(&self.workspace).map(|()| messages)
    }

    fn has_ended(&self, report: &Report) -> bool {
        !report.is_first && self.calls.get(&report.id).is_some_and(|call| call.report.has_ended())
    }

    fn take_call(&mut self, report: Report, at: Time) -> Result<Call> {
        let known = self.calls.remove(&report.id);
        let is_reused = report.is_first && known.as_ref().is_some_and(|call| call.report.has_ended());
        let mut call = match known.filter(|_| !is_reused) {
            Some(call) => call,
            None => {
                let since = at.minus(LATENESS);
                let id = if is_reused { format!("{}@{}", report.id, at.0) } else { report.id.clone() };
                Call {
                    report: Report { id, ..Report::default() },
                    reported_at: at,
                    after: self
                        .workspace
                        .store()
                        .read(|db| db.newest_change_before(since))?
                        .max(self.settled),
                    may_have_waited: false,
                    edits: HashMap::new(),
                    is_held: false,
                    has_begun: false,
                    read: HashMap::new(),
                    settled_paths: HashSet::new(),
                    command: None,
                    shown: None,
                }
            }
        };
        call.report.absorb(report, &self.workspace);
        Ok(call)
    }

    fn prepare(&self, call: &mut Call, at: Time) -> Result<()> {
        let kind = call.report.kind();
        if kind == ToolKind::Execute && !call.is_held && !call.report.has_ended() {
            call.command.get_or_insert_with(|| {
                self.workspace.command_started(self.author.clone(), call.reported_at.minus(LATENESS))
            });
        }
        for path in call.report.own_paths().filter(|_| kind == ToolKind::Read || kind.writes_files()) {
            self.workspace.watch_closely(path);
            if kind == ToolKind::Read && !call.read.contains_key(path) {
                call.read.insert(path.clone(), self.workspace.version_at(path, at)?);
            } else if kind.writes_files() {
                call.edits
                    .entry(path.clone())
                    .or_insert_with(|| self.workspace.edit_started(self.author.clone(), path));
            }
        }
        Ok(())
    }

    fn settle(&mut self, call: &mut Call, at: Time) -> Result<Vec<MessageBody>> {
        let (kind, has_failed) = (call.report.kind(), call.report.status == Some(WorkStatus::Failed));
        let mut repairs = Vec::new();
        // A command that exits with an error has run all the same.
        if kind == ToolKind::Execute && !call.is_held && call.settled_paths.insert(String::new()) {
            self.credit_command(call)?;
        } else if !has_failed && !call.is_held {
            self.prepare(call, at)?;
            let paths: Vec<String> = call
                .report
                .own_paths()
                .filter(|path| call.settled_paths.insert((*path).clone()))
                .cloned()
                .collect();
            for path in &paths {
                if kind == ToolKind::Read {
                    let version = call.read.get(path).copied().flatten();
                    self.worker().has_read(&self.workspace, path, version, call.report.output.as_deref())?;
                } else if kind.writes_files() {
                    repairs.extend(self.credit_edit(call, path)?);
                }
            }
        }
        let Report { rewrites, input, output, .. } = &mut call.report;
        (*rewrites, *input, *output, call.read, call.edits, call.command, call.shown) = Default::default();
        Ok(repairs)
    }
}
