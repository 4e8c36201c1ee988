//! `runs::apply`, as cases: what the run did, what the person did meanwhile, and what comes of both.

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, pick};

use crate::bench::Bench;

const START: &str = "printf 'a\\nb\\nc\\n' > f; printf '\\0one' > binary; mkdir d; echo in > d/g";

/// Every file outside `.git`, with its mode and its content.
fn tree(bench: &Bench) -> String {
    bench.sh(r#"find . -name .git -prune -o ! -type d -print | LC_ALL=C sort | while read -r path; do
            if [ -L "$path" ]; then echo "$path -> $(readlink "$path")"
            else echo "$path$(test -x "$path" && echo '*'): $(tr '\0\r\n' '0r ' < "$path")"; fi
        done"#)
}

fn summary(answer: &Value) -> String {
    let words = |file: &Value| {
        let how = file["reason"].as_str().or((file["merged"] == true).then_some("merged"));
        format!("{} {}", file["path"].as_str().unwrap(), how.unwrap_or(file["kind"].as_str().unwrap()))
    };
    answer["files"].as_array().unwrap().iter().map(words).collect::<Vec<_>>().join(", ")
}

/// The workspace ends as it would if `both` had been run in it, and undoing the run leaves only the person's work.
#[track_caller]
fn applies(run: &str, person: &str, both: &str, expected: &str) {
    let bench = Bench::repository(START);
    let agent = bench.run_on("worktree", run);
    bench.sh(person);
    let before = tree(&bench);
    let preview = bench.call("runs::apply", agent.run(json!({ "dry_run": true })));
    assert_eq!((summary(&preview), tree(&bench)), (expected.into(), before.clone()));

    let applied = bench.call("runs::apply", agent.run(json!({})));
    assert_eq!((&applied["applied"], &applied["files"]), (&json!(true), &preview["files"]));
    let after = tree(&Bench::prepare(&format!("{START}\n{both}")));
    assert_eq!(tree(&bench), after);
    assert_eq!(summary(&bench.call("runs::apply", agent.run(json!({})))), "");
    if expected.is_empty() {
        return;
    }
    let undone = bench.call("journal::undo", agent.run(json!({})));
    assert_eq!(undone["complete"], true, "{run}: {undone}");
    assert_eq!(tree(&bench), before);
    bench.call("runs::apply", agent.run(json!({})));
    assert_eq!(tree(&bench), after, "applied again after the undo");
}

/// The run also makes a file that would apply, and that must not.
#[track_caller]
fn conflicts(run: &str, person: &str, expected: &str) {
    let bench = Bench::repository(START);
    let agent = bench.run_on("worktree", &format!("{run}; echo new > z"));
    bench.sh(person);
    let before = tree(&bench);
    let answer = bench.call("runs::apply", agent.run(json!({})));
    assert_eq!(pick(&answer, "applied conflict"), json!([false, true]));
    assert_eq!((summary(&answer), tree(&bench)), (format!("{expected}, z created"), before));
}

#[test]
fn what_only_the_run_changed_is_taken_as_it_is() {
    for (run, expected) in [
        (
            "echo d >> f; echo new > \"a 'b' \\\"c\\\"\"; rm d/g",
            "a 'b' \"c\" created, d/g deleted, f modified",
        ),
        ("mv f d/moved", "d/moved moved"),
        ("chmod +x f; printf '\\0two' > binary", "binary modified, f modified"),
        ("ln -s /nowhere link", "link created"),
        ("rm f; ln -s d f", "f modified"),
        ("mv f h; echo d >> h; chmod +x h", "h moved"),
        ("rm -r d; echo file > d", "d created, d/g deleted"),
        ("rm f; mkdir -p f/h; echo inside > f/h/i", "f deleted, f/h/i created"),
    ] {
        applies(run, "echo mine > other", &format!("{run}; echo mine > other"), expected);
    }
}

#[test]
fn what_both_changed_is_merged() {
    for (run, person, both, expected) in [
        ("sed -i s/a/A/ f", "sed -i s/c/C/ f", "sed -i 's/a/A/; s/c/C/' f", "f merged"),
        ("sed -i s/a/A/ f", "mv f h", "sed -i s/a/A/ f; mv f h", "h modified"),
        ("mv f h", "sed -i s/c/C/ f", "sed -i s/c/C/ f; mv f h", "h moved"),
        ("sed -i s/a/A/ f", "chmod +x f", "sed -i s/a/A/ f; chmod +x f", "f modified"),
        ("sed -i s/a/A/ f", "sed -i 's/$/\\r/' f", "sed -i 's/a/A/; s/$/\\r/' f", "f merged"),
        ("sed -i s/a/A/ f; rm d/g", "sed -i s/a/A/ f; rm d/g", "sed -i s/a/A/ f; rm d/g", ""),
    ] {
        applies(run, person, both, expected);
    }
}

#[test]
fn a_conflict_is_named_and_nothing_is_written() {
    for (run, person, expected) in [
        ("sed -i s/a/A/ f", "sed -i s/a/mine/ f", "f same_lines"),
        ("echo theirs > n", "echo mine > n", "n both_created"),
        ("sed -i s/a/A/ f", "rm f", "f deleted_in_workspace"),
        ("rm f", "echo mine >> f", "f deleted_by_run"),
        ("printf '\\0two' > binary", "printf '\\0mine' > binary", "binary not_mergeable"),
        ("mv f h", "mv f i", "h both_moved"),
        ("mkdir n; echo theirs > n/o", "echo mine > n", "n/o path_taken"),
        ("mkdir n; echo theirs > n/o", "ln -s .. n", "n/o path_taken"),
    ] {
        conflicts(run, person, expected);
    }
}

#[test]
fn applied_lines_are_the_runs_and_a_later_apply_brings_only_what_is_new() {
    let bench = Bench::repository(START);
    let mut agent = bench.run_on("worktree", "sed -i s/a/A/ f; echo more >> d/g");
    assert_eq!(summary(&bench.call("runs::apply", agent.run(json!({ "paths": ["f"] })))), "f modified");
    assert_eq!(pick(&bench.newest_change(), "path author/run_id cause"), json!(["f", agent.id, "apply"]));
    assert_eq!(bench.text("d/g"), "in\n");

    bench.replace("f", "A", "mine");
    agent.resume(json!({ "prompt": "More." }));
    agent.shell("sed -i s/c/C/ f");
    agent.finish();
    assert_eq!(each(&bench.call("runs::apply", agent.run(json!({})))["files"], "path"), json!(["d/g", "f"]));
    assert_eq!(bench.text("f"), "mine\nb\nC\n");
}

#[test]
fn a_tracked_file_in_an_ignored_folder_is_reviewed_and_applied() {
    let bench = Bench::repository("mkdir out; echo one > out/kept; git add out; echo out > .gitignore");
    let agent = bench.run_on("worktree", "echo two | tee out/built > out/kept");
    assert_eq!(
        each(&bench.call("journal::diff", agent.run(json!({})))["files"], "path"),
        json!(["out/kept"])
    );
    bench.call("runs::apply", agent.run(json!({})));
    assert_eq!(bench.sh("cat out/*"), "two\n");
}

#[test]
fn what_was_applied_can_be_taken_back_while_more_is_waiting() {
    let bench = Bench::repository(START);
    let agent = bench.run_on("worktree", "echo new | tee one > two");
    bench.call("runs::apply", agent.run(json!({ "paths": ["one"] })));
    bench.call("journal::undo", agent.run(json!({ "applied": true })));
    assert_eq!((bench.sh("git status --porcelain"), agent.text("one")), (String::new(), "new\n".into()));
    assert!(bench.session("sidebench apply --yes 2>/dev/null").starts_with("one  created\ntwo  created\n"));
}

#[test]
fn a_worktree_that_was_removed_and_written_to_again_deletes_nothing() {
    let removals = [(Bench::repository(START), "git worktree remove --force"), (Bench::new(START), "rm -r")];
    for (bench, remove) in removals {
        let agent = bench.run_on("worktree", "true");
        let before = tree(&bench);
        bench.sh(&format!("{remove} '{0}'; mkdir '{0}'; echo x > '{0}/z'", agent.root.display()));
        let applied = bench.call("runs::apply", agent.run(json!({})));
        assert_eq!((summary(&applied), tree(&bench)), ("z created".into(), before + "./z: x \n"));
        assert!(applied["warnings"][0].as_str().unwrap().contains("was removed"), "{applied}");
    }
}
