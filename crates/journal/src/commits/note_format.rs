//! Notes in git-ai's format, `authorship/3.0.0`: for each file the lines of each author, and then JSON about those.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::ops::RangeInclusive;

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

const DIVIDER: &str = "---\n";
/// A field of the JSON that no other tool writes.
const MARK: &str = "sidebench_version";
const HASH_DIGITS: usize = 14;

#[derive(Default)]
pub(super) struct NewNote {
    /// By path and by the key of their author, the numbers of the lines, in order.
    files: BTreeMap<String, BTreeMap<String, Vec<usize>>>,
    sessions: Map<String, Value>,
    humans: Map<String, Value>,
}

fn hash(text: &str) -> String {
    hex::encode(Sha256::digest(text))[..HASH_DIGITS].into()
}

impl NewNote {
    /// Gives the key for the lines of one turn of an agent's conversation.
    pub(super) fn session(&mut self, tool: &str, id: &str, turn: &str) -> String {
        let key = format!("s_{}", hash(&format!("{tool}:{id}")));
        self.sessions
            .insert(key.clone(), json!({ "agent_id": { "tool": tool, "id": id, "model": "unknown" } }));
        format!("{key}::t_{}", hash(turn))
    }

    /// Gives the key for the lines of `Name <email>`.
    pub(super) fn human(&mut self, author: &str) -> String {
        let key = format!("h_{}", hash(author));
        self.humans.insert(key.clone(), json!({ "author": author }));
        key
    }

    pub(super) fn add_line(&mut self, path: &str, key: String, line: usize) {
        self.files.entry(path.into()).or_default().entry(key).or_default().push(line);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub(super) fn text(&self, commit: &str) -> String {
        let mut text = String::new();
        // A line break in a name would let it pass for other lines of the note.
        for (path, authors) in self.files.iter().filter(|(path, _)| !path.contains('\n')) {
            let quote = if path.contains([' ', '\t']) || path == "---" { "\"" } else { "" };
            let _ = writeln!(text, "{quote}{path}{quote}");
            for (key, lines) in authors {
                let runs = lines.chunk_by(|line, next| line + 1 == *next).map(|run| match run {
                    [first, .., last] => format!("{first}-{last}"),
                    _ => run[0].to_string(),
                });
                let _ = writeln!(text, "  {key} {}", Vec::from_iter(runs).join(","));
            }
        }
        let mut facts = json!({
            "schema_version": "authorship/3.0.0", MARK: env!("CARGO_PKG_VERSION"), "base_commit_sha": commit, "prompts": {},
        });
        for (name, entries) in [("sessions", &self.sessions), ("humans", &self.humans)] {
            if !entries.is_empty() {
                facts[name] = entries.clone().into();
            }
        }
        format!("{text}{DIVIDER}{facts:#}\n")
    }
}

/// What is of use in a note, whichever tool wrote it.
#[derive(Default)]
pub(super) struct ReadNote {
    pub(super) is_ours: bool,
    /// By path, the lines that an agent wrote, with its name.
    agents: HashMap<String, Vec<(RangeInclusive<usize>, String)>>,
}

impl ReadNote {
    pub(super) fn parse(text: &str) -> Self {
        let mut lines = text.lines();
        let entries = Vec::from_iter(lines.by_ref().take_while(|line| *line != DIVIDER.trim_end()));
        let facts: Value = serde_json::from_str(&lines.collect::<String>()).unwrap_or_default();
        let mut note = Self { is_ours: facts.get(MARK).is_some(), ..Self::default() };
        let mut path = "";
        for entry in entries {
            let Some((key, ranges)) = entry.strip_prefix("  ").and_then(|entry| entry.split_once(' ')) else {
                path = entry.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(entry);
                continue;
            };
            // Older notes list their agents under `prompts`.
            let session = key.split_once("::").map_or(key, |(session, _)| session);
            let Some(tool) = ["sessions", "prompts"]
                .iter()
                .find_map(|list| facts[list][session]["agent_id"]["tool"].as_str())
            else {
                continue;
            };
            let ranges = ranges.split(',').filter_map(parse_range).map(|range| (range, tool.to_owned()));
            note.agents.entry(path.into()).or_default().extend(ranges);
        }
        note
    }

    pub(super) fn agent_at(&self, path: &str, line: usize) -> Option<&str> {
        self.agents
            .get(path)?
            .iter()
            .rfind(|(lines, _)| lines.contains(&line))
            .map(|(_, agent)| agent.as_str())
    }
}

fn parse_range(range: &str) -> Option<RangeInclusive<usize>> {
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    Some(first.trim().parse().ok()?..=last.trim().parse().ok()?)
}
