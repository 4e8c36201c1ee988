//! The capture states, the lock that daemons share, and a recorder that cannot write.

use std::fs;
use std::sync::Arc;

use serde_json::json;
use sidebench_companion::DeleteRequest;
use sidebench_companion::Outcome::{NotCapturing, Stored};
use sidebench_companion::Reason::*;
use sidebench_store::CaptureState::{Off, On, Paused};
use sidebench_store::{Clock, Store};

use crate::{Fixture, open};

#[test]
fn it_is_off_until_it_is_switched_on_and_the_choice_lasts() {
    let fixture = Fixture::untouched();
    assert_eq!(fixture.view("/w", "f"), NotCapturing(CaptureDisabled));
    assert_eq!(fixture.status()["decided"], false);
    let mut fixture = Fixture::new();
    for (state, outcome) in
        [(Paused, NotCapturing(CapturePaused)), (On, Stored), (Off, NotCapturing(CaptureDisabled))]
    {
        fixture.companion.set_capture(state).unwrap();
        fixture = fixture.restart();
        assert_eq!(fixture.view("/w", "f"), outcome);
    }
    assert_eq!(fixture.status()["decided"], true);
    assert_eq!(fixture.rows().as_array().unwrap().len(), 1);
}

#[test]
fn only_one_of_a_users_daemons_records() {
    let fixture = Fixture::new();
    let other_home = tempfile::tempdir().unwrap();
    let other = open(&Arc::new(Store::open(other_home.path(), Clock::system()).unwrap()), &fixture.user_home);
    other.set_capture(On).unwrap();
    assert_eq!(other.status().unwrap().reason, Some(CaptureNotOwned));
    fixture.companion.set_capture(Paused).unwrap();
    assert_eq!(other.status().unwrap().reason, Some(CaptureNotOwned), "a pause hands nothing over");
    fixture.companion.set_capture(Off).unwrap();
    // A child that another test starts holds a copy of the lock until it has loaded its program.
    let soon = |holds: &dyn Fn() -> bool| assert!((0..100_000).any(|_| holds()));
    soon(&|| other.status().unwrap().reason.is_none());

    for state in [Paused, On] {
        fixture.companion.set_capture(state).unwrap();
        assert_eq!(fixture.view("/w", "f"), NotCapturing(CaptureNotOwned));
    }
    drop(other);
    soon(&|| fixture.status()["reason"].is_null());
    assert_eq!(fixture.view("/w", "f"), Stored);
}

#[test]
fn a_recorder_that_is_stopping_or_cannot_write_says_so() {
    let fixture = Fixture::new();
    fixture.sql(
        "activity.db",
        "CREATE TRIGGER refuse BEFORE INSERT ON subjects BEGIN SELECT raise(FAIL, 'no room'); END",
    );
    assert_eq!(fixture.view("/w", "f"), NotCapturing(CollectorNotRunning));
    assert!(fixture.status()["error"].as_str().unwrap().contains("no room"));
    fixture.sql("activity.db", "DROP TRIGGER refuse");
    assert_eq!(fixture.send(json!({ "seq": 1 })), Ok(Stored), "half of it must not have been kept");
    assert_eq!(fixture.status()["error"], json!(null));
    fixture.companion.stop();
    assert_eq!(fixture.view("/w", "f"), NotCapturing(CollectorNotRunning));
}

#[test]
fn a_pause_holds_even_if_it_cannot_be_written_down() {
    let fixture = Fixture::new();
    fixture.sql(
        "sidebench.db",
        "CREATE TRIGGER refuse BEFORE UPDATE ON consent BEGIN SELECT raise(FAIL, 'no room'); END",
    );
    assert!(fixture.companion.set_capture(Paused).unwrap_err().message.contains("recording has stopped"));
    assert!(fixture.companion.set_capture(On).is_err());
    fixture.sql("sidebench.db", "DROP TRIGGER refuse");
    assert_eq!(
        (fixture.view("/w", "f"), &fixture.status()["capture"]),
        (NotCapturing(CapturePaused), &json!("paused"))
    );
    fixture.companion.set_capture(On).unwrap();
    assert_eq!(fixture.view("/w", "f"), Stored);
}

#[test]
fn a_lock_that_cannot_be_made_counts_as_not_held() {
    let fixture = Fixture::untouched();
    fixture.sh("touch .sidebench");
    fixture.companion.set_capture(On).unwrap();
    assert_eq!(fixture.view("/w", "f"), NotCapturing(CollectorNotRunning));
    assert!(fixture.status()["error"].as_str().unwrap().contains("capture.lock"));
}

#[test]
fn a_damaged_history_can_be_deleted_and_a_newer_one_is_left_alone() {
    let all = DeleteRequest { all: true, ..Default::default() };
    for is_newer in [false, true] {
        let fixture = Fixture::new();
        let file = fixture.store.home().join("activity.db");
        fixture.companion.set_capture(Off).unwrap();
        let fixture = fixture.restart();
        if is_newer {
            fixture.sql("activity.db", "PRAGMA user_version = 99")
        } else {
            fs::write(&file, "DAMAGED".repeat(1000)).unwrap()
        }
        let before = fs::read(&file).unwrap();
        fixture.companion.set_capture(On).unwrap();
        assert_eq!(fixture.view("/w", "f"), NotCapturing(CollectorNotRunning));
        assert!(fixture.status()["error"].as_str().unwrap().contains("activity.db"));
        assert!(
            fixture.companion.brief("/w", None).unwrap().text.contains("Editor activity could not be read")
        );
        assert_eq!(fixture.companion.delete(&all, None).is_err(), is_newer);
        assert_eq!(fs::read(&file).unwrap() == before, is_newer);
        fixture.pass(1);
        assert_eq!(fixture.view("/w", "f") == Stored, !is_newer);
    }
}
