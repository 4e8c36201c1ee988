//! The test suites, and the outside programs that some of them need.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io, thread};

use anyhow::{Context, Result, ensure};

use crate::dist;
use crate::shell::{cargo, command, install_packages, joined, niced, npm, repository, run, target_dir};

/// The headless shell comes first, since it opens a page in half the time.
const BROWSERS: &[&str] = &[
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];
pub(crate) const GET_CHROMIUM: &str =
    "install Chromium (apt install chromium), or set SIDEBENCH_CHROMIUM to a browser";

const GET_NEOVIM: &str = "install Neovim 0.12 or later, as with `micromamba create -p target/nvim -c conda-forge nvim`, or set SIDEBENCH_NVIM to one";

const GET_NAMESPACES: &str = "use Linux with util-linux's unshare, and allow unprivileged user namespaces";

const GET_FUSE: &str = "have what in_a_namespace needs, /dev/fuse, and fusepy (apt install python3-fusepy)";

const GET_SSHD: &str = "use Linux with sshd, ssh and bwrap (apt install openssh-server openssh-client bubblewrap), \
    and allow unprivileged user namespaces";

const GET_CONTAINERS: &str = "have what over_ssh needs, and a static busybox (apt install busybox-static)";

const GET_CODE_SERVER: &str = "have Chromium and what over_ssh needs, and run `micromamba create -p target/code-server -c conda-forge code-server`, \
    or set SIDEBENCH_CODE_SERVER to such a prefix";

const GET_AGENTS: &str = "have Chromium and what over_ssh needs, and put Node 22 or later on the PATH or in SIDEBENCH_NODE, on Linux with unshare, script and ip \
    (apt install iproute2), and allow unprivileged user namespaces";

struct Suite {
    /// For a Rust suite, the name of its module, or a part of its one test's name.
    name: &'static str,
    can_run: bool,
    remedy: &'static str,
}

pub(crate) fn test(with_install: bool) -> Result<()> {
    let browser = browser();
    let can_unshare = command("unshare", "--user --map-root-user --mount true")
        .output()
        .is_ok_and(|it| it.status.success());
    let can_run_agents = browser.is_some() && can_run_agents();
    let has_sshd = has_sshd();
    let has_containers = has_sshd && can_unshare && which::which("busybox").is_ok();
    let code_server = code_server().filter(|_| browser.is_some() && has_sshd);
    let neovim = neovim();
    let suites = [
        Suite {
            name: "beside_ripgrep",
            can_run: which::which("rg").is_ok(),
            remedy: "install ripgrep (apt install ripgrep, or brew install ripgrep)",
        },
        Suite { name: "git_crypt", can_run: which::which("git-crypt").is_ok(), remedy: "install git-crypt" },
        Suite {
            name: "installed_editable",
            can_run: which::which("python3").is_ok(),
            remedy: "install Python 3",
        },
        Suite { name: "in_neovim", can_run: neovim.is_some(), remedy: GET_NEOVIM },
        Suite { name: "in_a_namespace", can_run: can_unshare, remedy: GET_NAMESPACES },
        Suite { name: "on_fuse", can_run: can_unshare && has_fuse(), remedy: GET_FUSE },
        Suite { name: "released_homes", can_run: can_unshare, remedy: GET_NAMESPACES },
        Suite { name: "traced", can_run: cfg!(target_os = "linux"), remedy: "use Linux 5.19 or later" },
        Suite { name: "over_ssh", can_run: has_sshd, remedy: GET_SSHD },
        Suite { name: "through_stand_ins", can_run: has_sshd, remedy: GET_SSHD },
        Suite { name: "in_containers", can_run: has_containers, remedy: GET_CONTAINERS },
        Suite { name: "real_agents", can_run: can_run_agents, remedy: GET_AGENTS },
        Suite { name: "page_in_chromium", can_run: browser.is_some(), remedy: GET_CHROMIUM },
        Suite { name: "extension_in_code_server", can_run: code_server.is_some(), remedy: GET_CODE_SERVER },
    ];
    let skipped: Vec<&Suite> = suites.iter().filter(|suite| !suite.can_run).collect();
    let report: String =
        skipped.iter().map(|suite| format!("SKIPPED {}: {}\n", suite.name, suite.remedy)).collect();
    let in_ci = env::var("CI").is_ok_and(|value| !matches!(value.as_str(), "" | "0" | "false"));
    ensure!(skipped.is_empty() || !in_ci, "no suite may be skipped in CI\n{report}");

    install_packages()?;
    let mut tests = cargo("test --locked --workspace --");
    // The tests spend about half their time waiting for processes and timers.
    if env::var_os("RUST_TEST_THREADS").is_none() {
        tests.env("RUST_TEST_THREADS", (2 * thread::available_parallelism()?.get()).to_string());
    }
    tests.envs(neovim.map(|program| ("SIDEBENCH_NVIM", program)));
    if has_containers {
        tests.env("SIDEBENCH_STATIC_BIN", dist::build_portable("--profile=dev")?);
    }
    run(tests.args(skipped.iter().flat_map(|suite| ["--skip", suite.name])))?;
    let installing = with_install.then(|| thread::spawn(install));
    let binary = target_dir().join("debug/sidebench");
    run(&mut npm("test"))?;
    run(npm("run test:daemon").env("SIDEBENCH_BIN", &binary))?;
    if let Some(browser) = browser {
        run(&mut in_browser(&binary, &browser, "run test:e2e"))?;
        if let Some(prefix) = code_server {
            run(in_browser(&binary, &browser, "run test:vscode").env("SIDEBENCH_CODE_SERVER", prefix))?;
        }
        if can_run_agents {
            run(&mut in_browser(&binary, &browser, "run test:agents"))?;
        }
    }
    if let Some(installing) = installing {
        joined(installing.join())?;
        test_installed()?;
    }
    eprint!("{report}");
    Ok(())
}

/// Runs the real-agent suite with all five agents, traced and not, and prints the table of the edits that they lose.
pub(crate) fn agents() -> Result<()> {
    let browser = browser().filter(|_| can_run_agents()).context(GET_AGENTS)?;
    install_packages()?;
    run(&mut cargo("build --locked"))?;
    for (script, trace) in [("test:agents", "on"), ("test:agents", "off"), ("lost-edits", "on")] {
        let binary = target_dir().join("debug/sidebench");
        let script = format!("run --silent {script}");
        run(in_browser(&binary, &browser, &script)
            .env("SIDEBENCH_AGENTS", "all")
            .env("SIDEBENCH_TRACE", trace))?;
    }
    Ok(())
}

fn can_run_agents() -> bool {
    let node = env::var("SIDEBENCH_NODE").unwrap_or("node".into());
    let path = format!("{}:/usr/sbin:/sbin", env::var("PATH").unwrap_or_default());
    let checks = [
        (node.as_str(), "-e process.exit(+(parseInt(process.versions.node)<22))"),
        ("unshare", "--net --map-root-user ip link set lo up"),
        ("script", "--version"),
    ];
    has_sshd()
        && checks.into_iter().all(|(program, args)| {
            command(program, args).env("PATH", &path).output().is_ok_and(|it| it.status.success())
        })
}

/// What is tested is that a bare checkout gives the whole product, so it is a debug build that reuses the
/// libraries which the other tests have built.
pub(crate) fn install() -> Result<()> {
    let prefix = target_dir().join("install");
    let mut install = cargo("install --debug --locked --force sidebench --git");
    install.arg(format!("file://{}", repository().display())).arg("--root").arg(&prefix);
    let build = prefix.join("build");
    if build.exists() {
        fs::remove_dir_all(&build)?;
    }
    for part in ["debug/.fingerprint", "debug/build", "debug/deps"] {
        link_libraries(&target_dir().join(part), &build.join(part))?;
    }
    run(&mut niced(install.arg("--target-dir").arg(build)))
}

pub(crate) fn test_installed() -> Result<()> {
    let browser = browser().context(GET_CHROMIUM)?;
    let prefix = target_dir().join("install");
    install_packages()?;
    let binary = prefix.join("bin/sidebench");
    dist::take_tour(&binary)?;
    dist::pack_and_try_binary(&binary)?;
    run(&mut in_browser(&binary, &browser, "run test:e2e -- runs.test"))
}

/// Links the libraries that are built already, but not our own crates: cargo takes a git checkout never to change, so
/// it would use those in place of HEAD's.
fn link_libraries(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from).into_iter().flatten() {
        let (entry, to) = entry.map(|entry| (entry.path(), to.join(entry.file_name())))?;
        match entry.file_name().is_some_and(|name| name.to_string_lossy().contains("sidebench")) {
            true => {}
            false if entry.is_dir() => link_libraries(&entry, &to)?,
            false => fs::hard_link(entry, to)?,
        }
    }
    Ok(())
}

/// An npm script that tests what the binary has embedded.
pub(crate) fn in_browser(binary: &Path, browser: &Path, script: &str) -> Command {
    let mut npm = npm(script);
    npm.env("SIDEBENCH_BIN", binary).env("SIDEBENCH_CHROMIUM", browser).env_remove("SIDEBENCH_PAGE_DIR");
    npm
}

fn has_fuse() -> bool {
    let import = Command::new("/usr/bin/python3").args(["-c", "import fusepy"]).output();
    Path::new("/dev/fuse").exists() && import.is_ok_and(|it| it.status.success())
}

fn has_sshd() -> bool {
    let hidden = "--unshare-user --dev-bind / / --tmpfs /run /usr/sbin/sshd -V";
    [command("bwrap", hidden), command("ssh", "-V")]
        .iter_mut()
        .all(|it| it.output().is_ok_and(|it| it.status.success()))
}

fn code_server() -> Option<PathBuf> {
    let prefix = env::var_os("SIDEBENCH_CODE_SERVER").map_or(target_dir().join("code-server"), PathBuf::from);
    prefix.join("share/code-server").is_dir().then_some(prefix)
}

fn neovim() -> Option<PathBuf> {
    let chosen = env::var_os("SIDEBENCH_NVIM").map(PathBuf::from);
    let is_recent = |program: &PathBuf| {
        let check = ["--clean", "--headless", "-c", "execute 'cquit' !has('nvim-0.12')"];
        Command::new(program).args(check).output().is_ok_and(|it| it.status.success())
    };
    chosen.into_iter().chain([target_dir().join("nvim/bin/nvim"), "nvim".into()]).find(is_recent)
}

pub(crate) fn browser() -> Option<PathBuf> {
    match env::var_os("SIDEBENCH_CHROMIUM") {
        Some(chosen) => which::which(chosen).ok(),
        None => BROWSERS.iter().find_map(|name| which::which(name).ok()),
    }
}
