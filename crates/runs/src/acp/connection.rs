//! An agent's process, and JSON-RPC over its pipes. Threads do all the waiting, so no agent can block its caller.

use std::io::{BufRead, BufReader, Read, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;

use serde::Deserialize;
use serde_json::{Value, json};
use sidebench_executors::Started;
use sidebench_process::Tail;

use super::requests::RpcError;
use super::{AgentUpdate, Request};

const MAX_LINE_BYTES: u64 = 64 << 20;
const TAIL_BYTES: usize = 4096;

#[expect(clippy::large_enum_variant, reason = "nearly all are updates, and the channel boxes them")]
pub(crate) enum Incoming {
    Response {
        id: u64,
        result: Result<Value, RpcError>,
    },
    /// With the id of the session that it is about.
    AgentUpdate(Option<String>, AgentUpdate),
    /// A line that is no JSON-RPC.
    Junk,
    /// The agent has printed more than it may, and nothing more is read.
    Flood,
    /// The agent and all that it started are gone. The status is as a shell would give it.
    Exited(i32),
}

#[derive(Deserialize)]
struct Envelope {
    id: Option<Value>,
    method: Option<String>,
    #[serde(default)]
    params: Value,
    #[serde(default)]
    result: Value,
    error: Option<RpcError>,
}

pub(crate) struct Connection {
    lines: Option<mpsc::Sender<String>>,
    requests: u64,
    output: Arc<Output>,
}

/// What the two readers share.
struct Output {
    /// How many more bytes the agent may print to its standard error. Of its messages, only what is stored counts.
    allowance: AtomicUsize,
    /// The end of the agent's standard error, and of its lines that were not JSON-RPC.
    tail: Tail,
}

impl Connection {
    /// `deliver` may block, which holds the agent back. `Exited` is always the last thing that it gets.
    pub(crate) fn open(
        Started { mut stdin, stdout, stderr, wait, .. }: Started,
        allowance: usize,
        deliver: impl Fn(Incoming) + Clone + Send + 'static,
    ) -> Self {
        let output = Arc::new(Output { allowance: allowance.into(), tail: Tail::new(TAIL_BYTES) });
        let (lines, to_write) = mpsc::channel::<String>();
        let connection = Self { lines: Some(lines), requests: 0, output: output.clone() };

        thread::spawn(move || {
            for line in to_write {
                if stdin.write_all(line.as_bytes()).is_err() {
                    break;
                }
            }
        });
        let shared = output.clone();
        let on_message = deliver.clone();
        let on_error = deliver.clone();
        let readers = [
            thread::spawn(move || shared.read_messages(stdout, &on_message)),
            thread::spawn(move || output.read_errors(stderr, &on_error)),
        ];
        thread::spawn(move || {
            deliver(Incoming::Exited(wait(&|| readers.iter().all(thread::JoinHandle::is_finished))))
        });
        connection
    }

    pub(crate) fn allow(&self, bytes: usize) {
        self.output.allowance.store(bytes, Ordering::Relaxed);
    }

    /// Gives the id that the response will have.
    pub(crate) fn request(&mut self, Request { method, params }: Request) -> u64 {
        self.requests += 1;
        self.send(json!({ "id": self.requests, "method": method, "params": params }));
        self.requests
    }

    pub(crate) fn notify(&self, Request { method, params }: Request) {
        self.send(json!({ "method": method, "params": params }));
    }

    pub(crate) fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        // If the agent is gone, `Exited` says so.
        let _ = self.lines.as_ref().map(|lines| lines.send(format!("{message}\n")));
    }

    /// Has the supervisor end the agent and all that it started.
    pub(crate) fn hang_up(&mut self) {
        self.lines = None;
    }

    pub(crate) fn tail(&self) -> Option<String> {
        Some(self.output.tail.text()).filter(|tail| !tail.is_empty())
    }
}

impl Output {
    fn spend(&self, bytes: usize) -> bool {
        self.allowance
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(bytes))
            .is_ok()
    }

    fn read_messages(&self, stdout: impl Read, deliver: &impl Fn(Incoming)) {
        let mut reader = BufReader::new(stdout);
        loop {
            let mut line = Vec::new();
            match reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line) {
                Ok(0) | Err(_) => return,
                Ok(count) if count as u64 == MAX_LINE_BYTES => return deliver(Incoming::Flood),
                Ok(_) => deliver(parse_line(&line).unwrap_or_else(|| {
                    self.tail.push(&line);
                    Incoming::Junk
                })),
            }
        }
    }

    fn read_errors(&self, mut stderr: impl Read, deliver: &impl Fn(Incoming)) {
        let mut buffer = vec![0; 16 << 10];
        while let Ok(count @ 1..) = stderr.read(&mut buffer) {
            self.tail.push(&buffer[..count]);
            if !self.spend(count) {
                return deliver(Incoming::Flood);
            }
        }
    }
}

pub(crate) fn parse_line(line: &[u8]) -> Option<Incoming> {
    if line.trim_ascii().is_empty() {
        return Some(Incoming::AgentUpdate(None, AgentUpdate::Nothing));
    }
    let Envelope { id, method, params, result, error } = sidebench_text::parse_leniently(line).ok()?;
    Some(match method {
        Some(method) => Incoming::AgentUpdate(
            params["sessionId"].as_str().map(Into::into),
            AgentUpdate::parse(&method, id, params),
        ),
        None => Incoming::Response { id: id?.as_u64()?, result: error.map_or(Ok(result), Err) },
    })
}
