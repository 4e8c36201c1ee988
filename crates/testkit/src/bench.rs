//! An open workspace with a store of its own, and the runs that work in it.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use sidebench_attribution::{CommandSpan, Evidence};
use sidebench_search::Indexes;
use sidebench_store::{Author, ChangeFilter, Clock, NewRun, Run, RunKind, RunStatus, Store, random_hex};
use sidebench_workspace::{Backend, Extent, OpenWorkspaces, Viewer, Writer};
use tempfile::TempDir;

use crate::{Caller, Calls, Scratch, committed, lay_out};

/// Used as a caller, it is the person, whose name is `owner`.
pub struct Bench {
    pub scratch: PathBuf,
    pub home: PathBuf,
    pub root: PathBuf,
    /// Takes effect at the next start.
    pub backend: Backend,
    open: Option<(OpenWorkspaces, Caller)>,
    _folder: TempDir,
}

impl Bench {
    /// Runs `setup` in a new folder with `sh`, and opens that.
    pub fn new(setup: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("sb").tempdir().unwrap();
        let scratch = folder.path().canonicalize().unwrap();
        let (home, root) = lay_out(&scratch);
        let mut bench = Self { scratch, home, root, backend: Backend::NATIVE, open: None, _folder: folder };
        bench.sh(setup);
        bench.start();
        bench
    }

    /// As `new`, with what `setup` made committed to a new repository.
    pub fn repository(setup: &str) -> Self {
        Self::new(&committed(setup))
    }

    pub fn start(&mut self) {
        let store = Arc::new(Store::open(&self.home, Clock::system()).unwrap());
        let workspaces = OpenWorkspaces::resume(store.clone(), self.backend).unwrap();
        let workspace = workspaces.open(self.root.to_str().unwrap()).unwrap();
        workspace.recorder().await_baseline();
        let viewer = Viewer { id: "owner".into(), subagent: None, is_agent: false, max_bytes: None };
        let writer = Writer { viewer, author: Author::person("owner") };
        let person = Caller { id: "owner".into(), workspace, indexes: Indexes::new(store).unwrap(), writer };
        self.open = Some((workspaces, person));
    }

    pub fn stop(&mut self) {
        if let Some((workspaces, _)) = self.open.take() {
            workspaces.shut_down();
        }
    }

    pub fn restart(&mut self) {
        self.stop();
        self.start();
    }

    /// Starts the run of an agent that calls operations.
    pub fn attach(&self, name: &str) -> Caller {
        let id = random_hex::<8>().unwrap();
        let new = NewRun {
            id: &id.clone().into(),
            workspace: self.workspace.id(),
            token_id: &id,
            kind: RunKind::Attached,
            title: name,
            idempotency_key: None,
        };
        let run = self.workspace.store().write(|db| {
            let run = db.add_run(&new)?;
            let invocation_id = db.add_invocation(&run.id, None, &[])?;
            let run = Run { invocation_id, status: RunStatus::Running, ended_at: None, ..run };
            db.save_run(&run)?;
            Ok(run)
        });
        let viewer = Viewer { id: id.clone(), subagent: None, is_agent: true, max_bytes: None };
        Caller { id, writer: Writer { viewer, author: run.unwrap().author() }, ..Caller::clone(self) }
    }

    pub fn detach(&self, run: &Caller) {
        let ended = self.workspace.store().write(|db| {
            db.save_run(&Run {
                status: RunStatus::Completed,
                ended_at: Some(db.now),
                ..db.stored_run(&run.id.clone().into())?
            })
        });
        ended.unwrap();
    }

    /// Attaches a run, lets it work, and detaches it. Gives its id.
    pub fn run(&self, name: &str, work: impl FnOnce(&Caller)) -> String {
        let run = self.attach(name);
        work(&run);
        self.detach(&run);
        run.id
    }

    /// Runs a script as the run `sh`, and gives the run's id. No tracer runs here: what changes meanwhile is reported
    /// as a tracer would report it.
    pub fn exec(&self, script: &str) -> String {
        let recorder = self.workspace.recorder();
        let store = self.workspace.store();
        store.reload_settings();
        recorder.catch_up(Extent::Workspace);
        let after = Some(store.read(|db| db.newest_change_id()).unwrap());
        let run_id = self.run("sh", |run| {
            let author = run.author();
            let _command =
                recorder.activity().command_started(CommandSpan::throughout(author.clone()), store.now());
            recorder.protect_from(&author, "");
            let began = store.now();
            self.sh(script);
            recorder.catch_up(Extent::Workspace);
            recorder.record_destroyed_by(&author, "", began).unwrap();
            let evidence = Evidence::TracedCall { author, is_git: false };
            let reported = store.write(|db| {
                for change in
                    db.changes(self.workspace.id(), &ChangeFilter { after, ..Default::default() }, u32::MAX)?
                {
                    db.add_evidence(&change, true, &evidence)?;
                }
                Ok(())
            });
            reported.unwrap();
        });
        recorder.record_destroyed().unwrap();
        run_id
    }

    /// Every change so far, oldest first.
    pub fn history(&self) -> Vec<Value> {
        let log = self.call("journal::log", json!({ "all": true, "limit": 1000 }));
        log["changes"].as_array().unwrap().iter().rev().cloned().collect()
    }

    /// The attention items, once the new changes have been checked for dropped lines.
    pub fn attention(&self) -> Value {
        self.workspace.recorder().catch_up(Extent::Workspace);
        sidebench_journal::sweep(&self.workspace).unwrap();
        json!(self.workspace.store().read(|db| db.attention_queue(None)).unwrap())
    }
}

impl Scratch for Bench {
    fn scratch(&self) -> &Path {
        &self.scratch
    }

    fn home(&self) -> &Path {
        &self.home
    }

    fn root(&self) -> &Path {
        &self.root
    }
}

impl Deref for Bench {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.open.as_ref().unwrap().1
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        self.stop();
    }
}
