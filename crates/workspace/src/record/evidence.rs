//! What runs tell the recorder: whose shell commands are going, and which files to record without delay.

use std::sync::Arc;

use sidebench_error::Result;
use sidebench_store::{Attribution, Author, RunKind, Time, Version};
use sidebench_text::decode;

use super::is_secret;
use crate::Workspace;

/// While it lives, writes that nobody announced are inferred to be its author's.
pub struct RunningCommand {
    workspace: Arc<Workspace>,
    entry: (Author, Time),
}

/// While it lives, a run's edit tool has a file in hand.
pub struct RunningEdit {
    workspace: Arc<Workspace>,
    entry: (Author, String),
}

/// While any lives, the files named to [`Workspace::watch_closely`] are recorded as soon as they are closed.
pub struct Vigil(Arc<Workspace>);

impl Workspace {
    /// It began at `earliest` or later, so it did not create a file that is older.
    pub fn command_started(self: &Arc<Self>, author: Author, earliest: Time) -> RunningCommand {
        let entry = self.commands.lock().push_mut((author, earliest)).clone();
        RunningCommand { workspace: self.clone(), entry }
    }

    pub fn edit_started(self: &Arc<Self>, author: Author, path: &str) -> RunningEdit {
        let entry = self.edits.lock().push_mut((author, path.into())).clone();
        RunningEdit { workspace: self.clone(), entry }
    }

    pub fn is_edited_by_another(&self, path: &str, author: &Author) -> bool {
        self.edits.lock().iter().any(|(other, own)| own == path && !other.is_surely(author))
    }

    /// The stored version that a file had at `time`, which is only just past.
    pub fn version_at(&self, path: &str, time: Time) -> Result<Option<Version>> {
        let Some((now, _)) = self.stored_now(path)? else { return Ok(None) };
        // A change is recorded a little after it is made, so the file's own time decides whether it came later.
        if self.ledger()?.snapshot(path)?.is_none_or(|file| file.changed_at() <= time) {
            return Ok(Some(now));
        }
        let later = self.store.read(|db| db.first_change_since(self.id, path, time))?;
        Ok(later.map_or(Some(now), |change| change.before.map(|state| state.version)))
    }

    pub fn keep_vigil(self: &Arc<Self>) -> Vigil {
        self.watcher.count_vigil(1);
        Vigil(self.clone())
    }

    /// An agent may overwrite this file within the usual pause, and the bytes before that must not go unseen.
    pub fn watch_closely(&self, path: &str) {
        self.watcher.watch_closely(path);
    }

    /// Catches up on a file and stores what it holds. `None` unless it is text whose changes are kept.
    pub fn stored_now(&self, path: &str) -> Result<Option<(Version, String)>> {
        self.catch_up_on(path);
        let ledger = self.ledger()?;
        let Some(known) = ledger.known(path)?.filter(|_| !is_secret(path)) else { return Ok(None) };
        if known.git_object.is_some() && !self.watcher.is_being_written(path) {
            ledger.secure_all(&[(path, ledger.snapshot(path)?)])?;
        }
        let Some(version) = ledger.known(path)?.map(|known| known.state.version) else { return Ok(None) };
        let bytes = self.store.read(|db| db.blob(version))?;
        Ok(bytes.and_then(|bytes| Some((version, decode(&bytes).ok()?.0.into_owned()))))
    }

    /// Who has a command going, and since when. A traced run is never inferred.
    pub(super) fn running_commands(&self) -> Vec<(Author, Time)> {
        let mut runs = self.store.read(|db| db.live_runs()).unwrap_or_default();
        let traced: Vec<_> = runs.extract_if(.., |run| run.attribution == Attribution::Traced).collect();
        runs.retain(|run| {
            (run.kind, run.workspace) == (RunKind::Command, self.id)
                && run.process.is_some_and(|process| sidebench_process::is_alive(process.pid))
        });
        let mut commands = self.commands.lock().clone();
        commands.retain(|(author, _)| traced.iter().all(|run| author.run_id.as_ref() != Some(&run.id)));
        runs.iter().map(|run| (run.author(), run.created_at)).chain(commands).collect()
    }
}

impl Drop for RunningCommand {
    fn drop(&mut self) {
        remove_one(&mut self.workspace.commands.lock(), &self.entry);
    }
}

impl Drop for RunningEdit {
    fn drop(&mut self) {
        remove_one(&mut self.workspace.edits.lock(), &self.entry);
    }
}

fn remove_one<T: PartialEq>(all: &mut Vec<T>, one: &T) {
    if let Some(at) = all.iter().position(|each| each == one) {
        all.remove(at);
    }
}

impl Drop for Vigil {
    fn drop(&mut self) {
        self.0.watcher.count_vigil(-1);
    }
}
