//! Who is at work on which file, now.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{Access, AuthorKind, OWNER, RunId};
use sidebench_workspace::{Extent, Workspace};

use crate::attach::end_runs_without_process;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PresenceRequest {
    /// Only this file or folder.
    pub path: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Presence {
    /// Those that someone is writing come first. Each run has at most 1,000.
    pub files: Vec<FilePresence>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FilePresence {
    pub path: String,
    pub authors: Vec<PresentAuthor>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct PresentAuthor {
    pub kind: AuthorKind,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<RunId>,
    pub state: PresenceState,
}

/// A run that has not ended is `writing` each file that it has changed. The person is `reading` their tabs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PresenceState {
    Reading,
    Writing,
}

/// `caller` is left out, since a run knows what it is doing itself.
pub fn presence(
    workspace: &Workspace,
    caller: Option<&RunId>,
    request: &PresenceRequest,
) -> Result<Presence> {
    let store = workspace.store();
    end_runs_without_process(store)?;
    workspace.recorder().catch_up(Extent::Workspace);
    let beneath =
        request.path.as_deref().map(|path| workspace.recorded_path(path)).transpose()?.unwrap_or_default();
    let mut by_path: BTreeMap<String, Vec<PresentAuthor>> = BTreeMap::new();
    for tab in workspace.view()?.tabs.buffers {
        let person = PresentAuthor {
            kind: AuthorKind::Person,
            name: OWNER.into(),
            run_id: None,
            state: PresenceState::Reading,
        };
        by_path.entry(tab.path).or_default().push(person);
    }
    let live = store.read(|db| db.live_runs())?;
    for run in live.iter().filter(|run| run.work_workspace() == workspace.id() && Some(&run.id) != caller) {
        for file in store.read(|db| db.run_files(&run.id))? {
            let state = match file.access {
                Access::Read => PresenceState::Reading,
                Access::Write => PresenceState::Writing,
            };
            let author = PresentAuthor {
                kind: AuthorKind::Run,
                name: run.name().into(),
                run_id: Some(run.id.clone()),
                state,
            };
            by_path.entry(file.path).or_default().push(author);
        }
    }
    by_path.retain(|path, _| Path::new(path).starts_with(&beneath));
    let mut files = Vec::from_iter(by_path.into_iter().map(|(path, authors)| FilePresence { path, authors }));
    files.sort_by_key(|file| file.authors.iter().all(|author| author.state == PresenceState::Reading));
    Ok(Presence { files })
}
