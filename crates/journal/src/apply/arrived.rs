//! Works out how much of a worktree counts as applied: what is in the workspace, or was changed there after it arrived.

use std::collections::HashMap;
use std::ops::Range;

use sidebench_error::Result;
use sidebench_store::{Arrival, Blob, Cause, ChangeId, FileState, Moment, Run};
use sidebench_text::{Edit, edits, in_style_of, split_lines};
use sidebench_workspace::Workspace;

use super::Copies;
use super::aftermath::{Aftermath, Stage, stays_applied};
use crate::history::version_of;

/// What a text has in place of a hunk's lines: each range of the applied text, with the lines that replace it.
type Difference = Vec<(Range<usize>, String)>;

/// For each file of the worktree that has been applied, the state in which the workspace has it.
pub(crate) fn applied_bases(
    main: Option<&Workspace>,
    worktree: &Workspace,
    run: &Run,
) -> Result<HashMap<String, Option<FileState>>> {
    let Some(main) = main else {
        return worktree.store().read(|db| db.bases(worktree.id(), Moment::Applied));
    };
    let aftermath = Aftermath::new(main, applied_paths(main, worktree, run)?);
    let mut bases = HashMap::new();
    for (arrival, at) in worktree.store().read(|db| db.arrivals(worktree.id()))? {
        let base = what_stays(Copies { main, worktree, run }, &aftermath, &arrival, at)?;
        bases.extend(base.map(|base| (arrival.path, base)));
    }
    Ok(bases)
}

/// The workspace's names for the files that have been applied.
pub(super) fn applied_paths(main: &Workspace, worktree: &Workspace, run: &Run) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for (Arrival { path, name, .. }, at) in worktree.store().read(|db| db.arrivals(worktree.id()))? {
        let name = name.map_or_else(|| name_today(main, run, &path), Ok)?;
        paths.extend([main.store().read(|db| db.whereabouts_since(main.id(), &name, at))?.0, name]);
    }
    Ok(paths)
}

/// What the workspace calls the file that had this name when the worktree was copied.
pub(crate) fn name_today(main: &Workspace, run: &Run, name: &str) -> Result<String> {
    let since = run.worktree.as_ref().map_or(ChangeId::ZERO, |worktree| worktree.start_change);
    main.store().read(|db| db.whereabouts_since(main.id(), name, since)).map(|(path, _)| path)
}

/// The applied state without what has been taken back, or `None` if nothing of it is left.
fn what_stays(
    copies: Copies,
    aftermath: &Aftermath,
    arrival: &Arrival,
    at: ChangeId,
) -> Result<Option<Option<FileState>>> {
    let Copies { main, worktree, run } = copies;
    let name = match &arrival.name {
        Some(name) => name.clone(),
        None if arrival.state.is_none() => arrival.path.clone(),
        None => name_today(main, run, &arrival.path)?,
    };
    let stages = aftermath.stages(&name, at)?;
    if !stages.iter().any(|stage| stage.is_taken_back) {
        return Ok(Some(arrival.state));
    }
    let start_at = |path: &str| worktree.store().read(|db| db.base(worktree.id(), Moment::Start, path));
    let mut start = start_at(&arrival.path)?;
    if start.is_some() != arrival.state.is_some() && !stays(&stages, arrival.state, |state| state.is_some()) {
        return Ok(None);
    }
    let Some(mut base) = arrival.state else { return Ok(Some(None)) };
    if start.is_none() {
        let names = worktree.store().read(|db| db.file_names(worktree.id(), &arrival.path, at))?;
        start = names.last().map(|first| start_at(&first.path)).transpose()?.flatten();
    }
    let applied = base;
    if let Some(start) = start
        && !stays(&stages, arrival.state, |state| state.map(|state| state.mode))
    {
        base.mode = start.mode;
    }
    match without_hunks_taken_back(copies, &name, start, applied, &stages)? {
        // Both sides made the file, and the settlement has been taken back.
        Some(_)
            if start.is_none()
                && stages[0].value != arrival.state
                && !stays(&stages, arrival.state, version_of) =>
        {
            return Ok(None);
        }
        Some(state) => base.version = state.version,
        None if stays(&stages, arrival.state, version_of) => {}
        None => return Ok(start.map(Some)),
    }
    Ok(Some(Some(base)))
}

fn stays<T: PartialEq>(
    stages: &[Stage<Option<FileState>>],
    arrived: Option<FileState>,
    aspect: impl Fn(Option<FileState>) -> T,
) -> bool {
    let seen =
        stages.iter().map(|stage| Stage { value: aspect(stage.value), is_taken_back: stage.is_taken_back });
    stays_applied(&aspect(arrived), &Vec::from_iter(seen))
}

/// Gives `None` unless every state is text that is stored.
fn without_hunks_taken_back(
    Copies { main, run, .. }: Copies,
    name: &str,
    start: Option<FileState>,
    applied: FileState,
    stages: &[Stage<Option<FileState>>],
) -> Result<Option<FileState>> {
    let store = main.store();
    let text_in = |state| store.read(|db| db.text_in_state(state));
    let (Some(start), Some((text, encoding))) =
        (text_in(start)?, store.read(|db| db.decoded_in_state(Some(applied)))?)
    else {
        return Ok(None);
    };
    let mut differences = Vec::new();
    for stage in stages {
        let Some(then) = text_in(stage.value)? else { return Ok(None) };
        differences.push(difference(&text, &then));
    }
    // A hunk may have gone back to what an earlier apply had made of it.
    let mut earlier = Vec::new();
    for change in store.read(|db| db.file_history(main.id(), name, ChangeId::MAX))? {
        if change.credit.cause == Cause::Apply && change.credit.author.run_id.as_ref() == Some(&run.id) {
            earlier.extend(text_in(change.after)?.map(|then| difference(&text, &then)));
        }
    }

    let (old_lines, lines) = (split_lines(&start), split_lines(&text));
    let mut result = String::new();
    let mut done = 0;
    for Edit { old, new } in edits(&old_lines, &lines) {
        let seen = differences
            .iter()
            .zip(stages)
            .map(|(all, stage)| Stage { value: part_at(all, &new), is_taken_back: stage.is_taken_back });
        let seen = Vec::from_iter(seen);
        if stays_applied(&vec![], &seen) {
            continue;
        }
        let is_within = |part: &Difference| {
            part.iter().all(|(range, _)| new.start <= range.start && range.end <= new.end)
        };
        let is_earlier = |part: &Difference| {
            !part.is_empty() && is_within(part) && earlier.iter().any(|all| part_at(all, &new) == *part)
        };
        let returned = seen.iter().rev().find(|stage| stage.is_taken_back).map(|stage| &stage.value);
        let replacements = returned.filter(|part| is_earlier(part) && **part != seen[0].value).cloned();
        for (range, replacement) in
            replacements.unwrap_or_else(|| vec![(new.clone(), old_lines[old].concat())])
        {
            result.extend([lines[done..range.start].concat(), replacement]);
            done = range.end;
        }
    }
    result += &lines[done..].concat();
    let Ok(bytes) = encoding.encode(&result) else { return Ok(None) };
    let blob = Blob::new(&bytes)?;
    if !store.read(|db| db.has_fresh_blob(blob.version))? {
        store.write(|db| db.put_blob(&blob))?;
    }
    Ok(Some(FileState { version: blob.version, ..applied }))
}

fn difference(applied: &str, other: &str) -> Difference {
    let other = in_style_of(other, applied);
    let lines = split_lines(&other);
    edits(&split_lines(applied), &lines)
        .into_iter()
        .map(|edit| (edit.old, lines[edit.new].concat()))
        .collect()
}

/// The part of a difference that concerns these lines, or this place if the hunk only deleted.
fn part_at(difference: &Difference, lines: &Range<usize>) -> Difference {
    let overlaps = |range: &Range<usize>| {
        if lines.is_empty() || range.is_empty() {
            range.start <= lines.end && lines.start <= range.end
        } else {
            range.start < lines.end && lines.start < range.end
        }
    };
    difference.iter().filter(|(range, _)| overlaps(range)).cloned().collect()
}
