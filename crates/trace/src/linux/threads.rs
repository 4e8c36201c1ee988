//! What /proc shows of a traced thread: whether it is past the call in which it was stopped.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use sidebench_attribution::traced::{Progress, Thread};

use super::calls::shape_of;

/// The kernel shares a thread's time out between user and system by sampling, so one more tick proves nothing.
const SURE_USER_TICKS: u64 = 2;
const ENTRIES: [&str; 3] = ["status", "io", "stat"];
const READ_BYTES: usize = 4096;

/// Reads threads' counters. It keeps the last thread's files open, since opening them takes longer than reading them.
#[derive(Default)]
pub struct ThreadReader {
    id: u32,
    files: [Option<File>; 3],
}

/// A thread at one moment.
#[derive(Clone, Copy)]
pub struct ThreadLook {
    counters: Thread,
    /// `None` if the thread is gone.
    state: Option<char>,
    pub is_git: bool,
}

impl ThreadReader {
    pub fn look(&mut self, id: u32) -> ThreadLook {
        // The files of a thread that has ended cannot be read, even if another has its id by now.
        let [mut status, mut io, mut stat] = if id == self.id { self.read() } else { Default::default() };
        if status.is_empty() || io.is_empty() {
            *self = Self { id, files: ENTRIES.map(|name| File::open(entry_path(id, name)).ok()) };
            [status, io, stat] = self.read();
        }
        let count = |text, name| field(text, name).and_then(|count| count.parse().ok()).unwrap_or(0);
        // The user time is the twelfth field after the command's name, which may hold spaces.
        let user_ticks =
            stat.rsplit_once(") ").and_then(|(_, fields)| fields.split(' ').nth(11)?.parse().ok());
        let counters = Thread {
            id,
            sleeps: count(&status, "\nvoluntary_ctxt_switches:"),
            reads_and_writes: count(&io, "syscr:") + count(&io, "syscw:"),
            user_ticks: user_ticks.unwrap_or(0),
        };
        let state = field(&status, "\nState:").and_then(|state| state.chars().next());
        ThreadLook { counters, state, is_git: field(&status, "Name:") == Some("git") }
    }

    fn read(&self) -> [String; 3] {
        self.files.each_ref().map(|file| file.as_ref().map(read_anew).unwrap_or_default())
    }
}

impl ThreadLook {
    /// The counters of a thread whose call is stopped by the filter.
    pub fn as_stopped(&self) -> Thread {
        // A thread that is running has yet to fall asleep in the call.
        Thread { sleeps: self.counters.sleeps + u64::from(self.state == Some('R')), ..self.counters }
    }

    /// Compares the thread with how it was while its call was stopped.
    pub fn progress_since(&self, stopped: Thread) -> Progress {
        let Self { counters: now, state, .. } = *self;
        if matches!(state, None | Some('Z' | 'X'))
            || now.reads_and_writes > stopped.reads_and_writes
            || now.user_ticks >= stopped.user_ticks + SURE_USER_TICKS
        {
            return Progress::Past;
        }
        // In state D, the thread may be waiting for the disk in the middle of the call.
        if now.sleeps <= stopped.sleeps || state == Some('D') {
            return Progress::InCall;
        }
        // Under Yama only an ancestor may read which call it sleeps in, and the daemon is not always one.
        match read_entry(stopped.id, "syscall").split(' ').next().and_then(|number| number.parse().ok()) {
            Some(number) if shape_of(number).is_none() => Progress::Past,
            _ => Progress::Slept,
        }
    }
}

/// Reading from the start has the kernel write the text anew. A short read is the end.
fn read_anew(file: &File) -> String {
    let mut bytes = Vec::new();
    let mut buffer = [0; READ_BYTES];
    while let Ok(count) = file.read_at(&mut buffer, bytes.len() as u64) {
        bytes.extend_from_slice(&buffer[..count]);
        if count < READ_BYTES {
            break;
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    Some(text[text.find(name)? + name.len()..].lines().next()?.trim())
}

pub(super) fn is_git(thread: u32) -> bool {
    read_entry(thread, "comm") == "git\n"
}

/// `git clean -ff` removes nested repositories.
pub(super) fn is_git_clean(thread: u32) -> bool {
    read_entry(thread, "cmdline").split('\0').any(|word| word == "clean")
}

fn read_entry(thread: u32, name: &str) -> String {
    fs::read_to_string(entry_path(thread, name)).unwrap_or_default()
}

fn entry_path(thread: u32, name: &str) -> String {
    format!("/proc/{thread}/task/{thread}/{name}")
}
