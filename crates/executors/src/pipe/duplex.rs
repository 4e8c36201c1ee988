//! Connections whose two directions end one by one, and joining two of them.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::thread;

pub(crate) trait Duplex: Sync {
    fn end_output(&self);
}

impl Duplex for UnixStream {
    fn end_output(&self) {
        let _ = self.shutdown(Shutdown::Write);
    }
}

impl Duplex for std::net::TcpStream {
    fn end_output(&self) {
        let _ = self.shutdown(Shutdown::Write);
    }
}

/// Passes on all that either says, until both have ended.
///
/// Callers name `T`, since on macOS its inference does not end.
pub(crate) fn splice<T: Duplex>(mut stream: &UnixStream, other: &T)
where
    for<'a> &'a T: Read + Write,
{
    thread::scope(|scope| {
        scope.spawn(move || {
            let _ = io::copy(&mut stream, &mut { other });
            other.end_output();
        });
        let _ = io::copy(&mut { other }, &mut stream);
        stream.end_output();
    });
}
