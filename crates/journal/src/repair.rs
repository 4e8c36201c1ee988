//! Judges a write by an agent's own tool, and merges a stale one with what it overwrote.

use sidebench_error::Result;
use sidebench_store::{
    AttentionCause, AttentionKind, Blob, Change, ChangeKind, Db, HeadMark, MessageBody, WorkspaceId,
};
use sidebench_text::{Clash, Mended, in_style_of, mend, reconcile, spells_out};
use sidebench_workspace::Workspace;

use crate::alarms::raise_for_tool;
use crate::restore::put_back;
use crate::stale::Overwrite;
use crate::views::{News, View, Worker};

/// The most text of one side of a conflict that is copied into an attention item and a transcript.
const MAX_SIDE_BYTES: usize = 8 << 10;
const MAX_CLASHES: usize = 20;

struct Judgement {
    write: Overwrite,
    /// What the write started from.
    base: String,
    /// The view after it.
    believed: String,
    /// An earlier base that is too doubtful to repair from: it lies before a commit, or before a command's change
    /// that may be the person's, or the file was deleted. Lines that are lost against it raise an item.
    wary_base: Option<String>,
}

impl Worker<'_> {
    /// Repairs a claimed change if it is stale, and brings the view up to date. Gives the transcript's entry.
    pub fn judge(
        &self,
        workspace: &Workspace,
        change: &Change,
        inputs: &[String],
    ) -> Result<Option<MessageBody>> {
        let (store, id, path) = (workspace.store(), workspace.id(), change.path.as_str());
        // One at a time, so that each judgement knows of the repairs before it.
        let _alone = workspace.judging();
        let Some(judged) = store.read(|db| self.examine(db, id, change, inputs))? else { return Ok(None) };
        let Judgement { write, base, believed, wary_base } = judged;
        let is_deleted = change.kind == ChangeKind::Deleted;
        let mended =
            (base != write.current && !is_deleted).then(|| mend(&base, &write.current, &write.written));
        store.write(|db| {
            let bytes = write.encodings[1].encode(&believed).unwrap_or_else(|_| believed.clone().into());
            match is_deleted {
                true => db.forget_sightings(id, path, self.author.run_id.as_deref().unwrap_or_default())?,
                false => self.believe(db, id, path, &bytes)?,
            }
            let left = mended.as_ref().map_or(&write.written, |mended| &mended.text);
            wary_base.map_or(Ok(()), |base| raise_for_tool(db, id, change, &base, &write.current, left))
        })?;
        mended.map_or(Ok(None), |mended| repair(workspace, change, &base, &write, mended))
    }

    fn examine(
        &self,
        db: &Db,
        workspace: WorkspaceId,
        change: &Change,
        inputs: &[String],
    ) -> Result<Option<Judgement>> {
        let Some(write) = Overwrite::of(db, change)? else { return Ok(None) };
        let view = self.view(db, workspace, &change.path, change.id, &write.current)?;
        let Some(view) = view.filter(|_| change.kind != ChangeKind::Created) else {
            return Ok(Some(Judgement {
                base: write.current.clone(),
                believed: write.written.clone(),
                wary_base: None,
                write,
            }));
        };
        // Writing a file is not reading it: only the write's own part joins the view.
        let judgement = |write: Overwrite, base: String, view: &View, wary_base| {
            Some(Judgement {
                believed: reconcile(&base, &write.written, &view.text).text,
                write,
                base,
                wary_base,
            })
        };
        if change.kind == ChangeKind::Modified && spells_out(inputs, &write.current, &write.written) {
            let base = write.current.clone();
            return Ok(judgement(write, base, &view, None));
        }
        let write = write.after_repairs(db, change, &view.since)?;
        let cut = view.cut_at_head(db, |_| true)?;
        let has_doubts = cut.is_some() || view.wary_text.is_some() || change.kind == ChangeKind::Deleted;
        let wary = view.cut_at_head(db, |how| how == HeadMark::Other)?.unwrap_or_else(|| View {
            text: view.wary_text.clone().unwrap_or_else(|| view.text.clone()),
            wary_text: None,
            since: view.since.clone(),
        });
        let wary_base = has_doubts.then(|| write.base_in(db, &wary)).transpose()?;
        let view = cut.unwrap_or(view);
        let base = write.base_in(db, &view)?;
        Ok(judgement(write, base, &view, wary_base))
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
    mended: Mended,
) -> Result<Option<MessageBody>> {
    if mended.text == in_style_of(&write.written, &write.current) {
        return Ok(None);
    }
    let meant = Blob::new(mended.text.as_bytes())?;
    workspace
        .store()
        .write(|db| db.put_blob(&meant).and_then(|()| db.set_meant(change.id, meant.version)))?;
    let mut done = put_back(workspace, change, write, &mended.text)?;
    let conflicts: Vec<Clash> = mended.clashes.into_iter().take(MAX_CLASHES).map(bounded).collect();
    let (name, path) = (&change.credit.author.name, &change.path);
    workspace.store().write(|db| {
        let is_repeated =
            |cause: &AttentionCause| cause.path.as_ref() == Some(path) && cause.conflicts == conflicts;
        if !done.complete {
            raise_for_tool(db, workspace.id(), change, base, &write.current, &write.written)?;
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
