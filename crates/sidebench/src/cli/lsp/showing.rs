//! Turns the daemon's marks, which count the lines on disk, into hovers, lenses, diagnostics and actions in the buffer.

use std::ops::Range;
use std::path::Path;

use serde_json::{Value, json};
use sidebench_journal::{ItemMark, Marks, MergedSave};
use sidebench_store::{AttentionKind, AuthorKind, Certainty};
use sidebench_text::{Edit, edits};

use super::Severity;
use super::commands::{Action, Command};
use super::document::{Position, PositionEncoding, Span};
use crate::cli::naming::short;
use crate::cli::terminal::{local_time, neutral, neutral_lines};

pub(super) struct Shown<'a> {
    marks: &'a Marks,
    lines: Vec<&'a str>,
    /// From the file to the buffer.
    unsaved_edits: Vec<Edit>,
    encoding: PositionEncoding,
}

impl<'a> Shown<'a> {
    /// `None` if there is nothing to show.
    pub(super) fn new(marks: &'a Marks, text: &'a str, encoding: PositionEncoding) -> Option<Self> {
        if marks.work.is_empty() && marks.hunks.is_empty() && marks.items.is_empty() {
            return None;
        }
        let lines = Vec::from_iter(text.trim_start_matches('\u{feff}').lines());
        let unsaved_edits = if text == marks.content {
            vec![]
        } else {
            edits(&Vec::from_iter(marks.content.lines()), &lines)
        };
        Some(Self { marks, lines, unsaved_edits, encoding })
    }

    /// It is plain text, since a title and a prompt are anyone's words.
    pub(super) fn hover(&self, line: usize) -> Option<Value> {
        let on_disk = self.line_on_disk(line)? + 1;
        let (work, range) = self.marks.work.iter().find_map(|work| {
            let range = work
                .ranges
                .iter()
                .find(|range| (range.start..range.start + range.lines).contains(&on_disk))?;
            Some((work, range))
        })?;
        let written = if range.certainty == Certainty::Inferred { "Probably written" } else { "Written" };
        let mut text =
            format!("{written} by {}, {}. Not committed.", neutral(&work.author.name), local_time(range.at));
        if let Some(run_id) = &work.author.run_id {
            text += &format!("\nRun {}", short(run_id));
        }
        if work.title != work.author.name && work.prompt.as_deref().map(str::trim) != Some(&work.title) {
            text += &format!(": {}", neutral(&work.title));
        }
        if let Some(prompt) = &work.prompt {
            text += &format!("\n\n{}", neutral_lines(prompt.trim()));
        }
        Some(
            json!({ "contents": { "kind": "plaintext", "value": text }, "range": self.span(line..line + 1) }),
        )
    }

    pub(super) fn lenses(&self) -> Vec<Value> {
        let mut lenses = Vec::new();
        for hunk in &self.marks.hunks {
            let Some(lines) = self.surviving(hunk.start, hunk.lines) else { continue };
            let removal = if hunk.lines == 0 { " (removed lines here)" } else { "" };
            let command = self.command(Action::Review(hunk.run_id.clone()));
            lenses.push(json!({
                "range": self.span(lines.start..lines.start),
                "command": command.titled(&format!("{}{removal}", neutral(&hunk.title))),
            }));
        }
        lenses
    }

    pub(super) fn diagnostics(&self) -> Vec<Value> {
        self.marks.items.iter().map(|item| self.diagnostic(item)).collect()
    }

    pub(super) fn actions(&self, Span { start, end }: Span) -> Vec<Value> {
        // A selection of whole lines ends at the start of the next.
        let asked = start.line..(end.line + usize::from(end.character > 0)).max(start.line + 1);
        let is_meant = |lines: Range<usize>| {
            let span = self.span(lines);
            span.start.line < asked.end && asked.start <= span.end.line
        };
        let mut actions = Vec::new();
        let mut offer = |title: String, action| {
            if !actions.iter().any(|other: &Value| other["title"] == title) {
                actions.push(json!({ "title": title, "kind": "quickfix", "command": self.command(action).titled(&title) }));
            }
        };
        for item in self.marks.items.iter().filter(|item| is_meant(self.placed(item.start, item.lines))) {
            if let Some(change_id) = item.change_id.filter(|_| item.kind == AttentionKind::DroppedLines) {
                offer("Restore the dropped lines".into(), Action::Restore(change_id));
            }
            offer(
                format!("Mark as resolved: {}", neutral(&item.title)),
                Action::Resolve(item.item_id.clone()),
            );
        }
        let mut hunks = Vec::from_iter(&self.marks.hunks);
        hunks.retain(|hunk| self.surviving(hunk.start, hunk.lines).is_some_and(is_meant));
        for hunk in &hunks {
            let undo = |hunk_id| Action::Undo {
                run_id: hunk.run_id.clone(),
                path: self.marks.path.clone(),
                hunk_id,
            };
            let run = format!("{} ({})", neutral(&hunk.title), short(&hunk.run_id));
            let which = match self.placed(hunk.start, hunk.lines).start + 1 {
                line if hunks.len() > 1 => format!("the hunk at line {line}"),
                _ => "this hunk".into(),
            };
            offer(format!("Undo {which}: {run}"), undo(Some(hunk.id.clone())));
            offer(format!("Undo this run in this file: {run}"), undo(None));
            offer(format!("Open the review in the page: {run}"), Action::Review(hunk.run_id.clone()));
        }
        actions
    }

    fn diagnostic(&self, item: &ItemMark) -> Value {
        let mut message = neutral(&item.title);
        if !item.left_out.is_empty() {
            message += &format!(". Left out:\n{}", neutral_lines(&item.left_out.join("\n")));
        }
        let severity =
            if item.kind == AttentionKind::Joined { Severity::Information } else { Severity::Warning };
        let lines = self.placed(item.start, item.lines);
        json!({
            "range": self.span(lines.start..lines.end.max(lines.start + 1)),
            "severity": severity as u8,
            "code": item.kind,
            "source": "sidebench",
            "message": message,
        })
    }

    fn command(&self, action: Action) -> Command {
        Command { root: self.marks.root.clone(), action }
    }

    /// `None` for a line that has been typed or changed since. Both count from 0.
    fn line_on_disk(&self, line: usize) -> Option<usize> {
        match self.unsaved_edits.iter().rfind(|edit| edit.new.start <= line) {
            Some(edit) => line.checked_sub(edit.new.end).map(|past| edit.old.end + past),
            None => Some(line),
        }
    }

    /// The buffer's lines, from 0, for lines on disk that count from 1.
    fn placed(&self, start: usize, count: usize) -> Range<usize> {
        // A line that was changed stands for all that replaced it.
        let place = |line: usize| match self.unsaved_edits.iter().rfind(|edit| edit.old.start <= line) {
            Some(edit) if line < edit.old.end => edit.new.clone(),
            Some(edit) => edit.new.end + line - edit.old.end..edit.new.end + line - edit.old.end + 1,
            None => line..line + 1,
        };
        let first = place(start - 1).start;
        first..if count == 0 { first } else { place(start + count - 2).end }
    }

    /// As [`Self::placed`], unless the buffer has none of those lines.
    fn surviving(&self, start: usize, count: usize) -> Option<Range<usize>> {
        let is_replaced = |edit: &Edit| edit.old.start < start && start - 1 + count <= edit.old.end;
        (count == 0 || !self.unsaved_edits.iter().any(is_replaced)).then(|| self.placed(start, count))
    }

    /// From the start of the first line to the end of the last. No lines give the start of the one that follows.
    fn span(&self, lines: Range<usize>) -> Span {
        let last = self.lines.len().saturating_sub(1);
        let start = Position { line: lines.start.min(last), character: 0 };
        if lines.is_empty() {
            return Span { start, end: start };
        }
        let line = (lines.end - 1).min(last);
        let character = self.lines.get(line).map_or(0, |text| self.encoding.length(text));
        Span { start, end: Position { line, character } }
    }
}

pub(super) fn merge_in_words(path: &Path, merged: &MergedSave) -> String {
    let file = neutral(&path.file_name().unwrap_or_default().to_string_lossy());
    let names = Vec::from_iter(merged.with.iter().map(|author| match author.kind {
        AuthorKind::Run | AuthorKind::Ambiguous => neutral(&author.name),
        AuthorKind::Person => "you elsewhere".into(),
        AuthorKind::Sidebench => "an undo".into(),
        AuthorKind::Outside => "another program".into(),
    }));
    let with =
        if names.is_empty() { String::new() } else { format!(" with changes by {}", names.join(" and ")) };
    // Neovim asks for a key after a message that is longer than its line.
    let mut words = match merged.undo_id {
        Some(_) => format!("Sidebench merged {file}{with}. Reload it."),
        None => format!("Sidebench: your save of {file} collided{with}."),
    };
    if !merged.conflicts.is_empty() {
        words += " Where both changed a line, yours stays.";
    }
    if !merged.complete {
        words += " Some could not be put back: see `sidebench attention`.";
    }
    words
}
