//! `config.toml` as people save and mistype it.

use sidebench_text::Encoding;

use crate::Fixture;

#[test]
fn a_bom_crlf_and_utf16_read_like_a_clean_file() {
    for encoding in [Encoding::Utf8, Encoding::Utf8Bom, Encoding::Utf16Le, Encoding::Windows1252] {
        let fixture = Fixture::new();
        fixture.configure(encoding.encode("# café\r\n\r\nfind_limit = 7\r\n").unwrap());
        assert_eq!((fixture.store.settings().find_limit, fixture.store.settings_error()), (7, None));
    }
}

#[test]
fn a_mistake_is_reported_with_its_line_and_the_last_good_settings_stay() {
    let fixture = Fixture::new();
    fixture.configure("find_limit = 7\n");
    for (line, says) in [
        ("find_limt = 9", "unknown field `find_limt`"),
        ("FIND_LIMIT = 9", "unknown field `FIND_LIMIT`"),
        ("find_limit = 0", "whole number above 0"),
        ("find_limit = -1", "whole number above 0"),
        ("max_file_bytes = \"16 MiB\"", "whole number above 0"),
        ("max_file_bytes = 16 MiB", ""),
        ("journal_days = 2", "duplicate"),
    ] {
        fixture.configure(format!("journal_days = 1\n\n{line}\n"));
        let error = fixture.store.settings_error().unwrap();
        assert!(
            error.starts_with(&format!("config.toml, line 3 (`{line}`)")) && error.contains(says),
            "{error}"
        );
        assert_eq!((fixture.store.settings().find_limit, fixture.store.settings().journal_days), (7, 30));
    }
    fixture.configure("");
    assert_eq!((fixture.store.settings().find_limit, fixture.store.settings_error()), (50, None));
}

#[test]
fn a_fault_in_an_executors_or_editors_table_is_named_with_a_line_of_that_table() {
    let fixture = Fixture::new();
    for (table, says) in [
        ("[executors.box]\ntype = 'shh'", "type must be worktree, ssh"),
        ("[executors.box]\ntype = 'SSH'", "ssh needs a host"),
        ("[executors.box]\nhost = 'a'", "missing field `type`"),
        (
            "[executors.box]\ntype = 'ssh'\nhost = '-oProxyCommand=x'",
            "host cannot be empty or start with a dash",
        ),
        ("[executors.box]\ntype = 'ssh'\nhost = 'a'\nimage = 'b'", "image does not go with the type ssh"),
        ("[executors.box]\ntype = 'ssh'\nhost = 'a'\nenv = ['A=1']", "without values"),
        ("[executors.box]\ntype = 'docker'", "either an image or a container"),
        ("[executors.box]\ntype = 'remote_docker'\nimage = 'a'", "needs a context or a host"),
        ("[executors.box]\ntype = 'worktree'\ncopy = ['../.env']", "inside the workspace"),
        ("[executors.Local]\ntype = 'worktree'", "local is built in"),
        ("[executors.'my box']\ntype = 'worktree'", "a name has up to 40"),
        ("[executors.FINE]\ntype = 'sprites'", "differ only in case"),
        ("[editors.web]\nurl = 'JavaScript:alert(1)'", "an editor's scheme"),
        ("[editors.web]\ncommand = []", "either a url or a command"),
    ] {
        fixture.configure(format!("[executors.fine]\ntype = 'worktree'\n\n{table}\n"));
        let error = fixture.store.settings_error().unwrap_or_default();
        assert!(error.contains(says), "{table}: {error}");
        assert!(says.contains("case") || error.starts_with("config.toml, line 4"), "{table}: {error}");
    }
}
