//! Decides, file by file, what taking some changes back comes to.

use std::collections::HashSet;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use sidebench_error::{Code, Error, Result};
use sidebench_store::{
    AttentionCause, AttentionKind, AuthorKind, Cause, Certainty, ChangeKind, Db, FileState, Omitted,
};
use sidebench_text::{HunkState, NetHunk, Weave, decode};
use sidebench_workspace::Workspace;

use crate::effect::{Content, Effect, hunk_id};
use crate::history::History;
use crate::plan::{FilePlan, Reason, Undone, carry_out};
use crate::selection::{Selection, Touched, run_in};

/// A folder is made a little before the first file in it is recorded.
const RECORDING_LAG: Duration = Duration::from_secs(1);

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UndoRequest {
    pub run_id: Option<String>,
    /// Narrows `run_id`.
    pub invocation_id: Option<String>,
    /// In place of `run_id`.
    pub change_ids: Option<Vec<i64>>,
    /// In place of `run_id`: takes back an earlier undo, which is redo.
    pub undo_id: Option<String>,
    /// Only these files and folders.
    pub paths: Option<Vec<String>>,
    /// Only these hunks of `journal::diff`.
    pub hunk_ids: Option<Vec<String>>,
    /// Say what would happen, and change nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Also take out hunks that others have since changed, with what they wrote in them.
    #[serde(default)]
    pub force: bool,
    /// Also take back changes that are credited by their timing alone, and so might be someone else's.
    #[serde(default)]
    pub include_inferred: bool,
    /// For a run with a worktree: take back what has been applied to the workspace, also while more is waiting.
    #[serde(default)]
    pub applied: bool,
    /// End the run first, if it has not ended.
    #[serde(default)]
    pub cancel: bool,
}

struct Planner<'a> {
    db: &'a Db<'a>,
    request: &'a UndoRequest,
    effect: &'a Effect<'a>,
    plan: &'a mut FilePlan,
    /// The hunks that were asked for and have not been met yet.
    unmet: &'a mut HashSet<String>,
}

/// The caller ends the run first, if `cancel` is set.
pub fn undo(workspace: &Workspace, request: &UndoRequest) -> Result<Undone> {
    let store = workspace.store();
    let run = request.run_id.as_deref().map(|id| store.read(|db| run_in(db, workspace, id))).transpose()?;
    if let Some(run) = run.as_ref().filter(|run| run.ended_at.is_none() && !request.dry_run) {
        let hint = "Wait for it to end, or set cancel to end it first.";
        return Err(Error::new(Code::RunActive, format!("the run {:?} has not ended", run.title), hint));
    }
    let selection = Selection {
        run_id: request.run_id.as_deref(),
        invocation_id: request.invocation_id.as_deref(),
        change_ids: request.change_ids.as_deref(),
        undo_id: request.undo_id.as_deref(),
        paths: request.paths.as_deref(),
    };
    let turn = workspace.take_turn()?;
    let mut unmet: HashSet<String> = request.hunk_ids.iter().flatten().cloned().collect();
    let files = selection.files(workspace)?;
    let own =
        files.iter().flat_map(|file| file.changes.iter().filter(|change| file.selected.contains(&change.id)));
    let first_change = own.clone().map(|change| change.at).min();
    let taken_back: HashSet<_> = own.map(|change| Some(change.id)).collect();
    let mut plans = Vec::new();
    for Touched { path, displaced, mut changes, mut selected } in files {
        let displaced = displaced || turn.is_vacated(&path, |_| true);
        let mut plan =
            if displaced { FilePlan::displaced(path) } else { FilePlan::new(turn.secure(&path)?, path) };
        // Securing records a write that the watcher has not, such as one to an ignored file.
        if !displaced && changes.last().and_then(|last| last.after) != plan.now {
            changes = store.read(|db| db.file_history(workspace.id(), &plan.path, i64::MAX))?;
        }
        store.read(|db| {
            let history = History::weave(db, changes, &selected)?;
            let everything = Effect::of(&history, &selected);
            // An ambiguous change is only ever here because it was named.
            let is_doubtful = |id: &i64| {
                history.change(*id).is_some_and(|change| {
                    change.credit.certainty == Certainty::Inferred
                        && change.credit.author.kind != AuthorKind::Ambiguous
                })
            };
            let effect = if !request.include_inferred && selected.iter().any(is_doubtful) {
                if !everything.is_nothing() && meets(request, &everything, &mut unmet) {
                    plan.hold_back(Reason::Inferred);
                }
                selected.retain(|id| !is_doubtful(id));
                Effect::of(&history, &selected)
            } else {
                everything
            };
            if effect.is_nothing() {
                Ok(())
            } else {
                Planner { db, request, effect: &effect, plan: &mut plan, unmet: &mut unmet }.plan()
            }
        })?;
        plans.extend(plan.is_concerned().then_some(plan));
    }
    if let Some(id) = unmet.iter().min() {
        return Err(Error::new(
            Code::NotFound,
            format!("these changes have no hunk {id}"),
            "journal::diff gives the ids.",
        ));
    }
    let made_since = run.map(|run| run.created_at).or(first_change.map(|at| at.minus(RECORDING_LAG)));
    let undone = carry_out(workspace, &turn, plans, (!request.dry_run).then_some(Cause::Undo), made_since)?;
    if !request.dry_run && request.hunk_ids.is_none() {
        let is_moot = |cause: &AttentionCause| {
            cause.kind == AttentionKind::Conflict && taken_back.contains(&cause.change_id)
        };
        store.write(|db| db.withdraw(workspace.id(), is_moot))?;
    }
    Ok(undone)
}

/// Whether any hunk of the effect is asked for. Those that are no longer count as unmet.
fn meets(request: &UndoRequest, effect: &Effect, unmet: &mut HashSet<String>) -> bool {
    let mut ids = vec![effect.file_hunk_id.clone()];
    if let Content::Lines { hunks, .. } = &effect.content {
        ids.extend(hunks.iter().map(|hunk| hunk_id(hunk.atoms[0])));
    }
    ids.iter().filter(|id| is_asked(request, id, unmet)).count() > 0
}

fn is_asked(request: &UndoRequest, id: &String, unmet: &mut HashSet<String>) -> bool {
    unmet.remove(id);
    request.hunk_ids.as_ref().is_none_or(|ids| ids.contains(id))
}

impl Planner<'_> {
    fn plan(&mut self) -> Result<()> {
        let effect = self.effect;
        if !meets(self.request, effect, self.unmet) {
            return Ok(());
        }
        if self.plan.is_blocked {
            self.plan.hold_back(Reason::PathTaken);
            return Ok(());
        }
        if effect.existence_was_contested() && !self.request.force {
            self.plan.hold_back(Reason::ChangedSince);
        }
        let whole_file = is_asked(self.request, &effect.file_hunk_id, self.unmet);
        // Lines cannot be put back into a file that someone else deleted, or made anew.
        let exists_otherwise = effect.deleted() == self.plan.now.is_some();
        match &effect.content {
            Content::Lines { weave, hunks }
                if !exists_otherwise || hunks.iter().any(|hunk| hunk.state == HunkState::Undone) =>
            {
                self.lines(weave, hunks, whole_file)?;
            }
            Content::Lines { .. } => self.whole()?,
            Content::Whole if whole_file => self.whole()?,
            Content::Whole | Content::Untouched => {}
        }
        if whole_file {
            self.mode();
            self.path();
        }
        Ok(())
    }

    fn lines(&mut self, weave: &Weave, hunks: &[NetHunk], whole_file: bool) -> Result<()> {
        let (effect, force) = (self.effect, self.request.force);
        let asked: Vec<&NetHunk> =
            hunks.iter().filter(|hunk| is_asked(self.request, &hunk_id(hunk.atoms[0]), self.unmet)).collect();
        let with_state = |state| asked.iter().copied().filter(move |hunk| hunk.state == state);
        let any_changed = with_state(HunkState::Changed).next().is_some();
        let reverts = match any_changed && force {
            true => vec![weave.with_dependents(
                &with_state(HunkState::Applied).chain(with_state(HunkState::Changed)).collect::<Vec<_>>(),
            )],
            false => with_state(HunkState::Applied).map(|hunk| hunk.atoms.clone()).collect(),
        };
        if any_changed && !force {
            self.plan.hold_back(Reason::ChangedSince);
        }
        let is_left = |hunk: &NetHunk| hunk.state != HunkState::Undone;
        let all_go = (force || !any_changed)
            && hunks.iter().filter(|hunk| is_left(hunk)).count()
                == asked.iter().filter(|hunk| is_left(hunk)).count();
        self.plan.any_taken |= !reverts.is_empty()
            || with_state(HunkState::Undone).next().is_some()
            || hunks.is_empty() && whole_file;
        if reverts.is_empty() && !(hunks.is_empty() && whole_file) {
            return Ok(());
        }

        let text = weave.text_without(&reverts);
        self.plan.reverts = reverts;
        // A file goes with its last line, if its creator's own lines have gone before.
        if text.is_empty() && (effect.created() || effect.born_with_lines && !effect.deleted()) {
            self.plan.remove();
            return Ok(());
        }
        // Otherwise nothing would ever remove the file.
        if effect.created() && (hunks.is_empty() || !effect.born_with_lines) {
            self.plan.hold_back(Reason::ChangedSince);
        }
        // With no new text there would be no change to record, and so these hunks would stay in the journal.
        if self.plan.now.is_some() && !hunks.is_empty() && text == weave.text() {
            self.plan.hold_back(Reason::ChangedSince);
            return Ok(());
        }
        let earlier = effect.state_before().map(|state| self.db.blob(state.version)).transpose()?.flatten();
        let earlier = earlier.as_deref().and_then(|bytes| decode(bytes).ok());
        let current = self.plan.bytes.as_deref().and_then(|bytes| decode(bytes).ok());
        // The earlier encoding comes back too, if these changes converted the file and nobody has written since.
        let is_untouched =
            self.plan.now.map(|state| state.version) == effect.state_after().map(|state| state.version);
        let encoding = if is_untouched && all_go { earlier.or(current) } else { current.or(earlier) }
            .map(|(_, encoding)| encoding);
        let mode =
            self.plan.now.or(effect.edits.iter().find_map(|change| change.before)).map(|state| state.mode);
        match (encoding.unwrap_or_default().encode(&text), mode) {
            (Ok(bytes), Some(mode)) => self.plan.write(bytes, mode),
            _ => self.plan.give_up(Reason::NotWritable),
        }
        Ok(())
    }

    fn whole(&mut self) -> Result<()> {
        let (effect, force) = (self.effect, self.request.force);
        let edits = if force { &effect.edits } else { effect.unbroken() };
        let Some(first) = edits.first() else { return Ok(()) };
        let is_now = |state: Option<FileState>| {
            state.map(|state| state.version) == self.plan.now.map(|state| state.version)
        };
        let was_there = first.kind != ChangeKind::Created;
        // The same bytes by someone else's hand are their change, and undoing that would bring these back.
        let has_live_hunks = matches!(&effect.content, Content::Lines { hunks, .. } if !hunks.is_empty());
        if effect.ends_in_undo
            && !has_live_hunks
            && is_now(effect.state_before())
            && (effect.created() || effect.state_before().is_some())
        {
            self.plan.any_taken = true;
            return Ok(());
        }
        let is_secret_or_forgotten = edits
            .iter()
            .any(|change| matches!(change.summary.omitted, Some(Omitted::Secret | Omitted::Forgotten)));
        let earlier = first.before.map(|state| self.db.blob(state.version)).transpose()?.flatten();
        // What is there now has to be stored as well, or this undo could not be undone.
        let now_is_stored = self.plan.now.is_none() || self.plan.bytes.is_some();
        if is_secret_or_forgotten || was_there && earlier.is_none() || !now_is_stored {
            self.plan.hold_back(Reason::NotStored);
            return Ok(());
        }
        if !force && !is_now(effect.state_after()) {
            self.plan.hold_back(Reason::ChangedSince);
            return Ok(());
        }
        if edits.len() < effect.edits.len() {
            self.plan.hold_back(Reason::ChangedSince);
        }
        self.plan.any_taken = true;
        match first.before.zip(earlier) {
            Some((before, bytes)) => {
                let same_type = self.plan.now.filter(|now| now.is_symlink() == before.is_symlink());
                self.plan.write(bytes, same_type.unwrap_or(before).mode);
            }
            None => self.plan.remove(),
        }
        Ok(())
    }

    fn mode(&mut self) {
        let (Some((old, new)), Some(target)) = (self.effect.mode, &mut self.plan.target) else { return };
        if !target.is_symlink() && (self.request.force || [old, new].contains(&target.mode)) {
            target.mode = old;
            self.plan.any_taken = true;
        } else {
            self.plan.hold_back(Reason::ChangedSince);
        }
    }

    fn path(&mut self) {
        let Some((from, to)) = self.effect.moved else { return };
        let is_removed = self.plan.target.is_none() && (self.plan.now.is_some() || self.effect.created());
        if is_removed || self.plan.path == from {
            self.plan.any_taken = true;
        } else if self.plan.target.is_some() && (self.plan.path == to || self.request.force) {
            self.plan.destination = Some(from.into());
        } else {
            self.plan.hold_back(Reason::ChangedSince);
        }
    }
}
