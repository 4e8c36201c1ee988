//! Launching and steering runs from the command line.

use std::io::Write;
use std::process::{Child, Stdio};

use insta::assert_snapshot;
use serde_json::json;
use sidebench_testkit::{Calls, Scratch, until};

use crate::bench::{BINARY, Bench};
use crate::cli::settings;
use crate::puppet::Puppet;

fn run_from_a_terminal(bench: &Bench) -> (Child, Puppet<'_>) {
    bench.define_puppet("robot", "");
    let mut run = bench.command(BINARY);
    let child = run
        .args(["run", "robot", "Fix", "it."])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let run_id: String =
        until("the run", || bench.call("runs::list", json!({}))["runs"][0]["id"].as_str().map(Into::into));
    (child, bench.take_strings("robot", &run_id, json!({})))
}

#[test]
fn run_streams_asks_and_says_what_came_of_it() {
    let bench = Bench::new("printf 'a\\nb\\nc\\n' > f");
    let _settings = settings();
    let (child, mut agent) = run_from_a_terminal(&bench);
    agent.say("Looking\u{1b}[2J.");
    agent.read("f");
    let diff = json!([{ "type": "diff", "path": bench.root.join("f"), "oldText": "c", "newText": "C" }]);
    agent.ask(json!({ "toolCallId": "1", "title": "Edit f", "kind": "edit", "content": diff }));
    writeln!(child.stdin.as_ref().unwrap(), "Y").unwrap();
    assert_eq!(agent.hear()["result"]["outcome"]["optionId"], "allow_once");
    bench.replace("f", "a", "mine");
    agent.write("f", "theirs\nb\nC\n");
    agent.finish();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    assert_snapshot!(String::from_utf8(output.stdout).unwrap(), @r"
    Looking\u{1b}[2J.
    • read
    The agent asks: Edit f
    f
    @@ -1,3 +1,3 @@
     a
     b
    -c
    +C
    Allow? [y/n, or a for always] 
    Allowed by owner.
    • edit
    That overwrote newer lines of f, so they were merged back in:
    @@ -1,3 +1,3 @@
    -theirs
    +mine
     b
     C
      kept:     mine
      left out: theirs
    To reverse this: sidebench undo --redo 012345
    Run 012345: completed.
    It changed 1 file. Review with `sidebench diff 012345`, or take it back with `sidebench undo 012345`.
    ");
    let script = "sidebench runs; sidebench attention; item=$(sidebench attention | cut -c-4 | head -1)
        sidebench attention expect $item --for 2d --note Known; sidebench attention; sidebench attention undo $item
        sidebench attention history $item; sidebench cancel; sidebench trust --revoke; sidebench resume robot";
    assert_snapshot!(bench.session(script), @r"
    012345  Jan 01 12:00  completed    robot  Fix it.  1 file
    012345  conflict  robot and someone else changed the same lines of f
      kept:     mine
      left out: theirs
      Next: edit those lines, or sidebench attention resolve 012345
    012345 is expected until Jan 01 12:00 (Known).
    Nothing needs you.
    012345 is open.
    Jan 01 12:00  owner  expected until Jan 01 12:00 (Known)
    Jan 01 12:00  owner  open
    error: no run is under way here
    [exit 1]
    Agents can no longer be launched in /ws.
    Run 012345: Fix it.
    error[untrusted]: /ws is not trusted yet. Agents load settings and hooks from the folder that they start in, and those can run any program
    hint: If you trust what is in the folder, run `sidebench trust` there.
    [exit 1]
    ");
}

#[test]
fn ctrl_c_cancels_the_run() {
    let bench = Bench::new("");
    let (mut child, mut agent) = run_from_a_terminal(&bench);
    agent.say("Working.\n");
    std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    bench.sh(&format!("kill -INT {}", child.id()));
    assert_eq!(agent.hear()["method"], "session/cancel");
    agent.stop("cancelled");
    assert_eq!(
        (child.wait().unwrap().code(), &bench.details(&agent.id)["status"]),
        (Some(1), &json!("cancelled"))
    );
}

#[test]
fn a_playbook_is_written_run_rolled_back_and_scheduled() {
    let bench = Bench::new("");
    let _settings = settings();
    bench.write("../p.yml", "description: Counts\nargs:\n  to: { type: integer, help: How far }\nsteps:\n  - run: [seq, '{to}']\n");
    let script = r#"export TMPDIR=$HOME; sidebench trust; sidebench playbook save count ../p.yml -m First
        EDITOR="sed -i.bak s/seq/echo/" sidebench playbook edit count; sidebench playbook rollback count 1
        sidebench playbook versions count; sidebench playbook | grep -A1 ^count; sidebench playbook run count to=2
        sidebench playbook run count to=two; sidebench skill
        sidebench schedule add nightly --cron '0 2 * * *' --timezone UTC --playbook count to=1
        sidebench schedule update nightly --cron '0 3 * * *' --playbook count --max-runs 9
        sidebench schedule update nightly --every 90m; sidebench schedule run nightly; sidebench schedule disable nightly
        sidebench schedule delete nightly; sidebench playbook delete count"#;
    assert_snapshot!(bench.session(script), @r"
    Agents can now be launched in /ws.
    The home's playbook count is at version 1.
    The home's playbook count is at version 2.
    The home's playbook count is at version 3.
    Version 3  Jan 01 12:00  owner  Rolled back to version 1
    @@ -4,2 +4,2 @@
     steps:
    -  - run: [echo, '{to}']
    +  - run: [seq, '{to}']
    Version 2  Jan 01 12:00  owner
    @@ -4,2 +4,2 @@
     steps:
    -  - run: [seq, '{to}']
    +  - run: [echo, '{to}']
    Version 1  Jan 01 12:00  owner  First
    count              home v3        Counts
      to=INTEGER  How far
    $ seq 2
      1
      2
    Run 012345: completed.
    error[invalid_request]: the argument to must be an integer
    hint: Its arguments are to.
    [exit 1]
    There are no skills. Write one with `sidebench skill edit NAME`.
    012345  nightly  count, 0 2 * * * UTC  next at Jan 01 12:00
      to=1
    012345  nightly  count, 0 3 * * * UTC  next at Jan 01 12:00
      to=1 --max-runs 9
    012345  nightly  count, every 1h 30m  next at Jan 01 12:00
      to=1 --max-runs 9
    $ seq 1
      1
    Run 012345: completed.
    012345  nightly  count, every 1h 30m  disabled
      to=1 --max-runs 9
      Last: Jan 01 12:00  run 012345, completed
    Deleted.
    Deleted. To bring it back: sidebench playbook rollback --home count 3
    ");
}

#[test]
fn a_workspaces_playbook_is_told_from_the_homes_and_a_time_keeps_its_zone() {
    let bench = Bench::new("");
    let _settings = settings();
    let script = r#"sidebench trust; echo 'steps: [{ run: [pwd] }]' | sidebench playbook save p -
        echo '{ agent: nosuch, prompt: x }' | sidebench playbook save p - -w; sidebench playbook delete p
        for _ in 1 2; do
            sidebench schedule add s --at '2099-01-31 09:00' --timezone Asia/Tokyo --playbook p --json | grep -o '"at": *"[^"]*"'
        done
        sidebench schedule delete s"#;
    assert_snapshot!(bench.session(script), @r#"
    Agents can now be launched in /ws.
    The home's playbook p is at version 1.
    The workspace's playbook p is at version 1.
    It cannot run yet: it names the agent "nosuch", which does not exist.
    Deleted. To bring it back: sidebench playbook rollback --workspace p 1
    "at": "2099-01-31T00:00:00.000Z"
    "at": "2099-01-31T00:00:00.000Z"
    error[invalid_request]: 2 schedules are called "s"
    hint: Give an id: 012345, 012345.
    [exit 1]
    "#);
}

#[test]
fn a_schedule_says_that_its_agent_is_not_installed() {
    let bench = Bench::new("");
    bench.define("absent", "---\ncommand: [no-such-agent]\n---\n");
    let said = bench.session(
        "sidebench trust; sidebench schedule add nightly --cron '0 2 * * *' --agent absent --prompt Work",
    );
    assert!(
        said.contains("It cannot start: no-such-agent is not on the daemon's PATH. Install it."),
        "{said}"
    );
}
