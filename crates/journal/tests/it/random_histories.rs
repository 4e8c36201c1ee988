//! The properties of undo on seeded random histories: edits, creations, deletions and moves.

use serde_json::json;
use sidebench_testkit::{Bench, Caller, Calls, Dice, Scratch, each};

fn act(bench: &Bench, run: &Caller, folder: &str, dice: &mut Dice) {
    let [path, other] = [(); 2].map(|()| format!("{folder}/{}", dice.below(4)));
    let exists = |path: &str| bench.root.join(path).exists();
    match dice.below(8) {
        0 if exists(&path) => {
            run.call("editor::delete", json!({ "path": path }));
        }
        1 if exists(&path) && !exists(&other) => {
            drop(run.call("editor::move", json!({ "from": path, "to": other })))
        }
        _ => {
            let text = if exists(&path) { bench.text(&path) } else { String::new() };
            let mut lines: Vec<&str> = text.lines().collect();
            let at = dice.below(lines.len() + 1);
            let removed = at..lines.len().min(at + dice.below(2));
            lines.splice(removed, (0..dice.below(3)).map(|_| ["x", "}", "", "y"][dice.below(4)]));
            let content = lines.join("\n") + ["\n", "\n", ""][dice.below(3)];
            run.call("editor::save", json!({ "path": path, "content": content, "overwrite": true }));
        }
    }
}

#[test]
fn redo_is_exact_and_complete_undos_restore_the_first_bytes() {
    let seeds: u64 = std::env::var("HISTORY_SEEDS").map_or(60, |count| count.parse().unwrap());
    let bench = Bench::new(&format!(
        r"for d in $(seq {seeds}); do mkdir $d; printf 'x\n}}\n\nx\n}}\n' | tee $d/0 > $d/1; echo y > $d/2; done"
    ));
    let mut restored = 0;
    for seed in 1..=seeds {
        let mut dice = Dice(seed);
        let folder = seed.to_string();
        let files = || {
            (0..4)
                .map(|name| std::fs::read_to_string(bench.root.join(format!("{folder}/{name}"))).ok())
                .collect::<Vec<_>>()
        };
        let first = files();
        let mut runs = vec![bench.attach("a"), bench.attach("b"), bench.attach("c")];
        for _ in 0..6 {
            act(&bench, &runs[dice.below(3)], &folder, &mut dice);
        }
        for run in &runs {
            bench.detach(run);
        }
        let story = || each(&bench.call("journal::log", json!({ "path": folder }))["changes"], "patch");
        let mut complete = true;
        while !runs.is_empty() {
            let undo = json!({ "run_id": runs.remove(dice.below(runs.len())).id });
            let before = files();
            if let Some(undo_id) = bench.call("journal::undo", undo.clone())["undo_id"].as_str() {
                bench.call("journal::undo", json!({ "undo_id": undo_id }));
            }
            assert_eq!(files(), before, "redo, with seed {seed}:\n{}", story());
            complete &= bench.call("journal::undo", undo)["complete"] == true;
        }
        if complete {
            assert_eq!(files(), first, "seed {seed}:\n{}", story());
            restored += 1;
        }
    }
    assert!(restored > seeds / 5, "only {restored} histories were undone completely");
}
