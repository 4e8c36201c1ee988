//! What a run's copy has of the workspace, and what it shares with it.

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, pick, until};

use crate::bench::Bench;

const WITH_SUBMODULES: &str = "git init -q ../library; echo code > ../library/lib; git -C ../library add lib; git -C ../library commit -qm lib
    for name in used unused; do git -c protocol.file.allow=always submodule -q add ../library $name; done; echo one > f";

impl Bench {
    /// Runs commands as the steps of a playbook in a worktree, and gives the ended run.
    fn steps_in_worktree(&self, steps: &[&str], env: Value) -> Value {
        let steps = Vec::from_iter(steps.iter().map(|script| json!({ "run": ["sh", "-ec", script] })));
        self.save_playbook("steps", &json!({ "steps": steps }).to_string());
        let run =
            self.call("runs::launch", json!({ "playbook": "steps", "executor": "worktree", "env": env }));
        self.ended(run["id"].as_str().unwrap())
    }
}

#[test]
fn worktreeinclude_brings_ignored_files_and_the_rest_is_named() {
    let bench = Bench::repository(
        r"printf '.env*\nnode_modules/\nout/\n*.pyc\n' > .gitignore; printf '\357\273\277.env\r\n\r\nnode_modules/\r\n' > .worktreeinclude
        mkdir -p out node_modules/.bin app; echo KEY | tee ../shared .env.prod out/big x.pyc node_modules/tool > app/.env
        ln -s ../shared .env; ln -s ../tool node_modules/.bin/tool; ln -s $PWD/app node_modules/app",
    );
    let agent = bench.run_on("worktree", "test ! -e out; cat .env app/.env node_modules/.bin/tool; test $(realpath node_modules/app) = $PWD/app");
    let notice = bench.said(&agent.id, "notice")[0]["text"].take();
    assert!(notice.as_str().unwrap().contains("ignored: .env.prod, out/. To bring"), "{notice}");
    assert_eq!(bench.call("runs::discard", agent.run(json!({})))["discarded"], true);
}

#[test]
fn submodules_work_in_the_copy_and_their_commits_are_not_discarded() {
    let bench = Bench::repository(WITH_SUBMODULES);
    bench.sh("git submodule -q deinit unused");
    let state = "git status --porcelain; cat .git/modules/used/config; git -C used for-each-ref";
    let before = bench.sh(state);
    let agent = bench.run_on(
        "worktree",
        "test -z \"$(git status --porcelain)\"; git submodule update; (cd used; git checkout -q main; git -c protocol.file.allow=always pull -q)
         git -c protocol.file.allow=always submodule update --remote used; echo two >> f; git commit -qam work
         test \"$(git show --format= --name-only)\" = f; git reset -q HEAD^
         echo more >> used/lib; git -C used commit -qam inner",
    );
    assert_eq!(bench.sh(state), before);
    assert_eq!(
        each(&bench.call("runs::apply", agent.run(json!({})))["files"], "path"),
        json!(["f", "used/lib"])
    );
    assert!(
        bench
            .refused("409 unapplied_work", "runs::discard", agent.run(json!({})))
            .contains("(inner) in used")
    );
    bench.call("runs::discard", agent.run(json!({ "force": true })));
    assert_eq!(bench.sh("git worktree list | wc -l; git -C used status --porcelain"), "1\n M lib\n");
    bench.call("runs::discard", bench.run_on("worktree", "git submodule status").run(json!({})));
}

#[test]
fn git_crypt_works_in_the_copy() {
    let bench = Bench::repository(
        "git-crypt init; echo 'vault filter=git-crypt diff=git-crypt' > .gitattributes; echo plain > vault",
    );
    let agent = bench.run_on(
        "worktree",
        "echo more >> vault; git commit -qam work; ! git cat-file blob HEAD:vault | grep -q plain",
    );
    bench.call("runs::apply", agent.run(json!({})));
    assert_eq!(bench.text("vault"), "plain\nmore\n");
}

#[test]
fn a_test_that_the_run_breaks_fails_although_the_workspace_is_installed_editable() {
    // The two ways in which pip installs a project as editable: a path in a .pth file, and an import hook.
    let install = r#"python3 -m venv --without-pip $VENV; site=$(echo $VENV/lib/python*/site-packages)
        echo $PWD/src > $site/app.pth; echo 'value = 1' > $site/dependency.py
        echo 'import __editable___tool_finder' > $site/tool.pth; echo "MAPPING = {'tool': '$PWD/lib'}" > $site/__editable___tool_finder.py
        printf '#!%s\nimport app, dependency, tool\nassert app.value == tool.value == 1\n' $VENV/bin/python > $VENV/bin/check; chmod +x $VENV/bin/check"#;
    for place in ["ws/.venv", "venv", "included"] {
        let bench = Bench::repository(
            "echo .venv > .gitignore; mkdir -p src/app lib; echo 'value = 1' | tee src/app/__init__.py > lib/__init__.py",
        );
        let venv = if place == "venv" { bench.scratch.join(place) } else { bench.root.join(".venv") };
        bench.sh(&format!("VENV={}; {install}", venv.display()));
        if place == "included" {
            bench.sh("echo .venv > .worktreeinclude");
        }
        let path = format!("{}/bin:{}", venv.display(), std::env::var("PATH").unwrap());
        let env = json!({ "PATH": path, "VIRTUAL_ENV": venv, "DATA": bench.root.join("data"), "PYTHONDONTWRITEBYTECODE": "1" });
        let unseen = format!(
            "check; test $(python -c 'import sys; print(sys.prefix)') != {venv:?}; test $DATA = $PWD/data; ! env | grep -F {}",
            bench.root.display()
        );
        let run = bench.steps_in_worktree(&[&unseen, "echo 'value = 2' > src/app/__init__.py", "check"], env);
        assert_eq!(each(&run["steps"], "status"), json!(["completed", "completed", "failed"]), "{run}");
        assert!(run["reason"]["stderr"].as_str().unwrap().contains("AssertionError"), "{run}");
    }
}

#[test]
fn a_server_that_a_step_starts_lives_until_the_run_ends() {
    let bench = Bench::repository("echo one > f");
    let note = bench.scratch.join("server").display().to_string();
    let start = format!("sleep 600 & echo $! > {note}; echo started");
    let run = bench.steps_in_worktree(
        &[&start, &format!("kill -0 $(cat {note}); sleep 600 & echo last words; exit 3")],
        Value::Null,
    );
    assert_eq!(pick(&run, "reason/code reason/stderr"), json!(["step_failed", "last words"]));
    assert!(run["reason"]["message"].as_str().unwrap().ends_with("status 3."));
    assert!(!bench.is_alive("../server"));
}

#[test]
fn a_run_fails_as_soon_as_its_worktree_is_removed() {
    let bench = Bench::repository("echo one > f");
    let agent = bench.puppet("a", json!({ "executor": "worktree" }));
    bench.sh(&format!("git worktree remove --force '{0}'; mkdir '{0}'", agent.root.display()));
    assert_eq!(pick(&bench.ended(&agent.id), "status reason/code"), json!(["failed", "worktree_removed"]));
    bench.call("runs::resume", agent.run(json!({ "prompt": "Again." })));
    assert_eq!(bench.ended(&agent.id)["reason"]["code"], "worktree_removed");
    std::fs::remove_dir(&agent.root).unwrap();
    for operation in ["journal::diff", "runs::apply"] {
        assert!(bench.refused("404 not_found", operation, agent.run(json!({}))).ends_with("is gone"));
    }
}

#[test]
fn an_entry_that_a_run_takes_off_my_stash_is_put_back_in_one_step() {
    let bench = Bench::repository("echo one | tee f > g");
    bench.sh("echo older >> f; git stash -q; echo newer >> g; git stash -qm parked");
    let stash = || bench.sh("git stash list --format='%H %gs'");
    let before = stash();
    bench.run_on("worktree", "echo own >> f; git stash -q; git stash pop -q");
    assert_eq!(bench.attention(), json!([]));
    for script in ["git stash; git stash pop -q", "git stash drop -q"] {
        // The agent reports no command.
        let mut agent = bench.puppet(&format!("a{}", script.len()), json!({ "executor": "worktree" }));
        agent.sh(script);
        agent.finish();
        let item = bench.attention()[0].take();
        assert_eq!(pick(&item, "kind paths"), json!(["stash_taken", ["g"]]));
        bench.call("runs::discard", agent.run(json!({ "force": true })));
        bench.sh("git reflog expire --expire-unreachable=now HEAD; git prune");
        bench.session(&format!("sidebench restore --stash {}", item["id"].as_str().unwrap()));
        assert_eq!(
            (stash(), bench.attention(), bench.sh("git for-each-ref refs/sidebench")),
            (before.clone(), json!([]), String::new())
        );
    }
    let mut agent = bench.puppet("idle", json!({ "executor": "worktree" }));
    bench.sh("git stash pop -q; git stash drop -q");
    agent.finish();
    assert_eq!(bench.attention(), json!([]));
}

#[test]
fn a_write_into_my_folder_is_the_runs_and_can_be_taken_back() {
    for settings in ["", "trace = false"] {
        let bench = Bench::repository("echo one | tee f > g");
        bench.configure(settings);
        let agent =
            bench.run_on("worktree", &format!("echo own >> g; echo stray >> {}/f", bench.root.display()));
        let item = bench.attention()[0].take();
        assert_eq!(
            (pick(&item, "kind paths run_id"), bench.blame("f")),
            (json!(["left_worktree", ["f"], agent.id]), ". agent0".into())
        );
        let restored = bench.call("journal::restore", json!({ "change_id": item["change_id"] }));
        assert_eq!(
            (bench.text("f"), agent.text("g"), bench.attention()),
            ("one\n".into(), "one\nown\n".into(), json!([]))
        );
        bench.call("journal::undo", json!({ "undo_id": restored["undo_id"] }));
        until("the item's return", || bench.attention().get(0).cloned());
        bench.undo(&agent.id);
        assert_eq!([bench.text("f"), agent.text("g")], ["one\n"; 2]);
    }
}
