//! The daemon's parts in this process, so that a test can set their clock.

use std::sync::Arc;

use sidebench_executors::{Executors, Host};
use sidebench_runs::Runs;
use sidebench_store::{Clock, NewToken, Scope, Store, Token, TokenKind};
use sidebench_workspace::{Backend, OpenWorkspaces};

use crate::bench::{BINARY, Bench};

pub(crate) struct InProcess {
    pub(crate) runs: Arc<Runs>,
    pub(crate) workspaces: Arc<OpenWorkspaces>,
    pub(crate) store: Arc<Store>,
}

impl InProcess {
    pub(crate) fn start(bench: &Bench, clock: Clock) -> Self {
        let store = Arc::new(Store::open(&bench.home, clock).unwrap());
        let workspaces = Arc::new(OpenWorkspaces::resume(store.clone(), Backend::NATIVE).unwrap());
        let host = Host { program: BINARY.into(), api: ([127, 0, 0, 1], 0).into() };
        let executors = Executors::new(store.clone(), workspaces.clone(), host).unwrap();
        let runs = Runs::recover(store.clone(), workspaces.clone(), executors, Default::default()).unwrap();
        Self { runs, workspaces, store }
    }

    /// With every scope.
    pub(crate) fn token(&self) -> Token {
        let new = NewToken {
            id: "t",
            name: "t",
            kind: TokenKind::Person,
            scopes: &Scope::ALL,
            confinement: None,
            run_id: None,
        };
        self.store.write(|db| db.issue_token(&new).and_then(|_| db.token("t"))).unwrap().unwrap()
    }
}

impl Drop for InProcess {
    fn drop(&mut self) {
        self.runs.shut_down();
        self.workspaces.shut_down();
    }
}
