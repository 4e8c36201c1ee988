//! Stand-ins for systems on which nothing is traced. Nothing listens for tracers there, so none of this is reached.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use sidebench_attribution::traced::{Progress, Thread, Touch};

use crate::{Order, Wire};

const WHY: &str = "tracing needs Linux on x86-64 or arm64";

pub struct Tracer;

pub enum Kept {}

#[derive(Default)]
pub struct ThreadReader {}

#[derive(Clone, Copy)]
pub struct ThreadLook {
    pub is_git: bool,
}

pub fn may_remove_repository(_: u32, _: &[Touch]) -> bool {
    false
}

impl ThreadReader {
    pub fn look(&mut self, _: u32) -> ThreadLook {
        ThreadLook { is_git: false }
    }
}

impl ThreadLook {
    pub fn as_stopped(&self) -> Thread {
        Thread::default()
    }

    pub fn progress_since(&self, _: Thread) -> Progress {
        Progress::Past
    }
}

fn unsupported<T>() -> io::Result<T> {
    Err(io::Error::new(ErrorKind::Unsupported, WHY))
}

impl Tracer {
    pub fn start(_: Order, command: Command, _: impl Fn(&str)) -> io::Result<(Self, Child)> {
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

    pub fn wait(self, _: impl Fn(&str)) -> io::Result<u8> {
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

pub fn files_written_by_others(_: i32) -> HashSet<PathBuf> {
    HashSet::new()
}

/// The files that programs other than this one have open. Without /proc, `lsof` knows.
pub fn files_open_in_others() -> HashSet<PathBuf> {
    let mut lsof = Command::new("lsof");
    lsof.args(["-nPw", "-Fn", "-d", "0-1048576", "-p", &format!("^{}", std::process::id()), "-a"]);
    let listing =
        sidebench_process::run(lsof, &[], std::time::Duration::from_secs(10)).map(|output| output.stdout);
    String::from_utf8_lossy(&listing.unwrap_or_default())
        .lines()
        .filter_map(|line| line.strip_prefix('n'))
        .map(PathBuf::from)
        .collect()
}

pub fn is_open_for_writing(_: &std::fs::File) -> bool {
    false
}
