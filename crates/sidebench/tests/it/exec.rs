//! `sidebench exec`, and credit that rests on timing.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, pick, until};

use crate::bench::{BINARY, Bench};

impl Bench {
    /// As `new`, with authorship resting on evidence as it does on other systems.
    pub(crate) fn untraced(setup: &str) -> Self {
        Self::new(&format!("echo 'trace = false' > $SIDEBENCH_HOME/config.toml\n{setup}"))
    }

    /// Runs a script as a run, and gives the run's id.
    pub(crate) fn exec(&self, script: &str) -> String {
        // A file, since a process that the script leaves behind would hold a pipe open.
        let said = self.scratch.join("said");
        let file = std::fs::File::create(&said).unwrap();
        let mut exec = self.command(BINARY);
        exec.args(["exec", "--", "sh", "-ec", script]).stdout(file.try_clone().unwrap()).stderr(file);
        assert!(exec.status().unwrap().success(), "{script}: {}", std::fs::read_to_string(said).unwrap());
        self.newest_run()["id"].as_str().unwrap().into()
    }

    pub(crate) fn newest_run(&self) -> Value {
        self.call("runs::list", json!({}))["runs"][0].clone()
    }

    /// Starts a script as a run, and waits for its first line of output.
    pub(crate) fn spawn(&self, name: &str, script: &str) -> Child {
        let mut exec = self.command(BINARY);
        let mut child = exec
            .args(["exec", "--name", name, "sh", "-c", script])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        child
    }
}

#[test]
fn only_what_is_written_while_it_runs_is_inferred_to_be_its_own() {
    let bench = Bench::untraced("");
    bench.write("before", "x");
    let run = bench.exec("echo x > during");
    bench.write("after", "x");
    assert_eq!(
        bench.changes(),
        ["created before by outside", "created during by sh", "created after by outside"]
    );
    let kept = bench.call("journal::undo", json!({ "run_id": run }));
    assert_eq!(pick(&kept, "complete files/0/outcome files/0/reasons"), json!([false, "kept", ["inferred"]]));
    assert_eq!(
        pick(&bench.newest_run(), "status files"),
        json!(["completed", [{ "path": "during", "access": "write" }]])
    );
}

#[test]
fn input_signals_and_the_exit_status_pass_through() {
    for bench in [Bench::new(""), Bench::untraced("")] {
        passes_through(&bench);
    }
}

fn passes_through(bench: &Bench) {
    let mut reader = bench.spawn("reader", "echo ready; read code; exit $code");
    writeln!(reader.stdin.as_ref().unwrap(), "7").unwrap();
    assert_eq!(reader.wait().unwrap().code(), Some(7));
    assert_eq!(pick(&bench.newest_run(), "status exit_code"), json!(["failed", 7]));
    let mut sleeper = bench.spawn("sleeper", "echo ready; exec sleep 120");
    bench.sh(&format!("kill {}", sleeper.id()));
    assert_eq!(sleeper.wait().unwrap().code(), Some(143));
    if cfg!(target_os = "linux") {
        assert_eq!(bench.sh(&format!("nohup '{BINARY}' exec sh -c 'kill -HUP $$; echo alive'")), "alive\n");
    }
    assert_eq!(
        bench.command(BINARY).args(["exec", "no-such-program"]).output().unwrap().status.code(),
        Some(127)
    );
}

#[test]
fn two_commands_at_once_are_never_guessed_between() {
    let bench = Bench::untraced("");
    let shells = ["one", "two"].map(|name| bench.spawn(name, "echo ready; cat"));
    bench.write("f", "x\n");
    let change = bench.newest_change();
    assert_eq!(
        (&change["author"]["kind"], each(&change["author"]["candidates"], "name")),
        (&json!("ambiguous"), json!(["one", "two"]))
    );
    for shell in shells {
        let _ = shell.wait_with_output();
    }
    let run = &change["author"]["candidates"][0]["run_id"];
    assert_eq!(bench.undo(run.as_str().unwrap())["files"], json!([]));
    let mut updates = bench.stream("type=journal::updated");
    let assigned = bench.call("journal::assign", json!({ "change_ids": [change["id"]], "run_id": run }));
    assert_eq!(pick(&updates.next().unwrap().data, "paths run_id"), json!([[change["path"]], run]));
    assert_eq!(pick(&assigned, "changes/0/author/name changes/0/certainty"), json!(["one", "exact"]));
    assert_eq!(bench.call("journal::undo", json!({ "run_id": run }))["files"][0]["deleted"], true);
}

#[test]
fn a_save_hook_claims_what_timing_gave_to_a_run() {
    let bench = Bench::untraced("");
    let shell = bench.spawn("shell", "echo ready; cat");
    bench.write("mine", "x\n");
    bench.attach("agent").save("theirs", "x\n");
    bench.sh(&format!("for f in mine theirs ../home/.gitconfig; do '{BINARY}' saved $f; done"));
    shell.wait_with_output().unwrap();
    assert_eq!(bench.changes(), ["created mine by owner", "created theirs by agent"]);
}

#[test]
fn undo_with_cancel_ends_the_command_first() {
    let mut bench = Bench::new("");
    let mut shell = bench.spawn(
        "shell",
        "trap 'echo last > g; exit' TERM; echo x > f; echo ready; while :; do sleep 0.05; done",
    );
    bench.changes();
    bench.restart();
    let undone = bench.call(
        "journal::undo",
        json!({ "run_id": bench.newest_run()["id"], "cancel": true, "include_inferred": true }),
    );
    assert_eq!(
        (each(&undone["files"], "path"), &bench.newest_run()["status"]),
        (json!(["f", "g"]), &json!("cancelled"))
    );
    shell.wait().unwrap();
}

#[test]
fn cancelling_ends_all_that_the_command_started() {
    for bench in [Bench::new(""), Bench::untraced("")] {
        let script = "(sh -c 'trap \"\" TERM; echo $$ > ../pid; echo ready; exec sleep 600' &); sleep 600";
        let mut shell = bench.spawn("shell", script);
        let run_id = bench.newest_run()["id"].clone();
        bench.call("runs::cancel", json!({ "run_id": run_id }));
        assert_eq!(bench.ended(run_id.as_str().unwrap())["status"], "cancelled");
        assert!(!bench.has_process(bench.text("../pid").trim()));
        shell.wait().unwrap();
    }
}

#[test]
fn cancelling_spares_the_daemon_that_exec_started() {
    let bench = Bench::prepare("git init -q");
    let said = bench.session(
        "sidebench exec sh -c 'touch ../ready; sleep 600' & until [ -e ../ready ]; do sleep 0.02; done
        cp $SIDEBENCH_HOME/daemon.json ../first; sidebench cancel sh > /dev/null; wait; cmp $SIDEBENCH_HOME/daemon.json ../first",
    );
    assert!(!said.contains("not recorded"), "{said}");
}

#[test]
fn cancelling_spares_the_jobs_of_the_shell_that_became_exec() {
    let bench = Bench::new("");
    let script =
        format!("sleep 600 & echo $! > ../pid; exec '{BINARY}' exec sh -c 'touch ../ready; sleep 600'");
    let mut shell = bench.command("sh").args(["-c", &script]).spawn().unwrap();
    until("the command", || bench.scratch.join("ready").exists().then_some(()));
    bench.call("runs::cancel", json!({ "run_id": bench.newest_run()["id"] }));
    shell.wait().unwrap();
    assert!(bench.has_process(bench.text("../pid").trim()));
    bench.sh("kill $(cat ../pid)");
}

#[test]
fn an_untraced_commands_orphans_are_reaped() {
    let script = "(true & echo $! > ../pid); timeout 60 sh -c 'while kill -0 $(cat ../pid) 2> /dev/null; do sleep 0.02; done'";
    Bench::untraced("").exec(script);
}

#[test]
fn a_killed_exec_gets_no_more_credit() {
    let bench = Bench::untraced("");
    let mut shell = bench.spawn("shell", "echo ready; cat");
    shell.kill().unwrap();
    shell.wait().unwrap();
    bench.write("f", "x");
    assert_eq!(bench.changes(), ["created f by outside"]);
    assert_eq!(pick(&bench.newest_run(), "status reason/code"), json!(["failed", "killed"]));
}
