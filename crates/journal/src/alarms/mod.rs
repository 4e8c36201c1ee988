//! Notices lines that a shell command or an outside program dropped, and notices when they are back. Such a write may
//! be deliberate, so the disk is left alone and the person is asked.

mod collisions;
pub(crate) mod destroyed;
mod items;
mod overwrites;
pub(crate) mod strays;
mod wipes;

use std::collections::HashSet;

use sidebench_error::Result;
use sidebench_store::{AuthorKind, Blob, Change, ChangeId, ChangeKind, Db, NewLoss, WorkspaceId};
use sidebench_text::dropped_lines;
use sidebench_workspace::Workspace;

pub(crate) use self::collisions::Collision;
pub(crate) use self::items::update_items;

const MAX_LINE_BYTES: usize = 500;

/// What a change dropped.
struct Dropped {
    /// The text that the write started from; `None` for a file that is not text.
    base: Option<String>,
    lines: Vec<String>,
}

/// Stores what each of these changes dropped, unless that is stored already. [`update_items`] raises the items.
pub(crate) fn note_losses(workspace: &Workspace, changes: &[Change]) -> Result<()> {
    let store = workspace.store();
    let id = workspace.id();
    let noted: HashSet<ChangeId> =
        store.read(|db| db.losses(id))?.iter().map(|loss| loss.change_id).collect();
    let suspects: Vec<&Change> =
        changes.iter().filter(|change| is_unchecked(change) && !noted.contains(&change.id)).collect();
    let mut found = wipes::find(workspace, &suspects)?;
    for change in &suspects {
        if !found.contains_key(&change.id) {
            found.extend(
                store.read(|db| overwrites::find(db, id, change))?.map(|dropped| (change.id, dropped)),
            );
        }
    }
    if found.is_empty() {
        return Ok(());
    }
    store.write(|db| {
        for change in suspects {
            // A tool call or a move of HEAD may have accounted for the change meanwhile.
            let is_unrevised = |now: Change| {
                now.credit == change.credit && now.git_steps == change.git_steps && is_unchecked(&now)
            };
            if let Some(dropped) = found.get(&change.id)
                && db.change(change.id)?.is_some_and(is_unrevised)
            {
                add_loss(db, id, change, dropped)?;
            }
        }
        Ok(())
    })
}

/// Whether a program made the change without the checks that a save or an edit tool gets.
fn is_unchecked(change: &Change) -> bool {
    let is_by_a_tool = change.credit.author.kind == AuthorKind::Run && !change.credit.is_by_command();
    let is_the_persons_git = change.credit.author.kind == AuthorKind::Person && change.credit.is_by_command();
    change.credit.cause.is_found()
        && !change.is_unwatched
        && !is_by_a_tool
        && change.meant.is_none()
        && !is_the_persons_git
        && !change.credit.is_from_commit()
}

/// Raises an item for the lines that a tool's write dropped by starting from `base`, if there are any.
pub(crate) fn raise_for_tool(
    db: &Db,
    workspace: WorkspaceId,
    change: &Change,
    base: &str,
    current: &str,
    written: &str,
) -> Result<()> {
    let lines: Vec<String> = dropped_lines(base, current, written).into_iter().map(str::to_owned).collect();
    if lines.is_empty() {
        return Ok(());
    }
    db.drop_loss(change.id)?;
    db.refresh_item(&add_loss(db, workspace, change, &Dropped { base: Some(base.into()), lines })?)
}

fn add_loss(
    db: &Db,
    workspace: WorkspaceId,
    change: &Change,
    Dropped { base, lines }: &Dropped,
) -> Result<String> {
    let did = if change.kind == ChangeKind::Deleted { "deleted" } else { "overwrote" };
    let author = &change.credit.author;
    let path = &change.path;
    let who = match author.kind {
        AuthorKind::Run | AuthorKind::Ambiguous => &author.name,
        AuthorKind::Person => "Your save",
        _ => "Another program",
    };
    let title = match lines.len() {
        0 => format!("{who} {did} {path}, which was not committed"),
        1 => format!("{who} {did} {path} and dropped a newer line"),
        count => format!("{who} {did} {path} and dropped {count} newer lines"),
    };
    let base = base.as_ref().map(|text| Blob::new(text.as_bytes())).transpose()?;
    if let Some(blob) = &base {
        db.put_blob(blob)?;
    }
    let lines =
        lines.iter().map(|line| line[..line.floor_char_boundary(MAX_LINE_BYTES)].to_owned()).collect();
    db.add_loss(workspace, change, &NewLoss { title, lines, base: base.map(|blob| blob.version) })
}
