//! Consent for apps, workspaces and origins, and what is dropped whatever it says.

use serde_json::{from_value, json};
use sidebench_companion::Cause::*;
use sidebench_companion::Outcome::{Dropped, Stored};
use sidebench_store::CaptureState;

use crate::{APP, Fixture};

#[test]
fn at_first_no_app_is_allowed_and_one_that_asks_is_listed() {
    let fixture = Fixture::untouched();
    assert_eq!(
        json!(fixture.companion.policy().unwrap()),
        json!({ "apps": [], "workspaces": { "mode": "all", "roots": [] }, "origins": { "mode": "all", "origins": [] }, "rules": [] })
    );
    fixture.companion.set_capture(CaptureState::On).unwrap();
    assert_eq!(fixture.view("/w", "f"), Dropped(AppNotAllowed));
    assert_eq!(fixture.status()["unknown_apps"], json!([{ "id": APP, "name": "Example" }]));
    assert!(!fixture.is_on_disk(APP));
    fixture.set_policy(json!({ "apps": [APP.to_uppercase()] }));
    assert_eq!(fixture.view("/w", "f"), Stored);
    assert_eq!(fixture.browse(json!({})), Ok(Dropped(AppNotAllowed)));
    assert_eq!(fixture.status()["unknown_apps"], json!([{ "id": "companion.browser", "name": "Browser" }]));
}

#[test]
fn a_part_that_is_left_out_keeps_its_value() {
    let fixture = Fixture::new();
    fixture.set_policy(json!({ "workspaces": { "mode": "selected", "roots": ["/a/"] }, "rules": [{ "action": "deny", "pattern": "x" }] }));
    fixture.set_policy(json!({ "apps": ["a.b"], "workspaces": { "mode": "all" } }));
    let policy = fixture.set_policy(json!({ "origins": { "origins": ["https://a.example"] } }));
    assert_eq!(
        policy,
        json!({
            "apps": ["a.b"], "workspaces": { "mode": "all", "roots": ["/a/"] },
            "origins": { "mode": "all", "origins": ["https://a.example"] }, "rules": [{ "action": "deny", "pattern": "x" }],
        })
    );
    assert_eq!(json!(fixture.restart().companion.policy().unwrap()), policy);
}

#[test]
fn a_bad_policy_is_refused_whole() {
    let fixture = Fixture::new();
    let before = fixture.companion.policy().unwrap();
    let rule = |pattern: &str| json!({ "apps": [], "rules": [{ "action": "deny", "pattern": pattern }] });
    for (change, naming) in [
        (json!({ "apps": ["VS Code"] }), "VS Code"),
        (json!({ "apps": vec![APP; 1001] }), "1000"),
        (json!({ "workspaces": { "roots": ["relative"] } }), "relative"),
        (json!({ "origins": { "origins": ["example.org"] } }), "example.org"),
        (rule("a[b"), "a[b"),
        (rule(" "), "pattern"),
        (rule("."), "has ."),
        (rule("../private"), "../private"),
    ] {
        let error = fixture.companion.set_policy(from_value(change).unwrap()).unwrap_err();
        assert!(error.message.contains(naming), "{error}");
    }
    assert_eq!(fixture.companion.policy().unwrap(), before);
}

#[test]
fn a_selected_root_covers_its_subfolders_and_nothing_that_a_link_leads_to() {
    let fixture = Fixture::new();
    fixture.sh("mkdir -p work/a private; ln -s ../private work/out; ln -s work alias");
    let seen = |root| fixture.view(&fixture.path(root), "f");
    fixture.set_policy(json!({ "workspaces": { "mode": "selected", "roots": [] } }));
    assert_eq!(seen("work"), Dropped(WorkspaceNotAllowed));
    for listed in ["work/", "alias"] {
        fixture.set_policy(json!({ "workspaces": { "roots": [fixture.path(listed), r"C:\Work"] } }));
        for root in ["work", "work/a", "work/not-yet", "alias/a"] {
            assert_eq!(seen(root), Stored, "{root}");
        }
        for root in ["work-other", ".", "work/out", "work/../private", "work/out/.."] {
            assert_eq!(seen(root), Dropped(WorkspaceNotAllowed), "{root}");
        }
    }
    assert_eq!(fixture.view(&fixture.path("work"), "out/diary"), Dropped(WorkspaceNotAllowed));
    assert_eq!(fixture.view(r"c:\work\a", "f"), Stored);
    assert_eq!(
        fixture.episodes(json!({ "root": fixture.path("alias/a") })).len(),
        1,
        "one folder is one thread"
    );
    assert_eq!(fixture.browse(json!({})), Ok(Stored));
}

#[test]
fn a_selected_origin_is_exact() {
    let fixture = Fixture::new();
    fixture.set_policy(json!({ "origins": { "mode": "selected", "origins": ["https://example.org"] } }));
    assert_eq!(fixture.browse(json!({})), Ok(Stored));
    for origin in ["http://example.org", "https://example.org:8443", "https://example.org.other.example"] {
        assert_eq!(fixture.browse(json!({ "origin": origin })), Ok(Dropped(OriginNotAllowed)));
    }
    assert_eq!(fixture.view("/w", "f"), Stored);
}

#[test]
fn password_managers_and_secret_files_are_dropped_even_if_allowed() {
    let fixture = Fixture::new();
    let apps = "com.1password.1password com.bitwarden.desktop com.apple.keychainaccess com.dashlane.Dashlane \
        com.lastpass.LastPass COM.LASTPASS.LASTPASS companion.browser";
    fixture.set_policy(json!({ "apps": Vec::from_iter(apps.split(' ').chain([APP])) }));
    for id in apps.split(' ') {
        assert_eq!(
            fixture.send(json!({ "app": { "bundleId": id, "name": "x" } })),
            Ok(Dropped(Protected)),
            "{id}"
        );
    }
    let secret = ".env a/.ENV.local .netrc .npmrc id_rsa id_ed25519.pub Service-Account.json a.pem a.KEY a.p12 a.pfx a.jks \
        a.keystore .ssh/config credentials a/Secrets.yaml secrets/db.toml credentials/aws.js x/../.env";
    for path in secret.split(' ') {
        assert_eq!(
            [fixture.view("/w", path), fixture.view(r"C:\w", &path.replace('/', r"\"))],
            [Dropped(Protected); 2],
            "{path}"
        );
    }
    for (root, path) in [("/home/me/.ssh", "config"), ("/home/me/.ssh", ""), ("/srv/secrets", "")] {
        assert_eq!(fixture.view(root, path), Dropped(Protected), "{root}");
    }
    assert_eq!(fixture.rows(), json!([]));
    for (root, path) in [
        ("/secrets-manager", "README.md"),
        ("/secrets-manager", ""),
        ("/w", "src/secrets.ts"),
        ("/w", "env.rs"),
    ] {
        assert_eq!(fixture.view(root, path), Stored, "{root}/{path}");
    }
}

#[test]
fn a_glob_beats_any_allow() {
    let fixture = Fixture::new();
    for (pattern, dropped, stored) in [
        ("*.sql", "/w:a/B.SQL", "/w:a.sqlite"),
        ("drafts", "/w:docs/drafts/a/b.md", "/w:drafts-2/a"),
        ("drafts/", "/drafts:", "/w:"),
        ("./docs/*.md", "/w:docs/a.md", "/w:docs/deep/a.md"),
        ("**/private/**", "/w/private:", "/w:private.rs"),
        ("/w/client/**", "/w:client/a", "/x:w/client/a"),
        ("/w/client", "/w/client/sub:", "/w:clients"),
        ("/w/[id]/**", "/w:[id]/page.tsx", "/w:id/page.tsx"),
        ("*.{png,jpg}", "/w:a.jpg", "/w:a.gif"),
        (r"C:\Work\**", r"c:\work:a", r"D:\Work:a"),
        (r"C:\Work", r"\\?\C:\Work:a", r"C:\Works:a"),
        (r"clients\acme", r"D:\w:clients\acme\a", r"D:\w:acme\a"),
        (r"\\nas\hr", r"\\nas\hr\pay:a", r"\\nas\code:a"),
    ] {
        let view = |place: &str| place.rsplit_once(':').map(|(root, path)| fixture.view(root, path)).unwrap();
        for (action, cause) in [("deny", Denied), ("protect", Protected)] {
            fixture.set_policy(json!({ "rules": [{ "action": action, "pattern": pattern }] }));
            assert_eq!([view(dropped), view(stored)], [Dropped(cause), Stored], "{pattern}");
        }
    }
    for pattern in
        ["https://bank.example/**", "https://bank.example", "bank.example", "*.example", "accounts", "**"]
    {
        fixture.set_policy(json!({ "rules": [{ "action": "deny", "pattern": pattern }] }));
        let answer = fixture.browse(json!({ "origin": "https://bank.example", "path": "/accounts/1" }));
        assert_eq!(answer, Ok(Dropped(Denied)), "{pattern}");
    }
}

#[test]
fn a_denied_site_covers_its_ports_its_subdomains_and_what_is_cut_from_a_path() {
    let fixture = Fixture::new();
    let rules = ["bank.example", "payslips"].map(|pattern| json!({ "action": "deny", "pattern": pattern }));
    fixture.set_policy(json!({ "rules": rules }));
    let at = |origin| fixture.browse(json!({ "origin": origin })).unwrap();
    let origins = ["https://www.bank.example", "http://bank.example:8080", "https://riverbank.example"];
    assert_eq!(origins.map(at), [Dropped(Denied), Dropped(Denied), Stored]);
    assert_eq!(fixture.browse(json!({ "path": "/a".repeat(100) + "/payslips" })), Ok(Dropped(Denied)));
}

#[test]
fn rules_hold_through_symlinks_on_either_side() {
    let fixture = Fixture::new();
    fixture.sh(
        "mkdir -p w client/deep data; touch client/plan .env; ln -s data store; cd w; ln -s ../client/plan plan
         ln -s ../client folder; ln -s ../client/deep deep; ln -s ../client/not-yet dangling; ln -s ../.env settings; ln -s loop loop",
    );
    let rules = ["~/client/**", "~/store"].map(|pattern| json!({ "action": "deny", "pattern": pattern }));
    fixture.set_policy(json!({ "rules": rules }));
    let view = |root, path| fixture.view(&fixture.path(root), path);
    for (root, path) in [
        ("w", "plan"),
        ("w", "folder/new"),
        ("w", "dangling"),
        ("w", "deep/../plan"),
        ("w/folder", ""),
        ("data", "f"),
    ] {
        assert_eq!(view(root, path), Dropped(Denied), "{root}/{path}");
    }
    assert_eq!(
        [view("w", "settings"), view("w", "loop"), view("w", "f")],
        [Dropped(Protected), Dropped(Unresolvable), Stored]
    );
}

#[test]
fn a_policy_that_cannot_be_read_stores_nothing_until_it_is_set_whole() {
    let fixture = Fixture::new();
    let whole = json!(fixture.companion.policy().unwrap());
    let unknown_part = crate::with(whole.clone(), json!({ "hours": [] })).to_string();
    let bad_glob =
        crate::with(whole.clone(), json!({ "rules": [{ "action": "deny", "pattern": "[" }] })).to_string();
    for damaged in ["{", "{}", &unknown_part, &bad_glob] {
        fixture.sql("sidebench.db", &format!("UPDATE consent SET policy = '{damaged}'"));
        assert_eq!(fixture.view("/w", "f"), Dropped(PolicyUnreadable), "{damaged}");
        assert!(fixture.status()["error"].as_str().unwrap().contains("policy cannot be read"));
        assert!(fixture.companion.set_policy(from_value(json!({ "apps": [APP] })).unwrap()).is_err());
        assert!(fixture.companion.policy().is_err());
        fixture.set_policy(whole.clone());
        assert_eq!(fixture.view("/w", "f"), Stored);
    }
}
