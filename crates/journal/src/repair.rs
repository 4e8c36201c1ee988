//! Checks a write by an agent's own tool, and merges a stale one with what it overwrote.

use sidebench_error::Result;
use sidebench_store::{Blob, Change, ChangeId, ChangeKind, Db, FileState, HeadMark, MessageBody, Version};
use sidebench_text::{Clash, Mended, first_join, in_style_of, mend, spells_out};
use sidebench_workspace::Workspace;
use sidebench_workspace::views::{Agent, View, ViewUpdate};

use crate::alarms::{Collision, raise_for_tool};
use crate::history::{is_typed, version_of};
use crate::news::News;
use crate::restore::put_back;
use crate::stale::{Overwrite, cut_at_head};

/// The most text of one side of a conflict that is copied into an attention item and a transcript.
const MAX_SIDE_BYTES: usize = 8 << 10;
const MAX_CLASHES: usize = 20;

/// What a write by a tool turns out to be.
struct Assessment {
    write: Overwrite,
    /// The text that the write started from.
    base: String,
    /// The agent's view after the write.
    view: ViewUpdate,
    /// An earlier base that is too doubtful to repair from: it lies before a commit, or before a command's change
    /// that may be the person's, or the file was deleted. Lines that are lost against it raise an item.
    wary_base: Option<String>,
}

/// Repairs a change by the agent's tool if it is stale, and brings the view up to date. Gives the transcript's entry.
pub fn repair_if_stale(
    workspace: &Workspace,
    agent: Agent,
    change: &Change,
    inputs: &[String],
) -> Result<Option<MessageBody>> {
    let truncation = workspace.store().read(|db| truncation_before(db, agent, change))?;
    let first = truncation.as_ref().unwrap_or(change);
    repair_write(workspace, agent, first.id, &Change { before: first.before, ..change.clone() }, inputs)
}

/// As [`repair_if_stale`], for a write that began with the change `first`. `change` stands for all of it.
pub(crate) fn repair_write(
    workspace: &Workspace,
    agent: Agent,
    first: ChangeId,
    change: &Change,
    inputs: &[String],
) -> Result<Option<MessageBody>> {
    let store = workspace.store();
    // Repairs are serialised, since each assessment has to know of the repairs before it.
    let _one_at_a_time = workspace.sweep_lock();
    let Some(Assessment { write, base, view, wary_base }) =
        store.read(|db| assess(db, agent, first, change, inputs))?
    else {
        return Ok(None);
    };
    let is_deleted = change.kind == ChangeKind::Deleted;
    let mended = (base != write.current && !is_deleted).then(|| mend(&base, &write.current, &write.written));
    store.write(|db| {
        if first != change.id {
            db.join_pieces(workspace.id(), first, change)?;
        }
        if is_deleted {
            agent.forget_views(db, &change.path)?;
        } else {
            agent.save_view(db, &change.path, &view)?;
        }
        let Some(wary_base) = wary_base else { return Ok(()) };
        let left = mended.as_ref().map_or(&write.written, |mended| &mended.text);
        raise_for_tool(db, workspace.id(), change, &wary_base, &write.current, left)
    })?;
    mended.map_or(Ok(None), |mended| repair(workspace, change, &base, &write, mended))
}

fn assess(
    db: &Db,
    agent: Agent,
    first: ChangeId,
    change: &Change,
    inputs: &[String],
) -> Result<Option<Assessment>> {
    let Some(write) = Overwrite::of(db, change)? else {
        return Ok(None);
    };
    let path = &change.path;
    let encoding = write.encodings[1];
    let view = agent.view(db, path, first, &write.current)?;
    let Some(view) = view.filter(|_| change.kind != ChangeKind::Created) else {
        let view = ViewUpdate::of_text(path, &write.written, encoding)?;
        return Ok(Some(Assessment { base: write.current.clone(), view, wary_base: None, write }));
    };
    if change.kind == ChangeKind::Modified && spells_out(inputs, &write.current, &write.written) {
        let view = ViewUpdate::of_write(path, &view, &write.current, &write.written, encoding)?;
        return Ok(Some(Assessment { base: write.current.clone(), view, wary_base: None, write }));
    }

    let write = write.after_repairs(db, change, &view.since)?;
    let since_head_move = cut_at_head(db, &view, |_| true)?;
    let mut wary_base = None;
    if since_head_move.is_some() || view.wary_text.is_some() || change.kind == ChangeKind::Deleted {
        let sure = || View { text: view.sure_text().into(), wary_text: None, since: view.since.clone() };
        let wary = cut_at_head(db, &view, |mark| mark == HeadMark::Other)?.unwrap_or_else(sure);
        wary_base = Some(write.base_in(db, &wary)?);
    }
    let view = since_head_move.unwrap_or(view);
    let base = write.base_in(db, &view)?;
    let view = ViewUpdate::of_write(path, &view, &base, &write.written, encoding)?;
    Ok(Some(Assessment { write, base, view, wary_base }))
}

/// A tool empties a file before it fills it, and on a busy machine that can be recorded as a change of its own.
fn truncation_before(db: &Db, agent: Agent, change: &Change) -> Result<Option<Change>> {
    let is_empty = |state: Option<FileState>| version_of(state) == Some(Version::of(b""));
    if !is_empty(change.before) {
        return Ok(None);
    }
    let previous = db.changes_at(agent.workspace, &change.path, ChangeId::ZERO..change.id, 1)?.pop();
    // An agent that has seen the empty file started from that.
    let seen_at = db.view(agent.workspace, &change.path, &agent.viewer())?.map(|(_, at)| at);
    Ok(previous.filter(|it| {
        it.kind == ChangeKind::Modified && is_empty(it.after) && !is_typed(it) && seen_at <= Some(it.at)
    }))
}

/// What the agent has to know before it may replace a whole file with `content`, if that would be stale.
pub fn objection_to_write(
    workspace: &Workspace,
    agent: Agent,
    path: &str,
    content: &str,
) -> Result<Option<News>> {
    let Some((_, current)) = workspace.recorder().current_text(path)? else { return Ok(None) };
    let write = Overwrite {
        written: in_style_of(content, &current).into_owned(),
        current,
        encodings: Default::default(),
    };
    let is_stale = workspace.store().read(|db| {
        let Some(view) = agent.view(db, path, ChangeId::MAX, &write.current)? else { return Ok(false) };
        Ok(mend(&write.base_in(db, &view)?, &write.current, &write.written).text != write.written)
    })?;
    if is_stale { News::of(workspace, agent, path) } else { Ok(None) }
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
    workspace.store().write(|db| note_meant(db, change.id, &mended.text))?;
    let mut done = put_back(workspace, change, write, &mended.text)?;
    let conflicts = bounded_clashes(mended.clashes);
    let author = &change.credit.author;
    let who = format!("{} and someone else", author.name);
    let collision =
        Collision { workspace: workspace.id(), write: change, who, run_id: author.run_id.clone() };
    let mut joined_at = None;
    workspace.store().write(|db| {
        if !done.complete {
            raise_for_tool(db, workspace.id(), change, base, &write.current, &write.written)?;
        }
        if done.undo_id.is_none() {
            return Ok(());
        }
        if let Some(join) = first_join(base, &write.current, &write.written) {
            collision.raise_join(db, &join)?;
            joined_at = Some(join.line);
        }
        collision.raise_conflict(db, &conflicts)
    })?;
    Ok(done.undo_id.zip(done.files.pop()).map(|(undo_id, file)| MessageBody::Repair {
        path: file.path,
        change_id: change.id,
        undo_id,
        patch: cut(file.patch),
        conflicts,
        joined_at,
    }))
}

/// Stores what a write would have been, had it not been stale.
pub(crate) fn note_meant(db: &Db, change_id: ChangeId, text: &str) -> Result<()> {
    let meant = Blob::new(text.as_bytes())?;
    db.put_blob(&meant)?;
    db.set_meant(change_id, meant.version)
}

pub(crate) fn bounded_clashes(clashes: Vec<Clash>) -> Vec<Clash> {
    let bounded =
        |Clash { base, kept, dropped }| Clash { base: cut(base), kept: cut(kept), dropped: cut(dropped) };
    clashes.into_iter().take(MAX_CLASHES).map(bounded).collect()
}

fn cut(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(MAX_SIDE_BYTES));
    text
}
