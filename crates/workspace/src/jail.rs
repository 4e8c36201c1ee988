//! Turns the paths that callers send into paths inside the workspace, or refuses them.
//!
//! This decides what a path means. Files are then opened through a `cap_std` handle of the root, so a
//! symlink that is swapped in afterwards still cannot lead outside.

use std::ffi::OsStr;
use std::fs;
use std::path::{Component, Path, PathBuf};

use cap_std::fs::Dir;
use parking_lot::Mutex;
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::Version;

use crate::spelling::{Spellings, canonical, folded};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;
const MAX_PATH_BYTES: usize = 4096;
const VCS_DIRS: [&str; 7] = [".git", ".hg", ".jj", ".svn", ".sl", ".bzr", ".pijul"];

const TEMP_PREFIX: &str = ".sidebench-";
const TEMP_SUFFIX: &str = ".tmp";
/// The file in a home whose ignore rules count for its workspace.
pub const INHERITED_RULES: &str = "inherited-ignore";

pub(crate) struct Jail {
    root: String,
    /// The name of this home's temporary files. Two daemons that share a folder must not share it.
    temp_name: String,
    /// Sidebench's home, if the workspace contains it. It holds the owner's token.
    home: Option<PathBuf>,
    /// A file of ignore rules from outside the root. Only the home of a far side has it.
    pub(crate) inherited_rules: Option<PathBuf>,
    /// What the root is called on another machine, whose agent names files by that.
    alias: Mutex<Option<PathBuf>>,
}

/// One path in its three forms, each relative to the root and spelled as on disk. The root itself is empty.
#[derive(Debug, Clone)]
pub(crate) struct Resolved {
    /// As the caller knows it.
    pub(crate) shown: String,
    /// With the symlinks among its folders followed: what is created, deleted or moved.
    pub(crate) entry: String,
    /// With every symlink followed: what is read or saved.
    pub(crate) target: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Follow {
    /// The operation is about the file that the path leads to.
    Links,
    /// The operation is about the name itself, so a symlink there may point anywhere.
    Folders,
}

impl Jail {
    /// Both paths must be canonical.
    pub(crate) fn new(root: String, home: &Path) -> Self {
        let inherited_rules = Some(home.join(INHERITED_RULES)).filter(|file| file.is_file());
        let home_id = Version::of(home.as_os_str().as_encoded_bytes()).to_string();
        Self {
            temp_name: format!("{TEMP_PREFIX}{}{TEMP_SUFFIX}", &home_id[..8]),
            inherited_rules,
            home: is_within(home, Path::new(&root)).then(|| home.to_owned()),
            root,
            alias: Mutex::default(),
        }
    }

    pub(crate) fn alias(&self) -> Option<PathBuf> {
        self.alias.lock().clone()
    }

    pub(crate) fn set_alias(&self, alias: PathBuf) {
        *self.alias.lock() = Some(alias);
    }

    pub(crate) fn root(&self) -> &Path {
        Path::new(&self.root)
    }

    pub(crate) fn root_name(&self) -> &str {
        &self.root
    }

    pub(crate) fn temp_name(&self) -> &str {
        &self.temp_name
    }

    /// Several steps' files are staged at once.
    pub(crate) fn temp_name_of_step(&self, id: i64) -> String {
        format!("{}-{id}{TEMP_SUFFIX}", self.temp_stem())
    }

    pub(crate) fn is_own_temp(&self, path: &str) -> bool {
        let name = split(path).1;
        is_temp_name(name) && name.starts_with(self.temp_stem())
    }

    /// What the names of this home's temporary files start with.
    pub(crate) fn temp_stem(&self) -> &str {
        self.temp_name.trim_end_matches(TEMP_SUFFIX)
    }

    /// Opened for each use, so that a root that was deleted and made again is found.
    pub(crate) fn dir(&self) -> Result<Dir> {
        Dir::open_ambient_dir(&self.root, cap_std::ambient_authority())
            .about(&format!("the workspace {}", self.root))
    }

    pub(crate) fn hides(&self, absolute: &Path) -> bool {
        self.home.as_ref().is_some_and(|home| is_within(absolute, home))
    }

    /// Whether deleting or moving this folder would take Sidebench's home along.
    pub(crate) fn holds_home(&self, path: &str) -> bool {
        self.home.as_ref().is_some_and(|home| is_within(home, &self.root().join(path)))
    }

    pub(crate) fn resolve(&self, path: &str, follow: Follow) -> Result<Resolved> {
        if path.contains('\0') || path.len() > MAX_PATH_BYTES {
            let message = format!("a path cannot hold a NUL character or be over {MAX_PATH_BYTES} bytes");
            return Err(Error::invalid(message, "Send a path relative to the workspace's root.")
                .for_people("Give a path from the workspace's root."));
        }
        let from_alias = self.alias().and_then(|alias| Path::new(path).strip_prefix(alias).ok());
        let asked = self.root().join(from_alias.unwrap_or(Path::new(path)));
        let real = |path_to: &Path| follow_links(path_to, &mut 0).ok_or_else(|| link_loop(path));
        let entry = match (asked.parent(), asked.file_name()) {
            (Some(folder), Some(name)) => real(folder)?.join(name),
            _ => real(&asked)?,
        };
        let mut spellings = Spellings::default();
        let target = if follow == Follow::Links { real(&entry)? } else { entry.clone() };
        let [entry, target] = [entry, target].map(|path| self.as_spelled_on_disk(path, &mut spellings));
        let target = self.inside(&target, path)?;
        // A symlink from elsewhere to the root, or into it, is just another way to spell its target.
        let entry = self.inside(&entry, path).unwrap_or_else(|_| target.clone());
        let plain = asked.strip_prefix(&self.root).ok().filter(|rest| {
            rest.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        });
        let tidy = |rest: &Path| rest.components().collect::<PathBuf>().to_string_lossy().into_owned();
        let shown = plain.map_or_else(|| entry.clone(), |rest| spellings.on_disk(self.root(), &tidy(rest)));
        Ok(Resolved { shown, entry, target })
    }

    fn as_spelled_on_disk(&self, absolute: PathBuf, spellings: &mut Spellings) -> PathBuf {
        let mut parts = absolute.components();
        let start = PathBuf::from_iter(parts.by_ref().take(self.root().components().count()));
        let is_root = start == self.root() || canonical(&start).is_ok_and(|real| real == self.root());
        match parts.as_path().to_str().filter(|_| is_root) {
            Some(rest) => self.root().join(spellings.on_disk(self.root(), rest)),
            None => absolute,
        }
    }

    /// A recorded path can have come to lead elsewhere, if a symlink took the place of one of its folders.
    pub(crate) fn require_reachable(&self, path: &str) -> Result<()> {
        let is_plain = path.split('/').all(|part| !matches!(part, "" | "." | "..")) && !path.contains('\0');
        let is_link = |(end, _)| self.root().join(&path[..end]).is_symlink();
        if is_plain
            && !is_in_vcs_dir(path)
            && !self.hides(&self.root().join(path))
            && !self.root().is_symlink()
            && !path.match_indices('/').any(is_link)
        {
            return Ok(());
        }
        Err(Error::new(
            Code::OutsideWorkspace,
            format!("{path} leads through a symlink, or out of the workspace's files"),
            "Check each part of the path.",
        ))
    }

    pub(crate) fn resolve_for_writing(&self, path: &str, follow: Follow) -> Result<Resolved> {
        let resolved = self.resolve(path, follow)?;
        if resolved.target.is_empty() {
            return Err(Error::invalid(
                "the path is the workspace's root",
                "Name a file or folder inside it.",
            ));
        }
        if [&resolved.shown, &resolved.entry, &resolved.target].iter().any(is_in_vcs_dir) {
            return Err(vcs_dir_refused(path));
        }
        Ok(resolved)
    }

    fn inside(&self, absolute: &Path, asked: &str) -> Result<String> {
        let relative = absolute.strip_prefix(&self.root).map_err(|_| {
            Error::new(
                Code::OutsideWorkspace,
                format!("{asked} leads outside the workspace"),
                format!("Use a path inside {}.", self.root),
            )
        })?;
        if self.hides(absolute) {
            let message = format!("{asked} is in Sidebench's own home");
            return Err(Error::new(Code::Forbidden, message, "Change it with another program."));
        }
        let not_unicode =
            || Error::invalid(format!("{asked} leads to a name that is not UTF-8"), "Rename it.");
        relative.to_str().map(str::to_owned).ok_or_else(not_unicode)
    }
}

/// Whether a path is a version control system's own data. Every spelling counts, as on some file systems.
pub fn is_in_vcs_dir(path: impl AsRef<Path>) -> bool {
    path.as_ref().iter().any(|part| VCS_DIRS.iter().any(|name| is_alike(part, name.as_ref())))
}

/// Whether `path` is at or beneath `folder`, in any spelling.
fn is_within(path: &Path, folder: &Path) -> bool {
    let mut parts = path.iter();
    folder.iter().all(|expected| parts.next().is_some_and(|part| is_alike(part, expected)))
}

fn is_alike(one: &OsStr, other: &OsStr) -> bool {
    one.eq_ignore_ascii_case(other)
        || !(one.is_ascii() && other.is_ascii())
            && folded(&one.to_string_lossy()) == folded(&other.to_string_lossy())
}

/// The `.git` that a path is, or is in.
pub(crate) fn repository_around(path: &str) -> Option<&str> {
    let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
    ends.map(|end| &path[..end]).find(|part| split(part).1 == ".git")
}

pub(crate) fn vcs_dir_refused(path: &str) -> Error {
    Error::new(
        Code::Forbidden,
        format!("{path} is version control's own data, which cannot be written"),
        "Use the editor::git operations, or the version control program itself.",
    )
    .for_people("Use the version control program itself.")
}

/// `name` in `folder`, where the empty folder is the root.
pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

/// The folder and the name of a path.
pub(crate) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The form of a path that system calls take.
pub(crate) fn or_dot(path: &str) -> &str {
    if path.is_empty() { "." } else { path }
}

/// Like `canonicalize`, but the path need not exist, and neither need a link's target.
fn follow_links(absolute: &Path, followed: &mut usize) -> Option<PathBuf> {
    let mut real = PathBuf::new();
    for part in absolute.components() {
        if part == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(part);
        if let Ok(destination) = fs::read_link(&real) {
            *followed += 1;
            if *followed > MAX_LINKS {
                return None;
            }
            real.pop();
            real = follow_links(&real.join(destination), followed)?;
        }
    }
    Some(real)
}

fn link_loop(path: &str) -> Error {
    Error::invalid(format!("{path} is a loop of symlinks"), "Delete one of the links.")
}

pub(crate) fn is_temp_name(name: &str) -> bool {
    name.starts_with(TEMP_PREFIX) && name.ends_with(TEMP_SUFFIX)
}
