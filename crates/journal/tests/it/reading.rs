//! Reading the journal: blame, the log, the timeline, net diffs and runs. And forgetting.

use serde_json::json;
use sidebench_testkit::{Bench, Calls, Scratch, each, pick};

#[test]
fn lines_regain_their_authors_after_a_stash_and_a_checkout() {
    let bench = Bench::repository(r"printf 'a\nb\nc\n' > f");
    let run = bench.run("run", |run| {
        run.replace("f", "a", "A");
        run.save("new", "x\n");
    });
    bench.replace("f", "b", "B");
    for command in [
        "git stash -qu",
        "git stash pop -q",
        "git checkout -qb side; git add -A; git commit -qm side; git checkout -q main",
        "git checkout -q side",
    ] {
        bench.sh(command);
        bench.changes();
    }
    assert_eq!([bench.blame("f"), bench.blame("new")], ["run owner .", "run"]);
    assert_eq!(bench.undo(&run)["complete"], true);
    assert_eq!(bench.sh("cat *"), "a\nB\nc\n");
}

#[test]
fn a_net_diff_holds_nobody_elses_change() {
    let bench = Bench::new("seq 9 > f");
    let run = bench.run("run", |run| {
        run.replace("f", "1", "draft");
        bench.replace("f", "2", "mine");
        run.replace("f", "draft", "final");
        run.save("scratch", "x\n");
        run.call("editor::delete", json!({ "path": "scratch" }));
    });
    let diff = bench.call("journal::diff", json!({ "run_id": run }));
    assert_eq!(
        each(&diff["files"], "patch"),
        json!(["--- a/f\n+++ b/f\n@@ -1,4 +1,4 @@\n-1\n+final\n mine\n 3\n 4\n"])
    );
    assert_eq!(
        pick(&diff["files"][0]["hunks"][0], "new_start removed_text added_text state"),
        json!([1, "1\n", "final\n", "applied"])
    );
    assert_eq!(diff["files"][0].get("texts"), None);
    let rest = "mine\n3\n4\n5\n6\n7\n8\n9\n";
    assert_eq!(
        bench.call("journal::diff", json!({ "run_id": run, "texts": true }))["files"][0]["texts"],
        json!({ "before": format!("1\n{rest}"), "after": format!("final\n{rest}") })
    );
}

#[test]
fn forgetting_erases_content_under_every_name_and_spares_other_files() {
    let bench = Bench::new("echo 'token hunter1' > f; echo spared > g");
    bench.run("run", |run| run.replace("f", "hunter1", "hunter2"));
    bench.replace("g", "spared", "still spared");
    bench.call("editor::move", json!({ "from": "f", "to": "moved" }));
    let traces = || bench.sh("grep -rl hunter ../home || true");
    assert_ne!(traces(), "");
    assert_eq!(bench.call("journal::forget", json!({ "path": "moved" }))["forgotten"], 2);
    assert_eq!(traces(), "");
    bench.refused("not_stored", "journal::show", json!({ "change_id": 1 }));
    assert_eq!((bench.blame("moved"), bench.blame("g")), (".".into(), "owner".into()));
    bench.undo(&bench.run("later", |run| run.replace("moved", "token", "word")));
    assert_eq!(bench.text("moved"), "token hunter2\n");
}

#[test]
fn forgetting_a_folder_follows_its_files_through_its_moves() {
    let bench = Bench::new("");
    bench.save("d/f", "hunter1\n");
    bench.call("editor::move", json!({ "from": "d", "to": "e" }));
    bench.call("journal::forget", json!({ "path": "e" }));
    assert_eq!(bench.sh("grep -rl hunter ../home || true"), "");
}

#[test]
fn one_files_diff_reads_no_other_files_changes() {
    let bench = Bench::new("echo a > a; echo b > b");
    let run = bench.exec("echo more >> a; echo more >> b");
    bench.call("editor::move", json!({ "from": "a", "to": "moved" }));
    bench.attention();
    let database = rusqlite::Connection::open(bench.home.join("sidebench.db")).unwrap();
    database.execute("UPDATE changes SET kind = 'unreadable' WHERE path = 'b'", []).unwrap();

    bench.refused("internal", "journal::diff", json!({ "run_id": run }));
    let diff = bench.call("journal::diff", json!({ "run_id": run, "paths": ["moved"] }));
    assert_eq!(each(&diff["files"], "path"), json!(["moved"]));
}
