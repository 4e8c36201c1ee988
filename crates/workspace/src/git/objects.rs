//! Reads blobs, and compares them with the versions of files.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use sidebench_store::{FileState, Version};
use sidebench_text::{LineEnding, LineEndings, decode};

use super::Git;
use super::GitRoot;
use super::baseline::blob_id;
use super::command::GitCommand;
use super::trees::{BlobId, TreeContent};
use crate::jail::join;

const BATCH: &str = "--batch=%(objecttype) %(objectsize)";

/// Blobs that have been read, by id.
pub(crate) struct Blobs(HashMap<Vec<u8>, Vec<u8>>);

impl Blobs {
    /// The inner `None` is no file. The outer one is content that git no longer has, or that cannot be merged.
    pub(crate) fn bytes(&self, content: &TreeContent) -> Option<Option<Vec<u8>>> {
        let read = |id: &BlobId| id.as_ref().map_or(Some(None), |id| self.0.get(id).map(Some));
        match content {
            TreeContent::Blob(id) => Some(read(id)?.cloned()),
            TreeContent::Merged { base, ours, theirs } => match (read(base)?, read(ours)?, read(theirs)?) {
                (base, Some(ours), Some(theirs)) => {
                    both_sides(base.map_or(&[], Vec::as_slice), ours, theirs).map(Some)
                }
                // Where one side deleted it, git leaves the other's.
                (_, ours, theirs) => Some(ours.or(theirs).cloned()),
            },
        }
    }

    /// Whether a file in this state is what checking the content out gives.
    pub(crate) fn is_checked_out_as(&self, content: &TreeContent, state: Option<FileState>) -> bool {
        match (self.bytes(content), state) {
            (Some(None), None) => true,
            (Some(Some(bytes)), Some(state)) => is_checked_out_as(&bytes, state.version),
            _ => false,
        }
    }
}

pub(crate) fn is_checked_out_as(blob: &[u8], version: Version) -> bool {
    Version::of(blob) == version
        || with_crlf(blob).is_some_and(|converted| Version::of(&converted) == version)
}

/// As `core.autocrlf` or an `eol` attribute writes a blob.
pub(crate) fn with_crlf(blob: &[u8]) -> Option<Vec<u8>> {
    let (text, encoding) = decode(blob).ok().filter(|(text, _)| LineEndings::of(text) == LineEndings::Lf)?;
    encoding.encode(&LineEnding::Crlf.apply(&text)).ok()
}

/// As git stores a file that it checks out with CRLF.
fn with_lf(file: &[u8]) -> Option<Vec<u8>> {
    let (text, encoding) = decode(file).ok().filter(|(text, _)| text.contains("\r\n"))?;
    encoding.encode(&LineEnding::Lf.apply(&text)).ok()
}

/// A merge that keeps the lines of both where they conflict.
fn both_sides(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    let [(base, _), (ours, encoding), (theirs, _)] =
        [decode(base).ok()?, decode(ours).ok()?, decode(theirs).ok()?];
    encoding.encode(&sidebench_text::merge_joining(&base, &ours, &theirs).with_both_sides()).ok()
}

impl GitRoot<'_> {
    pub(crate) fn read_blobs<'a>(&self, ids: impl Iterator<Item = &'a [u8]>) -> Blobs {
        let ids = Vec::from_iter(ids.collect::<HashSet<_>>());
        let found = self.read_objects(&ids.iter().map(hex::encode).collect::<Vec<_>>());
        Blobs(ids.into_iter().zip(found).filter_map(|(id, bytes)| Some((id.to_vec(), bytes?))).collect())
    }

    /// What a commit holds at each of these paths, if anything.
    pub(super) fn read_files<'p>(
        &self,
        commit: &str,
        paths: Vec<&'p str>,
    ) -> Vec<(&'p str, Option<Vec<u8>>)> {
        let names: Vec<String> =
            paths.iter().map(|path| format!("{commit}:./{}", self.within(path))).collect();
        paths.into_iter().zip(self.read_objects(&names)).collect()
    }

    /// One answer for each name, which is `None` unless that is a blob.
    pub(super) fn read_objects(&self, names: &[String]) -> Vec<Option<Vec<u8>>> {
        read_batch(self.ask_git(&["cat-file", BATCH]), names)
    }

    /// Those of the paths whose bytes on disk git derives from the blob by more than its line ends.
    pub(crate) fn filtered_paths(&self, paths: &[&str]) -> HashSet<String> {
        let query = ["check-attr", "-z", "--stdin", "filter", "ident", "working-tree-encoding"];
        let paths: Vec<&str> = paths.iter().map(|path| self.within(path)).collect();
        let fields = self.ask_git(&query).input(paths.join("\0")).fields().unwrap_or_default();
        let answers = fields.as_chunks().0.iter();
        let filtered = answers.filter(|[_, _, value]| !matches!(value.as_str(), "unspecified" | "unset"));
        filtered.map(|[path, ..]| join(&self.folder, path)).collect()
    }
}

fn read_batch(git: GitCommand, names: &[String]) -> Vec<Option<Vec<u8>>> {
    let mut found = Vec::with_capacity(names.len());
    let output = match names {
        [] => vec![],
        _ => git.input(names.join("\n")).bytes().unwrap_or_default(),
    };
    let mut rest = output.as_slice();
    while let Some(end) = rest.iter().position(|byte| *byte == b'\n') {
        let header = String::from_utf8_lossy(&rest[..end]);
        rest = &rest[end + 1..];
        let size = header.split_once(' ').and_then(|(_, size)| size.parse::<usize>().ok());
        match size.and_then(|size| rest.split_at_checked(size)) {
            Some((bytes, after)) => {
                found.push(header.starts_with("blob").then(|| bytes.to_vec()));
                rest = after.get(1..).unwrap_or_default();
            }
            None => found.push(None),
        }
    }
    found.resize(names.len(), None);
    found
}

impl Git {
    /// The content of blobs, by version. What git no longer has is left out.
    pub(crate) fn read_git_objects(&self, ids: &[&[u8]]) -> HashMap<Version, Vec<u8>> {
        let Blobs(found) = self.git_root("").read_blobs(ids.iter().copied());
        found.into_values().map(|bytes| (Version::of(&bytes), bytes)).collect()
    }

    /// As [`Self::read_git_objects`], from a copy of a repository's `.git`.
    pub(crate) fn read_objects_of(&self, git_dir: &Path, ids: &[&[u8]]) -> HashMap<Version, Vec<u8>> {
        let git =
            GitCommand::reading(git_dir, &["--git-dir=.", "cat-file", BATCH], self.settings().git_timeout());
        let found = read_batch(git, &ids.iter().map(hex::encode).collect::<Vec<_>>());
        found.into_iter().flatten().map(|bytes| (Version::of(&bytes), bytes)).collect()
    }

    /// Those of these paths whose content, which `read` gives, is in their repository. It may be in any commit or stash.
    pub fn holding<'p>(&self, paths: &[&'p str], read: impl Fn(&str) -> Option<Vec<u8>>) -> HashSet<&'p str> {
        let mut held = HashSet::new();
        for (git, paths) in self.by_git_root(paths.iter().copied()) {
            let Ok(format) = git.ask_git(&["rev-parse", "--show-object-format"]).text() else { continue };
            let mut ids = Vec::new();
            for (path, bytes) in paths.iter().filter_map(|path| Some((*path, read(path)?))) {
                for form in [with_lf(&bytes), Some(bytes)].into_iter().flatten() {
                    ids.push((path, hex::encode(blob_id(&form, format == "sha256"))));
                }
            }
            let names: Vec<&str> = ids.iter().map(|(_, id)| id.as_str()).collect();
            let kinds =
                git.ask_git(&["cat-file", "--batch-check=%(objecttype)"]).input(names.join("\n")).text();
            held.extend(
                ids.iter()
                    .zip(kinds.unwrap_or_default().lines())
                    .filter(|(_, kind)| *kind == "blob")
                    .map(|((path, _), _)| *path),
            );
            // Git's copy of such a file has other bytes, so being in HEAD is all that can be checked.
            let filtered = git.filtered_paths(&paths);
            let filtered: Vec<&str> = paths.into_iter().filter(|path| filtered.contains(*path)).collect();
            held.extend(
                self.committed_content(&filtered)
                    .into_iter()
                    .filter_map(|(path, content)| content.map(|_| path)),
            );
        }
        held
    }

    /// What HEAD holds at each of these paths, if anything. Those that are in no repository are left out.
    pub fn committed_content<'p>(&self, paths: &[&'p str]) -> HashMap<&'p str, Option<Vec<u8>>> {
        self.content_in("HEAD", paths)
    }

    /// An empty `commit` stands for the index.
    pub(super) fn content_in<'p>(
        &self,
        commit: &str,
        paths: &[&'p str],
    ) -> HashMap<&'p str, Option<Vec<u8>>> {
        let mut found = HashMap::new();
        for (git, paths) in self.by_git_root(paths.iter().copied().filter(|path| !path.contains('\n'))) {
            found.extend(git.read_files(commit, paths));
        }
        found
    }

    /// The name of a stash of the repository around `path`, such as `stash@{0}`, unless it has been dropped.
    pub fn stash_name(&self, path: &str, commit: &str) -> Option<String> {
        let (git, _) = self.by_git_root(std::iter::once(path)).pop()?;
        let list = git.ask_git(&["rev-list", "--walk-reflogs", "refs/stash", "--"]).text().ok()?;
        list.lines().position(|id| id == commit).map(|at| format!("stash@{{{at}}}"))
    }
}
