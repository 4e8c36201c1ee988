//! Fits a built-in agent to the place where it starts.

use std::io::Read;
use std::path::Path;
use std::sync::mpsc;
use std::thread;

use sidebench_executors::{Environment, Role, Started};
use sidebench_process::Tail;
use sidebench_store::Permissions;

use super::conversation::Conversation;
use super::ending::Ending;
use crate::adaptations::{codex, gemini, opencode};
use crate::definitions::{Adaptation, Agent};

const MAX_PRINTED_BYTES: u64 = 16 << 20;
const ERRORS_KEPT: usize = 4096;
const NOT_FOUND: i32 = 127;

/// How a program ended, with its standard output and the end of its standard error.
struct Printed {
    status: i32,
    output: String,
    errors: String,
}

impl Conversation<'_> {
    /// The variables that the agent is started with.
    pub(super) fn environment_for(&mut self, agent: &Agent, token: &str) -> Result<Environment, Ending> {
        let mut env = agent.env.clone();
        match agent.adaptation {
            Some(Adaptation::OpencodePermissions) => {
                env.extend(
                    self.opencode_settings(agent, token)?.map(|it| (opencode::SETTINGS_VARIABLE.into(), it)),
                );
            }
            Some(Adaptation::GeminiTrust) if self.run.worktree.is_some() => {
                env.extend(
                    self.gemini_trust(agent).map(|it| (gemini::TRUST_VARIABLE.into(), it.to_string())),
                );
            }
            _ => {}
        }
        Ok(env)
    }

    /// The mode to put an agent in, once its process has opened a session.
    pub(super) fn mode_for<'a>(&mut self, agent: &'a Agent) -> Option<&'a str> {
        let said =
            self.driver.process.as_ref().and_then(|process| process.connection.tail()).unwrap_or_default();
        let mode = agent.mode.as_deref();
        if agent.adaptation != Some(Adaptation::CodexSandbox)
            || !said.contains(codex::NO_SANDBOX)
            || mode == Some(codex::UNSANDBOXED_MODE)
        {
            return mode;
        }
        // Such a run may do anything already, and works on a copy.
        if self.run.is_remote() && self.run.permissions == Some(Permissions::All) && mode != Some("read-only")
        {
            self.notice("cannot start its sandbox on this executor, which allows no user namespaces. It works without it");
            return Some(codex::UNSANDBOXED_MODE);
        }
        self.notice(&format!(
            "cannot start its sandbox here, where no user namespaces are allowed, so each command fails unless it asks to leave the sandbox. To do without it, extend the agent with mode: {}",
            codex::UNSANDBOXED_MODE
        ));
        mode
    }

    /// What the user has decided about the folder that the run has a copy of, unless their environment decides.
    fn gemini_trust(&self, agent: &Agent) -> Option<bool> {
        let given = self.driver.runs.active.lock().environment(&self.run.id);
        let variable = |name: &str| match (agent.env.get(name), &given) {
            (Some(value), _) => Some(value.clone()),
            (None, Some(given)) => given.get(name).cloned(),
            (None, None) => std::env::var(name).ok(),
        };
        // The variable is passed on too, since a remote run does not get the user's environment.
        match variable(gemini::TRUST_VARIABLE) {
            Some(value) => value.parse().ok(),
            None => gemini::trust_in(Path::new(&self.run.root), variable),
        }
    }

    /// `None` if opencode is not installed, which starting it then reports.
    fn opencode_settings(&mut self, agent: &Agent, token: &str) -> Result<Option<String>, Ending> {
        let argv = ["/bin/sh", "-c", opencode::QUERY, &agent.command[0]].map(String::from);
        let started = self.start(&argv, agent.env.clone(), token, Role::Command)?;
        let Printed { status, output, errors } = self.await_printed(started)?;
        match opencode::settings_that_ask(&output, self.run.permissions == Some(Permissions::All)) {
            _ if status == NOT_FOUND => Ok(None),
            Some(settings) if status == 0 => Ok(Some(settings)),
            // The output may hold keys, so only the errors are shown.
            _ => {
                let message = format!(
                    "{} was not started, since its permission rules could not be read with `opencode debug config`.",
                    self.name()
                );
                Err(Ending::failure("agent_error", message).with_output(errors))
            }
        }
    }

    fn await_printed(
        &mut self,
        Started { stdin, stdout, mut stderr, wait, .. }: Started,
    ) -> Result<Printed, Ending> {
        // Dropping the input ends the program, as when the run is cancelled.
        let _lifeline = stdin;
        let (ended, ending) = mpsc::channel();
        let mailbox = self.driver.mailbox.clone();
        thread::spawn(move || {
            let errors = thread::spawn(move || {
                let tail = Tail::new(ERRORS_KEPT);
                let _ = std::io::copy(&mut stderr, &mut &tail);
                tail.text()
            });
            let output = std::io::read_to_string(stdout.take(MAX_PRINTED_BYTES)).unwrap_or_default();
            let status = wait(&|| errors.is_finished());
            let _ = ended.send(Printed { status, output, errors: errors.join().unwrap_or_default() });
            mailbox.wake();
        });
        let ready_by = self.ready_by();
        loop {
            if let Ok(printed) = ending.try_recv() {
                return self.require_connection().map(|()| printed);
            }
            let patience = self.check_deadlines(ready_by)?;
            if self.driver.idle(patience) {
                self.check_mailbox()?;
            }
        }
    }
}
