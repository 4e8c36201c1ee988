//! The text that a command carries in itself, and so may write without looking at the disk.

use std::path::Path;

use crate::script::{Command, Script};

/// Interpreters, with the options that take a program's text.
const INLINE_SCRIPTS: [(&str, &[&str]); 7] = [
    ("python", &["-c"]),
    ("node", &["-e", "--eval", "-p", "--print"]),
    ("bun", &["-e", "--eval"]),
    ("deno", &["eval"]),
    ("ruby", &["-e"]),
    ("perl", &["-e", "-E"]),
    ("php", &["-r"]),
];

impl Script {
    /// Its here-documents, inline scripts and what it gives to `echo` and `printf`, in order.
    pub fn typed_text(&self) -> String {
        let mut pieces: Vec<&str> = Vec::new();
        let mut documents = self.documents.iter().peekable();
        for (index, command) in self.commands.iter().enumerate() {
            pieces.extend(typed_by(command));
            while let Some((_, document)) = documents.next_if(|(at, _)| *at <= index + 1) {
                pieces.push(document);
            }
        }
        pieces.join("\n")
    }

    /// Whether the text has the file's name. An inline script may put the path together from its parts.
    pub fn mentions(&self, file: &Path) -> bool {
        file.file_name().is_some_and(|name| self.text.contains(&*name.to_string_lossy()))
    }
}

fn typed_by(command: &Command) -> Vec<&str> {
    let arguments = command.arguments.iter().map(|word| word.text.as_str());
    if matches!(command.program.as_str(), "echo" | "printf") {
        return arguments.collect();
    }
    let unversioned = command.program.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
    // `uv run python -c` and its like have the interpreter among their arguments.
    let is_run =
        |name: &str| unversioned == name || arguments.clone().take(2).any(|word| word.starts_with(name));
    match INLINE_SCRIPTS.iter().find(|(name, _)| is_run(name)) {
        Some((_, options)) => arguments.skip_while(|word| !options.contains(word)).skip(1).collect(),
        None => vec![],
    }
}
