//! Committing one author's lines.

use serde_json::{Value, json};
use sidebench_testkit::{Bench, Calls, Scratch, each, pick};

const FILES: &str = "for name in f g; do printf 'one\\ntwo\\nthree\\nfour\\nfive\\n' > $name; done";

fn commit(bench: &Bench, mut request: Value) -> Value {
    request["message"] = "Work".into();
    bench.call("editor::git::commit", request)
}

/// Gives the error's code and message, once it has checked that nothing has changed.
fn refused(bench: &Bench, mut request: Value) -> String {
    request["message"] = "Work".into();
    let state = || bench.sh("git rev-parse HEAD; git ls-files --stage");
    let before = state();
    let (code, answer) = bench.try_call("editor::git::commit", &request).unwrap_err();
    assert_eq!(state(), before);
    format!("{code}: {}", answer["error"]["message"].as_str().unwrap())
}

fn words(bench: &Bench, command: &str) -> String {
    Vec::from_iter(bench.sh(command).split_whitespace()).join(" ")
}

fn hook(bench: &Bench, script: &str) {
    bench.write(".git/hooks/pre-commit", format!("#!/bin/sh\n{script}\n"));
    bench.sh("chmod +x .git/hooks/pre-commit");
}

#[test]
fn a_run_is_committed_twice_beside_what_the_person_has_staged_in_the_same_file() {
    let bench = Bench::repository(FILES);
    bench.replace("f", "two", "staged");
    bench.sh("git add f");
    bench.replace("f", "five", "unstaged");
    let run = bench.attach("agent");
    for (old, new) in [("one", "first"), ("first", "second")] {
        run.replace("f", old, new);
        assert_eq!(commit(&bench, json!({ "run_id": run.id }))["committed"], true);
        assert_eq!(words(&bench, "git show HEAD:f"), format!("{new} two three four five"));
        assert_eq!(words(&bench, "git show :f"), format!("{new} staged three four five"));
        assert_eq!(commit(&bench, json!({ "run_id": run.id }))["committed"], false);
    }
    commit(&bench, json!({ "mine": true }));
    assert_eq!(bench.sh("git status --short"), "");
}

#[test]
fn files_moves_and_modes_go_with_their_author() {
    let bench = Bench::repository(&format!(
        "{FILES}; echo old > old; echo x > tool; printf '\\0' > picture; echo '*.log' > .gitignore"
    ));
    bench.replace("f", "five", "mine");
    let run = bench.exec("mv f moved; rm old; chmod +x tool; printf '\\0\\0' > picture; ln -s g link; touch empty; echo K=1 > .env; echo x > a.log");
    bench.replace("tool", "x", "mine");
    let preview = commit(&bench, json!({ "run_id": run, "dry_run": true }));
    assert_eq!(
        each(&preview["files"], "kind"),
        json!(["created", "created", "moved", "deleted", "modified", "modified"])
    );
    assert_eq!(
        commit(&bench, json!({ "run_id": run }))["warnings"],
        json!([".env may hold a secret, and is left out."])
    );
    assert_eq!(
        words(&bench, "git show --format= --name-status"),
        "A empty A link R100 f moved D old M picture M tool"
    );
    assert_eq!(words(&bench, "git status --short; git diff --summary"), "M moved M tool ?? .env");
    let authors = bench.call("editor::git::uncommitted", json!({}))["authors"].clone();
    assert_eq!(
        authors[0]["files"],
        json!([{ "path": "moved", "added": 1, "removed": 1 }, { "path": "tool", "added": 1, "removed": 1 }])
    );
}

#[test]
fn work_that_is_tangled_with_anothers_needs_with_others() {
    for (mine, work, place) in [
        ("one\nmine\nthree\n", "sed -i s/mine/theirs/ f", "f:2 rests on"),
        ("one\ntwo\nmine\nthree\n", "sed -i s/mine/theirs/ f", "f:3 rests on"),
        ("one\ntwo\nbegin\nend\nthree\n", "sed -i '/begin/a theirs' f", "f:4 rests on"),
        ("one\ntwo\nthree\nmine\n", "rm f", "f rests on"),
    ] {
        let bench = Bench::repository("printf 'one\\ntwo\\nthree\\n' > f");
        bench.save("f", mine);
        let run = bench.exec(work);
        assert_eq!(
            refused(&bench, json!({ "run_id": run })),
            format!("depends_on_others: the work at {place} uncommitted work by you")
        );
        commit(&bench, json!({ "run_id": run, "with_others": true }));
        assert_eq!(bench.sh("git status --short"), "", "{work}");
    }
    let bench = Bench::repository(FILES);
    let run = bench.exec("sed -i 's/one/import json\\nuse(json)/' f");
    bench.replace("f", "use(json)", "other(json)");
    assert!(refused(&bench, json!({ "run_id": run })).ends_with("f:1 has since been changed by you"));
}

#[test]
fn lines_stay_their_authors_through_a_formatter_a_stash_and_an_undo() {
    let bench = Bench::repository("printf \"a = 'x'\\nb = 1\\n\" > f.py");
    let run = bench.exec("echo \"c = 'y'\" >> f.py");
    bench.save("f.py", "a = \"x\"\nb = 1\nc = \"y\"\n");
    bench.sh("git stash -q");
    bench.history();
    bench.sh("git stash pop -q");
    let undone = bench.undo(&run);
    assert_eq!(commit(&bench, json!({ "run_id": run }))["committed"], false);
    bench.call("journal::undo", json!({ "undo_id": undone["undo_id"] }));
    commit(&bench, json!({ "run_id": run }));
    assert_eq!(bench.sh("git show HEAD:f.py"), "a = 'x'\nb = 1\nc = \"y\"\n");
}

#[test]
fn paths_and_hunks_narrow_a_commit() {
    let bench = Bench::repository(FILES);
    let run = bench.exec("sed -i -e s/one/ONE/ -e s/five/FIVE/ f g");
    let hunk = bench.call("journal::diff", json!({ "run_id": run }))["files"][0]["hunks"][1]["id"].clone();
    commit(&bench, json!({ "run_id": run, "hunk_ids": [hunk] }));
    commit(&bench, json!({ "run_id": run, "paths": ["g"] }));
    assert_eq!(words(&bench, "git show HEAD:f HEAD:g"), "one two three four FIVE ONE two three four FIVE");
    assert!(refused(&bench, json!({ "run_id": run, "hunk_ids": ["9.9"] })).starts_with("not_found"));
}

#[test]
fn hooks_a_locked_index_and_a_merge_give_the_right_commit_or_change_nothing() {
    let bench = Bench::repository(FILES);
    bench.replace("f", "five", "mine");
    let run = json!({ "run_id": bench.exec("sed -i s/one/ONE/ f g") });
    hook(&bench, "echo lint failed; exit 1");
    assert!(refused(&bench, run.clone()).contains("lint failed"));
    hook(&bench, "git add f");
    assert!(refused(&bench, run.clone()).contains("staged all of f"));
    hook(&bench, "sed -i s/two/TWO/ g; git add g");
    for (name, reason) in [("index.lock", "index is locked"), ("MERGE_HEAD", "a merge is under way")] {
        bench.sh(&format!("git rev-parse HEAD > .git/{name}"));
        assert!(refused(&bench, run.clone()).contains(reason));
        bench.sh(&format!("rm .git/{name}"));
    }
    commit(&bench, run);
    assert_eq!(words(&bench, "git show HEAD:g; git status --short"), "ONE TWO three four five M f");
}

#[test]
fn the_index_has_the_work_before_head_moves_and_is_as_it_was_after_a_failure() {
    let bench = Bench::repository(FILES);
    let run = json!({ "run_id": bench.exec("sed -i s/one/ONE/ f; rm g; echo new > new; git add -N new") });
    hook(&bench, "env -u GIT_INDEX_FILE git diff --cached --name-status > ../staged; exit 1");
    let before = bench.sh("git status --short");
    refused(&bench, run);
    assert_eq!(
        (words(&bench, "cat ../staged").as_str(), bench.sh("git status --short")),
        ("M f D g A new", before)
    );
}

#[test]
fn line_ends_filters_a_subfolder_and_an_unborn_branch_work_as_in_any_commit() {
    for (setup, stored) in [
        ("git config core.autocrlf true; printf 'one\\r\\ntwo\\r\\nthree\\r\\n' > f", "ONE\ntwo\nthree\n"),
        ("git config core.autocrlf input; printf 'one\\r\\ntwo\\r\\nthree' > f", "ONE\ntwo\nthree"),
        ("printf '\\357\\273\\277one\\r\\ntwo\\r\\nthree\\r\\n' > f", "\u{feff}ONE\r\ntwo\r\nthree\r\n"),
    ] {
        let bench = Bench::new(&format!("git init -q ..; {setup}; git add f; git commit -qm first"));
        bench.sh("sed -i s/three/mine/ f");
        commit(&bench, json!({ "run_id": bench.exec("sed -i s/one/ONE/ f") }));
        assert_eq!(
            (bench.sh("git show HEAD:ws/f").as_str(), bench.sh("git diff --cached").as_str()),
            (stored, "")
        );
    }
    let bench = Bench::new(
        "git init -q; git config filter.up.clean 'tr a-z A-Z'; echo 'f filter=up' > .gitattributes",
    );
    commit(&bench, json!({ "run_id": bench.exec("echo quiet > f") }));
    assert_eq!(words(&bench, "git show HEAD:f; git status --short"), "QUIET ?? .gitattributes");
}

#[test]
fn a_note_takes_authorship_to_a_clone_and_anothers_note_is_kept() {
    let bench = Bench::repository("printf 'one\\ntwo\\n' > 'a b'");
    bench.exec("printf 'x\\ny\\n' >> 'a b'");
    bench.replace("a b", "one", "mine");
    bench.sh("git commit -qam plain");
    let notes =
        || each(&bench.call("editor::git::notes", json!({ "revisions": ["HEAD"] }))["commits"], "outcome");
    assert_eq!(notes(), json!(["written"]));
    let note = bench.sh("git notes --ref=ai show");
    let ranges = Vec::from_iter(note.lines().take(3).map(|line| line.rsplit(' ').next().unwrap()));
    assert_eq!((ranges, note.starts_with("\"a b\"\n  h_")), (vec!["b\"", "1", "3-4"], true));

    let clone = Bench::new(&format!(
        "git clone -q {} .; git fetch -q origin refs/notes/ai:refs/notes/ai",
        bench.root.display()
    ));
    let ranges = clone.call("journal::blame", json!({ "path": "a b", "commits": true }))["ranges"].clone();
    let ranges = Vec::from_iter(
        ranges.as_array().unwrap().iter().map(|range| pick(range, "lines commit/summary commit/agent")),
    );
    assert_eq!(json!(ranges), json!([[1, "plain", null], [1, "first", null], [2, "plain", "sh"]]));
    bench.sh("git notes --ref=ai add -fm theirs");
    assert_eq!((notes(), bench.sh("git notes --ref=ai show")), (json!(["kept"]), "theirs\n".into()));
}

/// Each author's lines start with its number. The blocks end alike, so a diff alone would mix them up.
#[test]
fn committing_every_author_in_any_order_ends_clean_and_mixes_no_lines() {
    let seeds = std::env::var("HISTORY_SEEDS").map_or(6, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut random = fastrand::Rng::with_seed(seed);
        let bench =
            Bench::repository("for n in 1 2 3 4 5 6; do printf 'old %s {\\n}\\n' $n; done | tee f > g");
        let runs = [bench.attach("a"), bench.attach("b")];
        let callers = [&*bench, &runs[0], &runs[1]];
        for round in 0..2 {
            for step in 0..8 {
                let (author, path) = (random.usize(..3), ["f", "g"][random.usize(..2)]);
                let text = callers[author].call("editor::read", json!({ "path": path }))["content"]
                    .as_str()
                    .unwrap()
                    .to_owned();
                let mut blocks = Vec::from_iter(text.split_inclusive("}\n").map(str::to_owned));
                let at = random.usize(..blocks.len());
                let new = format!("{author} {round}.{step} {{\n}}\n");
                match random.u8(..5) {
                    0 if blocks.len() > 2 => drop(blocks.remove(at)),
                    1 => blocks[at] = new,
                    _ => blocks.insert(at + random.usize(..2), new),
                }
                callers[author].call("editor::save", json!({ "path": path, "content": blocks.concat() }));
            }
            let on_disk = bench.sh("cat f g");
            let mut order = [0, 1, 2];
            random.shuffle(&mut order);
            for (author, with_others) in
                [false, true].into_iter().flat_map(|with_others| order.map(|author| (author, with_others)))
            {
                let request = json!({ "mine": true, "message": "Work", "with_others": with_others });
                match callers[author].try_call("editor::git::commit", &request) {
                    Err((code, _)) => {
                        assert_eq!((code.as_str(), with_others), ("depends_on_others", false), "seed {seed}")
                    }
                    Ok(answer) if answer["committed"] == true && !with_others => {
                        let patch = bench.sh("git show --format= -U0");
                        let foreign = (0..3).filter(|other| *other != author).any(|other| {
                            patch.lines().any(|line| {
                                line.starts_with(&format!("+{other} "))
                                    && !patch.contains(&format!("\n-{}\n", &line[1..]))
                            })
                        });
                        assert!(!foreign, "seed {seed}, author {author}: {patch}");
                        let committed = bench.sh("git show HEAD:f HEAD:g");
                        assert!(
                            committed.split_inclusive("}\n").all(|block| block.lines().count() == 2),
                            "seed {seed}: {committed}"
                        );
                    }
                    Ok(_) => {}
                }
            }
            assert_eq!(
                (bench.sh("git status --short"), bench.sh("cat f g")),
                (String::new(), on_disk),
                "seed {seed}"
            );
        }
    }
}

const FUNCTION: &str = "printf 'def helper(value):\\n    total = compute(value)\\n    total += offset(value)\\n    return normalise(total)\\n'";
const EVERY_KIND: &str =
    "sed -i s/one/ONE/ f; rm g; mv h i; printf '\\0b' > bin; chmod +x tool; touch empty; ln -s f link";

/// Each step is `me`, `run`, `commit` (the newest run), `undo`, `redo`, or a command for them. Gives what is left once the
/// last run has been committed.
fn left_after(steps: &[(&str, &str)]) -> String {
    let bench = Bench::repository(&format!(
        "{FILES}; seq 50 70 > h; printf '\\0a' > bin; echo x > tool; {FUNCTION} > code"
    ));
    let mut run = String::new();
    let mut undone = Value::Null;
    for (step, command) in steps.iter().chain(&[("commit", "")]) {
        match *step {
            "me" => drop((bench.sh(command), bench.history())),
            "run" => run = bench.exec(command),
            "undo" => undone = bench.undo(&run),
            "redo" => drop(bench.call("journal::undo", json!({ "undo_id": undone["undo_id"] }))),
            _ => {
                let answer =
                    bench.try_call("editor::git::commit", &json!({ "run_id": run, "message": "Work" }));
                assert!(answer.as_ref().is_ok_and(|it| it["committed"] == true), "{steps:?}: {answer:?}");
            }
        }
    }
    words(&bench, "git status --short; git diff -U0 HEAD | grep '^[-+][^-+]' || true")
}

#[test]
fn a_difference_is_whose_edit_it_is_however_it_came_about() {
    let add = "echo 'def parse(text): return text.split()' >> f";
    let mine = format!("{FUNCTION} | tr a-z b-za >> f");
    let cases: &[(&[(&str, &str)], &str)] = &[
        (&[("run", "cat code >> g; : > code")], ""),
        (&[("run", "sed -i s/one/1/ f"), ("commit", ""), ("run", "sed -i s/1/one/ f")], ""),
        (&[("run", add), ("commit", ""), ("run", "sed -i /parse/d f"), ("commit", ""), ("run", add)], ""),
        (&[("run", add), ("me", "git checkout -q f"), ("run", add)], ""),
        (&[("run", EVERY_KIND), ("undo", ""), ("redo", "")], ""),
        (&[("run", EVERY_KIND), ("me", "git stash -uq"), ("me", "git stash pop -q")], ""),
        (
            &[
                ("run", "sed -i s/two/2/ f"),
                ("me", "git diff > ../patch; git checkout -q ."),
                ("me", "git apply ../patch"),
            ],
            "",
        ),
        (&[("run", "git mv f moved"), ("run", "sed -i s/two/2/ moved")], "R f -> moved"),
        (
            &[
                ("me", "git rm -q --cached g; echo g >> .git/info/exclude"),
                ("run", "echo KEY=1 | tee -a g >> f"),
            ],
            "D g -one -two -three -four -five",
        ),
    ];
    for (steps, left) in cases {
        assert_eq!(left_after(steps), *left, "{steps:?}");
    }
    let moved_mine = left_after(&[("me", &mine), ("run", "tail -4 f >> g; sed -i -e 6,9d -e s/one/1/ f")]);
    assert!(moved_mine.starts_with("M g +efg"), "{moved_mine}");
}

#[test]
fn what_is_staged_gives_way_only_to_the_work_that_it_is_a_draft_of() {
    let bench = Bench::repository(FILES);
    bench.sh("sed -i s/two/staged/ f; git add f; sed -i s/staged/two/ f");
    let run = bench.exec("sed -i s/two/2/ f");
    assert_eq!(
        refused(&bench, json!({ "run_id": run })),
        "depends_on_others: what is staged of f changes the same place, and would be lost"
    );
    let bench = Bench::repository(FILES);
    let run = bench.attach("agent");
    run.replace("g", "two", "draft");
    bench.sh("git add g");
    run.replace("g", "draft", "2");
    commit(&bench, json!({ "run_id": run.id }));
    assert_eq!(bench.sh("git status --short"), "");
}

#[test]
fn a_filtered_file_and_a_nested_repository_are_committed_by_their_only_author() {
    let bench = Bench::repository(
        "git config filter.up.clean 'tr a-z A-Z'; echo 'f filter=up' > .gitattributes; echo a > f",
    );
    bench.sh("git init -q nested; echo a > nested/g; git -C nested add g; git -C nested commit -qm first");
    bench.history();
    let run = bench.exec("echo b | tee -a f >> nested/g");
    assert!(
        commit(&bench, json!({ "run_id": run }))["warnings"][0]
            .as_str()
            .unwrap()
            .starts_with("nested is a repository of its own")
    );
    commit(&bench, json!({ "run_id": run, "cwd": "nested" }));
    assert_eq!(words(&bench, "git show HEAD:f; git -C nested show HEAD:g"), "A B a b");
}
