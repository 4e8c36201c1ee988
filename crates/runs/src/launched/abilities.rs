//! What an agent offers: as it has declared in a run, or when it is started only to ask.

use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sidebench_error::{Code, Error, Result};
use sidebench_executors::{Environment, Program, Role};
use sidebench_store::{Abilities, AgentCommand, Run, RunId, Token};
use sidebench_workspace::Workspace;

use crate::Runs;
use crate::acp::{AgentUpdate, Connection, Declared, Greeting, Incoming, Request, Session};
use crate::definitions::{Catalog, normal_name};

/// An agent lists its commands a moment after it has opened a conversation, if it has any.
pub(super) const COMMANDS_PATIENCE: Duration = Duration::from_secs(2);

/// It needs either `run_id` or `agent`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AbilitiesRequest {
    pub run_id: Option<RunId>,
    /// For a launch: what this agent declared when it last ran.
    pub agent: Option<String>,
    /// With `agent`, the workspace's absolute path.
    pub root: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct KnownAbilities {
    /// Null until the agent has been started. `runs::probe` starts it to ask.
    pub abilities: Option<Abilities>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProbeRequest {
    pub agent: String,
    /// As in a launch.
    pub env: Option<Environment>,
}

/// An agent that is started on this machine, and is never prompted.
struct Probe<'a> {
    name: &'a str,
    connection: Connection,
    inbox: Receiver<Incoming>,
    deadline: Instant,
    commands: Option<Vec<AgentCommand>>,
}

pub(super) fn abilities_of(greeting: &Greeting, session: &Session, commands: &[AgentCommand]) -> Abilities {
    Abilities {
        steering: greeting.takes_steering(),
        images: greeting.takes_images(),
        options: session.options(),
        commands: commands.into(),
    }
}

impl Runs {
    pub(super) fn abilities_in(&self, run: &Run) -> Result<Option<Abilities>> {
        self.store.read(|db| db.abilities_in_run(&run.id, run.agent_name()))
    }

    pub fn abilities_of_run(&self, token: &Token, run_id: &RunId) -> Result<KnownAbilities> {
        Ok(KnownAbilities { abilities: self.abilities_in(&self.find_to_read(token, run_id)?)? })
    }

    pub fn abilities_of_agent(&self, workspace: &Workspace, agent: &str) -> Result<KnownAbilities> {
        let abilities = self.store.read(|db| db.newest_abilities(workspace.id(), &normal_name(agent)))?;
        Ok(KnownAbilities { abilities })
    }

    pub fn probe(
        &self,
        workspace: &Workspace,
        ProbeRequest { agent, env }: ProbeRequest,
    ) -> Result<Abilities> {
        let name = normal_name(&agent);
        let ((agent, _), _) = Catalog::approved(workspace, |catalog| catalog.agent(&name, &[]))?;
        let program = Program { argv: agent.command, env: agent.env, role: Role::Server, traced_as: None };
        let started = self.executors.local_site(workspace).start(program, env)?;
        let settings = self.store.settings();
        let (sender, inbox) = mpsc::channel();
        let mut probe = Probe {
            name: &name,
            connection: Connection::open(started, settings.max_transcript_bytes, move |it| {
                drop(sender.send(it))
            }),
            inbox,
            deadline: Instant::now()
                + Duration::from_secs(settings.agent_start_s.min(u32::MAX as usize) as u64),
            commands: None,
        };
        let answer = probe.ask(Request::initialize(true))?;
        let greeting = Greeting::parse(answer).ok_or_else(|| probe.failure("it speaks another protocol"))?;
        let answer = probe.ask(greeting.new_session(workspace.root(), None))?;
        let mut session =
            Session::parse(None, &answer).ok_or_else(|| probe.failure("it opened no conversation"))?;
        probe.deadline = Instant::now() + COMMANDS_PATIENCE;
        while probe.commands.is_none() && probe.next().is_ok() {}
        // A launch sets these.
        for (key, value) in [("mode", agent.mode), ("model", agent.model)] {
            if let Some(value) = value {
                session.note_value(key, &value);
            }
        }
        let abilities = abilities_of(&greeting, &session, &probe.commands.unwrap_or_default());
        self.store.write(|db| db.save_abilities(workspace.id(), &name, None, &abilities))?;
        Ok(abilities)
    }
}

impl Probe<'_> {
    fn ask(&mut self, request: Request) -> Result<Value> {
        let asked = self.connection.request(request);
        loop {
            if let Some(Incoming::Response { id, result }) = self.next()?
                && id == asked
            {
                return result.map_err(|error| self.failure(&error.describe()));
            }
        }
    }

    fn next(&mut self) -> Result<Option<Incoming>> {
        let left = self.deadline.checked_duration_since(Instant::now());
        let incoming = left.and_then(|left| self.inbox.recv_timeout(left).ok());
        match incoming.ok_or_else(|| self.failure("it was not ready within agent_start_s"))? {
            Incoming::Exited(status) => Err(self.failure(&format!("it exited with status {status}"))),
            Incoming::AgentUpdate(_, AgentUpdate::Declared(Declared::Commands(commands))) => {
                self.commands = Some(commands);
                Ok(None)
            }
            other => Ok(Some(other)),
        }
    }

    fn failure(&self, why: &str) -> Error {
        let message = format!("{} did not say what it offers: {why}", self.name);
        Error::new(Code::Unavailable, message, "Launch it to see more.")
    }
}
