//! An alarm is raised for lines that were lost, once for each command, and lasts as long as the loss.

use serde_json::json;
use sidebench_testkit::{Calls, Scratch, each};

use crate::bench::{BINARY, Bench};

#[test]
fn a_command_that_changes_a_line_from_an_older_copy_is_an_alarm() {
    let save = json!({ "path": "f", "content": "top\nlimit = 30\nend\n" });
    for (source, lines) in [("../copy", json!([["limit = 30"]])), ("../fresh", json!([]))] {
        let bench = Bench::new(r"printf 'top\nlimit = 10\nend\n' > f");
        let token = bench.person(&["read", "edit"], None).token;
        let save = format!("SIDEBENCH_TOKEN={token} '{BINARY}' call editor::save '{save}'");
        bench.exec(&format!("cp f ../copy; {save}; cp f ../fresh; sed 's/0$/0 # seconds/' {source} > f"));
        assert_eq!(each(&bench.attention(), "lines"), lines, "{source}");
    }
}

#[test]
fn a_git_command_that_wipes_uncommitted_work_is_one_item_for_as_long_as_that_is_lost() {
    let setup = r"git init -q; for n in $(seq 20); do echo line > $n; done; git add -A; git commit -qm 1
        for n in $(seq 20); do echo older than the journal >> $n; done; printf '\0' > picture";
    for bench in [Bench::new(setup), Bench::untraced(setup)] {
        bench.save("notes", "my notes\n");
        let before = bench.picture();
        let mut agent = bench.puppet("agent", json!({}));
        agent.write("own", "the run's\n");
        agent.shell("git checkout -q -- . && git clean -fdq");
        agent.finish();
        let titles = || each(&bench.attention(), "title");
        assert_eq!(titles(), json!(["agent deleted notes, picture", "agent wiped others' work in 22 files"]));
        let restored =
            bench.call("journal::restore", json!({ "change_id": bench.attention()[1]["change_id"] }));
        assert_eq!(
            (&restored["complete"], bench.picture(), titles()),
            (&json!(true), before.clone(), json!([]))
        );
        bench.call("journal::undo", json!({ "undo_id": restored["undo_id"] }));
        assert_eq!(titles(), json!(["agent deleted notes, picture", "agent wiped others' work in 22 files"]));
        assert_eq!(
            (&bench.undo(&agent.id)["complete"], bench.picture(), titles()),
            (&json!(true), before, json!([]))
        );
    }
}

#[test]
fn git_that_takes_only_the_runs_own_work_or_committed_lines_is_no_alarm() {
    let bench = Bench::repository("seq 3 | tee f > g");
    bench.replace("f", "1", "mine");
    bench
        .exec("git commit -qam mine; echo own | tee new >> f; git checkout -q f; git clean -fq; git rm -q g");
    assert_eq!(bench.attention(), json!([]));
}
