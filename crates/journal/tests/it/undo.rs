//! Undo, redo and restore, for each kind of change.

use serde_json::json;
use sidebench_testkit::{Bench, Caller, Calls, Scratch, each, outcomes, pick};

#[test]
fn undoing_one_run_keeps_the_next() {
    let bench = Bench::new(r"printf 'a\nb\nc\n' > f");
    let first = bench.run("one", |run| run.replace("f", "a", "A"));
    bench.run("two", |run| run.replace("f", "c", "C"));
    assert_eq!((&bench.undo(&first)["complete"], bench.text("f")), (&json!(true), "a\nb\nC\n".into()));
    assert_eq!(pick(&bench.undo(&first), "complete undo_id"), json!([true, null]));
}

#[test]
fn undoing_an_append_keeps_a_change_to_the_line_above() {
    let bench = Bench::new("echo original > f");
    let run = bench.run("run", |run| run.replace("f", "original\n", "original\nrobot\n"));
    bench.replace("f", "original", "changed");
    bench.undo(&run);
    assert_eq!(bench.text("f"), "changed\n");
}

#[test]
fn a_created_file_with_someone_elses_line_stays() {
    let bench = Bench::new("");
    let run = bench.run("run", |run| drop(run.save("f", "x\n")));
    bench.write("f", "x\nmine\n");
    bench.undo(&run);
    assert_eq!(bench.text("f"), "mine\n");
}

#[test]
fn every_kind_of_change_is_undone_and_redone_exactly() {
    let setup = r"echo a > f; echo g > g; chmod 750 g; printf '\0\1' > binary; printf '\377\376h\0' > utf16; printf 'no end' > tail
        mkdir d was-empty; echo moved > d/one; echo two > d/two; echo s > script; ln -s f link; touch empty; echo r > becomes-link; echo l > locked";
    let script = r"sed -i s/a/b/ f; rm g empty; printf x >> binary; printf 'i\0' >> utf16; printf '\nmore\n' >> tail; mv d e; chmod +x script
        ln -sfn tail link; ln -sf f becomes-link; mkdir -p new/deep; echo n > new/deep/f; touch was-empty/f; echo more >> locked; chmod 444 locked";
    for bench in [Bench::new(setup), Bench::repository(setup)] {
        let before = bench.picture();
        let run = bench.exec(script);
        let after = bench.picture();
        assert_eq!(
            bench.call("journal::undo", json!({ "run_id": run, "include_inferred": true, "dry_run": true }))
                ["undo_id"],
            json!(null)
        );
        assert_eq!(bench.picture(), after);
        let undone = bench.undo(&run);
        assert_eq!((&undone["complete"], bench.picture()), (&json!(true), before.clone()), "{undone}");
        let redone = bench.call("journal::undo", json!({ "undo_id": undone["undo_id"] }));
        assert_eq!((&redone["complete"], bench.picture()), (&json!(true), after), "{redone}");
        bench.undo(&run);
        assert_eq!(bench.picture(), before);
    }
}

#[test]
fn missing_content_is_unavailable_and_the_file_untouched() {
    let bench = Bench::new("echo a > f; echo A=1 > .env; seq 100 > big");
    bench.configure("max_file_bytes = 100\nkept_max_bytes = 1");
    let run = bench.exec("echo b > f; echo A=2 > .env; echo new > new.pem; seq 200 > huge");
    bench.call("journal::forget", json!({ "path": "f" }));
    let before = bench.picture();
    let undone =
        bench.call("journal::undo", json!({ "run_id": run, "include_inferred": true, "force": true }));
    assert_eq!(
        outcomes(&undone),
        json!([".env", "f", "huge", "new.pem"].map(|path| json!([path, "unavailable", ["not_stored"]])))
    );
    assert_eq!(bench.picture(), before);
}

#[test]
fn an_undo_is_whole_unless_the_rest_or_force_is_chosen() {
    let bench = Bench::new(r"printf 'a\nb\nc\n' > f; printf '\0' > binary");
    let run = bench.exec(r"printf 'A\nb\nC\n' > f; printf '\0run' > binary");
    bench.replace("f", "C", "mine");
    bench.write("binary", "\0mine");
    let held = bench.undo(&run);
    let possible = json!([["binary", "kept", ["changed_since"]], ["f", "partial", ["changed_since"]]]);
    assert_eq!(
        (pick(&held, "complete held_back undo_id"), outcomes(&held)),
        (json!([false, true, null]), possible.clone())
    );
    assert_eq!(bench.text("f"), "A\nb\nmine\n");
    let first = bench.call("journal::diff", json!({ "run_id": run }))["files"][1]["hunks"][0]["id"].clone();
    let narrowed =
        bench.call("journal::undo", json!({ "run_id": run, "hunk_ids": [first], "dry_run": true }));
    assert_eq!(pick(&narrowed, "complete held_back"), json!([true, false]));
    assert_eq!(outcomes(&bench.undo_the_rest(&run)), possible);
    assert_eq!(bench.text("f"), "a\nb\nmine\n");
    bench.call("journal::undo", json!({ "run_id": run, "include_inferred": true, "force": true }));
    assert_eq!([bench.text("f"), bench.text("binary")], ["a\nb\nc\n", "\0"]);
}

#[test]
fn one_hunk_one_path_or_one_change_can_be_undone_alone() {
    let bench = Bench::new(r"printf 'a\nb\nc\n' | tee f > g");
    let run = bench.run("run", |run| {
        run.replace("f", "a\nb", "A\nB");
        run.replace("g", "a", "A");
        run.replace("f", "c", "C");
    });
    let last = bench.newest_change()["id"].clone();
    let hunks = || bench.call("journal::diff", json!({ "run_id": run }))["files"][0]["hunks"].clone();
    bench.refused(
        "not_found",
        "journal::undo",
        json!({ "run_id": run, "hunk_ids": [hunks()[1]["id"], "9.9"] }),
    );
    assert_eq!(
        outcomes(&bench.call("journal::undo", json!({ "run_id": run, "hunk_ids": [hunks()[1]["id"]] }))),
        json!([["f", "reverted", []]])
    );
    assert_eq!(
        (bench.text("f"), each(&hunks(), "state")),
        ("A\nb\nC\n".into(), json!(["applied", "undone", "applied"]))
    );
    bench.call("journal::undo", json!({ "change_ids": [last] }));
    bench
        .call("journal::undo", json!({ "run_id": run, "invocation_id": format!("{run}.1"), "paths": ["g"] }));
    assert_eq!([bench.text("f"), bench.text("g")], ["A\nb\nc\n", "a\nb\nc\n"]);
    for unclear in [json!({}), json!({ "change_ids": [] }), json!({ "run_id": run, "change_ids": [last] })] {
        bench.refused("invalid_request", "journal::undo", unclear);
    }
}

#[test]
fn undo_follows_moves_and_never_replaces_what_has_taken_a_name() {
    let bench = Bench::new("for f in edited moved deleted swapped; do echo $f > $f; done");
    let mv = |caller: &Caller, from: &str, to: &str| {
        drop(caller.call("editor::move", json!({ "from": from, "to": to })))
    };
    let run = bench.run("run", |run| {
        run.replace("edited", "edited", "changed");
        mv(run, "moved", "elsewhere");
        run.call("editor::delete", json!({ "path": "deleted" }));
        mv(run, "swapped", "old");
        run.save("swapped", "new\n");
    });
    mv(&bench, "edited", "renamed");
    bench.save("moved", "mine\n");
    bench.save("deleted", "mine\n");
    assert_eq!(bench.undo_the_rest(&run)["complete"], false);
    assert_eq!(
        bench.sh("grep . *"),
        "deleted:mine\nelsewhere:moved\nmoved:mine\nrenamed:edited\nswapped:swapped\n"
    );
}

#[test]
fn a_file_that_someone_deleted_is_not_brought_back() {
    let bench = Bench::new(r"printf 'a\nb\n' > f");
    let run = bench.run("run", |run| run.replace("f", "a\n", ""));
    bench.sh("rm f");
    assert_eq!(outcomes(&bench.undo(&run)), json!([["f", "kept", ["changed_since"]]]));
    assert_eq!(bench.sh("ls"), "");
}

#[test]
fn restore_puts_back_dropped_lines_and_keeps_the_rest() {
    let bench = Bench::new(r"printf 'a\nb\nc\nd\ne\n' > f");
    bench.save("f", "m1\nm2\nb\nc\ne\n");
    bench.write("f", "a\nB\nc\nd\ne\n");
    let stale = bench.newest_change()["id"].clone();
    bench.replace("f", "e\n", "e\nlater\n");
    let restored = bench.call("journal::restore", json!({ "change_id": stale }));
    assert_eq!(
        (bench.text("f"), bench.blame("f")),
        ("m1\nm2\nB\nc\ne\nlater\n".into(), "owner owner outside . . owner".into())
    );
    bench.call("journal::undo", json!({ "undo_id": restored["undo_id"] }));
    assert_eq!(bench.text("f"), "a\nB\nc\nd\ne\nlater\n");
    bench.write("f", "a\nB\nc\nd\ne\nlater\nfresh\n");
    assert_eq!(
        bench.call("journal::restore", json!({ "change_id": bench.newest_change()["id"] }))["files"],
        json!([])
    );
}

#[test]
fn tidying_folders_never_removes_a_file() {
    let bench = Bench::new("echo a > f; echo a > g");
    let run = bench.exec("mkdir .env; echo x > .env/config; echo run >> f; rm g; mkdir g; echo x > g/x");
    bench.sh("rm -r .env; echo KEY=1 > .env");
    bench.undo_the_rest(&run);
    bench.undo_the_rest(&run);
    assert_eq!(bench.sh("cat .env f g"), "KEY=1\na\na\n");
}

#[test]
fn the_old_file_that_a_run_keeps_as_a_backup_is_the_runs_to_remove() {
    let bench = Bench::new("echo a > f; echo b > g; echo b > g.mine; echo g.mine > .gitignore; sleep 0.1");
    let script = "sed -i.bak s/a/A/ f; ln g g.orig; echo B > new; mv new g; : > .gitignore";
    bench.undo(&bench.exec(script));
    assert_eq!(bench.sh("ls; cat f g"), "f\ng\ng.mine\na\nb\n");
}

#[test]
fn a_file_that_was_ignored_until_the_run_is_not_the_runs_to_remove() {
    let bench = Bench::repository(
        r"printf 'data\n*.db\n' > .gitignore; mkdir data; echo precious | tee x.db > data/x; sleep 0.1",
    );
    let undone = bench.undo(&bench.exec("mv data data_old; echo more >> x.db; echo data > .gitignore"));
    assert_eq!(
        (&undone["complete"], bench.sh("cat data_old/x x.db")),
        (&json!(false), "precious\nprecious\nmore\n".into())
    );
}

#[test]
fn a_line_that_is_written_again_is_its_new_writers() {
    let bench = Bench::new("echo a > f");
    let first = bench.exec("echo new >> f");
    bench.replace("f", "new\n", "");
    bench.exec("echo new >> f");
    assert_eq!((&bench.undo(&first)["complete"], bench.text("f")), (&json!(false), "a\nnew\n".into()));
    let second = bench.exec("echo again >> f");
    bench.undo(&second);
    bench.replace("f", "new\n", "new\nagain\n");
    bench.undo(&second);
    assert_eq!(bench.blame("f"), ". sh owner");
}

#[test]
fn restore_keeps_both_of_two_appends_and_looks_past_the_writers_own_write() {
    let bench = Bench::new(r"printf 'a\nb\n' | tee f > g");
    let restore = || {
        bench.call("journal::restore", json!({ "change_id": bench.newest_change()["id"] }))["complete"]
            == true
    };
    bench.save("f", "a\nb\nmine\n");
    bench.write("f", "a\nb\none\ntwo\n");
    assert_eq!((restore(), bench.text("f")), (true, "a\nb\nmine\none\ntwo\n".into()));
    bench.save("g", "a\nmine\nb\n");
    bench.run("run", |run| {
        run.replace("g", "b\n", "b\nx\n");
        run.save("g", "a\nb\nx\ny\n");
    });
    assert_eq!((restore(), bench.text("g")), (true, "a\nmine\nb\nx\ny\n".into()));
}

#[test]
fn a_file_that_a_folder_replaced_comes_back_unless_something_stays_in_the_folder() {
    for (person, complete, listing) in [("true", true, "f\n"), ("echo mine > f/mine", false, "f/mine\n")] {
        let bench = Bench::new("echo one > f");
        let agent = bench.attach("a");
        agent.call("editor::delete", json!({ "path": "f" }));
        agent.save("f/deep/g", "new\n");
        bench.detach(&agent);
        bench.sh(person);
        assert_eq!(bench.call("journal::undo", json!({ "run_id": agent.id }))["complete"], complete);
        assert_eq!(bench.sh("find * -type f"), listing);
    }
}

#[test]
fn the_data_of_any_version_control_system_is_not_recorded_undone_written_or_searched() {
    let folders = ".hg .jj .svn .sl .bzr sub/.pijul";
    let bench =
        Bench::new(&format!("echo old > f; for d in {folders}; do mkdir -p $d; echo old > $d/store; done"));
    let run =
        bench.exec(&format!("echo new > f; for d in {folders}; do echo new | tee $d/store > $d/more; done"));
    assert_eq!(bench.changes(), ["modified f by sh"]);
    assert_eq!(
        each(&bench.call("editor::search", json!({ "pattern": "new" }))["files"], "path"),
        json!(["f"])
    );
    assert_eq!(outcomes(&bench.undo(&run)), json!([["f", "reverted", []]]));
    assert_eq!(bench.sh("cat .hg/* sub/.pijul/*"), "new\n".repeat(4));
    bench.refused("forbidden", "editor::save", json!({ "path": ".JJ/store", "content": "" }));
}
