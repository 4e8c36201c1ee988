//! An alarm is raised for lines that were lost, once for each command, and lasts as long as the loss.

use serde_json::json;
use sidebench_testkit::{Bench, Calls, Scratch};

#[test]
fn an_edit_in_place_is_no_alarm() {
    for first in ["", "import re\n\nmain()\n"] {
        let bench = Bench::repository("");
        bench.save("f", first);
        bench.exec("echo 'import os, sys' >> f");
        bench.sh("sed -i 's/import os, sys/import logging/' f");
        bench.call("editor::create", json!({ "path": "new" }));
        bench.save("new", "old.host = x\nold.port = 1\n");
        bench.exec("sed -i s/old/new/ new");
        assert_eq!(bench.attention(), json!([]));
    }
}

#[test]
fn a_block_that_is_moved_on_from_file_to_file_is_not_lost() {
    let bench = Bench::repository("for name in a b c; do echo $name > $name; done");
    bench.save("a", "a\ndef mine(x):\n    return x + 1\n");
    let first = bench.exec("sed 1d a >> b; sed -i 2,3d a");
    bench.exec("sed 1d b >> c; sed -i 2,3d b");
    assert_eq!(bench.attention(), json!([]));
    assert_eq!(bench.undo(&first)["files"][1]["reasons"], json!(["elsewhere"]));
}
