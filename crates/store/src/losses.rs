//! The changes that dropped others' lines. The open losses of one command make one attention item.

use sidebench_error::Result;

use crate::attention::PATHS_LISTED;
use crate::db::{Json, at_or_beneath};
use crate::{
    AttentionCause, AttentionKind, AuthorKind, Change, ChangeId, Db, Version, WorkspaceId, random_hex,
};

const LINES_QUOTED: usize = 50;
const PATHS_IN_A_TITLE: usize = 3;

pub struct NewLoss {
    /// The item's title, for as long as this is its only loss.
    pub title: String,
    pub lines: Vec<String>,
    /// The text that the write started from. `None` for a file that is not text.
    pub base: Option<Version>,
}

pub struct Loss {
    pub change_id: ChangeId,
    pub path: String,
    pub item_id: String,
    pub is_open: bool,
    pub base: Option<Version>,
}

/// A loss's change, path, title, lines and workspace.
type OpenLoss = (ChangeId, String, String, Json<Vec<String>>, WorkspaceId);

impl Db<'_> {
    /// Stores a loss, and gives the id of its item, which [`Self::refresh_item`] then raises.
    pub fn add_loss(&self, workspace: WorkspaceId, change: &Change, loss: &NewLoss) -> Result<String> {
        let is_a_command = change.credit.is_by_command() && change.credit.author.kind != AuthorKind::Outside;
        let of_same_command = self.optional(
            "SELECT item_id FROM (SELECT * FROM losses WHERE workspace_id = ?1 ORDER BY change_id DESC LIMIT 1) AS last
             JOIN changes ON changes.id = last.change_id LEFT JOIN attention ON attention.id = item_id
             WHERE is_open AND group_id = (SELECT group_id FROM changes WHERE id = ?2) AND coalesce(state, 'open') = 'open'",
            (workspace, change.id),
            |row| row.get(0),
        )?;
        let item_id = of_same_command.filter(|_| is_a_command).map_or_else(random_hex::<8>, Ok)?;
        let lines = &loss.lines[..loss.lines.len().min(LINES_QUOTED)];
        self.execute(
            "INSERT OR IGNORE INTO losses (change_id, workspace_id, item_id, is_open, title, lines, base_version)
             VALUES (?1, ?2, ?3, true, ?4, ?5, ?6)",
            (change.id, workspace, &item_id, &loss.title, Json(lines), loss.base),
        )?;
        Ok(item_id)
    }

    /// Open or not, oldest first.
    pub fn losses(&self, workspace: WorkspaceId) -> Result<Vec<Loss>> {
        self.all(
            "SELECT change_id, item_id, is_open, base_version, path FROM losses JOIN changes ON id = change_id
             WHERE losses.workspace_id = ?1 ORDER BY change_id",
            [workspace],
            |row| Ok(Loss { change_id: row.get(0)?, item_id: row.get(1)?, is_open: row.get(2)?, base: row.get(3)?, path: row.get(4)? }),
        )
    }

    pub fn set_loss_open(&self, change_id: ChangeId, is_open: bool) -> Result<()> {
        self.execute("UPDATE losses SET is_open = ?2 WHERE change_id = ?1", (change_id, is_open)).map(drop)
    }

    /// Removes the loss of a change that turns out to have dropped nothing.
    pub fn drop_loss(&self, change_id: ChangeId) -> Result<()> {
        let sql = "DELETE FROM losses WHERE change_id = ?1 RETURNING item_id";
        let item_id: Option<String> = self.optional(sql, [change_id], |row| row.get(0))?;
        item_id.map_or(Ok(()), |id| self.refresh_item(&id))
    }

    /// Has a change checked for dropped lines again, since more is known of it now.
    pub fn check_for_losses_again(&self, change_id: ChangeId) -> Result<()> {
        self.drop_loss(change_id)?;
        self.drop_destruction(change_id)?;
        self.execute(
            "UPDATE workspaces SET judged_through = min(judged_through, ?1 - 1)
             WHERE id = (SELECT workspace_id FROM changes WHERE id = ?1)",
            [change_id],
        )
        .map(drop)
    }

    pub(crate) fn drop_losses_beneath(&self, workspace: WorkspaceId, path: &str) -> Result<()> {
        let sql = concat!(
            "SELECT id FROM changes WHERE id IN (SELECT change_id FROM losses) AND workspace_id = ?1 AND ",
            at_or_beneath!()
        );
        for id in self.all(sql, (workspace, path), |row| row.get(0))? {
            self.drop_loss(id)?;
        }
        Ok(())
    }

    /// Raises, rewords or withdraws an item, to fit its open losses.
    pub fn refresh_item(&self, item_id: &str) -> Result<()> {
        let open: Vec<OpenLoss> = self.all(
            "SELECT change_id, path, title, lines, losses.workspace_id FROM losses JOIN changes ON changes.id = change_id
             WHERE item_id = ?1 AND is_open ORDER BY change_id",
            [item_id],
            |row| row.try_into(),
        )?;
        let Some((change_id, path, title, _, workspace)) = open.first() else {
            return self.withdraw_item(item_id);
        };
        let Some(author) = self.change(*change_id)?.map(|change| change.credit.author) else { return Ok(()) };
        let mut paths: Vec<String> = open.iter().map(|(_, path, ..)| path.clone()).collect();
        paths.sort();
        paths.dedup();
        let title = match paths.len() {
            1 => title.clone(),
            count if count <= PATHS_IN_A_TITLE => {
                format!("{} wiped others' work in {}", author.name, paths.join(", "))
            }
            count => format!("{} wiped others' work in {count} files", author.name),
        };
        paths.truncate(PATHS_LISTED);
        let cause = AttentionCause {
            path: Some(path.clone()),
            paths,
            change_id: Some(*change_id),
            lines: open.iter().flat_map(|(.., lines, _)| &lines.0).take(LINES_QUOTED).cloned().collect(),
            ..AttentionCause::new(AttentionKind::DroppedLines, title, author.run_id)
        };
        self.raise_with_id(*workspace, item_id, &cause)
    }
}
