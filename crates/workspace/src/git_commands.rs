//! The git operations that change something: stage, commit, sync, stash and undoing a commit.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_attribution::CommandSpan;
use sidebench_error::{Code, Error, Result};
use sidebench_process::Output;
use sidebench_store::Time;

use crate::Writer;
use crate::git::command::{GitCommand, failed, literal, words};
use crate::git::{GitStatus, MadeCommit, Repository};
use crate::record::{Extent, Recorder};

/// Git itself accepts no shorter abbreviation.
const SHORTEST_SHA: usize = 4;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StageRequest {
    /// Files or folders, relative to the workspace's root.
    pub paths: Vec<String>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SyncAction {
    Fetch,
    Pull,
    Push,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SyncRequest {
    pub action: SyncAction,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Synced {
    pub action: SyncAction,
    pub ok: bool,
    /// What git said.
    pub summary: String,
    pub ahead: u32,
    pub behind: u32,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StashAction {
    Push,
    Pop,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StashRequest {
    pub action: StashAction,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Stashed {
    pub action: StashAction,
    pub ok: bool,
    /// What git said.
    pub summary: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UndoCommitRequest {
    /// Refuse unless HEAD is this commit. An abbreviation will do.
    pub expected_sha: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct UndoneCommit {
    pub undone_sha: String,
    pub message: String,
}

impl Repository<'_> {
    pub fn stage(&self, request: &StageRequest) -> Result<GitStatus> {
        self.update_index(&["add", "--all"], &request.paths)
    }

    pub fn unstage(&self, request: &StageRequest) -> Result<GitStatus> {
        self.update_index(&["reset", "--quiet"], &request.paths)
    }

    /// Commits what is staged, or with `stage_all` everything. `None` if that is nothing.
    pub fn commit_index(&self, message: &str, stage_all: bool) -> Result<Option<MadeCommit>> {
        let _lock = self.git.command_lock.lock();
        let slow = self.settings.slow_git_timeout();
        if !self.read(&["ls-files", "--unmerged", "-z"]).fields()?.is_empty() {
            let hint =
                "Resolve them, and stage each file with editor::git::stage to say that it is resolved.";
            return Err(Error::new(Code::UnmergedPaths, "some files still have merge conflicts", hint)
                .for_people("Resolve them, and stage each file to say that it is resolved."));
        }
        if stage_all {
            let not_temp = format!(":(exclude,glob)**/{}*", self.git.jail.temp_stem());
            GitCommand::changing(&self.folder, &["add", "--all", "--", ".", &not_temp], slow).bytes()?;
        }
        let staged = self
            .read(&[
                "diff-index",
                "--cached",
                "--ita-invisible-in-index",
                "--name-only",
                "-z",
                &self.head_or_empty()?,
            ])
            .fields()?;
        let outside = staged.iter().filter(|path| self.in_workspace(path).is_none()).count();
        // A merge is concluded by a commit even when it changes nothing.
        if outside == staged.len() && (outside > 0 || self.commit_id("MERGE_HEAD")?.is_none()) {
            return Ok(None);
        }
        if outside > 0 && !stage_all {
            return Err(Error::new(
                Code::StagedOutside,
                format!("{outside} staged files are outside the workspace, and would be committed too"),
                "Unstage or commit them with git, or use stage_all, which commits only the workspace.",
            )
            .for_people("Unstage or commit them with git."));
        }
        let only_here: &[&str] = if outside > 0 { &["--", "."] } else { &[] };
        let commit = GitCommand::changing(&self.folder, &[&["commit", "--file=-"], only_here].concat(), slow);
        let output = commit.input(message).output()?;
        if !output.status.success() {
            return Err(failed("commit", &output));
        }
        Ok(self.head()?.map(|sha| MadeCommit { sha, summary: words(&output) }))
    }

    pub fn sync(
        &self,
        recorder: &Recorder,
        writer: &Writer,
        SyncRequest { action }: SyncRequest,
    ) -> Result<Synced> {
        let slow = self.settings.slow_git_timeout();
        let output = match action {
            SyncAction::Fetch => GitCommand::changing(&self.folder, &["fetch"], slow).output()?,
            // In two steps, so that saves wait for the merge and not for the network.
            SyncAction::Pull => match GitCommand::changing(&self.folder, &["fetch"], slow).output()? {
                fetched if !fetched.status.success() => fetched,
                _ => self.rewriting(
                    recorder,
                    writer,
                    &["merge", "--ff-only", "--no-autostash", "@{upstream}"],
                    slow,
                )?,
            },
            SyncAction::Push => {
                GitCommand::changing(&self.folder, &["-c", "push.autoSetupRemote=true", "push"], slow)
                    .output()?
            }
        };
        let GitStatus { ahead, behind, .. } = self.status()?;
        Ok(Synced { action, ok: output.status.success(), summary: words(&output), ahead, behind })
    }

    pub fn stash(
        &self,
        recorder: &Recorder,
        writer: &Writer,
        StashRequest { action }: StashRequest,
    ) -> Result<Stashed> {
        let args: &[&str] = match action {
            StashAction::Push if self.from_top.is_empty() => &["stash", "push"],
            StashAction::Push => &["stash", "push", "--", "."],
            StashAction::Pop => return self.pop_stash(recorder, writer),
        };
        let output = self.rewriting(recorder, writer, args, self.settings.git_timeout())?;
        Ok(Stashed { action, ok: output.status.success(), summary: words(&output) })
    }

    /// Without `--quiet`, git follows its reason for a refusal with its whole status.
    fn pop_stash(&self, recorder: &Recorder, writer: &Writer) -> Result<Stashed> {
        let pop = |args: &[&str]| self.rewriting(recorder, writer, args, self.settings.git_timeout());
        let has_staged = || Ok::<_, Error>(self.status()?.entries.iter().any(|entry| entry.staged));
        let had_staged = self
            .read(&["diff-tree", "-r", "--name-only", "stash@{0}^1", "stash@{0}^2"])
            .answer()?
            .is_some_and(|it| !it.is_empty());
        // With `--index`, git would unstage what has been staged since, or refuse.
        let mut restages = had_staged && !has_staged()?;
        let mut output = pop(if restages {
            &["stash", "pop", "--quiet", "--index"]
        } else {
            &["stash", "pop", "--quiet"]
        })?;
        // Git says so if what was staged no longer fits, and has then changed nothing.
        if restages && !output.status.success() && words(&output).contains("--index") {
            (restages, output) = (false, pop(&["stash", "pop", "--quiet"])?);
        }
        let conflicts =
            self.read(&["diff", "--name-only", "--diff-filter=U", "--relative", "-z"]).fields()?;
        let summary = match output.status.success() {
            true if had_staged && !restages => {
                "The stashed changes are back, but what was staged could not be staged again.".into()
            }
            true => "The stashed changes are back.".into(),
            // The standard output only says that the entry is kept.
            false if conflicts.is_empty() => String::from_utf8_lossy(&output.stderr).trim().into(),
            false => format!("There are conflicts in {}. The stash entry is kept.", conflicts.join(", ")),
        };
        Ok(Stashed { action: StashAction::Pop, ok: output.status.success(), summary })
    }

    pub fn undo_commit(&self, request: &UndoCommitRequest) -> Result<UndoneCommit> {
        let _lock = self.git.command_lock.lock();
        let refuse = |why: &str| {
            Error::new(Code::NothingToUndo, why, "Use git itself to change the history any further.")
        };
        let sha = self.commit_id("HEAD")?.ok_or_else(|| refuse("there is no commit yet"))?;
        if let Some(expected) = &request.expected_sha
            && !(expected.len() >= SHORTEST_SHA && sha.starts_with(&expected.to_lowercase()))
        {
            let message = format!("HEAD is {sha}, not {expected}");
            return Err(Error::new(
                Code::HeadMoved,
                message,
                "Someone committed since. Look at the new commit first.",
            ));
        }
        let parent = self
            .commit_id(&format!("{sha}^"))?
            .ok_or_else(|| refuse("the first commit has no parent to go back to"))?;
        if self.commit_id("MERGE_HEAD")?.is_some() {
            return Err(refuse("a merge is in progress"));
        }
        let message = self.message(&sha)?;
        // A soft reset, but one that fails if HEAD has moved in the meantime.
        let reset = ["update-ref", "-m", "reset: moving to HEAD~1", "HEAD", &parent, &sha];
        GitCommand::changing(&self.folder, &reset, self.settings.git_timeout()).bytes()?;
        Ok(UndoneCommit { undone_sha: sha, message })
    }

    fn update_index(&self, command: &[&str], paths: &[String]) -> Result<GitStatus> {
        if paths.is_empty() {
            return Err(Error::invalid(
                "paths is empty",
                "Name files or folders; \".\" is the whole workspace.",
            ));
        }
        let pathspecs =
            paths.iter().map(|path| Ok(literal(&self.locate(path)?.1) + "\0")).collect::<Result<String>>()?;
        let args = [command, &["--pathspec-from-file=-", "--pathspec-file-nul"]].concat();
        let lock = self.git.command_lock.lock();
        GitCommand::changing(&self.folder, &args, self.settings.git_timeout()).input(pathspecs).bytes()?;
        drop(lock);
        self.status()
    }

    /// Runs a command that rewrites files, with their bytes stored first.
    fn rewriting(
        &self,
        recorder: &Recorder,
        writer: &Writer,
        args: &[&str],
        timeout: Duration,
    ) -> Result<Output> {
        let _lock = self.git.command_lock.lock();
        recorder.catch_up(Extent::Workspace);
        let span = CommandSpan { is_git: true, ..CommandSpan::throughout(writer.author.clone()) };
        let _running = recorder.activity().command_started(span, Time::MIN);
        let output = {
            // Git would overwrite a save that lands between its reading of a file and its writing.
            let _turn = recorder.turn.lock();
            let _no_saves = recorder.write_lock()?;
            GitCommand::changing(&self.folder, args, timeout).output()
        };
        recorder.catch_up(Extent::Workspace);
        output
    }
}
