//! Replays a repository's commits as runs, and checks blame and undo after a stash and a visit to another commit.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde_json::{Value, json};

use crate::client::{items, text};
use crate::daemon::{Daemon, build_release, release_binary};
use crate::shell::{output, repository};

/// How far along the history, in either direction, the visited commit is.
const VISIT_DISTANCES: [isize; 4] = [-30, 5, -3, 60];

#[derive(Args)]
pub(crate) struct Options {
    /// It is cloned, and not changed [default: this project's]
    repository: Option<PathBuf>,
    /// How many of the newest commits on HEAD's first-parent line
    #[arg(long, default_value_t = 200)]
    commits: usize,
    /// The daemon to use [default: a release build of this project]
    #[arg(long)]
    binary: Option<PathBuf>,
}

struct Replay {
    daemon: Daemon,
    /// Holds the clone, and beside it what a run copies in.
    scratch: tempfile::TempDir,
}

/// Each file's ranges, or null if it has no blame.
type Blames = BTreeMap<String, Value>;

pub(crate) fn replay(options: &Options) -> Result<()> {
    let binary = match &options.binary {
        Some(binary) => binary.canonicalize()?,
        None => build_release().map(|()| release_binary())?,
    };
    let source = options.repository.as_deref().unwrap_or(repository()).canonicalize()?;
    let scratch = tempfile::tempdir()?;
    let root = scratch.path().canonicalize()?.join("clone");
    git(scratch.path(), &["clone", "--quiet", "--", &source.to_string_lossy(), "clone"])?;
    let listing = git(
        &root,
        &["rev-list", "--first-parent", "--reverse", &format!("-{}", options.commits + 1), "HEAD"],
    )?;
    let commits: Vec<&str> = listing.lines().collect();
    ensure!(commits.len() > 1, "{} has no commit with a parent", source.display());
    git(&root, &["checkout", "--quiet", "--detach", commits[0]])?;
    let replay = Replay { daemon: Daemon::start_with(&binary, tempfile::tempdir()?, &root, "")?, scratch };
    replay.daemon.await_ready("baseline")?;

    let mut files = 0;
    let mut failures = 0;
    for (at, pair) in commits.windows(2).enumerate() {
        let distance = VISIT_DISTANCES[at % VISIT_DISTANCES.len()];
        let visited = commits[at.saturating_add_signed(distance).min(commits.len() - 1)];
        match replay.commit(pair[0], pair[1], visited) {
            Ok(count) => files += count,
            Err(error) => {
                failures += 1;
                println!("{}: {error:#}", pair[1]);
                replay.git(&["checkout", "--quiet", "--force", "--detach", pair[1]])?;
                replay.git(&["clean", "--quiet", "--force", "-d"])?;
            }
        }
        replay.git(&["reset", "--quiet", "--hard", pair[1]])?;
    }
    println!("{} commits, {files} changed files, {failures} failures", commits.len() - 1);
    ensure!(failures == 0, "blame or undo was wrong");
    Ok(())
}

impl Replay {
    fn git(&self, args: &[&str]) -> Result<String> {
        let said = git(&self.daemon.root, args)?;
        // So that the journal sees every state, and not only those that last.
        self.daemon.call("journal::log", json!({ "limit": 1 }))?;
        Ok(said)
    }

    /// Leaves the commit's content in the files. Gives how many it changes.
    fn commit(&self, parent: &str, commit: &str, visited: &str) -> Result<usize> {
        let differing = |filter: &str| -> Result<Vec<String>> {
            let diff = [
                "diff-tree",
                "-r",
                "-z",
                "--name-only",
                "--no-renames",
                "--ignore-submodules",
                filter,
                parent,
                commit,
            ];
            Ok(git(&self.daemon.root, &diff)?.split_terminator('\0').map(str::to_owned).collect())
        };
        let deleted = differing("--diff-filter=D")?;
        let written = differing("--diff-filter=d")?;
        let paths = [&deleted[..], &written].concat();
        let before = self.blames(&paths);
        let run_id = self.run(commit, &deleted, &written)?;
        if self.git(&["status", "--porcelain"])?.is_empty() {
            return Ok(0);
        }
        let after = self.blames(&paths);

        self.git(&["stash", "--quiet", "--include-untracked"])?;
        self.git(&["stash", "pop", "--quiet"])?;
        require_same(&self.blames(&paths), &after, "after a stash")?;
        self.git(&["stash", "--quiet", "--include-untracked"])?;
        self.git(&["checkout", "--quiet", "--detach", visited])?;
        self.git(&["checkout", "--quiet", "--detach", parent])?;
        self.git(&["stash", "pop", "--quiet"])?;
        require_same(&self.blames(&paths), &after, "after a visit to another commit")?;

        let undone =
            self.daemon.call("journal::undo", json!({ "run_id": run_id, "include_inferred": true }))?;
        let left = items(&undone["files"]).iter().find(|file| file["outcome"] != "reverted");
        ensure!(
            left.is_none(),
            "the undo left {:?}",
            left.map(|file| (text(&file["path"]), file["reasons"].to_string()))
        );
        let status = self.git(&["status", "--porcelain"])?;
        ensure!(status.is_empty(), "the undo did not give the parent:\n{status}{}", self.git(&["diff"])?);
        require_same(&self.blames(&paths), &before, "after the undo")?;
        self.daemon.call("journal::undo", json!({ "undo_id": undone["undo_id"] }))?;
        require_same(&self.blames(&paths), &after, "after the redo")?;
        Ok(paths.len())
    }

    /// Has a run write the files with ordinary commands, and gives its id.
    fn run(&self, commit: &str, deleted: &[String], written: &[String]) -> Result<Value> {
        let scratch = self.scratch.path();
        fs::write(scratch.join("deleted"), deleted.join("\0"))?;
        fs::write(scratch.join("written"), written.join("\0"))?;
        let prepare = r#"rm -rf ../new; mkdir ../new; export GIT_INDEX_FILE="$PWD/../index"
            git read-tree "$0"; xargs -0 git checkout-index --prefix=../new/ -- < ../written"#;
        output(Command::new("sh").args(["-ec", prepare, commit]).current_dir(&self.daemon.root))?;
        // The ignore rules go first, since a file that is written while it is still ignored is no change.
        let write = "xargs -0 rm -f -- < ../deleted
            (cd ../new; find . -name .gitignore -print0 | tar --null -T - -cf -) | tar -xf -
            tar -C ../new --exclude .gitignore -cf - . | tar -xf -";
        output(
            self.daemon
                .command()
                .args(["exec", "--name", commit, "--", "sh", "-ec", write])
                .current_dir(&self.daemon.root),
        )?;
        Ok(self.daemon.call("runs::list", json!({ "limit": 1 }))?["runs"][0]["id"].take())
    }

    fn blames(&self, paths: &[String]) -> Blames {
        let blame = |path| {
            self.daemon.call("journal::blame", json!({ "path": path })).map(|mut it| it["ranges"].take())
        };
        paths.iter().map(|path| (path.clone(), blame(path).unwrap_or_default())).collect()
    }
}

fn require_same(now: &Blames, earlier: &Blames, when: &str) -> Result<()> {
    if let Some((path, ranges)) = now.iter().find(|(path, ranges)| earlier[*path] != **ranges) {
        let differing = items(&earlier[path]).iter().zip(items(ranges)).find(|(was, is)| was != is);
        let (was, is) = differing.unwrap_or((&earlier[path], ranges));
        bail!("the blame of {path} differs {when}: {was} became {is}");
    }
    Ok(())
}

fn git(folder: &Path, args: &[&str]) -> Result<String> {
    let mut git = Command::new("git");
    git.current_dir(folder)
        .args(["-c", "user.name=Replay", "-c", "user.email=replay@example.invalid"])
        .args(args);
    output(&mut git).with_context(|| format!("git {}", args[0]))
}
