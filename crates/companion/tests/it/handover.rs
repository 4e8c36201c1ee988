//! The five minutes in which an editor can claim its credentials.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::{Value, from_value, json};

use crate::{DAY, Fixture, MINUTE};

impl Fixture {
    /// Gives the file, and what it holds.
    fn stage(&self, request: Value) -> (PathBuf, Value) {
        let connected = self.companion.connect(from_value(request).unwrap()).unwrap();
        let file = self.store.home().join(format!("handover/{}.json", connected.editor.command()));
        let content = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        (file, content)
    }

    /// Whether the companion's and the client's credentials work.
    fn work(&self, staged: &Value) -> [bool; 2] {
        let [companion, client] = ["companion", "client"].map(|half| staged[half]["token"].as_str().unwrap());
        [
            self.companion.authenticate(Some(companion)).is_ok(),
            self.store.read(|db| db.token_by_secret(client)).unwrap().is_some(),
        ]
    }
}

#[test]
fn each_editor_gets_its_own_private_file_and_credentials() {
    let fixture = Fixture::untouched();
    let (file, code) = fixture.stage(json!({}));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(
        code,
        json!({
            "version": 1, "editor": "code", "app_id": "com.microsoft.VSCode", "expires_at": "2027-01-15T08:05:00.000Z",
            "companion": { "port": 2222, "token": code["companion"]["token"] },
            "client": { "port": 1111, "token": code["client"]["token"], "scopes": ["read", "steer"] },
        })
    );
    fixture.stage(json!({ "editor": "code-server", "access": "read" }));
    // Connecting again must not widen what the person chose.
    let (_, server) = fixture.stage(json!({ "editor": "code-server" }));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o644)).unwrap();
    let (_, again) = fixture.stage(json!({ "access": "launch" }));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!([&code, &server, &again].map(|it| fixture.work(it)), [[false; 2], [true; 2], [true; 2]]);
    let pairings = fixture.status()["pairings"].clone();
    assert_eq!(
        [&pairings[1]["scopes"], &pairings[2]["scopes"]],
        [&json!(["read", "steer", "launch"]), &json!(["read"])]
    );
    assert!(fixture.companion.policy().unwrap().apps.is_empty(), "connecting is not consent");

    fixture.companion.unpair("code").unwrap();
    assert_eq!((file.exists(), fixture.work(&again), fixture.work(&server)), (false, [false; 2], [true; 2]));
}

#[test]
fn claimed_credentials_last() {
    let fixture = Fixture::untouched();
    let (file, staged) = fixture.stage(json!({}));
    fs::remove_file(file).unwrap();
    fixture.pass(DAY);
    let fixture = fixture.restart();
    assert_eq!(fixture.work(&staged), [true; 2]);
    assert_eq!(fixture.status()["pairings"][1]["waiting_until"], json!(null));
}

#[test]
fn unclaimed_credentials_are_revoked_after_five_minutes() {
    for case in ["untouched", "refused by the editor", "no daemon ran", "the clock was set back"] {
        let mut fixture = Fixture::untouched();
        let (file, staged) = fixture.stage(json!({}));
        if case == "refused by the editor" {
            fs::rename(&file, file.with_extension("json.claimed-1")).unwrap();
        }
        fixture.pass(5 * MINUTE - 1);
        assert!(fixture.companion.finish_handovers().unwrap());
        assert_eq!(fixture.work(&staged), [true; 2]);
        fixture.pass(if case == "the clock was set back" { -DAY } else { 1 });
        match case {
            "no daemon ran" => fixture = fixture.restart(),
            _ => assert!(!fixture.companion.finish_handovers().unwrap()),
        }
        assert_eq!(fixture.work(&staged), [false; 2], "{case}");
        assert_eq!(fs::read_dir(file.parent().unwrap()).unwrap().count(), 0, "{case}");
    }
}

#[test]
fn no_credentials_stay_if_the_file_cannot_be_written() {
    let fixture = Fixture::untouched();
    fixture.sh("touch state/handover");
    assert!(fixture.companion.connect(Default::default()).unwrap_err().message.contains("hand-over"));
    assert_eq!(fixture.status()["pairings"].as_array().unwrap().len(), 2);
    assert!(fixture.store.read(|db| db.tokens()).unwrap().is_empty());
}
