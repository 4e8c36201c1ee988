//! What a real command destroys comes back, traced and not, and whatever happens to the daemon meanwhile.

use std::io::Write;
use std::path::Path;

use insta::assert_snapshot;
use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, outcomes, pick, until};

use crate::bench::{BINARY, Bench};
use crate::cli::settings;

const FILES: &str = r"printf '.env\n*.db\ndata/\nnode_modules/\n*.log\nenv/\n' > .gitignore; echo app > app
    echo TOKEN=mine > .env; chmod 600 .env; echo key > tls.pem; printf '\0rows' > dev.db; seq 40000 > film; echo old > out.log
    mkdir -p data/deep data/hollow empty; echo 1 > data/a; echo 2 > data/deep/b; chmod 750 data/deep/b; ln -s a data/link
    echo odd > $(printf 'caf\351')";
/// `film` is over the first limit.
const SETTINGS: &str = "max_file_bytes = 100000\n";

fn bench(more_settings: &str, setup: &str) -> Bench {
    let mut bench = Bench::prepare(&format!("{FILES}\n{setup}\nsleep 0.02"));
    bench.configure(&format!("{SETTINGS}{more_settings}"));
    bench.start();
    bench
}

fn picture(bench: &Bench) -> String {
    bench.sh("find . -name .git -prune -o -printf '%p %m %y %l ' -type f -exec sh -c 'cksum < \"$0\"' {} ';' -o -printf '\n' | LC_ALL=C sort | cat -v")
}

/// The copies in the home, whether or not a change refers to them.
fn copies(bench: &Bench) -> usize {
    bench
        .sh(&format!("ls {}/kept/* 2> /dev/null | grep -v jsonl | wc -l", bench.home.display()))
        .trim()
        .parse()
        .unwrap()
}

fn kept_states(bench: &Bench, run_id: &str) -> Value {
    let files = bench.call("journal::diff", json!({ "run_id": run_id }))["files"].clone();
    files.as_array().unwrap().iter().map(|file| pick(file, "path kept/state")).collect()
}

#[test]
fn every_way_of_destroying_is_undone_and_redone_exactly() {
    let scripts = [
        "rm -rf data empty .env dev.db film tls.pem caf*",
        "echo TOKEN=changeme > .env; echo X=1 >> .env; echo new > dev.db; echo short > film; : > data/a; echo x > caf*",
        "sed -i s/1/one/ data/a film; cp app tls.pem; truncate -s 1 dev.db; ln -sf deep data/link",
        "echo one > dev.db; sleep 0.6; echo two >> dev.db; sleep 0.6; rm dev.db; echo three > dev.db",
        "mv data/a t.db; mv dev.db data/a; mv t.db dev.db; mv app t; mv film app; mv t film",
        "mv data/deep data/moved; mv data/a dev.db",
        "mv data ../away; echo changed > ../away/a; rm -r ../away",
        "mv film other; echo short > other; mkdir node_modules; mv dev.db node_modules; echo x > node_modules/dev.db; rm -r node_modules",
        "perl -e 'open F, q(>>data/a); truncate F, 0; print F 7'",
        "mv .env plain; dd if=/dev/zero of=film bs=1 seek=500 count=3 conv=notrunc status=none",
        "rm .gitignore; sleep 0.3; rm -r data .env",
    ];
    for trace in [true, false] {
        let bench = bench(&format!("trace = {trace}"), "");
        for script in scripts {
            let script = script.replace("> caf*", "> $(printf 'caf\\351')");
            let before = picture(&bench);
            let run_id = bench.exec(&script);
            let after = picture(&bench);
            assert_eq!(bench.sh("find . -type f -links +1"), "", "{script}");
            let undone = bench.call("journal::undo", json!({ "run_id": run_id, "include_inferred": !trace }));
            assert_eq!(
                (&undone["complete"], picture(&bench)),
                (&json!(true), before.clone()),
                "{trace} {script}: {undone}"
            );

            let redone = bench.call("journal::undo", json!({ "undo_id": undone["undo_id"] }));
            let without_folders = |text: &str| {
                Vec::from_iter(text.lines().filter(|line| !line.contains(" d ")).map(str::to_owned))
            };
            assert_eq!(
                without_folders(&picture(&bench)),
                without_folders(&after),
                "{trace} {script}: {redone}"
            );
            bench.call("journal::undo", json!({ "undo_id": redone["undo_id"] }));
            assert_eq!(picture(&bench), before, "{trace} {script}");
            assert!(
                !each(&bench.attention(), "kind").as_array().unwrap().contains(&json!("destroyed")),
                "{script}"
            );
        }
    }
}

#[test]
fn builds_logs_and_a_runs_own_files_cost_nothing() {
    for trace in [true, false] {
        let setup = "mkdir -p node_modules/m env/lib; echo x | tee node_modules/m/test.pem env/pyvenv.cfg > env/lib/x";
        let bench = bench(&format!("trace = {trace}"), setup);
        let run_id = bench.exec(
            "rm env/pyvenv.cfg; sleep 1.1; rm -r node_modules env; echo more >> out.log; : 1<> dev.db; touch data/a
             echo a > data/own; sleep 0.3; echo b > data/own; rm data/own; mkdir own; rmdir own",
        );
        assert_eq!(
            (kept_states(&bench, &run_id), bench.attention(), copies(&bench)),
            (json!([]), json!([]), 0),
            "{trace}"
        );
    }
}

#[test]
fn a_file_that_another_program_has_open_is_kept_as_it_was() {
    for trace in [true, false] {
        let bench = bench(&format!("trace = {trace}"), "");
        let mut files =
            ["dev.db", "results"].map(|name| std::fs::File::create(bench.root.join(name)).unwrap());
        let mut write =
            |text: &str| files.iter_mut().for_each(|file| file.write_all(text.as_bytes()).unwrap());
        write("before\n");
        let run_id = bench.exec("rm dev.db results");
        write("after\n");
        assert_eq!(bench.undo(&run_id)["complete"], true);
        assert_eq!(bench.sh("cat dev.db results"), "before\nbefore\n", "{trace}");
    }
}

#[test]
fn the_item_is_about_what_the_run_found_and_raises_no_false_alarm() {
    let bench =
        bench("", "git init -q; git add app tls.pem .gitignore; git commit -qm first; echo more >> tls.pem");
    bench.exec(
        "git stash -q; git stash pop -q; mv data/a data/a~; echo 2 > data/a; rm data/a~; mv data/deep shown",
    );
    assert_eq!(bench.attention(), json!([]));

    bench.exec("echo junk > data/a; sleep 0.5; rm data/a dev.db; echo new > dev.db");
    let item = bench.attention()[0].clone();
    assert_eq!(item["paths"], json!(["data/a", "dev.db"]));
    bench.call("journal::restore", json!({ "change_id": item["change_id"] }));
    assert_eq!((bench.sh("cat data/a dev.db"), bench.attention()), ("2\n\0rows".into(), json!([])));
}

#[test]
fn of_two_untraced_runs_either_may_have_destroyed_a_file() {
    let bench = bench("trace = false", "");
    let idle = bench.spawn("idle", "echo ready; cat");
    bench.exec("rm dev.db");
    idle.wait_with_output().unwrap();
    let item = bench.attention()[0].clone();
    assert_eq!(item["title"], "idle or sh deleted dev.db");
    assert_eq!(bench.call("journal::restore", json!({ "change_id": item["change_id"] }))["complete"], true);
}

#[test]
fn deleting_copies_nothing_and_a_home_on_another_file_system_gets_a_copy() {
    let bench = bench("", "");
    let inode = bench.sh("stat -c %i film");
    bench.exec("rm film");
    assert_eq!(
        bench.sh(&format!("stat -c '%i %a' {}/kept/*/*", bench.home.display())),
        inode.replace('\n', " 600\n")
    );

    let elsewhere = tempfile::tempdir_in("/dev/shm").unwrap();
    let bench = self::bench(
        "",
        &format!("git init -q; ln -s {} \"$SIDEBENCH_HOME\"/kept", elsewhere.path().display()),
    );
    let before = picture(&bench);
    assert_eq!(bench.undo(&bench.exec("rm -rf film data .git"))["complete"], true);
    assert_eq!((picture(&bench), bench.sh("git rev-parse --git-dir")), (before, ".git\n".into()));
}

#[test]
fn a_removed_repository_comes_back_unless_another_is_there() {
    for trace in [true, false] {
        let bench = bench(
            &format!("trace = {trace}"),
            "git init -q; git add app .gitignore; git commit -qm first; git init -q sub",
        );
        let head = bench.sh("git rev-parse HEAD");
        let run_id = bench.exec("rm -rf .git app; git init -q");
        let undone = bench.undo(&run_id);
        assert_eq!(
            outcomes(&undone),
            json!([[".git", "kept", ["path_taken"]], ["app", "reverted", []]]),
            "{trace}"
        );
        bench.sh("rm -rf .git");
        assert_eq!(bench.undo(&run_id)["complete"], true);
        assert_eq!(bench.sh("git fsck --strict; git rev-parse HEAD; git diff HEAD; cat app"), head + "app\n");

        let cleaned = bench.exec("git clean -qffd sub");
        assert_eq!(bench.undo(&cleaned)["complete"], true);
        assert_eq!(bench.sh("git -C sub rev-parse --git-dir"), ".git\n");

        assert_eq!(bench.undo(&bench.exec("rm -rf .git/objects"))["complete"], true);
        bench.sh("git fsck --strict");

        let count = copies(&bench);
        let tidy =
            bench.exec("touch .git/stray; rm .git/stray; git commit -q --allow-empty -m more; git gc -q");
        assert_eq!((kept_states(&bench, &tidy), copies(&bench)), (json!([]), count));
    }
}

#[test]
fn what_is_past_the_budget_is_recorded_as_not_kept() {
    let bench = bench("kept_max_bytes = 1000", "");
    let run_id = bench.exec("rm film dev.db");
    assert_eq!(kept_states(&bench, &run_id), json!([["dev.db", "kept"], ["film", "over_budget"]]));
    assert_eq!(
        bench.attention()[0]["title"],
        "sh deleted dev.db, film. film is not kept: it did not fit within kept_max_bytes"
    );
    let undone = bench.undo(&run_id);
    assert_eq!(
        outcomes(&undone),
        json!([["dev.db", "reverted", []], ["film", "unavailable", ["not_stored"]]])
    );
}

#[test]
fn a_killed_daemon_keeps_what_it_had_and_says_what_it_missed() {
    let mut bench = bench("", "");
    let mut shell =
        bench.spawn("sh", "exec 3> dev.db; echo new > new.db; sleep 0.1; echo ready; read _; rm data/a .env; mv new.db out.log; touch ../done; read _");
    let run_id = bench.newest_run()["id"].as_str().unwrap().to_owned();
    bench.kill();
    writeln!(shell.stdin.as_ref().unwrap()).unwrap();
    until("the deletion", || bench.scratch.join("done").exists().then_some(()));
    bench.start();
    writeln!(shell.stdin.as_ref().unwrap()).unwrap();
    assert!(shell.wait().unwrap().success());
    assert_eq!(
        kept_states(&bench, &run_id),
        json!([
            [".env", "missed"],
            ["data/a", "missed"],
            ["dev.db", "kept"],
            ["new.db", "missed"],
            ["out.log", "missed"]
        ])
    );
    bench.undo(&run_id);
    assert_eq!(bench.bytes("dev.db"), b"\0rows");
}

#[test]
fn a_connected_agent_is_protected_and_told() {
    let bench = bench("", "");
    let hook = |event: &str, tool: &Value| {
        bench.call(
            "runs::hook",
            json!({ "agent": "claude", "pid": std::process::id(), "event": event, "tool": tool }),
        )
    };
    let use_tool = |tool: Value, script: &str| {
        hook("before_tool", &tool);
        bench.sh(script);
        hook("after_tool", &tool)
    };
    let shell = |script: &str| {
        use_tool(json!({ "kind": "execute", "title": script, "input": { "command": script } }), script)
    };
    assert_eq!(shell("sleep 0.02; echo x > data/own")["context"], Value::Null);
    let told = shell("rm -r data/a data/own")["context"].clone();
    assert!(told.as_str().unwrap().contains("git does not have: data/a."), "{told}");
    let written =
        use_tool(json!({ "kind": "edit", "title": "Write", "paths": [".env"] }), "echo TOKEN= > .env");
    assert!(written["context"].as_str().unwrap().contains(": .env."), "{written}");
    let run_id = hook("stop", &Value::Null)["run_id"].clone();

    assert_eq!(copies(&bench), 2);
    assert_eq!(bench.undo(run_id.as_str().unwrap())["complete"], true);
    assert_eq!(bench.sh("cat .env data/a"), "TOKEN=mine\n1\n");
}

#[test]
fn a_launched_agent_is_protected_in_the_workspace_and_in_a_worktree() {
    for (trace, executor, path) in
        [(false, "local", "dev.db"), (true, "worktree", "film"), (false, "worktree", "tls.pem")]
    {
        let bench = bench(&format!("trace = {trace}"), "");
        let mut agent = bench.run_on(executor, &format!("rm {path}"));
        let item = bench.attention()[0].clone();
        assert_eq!(pick(&item, "kind paths"), json!(["destroyed", [path]]), "{executor}");
        let told = agent.resume(json!({ "prompt": "Go on." }));
        assert!(told.contains(&format!("git does not have: {path}.")), "{told}");
        agent.finish();
        bench.call("journal::restore", json!({ "change_id": item["change_id"] }));
        assert_eq!(
            (Path::new(item["root"].as_str().unwrap()).join(path).exists(), bench.attention()),
            (true, json!([]))
        );
    }
}

#[test]
fn the_command_line_says_what_was_destroyed_and_goes_back() {
    let bench = bench("", "git init -q; git add app .gitignore; git commit -qm first");
    let _settings = settings();
    let script = "sidebench exec --name setup -- sh -c 'echo TOKEN= > .env; sleep 0.5; rm dev.db; sleep 0.5; echo more >> app'
        sidebench log; sidebench status | tail -1; sidebench restore 1; cat .env app
        sidebench diff --since setup; sidebench log --since 4; sidebench show app --at setup; sidebench show .env --at setup
        sidebench rewind soon; git commit -qam second; sidebench rewind setup app; cat app
        sidebench forget --kept; sidebench forget --kept --yes; sidebench log .env";
    assert_snapshot!(bench.session(script), @r#"
    sidebench: setup deleted dev.db and replaced .env
      To bring back what is kept: sidebench restore 1
    3  Jan 01 12:00  setup (012345)  modified  app  +1 -0  traced
    2  Jan 01 12:00  setup (012345)  deleted   dev.db  (ignored, 5 bytes kept)  traced
    1  Jan 01 12:00  setup (012345)  modified  .env  (secret, 11 bytes kept)  traced
      /ws  watching, 16 bytes of kept files
    .env  reverted, 11 bytes
    dev.db  reverted, 5 bytes
    To take this back: sidebench undo --redo 0123456789abcdef
    TOKEN=mine
    app
    more
    diff --git a/app b/app
    --- a/app
    +++ b/app
    @@ -1 +1,2 @@
     app
    +more
    5  Jan 01 12:00  restore (012345)  created   dev.db  (ignored)
    4  Jan 01 12:00  restore (012345)  modified  .env  (secret, 7 bytes kept)
    app
    error[not_stored]: .env is a secret file, whose earlier bytes are never shown
    hint: An undo or a rewind can put them back in their place.
    [exit 1]
    error[invalid_request]: "soon" is neither a time nor a run
    hint: Give a time such as 20m, "2 hours ago", 14:30, yesterday or 2030-01-31, a change's id, or a run.
    [exit 1]
    app  reverted
    @@ -1,2 +1 @@
     app
    -more
    warning: Git's HEAD has moved since then. It stays where it is, so git will show these files as changed.
    To take this back: sidebench undo --redo 0123456789abcdef
    app
    error: forgetting cannot be undone, so without a terminal it needs --yes
    [exit 1]
    Erased the content of 3 changes, with 23 bytes of kept files.
    4  Jan 01 12:00  restore (012345)  modified  .env  (secret, 7 bytes not kept: it was forgotten)
    1  Jan 01 12:00  setup (012345)    modified  .env  (secret, 11 bytes not kept: it was forgotten)  traced
    "#);
    let film = bench.sh("cksum < film");
    bench.exec("rm film");
    assert_eq!(bench.sh(&format!("'{BINARY}' show film --at sh | cksum")), film);
}
