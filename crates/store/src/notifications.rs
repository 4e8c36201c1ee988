//! The moments at which the person is called back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;

use crate::{AttentionItem, AttentionKind, Db, Event, Run, RunId};

/// A launched run has completed, or an attention item is new.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Notification {
    /// The item's kind, or `completed`.
    pub kind: String,
    pub title: String,
    pub root: String,
    pub run_id: Option<RunId>,
    pub item_id: Option<String>,
}

impl Event for Notification {
    const TYPE: &str = "runs::notification";
}

impl Db<'_> {
    pub fn notify_of_completion(&self, run: &Run) -> Result<()> {
        let notification = Notification {
            kind: "completed".into(),
            title: format!("{} has finished: {}", run.name(), run.title),
            root: run.root.clone(),
            run_id: Some(run.id.clone()),
            item_id: None,
        };
        self.emit(Some(run.workspace), Some(&run.id), &notification)
    }

    pub(crate) fn notify_of_item(&self, item: &AttentionItem) -> Result<()> {
        // The command that has failed would be run again to say so.
        if item.cause.kind == AttentionKind::NotifyFailed {
            return Ok(());
        }
        let run = item.cause.run_id.as_ref().map(|id| self.run(id)).transpose()?.flatten();
        let (workspace, root) =
            run.map_or((item.workspace, item.root.clone()), |run| (run.workspace, run.root));
        let notification = Notification {
            kind: serde_json::json!(item.cause.kind).as_str().unwrap_or_default().into(),
            title: item.cause.title.clone(),
            root,
            run_id: item.cause.run_id.clone(),
            item_id: Some(item.id.clone()),
        };
        self.emit(Some(workspace), item.cause.run_id.as_ref(), &notification)
    }
}
