//! What a tracer and the journal say to each other: one JSON value a line, and an answer to each request.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sidebench_attribution::traced::Touch;

/// How long a call waits for a journal that says nothing.
pub(crate) const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// The first request of a connection. `is_original` is set on the one for the workspace that the run has a copy of.
    Hello { token: Option<String>, root: PathBuf, is_original: bool },
    /// A thread's call is waiting to do this. Of a rename, the old name comes first.
    Writing { thread: u32, touches: Vec<Touch> },
    /// Calls on these paths went ahead while the journal was slow or away.
    Missed { since: SystemTime, files: Vec<Missed> },
    /// Why the run's writes cannot all be seen.
    Blind(String),
    /// Something that the person should read in the run's transcript.
    Warning(String),
    /// The run has no process left.
    Done,
}

/// Whether a call is part of a change to git's stash, which is reported although it is in `.git`.
pub fn is_of_the_stash(touches: &[Touch]) -> bool {
    touches.iter().any(|touch| touch.path.ends_with(".git/refs/stash.lock"))
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Missed {
    pub path: String,
    /// The size of the file that the first of those calls may have destroyed, if there was one.
    pub size: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    /// A file is being copied, and the answer is still to come.
    Busy,
    /// For a moment, nothing in these folders need be reported.
    Noted { ignored: Vec<String> },
    /// Nothing need be reported any more.
    Unwanted,
}

pub struct Wire {
    stream: BufReader<UnixStream>,
    /// The start of a line whose end did not come in time.
    line: Vec<u8>,
}

impl Wire {
    pub fn new(stream: UnixStream) -> Self {
        Self { stream: BufReader::new(stream), line: vec![] }
    }

    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.stream.get_mut().write_all(&line)
    }

    /// Gives a function for slow work to call often. It keeps the tracer waiting for the answer.
    pub fn pulse(&mut self) -> impl FnMut() {
        let mut last = Instant::now();
        move || {
            if last.elapsed() >= PATIENCE / 8 {
                let _ = self.send(&Answer::Busy);
                last = Instant::now();
            }
        }
    }

    /// Reads one message. It fails with `WouldBlock` after `patience`, and can then be called again.
    pub fn receive<T: DeserializeOwned>(&mut self, patience: Option<Duration>) -> io::Result<T> {
        let socket = self.stream.get_ref();
        socket.set_read_timeout(patience)?;
        // A thread that sleeps in a read also wakes whenever its peer reads. One that polls does not.
        let timeout = patience.and_then(|patience| Timespec::try_from(patience).ok());
        if self.stream.buffer().is_empty()
            && poll(&mut [PollFd::new(socket, PollFlags::IN)], timeout.as_ref()) == Ok(0)
        {
            return Err(ErrorKind::WouldBlock.into());
        }
        match self.stream.read_until(b'\n', &mut self.line)? {
            0 => Err(ErrorKind::UnexpectedEof.into()),
            _ => Ok(serde_json::from_slice(&std::mem::take(&mut self.line))?),
        }
    }
}
