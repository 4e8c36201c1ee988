//! The breaks that CHANGELOG.md lists, which the tests of the baselines therefore accept.
//!
//! An upgrade step ends with `<!-- breaks: FAULT -->` for each fault that those tests would report.

use std::path::Path;

const CHANGELOG: &str = include_str!("../../../../CHANGELOG.md");

/// Those of the releases after the one whose baseline this is.
pub(crate) fn listed_breaks(release: &Path) -> Vec<&'static str> {
    breaks_since(CHANGELOG, release.file_name().unwrap().to_str().unwrap())
}

fn breaks_since<'a>(changelog: &'a str, version: &str) -> Vec<&'a str> {
    let (later, _) =
        changelog.split_once(&format!("\n## {version}\n")).expect("the changelog has that release");
    let mut breaks = Vec::new();
    for step in later.split("\n### Upgrading\n").skip(1).flat_map(|rest| rest.split("\n#").next()) {
        breaks.extend(step.split("<!-- breaks: ").skip(1).map(|rest| rest.split_once(" -->").unwrap().0));
    }
    breaks
}

#[test]
fn only_the_upgrade_steps_of_later_releases_count() {
    let changelog = "\n## 3\n\n### Upgrading\n- Do. <!-- breaks: a --> <!-- breaks: b -->\n### New\n<!-- breaks: c -->\n## 2\n\
        \n### Upgrading\n- Do. <!-- breaks: d -->\n## 1\n";
    assert_eq!(
        [breaks_since(changelog, "2"), breaks_since(changelog, "1")],
        [vec!["a", "b"], vec!["a", "b", "d"]]
    );
}
