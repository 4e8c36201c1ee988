//! A throwaway folder with a workspace and a home in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Makes the home and the workspace in `scratch`, and gives them in that order.
pub fn lay_out(scratch: &Path) -> (PathBuf, PathBuf) {
    let home = scratch.join("home/.sidebench");
    let root = scratch.join("ws");
    fs::create_dir_all(&home).unwrap();
    fs::create_dir(&root).unwrap();
    let config = "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n";
    fs::write(scratch.join("home/.gitconfig"), config).unwrap();
    (home, root)
}

/// A script that runs `setup` in a new repository, and commits what it made.
pub fn committed(setup: &str) -> String {
    format!("git init -q\n{setup}\ngit add -A; git commit -qm first --allow-empty")
}

/// Reads and writes the folders of [`lay_out`] as another program would.
pub trait Scratch {
    fn scratch(&self) -> &Path;
    fn home(&self) -> &Path;
    fn root(&self) -> &Path;

    /// A command in the workspace, with nothing of the test's environment but its PATH.
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("HOME", self.scratch().join("home")).env("SIDEBENCH_HOME", self.home());
        command.current_dir(self.root()).stdin(Stdio::null());
        command
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        self.sh_in(self.root(), script)
    }

    #[track_caller]
    fn sh_in(&self, folder: &Path, script: &str) -> String {
        let output = self.command("sh").current_dir(folder).args(["-ec", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.root().join(path), bytes).unwrap();
    }

    fn bytes(&self, path: &str) -> Vec<u8> {
        fs::read(self.root().join(path)).unwrap()
    }

    fn text(&self, path: &str) -> String {
        String::from_utf8(self.bytes(path)).unwrap()
    }

    fn configure(&self, text: &str) {
        fs::write(self.home().join("config.toml"), text).unwrap();
    }

    /// Every name with its type, mode and bytes.
    fn picture(&self) -> String {
        self.sh("find . -name .git -prune -o -type d -print -o -type l -print -exec readlink {} ';' -o -exec sh -c 'echo $(ls -l \"$0\" | cut -c1-10) $(cksum \"$0\")' {} ';' | sort")
    }
}
