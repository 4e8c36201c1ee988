//! Who is at work on which file, now.

mod notices;
mod unsaved;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{Access, AuthorKind, Event, OWNER, PathList, Run, RunId, WorkspaceId};
use sidebench_workspace::{Extent, Workspace};

pub(crate) use self::notices::ToldOfOthers;
pub use self::unsaved::{UNSAVED_RENEWAL, UnsavedFiles, UnsavedRequest};
use crate::Runs;
use crate::attach::end_runs_without_process;

const FILES_ANNOUNCED: usize = 100;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PresenceRequest {
    /// Only this file or folder.
    pub path: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Presence {
    /// Those that are only being read come last. Each run has at most 1,000.
    pub files: Vec<FilePresence>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FilePresence {
    pub path: String,
    pub authors: Vec<PresentAuthor>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PresentAuthor {
    pub kind: AuthorKind,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<RunId>,
    pub state: PresenceState,
}

/// A run that has not ended is `writing` each file that it has changed. The person is `reading` their tabs, and has
/// `unsaved` text where an editor says so.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PresenceState {
    Reading,
    Writing,
    Unsaved,
}

/// Someone came to a file, left it, or does something else there now.
#[derive(Debug, Serialize, JsonSchema)]
pub struct PresenceUpdated {
    pub root: String,
    /// The first 100 files that differ, each with all who are there now, which may be nobody.
    pub files: Vec<FilePresence>,
    /// More files differ. `editor::presence` gives them all.
    pub truncated: bool,
}

impl Event for PresenceUpdated {
    const TYPE: &str = "editor::presence";
}

type AuthorsByPath = BTreeMap<String, Vec<PresentAuthor>>;
/// What the last events said of each workspace in which anybody is present.
pub(crate) type AnnouncedPresence = HashMap<WorkspaceId, AuthorsByPath>;

impl Runs {
    /// `caller` is left out, since a run knows what it is doing itself.
    pub fn presence(
        &self,
        workspace: &Workspace,
        caller: Option<&RunId>,
        request: &PresenceRequest,
    ) -> Result<Presence> {
        end_runs_without_process(&self.store)?;
        workspace.recorder().catch_up(Extent::Workspace);
        let beneath = request.path.as_deref().map(|path| workspace.recorded_path(path)).transpose()?;
        let mut by_path = self.authors_by_path(workspace, caller)?;
        by_path.retain(|path, _| beneath.as_ref().is_none_or(|folder| Path::new(path).starts_with(folder)));
        let mut files =
            Vec::from_iter(by_path.into_iter().map(|(path, authors)| FilePresence { path, authors }));
        files.sort_by_key(|file| file.authors.iter().all(|author| author.state == PresenceState::Reading));
        Ok(Presence { files })
    }

    /// Emits an event for each workspace whose presence has changed since the last call.
    pub fn announce_presence(&self) -> Result<()> {
        let mut announced = self.announced_presence.lock();
        let mut earlier = std::mem::take(&mut *announced);
        for workspace in self.open_workspaces() {
            let now = self.authors_by_path(&workspace, None)?;
            let mut files = differences(earlier.remove(&workspace.id()).unwrap_or_default(), &now);
            if !files.is_empty() {
                let truncated = files.len() > FILES_ANNOUNCED;
                files.truncate(FILES_ANNOUNCED);
                let event = PresenceUpdated { root: workspace.root().into(), files, truncated };
                self.store.write(|db| db.emit(Some(workspace.id()), None, &event))?;
            }
            announced.insert(workspace.id(), now);
        }
        Ok(())
    }

    fn authors_by_path(&self, workspace: &Workspace, except: Option<&RunId>) -> Result<AuthorsByPath> {
        let person =
            |state| vec![PresentAuthor { kind: AuthorKind::Person, name: OWNER.into(), run_id: None, state }];
        let mut by_path = AuthorsByPath::new();
        for path in self.store.read(|db| db.listed(workspace.id(), PathList::Tabs, ""))? {
            by_path.insert(path, person(PresenceState::Reading));
        }
        for path in self.unsaved.paths(workspace) {
            by_path.insert(path, person(PresenceState::Unsaved));
        }
        for run in self.others_at_work(workspace, except)? {
            for file in self.store.read(|db| db.run_files(&run.id))? {
                let state = match file.access {
                    Access::Read => PresenceState::Reading,
                    Access::Write => PresenceState::Writing,
                };
                let run_id = Some(run.id.clone());
                let author = PresentAuthor { kind: AuthorKind::Run, name: run.name().into(), run_id, state };
                by_path.entry(file.path).or_default().push(author);
            }
        }
        Ok(by_path)
    }

    pub(crate) fn others_at_work(&self, workspace: &Workspace, except: Option<&RunId>) -> Result<Vec<Run>> {
        let mut live = self.store.read(|db| db.live_runs())?;
        live.retain(|run| run.work_workspace() == workspace.id() && Some(&run.id) != except);
        Ok(live)
    }
}

fn differences(mut before: AuthorsByPath, now: &AuthorsByPath) -> Vec<FilePresence> {
    let mut files = Vec::new();
    for (path, authors) in now {
        if before.remove(path).as_ref() != Some(authors) {
            files.push(FilePresence { path: path.clone(), authors: authors.clone() });
        }
    }
    files.extend(before.into_keys().map(|path| FilePresence { path, authors: vec![] }));
    files
}
