//! One buffer of the editor: its text, and how that stands to the file. The protocol does not tell of a reload, so a
//! buffer that comes to hold the file's text counts as reloaded.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};
use sidebench_store::{Settings, Time};
use sidebench_text::{decode, have_same_lines};

/// An editor tells of its last edit and of the save within this time.
const SAVE_SPAN: Duration = Duration::from_secs(1);

/// What a position's `character` counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum PositionEncoding {
    #[serde(rename = "utf-8")]
    Utf8,
    #[default]
    #[serde(rename = "utf-16")]
    Utf16,
    #[serde(rename = "utf-32")]
    Utf32,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Position {
    pub(super) line: usize,
    pub(super) character: usize,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Span {
    pub(super) start: Position,
    pub(super) end: Position,
}

/// Without a range, it replaces the whole text.
#[derive(Deserialize)]
pub(super) struct TextChange {
    range: Option<Span>,
    text: String,
}

pub(super) struct Document {
    /// Free of symlinks.
    pub(super) path: PathBuf,
    /// `None` once it has been too large to follow.
    text: Option<String>,
    /// What it was last loaded with or saved as.
    clean_text: String,
    pub(super) is_unsaved: bool,
    file: Option<FileText>,
}

struct FileText {
    /// Its inode, size and time of change.
    stamp: (u64, u64, i64, i64),
    modified: SystemTime,
    /// `None` if the buffer was opened from it.
    read_at: Option<Instant>,
    text: Option<String>,
}

impl PositionEncoding {
    fn width(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
            Self::Utf32 => 1,
        }
    }

    pub(super) fn length(self, text: &str) -> usize {
        text.chars().map(|character| self.width(character)).sum()
    }

    /// A position past the end of its line, or of the text, stands for that end.
    fn offset(self, text: &str, Position { line, character }: Position) -> usize {
        let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
        let line = text[start..].lines().next().unwrap_or_default();
        let mut counted = 0;
        for (at, letter) in line.char_indices() {
            if counted >= character {
                return start + at;
            }
            counted += self.width(letter);
        }
        start + line.len()
    }
}

impl Document {
    /// `None` for anything but a file on this machine.
    pub(super) fn open(uri: &str, text: String) -> Option<Self> {
        let named = url::Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()?;
        let text = Some(text).filter(|text| fits(text.len()));
        let clean_text = text.clone().unwrap_or_default();
        let mut document = Self { path: real_path(&named)?, text, clean_text, is_unsaved: false, file: None };
        if document.is_as_on_disk() {
            document.file.as_mut()?.read_at = None;
        }
        Some(document)
    }

    pub(super) fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    /// Says whether that was a reload.
    pub(super) fn change(&mut self, changes: Vec<TextChange>, encoding: PositionEncoding) -> bool {
        for TextChange { range, text: new } in changes {
            match (range, &mut self.text) {
                (None, _) => self.text = Some(new),
                (Some(Span { start, end }), Some(text)) => {
                    let start = encoding.offset(text, start);
                    text.replace_range(start..encoding.offset(text, end).max(start), &new);
                }
                (Some(_), None) => {}
            }
        }
        self.text.take_if(|text| !fits(text.len()));
        self.is_unsaved = self.text().is_none_or(|text| !have_same_lines(text, &self.clean_text));
        let is_reloaded = self.is_unsaved && self.is_as_on_disk();
        if is_reloaded {
            self.mark_clean();
        }
        is_reloaded
    }

    /// Whether the file is as it has been for a while. Neovim also tells of a save when it has written a copy.
    pub(super) fn is_untouched(&mut self) -> bool {
        self.is_as_on_disk();
        self.file.as_ref().is_some_and(|file| file.read_at.is_none_or(|at| at.elapsed() > SAVE_SPAN))
    }

    /// Gives the time of the write, unless the file has another text by now.
    pub(super) fn save(&mut self, text: Option<String>) -> Option<Time> {
        if let Some(text) = text {
            self.text = fits(text.len()).then_some(text);
        }
        self.mark_clean();
        let is_there = self.is_as_on_disk();
        // The clock of a network file system may be ahead.
        self.file.as_ref().filter(|_| is_there).map(|file| file.modified.min(SystemTime::now()).into())
    }

    pub(super) fn is_as_on_disk(&mut self) -> bool {
        let Ok(metadata) = fs::metadata(&self.path) else { return false };
        let stamp = (metadata.ino(), metadata.len(), metadata.ctime(), metadata.ctime_nsec());
        if self.file.as_ref().is_none_or(|file| file.stamp != stamp) {
            let is_readable = metadata.is_file() && fits(metadata.len() as usize);
            let bytes = is_readable.then(|| fs::read(&self.path).ok()).flatten();
            let text = bytes.and_then(|bytes| Some(decode(&bytes).ok()?.0.into_owned()));
            self.file = metadata.modified().ok().map(|modified| FileText {
                stamp,
                modified,
                read_at: Some(Instant::now()),
                text,
            });
        }
        let on_disk = self.file.as_ref().and_then(|file| file.text.as_deref());
        on_disk.zip(self.text()).is_some_and(|(on_disk, text)| have_same_lines(on_disk, text))
    }

    fn mark_clean(&mut self) {
        self.clean_text = self.text.clone().unwrap_or_default();
        self.is_unsaved = false;
    }
}

fn fits(bytes: usize) -> bool {
    bytes <= Settings::default().max_file_bytes
}

/// The file and some of its folders may not exist yet.
fn real_path(path: &Path) -> Option<PathBuf> {
    path.ancestors().find_map(|part| {
        let real = part.canonicalize().ok()?;
        Some(real.iter().chain(path.strip_prefix(part).ok()?).collect())
    })
}

#[test]
fn positions_count_what_was_agreed() {
    use PositionEncoding::*;
    let text = "a\r\né😀z\r\nlast";
    let rest = |encoding: PositionEncoding, line, character| {
        &text[encoding.offset(text, Position { line, character })..]
    };
    assert_eq!([rest(Utf8, 1, 6), rest(Utf16, 1, 3), rest(Utf32, 1, 2)], ["z\r\nlast"; 3]);
    assert_eq!([rest(Utf16, 1, 99), rest(Utf16, 2, 1), rest(Utf16, 9, 0)], ["\r\nlast", "ast", ""]);
    assert_eq!([Utf8, Utf16, Utf32].map(|encoding| encoding.length("é😀z")), [7, 4, 3]);
}
