//! Runs commands at the top of the repository.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

pub(crate) fn repository() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

pub(crate) fn target_dir() -> PathBuf {
    repository().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// `args` is split at spaces.
pub(crate) fn command(program: &str, args: &str) -> Command {
    let mut command = Command::new(program);
    command.args(args.split(' ')).current_dir(repository());
    command
}

pub(crate) fn cargo(args: &str) -> Command {
    let mut cargo = command(env!("CARGO"), args);
    // Cargo set these for xtask itself. Build scripts that watch them would run again at each switch.
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("CARGO_PKG_")) {
        cargo.env_remove(name);
    }
    cargo
}

/// The same command, with only the processor time that nothing else wants.
pub(crate) fn niced(other: &Command) -> Command {
    let mut nice = command("nice", "-n 19");
    nice.arg(other.get_program()).args(other.get_args());
    for (name, value) in other.get_envs() {
        match value {
            Some(value) => nice.env(name, value),
            None => nice.env_remove(name),
        };
    }
    nice
}

pub(crate) fn npm(args: &str) -> Command {
    command("npm", args)
}

pub(crate) fn run(command: &mut Command) -> Result<()> {
    let words: Vec<_> = [command.get_program()]
        .into_iter()
        .chain(command.get_args())
        .map(|word| word.to_string_lossy())
        .collect();
    let line = words.join(" ");
    eprintln!("$ {line}");
    let status = command.status().with_context(|| format!("cannot start `{line}`; is it installed?"))?;
    ensure!(status.success(), "`{line}` failed");
    Ok(())
}

/// What it printed.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let output =
        command.output().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// Installs the npm packages, unless those of this lock file are there.
pub(crate) fn install_packages() -> Result<()> {
    let lock = fs::read(repository().join("package-lock.json"))?;
    let installed = repository().join("node_modules/.installed-lock");
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        run(&mut npm("ci --ignore-scripts --no-audit --no-fund"))?;
        fs::write(installed, lock)?;
    }
    Ok(())
}

/// What a thread gave, or its panic over again.
pub(crate) fn joined<T>(result: std::thread::Result<T>) -> T {
    result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
