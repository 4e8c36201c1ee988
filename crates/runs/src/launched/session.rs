//! Starts an agent's process and opens its conversation, unless they are still there from the last invocation.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use sidebench_error::{IoContext, Result};
use sidebench_store::MessageBody;

use super::conversation::Conversation;
use super::driver::{AgentProcess, Ending};
use super::fleet::Input;
use super::steering::approved_agent;
use crate::acp::{Abilities, Connection, Mcp, Request, Session};
use crate::agents::Agent;
use crate::attach::{identify, token_of};
use crate::briefing;
use crate::state::change;

/// Most of what an agent prints is not stored: envelopes, the text that it reads, and replayed history.
const PRINTED_PER_STORED_BYTE: usize = 8;

impl Conversation<'_> {
    pub(super) fn session(&self) -> Option<&Session> {
        self.driver.process.as_ref()?.session.as_ref()
    }

    /// Gives what a new conversation has to be told first.
    pub(super) fn open_session(&mut self) -> Result<Vec<String>, Ending> {
        let runs = self.driver.runs.clone();
        let workspace = runs.workspace_of(&self.run)?;
        // Otherwise the first write to a file could not be undone.
        workspace.await_baseline();
        let agent = approved_agent(&workspace, &self.name())?;
        let allowance = runs.store.settings().max_transcript_bytes.saturating_mul(PRINTED_PER_STORED_BYTE);
        match &self.driver.process {
            Some(process) if process.agent == agent && !process.has_exited => {
                process.connection.allow(allowance);
                runs.store.write(|db| {
                    db.reissue_token(&token_of(&self.run, &self.run.token_id), &process.secret)
                })?;
                Ok(vec![])
            }
            _ => {
                self.driver.end_process(drop);
                let secret =
                    runs.store.write(|db| db.issue_token(&token_of(&self.run, &self.run.token_id)))?;
                self.start_process(&agent, &secret, allowance)?;
                self.shake_hands(&agent, &secret)
            }
        }
    }

    fn start_process(&mut self, agent: &Agent, secret: &str, allowance: usize) -> Result<(), Ending> {
        let (runs, root) = (self.driver.runs.clone(), Path::new(&self.run.root));
        let env = runs.fleet.lock().environment(&self.run.id);
        let path = env.as_ref().map(|env| env.get("PATH").map_or("", String::as_str));
        let program = agent.program(path, root).ok_or_else(|| {
            let how = agent
                .install
                .as_ref()
                .map(|install| format!(" Install it with: {install}"))
                .unwrap_or_default();
            Ending::failure(
                "agent_missing",
                format!("The program {} was not found on the PATH.{how}", agent.command[0]),
            )
        })?;
        let mut command = Command::new(own_program(&runs.host.program));
        command.args(["supervise", "--"]).arg(program).args(&agent.command[1..]).current_dir(root);
        if let Some(env) = env {
            command.env_clear().envs(env);
        }
        command
            .envs(&agent.env)
            .env("PWD", root)
            .env("SIDEBENCH_TOKEN", secret)
            .env("SIDEBENCH_HOME", runs.store.home());

        self.driver.generation += 1;
        let (generation, inputs, store) =
            (self.driver.generation, self.driver.mailbox.inputs.clone(), runs.store.clone());
        let deliver =
            move |incoming| drop(inputs.send(Input::Agent(generation, store.now(), Box::new(incoming))));
        let connection =
            Connection::open(command, allowance, deliver).about("the agent's command or folder")?;
        let process = sidebench_process::find(connection.pid).as_ref().map(identify);
        self.driver.process = Some(AgentProcess {
            connection,
            agent: agent.clone(),
            secret: secret.into(),
            session: None,
            has_exited: false,
        });
        Ok(change(&runs.store, &self.run.id, |_, run| {
            run.process = process;
            Ok(())
        })?)
    }

    fn shake_hands(&mut self, agent: &Agent, token: &str) -> Result<Vec<String>, Ending> {
        let (runs, root) = (self.driver.runs.clone(), self.run.root.clone());
        let ready_by =
            Instant::now().checked_add(Duration::from_secs(runs.store.settings().agent_start_s as u64));
        let demand = |this: &mut Self, request: Request| {
            this.ask(Some(request), ready_by)?.map_err(|error| this.refusal(&error))
        };
        let abilities =
            Abilities::parse(demand(self, Request::initialize())?).ok_or_else(|| self.spoke_junk())?;

        let (program, home) = (runs.host.program.to_string_lossy(), runs.store.home().to_string_lossy());
        let mcp = Mcp { url: &runs.host.mcp_url, program: &program, home: &home, token };
        let earlier = self.run.session_id.clone();
        let mut reopened = None;
        if let Some(request) = earlier.as_ref().and_then(|id| abilities.reopen_session(id, &root, &mcp)) {
            reopened = self
                .ask(Some(request), ready_by)?
                .ok()
                .and_then(|answer| Session::parse(earlier.as_deref(), answer));
        }
        let mut opening = Vec::new();
        let session = match reopened {
            Some(session) => session,
            None => {
                let answer = demand(self, abilities.new_session(&root, &mcp))?;
                if earlier.is_some() {
                    self.notice("could not load the earlier conversation, and was given the end of it");
                }
                opening.extend(
                    [agent.instructions.clone()].into_iter().chain(briefing::recap(&runs.store, &self.run)?),
                );
                Session::parse(None, answer).ok_or_else(|| self.spoke_junk())?
            }
        };
        match agent.mode.as_ref().map(|mode| (mode, session.set_mode(mode))) {
            Some((_, Some(request))) => drop(demand(self, request)?),
            Some((mode, None)) => self.notice(&format!("has no modes, so it was not put in the mode {mode}")),
            None => {}
        }
        if let Some(model) = &agent.model {
            demand(self, session.set_model(model))?;
        }
        change(&runs.store, &self.run.id, |_, run| {
            run.session_id = Some(session.id.clone());
            Ok(())
        })?;
        if let Some(process) = &mut self.driver.process {
            process.session = Some(session);
        }
        Ok(opening)
    }

    fn notice(&mut self, about_the_agent: &str) {
        self.transcript.add(MessageBody::Notice { text: format!("{} {about_the_agent}.", self.name()) });
    }
}

/// On Linux the running binary can still be started after an upgrade has replaced its file.
fn own_program(path: &Path) -> &Path {
    if cfg!(target_os = "linux") && !path.exists() { Path::new("/proc/self/exe") } else { path }
}
