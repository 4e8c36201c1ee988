//! What a finished call showed its agent of each file.

use serde_json::Value;
use sidebench_error::Result;
use sidebench_shell::{Part, Script};
use sidebench_workspace::views::OwnRead;

use super::tool_call::Report;
use super::tracker::{Call, ToolCallTracker};

/// Agents report more of a longer command's output than they show their model: Claude then shows only 2 KB.
const LONGEST_OUTPUT_SHOWN: usize = 30_000;

impl ToolCallTracker {
    /// For a call whose kind is `read`.
    pub(super) fn report_read(&self, call: &Call, path: &str) -> Result<()> {
        let report = &call.report;
        let script = report.given_command().map(|command| Script::parse(&command));
        let summarised = report.output.as_deref().and_then(part_in_summary);
        let parts = match &script {
            Some(script) => Vec::from_iter(
                self.printed_by(report, script).into_iter().filter(|it| it.0 == path).map(|it| it.1),
            ),
            None => {
                vec![summarised.clone().or(report.input.as_ref().map(part_asked_for)).unwrap_or(Part::ALL)]
            }
        };
        let output = if script.is_some() || report.terminal.is_some() {
            shown_output(report)
        } else {
            report.output.as_deref().filter(|_| summarised.is_none())
        };
        let version = call.read.get(path).copied().flatten();
        for part in parts {
            self.note_read(report, path, &OwnRead { version, part, output })?;
        }
        Ok(())
    }

    /// For a command that does more than print files. Only its output can tell when it printed them.
    pub(super) fn report_prints(&self, report: &Report, script: &Script) -> Result<()> {
        let Some(output) = shown_output(report) else { return Ok(()) };
        for (path, part) in self.printed_by(report, script) {
            if let Some((version, _)) = self.workspace.recorder().current_text(&path)? {
                self.workspace.recorder().activity().watch_closely(&path);
                self.note_read(
                    report,
                    &path,
                    &OwnRead { version: Some(version), part, output: Some(output) },
                )?;
            }
        }
        Ok(())
    }

    fn note_read(&self, report: &Report, path: &str, read: &OwnRead) -> Result<()> {
        let agent = self.agent_as(report.subagent.as_deref());
        self.workspace.store().write(|db| agent.note_own_read(db, path, read))
    }

    /// The workspace's files that a command prints.
    fn printed_by(&self, report: &Report, script: &Script) -> Vec<(String, Part)> {
        let folder = report.folder().unwrap_or_default();
        let mut files = Vec::new();
        for printed in script.printed() {
            let path = self.workspace.recorded_path(&folder.join(printed.path).to_string_lossy());
            files.extend(path.ok().map(|path| (path, printed.part)));
        }
        files
    }
}

/// A command's output, as far as its model surely got it.
fn shown_output(report: &Report) -> Option<&str> {
    let output = report.terminal.as_deref().or(report.output.as_deref())?;
    Some(if output.chars().count() < LONGEST_OUTPUT_SHOWN { output } else { "" })
}

/// Over ACP, Gemini gives no text, and of a part only "Read lines 2-3 of 6 from a.txt".
fn part_in_summary(output: &str) -> Option<Part> {
    let (lines, _) =
        output.strip_prefix("Read lines ").filter(|rest| !rest.contains('\n'))?.split_once(" of ")?;
    let (first, last) = lines.split_once('-')?;
    let start = first.parse::<usize>().ok()?.saturating_sub(1);
    Some(Part::Lines(start..last.parse::<usize>().ok()?.max(start)))
}

/// The lines that the input of a reading tool asks for. Every agent counts them from 1.
fn part_asked_for(input: &Value) -> Part {
    let number = |values: &[&Value]| values.iter().find_map(|value| value.as_u64()).map(|it| it as usize);
    let first = number(&[&input["offset"], &input["start_line"], &input["view_range"][0]]);
    let start = first.unwrap_or(1).saturating_sub(1);
    let end = number(&[&input["end_line"], &input["view_range"][1]])
        .or(number(&[&input["limit"]]).map(|count| start.saturating_add(count)));
    Part::Lines(start..end.unwrap_or(usize::MAX).max(start))
}
