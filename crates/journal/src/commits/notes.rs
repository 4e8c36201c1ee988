//! Writes who wrote a commit's lines into its note, and reads that back for blame.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{Author, AuthorKind, Certainty, ChangeId};
use sidebench_text::{decode, edits, in_style_of};
use sidebench_workspace::git::{CommittedFile, CommittedLine, Repository};
use sidebench_workspace::{Extent, Workspace};

use super::note_format::{NewNote, ReadNote};
use super::work::BLOBS_AT_ONCE;
use crate::weaving::FileJournal;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NotesRequest {
    /// Commits, or ranges such as `main..HEAD`. The default is HEAD.
    #[serde(default)]
    pub revisions: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct WrittenNotes {
    pub commits: Vec<NotedCommit>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct NotedCommit {
    pub sha: String,
    pub outcome: NoteOutcome,
}

/// `kept`: it has a note already, of another tool or of a journal that knew more. `unknown`: the journal knows the
/// author of none of its lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoteOutcome {
    Written,
    Kept,
    Unknown,
}

pub fn write_notes(
    workspace: &Workspace,
    repository: &Repository,
    request: &NotesRequest,
) -> Result<WrittenNotes> {
    workspace.recorder().catch_up(Extent::Workspace);
    let revisions = if request.revisions.is_empty() { &["HEAD".to_owned()][..] } else { &request.revisions };
    let existing = repository.note_ids()?;
    let mut commits = Vec::new();
    for sha in repository.commits_named(revisions)? {
        let outcome = note_unless_kept(workspace, repository, &sha, existing.get(&sha))?;
        commits.push(NotedCommit { sha, outcome });
    }
    Ok(WrittenNotes { commits })
}

/// For a commit that has just been made. A hook may have given it a note already.
pub(super) fn note_commit(workspace: &Workspace, repository: &Repository, sha: &str) -> Result<()> {
    note_unless_kept(workspace, repository, sha, repository.note_ids()?.get(sha)).map(drop)
}

/// `existing` is the blob of the commit's note.
fn note_unless_kept(
    workspace: &Workspace,
    repository: &Repository,
    sha: &str,
    existing: Option<&String>,
) -> Result<NoteOutcome> {
    if existing.is_some_and(|blob| !read_note(repository, blob).is_ours) {
        return Ok(NoteOutcome::Kept);
    }
    let human = repository.author_of(sha)?;
    let mut note = NewNote::default();
    let mut keys = HashMap::new();
    let files = repository.files_of(sha)?;
    for (file, blobs) in files.chunks(BLOBS_AT_ONCE).flat_map(|some| with_blobs(repository, some)) {
        for (line, author) in added_lines(workspace, file, &blobs)? {
            if !keys.contains_key(&author.invocation_id) {
                keys.insert(author.invocation_id.clone(), key_of(workspace, &mut note, &author, &human)?);
            }
            note.add_line(&file.from_top, keys[&author.invocation_id].clone(), line);
        }
    }
    if note.is_empty() {
        return Ok(if existing.is_some() { NoteOutcome::Kept } else { NoteOutcome::Unknown });
    }
    repository.set_note(sha, &note.text(sha)).map(|()| NoteOutcome::Written)
}

/// A run's title comes from its prompt, and so stays out of the note.
fn key_of(workspace: &Workspace, note: &mut NewNote, author: &Author, human: &str) -> Result<String> {
    let Some((run_id, invocation_id)) = author.run_id.as_ref().zip(author.invocation_id.as_ref()) else {
        return Ok(note.human(human));
    };
    let session_id = workspace.store().read(|db| db.run(run_id))?.and_then(|run| run.session_id);
    Ok(note.session(&author.name, session_id.as_deref().unwrap_or(run_id.as_str()), invocation_id.as_str()))
}

/// Each file with its bytes after the commit, and before it if it had any.
fn with_blobs<'a>(
    repository: &Repository,
    files: &'a [CommittedFile],
) -> Vec<(&'a CommittedFile, Vec<Option<Vec<u8>>>)> {
    let ids_of = |file: &'a CommittedFile| [&file.after].into_iter().chain(&file.before);
    let mut blobs = repository.blobs(&Vec::from_iter(files.iter().flat_map(ids_of).cloned())).into_iter();
    files.iter().map(|file| (file, blobs.by_ref().take(ids_of(file).count()).collect())).collect()
}

/// The numbers of the lines that a commit added to a file, where a person or a run is known to have written them.
fn added_lines(
    workspace: &Workspace,
    file: &CommittedFile,
    blobs: &[Option<Vec<u8>>],
) -> Result<Vec<(usize, Author)>> {
    let store = workspace.store();
    let names = store.read(|db| db.file_names(workspace.id(), &file.path, ChangeId::MAX))?;
    FileJournal { store, workspace: workspace.id(), names: &names }.with_weave(|woven| {
        let Some(woven) = woven else { return Ok(vec![]) };
        let mut texts = blobs.iter().map(|bytes| decode(bytes.as_deref()?).ok().map(|(text, _)| text));
        let (Some(after), before) = (texts.next().flatten(), texts.next().flatten().unwrap_or_default())
        else {
            return Ok(vec![]);
        };
        let authors = woven.weave.authors_of(&in_style_of(&after, &woven.weave.text()));
        let mut lines = Vec::new();
        for line in edits(&Vec::from_iter(before.lines()), &Vec::from_iter(after.lines()))
            .into_iter()
            .flat_map(|edit| edit.new)
        {
            let by = authors.get(line).copied().flatten().and_then(|id| woven.authors.get(&ChangeId(id)));
            // A note cannot say that it is in doubt.
            let by = by.filter(|by| {
                by.certainty == Certainty::Exact
                    && matches!(by.author.kind, AuthorKind::Person | AuthorKind::Run)
            });
            lines.extend(by.map(|by| (line + 1, by.author.clone())));
        }
        Ok(lines)
    })
}

fn read_note(repository: &Repository, blob: &String) -> ReadNote {
    let bytes = repository.blobs(std::slice::from_ref(blob)).pop().flatten().unwrap_or_default();
    ReadNote::parse(&String::from_utf8_lossy(&bytes))
}

/// Says which agent wrote each line, where its commit's note does.
pub(crate) fn add_agents<'a>(
    repository: &Repository,
    lines: impl Iterator<Item = &'a mut CommittedLine>,
) -> Result<()> {
    let ids = repository.note_ids()?;
    let mut notes = HashMap::new();
    for line in lines {
        if let Some(blob) = ids.get(&line.commit.sha) {
            let note = notes.entry(blob).or_insert_with(|| read_note(repository, blob));
            line.commit.agent = note.agent_at(&line.path, line.line).map(str::to_owned);
        }
    }
    Ok(())
}
