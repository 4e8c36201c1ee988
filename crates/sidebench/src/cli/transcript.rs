//! How a run's messages, requests and ending look in a terminal.

use std::collections::HashSet;
use std::io::{self, Write};

use anstyle::Style;
use serde_json::Value;

use super::client::items;
use super::naming::short;
use super::terminal::{
    ADDED, BAD, BOLD, DIM, MATCH, PATH, REMOVED, neutral, neutral_lines, write_lines, write_patch,
};
use super::text;

const OUTPUT_LINES_SHOWN: usize = 8;

pub(super) struct Narrator {
    shows_prompts: bool,
    /// The kind of the message whose last line has no end yet.
    open_line: Option<String>,
    announced: HashSet<String>,
}

impl Narrator {
    pub(super) fn new(shows_prompts: bool) -> Self {
        Self { shows_prompts, open_line: None, announced: HashSet::new() }
    }

    pub(super) fn tell(&mut self, out: &mut dyn Write, message: &Value) -> io::Result<()> {
        let (kind, said) = (text(&message["kind"]), text(&message["text"]));
        if self.open_line.as_deref() != Some(kind) {
            self.end_line(out)?;
        }
        match kind {
            "text" | "thought" => {
                let style = if kind == "thought" { DIM } else { Style::new() };
                self.open_line = (!said.ends_with('\n')).then(|| kind.into());
                write!(out, "{style}{}{style:#}", neutral_lines(&said.replace("\r\n", "\n")))
            }
            "prompt" if self.shows_prompts => {
                let comments = items(&message["comments"])
                    .iter()
                    .map(|it| format!("{}:{}: {}", text(&it["path"]), it["line"], text(&it["text"])));
                comments.chain([said.into()]).try_for_each(|part| write_lines(out, BOLD, "> ", &part))
            }
            "plan" => items(&message["entries"]).iter().try_for_each(|entry| {
                write_lines(
                    out,
                    DIM,
                    if entry["status"] == "completed" { "[x] " } else { "[ ] " },
                    text(&entry["content"]),
                )
            }),
            "tool_call" => self.tool_call(out, message),
            "permission" if !message["by"].is_null() => {
                let verdict = if message["allowed"] == true { "Allowed" } else { "Denied" };
                writeln!(out, "{DIM}{verdict} by {}.{DIM:#}", neutral(text(&message["by"])))
            }
            "repair" => {
                let path = neutral(text(&message["path"]));
                writeln!(
                    out,
                    "{MATCH}That overwrote newer lines of {path}, so they were merged back in:{MATCH:#}"
                )?;
                write_patch(out, text(&message["patch"]))?;
                write_conflicts(out, &message["conflicts"])?;
                writeln!(
                    out,
                    "{DIM}To reverse this: sidebench undo --redo {}{DIM:#}",
                    short(&message["undo_id"])
                )
            }
            "notice" => write_lines(out, MATCH, "", said),
            _ => Ok(()),
        }
    }

    /// A call is shown when it ends. A command may take long, so it is shown when it begins as well.
    fn tool_call(&mut self, out: &mut dyn Write, call: &Value) -> io::Result<()> {
        let (has_failed, is_command) = (call["status"] == "failed", call["tool_kind"] == "execute");
        let has_ended = has_failed || call["status"] == "completed";
        let title = call["input"].as_str().filter(|_| is_command).unwrap_or(text(&call["title"]));
        if (has_ended || is_command && call["status"] == "in_progress")
            && self.announced.insert(format!("{}{}", call["invocation_id"], call["tool_call_id"]))
        {
            writeln!(out, "{PATH}{}{PATH:#} {}", if is_command { "$" } else { "•" }, neutral(title))?;
        }
        let output: Vec<&str> = text(&call["output"]).lines().filter(|_| is_command || has_failed).collect();
        write_lines(out, DIM, "  ", &output[output.len().saturating_sub(OUTPUT_LINES_SHOWN)..].join("\n"))?;
        if has_failed { writeln!(out, "  {BAD}failed{BAD:#}") } else { Ok(()) }
    }

    pub(super) fn open_line(&mut self, out: &mut dyn Write, start: &str) -> io::Result<()> {
        self.end_line(out)?;
        self.open_line = Some(String::new());
        write!(out, "{start}")
    }

    pub(super) fn end_line(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.open_line.take().map_or(Ok(()), |_| writeln!(out))
    }

    /// The terminal has echoed the person's Enter.
    pub(super) fn note_line_ended(&mut self) {
        self.open_line = None;
    }
}

pub(super) fn write_request(out: &mut dyn Write, request: &Value) -> io::Result<()> {
    writeln!(out, "{MATCH}The agent asks:{MATCH:#} {}", neutral(text(&request["title"])))?;
    for diff in items(&request["diffs"]) {
        let cut = if diff["truncated"] == true { " (not shown in full)" } else { "" };
        writeln!(out, "{BOLD}{}{BOLD:#}{cut}", neutral(text(&diff["path"])))?;
        write_patch(out, text(&diff["patch"]))?;
    }
    let input = request["input"].as_str().filter(|input| request["title"] != *input);
    write_lines(out, Style::new(), "  ", input.unwrap_or_default())
}

pub(super) fn write_conflicts(out: &mut dyn Write, conflicts: &Value) -> io::Result<()> {
    items(conflicts).iter().try_for_each(|conflict| {
        let side =
            |name| Some(text(&conflict[name])).filter(|lines| !lines.is_empty()).unwrap_or("(no lines)");
        write_lines(out, ADDED, "  kept:     ", side("kept"))?;
        write_lines(out, REMOVED, "  left out: ", side("dropped"))
    })
}

pub(super) fn status_of(run: &Value) -> (Style, String) {
    let style = match text(&run["status"]) {
        "failed" | "timed_out" | "interrupted" => BAD,
        "waiting" => MATCH,
        "running" => ADDED,
        _ => Style::new(),
    };
    (style, text(&run["status"]).replace('_', " "))
}

pub(super) fn write_ending(out: &mut dyn Write, run: &Value) -> io::Result<()> {
    let ((style, status), id) = (status_of(run), short(&run["id"]));
    let why = run["reason"]["message"].as_str().map(|why| format!(" {}", neutral(why))).unwrap_or_default();
    match why.strip_prefix(" Cancelled ") {
        Some(by) if status == "cancelled" => writeln!(out, "{style}Run {id}: cancelled {by}{style:#}")?,
        _ => writeln!(out, "{style}Run {id}: {status}.{style:#}{why}")?,
    }
    write_lines(out, DIM, "  ", text(&run["reason"]["stderr"]))?;
    let files = match items(&run["files"]).iter().filter(|file| file["access"] == "write").count() {
        0 => return Ok(()),
        1 => "1 file".into(),
        count => format!("{count} files"),
    };
    if let Some(why) = run["attribution_note"].as_str() {
        writeln!(
            out,
            "{DIM}It is not traced: {}. Its commands' changes are credited by timing.{DIM:#}",
            neutral(why)
        )?;
    }
    if run["review_root"] != run["root"] {
        return writeln!(
            out,
            "{DIM}It changed {files} in its worktree. Review with `sidebench diff {id}`, then `sidebench apply {id}`.{DIM:#}"
        );
    }
    writeln!(
        out,
        "{DIM}It changed {files}. Review with `sidebench diff {id}`, or take it back with `sidebench undo {id}`.{DIM:#}"
    )
}
