//! Everyone's net change since a moment.

use sidebench_error::Result;
use sidebench_store::{ChangeKind, FileState, Omitted};
use sidebench_text::{Labels, decode, unified_diff};
use sidebench_workspace::files::PathState;
use sidebench_workspace::{Workspace, is_secret};

use super::Moment;
use super::files::{Past, PastFile, Then};
use crate::diff::{FileForm, NetFile, NetTexts};
use crate::earlier::Earlier;

pub(crate) fn net_change_since(
    workspace: &Workspace,
    moment: Moment,
    paths: Option<&[String]>,
    with_texts: bool,
) -> Result<Vec<NetFile>> {
    let past = Past::at(workspace, moment.require_known(workspace)?, paths)?;
    let mut files = Vec::new();
    for file in past.files(paths) {
        files.extend(compare(workspace, &past, &file)?);
    }
    for file in files.iter_mut().filter(|_| !with_texts) {
        file.drop_texts();
    }
    Ok(files)
}

fn compare(workspace: &Workspace, past: &Past, file: &PastFile) -> Result<Option<NetFile>> {
    let found = match file.unwatched {
        _ if file.is_displaced => PathState::Nothing,
        Some(is_folder) => workspace.files().peek_unwatched(&file.path, is_folder),
        None => workspace.files().peek(&file.path),
    };
    let (now, bytes) = match found {
        PathState::File { state, bytes, .. } => (Some(state), bytes),
        PathState::Nothing | PathState::Obstacle => (None, Some(vec![])),
    };
    let is_moved = now.is_some() && file.path != file.earlier_path;
    let kind = match (file.then, now) {
        (Then::Nothing, None) => return Ok(None),
        (Then::File(then), Some(now)) if then == now && !is_moved => return Ok(None),
        (Then::Nothing, Some(_)) => ChangeKind::Created,
        (_, None) => ChangeKind::Deleted,
        _ if is_moved => ChangeKind::Moved,
        _ => ChangeKind::Modified,
    };
    let path = if now.is_some() { &file.path } else { &file.earlier_path };
    let settings = workspace.settings();
    let mut texts = texts_of(workspace, past, file, now, bytes)?;
    let truncated =
        texts.as_ref().is_ok_and(|it| it.before.len().max(it.after.len()) > settings.max_diff_bytes);
    if truncated {
        texts = Err(Omitted::TooLarge);
    }
    let labels = Labels {
        before: (kind != ChangeKind::Created).then_some(&file.earlier_path),
        after: now.map(|_| path.as_str()),
    };
    let patch = texts
        .as_ref()
        .map(|it| unified_diff(&it.before, &it.after, labels, settings.diff_context_lines).text);
    let then = if let Then::File(then) = file.then { Some(then) } else { None };
    Ok(Some(NetFile {
        path: path.clone(),
        from: is_moved.then(|| file.earlier_path.clone()),
        kind,
        patch: patch.unwrap_or_default(),
        truncated,
        omitted: texts.as_ref().err().copied(),
        kept: then.and_then(|then| past.kept(then)),
        inferred: false,
        hunks: vec![],
        texts: texts.ok(),
        form_before: FileForm::of(workspace, then)?,
        form_after: FileForm::of(workspace, now)?,
        authors: vec![],
        landing: None,
    }))
}

fn texts_of(
    workspace: &Workspace,
    past: &Past,
    file: &PastFile,
    now: Option<FileState>,
    bytes: Option<Vec<u8>>,
) -> Result<Result<NetTexts, Omitted>> {
    let after = match (file.unwatched, bytes) {
        _ if is_secret(&file.path) || is_secret(&file.earlier_path) => return Ok(Err(Omitted::Secret)),
        (Some(true), _) if file.path.rsplit('/').next() == Some(".git") => {
            return Ok(Err(Omitted::Repository));
        }
        (Some(true), _) => return Ok(Err(Omitted::Folder)),
        (Some(false), _) => return Ok(Err(Omitted::Ignored)),
        (None, None) => return Ok(Err(Omitted::TooLarge)),
        (None, Some(bytes)) => bytes,
    };
    let before = match file.then {
        Then::Nothing => vec![],
        Then::File(then) if now.is_some_and(|now| now.version == then.version) => after.clone(),
        Then::File(then) => match past.content(workspace, &file.earlier_path, then)? {
            Some(Earlier::Stored(bytes)) => bytes,
            Some(_) => return Ok(Err(Omitted::TooLarge)),
            None => return Ok(Err(Omitted::Unavailable)),
        },
        Then::Unknown => return Ok(Err(Omitted::Unavailable)),
    };
    let text = |bytes: &[u8]| decode(bytes).map(|(text, _)| text.into_owned()).map_err(|_| Omitted::Binary);
    Ok(text(&before).and_then(|before| Ok(NetTexts { before, after: text(&after)? })))
}
