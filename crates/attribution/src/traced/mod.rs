//! Turns a tracer's announcements and the watcher's notices into evidence of who wrote each file.
//!
//! A tracer announces a system call before the call is made. The watcher then sends notices, which name a file and
//! no process. Each notice is matched with an announced call on that file, and one that is left over is an untraced
//! write.
//!
//! Since a notice may come from another process, it never ends a call. Nor does a timeout. A call ends when a check in
//! /proc shows that its thread has gone on and that the file is closed. The caller makes those checks when
//! [`TracedWrites::next_check`] says so.

mod call;
mod file;
mod writes;

pub use call::{Act, CallState, Notice, Progress, Thread, Touch, TracedWriter};
pub use file::TracedEvidence;
pub use writes::{DueCheck, TracedWrites};
