//! Runs on a real sshd, from which the workspace is hidden.

use std::fs;

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, pick, until};

use crate::bench::Bench;
use crate::embedded_editor::Visitor;
use crate::puppet::Puppet;
use crate::sshd::{Line, Sshd};

const ODD: &str = "it's \"odd\" $(name).txt";

/// The workspace's own name has spaces and quotes too. `more` is added to the executor's table.
fn connected(setup: &str, more: &str) -> (Bench, Sshd) {
    let mut bench = Bench::prepare("mkdir \"../my 'own' \\\"ws\\\"\"");
    bench.root.set_file_name("my 'own' \"ws\"");
    bench.sh(&format!("git init -q; printf 'a\\nb\\nc\\n' > f\n{setup}\ngit add -A; git commit -qm first"));
    let sshd = Sshd::start(&bench);
    bench.configure(&format!("{}path = ['{}/bin']\n{more}", sshd.executor, bench.scratch.display()));
    bench.start_with_stand_in_editor();
    (bench, sshd)
}

/// An agent that starts a process which leaves its group, and notes that process's id.
fn busy(bench: &Bench) -> Puppet<'_> {
    let note = bench.scratch.join("detached");
    let prelude =
        format!("(setsid sh -c 'echo $$ > {}; exec sleep 600' &) < /dev/null > /dev/null", note.display());
    bench.define_puppet("a", &prelude);
    let agent = bench.take_strings("a", &bench.launch("a", json!({ "executor": "box" })), json!({}));
    assert!(bench.is_alive("../detached"));
    agent
}

fn resumed<'a>(bench: &'a Bench, run_id: &str) -> Puppet<'a> {
    bench.call("runs::resume", json!({ "run_id": run_id, "prompt": "Go on." }));
    bench.take_strings("a", run_id, json!({ "loadSession": true }))
}

fn reported(agent: &Puppet, path: &str) -> String {
    fs::read_to_string(agent.work_root().join(path)).unwrap_or_default()
}

#[test]
fn a_remote_run_is_traced_where_it_executes() {
    let (bench, _sshd) = connected("", "");
    let mut agent = bench.puppet("a", json!({ "executor": "box" }));
    let call = agent.begin("execute", "", json!({}));
    bench.sh_in(&agent.root, "echo mine >> f");
    agent.sh("echo theirs >> f");
    agent.end(&call, json!({}));
    agent.finish();
    let log = bench.call("journal::log", json!({ "root": agent.work_root() }));
    let credits = log["changes"].as_array().unwrap().iter().map(|it| pick(it, "author/name certainty"));
    assert_eq!(Value::from_iter(credits), json!([["a", "exact"], ["outside", "exact"]]));
    assert_eq!(bench.details(&agent.id)["attribution"], "traced");
}

#[test]
fn changes_stream_back_writes_go_there_and_the_run_is_applied_and_undone() {
    let (bench, _sshd) = connected("", "");
    bench.write(ODD, "uncommitted\n");
    let mut agent = bench.puppet("a", json!({ "executor": "box" }));
    assert!(agent.root.starts_with(bench.scratch.join("far home's")));
    assert_eq!(bench.sh_in(&agent.root, "git log --format=%s; git status -z"), format!("first\n?? {ODD}\0"));

    agent.write(ODD, "uncommitted\nremote\n");
    assert_eq!(reported(&agent, ODD), "uncommitted\nremote\n");
    bench.sh_in(&agent.root, "head -c 17000000 /dev/urandom > big; chmod +x f; ln -s f link");
    until("a change that no tool call reports", || (reported(&agent, "link") == "a\nb\nc\n").then_some(()));
    agent.caller().replace(agent.root.join("f").to_str().unwrap(), "b", "by MCP");
    assert_eq!(agent.text("f"), "a\nby MCP\nc\n");
    agent.write("unwanted", "x\n");
    agent.finish();
    bench.call("journal::undo", agent.run(json!({ "paths": ["unwanted"] })));
    assert!(!agent.root.join("unwanted").exists());

    bench.replace("f", "a", "mine");
    let applied = bench.call("runs::apply", agent.run(json!({ "join": true })));
    assert_eq!(applied["warnings"], json!([]));
    assert_eq!(each(&applied["files"], "path"), json!(["big", "f", ODD, "link"]));
    assert_eq!(bench.sh("test -x f; cat link"), "mine\nby MCP\nc\n");
    assert!(bench.bytes("big") == fs::read(agent.root.join("big")).unwrap());
    assert_eq!(bench.call("runs::discard", agent.run(json!({})))["warnings"], json!([]));
    assert!(!agent.root.exists());
    bench.call("journal::undo", agent.run(json!({})));
    assert_eq!([bench.text("f"), bench.text(ODD)], ["mine\nb\nc\n", "uncommitted\n"]);
}

#[test]
fn a_cut_connection_ends_its_processes_and_the_run_goes_on_with_what_both_sides_did_meanwhile() {
    let (bench, sshd) = connected("echo one > g", "");
    let mut agent = busy(&bench);
    agent.write("f", "A\nb\nc\n");
    sshd.set(Line::Cut);
    let run = bench.ended(&agent.id);
    assert_eq!(pick(&run, "status reason/code"), json!(["failed", "connection_lost"]));
    assert!(run["reason"]["message"].as_str().unwrap().contains("executor box"), "{run}");
    until("the far side's processes to end", || (!bench.is_alive("../detached")).then_some(()));
    assert_eq!(reported(&agent, "f"), "A\nb\nc\n");

    let here =
        |path: &str, content: &str| json!({ "root": run["work_root"], "path": path, "content": content });
    bench.call("editor::save", here("f", "A\nhere\nc\n"));
    bench.call("editor::save", here("g", "here\n"));
    bench.sh_in(&agent.root, "sed -i s/c/there/ f; echo there > g");
    let applied = bench.call("runs::apply", agent.run(json!({ "paths": ["f"] })));
    assert!(applied["warnings"][0].as_str().unwrap().contains("on box cannot be reached"));
    assert_eq!(bench.text("f"), "A\nhere\nc\n");

    sshd.set(Line::Up);
    let run_id = agent.id.clone();
    drop(agent);
    let mut agent = resumed(&bench, &run_id);
    for (path, text) in [("f", "A\nhere\nthere\n"), ("g", "there\n")] {
        assert_eq!([agent.text(path), reported(&agent, path)], [text; 2]);
    }
    agent.finish();
    let items = bench.attention();
    let clash = items.as_array().unwrap().iter().find(|item| item["kind"] == "conflict").unwrap();
    assert_eq!(pick(clash, "path conflicts/0/dropped"), json!(["g", "here\n"]));
}

#[test]
fn a_line_that_goes_silent_is_given_up_on_both_sides() {
    let (bench, sshd) = connected("", "");
    bench.configure(&format!("executor_silence_s = 5\n{}", sshd.executor));
    let agent = busy(&bench);
    sshd.set(Line::Frozen);
    let reason = bench.ended(&agent.id)["reason"].clone();
    assert!(
        reason["code"] == "connection_lost" && reason.to_string().contains("nothing came for 5 s"),
        "{reason}"
    );
    until("the far side's processes to end", || (!bench.is_alive("../detached")).then_some(()));
    sshd.set(Line::Cut);
}

#[test]
fn a_killed_daemon_leaves_nothing_running_and_a_lost_far_side_is_made_again() {
    let (mut bench, _sshd) = connected("echo 'private/' > .gitignore", "copy = ['private/key']");
    bench.sh("mkdir ../outside; echo secret > ../outside/key");
    let mut agent = busy(&bench);
    agent.shell(&format!(
        "echo reported > f; : > .gitignore; ln -s {}/outside private",
        bench.scratch.display()
    ));
    let run_id = agent.id.clone();
    let far = agent.root.clone();
    bench.sh(&format!("kill -KILL {}", bench.daemon.as_ref().unwrap().id()));
    until("the far side's processes to end", || (!bench.is_alive("../detached")).then_some(()));
    drop(agent);
    fs::remove_dir_all(&far).unwrap();
    bench.restart();
    let agent = resumed(&bench, &run_id);
    assert_eq!(agent.text("f"), "reported\n");
    assert!(agent.root.join("private").is_symlink(), "a link that the far side made is sent as a link");
}

#[test]
fn work_that_is_only_on_the_far_side_is_kept() {
    let (bench, sshd) =
        connected("mkdir out; echo 1 > out/kept; git add out; printf 'notes\\nout' > .gitignore", "");
    let agent = bench.run_on("box", "true");
    let refusal = || bench.refused("409 unapplied_work", "runs::discard", agent.run(json!({})));
    bench.sh_in(&agent.root, "echo 2 > out/kept");
    assert!(refusal().contains("not been applied: out/kept"));
    bench.call("runs::apply", agent.run(json!({})));
    bench.sh_in(&agent.root, "echo findings > notes; git commit -q --allow-empty -m idea");
    let message = refusal();
    assert!(message.contains("(idea);") && message.contains("notes, which is ignored on box"), "{message}");

    sshd.set(Line::Cut);
    until("the loss to be noticed", || refusal().contains("box cannot be reached").then_some(()));
    let force = || bench.call("runs::discard", agent.run(json!({ "force": true })))["warnings"].clone();
    assert!(force()[0].as_str().unwrap().contains("files on box are still there") && agent.root.exists());
    sshd.set(Line::Up);
    assert_eq!((force(), agent.root.exists()), (json!([]), false));
}

#[test]
fn a_command_there_gets_only_the_listed_variables_and_reaches_the_daemon_through_the_pipe() {
    let (bench, _sshd) =
        connected("echo .env > .gitignore; echo K=1 > .env", "env = ['LISTED']\ncopy = ['.env']");
    let script = "{ cat .env; echo \"$LISTED,$UNLISTED\"; ls -A \"$0\"; sidebench search b; } > seen";
    bench.sh("mkdir ../home/.sidebench/playbooks");
    let playbook = json!({ "steps": [{ "run": ["sh", "-c", script, bench.root] }] });
    bench.write("../home/.sidebench/playbooks/p.yaml", playbook.to_string());
    bench.call("trust::grant", json!({ "root": bench.root }));
    let env = json!({ "LISTED": "it's here", "UNLISTED": "leaked" });
    let run = bench.call("runs::launch", json!({ "playbook": "p", "executor": "box", "env": env }));
    let run = bench.ended(run["id"].as_str().unwrap());
    assert_eq!(run["status"], "completed", "{}", run["reason"]);
    let seen = bench.call("editor::read", json!({ "root": run["work_root"], "path": "seen" }));
    assert_eq!(seen["content"], "K=1\nit's here,\nf:2:b\n");
}

#[test]
fn the_editor_runs_there_and_ends_with_the_connection() {
    let (bench, sshd) = connected("", "");
    let agent = bench.run_on("box", "true");
    assert_eq!(bench.details(&agent.id)["capabilities"]["embedded_vscode"], true);
    let opened = bench.call("ide::open", agent.run(json!({ "editor_id": "internal_vscode" })));
    assert_eq!(Visitor::of(&opened).echo("through the pipe"), "through the pipe");
    assert_eq!(pick(&bench.editor_credential(), "root folder"), json!([agent.work_root(), agent.root]));
    sshd.set(Line::Cut);
    until("the editor to end", || (!bench.is_alive("../editor.pid")).then_some(()));
    let is_running = || bench.call("ide::list", agent.run(json!({})))["editors"][0]["running"] == true;
    until("the daemon to notice", || (!is_running()).then_some(()));
}

#[test]
fn an_unreachable_host_and_a_missing_program_are_named() {
    let (bench, sshd) = connected("", "");
    bench.define("absent", "---\ncommand: [no-such-agent]\n---\n");
    bench.call("trust::grant", json!({ "root": bench.root }));
    let check = || bench.call("executors::check", json!({ "name": "box" }));
    let failure = || bench.ended(&bench.launch("absent", json!({ "executor": "box" })))["reason"].clone();
    let checked = check();
    let found = |name: &str| -> Value {
        checked["programs"].as_array().unwrap().iter().find(|it| it["program"] == name).unwrap()["found"]
            .clone()
    };
    assert_eq!(json!([checked["ok"], found("git"), found("no-such-agent")]), json!([true, true, false]));
    let message = failure()["message"].to_string();
    assert!(message.contains("no-such-agent") && message.contains("box"), "{message}");

    sshd.set(Line::Cut);
    assert_eq!(pick(&check(), "ok problem/code"), json!([false, "executor_unreachable"]));
    let reason = failure();
    assert!(reason["code"] == "executor_unreachable" && reason.to_string().contains("127.0.0.1"), "{reason}");
}

#[test]
fn edits_that_cross_again_and_again_are_all_merged() {
    let (bench, _sshd) = connected("seq -f 'line %g.' 60 > f", "");
    let agent = bench.puppet("a", json!({ "executor": "box" }));
    let mut appender = bench.command("sh");
    let script = "for i in $(seq 150); do echo far$i >> f; sleep 0.02; done";
    let mut appender = appender.current_dir(&agent.root).args(["-c", script]).spawn().unwrap();
    let mut edited = 0;
    while edited < 25 && appender.try_wait().unwrap().is_none() {
        edited += 1;
        let edit = json!({ "old": format!("line {edited}."), "new": format!("mine {edited}.") });
        bench.call("editor::edit", json!({ "root": agent.work_root(), "path": "f", "edits": [edit] }));
    }
    appender.wait().unwrap();
    bench.call("runs::apply", agent.run(json!({ "dry_run": true })));
    let own = (1..=60).map(|at| format!("{} {at}.\n", if at <= edited { "mine" } else { "line" }));
    let expected: String = own.chain((1..=150).map(|at| format!("far{at}\n"))).collect();
    assert_eq!([agent.text("f"), reported(&agent, "f")], [expected.as_str(); 2]);
}

#[test]
fn a_subfolder_keeps_the_ignore_rules_above_it_and_its_tracked_files_are_followed() {
    let mut bench = Bench::prepare(
        "git init -q; mkdir -p app/dist; echo 1 > app/dist/kept; git add -A; git commit -qm first
        printf '*.log\\n/app/dist\\n' > .gitignore; git add -A; git commit -qm rules",
    );
    let sshd = Sshd::start(&bench);
    bench.root.push("app");
    bench.configure(&sshd.executor);
    bench.start();
    let mut agent = bench.run_on("box", "echo 2 > dist/kept; echo x | tee dist/built out.log > new");
    assert_eq!(
        each(&bench.call("journal::diff", agent.run(json!({})))["files"], "path"),
        json!(["dist/kept", "new"])
    );

    fs::remove_dir_all(&agent.root).unwrap();
    bench.call("runs::cancel", agent.run(json!({})));
    bench.call("runs::resume", agent.run(json!({ "prompt": "Go on." })));
    agent = bench.take_strings("agent0", &agent.id.clone(), json!({}));
    assert_eq!(
        agent.text("dist/kept"),
        "2\n",
        "its copy is made again, though the connection was still open"
    );
}

#[test]
fn a_far_sides_copy_has_submodules_and_included_files_and_its_resets_and_conflicts_are_known() {
    let (bench, _sshd) = connected(
        "git init -q ../library; git -C ../library commit -q --allow-empty -m lib; echo .env | tee .gitignore .worktreeinclude > .env
         for name in used unused; do git -c protocol.file.allow=always submodule -q add ../library $name; done",
        "",
    );
    bench.sh("git submodule -q deinit unused");
    bench.call(
        "runs::discard",
        bench
            .run_on("box", "cat .env; test -z \"$(git status --porcelain)\"; git -C used log")
            .run(json!({})),
    );
    bench.sh("echo mine > notes");
    let git = "git -c user.name=a -c user.email=a@example.com";
    let agent = bench.run_on("box", &format!("git clean -fdq; echo x > f; {git} stash -q; echo y > f; {git} commit -qam y; git stash pop || true"));
    let files = bench.call("runs::apply", agent.run(json!({})))["files"].take();
    assert_eq!(each(&files, "reason"), json!(["unresolved", "reset_by_run"]));
}
