//! Works out what applying one file of the worktree does to the workspace's file.

use std::io::Read;

use sidebench_error::Result;
use sidebench_store::{FileState, Version};
use sidebench_text::{decode, in_style_of, merge};
use sidebench_workspace::Workspace;
use sidebench_workspace::files::{Content, PathState};

use super::ConflictReason;
use super::unapplied::Unapplied;

pub(super) struct Conflict {
    pub(super) reason: ConflictReason,
    /// The file with both sides' changes, if they only touch.
    pub(super) joined: Option<Target>,
    /// The text that both sides are best compared with, if that is not the one that the run started from.
    pub(super) base: Option<String>,
}

impl From<ConflictReason> for Conflict {
    fn from(reason: ConflictReason) -> Self {
        Self { reason, joined: None, base: None }
    }
}

/// What the workspace's file is to become.
pub(super) struct Target {
    pub(super) state: Option<FileState>,
    /// Set if both sides' changes are in it. Otherwise its content is one side's.
    pub(super) merged: Option<Vec<u8>>,
}

/// A file of the worktree in a certain state, from the journal or else from the disk.
fn content(worktree: &Workspace, path: &str, state: FileState) -> Result<Option<Content<'static>>> {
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

/// The text of the worktree's file in a state. A file that does not exist is empty.
pub(super) fn text(worktree: &Workspace, path: &str, state: Option<FileState>) -> Result<Option<String>> {
    let Some(state) = state else { return Ok(Some(String::new())) };
    let bytes = bytes(worktree, path, state)?.filter(|_| !state.is_symlink());
    Ok(bytes.and_then(|bytes| Some(decode(&bytes).ok()?.0.into_owned())))
}

pub(super) fn target(
    worktree: &Workspace,
    file: &Unapplied,
    looked: &PathState,
) -> Result<Result<Target, Conflict>> {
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
        (_, _, None) => Err(ConflictReason::DeletedInWorkspace.into()),
        _ if is_same(theirs, base) => whole(mine),
        (None, ..) => Err(ConflictReason::BothCreated.into()),
        (_, None, _) => Err(ConflictReason::DeletedByRun.into()),
        (Some(base), Some(theirs), Some(mine)) => {
            let own = if let PathState::File { bytes, .. } = looked { bytes.as_deref() } else { None };
            let sides = (bytes(worktree, &file.path, base)?, bytes(worktree, &file.path, theirs)?, own);
            match sides {
                (Some(earlier), Some(changed), Some(own))
                    if ![base, theirs, mine].iter().any(|it| it.is_symlink()) =>
                {
                    merged(&earlier, &changed, own, with_mode(mine).mode)
                }
                _ => Err(ConflictReason::NotMergeable.into()),
            }
        }
    };
    let rewrites = |target: &Target| target.state.is_some() && !is_same(target.state, mine);
    Ok(target.and_then(|target| match looked {
        PathState::File { read_only: true, .. }
            if rewrites(&target) && base.is_some_and(|base| base.mode & 0o200 != 0) =>
        {
            Err(ConflictReason::ReadOnly.into())
        }
        _ => Ok(target),
    }))
}

/// As in a save, the line ends are the workspace's.
fn merged(base: &[u8], theirs: &[u8], mine: &[u8], mode: u32) -> Result<Target, Conflict> {
    let [Ok((base, was)), Ok((theirs, converted)), Ok((mine, encoding))] = [base, theirs, mine].map(decode)
    else {
        return Err(ConflictReason::NotMergeable.into());
    };
    let merge = merge(&in_style_of(&base, &mine), &in_style_of(&theirs, &mine), &mine);
    let text = merge.joined_text().ok_or(ConflictReason::SameLines)?;
    let encoding = if converted == was { encoding } else { converted };
    let bytes = encoding.encode(&text).map_err(|_| ConflictReason::NotMergeable)?;
    let target =
        Target { state: Some(FileState { version: Version::of(&bytes), mode }), merged: Some(bytes) };
    if merge.is_clean() {
        Ok(target)
    } else {
        Err(Conflict { joined: Some(target), ..ConflictReason::Touching.into() })
    }
}
