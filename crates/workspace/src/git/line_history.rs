//! What git's history says about lines: the commit that each comes from, and the notes on commits.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::Time;

use super::Repository;

const NOTES: &str = "--ref=ai";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LineCommit {
    pub sha: String,
    /// The name of the commit's author.
    pub author: String,
    pub at: Time,
    pub summary: String,
    /// The agent that wrote the line, if the commit's note under `refs/notes/ai` names one.
    pub agent: Option<String>,
}

/// A committed line, as its commit has it.
pub struct CommittedLine {
    pub commit: LineCommit,
    /// From the top of the repository.
    pub path: String,
    /// Counted from 1.
    pub line: usize,
}

/// A file that a commit added or changed.
pub struct CommittedFile {
    /// From the workspace's root.
    pub path: String,
    pub from_top: String,
    /// The blobs in its parent, if any, and in itself.
    pub before: Option<String>,
    pub after: String,
}

impl Repository<'_> {
    /// By their numbers from 1, those lines of `bytes` that a commit holds. `only` is one line's number.
    pub fn committed_lines(
        &self,
        path: &str,
        bytes: &[u8],
        only: Option<usize>,
    ) -> Result<HashMap<usize, CommittedLine>> {
        let path = self.locate(path)?.1;
        let range = only.map(|line| format!("-L{line},{line}"));
        let mut query = vec!["blame", "--line-porcelain", "--no-textconv", "--contents=-"];
        query.extend(range.as_deref().into_iter().chain(["--", &path]));
        // Git fails for a file that no commit has.
        let answer = self.read_files(&query)?.input(bytes).answer()?.unwrap_or_default();
        let mut lines = HashMap::new();
        let mut record = Vec::new();
        for line in answer.split('\n') {
            if line.starts_with('\t') {
                lines.extend(parse_blamed_line(&std::mem::take(&mut record)));
            } else {
                record.push(line);
            }
        }
        Ok(lines)
    }

    /// The ids of the commits that revisions and ranges name.
    pub fn commits_named(&self, revisions: &[String]) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        for revision in revisions {
            let listed =
                self.read(&["rev-list", "--no-walk", "--end-of-options", revision, "--"]).answer()?;
            let unknown = || {
                Error::new(
                    Code::NotFound,
                    format!("git knows no commit {revision:?}"),
                    "Name a commit, or a range such as main..HEAD.",
                )
            };
            ids.extend(listed.ok_or_else(unknown)?.lines().map(str::to_owned));
        }
        Ok(ids)
    }

    /// By path from the workspace's root, the time of the newest commit that changed each file, of those since a time.
    pub fn committed_since(&self, since: Time) -> Result<HashMap<String, Time>> {
        let since = format!("--max-age={}", since.0 / 1000);
        let query = [
            "log",
            "-z",
            "--format=%x00%ct",
            "--name-only",
            "--no-renames",
            "--no-show-signature",
            "--relative",
            &since,
        ];
        // Git fails on a branch that has no commit yet.
        let listed = self.read(&query).answer()?.unwrap_or_default();
        let mut newest = HashMap::new();
        for commit in listed.split("\0\0") {
            let Some((seconds, paths)) = commit.trim_start_matches('\0').split_once("\0\n") else { continue };
            // Git's times are whole seconds, so this is the latest that the commit can have been made.
            let at = Time(seconds.parse::<i64>().unwrap_or(0).saturating_mul(1000).saturating_add(999));
            for path in paths.split('\0') {
                newest.entry(crate::jail::join(&self.from_root, path)).or_insert(at);
            }
        }
        Ok(newest)
    }

    /// A merge has none.
    pub fn files_of(&self, commit: &str) -> Result<Vec<CommittedFile>> {
        let fields = self
            .read(&["diff-tree", "-r", "-z", "--root", "--no-commit-id", "-M", "--diff-filter=AMR", commit])
            .fields()?;
        let mut fields = fields.into_iter();
        let mut files = Vec::new();
        while let Some(facts) = fields.next() {
            let [_, _, before, after, status] = Vec::from_iter(facts.split(' '))[..] else { break };
            let Some(from_top) = fields.nth(usize::from(status.starts_with('R'))) else { break };
            let before = (status != "A").then(|| before.into());
            files.extend(self.in_workspace(&from_top).map(|path| CommittedFile {
                path,
                from_top,
                before,
                after: after.into(),
            }));
        }
        Ok(files)
    }

    /// As `Name <email>`.
    pub fn author_of(&self, commit: &str) -> Result<String> {
        self.read(&["show", "--no-patch", "--no-show-signature", "--no-notes", "--format=%an <%ae>", commit])
            .text()
    }

    /// By commit, the blob of each note.
    pub fn note_ids(&self) -> Result<HashMap<String, String>> {
        let listed = self.read(&["notes", NOTES, "list"]).answer()?.unwrap_or_default();
        Ok(listed
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(blob, commit)| (commit.into(), blob.into()))
            .collect())
    }

    pub fn set_note(&self, commit: &str, text: &str) -> Result<()> {
        let _lock = self.git.command_lock.lock();
        let add = ["notes", NOTES, "add", "--force", "--file=-", commit];
        self.change(&add).input(text).bytes().map(drop)
    }
}

/// `None` for a line that is not committed, whose commit is all zeros.
fn parse_blamed_line(record: &[&str]) -> Option<(usize, CommittedLine)> {
    let (header, rest) = record.split_first()?;
    let [sha, then, now, ..] = Vec::from_iter(header.split(' '))[..] else { return None };
    let fields: HashMap<&str, &str> = rest.iter().filter_map(|line| line.split_once(' ')).collect();
    let field = |name| fields.get(name).copied().unwrap_or_default();
    let commit = LineCommit {
        sha: sha.into(),
        author: field("author").into(),
        at: Time(field("author-time").parse::<i64>().ok()?.saturating_mul(1000)),
        summary: field("summary").into(),
        agent: None,
    };
    let line = CommittedLine { commit, path: field("filename").into(), line: then.parse().ok()? };
    Some((now.parse().ok()?, line)).filter(|_| sha.bytes().any(|digit| digit != b'0'))
}
