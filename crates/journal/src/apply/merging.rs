//! Works out what applying one file of the worktree does to the workspace's file.

use std::io::Read;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{FileState, Version};
use sidebench_text::{decode, in_style_of, merge};
use sidebench_workspace::Workspace;
use sidebench_workspace::files::{Content, PathState};

use super::unapplied::Unapplied;

/// Later releases may add reasons.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConflictReason {
    SameLines,
    BothCreated,
    BothMoved,
    DeletedInWorkspace,
    DeletedByRun,
    /// Both changed it, and it is binary, secret, too large or a symlink.
    NotMergeable,
    PathTaken,
    ReadOnly,
}

/// What the workspace's file is to become.
pub(super) struct Target {
    pub(super) state: Option<FileState>,
    /// Set if both sides' changes are in it. Otherwise its content is one side's.
    pub(super) merged: Option<Vec<u8>>,
}

/// A file of the worktree in a certain state, from the journal or else from the disk.
pub(super) fn content(
    worktree: &Workspace,
    path: &str,
    state: FileState,
) -> Result<Option<Content<'static>>> {
    if let Some(bytes) = worktree.store().read(|db| db.blob(state.version))? {
        return Ok(Some(bytes.into()));
    }
    Ok(worktree
        .files()
        .export(path)?
        .filter(|(now, _)| now.version == state.version)
        .map(|(_, content)| content))
}

/// Gives `None` for a file over `max_file_bytes`.
pub(super) fn bytes(worktree: &Workspace, path: &str, state: FileState) -> Result<Option<Vec<u8>>> {
    let content =
        content(worktree, path, state)?.filter(|it| it.length <= worktree.settings().max_file_bytes as u64);
    Ok(content.and_then(|mut content| {
        let mut bytes = Vec::new();
        content.bytes.read_to_end(&mut bytes).ok().map(|_| bytes)
    }))
}

pub(super) fn target(
    worktree: &Workspace,
    file: &Unapplied,
    looked: &PathState,
) -> Result<Result<Target, ConflictReason>> {
    let base = file.base;
    let theirs = file.now;
    let mine = looked.state();
    // A symlink and a file with the same bytes are not the same.
    let is_same = |a: Option<FileState>, b: Option<FileState>| {
        a.map(|a| (a.version, a.is_symlink())) == b.map(|b| (b.version, b.is_symlink()))
    };
    let with_mode = |state: FileState| match (base, theirs, mine) {
        (Some(base), Some(theirs), Some(mine))
            if !state.is_symlink() && !mine.is_symlink() && !theirs.is_symlink() =>
        {
            FileState { mode: if theirs.mode == base.mode { mine.mode } else { theirs.mode }, ..state }
        }
        _ => state,
    };
    let whole = |state: Option<FileState>| Ok(Target { state: state.map(with_mode), merged: None });
    let target = match (base, theirs, mine) {
        _ if is_same(mine, theirs) => whole(mine),
        _ if is_same(mine, base) => whole(theirs),
        (_, _, None) => Err(ConflictReason::DeletedInWorkspace),
        _ if is_same(theirs, base) => whole(mine),
        (None, ..) => Err(ConflictReason::BothCreated),
        (_, None, _) => Err(ConflictReason::DeletedByRun),
        (Some(base), Some(theirs), Some(mine)) => {
            let own = if let PathState::File { bytes, .. } = looked { bytes.as_deref() } else { None };
            let sides = (bytes(worktree, &file.path, base)?, bytes(worktree, &file.path, theirs)?, own);
            match sides {
                (Some(earlier), Some(changed), Some(own))
                    if ![base, theirs, mine].iter().any(|it| it.is_symlink()) =>
                {
                    merged(&earlier, &changed, own).map(|bytes| Target {
                        state: Some(with_mode(FileState { version: Version::of(&bytes), ..mine })),
                        merged: Some(bytes),
                    })
                }
                _ => Err(ConflictReason::NotMergeable),
            }
        }
    };
    let rewrites = |target: &Target| target.state.is_some() && !is_same(target.state, mine);
    Ok(target.and_then(|target| match looked {
        PathState::File { read_only: true, .. }
            if rewrites(&target) && base.is_some_and(|base| base.mode & 0o200 != 0) =>
        {
            Err(ConflictReason::ReadOnly)
        }
        _ => Ok(target),
    }))
}

/// As in a save, the line ends are the workspace's.
fn merged(base: &[u8], theirs: &[u8], mine: &[u8]) -> Result<Vec<u8>, ConflictReason> {
    let [Ok((base, was)), Ok((theirs, converted)), Ok((mine, encoding))] = [base, theirs, mine].map(decode)
    else {
        return Err(ConflictReason::NotMergeable);
    };
    let text = merge(&in_style_of(&base, &mine), &in_style_of(&theirs, &mine), &mine)
        .into_text()
        .ok_or(ConflictReason::SameLines)?;
    if converted == was { encoding } else { converted }
        .encode(&text)
        .map_err(|_| ConflictReason::NotMergeable)
}
