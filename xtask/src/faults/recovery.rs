//! Kills and a full disk while a command destroys ignored, secret and large files, and while a rewind brings them back.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use serde_json::{Value, json};

use super::{Counts, SMALL_DISK, SMALL_DISK_BYTES, Trial, files_in};
use crate::client::{items, text};
use crate::daemon::Daemon;

const HOMES: usize = 20;
const ROUNDS_A_HOME: usize = 10;
const FILES_OF_A_KIND: usize = 6;
const MAX_FILE_BYTES: usize = 100_000;
const LONGEST_LIFE_MS: u64 = 150;

type Files = BTreeMap<String, Vec<u8>>;

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Kill,
    FullDisk,
}

struct Round<'a> {
    daemon: &'a mut Daemon,
    rng: &'a mut Rng,
    counts: &'a mut Counts,
    is_traced: bool,
}

pub(super) fn destroy_and_rewind(trial: &mut Trial) -> Result<Counts> {
    let mut counts = Counts::default();
    for home in 0..trial.rounds(HOMES) {
        let is_traced = home % 2 == 0;
        let fault = if home % 4 < 2 { Fault::Kill } else { Fault::FullDisk };
        let disk = if fault == Fault::Kill { env::temp_dir() } else { SMALL_DISK.into() };
        let settings = format!("trace = {is_traced}\nmax_file_bytes = {MAX_FILE_BYTES}\n");
        let (mut daemon, _scratch) =
            trial.daemon(&disk, &settings, |root| Ok(fs::write(root.join(".gitignore"), "*.db\n")?))?;
        for round in 0..ROUNDS_A_HOME {
            let mut this = Round { daemon: &mut daemon, rng: &mut trial.rng, counts: &mut counts, is_traced };
            this.play(fault).with_context(|| format!("in round {round} of home {home}"))?;
        }
    }
    Ok(counts)
}

impl Round<'_> {
    fn play(&mut self, fault: Fault) -> Result<()> {
        let before = self.write_files()?;
        self.daemon.call("journal::forget", json!({ "kept": true }))?;
        let filler = Path::new(SMALL_DISK).join("filler");
        if fault == Fault::FullDisk {
            self.fill(&filler)?;
        }
        let mut command = self.start_destroying(&before)?;
        if fault == Fault::Kill {
            self.kill_soon("kills during a command");
            self.daemon.serve()?;
        }
        // The command goes on to its end whatever has happened.
        let mut said = String::new();
        BufReader::new(command.stdout.as_mut().context("no output")?).read_line(&mut said)?;
        ensure!(said == "done\n", "the command failed");
        if fault == Fault::FullDisk {
            fs::remove_file(filler)?;
        }
        drop(command.stdin.take());
        ensure!(command.wait()?.success(), "exec failed");

        let run = self.daemon.call("runs::list", json!({ "limit": 1 }))?["runs"][0].take();
        let request = json!({ "at": run["created_at"] });
        let after = files_in(&self.daemon.root)?;
        if fault == Fault::Kill {
            let client = self.daemon.with_token(&self.daemon.token);
            let rewinding = thread::spawn({
                let request = request.clone();
                move || drop(client.call("journal::rewind", request))
            });
            self.kill_soon("kills during a rewind");
            let _ = rewinding.join();
            self.daemon.serve()?;
        }
        let rewound = self.daemon.call("journal::rewind", request)?;
        self.check(&before, &after, &rewound, fault).with_context(|| self.story())
    }

    /// The newest changes, for the report of a failure.
    fn story(&self) -> String {
        let log = self.daemon.call("journal::log", json!({ "limit": 80 })).unwrap_or_default();
        let mut story = String::from("after these changes:");
        for change in items(&log["changes"]).iter().rev() {
            let fields = ["id", "cause", "kind", "from", "path", "omitted", "kept"];
            story += &format!("\n{}", fields.map(|field| change[field].to_string()).join(" "));
        }
        story
    }

    fn write_files(&mut self) -> Result<Files> {
        for number in 0..FILES_OF_A_KIND {
            for (kind, size) in [("db", 60_000), ("pem", 2_000), ("film", 2 * MAX_FILE_BYTES), ("txt", 100)] {
                let mut bytes = vec![0; size];
                self.rng.fill(&mut bytes);
                fs::write(self.daemon.root.join(format!("{number}.{kind}")), bytes)?;
            }
        }
        // A file's time of birth has to show that it is older than the run.
        thread::sleep(Duration::from_millis(20));
        self.daemon.call("journal::log", json!({ "limit": 1 }))?;
        files_in(&self.daemon.root)
    }

    /// Leaves about a tenth of the disk free, so that some of the files are kept and some are not.
    fn fill(&mut self, path: &Path) -> Result<()> {
        let mut filler = File::create(path)?;
        let _ = io::copy(&mut io::repeat(0).take(SMALL_DISK_BYTES as u64), &mut filler);
        let free = self.rng.u64(1 << 20..SMALL_DISK_BYTES as u64 / 5);
        self.counts.add("times nearly full", 1);
        Ok(filler.set_len(filler.metadata()?.len().saturating_sub(free))?)
    }

    /// Returns once the command has begun. It then waits for its input to close.
    fn start_destroying(&mut self, files: &Files) -> Result<Child> {
        let mut steps = Vec::new();
        for name in files.keys().filter(|name| *name != ".gitignore") {
            steps.push(match self.rng.u8(..3) {
                0 => format!("rm {name}"),
                1 => format!("echo overwritten > {name}; sleep 0.005"),
                _ => format!("echo replaced > new.db; mv new.db {name}"),
            });
        }
        self.rng.shuffle(&mut steps);
        let script = format!("echo begun; {}; echo done; cat", steps.join("; "));
        let mut exec = self.daemon.command();
        exec.args(["exec", "--", "sh", "-ec", &script]).current_dir(&self.daemon.root);
        let mut child = exec.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        child.stdout.as_mut().context("no output")?.read_exact(&mut [0; "begun\n".len()])?;
        Ok(child)
    }

    fn kill_soon(&mut self, outcome: &str) {
        thread::sleep(Duration::from_millis(self.rng.u64(..LONGEST_LIFE_MS)));
        self.daemon.kill();
        self.counts.add(outcome, 1);
    }

    /// Each file is back, or else is as the command left it and the rewind has said so.
    fn check(&mut self, before: &Files, after: &Files, rewound: &Value, fault: Fault) -> Result<()> {
        // A daemon that starts anew does not know that the run made its scratch file, and keeps that too.
        if fault == Fault::Kill {
            let _ = fs::remove_file(self.daemon.root.join("new.db"));
        }
        let now = files_in(&self.daemon.root)?;
        ensure!(
            now.keys().all(|name| before.contains_key(name)),
            "a file is left over among {:?}",
            now.keys()
        );
        for (name, bytes) in before.iter().filter(|(name, _)| *name != ".gitignore") {
            if now.get(name) == Some(bytes) {
                self.counts.add("files brought back", 1);
                continue;
            }
            ensure!(now.get(name) == after.get(name), "{name} has bytes that it never had");
            let report = items(&rewound["files"]).iter().find(|file| file["path"] == name.as_str());
            let report = report.with_context(|| format!("{name} is lost, and nothing says so"))?;
            ensure!(
                report["outcome"] == "unavailable" && rewound["complete"] == false,
                "{name} is lost: {report}"
            );
            // Without a tracer every copy is made before the command starts, so no kill can lose one.
            let expected = if fault == Fault::FullDisk { "disk_full" } else { "missed" };
            ensure!(self.is_traced || fault == Fault::FullDisk, "{name} was not kept: {report}");
            // Without room for a copy, a file is linked, which a write into it spoils.
            let state = text(&report["kept"]["state"]);
            ensure!(
                state == expected || state == "overwritten" && !self.is_traced,
                "{name} has the wrong reason: {report}"
            );
            self.counts.add(&format!("files said to be not kept, as {state}"), 1);
        }
        Ok(())
    }
}
