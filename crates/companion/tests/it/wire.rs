//! The two shapes, and the checks that come before capture.

use serde_json::json;
use sidebench_companion::Outcome::{Dropped, Stored};
use sidebench_companion::{Cause, Outcome, Refusal};
use sidebench_store::{CaptureState, Source};

use crate::{APP, DAY, Fixture, MINUTE, SECOND, START};

#[track_caller]
fn assert_malformed(answer: Result<Outcome, Refusal>, naming: &str) {
    assert!(matches!(&answer, Err(Refusal::Malformed(why)) if why.contains(naming)), "{naming}: {answer:?}");
}

#[test]
fn a_malformed_editor_observation_is_refused_by_name() {
    let fixture = Fixture::new();
    let app = |id: &str| json!({ "app": { "bundleId": id, "name": "x" } });
    for (fields, naming) in [
        (json!({ "text": "x" }), "text"),
        (json!({ "origin": "https://example.org" }), "origin"),
        (json!({ "app": { "bundleId": APP, "name": "x", "selection": "x" } }), "app.selection"),
        (json!({ "app": [APP, "x"] }), "app"),
        (json!({ "app": { "bundleId": APP, "name": " \t" } }), "app.name"),
        (app("ab"), "bundleId"),
        (app(".abc"), "bundleId"),
        (app("a_b"), "bundleId"),
        (app("café"), "bundleId"),
        (app(&"a".repeat(129)), "bundleId"),
        (json!({ "source": null }), "source"),
        (json!({ "source": "Editor" }), "source"),
        (json!({ "workspaceRoot": null }), "workspaceRoot"),
        (json!({ "workspaceRoot": "w" }), "workspaceRoot"),
        (json!({ "workspaceRoot": "C:w" }), "workspaceRoot"),
        (json!({ "workspaceRoot": r"\\server" }), "workspaceRoot"),
        (json!({ "workspaceRoot": "/w\0" }), "workspaceRoot"),
        (json!({ "filePath": "f" }), "filePath"),
        (json!({ "filePath": "/w" }), "filePath"),
        (json!({ "filePath": "/w-other/f" }), "filePath"),
        (json!({ "filePath": "/w/../etc/passwd" }), "filePath"),
        (json!({ "filePath": "/W/f" }), "filePath"),
        (json!({ "workspaceRoot": r"C:\w", "filePath": r"D:\w\f" }), "filePath"),
        (json!({ "workspaceRoot": r"C:\w", "filePath": r"C:\w\..\f" }), "filePath"),
        (json!({ "title": { "text": "x" } }), "title"),
        (json!({ "languageId": 1 }), "languageId"),
        (json!({ "surfaceKind": "chat" }), "surfaceKind"),
        (json!({ "event": "verify-lint-success" }), "event"),
        (json!({ "event": { "save": null } }), "event"),
        (json!({ "editorSession": "" }), "editorSession"),
        (json!({ "seq": 0 }), "seq"),
        (json!({ "seq": 1.5 }), "seq"),
        (json!({ "seq": u64::MAX }), "seq"),
        (json!({ "observedAtMs": "now" }), "observedAtMs"),
    ] {
        assert_malformed(fixture.send(fields), naming);
    }
    for (body, naming) in [("", "JSON"), ("{", "JSON"), ("[]", "object"), ("\"editor\"", "object")] {
        assert_malformed(fixture.post(&fixture.editor_token, body.as_bytes()), naming);
    }
    assert_eq!(fixture.rows(), json!([]));
}

#[test]
fn a_browser_sends_a_canonical_origin_and_a_bare_path() {
    let fixture = Fixture::new();
    let not_canonical = "https://example.org/ https://Example.org HTTPS://example.org https://example.org:443 \
        http://example.org:80 http://example.org:080 http://example.org: https://me@example.org ftp://example.org \
        example.org https:// http://[::0:1] https://café.example";
    for origin in not_canonical.split(' ') {
        assert_malformed(fixture.browse(json!({ "origin": origin })), "origin");
    }
    for path in ["", "docs", "/a?token=1", "/a#b"] {
        assert_malformed(fixture.browse(json!({ "path": path })), "path");
    }
    assert_malformed(fixture.browse(json!({ "incognito": null })), "incognito");
    assert_malformed(fixture.browse(json!({ "event": "save" })), "event");
    for origin in ["http://localhost:3000", "https://example.org:80", "http://[::1]", "http://[::1]:8080"] {
        assert_eq!(fixture.browse(json!({ "origin": origin, "path": "/" })), Ok(Stored), "{origin}");
    }
    assert_eq!(fixture.rows()[0]["app_id"], "companion.browser");
    assert_eq!(fixture.episodes(json!({}))[0]["source"], "browser");
}

#[test]
fn every_way_to_write_one_place_gives_one_episode() {
    let fixture = Fixture::new();
    for (root, file) in [
        ("/w/", "/w/src/f"),
        ("/w/x/..", "//w/./src/../src//f"),
        (r"c:\Work\", r"C:\work\src\f"),
        ("C:/Work", r"c:\WORK\src/f"),
        (r"\\?\C:\WORK", r"C:\work\src\f"),
        (r"C:\Work", r"\\?\C:\Work\src\f"),
        (r"\\?\UNC\Server\share", r"\\server\share\src\f"),
        (r"\\server\share", r"\\SERVER\share\..\src\f"),
        ("/", "/f"),
        ("/back", r"/back/slash\name"),
    ] {
        fixture.pass(SECOND);
        fixture.store(json!({ "workspaceRoot": root, "filePath": file }));
    }
    assert_eq!(
        fixture.outline(),
        [r"/back slash\name", "/ f", r"\\server\share\ src/f", r"C:\Work src/f", "/w src/f"]
    );
    assert_eq!(fixture.episodes(json!({ "root": r"\\server\share\" })).len(), 1);
}

#[test]
fn a_row_keeps_no_title_and_little_free_text() {
    let fixture = Fixture::new();
    let long = |letter: &str| letter.repeat(128) + "TAIL";
    let body = fixture.editor_body(json!({
        "app": { "bundleId": APP, "name": long("é") }, "filePath": "/w/src/main.ts", "title": "TITLE",
        "languageId": long("l"), "surfaceKind": "diff", "event": "save", "editorSession": long("SESSION"),
        "observedAtMs": START as f64 + 0.75,
    }));
    assert_eq!(fixture.post(&fixture.editor_token, format!("\u{feff}{body:#}\r\n").as_bytes()), Ok(Stored));
    assert_eq!(
        fixture.browse(json!({ "title": "TITLE", "path": long("/"), "seq": 9.0, "observedAtMs": START - 1 })),
        Ok(Stored)
    );
    assert_eq!(
        fixture.rows()[0],
        json!({
            "first_at": "2027-01-15T08:00:00.000Z", "last_at": "2027-01-15T08:00:00.000Z", "count": 1, "label": "main.ts",
            "provider": "companion", "source": "editor", "app_id": APP, "app_name": "é".repeat(128), "root": "/w",
            "path": "src/main.ts", "language": "l".repeat(128), "surface": "diff", "event": "save",
        })
    );
    let texts = ["main.ts", "TITLE", "TAIL", "SESSION", &fixture.editor_token];
    assert_eq!(texts.map(|text| fixture.is_on_disk(text)), [true, false, false, false, false]);
}

#[test]
fn a_repeated_pair_is_a_duplicate_even_after_a_restart() {
    let fixture = Fixture::new();
    let session = |end: &str| json!({ "editorSession": "s".repeat(200) + end, "seq": 7 });
    fixture.store(session("a"));
    fixture.store(session("b"));
    fixture
        .store(crate::with(session("a"), json!({ "app": { "bundleId": "com.example.other", "name": "x" } })));
    let fixture = fixture.restart();
    fixture.pass(MINUTE);
    let again = crate::with(session("a"), json!({ "filePath": "/w/OTHER" }));
    assert_eq!(fixture.send(again), Ok(Dropped(Cause::Duplicate)));
    assert!(!fixture.is_on_disk("OTHER"));
}

#[test]
fn only_times_from_a_day_ago_to_five_seconds_ahead_are_stored() {
    let fixture = Fixture::new();
    let at = |time: f64| fixture.send(json!({ "observedAtMs": time })).unwrap();
    let edges = [5 * SECOND, 5 * SECOND + 1, -DAY, -DAY - 1].map(|offset| at((START + offset) as f64));
    assert_eq!(edges, [Stored, Dropped(Cause::Future), Stored, Dropped(Cause::TooOld)]);
    assert_eq!([1e300, -1e300].map(at), [Dropped(Cause::Future), Dropped(Cause::TooOld)]);
    let status = fixture.status();
    assert_eq!((&status["stored"], &status["dropped"]), (&json!(2), &json!({ "future": 2, "too_old": 2 })));
}

#[test]
fn the_first_check_that_fails_decides() {
    let fixture = Fixture::untouched();
    let as_browser =
        |fields| fixture.post(&fixture.browser_token, fixture.editor_body(fields).to_string().as_bytes());
    assert!(matches!(fixture.post("wrong", b"{"), Err(Refusal::Unauthenticated(_))));
    assert_malformed(as_browser(json!({ "text": "x" })), "text");
    assert!(matches!(as_browser(json!({})), Err(Refusal::Unauthenticated(_))));
    for _ in 0..1200 {
        assert_eq!(fixture.browse(json!({ "incognito": true })), Err(Refusal::Incognito));
    }
    assert!(matches!(fixture.browse(json!({ "incognito": true })), Err(Refusal::TooFast { .. })));
    assert!(matches!(as_browser(json!({})), Err(Refusal::Unauthenticated(_))));
}

#[test]
fn each_token_may_send_1200_in_any_minute() {
    let fixture = Fixture::new();
    fixture.companion.set_capture(CaptureState::Paused).unwrap();
    let admitted = || (0..2000).take_while(|_| fixture.send(json!({})).is_ok()).count();
    for _ in 0..200 {
        let _ = fixture.send(json!({}));
    }
    fixture.pass(30 * SECOND + 500);
    assert_eq!(admitted(), 1000);
    assert_eq!(fixture.send(json!({})), Err(Refusal::TooFast { per_minute: 1200, retry_after_s: 30 }));
    assert!(fixture.browse(json!({})).is_ok());
    fixture.pass(30 * SECOND - 500);
    assert_eq!(admitted(), 200);
    fixture.pass(-DAY);
    assert_eq!(admitted(), 1200, "a clock that is set back must not lock the editor out");
}

#[test]
fn pairing_again_rotates_that_name_alone() {
    let fixture = Fixture::new();
    let rotated = fixture.companion.pair(Source::Editor, "editor").unwrap();
    let works = |token: &str| fixture.companion.authenticate(Some(token)).is_ok();
    assert_eq!(
        [&fixture.editor_token, &rotated.token, &fixture.browser_token].map(|it| works(it)),
        [false, true, true]
    );
    fixture.companion.unpair("editor").unwrap();
    assert!(!works(&rotated.token) && works(&fixture.browser_token));
    assert!(fixture.companion.unpair("editor").is_err());
}
