//! Splits a recorded change into the parts that its author made and those that git brought.

use sidebench_store::{AuthorKind, Basis, Cause, Change, ChangeKind, FileState, GitStep, Version};

/// One part of a change.
pub(crate) enum Part {
    Own { before: Option<FileState>, after: Option<FileState> },
    Git(GitStep),
}

pub(crate) fn version_of(state: Option<FileState>) -> Option<Version> {
    state.map(|state| state.version)
}

/// Whether git put away what the change took out, in a stash or in the commit that HEAD left.
pub(crate) fn parks(change: &Change) -> bool {
    change.stash.is_some() || change.git_steps.iter().any(|step| step.action.leaves_work_behind())
}

pub(crate) fn parts(change: &Change) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut before = change.before;
    for step in &change.git_steps {
        if version_of(before) != version_of(step.before) {
            parts.push(Part::Own { before, after: step.before });
        }
        parts.push(Part::Git(*step));
        before = step.after;
    }
    if parts.is_empty() || version_of(before) != version_of(change.after) {
        parts.push(Part::Own { before, after: change.after });
    }
    parts
}

/// A change without what git brought, as one change for each part that is left.
pub(crate) fn own_parts(change: &Change) -> Vec<Change> {
    if change.git_steps.is_empty() {
        return vec![change.clone()];
    }
    let mut own = Vec::new();
    for part in parts(change) {
        let Part::Own { before, after } = part else { continue };
        let kind = match (before, after) {
            (None, _) => ChangeKind::Created,
            (_, None) => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        };
        own.push(Change { kind, from: None, before, after, version: version_of(after), ..change.clone() });
    }
    own
}

/// Whether someone wrote it out, in a save or with an edit tool. Otherwise a program did.
pub(crate) fn is_typed(Change { credit, .. }: &Change) -> bool {
    !credit.is_by_command()
        && matches!(credit.author.kind, AuthorKind::Run | AuthorKind::Person | AuthorKind::Sidebench)
}

pub(crate) fn may_be_by_git(change: &Change) -> bool {
    let is_another_program = change.credit.basis == Basis::Traced && change.credit.cause != Cause::Git;
    !is_typed(change) && !is_another_program
}
