//! What an editor is given to show in a file.

use serde_json::{Value, json};
use sidebench_testkit::{Bench, Calls, Scratch, pick};

const SETUP: &str = "seq -f 'line %g' 9 > f";

fn marks(bench: &Bench, path: &str, list: &str, fields: &str) -> Value {
    let marks = bench.call("editor::marks", json!({ "path": path }));
    marks[list].as_array().unwrap().iter().map(|mark| pick(mark, fields)).collect()
}

#[test]
fn only_the_uncommitted_work_of_runs_is_marked() {
    let bench = Bench::repository(SETUP);
    let hunks = |path| marks(&bench, path, "hunks", "title start lines");
    let work = |path| marks(&bench, path, "work", "title ranges/0/start ranges/0/lines");
    assert_eq!([hunks("f"), work("f")], [json!([]), json!([])]);
    bench.run("early", |run| run.replace("f", "line 1", "first"));
    bench.sh("git commit -qam early");
    let late = bench.run("late", |run| {
        run.replace("f", "line 3", "third\nand more");
        run.replace("f", "line 7\n", "");
    });
    bench.replace("f", "line 9", "mine");
    let expected = [json!([["late", 3, 2], ["late", 8, 0]]), json!([["late", 3, 2]])];
    assert_eq!([hunks("f"), work("f")], expected);

    bench.sh("git stash -q");
    assert_eq!([hunks("f"), work("f")], [json!([]), json!([])]);
    bench.sh("git stash pop -q");
    assert_eq!([hunks("f"), work("f")], expected);
    bench.sh("mv f g");
    assert_eq!([hunks("g"), work("g")], expected);
    bench.undo(&late);
    assert_eq!([hunks("g"), work("g")], [json!([]), json!([])]);
}

#[test]
fn outside_a_repository_all_work_is_marked() {
    let bench = Bench::new(SETUP);
    bench.run("run", |run| run.replace("f", "line 2", "second"));
    assert_eq!(marks(&bench, "f", "hunks", "start lines"), json!([[2, 1]]));
    assert_eq!(marks(&bench, "f", "work", "ranges/0/start ranges/0/lines"), json!([[2, 1]]));
}

#[test]
fn items_stand_at_their_lines_of_today() {
    let bench = Bench::repository(&format!("{SETUP}; cp f ../old; echo same >> f; echo same >> f"));
    let base = bench.text("f");
    bench.exec("sed -i 's/line 2/theirs/; s/line 5/near/' f");
    let content = base.replace("line 2", "same").replace("line 6", "beside");
    bench.write("f", &content);
    bench.call("journal::saved", json!({ "path": "f", "buffer": { "base": base, "content": content } }));
    bench.sh("cp f ../copy");
    bench.replace("f", "line 8", "line 8\nmy own words");
    bench.exec("sed 's/line 4/fourth/' ../copy > f");
    bench.replace("f", "line 1", "top\nline 1");
    let mut items = marks(&bench, "f", "items", "kind start lines left_out");
    items.as_array_mut().unwrap().sort_by_key(Value::to_string);
    assert_eq!(
        items,
        json!([
            ["conflict", 3, 1, ["theirs"]],
            ["dropped_lines", 10, 0, ["my own words"]],
            ["joined", 6, 2, []]
        ])
    );
}
