//! Four traced runs and an outside writer, all at full speed.

use std::collections::BTreeMap;

use serde_json::json;
use sidebench_testkit::{Calls, Scratch};

use crate::bench::Bench;

const RUNS: [&str; 4] = ["a", "b", "c", "d"];
const CHANGES_EACH: usize = 200;
const SHARED_LINES: usize = 400;

/// Each change adds a line that names its writer. Two in five go to three files that all five share.
fn script(writer: &str) -> String {
    format!(
        r#"for n in $(seq {CHANGES_EACH}); do
            line="{writer} $n"
            case $((n % 5)) in
                0) echo $line > {writer}-$n ;;
                1) echo $line >> {writer}-log ;;
                2) echo $line > ../{writer}-temp; mv ../{writer}-temp {writer}-$n ;;
                *) echo $line >> shared-$((n % 3)) ;;
            esac
            sleep 0.00$((n * $$ % 10))
        done"#
    )
}

#[test]
fn none_of_a_thousand_interleaved_changes_is_credited_wrongly() {
    let bench = Bench::new("touch shared-0 shared-1 shared-2");
    let mut runs = RUNS.map(|name| bench.spawn(name, &format!("echo ready; cat; {}", script(name))));
    for run in &mut runs {
        run.stdin.take();
    }
    bench.sh(&script("outside"));
    for run in &mut runs {
        assert!(run.wait().unwrap().success());
    }

    let mut counts = BTreeMap::<_, usize>::new();
    let mut wrong = Vec::new();
    for path in bench.sh("ls").lines() {
        let text = bench.text(path);
        let blame = bench.call("journal::blame", json!({ "path": path }));
        let mut lines = text.lines();
        for range in blame["ranges"].as_array().unwrap() {
            let author = &range["author"];
            for line in lines.by_ref().take(range["lines"].as_u64().unwrap() as usize) {
                let writer = line.split(' ').next().unwrap();
                let is_exact = author["name"] == writer && range["certainty"] == "exact";
                // Two writes to one file that overlap cannot be told apart, and then the journal says so.
                let is_candidate = path.starts_with("shared")
                    && author["candidates"]
                        .as_array()
                        .is_some_and(|all| all.iter().any(|it| it["name"] == writer));
                *counts.entry(if is_exact { "exact" } else { "ambiguous" }).or_default() += 1;
                wrong.extend(
                    (!is_exact && !is_candidate).then(|| format!("{path}: {line} by {}", author["name"])),
                );
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
    assert_eq!(counts.values().sum::<usize>(), 1000);
    // Calling every shared line ambiguous would never be wrong, and would be of no use.
    assert!(counts.get("ambiguous").is_none_or(|count| *count <= SHARED_LINES / 4), "{counts:?}");
}
