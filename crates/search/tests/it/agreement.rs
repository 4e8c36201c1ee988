//! Random patterns after random edits: indexed search and a scan give the same lines, from the very next query.

use std::fs;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::rig::Rig;

/// The Kelvin sign and the long s fold to ASCII letters.
const WORDS: &[&str] = &[
    "ab",
    "abc",
    "Ask",
    "a\u{17f}\u{212a}",
    "ASK",
    "été",
    "ÉTÉ",
    "σας",
    "ΣΑΣ",
    "日本",
    "x1",
    "x22",
    "_",
    " ",
];
const ATOMS: &[&str] =
    &[".", r"\w", r"\d", r"\s", "[a-c]", "[éσk]", "[^a]", r"\b", "^", "$", r"\A", r"(?-u:\xe9)", "s", "k"];
const PATHS: &[&str] = &["a", "b.log", "d", "d/a", "d/e", "d/e/b.log", "d0", "d-x/a", "f/a", "f/.env"];

fn pattern() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![4 => select(WORDS), 1 => select(ATOMS)].prop_map(String::from);
    leaf.prop_recursive(3, 10, 3, |part| {
        let repeat = select(&["?", "*", "+", "{2}", "{1,3}", "{4,}"][..]);
        prop_oneof![
            4 => prop::collection::vec(part.clone(), 2..4).prop_map(|parts| parts.concat()),
            2 => prop::collection::vec(part.clone(), 2..4).prop_map(|parts| format!("({})", parts.join("|"))),
            2 => (part.clone(), repeat).prop_map(|(part, repeat)| format!("(?:{part}){repeat}")),
            1 => part.prop_map(|part| format!("(?i:{part})")),
        ]
    })
}

/// Some have several blocks, a byte order mark, a NUL, or bytes that are not UTF-8.
fn content() -> impl Strategy<Value = Vec<u8>> {
    let padding = format!("{}\n", "-".repeat(999)).repeat(33).into_bytes();
    let piece = prop_oneof![
        60 => select(WORDS).prop_map(Vec::from),
        15 => select(&["\n", "\n", "\r\n", "\n\u{feff}"][..]).prop_map(Vec::from),
        2 => Just(vec![0xe9]),
        2 => Just(padding),
    ];
    (prop::collection::vec(piece, 0..60), 0..12).prop_map(|(pieces, kind)| {
        let bytes = pieces.concat();
        match kind {
            0 => ["\u{feff}".as_bytes(), &bytes].concat(),
            1 => [&bytes, &b"\0abc\n"[..]].concat(),
            2 => format!("\u{feff}{}", String::from_utf8_lossy(&bytes))
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect(),
            _ => bytes,
        }
    })
}

fn draw<T>(runner: &mut TestRunner, strategy: impl Strategy<Value = T>) -> T {
    strategy.new_tree(runner).unwrap().current()
}

/// Many are not possible as things stand, and fail.
fn edit(rig: &Rig, runner: &mut TestRunner) -> std::io::Result<()> {
    let [path, other] = [(); 2].map(|()| rig.root.join(draw(runner, select(PATHS))));
    let folder = path.parent().unwrap();
    fs::create_dir_all(folder)?;
    match draw(runner, 0..20) {
        0 => fs::remove_file(path),
        1 => fs::remove_dir_all(path),
        2 | 3 => fs::rename(path, other),
        4 => std::os::unix::fs::symlink(rig.root.join("nowhere"), path),
        5 | 6 => {
            let name = draw(runner, select(&[".gitignore", ".ignore", ".rgignore"][..]));
            fs::write(
                folder.join(name),
                draw(runner, select(&["", "", "*.log", "e", "d/", "!d\n!*.log"][..])),
            )
        }
        7 => fs::create_dir(folder.join(".git")).or_else(|_| fs::remove_dir(folder.join(".git"))),
        8 => fs::write(rig.root.with_file_name(".ignore"), draw(runner, select(&["", "f"][..]))),
        // The same size and time.
        9 | 10 => {
            let bytes = fs::read(&path)?;
            let time = path.metadata()?.modified()?;
            fs::write(&path, bytes.to_ascii_uppercase())?;
            fs::File::open(path)?.set_modified(time)
        }
        _ => fs::write(path, draw(runner, content())),
    }
}

#[test]
fn indexed_and_scanned_search_agree() {
    let rig = Rig::new();
    let mut runner = TestRunner::deterministic();
    for at in 0..20 {
        rig.write(&format!("still/{at}"), draw(&mut runner, content()));
    }
    let steps = std::env::var("INDEX_STEPS").map_or(150, |steps| steps.parse().unwrap());
    let mut with_hits = 0;
    for step in 0..steps {
        if step % 15 == 0 {
            // The new file tells this update from the last.
            rig.write(&format!("still/step-{step}"), "");
            rig.await_indexed(rig.files().len());
        }
        let _ = edit(&rig, &mut runner);
        let random = [(); 3].map(|()| draw(&mut runner, (pattern(), any::<bool>())));
        for (pattern, ignore_case) in [("abc|ASK".into(), false)].into_iter().chain(random) {
            let found = rig.search(&pattern, ignore_case);
            assert_eq!(found, rig.scan(&pattern, ignore_case), "step {step}: {pattern:?}, {ignore_case}");
            with_hits += usize::from(found.is_some_and(|lines| !lines.is_empty()));
        }
    }
    assert!((steps * 2..steps * 4).contains(&with_hits), "{with_hits}");
}
