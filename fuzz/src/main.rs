//! Gives libFuzzer the target that `FUZZ_TARGET` names.
#![no_main]

use std::sync::LazyLock;

use sidebench_fuzz::{Target, target};

static TARGET: LazyLock<Target> = LazyLock::new(|| target(&std::env::var("FUZZ_TARGET").unwrap_or_default()));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
