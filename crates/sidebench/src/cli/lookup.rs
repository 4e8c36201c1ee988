//! `find` and `search`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use sidebench_search::{FileHits, FindRequest, SearchRequest};

use super::Client;
use super::args::{Find, Search};
use super::client::canonical;
use super::terminal::{DIM, PATH, Printer, highlighted, neutral, spinner};
use crate::api::operations::editor;

/// The current folder, from the workspace's root.
struct Here(PathBuf);

pub(super) fn find(client: &Client, args: &Find, printer: &Printer) -> Result<ExitCode> {
    let root = client.current_workspace()?;
    let request = FindRequest {
        query: args.query.join(" "),
        limit: args.limit,
        include_untracked: !args.tracked,
        prefer_path: !args.tracked,
    };
    let waiting = spinner("Looking");
    let found = client.call_in(Some(&root), editor::FIND, &request)?;
    drop(waiting);
    let here = Here::new(&root)?;
    printer.print(&found, |out| {
        for file in &found.matches {
            let (ups, skipped, rest) = here.reach(&file.path);
            writeln!(out, "{ups}{}", highlighted(rest, |index| file.positions.contains(&(index + skipped))))?;
        }
        Ok(())
    })?;
    let cut =
        found.truncated.then_some("Some files were not considered: there are more than max_find_candidates.");
    Ok(conclude(printer, cut, found.matches.is_empty().then_some("No file matches.")))
}

pub(super) fn search(client: &Client, args: &Search, printer: &Printer) -> Result<ExitCode> {
    let root = client.current_workspace()?;
    let request = SearchRequest {
        pattern: args.pattern.clone(),
        ignore_case: args.ignore_case,
        literal: args.literal,
        include_glob: args.glob.clone(),
        context_lines: args.context,
        max_matches: args.max_matches,
        positions: !printer.json,
    };
    let waiting = spinner("Looking");
    let searched = client.call_in(Some(&root), editor::SEARCH, &request)?;
    drop(waiting);
    let here = Here::new(&root)?;
    printer.print(&searched, |out| {
        for file in &searched.files {
            write_hits(out, &here, file)?;
        }
        Ok(())
    })?;
    let cut = searched.truncated.then(|| format!("Only the first {} lines are shown.", searched.total));
    Ok(conclude(printer, cut.as_deref(), searched.files.is_empty().then_some("No line matches.")))
}

/// Writes them as grep does: `path:line:text`, with `-` for a line of context.
fn write_hits(out: &mut dyn Write, here: &Here, file: &FileHits) -> io::Result<()> {
    let mut lines = BTreeMap::new();
    for hit in &file.hits {
        let before = (0..hit.line).rev().zip(hit.before.iter().flatten().rev());
        let after = (hit.line + 1..).zip(hit.after.iter().flatten());
        for (number, context) in before.chain(after) {
            lines.entry(number).or_insert_with(|| ('-', neutral(context)));
        }
        let is_marked =
            |index| hit.positions.iter().flatten().any(|span| (span.start..span.end).contains(&index));
        lines.insert(hit.line, (':', highlighted(&hit.text, is_marked)));
    }
    let (ups, _, rest) = here.reach(&file.path);
    let path = neutral(rest);
    for (number, (mark, text)) in lines {
        writeln!(out, "{PATH}{ups}{path}{PATH:#}{mark}{DIM}{number}{DIM:#}{mark}{text}")?;
    }
    Ok(())
}

/// Says that the answer is cut or empty. As with grep, finding nothing is a failure, unless the answer is JSON.
fn conclude(printer: &Printer, if_cut: Option<&str>, if_empty: Option<&str>) -> ExitCode {
    match (if_cut, if_empty) {
        _ if printer.json => {}
        (Some(remark), _) => anstream::eprintln!("{remark}"),
        (None, Some(remark)) => {
            anstream::eprintln!("{remark}");
            return ExitCode::FAILURE;
        }
        (None, None) => {}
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
