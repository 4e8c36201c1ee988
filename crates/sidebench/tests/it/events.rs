//! The event stream's cursors and filters.

use serde_json::json;
use sidebench_testkit::{Calls, Scratch, until};

use crate::bench::Bench;

#[test]
fn without_a_cursor_it_starts_now_and_with_zero_it_replays_in_order() {
    let bench = Bench::new("");
    bench.sh("seq 300 | xargs touch");
    bench.changes();
    let mut live = bench.stream("");
    bench.save("last", "x");
    let last = live.next().unwrap();
    assert_eq!((last.id, &last.data["path"]), (live.start + 1, &json!("last")));
    let ids: Vec<i64> = bench.stream("after=0").take(last.id as usize).map(|event| event.id).collect();
    assert_eq!(ids, (1..=last.id).collect::<Vec<_>>());
}

#[test]
fn filters_narrow_by_workspace_run_and_type() {
    let bench = Bench::new("");
    let other = bench.second_workspace();
    let agent = bench.attach("agent");
    bench.save("by-person", "x");
    agent.save("by-agent", "x");
    bench.call("editor::save", json!({ "root": other, "path": "elsewhere", "content": "x" }));
    let first =
        |filter: String| bench.stream(&format!("after=0&type=editor::changed,reset&{filter}")).paths(1);
    assert_eq!(first(format!("run_id={}", agent.id)), json!(["by-agent"]));
    assert_eq!(first(format!("root={}", other.display())), json!(["elsewhere"]));
    for query in ["type=editor::chaged", "after=x", "after=-1", "cursor=1"] {
        assert_eq!(bench.get(&format!("/api/v1/events?{query}")).status(), 400, "{query}");
    }
}

#[test]
fn a_cursor_that_is_not_kept_gives_a_reset() {
    let mut bench = Bench::new("");
    bench.save("a", "x");
    bench.save("b", "x");
    bench.configure("journal_max_bytes = 1");
    bench.restart();
    until("retention", || (bench.call("journal::log", json!({}))["changes"] == json!([])).then_some(()));
    // Retention goes on to drop the workspace's own events, which would reset the streams below.
    bench.configure("");
    bench.restart();
    let last = bench.stream("after=0").start;
    let mut streams = [1, 999, 0, last].map(|cursor| bench.stream(&format!("after={cursor}")));
    for stream in &mut streams[..2] {
        let reset = stream.next().unwrap();
        assert_eq!(
            (reset.kind.as_str(), reset.id, reset.data),
            ("reset", reset.id.max(last), json!({ "cursor": reset.id }))
        );
    }
    bench.save("c", "x");
    let paths = streams
        .map(|mut stream| stream.find(|event| event.kind == "editor::changed").unwrap().data["path"].take());
    assert_eq!(paths, ["c"; 4]);
}

#[test]
fn a_reader_that_does_not_read_delays_nobody_and_misses_nothing() {
    let bench = Bench::new("seq 5000 > ../text");
    let mut slow = bench.stream("type=editor::changed");
    let mut quick = bench.stream("type=editor::changed");
    // Far more than the sockets' buffers hold.
    bench.sh("tee $(seq 600) < ../text > /dev/null");
    bench.newest_change();
    bench.save("last", "x");
    for stream in [&mut quick, &mut slow] {
        assert_eq!(stream.nth(600).unwrap().data["path"], "last");
    }
}
