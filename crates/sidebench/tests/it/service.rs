//! `sidebench service` with a stand-in for systemctl, and the replacing of an older daemon.

use std::fs;

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch};

use crate::bench::Bench;

/// It starts the unit's command with the unit's environment alone.
const SYSTEMCTL: &str = r#"unit=$(ls "$HOME"/.config/systemd/user/*.service 2>/dev/null) || exit 4
is_up() { test -e "$HOME/.sidebench/daemon.json" && grep -q "$(cat "$HOME/pid")" "$HOME/.sidebench/daemon.json"; }
case $2 in
start) kill -0 "$(cat "$HOME/pid")" 2>/dev/null && ! grep -q '^State:.Z' "/proc/$(cat "$HOME/pid")/status" && exit
    eval "set -- $(sed -n 's/^Environment=//p' "$unit" | tr '\n' ' ') $(sed -n 's/^ExecStart=//p' "$unit")"
    env -i HOME="$HOME" "$@" --port 0 --companion-port 0 < /dev/null > /dev/null 2>&1 &
    echo $! > "$HOME/pid" ;;
status) is_up || exit 3 ;;
esac"#;

fn daemon_info(bench: &Bench) -> Value {
    serde_json::from_slice(&fs::read(bench.home.join("daemon.json")).unwrap()).unwrap()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn the_service_starts_the_daemon_with_the_terminals_path_until_it_is_removed() {
    let bench = Bench::prepare("");
    bench.install("systemctl", SYSTEMCTL);
    let run = |script: &str| bench.session(&format!("export PATH=\"$PWD/../bin:/my tools:$PATH\"; {script}"));
    let state = || {
        let status: Value = serde_json::from_str(&run("sidebench service status --json")).unwrap();
        sidebench_testkit::pick(&status, "installed running")
    };
    assert_eq!(state(), json!([false, false]));
    for _ in 0..2 {
        let said = run("sidebench service install");
        assert!(said.contains("now starts when you log in"), "{said}");
        assert_eq!(state(), json!([true, true]));
    }
    let environment = fs::read_to_string(format!("/proc/{}/environ", daemon_info(&bench)["pid"])).unwrap();
    assert!(environment.contains(":/my tools:"), "{environment}");
    run("sidebench stop");
    assert_eq!(state(), json!([true, false]));
    run("sidebench open . --no-browser");
    assert_eq!(state(), json!([true, true]));
    assert!(bench.sh("cat $HOME/.sidebench/daemon.log").contains("is serving"));
    run("sidebench service remove");
    assert_eq!((state(), bench.home.join("daemon.json").exists()), (json!([false, false]), false));
    assert_eq!(bench.sh("ls $HOME/.config/systemd/user"), "");
}

#[test]
fn an_older_daemon_is_replaced_once_no_run_is_at_work() {
    let bench = Bench::new("touch f");
    let mut old = daemon_info(&bench);
    old["version"] = "0.0.9".into();
    fs::write(bench.home.join("daemon.json"), old.to_string()).unwrap();
    let run = bench.attach("at work");
    assert_eq!(bench.session("sidebench find f"), "f\n");
    assert_eq!(daemon_info(&bench), old);

    bench.call("runs::detach", json!({ "run_id": run.id }));
    let found = bench.session("sidebench find f");
    let new = daemon_info(&bench);
    bench.session("sidebench stop");
    assert_eq!((found.as_str(), &new["url"]), ("f\n", &old["url"]));
    assert_eq!(new["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn doctor_names_a_git_that_is_too_old() {
    let bench = Bench::prepare("");
    bench.install("git", "echo 'git version 2.30.1 (Apple Git-130)'");
    let said = bench.session("export PATH=$PWD/../bin:$PATH; sidebench doctor | grep ' git '");
    assert!(said.starts_with('✗') && said.contains("install git 2.31 or later"), "{said}");
}
