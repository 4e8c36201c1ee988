//! An undo goes in groups of steps, and others work between them.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Once;

use serde_json::{Value, json};
use sidebench_store::{Blob, Cause, FileState, Step, Version};
use sidebench_testkit::{Bench, Calls, Scratch, each, outcomes, pick};

const MANY: &str = "for n in $(seq 150); do mkdir -p d$((n % 7))/e; echo old $n > d$((n % 7))/e/$n; done";

#[test]
fn every_kind_of_step_is_undone_and_redone_across_groups() {
    let bench =
        Bench::new(&format!("{MANY}; echo file > becomes-folder; chmod 600 d1/e/1; ln d2/e/2 ../link"));
    let before = bench.picture();
    let run = bench.exec(
        "for f in d1/e/* d2/e/*; do echo new >> $f; done; rm -r d3; mv d4 moved; chmod +x d5/e/*; echo more >> d5/e/5
         rm -r d6 becomes-folder; echo other > d6; mkdir becomes-folder made
         for n in $(seq 70); do echo made $n > made/$n; done; echo inside > becomes-folder/f",
    );
    let after = bench.picture();
    let undone = bench.undo(&run);
    let kept =
        Vec::from_iter(undone["files"].as_array().unwrap().iter().filter(|it| it["outcome"] != "reverted"));
    assert_eq!((json!(kept), bench.picture()), (json!([]), before));
    assert_eq!(bench.text("../link"), "old 2\n");
    let redone = bench.call("journal::undo", json!({ "undo_id": undone["undo_id"] }));
    assert_eq!((&redone["complete"], bench.picture()), (&json!(true), after));
    assert!(bench.history().iter().all(|change| change["author"]["kind"] != "outside"));
}

#[expect(clippy::disallowed_methods, reason = "it stands for another program")]
fn append(file: &Path) {
    File::options().append(true).open(file).unwrap().write_all(b"mine\n").unwrap();
}

#[test]
fn a_file_that_is_edited_during_an_undo_is_reported_as_changed_since() {
    let bench = Bench::new("echo old > a; echo old > b");
    let run = bench.exec("echo run >> a; echo run >> b");
    bench.attention();
    // The first commit of an undo stores its content, once all its files are planned.
    let file = bench.root.join("b");
    let once = Once::new();
    bench.workspace.store().on_commit(move || once.call_once(|| append(&file)));
    let undone = bench.undo(&run);
    assert_eq!(outcomes(&undone), json!([["a", "reverted", []], ["b", "kept", ["changed_since"]]]));
    assert_eq!((bench.text("b"), bench.attention()), ("old\nrun\nmine\n".into(), json!([])));
}

#[test]
fn an_item_names_the_files_that_a_cut_off_undo_skips() {
    let mut bench = Bench::new("for f in changed taken waiting; do echo run > $f; done; chmod 644 *");
    let state = |text: &str| Some(FileState { version: Version::of(text.as_bytes()), mode: 0o100_644 });
    let planned = bench.workspace.store().write(|db| {
        db.put_blob(&Blob::new(b"old\n")?)?;
        for path in ["changed", "taken", "waiting"] {
            let step =
                Step { path: path.into(), before: state("run\n"), after: state("old\n"), ..Step::default() };
            db.plan_step(bench.workspace.id(), &String::from("cut-off").into(), Cause::Undo, &step)?;
        }
        Ok(())
    });
    planned.unwrap();
    bench.stop();
    bench.sh("echo old > taken; echo mine > changed");
    bench.start();
    assert_eq!(bench.sh("cat changed taken waiting"), "mine\nold\nold\n");
    let item = json!([
        "files_skipped",
        "An undo was cut off, and left changed as it is: it has changed meanwhile",
        ["changed"]
    ]);
    assert_eq!(pick(&bench.attention()[0], "kind title paths"), item);
    bench.restart();
    assert_eq!(bench.attention().as_array().unwrap().len(), 1);
}

#[test]
fn a_write_to_a_file_that_was_pushed_aside_before_a_crash_is_put_back_and_half_a_staged_file_is_not() {
    assert_eq!(finished_with_leftover("run\nmine\n"), ("f\nrun\nmine\n".into(), json!(["files_skipped"])));
    for leftover in ["run\n", "", "ol"] {
        assert_eq!(finished_with_leftover(leftover), ("f\nold\n".into(), json!([])));
    }
}

/// Starts again after a step that was taken and not recorded. Gives the folder's names and text, and the items.
fn finished_with_leftover(leftover: &str) -> (String, Value) {
    let mut bench = Bench::new("echo run > f; chmod 644 f");
    let state = |text: &str| Some(FileState { version: Version::of(text.as_bytes()), mode: 0o100_644 });
    let step = Step { path: "f".into(), before: state("run\n"), after: state("old\n"), ..Step::default() };
    let id = bench.workspace.store().write(|db| {
        db.put_blob(&Blob::new(b"old\n")?)?;
        db.plan_step(bench.workspace.id(), &String::from("cut-off").into(), Cause::Undo, &step)?;
        Ok(db.pending_steps(bench.workspace.id())?[0].id)
    });
    bench.stop();
    let home = Version::of(bench.home.as_os_str().as_encoded_bytes()).to_string();
    bench.write(&format!(".sidebench-{home:.8}-{}.tmp", id.unwrap()), leftover);
    bench.write("f", "old\n");
    bench.start();
    (bench.sh("ls -A; cat f"), each(&bench.attention(), "kind"))
}

#[test]
fn a_rewrite_of_a_large_file_with_repeated_lines_has_its_true_counts() {
    let entry =
        |n: usize, version: usize| format!("[[package]]\nname = \"p{n}\"\nversion = \"1.{version}\"\n\n");
    let lock_file = |bumped: usize| -> String {
        (0..20_000).map(|n| entry(n, n % 10 + usize::from(n % 1000 == bumped))).collect()
    };
    let bench = Bench::new("true");
    bench.configure("max_diff_bytes = 1000");
    bench.save("lock", &lock_file(1000));
    assert_eq!(pick(&bench.save("lock", &lock_file(1)), "added removed"), json!([20, 20]));
    bench.write("lock", lock_file(2));
    assert_eq!(pick(&bench.newest_change(), "added removed"), json!([40, 40]));
}
