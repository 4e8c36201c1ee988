//! Carries the commits that a run made in a repository of its own over to its worktree.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};

use super::command::GitCommand;
use super::worktree::git;

/// The commits of a repository that lie beyond some known ones.
#[derive(Debug, Serialize, Deserialize)]
pub struct NewCommits {
    pub head: String,
    /// Those that no other new commit leads to. A ref or HEAD's log has each.
    pub tips: Vec<String>,
}

/// Gives the commits that none of `known` leads to, with a pack of their objects.
pub fn pack(folder: &Path, known: &[String], timeout: Duration) -> Result<(NewCommits, Vec<u8>)> {
    let ask = |args: &[&str], input: String| GitCommand::reading(folder, args, timeout).input(input);
    let head = ask(&["rev-parse", "HEAD"], String::new()).text()?;
    let found = ask(&["cat-file", "--batch-check=%(objectname)"], known.join("\n")).text()?;
    let excluded: String = found.lines().filter(|line| is_id(line)).map(|id| format!("^{id}\n")).collect();
    let listed = ask(&["rev-list", "--parents", "--all", "--reflog", "--stdin"], excluded.clone()).text()?;
    let parents: HashSet<&str> = listed.lines().flat_map(|line| line.split(' ').skip(1)).collect();
    let commits = listed.lines().filter_map(|line| line.split(' ').next());
    let tips: Vec<String> = commits.filter(|id| !parents.contains(id)).map(str::to_owned).collect();
    let mut objects = Vec::new();
    if !tips.is_empty() {
        objects = ask(&["pack-objects", "--quiet", "--revs", "--stdout"], tips.join("\n") + "\n" + &excluded)
            .bytes()?;
    }
    Ok((NewCommits { head, tips }, objects))
}

/// Stores the objects, and detaches the work tree's HEAD at their `head`. Its log keeps the other tips. No file changes.
pub fn receive(
    folder: &Path,
    commits: &NewCommits,
    objects: Vec<u8>,
    from: &str,
    timeout: Duration,
) -> Result<()> {
    let ids = Vec::from_iter(commits.tips.iter().filter(|id| **id != commits.head).chain([&commits.head]));
    if !ids.iter().all(|id| is_id(id)) {
        return Err(Error::internal(format_args!("{from} named something other than a commit")));
    }
    if !objects.is_empty() {
        git(folder, &["index-pack", "--strict", "--stdin"], timeout).input(objects).bytes()?;
    }
    for id in ids {
        git(folder, &["update-ref", "--no-deref", "-m", &format!("commit: on {from}"), "HEAD", id], timeout)
            .bytes()?;
    }
    git(folder, &["read-tree", "--reset", "HEAD"], timeout).bytes().map(drop)
}

fn is_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
