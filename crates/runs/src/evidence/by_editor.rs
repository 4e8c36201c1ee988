//! The writes and commands that an agent asks its editor for. Each is a call of its own, which the transcript does not
//! show, since the agent reports the tool that led to it.

use std::collections::HashSet;
use std::path::PathBuf;

use serde_json::json;
use sidebench_error::Result;
use sidebench_store::{MessageBody, ToolKind, WorkStatus};

use super::{Report, Rewrite, ToolCallTracker};

const ID_PREFIX: &str = "editor-";

impl ToolCallTracker {
    /// Such a read is no view, since tools also read files that they do not show to their model.
    pub(crate) fn note_editor_read(&mut self, path: &str, content: &str) -> Result<()> {
        let Ok(path) = self.workspace.target_path(path) else { return Ok(()) };
        let Some((_, saved)) = self.workspace.recorder().current_text(&path)? else { return Ok(()) };
        let saved = HashSet::<&str>::from_iter(saved.lines());
        if content
            .trim_start_matches('\u{feff}')
            .lines()
            .any(|line| !line.is_empty() && !saved.contains(line))
        {
            self.read_unsaved.insert(path);
        }
        Ok(())
    }

    /// The editor must not have been asked yet.
    pub(crate) fn expect_editor_write(&mut self, id: &str, path: &str, content: String) -> Result<()> {
        let Ok(path) = self.workspace.target_path(path) else { return Ok(()) };
        let old = self.workspace.recorder().current_text(&path)?.map(|(_, text)| text);
        // Only the tool's own input can show that it meant to change a line which its agent has not read.
        let tool = self.open_edit_of(&path);
        let report = Report {
            kind: Some(ToolKind::Edit),
            input: tool.and_then(|tool| tool.input.clone()),
            subagent: tool.and_then(|tool| tool.subagent.clone()),
            rewrites: vec![Rewrite { path, old, new: content }],
            ..started(id)
        };
        self.expect(report).map(drop)
    }

    /// The editor must not have been asked yet.
    pub(crate) fn expect_editor_command(
        &mut self,
        id: &str,
        command: &str,
        cwd: Option<PathBuf>,
    ) -> Result<()> {
        let input = Some(json!({ "command": command }));
        self.expect(Report { kind: Some(ToolKind::Execute), is_scripted: true, input, cwd, ..started(id) })?;
        self.receive(Report { is_first: false, ..started(id) }, self.workspace.store().now()).map(drop)
    }

    /// Gives the transcript's entries for what came of it.
    pub(crate) fn end_editor_call(&mut self, id: &str, has_failed: bool) -> Result<Vec<MessageBody>> {
        let status = Some(if has_failed { WorkStatus::Failed } else { WorkStatus::Completed });
        let report = Report { is_first: false, status, ..started(id) };
        let Some(paths) = self.report_of(&report.id).map(|call| call.paths.clone()) else {
            return Ok(vec![]);
        };
        let mut messages = self.receive(report, self.workspace.store().now())?;
        messages.retain(|message| !matches!(message, MessageBody::ToolCall(_)));
        for path in paths.iter().filter(|_| !has_failed) {
            if self.read_unsaved.remove(path) {
                let text = format!(
                    "The editor saved your unsaved lines in {path} along with the agent's, so an undo asks before it takes that change back."
                );
                messages.push(MessageBody::Notice { text });
            }
        }
        Ok(messages)
    }
}

fn started(id: &str) -> Report {
    Report {
        id: format!("{ID_PREFIX}{id}"),
        is_first: true,
        is_by_editor: true,
        status: Some(WorkStatus::InProgress),
        ..Report::default()
    }
}
