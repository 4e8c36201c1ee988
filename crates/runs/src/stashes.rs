//! Notices when a run in a worktree takes an entry off the stash, which it shares with the person, and puts it back.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{AttentionCause, AttentionKind, ChangeId, PATHS_LISTED, Run, StashEntry, Token};
use sidebench_workspace::{Extent, Workspace};

use crate::{Runs, attention};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RestoreStashRequest {
    /// A `stash_taken` item.
    pub item_id: String,
}

/// Follows the stash through one invocation.
pub(crate) struct StashWatch {
    main: Arc<Workspace>,
    worktree: Arc<Workspace>,
    run: Run,
    /// Newest first, each with whether the run made it.
    entries: Vec<(StashEntry, bool)>,
    /// The newest change before the last look but one. A pop writes its files a moment before it drops its entry.
    since: [ChangeId; 2],
    /// How many of the run's traced processes are changing the stash.
    traced_changes: usize,
}

impl StashWatch {
    pub(crate) fn start(main: Arc<Workspace>, worktree: Arc<Workspace>, run: Run) -> Result<Self> {
        let newest = main.store().read(|db| db.newest_change_id())?;
        let entries = main.git().stash_entries()?.into_iter().map(|entry| (entry, false)).collect();
        Ok(Self { main, worktree, run, entries, since: [newest; 2], traced_changes: 0 })
    }

    /// What happens to the stash between these two calls is the run's doing.
    pub(crate) fn before_traced_change(&mut self) {
        self.look(false);
        self.traced_changes += 1;
    }

    pub(crate) fn after_traced_change(&mut self) {
        self.look(false);
        self.traced_changes = self.traced_changes.saturating_sub(1);
    }

    /// Raises an item for each entry that has gone since the last look, if the run took it. The person may have done so
    /// too, so without a tracer that takes a sign: the entry's files have changed in the worktree, or the run
    /// `has_named_stash` in a command.
    pub(crate) fn look(&mut self, has_named_stash: bool) {
        if let Err(error) = self.compare(has_named_stash) {
            tracing::warn!("the stash could not be checked for run {}: {error}", self.run.id);
        }
    }

    fn compare(&mut self, has_named_stash: bool) -> Result<()> {
        let Self { main, worktree, run, .. } = &*self;
        let newest = main.store().read(|db| db.newest_change_id())?;
        let now = main.git().stash_entries()?;
        let is_traced = self.traced_changes > 0;
        for (entry, _) in self.entries.iter().filter(|(entry, is_own)| !is_own && !now.contains(entry)) {
            let paths = main.git().paths_in_stash(entry)?;
            if is_traced
                || !self.have_changed(main, &paths)?
                    && (has_named_stash || self.have_changed(worktree, &paths)?)
            {
                raise(main, run, entry, paths)?;
            }
        }
        let mut entries = Vec::new();
        for entry in now {
            let known = self.entries.iter().find(|(known, _)| *known == entry).map(|(_, is_own)| *is_own);
            // Two work trees can both be on no branch.
            let may_be_mine = || !is_traced && !has_named_stash && was_made_in(main, &entry);
            let is_own = known.unwrap_or_else(|| was_made_in(worktree, &entry) && !may_be_mine());
            entries.push((entry, is_own));
        }
        (self.entries, self.since) = (entries, [self.since[1], newest]);
        Ok(())
    }

    fn have_changed(&self, workspace: &Workspace, paths: &[String]) -> Result<bool> {
        workspace.recorder().catch_up(Extent::Workspace);
        let ids = self.since[0].next()..ChangeId::MAX;
        for path in paths {
            if workspace.store().read(|db| db.changes_at(workspace.id(), path, ids.clone(), 1))?.is_empty() {
                return Ok(false);
            }
        }
        Ok(!paths.is_empty())
    }
}

/// Git's message names the branch, and no two work trees are on the same one.
fn was_made_in(worktree: &Workspace, entry: &StashEntry) -> bool {
    let branch = worktree.git().branch().filter(|name| name != "HEAD").unwrap_or("(no branch)".into());
    ["WIP on", "On"].iter().any(|start| entry.message.starts_with(&format!("{start} {branch}:")))
}

fn raise(main: &Workspace, run: &Run, entry: &StashEntry, mut paths: Vec<String>) -> Result<()> {
    main.git().hold_stash(entry)?;
    paths.truncate(PATHS_LISTED);
    let title = format!("{} took “{}” off your stash", run.name(), entry.message);
    let cause = AttentionCause::new(AttentionKind::StashTaken, title, Some(run.id.clone()));
    main.store().write(|db| {
        db.withdraw(main.id(), |other| other.stash.as_ref() == Some(entry))?;
        db.raise(main.id(), &AttentionCause { stash: Some(entry.clone()), paths, ..cause })
    })
}

impl Runs {
    pub fn restore_stash(
        &self,
        token: &Token,
        RestoreStashRequest { item_id }: &RestoreStashRequest,
    ) -> Result<StashEntry> {
        let item = self.store.read(|db| attention::find(db, token, item_id))?;
        let Some(entry) = item.cause.stash else {
            return Err(Error::invalid(
                format!("the item {item_id} is not about a stash"),
                "Name a stash_taken item.",
            )
            .for_people("Name an item that says a run took something off your stash."));
        };
        if token.confinement.is_some_and(|only| only != item.workspace) {
            let message = "this token is confined to the run's worktree";
            return Err(Error::new(Code::Forbidden, message, "Use one that is good for the workspace."));
        }
        self.workspace(item.workspace, &item.root)?.git().restore_stash(&entry)?;
        self.store.write(|db| db.withdraw_item(item_id)).map(|()| entry)
    }
}
