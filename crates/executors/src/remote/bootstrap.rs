//! Asks the far side what it is, and finds or puts the helper there. All that it needs there is `sh`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_process::own_program;
use sidebench_store::{FarSide, Version};

use super::transport::{QUICK, SLOW, Transport};
use crate::capability::System;

const DEFAULT_DIR: &str = ".sidebench/remote";
/// For a user whose home cannot be written. Others can write there too, so the folder has to be the user's own.
const SPARE_DIR: &str = r#"for parent in /var/tmp "${TMPDIR:-/tmp}"; do
    dir=$parent/sidebench-$(id -u)
    (umask 077; mkdir -p "$dir") 2>/dev/null && test ! -L "$dir" && test -O "$dir" && chmod 700 "$dir" && break
    dir=/dev/null/none
done
case ${HOME:-/} in /) say homeless yes ;; *) test -d "$HOME" || say homeless yes ;; esac"#;
/// What a loader or a shell says of a program whose C library is missing or too old.
const LIBRARY_COMPLAINTS: [&str; 5] =
    ["GLIBC_", "not found", "No such file", "shared librar", "Error relocating"];
/// Marks the answers among whatever a login shell prints.
const MARK: &str = "sidebench-probe:";
/// The script that receives the helper. It is on one line and has no backslashes, since the login shell may be fish or
/// csh. It keeps no binary that cannot run there, and removes those of old builds.
const RECEIVE: &str = r#"mkdir -p "$1" && cd "$1" || exit; cat > new.$$ && chmod 700 new.$$ && ./new.$$ --version && mv new.$$ sidebench; rm -f new.$$; find .. -name sidebench -type f -mtime +30 -exec rm {} +; true"#;

#[derive(Default)]
pub(crate) struct Probe {
    pub(crate) system: String,
    machine: String,
    pub(crate) dir: PathBuf,
    /// The far side's PATH, with the executor's own folders first.
    pub(crate) path: String,
    pub(crate) needs_home: bool,
    has_this_build: bool,
    /// No program can be started from `dir`.
    is_noexec: bool,
    /// Where each program that was asked for is, or nothing.
    programs: HashMap<String, String>,
}

fn build_of(program: &Path) -> Result<&'static str> {
    static BUILD: OnceLock<Result<String>> = OnceLock::new();
    let hash = || {
        let hash = blake3::Hasher::new().update_reader(fs::File::open(own_program(program))?)?.finalize();
        Ok::<_, std::io::Error>(Version::from(hash).to_string()[..16].to_owned())
    };
    BUILD.get_or_init(|| hash().about("Sidebench's own program")).as_deref().map_err(Clone::clone)
}

/// A path of the settings as a word of `sh`. One that is not absolute starts at the home folder there.
fn word(path: &str) -> Result<String> {
    let quoted = shlex::try_quote(path.strip_prefix("~/").unwrap_or(path)).map_err(Error::internal)?;
    Ok(if path.starts_with('/') { quoted.into() } else { format!("\"$HOME\"/{quoted}") })
}

impl Transport {
    pub(crate) fn code_server(&self) -> &str {
        self.settings.code_server.as_deref().unwrap_or("code-server")
    }

    /// `own` is the daemon's binary.
    pub(crate) fn probe(&self, own: &Path, programs: &[&str]) -> Result<Probe> {
        let dir = self.settings.dir.as_deref().unwrap_or(DEFAULT_DIR);
        let first =
            self.settings.path.iter().map(|folder| Ok(word(folder)? + ":")).collect::<Result<String>>()?;
        let otherwise = if self.settings.dir.is_none() { SPARE_DIR } else { ":" };
        let mut script = format!(
            "say() {{ printf '\\n{MARK}%s=%s\\n' \"$1\" \"$2\"; }}
            PATH={first}$PATH; say path \"$PATH\"
            say system \"$(uname -s)\"; say machine \"$(uname -m)\"
            can_write() {{ (umask 077; mkdir -p \"$dir\" && echo 'exit 0' > \"$dir/try.$$\") 2>/dev/null; }}
            dir={}; can_write || {{ {otherwise}; }}
            if can_write; then
                say dir \"$(cd \"$dir\" && pwd -P)\"
                chmod 700 \"$dir/try.$$\"; \"$dir/try.$$\" 2>/dev/null </dev/null || say noexec yes; rm -f \"$dir/try.$$\"
            fi
            \"$dir\"/bin/{}/sidebench --version >/dev/null 2>&1 </dev/null && say build there\n",
            word(dir)?,
            build_of(own)?
        );
        let programs = [programs, &["sidebench", self.code_server()]].concat();
        for (index, program) in programs.iter().enumerate() {
            let name = if program.contains('/') {
                word(program)?
            } else {
                shlex::try_quote(program).map_err(Error::internal)?.into()
            };
            script +=
                &format!("found=$(command -v {name}) && test -x \"$found\" && say {index} \"$found\"\n");
        }
        let output = self.run(&["sh", "-s"], (script + "exit 0\n").as_bytes(), QUICK)?;
        let answers: HashMap<&str, &str> =
            output.lines().filter_map(|line| line.strip_prefix(MARK)?.split_once('=')).collect();
        let answer = |key: &str| answers.get(key).copied().unwrap_or_default().to_owned();
        if !answers.contains_key("system") {
            return Err(self.unreachable("it did not run a shell script. On Windows, use a host inside WSL"));
        }
        if !answers.contains_key("dir") {
            let message = format!("the executor {} cannot write to its folder {dir}", self.name);
            return Err(Error::new(
                Code::ExecutorUnreachable,
                message,
                "Set dir, in its table of config.toml, to one that it can. A read-only container needs a volume there.",
            ));
        }
        Ok(Probe {
            system: answer("system"),
            machine: answer("machine"),
            dir: answer("dir").into(),
            path: answer("path"),
            needs_home: answers.contains_key("homeless"),
            is_noexec: answers.contains_key("noexec"),
            has_this_build: answers.contains_key("build"),
            programs: programs
                .iter()
                .enumerate()
                .map(|(index, it)| ((*it).into(), answer(&index.to_string())))
                .collect(),
        })
    }

    /// The `sidebench` to start there: this very build if it runs there, its package's for that system, or else the one on the PATH.
    pub(crate) fn helper(&self, own: &Path, probe: &Probe) -> Result<String> {
        let folder = probe.dir.join("bin").join(build_of(own)?).to_string_lossy().into_owned();
        let copy = format!("{folder}/sidebench");
        if probe.has_this_build {
            return Ok(copy);
        }
        let mut why = format!("it is {} on {}, which this build is not for", probe.system, probe.machine);
        let mut hint = format!(
            "Install Sidebench {} there, from its release archive or with `cargo install --locked --no-default-features --path \
             crates/sidebench` in a checkout, and if need be add its folder to the executor's path.",
            env!("CARGO_PKG_VERSION")
        );
        let binary = probe.fitting_binary(own);
        if binary.is_some() && probe.is_noexec {
            why = format!(
                "its folder {} is mounted noexec, so no program can start from it",
                probe.dir.display()
            );
            hint =
                "Mount it with the option exec, as in `--tmpfs /folder:exec`, or set dir to another folder."
                    .into();
        } else if let Some(binary) = binary {
            let bytes = fs::read(binary).about("Sidebench's own program")?;
            let said =
                self.run(&["sh", "-c", &format!("exec 2>&1; {RECEIVE}"), "sh", &folder], &bytes, SLOW)?;
            if self.probe(own, &[])?.has_this_build {
                return Ok(copy);
            }
            let said = self.last_words(1, &said);
            why = format!("this build does not run there ({said})");
            if cfg!(target_os = "linux")
                && LIBRARY_COMPLAINTS.iter().any(|complaint| said.contains(complaint))
            {
                why = format!("this build needs a C library, glibc, that is missing or older there ({said})");
                hint = "Run the daemon from Sidebench's release package on this machine. Its binary is static, and runs in any image.".into();
            }
        }
        let message = format!("the executor {} has no sidebench on its PATH, and {why}", self.name);
        probe
            .find("sidebench")
            .map(str::to_owned)
            .ok_or_else(|| Error::new(Code::ExecutorUnreachable, message, hint))
    }

    pub(crate) fn far_side(&self, probe: &Probe) -> FarSide {
        FarSide { system: probe.system.clone(), has_code_server: probe.find(self.code_server()).is_some() }
    }
}

impl Probe {
    pub(crate) fn find(&self, program: &str) -> Option<&str> {
        self.programs.get(program).map(String::as_str).filter(|path| !path.is_empty())
    }

    /// `own` itself, or the binary for that system that its package has beside it.
    fn fitting_binary(&self, own: &Path) -> Option<PathBuf> {
        let machine = match self.machine.as_str() {
            "arm64" => "aarch64",
            "amd64" => "x86_64",
            other => other,
        };
        let system = System::named(&self.system);
        if system != System::Unknown && (system, machine) == (System::of_the_daemon(), std::env::consts::ARCH)
        {
            return Some(own_program(own).into());
        }
        // The far side has named the machine, so that must not lead to any other file.
        let is_packaged = self.system == "Linux" && ["x86_64", "aarch64"].contains(&machine);
        let packaged = own.canonicalize().ok()?.with_file_name(format!("helpers/sidebench-linux-{machine}"));
        (is_packaged && packaged.is_file()).then_some(packaged)
    }
}

#[test]
#[expect(clippy::disallowed_methods, reason = "it lays out a package")]
fn another_system_gets_the_binary_that_the_package_has_for_it() {
    let package = tempfile::tempdir().unwrap();
    let folder = package.path().canonicalize().unwrap();
    let other = if cfg!(target_arch = "x86_64") { "aarch64" } else { "x86_64" };
    let (own, helper) = (folder.join("sidebench"), folder.join(format!("helpers/sidebench-linux-{other}")));
    let fitting = |system: &str, machine: &str| {
        let probe = Probe { system: system.into(), machine: machine.into(), ..Probe::default() };
        probe.fitting_binary(&own)
    };
    fs::write(&own, "").unwrap();
    assert_eq!(fitting("Linux", other), None);
    fs::create_dir(folder.join("helpers")).unwrap();
    fs::write(&helper, "").unwrap();
    assert_eq!([fitting("Linux", other), fitting("FreeBSD", other)], [Some(helper), None]);
}
