//! A workspace whose folder is renamed, copied, replaced, or cannot be listed.

use serde_json::json;
use sidebench_testkit::{Calls, Scratch, pick, until};

use crate::bench::Bench;

#[test]
fn a_renamed_folder_keeps_its_history_and_its_worktrees_and_a_copy_has_none() {
    for is_down in [true, false] {
        let mut bench = Bench::repository("echo a > f");
        let run = bench.exec("echo b >> f");
        let waiting = bench.run_on("worktree", "echo new > g").run(json!({}));
        if is_down {
            bench.stop();
        }
        bench.sh("cd ..; cp -a ws copy; mv ws renamed; mkdir ws");
        if !is_down {
            bench.call("journal::log", json!({}));
        }
        bench.root.set_file_name("renamed");
        if is_down {
            bench.start();
        }
        bench.call("editor::workspace::open", json!({ "root": bench.scratch.join("copy") }));
        assert_eq!(bench.changes(), [""; 0]);
        bench.call("editor::workspace::open", json!({ "root": bench.root }));
        bench.undo(&run);
        bench.call("runs::apply", waiting.clone());
        assert_eq!(bench.sh("cat f g"), "a\nnew\n");
        assert_eq!(bench.call("runs::discard", waiting)["warnings"], json!([]));
        assert_eq!(bench.sh("git worktree list").lines().count(), 1);
    }
}

#[test]
fn watching_resumes_by_itself_and_is_never_claimed_meanwhile() {
    for (away, back) in [
        ("mv p/ws p/away", "mv p/away p/ws"),
        ("mv p q", "mv q p"),
        ("mv p q", "cp -a q p"),
        ("cp -a p/ws saved; rm -rf p/ws", "git clone -q saved p/ws"),
    ] {
        let mut bench = Bench::prepare(
            "mkdir -p ../p/ws/d; cd ../p/ws; git init -q; echo a > d/f; git add -A; git commit -qm 1",
        );
        bench.root = bench.scratch.join("p/ws");
        bench.start();
        let mut changes = bench.stream("type=editor::changed");
        let status = || pick(&bench.call("daemon::status", json!({}))["workspaces"][0], "watcher");
        bench.sh_in(&bench.scratch, away);
        assert_eq!(status(), json!(["waiting"]), "{away}");
        bench.sh_in(&bench.scratch, &format!("{back}; echo b >> p/ws/d/f"));
        assert!(changes.any(|event| event.data["path"] == "d/f"), "{back}");
        assert_eq!(status(), json!(["watching"]), "{back}");
        let run = bench.exec("echo c >> d/f");
        assert_eq!(bench.details(&run)["attribution"], "traced");
        assert_eq!(bench.blame("d/f"), ". outside sh");
    }
}

/// Root can read any folder, so the daemon runs as another user of a namespace.
#[test]
fn in_a_namespace_a_folder_that_cannot_be_read_is_an_error_and_not_empty() {
    let mut bench = Bench::prepare("mkdir d; echo a > d/f");
    bench.wrapper = "unshare --user --map-user 1000 --map-group 1000".split(' ').map(Into::into).collect();
    bench.start();
    let status = || pick(&bench.call("daemon::status", json!({}))["workspaces"][0], "watcher error");
    bench.sh("chmod 0 d");
    assert_eq!(bench.changes(), [""; 0]);
    assert!(status()[1].as_str().unwrap().contains("the folder d"), "{}", status());
    assert_ne!(bench.raw("editor::delete", &json!({ "path": "d", "recursive": true })).0, 200);
    bench.sh("chmod 755 d; chmod 0 .");
    assert_eq!(status()[0], "waiting");
    bench.sh_in(&bench.scratch, "chmod 755 ws; echo b >> ws/d/f");
    assert_eq!(bench.changes(), ["modified d/f by outside"]);
    until("the error to go", || (status() == json!(["watching", null])).then_some(()));
}
