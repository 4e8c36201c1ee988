//! Restarts, damage, and what the index must not hold.

use std::fs;

use serde_json::json;

use crate::rig::{Rig, until};

fn with_needles() -> Rig {
    let rig = Rig::new();
    for at in 0..30 {
        rig.write(&format!("f{at}"), format!("{}needle {at}\n", "hay\n".repeat(at * 1000)));
    }
    rig.await_indexed(30);
    rig
}

#[test]
fn it_is_kept_across_a_restart_and_what_changed_meanwhile_is_found() {
    let rig = with_needles();
    let before = rig.segments();
    let rig = rig.restart(|rig| rig.write("f0", "thread 0\n"));
    assert_eq!(rig.search("thread|needle 29", false).unwrap(), [("f0".into(), 1), ("f29".into(), 29_001)]);
    rig.await_indexed(30);
    assert!(before.iter().all(|segment| rig.segments().contains(segment)));
}

#[test]
fn damage_changes_no_answer_and_is_mended() {
    let damages: [fn(&mut Vec<u8>); 5] = [
        Vec::clear,
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes[0] ^= 1,
        |bytes| *bytes.last_mut().unwrap() ^= 1,
        |bytes| bytes.fill(0xff),
    ];
    let mut rig = with_needles();
    for (damage, is_running) in damages.into_iter().flat_map(|damage| [(damage, false), (damage, true)]) {
        let damaged = rig.segments();
        let spoil = |_: &Rig| {
            for segment in &damaged {
                let mut bytes = fs::read(segment).unwrap();
                damage(&mut bytes);
                fs::write(segment, bytes).unwrap();
            }
        };
        if is_running {
            spoil(&rig);
            assert_eq!(rig.search("needle 1", false), rig.scan("needle 1", false));
        }
        rig = rig.restart(|rig| {
            if is_running {
            } else {
                spoil(rig)
            }
        });
        assert_eq!(rig.search("needle 1", false).unwrap().len(), 11);
        until("new segments", || rig.segments().iter().all(|segment| !damaged.contains(segment)));
        until("the files to be indexed", || !rig.segments().is_empty());
        rig.await_indexed(30);
    }
}

#[test]
fn a_limit_and_context_reach_across_blocks() {
    let rig = Rig::new();
    rig.write("f", (1..=30_000).map(|line| format!("line {line}\n")).collect::<String>());
    rig.await_indexed(1);
    let found = rig.ask(json!({ "pattern": "line 2\\d999", "max_matches": 7 })).unwrap();
    assert_eq!(
        json!([found["total"], found["truncated"], found["files"][0]["hits"][6]["line"]]),
        json!([7, true, 26_999])
    );
    let found = rig.ask(json!({ "pattern": "line 20000", "context_lines": 1 })).unwrap();
    let expected =
        json!([{ "line": 20_000, "text": "line 20000", "before": ["line 19999"], "after": ["line 20001"] }]);
    assert_eq!(found["files"][0]["hits"], expected);
}

#[test]
fn a_write_through_another_name_is_found() {
    let rig = Rig::new();
    let outside = "../outside";
    rig.write(outside, "old\n");
    fs::hard_link(rig.root.join(outside), rig.root.join("f")).unwrap();
    rig.await_indexed(1);
    rig.write(outside, "new\n");
    assert_eq!(rig.search("new", false).unwrap(), [("f".into(), 1)]);
}

#[test]
fn it_holds_nothing_of_a_secret_file_or_of_a_closed_workspace() {
    let rig = Rig::new();
    rig.write(".env", "qzj\n");
    rig.write("plain", "wxv\n");
    rig.await_indexed(2);
    let holds = |trigram: &[u8; 3]| {
        let stored = [trigram[2], trigram[1], trigram[0], 0];
        rig.segments()
            .iter()
            .any(|it| fs::read(it).is_ok_and(|bytes| bytes.array_windows().any(|it| *it == stored)))
    };
    assert_eq!((holds(b"qzj"), holds(b"wxv"), rig.search("qzj", false).unwrap().len()), (false, true, 1));
    rig.write("plain", "other\n");
    rig.index.erase(&rig.workspace);
    assert!(!holds(b"wxv"));
    until("a new segment", || holds(b"oth"));
    rig.workspaces.close(&rig.workspace).unwrap();
    until("the index to go", || rig.segments().is_empty());
}

#[test]
fn segments_do_not_pile_up() {
    let rig = Rig::new();
    for files in 1..=9 {
        rig.write(&format!("f{files}"), "text\n");
        rig.await_indexed(files);
    }
    assert!(rig.segments().len() <= 6);
}

#[test]
fn search_goes_on_when_the_index_cannot_be_stored() {
    let rig = Rig::new();
    fs::write(rig.home.join("index"), "").unwrap();
    rig.write("f", "needle\n");
    until("the failure", || rig.index.status().index_error.is_some());
    assert_eq!(rig.search("needle", false).unwrap().len(), 1);
}

#[test]
fn a_write_through_a_new_link_is_found_under_the_old_name_too() {
    let rig = with_needles();
    fs::hard_link(rig.root.join("f0"), rig.root.join("link")).unwrap();
    rig.write("link", "thread\n");
    assert_eq!(rig.search("thread", false).unwrap(), [("f0".into(), 1), ("link".into(), 1)]);
}

#[test]
fn a_folder_that_has_left_is_not_read_through_a_symlink_in_its_place() {
    let rig = Rig::new();
    rig.write("a/inner/f", "text\n");
    rig.await_indexed(1);
    fs::rename(rig.root.join("a"), rig.root.join("../out")).unwrap();
    std::os::unix::fs::symlink("../out", rig.root.join("a")).unwrap();
    assert_eq!(rig.search("text", false).unwrap(), []);
    rig.write("../out/inner/g", "text\n");
    assert_eq!(rig.search("text", false).unwrap(), []);
}

#[test]
fn a_byte_order_mark_in_the_middle_of_a_file_is_text() {
    let rig = Rig::new();
    rig.write("f", b"first\n\xff\xfeneedle\n");
    assert_eq!(rig.ask(json!({ "pattern": "needle" })).unwrap()["files"][0]["hits"][0]["text"], "ÿþneedle");
}
