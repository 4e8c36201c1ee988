//! Lines keep their authors when they are reformatted, when they or their files move, and when their changes are dropped.

use serde_json::json;
use sidebench_testkit::{Calls, Scratch, each, outcomes};

use crate::bench::Bench;
use crate::head_moves::look;

const WORDS: &str = r"printf 'one\ntwo\nthree\nfour\nfive\n' > a";

#[test]
fn a_move_with_an_edit_is_one_move_in_whatever_order_it_is_made() {
    for script in
        ["git mv a b; sed -i s/one/ONE/ b", "sed s/one/ONE/ a > b; rm a", "sed s/one/ONE/ a > b; LOOK; rm a"]
    {
        let bench = Bench::repository(WORDS);
        bench.replace("a", "three", "mine");
        let run = bench.exec(&script.replace("LOOK", &look()));
        assert_eq!(bench.blame("b"), "sh . owner . .", "{script}");
        let files = &bench.call("journal::diff", json!({ "run_id": run }))["files"];
        assert_eq!((each(files, "kind"), each(files, "from")), (json!(["moved"]), json!(["a"])), "{script}");
        bench.replace("b", "five", "later");
        for _ in 0..2 {
            let undone = bench.undo(&run);
            assert_eq!(
                (&undone["complete"], bench.sh("ls; cat a")),
                (&json!(true), "a\none\ntwo\nmine\nfour\nlater\n".into())
            );
            bench.call("journal::undo", json!({ "undo_id": undone["undo_id"] }));
            assert_eq!(bench.blame("b"), "sh . owner . owner", "{script}");
        }
    }
}

#[test]
fn a_file_that_has_another_name_on_another_branch_comes_back_with_its_lines() {
    let bench = Bench::repository(WORDS);
    let run = bench.exec("echo six >> a; git commit -qam six");
    bench.sh(&format!("mv a b; {0}; seq 9 > b; {0}; rm b; {0}; git checkout -q a", look()));
    assert_eq!((bench.blame("a"), &bench.undo(&run)["complete"]), (". . . . . sh".into(), &json!(true)));
}

#[test]
fn a_block_that_a_run_moves_to_another_file_stays_its_authors() {
    let cut = "sed -i 2,3d a";
    let paste = "printf 'def mine():\\n    return 1\\nown\\n' >> b";
    for script in [format!("{cut}; {}; {paste}", look()), format!("{paste}; {}; {cut}", look())] {
        let bench = Bench::new(&format!("{WORDS}; echo top > b"));
        let author = bench.run("author", |run| run.replace("a", "one\n", "one\ndef mine():\n    return 1\n"));
        let before = bench.picture();
        let mover = bench.exec(&script);
        assert_eq!(bench.blame("b"), ". author author sh");
        let forced = bench.call("journal::undo", json!({ "run_id": author, "force": true }));
        assert_eq!(
            (outcomes(&forced), &forced["files"][0]["elsewhere"]),
            (json!([["a", "kept", ["elsewhere"]]]), &json!("b, to which sh moved it"))
        );
        assert_eq!((&bench.undo(&mover)["complete"], bench.picture()), (&json!(true), before));
        assert_eq!(bench.blame("a"), ". author author . . . .");
    }
}

#[test]
fn lines_keep_their_authors_when_retention_drops_their_changes() {
    let mut bench = Bench::new(WORDS);
    bench.run("run", |run| run.replace("a", "one", "ONE"));
    bench.sh("mv a b");
    bench.replace("b", "two", "mine");
    bench.configure("journal_max_bytes = 1");
    bench.restart();
    sidebench_testkit::until("retention", || {
        (bench.call("journal::log", json!({}))["changes"] == json!([])).then_some(())
    });
    bench.configure("");
    bench.restart();
    bench.undo(&bench.exec("sed -i s/ONE/again/ b"));
    assert_eq!(bench.blame("b"), "run owner . . .");
}
