//! Fuzzy find over the paths of a workspace.

use std::borrow::Cow;
use std::cmp::Reverse;

use frizbee::{CaseMatching, Config, Matcher, Scoring, SortStrategy};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};
use sidebench_workspace::Workspace;
use sidebench_workspace::git::Paths;
use std::ops::Range;
use std::path::Path;
use unicode_normalization::UnicodeNormalization;

const MAX_QUERY_BYTES: usize = 1024;
const PATHS_A_TASK: usize = 2048;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindRequest {
    /// Letters of the path, in order and in any case: `schedcore` finds `kernel/sched/core.c`. Spaces are
    /// ignored. An empty query lists paths unranked.
    pub query: String,
    /// The default is `find_limit`.
    pub limit: Option<usize>,
    /// Include files that git does not track. Ignored ones never are.
    #[serde(default = "yes")]
    pub include_untracked: bool,
    /// If the query is a file's whole path, put that file first, even if it is ignored.
    #[serde(default)]
    pub prefer_path: bool,
}

fn yes() -> bool {
    true
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Found {
    /// Best first.
    pub matches: Vec<PathMatch>,
    /// How many paths were considered.
    pub scanned: usize,
    /// `max_find_candidates` was reached, so some paths were not considered.
    pub truncated: bool,
    /// The workspace is in a git repository.
    pub from_git: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct PathMatch {
    pub path: String,
    pub score: u32,
    /// The characters of `path` that matched, as indexes of Unicode code points.
    pub positions: Vec<usize>,
}

pub fn find(workspace: &Workspace, request: &FindRequest) -> Result<Found> {
    if request.query.len() > MAX_QUERY_BYTES {
        return Err(Error::invalid(
            format!("query is over {MAX_QUERY_BYTES} bytes"),
            "A few letters are enough.",
        ));
    }
    let settings = workspace.settings();
    let mut listing = workspace.git().listing()?;
    let paths = listing.paths(request.include_untracked);
    let from_git = listing.is_from_git();
    drop(listing);
    let scanned = paths.count().min(settings.max_find_candidates);
    let limit = request.limit.unwrap_or(settings.find_limit);
    let typed = request.query.trim();
    let as_path = workspace.entry_path(typed).ok();
    let is_spelled_as_a_path = typed.starts_with('/') || typed.starts_with("./");
    let mut matches =
        rank(&paths, scanned, as_path.as_deref().filter(|_| is_spelled_as_a_path).unwrap_or(typed), limit);
    let is_a_file = |path: &String| {
        workspace.target_path(path).is_ok() && Path::new(workspace.root()).join(path).is_file()
    };
    if let Some(path) = as_path.filter(|path| request.prefer_path && is_a_file(path)) {
        let score = matches.first().map_or(0, |best| best.score);
        matches.retain(|other| other.path != path);
        matches.insert(0, PathMatch { positions: (0..path.chars().count()).collect(), score, path });
        matches.truncate(limit);
    }
    Ok(Found { matches, scanned, truncated: scanned < paths.count(), from_git })
}

/// Ranks the first `scanned` paths.
fn rank(paths: &Paths, scanned: usize, query: &str, limit: usize) -> Vec<PathMatch> {
    let query: String = fold(query).split_whitespace().collect();
    if query.is_empty() {
        let unranked = |path: &&str| PathMatch { path: (*path).into(), score: 0, positions: vec![] };
        return paths.get(0..limit.min(scanned)).iter().map(unranked).collect();
    }
    let query = query.to_lowercase();
    // The start of a path is no better than the start of any word in it, and case earns nothing.
    let word_start = 8;
    let scoring = Scoring {
        prefix_bonus: word_start,
        delimiter_bonus: word_start,
        capitalization_bonus: word_start,
        matching_case_bonus: 0,
        // A gap must cost more than a word start earns, or scattered letters would beat whole words.
        gap_open_penalty: word_start + 1,
        ..Scoring::default()
    };
    let config = Config::default().casing(CaseMatching::Ignore).sort(SortStrategy::IndexAsc).scoring(scoring);
    let new_matcher = || Matcher::new(query.as_str(), &config);
    let best_of = |matcher: &mut Matcher, first: usize| {
        best(matcher, &paths.get(first..scanned.min(first + PATHS_A_TASK)), u32::from(word_start) + 1, limit)
    };
    let firsts = (0..scanned).into_par_iter().step_by(PATHS_A_TASK);
    let mut scored: Vec<_> = firsts.map_init(new_matcher, best_of).flatten_iter().collect();
    scored.sort_unstable();

    let describe = |(Reverse(score), _, path): Scored| PathMatch {
        path: path.into(),
        score,
        positions: positions(&query, path),
    };
    scored.into_iter().take(limit).map(describe).collect()
}

/// A path with its score and its length, so that the least is the best.
type Scored<'a> = (Reverse<u32>, usize, &'a str);

/// The `limit` best paths, in no order.
fn best<'a>(matcher: &mut Matcher, paths: &[&'a str], name_bonus: u32, limit: usize) -> Vec<Scored<'a>> {
    let folded: Vec<Cow<str>> = paths.iter().map(|path| fold(path)).collect();
    // The matcher is compiled anew for each type that it is given, which takes a minute, so it only ever gets `&str`.
    let folded: Vec<&str> = folded.iter().map(Cow::as_ref).collect();
    let in_path = matcher.match_list(&folded);
    let names: Vec<&str> = in_path.iter().map(|found| file_name(folded[found.index as usize])).collect();
    let with_path = in_path.iter().map(|found| (Reverse(found.score.into()), paths[found.index as usize]));
    let mut scored: Vec<Scored> = with_path.map(|(score, path)| (score, path.len(), path)).collect();
    for found in matcher.match_list(&names) {
        let (Reverse(score), ..) = &mut scored[found.index as usize];
        *score = (*score).max(u32::from(found.score) + name_bonus);
    }
    if scored.len() > limit {
        scored.select_nth_unstable(limit);
        scored.truncate(limit);
    }
    scored
}

/// Gives both Unicode normal forms one spelling. ASCII keeps its case, which marks the starts of words.
fn fold(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfd().flat_map(char::to_lowercase).collect() }
}

fn file_name(path: &str) -> &str {
    memchr::memrchr(b'/', path.as_bytes()).map_or(path, |slash| &path[slash + 1..])
}

/// Which characters of `path` to mark: the longest runs of the query, taken from its end and as far right as they go.
fn positions(query: &str, path: &str) -> Vec<usize> {
    // The folded path, and for each of its characters the index of the one that it came from.
    let mut text = Vec::new();
    let mut origins = Vec::new();
    for (index, character) in path.chars().enumerate() {
        text.extend(fold(character.encode_utf8(&mut [0; 4])).chars());
        origins.resize(text.len(), index);
    }
    let query: Vec<char> = query.chars().collect();
    let name_start = text.iter().rposition(|character| *character == '/').map_or(0, |slash| slash + 1);
    let from = if end_of_subsequence(&query, &text[name_start..]).is_some() { name_start } else { 0 };

    let mut positions = Vec::new();
    let mut unmarked = query.as_slice();
    let mut end = text.len();
    while let Some(run) = last_run(unmarked, &text, from..end, name_start) {
        unmarked = &unmarked[..unmarked.len() - run.len()];
        end = run.start;
        positions.extend(&origins[run]);
    }
    positions.sort_unstable();
    positions.dedup();
    positions
}

/// The longest end of `query` that stands unbroken in `text[within]` and leaves room before it for the rest.
fn last_run(query: &[char], text: &[char], within: Range<usize>, name_start: usize) -> Option<Range<usize>> {
    for split in 0..query.len() {
        let (rest, run) = query.split_at(split);
        let earliest = within.start + end_of_subsequence(rest, &text[within.clone()])?;
        let is_there =
            |start: &usize| run.iter().zip(&text[*start..]).all(|(a, b)| a.eq_ignore_ascii_case(b));
        let starts = (earliest..(within.end + 1).saturating_sub(run.len())).filter(is_there);
        if let Some(start) = starts.max_by_key(|start| *start >= name_start && starts_word(text, *start)) {
            return Some(start..start + run.len());
        }
    }
    None
}

/// The length of the shortest beginning of `text` that has the characters of `query` in their order.
fn end_of_subsequence(query: &[char], text: &[char]) -> Option<usize> {
    let mut end = 0;
    for wanted in query {
        end += text[end..].iter().position(|character| character.eq_ignore_ascii_case(wanted))? + 1;
    }
    Some(end)
}

fn starts_word(text: &[char], at: usize) -> bool {
    at == 0 || !text[at - 1].is_alphanumeric() || text[at - 1].is_lowercase() && text[at].is_uppercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranked(paths: &[&str], query: &str) -> Vec<PathMatch> {
        rank(&paths.iter().copied().collect(), paths.len(), query, 10)
    }

    #[track_caller]
    fn check_first(query: &str, paths: &[&str], expected: &str) {
        assert_eq!(ranked(paths, query)[0].path, expected);
    }

    #[track_caller]
    fn check_marks(query: &str, path: &str, expected: &str) {
        let characters: Vec<char> = path.chars().collect();
        let found = &ranked(&[path], query)[0];
        let marked = |(index, c): (usize, &char)| if found.positions.contains(&index) { *c } else { '.' };
        assert_eq!(characters.iter().enumerate().map(marked).collect::<String>(), expected);
    }

    #[test]
    fn file_names_then_word_starts_then_short_paths_rank_first() {
        check_first("main", &["main/other.rs", "deep/down/here/main.rs"], "deep/down/here/main.rs");
        check_first(
            "schedcore",
            &["doc/rescheduled/hardcore.h", "kernel/sched/core.c"],
            "kernel/sched/core.c",
        );
        check_first(
            "schedcore",
            &["sch_red_core.sh", "sched/cond_resched.h", "kernel/sched/core.c"],
            "kernel/sched/core.c",
        );
        check_first("core", &["core/x.c", "deep/hardcore.c"], "deep/hardcore.c");
        check_first("fb", &["fxxb.rs", "foo_bar.rs"], "foo_bar.rs");
        check_first("fb", &["foobar.ts", "FooBar.ts"], "FooBar.ts");
        check_first("lib", &["a/long/way/lib.rs", "z/lib.rs"], "z/lib.rs");
    }

    #[test]
    fn only_subsequences_match() {
        assert!(ranked(&["abc"], "acb").is_empty());
        assert_eq!(ranked(&["a/very/long/way/between/the/two/letters/of/the/query/z"], "az").len(), 1);
    }

    #[test]
    fn case_and_normal_form_do_not_matter() {
        for path in ["Caf\u{e9}.md", "cafe\u{301}.md"] {
            for query in ["caf\u{e9}", "CAFE\u{301}", "CAF\u{c9}.MD"] {
                check_first(query, &["cafx.md", path], path);
            }
        }
    }

    #[test]
    fn positions_count_code_points() {
        check_marks("core", "core/src/core.rs", ".........core...");
        check_marks("srcmain", "src/main.rs", "src.main...");
        check_marks("fb", "foo_bar_cob.rs", "f...b.........");
        check_marks("fb", "FooBarCob.ts", "F..B........");
        check_marks("drvnet", "drivers/net/tun.c", "dr.v....net......");
        check_marks("éb", "日本/aéb.txt", "....éb....");
        check_marks("az", "a/very/long/way/between/the/two/z", ".............a..................z");
    }
}
