//! A target for each parser of Sidebench's own. `seeds/` has a folder of inputs for each, past crashes among them.

mod text;

/// It panics if the input shows a fault.
pub type Target = fn(&[u8]);

/// `name` is that of a folder in `seeds/`.
pub fn target(name: &str) -> Target {
    match name {
        "agent-output" => sidebench_runs::fuzz::agent_output,
        "definition" => |bytes| sidebench_runs::fuzz::definition(&String::from_utf8_lossy(bytes)),
        "encoding" => text::encoding,
        "extension-output" => sidebench_canvas::fuzz::extension_output,
        "git-text" => |bytes| sidebench_workspace::fuzz::git_text(&String::from_utf8_lossy(bytes)),
        "hook-payload" => sidebench::fuzz::hook_payload,
        "json" => text::json,
        "location" => |bytes| sidebench_companion::fuzz::location(&String::from_utf8_lossy(bytes)),
        "merge" => |bytes| text::merging(parts(bytes)),
        "observation" => sidebench_companion::fuzz::observation,
        "patch" => |bytes| text::patch(parts(bytes)),
        "pattern" => |bytes| {
            let [pattern, line] = parts(bytes);
            sidebench_search::fuzz::pattern(&pattern, &line);
        },
        "pipe" => sidebench_executors::fuzz::pipe,
        _ => panic!("there is no fuzz target {name:?}"),
    }
}

/// Several texts from one input, between its `~`s.
fn parts<const N: usize>(bytes: &[u8]) -> [String; N] {
    let mut parts = bytes.split(|byte| *byte == b'~');
    std::array::from_fn(|_| String::from_utf8_lossy(parts.next().unwrap_or_default()).into())
}

#[test]
fn no_seed_shows_a_fault() {
    let entries = |folder: &std::path::Path| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    for folder in entries(concat!(env!("CARGO_MANIFEST_DIR"), "/seeds").as_ref()) {
        let target = target(folder.file_name().unwrap().to_str().unwrap());
        for seed in entries(&folder) {
            target(&std::fs::read(seed).unwrap());
        }
    }
}
