//! The text of the systemd unit. See systemd.service(5) and systemd.syntax(7).

pub(super) fn systemd_unit(program: &str, arguments: &[&str], environment: &[(String, String)]) -> String {
    let mut unit = "[Unit]\nDescription=Sidebench\n\n[Service]\n".to_owned();
    unit += &format!("ExecStart={} {}\n", quoted(program), arguments.join(" "));
    for (name, value) in environment {
        unit += &format!("Environment={}\n", quoted(&format!("{name}={value}")));
    }
    // The daemon ends its own children, and an editor or a browser that it has opened should stay.
    unit + "KillMode=process\nRestart=on-failure\nRestartSec=2\nWorkingDirectory=/\n\n[Install]\nWantedBy=default.target\n"
}

fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('%', "%%");
    format!("\"{escaped}\"")
}

#[test]
fn paths_stay_one_word_and_name_no_specifier() {
    let unit =
        systemd_unit("/my apps/100%/sidebench", &["serve"], &[("PATH".into(), "/a \"b\":/c\\\nd".into())]);
    assert!(unit.contains("\nExecStart=\"/my apps/100%%/sidebench\" serve\n"), "{unit}");
    assert!(unit.contains("\nEnvironment=\"PATH=/a \\\"b\\\":/c\\\\\\nd\"\n"), "{unit}");
}
