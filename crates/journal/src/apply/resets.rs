//! Finds the files in which a run has reset the uncommitted work that its worktree started with.
//!
//! A run that edits such work means to. One that resets it only wanted a clean copy, and applying that would take the
//! work out of the workspace.

use std::collections::{HashMap, HashSet};

use sidebench_error::Result;
use sidebench_store::{Cause, Change, ChangeId, FileState, HeadAction, Moment, Version};
use sidebench_text::{decode, dropped_lines, edits, in_style_of, merge, split_lines};
use sidebench_workspace::Workspace;

use super::planner::ApplyPlan;
use super::unapplied::Unapplied;
use super::{Copies, merging};
use crate::history::{is_typed, may_be_by_git, version_of};

/// One version of a file. A file that does not exist has no version, and an empty text.
struct Content {
    version: Option<Version>,
    text: Option<String>,
}

/// Gives each such path of the worktree, with its committed text if it has one.
pub(super) fn find(
    Copies { main, worktree, run }: Copies,
    plans: &[ApplyPlan],
) -> Result<HashMap<String, Option<String>>> {
    let mut found = HashMap::new();
    let Some(commit) = run.worktree.as_ref().and_then(|it| it.start_commit.as_ref()) else {
        return Ok(found);
    };
    let files = Vec::from_iter(plans.iter().filter(|plan| plan.is_pending()).map(|plan| &plan.file));
    let names = files.iter().flat_map(|file| file.from.iter().chain([&file.path]).map(String::as_str));
    let mut in_commit = main.git().content_at(commit, &Vec::from_iter(names));
    for file in files {
        let Some(bytes) = in_commit.remove(file.first_name()) else { continue };
        let is_moved_back =
            file.from.is_some() && bytes.is_none() && in_commit.get(&*file.path).is_some_and(Option::is_some);
        if resets_name_or_mode(worktree, file, is_moved_back)? {
            found.insert(file.path.clone(), None);
            continue;
        }
        let start = worktree.store().read(|db| db.base(worktree.id(), Moment::Start, file.first_name()))?;
        if version_of(start) == bytes.as_deref().map(Version::of) {
            continue;
        }
        let start = Content::of(worktree, file, start)?;
        let committed = Content::in_commit(bytes, &start);
        if !committed.is_same(&start) && is_reset(worktree, file, &committed, &start)? {
            found.insert(file.path.clone(), committed.text);
        }
    }
    Ok(found)
}

fn is_reset(worktree: &Workspace, file: &Unapplied, committed: &Content, start: &Content) -> Result<bool> {
    let base = Content::of(worktree, file, file.base)?;
    let now = Content::of(worktree, file, file.now)?;
    // The work may have come back, as with a stash that was popped, or an earlier apply may have replaced it.
    let lacks_work = match (&committed.text, &start.text, &base.text, &now.text) {
        (Some(committed), Some(start), Some(base), Some(now)) => {
            let at_stake: HashSet<&str> = base.lines().collect();
            dropped_lines(committed, start, now).iter().any(|line| at_stake.contains(line))
                || start == base && takes_out_all(committed, start, now)
        }
        _ => base.version == start.version,
    };
    if !lacks_work {
        return Ok(false);
    }
    let history = lasting_changes(worktree, file)?;
    // Retention may have dropped the changes.
    if history.is_empty() {
        return Ok(now.is_same(committed));
    }
    for change in history.iter().filter(|change| change.changes_content() && !is_deliberate(change)) {
        let before = Content::of(worktree, file, change.before)?;
        let after = Content::of(worktree, file, change.after)?;
        let is_by_git =
            change.credit.cause == Cause::Git || !change.git_steps.is_empty() || change.stash.is_some();
        let resets = match (&committed.text, &before.text, &after.text) {
            (Some(committed), Some(before), Some(after)) => {
                // A patch that git applies may well edit the work in place.
                let is_edit =
                    change.git_steps.is_empty() && merge(committed, before, after).joined_text().is_none();
                takes_out_all(committed, before, after)
                    || is_by_git && !is_edit && !dropped_lines(committed, before, after).is_empty()
            }
            _ => is_by_git,
        };
        if resets || after.is_same(committed) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// `is_moved_back` says that the file went from a name that the commit lacks to one that it has.
fn resets_name_or_mode(worktree: &Workspace, file: &Unapplied, is_moved_back: bool) -> Result<bool> {
    let modes =
        file.base.zip(file.now).filter(|(base, now)| base.version == now.version && base.mode != now.mode);
    if !is_moved_back && modes.is_none() {
        return Ok(false);
    }
    let is_by_git = |change: &Change| {
        if is_moved_back { may_be_by_git(change) } else { change.credit.cause == Cause::Git }
    };
    Ok(lasting_changes(worktree, file)?
        .iter()
        .any(|change| is_by_git(change) && change.git_steps.iter().all(|it| it.action == HeadAction::Reset)))
}

/// The file's changes since its base, without any detour that came back to where it began, such as a stash and its pop.
fn lasting_changes(worktree: &Workspace, file: &Unapplied) -> Result<Vec<Change>> {
    let mut lasting: Vec<Change> = Vec::new();
    for change in worktree.store().read(|db| db.file_history(worktree.id(), &file.path, ChangeId::MAX))? {
        let is_plain = change.from.is_none();
        let after = change.after.map(FileState::portable);
        let began = lasting.iter().position(|earlier| {
            earlier.path == change.path
                && earlier.from.is_none()
                && earlier.before.map(FileState::portable) == after
        });
        match began {
            _ if is_plain && after == file.base && change.path == file.first_name() => lasting.clear(),
            Some(index) if is_plain => lasting.truncate(index),
            _ => lasting.push(change),
        }
    }
    Ok(lasting)
}

/// A save, an edit tool, or a deletion by a program other than git.
fn is_deliberate(change: &Change) -> bool {
    is_typed(change) || change.after.is_none() && !may_be_by_git(change)
}

/// Whether `after` has the committed lines again at every place where `before` differs from them.
fn takes_out_all(committed: &str, before: &str, after: &str) -> bool {
    let places = |from: &str, to: &str| edits(&split_lines(from), &split_lines(to)).len();
    let count = places(committed, before);
    count > 0 && merge(committed, before, after).into_text().is_some_and(|both| places(after, &both) == count)
}

impl Content {
    fn of(worktree: &Workspace, file: &Unapplied, state: Option<FileState>) -> Result<Self> {
        Ok(Self { version: version_of(state), text: merging::text(worktree, &file.path, state)? })
    }

    /// Git may give a file other line ends on disk, so the text gets those of `on_disk`.
    fn in_commit(bytes: Option<Vec<u8>>, on_disk: &Self) -> Self {
        let style = on_disk.text.as_deref().unwrap_or_default();
        let text = decode(bytes.as_deref().unwrap_or_default())
            .ok()
            .map(|(text, _)| in_style_of(&text, style).into_owned());
        Self { version: bytes.as_deref().map(Version::of), text }
    }

    fn is_same(&self, other: &Self) -> bool {
        self.version == other.version
            || self.version.is_some()
                && other.version.is_some()
                && self.text.is_some()
                && self.text == other.text
    }
}
