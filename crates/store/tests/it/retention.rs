//! Dropping the oldest history.

use sidebench_store::{
    Author, Blob, Cause, Credit, FileState, Kept, KeptState, KnownFile, NewChange, NewRun, RunKind,
    RunStatus, Version,
};

use crate::Fixture;

fn incompressible(seed: u8) -> Blob {
    let mut bytes = vec![0; 100_000];
    blake3::Hasher::new().update(&[seed]).finalize_xof().fill(&mut bytes);
    Blob::new(&bytes).unwrap()
}

impl Fixture {
    /// Records that `f` changed from `before` to new content that does not compress.
    fn change(&self, before: Option<Version>, seed: u8) -> Version {
        let blob = incompressible(seed);
        let state = |version| FileState { version, mode: 0o100_644 };
        let credit = Credit::of_operation(Author::person("me"), Cause::Save);
        let change = NewChange::new("f", before.map(state), Some(state(blob.version)), &credit);
        let known = KnownFile { state: state(blob.version), stamp: None, git_object: None };
        let written = self.store.write(|db| {
            let workspace = db.open_workspace("/w")?.id;
            db.put_blob(&blob)?;
            db.set_known_file(workspace, "f", Some(&known))?;
            db.record_change(workspace, &change)
        });
        written.map(|()| blob.version).unwrap()
    }

    /// One change a day.
    fn history(&self, days: u8) -> Vec<Version> {
        (0..days).fold(vec![], |mut versions, seed| {
            versions.push(self.change(versions.last().copied(), seed));
            self.pass_days(1);
            versions
        })
    }

    fn kept(&self, versions: &[Version]) -> Vec<bool> {
        self.store.apply_retention(&|_| Ok(())).unwrap();
        versions.iter().map(|version| self.store.read(|db| db.blob(*version)).unwrap().is_some()).collect()
    }
}

#[test]
fn old_history_goes_but_never_what_a_kept_change_or_a_file_needs() {
    let fixture = Fixture::new();
    let versions = fixture.history(4);
    assert_eq!(fixture.kept(&versions), [true; 4]);
    fixture.pass_days(29);
    assert_eq!(fixture.kept(&versions), [false, false, true, true]);
    assert_eq!(fixture.store.read(|db| db.event_span()).unwrap().oldest_cursor, 3);
    fixture.pass_days(100);
    assert_eq!(fixture.kept(&versions), [false, false, false, true]);
    let span = fixture.store.read(|db| db.event_span()).unwrap();
    assert_eq!((span.oldest_cursor, span.newest_cursor), (4, 4));
}

#[test]
fn past_the_size_limit_the_oldest_of_the_middle_versions_go_first() {
    let fixture = Fixture::new();
    let versions = fixture.history(12);
    fixture.configure("journal_max_bytes = 700_000");
    let kept = fixture.kept(&versions);
    assert!(kept[0] && kept[1..].is_sorted() && !kept[1] && kept[9], "{kept:?}");
    assert!(fixture.store.read(|db| db.history_bytes()).unwrap() <= 700_000);
}

#[test]
fn no_history_is_dropped_for_the_size_of_the_current_files() {
    let fixture = Fixture::new();
    let versions = fixture.history(3);
    let stored = fixture.store.write(|db| {
        let workspace = db.open_workspace("/w")?.id;
        for seed in 100..110 {
            let blob = incompressible(seed);
            let state = FileState { version: blob.version, mode: 0o100_644 };
            db.put_blob(&blob)?;
            let known = KnownFile { state, stamp: None, git_object: None };
            db.set_known_file(workspace, &seed.to_string(), Some(&known))?;
        }
        db.stored_bytes()
    });
    fixture.configure("journal_max_bytes = 500_000");
    assert!(stored.unwrap() > 1_000_000);
    assert_eq!(fixture.kept(&versions), [true; 3]);
    assert_eq!(fixture.store.read(|db| db.event_span()).unwrap().oldest_cursor, 0);
}

#[test]
fn nothing_is_dropped_while_the_settings_are_broken() {
    let fixture = Fixture::new();
    let versions = fixture.history(3);
    fixture.configure("journal_days = 365\nfind_limt = 1");
    fixture.pass_days(100);
    assert_eq!(fixture.kept(&versions), [true; 3]);
}

#[test]
fn the_prompts_of_old_runs_go() {
    let fixture = Fixture::new();
    let written = fixture.store.write(|db| {
        let workspace = db.open_workspace("/w")?.id;
        let kind = RunKind::Launched;
        db.add_run(&NewRun {
            id: &"r".into(),
            workspace,
            token_id: "t",
            kind,
            title: "r",
            idempotency_key: None,
        })?;
        db.set_invocation_status(&db.add_invocation(&"r".into(), Some("ended"), &[])?, RunStatus::Completed)?;
        db.add_invocation(&"r".into(), Some("queued"), &[])
    });
    written.unwrap();
    let prompts_after = |days| {
        fixture.pass_days(days);
        fixture.store.apply_retention(&|_| Ok(())).unwrap();
        Vec::from_iter(
            fixture
                .store
                .read(|db| db.invocations(&"r".into()))
                .unwrap()
                .into_iter()
                .filter_map(|it| it.prompt),
        )
    };
    assert_eq!(prompts_after(29), ["ended", "queued"]);
    assert_eq!(prompts_after(3), ["queued"]);
}

#[test]
fn a_large_files_versions_share_their_chunks_until_the_last_is_dropped() {
    let fixture = Fixture::new();
    let mut bytes = vec![0; 2_000_000];
    blake3::Hasher::new().finalize_xof().fill(&mut bytes);
    let mut versions = Vec::new();
    for round in 0..20 {
        bytes.splice(round * 90_000..round * 90_000, *b"an insertion");
        bytes.extend(b"an appended line");
        let blob = Blob::new(&bytes).unwrap();
        fixture.store.write(|db| db.put_blob(&blob)).unwrap();
        versions.push((blob.version, bytes.clone()));
    }
    assert!(fixture.store.read(|db| db.history_bytes()).unwrap() < 4_000_000);
    for (version, bytes) in &versions {
        assert!(fixture.store.read(|db| db.blob(*version)).unwrap().as_ref() == Some(bytes));
    }

    fixture.sql("UPDATE chunks SET zstd = x'00' WHERE id = 1");
    assert_eq!(fixture.store.read(|db| db.blob(versions[0].0)).unwrap(), None);
    fixture.store.write(|db| db.put_blob(&Blob::new(&versions[0].1)?)).unwrap();
    assert!(fixture.store.read(|db| db.blob(versions[0].0)).unwrap().is_some());

    fixture.pass_days(40);
    assert_eq!(fixture.kept(&[versions[0].0]), [false]);
    assert_eq!(fixture.store.read(|db| db.history_bytes()).unwrap(), 0);
}

#[test]
fn a_kept_file_goes_after_kept_days_and_not_with_its_change() {
    let fixture = Fixture::new();
    fixture.configure("journal_days = 1");
    let store = &fixture.store;
    let workspace = store.write(|db| db.open_workspace("/w")).unwrap().id;
    let [name, stray] = [(); 2].map(|()| store.new_kept_name().unwrap());
    std::fs::create_dir_all(store.kept_folder(workspace)).unwrap();
    for name in [&name, &stray] {
        std::fs::write(store.kept_folder(workspace).join(name), "x").unwrap();
    }
    let before = FileState { version: Version::of(b"x"), mode: 0o100_600 };
    let deletion = NewChange::new(
        ".env",
        Some(before),
        None,
        &Credit::of_operation(Author::person("me"), Cause::Delete),
    );
    let kept = Some(Kept { size: 1, state: KeptState::Kept, name: Some(name) });
    store.write(|db| db.record_change(workspace, &NewChange { kept, ..deletion })).unwrap();

    let after_days = |days| {
        fixture.pass_days(days);
        store.apply_retention(&|_| Ok(())).unwrap();
        (
            store.kept_folder(workspace).read_dir().unwrap().count(),
            store.read(|db| db.kept_bytes(None)).unwrap(),
        )
    };
    assert_eq!(after_days(6), (2, 1));
    assert_eq!(after_days(2), (0, 0));
}
