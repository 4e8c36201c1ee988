//! The items for two changes that touch or clash, which a repair has settled with nobody to ask.

use sidebench_error::Result;
use sidebench_store::{AttentionCause, AttentionKind, Change, Db, RunId, WorkspaceId};
use sidebench_text::{Clash, Join};

use super::MAX_LINE_BYTES;

const LINES_SHOWN: usize = 20;

/// A stale write and what it overwrote, as an item names them.
pub(crate) struct Collision<'a> {
    pub(crate) workspace: WorkspaceId,
    pub(crate) write: &'a Change,
    /// Both authors, as the subject of a sentence.
    pub(crate) who: String,
    pub(crate) run_id: Option<RunId>,
}

impl Collision<'_> {
    pub(crate) fn raise_join(&self, db: &Db, join: &Join) -> Result<()> {
        let did =
            format!("changed neighbouring lines at {}:{}, and both were kept", self.write.path, join.line);
        let lines = join.text.lines().take(LINES_SHOWN);
        let cause = AttentionCause {
            line: Some(join.line),
            lines: lines.map(|line| line[..line.floor_char_boundary(MAX_LINE_BYTES)].to_owned()).collect(),
            ..self.cause(AttentionKind::Joined, &did)
        };
        self.raise(db, &cause)
    }

    pub(crate) fn raise_conflict(&self, db: &Db, conflicts: &[Clash]) -> Result<()> {
        if conflicts.is_empty() {
            return Ok(());
        }
        let did = format!("changed the same lines of {}", self.write.path);
        self.raise(
            db,
            &AttentionCause { conflicts: conflicts.into(), ..self.cause(AttentionKind::Conflict, &did) },
        )
    }

    fn cause(&self, kind: AttentionKind, did: &str) -> AttentionCause {
        AttentionCause {
            path: Some(self.write.path.clone()),
            change_id: Some(self.write.id),
            ..AttentionCause::new(kind, format!("{} {did}", self.who), self.run_id.clone())
        }
    }

    fn raise(&self, db: &Db, cause: &AttentionCause) -> Result<()> {
        db.withdraw(self.workspace, |other| {
            (other.kind, &other.path, &other.lines, &other.conflicts)
                == (cause.kind, &cause.path, &cause.lines, &cause.conflicts)
        })?;
        db.raise(self.workspace, cause)
    }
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
