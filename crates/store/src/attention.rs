//! The things that need the person, and what the person decided about each.

use rusqlite::{Row, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_text::Clash;

use crate::db::{Json, Named};
use crate::{ChangeId, Db, Event, RunId, Time, WorkspaceId, random_hex};

pub const PATHS_LISTED: usize = 100;

/// From the most urgent to the least. Later releases may add kinds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AttentionKind {
    Permission,
    Question,
    Destroyed,
    StashTaken,
    LeftWorktree,
    FilesSkipped,
    Conflict,
    DroppedLines,
    Joined,
    CanvasPrompt,
    ScheduleFailing,
    Failed,
    Stuck,
    HistoryTrimmed,
    NotifyFailed,
}

/// Only `open` items are counted, and only they and `acknowledged` ones are listed by default.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AttentionState {
    Open,
    Acknowledged,
    Resolved,
    Snoozed,
    Expected,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Disposition {
    pub state: AttentionState,
    pub note: Option<String>,
    /// When the item is open again.
    pub until: Option<Time>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AttentionItem {
    pub id: String,
    pub root: String,
    #[serde(flatten)]
    pub cause: AttentionCause,
    #[serde(flatten)]
    pub disposition: Disposition,
    /// Counts the steps in its history.
    pub revision: u32,
    pub created_at: Time,
    #[serde(skip)]
    pub workspace: WorkspaceId,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AttentionCause {
    pub kind: AttentionKind,
    pub title: String,
    pub run_id: Option<RunId>,
    pub schedule_id: Option<String>,
    pub path: Option<String>,
    /// For `joined`: where in that file, counted from 1.
    pub line: Option<u32>,
    /// The first 100 of the files that `dropped_lines`, `destroyed`, `left_worktree`, `stash_taken`, `files_skipped` or `history_trimmed` is about.
    pub paths: Vec<String>,
    /// The stale write, for `conflict`, `joined` and `dropped_lines`. For `dropped_lines`, `destroyed` and `left_worktree`, it is what `journal::restore` takes.
    pub change_id: Option<ChangeId>,
    /// Both sides of a `conflict`.
    pub conflicts: Vec<Clash>,
    /// The first of the lines that were dropped, or joined.
    pub lines: Vec<String>,
    /// For `canvas_prompt`.
    pub canvas: Option<CanvasPrompt>,
    /// For `stash_taken`. `runs::restore_stash` puts it back.
    pub stash: Option<StashEntry>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StashEntry {
    pub commit: String,
    /// As `git stash list` shows it.
    pub message: String,
}

/// What a canvas asks an agent to do. `canvas::send` passes it on.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CanvasPrompt {
    pub extension_id: String,
    /// Null if none was open. Among several of one extension, it is the one that was last used.
    pub instance_id: Option<String>,
    /// The instance's, or else the extension's id.
    pub title: String,
    pub prompt: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AttentionStep {
    pub revision: u32,
    pub at: Time,
    /// The name of the token that took it.
    pub by: String,
    #[serde(flatten)]
    pub disposition: Disposition,
}

/// An attention item came, went, or got another disposition.
#[derive(Debug, Serialize, JsonSchema)]
pub struct AttentionUpdated {
    pub item_id: String,
    pub root: String,
}

impl Event for AttentionUpdated {
    const TYPE: &str = "attention::updated";
}

impl Disposition {
    pub const OPEN: Self = Self { state: AttentionState::Open, note: None, until: None };
}

impl AttentionCause {
    pub fn new(kind: AttentionKind, title: String, run_id: Option<RunId>) -> Self {
        Self {
            kind,
            title,
            run_id,
            schedule_id: None,
            path: None,
            change_id: None,
            conflicts: vec![],
            lines: vec![],
            canvas: None,
            line: None,
            stash: None,
            paths: vec![],
        }
    }
}

macro_rules! select_items {
    () => {
        "SELECT attention.id, root, kind, title, run_id, path, change_id, conflicts, lines, paths,
                state, note, until, revision, created_at, workspace_id, schedule_id, canvas, line, stash
         FROM attention JOIN workspaces ON workspaces.id = workspace_id "
    };
}

impl Db<'_> {
    pub fn raise(&self, workspace: WorkspaceId, cause: &AttentionCause) -> Result<()> {
        self.raise_with_id(workspace, &random_hex::<8>()?, cause)
    }

    /// Raises an item. If one has this id already, it is reworded, and comes back if it had gone.
    pub fn raise_with_id(&self, workspace: WorkspaceId, id: &str, cause: &AttentionCause) -> Result<()> {
        let AttentionCause {
            kind,
            title,
            run_id,
            schedule_id,
            path,
            change_id,
            conflicts,
            lines,
            canvas,
            paths,
            line,
            stash,
        } = cause;
        let is_new = !self.is_item_there(id)?;
        self.execute(
            "INSERT INTO attention (id, workspace_id, kind, title, run_id, path, change_id, conflicts, lines, paths,
                schedule_id, canvas, line, stash, state, revision, created_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'open', 0, ?)
             ON CONFLICT DO UPDATE SET title = excluded.title, path = excluded.path, change_id = excluded.change_id,
                lines = excluded.lines, paths = excluded.paths, gone_at = NULL",
            params![id, workspace, Named(kind), title, run_id, path, change_id, Json(conflicts), Json(lines), Json(paths), schedule_id, Json(canvas), line, Json(stash), self.now],
        )?;
        let Some(item) = self.attention_item(id)? else { return Ok(()) };
        self.announce_item(&item)?;
        if is_new && item.disposition.state == AttentionState::Open {
            self.notify_of_item(&item)?;
        }
        Ok(())
    }

    /// Whether an item has been raised, and has not gone.
    pub fn is_item_there(&self, id: &str) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM attention WHERE id = ?1 AND gone_at ISNULL)", [id])
    }

    /// For an item that has something new to say.
    pub fn reopen_if_resolved(&self, id: &str) -> Result<()> {
        match self.attention_item(id)? {
            Some(item) if item.disposition.state == AttentionState::Resolved => {
                self.dispose(&item, &Disposition::OPEN, "sidebench")
            }
            _ => Ok(()),
        }
    }

    /// Takes away the items whose cause is gone. Their histories stay, but not the text that they held.
    pub fn withdraw(&self, workspace: WorkspaceId, is_gone: impl Fn(&AttentionCause) -> bool) -> Result<()> {
        let items = self.attention_items(Some(workspace))?;
        for item in items.iter().filter(|item| is_gone(&item.cause)) {
            self.withdraw_item(&item.id)?;
        }
        Ok(())
    }

    pub fn withdraw_item(&self, id: &str) -> Result<()> {
        self.execute("UPDATE losses SET is_open = false WHERE item_id = ?1", [id])?;
        self.execute("UPDATE destructions SET is_open = false WHERE item_id = ?1", [id])?;
        self.execute(
            "UPDATE attention SET gone_at = ?2, conflicts = '[]', lines = '[]', canvas = 'null' WHERE id = ?1",
            (id, self.now),
        )?;
        self.attention_item(id)?.map_or(Ok(()), |item| self.announce_item(&item))
    }

    /// Any item, also one that has gone.
    pub fn attention_item(&self, id: &str) -> Result<Option<AttentionItem>> {
        self.optional(concat!(select_items!(), "WHERE attention.id = ?1"), [id], |row| self.item(row))
    }

    /// The items whose cause is still there, newest first.
    pub fn attention_items(&self, workspace: Option<WorkspaceId>) -> Result<Vec<AttentionItem>> {
        self.all(
            concat!(
                select_items!(),
                "WHERE gone_at IS NULL AND (?1 IS NULL OR workspace_id = ?1) ORDER BY attention.rowid DESC"
            ),
            [workspace],
            |row| self.item(row),
        )
    }

    /// The items of one kind, also those that have gone.
    pub fn attention_items_ever(
        &self,
        workspace: WorkspaceId,
        kind: AttentionKind,
    ) -> Result<Vec<AttentionItem>> {
        let sql = concat!(select_items!(), "WHERE workspace_id = ?1 AND kind = ?2");
        self.all(sql, (workspace, Named(kind)), |row| self.item(row))
    }

    /// Whether an item belongs to a workspace, to one of its worktrees, or to the run whose worktree it is.
    pub fn concerns(&self, item: &AttentionItem, workspace: WorkspaceId) -> Result<bool> {
        let run = item.cause.run_id.as_ref().filter(|_| item.cause.path.is_none()).map(|id| self.run(id));
        Ok(self.is_within(item.workspace, workspace)?
            || run.transpose()?.flatten().is_some_and(|run| run.belongs_to(workspace)))
    }

    /// The items that concern a workspace, or all, newest first.
    pub fn attention_queue(&self, workspace: Option<WorkspaceId>) -> Result<Vec<AttentionItem>> {
        let mut queue = Vec::new();
        for item in self.attention_items(None)? {
            if workspace.map_or(Ok(true), |workspace| self.concerns(&item, workspace))? {
                queue.push(item);
            }
        }
        Ok(queue)
    }

    pub fn dispose(&self, item: &AttentionItem, disposition: &Disposition, by: &str) -> Result<()> {
        let Disposition { state, note, until } = disposition;
        let step = (&item.id, item.revision + 1, Named(state), note, until);
        self.execute(
            "UPDATE attention SET revision = ?2, state = ?3, note = ?4, until = ?5 WHERE id = ?1",
            step,
        )?;
        self.execute(
            "INSERT INTO attention_steps (item_id, revision, state, note, until, at, by_name)
             SELECT id, revision, state, note, until, ?2, ?3 FROM attention WHERE id = ?1",
            (&item.id, self.now, by),
        )?;
        self.announce_item(item)
    }

    /// Oldest first.
    pub fn attention_steps(&self, item_id: &str) -> Result<Vec<AttentionStep>> {
        self.all(
            "SELECT revision, at, by_name, state, note, until FROM attention_steps WHERE item_id = ?1 ORDER BY revision",
            [item_id],
            |row| {
                let disposition = disposition(row, 3)?;
                Ok(AttentionStep { revision: row.get(0)?, at: row.get(1)?, by: row.get(2)?, disposition })
            },
        )
    }

    fn announce_item(&self, item: &AttentionItem) -> Result<()> {
        let event = AttentionUpdated { item_id: item.id.clone(), root: item.root.clone() };
        self.emit(Some(item.workspace), item.cause.run_id.as_ref(), &event)
    }

    fn item(&self, row: &Row) -> rusqlite::Result<AttentionItem> {
        let in_force = Some(disposition(row, 10)?).filter(|it| it.until.is_none_or(|until| until > self.now));
        Ok(AttentionItem {
            id: row.get(0)?,
            root: row.get(1)?,
            cause: AttentionCause {
                kind: row.get::<_, Named<_>>(2)?.0,
                title: row.get(3)?,
                run_id: row.get(4)?,
                schedule_id: row.get(16)?,
                path: row.get(5)?,
                change_id: row.get(6)?,
                conflicts: row.get::<_, Json<_>>(7)?.0,
                lines: row.get::<_, Json<_>>(8)?.0,
                canvas: row.get::<_, Json<_>>(17)?.0,
                line: row.get(18)?,
                stash: row.get::<_, Json<_>>(19)?.0,
                paths: row.get::<_, Json<_>>(9)?.0,
            },
            disposition: in_force.unwrap_or(Disposition::OPEN),
            revision: row.get(13)?,
            created_at: row.get(14)?,
            workspace: row.get(15)?,
        })
    }
}

fn disposition(row: &Row, column: usize) -> rusqlite::Result<Disposition> {
    let state = row.get::<_, Named<_>>(column)?.0;
    Ok(Disposition { state, note: row.get(column + 1)?, until: row.get(column + 2)? })
}
