//! Who has how many uncommitted lines in which files.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{Author, OWNER, RunId};
use sidebench_workspace::git::Repository;
use sidebench_workspace::{Workspace, trust};

use super::hunks::{Hunks, hunks_of};
use super::work::{PartKind, all_work};
use crate::selection::Selection;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UncommittedRequest {
    /// Also say which hunks of this run's diff are uncommitted.
    pub run_id: Option<RunId>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Uncommitted {
    /// Those of the run that was named, of which a commit would take something.
    pub hunk_ids: Vec<String>,
    /// The person comes first, and then the runs.
    pub authors: Vec<AuthorsWork>,
}

/// What one commit with `run_id` or `mine` would be about.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AuthorsWork {
    /// The person also stands for `outside`, `ambiguous` and undos.
    pub author: Author,
    /// In path order.
    pub files: Vec<AuthorsFile>,
}

/// Both counts are 0 for work that is not lines, such as a move or a binary file.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AuthorsFile {
    pub path: String,
    /// Where HEAD has it, if this author has moved it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    pub added: usize,
    pub removed: usize,
}

pub fn uncommitted(
    workspace: &Workspace,
    repository: Repository,
    request: &UncommittedRequest,
) -> Result<Uncommitted> {
    let repository =
        &if trust::granted_at(workspace).is_some() { repository.running_filters() } else { repository };
    let mut authors: Vec<AuthorsWork> = Vec::new();
    let all = all_work(workspace, repository, repository.head()?.as_deref())?;
    for work in &all {
        for part in work.parts.iter().filter(|part| !part.is_empty()) {
            let at =
                authors.iter().position(|it| it.author.run_id == part.author.run_id).unwrap_or_else(|| {
                    let run = part
                        .author
                        .run_id
                        .as_ref()
                        .map(|_| Author { invocation_id: None, ..part.author.clone() });
                    authors.push(AuthorsWork {
                        author: run.unwrap_or_else(|| Author::person(OWNER)),
                        files: vec![],
                    });
                    authors.len() - 1
                });
            let files = &mut authors[at].files;
            let mut file = files.pop_if(|last| last.path == work.path).unwrap_or(AuthorsFile {
                path: work.path.clone(),
                from: None,
                added: 0,
                removed: 0,
            });
            if let PartKind::Lines { added, removed, .. } = part.kind {
                (file.added, file.removed) = (file.added + added, file.removed + removed);
            }
            if part.kind == PartKind::Move {
                file.from = work.head.as_ref().map(|(from, _)| from.clone());
            }
            files.push(file);
        }
    }
    authors.sort_by_key(|it| it.author.run_id.is_some());
    let mut hunk_ids = Vec::new();
    if let Some(run_id) = &request.run_id {
        let left = Hunks::of_parts(all.iter().flat_map(|work| &work.parts).filter(|part| !part.is_empty()));
        let hunks = hunks_of(workspace, &Selection { run_id: Some(run_id), ..Selection::default() })?;
        hunk_ids.extend(hunks.into_iter().filter(|(_, hunk)| hunk.overlaps(&left)).map(|(id, _)| id));
    }
    Ok(Uncommitted { hunk_ids, authors })
}
