//! Judges a write by an agent's own tool, and merges a stale one with what it overwrote.

use sidebench_error::Result;
use sidebench_store::{AttentionCause, AttentionKind, Cause, Change, ChangeKind, MessageBody};
use sidebench_text::{Clash, in_style_of, mend, spells_out};
use sidebench_workspace::Workspace;

use crate::alarms::dropped_by;
use crate::restore::put_back;
use crate::stale::Overwrite;
use crate::views::{News, Worker};

/// The most text of one side of a conflict that is copied into an attention item and a transcript.
const MAX_SIDE_BYTES: usize = 8 << 10;
const MAX_CLASHES: usize = 20;

impl Worker<'_> {
    /// Repairs a claimed change if it is stale, and brings the view up to date. Gives the transcript's entry.
    pub fn judge(
        &self,
        workspace: &Workspace,
        change: &Change,
        inputs: &[String],
    ) -> Result<Option<MessageBody>> {
        let (store, id, path) = (workspace.store(), workspace.id(), change.path.as_str());
        if change.kind == ChangeKind::Deleted {
            let run_id = self.author.run_id.as_deref().unwrap_or_default();
            return store.write(|db| db.forget_sightings(id, path, run_id)).map(|()| None);
        }
        let judged = store.read(|db| {
            let Some(write) = Overwrite::of(db, change)? else { return Ok(None) };
            let view = self
                .view(db, id, path, change.id, &write.current)?
                .filter(|_| change.kind == ChangeKind::Modified);
            let Some(view) = view else {
                return Ok(Some((write.current.clone(), write.written.clone(), write, None)));
            };
            let is_fresh = spells_out(inputs, &write.current, &write.written);
            let (view, committed) = match view.cut_at_head(db, id)? {
                Some(cut) if !is_fresh && view.is_behind_known_authors() => {
                    (cut, Some(write.base_in(db, &view)?))
                }
                cut => (cut.unwrap_or(view), None),
            };
            let base = if is_fresh { write.current.clone() } else { write.base_in(db, &view)? };
            // Writing a file is not reading it: only the write's own part joins the view.
            let believed = mend(&base, &write.written, &view.text).text;
            Ok(Some((base, believed, write, committed)))
        })?;
        let Some((base, believed, write, committed)) = judged else { return Ok(None) };
        store.write(|db| {
            let bytes = write.encodings[1].encode(&believed).unwrap_or_else(|_| believed.clone().into());
            self.believe(db, id, path, &bytes)?;
            // No repair reaches across a commit, but the loss is not to go unnoticed.
            let alarm = committed.map(|base| dropped_by(db, change, &base, &write)).transpose()?.flatten();
            alarm.map_or(Ok(()), |alarm| db.raise(id, &alarm))
        })?;
        if base == write.current { Ok(None) } else { repair(workspace, change, &base, &write) }
    }

    /// What the agent has to know before it may replace a whole file with `content`, if that would be stale.
    pub fn objection(&self, workspace: &Workspace, path: &str, content: &str) -> Result<Option<News>> {
        let Some((_, current)) = workspace.stored_now(path)? else { return Ok(None) };
        let write = Overwrite {
            written: in_style_of(content, &current).into_owned(),
            current,
            encodings: Default::default(),
        };
        let is_stale = workspace.store().read(|db| {
            let Some(view) = self.view(db, workspace.id(), path, i64::MAX, &write.current)? else {
                return Ok(false);
            };
            Ok(mend(&write.base_in(db, &view)?, &write.current, &write.written).text != write.written)
        })?;
        if is_stale { self.news(workspace, path) } else { Ok(None) }
    }
}

fn repair(
    workspace: &Workspace,
    change: &Change,
    base: &str,
    write: &Overwrite,
) -> Result<Option<MessageBody>> {
    let mended = mend(base, &write.current, &write.written);
    if mended.text == in_style_of(&write.written, &write.current) {
        return Ok(None);
    }
    let mut done = put_back(workspace, change, write, &mended.text, Some(Cause::Repair))?;
    let conflicts: Vec<Clash> = mended.clashes.into_iter().take(MAX_CLASHES).map(bounded).collect();
    let (name, path) = (&change.credit.author.name, &change.path);
    workspace.store().write(|db| {
        let is_repeated =
            |cause: &AttentionCause| cause.path.as_ref() == Some(path) && cause.conflicts == conflicts;
        if !done.complete {
            dropped_by(db, change, base, write)?.map_or(Ok(()), |alarm| db.raise(workspace.id(), &alarm))?;
        }
        if conflicts.is_empty() || done.undo_id.is_none() {
            return Ok(());
        }
        db.withdraw(workspace.id(), is_repeated)?;
        let title = format!("{name} and someone else changed the same lines of {path}");
        let cause = AttentionCause::new(AttentionKind::Conflict, title, change.credit.author.run_id.clone());
        let (path, change_id, conflicts) = (Some(path.clone()), Some(change.id), conflicts.clone());
        db.raise(workspace.id(), &AttentionCause { path, change_id, conflicts, ..cause })
    })?;
    Ok(done.undo_id.zip(done.files.pop()).map(|(undo_id, file)| MessageBody::Repair {
        path: file.path,
        change_id: change.id,
        undo_id,
        patch: cut(file.patch),
        conflicts,
    }))
}

fn bounded(Clash { base, kept, dropped }: Clash) -> Clash {
    Clash { base: cut(base), kept: cut(kept), dropped: cut(dropped) }
}

fn cut(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(MAX_SIDE_BYTES));
    text
}
