//! What git brings from commits is nobody's edit, and what it puts away is not gone.

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, outcomes, pick};

use crate::bench::{BINARY, Bench};

/// `upstream` is one commit ahead of `main`: it adds a line to `f`, and the file `theirs`.
const BRANCHES: &str =
    "git init -q; seq 9 > f; echo g > g; git add -A; git commit -qm first; git switch -qc upstream
    echo colleague | tee theirs >> f; git add -A; git commit -qm colleague; git switch -q main";

/// Has the journal catch up in the middle of a script.
pub(crate) fn look() -> String {
    format!("'{BINARY}' log > /dev/null")
}

/// Runs each test traced and not, at full speed and with the journal catching up at each `LOOK` of its script.
fn in_every_way(setup: &str, script: &str, test: impl Fn(&Bench, &str)) {
    for (is_traced, pause) in [(true, "true".into()), (true, look()), (false, "true".into()), (false, look())]
    {
        let bench = if is_traced { Bench::new(setup) } else { Bench::untraced(setup) };
        println!("traced: {is_traced}, pause: {pause}, script: {script}");
        test(&bench, &script.replace("LOOK", &pause));
    }
}

#[test]
fn a_run_that_brings_in_commits_and_edits_one_line_has_only_that_line() {
    let edit = "sed -i s/2/two/ f";
    for script in [
        format!("git pull -q --ff-only . upstream; LOOK; {edit}"),
        format!("git switch -q upstream; LOOK; {edit}"),
        format!("{edit}; LOOK; git commit -qam mine; LOOK; git merge -q --no-edit upstream"),
        format!("{edit}; LOOK; git commit -qam mine; LOOK; git rebase -q upstream"),
        format!("{edit}; LOOK; git stash -q; LOOK; git reset -q --hard upstream; LOOK; git stash pop -q"),
    ] {
        in_every_way(BRANCHES, &script, |bench, script| {
            let run = bench.exec(script);
            assert_eq!(
                (bench.review(&run), bench.blame("f")),
                (vec!["f -2 +two".into()], ". sh . . . . . . . .".into())
            );
            assert_eq!(bench.undo(&run)["complete"], true);
            assert_eq!(
                (bench.sh("git diff upstream --stat; cat theirs"), bench.attention()),
                ("colleague\n".into(), json!([]))
            );
        });
    }
}

#[test]
fn line_ends_and_filters_hide_no_move() {
    for attributes in ["* text eol=crlf", "f filter=upper"] {
        let filter =
            "git config filter.upper.smudge 'tr a-z A-Z'; git config filter.upper.clean 'tr A-Z a-z'";
        let bench = Bench::new(&format!(
            "{BRANCHES}; {filter}; echo '{attributes}' > .git/info/attributes; rm f g; git checkout -q ."
        ));
        let run = bench.exec("git switch -q upstream; echo new > new");
        assert_eq!(bench.review(&run), ["new - +new"], "{attributes}");
    }
}

#[test]
fn uncommitted_work_that_a_move_wiped_comes_back_beside_what_it_brought() {
    in_every_way(BRANCHES, "git reset -q --hard upstream", |bench, script| {
        bench.replace("f", "1", "mine");
        let run = bench.exec(script);
        assert_eq!(
            (bench.review(&run), each(&bench.attention(), "lines")),
            (vec!["f -mine +1".into()], json!([["mine"]]))
        );
        bench.undo(&run);
        assert_eq!(
            (bench.sh("sed -n '1p;$p' f"), bench.attention()),
            ("mine\ncolleague\n".into(), json!([]))
        );
    });
}

#[test]
fn a_reset_that_leaves_the_files_alone_takes_nothing_from_a_run() {
    let script = "sed -i s/2/two/ f; git commit -qam mine; LOOK; git reset -q HEAD~; LOOK; git reset -q --soft ORIG_HEAD";
    in_every_way(BRANCHES, script, |bench, script| {
        assert_eq!(bench.review(&bench.exec(script)), ["f -2 +two"])
    });
}

#[test]
fn lines_keep_their_authors_through_a_conflict_however_fast_it_is_resolved() {
    let resolve =
        "LOOK; sed -i -e '/^[<=>]/d' -e 's/^mine$/mine\\nglue/' f; git add f; LOOK; GIT_EDITOR=true git";
    for (script, ending) in [
        (format!("git rebase -q upstream || true; {resolve} rebase --continue"), ". owner sh"),
        (format!("git merge -q upstream || true; {resolve} commit -q"), "owner sh ."),
    ] {
        in_every_way(BRANCHES, &script, |bench, script| {
            bench.replace("f", "9\n", "9\nmine\n");
            bench.replace("g", "g\n", "");
            bench.sh("git commit -qam mine");
            let run = bench.exec(script);
            assert_eq!(
                (bench.review(&run), bench.blame("f")),
                (vec!["f - +glue".into()], format!("{}{ending}", ". ".repeat(9)))
            );
        });
    }
}

#[test]
fn a_look_between_the_last_commit_of_a_rebase_and_its_end_finds_no_conflict() {
    let bench = Bench::new(BRANCHES);
    bench.replace("f", "9\n", "9\nmine\n");
    bench.write(".git/hooks/post-commit", format!("#!/bin/sh\n{}", look()));
    bench.sh("git commit -qam mine; chmod +x .git/hooks/post-commit");
    let resolve = "sed -i -e '/^[<=>]/d' -e 's/^mine$/mine\\nglue/' f; git add f";
    let run = bench.exec(&format!(
        "git rebase -q upstream || true; {}; {resolve}; GIT_EDITOR=true git rebase --continue",
        look()
    ));
    assert_eq!(bench.review(&run), ["f - +glue"]);
}

#[test]
fn a_merge_that_is_given_up_leaves_nothing_to_undo() {
    in_every_way(BRANCHES, "git merge -q upstream || true; LOOK; git merge --abort", |bench, script| {
        bench.replace("f", "9\n", "9\nmine\n");
        bench.sh("git commit -qam mine");
        assert_eq!((bench.review(&bench.exec(script)), bench.attention()), (vec![], json!([])));
        assert!(bench.blame("f").ends_with("owner"));
    });
}

#[test]
fn a_move_is_one_row_of_the_log_and_of_the_timeline() {
    let bench = Bench::new(BRANCHES);
    bench.sh(&format!("git switch -q upstream; {}; git switch -q main", look()));
    let names = |list: &Value| each(&each(list, "head_move"), "summary");
    let moves = json!(["switch upstream → main", "switch main → upstream"]);
    let groups = &bench.call("journal::timeline", json!({}))["groups"];
    assert_eq!((names(groups), each(groups, "change_count")), (moves.clone(), json!([2, 2])));
    assert_eq!(names(&bench.call("journal::log", json!({}))["changes"]), moves);
    let all = bench.session("sidebench log --all");
    let log = bench.session("sidebench log");
    assert!(log.lines().count() == 2 && log.contains("git  switch main → upstream, 2 files\n"), "{log}");
    assert!(
        all.lines().count() == 4 && all.contains("created   theirs  +1 -0  switch main → upstream\n"),
        "{all}"
    );
}

#[test]
fn a_move_while_the_daemon_is_down_is_nobodys_edit_too() {
    let mut bench = Bench::new(BRANCHES);
    bench.stop();
    bench.sh("git merge -q upstream; sed -i s/2/two/ f");
    bench.start();
    assert_eq!([bench.blame("f"), bench.blame("theirs")], [". outside . . . . . . . .", "."]);
}

#[test]
fn work_that_git_has_put_away_is_named_and_not_forced() {
    let work = r"sed -i -e s/2/two/ -e /5/d f; echo new > new; printf '\0' > binary; git mv g h";
    for (away, place, back) in [
        ("git stash -qu", "the stash stash@{0}", "git stash pop -q"),
        ("git add -A; git commit -qm work; git switch -q upstream", "the branch main", "git switch -q main"),
    ] {
        let bench = Bench::new(BRANCHES);
        let first = bench.picture();
        let run = bench.exec(work);
        bench.sh(away);
        let before = bench.picture();
        let forced = bench.call("journal::undo", json!({ "run_id": run, "force": true }));
        assert_eq!(
            outcomes(&forced),
            json!(["binary", "f", "g", "new"].map(|path| json!([path, "kept", ["elsewhere"]])))
        );
        assert_eq!(
            (each(&forced["files"], "elsewhere"), bench.picture()),
            (json!([place; 4].to_vec()), before)
        );
        let said = bench.session(&format!("sidebench undo {run}"));
        assert!(said.contains(&format!("but in {place}.")) && !said.contains("--force"), "{said}");
        bench.sh(back);
        assert_eq!((&bench.undo(&run)["complete"], bench.picture()), (&json!(true), first), "{away}");
    }
}

#[test]
fn a_run_that_pops_my_stash_has_written_nothing() {
    let bench = Bench::new(BRANCHES);
    bench.replace("f", "1\n2\n3\n", "mine\n2\n");
    bench.sh("git stash -q");
    bench.changes();
    let run = bench.exec("git stash pop -q; sed -i s/7/seven/ f");
    assert_eq!(
        (bench.review(&run), bench.blame("f")),
        (vec!["f -7 +seven".into()], "owner . . . . sh . .".into())
    );
}

#[test]
fn an_undo_unstages_what_the_run_staged_and_nothing_else() {
    let mut bench = Bench::prepare(
        "git init -q; mkdir sub; cd sub; for f in a b c d mine; do seq 3 | sed s/^/$f/ > $f; done; git add -A; git commit -qm 1",
    );
    bench.root.push("sub");
    bench.start();
    let run = bench.exec("echo run | tee -a a b > new; rm c; mv d e; git add -A; echo later >> a");
    bench.sh("echo mine >> mine; sed -i 1s/^/mine/ b; git add mine; git show :./b | sed 1d > ../staged; git update-index --cacheinfo 100644,$(git hash-object -w ../staged),sub/b; rm ../staged");
    let undone = bench.undo(&run);
    assert_eq!(pick(&undone, "complete warnings"), json!([true, []]));
    assert_eq!(bench.sh("git status --porcelain"), "MM sub/b\nM  sub/mine\n");

    let run = bench.exec("echo run >> a; git add a; touch ../.git/index.lock");
    assert!(bench.undo(&run)["warnings"][0].as_str().unwrap().contains("index.lock"));
}

#[test]
fn a_definition_that_a_run_brings_in_with_git_needs_approval() {
    let playbook =
        "mkdir -p .sidebench/playbooks; echo 'steps: [{run: [\"true\"]}]' > .sidebench/playbooks/p.yaml";
    let bench = Bench::new(&format!(
        "{BRANCHES}; git switch -qc other; {playbook}; git add -A; git commit -qm p; git switch -q main"
    ));
    bench.call("trust::grant", json!({ "root": bench.root }));
    bench.exec("git switch -q other");
    let (status, answer) = bench.raw("runs::launch", &json!({ "playbook": "p" }));
    assert_eq!(answer["error"]["code"], "untrusted", "{status} {answer}");
}

#[test]
fn a_submodule_and_a_nested_clone_are_followed_too() {
    let library = format!("mkdir ../library; (cd ../library; {BRANCHES}); git init -q");
    for add in
        ["git -c protocol.file.allow=always submodule -q add ../library lib", "git clone -q ../library lib"]
    {
        let script = "cd lib; git merge -q origin/upstream; LOOK; sed -i s/2/two/ f; git add f";
        in_every_way(&format!("{library}; {add}"), script, |bench, script| {
            let run = bench.exec(script);
            assert_eq!(bench.review(&run), ["lib/f -2 +two"]);
            bench.sh("git -C lib stash -q");
            assert_eq!(bench.undo(&run)["files"][0]["elsewhere"], "the stash stash@{0}");
            bench.sh("git -C lib stash pop -q --index");
            assert_eq!(
                (&bench.undo(&run)["complete"], bench.sh("git -C lib status --porcelain")),
                (&json!(true), "".into())
            );
        });
        let bench = Bench::new(&library);
        assert!(!bench.review(&bench.exec(add)).iter().any(|hunk| hunk.starts_with("lib/")), "{add}");
    }
}

#[test]
fn a_switch_right_after_a_commit_is_no_part_of_the_run() {
    let setup = "git init -q; for n in $(seq 30); do seq 9 > f$n; done; git add -A; git commit -qm first
        git switch -qc upstream; sed -i 1iup f*; git commit -qam up; git switch -q main";
    let bench = Bench::new(setup);
    for round in 0..4 {
        bench.exec(&format!("sed -i '$a{round}' f*"));
        let run = bench.exec("git commit -qam mine; git switch -q upstream");
        assert_eq!((bench.review(&run), bench.attention()), (vec![], json!([])));
        bench.sh("git switch -q main");
    }
}

#[test]
fn lines_go_along_with_a_rename_that_commits_bring() {
    let setup = "git init -q; mkdir old; for n in $(seq 30); do seq ${n}01 ${n}09 > old/$n; done; git add -A
        git commit -qm first; git switch -qc upstream; sed -i 1iup old/*; git mv old new; git commit -qam up
        git switch -q main";
    for script in [
        "git commit -qam mine; LOOK; git merge -q --no-edit upstream",
        "git pull -q --rebase --autostash . upstream",
    ] {
        in_every_way(setup, script, |bench, script| {
            let first = bench.exec("sed -i s/305/mine/ old/3");
            let second = bench.exec(script);
            assert_eq!(
                (bench.review(&first), bench.review(&second)),
                (vec!["new/3 -305 +mine".into()], vec![])
            );
            bench.undo(&first);
            assert_eq!(
                (bench.sh("git diff upstream --stat; ls"), bench.attention()),
                ("new\n".into(), json!([]))
            );
        });
    }
}

#[test]
fn a_cherry_pick_that_is_resolved_at_once_brings_nobodys_lines() {
    let script =
        "git cherry-pick upstream || true; LOOK; sed -i '/^[<=>]/d' f; git add -A; git commit -q --no-edit";
    in_every_way(&format!("{BRANCHES}; echo mine >> f; git commit -qam mine"), script, |bench, script| {
        assert_eq!((bench.review(&bench.exec(script)), bench.attention()), (vec![], json!([])));
    });
}

#[test]
fn a_stash_that_comes_back_through_a_conflict_is_no_alarm() {
    let script =
        "git stash -q; LOOK; git pull -q . upstream; LOOK; git stash pop || true; sed -i '/^[<=>]/d' f";
    in_every_way(
        &format!("{BRANCHES}; git switch -q upstream; sed -i /9/d f; git commit -qam 9; git switch -q main"),
        script,
        |bench, script| {
            bench.replace("f", "9", "9\nmine");
            bench.exec(&format!("{script}; sed -i /9/d f"));
            assert_eq!((bench.sh("grep -c mine f"), bench.attention()), ("1\n".into(), json!([])));
        },
    );
}

#[test]
fn a_switch_that_renames_a_file_does_not_take_a_runs_earlier_deletion_for_its_own() {
    let bench = Bench::new(
        "git init -q; mkdir a; seq 20 > a/f; git add -A; git commit -qm first; git switch -qc later; git mv a b
        sed -i 2s/2/two/ b/f; cp b/f ../edited; echo 21 >> b/f; git commit -qam later; git switch -q main",
    );
    let run = bench.exec(&format!("rm a/f; {}; mkdir b; cp ../edited b/f", look()));
    for command in ["stash -uq", "switch -q later", "switch -q main", "stash pop -q"] {
        bench.sh(&format!("git {command}; {}", look()));
    }
    assert_eq!(bench.review(&run), ["b/f - +", "b/f -2 +two"]);
    bench.undo(&run);
    assert_eq!(bench.sh("git status --porcelain"), "");
}
