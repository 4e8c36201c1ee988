//! The store on a real SQLite file, with a clock that the tests set.
#![expect(clippy::disallowed_methods, clippy::unwrap_used, reason = "tests")]

mod database;
mod retention;
mod settings;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use sidebench_store::{Clock, Store};
use tempfile::TempDir;

struct Fixture {
    store: Store,
    home: TempDir,
    now: Arc<Mutex<SystemTime>>,
}

impl Fixture {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let now = Arc::new(Mutex::new(SystemTime::now()));
        let clock = now.clone();
        Self { store: Store::open(home.path(), Clock::new(move || *clock.lock())).unwrap(), home, now }
    }

    fn pass_days(&self, days: u64) {
        *self.now.lock() += Duration::from_hours(24 * days);
    }

    fn configure(&self, text: impl AsRef<[u8]>) {
        std::fs::write(self.home.path().join("config.toml"), text).unwrap();
        self.store.reload_settings();
    }

    fn sql(&self, statement: &str) {
        rusqlite::Connection::open(self.home.path().join("sidebench.db"))
            .unwrap()
            .execute_batch(statement)
            .unwrap();
    }
}
