//! Regex search over the files that ripgrep would read.

use std::panic::resume_unwind;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, IoContext, Result};
use sidebench_workspace::Workspace;

use crate::index::{Index, Query};
use crate::matching_lines::{Hit, LineFinder};

const MAX_CONTEXT_LINES: usize = 50;
/// The lines of context in one answer.
const MOST_CONTEXT: usize = 40_000;
/// Fewer files are not worth starting a thread for.
const FILES_A_THREAD: usize = 8;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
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
    /// Lines to return before and after each hit. The hits end when those come to 40,000.
    #[serde(default)]
    #[schemars(range(max = MAX_CONTEXT_LINES))]
    pub context_lines: usize,
    /// Say where in each line the matches are.
    #[serde(default)]
    pub positions: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Searched {
    /// In path order.
    pub files: Vec<FileHits>,
    /// How many hits were returned.
    pub total: usize,
    /// There are more.
    pub truncated: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FileHits {
    pub path: String,
    pub hits: Vec<Hit>,
}

pub fn search(workspace: &Workspace, index: &Index, request: &SearchRequest) -> Result<Searched> {
    if request.context_lines > MAX_CONTEXT_LINES {
        let message = format!("context_lines is over {MAX_CONTEXT_LINES}");
        return Err(Error::invalid(message, "Use editor::read to see more of a file.")
            .for_people("Open the file to see more of it."));
    }
    let matcher = compile(request)?;
    let root = Path::new(workspace.root());
    let globs = Globs::new(&request.include_glob)?;
    root.metadata().about(workspace.root())?;
    let mut candidates =
        index.candidates(workspace, &Query::of(&request.pattern, request.literal, request.ignore_case));
    candidates.retain(|candidate| globs.admit(Path::new(&candidate.path)));
    let cap = workspace.settings().search_max_matches;
    let most = request.max_matches.map_or(cap, |asked| asked.min(cap));
    let most = MOST_CONTEXT
        .checked_div(2 * request.context_lines)
        .map_or(most, |with_context| most.min(with_context));

    // Files are taken in order, so when there are enough hits, all files before the last have been searched.
    let next = AtomicUsize::new(0);
    let total = AtomicUsize::new(0);
    let work = || {
        let mut finder = LineFinder::new(&matcher, request.context_lines, request.positions);
        let mut found = Vec::new();
        // One more than fits shows whether there are more.
        while let Some(room) = most.checked_sub(total.load(Relaxed))
            && let Some(candidate) = candidates.get(next.fetch_add(1, Relaxed))
        {
            let hits = finder.hits(&root.join(&*candidate.path), candidate.parts.as_ref(), room + 1);
            total.fetch_add(hits.len(), Relaxed);
            found.extend((!hits.is_empty()).then_some((&candidate.path, hits)));
        }
        found
    };
    // Each search has threads of its own, so that a long scan holds up no other search.
    let threads = rayon::current_num_threads().min(candidates.len() / FILES_A_THREAD);
    let mut found = thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        let theirs =
            helpers.into_iter().flat_map(|helper| helper.join().unwrap_or_else(|panic| resume_unwind(panic)));
        work().into_iter().chain(theirs).collect::<Vec<_>>()
    });
    found.sort_unstable_by_key(|(path, _)| *path);

    let mut result = Searched::default();
    for (path, mut hits) in found {
        result.truncated |= hits.len() > most - result.total;
        hits.truncate(most - result.total);
        result.total += hits.len();
        if !hits.is_empty() {
            result.files.push(FileHits { path: path.to_string_lossy().into_owned(), hits });
        }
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
                format!("the pattern is not a regular expression that one line can match: {error}"),
                "Escape special characters with a backslash, or set literal: true.",
            )
            .for_people("Escape special characters with a backslash, or search for plain text.")
        })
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
        let mut include = GitignoreBuilder::new(".");
        let mut exclude = GitignoreBuilder::new(".");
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
        let matches = |globs: &Gitignore| {
            !globs.is_empty() && globs.matched_path_or_any_parents(path, false).is_ignore()
        };
        (self.include.is_empty() || matches(&self.include)) && !matches(&self.exclude)
    }
}
