//! Gives a run's copy the submodules that its original has.
//!
//! Each is a clone. As a linked work tree it would share its settings with the original, in which `git submodule update`
//! rewrites where the files are.
#![expect(clippy::disallowed_methods, reason = "the copy is no workspace until it is complete")]

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sidebench_error::{IoContext, Result};

use super::command::GitCommand;
use super::worktree::{git, share_keys};

/// In a submodule's clone, the commit that it started from. Only such a clone has this ref.
pub const START: &str = "refs/remotes/workspace/start";

/// The paths of the submodules in the index of the work tree at `top`, checked out or not.
pub fn paths(top: &Path, timeout: Duration) -> Result<Vec<PathBuf>> {
    let entries = GitCommand::reading(top, &["ls-files", "-z", "--stage"], timeout).fields()?;
    let links =
        entries.iter().filter_map(|entry| Some(entry.strip_prefix("160000 ")?.split_once('\t')?.1.into()));
    Ok(Vec::from_iter(BTreeSet::from_iter(links)))
}

/// Whether `folder` is the clone of a submodule that a copy was given.
pub fn is_clone(folder: &Path, timeout: Duration) -> bool {
    let ask = GitCommand::reading(folder, &["rev-parse", "--verify", "--quiet", START], timeout);
    folder.join(".git").exists() && ask.text().is_ok()
}

/// Gives the folders of the clones that it made, at any depth. They have an index, and no file yet.
pub(super) fn add_to_copy(original: &Path, copy: &Path, timeout: Duration) -> Result<Vec<PathBuf>> {
    let mut clones = Vec::new();
    for path in paths(copy, timeout)? {
        let (from, to) = (original.join(&path), copy.join(&path));
        let is_checked_out = from.join(".git").exists();
        // Without its folder, git would take a submodule that is not checked out for deleted.
        if from.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            fs::create_dir_all(&to).about(&path.to_string_lossy())?;
        }
        let head = GitCommand::reading(&from, &["rev-parse", "--verify", "--quiet", "HEAD"], timeout);
        if let Some(commit) = is_checked_out.then(|| head.answer()).transpose()?.flatten() {
            clone(&from, &to, &git_dir(copy, timeout)?.join("modules").join(&path), &commit, timeout)?;
            clones.extend(add_to_copy(&from, &to, timeout)?);
            clones.push(to);
        }
    }
    Ok(clones)
}

pub(super) fn git_dir(folder: &Path, timeout: Duration) -> Result<PathBuf> {
    GitCommand::reading(folder, &["rev-parse", "--absolute-git-dir"], timeout).text().map(PathBuf::from)
}

fn clone(from: &Path, to: &Path, git_dir: &Path, commit: &str, timeout: Duration) -> Result<()> {
    git_dir.parent().map_or(Ok(()), fs::create_dir_all).about("the copy of a submodule")?;
    let [source, target, git_dir] = [from, to, git_dir].map(Path::to_string_lossy);
    let options = ["-c", "protocol.file.allow=always"];
    let mirror = ["clone", "--quiet", "--mirror", "--origin=workspace", "--", &source, &git_dir];
    git(from, &[&options[..], &mirror].concat(), timeout).bytes()?;
    fs::write(to.join(".git"), format!("gitdir: {git_dir}\n")).about("the copy of a submodule")?;
    // The remote goes, since a push must not reach the person's own checkout.
    for args in [["--remove-section", "remote.workspace"], ["core.bare", "false"], ["core.worktree", &target]]
    {
        git(from, &[&["config", "--file", &format!("{git_dir}/config")][..], &args].concat(), timeout)
            .bytes()?;
    }
    // The original's branches are noted as a remote's, so that only the run's own commits count as its work.
    let note = [
        "fetch",
        "--quiet",
        "--no-tags",
        "--no-recurse-submodules",
        ".",
        "+refs/heads/*:refs/remotes/workspace/heads/*",
    ];
    git(to, &[&options[..], &note].concat(), timeout).bytes()?;
    git(to, &["update-ref", "-d", "refs/stash"], timeout).bytes()?;
    let links = ["for-each-ref", "--format=%(refname) %(symref)", "refs/remotes/*/HEAD"];
    for (name, target) in
        GitCommand::reading(from, &links, timeout).text()?.lines().filter_map(|line| line.split_once(' '))
    {
        git(to, &["symbolic-ref", name, target], timeout).output()?;
    }
    let carried = r"^(remote\.|branch\.|filter\.|submodule\.|user\.(name|email)$)";
    let settings =
        GitCommand::reading(from, &["config", "-z", "--local", "--get-regexp", carried], timeout).answer()?;
    for (key, value) in settings.unwrap_or_default().split('\0').filter_map(|entry| entry.split_once('\n')) {
        git(to, &["config", "--add", key, value], timeout).bytes()?;
    }
    git(to, &["update-ref", "--no-deref", "HEAD", commit], timeout).bytes()?;
    git(to, &["update-ref", START, commit], timeout).bytes()?;
    share_keys(from, to, timeout)?;
    git(to, &["read-tree", "HEAD"], timeout).bytes().map(drop)
}
