//! Cuts large content into chunks where its bytes say so. An edit then changes only the chunks around it, and the
//! versions of a file share the rest.

use std::collections::HashSet;

use fastcdc::v2020::FastCDC;
use sidebench_error::{Error, Result};

use crate::blobs::Packed;
use crate::{Db, Version};

const SMALLEST_CHUNK: usize = 4 << 10;
const USUAL_CHUNK: usize = 16 << 10;
/// Content up to this size is stored whole.
pub(crate) const LARGEST_CHUNK: usize = 64 << 10;

pub(crate) fn cut(bytes: &[u8]) -> Result<Vec<Packed>> {
    let mut chunks = Vec::new();
    for chunk in FastCDC::new(bytes, SMALLEST_CHUNK, USUAL_CHUNK, LARGEST_CHUNK) {
        chunks.push(Packed::new(&bytes[chunk.offset..][..chunk.length])?);
    }
    Ok(chunks)
}

/// A damaged list counts as empty, which gives content with the wrong version.
fn ids_in(list: &[u8]) -> Vec<i64> {
    postcard::from_bytes(list).unwrap_or_default()
}

impl Db<'_> {
    /// Gives the list of their ids, and the size of those that were not stored before.
    pub(crate) fn put_chunks(&self, chunks: &[Packed]) -> Result<(Vec<u8>, i64)> {
        let mut ids: Vec<i64> = Vec::new();
        let mut new_bytes = 0;
        for Packed { checksum, zstd } in chunks {
            let stored = self.optional(
                "SELECT id FROM chunks WHERE checksum = ?1 AND zstd = ?2",
                (checksum, zstd),
                |row| row.get(0),
            )?;
            if let Some(id) = stored {
                ids.push(id);
                continue;
            }
            // The update mends a chunk that was damaged.
            ids.push(self.value(
                "INSERT INTO chunks (checksum, zstd) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET zstd = ?2 RETURNING id",
                (checksum, zstd),
            )?);
            new_bytes += zstd.len() as i64;
        }
        Ok((postcard::to_stdvec(&ids).map_err(Error::internal)?, new_bytes))
    }

    /// The listed chunks, still compressed. Together they are one valid stream.
    pub(crate) fn joined_chunks(&self, list: &[u8]) -> Result<Vec<u8>> {
        let mut stream = Vec::new();
        for id in ids_in(list) {
            self.optional("SELECT zstd FROM chunks WHERE id = ?1", [id], |row| {
                stream.extend_from_slice(row.get_ref(0)?.as_blob()?);
                Ok(())
            })?;
        }
        Ok(stream)
    }

    /// The id and size of each chunk that is in none of the lists that the query selects.
    pub(crate) fn chunks_outside(&self, lists: &str) -> Result<Vec<(i64, i64)>> {
        let mut listed = HashSet::new();
        self.all(lists, [], |row| {
            listed.extend(ids_in(row.get_ref(0)?.as_blob()?));
            Ok(())
        })?;
        let mut chunks: Vec<(i64, i64)> =
            self.all("SELECT id, length(zstd) FROM chunks", [], |row| row.try_into())?;
        chunks.retain(|(id, _)| !listed.contains(id));
        Ok(chunks)
    }

    /// Deletes blobs, and the chunks that only they had.
    pub(crate) fn delete_blobs(&self, versions: &[Version]) -> Result<()> {
        let mut had_chunks = false;
        for version in versions {
            let sql = "DELETE FROM blobs WHERE version = ?1 RETURNING chunk_ids NOTNULL";
            had_chunks |= self.optional(sql, [version], |row| row.get(0))?.unwrap_or(false);
        }
        if had_chunks {
            for (id, _) in self.chunks_outside("SELECT chunk_ids FROM blobs WHERE chunk_ids NOTNULL")? {
                self.execute("DELETE FROM chunks WHERE id = ?1", [id])?;
            }
        }
        Ok(())
    }
}
