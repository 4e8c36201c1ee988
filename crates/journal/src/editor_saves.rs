//! Credits an editor's save to the person, and has it merged if its buffer was stale.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{Author, Basis, Change, ChangeId, Db, Evidence, Time};
use sidebench_text::{Encoding, have_same_lines};
use sidebench_workspace::{Extent, Workspace};

use crate::evidence::{CHANGES_COMPARED, announce};
use crate::stale_buffers::{MergedSave, merge_if_stale};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SavedRequest {
    /// Relative to the workspace's root, or absolute inside it.
    pub path: String,
    /// With this, the save is found by its text, however old it is, and is merged if it was stale.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub buffer: Option<SavedBuffer>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SavedBuffer {
    /// What was saved.
    pub content: String,
    /// What the buffer was last loaded with, or saved as in a save that was `recorded`.
    pub base: String,
    /// `base` was not the file's text at the time, so the closest version of the file stands for it.
    #[serde(default)]
    pub base_differed: bool,
    /// The base before that, if the editor cannot tell whether `base` came from a reload or from this very save. The
    /// one that the file had last counts.
    pub earlier_base: Option<String>,
    /// The file's time after the save. An older change is not taken for it, since a save may change nothing.
    pub written_at: Option<Time>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SaveReported {
    /// The changes whose credit was corrected, as they are now.
    pub changes: Vec<Change>,
    /// The file has had the buffer's `content`. False if a later write replaced that before it was seen.
    pub recorded: bool,
    /// Set if the save overwrote others' changes.
    pub merged: Option<MergedSave>,
}

pub fn saved(workspace: &Workspace, person: &str, request: &SavedRequest) -> Result<SaveReported> {
    let path = workspace.target_path(&request.path)?;
    workspace.recorder().catch_up(Extent::Workspace);
    let store = workspace.store();
    let author = Author::person(person);
    let recent = store.read(|db| db.changes_at(workspace.id(), &path, ChangeId::ALL, CHANGES_COMPARED))?;
    let Some(newest) = recent.first() else { return Ok(SaveReported::default()) };
    let Some(buffer) = &request.buffer else { return credit(workspace, newest, &author, store.now()) };

    let Some(save) = store.read(|db| change_that_wrote(db, &recent, &buffer.content))? else {
        let is_edited = buffer.content != buffer.base || buffer.earlier_base.is_some();
        let may_be_the_save = is_edited && store.read(|db| is_unreadable(db, newest))?;
        if may_be_the_save {
            return credit(workspace, newest, &author, store.now());
        }
        return Ok(SaveReported::default());
    };
    let mut reported = SaveReported::default();
    if buffer.written_at.is_none_or(|written_at| save.at >= written_at) {
        reported = credit(workspace, save, &author, save.at)?;
        let save = reported.changes.first().unwrap_or(save);
        if save.credit.basis == Basis::Editor {
            reported.merged = merge_if_stale(workspace, save.id, buffer)?;
        }
    }
    Ok(SaveReported { recorded: true, ..reported })
}

fn credit(
    workspace: &Workspace,
    change: &Change,
    author: &Author,
    reported_at: Time,
) -> Result<SaveReported> {
    workspace.store().write(|db| {
        let now =
            db.add_evidence(change, true, &Evidence::EditorSave { author: author.clone(), reported_at })?;
        let changes = Vec::from_iter((now.credit != change.credit).then_some(now));
        announce(db, workspace, &changes, author)?;
        Ok(SaveReported { changes, ..SaveReported::default() })
    })
}

fn change_that_wrote<'a>(db: &Db, recent: &'a [Change], content: &str) -> Result<Option<&'a Change>> {
    for change in recent.iter().filter(|change| change.after.is_some() && change.changes_content()) {
        if db.text_in_state(change.after)?.is_some_and(|text| have_same_lines(&text, content)) {
            return Ok(Some(change));
        }
    }
    Ok(None)
}

/// Whether the change's text is not stored, or is in an encoding that the editor may know better.
fn is_unreadable(db: &Db, change: &Change) -> Result<bool> {
    Ok(db.decoded_in_state(change.after)?.is_none_or(|(_, encoding)| encoding == Encoding::Windows1252))
}
