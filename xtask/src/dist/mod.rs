//! The release archive.

mod licences;
mod main_job;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
pub(crate) use main_job::do_main_job;

use crate::daemon::release_binary;
use crate::shell::{cargo, command, install_packages, output, repository, run, target_dir};

const COMPLETIONS: [(&str, &str); 3] =
    [("bash", "sidebench.bash"), ("zsh", "_sidebench"), ("fish", "sidebench.fish")];

pub(crate) fn release() -> Result<()> {
    install_packages()?;
    run(&mut cargo("build --release --locked"))?;
    let archive = pack(&release_binary(), &target_dir().join("dist"))?;
    try_out(&archive)?;
    println!("{}", archive.display());
    Ok(())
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
