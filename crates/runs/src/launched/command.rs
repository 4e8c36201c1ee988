//! A playbook's `run` step, or an executor's set-up: one command under a supervisor, shown and credited as an agent's shell command is.

use std::io::Write;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};

use serde_json::json;
use sidebench_error::Result;
use sidebench_executors::{Role, Started};
use sidebench_process::{Tail, copy_output};
use sidebench_store::{ToolKind, WorkStatus, random_hex};

use super::active_runs::Mailbox;
use super::conversation::Conversation;
use super::ending::Ending;
use crate::attach::token_of;
use crate::evidence::Report;

/// Enough for the summary that test runners print last, and a few failures before it.
const OUTPUT_KEPT: usize = 16 << 10;

/// Dropping a job ends the command and all that it started, and waits for that.
pub(super) struct Job {
    lifeline: Option<Box<dyn Write + Send>>,
    /// The first is the command's. It comes early if the command has left something running.
    statuses: Receiver<i32>,
    /// Ends when all that the command started has.
    waiter: Option<JoinHandle<()>>,
}

impl Job {
    fn follow(
        Started { stdin, stdout, stderr, wait, .. }: Started,
        output: &Arc<Tail>,
        mailbox: Arc<Mailbox>,
    ) -> Self {
        let (sender, statuses) = mpsc::channel();
        let report = move |status| {
            let _ = sender.send(status);
            mailbox.wake();
        };
        let readers = [stdout, stderr].map(|pipe| {
            let output = output.clone();
            let report = report.clone();
            thread::spawn(move || copy_output(pipe, &*output, report))
        });
        let waiter = thread::spawn(move || report(wait(&|| readers.iter().all(JoinHandle::is_finished))));
        Self { lifeline: Some(stdin), statuses, waiter: Some(waiter) }
    }

    fn is_running(&self) -> bool {
        self.waiter.as_ref().is_some_and(|waiter| !waiter.is_finished())
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.lifeline = None;
        let _ = self.waiter.take().map(JoinHandle::join);
    }
}

impl Conversation<'_> {
    /// Gives the command's exit status, and the end of its output.
    pub(super) fn execute(
        &mut self,
        title: &str,
        argv: &[String],
        env: &[(String, String)],
    ) -> Result<(i32, String), Ending> {
        let runs = self.driver.runs.clone();
        runs.executors.work_of(&self.run)?.recorder().await_baseline();
        sidebench_workspace::trust::require(&*runs.workspace_of(&self.run)?)?;
        self.check_mailbox()?;
        let id = random_hex::<8>()?;
        let secret = runs.store.write(|db| db.issue_token(&token_of(&self.run, &id)))?;

        let call = Report {
            id,
            kind: Some(ToolKind::Execute),
            title: Some(title.into()),
            is_scripted: true,
            ..Report::default()
        };
        self.take_up_work()?;
        self.report(Report {
            status: Some(WorkStatus::InProgress),
            input: Some(json!({ "command": title, "argv": argv })),
            ..call.clone()
        })?;
        let output = Arc::new(Tail::new(OUTPUT_KEPT));
        let started = self.start(argv, env.iter().cloned().collect(), &secret, Role::Step);
        let job = started.map(|started| Job::follow(started, &output, self.driver.mailbox.clone()));
        let status = job.map_err(Ending::from).and_then(|job| {
            let status = self.await_job(&job, &output)?;
            self.driver.background.retain(Job::is_running);
            self.driver.background.push(job);
            Ok(status)
        });
        let outcome = if matches!(status, Ok(0)) { WorkStatus::Completed } else { WorkStatus::Failed };
        self.report(Report { status: Some(outcome), output: Some(output.text()), ..call })?;
        Ok((status?, output.text()))
    }

    fn await_job(&mut self, job: &Job, output: &Tail) -> Result<i32, Ending> {
        let mut printed = 0;
        loop {
            if let Ok(status) = job.statuses.try_recv() {
                return self.require_connection().map(|()| status);
            }
            if std::mem::replace(&mut printed, output.total()) != printed {
                self.note_activity()?;
            }
            let patience = self.check_deadlines(None)?;
            if self.driver.idle(patience) {
                self.check_mailbox()?;
            }
        }
    }

    fn report(&mut self, report: Report) -> Result<()> {
        let messages = self.tracker.lock().receive(report, self.driver.runs.store.now())?;
        self.transcript.extend(messages);
        Ok(())
    }
}
