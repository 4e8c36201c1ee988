//! Transactions, migrations and stored content.

use std::fs;

use sidebench_error::{Code, Error};
use sidebench_store::{Blob, Clock, PathList, SettingsUpdated, Store};

use crate::Fixture;

#[test]
fn a_database_from_a_newer_release_is_refused_untouched() {
    let fixture = Fixture::new();
    fixture.sql("PRAGMA user_version = 999");
    let Fixture { store, home, .. } = fixture;
    drop(store);
    let before = fs::read(home.path().join("sidebench.db")).unwrap();
    let error = Store::open(home.path(), Clock::system()).err().unwrap();
    assert!(error.message.contains("newer release"), "{error}");
    assert!(fs::read(home.path().join("sidebench.db")).unwrap() == before);
}

#[test]
fn an_event_is_committed_with_its_state_or_not_at_all() {
    let Fixture { store, home: _home, .. } = Fixture::new();
    let failed = store.write(|db| {
        db.open_workspace("/w")?;
        db.emit(None, None, &SettingsUpdated { error: None })?;
        Err::<(), _>(Error::invalid("no", ""))
    });
    assert_eq!(failed.unwrap_err().code, Code::InvalidRequest);
    assert!(store.read(|db| db.open_workspaces()).unwrap().is_empty());
    assert_eq!(store.read(|db| db.event_span()).unwrap().newest_cursor, 0);
}

#[test]
fn damaged_content_reads_as_missing_and_is_mended_by_storing_it_again() {
    let fixture = Fixture::new();
    let blob = Blob::new(b"precious").unwrap();
    let stored = || fixture.store.read(|db| db.blob(blob.version)).unwrap();
    fixture.store.write(|db| db.put_blob(&blob)).unwrap();
    fixture.sql("UPDATE blobs SET zstd = x'00'");
    assert_eq!(stored(), None);
    fixture.store.write(|db| db.put_blob(&blob)).unwrap();
    assert_eq!(stored().unwrap(), b"precious");
}

#[test]
fn beneath_means_whole_segments() {
    let Fixture { store, home: _home, .. } = Fixture::new();
    let tabs = store.write(|db| {
        let id = db.open_workspace("/w")?.id;
        for path in ["é_", "é_/f", "é_.txt", "é_0", "éx/f", "É_/f", "é_/deep/g"] {
            db.list(id, PathList::Tabs, path)?;
        }
        assert_eq!(db.relist(id, PathList::Tabs, "é_", "z")?, 3);
        db.listed(id, PathList::Tabs, "")
    });
    assert_eq!(tabs.unwrap(), ["z", "z/f", "é_.txt", "é_0", "éx/f", "É_/f", "z/deep/g"]);
}
