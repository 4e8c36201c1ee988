//! The test suites, and the outside programs that some of them need.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::shell::{cargo, command, install_packages, npm, repository, run, target_dir};

const BROWSERS: &[&str] = &[
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];
const GET_CHROMIUM: &str = "install Chromium (apt install chromium), or set SIDEBENCH_CHROMIUM to a browser";

struct Suite {
    /// For a Rust suite, the name of its module.
    name: &'static str,
    can_run: bool,
    remedy: &'static str,
}

pub(crate) fn test() -> Result<()> {
    let browser = browser();
    let can_unshare = command("unshare", "--user --map-root-user --mount true")
        .output()
        .is_ok_and(|it| it.status.success());
    let suites = [
        Suite {
            name: "beside_ripgrep",
            can_run: which::which("rg").is_ok(),
            remedy: "install ripgrep (apt install ripgrep, or brew install ripgrep)",
        },
        Suite {
            name: "in_a_namespace",
            can_run: can_unshare,
            remedy: "use Linux with util-linux's unshare, and allow unprivileged user namespaces",
        },
        Suite { name: "page_in_chromium", can_run: browser.is_some(), remedy: GET_CHROMIUM },
    ];
    let skipped: Vec<&Suite> = suites.iter().filter(|suite| !suite.can_run).collect();
    let report: String =
        skipped.iter().map(|suite| format!("SKIPPED {}: {}\n", suite.name, suite.remedy)).collect();
    let in_ci = env::var("CI").is_ok_and(|value| !matches!(value.as_str(), "" | "0" | "false"));
    ensure!(skipped.is_empty() || !in_ci, "no suite may be skipped in CI\n{report}");

    install_packages()?;
    run(cargo("test --locked --workspace --").args(skipped.iter().flat_map(|suite| ["--skip", suite.name])))?;
    let binary = target_dir().join("debug/sidebench");
    run(&mut npm("test"))?;
    run(npm("run test:daemon").env("SIDEBENCH_BIN", &binary))?;
    if let Some(browser) = browser {
        test_page(&binary, &browser)?;
    }
    eprint!("{report}");
    Ok(())
}

/// A debug build, because what is tested is that a bare checkout gives the whole product.
pub(crate) fn test_install() -> Result<()> {
    let browser = browser().context(GET_CHROMIUM)?;
    install_packages()?;
    let prefix = target_dir().join("install");
    let mut install = cargo("install --debug --locked --force sidebench --git");
    install.arg(format!("file://{}", repository().display())).arg("--root").arg(&prefix);
    run(install.arg("--target-dir").arg(prefix.join("build")))?;
    test_page(&prefix.join("bin/sidebench"), &browser)
}

fn test_page(binary: &Path, browser: &Path) -> Result<()> {
    run(npm("run test:e2e")
        .env("SIDEBENCH_BIN", binary)
        .env("SIDEBENCH_CHROMIUM", browser)
        .env_remove("SIDEBENCH_PAGE_DIR"))
}

fn browser() -> Option<PathBuf> {
    match env::var_os("SIDEBENCH_CHROMIUM") {
        Some(chosen) => which::which(chosen).ok(),
        None => BROWSERS.iter().find_map(|name| which::which(name).ok()),
    }
}
