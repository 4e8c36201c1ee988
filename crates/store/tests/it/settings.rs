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
