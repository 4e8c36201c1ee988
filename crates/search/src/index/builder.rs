//! Reads files into a new segment.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::query::{Trigram, trigram};
use super::segment::{Block, Blocks, Contents, IndexedFile, OPAQUE, Page, Span, checksum};
use super::stamp::{open, stamp};

/// A block ends with the line that reaches this size. A few huge files hold nearly every trigram, but not in one place.
const BLOCK_BYTES: u64 = 32 << 10;
const PAGE_BYTES: usize = 2 << 10;
/// A larger text file is always scanned.
pub(super) const MAX_FILE_BYTES: u64 = 64 << 20;
/// A block with more, such as one of base64, is always scanned.
const MOST_TRIGRAMS_A_BLOCK: usize = 20_000;
/// These three bound the memory that building takes.
const SEGMENT_BYTES: u64 = 64 << 20;
const SEGMENT_BLOCKS: usize = 16_384;
const SEGMENT_TRIGRAMS: usize = 500_000;

pub(super) struct Builder {
    contents: Contents,
    text_bytes: u64,
    /// By a trigram's first two bytes and then its last: where its list is, counting from 1.
    positions: Vec<Option<Box<[u32; 256]>>>,
    lists: Vec<List>,
    /// A bit for each trigram, set for those of the block in hand, which are also in `distinct`.
    seen: Vec<u64>,
    distinct: Vec<Trigram>,
    text: Vec<u8>,
}

#[derive(Default)]
struct List {
    last: u32,
    gaps: Vec<u8>,
}

impl Builder {
    pub(super) fn new() -> Self {
        Self {
            contents: Contents::default(),
            text_bytes: 0,
            positions: vec![None; (OPAQUE as usize >> 8) + 1],
            lists: vec![],
            seen: vec![0; OPAQUE as usize / 64],
            distinct: vec![0; MOST_TRIGRAMS_A_BLOCK + 1],
            text: vec![],
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.text_bytes >= SEGMENT_BYTES
            || self.contents.blocks.len().max(self.contents.files.len()) >= SEGMENT_BLOCKS
            || self.lists.len() >= SEGMENT_TRIGRAMS
    }

    /// Adds a file, unless it no longer has the `expected` stamp. A secret file is not read, since its trigrams would give it away.
    pub(super) fn add(&mut self, root: &Path, path: &Path, expected: u64) {
        let first = self.contents.blocks.len() as u32;
        let is_secret = sidebench_workspace::is_secret(&path.to_string_lossy());
        let read = open(&root.join(path))
            .ok()
            .filter(|_| !is_secret)
            .and_then(|file| self.read(&file).ok().flatten());
        if read.is_none() {
            self.add_block(0, 0, false);
        }
        if root.join(path).symlink_metadata().is_ok_and(|now| stamp(&now) == expected) {
            let count = self.contents.blocks.len() as u32 - first;
            let span = Span { first, count, is_whole: read.unwrap_or(true) };
            self.contents.files.push(IndexedFile {
                path: path.as_os_str().as_bytes().into(),
                stamp: expected,
                span,
            });
        }
    }

    /// Reads a file's trigrams. Says whether it has to be searched whole, or gives `None` if it may hold anything.
    fn read(&mut self, file: &File) -> io::Result<Option<bool>> {
        let is_too_large = file.metadata()?.len() > MAX_FILE_BYTES;
        let mut reader = BufReader::with_capacity(BLOCK_BYTES as usize, file.take(MAX_FILE_BYTES));
        let mut start = match reader.fill_buf()? {
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return Ok(None),
            [0xef, 0xbb, 0xbf, ..] => 3,
            _ => 0,
        };
        reader.consume(start as usize);
        let mut lines_before = 0;
        loop {
            self.text.clear();
            if reader.by_ref().take(BLOCK_BYTES).read_to_end(&mut self.text)? == 0 {
                return Ok(Some(false));
            }
            if !self.text.contains(&0) {
                if is_too_large {
                    return Ok(None);
                }
                reader.read_until(b'\n', &mut self.text)?;
            }
            // A search stops at the first NUL, or before it.
            let nul = memchr::memchr(0, &self.text);
            self.text.truncate(nul.unwrap_or(self.text.len()));
            self.add_block(start, lines_before, true);
            if nul.is_some() {
                return Ok(Some(true));
            }
            start += self.text.len() as u32;
            lines_before += memchr::memchr_iter(b'\n', &self.text).count() as u32;
        }
    }

    fn add_block(&mut self, start: u32, lines_before: u32, is_read: bool) {
        let block = self.contents.blocks.len() as u32;
        let length = if is_read { self.text.len() } else { 0 };
        self.contents.blocks.push(Block { start, end: start + length as u32, lines_before });
        self.text_bytes += length as u64;
        let mut count = 0;
        for bytes in self.text[..length].array_windows() {
            let found = trigram(*bytes);
            let word = &mut self.seen[found as usize / 64];
            let bit = 1 << (found % 64);
            // This has no branch, since whether a trigram is new cannot be predicted.
            self.distinct[count] = found;
            count += usize::from(*word & bit == 0);
            *word |= bit;
            if count > MOST_TRIGRAMS_A_BLOCK {
                break;
            }
        }
        let is_opaque = !is_read || count > MOST_TRIGRAMS_A_BLOCK || self.lists.len() > 2 * SEGMENT_TRIGRAMS;
        for at in 0..count {
            let found = self.distinct[at];
            self.seen[found as usize / 64] = 0;
            if !is_opaque && !found.to_be_bytes().contains(&b'\n') {
                self.note(found, block);
            }
        }
        if is_opaque {
            self.note(OPAQUE, block);
        }
    }

    fn note(&mut self, trigram: Trigram, block: u32) {
        let position = &mut self.positions[trigram as usize >> 8].get_or_insert_with(|| Box::new([0; 256]))
            [trigram as usize & 0xff];
        if *position == 0 {
            self.lists.push(List::default());
            *position = self.lists.len() as u32;
        }
        let list = &mut self.lists[*position as usize - 1];
        let mut gap = block - std::mem::replace(&mut list.last, block);
        while gap >= 0x80 {
            list.gaps.push(gap as u8 | 0x80);
            gap >>= 7;
        }
        list.gaps.push(gap as u8);
    }

    pub(super) fn write(mut self, file: &File) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(256 << 10, file);
        let mut page = Vec::new();
        let mut start = 0;
        let rows = (0..).zip(&self.positions).filter_map(|(high, row)| Some((high << 8, row.as_deref()?)));
        let mut lists = rows
            .flat_map(|(first, row)| (first..).zip(row))
            .filter(|(_, position)| **position > 0)
            .peekable();
        let blocks = self.contents.blocks.len();
        while let Some(&(first, _)) = lists.peek() {
            while let Some((trigram, position)) = lists.next_if(|_| page.len() < PAGE_BYTES) {
                let gaps = &self.lists[*position as usize - 1].gaps;
                let bits = (gaps.len() >= blocks.div_ceil(8)).then(|| Blocks::from_gaps(gaps, blocks).0);
                let list = bits.as_ref().unwrap_or(gaps);
                page.extend(Trigram::to_le_bytes(trigram));
                page.extend((list.len() as u16).to_le_bytes());
                page.extend(list);
            }
            out.write_all(&page)?;
            self.contents.pages.push(Page {
                first,
                start,
                length: page.len() as u32,
                checksum: checksum(&page),
            });
            start += page.len() as u32;
            page.clear();
        }
        out.write_all(&self.contents.encode()?)?;
        out.flush()
    }
}
