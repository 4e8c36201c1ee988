//! `editor::git::…`

use sidebench_error::Result;
use sidebench_journal::{
    self as journal, CommitRequest, Committed, NotesRequest, Uncommitted, UncommittedRequest, WrittenNotes,
};
use sidebench_store::Scope::{Host, Launch, Read, Steer};
use sidebench_store::{Token, TokenKind};
use sidebench_workspace::git::{HunksRequest, ShowRequest};

use super::Nothing;
use crate::api::Effect::{Adds, Destroys, Reads};
use crate::api::context::InGit;
use crate::api::{Endpoint, Operation};

pub(crate) const COMMIT: Endpoint<CommitRequest, Committed> = Endpoint::new("editor::git::commit");
pub(crate) const UNCOMMITTED: Endpoint<UncommittedRequest, Uncommitted> =
    Endpoint::new("editor::git::uncommitted");
pub(crate) const NOTES: Endpoint<NotesRequest, WrittenNotes> = Endpoint::new("editor::git::notes");

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new("editor::git::status", Read, |git: InGit, _: Nothing| git.at.workspace.git().status(git.cwd.as_deref()))
            .about("Gives the branch, how far it is from its upstream, and each file that differs from HEAD.")
            .tool(Reads),
        Operation::new("editor::git::hunks", Read, |git: InGit, request: HunksRequest| git.repository_of(&request.path)?.hunks(&request))
            .about("Gives git's diff of one file: unstaged, staged, against HEAD or against the upstream.")
            .tool(Reads),
        Operation::new("editor::git::show", Read, |git: InGit, request: ShowRequest| git.repository_of(&request.path)?.show(&request))
            .about("Reads a file as it was at a commit.")
            .tool(Reads),
        Operation::new("editor::git::stage", Host, |git: InGit, request| git.repository()?.stage(&request))
            .about("Stages files, so that a commit with `stage_all: false` holds only those.")
            .tool(Adds),
        Operation::new("editor::git::unstage", Host, |git: InGit, request| git.repository()?.unstage(&request))
            .about("Unstages files. They stay as they are on disk.")
            .tool(Destroys),
        Operation::new(COMMIT, Host, commit)
            .about("Commits, with the person's hooks and signing. By default a run commits only its own lines, and others' stay uncommitted, also in the same file.")
            .also_for(steers).tool(Adds).listed_without(&["run_id", "invocation_id", "mine", "env"]),
        Operation::new(UNCOMMITTED, Read, |git: InGit, request| journal::uncommitted(&git.at.workspace, git.repository()?, &request))
            .about("Says who has how many uncommitted lines in which files.")
            .tool(Reads),
        Operation::new(NOTES, Host, |git: InGit, request| journal::write_notes(&git.at.workspace, &git.repository()?, &request))
            .about("Writes who wrote the lines of commits into their notes under refs/notes/ai, as far as the journal knows. Another tool's note is kept."),
        Operation::new("editor::git::sync", Host, |git: InGit, request| git.repository()?.sync(git.at.workspace.recorder(), &git.at.writer()?, request))
            .about("Fetches, pulls (fast-forward only) or pushes. If git refuses, `ok` is false and `summary` says why.")
            .tool(Destroys),
        Operation::new("editor::git::stash", Host, |git: InGit, request| git.repository()?.stash(git.at.workspace.recorder(), &git.at.writer()?, request))
            .about("Stashes all uncommitted changes to tracked files, the person's too, or pops the newest stash.")
            .tool(Destroys),
        Operation::new("editor::git::undo-commit", Host, |git: InGit, request| git.repository()?.undo_commit(&request))
            .about("Takes back the last commit. Its changes stay staged, and no file is touched.")
            .tool(Destroys),
    ]
}

/// Such a token can allow any command of an agent's, so running the hooks gives it nothing new.
fn steers(token: &Token) -> bool {
    token.kind == TokenKind::Person && token.scopes.contains(&Steer)
}

fn commit(git: InGit, request: CommitRequest) -> Result<Committed> {
    if request.run_id.is_none() {
        git.at.call.require(Host, "committing anything but one run's work")?;
    }
    // An environment can name any program to run.
    if request.env.is_some() {
        git.at.call.require(Launch, "setting env")?;
    }
    let repository = git.repository()?.running_filters().in_environment(request.env.as_ref());
    journal::commit(&git.at.workspace, &repository, &git.at.writer()?.author, &request)
}
