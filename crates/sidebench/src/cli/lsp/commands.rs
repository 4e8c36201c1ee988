//! What a code action or a code lens does.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sidebench_error::{Code, Error, Result};
use sidebench_journal::{KeptReason, RestoreRequest, UndoRequest, Undone};
use sidebench_runs::attention::DisposeRequest;
use sidebench_store::{AttentionState, ChangeId, RunId};

use super::{Input, Severity};
use crate::api::operations::{attention, journal};
use crate::cli::Client;
use crate::cli::lifecycle::page_link;
use crate::cli::naming::short;
use crate::cli::undo::reason_in_words;

/// The one command. Its one argument is a [`Command`].
pub(super) const NAME: &str = "sidebench.do";

#[derive(Serialize, Deserialize)]
pub(super) struct Command {
    pub(super) root: String,
    pub(super) action: Action,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Action {
    /// Without a hunk, all of the run's work in the file.
    Undo {
        run_id: RunId,
        path: String,
        hunk_id: Option<String>,
    },
    Restore(ChangeId),
    Resolve(String),
    Review(RunId),
}

impl Command {
    /// As the protocol has a command.
    pub(super) fn titled(&self, title: &str) -> Value {
        json!({ "title": title, "command": NAME, "arguments": [self] })
    }

    /// Gives what to show of the outcome.
    pub(super) fn execute(self, client: Option<Client>) -> Input {
        let down = || Error::new(Code::Unavailable, "the daemon is not running", "Run sidebench open.");
        client.ok_or_else(down).and_then(|client| self.call(&client)).unwrap_or_else(|error| {
            Input::Tell(Severity::Error, format!("Sidebench: {}. {}", error.message, error.advice()))
        })
    }

    fn call(self, client: &Client) -> Result<Input> {
        let root = Some(self.root.as_str());
        Ok(match self.action {
            Action::Undo { run_id, path, hunk_id } => {
                let rest = format!("`sidebench undo {}` offers more.", short(&run_id));
                let request = UndoRequest {
                    run_id: Some(run_id),
                    paths: Some(vec![path]),
                    hunk_ids: hunk_id.map(|id| vec![id]),
                    ..UndoRequest::default()
                };
                outcome("undone", &client.call_in(root, journal::UNDO, &request)?, &rest)
            }
            Action::Restore(change_id) => {
                let request = RestoreRequest { change_id, dry_run: false };
                outcome("restored", &client.call_in(root, journal::RESTORE, &request)?, "")
            }
            Action::Resolve(item_id) => {
                let state = AttentionState::Resolved;
                let request =
                    DisposeRequest { item_id, state, note: None, until: None, expected_revision: None };
                client.call(attention::SET, &request)?;
                Input::Tell(Severity::Information, "Sidebench: marked as resolved.".into())
            }
            Action::Review(run_id) => Input::OpenLink(page_link(
                client,
                &[("root", &self.root), ("run", run_id.as_str()), ("view", "review")],
            )?),
        })
    }
}

/// `rest` says how to go on if not all was `done`.
fn outcome(done: &str, undone: &Undone, rest: &str) -> Input {
    let mut words = vec![match &undone.undo_id {
        None => "Sidebench: nothing was changed.".to_owned(),
        Some(_) if undone.complete => format!("Sidebench: {done} on disk."),
        Some(_) => format!("Sidebench: {done} in part, on disk."),
    }];
    for file in &undone.files {
        words.extend(file.reasons.iter().map(|reason| match reason {
            KeptReason::Inferred => "It might be your own work.".into(),
            other => reason_in_words(file, *other),
        }));
    }
    words.extend(undone.warnings.iter().cloned());
    words.extend((!undone.complete).then(|| rest.to_owned()));
    words.extend(
        undone.undo_id.iter().map(|id| format!("`sidebench undo --redo {}` takes that back.", short(id))),
    );
    let severity = if undone.complete { Severity::Information } else { Severity::Warning };
    Input::Tell(severity, words.join(" "))
}
