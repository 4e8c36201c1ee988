//! One immutable file of the index: for each trigram, which blocks of some files have it.
//!
//! It holds pages of lists in the order of their trigrams, then its [`Contents`], then a footer. Every read is checked
//! against a checksum, so damage is found when it would matter. That is also why nothing is synced.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::query::{Query, Trigram};

/// The format's number seeds the checksums, so a segment in another format counts as damaged.
const FORMAT: u64 = 1;
/// The length of the contents, and their checksum.
const FOOTER_BYTES: u64 = 16;
/// Stands for a trigram in the list of the blocks that may hold anything.
pub(super) const OPAQUE: Trigram = 1 << 24;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Contents {
    pub(super) pages: Vec<Page>,
    pub(super) blocks: Vec<Block>,
    pub(super) files: Vec<IndexedFile>,
}

/// Each list in it is its trigram (4 bytes), its length (2), and either a bit for each block or, if that is shorter,
/// the gaps between blocks as LEB128.
#[derive(Serialize, Deserialize)]
pub(super) struct Page {
    pub(super) first: Trigram,
    pub(super) start: u32,
    pub(super) length: u32,
    pub(super) checksum: u64,
}

/// Whole lines of a file.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Block {
    pub(crate) start: u32,
    pub(crate) end: u32,
    pub(crate) lines_before: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct IndexedFile {
    pub(super) path: Vec<u8>,
    pub(super) stamp: u64,
    pub(super) span: Span,
}

/// Which of a segment's blocks are a file's.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Span {
    pub(super) first: u32,
    pub(super) count: u32,
    /// The file's blocks cannot be searched apart, as those of a binary or UTF-16 file cannot.
    pub(super) is_whole: bool,
}

pub(super) struct Segment {
    pub(super) path: PathBuf,
    pub(super) blocks: Vec<Block>,
    /// The file that each block is of, unless that had changed when the segment was opened.
    pub(super) owners: Vec<Option<Arc<OsStr>>>,
    file: File,
    pages: Vec<Page>,
}

/// A bit for each block.
#[derive(Clone)]
pub(super) struct Blocks(pub(super) Vec<u8>);

pub(super) fn checksum(bytes: &[u8]) -> u64 {
    xxh3_64_with_seed(bytes, FORMAT)
}

fn damaged() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "it is damaged, or of another release")
}

fn read_checked(file: &File, start: u64, length: u64, expected: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    file.read_exact_at(&mut bytes, start)?;
    if checksum(&bytes) == expected { Ok(bytes) } else { Err(damaged()) }
}

impl Contents {
    /// Encodes the contents, with the footer.
    pub(super) fn encode(&self) -> io::Result<Vec<u8>> {
        let mut bytes = postcard::to_stdvec(self).map_err(io::Error::other)?;
        bytes.extend([bytes.len() as u64, checksum(&bytes)].map(u64::to_le_bytes).as_flattened());
        Ok(bytes)
    }
}

impl Blocks {
    pub(super) fn has(&self, block: u32) -> bool {
        self.0[block as usize / 8] & (1 << (block % 8)) != 0
    }

    pub(super) fn from_gaps(gaps: &[u8], blocks: usize) -> Self {
        let mut bits = vec![0; blocks.div_ceil(8)];
        let mut block = 0;
        let mut shift = 0;
        for byte in gaps {
            block += usize::from(byte & 0x7f) << shift;
            shift = if byte & 0x80 == 0 { 0 } else { shift + 7 };
            if shift == 0 {
                bits[block / 8] |= 1 << (block % 8);
            }
        }
        Self(bits)
    }

    fn combine(&mut self, other: &Self, combine: impl Fn(u8, u8) -> u8) {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            *own = combine(*own, *other);
        }
    }
}

impl Segment {
    pub(super) fn open(path: PathBuf) -> io::Result<(Self, Vec<IndexedFile>)> {
        let file = File::open(&path)?;
        let end = file.metadata()?.len().checked_sub(FOOTER_BYTES).ok_or_else(damaged)?;
        let mut footer = [[0; 8]; 2];
        file.read_exact_at(footer.as_flattened_mut(), end)?;
        let [length, checksum] = footer.map(u64::from_le_bytes);
        let bytes = read_checked(&file, end.checked_sub(length).ok_or_else(damaged)?, length, checksum)?;
        let Contents { pages, blocks, files } = postcard::from_bytes(&bytes).map_err(|_| damaged())?;
        Ok((Self { path, owners: vec![None; blocks.len()], blocks, file, pages }, files))
    }

    /// The blocks in which a line may satisfy the query.
    pub(super) fn matching(&self, query: &Query) -> io::Result<Blocks> {
        let mut blocks = self.evaluate(query, &mut HashMap::new())?;
        blocks.combine(&self.having(OPAQUE)?, |a, b| a | b);
        Ok(blocks)
    }

    fn evaluate(&self, query: &Query, known: &mut HashMap<Trigram, Blocks>) -> io::Result<Blocks> {
        let filled = |byte| Blocks(vec![byte; self.blocks.len().div_ceil(8)]);
        match query {
            Query::Has(trigram) => match known.get(trigram) {
                Some(blocks) => Ok(blocks.clone()),
                None => Ok(known.entry(*trigram).or_insert(self.having(*trigram)?).clone()),
            },
            Query::All(parts) => parts.iter().try_fold(filled(u8::MAX), |mut blocks, part| {
                if blocks.0.iter().any(|byte| *byte != 0) {
                    blocks.combine(&self.evaluate(part, known)?, |a, b| a & b);
                }
                Ok(blocks)
            }),
            Query::Any(parts) => parts.iter().try_fold(filled(0), |mut blocks, part| {
                blocks.combine(&self.evaluate(part, known)?, |a, b| a | b);
                Ok(blocks)
            }),
        }
    }

    fn having(&self, trigram: Trigram) -> io::Result<Blocks> {
        let page = self.pages[..self.pages.partition_point(|page| page.first <= trigram)].last();
        let read =
            |page: &Page| read_checked(&self.file, page.start.into(), page.length.into(), page.checksum);
        let bytes = page.map_or(Ok(vec![]), read)?;
        let mut rest = bytes.as_slice();
        while let Some((&[a, b, c, d, low, high], after)) = rest.split_first_chunk() {
            let (list, after) = after.split_at(u16::from_le_bytes([low, high]).into());
            match u32::from_le_bytes([a, b, c, d]) == trigram {
                true if list.len() == self.blocks.len().div_ceil(8) => return Ok(Blocks(list.into())),
                true => return Ok(Blocks::from_gaps(list, self.blocks.len())),
                false => rest = after,
            }
        }
        Ok(Blocks::from_gaps(&[], self.blocks.len()))
    }
}
