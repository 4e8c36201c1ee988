//! The attention queue: listing what needs the person, and recording what they decide.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{
    AttentionItem, AttentionState, AttentionStep, Db, Disposition, Store, Time, Token, WorkspaceId,
};

use crate::details::is_private_to;

const MAX_NOTE_BYTES: usize = 4096;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AttentionQueue {
    /// The most urgent first.
    pub items: Vec<AttentionItem>,
    /// How many are open.
    pub count: usize,
    /// When the next hidden item is open again. No event says so.
    pub wakes_at: Option<Time>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DisposeRequest {
    pub item_id: String,
    /// `snoozed` needs `until`, and `expected` needs `until` and a note.
    pub state: AttentionState,
    pub note: Option<String>,
    /// When the item is open again.
    pub until: Option<Time>,
    /// Refuses the change if the item has another revision by now.
    pub expected_revision: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReopenRequest {
    pub item_id: String,
    pub expected_revision: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AttentionHistory {
    /// Oldest first.
    pub steps: Vec<AttentionStep>,
}

pub fn list(
    store: &Store,
    token: &Token,
    workspace: Option<WorkspaceId>,
    all: bool,
) -> Result<AttentionQueue> {
    let mut items = store.read(|db| {
        let queue = db.attention_queue(workspace)?.into_iter();
        Ok(Vec::from_iter(queue.filter(|item| may_see(db, token, item))))
    })?;
    let wakes_at = items.iter().filter_map(|item| item.disposition.until).min();
    let rank = |item: &AttentionItem| match item.disposition.state {
        AttentionState::Open => 0,
        AttentionState::Acknowledged => 1,
        AttentionState::Resolved | AttentionState::Snoozed | AttentionState::Expected => 2,
    };
    items.retain(|item| all || rank(item) < 2);
    items.sort_by_key(|item| (rank(item), item.cause.kind));
    Ok(AttentionQueue { count: items.iter().filter(|item| rank(item) == 0).count(), items, wakes_at })
}

pub fn set(store: &Store, token: &Token, request: DisposeRequest) -> Result<AttentionItem> {
    let DisposeRequest { item_id, state, note, until, expected_revision } = request;
    let note = note.map(|note| note.trim().to_owned()).filter(|note| !note.is_empty());
    let hides_for_a_while = matches!(state, AttentionState::Snoozed | AttentionState::Expected);
    let fault = match until {
        None if hides_for_a_while => Some("until is missing"),
        Some(_) if !hides_for_a_while => Some("until goes only with snoozed and expected"),
        Some(until) if until <= store.now() => Some("until has passed"),
        _ if state == AttentionState::Expected && note.is_none() => Some("note is missing"),
        _ if note.as_ref().is_some_and(|note| note.len() > MAX_NOTE_BYTES) => {
            Some("note is over 4,096 bytes")
        }
        _ => None,
    };
    if let Some(fault) = fault {
        return Err(Error::invalid(
            fault,
            "snoozed needs a time in the future, and expected needs a note as well.",
        ));
    }
    store.write(|db| {
        let item = find(db, token, &item_id)?;
        if let Some(expected) = expected_revision.filter(|expected| *expected != item.revision) {
            let message = format!("the item is at revision {}, not {expected}", item.revision);
            return Err(Error::new(Code::Stale, message, "Look at it again, then decide."));
        }
        if db.attention_items(Some(item.workspace))?.iter().all(|live| live.id != item.id) {
            return Err(Error::new(
                Code::Stale,
                "the item is gone, because its cause is",
                "There is nothing left to do.",
            ));
        }
        db.dispose(&item, &Disposition { state, note, until }, &token.name)?;
        find(db, token, &item_id)
    })
}

pub fn undo(
    store: &Store,
    token: &Token,
    ReopenRequest { item_id, expected_revision }: ReopenRequest,
) -> Result<AttentionItem> {
    set(
        store,
        token,
        DisposeRequest { item_id, state: AttentionState::Open, note: None, until: None, expected_revision },
    )
}

pub fn history(store: &Store, token: &Token, item_id: &str) -> Result<AttentionHistory> {
    store.read(|db| Ok(AttentionHistory { steps: db.attention_steps(&find(db, token, item_id)?.id)? }))
}

fn may_see(db: &Db, token: &Token, item: &AttentionItem) -> bool {
    let is_about_a_file = item.cause.path.is_some();
    token.confinement.is_none_or(|only| db.concerns(item, only) == Ok(true))
        && (is_about_a_file || !item.cause.run_id.as_ref().is_some_and(|run_id| is_private_to(token, run_id)))
}

pub(crate) fn find(db: &Db, token: &Token, id: &str) -> Result<AttentionItem> {
    db.attention_item(id)?.filter(|item| may_see(db, token, item)).ok_or_else(|| {
        Error::new(
            Code::NotFound,
            format!("there is no attention item {id}"),
            "attention::list gives the ids.",
        )
        .for_people("It may have been settled meanwhile.")
    })
}
