//! `attention::…`

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_runs::attention::{self, AttentionHistory, AttentionQueue, DisposeRequest, ReopenRequest};
use sidebench_store::AttentionItem;
use sidebench_store::Scope::{Read, Steer};

use crate::api::context::Across;
use crate::api::{Call, Endpoint, Operation};

pub(crate) const LIST: Endpoint<ListItems, AttentionQueue> = Endpoint::new("attention::list");
pub(crate) const SET: Endpoint<DisposeRequest, AttentionItem> = Endpoint::new("attention::set");
pub(crate) const UNDO: Endpoint<ReopenRequest, AttentionItem> = Endpoint::new("attention::undo");
pub(crate) const HISTORY: Endpoint<GetHistory, AttentionHistory> = Endpoint::new("attention::history");

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new(LIST, Read, list)
            .about("Lists what needs the person, most urgent first. An item goes when its cause does."),
        Operation::new(SET, Steer, |call: Call, request| {
            attention::set(&call.daemon.store, &call.token, request)
        })
        .about("Records or revises what the person decided about an item."),
        Operation::new(UNDO, Steer, |call: Call, request| {
            attention::undo(&call.daemon.store, &call.token, request)
        })
        .about("Returns an item to open."),
        Operation::new(HISTORY, Read, |call: Call, GetHistory { item_id }| {
            attention::history(&call.daemon.store, &call.token, &item_id)
        })
        .about("Lists every decision about an item, also one that has gone."),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ListItems {
    /// Also the items that are resolved, snoozed or expected.
    #[serde(default)]
    pub(crate) all: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct GetHistory {
    pub(crate) item_id: String,
}

fn list(across: Across, ListItems { all }: ListItems) -> Result<AttentionQueue> {
    across.update_attention()?;
    attention::list(&across.call.daemon.store, &across.call.token, across.filter(), all)
}
