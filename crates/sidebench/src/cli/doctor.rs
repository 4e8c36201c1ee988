//! `doctor`: what is installed and set up, and what to do next. It starts and changes nothing.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;
use serde_json::json;
use sidebench_companion::CompanionStatus;
use sidebench_runs::definitions::{ListedAgent, builtin_agents};
use sidebench_store::{CaptureState, DefinitionKind};
use sidebench_workspace::WatchMode;

use super::connect::files_of;
use super::definitions::fault_of;
use super::service::Service;
use super::terminal::{ADDED, BAD, DIM, Printer, column_width, neutral};
use super::{Client, companion, starting};
use crate::api::operations::definitions::ListDefinitions;
use crate::api::operations::runs::ListAgents;
use crate::api::{Nothing, operations as api};
use crate::connect::Connectable;
use crate::daemon::Home;

/// On an older Node, npm silently installs outdated agents.
const NODE_NEEDED: u32 = 22;
/// The first with `rev-parse --path-format`.
const GIT_NEEDED: &str = "2.31";

#[derive(Serialize)]
struct Finding {
    subject: String,
    state: State,
    detail: String,
    next: Option<String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Ok,
    /// Optional, and not there.
    Absent,
    Problem,
}

#[derive(Default)]
struct Findings(Vec<Finding>);

pub(super) fn run(home: &Home, printer: &Printer) -> Result<()> {
    let mut findings = Findings::default();
    findings.programs();
    findings.service(&Service::of(home));
    for agent in findings.daemon(home)?.unwrap_or_else(builtin_agents) {
        let subject = format!("launch {}", agent.name);
        match &agent.error {
            Some(error) => findings.add(&subject, State::Problem, error, None),
            None if agent.installed => findings.add(
                &subject,
                State::Ok,
                "installed",
                Some(&format!("sidebench run {} PROMPT", agent.name)),
            ),
            None => findings.add(&subject, State::Absent, "not installed", agent.install.as_deref()),
        }
    }
    for agent in Connectable::value_variants() {
        findings.connection(home, *agent)?;
    }

    let width = column_width(findings.0.iter().map(|finding| &finding.subject));
    Ok(printer.print(&json!({ "findings": findings.0 }), |out| {
        for Finding { subject, state, detail, next } in &findings.0 {
            let (style, mark) = match state {
                State::Ok => (ADDED, '✓'),
                State::Absent => (DIM, '·'),
                State::Problem => (BAD, '✗'),
            };
            let next =
                next.as_ref().map(|next| format!("  {DIM}→ {}{DIM:#}", neutral(next))).unwrap_or_default();
            writeln!(out, "{style}{mark}{style:#} {:width$}  {}{next}", neutral(subject), neutral(detail))?;
        }
        Ok(())
    })?)
}

impl Findings {
    fn add(&mut self, subject: &str, state: State, detail: &str, next: Option<&str>) {
        self.0.push(Finding {
            subject: subject.into(),
            state,
            detail: detail.into(),
            next: next.map(Into::into),
        });
    }

    fn programs(&mut self) {
        match version_of("git").as_deref().map(|said| said.trim_start_matches("git version ")) {
            Some(version) if starting::is_older(version, GIT_NEEDED) => self.add(
                "git",
                State::Problem,
                &format!("{version} is too old to follow switches, stashes and commits"),
                Some(&format!("install git {GIT_NEEDED} or later")),
            ),
            Some(version) => self.add("git", State::Ok, version, None),
            None => self.add(
                "git",
                State::Absent,
                "not installed, so every folder is a plain one",
                Some("install git"),
            ),
        }
        let node = version_of("node");
        let major =
            node.as_ref().and_then(|version| version.trim_start_matches('v').split('.').next()?.parse().ok());
        let detail = node.as_deref().unwrap_or("not installed");
        if major.is_some_and(|major: u32| major >= NODE_NEEDED) {
            self.add("node", State::Ok, detail, None)
        } else {
            self.add(
                "node",
                State::Absent,
                detail,
                Some(&format!("install Node {NODE_NEEDED} or later before you install an agent with npm")),
            )
        }
    }

    fn service(&mut self, service: &Service) {
        let install = Some("sidebench service install");
        match service.setup() {
            Some(setup) if setup.is_this_program() => {
                self.add("service", State::Ok, &service.describe(), None)
            }
            Some(_) => self.add("service", State::Problem, "it starts another copy of Sidebench", install),
            None => self.add(
                "service",
                State::Absent,
                "after a reboot, nothing runs until your first command",
                install,
            ),
        }
    }

    /// Gives the agents of the workspace around the current folder, if there is one.
    fn daemon(&mut self, home: &Home) -> Result<Option<Vec<ListedAgent>>> {
        let Some(client) = Client::running(home) else {
            self.add("daemon", State::Absent, "not running", Some("sidebench open ."));
            return Ok(None);
        };
        let status = client.call(api::daemon::STATUS, &Nothing {})?;
        let detail = format!("{} at {}", client.info.version, client.info.url);
        if client.info.version == crate::VERSION {
            self.add("daemon", State::Ok, &detail, None)
        } else {
            self.add("daemon", State::Problem, &detail, Some("sidebench stop, to switch to this version"))
        }
        if let Some(error) = &status.settings_error {
            self.add("settings", State::Problem, error, None);
        }
        // `exec` starts its command from this terminal, where things may stand otherwise than for the daemon.
        let here = || sidebench_trace::obstacle().filter(|_| !client.is_in_run());
        match status.trace_obstacle.or_else(here) {
            Some(why) => {
                self.add("authorship", State::Absent, &format!("inferred for shell commands: {why}"), None)
            }
            None => self.add("authorship", State::Ok, "exact for launched runs and sidebench exec", None),
        }
        self.companion(&client.call(api::companion::STATUS, &Nothing {})?);
        let root = client.workspace_here()?;
        let mut workspaces = status.workspaces.into_iter().map(|workspace| workspace.recording);
        let Some(workspace) = workspaces.find(|workspace| Some(&workspace.root) == root.as_ref()) else {
            let detail = "this folder is not open, so nothing in it is protected";
            self.add("workspace", State::Absent, detail, Some("sidebench open ."));
            return Ok(None);
        };
        match (workspace.error, workspace.watcher_note.filter(|_| workspace.watcher != WatchMode::Watching)) {
            (None, Some(why)) if workspace.watcher == WatchMode::Scanning => {
                self.add("workspace", State::Absent, &format!("scanned every few seconds: {why}"), None)
            }
            (Some(trouble), _) | (_, Some(trouble)) => self.add("workspace", State::Problem, &trouble, None),
            (None, None) => self.add("workspace", State::Ok, &workspace.root, None),
        }
        self.definitions(&client, &workspace.root).map(Some)
    }

    /// Gives the agents, whose own errors are reported with them.
    fn definitions(&mut self, client: &Client, root: &str) -> Result<Vec<ListedAgent>> {
        for listed in
            client.call_in(Some(root), api::definitions::LIST, &ListDefinitions { kind: None })?.definitions
        {
            let is_broken_agent = listed.at.kind == DefinitionKind::Agent && listed.error.is_some();
            if let Some(why) = fault_of(&listed).filter(|_| !is_broken_agent) {
                self.add(&format!("{} {}", listed.at.kind, listed.at.name), State::Problem, why, None);
            }
        }
        let request = ListAgents { search_path: std::env::var("PATH").ok() };
        let listed = client.call_in(Some(root), api::runs::AGENTS, &request)?;
        if listed.trusted {
            self.add("trust", State::Ok, "agents can be launched here", None);
        } else {
            self.add("trust", State::Absent, "agents cannot be launched here yet", Some("sidebench trust"));
        }
        Ok(listed.agents)
    }

    fn companion(&mut self, status: &CompanionStatus) {
        let port_note = status.port_note.as_ref().filter(|_| status.capture == CaptureState::On);
        if let Some(trouble) = status.error.as_ref().or(port_note) {
            return self.add("companion", State::Problem, trouble, None);
        }
        let next = companion::next_step(status, None);
        let state = if status.reason.is_none() && next.is_none() { State::Ok } else { State::Absent };
        self.add("companion", state, companion::summary(status), next.as_deref());
    }

    fn connection(&mut self, home: &Home, agent: Connectable) -> Result<()> {
        let subject = format!("connect {}", agent.name());
        let connect = format!("sidebench connect {}", agent.name());
        let files = files_of(home, agent)?;
        let is_so = |connected| {
            files
                .iter()
                .try_fold(true, |so, file| file.revise(connected).map(|it| so && it.before == it.after))
        };
        match is_so(true).and_then(|is_connected| Ok((is_connected, is_so(false)?))) {
            Err(error) => self.add(
                &subject,
                State::Problem,
                &format!("its settings cannot be read: {}", error.root_cause()),
                Some(&connect),
            ),
            Ok((true, _)) => self.add(&subject, State::Ok, "connected", None),
            Ok((false, false)) => self.add(
                &subject,
                State::Problem,
                "connected in part, or to another copy of Sidebench",
                Some(&connect),
            ),
            Ok(_) if which::which(agent.program()).is_ok() => {
                self.add(&subject, State::Absent, "installed, but not connected", Some(&connect))
            }
            Ok(_) => {}
        }
        Ok(())
    }
}

fn version_of(program: &str) -> Option<String> {
    let mut command = Command::new(program);
    command.arg("--version");
    let output = sidebench_process::run(command, b"", Duration::from_secs(10)).ok()?;
    Some(String::from_utf8_lossy(&output.stdout).trim().into())
}
