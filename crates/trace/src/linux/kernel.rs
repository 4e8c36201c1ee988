//! The system calls that have no safe wrapper. All of tracing's `unsafe` is here.
//!
//! Each function hands the kernel a value that it owns for the length of the call. See seccomp_unotify(2).
#![expect(unsafe_code, reason = "seccomp's notifications have no safe interface")]

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};

use rustix::io::{FdFlags, fcntl_getfd};
use seccompiler::sock_filter;

/// `SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP`: the two sides take turns on one core. It needs Linux 6.6.
const SYNC_WAKE_UP: u64 = 1;

/// Receives the calls that a filter has stopped. Once it is closed, they all fail.
pub(super) struct Listener(OwnedFd);

pub(super) struct Stopped {
    pub(super) id: u64,
    pub(super) thread: u32,
    pub(super) number: i64,
    pub(super) arguments: [u64; 6],
}

fn checked(result: impl Into<i64>) -> io::Result<i64> {
    Some(result.into()).filter(|result| *result >= 0).ok_or_else(io::Error::last_os_error)
}

impl Listener {
    /// Puts this thread, and all that it starts, under the filter for good.
    pub(super) fn install(filter: &[sock_filter]) -> io::Result<Self> {
        rustix::thread::set_no_new_privs(true)?;
        let program =
            libc::sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut().cast() };
        // Without the second flag, a signal would fail a call with EINTR for as long as it waits for the journal.
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        // SAFETY: `program` points at `filter`, which has the kernel's layout and which it only copies.
        let fd = checked(unsafe {
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
        })?;
        // SAFETY: the descriptor is new, so nothing else owns it.
        let listener = unsafe { OwnedFd::from_raw_fd(fd as RawFd) };
        // SAFETY: this request takes a number, and no pointer.
        unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
        Ok(Self(listener))
    }

    /// Takes the next stopped call. Fails if the caller was interrupted or killed just then.
    pub(super) fn receive(&self) -> io::Result<Stopped> {
        let data = libc::seccomp_data { nr: 0, arch: 0, instruction_pointer: 0, args: [0; 6] };
        let mut call = libc::seccomp_notif { id: 0, pid: 0, flags: 0, data };
        // SAFETY: the request's number holds the size of `call`, which is all that the kernel fills.
        checked(unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) })?;
        Ok(Stopped { id: call.id, thread: call.pid, number: call.data.nr.into(), arguments: call.data.args })
    }

    /// Whether the call's thread is still stopped in it, and so has not died and left its id to another.
    pub(super) fn is_waiting(&self, id: u64) -> bool {
        // SAFETY: the kernel reads one u64.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &id) == 0 }
    }

    pub(super) fn let_continue(&self, id: u64) {
        let flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
        let answer = libc::seccomp_notif_resp { id, val: 0, error: 0, flags };
        // SAFETY: the kernel reads `answer`. It is repeated after a signal, and otherwise fails only if the caller is gone.
        let send = || unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) };
        while checked(send()).is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {}
    }
}

/// The descriptors beyond the standard three that this process was started with. Call it once, before any thread starts.
pub(super) fn take_inherited() -> io::Result<Vec<OwnedFd>> {
    let mut inherited = Vec::new();
    for entry in std::fs::read_dir("/proc/self/fd")? {
        let Ok(fd @ 3..) = entry?.file_name().to_string_lossy().parse::<RawFd>() else { continue };
        // SAFETY: it is open, since it is listed and there is no other thread to close it.
        let open = unsafe { OwnedFd::from_raw_fd(fd) };
        // What Rust opens is closed on exec, and has an owner already.
        if fcntl_getfd(&open).is_ok_and(|flags| !flags.contains(FdFlags::CLOEXEC)) {
            inherited.push(open)
        } else {
            std::mem::forget(open)
        }
    }
    Ok(inherited)
}

/// Whether any process has the file open for writing. False also where that cannot be found out.
///
/// A read lease is refused just then. See "Leases" in fcntl(2).
pub fn is_open_for_writing(file: &std::fs::File) -> bool {
    const F_SETSIG: i32 = 10;
    // SAFETY: these commands take a plain integer, and the descriptor is open.
    let control =
        |command, argument: i32| checked(unsafe { libc::fcntl(file.as_raw_fd(), command, argument) });
    // A writer that comes during the lease would otherwise end this process with SIGIO.
    let lease = control(F_SETSIG, libc::SIGURG).and_then(|_| control(libc::F_SETLEASE, libc::F_RDLCK));
    let _ = control(libc::F_SETLEASE, libc::F_UNLCK);
    lease.is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
}
