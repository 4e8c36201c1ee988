//! `notify_command`: calls the person back when a run has ended or something needs them.

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};
use sidebench_error::{Error, Result};
use sidebench_store::{AttentionCause, AttentionKind, Db, Event, EventFilter, Notification, Store};

use crate::state::title_of;

const TIME_LIMIT: Duration = Duration::from_secs(10);
/// Nobody reads the command's output, which would otherwise be held in memory.
const WITHOUT_OUTPUT: &str = r#"exec "$@" > /dev/null"#;

/// Runs the command for each notification after the event `after`, one at a time. Gives the next `after`.
pub fn send_notifications(store: &Store, after: i64) -> Result<i64> {
    let through = store.read(|db| db.event_span())?.newest_cursor;
    let command = store.settings().notify_command.clone();
    if command.is_empty() {
        return Ok(through);
    }
    let filter = EventFilter { kinds: vec![Notification::TYPE.into()], ..EventFilter::default() };
    for event in store.read(|db| db.events(after, through, &filter))? {
        let notification: Notification = serde_json::from_str(&event.data).map_err(Error::internal)?;
        let Some(input) = store.read(|db| input_for(db, &notification))? else { continue };
        let failure = run(&command, &input).err();
        // The notifications so far must not be sent again.
        if let Err(error) = store.write(|db| report(db, &notification, failure)) {
            tracing::warn!("the outcome of notify_command could not be stored: {error}");
        }
    }
    Ok(through)
}

/// `None` for an item that has gone meanwhile.
fn input_for(db: &Db, notification: &Notification) -> Result<Option<Value>> {
    match &notification.item_id {
        None => Ok(Some(json!(notification))),
        Some(id) if db.is_item_there(id)? => Ok(db.attention_item(id)?.map(|item| json!(item))),
        Some(_) => Ok(None),
    }
}

fn run(words: &[String], input: &Value) -> Result<(), String> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", WITHOUT_OUTPUT, "sh"]).args(words);
    let output = sidebench_process::run(command, format!("{input}\n").as_bytes(), TIME_LIMIT)
        .map_err(|error| error.to_string())?;
    if output.status.success() {
        return Ok(());
    }
    let status = sidebench_process::shell_status(output.status);
    let said = title_of(&String::from_utf8_lossy(&output.stderr));
    Err(format!("it exited with status {status}. {said}").trim_end().into())
}

/// One item stands for all failures in a workspace, until the command works again.
fn report(db: &Db, notification: &Notification, failure: Option<String>) -> Result<()> {
    let mut earlier = db.attention_items(None)?;
    earlier.retain(|item| item.cause.kind == AttentionKind::NotifyFailed);
    let Some(why) = failure else { return earlier.iter().try_for_each(|item| db.withdraw_item(&item.id)) };
    let open = db.open_workspaces()?.into_iter().find(|workspace| workspace.root == notification.root);
    let Some(workspace) = open.map(|workspace| workspace.id) else { return Ok(()) };
    let cause =
        AttentionCause::new(AttentionKind::NotifyFailed, format!("notify_command failed: {why}"), None);
    match earlier.iter().find(|item| item.workspace == workspace) {
        Some(item) => db.raise_with_id(workspace, &item.id, &cause),
        None => db.raise(workspace, &cause),
    }
}
