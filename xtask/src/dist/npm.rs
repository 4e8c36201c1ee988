//! The npm packages: one with the command, and one with the binary for each platform.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::platform::{PLATFORMS, Platform};
use crate::shell::{command, npm, output, run};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const DESCRIPTION: &str = "One workspace for you and your coding agents, where nobody's edit is lost";

/// Gives the tarball, which it puts in `folder`.
pub(super) fn pack_command(folder: &Path) -> Result<PathBuf> {
    let staging = tempfile::tempdir()?;
    run(command("cp", "packaging/sidebench README.md LICENSE-MIT LICENSE-APACHE").arg(staging.path()))?;
    let binaries = Map::from_iter(PLATFORMS.iter().map(|platform| (platform.package(), VERSION.into())));
    let manifest =
        json!({ "name": "sidebench", "bin": { "sidebench": "sidebench" }, "optionalDependencies": binaries });
    pack(staging.path(), manifest, folder)
}

/// `contents` has the binary, and what has to go with it.
pub(super) fn pack_binary(platform: &Platform, contents: &Path, folder: &Path) -> Result<PathBuf> {
    let manifest = json!({ "name": platform.package(), "os": [platform.os], "cpu": [platform.cpu], "preferUnplugged": true });
    pack(contents, manifest, folder)
}

fn pack(contents: &Path, mut manifest: Value, folder: &Path) -> Result<PathBuf> {
    manifest["version"] = VERSION.into();
    manifest["description"] = DESCRIPTION.into();
    manifest["license"] = env!("CARGO_PKG_LICENSE").into();
    fs::write(contents.join("package.json"), serde_json::to_vec_pretty(&manifest)?)?;
    let name = output(npm("pack --silent --pack-destination").arg(folder).current_dir(contents))?;
    fs::remove_file(contents.join("package.json"))?;
    Ok(folder.join(name.trim()))
}

/// Installs as the manual says, and gives the command.
pub(super) fn install(tarballs: &[PathBuf], prefix: &Path) -> Result<PathBuf> {
    let mut install = npm("install --global --offline --no-audit --no-fund --prefix");
    run(install.arg(prefix).args(tarballs).current_dir(prefix))?;
    Ok(prefix.join("bin/sidebench"))
}
