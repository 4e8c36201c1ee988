//! A release: an archive and an npm package for each platform.

mod licences;
mod npm;
mod platform;
mod tour;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
pub(crate) use tour::take_tour;

use self::platform::{PLATFORMS, Platform, STATIC};
use crate::shell::{cargo, command, install_packages, output, repository, run, target_dir};

const COMPLETIONS: [(&str, &str); 3] =
    [("bash", "sidebench.bash"), ("zsh", "_sidebench"), ("fish", "sidebench.fish")];

pub(crate) fn release() -> Result<()> {
    install_packages()?;
    let folder = target_dir().join("dist");
    for platform in PLATFORMS.iter().filter(|platform| platform.is_of_this_system()) {
        platform.build_into(&folder)?;
    }
    pack_and_try(&folder)
}

/// As a release does, with a binary that is built already.
pub(crate) fn pack_and_try_binary(binary: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    fs::create_dir(folder.path().join("binaries"))?;
    fs::copy(binary, Platform::native()?.binary_in(folder.path()))?;
    pack_and_try(folder.path())
}

/// On Linux the binary is static, as a release's is.
pub(crate) fn build_portable(options: &str) -> Result<PathBuf> {
    let mut rustc = cargo(&format!("rustc --locked --package sidebench --bin sidebench {options}"));
    run(rustc.args(STATIC.split(' ').filter(|_| cfg!(target_os = "linux"))))?;
    let profile = if options.contains("--release") { "release" } else { "debug" };
    // The next plain build takes the binary's place again.
    let portable = target_dir().join(profile).join("sidebench-portable");
    fs::copy(target_dir().join(profile).join("sidebench"), &portable)?;
    Ok(portable)
}

/// Packs each binary that `folder` has, and takes the tour with this machine's archive and npm packages.
fn pack_and_try(folder: &Path) -> Result<()> {
    let command_package = npm::pack_command(folder)?;
    println!("{}", command_package.display());
    for platform in PLATFORMS.iter().filter(|platform| platform.binary_in(folder).exists()) {
        let [archive, package] = pack(platform, folder)?;
        println!("{}\n{}", archive.display(), package.display());
        if platform.target == Platform::native()?.target {
            try_archive(&archive)?;
            let prefix = tempfile::tempdir()?;
            take_tour(&npm::install(&[command_package.clone(), package], prefix.path())?)?;
        }
    }
    Ok(())
}

/// Gives the archive and the npm package.
fn pack(platform: &Platform, folder: &Path) -> Result<[PathBuf; 2]> {
    let name = format!("sidebench-{}-{}", env!("CARGO_PKG_VERSION"), platform.target);
    let staging = tempfile::tempdir()?;
    let top = staging.path().join(&name);
    fs::create_dir(&top)?;
    fs::copy(platform.binary_in(folder), top.join("sidebench"))?;
    if !platform.is_linux() {
        add_linux_helpers(folder, &top.join("helpers"))?;
    }
    run(command("cp", "LICENSE-MIT LICENSE-APACHE").arg(&top))?;
    fs::write(top.join("THIRD-PARTY-LICENSES.txt"), licences::gather(repository(), platform.target)?)?;
    let package = npm::pack_binary(platform, &top, folder)?;

    let native = Platform::native()?.binary_in(folder);
    run(command("cp", "-R README.md CHANGELOG.md docs").arg(&top))?;
    run(Command::new(&native).args(["companion", "vsix"]).current_dir(&top))?;
    fs::create_dir(top.join("completions"))?;
    for (shell, file) in COMPLETIONS {
        let script = output(Command::new(&native).args(["completions", shell]))?;
        fs::write(top.join("completions").join(file), script)?;
    }
    let archive = folder.join(format!("{name}.tar.gz"));
    run(command("tar", "--numeric-owner -czf").arg(&archive).arg(name).current_dir(staging.path()))?;
    Ok([archive, package])
}

/// A Mac cannot copy its own binary to a Linux executor.
fn add_linux_helpers(folder: &Path, helpers: &Path) -> Result<()> {
    fs::create_dir(helpers)?;
    for linux in PLATFORMS.iter().filter(|platform| platform.is_linux()) {
        let binary = linux.binary_in(folder);
        ensure!(binary.exists(), "copy {} from a release that was built on Linux", binary.display());
        fs::copy(binary, helpers.join(format!("sidebench-linux-{}", linux.machine())))?;
    }
    Ok(())
}

fn try_archive(archive: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    run(command("tar", "--strip-components=1 -xf").arg(archive).current_dir(folder.path()))?;
    run(command("ls", "sidebench.vsix completions/_sidebench THIRD-PARTY-LICENSES.txt")
        .current_dir(folder.path()))?;
    take_tour(&folder.path().join("sidebench"))
}
