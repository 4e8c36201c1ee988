//! The matching lines of one file.

use std::collections::VecDeque;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::index::{Block, open, stamp};

/// Of a longer line, as in minified code, only the part around the first match is returned.
const MAX_LINE_BYTES: usize = 2000;
const LEAD_BYTES: usize = 200;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Hit {
    /// Counting from 1.
    pub line: u64,
    /// Without its line end.
    pub text: String,
    /// `text` is only the part of a very long line that is around the first match.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    /// With `truncated`: how many Unicode code points of the line come before `text`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<usize>,
    /// Present if `positions` was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub positions: Option<Vec<Span>>,
    /// The lines before it, if `context_lines` was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Vec<String>>,
    /// The lines after it, if `context_lines` was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Vec<String>>,
}

/// A match in `text`, in Unicode code points.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

pub(crate) struct LineFinder {
    searcher: Searcher,
    /// The searcher for blocks, which are known to hold text, and in which a byte order mark means nothing.
    plain_searcher: Searcher,
    text: Vec<u8>,
    /// A copy of the matcher, because threads that share one contend for its caches.
    matcher: RegexMatcher,
    context: usize,
    positions: bool,
}

struct Collector<'a> {
    matcher: &'a RegexMatcher,
    context: usize,
    positions: bool,
    wanted: usize,
    /// How many lines come before the part that is being searched.
    lines_before: u64,
    hits: Vec<Hit>,
    recent: VecDeque<String>,
}

impl LineFinder {
    pub(crate) fn new(matcher: &RegexMatcher, context: usize, positions: bool) -> Self {
        let mut builder = SearcherBuilder::new();
        builder.binary_detection(BinaryDetection::quit(0)).before_context(context).after_context(context);
        let plain_searcher = SearcherBuilder::new().bom_sniffing(false).build();
        Self {
            searcher: builder.build(),
            plain_searcher,
            text: vec![],
            matcher: matcher.clone(),
            context,
            positions,
        }
    }

    /// The first `wanted` hits. A file that has gone or cannot be read has none.
    pub(crate) fn hits(&mut self, path: &Path, parts: Option<&(u64, Vec<Block>)>, wanted: usize) -> Vec<Hit> {
        let Self { searcher, plain_searcher, text, matcher, context, positions } = self;
        let context = *context;
        let positions = *positions;
        let mut collector = Collector {
            matcher,
            context,
            positions,
            wanted,
            lines_before: 0,
            hits: vec![],
            recent: VecDeque::new(),
        };
        let Ok(file) = open(path) else { return vec![] };
        let is_as_indexed = |indexed: u64| file.metadata().is_ok_and(|now| stamp(&now) == indexed);
        let Some((_, blocks)) = parts.filter(|(indexed, _)| context == 0 && is_as_indexed(*indexed)) else {
            let _ = searcher.search_file(&*matcher, &file, &mut collector);
            return collector.hits;
        };
        for block in blocks {
            let length = (block.end - block.start) as usize;
            text.resize(text.len().max(length), 0);
            if collector.hits.len() >= wanted
                || file.read_exact_at(&mut text[..length], block.start.into()).is_err()
            {
                break;
            }
            collector.lines_before = block.lines_before.into();
            let _ = plain_searcher.search_slice(&*matcher, &text[..length], &mut collector);
        }
        collector.hits
    }
}

impl Collector<'_> {
    /// Makes a line, matching or not, the context of the hits before it and after it.
    fn pass(&mut self, number: u64, line: &[u8]) {
        let line = text(window(line, 0));
        let near = self.hits.iter_mut().rev().take_while(|hit| number - hit.line <= self.context as u64);
        for hit in near.filter(|hit| hit.line < number) {
            hit.after.get_or_insert_default().push(line.clone());
        }
        if self.recent.len() == self.context {
            self.recent.pop_front();
        }
        self.recent.push_back(line);
    }

    fn spans(&self, shown: &[u8]) -> Vec<Span> {
        let is_utf8 = str::from_utf8(shown).is_ok();
        let characters = |end: usize| {
            if is_utf8 { shown[..end].iter().filter(|byte| starts_character(byte)).count() } else { end }
        };
        let mut spans = Vec::new();
        let _ = self.matcher.find_iter(shown, |found| {
            spans.extend(
                (!found.is_empty())
                    .then(|| Span { start: characters(found.start()), end: characters(found.end()) }),
            );
            true
        });
        spans
    }
}

impl Sink for Collector<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        let line = without_line_end(found.bytes());
        let number = self.lines_before + found.line_number().unwrap_or(0);
        let truncated = line.len() > MAX_LINE_BYTES;
        let first =
            if truncated { self.matcher.find(line).ok().flatten().map_or(0, |it| it.start()) } else { 0 };
        let shown = window(line, first.saturating_sub(LEAD_BYTES));
        let has_context = self.context > 0;
        self.hits.push(Hit {
            line: number,
            text: text(shown),
            truncated,
            offset: truncated
                .then(|| text(&line[..shown.as_ptr().addr() - line.as_ptr().addr()]).chars().count()),
            positions: self.positions.then(|| self.spans(shown)),
            before: has_context.then(|| self.recent.iter().cloned().collect()),
            after: has_context.then(Vec::new),
        });
        if has_context {
            self.pass(number, line);
        }
        // The last hit that will be kept may still be owed context.
        Ok(self.hits.len() < self.wanted + self.context)
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext) -> io::Result<bool> {
        self.pass(line.line_number().unwrap_or(0), without_line_end(line.bytes()));
        Ok(true)
    }
}

fn without_line_end(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line)
}

fn starts_character(byte: &u8) -> bool {
    byte & 0xc0 != 0x80
}

/// The part of a line that is returned, from about `start`, cut between characters.
fn window(line: &[u8], start: usize) -> &[u8] {
    if line.len() <= MAX_LINE_BYTES {
        return line;
    }
    let boundary = |from: usize| {
        (from..line.len()).take(4).find(|at| starts_character(&line[*at])).unwrap_or(from.min(line.len()))
    };
    &line[boundary(start)..boundary(start + MAX_LINE_BYTES)]
}

fn text(line: &[u8]) -> String {
    sidebench_text::decode_unmarked(line).0.into_owned()
}
