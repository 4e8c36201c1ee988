//! A worktree goes only when that loses nothing, whether it is asked for or comes with time.

use std::time::{Duration, SystemTime};

use serde_json::json;
use sidebench_store::Clock;
use sidebench_testkit::{Calls, Scratch, pick};

use crate::bench::Bench;
use crate::in_process::InProcess;

const START: &str = "echo one > f; printf 'notes\\nnode_modules\\n' > .gitignore";

#[test]
fn work_is_kept_in_whatever_form_it_exists() {
    let bench = Bench::repository(START);
    let commit = "echo two > f; git commit -qam 'my work'";
    for (script, named) in [
        ("echo two > f", "have not been applied: f"),
        ("rm f", "have not been applied: f"),
        ("chmod +x f", "have not been applied: f"),
        (&format!("{commit}; echo one > f"), "(my work)"),
        (&format!("{commit}; git reset -q --hard HEAD~"), "(my work)"),
        ("echo two > f; git add f; echo one > f", "a staged version of f"),
        ("echo findings > notes", "notes, which is ignored"),
        ("git init -q nested", "the repository nested/.git"),
    ] {
        let agent = bench.run_on("worktree", script);
        let message = bench.refused("409 unapplied_work", "runs::discard", agent.run(json!({})));
        assert!(message.contains(named) && agent.root.exists(), "{script}: {message}");
        bench.call("runs::discard", agent.run(json!({ "force": true })));
        assert!(!agent.root.exists(), "{script}");
    }
    assert_eq!((bench.text("f"), bench.sh("git worktree list").lines().count()), ("one\n".into(), 1));
}

#[test]
fn what_is_safe_elsewhere_or_can_be_made_again_does_not_hold_it_back() {
    let bench = Bench::repository(START);
    for script in [
        "true",
        "echo two > f; echo one > f",
        "mkdir node_modules; echo built > node_modules/x",
        "git switch -qc mine; echo two > f; git commit -qam two; git switch -q --detach main",
    ] {
        let agent = bench.run_on("worktree", script);
        let discarded = bench.call("runs::discard", agent.run(json!({})));
        assert_eq!(pick(&discarded, "discarded warnings"), json!([true, []]), "{script}");
    }
    assert_eq!(bench.sh("git show mine:f; ls ../home/.sidebench/worktrees"), "two\n");
}

#[test]
fn a_discarded_run_keeps_its_transcript_and_its_undo_but_cannot_go_on() {
    let mut bench = Bench::repository(START);
    let run = bench.run_on("worktree", "echo two >> f").run(json!({}));
    bench.call("runs::apply", run.clone());
    bench.call("runs::discard", run.clone());
    bench.restart();
    assert_eq!(bench.said(run["run_id"].as_str().unwrap(), "tool_call")[0]["title"], "execute");
    bench.refused("409 discarded", "runs::apply", run.clone());
    bench.refused("409 discarded", "runs::resume", json!({ "run_id": run["run_id"], "prompt": "More." }));
    bench.call("journal::undo", run);
    assert_eq!(bench.text("f"), "one\n");
}

#[test]
fn an_apply_that_was_undone_counts_as_not_applied() {
    let bench = Bench::repository(START);
    let agent = bench.run_on("worktree", "echo new > g");
    bench.call("runs::apply", agent.run(json!({})));
    bench.call("journal::undo", agent.run(json!({})));
    bench.refused("409 unapplied_work", "runs::discard", agent.run(json!({})));
}

#[test]
fn a_check_that_cannot_run_keeps_the_worktree() {
    let bench = Bench::repository(START);
    let agent = bench.run_on("worktree", "true");
    bench.sh("rm -r .git/worktrees");
    let message = bench.refused("409 unapplied_work", "runs::discard", agent.run(json!({})));
    assert!(message.contains("could not be checked") && agent.root.exists(), "{message}");
}

#[test]
fn the_clean_up_takes_old_worktrees_without_work_and_says_why_others_stay() {
    let mut bench = Bench::repository(START);
    let [empty, applied, unapplied, committed] =
        ["true", "echo new > g", "echo two > f", "git commit -q --allow-empty -m idea"].map(|script| {
            let agent = bench.run_on("worktree", script);
            (agent.id.clone(), agent.root.clone())
        });
    bench.call("runs::apply", json!({ "run_id": applied.0 }));
    bench.kill();
    let left_after = |days: u64| {
        let clock = Clock::new(move || SystemTime::now() + Duration::from_hours(24 * days));
        InProcess::start(&bench, clock).runs.clean_up_worktrees().unwrap();
        [&empty, &applied, &unapplied, &committed].map(|(_, root)| root.exists())
    };
    assert_eq!(left_after(6), [true; 4]);
    bench.configure("worktree_days = ninety");
    assert_eq!(left_after(8), [true; 4]);
    bench.configure("");
    assert_eq!(left_after(8), [false, false, true, true]);

    bench.start();
    for ((run_id, _), why) in [(unapplied, "not been applied: f"), (committed, "(idea)")] {
        let kept = bench.details(&run_id)["worktree"]["kept_because"].to_string();
        assert!(kept.contains(why), "{kept}");
    }
}

#[test]
fn a_folder_is_no_cache_for_its_name_alone() {
    let mut bench = Bench::prepare(
        "git init -q; mkdir -p tools/build app/src/build; echo 1 | tee tools/build/gen > app/src/build/a
        git add -A; echo build > .gitignore; git add -A; git commit -qm first",
    );
    bench.root.push("app");
    bench.start();
    for (script, named) in [
        ("echo 2 > ../tools/build/gen", "tools/build/gen, which is outside the workspace"),
        ("echo 2 > src/build/b", "app/src/build/b, which is ignored"),
        ("git init -q build/x", "the repository app/build/x/.git"),
    ] {
        let agent = bench.run_on("worktree", script);
        let message = bench.refused("409 unapplied_work", "runs::discard", agent.run(json!({})));
        assert!(message.contains(named), "{message}");
    }
}

#[test]
fn only_what_the_set_up_itself_wrote_is_passed_over() {
    let bench = Bench::repository("printf 'notes\\nmade\\n' > .gitignore");
    bench.configure("[executors.own]\ntype = 'worktree'\nsetup = 'test -e notes && echo x > made'");
    bench.define_puppet("a", "");
    let run_id = bench.launch("a", json!({ "executor": "own" }));
    // A file's time moves in steps of a few milliseconds.
    bench
        .sh_in(bench.ended(&run_id)["work_root"].as_str().unwrap().as_ref(), "echo mine > notes; sleep 0.05");
    bench.call("runs::resume", json!({ "run_id": run_id, "prompt": "Again." }));
    bench.take_strings("a", &run_id, json!({})).finish();
    let message = bench.refused("409 unapplied_work", "runs::discard", json!({ "run_id": run_id }));
    assert!(message.ends_with("carry over: notes, which is ignored"), "{message}");
}
