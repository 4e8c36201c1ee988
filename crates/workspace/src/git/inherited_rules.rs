//! The ignore rules that reach a workspace from outside it, for a copy of it that has no such surroundings.

use std::fs;
use std::path::Path;

use globset::Glob;
use sidebench_error::Result;

use super::Git;

impl Git {
    /// The rules as a `.gitignore` at the workspace's root would say them, the weakest first.
    pub fn inherited_rules(&self) -> Result<String> {
        let Some(checkout) = self.checkout()? else { return Ok(String::new()) };
        let exclude =
            self.git_dirs().pop().map(|common| (common.join("info/exclude"), checkout.prefix.as_path()));
        let mut above: Vec<&Path> = checkout.prefix.ancestors().skip(1).collect();
        above.reverse();
        let above = above.into_iter().filter_map(|folder| {
            Some((checkout.top.join(folder).join(".gitignore"), checkout.prefix.strip_prefix(folder).ok()?))
        });
        let mut rules = String::new();
        for (file, below) in exclude.into_iter().chain(above) {
            let text = fs::read_to_string(file).unwrap_or_default();
            let lines = text.trim_start_matches('\u{feff}').lines();
            rules.extend(lines.filter_map(|line| seen_from(below, line)).map(|rule| rule + "\n"));
        }
        Ok(rules)
    }
}

/// What a rule means in the folder `below` its own. `None` if nothing.
pub(crate) fn seen_from(below: &Path, line: &str) -> Option<String> {
    let (negation, pattern) = line.strip_prefix('!').map_or(("", line), |pattern| ("!", pattern));
    if !pattern.trim_end().trim_end_matches('/').contains('/') || pattern.starts_with('#') {
        return Some(line.into());
    }
    let mut rest = pattern.trim_start_matches('/');
    for folder in below {
        match rest.split_once('/')? {
            ("**", _) => break,
            (first, after) if Glob::new(first).ok()?.compile_matcher().is_match(folder) => rest = after,
            _ => return None,
        }
    }
    (!rest.is_empty()).then(|| format!("{negation}/{rest}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_rule_keeps_its_meaning_further_down() {
        for (rule, meaning) in [
            ("node_modules/", Some("node_modules/")),
            ("!*.log", Some("!*.log")),
            ("/out", None),
            ("apps/web/out/", Some("/out/")),
            ("!/apps/*/gen/keep", Some("!/gen/keep")),
            ("apps/**/cache", Some("/**/cache")),
            ("**/tmp", Some("/**/tmp")),
            ("apps/api/out", None),
        ] {
            assert_eq!(super::seen_from("apps/web".as_ref(), rule).as_deref(), meaning, "{rule}");
        }
    }
}
