//! The platforms that a release has a binary for, and how each is built.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::cross::cargo_for;
use crate::shell::{run, target_dir};

/// The daemon copies its binary into containers, whatever C library they have.
pub(super) const STATIC: &str = "-- -C target-feature=+crt-static";

pub(crate) struct Platform {
    pub(super) target: &'static str,
    /// As npm names them.
    pub(super) os: &'static str,
    pub(super) cpu: &'static str,
}

pub(super) const PLATFORMS: [Platform; 4] = [
    Platform { target: "x86_64-unknown-linux-gnu", os: "linux", cpu: "x64" },
    Platform { target: "aarch64-unknown-linux-gnu", os: "linux", cpu: "arm64" },
    Platform { target: "x86_64-apple-darwin", os: "darwin", cpu: "x64" },
    Platform { target: "aarch64-apple-darwin", os: "darwin", cpu: "arm64" },
];

impl Platform {
    pub(crate) fn native() -> Result<&'static Self> {
        let is_native = |platform: &&Self| platform.is_of_this_system() && platform.machine() == ARCH;
        PLATFORMS.iter().find(is_native).context("there is no release for this platform")
    }

    /// Linking for macOS needs Apple's SDK, so each system builds its own binaries.
    pub(super) fn is_of_this_system(&self) -> bool {
        self.is_linux() == (OS == "linux")
    }

    pub(super) fn is_linux(&self) -> bool {
        self.os == "linux"
    }

    /// As `uname -m` prints it on Linux.
    pub(super) fn machine(&self) -> &str {
        self.target.split('-').next().unwrap_or_default()
    }

    pub(super) fn package(&self) -> String {
        format!("sidebench-{}-{}", self.os, self.cpu)
    }

    /// Where its binary is among a release's files.
    pub(super) fn binary_in(&self, folder: &Path) -> PathBuf {
        folder.join(format!("binaries/sidebench-{}-{}", env!("CARGO_PKG_VERSION"), self.target))
    }

    pub(super) fn build_into(&self, folder: &Path) -> Result<()> {
        let is_native = self.machine() == ARCH;
        let mut cargo =
            cargo_for(self.target, "rustc --locked --release --package sidebench --bin sidebench")?;
        let mut built = target_dir();
        if !is_native {
            built.push("cross");
            cargo.args(["--target", self.target, "--target-dir"]).arg(&built);
            built.push(self.target);
        }
        if self.is_linux() {
            cargo.args(STATIC.split(' '));
        }
        if self.is_linux() && !is_native {
            let compiler = format!("{}-linux-gnu-gcc", self.machine());
            which::which(&compiler).with_context(|| format!("install {compiler}, as with apt"))?;
            cargo.env(
                format!("CARGO_TARGET_{}_LINKER", self.target.to_uppercase().replace('-', "_")),
                compiler,
            );
        }
        run(&mut cargo)?;
        fs::create_dir_all(folder.join("binaries"))?;
        fs::copy(built.join("release/sidebench"), self.binary_in(folder))?;
        Ok(())
    }
}
