//! Starts an agent's process and opens its conversation, unless they are still there from the last invocation.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use sidebench_error::{Code, Result};
use sidebench_executors::Role;
use sidebench_store::MessageBody;

use super::active_runs::Input;
use super::conversation::Conversation;
use super::driver::AgentProcess;
use super::ending::Ending;
use crate::acp::{Connection, Greeting, Mcp, Request, RpcError, Session};
use crate::attach::{identify, token_of};
use crate::briefing;
use crate::definitions::{Agent, Catalog};
use crate::state::change;

/// Standard error is not stored, and some agents log much there.
const LOGGED_PER_STORED_BYTE: usize = 8;

impl Conversation<'_> {
    pub(super) fn session(&self) -> Option<&Session> {
        self.driver.process.as_ref()?.session.as_ref()
    }

    pub(super) fn greeting(&self) -> Option<&Greeting> {
        self.driver.process.as_ref()?.greeting.as_deref()
    }

    /// Gives what a new conversation, or one whose definitions have changed, has to be told first.
    pub(super) fn open_session(&mut self) -> Result<Vec<String>, Ending> {
        let runs = self.driver.runs.clone();
        let workspace = runs.workspace_of(&self.run)?;
        // Before the first scan has ended, the first write to a file could not be undone.
        runs.executors.work_of(&self.run)?.recorder().await_baseline();
        let more_skills = self.run.plan.as_ref().map_or(&[][..], |plan| &plan.skills);
        let ((agent, skills), used) =
            Catalog::approved(&workspace, |catalog| catalog.agent(&self.name(), more_skills))?;
        let is_revised = used.iter().any(|each| !self.run.definitions.contains(each));
        if is_revised {
            self.run.definitions = change(&runs.store, &self.run.id, |_, run| {
                let new: Vec<_> = used.into_iter().filter(|each| !run.definitions.contains(each)).collect();
                run.definitions.extend(new);
                Ok(run.definitions.clone())
            })?;
        }
        let is_remote = self.run.is_remote();
        let standing =
            [agent.instructions.clone()].into_iter().chain(skills.iter().map(|skill| skill.offer(is_remote)));
        let recap = match &self.driver.process {
            Some(process) if process.agent == agent && !process.has_exited => {
                self.admit_process()?;
                None
            }
            _ => {
                self.driver.end_process(drop);
                let secret =
                    runs.store.write(|db| db.issue_token(&token_of(&self.run, &self.run.token_id)))?;
                self.start_process(&agent, &secret)?;
                self.shake_hands(&agent, &secret)?
            }
        };
        let is_untold = recap.is_some() || is_revised;
        Ok(standing.filter(|_| is_untold).chain(recap).collect())
    }

    /// Lets a process that is left from the last invocation print again, and use its token.
    pub(super) fn admit_process(&self) -> Result<()> {
        let Some(process) = &self.driver.process else { return Ok(()) };
        process.connection.allow(self.allowance());
        let token = token_of(&self.run, &self.run.token_id);
        self.driver.runs.store.write(|db| db.reissue_token(&token, &process.secret))
    }

    fn allowance(&self) -> usize {
        self.driver.runs.store.settings().max_transcript_bytes.saturating_mul(LOGGED_PER_STORED_BYTE)
    }

    fn start_process(&mut self, agent: &Agent, secret: &str) -> Result<(), Ending> {
        let runs = self.driver.runs.clone();
        let site = self.site()?.clone();
        let env = self.environment_for(agent, secret)?;
        let started = match self.start(&agent.command, env, secret, Role::Server) {
            Err(error) if error.code == Code::NotFound => {
                let there =
                    site.remote_name().map(|name| format!(" of the executor {name}")).unwrap_or_default();
                let how = agent
                    .install
                    .as_ref()
                    .map(|install| format!(" Install it with: {install}"))
                    .unwrap_or_default();
                let message =
                    format!("The program {} was not found on the PATH{there}.{how}", agent.command[0]);
                return Err(Ending::failure("agent_missing", message));
            }
            started => started?,
        };
        let process = started.pid.and_then(sidebench_process::find).as_ref().map(identify);

        // The agent may list its commands only after it has been prompted.
        let known = runs.store.read(|db| db.newest_abilities(self.run.workspace, &self.name()))?;

        self.driver.generation += 1;
        let generation = self.driver.generation;
        let inputs = self.driver.mailbox.inputs.clone();
        let store = runs.store.clone();
        let deliver =
            move |incoming| drop(inputs.send(Input::Agent(generation, store.now(), Box::new(incoming))));
        self.driver.process = Some(AgentProcess {
            connection: Connection::open(started, self.allowance(), deliver),
            _site: site,
            agent: agent.clone(),
            secret: secret.into(),
            greeting: None,
            session: None,
            commands: known.map_or(vec![], |known| known.commands),
            was_prompted: false,
            is_at_work: false,
            has_background: false,
            has_exited: false,
        });
        Ok(change(&runs.store, &self.run.id, |_, run| {
            run.process = process;
            Ok(())
        })?)
    }

    /// Opens the agent's session. If that is a new one, gives the end of the earlier conversation, which may be empty.
    fn shake_hands(&mut self, agent: &Agent, token: &str) -> Result<Option<String>, Ending> {
        let runs = self.driver.runs.clone();
        let root = self.site()?.root();
        let ready_by = self.ready_by();
        let initialize = Request::initialize(!self.run.is_unattended);
        let answer = self.ask(Some(initialize), ready_by)?.map_err(|error| self.refusal(&error))?;
        let greeting = Arc::new(Greeting::parse(answer).ok_or_else(|| self.not_acp())?);
        if let Some(process) = &mut self.driver.process {
            process.greeting = Some(greeting.clone());
        }

        let (program, env) = self.site()?.own_command();
        let mcp = Mcp {
            url: (!self.run.is_remote()).then_some(&runs.own_tools.url),
            program: &program,
            env: &env,
            token,
        };
        let earlier = self.run.session_id.clone();
        let mut reopened = None;
        if let Some(request) = earlier.as_ref().and_then(|id| greeting.reopen_session(id, &root, &mcp)) {
            let answer = self.ask_logged_in(&greeting, request, ready_by)?;
            reopened = answer.ok().and_then(|answer| Session::parse(earlier.as_deref(), &answer));
        }
        let mut recap = None;
        let session = match reopened {
            Some(session) => session,
            None => {
                let answer =
                    self.ask_logged_in(&greeting, greeting.new_session(&root, Some(&mcp)), ready_by)?;
                let answer = answer.map_err(|error| self.refusal(&error))?;
                if earlier.is_some() {
                    self.notice("could not load the earlier conversation, and was given the end of it");
                }
                recap = Some(briefing::recap(&runs.store, &self.run)?);
                Session::parse(None, &answer).ok_or_else(|| self.not_acp())?
            }
        };
        let session_id = Some(session.id.clone());
        if let Some(process) = &mut self.driver.process {
            process.session = Some(session);
        }
        for (key, value) in [("mode", self.mode_for(agent)), ("model", agent.model.as_deref())] {
            if let Some(value) = value {
                self.set_option(key, value)?.map_err(|error| self.refusal(&error))?;
            }
        }
        self.run.session_id = session_id;
        self.driver.store_abilities()?;
        Ok(recap)
    }

    /// If the agent wants a login, and can log in with a key in its environment, it does, and is asked again.
    fn ask_logged_in(
        &mut self,
        greeting: &Greeting,
        request: Request,
        ready_by: Option<Instant>,
    ) -> Result<Result<Value, RpcError>, Ending> {
        let answer = self.ask(Some(request.clone()), ready_by)?;
        let login = greeting.login_by_key().filter(|_| answer.as_ref().is_err_and(RpcError::needs_login));
        if login.is_none() || self.ask(login, ready_by)?.is_err() {
            return Ok(answer);
        }
        self.notice("has logged in with the key in its environment");
        self.ask(Some(request), ready_by)
    }

    /// When an agent that starts now has to be ready.
    pub(super) fn ready_by(&self) -> Option<Instant> {
        Instant::now()
            .checked_add(Duration::from_secs(self.driver.runs.store.settings().agent_start_s as u64))
    }

    pub(super) fn notice(&mut self, about_the_agent: &str) {
        self.transcript.add(MessageBody::Notice { text: format!("{} {about_the_agent}.", self.name()) });
    }
}
