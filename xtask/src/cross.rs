//! Compiles for other platforms, with a Rust from conda-forge where the one in use lacks them.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{cargo, command, output, run, target_dir};

const MACOS: &str = "aarch64-apple-darwin";
/// conda-forge has no 1.95 for macOS.
const RUST: &str = "1.96";
const ZIG_PACKAGES: [&str; 2] = ["cargo-zigbuild==0.24.1", "ziglang==0.17.1"];

/// A cargo that has the standard library of `target`.
pub(crate) fn cargo_for(target: &str, args: &str) -> Result<Command> {
    let libraries = output(command("rustc", "--print target-libdir --target").arg(target))?;
    if Path::new(libraries.trim()).is_dir() {
        return Ok(cargo(args));
    }
    // conda-forge has a standard library of that release for macOS. The one for arm64 Linux is built from its source.
    let is_ready_made = target == MACOS;
    let library = if is_ready_made { format!("rust-std-{target}") } else { "rust-src".into() };
    let prefix = target_dir().join("cross").join(&library);
    if !prefix.join("bin/cargo").exists() {
        let mut create = command("micromamba", "create -y -q -c conda-forge -p");
        run(create.arg(&prefix).args([format!("rust={RUST}"), format!("{library}={RUST}")]))
            .with_context(|| format!("install micromamba, or run `rustup target add {target}`"))?;
    }
    let mut cargo = command(&prefix.join("bin/cargo").to_string_lossy(), args);
    if !is_ready_made {
        cargo.arg("-Zbuild-std").env("RUSTC_BOOTSTRAP", "1");
    }
    let path = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>();
    cargo.env("PATH", env::join_paths([prefix.join("bin")].into_iter().chain(path))?);
    // Two compilers in one folder would each build everything anew.
    cargo.env("CARGO", prefix.join("bin/cargo")).env("CARGO_TARGET_DIR", target_dir().join("cross"));
    Ok(cargo)
}

/// Clippy links nothing, so it needs no Apple SDK. Zig compiles the C libraries.
pub(crate) fn lint_for_macos() -> Result<()> {
    let zig = target_dir().join("cross/zig");
    if !zig.join("bin/cargo-zigbuild").exists() {
        run(command("python3", "-m venv").arg(&zig))?;
        run(Command::new(zig.join("bin/pip")).args(["install", "--quiet"]).args(ZIG_PACKAGES))?;
    }
    let cargo = cargo_for(MACOS, "clippy")?;
    let mut clippy =
        command(&zig.join("bin/cargo-zigbuild").to_string_lossy(), "clippy --locked --workspace");
    clippy.envs(cargo.get_envs().filter_map(|(name, value)| Some((name, value?))));
    clippy.env("CARGO_ZIGBUILD_PYTHON_PATH", zig.join("bin/python"));
    run(clippy.args(["--all-targets", "--no-default-features", "--target", MACOS, "--", "-D", "warnings"]))
}
