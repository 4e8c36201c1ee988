//! Starting, stopping, settings and malformed requests.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;

use serde_json::json;
use sidebench_testkit::{Calls, Scratch, pick, until};

use crate::bench::{BINARY, Bench};

#[test]
fn the_home_is_private_and_has_one_daemon() {
    let bench = Bench::new("");
    let mode = |name: &str| fs::metadata(bench.home.join(name)).unwrap().mode() & 0o777;
    assert_eq!((mode("."), mode("daemon.json")), (0o700, 0o600));
    let second = bench.command(BINARY).args(["serve", "--port", "0"]).output().unwrap();
    assert!(!second.status.success() && String::from_utf8(second.stderr).unwrap().contains(&bench.url));
    assert_eq!(
        pick(&bench.call("daemon::status", json!({})), "workspaces/0/watcher workspaces/0/index"),
        json!(["watching", "ready"])
    );
    assert_eq!(bench.sh("ls -A"), "");
}

#[test]
fn a_port_that_was_asked_for_and_is_busy_is_an_error() {
    let bench = Bench::prepare("");
    let busy = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = busy.local_addr().unwrap().port().to_string();
    let output = bench.command(BINARY).args(["serve", "--port", &port]).output().unwrap();
    assert!(!output.status.success() && String::from_utf8(output.stderr).unwrap().contains(&port));
}

#[test]
fn sigterm_ends_streams_and_children_and_exits_cleanly() {
    let mut bench = Bench::repository("");
    bench.sh(r"printf '#!/bin/sh\necho $$ > ../hook\nexec sleep 120\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; touch f");
    let stream = bench.stream("type=reset");
    let owner = bench.clone();
    let commit = std::thread::spawn(move || owner.raw("editor::git::commit", &json!({ "message": "m" })).0);
    let hook = until("the hook", || {
        fs::read_to_string(bench.scratch.join("hook")).ok().filter(|pid| pid.ends_with('\n'))
    });
    let mut daemon = bench.daemon.take().unwrap();
    bench.sh(&format!("kill {}", daemon.id()));
    assert!(daemon.wait().unwrap().success());
    assert_eq!((stream.count(), commit.join().unwrap()), (0, 409));
    until("the hook to end", || {
        bench.sh(&format!("ps -o stat= -p {} | grep -v Z || true", hook.trim())).is_empty().then_some(())
    });
    assert!(!bench.home.join("daemon.json").exists() && !bench.root.join(".git/index.lock").exists());
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn a_save_past_the_limit_on_file_size_says_so_and_changes_nothing() {
    let bench = Bench::new("echo old > f");
    let limit = |bytes: &str| {
        bench.sh(&format!("prlimit --pid {} --fsize={bytes}:", bench.daemon.as_ref().unwrap().id()))
    };
    limit("1000");
    // The first is too large itself. With the second, only the database would be.
    for (content, subject) in [("x".repeat(2000), "f"), ("new\n".into(), "Sidebench's database")] {
        let (_, answer) = bench.raw("editor::save", &json!({ "path": "f", "content": content }));
        let message = format!("{subject} would pass the limit on file size");
        assert_eq!(pick(&answer, "error/code error/message"), json!(["disk_full", message]));
        assert_eq!(bench.sh("ls -A; cat f"), "f\nold\n");
    }
    limit("unlimited");
    assert_eq!(bench.save("f", "new\n")["saved"], true);
}

#[test]
fn settings_are_live_and_a_mistake_is_reported() {
    let bench = Bench::new("touch a b c");
    let found = || bench.call("editor::find", json!({ "query": "" }))["matches"].as_array().unwrap().len();
    let template = fs::read_to_string(bench.home.join("config.toml")).unwrap();
    bench.configure(&template.replace("# find_limit = 50", "find_limit = 2"));
    assert_eq!(found(), 2);
    let mut stream = bench.stream("");
    bench.configure("\nfind_limit = many");
    let announced = stream.next().unwrap().data["error"].clone();
    assert_eq!(found(), 2);
    let error = &bench.call("daemon::status", json!({}))["settings_error"];
    assert!(error.as_str().unwrap().contains("line 2"));
    assert_eq!(&announced, error);
}

#[test]
fn malformed_and_oversized_requests_get_coded_errors() {
    let bench = Bench::new("");
    let post = |route, body: &[u8]| {
        let (status, answer) = bench.post(route, &[], body);
        format!("{status} {}", answer["error"]["code"].as_str().unwrap_or("ok"))
    };
    for body in [
        &b"{\"path\": "[..],
        b"[]",
        b"\"f\"",
        b"{\"path\": 1}",
        b"{\"path\": \"\xff\"}",
        b"{\"path\": \"f\", \"root\": 1}",
        &[b'['; 5000],
    ] {
        assert_eq!(post("/api/v1/editor/read", body), "400 invalid_request");
    }
    assert_eq!(post("/api/v1/daemon/status", b"\xef\xbb\xbf{}\r\n"), "200 ok");
    assert_eq!(post("/api/v1/editor/none", b"{}"), "404 not_found");
    assert_eq!(post("/login", b"{\"code\": \"guess\"}"), "401 unauthenticated");
    assert_eq!(bench.get("/api/v1/editor/read").status(), 405);
    bench.configure("max_request_bytes = 1000");
    for route in ["/api/v1/editor/save", "/mcp"] {
        assert_eq!(post(route, &vec![b' '; 20 << 20]), "413 too_large");
    }
}

#[test]
#[cfg(feature = "page")]
fn the_page_is_embedded_and_has_a_strict_policy() {
    let mut page = Bench::new("").get("/");
    let policy = page.headers()["content-security-policy"].to_str().unwrap().to_owned();
    let nonce = policy.split("'nonce-").nth(1).unwrap().split('\'').next().unwrap();
    assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
    assert!(page.body_mut().read_to_string().unwrap().contains(nonce));
}

#[test]
fn after_a_clean_stop_the_database_file_alone_holds_the_history() {
    let mut bench = Bench::new("");
    bench.save("f", "x");
    bench.stop();
    bench.sh("rm -f $SIDEBENCH_HOME/sidebench.db-*");
    bench.start();
    assert_eq!(bench.changes(), ["created f by owner"]);
}

#[test]
fn a_lock_that_outlasts_a_killed_daemon_by_a_moment_is_waited_for() {
    let mut bench = Bench::new("");
    bench.kill();
    let held = std::fs::File::open(bench.home.join("daemon.lock")).unwrap();
    held.lock().unwrap();
    std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(300));
        drop(held);
    });
    bench.start();
    assert_eq!(bench.save("f", "x")["saved"], true);
}
