//! Saves by an editor that says what its buffer started from.

use std::fs;

use serde_json::{Value, json};
use sidebench_store::Time;
use sidebench_testkit::{Bench, Calls, Scratch, each, pick};
use sidebench_workspace::Extent;

const TEXT: &str = "one\ntwo\nthree\nfour\nfive\n";

fn repository() -> Bench {
    Bench::repository(&format!("printf '{TEXT}' > f"))
}

fn report(bench: &Bench, mut buffer: Value) -> Value {
    buffer["written_at"] = json!(Time::from(fs::metadata(bench.root.join("f")).unwrap().modified().unwrap()));
    bench.call("journal::saved", json!({ "path": "f", "buffer": buffer }))
}

fn save(bench: &Bench, base: &str, content: &str) -> Value {
    bench.write("f", content);
    report(bench, json!({ "base": base, "content": content }))
}

fn outside(bench: &Bench, script: &str) {
    bench.sh(script);
    bench.workspace.recorder().catch_up(Extent::Workspace);
}

fn kinds(bench: &Bench) -> Value {
    each(&bench.attention(), "kind")
}

#[test]
fn a_stale_save_is_merged_each_time_and_both_authors_keep_their_lines() {
    let bench = repository();
    let run = bench.exec("sed -i s/one/ONE/ f");
    let first = TEXT.replace("five", "mine");
    let merged = save(&bench, TEXT, &first)["merged"].clone();
    assert_eq!((each(&merged["with"], "name"), &merged["complete"]), (json!(["sh"]), &json!(true)));
    assert_eq!([bench.text("f"), bench.blame("f")], ["ONE\ntwo\nthree\nfour\nmine\n", "sh . . . owner"]);

    save(&bench, &first, &first.replace("mine", "more"));
    assert_eq!([bench.text("f"), bench.blame("f")], ["ONE\ntwo\nthree\nfour\nmore\n", "sh . . . owner"]);
    assert_eq!(kinds(&bench), json!([]));
    assert_eq!(bench.undo(&run)["complete"], true);
    assert_eq!(bench.text("f"), TEXT.replace("five", "more"));

    // The buffer had the run's line, and has not heard of the undo.
    save(&bench, "ONE\ntwo\nthree\nfour\nmore\n", "ONE\ntwo\n3\nfour\nmore\n");
    assert_eq!(bench.text("f"), "one\ntwo\n3\nfour\nmore\n");
}

#[test]
fn a_merge_can_be_taken_back_and_is_made_once() {
    let bench = repository();
    bench.exec("echo six >> f");
    let merged = save(&bench, TEXT, TEXT)["merged"].clone();
    assert_eq!(bench.text("f"), format!("{TEXT}six\n"));
    let again = json!({ "path": "f", "buffer": { "base": TEXT, "content": TEXT } });
    assert_eq!(bench.call("journal::saved", again)["merged"], json!(null));
    bench.call("journal::undo", json!({ "undo_id": merged["undo_id"] }));
    assert_eq!(bench.text("f"), TEXT);
}

#[test]
fn where_both_changed_a_line_the_persons_stays_and_one_item_holds_both() {
    for script in ["sed -i s/two/theirs/ f", "sed -i 's/two/theirs/; s/five/FIVE/' f"] {
        let bench = repository();
        let run = bench.exec(script);
        let mine = TEXT.replace("two", "mine");
        let expected = bench.text("f").replace("theirs", "mine");
        save(&bench, TEXT, &mine);
        assert_eq!(bench.text("f"), expected);
        let items = bench.attention();
        assert_eq!(each(&items, "title"), json!(["You and sh changed the same lines of f"]));
        assert_eq!(
            pick(&items[0], "run_id conflicts/0/kept conflicts/0/dropped"),
            json!([run, "mine\n", "theirs\n"])
        );
        save(&bench, &expected, &expected.replace("mine", "both"));
        assert_eq!(kinds(&bench), json!([]));
    }
}

#[test]
fn a_line_that_the_buffer_had_is_the_persons_to_delete() {
    let bench = repository();
    bench.exec("echo six >> f");
    let reported = save(&bench, &bench.text("f"), &TEXT.replace("one", "mine"));
    assert_eq!(pick(&reported, "recorded merged changes/0/basis"), json!([true, null, "editor"]));
    assert_eq!((bench.text("f"), kinds(&bench)), (TEXT.replace("one", "mine"), json!([])));
}

#[test]
fn a_save_that_changed_nothing_takes_no_change_and_puts_nothing_back() {
    let bench = repository();
    for script in ["echo six >> f", "sed -i /six/d f"] {
        outside(&bench, script);
    }
    std::thread::sleep(std::time::Duration::from_millis(20));
    assert_eq!(pick(&save(&bench, TEXT, TEXT), "recorded changes merged"), json!([true, [], null]));
    assert_eq!(bench.text("f"), TEXT);
}

#[test]
fn a_save_is_found_under_a_later_write_and_when_it_came_in_two_pieces() {
    let bench = repository();
    bench.exec("sed -i s/one/ONE/ f");
    let mine = TEXT.replace("three", "mine");
    outside(&bench, ": > f");
    outside(&bench, &format!("printf '{mine}' > f"));
    bench.exec("echo six >> f");
    bench.call("journal::saved", json!({ "path": "f", "buffer": { "base": TEXT, "content": mine } }));
    assert_eq!(bench.text("f"), "ONE\ntwo\nmine\nfour\nfive\nsix\n");
    assert_eq!(bench.blame("f"), "sh . owner . . sh");
    assert_eq!(kinds(&bench), json!([]));
}

#[test]
fn a_save_over_what_git_did_stays_as_it_is() {
    let mine = TEXT.replace("five", "mine");
    for script in [
        "git stash -q",
        "git restore f",
        "git switch -qfc other; echo other > f; git commit -qam other; git switch -q main; git switch -q other",
    ] {
        let bench = repository();
        save(&bench, TEXT, &mine);
        outside(&bench, script);
        assert_eq!(save(&bench, &mine, &mine)["merged"], json!(null), "{script}");
        assert_eq!(bench.text("f"), mine);
    }
}

#[test]
fn git_hinders_no_merge_on_the_same_branch() {
    let upstream = "git switch -qc upstream; echo six >> f; git commit -qam six; git switch -q main";
    let cases: [(&[&str], &str); 6] = [
        (&["git commit -qam run"], ""),
        (&["git stash -q", "git stash pop -q"], ""),
        (&["git stash -q", "git pull -q . upstream", "git stash pop -q"], "six\n"),
        (&["git pull -q --rebase --autostash . upstream"], "six\n"),
        (&["git commit -qam run", "git pull -q --rebase . upstream"], "six\n"),
        (&["git commit -qam run", "git pull -q --no-rebase --no-edit . upstream"], "six\n"),
    ];
    for (scripts, pulled) in cases {
        for (is_by_run, base) in
            [(false, TEXT.into()), (true, TEXT.into()), (false, TEXT.replace("three", "3"))]
        {
            let bench = repository();
            outside(&bench, upstream);
            save(&bench, TEXT, &base);
            bench.exec("sed -i s/one/ONE/ f");
            for script in scripts {
                if is_by_run { _ = bench.exec(script) } else { outside(&bench, script) }
            }
            assert_eq!(kinds(&bench), json!([]), "{scripts:?}");
            let mine = TEXT.replace("three", "mine");
            save(&bench, &base, &mine);
            let expected = mine.replace("one", "ONE") + pulled;
            assert_eq!(
                (bench.text("f"), kinds(&bench)),
                (expected, json!([])),
                "{scripts:?} {is_by_run} {base}"
            );
        }
    }
}

#[test]
fn a_save_gets_stashed_lines_back_beside_later_work() {
    let mine = TEXT.replace("three", "mine");
    for later in ["echo six >> f", "git pull -q . upstream"] {
        let bench = repository();
        outside(&bench, "git switch -qc upstream; echo six >> f; git commit -qam six; git switch -q main");
        save(&bench, TEXT, &mine);
        outside(&bench, "git stash -q");
        bench.exec(later);
        save(&bench, &mine, &mine);
        assert_eq!((bench.text("f"), kinds(&bench)), (format!("{mine}six\n"), json!([])), "{later}");
    }
}

#[test]
fn uncommitted_lines_that_a_save_drops_after_a_switch_raise_an_item() {
    let mine = TEXT.replace("three", "mine");
    let bench = repository();
    outside(&bench, "git switch -qc other; sed -i s/one/1/ f; git commit -qam 1; git switch -q main");
    bench.exec("echo six >> f");
    outside(&bench, "git switch -qm other");
    save(&bench, TEXT, &mine);
    let item = bench.attention()[0].clone();
    assert_eq!(
        pick(&item, "title lines"),
        json!(["Your save overwrote f and dropped a newer line", ["six"]])
    );
    bench.call("journal::restore", json!({ "change_id": item["change_id"] }));
    assert_eq!(bench.text("f"), format!("{mine}six\n"));
}

#[test]
fn a_line_that_a_run_dropped_by_accident_is_not_dropped_again() {
    let bench = repository();
    let mine = format!("{TEXT}my own line\n");
    save(&bench, TEXT, &mine);
    bench.exec(&format!("printf '{}' > f", TEXT.replace("one", "ONE")));
    assert_eq!(kinds(&bench), json!(["dropped_lines"]));
    save(&bench, &mine, &mine);
    assert_eq!((bench.text("f"), kinds(&bench)), (mine.replace("one\n", "ONE\n"), json!([])));
}

#[test]
fn a_second_attempt_raises_no_alarm_and_is_merged_like_the_first() {
    let attempt = "sed -i 's/one/ONE/; 2a added' f";
    let mine = format!("{TEXT}mine\n");
    for is_undone in [false, true] {
        let bench = repository();
        let first = bench.exec(attempt);
        if is_undone {
            bench.undo(&first);
        } else {
            outside(&bench, "git checkout -q .");
        }
        bench.exec(attempt);
        assert_eq!(kinds(&bench), json!([]));
        save(&bench, TEXT, &mine);
        assert_eq!(bench.text("f"), mine.replace("one\ntwo\n", "ONE\ntwo\nadded\n"));
    }
}

#[test]
fn a_doubtful_base_is_looked_up_in_the_files_history() {
    let mine = TEXT.replace("five", "mine");
    let buffers = [
        // The edit reached the language server only after the write, and looked like a reload.
        json!({ "base": mine, "earlier_base": TEXT, "content": mine }),
        // The server was started on a buffer that had unsaved text.
        json!({ "base": TEXT.replace("five", "mi"), "base_differed": true, "content": mine }),
    ];
    for buffer in buffers {
        let bench = repository();
        bench.exec("sed -i s/one/ONE/ f");
        bench.write("f", &mine);
        report(&bench, buffer);
        assert_eq!(bench.text("f"), mine.replace("one", "ONE"));
    }
}

#[test]
fn line_ends_a_mark_and_a_missing_last_line_end_change_nothing() {
    let forms: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.trim_end().into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for form in forms {
        let bench = Bench::new("");
        bench.write("f", form(TEXT));
        bench.workspace.recorder().catch_up(Extent::Workspace);
        bench.run("run", |run| run.replace("f", "one", "ONE"));
        let mine = TEXT.replace("five", "mine");
        bench.write("f", form(&mine));
        report(&bench, json!({ "base": TEXT, "content": mine }));
        assert_eq!((bench.bytes("f"), kinds(&bench)), (form(&mine.replace("one", "ONE")), json!([])));
    }
}
