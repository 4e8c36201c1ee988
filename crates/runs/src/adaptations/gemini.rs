//! In a folder that it does not trust, Gemini silently loads no MCP server and no GEMINI.md.

use std::fs;
use std::path::{Path, PathBuf};

use super::parse_settings;

pub(crate) const TRUST_VARIABLE: &str = "GEMINI_CLI_TRUST_WORKSPACE";

/// Whether the user has told Gemini to trust `folder`, or not to. `variable` reads the environment that it gets.
pub(crate) fn trust_in(folder: &Path, variable: impl Fn(&str) -> Option<String>) -> Option<bool> {
    let usual = || {
        let home = variable("GEMINI_CLI_HOME").or_else(|| variable("HOME"))?;
        Some(Path::new(&home).join(".gemini/trustedFolders.json"))
    };
    let file = variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH").map(PathBuf::from).or_else(usual)?;
    let rules = parse_settings(&fs::read_to_string(file).ok()?)?;
    let covers = |(path, level): &(&String, &serde_json::Value)| {
        let path = Path::new(path);
        let top = if *level == "TRUST_PARENT" { path.parent().unwrap_or(path) } else { path };
        top.canonicalize().is_ok_and(|top| folder.starts_with(top))
    };
    // Gemini goes by the rule whose path is the longest as written.
    let (_, level) = rules.as_object()?.iter().filter(covers).max_by_key(|(path, _)| path.len())?;
    Some(level == "TRUST_FOLDER" || level == "TRUST_PARENT")
}

#[test]
#[expect(clippy::disallowed_methods, reason = "a test writes its own files")]
fn the_longest_rule_around_a_folder_decides() {
    let home = tempfile::tempdir().unwrap();
    let at = |path: &str| home.path().canonicalize().unwrap().join(path);
    for folder in [".gemini", "work/a", "work/b/inner", "other"] {
        fs::create_dir_all(at(folder)).unwrap();
    }
    let rules = serde_json::json!({ at("work/a").to_str().unwrap(): "TRUST_PARENT", at("work/b/inner").to_str().unwrap(): "DO_NOT_TRUST" });
    fs::write(at(".gemini/trustedFolders.json"), format!("\u{feff}// Mine\r\n{rules}")).unwrap();
    let variable = |name: &str| (name == "HOME").then(|| home.path().to_str().unwrap().to_owned());
    let verdicts =
        ["work/a", "work/b", "work/b/inner", "other"].map(|folder| trust_in(&at(folder), variable));
    assert_eq!(verdicts, [Some(true), Some(true), Some(false), None]);
}
