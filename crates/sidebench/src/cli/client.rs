//! Finds or starts the daemon, and calls it over HTTP.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_executors::SOCKET_VARIABLE;
use sidebench_workspace::git::enclosing_repository;
use ureq::RequestBuilder;
use ureq::unversioned::resolver::DefaultResolver;

use super::socket::Socket;
use super::starting;
use crate::api::operations::workspaces::{self, OpenWorkspace};
use crate::api::{Endpoint, Nothing, route_of};
use crate::command_origin::{ORIGIN_HEADER, encode_own_origin};
use crate::connect::HOOK_TIMEOUT_S;
use crate::daemon::{DaemonInfo, Home};

const HEALTH_TIMEOUT: Duration = Duration::from_secs(5);
/// For an agent or an editor, a daemon that does not answer this soon is down.
pub(super) const SHORT_HEALTH_TIMEOUT: Duration = Duration::from_secs(2);
/// A hook gives up before its agent does, which might take one that timed out for a denial.
pub(super) const AGENT_PATIENCE: Duration = Duration::from_secs(HOOK_TIMEOUT_S - 5);
pub(super) const POLL: Duration = Duration::from_millis(15);

pub(crate) struct Client {
    agent: ureq::Agent,
    pub(super) info: DaemonInfo,
    /// Used in place of the owner's token.
    token: Option<String>,
    /// Sent with the owner's token, which then counts as a run's if this process is in one.
    origin: Option<String>,
}

#[derive(Deserialize)]
struct Health {
    pid: u32,
}

#[derive(Deserialize)]
struct Failure {
    error: Error,
}

/// The canonical form of a folder that the user named.
pub(super) fn canonical(folder: &Path) -> Result<String> {
    let shown = folder.to_string_lossy();
    let real = fs::canonicalize(folder).about(&shown).map_err(|error| error.with_hint("Check the path."))?;
    real.into_os_string()
        .into_string()
        .map_err(|_| Error::invalid(format!("{shown} is not UTF-8"), "Rename the folder."))
}

/// A run's own token, so that an agent does not pass for the person.
pub(super) fn run_token() -> Option<String> {
    env::var("SIDEBENCH_TOKEN").ok().filter(|token| !token.is_empty())
}

/// Set inside a remote executor.
fn helper_socket() -> Option<PathBuf> {
    env::var_os(SOCKET_VARIABLE).filter(|path| !path.is_empty()).map(Into::into)
}

impl Client {
    /// The daemon of this home, if it is running.
    pub(crate) fn running(home: &Home) -> Option<Self> {
        Self::running_with(home, HEALTH_TIMEOUT, None)
    }

    /// As [`Self::running`], for an agent or an editor, which goes on without the daemon.
    pub(super) fn if_responsive(home: &Home) -> Option<Self> {
        Self::running_with(home, SHORT_HEALTH_TIMEOUT, Some(AGENT_PATIENCE))
    }

    /// As [`Self::running`], for a caller that must not be kept waiting.
    pub(super) fn running_with(
        home: &Home,
        health_timeout: Duration,
        call_timeout: Option<Duration>,
    ) -> Option<Self> {
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).max_redirects(0);
        let config = config.timeout_global(call_timeout).build();
        if let Some(socket) = helper_socket() {
            let agent = ureq::Agent::with_parts(config, Socket(socket), DefaultResolver::default());
            let url = "http://127.0.0.1".into();
            let version = crate::VERSION.into();
            let info = DaemonInfo { url, companion_url: None, token: String::new(), pid: 0, version };
            return Some(Self { agent, info, token: run_token(), origin: None });
        }
        let agent: ureq::Agent = config.into();
        let info = home.info()?;
        // After a crash, another program may have the port. It must not be sent a token.
        let health = agent
            .get(format!("{}/health", info.url))
            .config()
            .timeout_global(Some(health_timeout))
            .build()
            .call();
        let health: Health = serde_json::from_slice(&health.ok()?.body_mut().read_to_vec().ok()?).ok()?;
        (health.pid == info.pid).then(|| Self {
            agent,
            info,
            token: run_token(),
            origin: Some(encode_own_origin()),
        })
    }

    /// Starts the daemon if needed, or replaces an older one that is idle. A run does neither, since the daemon must
    /// not inherit its environment.
    pub(crate) fn connect(home: &Home) -> Result<Self> {
        let is_in_run = run_token().is_some();
        let started = match Self::running(home) {
            Some(old) if !is_in_run && starting::is_outdated(&old) && starting::is_idle(&old) => {
                // If this fails, another command may be replacing it. Whichever daemon answers will do.
                let _ = starting::stop(home, &old);
                Self::running(home).map_or_else(|| starting::start(home, Some(&old.info)), Ok)
            }
            Some(client) => Ok(client),
            None if is_in_run => {
                let hint = "Ask the person to run sidebench open.";
                return Err(Error::new(Code::Unavailable, "the daemon is not running", hint));
            }
            None => starting::start(home, None),
        };
        started.map_err(|error| {
            let hint = format!("Its log is {}.", home.log_path().display());
            Error::new(Code::Unavailable, format!("the daemon did not start: {error:#}"), hint)
        })
    }

    pub(crate) fn is_in_run(&self) -> bool {
        self.token.is_some()
    }

    /// For the commands that make runs of agents, and so are not part of one.
    pub(crate) fn without_origin(self) -> Self {
        Self { origin: None, ..self }
    }

    pub(crate) fn without_token(self) -> Self {
        Self { token: None, ..self }
    }

    pub(crate) fn with_token(self, token: &str) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    pub(crate) fn call<Request: Serialize, Response: DeserializeOwned>(
        &self,
        endpoint: Endpoint<Request, Response>,
        request: &Request,
    ) -> Result<Response> {
        self.call_in(None, endpoint, request)
    }

    /// As [`Self::call`], about the workspace at `root`.
    pub(crate) fn call_in<Request: Serialize, Response: DeserializeOwned>(
        &self,
        root: Option<&str>,
        endpoint: Endpoint<Request, Response>,
        request: &Request,
    ) -> Result<Response> {
        let mut request = json!(request);
        if let Some(root) = root {
            request["root"] = root.into();
        }
        let answer = self.post(&route_of(endpoint.id), &request)?;
        serde_json::from_slice(&answer).map_err(|error| self.unreadable(endpoint.id, &error))
    }

    fn unreadable(&self, operation: &str, error: &serde_json::Error) -> Error {
        Error::new(
            Code::Unavailable,
            format!("the answer to {operation} from Sidebench {} cannot be read: {error}", self.info.version),
            "The daemon may be older than this command. Run sidebench stop, and then check what was done.",
        )
    }

    /// Gives the body of a successful answer.
    pub(crate) fn post(&self, route: &str, request: &Value) -> Result<Vec<u8>> {
        let sent = (self.authorize(self.agent.post(format!("{}{route}", self.info.url))))
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream")
            .send(request.to_string());
        let lost = |error| {
            let hint = "Check with sidebench status. What was asked for may or may not have happened.";
            Error::new(Code::Unavailable, format!("the daemon did not answer: {error}"), hint)
        };
        let mut response = sent.map_err(lost)?;
        let bytes = response.body_mut().with_config().limit(u64::MAX).read_to_vec().map_err(lost)?;
        if response.status().is_success() {
            return Ok(bytes);
        }
        match serde_json::from_slice::<Failure>(&bytes) {
            Ok(failure) => Err(failure.error),
            Err(_) => Err(Error::internal(String::from_utf8_lossy(&bytes))),
        }
    }

    /// The data of each event, until the stream ends or fails.
    pub(super) fn follow<Data: DeserializeOwned>(
        &self,
        query: &str,
    ) -> impl Iterator<Item = Data> + use<Data> {
        let request = self.agent.get(format!("{}/api/v1/events?{query}", self.info.url));
        let body = self.authorize(request).call().map(|response| response.into_body());
        let lines = body
            .into_iter()
            .flat_map(|body| BufReader::new(body.into_reader()).lines().map_while(Result::ok));
        lines.filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok())
    }

    fn authorize<Body>(&self, request: RequestBuilder<Body>) -> RequestBuilder<Body> {
        let token = self.token.as_ref().unwrap_or(&self.info.token);
        let request = request.header("authorization", format!("Bearer {token}"));
        match self.origin.as_ref().filter(|_| self.token.is_none()) {
            Some(origin) => request.header(ORIGIN_HEADER, origin),
            None => request,
        }
    }

    /// The root of the open workspace that the current folder is in.
    pub(super) fn workspace_here(&self) -> Result<Option<String>> {
        self.workspace_around(&canonical(Path::new("."))?)
    }

    /// The root of the open workspace that a canonical path is in.
    pub(super) fn workspace_around(&self, path: &str) -> Result<Option<String>> {
        let listed = self.call(workspaces::LIST, &Nothing {})?;
        // The worktrees come first, since a workspace may hold the home and so the worktrees too.
        let worktrees = listed.worktrees.into_iter().map(|worktree| worktree.root);
        let mut roots = worktrees.chain(listed.workspaces.into_iter().map(|workspace| workspace.root));
        // A remote run has one root, under another name.
        Ok(roots.find(|root| Path::new(path).starts_with(root) || helper_socket().is_some()))
    }

    /// As [`Self::workspace_here`], but a git repository that is not open yet is opened.
    pub(crate) fn current_workspace(&self) -> Result<String> {
        if let Some(root) = self.workspace_here()? {
            return Ok(root);
        }
        let here = canonical(Path::new("."))?;
        let repository = enclosing_repository(Path::new(&here)).ok_or_else(|| {
            let message = format!("{here} is in no open workspace and no git repository");
            Error::new(
                Code::RootRequired,
                message,
                "Run `sidebench open` in the project's folder, then try again.",
            )
        })?;
        Ok(self.call(workspaces::OPEN, &OpenWorkspace { root: canonical(&repository)? })?.tabs.root)
    }

    /// As [`Self::current_workspace`], but it is no error to be outside any.
    pub(super) fn current_workspace_if_any(&self) -> Result<Option<String>> {
        match self.current_workspace() {
            Err(error) if error.code == Code::RootRequired => Ok(None),
            root => root.map(Some),
        }
    }
}
