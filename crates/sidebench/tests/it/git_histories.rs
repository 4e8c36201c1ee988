//! Blame and undo on seeded random histories with the real git: edits, undo and redo, stashes, switches, rebases,
//! reordering and reformatting.
//!
//! Every line says who wrote it and in which block, so the right answers can be read off the file.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Dice, Scratch};

use crate::bench::Bench;
use crate::head_moves::look;

const BLOCKS: usize = 5;
const STEPS: usize = 14;

struct Day {
    bench: Bench,
    dice: Dice,
    /// The id of each run that wrote lines, by the name in them.
    runs: Vec<(String, String)>,
    serial: usize,
    story: Vec<String>,
}

/// The words of a line: its block, its author and its serial number. A block starts with `def`.
fn words(line: &str) -> Vec<&str> {
    line.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

fn blocks(text: &str) -> Vec<Vec<String>> {
    text.split_terminator("\n\n").map(|block| block.lines().map(Into::into).collect()).collect()
}

fn text_of(blocks: &[Vec<String>]) -> String {
    blocks.iter().map(|lines| lines.join("\n") + "\n\n").collect()
}

impl Day {
    fn new(seed: u64) -> Self {
        let block = |at| {
            [format!("def(b{at})")]
                .into_iter()
                .chain((0..4).map(move |n| format!("b{at}(old,{n})")))
                .collect()
        };
        let mut first: Vec<Vec<String>> = (0..BLOCKS).map(block).collect();
        let on_main = text_of(&first);
        first.reverse();
        let setup = format!(
            "git init -q; printf '{on_main}' > f; git add f; git commit -qm first; git worktree add -q ../upstream -b upstream
             git switch -qc other; printf '{}' > f; git commit -qam other; git switch -q main",
            text_of(&first)
        );
        let bench = if seed.is_multiple_of(3) { Bench::untraced(&setup) } else { Bench::new(&setup) };
        Self { bench, dice: Dice(seed), runs: vec![], serial: 0, story: vec![format!("seed {seed}")] }
    }

    fn edited(&mut self, text: &str, author: &str) -> String {
        let mut all = blocks(text);
        let block = &mut all[self.dice.below(BLOCKS)];
        let at = 1 + self.dice.below(block.len());
        let removed = at..block.len().min(at + self.dice.below(2));
        let name = words(&block[0])[1].to_owned();
        let count = self.dice.below(3).max(usize::from(removed.is_empty()));
        block.splice(removed, (0..count).map(|n| format!("{name}({author},{})", self.serial + n)));
        self.serial += count;
        text_of(&all)
    }

    fn reordered(&mut self, text: &str) -> String {
        let mut all = blocks(text);
        all.swap(self.dice.below(BLOCKS), self.dice.below(BLOCKS));
        text_of(&all)
    }

    fn write_as_a_run(&self, text: &str) -> String {
        self.bench.write("../next", text);
        self.bench.exec("cat ../next > f")
    }

    /// Runs git as the person or as a run, at full speed or with the journal catching up at each `LOOK`.
    fn git(&mut self, script: &str) {
        let script = script.replace("LOOK", &if self.dice.below(2) == 0 { look() } else { "true".into() });
        let is_a_run = self.dice.below(2) == 0;
        self.story.push(format!("as a run: {is_a_run}: {script}"));
        if is_a_run {
            let run = self.bench.exec(&format!("set -e; {script}"));
            assert_eq!(self.bench.review(&run), [""; 0], "{}", self.told());
        } else {
            self.bench.sh(&script);
        }
    }

    fn told(&self) -> String {
        self.story.join("\n")
    }

    fn picture(&self) -> (String, Vec<Vec<String>>) {
        (self.bench.text("f"), self.runs.iter().map(|(_, id)| self.bench.review(id)).collect())
    }

    fn step(&mut self) {
        let text = self.bench.text("f");
        match self.dice.below(12) {
            0..3 => {
                let name = format!("run{}", self.runs.len());
                let edited = self.edited(&text, &name);
                self.runs.push((name, self.write_as_a_run(&edited)));
            }
            3 => {
                let edited = self.edited(&text, "me");
                self.bench.save("f", &edited);
            }
            4 => {
                let reordered = self.reordered(&text);
                self.write_as_a_run(&reordered);
            }
            5 => {
                self.write_as_a_run(&text.replace(", ", ",").replace(',', ", "));
            }
            6 | 7 => {
                let before = self.picture();
                let away = "git switch -q other; LOOK; git switch -q main";
                let is_clean = self.bench.sh("git status --porcelain").is_empty();
                self.git(&if is_clean {
                    away.into()
                } else {
                    format!("git stash -q; LOOK; {away}; LOOK; git stash pop -q")
                });
                assert_eq!(self.picture(), before, "{}", self.told());
            }
            8 => self.rebase(),
            _ if self.runs.is_empty() => {}
            _ => self.undo(),
        }
        self.story.push(self.bench.text("f").replace("\n\n", " | ").replace('\n', " "));
    }

    fn rebase(&mut self) {
        let theirs = self.bench.text("../upstream/f");
        let theirs =
            if self.dice.below(4) == 0 { self.reordered(&theirs) } else { self.edited(&theirs, "colleague") };
        self.bench.write("../upstream/f", theirs);
        self.bench
            .sh("git -C ../upstream commit -qam colleague --allow-empty; git commit -qam work --allow-empty");
        // Git itself can merge a line into the wrong block, and then there is no right answer.
        let trial = "git worktree add -qf --detach ../trial main; cd ../trial; git rebase -q upstream >&2 && cat f; cd ../ws; git worktree remove -f ../trial";
        let result = self.bench.sh(trial);
        if result.is_empty() || is_in_order(&result) {
            self.git("git rebase -q upstream || { LOOK; git rebase --abort; }");
        }
    }

    fn undo(&mut self) {
        let (name, id) = self.runs[self.dice.below(self.runs.len())].clone();
        let force = self.dice.below(3) == 0;
        let before = self.bench.text("f");
        let blame = self.bench.blame("f");
        let diff = self.bench.call("journal::diff", json!({ "run_id": id }));
        let undone = self
            .bench
            .call("journal::undo", json!({ "run_id": id, "include_inferred": true, "force": force }));
        self.story.push(format!("undo {name}, force: {force}: {}", undone["files"][0]["reasons"]));
        let after = self.bench.text("f");
        let kept: HashSet<Vec<&str>> = after.lines().map(words).collect();
        if undone["complete"] == true {
            assert!(!after.contains(&format!("({name},")), "{}", self.told());
        }
        // Force also takes what was written inside the hunk, which is newer and in the same block.
        let own_block = |line: &[&str]| diff.to_string().contains(&format!("{}({name},", line[0]));
        for line in before.lines().map(words).filter(|line| !kept.contains(line)) {
            assert!(
                line[1] == name || force && line[1] != "old" && own_block(&line),
                "{line:?} is gone: {}",
                self.told()
            );
        }
        if undone["undo_id"].is_null() {
            return assert_eq!(after, before);
        }
        if !force {
            self.bench.write("../patch", diff["files"][0]["patch"].as_str().unwrap());
            self.bench.write("../f", &before);
            assert_eq!(self.bench.sh("cd ..; git apply -R patch; cat f"), after, "{}", self.told());
        }
        if self.dice.below(2) == 0 {
            self.bench.call("journal::undo", json!({ "undo_id": undone["undo_id"] }));
            assert_eq!(
                (self.bench.text("f"), self.bench.blame("f")),
                (before, blame),
                "redo: {}",
                self.told()
            );
        }
    }

    fn check_blame(&self) {
        let text = self.bench.text("f");
        assert!(is_in_order(&text), "{}", self.told());
        let mut expected: HashMap<&str, Value> =
            self.runs.iter().map(|(name, id)| (name.as_str(), json!(id))).collect();
        expected.insert("me", json!("person"));
        let mut lines = text.lines();
        for range in self.bench.call("journal::blame", json!({ "path": "f" }))["ranges"].as_array().unwrap() {
            let author = if range["author"]["kind"] == "run" {
                &range["author"]["run_id"]
            } else {
                &range["author"]["kind"]
            };
            for line in
                lines.by_ref().take(range["lines"].as_u64().unwrap() as usize).filter(|line| !line.is_empty())
            {
                assert_eq!(
                    author,
                    expected.get(words(line)[1]).unwrap_or(&Value::Null),
                    "{line}: {}",
                    self.told()
                );
            }
        }
    }
}

/// Whether each line is there once, and in its own block.
fn is_in_order(text: &str) -> bool {
    let all = blocks(text);
    let mut seen = HashSet::new();
    all.len() == BLOCKS
        && all.iter().all(|lines| {
            lines[1..].iter().all(|line| words(line)[0] == words(&lines[0])[1] && seen.insert(words(line)))
        })
}

#[test]
fn blame_and_undo_stay_right_whatever_git_does() {
    let seeds: u64 = std::env::var("HISTORY_SEEDS").map_or(12, |count| count.parse().unwrap());
    for seed in 1..=seeds {
        let mut day = Day::new(seed);
        for _ in 0..STEPS {
            day.step();
            day.check_blame();
        }
    }
}
