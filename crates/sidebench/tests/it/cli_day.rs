//! A day's work from the command line: status, naming runs, diffs, undos, commits and attempts.

use insta::assert_snapshot;
use serde_json::json;
use sidebench_testkit::{Calls, Scratch};

use crate::bench::{BINARY, Bench};
use crate::cli::settings;

#[test]
fn two_runs_and_my_own_edit_in_one_file_become_three_commits() {
    let bench = Bench::repository("seq 9 > f");
    let _settings = settings();
    let script = "sidebench exec --name 'Fix one' -- sed -i s/1/one/ f; sed -i s/5/mine/ f
        sidebench exec --name 'Fix nine' -- sed -i s/9/nine/ f
        sidebench status | sed '/^Sidebench/,$d'; sidebench diff 'fix o' --stat; sidebench diff -U1 f; sidebench commit fix -m Both
        GIT_EDITOR='sed -i 1s/$/!/' sidebench commit 'fix o' > /dev/null; sidebench commit fix -m Nine > /dev/null; sidebench commit -m Mine > /dev/null
        sidebench commit --mine -m Again; git log -3 --format=%s; git status --short
        sidebench runs; sidebench why f:1 | head -3; sidebench blame -L 5,+1 f; sidebench restore f";
    assert_snapshot!(bench.session(script), @r#"
    In /ws
    No run is at work, and nothing needs you.

    Uncommitted  (sidebench commit RUN, or commit --mine)
      you
        f  +1 -1
      Fix one (012345)
        f  +1 -1
      Fix nine (012345)
        f  +1 -1

    Run 012345: Fix one
     f | 2 +-
     1 file changed, +1 -1
    Run 012345: Fix nine
    diff --git a/f b/f
    --- a/f
    +++ b/f
    @@ -8,2 +8,2 @@ hunk 3.0
     8
    -9
    +nine
    error[invalid_request]: "fix" could be 2 runs:
      012345  Fix nine
      012345  Fix one
    hint: Name one by its id.
    [exit 1]
    Run 012345: Fix one
    Run 012345: Fix nine
    There is nothing of that to commit.
    [exit 1]
    Mine
    Nine
    Fix one!
    012345  Jan 01 12:00  completed    command  Fix nine  1 file, committed
    012345  Jan 01 12:00  completed    command  Fix one  1 file, committed
    Written by Fix one (012345), Jan 01 12:00, traced
    Its command was:
      sed -i s/1/one/ f
    2 outside Jan 01 12:00 5| mine
    error[invalid_request]: restore takes a change's id from the log, and puts back the lines that it dropped or the files that it destroyed; "f" is none
    hint: To make a file what it was earlier: sidebench rewind 20m f. To see its changes: sidebench log f
    [exit 1]
    "#);
}

#[test]
fn undo_goes_back_run_by_run_and_lists_say_what_became_of_each() {
    let bench = Bench::repository("seq 3 > f");
    let _settings = settings();
    bench.exec("echo a > a");
    let applied = bench.run_on("worktree", "echo b > b");
    bench.call("runs::apply", applied.run(json!({})));
    let script = "undo() { sidebench undo -y \"$@\" | grep -v '^[-+@ ]\\|^To '; }
        undo; undo; ls; undo sh
        sidebench exec --name first -- sed -i s/1/one/ f; sidebench exec --name second -- sed -i s/one/uno/ f
        git stash -q; sidebench runs; git stash pop -q
        undo first second; cat f; undo --redo; head -1 f";
    assert_snapshot!(bench.session(script), @r"
    Run 012345: Work.
    b  reverted, deleted
    Run 012345: sh
    a  reverted, deleted
    f
    Run 012345: sh
    That is already undone.
    012345  Jan 01 12:00  completed    command  second  1 file, no longer in the files
    012345  Jan 01 12:00  completed    command  first  1 file, no longer in the files
    012345  Jan 01 12:00  completed    agent1   Work.  1 file, undone  [worktree, to apply]
    012345  Jan 01 12:00  completed    command  sh  1 file, undone
    Run 012345: first
    Run 012345: second
    f  reverted
    1
    2
    3
    f  reverted
    uno
    ");
}

#[test]
fn an_invocation_is_named_by_its_number() {
    let bench = Bench::repository("seq 3 > f");
    let _settings = settings();
    let mut agent = bench.puppet("agent", json!({ "name": "v1.2" }));
    agent.write("good", "x\n");
    agent.finish();
    agent.resume(json!({ "prompt": "More." }));
    agent.write("bad", "x\n");
    agent.finish();
    let script =
        "sidebench diff v1.2.1 --stat; sidebench diff v1.2.3; sidebench commit v1.2.1 -m Good | grep file
        sidebench undo --last -y | head -1; ls";
    assert_snapshot!(bench.session(script), @r"
    Run 012345.1: v1.2
     good | 1 +
     1 file changed, +1 -0
    error[invalid_request]: run 012345 has no invocation 3
    hint: Its invocations go from 1 to 2.
    [exit 1]
    Run 012345.1: v1.2
     1 file changed, 1 insertion(+)
    Run 012345.2: v1.2
    bad  reverted, deleted
    f
    good
    ");
}

#[test]
fn git_applies_a_piped_diff_in_reverse_whatever_the_files_are_like() {
    let files = r"printf '\357\273\277a\r\nb\r\n' > bom; printf 'caf\351\na\n' > latin; printf 'a\n\033[1m' > escape
        for name in moved edited gone tool 'a \\b'; do echo a $name > $(echo $name | tr ' ' _); done; echo a > 'x y'; ln -s bom link";
    let bench = Bench::new(&format!("git init -q ..; {files}; git add .; git commit -qm first"));
    bench.exec(
        "sed -i s/a/A/ bom latin escape edited a_* 'x y'; mv moved né; mv edited renamed; rm gone; chmod +x tool; touch empty
        ln -sf latin link; printf '\\0' > binary",
    );
    let said = bench
        .session("sidebench diff sh > ../../patch; git apply --whitespace=nowarn --reverse ../../patch; git status --short .");
    assert_eq!(said.split_once('\n').unwrap().1, "The patch lacks binary: binary.\n?? binary\n");
}

#[test]
fn attempts_in_worktrees_are_tried_compared_and_applied() {
    let bench = Bench::repository("mkdir sub; seq 3 > sub/f");
    let _settings = settings();
    bench.configure("[executors.prepared]\ntype = 'worktree'\nsetup = 'echo set up'");
    let script = "cd sub; sidebench exec -e worktree --name one -- sed -i s/2/one/ f 2> /dev/null
        sidebench exec -e prepared --name two -- sh -c 'sed -i s/2/two/ f; touch new' 2>&1 | sed 1d
        DATA=$PWD/f sidebench exec --in one -- sh -c 'cat $DATA f' | xargs; cat f $(sidebench path two)/sub/f | xargs
        sidebench diff one two -U0; sidebench apply -y; sidebench wait one; sidebench apply -y two > /dev/null; cat f | xargs
        sidebench status | sed '/^Uncommitted/,$d'";
    assert_snapshot!(bench.session(script), @r"
    set up
    Run 012345: completed.
    It changed 2 files in its worktree. Review with `sidebench diff 012345`, then `sidebench apply 012345`.
    Run 012345: one
    1 one 3 1 one 3
    Run 012345: two
    1 2 3 1 two 3
    Run 012345: one
    Run 012345: two
    diff --git a/sub/f b/sub/f
    --- a/sub/f
    +++ b/sub/f
    @@ -2 +2 @@
    -one
    +two
    diff --git a/sub/new b/sub/new
    new file mode 012345
    error[invalid_request]: that could be 2 runs:
      012345  two
      012345  one
    hint: Name one by its id.
    [exit 1]
    Run 012345: one
    Run 012345: completed.
    It changed 1 file in its worktree. Review with `sidebench diff 012345`, then `sidebench apply 012345`.
    Run 012345: two
    1 two 3
    In /ws
    No run is at work, and nothing needs you.

    Not applied  (sidebench diff RUN, then apply RUN or discard RUN)
      012345  Jan 01 12:00  completed    command  one  1 file  [worktree, to apply]
    ");
}

#[test]
fn wait_ends_with_the_run() {
    let bench = Bench::new("");
    let script = "mkfifo ../go; sidebench exec --name slow -- sh -c 'echo > ../go; read it < ../go; exit 3' > /dev/null & cat ../go
        touch ../said; sidebench wait 2> ../said > ../ended & until grep -q slow ../said; do sleep 0.05; done; echo > ../go; wait
        sed 's/^Run [0-9a-f]*/Run/' ../ended";
    assert_eq!(bench.session(script), "\nRun: failed. The command exited with status 3.\n[exit 1]\n");
}

#[test]
fn a_run_that_sets_my_work_aside_and_puts_it_back_commits_none_of_it() {
    let bench = Bench::repository("seq 5 | tee f > g; echo x > tool");
    bench.sh("sed -i s/5/mine/ f; chmod +x tool; printf '\\0' > new");
    for (number, aside, back) in [
        (1, "git stash -uq", "git stash pop -q"),
        (2, "mkdir ../k; cp -p f tool new ../k; git checkout -q .; rm new", "cp -p ../k/* ."),
    ] {
        let work = format!("{aside}; {BINARY} log; {back}; sed -i s/{number}/x/ g");
        let script = format!(
            "sidebench exec -- sh -c '{work}' > /dev/null 2>&1; sidebench commit sh -m Work > /dev/null 2>&1; git show --format= --name-only"
        );
        assert_eq!(bench.session(&script), "g\n", "{aside}");
    }
    let copy = format!(
        "sidebench exec -- sh -c 'mv f f.orig; {BINARY} log; sed s/1/x/ f.orig > f' > /dev/null; sidebench commit sh -m Work"
    );
    assert!(bench.session(&copy).contains("rests on uncommitted work by you"));
}

#[test]
fn hooks_and_the_author_come_from_the_terminal() {
    let bench = Bench::repository(
        "echo a > f; mkdir ../venv; echo '#!/bin/sh' > ../venv/lint; chmod +x ../venv/lint",
    );
    bench
        .sh("printf '#!/bin/sh\\nlint' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; echo b >> f");
    let script = "PATH=$PWD/../venv:$PATH GIT_AUTHOR_EMAIL=work@example.com sidebench commit -m Work > /dev/null; git log -1 --format=%ae";
    assert_eq!(bench.session(script), "work@example.com\n");
}

#[test]
fn a_move_that_leaves_a_new_file_behind_is_committed_whole() {
    let bench = Bench::repository("seq 20 > f");
    let script = format!(
        "sidebench exec -- sh -c 'mv f g; {BINARY} log; echo import g > f' > /dev/null; sidebench commit -m Work > /dev/null 2>&1; git status --short"
    );
    assert_eq!((bench.session(&script), bench.sh("git show HEAD:g | wc -l")), (String::new(), "20\n".into()));
}
