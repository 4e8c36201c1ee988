//! Clients that write, and that know from the answers alone what the disk and the journal must then hold.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Counts, agent, files_in};
use crate::client::{Client, Refusal, items, text};

pub(super) trait Worker: Send {
    /// Before a round, with no fault.
    fn prepare(&mut self, _: &Client) -> Result<()> {
        Ok(())
    }

    /// If it fails, what it asked for is in doubt until the next check.
    fn step(&mut self, client: &Client) -> Result<()>;

    /// What must hold at every moment, even with no daemon.
    fn check_disk(&self) -> Result<()> {
        Ok(())
    }

    /// What must hold once a daemon has recovered.
    fn check(&mut self, client: &Client, counts: &mut Counts) -> Result<()>;
}

/// Makes the savers, that many mergers and an undoer, and writes their first files.
pub(super) fn writers(root: &Path, mergers: usize) -> Result<Vec<Box<dyn Worker>>> {
    let mut all = Saver::all(root)?;
    all.extend(Merger::all(root, mergers)?.into_iter().map(|merger| Box::new(merger) as Box<dyn Worker>));
    all.push(Box::new(Undoer::new(root)));
    Ok(all)
}

/// The numbers of a worker's writes.
#[derive(Default)]
pub(super) struct Progress {
    pub(super) acknowledged: usize,
    sent: usize,
    counted: usize,
}

impl Progress {
    pub(super) fn send(&mut self, write: impl FnOnce(usize) -> Result<()>) -> Result<()> {
        self.sent = self.acknowledged + 1;
        write(self.sent).map(|()| self.acknowledged = self.sent).inspect_err(|error| {
            // A refusal means that nothing was done, unless it says otherwise.
            let admits_it = |it: &Refusal| {
                ["is on disk all the same", "is not finished"].iter().any(|words| it.hint.contains(words))
            };
            if error.downcast_ref().is_some_and(|refusal| !admits_it(refusal)) {
                self.sent = self.acknowledged;
            }
        })
    }

    pub(super) fn found(&self, is_there: impl Fn(usize) -> bool) -> Option<usize> {
        [self.acknowledged, self.sent].into_iter().find(|number| is_there(*number))
    }

    pub(super) fn settle(&mut self, found: usize, what: &str, counts: &mut Counts) {
        counts.add(&format!("{what} acknowledged, and kept"), self.acknowledged - self.counted);
        if self.sent > self.acknowledged {
            let outcome = if found == self.sent { "wholly done" } else { "wholly undone" };
            counts.add(&format!("{what} not acknowledged, and {outcome}"), 1);
        }
        *self = Self { acknowledged: found, sent: found, counted: found };
    }
}

/// Saves whole files, of which no two in a row share a line or a length.
struct Saver {
    file: PathBuf,
    most_lines: usize,
    /// A hard-linked file is overwritten in place, so only the next start can mend it.
    is_linked: bool,
    progress: Progress,
}

impl Saver {
    fn all(root: &Path) -> Result<Vec<Box<dyn Worker>>> {
        let new = |(name, most_lines)| {
            let is_linked = name == "linked";
            let saver = Self { file: root.join(name), most_lines, is_linked, progress: Progress::default() };
            fs::write(&saver.file, saver.content(0))?;
            if is_linked {
                fs::hard_link(&saver.file, root.join("../other-name"))?;
            }
            Ok(Box::new(saver) as Box<dyn Worker>)
        };
        [("small", 20), ("large", 20_000), ("linked", 20_000)].into_iter().map(new).collect()
    }

    fn content(&self, number: usize) -> String {
        (0..=number * 7919 % self.most_lines).map(|line| format!("{number} {line}\n")).collect()
    }

    fn found(&self) -> Result<usize> {
        let disk = fs::read_to_string(&self.file)?;
        let found = self.progress.found(|number| self.content(number) == disk);
        found.ok_or_else(|| anyhow::anyhow!("{} is torn, or has lost a save", self.file.display()))
    }
}

impl Worker for Saver {
    fn step(&mut self, client: &Client) -> Result<()> {
        let request = json!({ "path": self.file, "content": self.content(self.progress.acknowledged + 1) });
        self.progress.send(|_| saved(&client.call("editor::save", request)?))
    }

    fn check_disk(&self) -> Result<()> {
        if self.is_linked { Ok(()) } else { self.found().map(drop) }
    }

    fn check(&mut self, client: &Client, counts: &mut Counts) -> Result<()> {
        let found = self.found()?;
        let acknowledged = self.progress.acknowledged;
        let log = client.call("journal::log", json!({ "path": self.file, "limit": 2 }))?;
        let show = |change: &Value| {
            Ok(client.call("journal::show", json!({ "change_id": change["id"] }))?["content"].take())
        };
        let newest = items(&log["changes"]).iter().map(show).collect::<Result<Vec<_>>>()?;
        ensure!(
            found == 0 || newest.first() == Some(&self.content(found).into()),
            "the journal and {} differ",
            self.file.display()
        );
        ensure!(
            acknowledged == 0 || newest.contains(&self.content(acknowledged).into()),
            "a save is not in the journal"
        );
        self.progress.settle(found, "saves", counts);
        Ok(())
    }
}

fn saved(answer: &Value) -> Result<()> {
    ensure!(answer["saved"] == true, "not saved: {answer}");
    Ok(())
}

/// Changes its own line of a file that others change too, from a copy that is often stale by then.
pub(super) struct Merger {
    file: PathBuf,
    line: usize,
    progress: Progress,
}

impl Merger {
    pub(super) fn all(root: &Path, count: usize) -> Result<Vec<Self>> {
        fs::write(root.join("shared"), String::from_iter((0..count).map(|line| Self::line(line, 0))))?;
        Ok((0..count)
            .map(|line| Self { file: root.join("shared"), line, progress: Progress::default() })
            .collect())
    }

    fn line(line: usize, number: usize) -> String {
        format!("<{line}> {number}\n")
    }

    fn found(&self) -> Result<usize> {
        let disk = fs::read_to_string(&self.file)?;
        let found = self.progress.found(|number| disk.contains(&Self::line(self.line, number)));
        found.ok_or_else(|| anyhow::anyhow!("line {} of the shared file was lost", self.line))
    }
}

impl Worker for Merger {
    fn step(&mut self, client: &Client) -> Result<()> {
        let file = client.call("editor::read", json!({ "path": self.file }))?;
        self.progress.send(|number| {
            let [old, new] = [number - 1, number].map(|number| Self::line(self.line, number));
            ensure!(text(&file["content"]).contains(&old), "line {} of the shared file was lost", self.line);
            let content = text(&file["content"]).replace(&old, &new);
            let request = json!({ "path": self.file, "content": content, "expected_version": file["version"], "join": true });
            saved(&client.call("editor::save", request)?)
        })
    }

    fn check_disk(&self) -> Result<()> {
        self.found().map(drop)
    }

    fn check(&mut self, _: &Client, counts: &mut Counts) -> Result<()> {
        self.found().map(|found| self.progress.settle(found, "merging saves", counts))
    }
}

/// Undoes and redoes a run that changed, made, deleted and moved files, beside later lines of the person's.
struct Undoer {
    folder: PathBuf,
    round: usize,
    /// The request that reverses the last step.
    next: Value,
    progress: Progress,
}

impl Undoer {
    const CHANGED: [&str; 4] = ["a", "b", "c", "d"];

    fn new(root: &Path) -> Self {
        Self { folder: root.join("undo"), round: 0, next: Value::Null, progress: Progress::default() }
    }

    fn folder(&self) -> PathBuf {
        self.folder.join(self.round.to_string())
    }

    /// The files as they should be after that many steps.
    fn expected(&self, steps: usize) -> BTreeMap<String, Vec<u8>> {
        let (line, others) = match steps % 2 {
            0 => ("run", [("made", "made"), ("to", "from")]),
            _ => ("old", [("gone", "gone"), ("from", "from")]),
        };
        let changed = Self::CHANGED.map(|name| (name, format!("{line}\nperson\n")));
        let all =
            changed.into_iter().chain(others.map(|(name, line)| (name, format!("{line} {}\n", self.round))));
        all.map(|(name, content)| (name.into(), content.into())).collect()
    }
}

impl Worker for Undoer {
    fn prepare(&mut self, client: &Client) -> Result<()> {
        let _ = fs::remove_dir_all(&self.folder);
        (self.round, self.progress) = (self.round + 1, Progress::default());
        let at = |name| self.folder().join(name);
        let create = |client: &Client, name, content| {
            client.call("editor::create", json!({ "path": at(name), "content": content }))
        };
        let edit = |client: &Client, name, old, new| {
            client.call("editor::edit", json!({ "path": at(name), "edits": [{ "old": old, "new": new }] }))
        };
        let attached = client.call("runs::attach", json!({ "name": "undone" }))?;
        let run = client.with_token(text(&attached["token"]));
        for name in Self::CHANGED {
            create(client, name, "old\nlater\n".to_owned())?;
            edit(&run, name, "old", "run")?;
            edit(client, name, "later", "person")?;
        }
        for (writer, name) in [(client, "gone"), (client, "from"), (&run, "made")] {
            create(writer, name, format!("{name} {}\n", self.round))?;
        }
        run.call("editor::read", json!({ "path": at("gone") }))?;
        run.call("editor::delete", json!({ "path": at("gone") }))?;
        run.call("editor::move", json!({ "from": at("from"), "to": at("to") }))?;
        self.next = json!({ "run_id": attached["run_id"] });
        client.call("runs::detach", self.next.clone()).map(drop)
    }

    fn step(&mut self, client: &Client) -> Result<()> {
        self.progress.send(|_| {
            let undone = client.call("journal::undo", self.next.clone())?;
            ensure!(undone["complete"] == true, "not complete: {undone}");
            self.next = json!({ "undo_id": undone["undo_id"] });
            Ok(())
        })
    }

    fn check(&mut self, client: &Client, counts: &mut Counts) -> Result<()> {
        // Blame comes first, since it finishes an undo that an error cut off.
        let blame = client.call("journal::blame", json!({ "path": self.folder().join("a") }))?;
        ensure!(
            blame["ranges"][1]["author"]["kind"] == "person",
            "the person's line has another author: {blame}"
        );
        let disk = files_in(&self.folder())?;
        let found = self.progress.found(|steps| self.expected(steps) == disk);
        let found = found.ok_or_else(|| anyhow::anyhow!("an undo is half done, or lost: {disk:?}"))?;
        self.progress.settle(found, "undos", counts);
        Ok(())
    }
}

/// Launches one agent after another, each of which writes a file.
pub(super) struct Launcher {
    root: PathBuf,
    launches: usize,
    /// Since the last check: the run, its file, and whether it was seen to complete.
    runs: Vec<(Value, String, bool)>,
}

impl Launcher {
    pub(super) fn new(root: &Path) -> Self {
        Self { root: root.into(), launches: 0, runs: vec![] }
    }
}

impl Worker for Launcher {
    fn prepare(&mut self, _: &Client) -> Result<()> {
        let _ = fs::remove_dir_all(self.root.join("runs"));
        Ok(fs::create_dir(self.root.join("runs"))?)
    }

    fn step(&mut self, client: &Client) -> Result<()> {
        self.launches += 1;
        let path = format!("runs/{}", self.launches);
        let run = client.call("runs::launch", json!({ "agent": agent::NAME, "prompt": path }))?;
        let (run, _, has_completed) = self.runs.push_mut((json!({ "run_id": run["id"] }), path, false));
        while !*has_completed {
            thread::sleep(Duration::from_millis(5));
            let now = client.call("runs::get", run.clone())?;
            *has_completed = now["status"] == "completed";
            ensure!(*has_completed || now["ended_at"].is_null(), "a run failed: {now}");
        }
        Ok(())
    }

    fn check(&mut self, client: &Client, counts: &mut Counts) -> Result<()> {
        for (request, path, has_completed) in self.runs.drain(..) {
            let run = client.call("runs::get", request)?;
            let status = text(&run["status"]);
            ensure!(status == "completed" || status == "interrupted" && !has_completed, "a run is {status}");
            let content = fs::read_to_string(self.root.join(&path)).ok();
            let log = client.call("journal::log", json!({ "path": path }))?;
            ensure!(content.is_some() == log["changes"][0].is_object(), "the journal and {path} differ");
            let is_credited = log["changes"][0]["author"]["run_id"] == run["id"];
            ensure!(
                status != "completed" || content == Some(format!("{path}\n")) && is_credited,
                "{path} is not the run's: {log}"
            );
            counts.add(&format!("runs {status}"), 1);
        }
        Ok(())
    }
}
