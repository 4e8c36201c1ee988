//! Stand-ins for systems on which nothing is traced. Nothing listens for tracers there, so none of this is reached.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use sidebench_attribution::traced::{Progress, Thread};

use crate::{Order, Wire};

const WHY: &str = "tracing needs Linux on x86-64 or arm64";

pub struct Tracer;

pub enum Kept {}

pub fn is_git(_: u32) -> bool {
    false
}

pub fn stopped_thread(id: u32) -> Thread {
    Thread { id, ..Thread::default() }
}

pub fn progress_of(_: Thread) -> Progress {
    Progress::Past
}

fn unsupported<T>() -> io::Result<T> {
    Err(io::Error::new(ErrorKind::Unsupported, WHY))
}

impl Tracer {
    pub fn start(_: Order, command: Command) -> io::Result<(Self, Child)> {
        Ok((Self, sidebench_process::start_in_foreground(command)?))
    }

    pub fn finish(self) {}
}

impl Kept {
    pub fn start(_: impl FnOnce(i32) -> Command) -> io::Result<Self> {
        unsupported()
    }

    pub fn pid(&self) -> Option<i32> {
        match *self {}
    }

    pub fn wait(self) -> io::Result<u8> {
        match self {}
    }
}

pub fn keep(_: Order, _: Command, _: i32) -> io::Result<u8> {
    unsupported()
}

pub fn listen(_: &Path, _: impl Fn(Wire, i32) + Clone + Send + 'static) -> io::Result<()> {
    unsupported()
}

pub fn obstacle() -> Option<String> {
    Some(WHY.into())
}

pub fn files_being_written(_: i32) -> HashSet<PathBuf> {
    HashSet::new()
}
