//! Reserves files for one of the daemon's writers. It can then plan and diff without the write lock, and only those
//! who want the same files wait.

use std::collections::HashSet;

use parking_lot::{Condvar, Mutex};

#[derive(Default)]
pub(crate) struct Claims {
    paths: Mutex<HashSet<String>>,
    released: Condvar,
}

/// One writer's files. Only the holder of the recorder's turn claims more than one, so no two wait for each other.
pub(crate) struct Claim<'a> {
    claims: &'a Claims,
    own: Mutex<HashSet<String>>,
}

impl Claims {
    pub(crate) fn begin(&self) -> Claim<'_> {
        Claim { claims: self, own: Mutex::default() }
    }
}

impl Claim<'_> {
    /// Waits for the file's earlier writer, which needs the write lock. So the caller must not hold that.
    pub(crate) fn add(&self, path: &str) {
        if self.own.lock().insert(path.into()) {
            let mut paths = self.claims.paths.lock();
            self.claims.released.wait_while(&mut paths, |paths| paths.contains(path));
            paths.insert(path.into());
        }
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let mut paths = self.claims.paths.lock();
        for path in &*self.own.get_mut() {
            paths.remove(path);
        }
        paths.shrink_to(0);
        self.claims.released.notify_all();
    }
}
