//! The linked work tree in which a run works: registering it, removing it, and the work that only git holds there.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sidebench_error::{IoContext, Result};

use super::command::{GitCommand, literal, top_level};
use super::{Git, submodules};

/// Nothing of the person's is committed or checked out here, so their hooks have no business in it.
const NO_HOOKS: [&str; 2] = ["-c", "core.hooksPath=/dev/null"];

/// The commit that a workspace's repository is at, and where in that repository the workspace lies.
pub struct Checkout {
    pub top: PathBuf,
    pub commit: String,
    /// Empty if the workspace is the whole repository.
    pub prefix: PathBuf,
}

pub(super) fn git(folder: &Path, args: &[&str], timeout: Duration) -> GitCommand {
    GitCommand::changing(folder, &[&NO_HOOKS, args].concat(), timeout)
}

impl Git {
    /// `None` for a plain folder, one that its repository ignores, and a repository without a commit.
    pub fn checkout(&self) -> Result<Option<Checkout>> {
        let root = self.jail.root();
        let Some(commit) = self.head_commit().filter(|_| crate::ignore_rules::is_in_repository(root)) else {
            return Ok(None);
        };
        Ok(top_level(root, self.settings().git_timeout())?.map(|top| Checkout {
            prefix: root.strip_prefix(&top).unwrap_or(Path::new("")).into(),
            top,
            commit,
        }))
    }
}

impl Checkout {
    /// Makes `folder` a work tree at this commit, with all but the workspace's own files checked out. Gives the
    /// folders of its submodules.
    pub fn add_worktree(&self, folder: &Path, timeout: Duration) -> Result<Vec<PathBuf>> {
        let add = [
            "worktree",
            "add",
            "--quiet",
            "--detach",
            "--no-checkout",
            &folder.to_string_lossy(),
            &self.commit,
        ];
        git(&self.top, &add, timeout).bytes()?;
        share_keys(&self.top, folder, timeout)?;
        git(folder, &["reset", "--quiet"], timeout).bytes()?;
        if !self.prefix.as_os_str().is_empty() {
            let own = literal(&self.prefix.to_string_lossy()).replacen("literal", "literal,exclude", 1);
            let others = git(folder, &["ls-files", "-z", "--", &own], timeout).bytes()?;
            git(folder, &["checkout-index", "-z", "--stdin", "--index"], timeout).input(others).bytes()?;
        }
        let clones = submodules::add_to_copy(&self.top, folder, timeout)?;
        for outside in clones.iter().filter(|clone| !clone.starts_with(folder.join(&self.prefix))) {
            git(outside, &["checkout-index", "--all", "--index"], timeout).bytes()?;
        }
        Ok(clones)
    }
}

/// git-crypt looks for its keys in each work tree's own git folder. A link leaves them in one place.
#[expect(clippy::disallowed_methods, reason = "git's folder is in no workspace")]
pub(super) fn share_keys(original: &Path, copy: &Path, timeout: Duration) -> Result<()> {
    let keys = submodules::git_dir(original, timeout)?.join("git-crypt");
    if keys.is_dir() {
        std::os::unix::fs::symlink(keys, submodules::git_dir(copy, timeout)?.join("git-crypt"))
            .about("git-crypt's keys")?;
    }
    Ok(())
}

/// Spares each later `git status` the reading of every file.
pub fn refresh_index(folder: &Path, timeout: Duration) -> Result<()> {
    git(folder, &["update-index", "-q", "--refresh"], timeout).output().map(drop)
}

pub fn unignored_files(folder: &Path, timeout: Duration) -> Result<Vec<String>> {
    GitCommand::reading(folder, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"], timeout)
        .fields()
}

/// Deletes a work tree with all that is in it, and takes it out of the repository's list.
pub fn remove_worktree(repository: &Path, folder: &Path, timeout: Duration) -> Result<()> {
    git(repository, &["worktree", "remove", "--force", "--force", &folder.to_string_lossy()], timeout)
        .bytes()
        .map(drop)
}

/// Tells the work tree at or around `folder`, if there is one, where its repository has moved.
pub(crate) fn repair_worktree(repository: &Path, folder: &Path, timeout: Duration) -> Result<()> {
    let mut within_the_run = folder.ancestors().take_while(|it| !it.ends_with(crate::WORKTREES));
    match within_the_run.find(|it| it.join(".git").is_file()) {
        Some(top) => {
            git(repository, &["worktree", "repair", &top.to_string_lossy()], timeout).bytes().map(drop)
        }
        None => Ok(()),
    }
}

/// Makes `to` a repository that has the commit of `from`, with its history back to `start` and the person's name, but
/// without its remotes, its other settings or any file. Its submodules are cloned likewise.
#[expect(clippy::disallowed_methods, reason = "the clone is no workspace")]
pub fn clone_commit(from: &Path, to: &Path, start: &str, timeout: Duration) -> Result<()> {
    let since_start =
        GitCommand::reading(from, &["rev-list", "--count", "HEAD", "--not", start, "--"], timeout).text()?;
    let depth = format!("--depth={}", since_start.parse().unwrap_or(0) + 1);
    let clone = [
        "clone",
        "--quiet",
        &depth,
        "--no-local",
        "--no-checkout",
        "--no-tags",
        "--template=",
        "--origin=origin",
    ];
    let places = ["--", &*from.to_string_lossy(), &*to.to_string_lossy()].map(str::to_owned);
    let args = ["-c", "protocol.file.allow=always"]
        .into_iter()
        .chain(clone)
        .chain(places.iter().map(String::as_str));
    git(from, &args.collect::<Vec<_>>(), timeout).bytes()?;
    git(to, &["remote", "remove", "origin"], timeout).bytes()?;
    // These describe this machine's file system, and not the one that it is going to.
    for key in ["core.ignoreCase", "core.precomposeUnicode"] {
        git(to, &["config", "--unset", key], timeout).output()?;
    }
    for key in ["user.name", "user.email"] {
        if let Some(value) = GitCommand::reading(from, &["config", "--get", key], timeout).answer()? {
            git(to, &["config", "--", key, &value], timeout).bytes()?;
        }
    }
    git(to, &["read-tree", "HEAD"], timeout).bytes()?;
    for path in submodules::paths(to, timeout)? {
        let (from, to) = (from.join(&path), to.join(&path));
        if submodules::is_clone(&from, timeout) {
            clone_commit(&from, &to, "HEAD", timeout)?;
            git(&to, &["update-ref", submodules::START, "HEAD"], timeout).bytes()?;
        } else if from.is_dir() {
            std::fs::create_dir_all(&to).about(&path.to_string_lossy())?;
        }
    }
    Ok(())
}

/// What would be lost with a work tree although no file shows it, each in words. In a linked work tree, branches
/// and stashes outlive it; in a repository of its own, nothing does. The commits that `safe` lead to are elsewhere too.
pub fn work_only_in_git(folder: &Path, safe: &[&str], timeout: Duration) -> Result<Vec<String>> {
    let ask = |args: &[&str]| GitCommand::reading(folder, args, timeout);
    let is_submodule = safe == [submodules::START];
    let is_linked = folder.join(".git").is_file() && !is_submodule;
    let mut tips = ask(&["rev-parse", "HEAD"]).text()? + "\n";
    tips += &(ask(&["rev-list", "--walk-reflogs", "HEAD", "--"]).text()? + "\n");
    let only_here: &[&str] = if is_linked {
        &["--not", "--branches", "--tags", "--remotes"]
    } else if is_submodule {
        &["--branches", "--glob=refs/stas[h]", "--not", "--remotes", "--tags"]
    } else {
        &["--all", "--not", "--remotes"]
    };
    let log = [
        &["log", "--no-show-signature", "--format=%h (%s)", "--ignore-missing", "--stdin"],
        only_here,
        safe,
        &["--"],
    ]
    .concat();
    let commits = ask(&log).input(tips.trim().to_owned() + "\n").text()?;
    let mut found: Vec<String> = commits.lines().map(|commit| format!("the commit {commit}")).collect();

    let changed = |against: &[&str]| {
        GitCommand::reading_files(
            folder,
            &[&["diff", "-z", "--name-only", "--no-renames", "--no-ext-diff"], against].concat(),
            timeout,
        )?
        .fields()
    };
    let staged: HashSet<String> = changed(&["--cached", "--diff-filter=d"])?.into_iter().collect();
    if !staged.is_empty() {
        let only_staged = changed(&[])?.into_iter().filter(|path| staged.contains(path));
        found.extend(only_staged.map(|path| format!("a staged version of {path}")));
    }
    Ok(found)
}
