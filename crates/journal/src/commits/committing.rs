//! `editor::git::commit`: of one author's work, of what is staged, or of everything.

use std::collections::{BTreeMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{Author, ChangeId, ChangeKind, InvocationId, RunId, Version};
use sidebench_text::{Labels, decode, unified_diff};
use sidebench_workspace::git::{Draft, MadeCommit, NewContent, NewFile, PartialCommit, Repository};
use sidebench_workspace::{Workspace, is_secret};

use super::choice::Choice;
use super::hunks::Hunks;
use super::notes::note_commit;
use super::work::{FileWork, all_work};
use crate::selection::{Selection, entry_paths, run_in};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CommitRequest {
    /// Only a `dry_run` needs none.
    pub message: Option<String>,
    /// `true` commits every change in the workspace, whoever made it, new files too. `false` commits what is staged.
    /// A person's default is `true`. A run's default is `mine`.
    pub stage_all: Option<bool>,
    /// Commit only this run's work.
    pub run_id: Option<RunId>,
    /// Narrows `run_id`.
    pub invocation_id: Option<InvocationId>,
    /// Commit only the caller's work. A person's includes that of `outside`.
    #[serde(default)]
    pub mine: bool,
    /// Only these files and folders.
    pub paths: Option<Vec<String>>,
    /// Only these hunks of the run's diff.
    pub hunk_ids: Option<Vec<String>>,
    /// Take along others' uncommitted lines that the work rests on, or that have since changed it.
    #[serde(default)]
    pub with_others: bool,
    /// Only give `files`.
    #[serde(default)]
    pub dry_run: bool,
    /// With `run_id` or `mine`: the environment of git and its hooks, in place of the daemon's. It needs the `launch` scope.
    pub env: Option<BTreeMap<String, String>>,
}

impl CommitRequest {
    fn message(&self) -> &str {
        self.message.as_deref().unwrap_or_default()
    }
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Committed {
    /// False if there was nothing to commit, and for a `dry_run`.
    pub committed: bool,
    pub sha: Option<String>,
    pub summary: String,
    /// What a commit of one author's work holds.
    pub files: Vec<CommittedPatch>,
    /// Such as a secret file that was left out.
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CommittedPatch {
    pub path: String,
    /// Where HEAD has a file that the commit moves.
    pub from: Option<String>,
    pub kind: ChangeKind,
    /// Against HEAD. It is empty for a file that is not text, or is over `max_diff_bytes`.
    pub patch: String,
}

pub fn commit(
    workspace: &Workspace,
    repository: &Repository,
    caller: &Author,
    request: &CommitRequest,
) -> Result<Committed> {
    let message = request.message();
    if message.contains('\0') || message.trim().is_empty() && !request.dry_run {
        return Err(Error::invalid(
            "the commit message is empty, or holds a NUL",
            "Say what the commit changes.",
        ));
    }
    let mut answer = Committed::default();
    let made = match choice_of(workspace, caller, request)? {
        Some(choice) => commit_choice(workspace, repository, &choice, request, &mut answer)?,
        None => {
            answer.summary = "Nothing is staged.".into();
            repository.commit_index(message, request.stage_all.unwrap_or(true))?
        }
    };
    let Some(MadeCommit { sha, summary }) = made else { return Ok(answer) };
    if workspace.settings().git_notes
        && let Err(error) = note_commit(workspace, repository, &sha)
    {
        answer.warnings.push(format!("The commit has no note of its authors: {}", error.message));
    }
    Ok(Committed { committed: true, sha: Some(sha), summary, ..answer })
}

/// `None` for a commit of the index.
fn choice_of<'a>(
    workspace: &Workspace,
    caller: &'a Author,
    request: &'a CommitRequest,
) -> Result<Option<Choice<'a>>> {
    let CommitRequest {
        stage_all, run_id, invocation_id, mine, paths, hunk_ids, with_others, dry_run, ..
    } = request;
    let unclear = |hint| {
        Err(Error::invalid("it is not clear what to commit", hint)
            .for_people("Name a run, or commit your own work."))
    };
    let run_id = match (run_id, mine, stage_all) {
        (Some(_), true, _) | (Some(_), _, Some(_)) | (_, true, Some(_)) => {
            return unclear("Send only one of run_id, mine and stage_all.");
        }
        (Some(id), ..) => Some(id),
        (None, _, None) if *mine || caller.run_id.is_some() => caller.run_id.as_ref(),
        _ if invocation_id.is_some() || paths.is_some() || hunk_ids.is_some() || *with_others || *dry_run => {
            return unclear("Say whose work is meant, with run_id or mine.");
        }
        _ => return Ok(None),
    };
    if caller.run_id.is_some() && caller.run_id.as_ref() != run_id {
        return Err(Error::new(
            Code::Forbidden,
            "a run cannot commit another run's work",
            "Leave run_id out.",
        )
        .for_people("Name no run."));
    }
    let selection = Selection { run_id, invocation_id: invocation_id.as_ref(), ..Selection::default() };
    let hunks = match (run_id, hunk_ids) {
        (None, _) if invocation_id.is_some() || hunk_ids.is_some() => {
            return unclear("invocation_id and hunk_ids go with a run.");
        }
        (_, Some(ids)) => Some(Hunks::named(workspace, &selection, ids)?),
        _ => None,
    };
    run_id.map(|id| workspace.store().read(|db| run_in(db, workspace, id))).transpose()?;
    let paths = entry_paths(workspace, paths.as_deref())?;
    Ok(Some(Choice {
        run_id,
        invocation_id: invocation_id.as_ref(),
        paths,
        hunks,
        with_others: *with_others,
        is_asked_by_a_person: caller.run_id.is_none(),
    }))
}

fn commit_choice(
    workspace: &Workspace,
    repository: &Repository,
    choice: &Choice,
    request: &CommitRequest,
    answer: &mut Committed,
) -> Result<Option<MadeCommit>> {
    repository.require_no_operation()?;
    let head = repository.head()?;
    let mut files = Vec::new();
    let mut with_others_work = HashSet::new();
    for work in all_work(workspace, repository, head.as_deref())? {
        let mut chosen = choice.parts_of(&work)?;
        if is_secret(&work.path) && work.mode.is_some() && !chosen.is_empty() {
            answer.warnings.push(format!("{} may hold a secret, and is left out.", work.path));
            chosen.clear();
        }
        if (0..work.parts.len()).any(|at| !chosen.contains(&at) && !work.parts[at].is_empty()) {
            with_others_work
                .extend(work.head.iter().map(|(path, _)| path.clone()).chain([work.path.clone()]));
        }
        if !chosen.is_empty() {
            let file = work.with_parts(&chosen)?;
            answer.files.push(describe(workspace, &work, &file));
            files.push(file);
        }
    }
    if let Some(run_id) = choice.run_id {
        warn_of_nested_work(workspace, repository, run_id, answer)?;
    }
    if request.dry_run && !files.is_empty() {
        return Ok(None);
    }
    let has_others_work = |path: &str| with_others_work.contains(path);
    let commit = PartialCommit {
        head: head.as_deref(),
        files: &files,
        message: request.message(),
        has_others_work: &has_others_work,
        is_own_draft: &|path, draft| {
            choice.with_others || choice.run_id.is_none_or(|id| has_written(workspace, id, path, draft))
        },
    };
    let made = if files.is_empty() { None } else { repository.commit_contents(&commit)? };
    if made.is_none() {
        (answer.files, answer.summary) = (vec![], "There is nothing of that to commit.".into());
    }
    Ok(made)
}

fn has_written(workspace: &Workspace, run_id: &RunId, path: &str, draft: Draft) -> bool {
    let mut own =
        workspace.store().read(|db| db.file_history(workspace.id(), path, ChangeId::MAX)).unwrap_or_default();
    own.retain(|change| change.credit.author.run_id.as_ref() == Some(run_id));
    match draft {
        Draft::Whole(bytes) => own.iter().any(|change| change.version == Some(Version::of(bytes))),
        Draft::Lines(lines) => {
            let patches = own.iter().flat_map(|change| change.summary.patch.lines());
            let written =
                HashSet::<&str>::from_iter(patches.filter_map(|line| line.strip_prefix('+')).map(str::trim));
            lines.lines().all(|line| line.trim().is_empty() || written.contains(line.trim()))
        }
    }
}

/// A run's files in a submodule or another repository of its own are not in the commit.
fn warn_of_nested_work(
    workspace: &Workspace,
    repository: &Repository,
    run_id: &RunId,
    answer: &mut Committed,
) -> Result<()> {
    let paths = workspace.store().read(|db| db.first_writes(run_id, workspace.id()))?;
    for folder in repository.nested_around(paths.iter().map(|(path, _)| path.as_str())) {
        answer.warnings.push(format!("{folder} is a repository of its own. To commit the run's work there, do this again in that folder."));
    }
    Ok(())
}

fn describe(workspace: &Workspace, work: &FileWork, file: &NewFile) -> CommittedPatch {
    let from = file.old.as_ref().map(|(path, _)| path.clone()).filter(|path| *path != file.path);
    let (kind, text) = match &file.content {
        NewContent::Removed => (ChangeKind::Deleted, Some("".into())),
        NewContent::Bytes { bytes, .. } => (ChangeKind::Modified, decode(bytes).ok().map(|(text, _)| text)),
        NewContent::Entry(_) | NewContent::OnDisk => (ChangeKind::Modified, None),
    };
    let kind = match (&file.old, &from) {
        (None, _) => ChangeKind::Created,
        (_, Some(_)) => ChangeKind::Moved,
        _ => kind,
    };
    let settings = workspace.settings();
    let labels = Labels {
        before: file.old.as_ref().map(|(path, _)| path.as_str()),
        after: (kind != ChangeKind::Deleted).then_some(&file.path),
    };
    let sides = work
        .old_text
        .as_ref()
        .zip(text)
        .filter(|((old, _), new)| old.len().max(new.len()) <= settings.max_diff_bytes);
    let patch =
        sides.map(|((old, _), new)| unified_diff(old, &new, labels, settings.diff_context_lines).text);
    CommittedPatch { path: file.path.clone(), from, kind, patch: patch.unwrap_or_default() }
}
