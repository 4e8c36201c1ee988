//! Builds the web page, the VS Code extension and the canvas SDK's bundle with npm, in cargo's output folder, for the binary to embed.
#![expect(clippy::disallowed_methods, reason = "a build script is not part of the daemon")]

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

const PACKAGES: &[&str] = &["client", "components", "web", "editors/vscode", "canvases/sdk"];
const SHARED_FILES: &[&str] = &[
    "package.json",
    "package-lock.json",
    ".npmrc",
    "tsconfig.base.json",
    "docs/openapi.json",
    "LICENSE-MIT",
    "LICENSE-APACHE",
];
/// What the build leaves, and its name among the assets.
const BUILT: &[(&str, &str)] = &[
    ("web/dist", "web"),
    ("editors/vscode/dist/sidebench.vsix", "sidebench.vsix"),
    ("canvases/sdk/dist/sdk.mjs", "sdk.mjs"),
    ("canvases/sdk/dist/resolver.mjs", "resolver.mjs"),
];
const NOT_SOURCES: &[&str] = &["node_modules", "dist", "test", "e2e", "schema.ts"];
const WITHOUT_NODE: &str = "Building Sidebench's web page, VS Code extension and canvas SDK needs Node.js 20.19 or later, with npm, on PATH. \
    Install it from https://nodejs.org, or build without them with --no-default-features.";

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=build.rs");
    if let Err(error) = gather_assets() {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// Without the feature the folder is empty, so that both builds have the same code, and one run of clippy sees it all.
fn gather_assets() -> Result<(), Box<dyn Error>> {
    let [work, assets] =
        ["page", "assets"].map(|name| PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join(name));
    if assets.exists() {
        fs::remove_dir_all(&assets)?;
    }
    fs::create_dir(&assets)?;
    if env::var_os("CARGO_FEATURE_PAGE").is_some() {
        build_packages(&work)?;
        for (built, name) in BUILT {
            fs::rename(work.join(built), assets.join(name))?;
        }
    }
    Ok(())
}

fn build_packages(work: &Path) -> Result<(), Box<dyn Error>> {
    let repository = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("../..");
    for package in PACKAGES {
        clear_sources(&work.join(package))?;
    }
    for source in SHARED_FILES.iter().chain(PACKAGES) {
        copy(&repository.join(source), &work.join(source))?;
    }
    // Installing takes longer than building, so it is done only when the lock file has changed.
    let lock = fs::read(work.join("package-lock.json"))?;
    let installed = work.join("node_modules/.installed-lock");
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        npm(work, &["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"])?;
        fs::write(installed, lock)?;
    }
    npm(work, &["run", "build"])
}

/// A source file that was deleted must not live on in the copy.
fn clear_sources(package: &Path) -> io::Result<()> {
    for entry in fs::read_dir(package).into_iter().flatten() {
        match entry?.path() {
            path if path.ends_with("node_modules") => {}
            path if path.is_dir() => fs::remove_dir_all(path)?,
            path => fs::remove_file(path)?,
        }
    }
    Ok(())
}

fn copy(from: &Path, to: &Path) -> Result<(), Box<dyn Error>> {
    if from.is_dir() {
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            if !NOT_SOURCES.iter().any(|skipped| name == *skipped) {
                copy(&from.join(&name), &to.join(&name))?;
            }
        }
    } else {
        // Files and not folders, which change whenever npm or a test runs in the checkout.
        println!("cargo::rerun-if-changed={}", from.display());
        to.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::read(from)
            .and_then(|bytes| fs::write(to, bytes))
            .map_err(|error| format!("{}: {error}", from.display()))?;
    }
    Ok(())
}

fn npm(folder: &Path, args: &[&str]) -> Result<(), Box<dyn Error>> {
    let output = Command::new("npm").args(args).current_dir(folder).output().map_err(|_| WITHOUT_NODE)?;
    if output.status.success() {
        return Ok(());
    }
    let said = [output.stdout, output.stderr].concat();
    Err(format!("npm {} failed:\n{}\n{WITHOUT_NODE}", args.join(" "), String::from_utf8_lossy(&said)).into())
}
