//! How a run's messages, requests and ending look in a terminal.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use anstyle::Style;
use sidebench_runs::{RunDetails, WorkState};
use sidebench_store::{
    Certainty, Endangered, FieldAnswer, InvocationId, Message, MessageBody, PermissionRequest,
    QuestionOutcome, RunStatus, ToolCall, ToolKind, WorkStatus,
};
use sidebench_text::Clash;

use super::history::label;
use super::naming::{files_written, is_in_worktree, short};
use super::terminal::{
    ADDED, BAD, BOLD, DIM, MATCH, PATH, REMOVED, neutral, neutral_lines, words_for, write_lines, write_patch,
};

const OUTPUT_LINES_SHOWN: usize = 8;

pub(super) struct TranscriptWriter {
    shows_prompts: bool,
    /// What names each invocation, if there are several.
    names: HashMap<InvocationId, String>,
    open_line: Option<OpenLine>,
    /// The tool calls whose title has been written.
    announced: HashSet<(InvocationId, String)>,
}

/// What is on a line that has no end yet.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OpenLine {
    Text,
    Thought,
    Question,
}

impl TranscriptWriter {
    /// The prompts are shown only if their run is given.
    pub(super) fn new(run: Option<&RunDetails>) -> Self {
        let mut names = HashMap::new();
        if let Some(RunDetails { run, invocations, .. }) = run.filter(|run| run.invocations.len() > 1) {
            names.extend(
                (1..)
                    .zip(invocations)
                    .map(|(number, it)| (it.id.clone(), format!("{}.{number}", short(&run.id)))),
            );
        }
        Self { shows_prompts: run.is_some(), names, open_line: None, announced: HashSet::new() }
    }

    pub(super) fn write(&mut self, out: &mut dyn Write, message: &Message) -> io::Result<()> {
        if !matches!(message.body, MessageBody::Text { .. } | MessageBody::Thought { .. }) {
            self.end_line(out)?;
        }
        match &message.body {
            MessageBody::Text { text } => self.write_chunk(out, OpenLine::Text, text)?,
            MessageBody::Thought { text } => self.write_chunk(out, OpenLine::Thought, text)?,
            MessageBody::Prompt { text, comments, attachments, steered }
                if self.shows_prompts || *steered =>
            {
                if *steered {
                    writeln!(out, "{DIM}Steered:{DIM:#}")?;
                } else if let Some(name) = self.names.get(&message.invocation_id) {
                    writeln!(out, "{DIM}{name}{DIM:#}")?;
                }
                for comment in comments {
                    write_lines(
                        out,
                        BOLD,
                        "> ",
                        &format!("{}:{}: {}", comment.path, comment.line, comment.text),
                    )?;
                }
                write_lines(out, BOLD, "> ", text)?;
                for attachment in attachments {
                    write_lines(out, DIM, "  with ", &attachment.label())?;
                }
            }
            MessageBody::Question { message, outcome, answers, by } => {
                if self.shows_prompts {
                    write_lines(out, MATCH, "? ", message)?;
                }
                write_outcome(out, *outcome, answers, by.as_deref().unwrap_or_default())?;
            }
            MessageBody::Plan { entries } => {
                for entry in entries {
                    let mark = if entry.status == WorkStatus::Completed { "[x] " } else { "[ ] " };
                    write_lines(out, DIM, mark, &entry.content)?;
                }
            }
            MessageBody::ToolCall(call) => self.write_tool_call(out, &message.invocation_id, call)?,
            MessageBody::Permission { allowed, by: Some(by), .. } => {
                let verdict = if *allowed { "Allowed" } else { "Denied" };
                writeln!(out, "{DIM}{verdict} by {}.{DIM:#}", neutral(by))?;
            }
            MessageBody::Repair { path, undo_id, patch, conflicts, joined_at, .. } => {
                let path = neutral(path);
                writeln!(
                    out,
                    "{MATCH}That overwrote newer lines of {path}, so they were merged back in:{MATCH:#}"
                )?;
                write_patch(out, patch)?;
                write_conflicts(out, conflicts)?;
                if let Some(line) = joined_at {
                    writeln!(out, "The two changes touch at line {line}. Check that they fit together.")?;
                }
                writeln!(out, "{DIM}To reverse this: sidebench undo --redo {}{DIM:#}", short(undo_id))?;
            }
            MessageBody::Notice { text } => write_lines(out, MATCH, "", text)?,
            MessageBody::Prompt { .. } | MessageBody::Permission { .. } => {}
        }
        Ok(())
    }

    fn write_chunk(&mut self, out: &mut dyn Write, kind: OpenLine, text: &str) -> io::Result<()> {
        if self.open_line != Some(kind) {
            self.end_line(out)?;
        }
        self.open_line = (!text.ends_with('\n')).then_some(kind);
        let style = if kind == OpenLine::Thought { DIM } else { Style::new() };
        write!(out, "{style}{}{style:#}", neutral_lines(&text.replace("\r\n", "\n")))
    }

    /// A call is shown when it ends. A command may take long, so it is shown when it begins as well.
    fn write_tool_call(
        &mut self,
        out: &mut dyn Write,
        invocation_id: &InvocationId,
        call: &ToolCall,
    ) -> io::Result<()> {
        let is_command = call.tool_kind == ToolKind::Execute;
        let has_failed = call.status == WorkStatus::Failed;
        let is_due = match call.status {
            WorkStatus::Pending => false,
            WorkStatus::InProgress => is_command,
            WorkStatus::Completed | WorkStatus::Failed => true,
        };
        if is_due && self.announced.insert((invocation_id.clone(), call.tool_call_id.clone())) {
            let title = call.input.as_ref().filter(|_| is_command).unwrap_or(&call.title);
            writeln!(out, "{PATH}{}{PATH:#} {}", if is_command { "$" } else { "•" }, neutral(title))?;
        }
        if let Some(output) = call.output.as_ref().filter(|_| is_command || has_failed) {
            let lines: Vec<&str> = output.lines().collect();
            write_lines(out, DIM, "  ", &lines[lines.len().saturating_sub(OUTPUT_LINES_SHOWN)..].join("\n"))?;
        }
        if has_failed { writeln!(out, "  {BAD}failed{BAD:#}") } else { Ok(()) }
    }

    pub(super) fn open_line(&mut self, out: &mut dyn Write, question: &str) -> io::Result<()> {
        self.end_line(out)?;
        self.open_line = Some(OpenLine::Question);
        write!(out, "{question}")
    }

    pub(super) fn end_line(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if self.open_line.take().is_some() { writeln!(out) } else { Ok(()) }
    }

    /// The terminal has echoed the person's Enter.
    pub(super) fn note_line_ended(&mut self) {
        self.open_line = None;
    }
}

fn write_outcome(
    out: &mut dyn Write,
    outcome: QuestionOutcome,
    answers: &[FieldAnswer],
    by: &str,
) -> io::Result<()> {
    match outcome {
        QuestionOutcome::Answered => writeln!(out, "{DIM}Answered by {}.{DIM:#}", neutral(by))?,
        QuestionOutcome::Declined => writeln!(out, "{DIM}Declined by {}.{DIM:#}", neutral(by))?,
        QuestionOutcome::Withdrawn => {
            writeln!(out, "{DIM}The question was closed without an answer.{DIM:#}")?
        }
    }
    answers
        .iter()
        .try_for_each(|answer| write_lines(out, DIM, "  ", &format!("{}: {}", answer.title, answer.text)))
}

/// What a run has yet to do: the prompts in its queue, and its agent's work in the background.
fn write_outstanding(
    out: &mut dyn Write,
    RunDetails { run, invocations, .. }: &RunDetails,
) -> io::Result<()> {
    let id = short(&run.id);
    for (number, invocation) in (1..).zip(invocations) {
        if invocation.status == RunStatus::Queued && invocation.id != run.invocation_id {
            let prompt = neutral(
                invocation.prompt.as_deref().and_then(|text| text.lines().next()).unwrap_or_default(),
            );
            writeln!(
                out,
                "Queued: {prompt}  {DIM}Take it back with `sidebench cancel {id}.{number}`.{DIM:#}"
            )?;
        }
    }
    if !run.background.is_empty() {
        let tasks = neutral(&run.background.join("; "));
        writeln!(out, "In the background: {tasks}  {DIM}End that with `sidebench cancel {id}`.{DIM:#}")?;
    }
    Ok(())
}

pub(super) fn write_request(out: &mut dyn Write, request: &PermissionRequest) -> io::Result<()> {
    writeln!(out, "{MATCH}The agent asks:{MATCH:#} {}", neutral(&request.title))?;
    for diff in &request.diffs {
        let cut = if diff.truncated { " (not shown in full)" } else { "" };
        writeln!(out, "{BOLD}{}{BOLD:#}{cut}", neutral(&diff.path))?;
        write_patch(out, &diff.patch)?;
    }
    let input = request.input.as_deref().filter(|input| request.title != *input);
    write_lines(out, Style::new(), "  ", input.unwrap_or_default())?;
    if !request.endangers.is_empty() {
        writeln!(out, "{BAD}This would take uncommitted work that is not the agent's:{BAD:#}")?;
    }
    for Endangered { path, author } in &request.endangers {
        writeln!(out, "  {}, by {}", neutral(path), label(author, Certainty::Exact))?;
    }
    Ok(())
}

pub(super) fn write_conflicts(out: &mut dyn Write, conflicts: &[Clash]) -> io::Result<()> {
    for conflict in conflicts {
        for (style, label, lines) in
            [(ADDED, "  kept:     ", &conflict.kept), (REMOVED, "  left out: ", &conflict.dropped)]
        {
            write_lines(out, style, label, if lines.is_empty() { "(no lines)" } else { lines })?;
        }
    }
    Ok(())
}

pub(super) fn style_of(status: RunStatus) -> Style {
    match status {
        RunStatus::Failed | RunStatus::TimedOut | RunStatus::Interrupted => BAD,
        RunStatus::Waiting => MATCH,
        RunStatus::Running => ADDED,
        _ => Style::new(),
    }
}

pub(super) fn count_of_files(count: usize) -> String {
    if count == 1 { "1 file".into() } else { format!("{count} files") }
}

pub(super) fn write_ending(out: &mut dyn Write, details: &RunDetails) -> io::Result<()> {
    let run = &details.run;
    let id = short(&run.id);
    let style = style_of(run.status);
    let why = run.reason.as_ref().map(|reason| format!(" {}", neutral(&reason.message))).unwrap_or_default();
    match why.strip_prefix(" Cancelled ") {
        Some(by) if run.status == RunStatus::Cancelled => {
            writeln!(out, "{style}Run {id}: cancelled {by}{style:#}")?
        }
        _ => writeln!(out, "{style}Run {id}: {}.{style:#}{why}", words_for(run.status))?,
    }
    if let Some(stderr) = run.reason.as_ref().and_then(|reason| reason.stderr.as_ref()) {
        write_lines(out, DIM, "  ", stderr)?;
    }
    write_outstanding(out, details)?;
    let to_apply =
        run.worktree.as_ref().and_then(|worktree| worktree.to_apply).filter(|_| is_in_worktree(details));
    let files = match to_apply.map_or(files_written(details), |count| count as usize) {
        0 => return Ok(()),
        count => count_of_files(count),
    };
    if let Some(why) = &run.attribution_note {
        writeln!(
            out,
            "{DIM}It is not traced: {}. Its commands' changes are credited by timing.{DIM:#}",
            neutral(why)
        )?;
    }
    let next = match details.work {
        _ if is_in_worktree(details) => {
            format!(" in its worktree. Review with `sidebench diff {id}`, then `sidebench apply {id}`")
        }
        Some(WorkState::Committed) => ", and that is committed".into(),
        Some(WorkState::Undone) => ", and that is undone".into(),
        _ => format!(". Review with `sidebench diff {id}`, or take it back with `sidebench undo {id}`"),
    };
    writeln!(out, "{DIM}It changed {files}{next}.{DIM:#}")
}
