//! The release archive.

mod licences;
mod main_job;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
pub(crate) use main_job::do_main_job;

use crate::shell::{cargo, command, install_packages, output, repository, run, target_dir};

const COMPLETIONS: [(&str, &str); 3] =
    [("bash", "sidebench.bash"), ("zsh", "_sidebench"), ("fish", "sidebench.fish")];

pub(crate) fn release() -> Result<()> {
    install_packages()?;
    let archive = pack(&build_portable("--release")?, &target_dir().join("dist"))?;
    try_out(&archive)?;
    println!("{}", archive.display());
    Ok(())
}

/// On Linux the binary is static, since the daemon copies it into containers, whatever C library they have.
pub(crate) fn build_portable(options: &str) -> Result<PathBuf> {
    let linking = if cfg!(target_os = "linux") { " -- -C target-feature=+crt-static" } else { "" };
    run(&mut cargo(&format!("rustc --locked --package sidebench --bin sidebench {options}{linking}")))?;
    let profile = if options.contains("--release") { "release" } else { "debug" };
    // The next plain build takes the binary's place again.
    let portable = target_dir().join(profile).join("sidebench-portable");
    fs::copy(target_dir().join(profile).join("sidebench"), &portable)?;
    Ok(portable)
}

/// Gives the archive, which it puts in `folder`.
pub(crate) fn pack(binary: &Path, folder: &Path) -> Result<PathBuf> {
    let platform = output(&mut command("rustc", "--print host-tuple"))?;
    let name = format!("sidebench-{}-{}", env!("CARGO_PKG_VERSION"), platform.trim());
    let staging = tempfile::tempdir()?;
    let top = staging.path().join(&name);
    fs::create_dir_all(top.join("completions"))?;
    fs::copy(binary, top.join("sidebench"))?;
    run(command("cp", "-R README.md LICENSE-MIT LICENSE-APACHE docs").arg(&top))?;
    run(Command::new(binary).args(["companion", "vsix"]).current_dir(&top))?;
    for (shell, file) in COMPLETIONS {
        fs::write(
            top.join("completions").join(file),
            output(Command::new(binary).args(["completions", shell]))?,
        )?;
    }
    fs::write(top.join("THIRD-PARTY-LICENSES.txt"), licences::gather(repository(), platform.trim())?)?;

    fs::create_dir_all(folder)?;
    let archive = folder.join(format!("{name}.tar.gz"));
    run(command("tar", "--numeric-owner -czf").arg(&archive).arg(name).current_dir(staging.path()))?;
    Ok(archive)
}

pub(crate) fn try_out(archive: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    run(command("tar", "--strip-components=1 -xf").arg(archive).current_dir(folder.path()))?;
    run(command("ls", "sidebench.vsix completions/_sidebench THIRD-PARTY-LICENSES.txt")
        .current_dir(folder.path()))?;
    do_main_job(&folder.path().join("sidebench"))
}
