//! Search gives the lines that ripgrep gives.

use serde_json::json;
use sidebench_testkit::{Calls, Scratch};

use crate::bench::Bench;

const FILES: &str = r#"
mkdir -p src/.hidden out sub/skipped; printf 'out\n*.log\n!keep.log\n' > .gitignore
echo skipped > sub/.ignore; echo by-rg > .rgignore
for f in src/a.rs src/.hidden/b out/c d.log keep.log sub/skipped/e by-rg 'a name' backup~; do printf 'one needle\n\nNeedle two\nend' > "$f"; done
printf 'needle\r\nneedle x\r\n' > crlf; printf '\357\273\277needle\n' > bom; printf 'needle caf\351\n' > latin
printf '\377\376n\0e\0e\0d\0l\0e\0\n\0' > utf16; printf 'needle\n\0' > binary; printf 'STRASSE \303\211\n' > upper
{ echo needle; seq 100000; printf '\0needle\n'; } > late-nul; ln -s src/a.rs link; ln -s src folder-link
"#;

#[test]
fn the_same_lines_in_a_repository_and_in_a_plain_folder() {
    for bench in [Bench::new(FILES), Bench::repository(FILES)] {
        for (pattern, ignore_case) in [
            ("needle", false),
            ("needle", true),
            ("^needle$", true),
            ("^$", false),
            (r"\bend\b|two", false),
            ("é", true),
            (r"e\s+\w", false),
            ("ref:", false),
        ] {
            let mut rg = bench.command("rg");
            rg.args([
                "--hidden",
                "-g",
                "!.git",
                "--json",
                if ignore_case { "-i" } else { "-s" },
                "-e",
                pattern,
            ]);
            let messages = serde_json::Deserializer::from_slice(&rg.output().unwrap().stdout)
                .into_iter()
                .collect::<Result<Vec<serde_json::Value>, _>>();
            let mut expected: Vec<_> =
                (messages.unwrap().iter().filter(|message| message["type"] == "match"))
                    .map(|found| {
                        (
                            found["data"]["path"]["text"].as_str().unwrap().to_owned(),
                            found["data"]["line_number"].as_u64(),
                        )
                    })
                    .collect();
            expected.sort();
            assert_eq!(expected.is_empty(), pattern == "ref:");

            let found =
                bench.call("editor::search", json!({ "pattern": pattern, "ignore_case": ignore_case }));
            let ours: Vec<_> = (found["files"].as_array().unwrap().iter())
                .flat_map(|file| {
                    file["hits"]
                        .as_array()
                        .unwrap()
                        .iter()
                        .map(|hit| (file["path"].as_str().unwrap().to_owned(), hit["line"].as_u64()))
                })
                .collect();
            assert_eq!(ours, expected, "{pattern}");
        }
    }
}
