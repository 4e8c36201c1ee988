//! Regex search over the files that ripgrep would read.

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{WalkBuilder, WalkState};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, IoContext, Result};
use sidebench_workspace::Workspace;

use crate::matching_lines::{Hit, LineFinder};

const MAX_CONTEXT_LINES: usize = 50;
/// Files are searched in parallel a round at a time. Rounds start small, so that a common pattern stops early.
const FIRST_ROUND: usize = 32;
const LARGEST_ROUND: usize = 1024;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchRequest {
    /// A regex in Rust's syntax, matched against each line.
    pub pattern: String,
    /// Take `pattern` as plain text.
    #[serde(default)]
    pub literal: bool,
    #[serde(default)]
    pub ignore_case: bool,
    /// Search only what these match, written as in `.gitignore`: `*.rs`, `src/**`. A leading `!` leaves out.
    #[serde(default)]
    pub include_glob: Vec<String>,
    /// The most lines to return. It defaults to, and is capped by, `search_max_matches`.
    pub max_matches: Option<usize>,
    /// Lines to return before and after each hit.
    #[serde(default)]
    #[schemars(range(max = MAX_CONTEXT_LINES))]
    pub context_lines: usize,
    /// Say where in each line the matches are.
    #[serde(default)]
    pub positions: bool,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Searched {
    /// In path order.
    pub files: Vec<FileHits>,
    /// How many hits were returned.
    pub total: usize,
    /// There are more.
    pub truncated: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct FileHits {
    pub path: String,
    pub hits: Vec<Hit>,
}

pub fn search(workspace: &Workspace, request: &SearchRequest) -> Result<Searched> {
    if request.context_lines > MAX_CONTEXT_LINES {
        let message = format!("context_lines is over {MAX_CONTEXT_LINES}");
        return Err(Error::invalid(message, "Use editor::read to see more of a file."));
    }
    let matcher = compile(request)?;
    let root = Path::new(workspace.root());
    root.metadata().about(workspace.root())?;
    let paths = searchable(workspace, &Globs::new(&request.include_glob)?);
    let cap = workspace.settings().search_max_matches;
    let most = request.max_matches.map_or(cap, |asked| asked.min(cap));

    let mut result = Searched::default();
    let (mut rest, mut round) = (paths.as_slice(), FIRST_ROUND);
    while !rest.is_empty() && !result.truncated {
        let (now, later) = rest.split_at(round.min(rest.len()));
        // One more than fits shows whether there are more.
        let wanted = most - result.total + 1;
        let found: Vec<Vec<Hit>> = now
            .par_iter()
            .map_init(
                || LineFinder::new(&matcher, request.context_lines, request.positions),
                |finder, path| finder.hits(&root.join(path), wanted),
            )
            .collect();
        for (path, mut hits) in now.iter().zip(found) {
            result.truncated |= hits.len() > most - result.total;
            hits.truncate(most - result.total);
            result.total += hits.len();
            if !hits.is_empty() {
                result.files.push(FileHits { path: path.to_string_lossy().into_owned(), hits });
            }
        }
        (rest, round) = (later, (round * 2).min(LARGEST_ROUND));
    }
    Ok(result)
}

fn compile(request: &SearchRequest) -> Result<RegexMatcher> {
    RegexMatcherBuilder::new()
        .fixed_strings(request.literal)
        .case_insensitive(request.ignore_case)
        .multi_line(true)
        .line_terminator(Some(b'\n'))
        .build(&request.pattern)
        .map_err(|error| {
            // The matcher's own message quotes the pattern inside a group that the caller never wrote.
            let parsed = regex_syntax::ast::parse::Parser::new().parse(&request.pattern);
            let error = parsed.map_or_else(|error| error.to_string(), |_| error.to_string());
            Error::invalid(
                format!("pattern is not a valid regex for one line: {error}"),
                "Escape special characters with a backslash, or set literal: true.",
            )
        })
}

/// The files that `rg --hidden -g '!.git'` reads, from the root and in order.
fn searchable(workspace: &Workspace, globs: &Globs) -> Vec<PathBuf> {
    let root = Path::new(workspace.root());
    let (found, paths) = mpsc::channel();
    let mut walk = WalkBuilder::new(root);
    walk.hidden(false).add_custom_ignore_filename(".rgignore").current_dir(root).build_parallel().run(|| {
        Box::new(|entry| {
            let Ok(entry) = entry else { return WalkState::Continue };
            if entry.file_name() == ".git" || workspace.hides(entry.path()) {
                return WalkState::Skip;
            }
            let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
            match entry.path().strip_prefix(root) {
                Ok(path) if is_file && globs.admit(path) && found.send(path.to_owned()).is_err() => {
                    WalkState::Quit
                }
                _ => WalkState::Continue,
            }
        })
    });
    let mut paths: Vec<PathBuf> = paths.try_iter().collect();
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths
}

/// Unlike ripgrep's `-g`, these only narrow: they never bring an ignored file back.
struct Globs {
    include: Gitignore,
    exclude: Gitignore,
}

impl Globs {
    fn new(globs: &[String]) -> Result<Self> {
        let invalid =
            |error| Error::invalid(format!("include_glob: {error}"), "Write globs like *.rs or src/**.");
        let (mut include, mut exclude) = (GitignoreBuilder::new("."), GitignoreBuilder::new("."));
        for glob in globs {
            let (builder, glob) = match glob.strip_prefix('!') {
                Some(glob) => (&mut exclude, glob),
                None => (&mut include, glob.as_str()),
            };
            let anchored = glob.strip_prefix('.').filter(|rest| rest.starts_with('/'));
            builder.allow_unclosed_class(false).add_line(None, anchored.unwrap_or(glob)).map_err(invalid)?;
        }
        Ok(Self { include: include.build().map_err(invalid)?, exclude: exclude.build().map_err(invalid)? })
    }

    fn admit(&self, path: &Path) -> bool {
        let matches = |globs: &Gitignore| globs.matched_path_or_any_parents(path, false).is_ignore();
        (self.include.is_empty() || matches(&self.include)) && !matches(&self.exclude)
    }
}
