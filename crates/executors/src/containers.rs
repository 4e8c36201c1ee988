//! Leaves no container running or lying about, also after the daemon was killed.

use std::sync::Arc;
use std::thread;

use sidebench_error::Result;
use sidebench_store::Run;

use crate::Executors;
use crate::check::CHECK_PREFIX;
use crate::remote::transport::Transport;
use crate::worktree::run_folder_of;

impl Executors {
    pub(crate) fn rest(&self, transport: &Transport) {
        match transport.rest() {
            Ok(()) => self.note_awake(transport, false),
            Err(error) => {
                tracing::warn!("the container of run {} could not be stopped: {error}", transport.run_id)
            }
        }
    }

    pub(crate) fn note_awake(&self, transport: &Transport, is_awake: bool) {
        if transport.owns_the_machine()
            && let Err(error) = run_folder_of(&self.store, &transport.run_id).set_awake(is_awake)
        {
            tracing::warn!("the state of run {}'s container could not be noted: {error}", transport.run_id);
        }
    }

    /// Stops the containers that a killed daemon left running. It does not wait, since an engine may be slow or away.
    pub(crate) fn stop_abandoned_containers(self: &Arc<Self>) -> Result<()> {
        for origin in self.store.read(|db| db.worktrees())?.into_iter().filter_map(|row| row.origin) {
            if !run_folder_of(&self.store, &origin.run_id).is_awake() {
                continue;
            }
            let Some(transport) = self.transport(&self.store.read(|db| db.stored_run(&origin.run_id))?)
            else {
                continue;
            };
            let executors = self.clone();
            thread::spawn(move || {
                let remote = executors.remote(&transport.run_id);
                let remote = remote.lock();
                if remote.link.is_none() {
                    executors.rest(&transport);
                }
            });
        }
        Ok(())
    }

    /// Removes this home's containers that nothing needs: a check's, and a discarded run's. It does not wait either.
    pub(crate) fn remove_abandoned_containers(self: &Arc<Self>) {
        for (name, settings) in self.store.settings().executors.clone() {
            let engine = Transport {
                name,
                settings,
                run_id: String::new().into(),
                home: self.store.home().into(),
                is_cancelled: Arc::default(),
            };
            if engine.has_own_container() {
                let executors = self.clone();
                thread::spawn(move || {
                    if let Err(error) = executors.remove_abandoned_on(&engine) {
                        tracing::debug!("the containers on {} could not be cleaned up: {error}", engine.name);
                    }
                });
            }
        }
    }

    fn remove_abandoned_on(&self, engine: &Transport) -> Result<()> {
        for run_id in engine.runs_with_containers()? {
            let run = self.store.read(|db| db.run(&run_id))?;
            if run.as_ref().map_or(run_id.as_str().starts_with(CHECK_PREFIX), Run::is_discarded) {
                // A check that is under way removes its own container before this gets the lock.
                drop(self.checking.write());
                Transport { run_id, ..engine.clone() }.destroy()?;
            }
        }
        Ok(())
    }
}
