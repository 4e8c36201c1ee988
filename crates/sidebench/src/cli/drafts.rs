//! The text of a definition, from a file or from the person's editor.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Context, Result, anyhow, bail, ensure};
use sidebench_store::DefinitionKind;
use sidebench_text::decode;

/// The file `-` is the standard input.
pub(super) fn read(file: &Path) -> Result<String> {
    let bytes =
        if file == "-" { io::read_to_string(io::stdin()).map(String::into_bytes) } else { fs::read(file) };
    let bytes = bytes.with_context(|| format!("cannot read {}", file.display()))?;
    Ok(decode(&bytes).map_err(|why| anyhow!("{} is not text: {why}", file.display()))?.0.into_owned())
}

pub(super) fn open_editor(file: &Path) -> Result<()> {
    let chosen =
        ["VISUAL", "EDITOR"].iter().find_map(|name| env::var(name).ok().filter(|it| !it.trim().is_empty()));
    let words = shlex::split(chosen.as_deref().unwrap_or("vi")).unwrap_or_default();
    run_editor(&words, file)
}

pub(super) fn run_editor(words: &[String], file: &Path) -> Result<()> {
    let [program, flags @ ..] = words else { bail!("$VISUAL or $EDITOR is not a command") };
    let mut editor = Command::new(program);
    editor.args(flags).arg(file);
    let status = sidebench_process::start_in_foreground(editor).and_then(|mut editor| editor.wait());
    ensure!(
        status.with_context(|| format!("cannot run the editor {program}"))?.success(),
        "the editor failed, so nothing was saved"
    );
    Ok(())
}

pub(super) fn example(kind: DefinitionKind, name: &str) -> String {
    match kind {
        DefinitionKind::Agent => {
            "---\ndescription: What it is for\nextends: claude\n---\nIts standing instructions.\n".into()
        }
        DefinitionKind::Skill => format!(
            "---\nname: {name}\ndescription: What it is for, and when to use it\n---\nHow to do it.\n"
        ),
        DefinitionKind::Playbook => include_str!("example-playbook.yaml").into(),
    }
}
