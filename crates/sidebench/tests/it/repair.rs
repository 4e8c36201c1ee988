//! Credit from tool calls, views, and the repair of stale overwrites.

use std::sync::Mutex;
use std::thread;

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, pick};

use crate::bench::Bench;
use crate::puppet::Puppet;

const FILE: &str = "printf 'a\\nb\\nc\\n' > f";

/// The agent reads `f`, and then the person changes its first line.
fn race(bench: &Bench) -> Puppet<'_> {
    let mut agent = bench.puppet("agent", json!({}));
    agent.read("f");
    bench.replace("f", "a", "mine");
    agent
}

impl Bench {
    /// As another editor would. It returns once the write is recorded.
    fn write_outside(&self, path: &str, text: &str) {
        self.write(path, text);
        self.changes();
    }

    fn concerns(&self) -> Value {
        each(&self.attention(), "kind")
    }
}

#[test]
fn a_stale_write_and_its_repair_are_one_change_by_the_run() {
    for bench in [Bench::new(FILE), Bench::untraced(FILE)] {
        let mut agent = race(&bench);
        agent.write("f", "a\nB\nc\n");
        agent.finish();
        assert_eq!((bench.text("f").as_str(), bench.blame("f").as_str()), ("mine\nB\nc\n", "owner agent ."));
        let diff = bench.call("journal::diff", json!({ "run_id": agent.id }));
        assert!(diff["files"][0]["patch"].as_str().unwrap().ends_with(" mine\n-b\n+B\n c\n"));
        assert_eq!(pick(&bench.newest_change(), "cause author/kind"), json!(["repair", "sidebench"]));
        let undone = bench.undo(&agent.id);
        assert_eq!((&undone["complete"], bench.text("f").as_str()), (&json!(true), "mine\nb\nc\n"));
        bench.call("journal::undo", json!({ "undo_id": undone["undo_id"] }));
        assert_eq!(bench.text("f"), "mine\nB\nc\n");
    }
}

#[test]
fn one_step_reverses_a_repair_and_it_is_not_made_again() {
    let bench = Bench::new(FILE);
    let mut agent = race(&bench);
    agent.write("f", "theirs\nB\nc\n");
    agent.finish();
    let repair = &bench.said(&agent.id, "repair")[0];
    let sides = json!([{ "base": "a\n", "kept": "mine\n", "dropped": "theirs\n" }]);
    assert_eq!((&repair["conflicts"], &bench.attention()[0]["conflicts"]), (&sides, &sides));
    bench.call("journal::undo", json!({ "undo_id": repair["undo_id"] }));
    assert_eq!((bench.blame("f").as_str(), bench.concerns()), ("agent agent .", json!([])));
    agent.resume(json!({ "prompt": "More." }));
    agent.write("f", "theirs\nB\nC\n");
    agent.finish();
    assert_eq!(
        (&bench.undo(&agent.id)["complete"], bench.text("f").as_str()),
        (&json!(true), "mine\nb\nc\n")
    );
}

#[test]
fn a_conflict_stays_until_its_lines_are_edited_or_its_run_is_undone() {
    let bench = Bench::new(FILE);
    let mut agent = race(&bench);
    for _ in 0..2 {
        agent.write("f", "theirs\nb\nc\n");
    }
    bench.replace("f", "c", "C");
    assert_eq!((bench.text("f").as_str(), bench.concerns()), ("mine\nb\nC\n", json!(["conflict"])));
    bench.replace("f", "mine", "ours");
    assert_eq!(bench.concerns(), json!([]));
    agent.write("f", "again\nb\nc\n");
    agent.finish();
    assert_eq!(bench.concerns(), json!(["conflict"]));
    bench.undo(&agent.id);
    assert_eq!((bench.text("f").as_str(), bench.concerns()), ("ours\nb\nC\n", json!([])));
}

#[test]
fn a_read_counts_only_if_it_completed_and_showed_what_is_new() {
    for (report, expected) in [
        (json!({}), "a\nb\nC\n"),
        (json!({ "rawOutput": "1\tmine\n2\tb" }), "a\nb\nC\n"),
        (json!({ "rawOutput": "2\tb\n3\tc" }), "mine\nb\nC\n"),
        (json!({ "status": "failed" }), "mine\nb\nC\n"),
    ] {
        let bench = Bench::new(FILE);
        let mut agent = race(&bench);
        let read = agent.begin("read", "f", json!({}));
        agent.end(&read, report.clone());
        agent.write("f", "a\nb\nC\n");
        assert_eq!(bench.text("f"), expected, "{report}");
    }
}

#[test]
fn a_read_is_of_the_version_at_its_start() {
    let bench = Bench::new(FILE);
    let mut agent = bench.puppet("agent", json!({}));
    let read = agent.begin("read", "f", json!({}));
    bench.replace("f", "a", "mine");
    agent.end(&read, json!({}));
    agent.write("f", "a\nb\nC\n");
    assert_eq!(bench.text("f"), "mine\nb\nC\n");
}

#[test]
fn a_read_that_is_reported_late_is_not_of_the_runs_own_write() {
    for bench in [Bench::new(FILE), Bench::untraced(FILE)] {
        let mut agent = bench.puppet("agent", json!({}));
        agent.put("f", "a\nB\nc\n");
        bench.changes();
        agent.read("f");
        let edit = agent.begin("edit", "f", json!({}));
        agent.end(&edit, json!({}));
        assert_eq!((bench.text("f").as_str(), bench.blame("f").as_str()), ("a\nB\nc\n", ". agent ."));
    }
}

#[test]
fn without_a_read_the_view_is_the_file_when_the_invocation_began() {
    let bench = Bench::new(FILE);
    bench.replace("f", "c", "earlier");
    let mut agent = bench.puppet("agent", json!({}));
    bench.replace("f", "a", "later");
    agent.write("f", "a\nb\nC\n");
    assert_eq!(bench.text("f"), "later\nb\nC\n");
}

#[test]
fn an_edit_that_names_an_unread_line_may_change_it() {
    for bench in [Bench::new(FILE), Bench::untraced(FILE)] {
        let mut agent = race(&bench);
        let edit = agent.begin("edit", "f", json!({ "rawInput": { "old": "mine", "new": "ours" } }));
        agent.put("f", "ours\nb\nc\n");
        agent.end(&edit, json!({}));
        assert_eq!((bench.text("f").as_str(), bench.concerns()), ("ours\nb\nc\n", json!([])));
    }
}

#[test]
fn line_ends_and_the_mark_survive_a_repair() {
    let bench = Bench::new("printf '\\357\\273\\277a\\r\\nb\\r\\nc\\r\\n' > f");
    race(&bench).write("f", "a\nb\nC\n");
    assert_eq!(bench.text("f"), "\u{feff}mine\r\nb\r\nC\r\n");
}

#[test]
fn a_call_that_failed_or_awaits_permission_is_no_evidence() {
    let bench = Bench::untraced(FILE);
    let mut agent = bench.puppet("agent", json!({}));
    let failed = agent.begin("edit", "f", json!({}));
    bench.write_outside("f", "one\nb\nc\n");
    agent.end(&failed, json!({ "status": "failed" }));
    for (kind, text) in [("edit", "one\ntwo\nc\n"), ("execute", "one\ntwo\nthree\n")] {
        let held = agent.begin(kind, "f", json!({}));
        agent.ask(json!({ "toolCallId": held }));
        agent.pending();
        bench.write("f", text);
        agent.answered(json!({ "allow": true }));
        agent.end(&held, json!({}));
    }
    assert_eq!(bench.blame("f"), "outside outside outside");
}

#[test]
fn of_several_writes_during_a_call_the_one_that_it_describes_is_its_own() {
    let bench = Bench::untraced(FILE);
    let mut agent = bench.puppet("agent", json!({}));
    let diff = json!([{ "type": "diff", "path": bench.root.join("f"), "oldText": "b", "newText": "robot" }]);
    let edit = agent.begin("edit", "", json!({ "content": diff }));
    for text in ["one\nb\nc\n", "one\nrobot\nc\n", "one\nrobot\nthree\n"] {
        bench.write_outside("f", text);
    }
    agent.end(&edit, json!({}));
    assert_eq!(bench.blame("f"), "outside agent outside");
}

#[test]
fn late_evidence_takes_back_the_alarm_and_repairs_under_later_work() {
    for bench in [Bench::new(FILE), Bench::untraced(FILE)] {
        let mut agent = race(&bench);
        let edit = agent.begin("edit", "", json!({}));
        agent.put("f", "a\nB\nc\n");
        assert_eq!(bench.concerns(), json!(["dropped_lines"]));
        bench.replace("f", "c", "later");
        agent.end(&edit, json!({ "locations": [{ "path": "f" }] }));
        assert_eq!(
            (bench.text("f").as_str(), bench.blame("f").as_str()),
            ("mine\nB\nlater\n", "owner agent owner")
        );
        assert_eq!(bench.concerns(), json!(["joined"]));
    }
}

#[test]
fn commands_are_credited_by_timing_and_never_guessed_between() {
    let bench = Bench::untraced("");
    let mut one = bench.puppet("one", json!({}));
    let mut two = bench.puppet("two", json!({}));
    one.shell("echo > alone");
    bench.write_outside("between", "\n");
    let long = one.begin("execute", "", json!({}));
    two.ask(json!({ "toolCallId": "go" }));
    two.answered(json!({ "allow": true }));
    two.shell("echo > both");
    one.end(&long, json!({ "status": "failed" }));
    assert_eq!(
        bench.changes(),
        ["created alone by one", "created between by outside", "created both by one or two"]
    );
}

#[test]
fn a_command_that_is_reported_only_when_it_is_over_gets_the_last_write_to_the_files_it_names() {
    let bench = Bench::untraced(FILE);
    let mut agent = bench.puppet("agent", json!({}));
    bench.write_outside("f", "mine\nb\nc\n");
    let command = "echo d >> f; echo x > new";
    bench.sh(command);
    let call = agent.begin("execute", "", json!({ "rawInput": { "command": command } }));
    agent.end(&call, json!({}));
    assert_eq!((bench.blame("f").as_str(), bench.blame("new").as_str()), ("outside . . agent", "agent"));
}

#[test]
fn a_commands_change_joins_the_view_only_if_it_plainly_writes_the_file_or_reformats() {
    for (command, during, expected) in [
        ("sed -i s/a/mine/ f", "mine\nb\nc\n", "a\nb\nC\n"),
        ("make style", "  a\nb\nc\n", "a\nb\nC\n"),
        ("python3 f", "mine\nb\nc\n", "mine\nb\nC\n"),
        ("make test", "mine\nb\nc\n", "mine\nb\nC\n"),
    ] {
        let bench = Bench::untraced(FILE);
        let mut agent = bench.puppet("agent", json!({}));
        agent.read("f");
        let call = agent.begin("execute", "", json!({ "rawInput": { "command": command } }));
        bench.write("f", during);
        agent.end(&call, json!({}));
        agent.write("f", "a\nb\nC\n");
        assert_eq!(bench.text("f"), expected, "{command}");
    }
}

#[test]
fn a_stale_command_raises_an_item_that_restore_settles() {
    let bench = Bench::repository(FILE);
    let mut agent = race(&bench);
    agent.shell("git checkout -q f");
    agent.finish();
    let item = &bench.attention()[0];
    assert_eq!(
        (pick(item, "kind path lines"), bench.text("f").as_str()),
        (json!(["dropped_lines", "f", ["mine"]]), "a\nb\nc\n")
    );
    bench.call("journal::restore", json!({ "change_id": item["change_id"] }));
    assert_eq!((bench.blame("f").as_str(), bench.concerns()), ("owner . .", json!([])));
}

#[test]
fn an_outside_program_alarms_only_by_dropping_others_lines_and_adding_its_own() {
    for (script, expected) in [
        ("printf 'a\\nb\\nc\\nown\\n' > f", json!(["dropped_lines"])),
        ("git stash -q", json!([])),
        ("printf 'a\\nb\\nc\\nx = f(1);\\nown\\n' > f", json!([])),
        ("git commit -qam mine; git checkout -q other", json!([])),
    ] {
        let bench = Bench::new(&format!(
            "git init -q; {FILE}; git add f; git commit -qm one; git checkout -qb other; echo own >> f; git commit -qam two; git checkout -q main"
        ));
        bench.replace("f", "c\n", "c\nx=f(1)\n");
        bench.sh(script);
        assert_eq!(bench.concerns(), expected, "{script}");
    }
    let bench = Bench::new(FILE);
    for text in ["a\nb\nc\ntyped\n", "retyped\na\nb\nc\n"] {
        bench.write_outside("f", text);
    }
    assert_eq!(bench.concerns(), json!([]));
}

#[test]
fn an_item_goes_when_the_lines_come_back_by_any_means() {
    let bench = Bench::repository(FILE);
    // An agent that is dropped exits, which is a concern of its own.
    let mut agent = race(&bench);
    agent.shell("git stash -q");
    assert_eq!(bench.concerns(), json!(["dropped_lines"]));
    bench.sh("git stash pop -q");
    assert_eq!(bench.concerns(), json!([]));
}

#[test]
fn no_repair_reaches_across_a_change_of_head_that_concerns_the_file_but_a_loss_is_noticed() {
    for (script, expected, concerns) in [
        ("git commit -qam mine", "a\nb\nC\n", json!(["dropped_lines"])),
        ("git stash -q; git checkout -q other", "a\nb\nC\n", json!([])),
        ("echo > g; git add g; git commit -qm g", "mine\nb\nC\n", json!([])),
    ] {
        let bench = Bench::new(&format!(
            "git init -q; {FILE}; git add f; git commit -qm one; git checkout -qb other; echo d >> f; git commit -qam two; git checkout -q main"
        ));
        let mut agent = bench.puppet("agent", json!({}));
        agent.read("f");
        bench.write_outside("f", "mine\nb\nc\n");
        bench.sh(script);
        bench.changes();
        agent.write("f", "a\nb\nC\n");
        assert_eq!((bench.text("f").as_str(), bench.concerns()), (expected, concerns), "{script}");
    }
}

#[test]
fn what_an_unrepaired_write_dropped_is_not_taken_for_an_edit() {
    for bench in [Bench::new(FILE), Bench::untraced(FILE)] {
        let mut first = race(&bench);
        let mut second = bench.puppet("second", json!({}));
        second.read("f");
        let mut calls = vec![];
        for (agent, text) in [(&mut first, "a\nB\nc\n"), (&mut second, "mine\nb\nC\n")] {
            calls.push(agent.begin("edit", "f", json!({})));
            agent.put("f", text);
            bench.changes();
        }
        first.end(&calls[0], json!({}));
        second.end(&calls[1], json!({}));
        assert_eq!((bench.text("f").as_str(), bench.concerns()), ("mine\nB\nC\n", json!(["joined"])));
    }
}

#[test]
fn a_save_just_after_an_edit_that_only_deletes_or_says_nothing_is_not_the_runs() {
    for diff in [json!([]), json!([{ "type": "diff", "path": "f", "oldText": "b\n", "newText": "" }])] {
        let bench = Bench::untraced(FILE);
        let mut agent = bench.puppet("agent", json!({}));
        let edit = agent.begin("edit", "f", json!({ "content": diff }));
        for text in ["a\nc\n", "a\nc\nmine\n"] {
            bench.write_outside("f", text);
        }
        agent.end(&edit, json!({}));
        assert_eq!(bench.blame("f"), ". . outside", "{diff}");
    }
}

#[test]
fn lines_that_may_be_the_persons_are_never_dropped_in_silence() {
    let bench = Bench::untraced(FILE);
    let mut agent = bench.puppet("agent", json!({}));
    let untold = agent.begin("execute", "", json!({}));
    bench.write("f", "mine\nb\nc\n");
    agent.end(&untold, json!({}));
    agent.write("f", "a\nb\nC\n");
    assert_eq!(each(&bench.attention(), "lines"), json!([["mine"]]));
}

#[test]
fn deleting_a_file_with_unseen_lines_and_making_it_anew_can_be_restored() {
    for bench in [Bench::new(FILE), Bench::untraced(FILE)] {
        let mut agent = race(&bench);
        agent.shell("rm f");
        agent.write("f", "a\nb\nC\n");
        bench.call("journal::restore", json!({ "change_id": bench.attention()[0]["change_id"] }));
        assert_eq!((bench.text("f").as_str(), bench.concerns()), ("mine\nb\nC\n", json!([])));
    }
}

#[test]
fn the_view_at_the_start_outlasts_any_number_of_saves() {
    let bench = Bench::new(FILE);
    let mut agent = bench.puppet("agent", json!({}));
    let mine: Vec<String> = (0..60).map(|at| format!("{at}\n")).collect();
    for count in 1..=60 {
        bench.save("f", &format!("a\nb\nc\n{}", mine[..count].concat()));
    }
    agent.write("f", "A\nb\nc\n");
    assert_eq!(bench.text("f"), format!("A\nb\nc\n{}", mine.concat()));
}

/// Each agent writes whole files from a copy that gets older and older. Writes take turns, because two within
/// a moment cannot both be seen; reading, reporting and all else overlap freely.
#[test]
fn eight_runs_and_a_person_lose_no_line() {
    const ROUNDS: usize = 4;
    let names: Vec<String> = (0..8).map(|at| format!("agent{at}")).chain(["owner".into()]).collect();
    let start: String = names.iter().map(|name| format!("# {name}\n")).collect();
    let bench = Bench::new(&format!("printf '{start}' | tee f > g"));
    let with_line = |text: &str, name: &str, round| {
        text.replacen(&format!("# {name}\n"), &format!("{name} {round}\n# {name}\n"), 1)
    };
    let turns = [("f", Mutex::new(())), ("g", Mutex::new(()))];
    let agents: Vec<Puppet> = names[..8].iter().map(|name| bench.puppet(name, json!({}))).collect();
    let runs: Vec<String> = agents.iter().map(|agent| agent.id.clone()).collect();
    thread::scope(|scope| {
        for (mut agent, name) in agents.into_iter().zip(&names) {
            let turns = &turns;
            let mut copy = start.clone();
            scope.spawn(move || {
                for round in 0..ROUNDS {
                    copy = with_line(&copy, name, round);
                    for (path, turn) in turns {
                        let _turn = turn.lock();
                        agent.write(path, &copy);
                    }
                }
                agent.finish();
            });
        }
        for (round, (path, turn)) in (0..ROUNDS).flat_map(|round| turns.iter().map(move |file| (round, file)))
        {
            let _turn = turn.lock();
            bench.save(path, &with_line(&bench.text(path), "owner", round));
        }
    });
    let with_all = |names: &[String]| {
        (0..ROUNDS).fold(start.clone(), |text, round| {
            names.iter().fold(text, |text, name| with_line(&text, name, round))
        })
    };
    let authors: Vec<String> =
        names.iter().map(|name| format!("{}.", format!("{name} ").repeat(ROUNDS))).collect();
    for path in ["f", "g"] {
        assert_eq!((bench.text(path), bench.blame(path)), (with_all(&names), authors.join(" ")));
    }
    for run in &runs {
        assert_eq!(bench.undo(run)["complete"], true);
    }
    assert_eq!((bench.text("f"), bench.attention()), (with_all(&names[8..]), json!([])));
}

#[test]
fn a_repair_of_touching_lines_is_shown_and_told_until_they_are_edited() {
    let bench = Bench::new(FILE);
    let mut agent = race(&bench);
    agent.write("f", "a\nB\nc\n");
    agent.finish();
    assert_eq!(pick(&bench.attention()[0], "kind path line lines"), json!(["joined", "f", 1, ["mine", "B"]]));
    assert!(agent.resume(json!({ "prompt": "More." })).contains("right beside yours at f:1"));
    agent.finish();
    bench.replace("f", "B", "fitted");
    assert_eq!(bench.concerns(), json!([]));
}

#[test]
fn a_write_whose_truncation_was_recorded_apart_is_repaired_as_one() {
    for (bench, is_own) in
        [(Bench::new(FILE), true), (Bench::new(FILE), false), (Bench::untraced(FILE), false)]
    {
        let mut agent = race(&bench);
        let diff = json!([{ "type": "diff", "path": "f", "newText": "a\nb\nC\n" }]);
        let edit = agent.begin("edit", "f", json!({ "content": diff }));
        if is_own {
            agent.put("f", "")
        } else {
            bench.write("f", "")
        }
        bench.changes();
        agent.put("f", "a\nb\nC\n");
        agent.end(&edit, json!({}));
        agent.finish();
        assert_eq!(bench.text("f"), "mine\nb\nC\n", "{is_own}");
        assert_eq!(bench.blame("f"), "owner . agent", "{is_own}");
    }
}
