//! The properties of apply and discard, on seeded random sequences of run, edit, apply, undo, redo, resume and kill.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Dice, Scratch, each};

use crate::bench::Bench;

const FILES: usize = 3;
const STEPS: usize = 22;

struct History {
    bench: Bench,
    dice: Dice,
    run_id: String,
    work_root: PathBuf,
    /// Every line is written once, and has its number.
    lines_written: usize,
    /// The lines that a discard may lose: those that the run started with, or that the person took out of the workspace.
    expendable: BTreeSet<String>,
    last_undo: Option<Value>,
    story: String,
}

fn lines_in(root: &Path) -> BTreeSet<String> {
    let texts = (0..FILES).filter_map(|name| fs::read_to_string(root.join(name.to_string())).ok());
    texts.flat_map(|text| Vec::from_iter(text.lines().map(str::to_owned))).collect()
}

impl History {
    fn request(&self, mut more: Value) -> Value {
        more["run_id"] = json!(self.run_id);
        more
    }

    /// A script that adds, replaces or deletes a line, or makes or deletes a file.
    fn edit(&mut self, root: &Path, author: &str) -> String {
        self.lines_written += 1;
        let (name, line) = (self.dice.below(FILES), format!("{author}{}", self.lines_written));
        let count = fs::read_to_string(root.join(name.to_string())).map_or(0, |text| text.lines().count());
        let script = match (count, self.dice.below(9), 1 + self.dice.below(count.max(1))) {
            (0, ..) => format!("echo {line} > {name}"),
            (_, 0, _) => format!("rm {name}"),
            (_, 1, at) => format!("sed -i {at}d {name}"),
            (_, 2..5, at) => format!("sed -i '{at}c{line}' {name}"),
            (_, _, at) => format!("sed -i '{at}a{line}' {name}"),
        };
        self.story += &format!("{author}: {script}\n");
        script
    }

    fn work(&mut self, is_new: bool) {
        if is_new {
            self.run_id = self.bench.launch("a", json!({ "executor": "worktree" }));
            self.work_root = self.bench.details(&self.run_id)["work_root"].as_str().unwrap().into();
            self.last_undo = None;
            self.expendable = lines_in(&self.work_root);
        } else {
            self.bench.call("runs::resume", self.request(json!({ "prompt": "More." })));
        }
        let script = self.edit(&self.work_root.clone(), "run");
        let mut agent = self.bench.take_strings("a", &self.run_id, json!({}));
        agent.shell(&script);
        agent.finish();
        self.bench.call("runs::cancel", self.request(json!({})));
    }

    /// What the workspace would hold after the preview's patches.
    fn patched(&self, preview: &Value) -> String {
        self.bench.sh(
            "rm -rf ../expected; mkdir ../expected; find . -maxdepth 1 -type f -exec cp {} ../expected ';'",
        );
        for file in preview["files"].as_array().unwrap().iter().filter(|_| preview["conflict"] == false) {
            fs::write(self.bench.scratch.join("patch"), file["patch"].as_str().unwrap()).unwrap();
            let path = file["path"].as_str().unwrap();
            let finish = if file["kind"] == "deleted" { "rm -f" } else { "touch" };
            self.bench.sh(&format!("cd ../expected; git apply --allow-empty ../patch; {finish} {path}"));
        }
        self.bench.sh("cd ../expected; grep -r '' . | sort -s -t: -k1,1; ls")
    }

    fn apply(&mut self, is_killed: bool) {
        let joins = self.dice.below(2) == 0;
        let mut request = self.request(json!({ "dry_run": true, "join": joins }));
        let preview = self.bench.call("runs::apply", request.clone());
        self.story += &format!("apply {}: {}\n", request["join"], each(&preview["files"], "reason"));
        let (before, expected) = (self.patched(&json!({ "files": [] })), self.patched(&preview));
        (request["dry_run"], request["expected_stamps"]) = (json!(false), each(&preview["files"], "stamp"));
        if is_killed {
            let caller = self.bench.caller(&json!(self.bench.token), &json!("owner"));
            let applying = thread::spawn(move || {
                drop(caller.try_post("/api/v1/runs/apply", &[], request.to_string().as_bytes()))
            });
            thread::sleep(Duration::from_millis(self.dice.below(80) as u64));
            self.bench.kill();
            applying.join().unwrap();
            self.bench.start();
            self.bench.changes();
        } else {
            self.bench.call("runs::apply", request);
        }
        let after = self.patched(&json!({ "files": [] }));
        assert!(
            after == expected || is_killed && after == before,
            "{}\n{after}\nis not\n{expected}",
            self.story
        );
    }

    fn undo(&mut self, request: Value) {
        let undone = self.bench.call("journal::undo", request.clone());
        self.story += &format!("undo {request}: {} in {}\n", undone["complete"], undone["root"]);
        self.last_undo = Some(undone["undo_id"].clone()).filter(Value::is_string);
    }

    fn discard(&mut self) {
        let (in_worktree, in_workspace) = (lines_in(&self.work_root), lines_in(&self.bench.root));
        let is_done = self.details()["worktree"]["to_apply"] == 0;
        let answer = self.bench.try_call("runs::discard", &self.request(json!({})));
        assert_eq!(answer.is_ok(), is_done, "{}\n{answer:?}", self.story);
        if is_done {
            let own = |line: &&String| !self.expendable.contains(*line);
            let lost: Vec<&String> = in_worktree.difference(&in_workspace).filter(own).collect();
            assert!(lost.is_empty(), "{}\n{lost:?} are lost", self.story);
            self.story += "discard\n";
            self.work(true);
        }
    }

    fn details(&self) -> Value {
        self.bench.changes();
        self.bench.details(&self.run_id)
    }

    fn step(&mut self) {
        match self.dice.below(16) {
            0..3 => self.work(false),
            3..5 => {
                let before = lines_in(&self.bench.root);
                let script = self.edit(&self.bench.root.clone(), "mine");
                self.bench.sh(&script);
                self.expendable.extend(before.difference(&lines_in(&self.bench.root)).cloned());
            }
            5..8 => self.apply(false),
            8 => self.apply(true),
            9..11 => {
                let more = json!({ "applied": self.dice.below(2) == 0, "partial": self.dice.below(2) == 0 });
                self.undo(self.request(more));
            }
            11 if self.last_undo.is_some() => self.undo(json!({ "undo_id": self.last_undo })),
            12..14 => {
                let script = [
                    "git add -A; git commit -qm mine",
                    "git stash -qu",
                    "git checkout -q -- .; git clean -fdq",
                ][self.dice.below(3)];
                self.story += &format!("{script}\n");
                self.bench.sh(&format!("{script} || true"));
            }
            _ => self.discard(),
        }
        let count = self.details()["worktree"]["to_apply"].clone();
        let preview = self.bench.call("runs::apply", self.request(json!({ "dry_run": true })));
        let review = self.bench.call("journal::diff", self.request(json!({})));
        let waiting = Vec::from_iter(
            review["files"].as_array().unwrap().iter().filter(|it| it["landing"] == "to_apply"),
        );
        let paths = each(&preview["files"], "path");
        assert_eq!(
            (each(&json!(waiting), "path"), count),
            (paths.clone(), json!(paths.as_array().unwrap().len())),
            "{}",
            self.story
        );
    }
}

#[test]
fn an_apply_writes_its_preview_and_a_discard_loses_no_line() {
    let seeds: u64 = std::env::var("HISTORY_SEEDS").map_or(3, |count| count.parse().unwrap());
    for seed in 1..=seeds {
        let bench = Bench::repository("seq -f a%g 9 > 0; seq -f b%g 9 > 1");
        bench.define_puppet("a", "");
        let mut history = History {
            bench,
            dice: Dice(seed),
            run_id: String::new(),
            work_root: PathBuf::new(),
            lines_written: 0,
            expendable: BTreeSet::new(),
            last_undo: None,
            story: format!("seed {seed}\n"),
        };
        history.work(true);
        for _ in 0..STEPS {
            history.step();
        }
        history.discard();
    }
}
