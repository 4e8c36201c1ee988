//! The running daemon: its home, its shared state, and its life from start to stop.

mod canvas;
mod chores;
mod home;
mod login;
mod serve;

use std::sync::Arc;

pub(crate) use canvas::prompt_run;
pub(crate) use home::{DaemonInfo, Home};
pub(crate) use login::LoginCode;
pub(crate) use serve::{DEFAULT_COMPANION_PORT, DEFAULT_PORT, serve};
use sidebench_canvas::Canvases;
use sidebench_companion::{Companion, Surroundings};
use sidebench_error::{Code, Error, Result};
use sidebench_executors::{Executors, Host};
use sidebench_runs::{OwnTools, Runs};
use sidebench_search::Indexes;
use sidebench_store::{Store, Token};
use sidebench_workspace::{Backend, OpenWorkspaces, Workspace};
use tokio::sync::{Notify, watch};

use crate::http::Gates;

pub(crate) struct Daemon {
    pub(crate) store: Arc<Store>,
    pub(crate) workspaces: Arc<OpenWorkspaces>,
    pub(crate) indexes: Arc<Indexes>,
    pub(crate) runs: Arc<Runs>,
    pub(crate) executors: Arc<Executors>,
    pub(crate) gates: Arc<Gates>,
    pub(crate) canvases: Arc<Canvases>,
    pub(crate) companion: Companion,
    pub(crate) login_codes: login::LoginCodes,
    /// Changes at each commit. It only wakes the readers of the event log, which read the rows themselves.
    pub(crate) commits: watch::Receiver<()>,
    /// A schedule's next time may have changed.
    pub(crate) rescheduled: Notify,
    /// The companion stored or dropped an observation.
    pub(crate) observed: Notify,
    /// Credentials wait for an editor to claim them.
    pub(crate) handed_over: Notify,
    /// An editor has said which files it has not saved. That is not stored, so no commit tells of it.
    pub(crate) unsaved_reported: Notify,
    stopping: watch::Sender<bool>,
}

impl Daemon {
    fn new(store: Store, host: Host, surroundings: Surroundings) -> Result<Self> {
        let store = Arc::new(store);
        let (committed, commits) = watch::channel(());
        store.on_commit(move || committed.send_replace(()));
        let workspaces = Arc::new(OpenWorkspaces::resume(store.clone(), Backend::NATIVE)?);
        let indexes = Indexes::new(store.clone())?;
        for workspace in &workspaces.all() {
            indexes.of(workspace);
        }
        let mcp_url = format!("http://{}/mcp", host.api);
        let gates = Arc::new(Gates::new(store.clone(), host.api.port()));
        let editors = gates.clone();
        let own_ports = [Some(surroundings.api_port), surroundings.intake_port];
        let lent = sidebench_canvas::Host {
            program: host.program.clone(),
            user_home: surroundings.user_home.clone(),
            sdk: crate::assets::canvas_sdk,
            is_own_port: Box::new(move |port| own_ports.contains(&Some(port)) || editors.has_port(port)),
        };
        let canvases = Arc::new(Canvases::new(store.clone(), workspaces.clone(), lent)?);
        let executors = Executors::new(store.clone(), workspaces.clone(), host)?;
        let own_tools = OwnTools { url: mcp_url, kinds: crate::api::tool_kinds() };
        let runs = Runs::recover(store.clone(), workspaces.clone(), executors.clone(), own_tools)?;
        canvas::connect(&canvases, &runs);
        Ok(Self {
            indexes,
            runs,
            canvases,
            executors,
            gates,
            companion: Companion::open(store.clone(), surroundings)?,
            store,
            workspaces,
            login_codes: Default::default(),
            commits,
            rescheduled: Notify::new(),
            observed: Notify::new(),
            handed_over: Notify::new(),
            unsaved_reported: Notify::new(),
            stopping: watch::Sender::new(false),
        })
    }

    /// Opens a workspace, and starts to build its index.
    pub(crate) fn open_workspace(&self, root: &str) -> Result<Arc<Workspace>> {
        self.workspaces.open(root).inspect(|workspace| drop(self.indexes.of(workspace)))
    }

    pub(crate) fn authenticate(&self, secret: Option<&str>) -> Result<Token> {
        let hint = "Send Authorization: Bearer TOKEN. The owner's is in daemon.json; sidebench token create makes others.";
        let refuse = |why| {
            Error::new(Code::Unauthenticated, why, hint).for_people("Run `sidebench open` for a new link.")
        };
        let secret = secret.ok_or_else(|| refuse("the request has no token"))?;
        self.store
            .read(|db| db.token_by_secret(secret))?
            .ok_or_else(|| refuse("the token is unknown, or was revoked"))
    }

    pub(crate) fn stop(&self) {
        self.stopping.send_replace(true);
    }

    pub(crate) async fn stopped(&self) {
        // The sender lives in `self`, so waiting cannot fail.
        let _ = self.stopping.subscribe().wait_for(|stopping| *stopping).await;
    }
}
