//! The files that differ from HEAD, with what that has of each.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use sidebench_error::Result;
use sidebench_store::FileState;

use super::Repository;
use super::command::literal;
use crate::jail::{is_temp_name, join, split};

pub const SUBMODULE_MODE: u32 = 0o160_000;
pub const SYMLINK_MODE: u32 = 0o120_000;
const PLAIN_MODE: u32 = 0o100_644;
const EXECUTABLE_MODE: u32 = 0o100_755;

pub fn git_mode(state: FileState) -> u32 {
    match state.mode & 0o100 {
        _ if state.is_symlink() => SYMLINK_MODE,
        0 => PLAIN_MODE,
        _ => EXECUTABLE_MODE,
    }
}

/// A file as a commit or the index has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GitEntry {
    pub mode: u32,
    pub blob: String,
}

#[derive(Debug, Clone, Default)]
pub struct AgainstHead {
    pub head: Option<GitEntry>,
    /// The mode that git would record now, if it tracks the file and that is there.
    pub mode: Option<u32>,
    /// The index lacks it, and it is not ignored.
    pub is_untracked: bool,
}

impl GitEntry {
    /// `None` for the zeros that stand for no file.
    pub(super) fn parse(mode: &str, blob: &str) -> Option<Self> {
        Some(Self { mode: parse_mode(mode)?, blob: blob.into() })
    }
}

fn parse_mode(mode: &str) -> Option<u32> {
    u32::from_str_radix(mode, 8).ok().filter(|mode| *mode != 0)
}

impl Repository<'_> {
    /// HEAD's id, unless there is no commit yet.
    pub fn head(&self) -> Result<Option<String>> {
        self.commit_id("HEAD")
    }

    /// By path from the workspace's root. New files are among them, unless they are ignored.
    pub fn against(&self, head: Option<&str>) -> Result<BTreeMap<String, AgainstHead>> {
        let tree = head.map_or_else(|| self.head_or_empty(), |head| Ok(head.into()))?;
        let query = [
            "diff",
            "--raw",
            "-z",
            "--no-abbrev",
            "--no-renames",
            "--relative",
            "--ignore-submodules=dirty",
            &tree,
            "--",
        ];
        let mut files: BTreeMap<String, AgainstHead> = BTreeMap::new();
        for [facts, path] in self.read_files(&query)?.fields()?.as_chunks().0 {
            if let [old_mode, mode, blob, ..] = Vec::from_iter(facts.trim_start_matches(':').split(' '))[..] {
                files.insert(
                    join(&self.from_root, path),
                    AgainstHead {
                        head: GitEntry::parse(old_mode, blob),
                        mode: parse_mode(mode),
                        is_untracked: false,
                    },
                );
            }
        }
        // A folder in this list is a repository of its own.
        for path in self.read(&["ls-files", "-z", "--others", "--exclude-standard"]).fields()? {
            if !path.ends_with('/') && !is_temp_name(split(&path).1) {
                files.entry(join(&self.from_root, &path)).or_default().is_untracked = true;
            }
        }
        Ok(files)
    }

    /// The folders, from the workspace's root, of the repositories within this one that hold any of these files.
    pub fn nested_around<'p>(&self, paths: impl Iterator<Item = &'p str>) -> BTreeSet<String> {
        let mut folders = BTreeSet::from_iter(paths.flat_map(|path| Path::new(path).ancestors().skip(1)));
        let own = Path::new(&self.from_root);
        folders.retain(|folder| {
            folder.starts_with(own)
                && *folder != own
                && self.git.jail.root().join(folder).join(".git").exists()
        });
        folders.into_iter().map(|folder| folder.to_string_lossy().into_owned()).collect()
    }

    /// One answer for each id.
    pub fn blobs(&self, ids: &[String]) -> Vec<Option<Vec<u8>>> {
        self.git.git_root(&self.from_root).read_objects(ids)
    }

    /// Those of the paths whose bytes on disk git derives from the blob by more than its line ends.
    pub fn filtered(&self, paths: &[&str]) -> HashSet<String> {
        self.git.git_root(&self.from_root).filtered_paths(paths)
    }

    /// Whether git would store these bytes at `path` as that blob, as it does with converted line ends or a filter.
    pub fn would_store_as(&self, path: &str, bytes: &[u8], blob: &str) -> Result<bool> {
        let path = format!("--path={}", self.locate(path)?.1);
        let query = ["hash-object", "--stdin", &path];
        let git = if self.may_run_filters { self.change(&query) } else { self.read_files(&query)? };
        Ok(git.input(bytes).text()? == blob)
    }

    /// What the index has at these paths, which are from [`Repository::folder`].
    pub(super) fn staged_entries(&self, paths: &[&str]) -> Result<BTreeMap<String, GitEntry>> {
        let mut entries = BTreeMap::new();
        for some in paths.chunks(super::PATHS_AT_ONCE) {
            let pathspecs = Vec::from_iter(some.iter().map(|path| literal(path)));
            let query = Vec::from_iter(
                ["ls-files", "--stage", "-z", "--"].into_iter().chain(pathspecs.iter().map(String::as_str)),
            );
            for record in self.read(&query).fields()? {
                if let Some((facts, path)) = record.split_once('\t')
                    && let [mode, blob, _] = Vec::from_iter(facts.split(' '))[..]
                {
                    entries.extend(GitEntry::parse(mode, blob).map(|entry| (path.to_owned(), entry)));
                }
            }
        }
        Ok(entries)
    }
}
