//! The event log: numbered rows, each committed with the state that it describes.

use schemars::JsonSchema;
use serde::Serialize;
use sidebench_error::{Error, Result};

use crate::db::Json;
use crate::worktrees::within;
use crate::{ChangeId, Db, RunId, WorkspaceId};

/// The data of one type of event.
pub trait Event: Serialize + JsonSchema {
    const TYPE: &str;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredEvent {
    pub id: i64,
    pub kind: String,
    /// JSON.
    pub data: String,
}

#[derive(Debug, Clone, Default)]
pub struct EventFilter {
    pub workspace: Option<WorkspaceId>,
    /// Also what happens to the files in the worktrees of that workspace's runs.
    pub with_worktrees: bool,
    pub run_id: Option<RunId>,
    /// Empty for all types.
    pub kinds: Vec<String>,
    /// Leaves out what any run but this one said or was asked.
    pub reader_run_id: Option<RunId>,
}

/// The cursors from which no later event is missing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EventSpan {
    pub oldest_cursor: i64,
    pub newest_cursor: i64,
}

impl Db<'_> {
    pub fn emit<E: Event>(
        &self,
        workspace: Option<WorkspaceId>,
        run_id: Option<&RunId>,
        event: &E,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO events (at, type, workspace_id, run_id, data) VALUES (?1, ?2, ?3, ?4, ?5)",
            (self.now, E::TYPE, workspace, run_id, Json(event)),
        )?;
        Ok(())
    }

    /// Emits an event and deletes the earlier ones of its type, whose times would show when the person was at work.
    pub fn emit_in_place_of_earlier<E: Event>(&self, event: &E) -> Result<()> {
        self.execute(
            "DELETE FROM events WHERE type IN ('companion::updated', 'episodes::updated') AND type = ?1",
            [E::TYPE],
        )?;
        self.emit(None, None, event)
    }

    pub fn event_span(&self) -> Result<EventSpan> {
        let newest_cursor =
            self.value("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'events'", [])?;
        // Retention drops the oldest first, so only a replaced event is ever missing after this one.
        let oldest_cursor = self.value("SELECT coalesce(min(id) - 1, ?1) FROM events", [newest_cursor])?;
        Ok(EventSpan { oldest_cursor, newest_cursor })
    }

    /// The events with an id above `after` and up to `through` that pass the filter, in order.
    pub fn events(&self, after: i64, through: i64, filter: &EventFilter) -> Result<Vec<StoredEvent>> {
        let rows: Vec<(StoredEvent, Option<ChangeId>, Option<i64>)> = self.all(
            concat!("SELECT id, type, coalesce(data, ''), change_id, message_id FROM events
             WHERE id > ?1 AND id <= ?2 AND (?3 IS NULL OR workspace_id = ?3
                 OR workspace_id IS NULL
                    AND type IN ('definitions::updated', 'companion::updated', 'episodes::updated', 'ide::updated')
                 OR (?7 OR type = 'attention::updated') AND ", within!("events.workspace_id", "?3"), "
                 OR (type GLOB 'runs::*' OR type = 'attention::updated')
                    AND run_id = (SELECT run_id FROM worktrees WHERE worktrees.workspace_id = ?3))
               AND (?4 IS NULL OR run_id = ?4)
               AND (?5 = '[]' OR type IN (SELECT value FROM json_each(?5)))
               AND (?6 IS NULL OR run_id = ?6 OR type NOT GLOB 'runs::*')
             ORDER BY id"),
            (after, through, filter.workspace, &filter.run_id, Json(&filter.kinds), &filter.reader_run_id, filter.with_worktrees),
            |row| {
                Ok((
                    StoredEvent { id: row.get(0)?, kind: row.get(1)?, data: row.get(2)? },
                    row.get(3)?,
                    row.get(4)?,
                ))
            },
        )?;
        rows.into_iter()
            .map(|(event, change_id, message_id)| self.with_data(event, change_id, message_id))
            .collect()
    }

    /// An event about a change or a message stores only its id.
    fn with_data(
        &self,
        event: StoredEvent,
        change_id: Option<ChangeId>,
        message_id: Option<i64>,
    ) -> Result<StoredEvent> {
        let data = match (change_id, message_id) {
            (Some(id), _) => serde_json::to_string(&self.change(id)?),
            (_, Some(id)) => serde_json::to_string(&self.message(id)?),
            (None, None) => return Ok(event),
        };
        Ok(StoredEvent { data: data.map_err(Error::internal)?, ..event })
    }
}
