//! `find` and `search`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};

use super::args::{Find, Search};
use super::client::{canonical, items};
use super::terminal::{DIM, PATH, Printer, highlighted, neutral, spinner};
use super::{Client, text};

/// The current folder, from the workspace's root.
struct Here(PathBuf);

pub(super) fn find(client: &Client, args: &Find, printer: &Printer) -> Result<ExitCode> {
    let root = client.current_workspace()?;
    let request = json!({ "root": root, "query": args.query.join(" "), "limit": args.limit, "include_untracked": !args.tracked });
    let found = with_spinner(|| client.call("editor::find", &request))?;
    let here = Here::new(&root)?;
    printer.print(&found, |out| {
        for each in items(&found["matches"]) {
            let (ups, skipped, rest) = here.reach(text(&each["path"]));
            let is_marked = |index: usize| items(&each["positions"]).contains(&json!(index + skipped));
            writeln!(out, "{ups}{}", highlighted(rest, is_marked))?;
        }
        Ok(())
    })?;
    let cut = "Some files were not considered: there are more than max_find_candidates.";
    Ok(conclude(printer, &found, "matches", "No file matches.", cut))
}

pub(super) fn search(client: &Client, args: &Search, printer: &Printer) -> Result<ExitCode> {
    let root = client.current_workspace()?;
    let request = json!({
        "root": root,
        "pattern": args.pattern,
        "ignore_case": args.ignore_case,
        "literal": args.literal,
        "include_glob": args.glob,
        "context_lines": args.context,
        "max_matches": args.max_matches,
        "positions": !printer.json,
    });
    let searched = with_spinner(|| client.call("editor::search", &request))?;
    let here = Here::new(&root)?;
    printer.print(&searched, |out| {
        items(&searched["files"]).iter().try_for_each(|file| print_hits(out, &here, file))
    })?;
    let cut = format!("Only the first {} lines are shown.", searched["total"]);
    Ok(conclude(printer, &searched, "files", "No line matches.", &cut))
}

/// As grep prints them: `path:line:text`, with `-` for a line of context.
fn print_hits(out: &mut dyn Write, here: &Here, file: &Value) -> io::Result<()> {
    let number = |value: &Value| value.as_u64().unwrap_or(0) as usize;
    let mut lines = BTreeMap::new();
    for hit in items(&file["hits"]) {
        let line = number(&hit["line"]);
        let around = (0..line)
            .rev()
            .zip(items(&hit["before"]).iter().rev())
            .chain((line + 1..).zip(items(&hit["after"])));
        for (line, context) in around {
            lines.entry(line).or_insert_with(|| ('-', neutral(text(context))));
        }
        let spans = items(&hit["positions"]);
        let is_marked =
            |index| spans.iter().any(|span| (number(&span["start"])..number(&span["end"])).contains(&index));
        lines.insert(line, (':', highlighted(text(&hit["text"]), is_marked)));
    }
    let (ups, _, rest) = here.reach(text(&file["path"]));
    let path = neutral(rest);
    lines.iter().try_for_each(|(line, (mark, text))| {
        writeln!(out, "{PATH}{ups}{path}{PATH:#}{mark}{DIM}{line}{DIM:#}{mark}{text}")
    })
}

fn with_spinner<T>(work: impl FnOnce() -> T) -> T {
    let _spinner = spinner("Looking");
    work()
}

/// Like grep, finding nothing is a failure, unless a program reads the answer as JSON.
fn conclude(printer: &Printer, answer: &Value, list: &str, none: &str, cut: &str) -> ExitCode {
    if printer.json {
        return ExitCode::SUCCESS;
    }
    if answer["truncated"] == true {
        anstream::eprintln!("{cut}");
    } else if items(&answer[list]).is_empty() {
        anstream::eprintln!("{none}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

impl Here {
    fn new(root: &str) -> Result<Self> {
        let root = std::env::var(sidebench_executors::FOLDER_VARIABLE).unwrap_or(root.into());
        let here = canonical(Path::new("."))?;
        let inside = Path::new(&here).strip_prefix(&root);
        Ok(Self(inside.map_err(|_| anyhow::anyhow!("{here} is not in {root}"))?.to_owned()))
    }

    /// How to name a workspace path from here: the steps up, how many characters were left off, and the rest.
    fn reach<'a>(&self, path: &'a str) -> (String, usize, &'a str) {
        let below = |(ups, folder)| Some((ups, Path::new(path).strip_prefix(folder).ok()?.to_str()?));
        let (ups, rest) = self.0.ancestors().enumerate().find_map(below).unwrap_or((0, path));
        ("../".repeat(ups), path.chars().count() - rest.chars().count(), rest)
    }
}
