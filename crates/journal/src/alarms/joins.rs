//! The item for two changes that touch, which a repair has kept both of with nobody to ask.

use sidebench_error::Result;
use sidebench_store::{AttentionCause, AttentionKind, Change, Db, WorkspaceId};
use sidebench_text::Join;

use super::MAX_LINE_BYTES;

const LINES_SHOWN: usize = 20;

/// `change` is the stale write.
pub(crate) fn raise_join(db: &Db, workspace: WorkspaceId, change: &Change, join: &Join) -> Result<()> {
    let author = &change.credit.author;
    let title = format!(
        "{} and someone else changed neighbouring lines at {}:{}, and both were kept",
        author.name, change.path, join.line
    );
    let lines = join.text.lines().take(LINES_SHOWN);
    let cause = AttentionCause {
        path: Some(change.path.clone()),
        line: Some(join.line),
        change_id: Some(change.id),
        lines: lines.map(|line| line[..line.floor_char_boundary(MAX_LINE_BYTES)].to_owned()).collect(),
        ..AttentionCause::new(AttentionKind::Joined, title, author.run_id.clone())
    };
    db.withdraw(workspace, |other| {
        other.kind == cause.kind && other.path == cause.path && other.lines == cause.lines
    })?;
    db.raise(workspace, &cause)
}

/// Whether the joined lines have since been edited or undone.
pub(super) fn is_reworked(db: &Db, workspace: WorkspaceId, cause: &AttentionCause) -> Result<bool> {
    let Some(change) = cause.change_id.map(|id| db.change(id)).transpose()?.flatten() else {
        return Ok(false);
    };
    let Some(file) = db.known_file(workspace, &db.whereabouts(workspace, &change)?.0)? else {
        return Ok(true);
    };
    let Some(text) = db.text(file.state.version)? else { return Ok(true) };
    let lines: Vec<&str> =
        text.lines().map(|line| &line[..line.floor_char_boundary(MAX_LINE_BYTES)]).collect();
    Ok(!cause.lines.is_empty() && !lines.windows(cause.lines.len()).any(|part| part == cause.lines))
}
