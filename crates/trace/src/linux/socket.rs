//! The socket on which the journal hears tracers.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::thread;

use crate::Wire;

/// A socket's path has room for about 100 bytes, so it is named through a descriptor of its folder.
fn by_short_name<T>(socket: &Path, open: impl FnOnce(PathBuf) -> io::Result<T>) -> io::Result<T> {
    let folder = File::open(socket.parent().unwrap_or(socket))?;
    open(
        Path::new(&format!("/proc/self/fd/{}", folder.as_raw_fd()))
            .join(socket.file_name().unwrap_or_default()),
    )
}

pub(super) fn connect(socket: &Path) -> io::Result<UnixStream> {
    by_short_name(socket, UnixStream::connect)
}

/// Has `serve` called with each tracer and its process id, on a thread of its own. The folder must be private.
#[expect(clippy::disallowed_methods, reason = "the socket is in no workspace")]
pub fn listen(socket: &Path, serve: impl Fn(Wire, i32) + Clone + Send + 'static) -> io::Result<()> {
    // An earlier daemon may have left its socket.
    let _ = std::fs::remove_file(socket);
    let listener = by_short_name(socket, UnixListener::bind)?;
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let (Ok(peer), serve) = (rustix::net::sockopt::socket_peercred(&stream), serve.clone()) else {
                continue;
            };
            thread::spawn(move || serve(Wire::new(stream), peer.pid.as_raw_pid()));
        }
    });
    Ok(())
}
