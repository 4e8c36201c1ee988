//! A tracer's connection to the journal. A call waits while its file is being copied, and never for a journal that
//! is slow or away.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::time::{Duration, SystemTime};

use sidebench_attribution::traced::{Act, Touch};
use sidebench_types::unescape_path;

use super::socket;
use crate::protocol::PATIENCE;
use crate::{Answer, Missed, Order, Request, Wire};

const NO_WAIT: Duration = Duration::from_micros(1);
/// How many bytes of missed paths are sent at once. They must fit the socket's buffer, so that sending cannot block.
const MISSED_BYTES_AT_ONCE: usize = 16 << 10;
const MOST_MISSED: usize = 100_000;

pub(super) struct Link {
    order: Order,
    is_original: bool,
    wire: Option<Wire>,
    /// The answer to an earlier request did not come in time, and is still to come.
    is_behind: bool,
    is_unwanted: bool,
    /// The paths of the calls that went ahead unannounced, each as [`Missed`] has it.
    missed: BTreeMap<String, Option<u64>>,
    missed_since: SystemTime,
    /// Why writes cannot all be seen, until the journal has been told.
    blindness: Option<String>,
}

impl Link {
    pub(super) fn open(order: Order, is_original: bool) -> Self {
        let mut link = Self {
            order,
            is_original,
            wire: None,
            is_behind: false,
            is_unwanted: false,
            missed: BTreeMap::new(),
            missed_since: SystemTime::now(),
            blindness: None,
        };
        link.catch_up();
        link
    }

    /// Tells the journal of a call, and gives the folders that it ignores.
    pub(super) fn announce(&mut self, thread: u32, touches: Vec<Touch>) -> Vec<String> {
        // The second try is for a journal that has been started again since the last call.
        for _ in 0..2 {
            let is_ready = self.catch_up();
            if self.missed.is_empty() {
                self.missed_since = SystemTime::now();
            }
            if let Some(ignored) =
                is_ready.then(|| self.ask(&Request::Writing { thread, touches: touches.clone() })).flatten()
            {
                return ignored;
            }
            if self.is_behind {
                break;
            }
        }
        if self.missed.len() < MOST_MISSED && !self.is_unwanted {
            for Touch { path, act, .. } in touches {
                let file = self.order.root.join(unescape_path(&path)).symlink_metadata().ok();
                let destroys = !matches!(act, Act::Append | Act::Inherit | Act::SetMode);
                self.missed
                    .entry(path)
                    .or_insert(file.filter(|file| destroys && !file.is_dir()).map(|file| file.len()));
            }
        }
        vec![]
    }

    pub(super) fn report_blindness(&mut self, why: String) {
        self.blindness = Some(why);
        self.catch_up();
    }

    pub(super) fn warn(&mut self, text: String) {
        if self.catch_up() {
            self.ask(&Request::Warning(text));
        }
    }

    pub(super) fn close(mut self) {
        if self.is_ready() {
            self.ask(&Request::Done);
        }
    }

    pub(super) fn has_unreported(&self) -> bool {
        !self.is_unwanted && (!self.missed.is_empty() || self.blindness.is_some())
    }

    /// Whether the journal may still answer, as one that has ended will not.
    pub(super) fn is_connected(&self) -> bool {
        self.wire.is_some()
    }

    /// Connects and sends what is unreported, as far as the journal keeps up. Says whether the journal is ready for
    /// more.
    pub(super) fn catch_up(&mut self) -> bool {
        if self.is_behind {
            self.hear(NO_WAIT);
        }
        if self.wire.is_none() && !self.is_unwanted {
            self.wire = socket::connect(&self.order.socket).ok().map(Wire::new);
            let Order { token, root, .. } = self.order.clone();
            self.ask(&Request::Hello { token, root, is_original: self.is_original });
        }
        while self.is_ready() && self.has_unreported() {
            let request = self.blindness.take().map_or_else(|| self.take_missed(), Request::Blind);
            self.ask(&request);
        }
        self.is_ready()
    }

    fn is_ready(&self) -> bool {
        self.wire.is_some() && !self.is_behind
    }

    fn take_missed(&mut self) -> Request {
        let mut files = Vec::new();
        let mut bytes = 0;
        while let Some((path, size)) =
            (bytes < MISSED_BYTES_AT_ONCE).then(|| self.missed.pop_first()).flatten()
        {
            bytes += files.push_mut(Missed { path, size }).path.len() + 40;
        }
        Request::Missed { since: self.missed_since, files }
    }

    fn ask(&mut self, request: &Request) -> Option<Vec<String>> {
        if self.wire.as_mut()?.send(request).is_err() {
            self.wire = None;
        }
        self.hear(PATIENCE)
    }

    fn hear(&mut self, patience: Duration) -> Option<Vec<String>> {
        let mut answer: io::Result<Answer> = Ok(Answer::Busy);
        while matches!(answer, Ok(Answer::Busy)) {
            answer = self.wire.as_mut()?.receive(Some(patience));
        }
        self.is_behind = answer.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
        match answer {
            Ok(Answer::Noted { ignored }) => return Some(ignored),
            Ok(Answer::Unwanted) => (self.is_unwanted, self.wire) = (true, None),
            _ if self.is_behind => {}
            _ => self.wire = None,
        }
        None
    }
}
