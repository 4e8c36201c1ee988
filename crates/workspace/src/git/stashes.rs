//! The repository's stash, which all of its work trees share.

use sidebench_error::Result;
use sidebench_store::StashEntry;

use super::Git;
use super::command::GitCommand;

/// A ref beneath this keeps git from pruning an entry that has been taken off the stash.
const HELD: &str = "refs/sidebench/stashes";

impl Git {
    /// Newest first.
    pub fn stash_entries(&self) -> Result<Vec<StashEntry>> {
        let lines =
            self.ask_git(&["stash", "list", "-z", "--no-show-signature", "--format=%H %gs"]).fields()?;
        let entries = lines.iter().filter_map(|line| line.split_once(' '));
        Ok(entries
            .map(|(commit, message)| StashEntry { commit: commit.into(), message: message.into() })
            .collect())
    }

    /// The workspace's files that an entry changes, untracked ones too.
    pub fn paths_in_stash(&self, entry: &StashEntry) -> Result<Vec<String>> {
        let commit = &entry.commit;
        let query =
            ["diff", "-z", "--name-only", "--relative", "--no-renames", &format!("{commit}^"), commit, "--"];
        let mut paths = self.ask_git(&query).fields()?;
        let untracked =
            self.ask_git(&["ls-tree", "-z", "-r", "--name-only", &format!("{commit}^3")]).answer()?;
        paths.extend(untracked.unwrap_or_default().split_terminator('\0').map(str::to_owned));
        Ok(paths)
    }

    pub fn hold_stash(&self, StashEntry { commit, .. }: &StashEntry) -> Result<()> {
        self.change_refs(&["update-ref", &format!("{HELD}/{commit}"), commit])
    }

    /// Puts an entry on top of the stash, unless the stash has it.
    pub fn restore_stash(&self, entry: &StashEntry) -> Result<()> {
        if self.stash_entries()?.iter().all(|other| other.commit != entry.commit) {
            self.change_refs(&["stash", "store", "--message", &entry.message, &entry.commit])?;
        }
        self.change_refs(&["update-ref", "-d", &format!("{HELD}/{}", entry.commit)])
    }

    fn change_refs(&self, args: &[&str]) -> Result<()> {
        GitCommand::changing(self.jail.root(), args, self.settings().git_timeout()).bytes().map(drop)
    }
}
