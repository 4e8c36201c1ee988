//! The guard, the merge, and what a save refuses.

use std::time::Duration;
use std::{fs, thread};

use serde_json::json;
use sidebench_testkit::{Calls, Scratch, until};

use crate::bench::Bench;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn a_program_that_keeps_the_file_open_goes_on_writing_to_it() {
    use std::io::Write;
    let bench = Bench::new("echo top > f");
    let mut log = fs::File::options().append(true).open(bench.root.join("f")).unwrap();
    log.write_all(b"one\n").unwrap();
    bench.replace("f", "top", "TOP");
    bench.replace("f", "TOP", "new top");
    log.write_all(b"two\n").unwrap();
    assert_eq!(bench.text("f"), "new top\none\ntwo\n");
}

#[test]
fn a_kill_during_saves_leaves_an_acknowledged_text_or_the_next_one() {
    let text = |n: usize| format!("{n:08}\n").repeat(5000 + n % 3 * 5000);
    let mut bench = Bench::prepare("mkdir sub; touch sub/plain sub/linked; ln sub/linked ../second-name");
    for round in 0..12 {
        bench.start();
        let path = ["sub/plain", "sub/linked"][round % 2];
        let owner = bench.clone();
        let first = round * 1000;
        let saver = thread::spawn(move || {
            let body = |n| json!({ "path": path, "content": text(n) }).to_string();
            (first..)
                .take_while(|n| {
                    owner
                        .try_post("/api/v1/editor/save", &[], body(*n).as_bytes())
                        .is_ok_and(|it| it.0 == 200)
                })
                .last()
        });
        until("a second save", || bench.bytes(path).starts_with(&text(first).as_bytes()[..7]).then_some(()));
        thread::sleep(Duration::from_millis(round as u64 * 7));
        bench.restart();
        let acknowledged = saver.join().unwrap().unwrap_or(first);
        assert!([text(acknowledged), text(acknowledged + 1)].contains(&bench.text(path)), "round {round}");
        assert_eq!(bench.sh("ls -A sub"), "linked\nplain\n");
        bench.kill();
    }
}
