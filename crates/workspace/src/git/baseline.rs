//! What the journal asks of git: which content it need not copy, and that content when a file first changes.
//!
//! Everything here fails soft. Without git, content is copied and the workspace is a plain folder.

use std::collections::HashSet;
use std::path::PathBuf;

use sha1::{Digest, Sha1};
use sha2::Sha256;
use sidebench_error::Result;

use super::Git;
use super::command::GitCommand;
use super::listing::Tracked;

/// The ids of the blobs in HEAD. The index would offer more, but git prunes what only the index held.
pub(crate) struct HeadObjects {
    ids: HashSet<Vec<u8>>,
    is_sha256: bool,
}

impl HeadObjects {
    /// The id of the blob that holds exactly these bytes. A file that a filter changes (LFS, autocrlf) has none.
    pub(crate) fn find(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        Some(blob_id(bytes, self.is_sha256)).filter(|id| self.ids.contains(id))
    }
}

pub(super) fn blob_id(bytes: &[u8], is_sha256: bool) -> Vec<u8> {
    fn id<D: Digest>(bytes: &[u8]) -> Vec<u8> {
        D::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize().to_vec()
    }
    if is_sha256 { id::<Sha256>(bytes) } else { id::<Sha1>(bytes) }
}

impl Git {
    pub(super) fn ask_git(&self, args: &[&str]) -> GitCommand {
        GitCommand::reading(self.jail.root(), args, self.settings().git_timeout())
    }

    pub(crate) fn head_objects(&self) -> Option<HeadObjects> {
        let listing = self.ask_git(&["ls-tree", "-r", "-z", "HEAD"]).fields().ok()?;
        let ids: HashSet<_> =
            listing.iter().filter_map(|entry| hex::decode(entry.split([' ', '\t']).nth(2)?).ok()).collect();
        Some(HeadObjects { is_sha256: ids.iter().next()?.len() == 32, ids })
    }

    pub(crate) fn head_commit(&self) -> Option<String> {
        self.ask_git(&["rev-parse", "--verify", "--quiet", "HEAD"]).text().ok()
    }

    /// The folders that hold HEAD, the index and the refs. A linked work tree has two.
    pub(crate) fn git_dirs(&self) -> Vec<PathBuf> {
        let query = ["rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir"];
        let mut folders: Vec<_> =
            self.ask_git(&query).text().unwrap_or_default().lines().map(PathBuf::from).collect();
        folders.dedup();
        folders
    }

    /// The files outside the work tree that git's status, or what it ignores, may depend on. Not all of them exist.
    pub(super) fn settings_files(&self, git_dirs: &[PathBuf]) -> Vec<PathBuf> {
        let home = std::env::home_dir().unwrap_or_default();
        let own = std::env::var_os("XDG_CONFIG_HOME").map_or(home.join(".config"), PathBuf::from).join("git");
        let mut files =
            vec![home.join(".gitconfig"), own.join("config"), own.join("ignore"), own.join("attributes")];
        let names = ["config", "config.worktree", "info/attributes", "info/exclude", "logs/refs/stash"];
        files.extend(git_dirs.iter().flat_map(|folder| names.map(|name| folder.join(name))));
        for field in self.ask_git(&["config", "-z", "--show-origin", "--list"]).fields().unwrap_or_default() {
            let named = ["file:", "core.excludesfile\n", "core.attributesfile\n"]
                .iter()
                .find_map(|it| field.strip_prefix(it));
            files.extend(named.map(|file| {
                file.strip_prefix("~/").map_or(self.jail.root().join(file), |rest| home.join(rest))
            }));
        }
        files
    }

    /// It fails outside a repository.
    pub(crate) fn tracked(&self) -> Result<Tracked> {
        let listing = self.ask_git(&["ls-files", "-z", "--stage", "-v"]).bytes()?;
        let entries =
            listing.split(|byte| *byte == 0).filter_map(|entry| str::from_utf8(entry).ok()?.split_once('\t'));
        let submodules = entries.clone().filter(|(facts, _)| facts.get(2..8) == Some("160000"));
        let id = |facts: &str| {
            Some(hex::decode(facts.strip_prefix("H 100")?.strip_suffix(" 0")?.get(4..)?).ok()?.into())
        };
        Ok(Tracked {
            submodules: submodules.map(|(_, path)| path.to_owned()).collect(),
            paths: entries.map(|(facts, path)| (path.to_owned(), id(facts))).collect(),
        })
    }

    pub(crate) fn tracked_but_ignored(&self) -> Vec<String> {
        self.ask_git(&["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"])
            .fields()
            .unwrap_or_default()
    }
}
