//! Each change and each line says how its author is known.

use serde_json::json;
use sidebench_attribution::CommandSpan;
use sidebench_store::ChangeId;
use sidebench_testkit::{Bench, Calls, Scratch, each, pick};

#[test]
fn a_lines_basis_follows_its_change_through_corrections() {
    let bench = Bench::new("echo old > f");
    let bases = || each(&bench.call("journal::blame", json!({ "path": "f" }))["ranges"], "basis");
    bench.save("f", "old\nsaved\n");
    bench.exec("echo traced >> f");
    bench.sh("echo found >> f");
    assert_eq!(bases(), json!([null, "token", "traced", "none"]));

    let author = bench.attach("robot").author();
    let span = CommandSpan::throughout(author);
    sidebench_journal::report_command(&bench.workspace, span, ChangeId::ZERO, |_| true).unwrap();
    assert_eq!(bases(), json!([null, "token", "traced", "timing"]));
    assert_eq!(pick(&bench.newest_change(), "author/name certainty"), json!(["robot", "inferred"]));

    bench.call("journal::saved", json!({ "path": "f" }));
    assert_eq!(bases(), json!([null, "token", "traced", "editor"]));
    bench.call("journal::assign", json!({ "change_ids": [bench.newest_change()["id"]] }));
    assert_eq!(bases(), json!([null, "token", "traced", "assigned"]));
}
