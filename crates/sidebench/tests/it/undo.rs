//! Undo, redo and restore, for each kind of change.

use serde_json::json;
use sidebench_testkit::{Calls, Scratch, outcomes, until};

use crate::bench::{Bench, Caller};

impl Bench {
    /// Attaches a run, lets it work, and detaches it. Gives its id.
    pub(crate) fn run(&self, name: &str, work: impl FnOnce(&Caller)) -> String {
        let run = self.attach(name);
        work(&run);
        self.call("runs::detach", json!({ "run_id": run.id }));
        run.id
    }
}

#[test]
fn a_run_undoes_its_own_changes_and_nobody_elses() {
    let bench = Bench::new("printf 'a\\nb\\nc\\n' > f");
    let [run, other] = ["run", "other"].map(|name| bench.attach(name));
    other.replace("f", "c", "C");
    let others_change = bench.newest_change()["id"].clone();
    run.replace("f", "a", "A");
    let undone = bench.undo(&bench.exec("echo x > g"));
    for request in [
        json!({ "run_id": other.id }),
        json!({ "more_runs": [{ "run_id": other.id }] }),
        json!({ "change_ids": [others_change] }),
        json!({ "undo_id": undone["undo_id"] }),
        json!({ "force": true }),
        json!({ "include_inferred": true }),
    ] {
        run.refused("403 forbidden", "journal::undo", request);
    }
    assert_eq!(run.tool("journal_undo", json!({}))["complete"], true);
    assert_eq!(bench.text("f"), "a\nb\nC\n");
    run.replace("f", "b", "again");
    assert!(
        run.tool("journal_diff", json!({}))["files"][0]["patch"]
            .as_str()
            .unwrap()
            .ends_with(" a\n-b\n+again\n C\n")
    );
}

#[test]
fn a_live_run_is_undone_only_with_cancel() {
    let bench = Bench::new("");
    let run = bench.attach("run");
    run.save("f", "x");
    bench.refused("409 run_active", "journal::undo", json!({ "run_id": run.id }));
    bench.call("journal::undo", json!({ "run_id": run.id, "dry_run": true, "cancel": true }));
    run.read("f");
    bench.call("journal::undo", json!({ "run_id": run.id, "cancel": true }));
    assert_eq!(
        (&bench.call("runs::get", json!({ "run_id": run.id }))["status"], bench.sh("ls")),
        (&json!("cancelled"), String::new())
    );
}

#[test]
fn a_kill_at_any_moment_of_a_large_undo_never_leaves_it_half_done() {
    let mut bench = Bench::new(
        "for n in $(seq 30); do echo edit $n > e$n; echo move $n > m$n; echo delete $n > d$n; done",
    );
    let listing = |bench: &Bench| bench.sh("ls -A | sort | xargs grep .");
    let before = listing(&bench);
    let run = bench
        .exec("for n in $(seq 30); do echo more >> e$n; mv m$n moved$n; rm d$n; echo new $n > n$n; done");
    let after = listing(&bench);
    let mut request = json!({ "run_id": run, "include_inferred": true });
    let mut cut_off = 0;
    for round in 0..10 {
        let owner = bench.clone();
        let body = request.to_string();
        let mut events = bench.stream("type=editor::changed");
        let undo = std::thread::spawn(move || owner.try_post("/api/v1/journal/undo", &[], body.as_bytes()));
        // Somewhere within a step, after more steps in each round.
        let undo_id = events.nth(round * 11).unwrap().data["undo_id"].clone();
        std::thread::sleep(std::time::Duration::from_micros(round as u64 * 170));
        bench.kill();
        cut_off += usize::from(undo.join().unwrap().is_err());
        bench.start();
        assert_eq!(listing(&bench), *[&before, &after][round % 2], "round {round}");
        until("the log", || (bench.newest_change()["undo_id"] == undo_id).then_some(()));
        request = json!({ "undo_id": undo_id });
    }
    assert!(cut_off > 0);
}

#[test]
fn what_an_earlier_release_recorded_in_another_systems_data_is_never_undone() {
    let mut bench = Bench::new("echo old > f");
    let run = bench.exec("echo new > f; echo new > store");
    bench.stop();
    bench.sh("mkdir .hg; mv store .hg");
    let database = rusqlite::Connection::open(bench.home.join("sidebench.db")).unwrap();
    database.execute_batch("UPDATE changes SET path = '.hg/store' WHERE path = 'store'; DELETE FROM files WHERE path = 'store'").unwrap();
    bench.start();
    assert_eq!(
        (outcomes(&bench.undo(&run)), bench.text(".hg/store")),
        (json!([["f", "reverted", []]]), "new\n".into())
    );
}

#[test]
fn a_redo_is_listed_as_one() {
    let bench = Bench::new("");
    let mut undone = bench.undo(&bench.exec("echo x > f"));
    for is_redo in [true, false, true] {
        undone = bench.call("journal::undo", json!({ "undo_id": undone["undo_id"] }));
        let group = bench.call("journal::timeline", json!({}))["groups"][0].take();
        assert_eq!([&bench.newest_change(), &group].map(|it| it["is_redo"] == true), [is_redo; 2]);
    }
}
