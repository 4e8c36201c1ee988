//! Small inputs on which tools of this kind have failed their users.
//!
//! The one about a proxy that stops forwarding the stream is a test of the client, in `client/test`.

use serde_json::json;
use sidebench_testkit::{Calls, Scratch};

use crate::bench::{Bench, agent};
use crate::stream::Stream;

#[test]
fn no_token_a_foreign_origin_and_a_foreign_host_have_no_effect() {
    let bench = Bench::new("echo mine > f");
    for (header, status) in [
        (("authorization", ""), 401),
        (("authorization", "Bearer sb_wrong"), 401),
        (("origin", "http://other.example"), 403),
        (("origin", "http://127.0.0.1:1"), 403),
        (("origin", "null"), 403),
        (("host", "other.example"), 403),
        (("host", "127.0.0.1.other.example"), 403),
    ] {
        for route in ["/api/v1/editor/save", "/mcp"] {
            assert_eq!(
                bench.post(route, &[header], br#"{"path": "f", "content": ""}"#).0,
                status,
                "{header:?}"
            );
        }
    }
    assert_eq!(bench.text("f"), "mine\n");
}

#[test]
fn a_dropped_stream_resumes_with_each_later_event_once() {
    let mut bench = Bench::new("");
    let create = |bench: &Bench, names: &str| {
        for name in names.chars() {
            bench.save(&name.to_string(), "x");
        }
    };
    let mut stream = bench.stream("");
    create(&bench, "123");
    let third = stream.nth(2).unwrap();
    drop(stream);
    create(&bench, "45");
    bench.restart();
    create(&bench, "6");
    let request = agent()
        .get(format!("{}/api/v1/events?after=0", bench.url))
        .header("last-event-id", third.id.to_string());
    let mut stream =
        Stream::new(request.header("authorization", format!("Bearer {}", bench.token)).call().unwrap());
    create(&bench, "7");
    assert_eq!(stream.paths(4), json!(["4", "5", "6", "7"]));
}
