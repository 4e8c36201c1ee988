//! Brings the far side's commits to the worktree as they are made, so that they outlive a container.
#![expect(clippy::disallowed_methods, reason = "the notes are in no workspace")]

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use sidebench_error::{IoContext, Result};
use sidebench_workspace::git::travelling_commits::{self, NewCommits};

use super::link::Link;
use crate::pipe::wire::Request;
use crate::worktree::run_folder_of;

impl Link {
    fn commits_note(&self) -> PathBuf {
        run_folder_of(self.worktree.store(), &self.pipe.transport.run_id).note("commits")
    }

    /// The commits that both sides have. The last is where the far side's HEAD was last seen.
    fn shared_commits(&self) -> Vec<String> {
        let Some(start) = &self.start_commit else { return vec![] };
        let brought = fs::read_to_string(self.commits_note()).unwrap_or_default();
        [start.as_str()].into_iter().chain(brought.lines()).map(str::to_owned).collect()
    }

    pub(super) fn bring_commits(&self) -> Result<()> {
        let mut known = self.shared_commits();
        if known.is_empty() {
            return Ok(());
        }
        let mut stream = self.pipe.send(&Request::Commits { known: known.clone() })?;
        let (commits, length): (NewCommits, u64) = self.pipe.answer(&stream)?;
        if commits.tips.is_empty() && known.last() == Some(&commits.head) {
            return Ok(());
        }
        let mut objects = Vec::new();
        stream.by_ref().take(length).read_to_end(&mut objects).map_err(|error| self.pipe.broken(&error))?;
        let timeout = self.worktree.settings().slow_git_timeout();
        travelling_commits::receive(
            Path::new(self.worktree.root()),
            &commits,
            objects,
            &self.pipe.transport.name,
            timeout,
        )?;
        known.extend(commits.tips);
        known.retain(|id| *id != commits.head);
        known.push(commits.head);
        fs::write(self.commits_note(), known.join("\n")).about("the note of the run's commits")
    }

    /// The work on the far side that is neither in the worktree nor carried over by an apply, each in words.
    pub(crate) fn leftovers(&self) -> Result<Vec<String>> {
        self.pipe.ask(&Request::Leftovers { safe_commits: self.shared_commits() })
    }
}
