//! The review of a run in its worktree: all that an apply would bring, whoever changed it there.

use std::collections::HashSet;
use std::path::Path;

use sidebench_error::Result;
use sidebench_store::{Author, ChangeId, ChangeKind, Moment, Omitted};
use sidebench_text::{HunkState, Labels, unified_diff};
use sidebench_workspace::{Extent, is_secret};

use super::unapplied::Unapplied;
use super::{Copies, left_to_apply, merging};
use crate::diff::{FileForm, Landing, NetDiff, NetDiffRequest, NetFile, NetTexts, net_file};
use crate::selection::{Scope, Selection, entry_paths};

pub fn review(copies: Copies, request: &NetDiffRequest) -> Result<NetDiff> {
    let Copies { main, worktree, run } = copies;
    let left = left_to_apply(Some(main), worktree, run, Extent::Workspace)?;
    let waiting: HashSet<String> = left.paths().into_iter().collect();
    let paths = request.paths.as_deref();
    let selection =
        Selection { run_id: Some(&run.id), paths, scope: Scope::Everyone, ..Selection::default() };
    let settings = worktree.settings();
    let mut files = Vec::new();
    for touched in selection.files(worktree)? {
        let Some(mut file) = net_file(worktree, &touched, &settings, true)? else { continue };
        file.add_authors(&touched.own);
        file.landing = match touched.unwatched() {
            _ if waiting.contains(&file.path) => Some(Landing::ToApply),
            Some(_) => Some(Landing::Ignored),
            None => file.hunks.iter().any(|hunk| hunk.state != HunkState::Undone).then_some(Landing::Applied),
        };
        // Taking out what git had brought, as by aborting a merge, comes to nothing.
        let start = worktree.store().read(|db| db.base(worktree.id(), Moment::Start, &file.path))?;
        if file.landing != Some(Landing::Applied)
            || start != worktree.files().state_at(&file.path)?
            || file.from.is_some()
        {
            files.push(file);
        }
    }

    let paths = entry_paths(worktree, paths)?;
    let is_asked = |name: &str| {
        paths.as_ref().is_none_or(|paths| paths.iter().any(|path| Path::new(name).starts_with(path)))
    };
    let mut unexplained = Vec::new();
    for file in left.files {
        let reviewed = files.binary_search_by(|it| it.path.cmp(&file.path)).ok().map(|index| &files[index]);
        if (is_asked(&file.path) || is_asked(file.first_name())) && !explains(copies, reviewed, &file)? {
            unexplained.push(whole_change(copies, &file)?);
        }
    }
    let replaced: HashSet<String> = unexplained.iter().map(|file| file.path.clone()).collect();
    files.retain(|file| !replaced.contains(&file.path));
    files.extend(unexplained);
    files.sort_by(|a, b| a.path.cmp(&b.path));
    for file in files.iter_mut().filter(|_| !request.texts) {
        file.drop_texts();
    }
    Ok(NetDiff { root: worktree.root().into(), files })
}

/// Whether the file's hunks are all of its change. They lack what git brought, and what retention has dropped.
fn explains(Copies { worktree, .. }: Copies, reviewed: Option<&NetFile>, file: &Unapplied) -> Result<bool> {
    let Some(reviewed) = reviewed else { return Ok(false) };
    let Some(texts) = &reviewed.texts else { return Ok(true) };
    let first_name = reviewed.from.as_ref().unwrap_or(&file.path);
    let start = worktree.store().read(|db| db.base(worktree.id(), Moment::Start, first_name))?;
    let is = |state, text: &String| {
        merging::text(worktree, &file.path, state).map(|it| it.is_none_or(|it| it == *text))
    };
    let is_whole =
        (is(start, &texts.before)? || is(file.base, &texts.before)?) && is(file.now, &texts.after)?;
    Ok(is_whole && (texts.before != texts.after || reviewed.hunks.iter().any(|hunk| hunk.note.is_some())))
}

/// The file's change as one patch, without hunks.
fn whole_change(Copies { worktree, .. }: Copies, file: &Unapplied) -> Result<NetFile> {
    let Unapplied { path, from, base, now } = file;
    let settings = worktree.settings();
    let sides = merging::text(worktree, path, *base)?.zip(merging::text(worktree, path, *now)?);
    let texts = match sides {
        _ if is_secret(path) || is_secret(file.first_name()) => Err(Omitted::Secret),
        Some((before, after)) if before.len().max(after.len()) > settings.max_diff_bytes => {
            Err(Omitted::TooLarge)
        }
        Some((before, after)) => Ok(NetTexts { before, after }),
        None => Err(Omitted::Binary),
    };
    let labels = Labels { before: base.map(|_| file.first_name()), after: now.map(|_| path.as_str()) };
    let patch = texts
        .as_ref()
        .map(|it| unified_diff(&it.before, &it.after, labels, settings.diff_context_lines).text);
    let history = worktree.store().read(|db| db.file_history(worktree.id(), path, ChangeId::MAX))?;
    let mut whole = NetFile {
        path: path.clone(),
        from: from.clone(),
        kind: match (base, now) {
            (None, _) => ChangeKind::Created,
            (_, None) => ChangeKind::Deleted,
            _ if from.is_some() => ChangeKind::Moved,
            _ => ChangeKind::Modified,
        },
        patch: patch.unwrap_or_default(),
        truncated: matches!(texts, Err(Omitted::TooLarge)),
        omitted: texts.as_ref().err().copied(),
        kept: None,
        inferred: false,
        hunks: vec![],
        texts: texts.ok(),
        form_before: FileForm::of(worktree, *base)?,
        form_after: FileForm::of(worktree, *now)?,
        authors: vec![],
        landing: Some(Landing::ToApply),
    };
    whole.add_authors(&history);
    if history.iter().any(|change| !change.git_steps.is_empty()) && !whole.authors.contains(&Author::git()) {
        whole.authors.push(Author::git());
    }
    Ok(whole)
}
