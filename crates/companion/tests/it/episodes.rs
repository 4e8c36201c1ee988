//! Folding, listing and searching.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, from_value, json};
use sidebench_store::Time;

use crate::{APP, DAY, Fixture, HOUR, MINUTE, SECOND, START, outline};

#[test]
fn an_episode_holds_its_files_saves_and_results() {
    let fixture = Fixture::new();
    for (file, event) in [
        (Some("/w/a"), None),
        (Some("/w/b"), Some("save")),
        (None, Some("verify-test-failure")),
        (Some("/w/b"), Some("save")),
        (Some("/w/c"), Some("verify-test-failure")),
        (None, Some("save")),
        (None, Some("verify-build-success")),
    ] {
        fixture.store(json!({ "filePath": file, "event": event }));
        fixture.pass(MINUTE);
    }
    let episode = fixture.episodes(json!({})).remove(0);
    let counted = |path, count| json!({ "path": path, "count": count });
    assert_eq!(
        episode,
        json!({
            "id": episode["id"], "source": "editor", "root": "/w", "apps": [{ "id": APP, "name": "Example" }],
            "started_at": "2027-01-15T08:00:00.000Z", "ended_at": "2027-01-15T08:06:00.000Z",
            "resources": [counted("c", 1), counted("b", 2), counted("a", 1)], "changed_resources": [counted("b", 2)],
            "verifications": [{ "kind": "build", "result": "success", "count": 1 }, { "kind": "test", "result": "failure", "count": 2 }],
        })
    );
}

#[test]
fn a_gap_of_eight_minutes_cuts_an_episode_and_another_window_does_not() {
    let fixture = Fixture::new();
    for (wait, root, file) in [
        (0, "/w", "a"),
        (MINUTE, "/x", "b"),
        (7 * MINUTE - 1, "/w", "c"),
        (4 * MINUTE, "/x", "d"),
        (4 * MINUTE, "/w", "e"),
    ] {
        fixture.pass(wait);
        fixture.view(root, file);
    }
    assert_eq!(fixture.outline(), ["/w e", "/x d", "/w c a", "/x b"]);
    fixture.store(json!({ "filePath": "/w/late", "observedAtMs": START + 10 * MINUTE }));
    assert_eq!(fixture.outline(), ["/w e late c a", "/x d", "/x b"]);
}

#[test]
fn a_list_is_narrowed_by_folder_time_and_words_but_its_episodes_stay_whole() {
    let fixture = Fixture::new();
    for (root, file) in [("/w", "src/Parser.rs"), ("/w/sub", "lexer.rs"), ("/w2", "parser.md")] {
        fixture.view(root, file);
        fixture.pass(5 * MINUTE);
        fixture.store(json!({ "workspaceRoot": root, "event": if root == "/w" { "verify-test-failure" } else { "save" } }));
        fixture.pass(HOUR);
    }
    let recent = |request| fixture.episodes(request).iter().map(outline).collect::<Vec<_>>();
    assert_eq!(recent(json!({ "root": "/w/" })), ["/w/sub lexer.rs", "/w src/Parser.rs"]);
    assert_eq!(
        recent(json!({ "from": Time(START + MINUTE), "to": Time(START + 2 * MINUTE) })),
        ["/w src/Parser.rs"]
    );
    assert_eq!(recent(json!({ "from": Time(START + 2 * HOUR) })), ["/w2 parser.md"]);
    assert_eq!(recent(json!({ "root": "/w/src" })), ["/w src/Parser.rs"]);
    let [whole, part] = ["/w", "/w/src"].map(|root| fixture.episodes(json!({ "root": root })).pop().unwrap());
    assert_eq!((&part["id"], &part["verifications"]), (&whole["id"], &json!([])));
    let truncated =
        |limit| fixture.companion.recent(&from_value(json!({ "limit": limit })).unwrap()).unwrap().truncated;
    assert_eq!([2, 3].map(truncated), [true, false]);

    let search = |request| fixture.companion.search(&from_value(request).unwrap());
    let found = |request| {
        search(request).unwrap().episodes.iter().map(|episode| episode.root.clone()).collect::<Vec<_>>()
    };
    assert_eq!(found(json!({ "query": " PARSER " })), ["/w2", "/w"]);
    assert_eq!(found(json!({ "query": "parser", "root": "/w" })), ["/w"]);
    assert_eq!(found(json!({ "query": "failure parser" })), ["/w"]);
    assert_eq!(found(json!({ "query": "Tests failed" })), ["/w"]);
    assert_eq!(found(json!({ "query": "sub/lex" })), ["/w/sub"]);
    for query in ["%", "p_rser", ".*", "' OR 1 --"] {
        assert_eq!(found(json!({ "query": query })), [""; 0]);
    }
    assert!(
        search(json!({ "query": " " })).is_err() && search(json!({ "query": "a", "root": "w" })).is_err()
    );
}

/// Times fall on a coarse grid, so that ties and gaps of exactly eight minutes are common.
fn observations() -> impl Strategy<Value = Vec<Value>> {
    let events = prop::sample::select(vec![
        None,
        Some("save"),
        Some("verify-test-failure"),
        Some("verify-test-success"),
    ]);
    vec((0..3, 0..4, events, 0..2, 0..40i64, any::<bool>()), 1..50).prop_map(|all| {
        let fields = |(seq, (root, file, event, session, step, is_other))| {
            json!({
                "workspaceRoot": format!("/w{root}"), "filePath": (file > 0).then(|| format!("/w{root}/f{file}")),
                "app": { "bundleId": if is_other { "com.example.other" } else { APP }, "name": "Example" }, "event": event,
                "editorSession": format!("s{session}"), "seq": seq + 1, "observedAtMs": START - step * 2 * MINUTE,
            })
        };
        all.into_iter().enumerate().map(fields).collect()
    })
}

/// Each episode's root, start, end and saves, worked out in the plainest way.
fn expected(observations: &[Value]) -> Vec<Value> {
    let time = |it: &Value| it["observedAtMs"].as_i64().unwrap();
    let mut sorted = observations.to_vec();
    sorted.sort_by_key(|it| (it["workspaceRoot"].to_string(), time(it)));
    let episodes =
        sorted.chunk_by(|a, b| a["workspaceRoot"] == b["workspaceRoot"] && time(b) - time(a) < 8 * MINUTE);
    let describe = |all: &[Value]| {
        let mut saves = BTreeMap::<&str, u32>::new();
        for file in all.iter().filter(|it| it["event"] == "save").filter_map(|it| it["filePath"].as_str()) {
            *saves.entry(&file[4..]).or_default() += 1;
        }
        json!([all[0]["workspaceRoot"], Time(time(&all[0])), Time(time(&all[all.len() - 1])), saves])
    };
    episodes.map(describe).collect()
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(0x5eed), failure_persistence: None, ..Config::default() })]

    #[test]
    fn episodes_are_the_same_for_any_order_of_arrival(
        (timely, jumbled) in observations().prop_flat_map(|all| {
            let with_repeats = [&all[..], &all[..all.len() / 3]].concat();
            (Just(all), Just(with_repeats).prop_shuffle())
        })
    ) {
        let [first, second] = [&timely, &jumbled].map(|order| {
            let fixture = Fixture::new();
            for fields in order {
                fixture.send(fields.clone()).unwrap();
                fixture.pass(SECOND);
            }
            fixture
        });
        let all = |fixture: &Fixture| fixture.episodes(json!({ "limit": 1000 }));
        let episodes = all(&first);
        prop_assert_eq!(&all(&second), &episodes);

        let mut found: Vec<Value> = episodes.iter().map(|it| {
            let saves = it["changed_resources"].as_array().unwrap().iter();
            let saves: BTreeMap<_, _> = saves.map(|file| (file["path"].as_str().unwrap(), &file["count"])).collect();
            json!([it["root"], it["started_at"], it["ended_at"], saves])
        }).collect();
        found.sort_by_key(Value::to_string);
        prop_assert_eq!(found, expected(&timely));
        prop_assert_eq!(first.episodes(json!({ "limit": 2 })), &episodes[..episodes.len().min(2)]);

        // Nor does it matter where in an episode its observations get too old to be kept one by one.
        second.pass(DAY - 90 * MINUTE);
        for _ in 0..3 {
            second.pass(33 * MINUTE);
            second.companion.apply_retention().unwrap();
            prop_assert_eq!(&all(&second), &episodes);
        }
    }
}
