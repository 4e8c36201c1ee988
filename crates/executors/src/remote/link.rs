//! The pipe to one run's helper, from its start to its end.

use std::io::{self, Read};
use std::net::{SocketAddr, TcpStream};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, OnceLock, Weak};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use sidebench_error::{Code, Error, Result};
use sidebench_process::{Pipes, Supervised, Tail, kill_group};
use sidebench_store::{ChangeId, FileState};
use sidebench_workspace::{Extent, Urgency, Workspace};
use std::collections::{BTreeSet, HashMap, HashSet};

use super::transport::Transport;
use crate::pipe::duplex::splice;
use crate::pipe::mux::{Ending, Mux, Side};
use crate::pipe::wire::{self, Assignment, Greeting, Request};
use crate::run_folder::SetUp;

/// How long to wait for the helper to exit. The helper itself waits less for its children.
const EXIT_PATIENCE: Duration = Duration::from_secs(12);
const TAIL_BYTES: usize = 4096;

/// A helper that has been started.
pub(crate) struct Pipe {
    pub(crate) transport: Transport,
    mux: Arc<Mux>,
    /// Set once the transport's process is gone.
    ending: Arc<OnceLock<Error>>,
}

/// A helper that has the run's files, which are kept the same as the worktree's.
pub(crate) struct Link {
    pub(crate) pipe: Pipe,
    pub(crate) worktree: Arc<Workspace>,
    pub(crate) greeting: Greeting,
    /// Set if the far side has a repository.
    pub(super) start_commit: Option<String>,
    pub(crate) is_set_up: AtomicBool,
    /// The far side has found its copy removed, and reports nothing more.
    pub(crate) is_copy_gone: AtomicBool,
    pub(super) cursors: Mutex<Cursors>,
}

impl Pipe {
    /// The streams that the helper opens are connections to `api`.
    pub(crate) fn open(
        transport: Transport,
        helper: &str,
        assignment: &Assignment,
        api: SocketAddr,
    ) -> Result<Self> {
        let argument = serde_json::to_string(assignment).map_err(Error::internal)?;
        let (process, Pipes { stdin, stdout, mut stderr }) =
            Supervised::start(transport.pipe_to(&[helper, "helper", &argument])?)
                .map_err(|it| transport.not_started(&it))?;
        let silence_s = assignment.silence_s;
        let pipe = Self {
            mux: Mux::new(Side::Daemon, Duration::from_secs(silence_s), stdin),
            transport,
            ending: Arc::default(),
        };

        let mux = pipe.mux.clone();
        let transport = pipe.transport.clone();
        let ending = pipe.ending.clone();
        thread::spawn(move || {
            let tail = Arc::new(Tail::new(TAIL_BYTES));
            let written = tail.clone();
            let reader = thread::spawn(move || io::copy(&mut stderr, &mut &*written));
            let how = mux.run(stdout, |stream| drop(thread::spawn(move || carry(&stream, api))));

            let leader = process.pid();
            let (exited, exit) = mpsc::channel();
            thread::spawn(move || exited.send(process.wait(|| reader.is_finished())));
            let patience = if how == Ending::Closed { EXIT_PATIENCE } else { Duration::ZERO };
            let status = exit.recv_timeout(patience).unwrap_or_else(|_| {
                kill_group(leader);
                exit.recv().unwrap_or(1)
            });
            let why = match how {
                Ending::Closed => transport.last_words(status, &tail.text()),
                Ending::Silent => format!("nothing came for {silence_s} s (executor_silence_s)"),
                Ending::Garbled => "something other than the helper wrote to the pipe".into(),
                Ending::OtherProtocol => {
                    "the sidebench there is of another release, and has to be of this one".into()
                }
            };
            let message = format!("the connection to the executor {} was lost: {why}", transport.name);
            ending.set(Error::new(
                Code::ExecutorUnreachable,
                message,
                "What it had reported is kept. Try again once it can be reached.",
            ))
        });
        Ok(pipe)
    }

    /// Why the pipe has ended, if it has.
    pub(crate) fn loss(&self) -> Option<Error> {
        self.mux.has_ended().then(|| self.ending.wait().clone())
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.mux.has_ended()
    }

    /// Returns once the helper and all that it started are gone, or cannot be heard any more.
    pub(crate) fn close(&self) {
        self.mux.hang_up();
        self.ending.wait();
    }

    pub(crate) fn broken(&self, error: &io::Error) -> Error {
        self.loss().unwrap_or_else(|| {
            Error::internal(format_args!("the executor {} failed: {error}", self.transport.name))
        })
    }

    pub(crate) fn send(&self, request: &Request) -> Result<UnixStream> {
        let stream = self.mux.open().and_then(|stream| wire::send(&stream, request).map(|()| stream));
        stream.map_err(|error| self.broken(&error))
    }

    pub(crate) fn answer<T: DeserializeOwned>(&self, stream: &UnixStream) -> Result<T> {
        let answer: Result<T> = wire::receive(stream).map_err(|error| self.broken(&error))?;
        answer.map_err(|error| Error {
            message: format!("on {}, {}", self.transport.name, error.message),
            ..error
        })
    }

    pub(crate) fn ask<T: DeserializeOwned>(&self, request: &Request) -> Result<T> {
        self.answer(&self.send(request)?)
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        self.mux.hang_up();
    }
}

fn carry(stream: &UnixStream, api: SocketAddr) -> io::Result<()> {
    let daemon = TcpStream::connect(api)?;
    daemon.set_nodelay(true).map(|()| splice::<std::net::TcpStream>(stream, &daemon))
}

impl Link {
    /// Sends the files if the far side has none, as at the start and after its container was lost.
    pub(crate) fn establish(
        pipe: Pipe,
        greeting: Greeting,
        worktree: Arc<Workspace>,
        start_commit: Option<String>,
    ) -> Result<Arc<Self>> {
        let is_set_up = (greeting.is_filled && greeting.is_set_up).into();
        let link = Arc::new(Self {
            pipe,
            worktree,
            greeting,
            start_commit,
            is_set_up,
            is_copy_gone: false.into(),
            cursors: Mutex::default(),
        });
        link.worktree.recorder().await_baseline();
        link.worktree.recorder().catch_up(Extent::Workspace);
        if !link.greeting.is_filled {
            link.fill()?;
        }
        let mut changes = link.pipe.send(&Request::Watch)?;
        link.pipe.answer::<()>(&changes)?;

        let (wake, wakes) = mpsc::sync_channel(1);
        let weak = Arc::downgrade(&link);
        let on_change = wake.clone();
        thread::spawn(move || {
            while let Ok(1..) = changes.read(&mut [0; 4096]) {
                let _ = on_change.try_send(());
            }
        });
        let follower = weak.clone();
        thread::spawn(move || {
            for link in wakes.iter().map_while(|()| follower.upgrade()) {
                let _ = link.synchronise();
            }
        });
        link.worktree.recorder().mirror().connect(link.greeting.root.clone().into(), move |urgency| {
            ask_to_synchronise(&weak, &wake, urgency)
        });
        link.synchronise().map(|()| link)
    }

    pub(crate) fn mark(&self, stage: SetUp) -> Result<()> {
        self.pipe
            .ask(&Request::Mark(stage))
            .map(|()| self.is_set_up.store(stage == SetUp::Done, Ordering::SeqCst))
    }
}

/// Without a connection the worktree is all there is, and the next connection catches up.
fn ask_to_synchronise(link: &Weak<Link>, wake: &SyncSender<()>, urgency: Urgency) -> Result<()> {
    match (urgency, link.upgrade().filter(|link| !link.pipe.is_lost())) {
        (_, Some(link)) if link.is_copy_gone.load(Ordering::SeqCst) => Ok(()),
        (Urgency::Now | Urgency::Thorough, Some(link)) => {
            let levelled =
                if urgency == Urgency::Now { link.synchronise() } else { link.synchronise_every_file() };
            levelled.or_else(|error| if link.pipe.is_lost() { Ok(()) } else { Err(error) })
        }
        (Urgency::Soon, Some(_)) => {
            // If the channel is full, a pass is due anyway.
            let _ = wake.try_send(());
            Ok(())
        }
        (_, None) => Ok(()),
    }
}

#[derive(Default)]
pub(super) struct Cursors {
    /// The newest change that has been dealt with, here and there. `None` asks for a comparison of all files.
    pub(crate) dealt_with: Option<(ChangeId, ChangeId)>,
    /// The files to compare in the next pass, even if they have no new change.
    pub(crate) undecided: BTreeSet<String>,
    /// The files that the far side has been told to watch closely.
    pub(crate) watched: HashSet<String>,
    /// The states that could not be written. Each is tried again, but does not make writes to other files fail.
    pub(crate) failed: HashMap<String, Option<FileState>>,
    /// The length of the far side's log of HEAD when its commits were last brought.
    pub(crate) head_log_bytes: u64,
    pub(crate) last_warning: Option<String>,
}
