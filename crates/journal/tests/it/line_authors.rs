//! Lines keep their authors when they are reformatted, when they or their files move, and when their changes are dropped.

use serde_json::json;
use sidebench_testkit::{Bench, Calls, Scratch, pick};

const WORDS: &str = r"printf 'one\ntwo\nthree\nfour\nfive\n' > a";

#[test]
fn a_run_and_a_formatter_are_undone_in_either_order() {
    let first = "a = 'x'\n\nz = 1\n";
    let formatted = "a = \"x\"\r\n\r\nb = f(\r\n    \"p\",\r\n)\r\n\r\nz = 1\r\n";
    for formatter_first in [false, true] {
        let bench = Bench::new("");
        bench.write("f.py", first);
        bench.changes();
        let run = bench.run("run", |run| run.replace("f.py", "z", "b = f('p')\n\nz"));
        bench.write("../formatted", formatted);
        let formatter = bench.exec("cat ../formatted > f.py");
        assert_eq!(bench.blame("f.py"), "outside outside run run run run outside");
        if !formatter_first {
            assert_eq!(
                (&bench.undo(&run)["complete"], bench.text("f.py")),
                (&json!(true), "a = \"x\"\r\n\r\nz = 1\r\n".into())
            );
        }
        assert_eq!([&bench.undo(&formatter)["complete"], &bench.undo(&run)["complete"]], [true, true]);
        assert_eq!(bench.text("f.py"), first);
    }
}

#[test]
fn a_correction_reaches_a_weave_that_is_stored_already() {
    let mut bench = Bench::new(WORDS);
    bench.write("a", "zero\n".to_owned() + &bench.text("a"));
    let first = bench.newest_change()["id"].clone();
    for count in 0..20 {
        bench.save("a", &format!("zero\n{count}\n"));
    }
    assert_eq!(bench.blame("a"), "outside owner");
    bench.restart();
    bench.call("journal::assign", json!({ "change_ids": [first] }));
    assert_eq!(bench.blame("a"), "owner owner");
    bench.call("journal::forget", json!({ "path": "a" }));
    bench.restart();
    assert_eq!(bench.blame("a"), ". .");
}

#[test]
fn a_large_rewrite_has_its_true_counts() {
    let bench = Bench::new("seq 20000 > f");
    bench.configure("max_diff_bytes = 1000");
    bench.exec("sed -i s/000$/x/ f");
    assert_eq!(pick(&bench.newest_change(), "added removed"), json!([20, 20]));
}
