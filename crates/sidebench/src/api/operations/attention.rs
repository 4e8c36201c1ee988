//! `attention::…`

use schemars::JsonSchema;
use serde::Deserialize;
use sidebench_error::Result;
use sidebench_runs::attention::{self, AttentionQueue};
use sidebench_store::Scope::{Read, Steer};

use crate::api::context::Across;
use crate::api::{Call, Operation};

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new("attention::list", Read, list)
            .about("Lists what needs the person, most urgent first. An item goes when its cause does."),
        Operation::new("attention::set", Steer, |call: Call, request| {
            attention::set(&call.daemon.store, &call.token, request)
        })
        .about("Records or revises what the person decided about an item."),
        Operation::new("attention::undo", Steer, |call: Call, request| {
            attention::undo(&call.daemon.store, &call.token, request)
        })
        .about("Returns an item to open."),
        Operation::new("attention::history", Read, |call: Call, GetHistory { item_id }| {
            attention::history(&call.daemon.store, &call.token, &item_id)
        })
        .about("Lists every decision about an item, also one that has gone."),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListItems {
    /// Also the items that are resolved, snoozed or expected.
    #[serde(default)]
    all: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GetHistory {
    item_id: String,
}

fn list(across: Across, ListItems { all }: ListItems) -> Result<AttentionQueue> {
    across.judge()?;
    attention::list(&across.call.daemon.store, &across.call.token, across.filter(), all)
}
