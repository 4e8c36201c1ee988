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

const GET_AGENTS: &str = "put Node 22 or later on the PATH or in SIDEBENCH_NODE, on Linux with unshare, script and ip \
    (apt install iproute2), and allow unprivileged user namespaces";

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
    let can_run_agents = can_run_agents();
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
        Suite { name: "real_agents", can_run: can_run_agents, remedy: GET_AGENTS },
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
        test_page(&binary, &browser, "run test:e2e")?;
    }
    if can_run_agents {
        run(npm("run test:agents").env("SIDEBENCH_BIN", &binary))?;
    }
    eprint!("{report}");
    Ok(())
}

/// Runs the real-agent suite with all five agents, and prints the table of the edits that they lose.
pub(crate) fn agents() -> Result<()> {
    ensure!(can_run_agents(), "{GET_AGENTS}");
    install_packages()?;
    run(&mut cargo("build --locked"))?;
    ["test:agents", "lost-edits"].into_iter().try_for_each(|script| {
        let mut npm = npm(&format!("run --silent {script}"));
        run(npm.env("SIDEBENCH_BIN", target_dir().join("debug/sidebench")).env("SIDEBENCH_AGENTS", "all"))
    })
}

fn can_run_agents() -> bool {
    let node = env::var("SIDEBENCH_NODE").unwrap_or("node".into());
    let path = format!("{}:/usr/sbin:/sbin", env::var("PATH").unwrap_or_default());
    let checks = [
        (node.as_str(), "-e process.exit(+(parseInt(process.versions.node)<22))"),
        ("unshare", "--net --map-root-user ip link set lo up"),
        ("script", "--version"),
    ];
    checks.into_iter().all(|(program, args)| {
        command(program, args).env("PATH", &path).output().is_ok_and(|it| it.status.success())
    })
}

/// A debug build, because what is tested is that a bare checkout gives the whole product.
pub(crate) fn test_install() -> Result<()> {
    let browser = browser().context(GET_CHROMIUM)?;
    install_packages()?;
    let prefix = target_dir().join("install");
    let mut install = cargo("install --debug --locked --force sidebench --git");
    install.arg(format!("file://{}", repository().display())).arg("--root").arg(&prefix);
    run(install.arg("--target-dir").arg(prefix.join("build")))?;
    test_page(&prefix.join("bin/sidebench"), &browser, "run test:e2e -- runs.test")
}

fn test_page(binary: &Path, browser: &Path, script: &str) -> Result<()> {
    run(npm(script)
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
