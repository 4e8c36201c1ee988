//! The files that come from the registry are committed, and must match it.

use std::fs;
use std::path::Path;

/// `cargo xtask codegen` runs this with `UPDATE_GENERATED` set.
#[test]
fn generated_files_are_fresh() {
    for (path, expected) in sidebench::generated_files() {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path);
        if fs::read_to_string(&file).ok().as_ref() != Some(&expected) {
            assert!(
                std::env::var_os("UPDATE_GENERATED").is_some(),
                "{path} is stale: run `cargo xtask codegen`"
            );
            fs::write(file, expected).unwrap();
        }
    }
}
