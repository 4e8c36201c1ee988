//! The end of what a process printed, however much that was.

use std::collections::VecDeque;
use std::io::{self, Write};

use parking_lot::Mutex;

pub struct Tail {
    most: usize,
    /// The bytes that are kept, and how many there have been.
    state: Mutex<(VecDeque<u8>, usize)>,
}

impl Tail {
    pub fn new(most: usize) -> Self {
        Self { most, state: Mutex::default() }
    }

    pub fn push(&self, bytes: &[u8]) {
        let (kept, total) = &mut *self.state.lock();
        *total += bytes.len();
        kept.extend(&bytes[bytes.len().saturating_sub(self.most)..]);
        kept.drain(..kept.len().saturating_sub(self.most));
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.state.lock().0.make_contiguous()).trim().into()
    }

    pub fn total(&self) -> usize {
        self.state.lock().1
    }
}

impl Write for &Tail {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
