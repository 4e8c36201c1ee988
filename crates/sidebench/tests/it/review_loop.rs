//! Undoing, trying again, applying, and undoing again.

use serde_json::json;
use sidebench_testkit::{Calls, Scratch, each, pick};

use crate::bench::Bench;

const FILE: &str = r"printf 'a\nb\nc\nd\ne\n' > f";
const WORK: &str = r"sed -i -e s/a/A/ -e '/c/a new' f";

#[test]
fn a_second_attempt_is_reviewed_and_undone_alone() {
    let bench = Bench::new(&format!(r"{FILE}; printf '\0' > binary"));
    let first = bench.picture();
    let mut agent = bench.run_on("local", r"sed -i s/a/G/ f; echo G > made; printf '\0G' > binary");
    for attempt in ["Better", "G"] {
        assert_eq!((&bench.undo(&agent.id)["complete"], bench.picture()), (&json!(true), first.clone()));
        agent.resume(json!({ "prompt": "Again." }));
        agent.shell(&format!(
            r"sed -i s/a/{attempt}/ f; echo {attempt} > made; printf '\0{attempt}' > binary"
        ));
        agent.finish();
        assert_eq!(bench.review(&agent.id)[1..], [format!("f -a +{attempt}"), format!("made - +{attempt}")]);
    }
    assert_eq!((&bench.undo(&agent.id)["complete"], bench.picture()), (&json!(true), first));
}

#[test]
fn each_round_of_apply_and_undo_is_like_the_first() {
    let bench = Bench::repository(FILE);
    let agent = bench.run_on("worktree", &format!("{WORK}; echo made > made"));
    for _ in 0..3 {
        bench.call("runs::apply", agent.run(json!({})));
        assert_eq!(bench.review(&agent.id), ["f -a +A", "f - +new", "made - +made"]);
        assert_eq!(
            (&bench.undo(&agent.id)["complete"], bench.sh("git status --porcelain")),
            (&json!(true), "".into())
        );
        bench.refused("409 unapplied_work", "runs::discard", agent.run(json!({})));
    }
    bench.replace("f", "a", "mine");
    assert_eq!(
        pick(&bench.call("runs::apply", agent.run(json!({}))), "conflict files/0/reason"),
        json!([true, "same_lines"])
    );
}

#[test]
fn work_counts_as_applied_while_it_is_there_or_was_changed_there() {
    let bench = Bench::repository(FILE);
    let agent = bench.run_on("worktree", WORK);
    bench.call("runs::apply", agent.run(json!({})));
    bench.sh("git stash -q");
    bench.refused("409 unapplied_work", "runs::discard", agent.run(json!({})));
    bench.sh("git stash pop -q");
    bench.exec("git checkout -q .");
    bench.refused("409 unapplied_work", "runs::discard", agent.run(json!({})));
    bench.call("runs::apply", agent.run(json!({})));
    bench.replace("f", "A", "mine");
    let second = bench.call("journal::diff", agent.run(json!({})))["files"][0]["hunks"][1]["id"].clone();
    bench.call("journal::undo", agent.run(json!({ "hunk_ids": [second] })));
    bench.refused("409 unapplied_work", "runs::discard", agent.run(json!({})));
    bench.call("runs::apply", agent.run(json!({})));
    assert_eq!(bench.text("f"), "mine\nb\nc\nnew\nd\ne\n");
    bench.call("runs::discard", agent.run(json!({})));
}

#[test]
fn an_applied_hunk_that_is_undone_in_the_worktree_leaves_the_workspace_too() {
    let bench = Bench::repository(FILE);
    let mut agent = bench.run_on("worktree", &format!("{WORK}; echo made > made"));
    bench.call("runs::apply", agent.run(json!({})));
    agent.resume(json!({ "prompt": "More." }));
    agent.shell("sed -i s/e$/E/ f");
    agent.finish();
    let hunks = each(&bench.call("journal::diff", agent.run(json!({})))["files"][0]["hunks"], "id");
    let undo = |more| bench.call("journal::undo", agent.run(more));

    let undone = undo(json!({ "hunk_ids": [hunks[0]] }));
    assert_eq!(each(&undone["workspace_files"], "path"), json!(["f"]));
    assert_eq!([agent.text("f"), bench.text("f")], ["a\nb\nc\nnew\nd\nE\n", "a\nb\nc\nnew\nd\ne\n"]);
    bench.call("journal::undo", json!({ "undo_id": undone["undo_id"] }));
    assert_eq!(
        (bench.text("f"), bench.blame("f")),
        ("A\nb\nc\nnew\nd\ne\n".into(), "agent0 . . agent0 . .".into())
    );
    let undone = undo(json!({ "hunk_ids": [hunks[2]] }));
    assert_eq!(undone["workspace_files"], json!([]));
    bench.call("journal::undo", json!({ "undo_id": undone["undo_id"] }));

    bench.replace("f", "A", "mine");
    assert_eq!((&undo(json!({}))["held_back"], agent.text("made")), (&json!(true), "made\n".into()));
    assert_eq!(undo(json!({ "force": true }))["complete"], true);
    assert_eq!(bench.sh("git status --porcelain"), "");
    assert_eq!(bench.call("runs::apply", agent.run(json!({})))["files"], json!([]));
}
