//! Gets a run's executor ready for an invocation: connected, and set up.

use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use sidebench_error::{Error, Result};
use sidebench_executors::{Environment, Program, Role, SetUp, Site, Started};
use sidebench_store::MessageBody;

use super::conversation::Conversation;
use super::ending::Ending;

/// A longer wait is explained in the transcript.
const UNEXPLAINED: Duration = Duration::from_secs(3);

impl Conversation<'_> {
    pub(super) fn prepare_executor(&mut self) -> Result<(), Ending> {
        sidebench_workspace::trust::require(&*self.driver.runs.workspace_of(&self.run)?)?;
        if let Some(text) = self.driver.runs.executors.take_notice(&self.run) {
            self.transcript.add(MessageBody::Notice { text });
        }
        self.driver.runs.mend_lost_copy(&self.run)?;
        let site = if self.run.is_remote() {
            self.connect()?
        } else {
            self.driver.runs.executors.site(&self.run)?
        };
        self.site = Some(site.clone());
        self.start_watching_copy()?;
        let Some(script) = site.pending_setup() else { return Ok(()) };
        site.mark(SetUp::Begun)?;
        match self.execute(script, &["sh", "-c", script].map(String::from), &[])? {
            (0, _) => Ok(site.mark(SetUp::Done)?),
            (status, output) => {
                let message = format!("The executor's set-up command exited with status {status}.");
                Err(Ending::failure("setup_failed", message).with_output(output))
            }
        }
    }

    /// Connects on a thread of its own, since that can take minutes and a cancel must not wait for it.
    fn connect(&mut self) -> Result<Site, Ending> {
        let executors = self.driver.runs.executors.clone();
        let run = self.run.clone();
        let mailbox = self.driver.mailbox.clone();
        let (connected, connection) = mpsc::channel();
        thread::spawn(move || {
            let _ = connected.send(executors.site(&run));
            mailbox.wake();
        });
        let site = self.await_connection(&connection);
        if site.is_err() {
            self.driver.runs.executors.stop_connecting(&self.run.id);
        }
        site
    }

    fn await_connection(&mut self, connection: &mpsc::Receiver<Result<Site>>) -> Result<Site, Ending> {
        let mut explain_at = Instant::now().checked_add(UNEXPLAINED);
        loop {
            if let Ok(site) = connection.try_recv() {
                return Ok(site?);
            }
            if explain_at.take_if(|at| *at <= Instant::now()).is_some() {
                let name = self.run.executor.as_deref().unwrap_or_default();
                self.transcript.add(MessageBody::Notice {
                    text: format!("Connecting to {name}, and bringing it the files."),
                });
            }
            let patience = self.check_deadlines(None)?;
            if self.driver.idle(patience.min(UNEXPLAINED)) {
                self.check_mailbox()?;
            }
        }
    }

    pub(super) fn site(&self) -> Result<&Site> {
        self.site.as_ref().ok_or_else(|| Error::internal("the run has not reached its executor"))
    }

    /// Starts a program in the run's folder and environment, with one of the run's tokens.
    pub(super) fn start(
        &self,
        argv: &[String],
        mut env: Environment,
        token: &str,
        role: Role,
    ) -> Result<Started> {
        env.entry("SIDEBENCH_TOKEN".into()).or_insert(token.into());
        let environment = self.driver.runs.active.lock().environment(&self.run.id);
        let runs = &self.driver.runs;
        let site = self.site()?;
        let obstacle = runs.trace_obstacle_of(&self.run);
        runs.store.write(|db| db.set_attribution(&self.run.id, obstacle.as_deref()))?;
        site.start(
            Program { argv: argv.into(), env, role, traced_as: obstacle.is_none().then(|| token.into()) },
            environment,
        )
    }

    /// Fails if the connection is lost, which may be why a program has ended.
    pub(super) fn require_connection(&self) -> Result<(), Ending> {
        match self.site()?.loss() {
            Some(Error { message, .. }) => {
                let message =
                    format!("T{}. What it had reported is kept, and it can be resumed.", &message[1..]);
                Err(Ending::failure("connection_lost", message))
            }
            None => Ok(()),
        }
    }
}
