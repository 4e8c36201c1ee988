//! Carries the lines of each side to the other, in order, and holds one back only while the daemon has to hear of it first.

use std::io::{self, BufRead, PipeReader, PipeWriter, Read, Write};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, Signal, kill_process};
use sidebench_executors::Environment;
use sidebench_process::{Process, descendants, find};
use sidebench_runs::{Finding, Line, Sender, Tap};

use super::daemon_for;
use super::reporter::Reporter;
use crate::cli::client::canonical;
use crate::daemon::Home;

/// It is emptied to close the agent's input.
pub(super) type AgentInput = Arc<Mutex<Option<PipeWriter>>>;

pub(super) struct Pump {
    home: Home,
    program: String,
    tap: Mutex<Tap>,
    reporter: Reporter,
    to_agent: AgentInput,
}

/// The agent's output. It ends once the agent has exited and all is read, though something that it started may hold the
/// pipe open.
pub(super) struct UntilExit {
    pub(super) pipe: PipeReader,
    /// Its other end is closed at the exit.
    pub(super) exit_signal: PipeReader,
}

impl Pump {
    pub(super) fn new(home: &Home, reporter: Reporter, to_agent: AgentInput) -> Result<Self> {
        let program = std::env::current_exe()?.to_string_lossy().into_owned();
        Ok(Self { home: home.clone(), program, tap: Mutex::default(), reporter, to_agent })
    }

    pub(super) fn carry(&self, sender: Sender, mut input: impl BufRead) {
        loop {
            let mut bytes = Vec::new();
            if input.read_until(b'\n', &mut bytes).unwrap_or(0) == 0 || self.pass_on(sender, &bytes).is_err()
            {
                break;
            }
        }
        // The agent sees the editor hang up, whichever side of that has closed.
        self.to_agent.lock().take();
    }

    /// Ends the MCP servers that were added. Gemini would never exit after a hang-up while one of them is its child.
    pub(super) fn end_own_servers(&self) {
        let is_own = |process: &Process| process.words == [self.program.as_str(), "mcp"];
        let servers = descendants(&[]).into_iter().filter_map(find).filter(is_own);
        for pid in servers.filter_map(|server| Pid::from_raw(server.pid)) {
            // It fails only if the server has just ended.
            let _ = kill_process(pid, Signal::TERM);
        }
    }

    /// Returns once the daemon has heard all, or cannot.
    pub(super) fn finish(&self, status: u8) {
        let ends = self.tap.lock().end_prompts(status);
        for (session, end) in ends {
            self.reporter.report_and_wait(session, end);
        }
    }

    /// A line is heard before it goes on, or the other side's reaction to it could be heard first.
    fn pass_on(&self, sender: Sender, bytes: &[u8]) -> io::Result<()> {
        let line = Line::parse(bytes);
        self.write(sender, self.consider(sender, &line).as_deref().unwrap_or(bytes))
    }

    /// Gives the line with what is added to it, if anything is.
    fn consider(&self, sender: Sender, line: &Line) -> Option<Vec<u8>> {
        let finding = self.tap.lock().hear(sender, line)?;
        match finding {
            Finding::Opening { folder, secret } => {
                daemon_for(&self.home)?.workspace_around(&canonical(folder.as_ref()).ok()?).ok()??;
                let env = Environment::from([("SIDEBENCH_HOME".into(), canonical(self.home.path()).ok()?)]);
                line.with_server(&self.program, &env, &secret)
            }
            Finding::Hold(session, happening) => {
                line.with_news(&self.reporter.report_and_wait(session, happening)?)
            }
            Finding::Report(session, happening) => {
                self.reporter.report(session, happening);
                None
            }
        }
    }

    fn write(&self, sender: Sender, bytes: &[u8]) -> io::Result<()> {
        match sender {
            Sender::Editor => {
                self.to_agent.lock().as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(bytes)
            }
            Sender::Agent => {
                let mut output = io::stdout().lock();
                output.write_all(bytes)?;
                output.flush()
            }
        }
    }
}

impl Read for UntilExit {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut watched = [&self.pipe, &self.exit_signal].map(|pipe| PollFd::new(pipe, PollFlags::IN));
        poll(&mut watched, None)?;
        if watched[0].revents().is_empty() { Ok(0) } else { self.pipe.read(buffer) }
    }
}
