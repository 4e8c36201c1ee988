//! What a handler is given beside its request: the caller, and the workspace that it means.

use std::sync::{Arc, Weak};

use sidebench_error::{Code, Error, Result};
use sidebench_store::{Run, RunId, Scope, Token, TokenKind, WorkspaceId};
use sidebench_workspace::git::Repository;
use sidebench_workspace::{Extent, Urgency, Viewer, Workspace, Writer, not_open};

use crate::daemon::Daemon;

const ROOT: (&str, &str) =
    ("root", "The workspace's absolute path. It can be left out when only one can be meant.");
const CWD: (&str, &str) = ("cwd", "A folder of the workspace, to choose a repository that is nested in it.");

/// The first argument of a handler.
pub(super) trait Context: Sized {
    /// The optional text fields that it takes from the request, with their descriptions.
    const FIELDS: &[(&str, &str)];

    /// Whether the command line should fill in `root` from the current folder.
    const NEEDS_ROOT: bool = !Self::FIELDS.is_empty();

    /// `fields` holds the values of [`Self::FIELDS`], in order.
    fn new(call: Call, fields: Vec<Option<String>>) -> Result<Self>;

    /// The one workspace that the call is about.
    fn subject(&self) -> Option<Arc<Workspace>> {
        None
    }
}

/// One call by an authenticated caller.
#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) daemon: Arc<Daemon>,
    pub(crate) token: Token,
    /// Which of its run's subagents is calling, if one is.
    pub(crate) subagent: Option<String>,
    /// The most file text that its surface can carry in one answer.
    pub(crate) max_bytes: Option<usize>,
    /// The value behind this is dropped with the request's future, when the caller hangs up.
    pub(crate) waiter: Weak<()>,
}

pub(super) struct InWorkspace {
    pub(super) call: Call,
    pub(super) workspace: Arc<Workspace>,
}

pub(super) struct InGit {
    pub(super) at: InWorkspace,
    pub(super) cwd: Option<String>,
}

impl Call {
    /// The caller has hung up, or its token has gone, as a run's does when that is cancelled.
    pub(super) fn is_cancelled(&self) -> bool {
        self.waiter.strong_count() == 0
            || self.daemon.store.read(|db| db.token(&self.token.id)).is_ok_and(|it| it.is_none())
    }

    pub(crate) fn require(&self, scope: Scope, purpose: &str) -> Result<()> {
        if self.token.scopes.contains(&scope) {
            return Ok(());
        }
        Err(Error::new(
            Code::Forbidden,
            format!("{purpose} needs the {scope} scope, which this token lacks"),
            "Ask the person to do it, or to make a token with that scope: sidebench token create.",
        ))
    }

    /// Refuses a confined token. `deed` completes the message "… cannot".
    pub(super) fn require_unconfined(&self, deed: &str) -> Result<()> {
        if self.token.confinement.is_none() {
            return Ok(());
        }
        let message = format!("a token that is confined to one workspace cannot {deed}");
        Err(Error::new(Code::Forbidden, message, "Do it as the owner, with the sidebench command."))
    }

    /// The open workspaces that the token may know of.
    pub(super) fn workspaces(&self) -> Vec<Arc<Workspace>> {
        let open = &self.daemon.workspaces;
        self.token.confinement.map_or_else(|| open.all(), |only| Vec::from_iter(open.by_id(only)))
    }

    /// A write to a remote run's worktree starts from the far side's files, and is there when this returns.
    pub(super) fn writing_to<T>(
        &self,
        workspace: Option<&Workspace>,
        write: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Some(worktree) = workspace.filter(|workspace| workspace.origin().is_some()) else {
            return write();
        };
        self.daemon.executors.reach(worktree)?;
        let before = self.daemon.store.read(|db| db.newest_change_id())?;
        write()
            .and_then(|written| worktree.recorder().mirror().confirm_changes_after(before).map(|()| written))
    }

    /// The open workspace at or around `root`, or the caller's default one.
    pub(crate) fn workspace(&self, root: Option<&str>) -> Result<Arc<Workspace>> {
        let open = &self.daemon.workspaces;
        let named = root.map(|root| open.containing(root)).transpose()?.flatten();
        let is_far_root = |root: &str| {
            self.workspaces()
                .iter()
                .any(|own| own.recorder().mirror().far_root().is_some_and(|far| far == *root))
        };
        match (&self.token.root, root) {
            (Some(own), Some(_))
                if let Some(worktree) = named.as_ref().filter(|named| named.main_root() == own) =>
            {
                Ok(worktree.clone())
            }
            (Some(own), Some(root))
                if root != own
                    && named.as_ref().is_none_or(|named| named.root() != own)
                    && !is_far_root(root) =>
            {
                Err(Error::new(
                    Code::Forbidden,
                    format!("this token is confined to {own}"),
                    "Leave root out.",
                )
                .for_people("Work in that folder."))
            }
            (Some(own), _) => self.workspaces().pop().ok_or_else(|| not_open(own)),
            (None, Some(root)) => named.ok_or_else(|| not_open(root)),
            (None, None) => {
                match (self.token.active_workspace.and_then(|id| open.by_id(id)), open.all().as_slice()) {
                    (Some(active), _) => Ok(active),
                    (None, [only]) => Ok(only.clone()),
                    (None, []) => Err(Error::new(
                        Code::RootRequired,
                        "no workspace is open",
                        "Run sidebench open in a folder.",
                    )),
                    (None, all) => {
                        let roots: Vec<&str> = all.iter().map(|workspace| workspace.root()).collect();
                        let hint = format!("Set root to one of: {}", roots.join(", "));
                        Err(Error::new(Code::RootRequired, "several workspaces are open", hint)
                            .for_people("Run the command in the folder of one of them."))
                    }
                }
            }
        }
    }
}

impl InWorkspace {
    pub(super) fn viewer(&self) -> Viewer {
        let Token { id, run_id, kind, .. } = &self.call.token;
        Viewer {
            id: run_id.as_ref().map_or(id.clone(), ToString::to_string),
            subagent: self.call.subagent.clone(),
            is_agent: *kind == TokenKind::Agent,
            max_bytes: self.call.max_bytes,
        }
    }

    /// The run of an agent's token, if it has one yet.
    pub(super) fn own_run(&self) -> Result<Option<RunId>> {
        let token = &self.call.token;
        if token.kind == TokenKind::Person || token.run_id.is_some() {
            return Ok(token.run_id.clone());
        }
        let live = self.call.daemon.store.read(|db| db.live_runs())?;
        let is_own = |run: &Run| (&run.token_id, run.workspace) == (&token.id, self.workspace.id());
        Ok(live.into_iter().find(is_own).map(|run| run.id))
    }

    pub(super) fn writer(&self) -> Result<Writer> {
        let author = sidebench_runs::author(&self.call.daemon.store, &self.call.token, self.workspace.id())?;
        Ok(Writer { viewer: self.viewer(), author })
    }
}

impl InGit {
    pub(super) fn repository(&self) -> Result<Repository<'_>> {
        self.at.workspace.git().repository(self.cwd.as_deref())
    }

    pub(super) fn repository_of(&self, path: &str) -> Result<Repository<'_>> {
        self.at.workspace.git().repository_of(path, self.cwd.as_deref())
    }
}

/// For an operation that takes `root` as its siblings do, but needs no workspace.
pub(super) struct Anywhere(pub(super) Call);

/// For an operation about one workspace or, if `root` is left out, all that the token may know of.
pub(super) struct Across {
    pub(super) call: Call,
    pub(super) only: Option<Arc<Workspace>>,
}

impl Across {
    pub(super) fn filter(&self) -> Option<WorkspaceId> {
        self.only.as_ref().map(|workspace| workspace.id()).or(self.call.token.confinement)
    }

    pub(super) fn workspaces(&self) -> Vec<Arc<Workspace>> {
        self.only.clone().map_or_else(|| self.call.workspaces(), |only| vec![only])
    }

    /// Brings the attention queue up to date with the disk and the schedules.
    pub(super) fn update_attention(&self) -> Result<()> {
        self.call.daemon.runs.review_schedules()?;
        let workspaces = self.workspaces();
        for workspace in &workspaces {
            workspace.recorder().catch_up(Extent::Workspace);
        }
        let worktrees = self.call.daemon.workspaces.open_worktrees();
        // A failure in one workspace must not leave the others unchecked.
        let mut outcome = Ok(());
        for workspace in workspaces.iter().chain(&worktrees) {
            outcome = outcome.and(sidebench_journal::sweep(workspace));
        }
        outcome
    }
}

impl Context for Across {
    const FIELDS: &[(&str, &str)] =
        &[("root", "Only this workspace's. The default is all that the token may see.")];

    fn new(call: Call, mut fields: Vec<Option<String>>) -> Result<Self> {
        let only = fields.pop().flatten().map(|root| call.workspace(Some(&root))).transpose()?;
        Ok(Self { call, only })
    }
}

impl Context for Call {
    const FIELDS: &[(&str, &str)] = &[];

    fn new(call: Call, _: Vec<Option<String>>) -> Result<Self> {
        Ok(call)
    }
}

impl Context for Anywhere {
    const FIELDS: &[(&str, &str)] =
        &[("root", "Not needed. It is accepted so that a client can always send it.")];

    fn new(call: Call, mut fields: Vec<Option<String>>) -> Result<Self> {
        if let (Some(root), Some(_)) = (fields.pop().flatten(), call.token.confinement) {
            call.workspace(Some(&root))?;
        }
        Ok(Self(call))
    }
}

impl Context for InWorkspace {
    const FIELDS: &[(&str, &str)] = &[ROOT];

    fn new(call: Call, mut fields: Vec<Option<String>>) -> Result<Self> {
        let workspace = call.workspace(fields.pop().flatten().as_deref())?;
        // A remote run may ask about what it has only just written. The mirror logs its own failures.
        if call.token.run_id.is_some() {
            let _ = workspace.recorder().mirror().synchronise(Urgency::Now);
        }
        Ok(Self { workspace, call })
    }

    fn subject(&self) -> Option<Arc<Workspace>> {
        Some(self.workspace.clone())
    }
}

impl Context for InGit {
    const FIELDS: &[(&str, &str)] = &[ROOT, CWD];

    fn new(call: Call, mut fields: Vec<Option<String>>) -> Result<Self> {
        let cwd = fields.pop().flatten();
        Ok(Self { at: InWorkspace::new(call, fields)?, cwd })
    }

    fn subject(&self) -> Option<Arc<Workspace>> {
        self.at.subject()
    }
}
