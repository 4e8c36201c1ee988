//! Reading a file as text, with or without a tab.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, IoContext, Result};
use sidebench_store::Version;
use sidebench_text::{
    Encoding, LineEndings, decode, decode_beginning, escaped_length, escaped_prefix, split_lines,
};

use super::{Files, binary};
use crate::disk::{Snapshot, is_read_only, read_beginning};
use crate::jail::{Follow, Resolved};
use crate::language::language;
use crate::record::{Extent, Rows};
use crate::views::TextFile;
use crate::{PathRequest, Viewer, Writer};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadRequest {
    /// Relative to the workspace's root, or absolute inside it.
    pub path: String,
    /// The first line to return, counting from 1.
    #[schemars(range(min = 1))]
    pub start_line: Option<usize>,
    /// How many lines to return. The default is all the rest.
    pub line_count: Option<usize>,
    /// The most text to return. Over MCP the default is 14,000, and at most 200,000 are given: ask for more only if
    /// you will be shown all of it.
    #[schemars(range(min = 1))]
    pub max_bytes: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FileText {
    pub path: String,
    /// Without a byte order mark, and with the file's own line ends.
    pub content: String,
    /// A Monaco language id, or `plaintext`.
    pub language: String,
    /// Of the whole file, in bytes.
    pub size: u64,
    /// Unix seconds.
    pub mtime: i64,
    /// Of the whole file.
    pub version: Version,
    /// `content` is less than was asked for: the file is over `max_file_bytes`, or too long for one MCP result.
    pub truncated: bool,
    pub start_line: usize,
    /// The `start_line` that continues after `content`, if there is more.
    pub next_line: Option<usize>,
    /// Of a file over `max_file_bytes`, the lines of its beginning.
    pub total_lines: usize,
    pub encoding: Encoding,
    pub line_ending: LineEndings,
    pub read_only: bool,
    /// The real path, if `path` goes through a symlink. Changes are recorded under it.
    pub target: Option<String>,
    /// For an agent: who else is at work in this file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
}

impl Files {
    pub fn read(&self, viewer: &Viewer, request: &ReadRequest) -> Result<FileText> {
        let first = request.start_line.unwrap_or(1).checked_sub(1);
        let first = first.ok_or_else(|| Error::invalid("start_line is 0", "Lines count from 1."))?;
        let lines = first..first.saturating_add(request.line_count.unwrap_or(usize::MAX));
        let max_bytes = viewer.max_bytes.into_iter().chain(request.max_bytes).min();
        self.read_lines(
            &Viewer { max_bytes, ..viewer.clone() },
            &self.jail.resolve(&request.path, Follow::Links)?,
            lines,
        )
    }

    /// Reads a file and gives it a tab, unless it is too large to be saved back.
    pub fn open_tab(&self, writer: &Writer, request: &PathRequest) -> Result<FileText> {
        let file = self.read_lines(
            &writer.viewer,
            &self.jail.resolve(&request.path, Follow::Links)?,
            0..usize::MAX,
        )?;
        if file.size <= self.store.settings().max_file_bytes as u64 {
            self.tabs.open(&writer.author, &file.path)?;
        }
        Ok(file)
    }

    fn read_lines(&self, viewer: &Viewer, path: &Resolved, asked: Range<usize>) -> Result<FileText> {
        self.recorder.catch_up(Extent::File(&path.target));
        let root = self.jail.dir()?;
        let file = self.regular_file(&root, path)?.ok_or_else(|| self.not_found(&path.shown))?;
        let beginning;
        let decoded = match &file.bytes {
            Some(bytes) => decode(bytes),
            None => {
                beginning = read_beginning(&root, &path.target, self.store.settings().max_file_bytes)
                    .about(&path.shown)?;
                decode_beginning(&beginning)
            }
        };
        let (text, encoding) = decoded.map_err(|why| binary(&path.shown, why))?;

        let lines = split_lines(&text);
        let asked = asked.start.min(lines.len())..asked.end.min(lines.len());
        let budget = viewer.max_bytes.unwrap_or(usize::MAX);
        let mut used = 0;
        let fitting = lines[asked.clone()].iter().take_while(|line| {
            used += if viewer.max_bytes.is_some() { escaped_length(line) } else { 0 };
            used <= budget
        });
        let shown = asked.start..asked.start + fitting.count();
        // A line that does not fit by itself is shown in part, and does not count as seen.
        let (content, next) = match lines.get(asked.start) {
            Some(line) if shown.is_empty() && !asked.is_empty() => {
                (escaped_prefix(line, budget).to_owned(), asked.start + 1)
            }
            _ => (lines[shown.clone()].concat(), shown.end),
        };

        if file.bytes.is_some() {
            self.reported_times.note(viewer, &path.target, &file);
            // A full disk must not stop reading. A save that needs what is missing is refused.
            let read = TextFile { version: file.state.version, text: &text, encoding };
            if let Err(error) = self.remember_read(viewer, &path.target, &file, read, shown.clone()) {
                tracing::warn!("could not keep the version of {} that was read: {error}", path.shown);
            }
        }
        Ok(FileText {
            path: path.shown.clone(),
            content,
            language: language(&path.shown).into(),
            size: file.metadata.len(),
            mtime: file.mtime(),
            version: file.state.version,
            truncated: file.bytes.is_none() || shown != asked,
            start_line: asked.start + 1,
            next_line: (next < lines.len()).then_some(next + 1),
            total_lines: lines.len(),
            encoding,
            line_ending: LineEndings::of(&text),
            read_only: is_read_only(&root, &path.target, &file.metadata),
            target: (path.target != path.shown).then(|| path.target.clone()),
            notice: None,
        })
    }

    /// Keeps a version that a caller now holds, as the base of a later merge.
    fn remember_read(
        &self,
        viewer: &Viewer,
        path: &str,
        file: &Snapshot,
        read: TextFile,
        shown: Range<usize>,
    ) -> Result<()> {
        let mut rows = Rows::default();
        rows.keep_unless_stored(&self.store, path, file)?;
        let agent = self.agent(viewer);
        let update = match agent {
            Some(agent) => self.store.read(|db| agent.after_read(db, path, read, &shown))?,
            None => None,
        };
        if rows.is_empty() && update.is_none() {
            return Ok(());
        }
        self.store.write(|db| {
            rows.write(db, self.id, &Default::default())?;
            let Some((agent, update)) = agent.zip(update) else { return Ok(()) };
            db.note_read(self.id, agent.id, path)?;
            agent.save_view(db, path, &update)
        })
    }
}
