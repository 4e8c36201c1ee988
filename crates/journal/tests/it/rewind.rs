//! Going back to a moment, and looking at it.

use serde_json::{Value, json};
use sidebench_store::Time;
use sidebench_testkit::{Bench, Calls, Dice, Scratch, each, pick};

/// A time after all that has been written so far, and before all that follows.
fn now(bench: &Bench) -> Time {
    bench.history();
    bench.sh("sleep 0.005");
    let now = bench.workspace.store().now();
    bench.sh("sleep 0.01");
    now
}

fn rewind(bench: &Bench, at: Time) -> Value {
    bench.call("journal::rewind", json!({ "at": at }))
}

#[test]
fn any_earlier_moment_gives_its_bytes_and_its_authors() {
    let names = ["a", "b", "d/c", "d/e"];
    for seed in 0..std::env::var("HISTORY_SEEDS").map_or(6, |count| count.parse().unwrap()) {
        let mut dice = Dice(seed + 1);
        let bench = Bench::repository("seq 1 5 > a; seq 11 15 > b; mkdir d; seq 21 25 > d/c; touch d/keep");
        let look = || {
            let present = names.iter().filter(|name| bench.root.join(name).exists());
            (bench.picture(), Vec::from_iter(present.map(|name| bench.blame(name))))
        };
        let mut moments = vec![(now(&bench), look())];
        for step in 0..8 {
            let [one, other] = [(); 2].map(|()| names[dice.below(names.len())]);
            let script = match dice.below(8) {
                0 => format!("rm -f {one}"),
                1 => format!("mv {one} {other} || true"),
                2 => format!("mv {one} t && mv {other} {one}; mv t {other} || true"),
                3 => format!("chmod +x {one} || true"),
                4 => format!("sed -i 2s/.*/edit{step}/ {one} || true"),
                _ => format!("echo line{step} >> {one}"),
            };
            let script = format!("set +e; ({script}) 2> /dev/null; true");
            drop(if dice.below(2) == 0 { bench.exec(&script) } else { bench.sh(&script) });
            moments.push((now(&bench), look()));
        }
        for _ in 0..4 {
            let before = look();
            let (at, expected) = &moments[dice.below(moments.len())];
            let done = rewind(&bench, *at);
            assert_eq!((&done["complete"], &look()), (&json!(true), expected), "seed {seed}: {done}");
            if !done["undo_id"].is_null() && dice.below(2) == 0 {
                let back = bench.call("journal::undo", json!({ "undo_id": done["undo_id"] }));
                assert_eq!((&back["complete"], look()), (&json!(true), before), "seed {seed}: {back}");
            }
        }
    }
}

#[test]
fn it_goes_back_over_a_switch_and_says_that_head_has_moved() {
    let bench = Bench::repository("echo a > f");
    bench.sh("git switch -qc other; echo b > f; git commit -qam b; git switch -q -");
    let at = now(&bench);
    assert_eq!(rewind(&bench, at)["warnings"], json!([]));
    bench.sh("git switch -q other; echo c > g; git add g");
    let done = rewind(&bench, at);
    assert!(done["warnings"][0].as_str().unwrap().contains("HEAD has moved"), "{done}");
    assert_eq!(bench.sh("git branch --show-current; git status --short; cat f"), "other\n M f\nAD g\na\n");
}

#[test]
fn paths_narrow_it_and_a_run_at_work_stops_it() {
    let bench = Bench::new("seq 9 > f; echo g > g");
    let at = now(&bench);
    bench.exec("mv f moved; echo more >> g");
    let run = bench.attach("busy");
    bench.refused("run_active", "journal::rewind", json!({ "at": at }));
    let preview = bench.call("journal::rewind", json!({ "at": at, "dry_run": true }));
    assert_eq!(each(&preview["files"], "path"), json!(["g", "moved"]));
    bench.detach(&run);
    bench.call("journal::rewind", json!({ "at": at, "paths": ["moved"] }));
    assert_eq!(bench.sh("ls; cat g"), "f\ng\ng\nmore\n");

    bench.refused("invalid_request", "journal::rewind", json!({}));
    bench.refused("invalid_request", "journal::rewind", json!({ "at": "2999-01-01T00:00:00Z" }));
    bench.refused("not_found", "journal::rewind", json!({ "before_change_id": 999 }));
}

#[test]
fn a_moment_is_read_compared_and_listed() {
    let bench = Bench::repository(r"echo old > f; seq 9 > g; printf '\0\377' > gone; echo same > same");
    bench.replace("f", "old", "then");
    let at = now(&bench);
    bench.exec("mv g h; rm gone; echo run >> f; echo new > new");
    bench.replace("f", "then", "now");

    let read =
        |path: &str| pick(&bench.call("journal::read_at", json!({ "path": path, "at": at })), "path content");
    assert_eq!([read("f"), read("same")], [json!(["f", "then\n"]), json!(["same", "same\n"])]);
    assert_eq!([read("g"), read("h")], [(); 2].map(|()| json!(["g", bench.text("h")])));
    assert_eq!(
        bench.call("journal::read_at", json!({ "path": "gone", "at": at, "bytes_from": 0 }))["content"],
        "AP8="
    );
    bench.refused("not_found", "journal::read_at", json!({ "path": "new", "at": at }));

    let files = bench.call("journal::diff", json!({ "since": at }))["files"].clone();
    assert_eq!(each(&files, "kind"), json!(["modified", "deleted", "moved", "created"]));
    assert!(files[0]["patch"].as_str().unwrap().ends_with("-then\n+now\n+run\n"), "{files}");
    let listed = |request| bench.call("journal::log", request)["changes"].as_array().unwrap().len();
    assert_eq!([listed(json!({ "since": at })), listed(json!({ "since": at, "path": "f" }))], [5, 2]);
}

#[test]
fn an_ignored_file_that_was_written_after_the_moment_is_not_passed_off_as_older() {
    let bench = Bench::new("echo '*.db' > .gitignore; echo then | tee a.db > b.db");
    let at = now(&bench);
    bench.sh("echo later > a.db");
    bench.exec("rm *.db");
    bench.refused("not_stored", "journal::read_at", json!({ "path": "a.db", "at": at }));
    assert_eq!((&rewind(&bench, at)["complete"], bench.sh("ls")), (&json!(false), "b.db\n".into()));
    bench.refused("not_found", "journal::rewind", json!({ "at": at, "paths": ["c.db"] }));
}
