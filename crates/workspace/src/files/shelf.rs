//! Holds the new content of a batch's files from their planning until their steps are stored.

use std::collections::HashMap;
use std::io::{Read, Seek, SeekFrom, Write};

use parking_lot::Mutex;
use sidebench_error::{IoContext, Result};
use sidebench_store::{Blob, Db, Step, Store, Version};
use tempfile::SpooledTempFile;

use crate::record::BATCH_BYTES;
use crate::secrets::is_secret;

/// Past this much, the content goes to a file in the home that has no name.
const BYTES_IN_MEMORY: usize = 4 << 20;
const BLOBS_AT_ONCE: usize = 1024;
const SUBJECT: &str = "the new content of the files";

pub struct Shelf<'a> {
    store: &'a Store,
    file: Mutex<SpooledTempFile>,
    /// Where each version starts, and its length.
    places: Mutex<HashMap<Version, (u64, usize)>>,
}

impl<'a> Shelf<'a> {
    pub(super) fn new(store: &'a Store) -> Self {
        let file = tempfile::spooled_tempfile_in(BYTES_IN_MEMORY, store.home());
        Self { store, file: Mutex::new(file), places: Mutex::default() }
    }

    pub fn put(&self, version: Version, bytes: &[u8]) -> Result<()> {
        let mut file = self.file.lock();
        let start = file.seek(SeekFrom::End(0)).about(SUBJECT)?;
        file.write_all(bytes).about(SUBJECT)?;
        self.places.lock().insert(version, (start, bytes.len()));
        Ok(())
    }

    pub fn get(&self, version: Version) -> Result<Option<Vec<u8>>> {
        let Some((start, length)) = self.places.lock().get(&version).copied() else { return Ok(None) };
        let mut file = self.file.lock();
        let mut bytes = vec![0; length];
        file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut bytes)).about(SUBJECT)?;
        Ok(Some(bytes))
    }

    /// Stores what these steps write, in short transactions.
    pub(super) fn store_content_of(&self, mut steps: &[Step]) -> Result<()> {
        while !steps.is_empty() {
            let mut blobs = Vec::new();
            let mut bytes = 0;
            while blobs.len() < BLOBS_AT_ONCE
                && bytes < BATCH_BYTES
                && let Some(step) = steps.split_off_first()
            {
                if let Some(blob) = self.blob_of(step)? {
                    bytes += blobs.push_mut(blob).stored_bytes();
                }
            }
            self.store.write(|db| {
                for blob in &blobs {
                    db.put_blob(blob)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Until its step is stored nothing refers to a content, so a history that is over its budget may have dropped it.
    pub(super) fn store_if_dropped(&self, db: &Db, step: &Step) -> Result<()> {
        if let Some(after) = step.after
            && !db.has_fresh_blob(after.version)?
            && let Some(blob) = self.blob_of(step)?
        {
            db.put_blob(&blob)?;
        }
        Ok(())
    }

    fn blob_of(&self, step: &Step) -> Result<Option<Blob>> {
        let written = step.after.filter(|_| step.from.is_none() && !is_secret(&step.path));
        let bytes = written.map(|state| self.get(state.version)).transpose()?.flatten();
        bytes.as_deref().map(Blob::new).transpose()
    }
}
