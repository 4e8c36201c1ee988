//! `editor::git::…`

use sidebench_store::Scope::{Host, Read};
use sidebench_workspace::git::{HunksRequest, ShowRequest};

use super::Nothing;
use crate::api::Effect::{Adds, Destroys, Reads};
use crate::api::Operation;
use crate::api::context::InGit;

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
        Operation::new("editor::git::commit", Host, |git: InGit, request| git.repository()?.commit(&request))
            .about(
                "Commits, with the person's hooks and signing. By default it first stages everything, others' work \
                 too; to commit only your own files, stage them and set `stage_all: false`.",
            )
            .tool(Adds),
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
