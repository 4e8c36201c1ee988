//! Many streams over one pipe. Each is handed out as a unix socket, and has a window of its own, so one that
//! nobody reads holds up no other.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// Each side's first words. Anything before them, such as a login shell's banner, is passed over.
const GREETING: &str = "sidebench-pipe-";
/// Raised with any change to the frames or to `wire` that an earlier release would misread.
const PROTOCOL: &str = "2";
const MAX_BANNER_BYTES: u64 = 1 << 20;
const MAX_FRAME_BYTES: usize = 64 << 10;
/// How much of a stream may be on its way.
const WINDOW_BYTES: usize = 2 << 20;
const MAX_STREAMS: usize = 256;
const PINGS_PER_SILENCE: u32 = 6;

const OPEN: u8 = 0;
const DATA: u8 = 1;
/// The receiver has passed on this many more bytes.
const CREDIT: u8 = 2;
/// The sender has no more to send.
const END: u8 = 3;
/// The receiver takes no more.
const REFUSE: u8 = 4;
const PING: u8 = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Daemon,
    Helper,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Closed,
    Silent,
    OtherProtocol,
    Garbled,
}

pub(crate) struct Frame {
    kind: u8,
    stream: u32,
    bytes: Vec<u8>,
}

pub(crate) struct Mux {
    side: Side,
    silence: Duration,
    /// `None` closes the pipe.
    outbox: Sender<Option<Frame>>,
    state: Mutex<State>,
}

struct State {
    streams: HashMap<u32, Route>,
    /// The id of the last stream that this side opened. The daemon's ids are odd, and the helper's even.
    last_id: u32,
    has_ended: bool,
}

struct Route {
    inbox: Option<Sender<Vec<u8>>>,
    flow: Arc<Flow>,
}

struct Flow {
    socket: UnixStream,
    /// How much more may be sent. `None` once the other side takes no more.
    room: Mutex<Option<usize>>,
    has_room: Condvar,
    /// What has arrived and is not passed on yet.
    backlog: Mutex<usize>,
}

/// Shared by a stream's two threads, so that the stream is forgotten when both have ended.
struct Pumps {
    mux: Arc<Mux>,
    id: u32,
    flow: Arc<Flow>,
}

impl Mux {
    /// The other side counts as gone after `silence`.
    pub(crate) fn new(side: Side, silence: Duration, output: impl Write + Send + 'static) -> Arc<Self> {
        let (outbox, frames) = mpsc::channel();
        thread::spawn(move || write_frames(output, &frames, silence / PINGS_PER_SILENCE));
        let state =
            State { streams: HashMap::new(), last_id: u32::from(side == Side::Daemon), has_ended: false };
        Arc::new(Self { side, silence, outbox, state: Mutex::new(state) })
    }

    pub(crate) fn open(self: &Arc<Self>) -> io::Result<UnixStream> {
        let mut state = self.state.lock();
        if state.has_ended || state.streams.len() >= MAX_STREAMS {
            return Err(io::Error::other(if state.has_ended {
                "the pipe has closed"
            } else {
                "the pipe is full"
            }));
        }
        let pair = UnixStream::pair()?;
        let id = state.last_id.wrapping_add(2);
        state.last_id = id;
        self.send(OPEN, id, vec![]);
        Ok(self.attach(&mut state, id, pair))
    }

    /// Closes this side's half of the pipe, which tells the other side to end.
    pub(crate) fn hang_up(&self) {
        let _ = self.outbox.send(None);
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.state.lock().has_ended
    }

    /// Serves the pipe until it ends, and with it every stream. `accept` must not block.
    pub(crate) fn run(
        self: &Arc<Self>,
        input: impl Read + Send + 'static,
        accept: impl Fn(UnixStream),
    ) -> Ending {
        let (sender, frames) = mpsc::sync_channel(16);
        thread::spawn(move || {
            let ending = read_frames(input, |frame| sender.send(Ok(frame)).is_ok());
            sender.send(Err(ending)).is_ok()
        });
        let ending = loop {
            match frames.recv_timeout(self.silence) {
                Ok(Ok(frame)) => match self.take(frame) {
                    Ok(Some(opened)) => accept(opened),
                    Ok(None) => {}
                    Err(ending) => break ending,
                },
                Ok(Err(ending)) => break ending,
                Err(RecvTimeoutError::Timeout) => break Ending::Silent,
                Err(RecvTimeoutError::Disconnected) => break Ending::Closed,
            }
        };
        self.hang_up();
        let mut state = self.state.lock();
        state.has_ended = true;
        for (_, route) in state.streams.drain() {
            route.flow.stop_sending();
        }
        ending
    }

    fn take(self: &Arc<Self>, Frame { kind, stream, bytes }: Frame) -> Result<Option<UnixStream>, Ending> {
        let mut state = self.state.lock();
        let is_theirs = (stream % 2 == 1) != (self.side == Side::Daemon);
        let is_full = state.streams.len() >= MAX_STREAMS;
        match (kind, state.streams.get_mut(&stream)) {
            (OPEN, None) if is_theirs => match UnixStream::pair().ok().filter(|_| !is_full) {
                Some(pair) => return Ok(Some(self.attach(&mut state, stream, pair))),
                None => {
                    for kind in [REFUSE, END] {
                        self.send(kind, stream, vec![]);
                    }
                }
            },
            (DATA, Some(Route { inbox: Some(inbox), flow })) => {
                let mut backlog = flow.backlog.lock();
                *backlog += bytes.len();
                if *backlog > WINDOW_BYTES || bytes.is_empty() {
                    return Err(Ending::Garbled);
                }
                let _ = inbox.send(bytes);
            }
            (CREDIT, Some(Route { flow, .. })) => {
                let count = u32::from_be_bytes(bytes.try_into().map_err(|_| Ending::Garbled)?);
                for room in flow.room.lock().iter_mut() {
                    *room = WINDOW_BYTES.min(*room + count as usize);
                }
                flow.has_room.notify_all();
            }
            (END, Some(route)) => route.inbox = None,
            (REFUSE, Some(route)) => route.flow.stop_sending(),
            (DATA | CREDIT | END | REFUSE | PING, _) => {}
            _ => return Err(Ending::Garbled),
        }
        Ok(None)
    }

    fn attach(
        self: &Arc<Self>,
        state: &mut State,
        id: u32,
        (socket, theirs): (UnixStream, UnixStream),
    ) -> UnixStream {
        let room = Mutex::new(Some(WINDOW_BYTES));
        let flow = Arc::new(Flow { socket, room, has_room: Condvar::new(), backlog: Mutex::new(0) });
        let (inbox, arrivals) = mpsc::channel();
        state.streams.insert(id, Route { inbox: Some(inbox), flow: flow.clone() });
        let sending = Arc::new(Pumps { mux: self.clone(), id, flow });
        let receiving = sending.clone();
        thread::spawn(move || sending.send());
        thread::spawn(move || receiving.receive(arrivals));
        theirs
    }

    fn send(&self, kind: u8, stream: u32, bytes: Vec<u8>) {
        // If the pipe has closed, `run` says so.
        let _ = self.outbox.send(Some(Frame { kind, stream, bytes }));
    }
}

impl Flow {
    fn stop_sending(&self) {
        *self.room.lock() = None;
        self.has_room.notify_all();
        let _ = self.socket.shutdown(Shutdown::Read);
    }
}

impl Pumps {
    fn send(&self) {
        let flow = &self.flow;
        let mut buffer = vec![0; MAX_FRAME_BYTES];
        while let Ok(count @ 1..) = (&flow.socket).read(&mut buffer) {
            let mut room = flow.room.lock();
            flow.has_room.wait_while(&mut room, |room| room.is_some_and(|room| room < count));
            let Some(room) = room.as_mut() else { break };
            *room -= count;
            self.mux.send(DATA, self.id, buffer[..count].to_vec());
        }
        self.mux.send(END, self.id, vec![]);
    }

    fn receive(&self, arrivals: Receiver<Vec<u8>>) {
        for bytes in arrivals {
            if (&self.flow.socket).write_all(&bytes).is_err() {
                return self.mux.send(REFUSE, self.id, vec![]);
            }
            *self.flow.backlog.lock() -= bytes.len();
            self.mux.send(CREDIT, self.id, (bytes.len() as u32).to_be_bytes().into());
        }
        let _ = self.flow.socket.shutdown(Shutdown::Write);
    }
}

impl Drop for Pumps {
    fn drop(&mut self) {
        self.mux.state.lock().streams.remove(&self.id);
    }
}

fn write_frames(
    output: impl Write,
    frames: &Receiver<Option<Frame>>,
    ping_after: Duration,
) -> io::Result<()> {
    let mut output = io::BufWriter::with_capacity(MAX_FRAME_BYTES, output);
    write!(output, "\n{GREETING}{PROTOCOL}\n")?;
    loop {
        let next = match frames.try_recv() {
            Ok(frame) => Ok(frame),
            Err(_) => output.flush().map(|()| frames.recv_timeout(ping_after))?,
        };
        let Frame { kind, stream, bytes } = match next {
            Ok(Some(frame)) => frame,
            Err(RecvTimeoutError::Timeout) => Frame { kind: PING, stream: 0, bytes: vec![] },
            Ok(None) | Err(RecvTimeoutError::Disconnected) => return output.flush(),
        };
        for part in [&[kind][..], &stream.to_be_bytes(), &(bytes.len() as u32).to_be_bytes(), &bytes] {
            output.write_all(part)?;
        }
    }
}

pub(crate) fn read_frames(input: impl Read, deliver: impl Fn(Frame) -> bool) -> Ending {
    let mut input = BufReader::with_capacity(MAX_FRAME_BYTES, input);
    let mut lines = input.by_ref().take(MAX_BANNER_BYTES).split(b'\n').map_while(Result::ok);
    match lines.find_map(|line| Some(line.strip_prefix(GREETING.as_bytes())? == PROTOCOL.as_bytes())) {
        Some(true) => {}
        Some(false) => return Ending::OtherProtocol,
        None => return Ending::Closed,
    }
    loop {
        match read_frame(&mut input).map(&deliver) {
            Ok(true) => {}
            Err(error) if error.kind() == ErrorKind::InvalidData => return Ending::Garbled,
            Ok(false) | Err(_) => return Ending::Closed,
        }
    }
}

fn read_frame(input: &mut impl Read) -> io::Result<Frame> {
    let mut head = [0; 9];
    input.read_exact(&mut head)?;
    let [stream, length] = [1, 5].map(|at| u32::from_be_bytes(std::array::from_fn(|byte| head[at + byte])));
    if length as usize > MAX_FRAME_BYTES {
        return Err(io::Error::from(ErrorKind::InvalidData));
    }
    let mut bytes = vec![0; length as usize];
    input.read_exact(&mut bytes).map(|()| Frame { kind: head[0], stream, bytes })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipe::duplex::Duplex;

    const PATIENT: Duration = Duration::from_secs(60);

    /// A daemon's end, to a helper that sends back whatever it gets.
    fn echoing() -> (Arc<Mux>, thread::JoinHandle<Ending>) {
        let (up, to_helper) = io::pipe().unwrap();
        let (down, mut to_daemon) = io::pipe().unwrap();
        to_daemon.write_all(b"Welcome!\nno line end").unwrap();
        let daemon = Mux::new(Side::Daemon, PATIENT, to_helper);
        let helper = Mux::new(Side::Helper, PATIENT, to_daemon);
        thread::spawn(move || {
            helper.run(up, |stream| drop(thread::spawn(move || io::copy(&mut &stream, &mut &stream))))
        });
        let served = daemon.clone();
        (daemon, thread::spawn(move || served.run(down, drop)))
    }

    #[test]
    fn a_stream_that_nobody_reads_holds_up_no_other() {
        let (mux, served) = echoing();
        let clogged = mux.open().unwrap();
        let flood = thread::spawn(move || io::copy(&mut io::repeat(1), &mut &clogged).unwrap_err().kind());

        let stream = mux.open().unwrap();
        let sent = Vec::from_iter((0..3 * WINDOW_BYTES).map(|at| (at % 251) as u8));
        let mut received = Vec::new();
        thread::scope(|scope| {
            scope.spawn(|| (&stream).write_all(&sent).map(|()| stream.end_output()));
            (&stream).read_to_end(&mut received).unwrap();
        });
        assert!(received == sent);

        mux.hang_up();
        assert_eq!((served.join().unwrap(), flood.join().unwrap()), (Ending::Closed, ErrorKind::BrokenPipe));
        assert!(mux.open().is_err());
    }

    #[test]
    fn streams_that_have_ended_are_forgotten() {
        let (mux, _) = echoing();
        for _ in 0..3 * MAX_STREAMS {
            let mut stream = mux.open().unwrap();
            stream.write_all(b"hello").unwrap();
            stream.end_output();
            assert_eq!(io::read_to_string(stream).unwrap(), "hello");
        }
    }

    #[test]
    fn a_peer_that_breaks_the_rules_ends_the_pipe() {
        let hello = format!("{GREETING}{PROTOCOL}\n").into_bytes();
        for (input, expected) in [
            (b"sh: not found\n".to_vec(), Ending::Closed),
            (format!("{GREETING}0\n").into_bytes(), Ending::OtherProtocol),
            ([&hello[..], b"some more of the banner"].concat(), Ending::Garbled),
            ([&hello[..], &[OPEN, 0, 0, 0, 1, 0, 0, 0, 0]].concat(), Ending::Garbled),
        ] {
            assert_eq!(
                Mux::new(Side::Daemon, PATIENT, io::sink()).run(io::Cursor::new(input), drop),
                expected
            );
        }
        let (silent, _writer) = io::pipe().unwrap();
        assert_eq!(
            Mux::new(Side::Daemon, Duration::from_millis(6), io::sink()).run(silent, drop),
            Ending::Silent
        );
    }
}
