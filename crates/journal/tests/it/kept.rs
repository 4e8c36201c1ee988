//! The rules for kept files: what raises an item, what an undo leaves alone, and where a secret may go.

use std::process::{Command, Stdio};

use rusqlite::Connection;
use serde_json::{Value, json};
use sidebench_testkit::{Bench, Calls, Scratch, each, outcomes, pick};

const IGNORING: &str = r"printf '.env\n*.db*\ndata/\nnode_modules/\n' > .gitignore";

fn ignoring(setup: &str) -> Bench {
    Bench::repository(&format!("{IGNORING}; {setup}"))
}

fn destroyed(bench: &Bench) -> Vec<Value> {
    let mut items = bench.attention().as_array().unwrap().clone();
    items.retain(|item| item["kind"] == "destroyed");
    items
}

fn forced(bench: &Bench, run_id: &str) -> Value {
    bench.call("journal::undo", json!({ "run_id": run_id, "force": true }))
}

#[test]
fn the_item_lists_what_exists_nowhere_else_and_brings_back_only_that() {
    let bench = ignoring("echo a | tee committed edited > app; echo S > .env; echo rows > dev.db");
    bench.sh("echo mine >> edited; echo notes > notes; echo staged > staged; git add staged");
    let run_id = bench
        .exec("echo x >> committed; echo b > app; echo T > .env; rm committed edited notes staged dev.db");
    let [item] = &destroyed(&bench)[..] else { panic!("there is not one item") };
    // What the run added to `committed` was never recorded, and git has the rest.
    assert_eq!(pick(item, "paths run_id"), json!([[".env", "dev.db", "edited", "notes"], run_id]));

    let restored = bench.call("journal::restore", json!({ "change_id": item["change_id"] }));
    assert_eq!(bench.sh("ls; cat .env app"), "app\ndev.db\nedited\nnotes\nS\nb\n");
    assert_eq!(destroyed(&bench).len(), 0);
    bench.call("journal::undo", json!({ "undo_id": restored["undo_id"] }));
    assert_eq!(destroyed(&bench)[0]["paths"], item["paths"]);
}

#[test]
fn what_a_run_made_read_stashed_or_appended_to_raises_no_item() {
    let bench = ignoring("echo S > .env; echo a > app");
    bench.sh("echo notes | tee read > stashed");
    bench.run("agent", |run| {
        run.read("read");
        run.save("made", "new\n");
        for path in ["read", "made"] {
            run.call("editor::delete", json!({ "path": path }));
        }
    });
    bench.exec("echo MORE=1 >> .env; git stash -qu");
    assert_eq!(destroyed(&bench), [] as [Value; 0]);
}

#[test]
fn a_secret_is_in_one_private_file_and_goes_back_only_to_a_secret_path() {
    let bench = Bench::new("echo hunter2 > .env; chmod 644 .env");
    let run_id = bench.run("agent", |run| run.replace(".env", "hunter2", "changeme"));
    let overwrite = bench.newest_change();
    assert_eq!(pick(&overwrite, "patch omitted kept"), json!(["", "secret", { "size": 8, "state": "kept" }]));
    bench.sh("mv .env notes");
    let moved = bench.call("journal::undo", json!({ "run_id": run_id, "force": true }));
    assert_eq!((&moved["complete"], bench.text("notes")), (&json!(false), "changeme\n".into()));
    bench.refused(
        "not_stored",
        "journal::read_at",
        json!({ "path": "notes", "before_change_id": overwrite["id"] }),
    );

    let answers = [
        bench.call("journal::diff", json!({ "since_change_id": overwrite["id"], "texts": true })),
        bench.call("journal::rewind", json!({ "before_change_id": overwrite["id"] })),
        json!(bench.history()),
    ];
    assert_eq!(bench.sh("ls -A; stat -c %a .env; cat .env"), ".env\n644\nhunter2\n");
    assert!(!json!(answers).to_string().contains("hunter2"));
    let holders = || bench.sh_in(&bench.home, "grep -rl hunter2 . | xargs -r stat -c '%a %h'");
    assert_eq!(holders(), "600 1\n");
    bench.call("journal::forget", json!({ "path": ".env" }));
    assert_eq!(holders(), "");
}

#[test]
fn a_kept_file_that_was_written_since_or_is_open_stays() {
    let bench = ignoring("echo first > dev.db; echo a > app");
    let run_id = bench.exec("echo run > dev.db; echo b > app");
    bench.sh("echo later > dev.db");
    assert_eq!(pick(&bench.undo(&run_id), "held_back files/1/reasons"), json!([true, ["changed_since"]]));

    let file = std::fs::File::open(bench.root.join("dev.db")).unwrap();
    let mut reader = reader_of(file.into());
    assert_eq!(outcomes(&forced(&bench, &run_id))[1], json!(["dev.db", "kept", ["in_use"]]));
    reader.kill().and_then(|()| reader.wait()).unwrap();

    let undone = forced(&bench, &run_id);
    assert_eq!(bench.text("dev.db"), "first\n");
    bench.call("journal::undo", json!({ "undo_id": undone["undo_id"] }));
    assert_eq!(bench.text("dev.db"), "later\n");
}

#[expect(clippy::disallowed_methods, reason = "a test's own process")]
fn reader_of(file: Stdio) -> std::process::Child {
    Command::new("sleep").arg("60").stdin(file).spawn().unwrap()
}

/// Puts a database with these rows in `folder`. The last is only in its log, as after a crash.
fn crashed_database(bench: &Bench, folder: &str, rows: &[u8]) {
    let file = bench.scratch.join("live.db");
    let database = Connection::open(&file).unwrap();
    database.execute_batch("PRAGMA journal_mode = WAL; DROP TABLE IF EXISTS t; CREATE TABLE t (n)").unwrap();
    for row in rows {
        database
            .execute_batch(&format!("PRAGMA wal_checkpoint(TRUNCATE); INSERT INTO t VALUES ({row})"))
            .unwrap();
    }
    bench.sh(&format!(
        "mkdir -p {folder}; for end in '' -wal -shm; do cp ../live.db$end {folder}/dev.db$end; done"
    ));
}

fn rows_of(bench: &Bench) -> String {
    bench.sh("rm -rf ../look; mkdir ../look; cp dev.db* ../look");
    let database = Connection::open(bench.scratch.join("look/dev.db")).unwrap();
    database.query_row("SELECT group_concat(n) FROM t", [], |row| row.get(0)).unwrap()
}

#[test]
fn a_database_comes_back_with_its_log_or_not_at_all() {
    let bench = ignoring("");
    crashed_database(&bench, "../other", &[7, 8, 9]);
    crashed_database(&bench, ".", &[1, 2]);
    assert_eq!(bench.undo(&bench.exec("rm dev.db*"))["complete"], true);
    assert_eq!(rows_of(&bench), "1,2");

    // The log that the run leaves behind must not be replayed into the earlier database.
    bench.sh("rm dev.db-*");
    assert_eq!(bench.undo(&bench.exec("cp ../other/* ."))["complete"], true);
    assert_eq!((bench.sh("ls"), rows_of(&bench)), ("dev.db\n".into(), "1".into()));

    let run_id = bench.exec("cp ../other/dev.db .");
    bench.sh("sleep 0.02; cp ../other/dev.db-wal .");
    assert_eq!(outcomes(&bench.undo_the_rest(&run_id)), json!([["dev.db", "kept", ["changed_since"]]]));
    assert_eq!(rows_of(&bench), "7,8,9");
    assert_eq!(forced(&bench, &run_id)["complete"], true);
    assert_eq!((bench.sh("ls"), rows_of(&bench)), ("dev.db\n".into(), "1".into()));
}

#[test]
fn a_database_whose_log_alone_was_written_to_comes_back_after_a_checkpoint() {
    let bench = ignoring("");
    crashed_database(&bench, ".", &[1, 2]);
    let run_id = bench.exec("head -c 5000 /dev/zero | dd of=dev.db-wal conv=notrunc status=none; sleep 0.01");
    bench.sh("echo checkpoint >> dev.db; rm dev.db-*");
    assert_eq!(forced(&bench, &run_id)["complete"], true);
    assert_eq!(rows_of(&bench), "1,2");
}

#[test]
fn a_later_edit_in_the_middle_of_a_huge_file_is_noticed() {
    let bench = Bench::new("truncate -s 130M image");
    let write_at =
        |offset: u32| format!("echo {offset} | dd of=image bs=1M seek={offset} conv=notrunc status=none");
    let run_id = bench.exec(&write_at(50));
    bench.sh(&format!("sleep 0.02; {}", write_at(60)));
    assert_eq!(outcomes(&bench.undo(&run_id)), json!([["image", "kept", ["changed_since"]]]));
    assert_eq!(forced(&bench, &run_id)["complete"], true);
    bench.sh("cmp -n 130M image /dev/zero");
}

#[test]
fn a_folder_that_the_person_deletes_comes_back_whole() {
    let bench = ignoring(
        "mkdir -p d/data d/empty d/node_modules/m; echo S > d/.env; echo a > d/app; for n in $(seq 250); do echo $n > d/data/$n; done",
    );
    let before = bench.picture().replace("./d/node_modules\n./d/node_modules/m\n", "");
    let preview = bench.call("editor::delete", json!({ "path": "d", "recursive": true, "dry_run": true }));
    assert_eq!(
        pick(&preview, "deleted not_kept"),
        json!([false, [{ "path": "d/node_modules", "state": null }]])
    );

    bench.call("editor::delete", json!({ "path": "d", "recursive": true }));
    let undone = bench.call("journal::undo", json!({ "change_ids": each(&json!(bench.history()), "id") }));
    assert_eq!((&undone["complete"], bench.picture()), (&json!(true), before));
}

#[test]
fn the_largest_kept_files_make_room_and_that_is_announced() {
    let bench = ignoring("echo S > .env; head -c 600 /dev/zero > one.db");
    bench.configure("kept_max_bytes = 1000");
    let first = bench.exec("rm .env one.db");
    bench.sh("head -c 600 /dev/zero > two.db");
    let second = bench.exec("rm two.db");
    assert_eq!(
        outcomes(&bench.undo(&first)),
        json!([[".env", "reverted", []], ["one.db", "unavailable", ["not_stored"]]])
    );
    assert_eq!(bench.undo(&second)["complete"], true);
    let items = bench.attention();
    let trimmed = items.as_array().unwrap().iter().find(|item| item["kind"] == "history_trimmed").unwrap();
    assert_eq!(trimmed["paths"], json!(["one.db"]));
}
