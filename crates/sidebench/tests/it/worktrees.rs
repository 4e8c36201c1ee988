//! A run in a worktree: what it starts from, what it can reach, and its review.

use serde_json::json;
use sidebench_testkit::{Calls, Scratch, each, pick};

use crate::bench::Bench;

#[test]
fn a_worktree_starts_from_the_workspace_as_it_is_and_leaves_it_alone() {
    let bench = Bench::repository(
        "echo one > changed; echo one > deleted; echo one > tool; echo .env > .gitignore; echo KEY=1 > .env",
    );
    bench.sh("echo two > changed; rm deleted; echo new > \"it's new\"; chmod +x tool; ln -s tool link");
    let before = bench.sh("git status --porcelain; git for-each-ref; git stash list");
    let agent = bench.run_on("worktree", "echo three > changed");

    assert!(agent.root.starts_with(&bench.home));
    assert_eq!(pick(&bench.details(&agent.id), "root work_root"), json!([bench.root, agent.root]));
    assert_eq!(
        bench.sh_in(&agent.root, "git status --porcelain; test -x tool; readlink link; ls .env 2>&- || true"),
        bench.sh("git status --porcelain") + "tool\n"
    );
    assert_eq!(bench.text("changed"), "two\n");
    assert_eq!(bench.sh("git status --porcelain; git for-each-ref; git stash list"), before);
}

#[test]
fn a_plain_folder_is_copied_and_a_subfolder_keeps_its_repository() {
    let plain = Bench::new("echo one > f");
    let agent = plain.run_on("worktree", "test ! -e .git; echo two >> f");
    plain.call("runs::apply", agent.run(json!({})));
    assert_eq!(plain.text("f"), "one\ntwo\n");

    let mut inner =
        Bench::prepare("git init -q; mkdir sub; echo 1 | tee top > sub/f; git add -A; git commit -qm 1");
    inner.root.push("sub");
    inner.start();
    let agent = inner.run_on("worktree", "cat ../top >> f; test $(git rev-parse --show-prefix) = sub/");
    inner.call("runs::apply", agent.run(json!({})));
    assert_eq!(inner.text("f"), "1\n1\n");
}

#[test]
fn the_runs_token_is_confined_to_its_worktree() {
    let bench = Bench::repository("echo one > f");
    let agent = bench.puppet("a", json!({ "executor": "worktree" }));
    agent.caller().replace("f", "one", "two");
    assert_eq!([agent.text("f"), bench.text("f")], ["two\n", "one\n"]);
    agent.caller().refused("403 forbidden", "editor::read", json!({ "root": bench.root, "path": "f" }));
    agent.caller().refused("403 forbidden", "runs::apply", agent.run(json!({})));
    bench.refused("409 run_active", "runs::apply", agent.run(json!({})));
    bench.refused("409 run_active", "runs::discard", agent.run(json!({ "force": true })));
    assert_eq!(
        each(&bench.call("runs::apply", agent.run(json!({ "dry_run": true })))["files"], "path"),
        json!(["f"])
    );
    assert_eq!(bench.text("f"), "one\n");
}

#[test]
fn a_run_is_reviewed_and_undone_in_its_worktree_until_it_is_applied() {
    let bench = Bench::repository("echo one > f; echo one > g");
    let agent = bench.run_on("worktree", "echo two | tee f > g");
    let diff = bench.call("journal::diff", agent.run(json!({})));
    assert_eq!((&diff["root"], each(&diff["files"], "path")), (&json!(agent.root), json!(["f", "g"])));
    bench.call("journal::undo", agent.run(json!({ "paths": ["g"], "include_inferred": true })));
    assert_eq!([agent.text("f"), agent.text("g")], ["two\n", "one\n"]);

    bench.call("runs::apply", agent.run(json!({})));
    let diff = bench.call("journal::diff", agent.run(json!({})));
    assert_eq!((&diff["root"], each(&diff["files"], "path")), (&json!(bench.root), json!(["f"])));
}

#[test]
fn named_files_are_copied_and_the_set_up_runs_until_it_has_succeeded() {
    let bench = Bench::repository("echo .env > .gitignore; echo KEY=1 > .env");
    let flag = bench.scratch.join("ready");
    let count = bench.scratch.join("count");
    let setup =
        format!("cat .env >> {}; test -e {} || {{ echo not yet; exit 3; }}", count.display(), flag.display());
    bench.configure(&format!(
        "[executors.own]\ntype = 'worktree'\ncopy = ['.env', 'absent']\nsetup = '{setup}'"
    ));
    bench.define_puppet("a", "");
    let run_id = bench.launch("a", json!({ "executor": "Own" }));
    let failed = bench.ended(&run_id);
    assert_eq!(pick(&failed, "status reason/code"), json!(["failed", "setup_failed"]));
    assert!(failed["reason"].to_string().contains("not yet"), "{failed}");

    bench.sh("touch ../ready");
    bench.call("runs::resume", json!({ "run_id": run_id, "prompt": "Again." }));
    let mut agent = bench.take_strings("a", &run_id, json!({}));
    agent.finish();
    agent.resume(json!({ "prompt": "More." }));
    agent.finish();
    assert_eq!(bench.text("../count"), "KEY=1\nKEY=1\n");
}

#[test]
fn what_has_no_worktree_is_refused_with_the_reason() {
    let bench = Bench::new("");
    let local = bench.run_on("local", "true");
    for operation in ["runs::apply", "runs::discard"] {
        assert!(
            bench.refused("400 invalid_request", operation, local.run(json!({}))).contains("no worktree")
        );
    }
    let (status, answer) =
        bench.raw("runs::launch", &json!({ "agent": "agent0", "prompt": "Go.", "executor": "box" }));
    assert!(
        status >= 400 && answer["error"]["hint"].as_str().unwrap().contains("local, worktree"),
        "{answer}"
    );
    assert_eq!(bench.sh("ls ../home/.sidebench/worktrees 2>&- || true"), "");
}
