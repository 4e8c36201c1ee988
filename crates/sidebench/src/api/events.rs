//! The types of event that the stream can carry.

use super::schemas::SchemaFn;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use sidebench_canvas::{CanvasLogged, CanvasUpdated};
use sidebench_companion::{CompanionUpdated, EpisodesUpdated};
use sidebench_executors::ide::IdeUpdated;
use sidebench_store::{
    AttentionUpdated, Change, DefinitionUpdated, Event, JournalUpdated, Message, Run, ScheduleUpdated,
    SettingsUpdated,
};
use sidebench_workspace::tabs::ViewUpdated;
use sidebench_workspace::{GitUpdated, TreeUpdated, WorkspaceUpdated};

const fn event<E: Event>() -> (&'static str, SchemaFn) {
    (E::TYPE, SchemaGenerator::subschema_for::<E>)
}

pub(crate) const EVENTS: &[(&str, SchemaFn)] = &[
    event::<Change>(),
    event::<ViewUpdated>(),
    event::<TreeUpdated>(),
    event::<sidebench_runs::PresenceUpdated>(),
    event::<sidebench_search::IndexUpdated>(),
    event::<GitUpdated>(),
    event::<WorkspaceUpdated>(),
    event::<JournalUpdated>(),
    event::<Run>(),
    event::<Message>(),
    event::<sidebench_store::AbilitiesUpdated>(),
    event::<sidebench_store::Notification>(),
    event::<AttentionUpdated>(),
    event::<DefinitionUpdated>(),
    event::<ScheduleUpdated>(),
    event::<super::operations::trust::Trusted>(),
    event::<IdeUpdated>(),
    event::<CanvasUpdated>(),
    event::<CanvasLogged>(),
    event::<CompanionUpdated>(),
    event::<EpisodesUpdated>(),
    event::<SettingsUpdated>(),
    event::<Reset>(),
];

pub(crate) const CURSOR_HEADER: &str = "sidebench-cursor";

/// Events since the client's cursor are no longer kept. It has to fetch its state anew.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Reset {
    /// Where the stream goes on from.
    pub(crate) cursor: i64,
}

impl Event for Reset {
    const TYPE: &str = "reset";
}
