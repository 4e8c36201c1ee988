//! `diff`: one run's net change, the difference between two runs' results, or everyone's change since a time.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;
use sidebench_error::Code;
use sidebench_journal::{NetDiff, NetDiffRequest, NetFile};
use sidebench_store::ChangeKind;
use sidebench_workspace::git::enclosing_repository;

use super::args::Diff;
use super::naming::{Place, absolute_paths};
use super::patch::{FilePatch, Layout, Side, write_stat};
use super::terminal::{Printer, neutral};
use super::which_run::{RunPart, part_named};
use crate::api::operations::journal;

pub(super) fn run(place: &Place, args: &Diff, printer: &Printer) -> Result<()> {
    let (parts, paths) = runs_and_paths(place, args)?;
    let since = place.since(args.since.as_deref())?;
    let ask = |part: Option<&RunPart>, texts| -> Result<NetDiff> {
        part.inspect(|part| part.announce(printer));
        let request = NetDiffRequest {
            since: since.time,
            since_change_id: since.change_id,
            run_id: part.map(RunPart::run_id),
            invocation_id: part.and_then(RunPart::invocation_id),
            change_ids: (!args.subject.change.is_empty()).then(|| args.subject.change.clone()),
            paths: absolute_paths(&paths)?,
            texts,
        };
        Ok(place.call(journal::DIFF, &request)?)
    };
    let [first, second] = [parts.first(), parts.get(1)];
    let diff = ask(first, !printer.json || second.is_some())?;
    let other = second.map(|second| ask(Some(second), true)).transpose()?;
    let patches = match &other {
        Some(other) => compare(&diff, other),
        None => diff.files.iter().map(FilePatch::of).collect(),
    };
    // Git takes the paths of such a patch from the top of the repository.
    let root = Path::new(&place.root);
    let prefix = enclosing_repository(root)
        .and_then(|top| root.strip_prefix(top).map(PathBuf::from).ok())
        .unwrap_or_default();
    let layout = Layout { prefix: &prefix, context: args.unified };
    if printer.json {
        let compared =
            patches.iter().map(|patch| json!({ "path": patch.path(), "patch": patch.text(layout) }));
        let answer = if other.is_some() { json!({ "files": Vec::from_iter(compared) }) } else { json!(diff) };
        return Ok(printer.print(&answer, |_| Ok(()))?);
    }
    if patches.is_empty() {
        anstream::eprintln!(
            "{}",
            if other.is_some() { "Both come to the same." } else { "That comes to no change." }
        );
    } else if args.stat {
        printer.page(&(), |out| write_stat(out, &patches))?;
    } else if io::stdout().is_terminal() {
        printer.page(&(), |out| patches.iter().try_for_each(|patch| patch.show(out, layout)))?;
    } else {
        write_for_git(&patches, layout)?;
    }
    Ok(())
}

fn write_for_git(patches: &[FilePatch], layout: Layout) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    for patch in patches {
        if let Some(why) = patch.why_not_in_bytes() {
            anstream::eprintln!("The patch lacks {}: {why}.", neutral(patch.path()));
        }
        if patch.is_overtaken() {
            anstream::eprintln!(
                "Some of {} has changed since, so git may refuse the patch.",
                neutral(patch.path())
            );
        }
        out.write_all(&patch.bytes(layout))?;
    }
    out.flush()
}

/// As with git, a word is a path if there is such a file, and all words after a path are paths.
fn runs_and_paths(place: &Place, args: &Diff) -> Result<(Vec<RunPart>, Vec<PathBuf>)> {
    let Diff { run, rest, subject, since, .. } = args;
    let mut parts = Vec::new();
    let mut paths = Vec::new();
    for word in run.iter().chain(rest) {
        let is_a_file = Path::new(word).symlink_metadata().is_ok() && args.paths.is_empty();
        if since.is_some() || !paths.is_empty() || parts.len() == 2 || is_a_file && !parts.is_empty() {
            paths.push(word.into());
            continue;
        }
        match part_named(word, subject.last, |name| place.run(name)) {
            Ok(part) if !is_a_file || part.details.run.title == *word => parts.push(part),
            Ok(_) => paths.push(word.into()),
            // The run may have deleted the file.
            Err(error) if error.code == Code::NotFound && (is_a_file || !parts.is_empty()) => {
                let has_file = |part: &RunPart| {
                    part.details.files.iter().any(|file| file.path.contains(word.trim_matches(['.', '/'])))
                };
                ensure!(
                    is_a_file || parts.iter().any(has_file),
                    "{word:?} is neither a run nor a file of the run"
                );
                paths.push(word.into());
            }
            Err(error) => return Err(error.into()),
        }
    }
    if parts.is_empty() && since.is_none() && subject.change.is_empty() {
        parts.push(RunPart::of(place.run_to_review()?, subject.last));
    }
    paths.extend(args.paths.iter().chain(&subject.path).cloned());
    Ok((parts, paths))
}

/// From the files with the first run's work and without the second's, to those with the second's and without the first's.
fn compare<'a>(first: &'a NetDiff, second: &'a NetDiff) -> Vec<FilePatch<'a>> {
    let mut by_old_path: BTreeMap<&str, [Option<&NetFile>; 2]> = BTreeMap::new();
    for (at, diff) in [first, second].into_iter().enumerate() {
        for file in &diff.files {
            by_old_path.entry(file.from.as_ref().unwrap_or(&file.path)).or_default()[at] = Some(file);
        }
    }
    // In one folder, a file that both have changed has the work of both.
    let alone = |own: Option<&'a NetFile>, other: Option<&'a NetFile>| match (own, other) {
        (Some(own), Some(other)) if first.root != second.root || other.kind == ChangeKind::Created => {
            Side::after(own)
        }
        (_, Some(other)) => Side::before(other),
        (own, None) => own.and_then(Side::after),
    };
    let patches = by_old_path
        .into_values()
        .map(|[one, other]| FilePatch::between(alone(one, other), alone(other, one)));
    patches.filter(FilePatch::differs).collect()
}
