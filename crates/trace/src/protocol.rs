//! What a tracer and the journal say to each other: one JSON value a line, and an answer to each request.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sidebench_attribution::traced::Touch;

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// The first request of a connection.
    Hello { token: Option<String> },
    /// A thread's call is waiting to do this. Of a rename, the old name comes first.
    Writing { thread: u32, touches: Vec<Touch> },
    /// Calls on these paths went ahead while the journal was slow or away.
    Missed { since: SystemTime, paths: Vec<String> },
    /// Why the run's writes cannot all be seen.
    Blind(String),
    /// The run has no process left.
    Done,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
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

    /// Reads one message. It fails with `WouldBlock` after `patience`, and can then be called again.
    pub fn receive<T: DeserializeOwned>(&mut self, patience: Option<Duration>) -> io::Result<T> {
        self.stream.get_ref().set_read_timeout(patience)?;
        match self.stream.read_until(b'\n', &mut self.line)? {
            0 => Err(ErrorKind::UnexpectedEof.into()),
            _ => Ok(serde_json::from_slice(&std::mem::take(&mut self.line))?),
        }
    }
}
