//! The editors that take the extension, and installing it in one.

use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, IoContext, Result};

const INSTALL_TIMEOUT: Duration = Duration::from_mins(2);
const OUTPUT_SHOWN: usize = 1000;

/// Each is named by its command.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "CompanionEditor")]
pub enum Editor {
    #[default]
    Code,
    CodeInsiders,
    Codium,
    Cursor,
    Windsurf,
    CodeServer,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct KnownEditor {
    editor: Editor,
    name: String,
    /// What the policy has to allow for it.
    app_id: String,
    /// Whether its command is on the daemon's PATH.
    installed: bool,
}

impl Editor {
    pub const ALL: [Self; 6] =
        [Self::Code, Self::CodeInsiders, Self::Codium, Self::Cursor, Self::Windsurf, Self::CodeServer];

    fn facts(self) -> [&'static str; 3] {
        match self {
            Self::Code => ["code", "VS Code", "com.microsoft.VSCode"],
            Self::CodeInsiders => ["code-insiders", "VS Code Insiders", "com.microsoft.VSCodeInsiders"],
            Self::Codium => ["codium", "VSCodium", "com.vscodium"],
            Self::Cursor => ["cursor", "Cursor", "com.todesktop.230313mzl4w4u92"],
            Self::Windsurf => ["windsurf", "Windsurf", "com.exafunction.windsurf"],
            Self::CodeServer => ["code-server", "code-server", "com.coder.code-server"],
        }
    }

    pub fn command(self) -> &'static str {
        self.facts()[0]
    }

    pub fn name(self) -> &'static str {
        self.facts()[1]
    }

    pub fn app_id(self) -> &'static str {
        self.facts()[2]
    }

    pub(crate) fn described(self) -> KnownEditor {
        let installed = which::which(self.command()).is_ok();
        KnownEditor { editor: self, name: self.name().into(), app_id: self.app_id().into(), installed }
    }

    /// Installs the extension. Its file is kept in `folder` for as long as the editor needs it.
    pub(crate) fn install(self, vsix: &[u8], folder: &Path) -> Result<()> {
        let command = self.command();
        let by_hand = format!(
            "Or write the extension to a file with sidebench companion vsix, install that in the editor, \
             and run sidebench companion connect {command}."
        );
        let program = which::which(command).map_err(|_| {
            let hint = format!("Put it on the PATH and restart the daemon. {by_hand}");
            Error::new(Code::NotFound, format!("the command {command} is not on the daemon's PATH"), hint)
        })?;
        let subject = "the extension's file";
        let mut file = tempfile::Builder::new()
            .prefix("sidebench-")
            .suffix(".vsix")
            .tempfile_in(folder)
            .about(subject)?;
        file.write_all(vsix).about(subject)?;

        let mut install = Command::new(program);
        install.arg("--install-extension").arg(file.path()).arg("--force").current_dir(folder);
        let why = match sidebench_process::run(install, b"", INSTALL_TIMEOUT) {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => {
                let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
                let end = &said[said.ceil_char_boundary(said.len().saturating_sub(OUTPUT_SHOWN))..];
                format!("{} ({})", end.trim(), output.status)
            }
            Err(error) => error.to_string(),
        };
        let message = format!("{command} did not install the extension: {why}");
        Err(Error::new(Code::Unavailable, message, format!("Mend that, and try again. {by_hand}")))
    }
}
