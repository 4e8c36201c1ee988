//! Finds the files in which a run has reset the uncommitted work that its worktree started with.
//!
//! A run that edits such work means to. One that resets it only wanted a clean copy, and applying that would take the
//! work out of the workspace.

use std::collections::{HashMap, HashSet};

use sidebench_error::Result;
use sidebench_store::{AuthorKind, Basis, Cause, Change, ChangeId, FileState, Moment, Version};
use sidebench_text::{decode, dropped_lines, edits, in_style_of, merge, split_lines};
use sidebench_workspace::Workspace;

use super::planner::ApplyPlan;
use super::unapplied::Unapplied;
use super::{Copies, merging};
use crate::history::version_of;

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
    let mut in_commit =
        main.git().content_at(commit, &Vec::from_iter(files.iter().map(|file| file.first_name())));
    for file in files {
        let Some(bytes) = in_commit.remove(file.first_name()) else { continue };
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
    let mut history =
        worktree.store().read(|db| db.file_history(worktree.id(), &file.path, ChangeId::MAX))?;
    let at_base = history.iter().rposition(|change| version_of(change.after) == base.version);
    history.drain(..at_base.map_or(0, |index| index + 1));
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
                takes_out_all(committed, before, after)
                    || is_by_git && !dropped_lines(committed, before, after).is_empty()
            }
            _ => is_by_git,
        };
        if resets || after.is_same(committed) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// An edit tool, a save, or a program other than git that deletes a file.
fn is_deliberate(Change { credit, after, .. }: &Change) -> bool {
    let is_removal = after.is_none() && credit.basis == Basis::Traced && credit.cause != Cause::Git;
    is_removal
        || !credit.is_by_command()
            && matches!(credit.author.kind, AuthorKind::Run | AuthorKind::Person | AuthorKind::Sidebench)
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
