//! Which of the workspace's files a stopped call is about to change. Paths are resolved as its caller would.
//!
//! A call that is bound to fail is left out, or the next write by anyone might pass for its result.

use std::ffi::OsString;
use std::fs::{self, FileType};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use libc::{AT_REMOVEDIR, O_APPEND, O_CREAT, O_EXCL, O_NOFOLLOW, O_PATH, O_TRUNC, O_WRONLY};
use rustix::fs::{Access, Mode, OFlags};
use sidebench_attribution::traced::{Act, Touch};
use sidebench_types::escape_path;

use super::calls::{Place, Shape, may_write, shape_of};
use super::kernel::Stopped;

/// The smallest page, and also the longest path.
const PAGE: usize = 4096;
const MOST_LINKS: usize = 40;
/// The names under which a process finds itself, and where they are beneath its folder in /proc.
const OWN_NAMES: &[(&str, &str)] = &[
    ("/proc/self", ""),
    ("/proc/thread-self", ""),
    ("/dev/fd", "fd"),
    ("/dev/stdin", "fd/0"),
    ("/dev/stdout", "fd/1"),
    ("/dev/stderr", "fd/2"),
];

/// A name in a folder that exists, and what it names now.
struct Entry {
    path: PathBuf,
    kind: Option<FileType>,
}

/// What a call is about to do to the paths beneath each of `roots`, by its index. The first that holds a path gets it.
/// Fails if the caller's memory cannot be read.
pub(super) fn touched_by(call: &Stopped, roots: &[PathBuf]) -> io::Result<Vec<(usize, Touch)>> {
    let argument = |at: Option<usize>| at.map(|at| call.arguments[at] as i32);
    let entry = |place, follows| Ok::<_, io::Error>(entry_at(call.path(place)?, follows));
    let touch = |entry: &Entry, act, is_folder| {
        let (index, path) = roots
            .iter()
            .enumerate()
            .find_map(|(index, root)| Some((index, entry.path.strip_prefix(root).ok()?)))?;
        (!path.as_os_str().is_empty()).then(|| (index, Touch { path: escape_path(path), act, is_folder }))
    };
    let alone = |entry: Option<Entry>, act| Vec::from_iter(entry.and_then(|entry| touch(&entry, act, false)));
    let open = |file, flags: i32| {
        if !may_write(flags) || flags & O_PATH != 0 {
            return Ok(vec![]);
        }
        let must_be_new = flags & (O_CREAT | O_EXCL) == O_CREAT | O_EXCL;
        let act = if flags & (O_APPEND | O_TRUNC) == O_APPEND { Act::Append } else { Act::Open };
        let can_open = |entry: &Entry| match entry.kind {
            Some(kind) => {
                kind.is_file()
                    && !must_be_new
                    && (!roots.iter().any(|root| entry.path.starts_with(root)) || is_writable(&entry.path))
            }
            None => flags & O_CREAT != 0,
        };
        Ok(alone(entry(file, !must_be_new && flags & O_NOFOLLOW == 0)?.filter(can_open), act))
    };
    let is_file = |entry: &Entry| entry.kind.is_some_and(|kind| !kind.is_dir());
    Ok(match shape_of(call.number) {
        Some(Shape::Open { file, flags }) => {
            return open(file, argument(flags).unwrap_or(O_CREAT | O_WRONLY | O_TRUNC));
        }
        Some(Shape::OpenHow { file, how }) => {
            let mut flags = [0; 8];
            call.memory()?.read_at(&mut flags, call.arguments[how])?;
            return open(file, u64::from_ne_bytes(flags) as i32);
        }
        Some(Shape::Rename { from, to, flags }) => {
            let has = |flag| argument(flags).is_some_and(|flags| flags as u32 & flag != 0);
            let Some((from, to)) = entry(from, false)?.zip(entry(to, false)?) else { return Ok(vec![]) };
            let is_refused = has(libc::RENAME_NOREPLACE) && to.kind.is_some() || from.path == to.path;
            let back = has(libc::RENAME_EXCHANGE).then_some((&to, &from));
            let moves =
                [(&from, &to)].into_iter().chain(back).filter(|(from, _)| from.kind.is_some() && !is_refused);
            let ends = |(from, to): (&Entry, &Entry)| {
                [touch(from, Act::Move, !is_file(from)), touch(to, Act::Arrive, !is_file(from))]
            };
            moves.flat_map(ends).flatten().collect()
        }
        Some(Shape::Unlink { file, flags })
            if argument(flags).is_none_or(|flags| flags & AT_REMOVEDIR == 0) =>
        {
            alone(entry(file, false)?.filter(is_file), Act::Leave)
        }
        Some(Shape::Unlink { file, .. } | Shape::RemoveFolder(file)) => {
            let folder = entry(file, false)?.filter(|entry| entry.kind.is_some_and(|kind| kind.is_dir()));
            Vec::from_iter(folder.and_then(|folder| touch(&folder, Act::RemoveFolder, true)))
        }
        Some(Shape::Link(name)) => alone(entry(name, false)?.filter(|it| it.kind.is_none()), Act::Arrive),
        Some(Shape::Truncate(file)) => alone(entry(file, true)?.filter(is_file), Act::Truncate),
        Some(Shape::TruncateOpen) => alone(appended_file(call).filter(is_file), Act::Truncate),
        Some(Shape::Chmod(file)) => alone(entry(file, true)?.filter(is_file), Act::SetMode),
        Some(Shape::Execute(_)) | None => vec![],
    })
}

/// The program that a call is about to start, if it is such a call.
pub(super) fn program_of(call: &Stopped) -> Option<PathBuf> {
    match shape_of(call.number)? {
        Shape::Execute(program) => call.path(program).ok(),
        _ => None,
    }
}

/// The file of a call's descriptor, if that was opened to append. Any other open has said what may follow.
fn appended_file(call: &Stopped) -> Option<Entry> {
    let descriptor = call.arguments[0] as i32;
    let facts = fs::read_to_string(format!("/proc/{}/fdinfo/{descriptor}", call.thread)).ok()?;
    let flags =
        i32::from_str_radix(facts.lines().find_map(|line| line.strip_prefix("flags:"))?.trim(), 8).ok()?;
    entry_at(format!("/proc/{}/fd/{descriptor}", call.thread).into(), true).filter(|_| flags & O_APPEND != 0)
}

fn is_writable(file: &Path) -> bool {
    rustix::fs::access(file, Access::WRITE_OK).is_ok()
}

impl Stopped {
    /// A path that means to this process what the argument means to the caller.
    fn path(&self, place: Place) -> io::Result<PathBuf> {
        let given = self.text_at(self.arguments[place.path])?;
        let process = PathBuf::from(format!("/proc/{}", self.thread));
        let own = OWN_NAMES
            .iter()
            .find_map(|(name, beneath)| Some((process.join(beneath), given.strip_prefix(name).ok()?)));
        let (start, rest) = match (own, given.strip_prefix("/"), place.folder_in(&self.arguments)) {
            (Some(own), ..) => own,
            (_, Ok(rest), _) => (process.join("root"), rest),
            (.., Some(fd)) => (process.join(format!("fd/{fd}")), &*given),
            (.., None) => (process.join("cwd"), &*given),
        };
        Ok(start.join(rest))
    }

    /// Some container engines refuse `process_vm_readv`, and allow this.
    fn memory(&self) -> io::Result<fs::File> {
        fs::File::open(format!("/proc/{}/mem", self.thread))
    }

    fn text_at(&self, mut address: u64) -> io::Result<PathBuf> {
        let memory = self.memory()?;
        let mut text = Vec::new();
        let mut buffer = [0; 256];
        while text.len() < PAGE {
            let most = buffer.len().min(PAGE - address as usize % PAGE);
            let count = memory.read_at(&mut buffer[..most], address)?;
            let before_nul = buffer[..count].split(|byte| *byte == 0).next().unwrap_or_default();
            text.extend(before_nul);
            if before_nul.len() < most {
                break;
            }
            address += most as u64;
        }
        Ok(OsString::from_vec(text).into())
    }
}

/// `None` if its folder is not there.
fn entry_at(mut path: PathBuf, follows: bool) -> Option<Entry> {
    for _ in 0..MOST_LINKS {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let opened = rustix::fs::open(path.parent()?, flags, Mode::empty()).ok()?;
        let folder = fs::read_link(format!("/proc/self/fd/{}", opened.as_raw_fd())).ok()?;
        path = folder.join(path.file_name()?);
        let kind = fs::symlink_metadata(&path).ok().map(|metadata| metadata.file_type());
        if !follows || !kind.is_some_and(|kind| kind.is_symlink()) {
            return Some(Entry { path, kind });
        }
        path = folder.join(fs::read_link(&path).ok()?);
    }
    None
}
