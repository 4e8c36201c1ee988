//! The branch, and the state of each changed file.

use sidebench_error::Result;

use super::Repository;
use super::command::literal;
use super::entries::{GitState, GitStatus, Head, StatusEntry};
use crate::jail::is_temp_name;
use crate::jail::split;

impl Repository<'_> {
    pub fn status(&self) -> Result<GitStatus> {
        self.ask_status(&["--untracked-files=all", "--branch", "--show-stash", "--", "."])
    }

    /// The status of these files and folders only. A rename is given as a deletion and an addition.
    pub(super) fn entries_of(&self, paths: &[String], are_tracked: bool) -> Result<Vec<StatusEntry>> {
        // Looking for untracked files takes a third of the time, however few the paths.
        let untracked = if are_tracked { "--untracked-files=no" } else { "--untracked-files=all" };
        let pathspecs: Vec<String> = paths.iter().map(|path| literal(path)).collect();
        let rest: Vec<&str> = ["--no-renames", untracked, "--"]
            .into_iter()
            .chain(pathspecs.iter().map(String::as_str))
            .collect();
        Ok(self.ask_status(&rest)?.entries)
    }

    fn ask_status(&self, rest: &[&str]) -> Result<GitStatus> {
        // Looking inside a submodule would run git there, with that repository's filters.
        let query = ["status", "--porcelain=v2", "-z", "--ignore-submodules=dirty"];
        let fields = self.read_files(&[&query, rest].concat())?.fields()?;
        let mut fields = fields.iter();
        let mut status = GitStatus::default();
        while let Some(field) = fields.next() {
            match field.strip_prefix("# ").and_then(|header| header.split_once(' ')) {
                Some((name, value)) => self.read_header(&mut status, name, value)?,
                None => {
                    let origin = if field.starts_with('2') { fields.next() } else { None };
                    status.entries.extend(self.entry(field, origin));
                }
            }
        }
        status.put_in_order();
        Ok(status)
    }

    /// The whole message of a commit.
    pub(crate) fn message(&self, sha: &str) -> Result<String> {
        Ok(message_in(&self.read(&["cat-file", "commit", sha]).text()?).to_owned())
    }

    fn read_header(&self, status: &mut GitStatus, name: &str, value: &str) -> Result<()> {
        let count = |text: &str| text.trim_start_matches(['+', '-']).parse().unwrap_or(0);
        match (name, value) {
            ("branch.oid", "(initial)") | ("branch.head", "(detached)") => {}
            ("branch.oid", sha) => {
                let commit = self.read(&["cat-file", "commit", sha]).text()?;
                let subject = message_in(&commit).lines().next().unwrap_or_default().into();
                let is_merge = commit
                    .lines()
                    .take_while(|line| !line.is_empty())
                    .filter(|line| line.starts_with("parent "))
                    .count()
                    > 1;
                status.head = Some(Head { sha: sha.into(), subject, is_merge });
            }
            ("branch.head", branch) => status.branch = Some(branch.into()),
            ("branch.upstream", upstream) => status.upstream = Some(upstream.into()),
            ("branch.ab", both) => {
                let (ahead, behind) = both.split_once(' ').unwrap_or_default();
                (status.ahead, status.behind) = (count(ahead), count(behind));
            }
            ("stash", stashes) => status.stashes = count(stashes),
            _ => {}
        }
        Ok(())
    }

    fn entry(&self, record: &str, origin: Option<&String>) -> Option<StatusEntry> {
        let (path, index, worktree) = read_record(record)?;
        let path = self.in_workspace(path)?;
        let staged = !matches!(index, GitState::Unchanged | GitState::Untracked | GitState::Conflicted);
        let renamed_from = origin.and_then(|origin| self.in_workspace(origin));
        (!is_temp_name(split(&path).1)).then_some(StatusEntry { path, index, worktree, staged, renamed_from })
    }
}

/// Reads one record of porcelain version 2, whose first character says how many columns precede the path.
pub(crate) fn read_record(record: &str) -> Option<(&str, GitState, GitState)> {
    let mut letters = record.chars().skip(2);
    let tracked = (GitState::from_letter(letters.next()), GitState::from_letter(letters.next()));
    let (columns, (index, worktree)) = match record.chars().next()? {
        '1' => (8, tracked),
        '2' => (9, tracked),
        'u' => (10, (GitState::Conflicted, GitState::Conflicted)),
        '?' => (1, (GitState::Untracked, GitState::Untracked)),
        _ => return None,
    };
    Some((record.splitn(columns + 1, ' ').nth(columns)?, index, worktree))
}

fn message_in(commit: &str) -> &str {
    commit.split_once("\n\n").map_or("", |(_, message)| message)
}
