//! What the text of a shell command says about the files that it writes. It is split into words, not parsed.

use std::path::Path;

/// A command that names a file and has none of these words, and no redirection, may only have read the file.
const WRITING_WORDS: [&str; 13] = [
    "-i",
    "-pi",
    "-w",
    "--write",
    "--fix",
    "--in-place",
    "tee",
    "cp",
    "mv",
    "rm",
    "patch",
    "checkout",
    "restore",
];
/// The subcommands with which git takes uncommitted work out of files.
const GIT_REWRITES: [&str; 6] = ["checkout", "clean", "reset", "restore", "stash", "switch"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CommandLine {
    words: Vec<String>,
    redirects_to_a_file: bool,
}

impl CommandLine {
    pub fn new(text: &str) -> Self {
        let words = text.split(is_separator).filter(|word| !word.is_empty()).map(str::to_owned).collect();
        let to_files = text.replace(">&", "").replace("> /dev/", "").replace(">/dev/", "");
        Self { words, redirects_to_a_file: to_files.contains('>') }
    }

    /// Whether the command names `file`, an absolute path, and shows a sign of writing.
    pub fn plainly_writes(&self, file: &Path) -> bool {
        self.names(file) && (self.redirects_to_a_file || self.has_any(&WRITING_WORDS))
    }

    pub(crate) fn names(&self, file: &Path) -> bool {
        self.words.iter().any(|word| file.ends_with(word.trim_start_matches("./")))
    }

    pub(crate) fn is_git_rewriting_files(&self) -> bool {
        self.has_any(&["git"]) && self.has_any(&GIT_REWRITES)
    }

    fn has_any(&self, wanted: &[&str]) -> bool {
        self.words.iter().any(|word| wanted.contains(&word.as_str()))
    }
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || "'\";&|<>()=".contains(character)
}
