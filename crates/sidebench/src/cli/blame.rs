//! `blame`.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use sidebench_journal::{BlameRange, BlameRequest};
use sidebench_workspace::files::ReadRequest;

use super::args::Blame;
use super::commits::short_sha;
use super::history::label;
use super::naming::{Place, absolute};
use super::terminal::{DIM, Printer, column_width, local_time, neutral};
use crate::api::operations::{editor, journal};

pub(super) fn run(place: &Place, args: &Blame, printer: &Printer) -> Result<()> {
    let path = absolute(&args.file)?;
    let mut blame = place.call(journal::BLAME, &BlameRequest { path: path.clone(), commits: true })?;
    let file = place
        .call(editor::READ, &ReadRequest { path, start_line: None, line_count: None, max_bytes: None })?;
    ensure!(blame.version == file.version, "the file changed while it was being read; try again");
    let lines = Vec::from_iter(file.content.lines());
    if !args.lines.is_empty() {
        let mut spans = Vec::new();
        for typed in &args.lines {
            let span = parse_span(typed)
                .with_context(|| format!("-L {typed} is not a range of lines, such as 40,60 or 40,+5"))?;
            ensure!(*span.start() <= lines.len(), "{} has only {} lines", neutral(&blame.path), lines.len());
            spans.push(span);
        }
        blame.ranges = blame.ranges.iter().flat_map(|range| within(range, &spans)).collect();
    }
    let columns = Vec::from_iter(blame.ranges.iter().map(columns_of));
    let [id_width, author_width, time_width] =
        [0, 1, 2].map(|at| column_width(columns.iter().map(|row| &row[at])));
    let number_width = lines.len().to_string().len();
    Ok(printer.page(&blame, |out| {
        for (range, [id, author, time]) in blame.ranges.iter().zip(&columns) {
            for (number, line) in (range.start..).zip(lines.iter().skip(range.start - 1).take(range.lines)) {
                write!(out, "{DIM}{id:>id_width$}{DIM:#} {author:author_width$} ")?;
                writeln!(out, "{DIM}{time:time_width$} {number:>number_width$}|{DIM:#} {}", neutral(line))?;
            }
        }
        Ok(())
    })?)
}

/// As in git, a start alone goes on to the end of the file.
fn parse_span(typed: &str) -> Option<RangeInclusive<usize>> {
    let (start, end) = typed.split_once(',').unwrap_or((typed, ""));
    let start: usize = if start.is_empty() { 1 } else { start.trim().parse().ok()? };
    let other = match end.trim().split_at_checked(1) {
        None => usize::MAX,
        Some(("+", count)) => start.saturating_add(count.parse::<usize>().ok()?.checked_sub(1)?),
        Some(("-", count)) => start.saturating_sub(count.parse::<usize>().ok()?.checked_sub(1)?).max(1),
        Some(_) => end.trim().parse().ok()?,
    };
    Some(start.min(other)..=start.max(other)).filter(|span| *span.start() > 0)
}

/// The parts of a range that lie in one of the spans.
fn within(range: &BlameRange, spans: &[RangeInclusive<usize>]) -> Vec<BlameRange> {
    let numbers = Vec::from_iter(
        (range.start..range.start + range.lines).filter(|line| spans.iter().any(|span| span.contains(line))),
    );
    let pieces = numbers.chunk_by(|line, next| line + 1 == *next);
    pieces.map(|piece| BlameRange { start: piece[0], lines: piece.len(), ..range.clone() }).collect()
}

/// The id of the change or the commit, the author and the time.
fn columns_of(range: &BlameRange) -> [String; 3] {
    match (range.change_id, range.author.as_ref().zip(range.certainty), &range.commit) {
        (Some(id), Some((author, certainty)), _) => {
            [id.to_string(), label(author, certainty), range.at.map(local_time).unwrap_or_default()]
        }
        (.., Some(commit)) => {
            let author = commit
                .agent
                .as_ref()
                .map_or(commit.author.clone(), |agent| format!("{agent} for {}", commit.author));
            [short_sha(&commit.sha).into(), neutral(&author), local_time(commit.at)]
        }
        _ => Default::default(),
    }
}

#[test]
fn lines_are_named_as_for_git() {
    let spans = ["40,60", "60,40", "40,+5", "40,-5", ",3", "40", "0,3", "4,+0", "x"].map(parse_span);
    assert_eq!(
        spans,
        [
            Some(40..=60),
            Some(40..=60),
            Some(40..=44),
            Some(36..=40),
            Some(1..=3),
            Some(40..=usize::MAX),
            None,
            None,
            None
        ]
    );
}
