//! A playbook's `run` step, or an executor's set-up: one command under a supervisor, shown and credited as an agent's shell command is.

use std::io::Write;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use serde_json::json;
use sidebench_error::Result;
use sidebench_executors::Started;
use sidebench_process::Tail;
use sidebench_store::{ToolKind, WorkStatus, random_hex};

use super::active_runs::Mailbox;
use super::conversation::Conversation;
use super::ending::Ending;
use crate::attach::token_of;
use crate::evidence::Report;

/// Enough for the summary that test runners print last, and a few failures before it.
const OUTPUT_KEPT: usize = 16 << 10;

/// Dropping a job ends the command and all that it started, and waits for that.
struct Job {
    lifeline: Option<Box<dyn Write + Send>>,
    status: Receiver<i32>,
}

impl Job {
    fn follow(
        Started { stdin, stdout, stderr, wait, .. }: Started,
        output: &Arc<Tail>,
        mailbox: Arc<Mailbox>,
    ) -> Self {
        let readers = [stdout, stderr].map(|mut pipe| {
            let output = output.clone();
            thread::spawn(move || std::io::copy(&mut pipe, &mut &*output))
        });
        let (exited, status) = mpsc::channel();
        thread::spawn(move || {
            let _ = exited.send(wait(&|| readers.iter().all(thread::JoinHandle::is_finished)));
            mailbox.wake();
        });
        Self { lifeline: Some(stdin), status }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.lifeline = None;
        let _ = self.status.recv();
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

        let call =
            Report { id, kind: Some(ToolKind::Execute), title: Some(title.into()), ..Report::default() };
        self.take_up_work()?;
        self.report(Report {
            status: Some(WorkStatus::InProgress),
            input: Some(json!({ "command": title, "argv": argv })),
            ..call.clone()
        })?;
        let output = Arc::new(Tail::new(OUTPUT_KEPT));
        let started = self.start(argv, env.iter().cloned().collect(), &secret, false);
        let job = started.map(|started| Job::follow(started, &output, self.driver.mailbox.clone()));
        let status = job.map_err(Ending::from).and_then(|job| self.await_job(&job, &output));
        let outcome = if matches!(status, Ok(0)) { WorkStatus::Completed } else { WorkStatus::Failed };
        self.report(Report { status: Some(outcome), output: Some(output.text()), ..call })?;
        Ok((status?, output.text()))
    }

    fn await_job(&mut self, job: &Job, output: &Tail) -> Result<i32, Ending> {
        let mut printed = 0;
        loop {
            if let Ok(status) = job.status.try_recv() {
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
        for message in messages {
            self.transcript.add(message);
        }
        Ok(())
    }
}
