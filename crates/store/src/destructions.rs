//! The changes by which runs destroyed files. The open ones of one invocation make one attention item.

use std::collections::BTreeSet;

use sidebench_error::Result;

use crate::attention::PATHS_LISTED;
use crate::changes::{change, select_changes};
use crate::{
    AttentionCause, AttentionKind, Change, ChangeId, ChangeKind, Db, InvocationId, KeptState, Omitted, RunId,
    Version, WorkspaceId,
};

const PATHS_IN_A_TITLE: usize = 3;

pub struct Destruction {
    pub change_id: ChangeId,
    pub path: String,
    pub item_id: String,
    pub is_open: bool,
}

/// The id of an invocation's `destroyed` item.
pub fn destroyed_item_id(invocation_id: &InvocationId) -> String {
    Version::of(invocation_id.as_str().as_bytes()).to_string()[..16].into()
}

impl Change {
    /// Whether the bytes from before it were stored or kept, and have not been dropped since.
    pub fn has_earlier_bytes(&self) -> bool {
        match &self.kept {
            Some(kept) => kept.state == KeptState::Kept,
            None => matches!(self.summary.omitted, None | Some(Omitted::Binary | Omitted::Folder)),
        }
    }
}

impl Db<'_> {
    /// [`Self::refresh_destroyed_item`] then raises the item.
    pub fn add_destruction(&self, change_id: ChangeId, item_id: &str) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO destructions (change_id, item_id, is_open) VALUES (?1, ?2, true)";
        self.execute(sql, (change_id, item_id)).map(drop)
    }

    /// Open or not, oldest first.
    pub fn destructions(&self, workspace: WorkspaceId) -> Result<Vec<Destruction>> {
        self.all(
            "SELECT change_id, path, item_id, is_open FROM destructions CROSS JOIN changes ON id = change_id
             WHERE workspace_id = ?1 ORDER BY change_id",
            [workspace],
            |row| {
                Ok(Destruction {
                    change_id: row.get(0)?,
                    path: row.get(1)?,
                    item_id: row.get(2)?,
                    is_open: row.get(3)?,
                })
            },
        )
    }

    pub fn set_destruction_open(&self, change_id: ChangeId, is_open: bool) -> Result<()> {
        self.execute("UPDATE destructions SET is_open = ?2 WHERE change_id = ?1", (change_id, is_open))
            .map(drop)
    }

    /// For a change that turns out to be someone else's, or git's.
    pub(crate) fn drop_destruction(&self, change_id: ChangeId) -> Result<()> {
        let sql = "DELETE FROM destructions WHERE change_id = ?1 RETURNING item_id";
        let item_id: Option<String> = self.optional(sql, [change_id], |row| row.get(0))?;
        item_id.map_or(Ok(()), |id| self.refresh_destroyed_item(&id))
    }

    /// The changes of an item whose files are not back. Oldest first.
    pub fn open_destructions(&self, item_id: &str) -> Result<Vec<Change>> {
        self.all(
            concat!(
                select_changes!(),
                "WHERE changes.id IN (SELECT change_id FROM destructions WHERE item_id = ?1 AND is_open) ORDER BY changes.id"
            ),
            [item_id],
            change,
        )
    }

    /// The paths that a run has destroyed and its agent has not been told of. They count as told from here on.
    pub fn take_untold_destructions(&self, run_id: &RunId) -> Result<Vec<String>> {
        self.all(
            "UPDATE destructions SET is_told = true WHERE is_open AND NOT is_told
                AND (SELECT run_id FROM changes WHERE id = change_id) = ?1
             RETURNING (SELECT path FROM changes WHERE id = change_id)",
            [run_id],
            |row| row.get(0),
        )
    }

    pub fn has_untold_destructions(&self, run_id: &RunId) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT 1 FROM destructions CROSS JOIN changes ON id = change_id
                WHERE is_open AND NOT is_told AND run_id = ?1)",
            [run_id],
        )
    }

    /// Rewords the items of changes whose earlier bytes have just been dropped.
    pub(crate) fn refresh_destructions(&self, change_ids: &[ChangeId]) -> Result<()> {
        let mut items = BTreeSet::<String>::new();
        for id in change_ids {
            let sql = "SELECT item_id FROM destructions WHERE change_id = ?1 AND is_open";
            items.extend(self.optional(sql, [id], |row| row.get::<_, String>(0))?);
        }
        for item_id in items {
            // The person has had until now to bring the files back, so an item that can offer nothing goes.
            if !self.open_destructions(&item_id)?.iter().any(Change::has_earlier_bytes) {
                self.execute("UPDATE destructions SET is_open = false WHERE item_id = ?1", [&item_id])?;
            }
            self.refresh_destroyed_item(&item_id)?;
        }
        Ok(())
    }

    /// Raises, rewords or withdraws an item, to fit its open destructions.
    pub fn refresh_destroyed_item(&self, item_id: &str) -> Result<()> {
        let open = self.open_destructions(item_id)?;
        let Some(first) = open.first() else { return self.withdraw_item(item_id) };
        let Some(workspace) = self.workspace_of_change(first.id)? else { return Ok(()) };
        // A restore is asked for by a change's id, so this item takes one that no `dropped_lines` item has.
        let sql = "SELECT min(change_id) FROM destructions WHERE item_id = ?1 AND is_open
                   AND change_id NOT IN (SELECT change_id FROM attention WHERE kind = 'dropped_lines' AND gone_at ISNULL)";
        let change_id = self.value::<Option<ChangeId>>(sql, [item_id])?.unwrap_or(first.id);
        let paths = BTreeSet::from_iter(open.iter().map(|change| change.path.clone()));
        let cause = AttentionCause {
            path: Some(first.path.clone()),
            paths: paths.into_iter().take(PATHS_LISTED).collect(),
            change_id: Some(change_id),
            ..AttentionCause::new(AttentionKind::Destroyed, title(&open), first.credit.author.run_id.clone())
        };
        self.raise_with_id(workspace, item_id, &cause)
    }
}

fn title(changes: &[Change]) -> String {
    let mut deleted = BTreeSet::new();
    let mut replaced = BTreeSet::new();
    let mut seen = BTreeSet::new();
    let mut lost = Vec::new();
    for change in changes {
        if change.kind == ChangeKind::Deleted { &mut deleted } else { &mut replaced }
            .insert(change.path.as_str());
        if seen.insert(&change.path) && !change.has_earlier_bytes() {
            lost.push(change);
        }
    }
    replaced.retain(|path| !deleted.contains(path));

    let mut deeds = Vec::new();
    for (verb, paths) in [("deleted", deleted), ("replaced", replaced)] {
        match paths.len() {
            0 => {}
            1..=PATHS_IN_A_TITLE => deeds.push(format!("{verb} {}", Vec::from_iter(paths).join(", "))),
            count => deeds.push(format!("{verb} {count} files that git does not have")),
        }
    }
    let title = format!("{} {}", changes[0].credit.author.name, deeds.join(" and "));
    match lost[..] {
        [] => title,
        [Change { path, kept: Some(kept), .. }] => {
            format!("{title}. {path} is not kept: {}", kept.state.reason())
        }
        [Change { path, .. }] => format!("{title}. {path} is not kept"),
        _ => format!("{title}. {} of them are not kept", lost.len()),
    }
}
