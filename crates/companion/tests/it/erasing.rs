//! Deletion and retention leave nothing on disk, and late observations bring nothing back.

use serde_json::{Value, from_value, json};
use sidebench_companion::Cause;
use sidebench_companion::Outcome::{Dropped, Stored};
use sidebench_error::Code;
use sidebench_store::{EventFilter, Time};

use crate::{DAY, Fixture, HOUR, MINUTE, SECOND, START};

impl Fixture {
    #[track_caller]
    fn delete(&self, request: Value) -> u64 {
        self.companion.delete(&from_value(request).unwrap(), None).unwrap().deleted
    }
}

#[test]
fn each_kind_of_deletion_is_complete_and_final() {
    let other_app = json!({ "bundleId": "com.example.other", "name": "DOOMED-APP" });
    let doomed = |seq: i64, at: i64| json!({ "workspaceRoot": "/DOOMED-ROOT/sub", "filePath": format!("/DOOMED-ROOT/sub/DOOMED-{seq}"), "app": other_app, "seq": seq, "observedAtMs": at });
    for kind in ["all", "root", "app", "episode_id", "from"] {
        let fixture = Fixture::new();
        fixture.pass(HOUR);
        // Enough to split pages, which leaves copies of rows behind.
        for number in 1..=400 {
            fixture.store(doomed(1000 + number, START + number));
            fixture.store(
                json!({ "filePath": format!("/w/KEPT-{number}"), "observedAtMs": START + 30 * MINUTE }),
            );
        }
        let request = match kind {
            "all" => json!({ "all": true }),
            "root" => json!({ "root": "/DOOMED-ROOT/" }),
            "app" => json!({ "app": "COM.example.other" }),
            "episode_id" => json!({ "episode_id": fixture.episodes(json!({}))[1]["id"] }),
            _ => json!({ "from": Time(START), "to": Time(START + MINUTE) }),
        };
        assert_eq!(fixture.delete(request), if kind == "all" { 800 } else { 400 }, "{kind}");
        assert_eq!(["DOOMED", "KEPT"].map(|mark| fixture.is_on_disk(mark)), [false, kind != "all"], "{kind}");

        let fixture = fixture.restart();
        fixture.pass(MINUTE);
        for late in [doomed(1001, START + 1), doomed(5000, START + MINUTE)] {
            assert_eq!(fixture.send(late), Ok(Dropped(Cause::Deleted)), "{kind}");
        }
        assert!(!fixture.is_on_disk("DOOMED"), "{kind}");
        let unrelated = fixture.send(json!({ "observedAtMs": START + 20 * MINUTE }));
        assert_eq!(unrelated == Ok(Stored), kind != "all", "{kind}");
        fixture.store(doomed(6000, fixture.pass(0)));
    }
}

#[test]
fn a_deletion_that_failed_halfway_is_finished_by_the_next_or_at_the_next_start() {
    for is_retried in [true, false] {
        let fixture = Fixture::new();
        fixture.view("/w", "DOOMED");
        let request = from_value(json!({ "episode_id": fixture.episodes(json!({}))[0]["id"] })).unwrap();
        fixture.sql(
            "sidebench.db",
            "CREATE TRIGGER refuse BEFORE INSERT ON events BEGIN SELECT raise(FAIL, 'no'); END",
        );
        assert!(fixture.companion.delete(&request, None).is_err() && fixture.is_on_disk("DOOMED"));
        fixture.sql("sidebench.db", "DROP TRIGGER refuse");
        if is_retried {
            assert_eq!(fixture.companion.delete(&request, None).unwrap_err().code, Code::NotFound)
        } else {
            fixture.companion.apply_retention().unwrap()
        }
        assert!(!fixture.is_on_disk("DOOMED"));
    }
}

#[test]
fn what_came_from_a_fast_clock_stays_deleted_and_new_work_is_recorded_at_once() {
    let fixture = Fixture::new();
    let ahead = json!({ "seq": 50, "observedAtMs": START + 4 * SECOND });
    fixture.store(ahead.clone());
    assert_eq!(fixture.delete(json!({ "from": Time(START), "to": Time(START + DAY) })), 1);
    fixture.pass(1);
    assert_eq!(fixture.send(ahead), Ok(Dropped(Cause::Deleted)));
    fixture.store(json!({}));
}

#[test]
fn a_folder_goes_whichever_window_it_was_seen_in() {
    let fixture = Fixture::new();
    for (root, path) in [("/w", "client/a"), ("/w", "clients"), ("/w/client", ""), (r"C:\W", "a")] {
        fixture.view(root, path);
    }
    fixture.browse(json!({})).unwrap();
    let deleted =
        ["/w/client", r"c:\w", "https://example.org"].map(|root| fixture.delete(json!({ "root": root })));
    assert_eq!((deleted, fixture.outline()), ([2, 1, 1], vec!["/w clients".to_owned()]));
}

#[test]
fn deleting_the_middle_of_an_episode_splits_it() {
    let fixture = Fixture::new();
    for file in ["a", "b", "c"] {
        fixture.view("/w", file);
        fixture.pass(5 * MINUTE);
    }
    fixture.delete(json!({ "from": Time(START + 5 * MINUTE), "to": Time(START + 5 * MINUTE) }));
    assert_eq!(fixture.outline(), ["/w c", "/w a"]);
}

#[test]
fn an_unclear_request_deletes_nothing() {
    let fixture = Fixture::new();
    fixture.view("/w", "f");
    let now = Time(START);
    let later = Time(START + 1);
    let refusal =
        |request, only| fixture.companion.delete(&from_value(request).unwrap(), only).unwrap_err().code;
    for request in [
        json!({}),
        json!({ "all": false }),
        json!({ "all": true, "root": "/x" }),
        json!({ "from": now }),
        json!({ "from": later, "to": now }),
        json!({ "root": "" }),
        json!({ "app": "" }),
    ] {
        assert_eq!(refusal(request, None), Code::InvalidRequest);
    }
    assert_eq!(refusal(json!({ "episode_id": "0" }), None), Code::NotFound);
    assert_eq!(
        refusal(json!({ "episode_id": fixture.episodes(json!({}))[0]["id"] }), Some("/x")),
        Code::NotFound
    );
    assert_eq!(fixture.outline(), ["/w f"]);
}

#[test]
fn observations_are_kept_for_a_day_and_episodes_for_thirty() {
    let fixture = Fixture::new();
    for file in ["OLD", "OLD", "OLD", "other"] {
        fixture.view("/w", file);
        fixture.pass(MINUTE);
    }
    let episodes = fixture.episodes(json!({}));
    let counts_after = |wait| {
        fixture.pass(wait);
        fixture.companion.apply_retention().unwrap();
        fixture
            .rows()
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["count"].as_u64().unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(counts_after(DAY - 4 * MINUTE), [1, 1, 1, 1]);
    assert_eq!(counts_after(4 * MINUTE), [1, 3]);
    assert_eq!(counts_after(29 * DAY - 4 * MINUTE), [1, 3]);
    assert_eq!(fixture.episodes(json!({})), episodes);

    fixture.pass(4 * MINUTE);
    fixture.view("/w", "new");
    assert_eq!(fixture.outline(), ["/w new"]);
    assert!(fixture.is_on_disk("OLD"));
    assert_eq!(counts_after(0), [1]);
    assert!(!fixture.is_on_disk("OLD"));
}

#[test]
fn a_span_takes_all_of_an_old_sum_that_it_touches() {
    let fixture = Fixture::new();
    for file in ["a", "a", "a", "b"] {
        fixture.view("/w", file);
        fixture.pass(MINUTE);
    }
    fixture.pass(2 * DAY);
    fixture.companion.apply_retention().unwrap();
    assert_eq!(fixture.delete(json!({ "from": Time(START + MINUTE), "to": Time(START + MINUTE) })), 3);
    assert_eq!(fixture.outline(), ["/w b"]);
}

#[test]
fn the_event_log_does_not_become_a_record_of_activity() {
    let fixture = Fixture::new();
    for _ in 0..5 {
        fixture.view("/w", "f");
        fixture.companion.announce().unwrap();
    }
    let events = fixture.store.read(|db| db.events(0, i64::MAX, &EventFilter::default())).unwrap();
    let events: Vec<_> = events.iter().map(|event| (event.kind.as_str(), event.data.as_str())).collect();
    assert_eq!(events, [("episodes::updated", "{}"), ("companion::updated", "{}")]);
}
