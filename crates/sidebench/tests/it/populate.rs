//! A home with each kind of record that a clean stop leaves, but for a remote run's, and the requests that read it all back.

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, until};

use crate::bench::{Bench, Caller};
use crate::openapi::{fields, items};

pub(crate) const FILES: &str = "git init -q; mkdir src; seq 9 > src/f; printf 'a\\r\\nb\\r\\n' > crlf; printf '\\0old' > binary
    echo tool > tool; chmod +x tool; echo name > name; printf 'a\\nb\\nc\\n' > stale; git add -A; git commit -qm first";

const TABLES: &str = r#"
[executors.box]
type = "ssh"
host = "box.invalid"
ssh_args = ["-p", "2222"]
env = ["KEY"]
copy = [".env"]
setup = "true"

[executors.container]
type = "docker"
image = "debian"

[editors.emacs]
name = "Emacs"
command = ["emacsclient", "+{line}", "{path}"]

[editors.nova]
url = "nova://open?path={path}"
"#;

/// What a later test needs to go on from there. The daemon must be running on [`FILES`].
pub(crate) fn populate(bench: &Bench) -> Value {
    name_every_setting(bench);
    bench.call("editor::open", json!({ "path": "src/f" }));
    bench.call("editor::tree", json!({ "expand": ["src"] }));
    bench.call("ide::set-default", json!({ "editor_id": "emacs" }));

    let mut agent = bench.puppet("agent", json!({ "prompt": "Change the second line." }));
    agent.say("Reading it first.");
    agent.read("src/f");
    bench.replace("src/f", "3\n", "three\n");
    agent.ask(json!({ "toolCallId": "asked", "title": "Edit src/f", "kind": "edit" }));
    agent.answered(json!({ "allow": true }));
    agent.write("src/f", "1\ntwo\n3\n4\n5\n6\n7\n8\n9\n");
    agent.finish();
    agent
        .resume(json!({ "prompt": "Go on.", "comments": [{ "path": "src/f", "line": 2, "text": "Good." }] }));
    agent.finish();

    for action in ["push", "pop"] {
        bench.call("editor::git::stash", json!({ "action": action }));
    }
    let mut terminal = bench.command("sleep").arg("600").spawn().unwrap();
    for event in ["prompt", "stop"] {
        let hook = json!({ "agent": "claude", "pid": terminal.id(), "session_id": "terminal", "event": event, "prompt": "In a terminal." });
        bench.call("runs::hook", hook);
    }
    terminal.kill().and_then(|()| terminal.wait()).unwrap();

    // A move of HEAD, a kept file, and enough changes for a stored weave.
    bench.sh("git switch -qc side; echo side > src/side; git add src/side; git commit -qm side");
    bench.history();
    bench.sh("git switch -q -; echo KEY=1 > src/.env");
    let destroyer = bench.exec("rm src/.env");
    for count in 1..=20 {
        bench.save("src/woven", &"line\n".repeat(count));
    }
    bench.blame("src/woven");

    let command = bench.exec("printf '\\0new' > binary; rm tool; mv name renamed; echo made > made");
    let undone = bench.exec("sed -i s/a/A/ crlf");
    let undo_id = bench.call("journal::undo", json!({ "run_id": undone }))["undo_id"].clone();
    bench.replace("stale", "a", "mine");
    bench.write("stale", "a\nb\nc\ntheirs\n");
    let item = items(&bench.attention()).iter().find(|item| item["kind"] == "dropped_lines").unwrap().clone();
    bench.call("attention::set", json!({ "item_id": item["id"], "state": "acknowledged", "note": "Later." }));
    let worktree = bench.run_on("worktree", "echo unapplied > unapplied").id;

    for (kind, name, content) in [
        ("skill", "style", "---\nname: style\ndescription: How we write\n---\nBe brief.\n"),
        ("playbook", "check", "steps:\n  - run: ['true']\n"),
        (
            "playbook",
            "check",
            "args:\n  n: {type: integer, default: 1}\nsteps:\n  - run: [test, '{n}', '=', '2']\n",
        ),
    ] {
        bench.call(
            "definitions::save",
            json!({ "kind": kind, "name": name, "content": content, "message": "Saved." }),
        );
    }
    let schedule = |trigger| {
        bench.call(
            "schedules::create",
            json!({ "name": "check", "trigger": trigger, "launch": { "playbook": "check" } }),
        )["id"]
            .clone()
    };
    let schedule_id = schedule(json!({ "at": "2999-01-01T00:00:00Z" }));
    bench.ended(
        bench.call("schedules::trigger", json!({ "schedule_id": schedule_id }))["id"].as_str().unwrap(),
    );
    for trigger in [json!({ "cron": "0 2 * * *", "timezone": "UTC" }), json!({ "every_s": 3600 })] {
        bench.call("schedules::disable", json!({ "schedule_id": schedule(trigger) }));
    }

    let editor = bench.editor();
    for (path, event) in [("src/f", "save"), ("", "verify-test-failure")] {
        editor.report(path, event);
    }
    bench.call("companion::set-policy", json!({ "rules": [{ "action": "deny", "pattern": "*.sql" }] }));
    bench.call("episodes::delete", json!({ "root": "/elsewhere" }));
    bench.define_script("interrupted", "exec sleep 600");
    bench.launch("interrupted", json!({}));
    json!({
        "at": jiff::Timestamp::now(), "agent": agent.id, "command": command, "destroyer": destroyer, "undo_id": undo_id, "stale_write": item["change_id"], "worktree": worktree,
        "schedule_id": schedule_id, "token": bench.person(&["read"], Some(&bench.root)).token, "companion_token": editor.intake.token,
    })
}

/// So that a later release has to know them all. Nothing is to expire, however much later that is.
fn name_every_setting(bench: &Bench) {
    let mut settings = bench.call("daemon::status", json!({}))["settings"].take();
    for days in ["journal_days", "worktree_days", "kept_days"] {
        settings[days] = json!(365_000);
    }
    bench.configure(
        &(String::from_iter(fields(&settings).map(|(key, value)| format!("{key} = {value}\n"))) + TABLES),
    );
    until("the settings", || (bench.call("daemon::status", json!({}))["settings"] == settings).then_some(()));
}

pub(crate) fn questions(owner: &Caller) -> Vec<(&'static str, Value)> {
    let lists = "editor::workspace::get editor::changes journal::log journal::timeline runs::list trust::list schedules::list \
        executors::list companion::policy";
    let mut all = Vec::from_iter(lists.split_whitespace().map(|id| (id, json!({}))));
    all.push(("attention::list", json!({ "all": true })));
    all.extend(
        ["src/f", "src/woven", "crlf", "stale", "renamed"]
            .map(|path| ("journal::blame", json!({ "path": path }))),
    );
    for (kind, name) in [("agent", "agent"), ("skill", "style"), ("playbook", "check")] {
        all.push(("definitions::versions", json!({ "kind": kind, "name": name })));
        all.push(("definitions::get", json!({ "kind": kind, "name": name, "version": 1 })));
    }
    for (list, field, id, about_each) in [
        ("runs::list", "runs", "run_id", &["runs::messages", "journal::diff"][..]),
        ("attention::list", "items", "item_id", &["attention::history"]),
        ("schedules::list", "schedules", "schedule_id", &["schedules::history"]),
    ] {
        for one in items(&owner.call(list, json!({}))[field]) {
            all.extend(about_each.iter().map(|operation| (*operation, json!({ id: one["id"] }))));
        }
    }
    all
}
