//! The Linux tree that the benchmarks use, and a tenth of it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::run;

const COMMIT: &str = "git init -q; git add -A
    git -c user.name=bench -c user.email=bench@example.invalid -c maintenance.auto=false commit -qm corpus";
/// Debian's own rule `/*` would have git ignore all of it.
const FETCH: &str = r"apt-get download -qq linux-source-6.1; dpkg-deb -x ./*.deb package
    tar xf package/usr/src/linux-source-6.1.tar.xz --strip-components 1; rm -r package ./*.deb; sed -i '/^\/\*$/d' .gitignore";
const COPY_A_TENTH: &str = r#"git -C "$1" ls-files | awk 'NR % 10 == 1' | tar c -C "$1" -T - | tar x"#;

/// It is kept outside this repository, whose ignore rules would apply to it.
pub(super) fn linux() -> Result<PathBuf> {
    let folder = std::env::temp_dir().join("sidebench-corpus");
    if !folder.exists() {
        let unfinished = tempfile::tempdir()?;
        run(&mut filling(unfinished.path(), FETCH))
            .context("without apt, commit a Linux tree and pass it as --corpus")?;
        fs::rename(unfinished.keep(), &folder)?;
    }
    Ok(folder)
}

/// Every tenth file.
pub(super) fn tenth_of(corpus: &Path, into: &Path) -> Result<()> {
    run(filling(into, COPY_A_TENTH).arg(corpus))
}

fn filling(folder: &Path, script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-ec", &format!("{script}\n{COMMIT}"), "sh"]).current_dir(folder);
    shell
}
