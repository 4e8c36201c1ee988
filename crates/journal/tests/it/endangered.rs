//! Whose uncommitted work a run's git command would take.

use std::path::Path;

use serde_json::json;
use sidebench_shell::Script;
use sidebench_testkit::{Bench, Calls, Scratch};

const FILES: &str = "mkdir src; for name in f g src/h; do printf 'one\\ntwo\\nthree\\n' > $name; done";

/// Such as `f:owner src/h:outside`.
fn endangered(bench: &Bench, run_id: &str, command: &str) -> String {
    let run = bench.workspace.store().read(|db| db.stored_run(&run_id.to_owned().into())).unwrap();
    let mut found = Vec::new();
    for taking in Script::parse(command).git_takings() {
        let folder =
            bench.root.join(taking.folder.as_deref().unwrap_or(Path::new(""))).canonicalize().unwrap();
        sidebench_journal::find_endangered(&bench.workspace, &run, &taking, &folder, &mut found).unwrap();
    }
    Vec::from_iter(found.iter().map(|it| format!("{}:{}", it.path, it.author.name))).join(" ")
}

#[test]
fn each_command_endangers_what_it_would_take() {
    let bench = Bench::repository(&format!("{FILES}; printf '.env\\nnode_modules\\n' > .gitignore"));
    bench.sh("git branch src; echo KEY=1 > .env; mkdir node_modules notes; echo x > node_modules/x; echo n > notes/n");
    bench.replace("f", "one", "mine");
    bench.sh("git add f");
    bench.run("other", |other| other.replace("src/h", "one", "theirs"));
    let run = bench.exec("echo own >> g; echo own > new");
    for (command, expected) in [
        ("git reset --hard", "f:owner src/h:other"),
        ("cd src && git stash", "f:owner src/h:other"),
        ("git stash --staged", "f:owner"),
        ("git stash -u -- g notes", "notes/n:outside"),
        ("git checkout -- .", "src/h:other"),
        ("git checkout HEAD f g", "f:owner"),
        ("git checkout src", ""),
        ("git checkout -- g; git restore g", ""),
        ("git -C src restore '*'", "src/h:other"),
        ("git clean -f", ""),
        ("git clean -fd", "notes/n:outside"),
        ("git clean -fdx", "notes/n:outside .env:outside"),
        ("git clean -fdx -e .env -e notes", ""),
        ("git add -A", "f:owner src/h:other notes/n:outside"),
        ("git add src/h ./g; git commit -m x f", ""),
        ("git commit -am x", "f:owner src/h:other"),
        ("cd .. && git reset --hard", ""),
    ] {
        assert_eq!(endangered(&bench, &run, command), expected, "{command}");
    }
}

#[test]
fn a_runs_own_work_endangers_nobody() {
    for work in [
        "sed -i /two/d f; rm g; chmod +x src/h",
        "git mv f moved; echo more >> moved; git mv g plain",
        "printf 'three\\none\\ntwo\\n' > f",
        "sed -i 's/^/  /' f g",
        "git merge -q side || sed -i '/^[<=>]/d' f",
        "printf '\\0' > f; printf '\\0' > binary; echo log > run.log",
    ] {
        let bench = Bench::repository(&format!("{FILES}; echo '*.log' > .gitignore"));
        // The person's work is committed, or has been taken back.
        for (line, then) in [
            ("aside", "git checkout -qb side; git commit -qam side; git checkout -q -"),
            ("mine", "git commit -qam mine"),
        ] {
            bench.replace("f", "one", line);
            bench.sh(then);
        }
        bench.replace("g", "one", "gone again");
        bench.call("journal::undo", json!({ "change_ids": [bench.newest_change()["id"]] }));
        let run = bench.exec(work);
        assert_eq!(
            endangered(&bench, &run, "git reset --hard; git checkout .; git clean -fdx; git add -A"),
            "",
            "{work}"
        );
    }
}

#[test]
fn others_work_counts_in_any_form() {
    type Work = fn(&Bench);
    let works: [(Work, &str); 7] = [
        (|bench| drop(bench.save("f", "one\n    two\nthree\n")), "f:owner"),
        (|bench| drop(bench.save("f", "three\none\ntwo\n")), "f:owner"),
        (|bench| drop(bench.save("f", "one\nthree\n")), "f:owner"),
        (|bench| drop(bench.call("editor::delete", json!({ "path": "g" }))), "g:owner"),
        (|bench| drop(bench.sh("printf '\\0' > g")), "g:outside"),
        (|bench| drop(bench.sh("chmod +x g")), "g:outside"),
        (|bench| drop(bench.call("editor::move", json!({ "from": "g", "to": "z" }))), "g:owner z:owner"),
    ];
    for (work, expected) in works {
        let bench = Bench::repository(FILES);
        work(&bench);
        let run = bench.exec("echo own >> f");
        assert_eq!(endangered(&bench, &run, "git stash -u"), expected);
    }
}

#[test]
fn work_is_still_anothers_after_a_stash_a_formatter_or_if_it_is_older_than_the_journal() {
    let commit = "git init -q; git add .; git commit -qm first";
    let bench = Bench::new(&format!("{FILES}; {commit}; echo old >> g; sed -i /two/d src/h"));
    bench.save("f", "one\nthree\nx = 'mine'\n");
    bench.exec("git stash -q");
    let run = bench.exec("git stash pop -q");
    assert_eq!(endangered(&bench, &run, "git reset --hard"), "f:owner g:outside src/h:outside");
    let run = bench.exec("sed -i \"s/'/\\\"/g\" f; echo own | tee -a g >> src/h");
    assert_eq!(endangered(&bench, &run, "git reset --hard"), "f:owner g:outside src/h:outside");
}

#[test]
fn work_beyond_a_workspace_that_is_part_of_a_repository_counts() {
    let bench =
        Bench::new("cd ..; git init -q; echo a > top; git add top; git commit -qm first; echo b >> top");
    let run = bench.exec("true");
    assert_eq!(
        endangered(&bench, &run, "git reset --hard"),
        format!("{}/top:outside", bench.scratch.display())
    );
    assert_eq!(endangered(&bench, &run, "git checkout ."), "");
}
