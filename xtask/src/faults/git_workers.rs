//! Clients that apply, rewind and commit in a repository, and know from the answers what it must then hold.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::workers::{Progress, Worker};
use super::{Counts, agent, files_in};
use crate::client::{Client, items, text};
use crate::shell::output;

/// More than one group of steps.
const APPLIED_FILES: usize = 70;
const REWOUND_FILES: usize = 6;
const COMMITTED_FILES: [&str; 2] = ["commit/a", "commit/b"];

type Files = BTreeMap<String, Vec<u8>>;

/// Makes the repository, and an applier, a rewinder and a committer.
pub(super) fn in_a_repository(root: &Path) -> Result<Vec<Box<dyn Worker>>> {
    lay_out(&root.join("apply"), &numbered_files(APPLIED_FILES, 0))?;
    fs::create_dir(root.join("commit"))?;
    for path in COMMITTED_FILES {
        fs::write(root.join(path), Committer::committed(0))?;
    }
    for args in [
        "init -q",
        "config user.name faults",
        "config user.email faults@example.invalid",
        "add -A",
        "commit -qm first",
    ] {
        git(root, args)?;
    }
    let progress = Progress::default;
    Ok(vec![
        Box::new(Applier { root: root.into(), run: None, progress: progress() }),
        Box::new(Rewinder {
            folder: root.join("rewind"),
            round: 0,
            moments: Default::default(),
            progress: progress(),
        }),
        Box::new(Committer { root: root.into(), is_set_up: false, progress: progress() }),
    ])
}

fn git(root: &Path, args: &str) -> Result<String> {
    output(Command::new("git").args(args.split(' ')).current_dir(root))
}

/// From one number to the next, each file changes, one is made and one is deleted.
fn numbered_files(count: usize, number: usize) -> Files {
    let mut files =
        Files::from_iter((0..count).map(|file| (file.to_string(), format!("{file} {number}\n").into())));
    files.insert(format!("only-{number}"), format!("only {number}\n").into());
    files
}

fn lay_out(folder: &Path, files: &Files) -> Result<()> {
    fs::create_dir_all(folder)?;
    let now = files_in(folder)?;
    for name in now.keys().filter(|name| !files.contains_key(*name)) {
        fs::remove_file(folder.join(name))?;
    }
    for (name, content) in files.iter().filter(|(name, content)| now.get(*name) != Some(content)) {
        fs::write(folder.join(name), content)?;
    }
    Ok(())
}

/// Changes the files of one run's worktree, and applies that, again and again.
struct Applier {
    root: PathBuf,
    /// The run's id, and the folder in its worktree.
    run: Option<(Value, PathBuf)>,
    progress: Progress,
}

impl Worker for Applier {
    fn prepare(&mut self, client: &Client) -> Result<()> {
        if self.run.is_none() {
            let launch = json!({ "agent": agent::NAME, "prompt": "nothing", "executor": "worktree" });
            let mut run = client.call("runs::launch", launch)?;
            while run["ended_at"].is_null() {
                thread::sleep(Duration::from_millis(5));
                run = client.call("runs::get", json!({ "run_id": run["id"] }))?;
            }
            let worktree = run["work_root"].as_str().with_context(|| format!("no worktree: {run}"))?;
            self.run = Some((run["id"].clone(), Path::new(worktree).join("apply")));
        }
        Ok(())
    }

    fn step(&mut self, client: &Client) -> Result<()> {
        let (run_id, folder) = self.run.as_ref().context("no run")?;
        self.progress.send(|number| {
            lay_out(folder, &numbered_files(APPLIED_FILES, number))?;
            let applied = client.call("runs::apply", json!({ "run_id": run_id }))?;
            ensure!(applied["applied"] == true, "not applied: {applied}");
            Ok(())
        })
    }

    fn check(&mut self, client: &Client, counts: &mut Counts) -> Result<()> {
        let (run_id, folder) = self.run.as_ref().context("no run")?;
        let disk = files_in(&self.root.join("apply"))?;
        let found = self.progress.found(|number| numbered_files(APPLIED_FILES, number) == disk);
        let found = found.with_context(|| format!("an apply is half done, or lost: {disk:?}"))?;
        let left = client.call("runs::apply", json!({ "run_id": run_id, "dry_run": true }))?;
        let is_all_applied = files_in(folder)? == disk;
        ensure!(
            left["conflict"] == false && items(&left["files"]).is_empty() == is_all_applied,
            "what is left to apply is wrong: {left}"
        );
        self.progress.settle(found, "applies", counts);
        Ok(())
    }
}

/// Rewinds a folder to one moment and to another, in turn.
struct Rewinder {
    folder: PathBuf,
    round: usize,
    /// The first changes after the folder had each of its two states.
    moments: [Value; 2],
    progress: Progress,
}

impl Rewinder {
    fn folder(&self) -> PathBuf {
        self.folder.join(self.round.to_string())
    }

    fn expected(&self, steps: usize) -> Files {
        numbered_files(REWOUND_FILES, self.round * 2 + 1 - steps % 2)
    }
}

impl Worker for Rewinder {
    fn prepare(&mut self, client: &Client) -> Result<()> {
        let _ = fs::remove_dir_all(&self.folder);
        (self.round, self.progress) = (self.round + 1, Progress::default());
        for steps in [1, 0] {
            client.call("journal::log", json!({ "limit": 1 }))?;
            lay_out(&self.folder(), &self.expected(steps))?;
            client.call("journal::log", json!({ "limit": 1 }))?;
            let mark = json!({ "path": "moment", "content": format!("{} {steps}\n", self.round) });
            client.call("editor::save", mark)?;
            self.moments[steps] =
                client.call("journal::log", json!({ "path": "moment" }))?["changes"][0]["id"].take();
        }
        Ok(())
    }

    fn step(&mut self, client: &Client) -> Result<()> {
        let paths = [self.folder()];
        self.progress.send(|steps| {
            let request = json!({ "before_change_id": self.moments[steps % 2], "paths": paths });
            let rewound = client.call("journal::rewind", request)?;
            ensure!(rewound["complete"] == true, "not complete: {rewound}");
            Ok(())
        })
    }

    fn check(&mut self, _: &Client, counts: &mut Counts) -> Result<()> {
        let disk = files_in(&self.folder())?;
        let found = self.progress.found(|steps| self.expected(steps) == disk);
        self.progress.settle(
            found.with_context(|| format!("a rewind is half done, or lost: {disk:?}"))?,
            "rewinds",
            counts,
        );
        Ok(())
    }
}

/// Commits the person's line of two files, beside a run's line that stays uncommitted.
struct Committer {
    root: PathBuf,
    is_set_up: bool,
    progress: Progress,
}

impl Committer {
    const RUNS_LINE: &str = "the run's\n";

    fn committed(number: usize) -> String {
        format!("mine {number}\nbetween\n")
    }

    /// The number that both files have in a tree, or in the index if that is empty.
    fn number_in(&self, tree: &str) -> Result<usize> {
        let [a, b] = COMMITTED_FILES.map(|path| git(&self.root, &format!("show {tree}:{path}")));
        let (a, b) = (a?, b?);
        let found = (self.progress.acknowledged..=self.progress.acknowledged + 1)
            .find(|number| [&a, &b] == [&Self::committed(*number); 2]);
        found.with_context(|| format!("a commit is half done, lost, or has the run's line: {a:?} and {b:?}"))
    }
}

impl Worker for Committer {
    fn prepare(&mut self, client: &Client) -> Result<()> {
        if !std::mem::replace(&mut self.is_set_up, true) {
            let attached = client.call("runs::attach", json!({ "name": "uncommitted" }))?;
            for path in COMMITTED_FILES {
                let edit = json!({ "old": "between\n", "new": format!("between\n{}", Self::RUNS_LINE) });
                client
                    .with_token(text(&attached["token"]))
                    .call("editor::edit", json!({ "path": path, "edits": [edit] }))?;
            }
            client.call("runs::detach", json!({ "run_id": attached["run_id"] }))?;
        }
        Ok(())
    }

    fn step(&mut self, client: &Client) -> Result<()> {
        self.progress.send(|number| {
            for path in COMMITTED_FILES {
                let content = Self::committed(number) + Self::RUNS_LINE;
                client.call("editor::save", json!({ "path": path, "content": content }))?;
            }
            let commit = json!({ "mine": true, "paths": COMMITTED_FILES, "message": number.to_string() });
            client.call("editor::git::commit", commit).map(drop)
        })
    }

    fn check_disk(&self) -> Result<()> {
        ensure!(self.number_in("")? >= self.number_in("HEAD")?, "git's index holds a revert of the commit");
        ensure!(!self.root.join(".git/index.lock").exists(), "git's index is left locked");
        Ok(())
    }

    fn check(&mut self, _: &Client, counts: &mut Counts) -> Result<()> {
        for path in COMMITTED_FILES {
            ensure!(
                fs::read_to_string(self.root.join(path))?.ends_with(Self::RUNS_LINE),
                "the run's line is lost"
            );
        }
        self.progress.settle(self.number_in("HEAD")?, "commits", counts);
        Ok(())
    }
}
