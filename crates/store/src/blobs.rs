//! The content of files, compressed and stored once under its version.

use std::io::Read;
use std::time::Duration;

use parking_lot::Mutex;
use sidebench_error::{Error, Result};
use sidebench_text::{Encoding, decode};
use zstd::bulk::Compressor;

use crate::chunks::{self, LARGEST_CHUNK};
use crate::version::Version;
use crate::{Db, FileState};

/// Rewriting a row rewrites its content too, so its time of use is only kept to the day.
const USE_GRANULARITY: Duration = Duration::from_hours(24);

/// Content that is ready to be stored. Compressing first keeps transactions short.
pub struct Blob {
    pub version: Version,
    /// One part, unless the content is large.
    parts: Vec<Packed>,
}

/// Compressed bytes, with the hash of what they unpack to.
pub(crate) struct Packed {
    pub(crate) checksum: Version,
    pub(crate) zstd: Vec<u8>,
}

impl Packed {
    pub(crate) fn new(bytes: &[u8]) -> Result<Self> {
        // Making a compressor takes longer than compressing a small file.
        static IDLE: Mutex<Option<Compressor>> = Mutex::new(None);
        let idle = IDLE.lock().take();
        let mut compressor = idle.map_or_else(|| Compressor::new(1), Ok).map_err(Error::internal)?;
        let mut zstd = compressor.compress(bytes).map_err(Error::internal)?;
        *IDLE.lock() = Some(compressor);
        zstd.shrink_to_fit();
        Ok(Self { checksum: Version::of(bytes), zstd })
    }
}

impl Blob {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        if bytes.len() > LARGEST_CHUNK {
            return Ok(Self { version: Version::of(bytes), parts: chunks::cut(bytes)? });
        }
        let whole = Packed::new(bytes)?;
        Ok(Self { version: whole.checksum, parts: vec![whole] })
    }

    pub fn bytes(&self) -> Option<Vec<u8>> {
        let frames: Vec<&[u8]> = self.parts.iter().map(|part| part.zstd.as_slice()).collect();
        unpack(&frames.concat(), self.version)
    }

    pub fn stored_bytes(&self) -> usize {
        self.parts.iter().map(|part| part.zstd.len()).sum()
    }
}

impl Db<'_> {
    pub fn put_blob(&self, blob: &Blob) -> Result<()> {
        let (zstd, chunk_ids, new_chunk_bytes) = match &blob.parts[..] {
            [whole] => (whole.zstd.as_slice(), None, 0),
            chunks => {
                let (ids, new_bytes) = self.put_chunks(chunks)?;
                (&[][..], Some(ids), new_bytes)
            }
        };
        // Comparing the content as well mends a row that was damaged.
        self.execute(
            "INSERT INTO blobs (version, used_at, zstd, chunk_ids, new_chunk_bytes) VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT DO UPDATE SET used_at = ?2, zstd = ?3, chunk_ids = ?4, new_chunk_bytes = max(new_chunk_bytes, ?5)
             WHERE used_at < ?6 OR zstd != ?3 OR chunk_ids IS NOT ?4",
            (blob.version, self.now, zstd, chunk_ids, new_chunk_bytes, self.now.minus(USE_GRANULARITY)),
        )?;
        Ok(())
    }

    /// Whether the content is stored, and was used so recently that storing it again would do nothing.
    pub fn has_fresh_blob(&self, version: Version) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT 1 FROM blobs WHERE version = ?1 AND used_at >= ?2)",
            (version, self.now.minus(USE_GRANULARITY)),
        )
    }

    /// Damaged content counts as missing.
    pub fn blob(&self, version: Version) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT zstd, chunk_ids FROM blobs WHERE version = ?1";
        let zstd = match self.optional(sql, [version], |row| <(Vec<u8>, Option<Vec<u8>>)>::try_from(row))? {
            Some((_, Some(chunk_ids))) => self.joined_chunks(&chunk_ids)?,
            Some((whole, None)) => whole,
            None => return Ok(None),
        };
        Ok(unpack(&zstd, version))
    }

    /// `None` unless the content is stored and is text.
    pub fn text(&self, version: Version) -> Result<Option<String>> {
        Ok(self.decoded(version)?.map(|(text, _)| text))
    }

    /// As [`Self::text`]. A file that does not exist is empty, and a symlink is not text.
    pub fn text_in_state(&self, state: Option<FileState>) -> Result<Option<String>> {
        Ok(self.decoded_in_state(state)?.map(|(text, _)| text))
    }

    /// As [`Self::text_in_state`], with the encoding.
    pub fn decoded_in_state(&self, state: Option<FileState>) -> Result<Option<(String, Encoding)>> {
        match state {
            None => Ok(Some(Default::default())),
            Some(state) if state.is_symlink() => Ok(None),
            Some(state) => self.decoded(state.version),
        }
    }

    fn decoded(&self, version: Version) -> Result<Option<(String, Encoding)>> {
        let Some(bytes) = self.blob(version)? else { return Ok(None) };
        Ok(decode(&bytes).ok().map(|(text, encoding)| (text.into_owned(), encoding)))
    }
}

/// Decompresses content. Gives `None` unless the bytes have this version.
pub(crate) fn unpack(zstd: &[u8], version: Version) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    // This takes the slice as it is, where `decode_all` would first make a large buffer for it.
    zstd::Decoder::with_buffer(zstd).and_then(|mut decoder| decoder.read_to_end(&mut bytes)).ok()?;
    (Version::of(&bytes) == version).then_some(bytes)
}
