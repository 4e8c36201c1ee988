//! No read holds up a save, another read or another workspace, and none changes what is recorded.

use std::fs::{self, File};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, SystemTime};

use serde_json::json;
use sidebench_testkit::{Bench, Calls, PATIENCE, Scratch};
use sidebench_workspace::Extent;

/// Fails if `work` cannot finish while the caller goes on holding whatever it holds.
fn finishes(work: impl FnOnce() + Send + 'static) {
    let (done, is_done) = mpsc::channel();
    thread::spawn(move || {
        work();
        done.send(())
    });
    is_done.recv_timeout(PATIENCE).unwrap();
}

#[test]
fn a_slow_read_of_the_store_holds_up_no_save_and_no_blame() {
    let bench = Bench::new("echo one > f");
    let person = bench.clone();
    let seen = bench.workspace.store().read(|db| {
        let before = db.newest_change_id()?;
        finishes(move || {
            person.save("f", "one\ntwo\n");
            assert_eq!(person.blame("f"), ". owner");
        });
        Ok([before, db.newest_change_id()?])
    });
    let [before, after] = seen.unwrap();
    assert_eq!(before, after, "a read keeps its snapshot");
    assert_eq!(bench.text("f"), "one\ntwo\n");
}

#[test]
fn blame_a_diff_and_the_preview_of_an_undo_need_no_write_lock() {
    let bench = Bench::new("echo one > f");
    let run = bench.exec("echo two >> f");
    bench.attention();
    let files = bench.workspace.files();
    let _writing = files.begin_exclusive_batch();
    let person = bench.clone();
    finishes(move || {
        assert_eq!(person.blame("f"), ". sh");
        assert_eq!(person.review(&run), ["f - +two"]);
        assert_eq!(person.read("f")["content"], "one\ntwo\n");
        assert_eq!(person.call("journal::undo", json!({ "run_id": run, "dry_run": true }))["complete"], true);
    });
}

#[test]
fn a_file_that_moves_just_as_it_is_recorded_keeps_its_history() {
    let bench = Bench::new("for n in $(seq 100); do echo line $n > f$n; done");
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                bench.workspace.recorder().catch_up(Extent::Reported);
            }
        });
        for number in 1..=100 {
            let path = bench.root.join(format!("f{number}"));
            File::open(&path).unwrap().set_modified(SystemTime::now()).unwrap();
            thread::sleep(Duration::from_micros(number * 20));
            #[expect(clippy::disallowed_methods, reason = "it stands for another program")]
            fs::rename(path, bench.root.join(format!("g{number}"))).unwrap();
            bench.workspace.recorder().catch_up(Extent::Reported);
        }
        is_done.store(true, Ordering::Relaxed);
    });
    let kinds = Vec::from_iter(bench.history().iter().map(|change| change["kind"].clone()));
    assert_eq!(kinds, vec![json!("moved"); 100]);
}

#[test]
fn a_batch_holds_up_only_the_saves_to_its_own_files() {
    let bench = Bench::new("echo one > f; echo one > other");
    let files = bench.workspace.files();
    let batch = files.begin_batch(false).unwrap();
    batch.preserve("f").unwrap();
    let person = bench.clone();
    let waiting = thread::spawn(move || person.save("f", "two\n"));
    let person = bench.clone();
    finishes(move || {
        person.save("other", "two\n");
        assert_eq!(person.read("f")["content"], "one\n");
    });
    assert_eq!(bench.text("f"), "one\n");
    drop(batch);
    assert_eq!(waiting.join().unwrap()["saved"], true);
}
