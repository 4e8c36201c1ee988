//! A command line, as the list of simple commands in it.

use std::path::{Path, PathBuf};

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

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Script {
    pub(crate) text: String,
    /// In the order of the text, with those inside substitutions and `sh -c`.
    pub(crate) commands: Vec<Command>,
    /// Part of the text is not valid shell, so `commands` may lack some.
    pub(crate) is_faulty: bool,
    pub(crate) redirects_to_a_file: bool,
    /// Where it leaves a shell that outlives it, as [`Command::folder`] is given.
    pub(crate) last_folder: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Command {
    /// Without its folder, and without wrappers such as `env`.
    pub(crate) program: String,
    pub(crate) arguments: Vec<Word>,
    /// Where it runs, from where the script starts. `None` after a `cd` to a place that the text does not give.
    pub(crate) folder: Option<PathBuf>,
    /// Its here-document or here-string.
    pub(crate) input: Option<String>,
    pub(crate) output: Output,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Word {
    /// Without its quotes.
    pub(crate) text: String,
    /// It has no variable or substitution, so the program gets this very text.
    pub(crate) is_known: bool,
}

/// Where a command's standard output goes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Output {
    Shown,
    NextCommand,
    /// A substitution or another descriptor takes it.
    Hidden,
    File {
        name: Word,
        appends: bool,
        /// Where the redirection is in the text. The commands of a group share one, and the file is emptied only once.
        at: usize,
    },
}

impl Script {
    /// Whether `file`, an absolute path, is named anywhere in the text. That may be inside an inline script.
    pub fn names(&self, file: &Path) -> bool {
        self.loose_words().any(|word| file.ends_with(word.trim_start_matches("./")))
    }

    /// Whether the text names `file`, and shows a sign of writing.
    pub fn plainly_writes(&self, file: &Path) -> bool {
        self.names(file)
            && (self.redirects_to_a_file || self.loose_words().any(|word| WRITING_WORDS.contains(&word)))
    }

    /// Where `program` runs, if that is all that the script does.
    pub fn folder_of_only(&self, program: &str) -> Option<&Path> {
        let mut commands = self.commands.iter().filter(|command| command.program != "cd");
        let only = commands.next().filter(|first| first.program == program && commands.next().is_none())?;
        only.folder.as_deref()
    }

    pub fn last_folder(&self) -> Option<&Path> {
        self.last_folder.as_deref()
    }

    pub(crate) fn pipelines(&self) -> impl Iterator<Item = &[Command]> {
        self.commands.split_inclusive(|command| command.output != Output::NextCommand)
    }

    fn loose_words(&self) -> impl Iterator<Item = &str> {
        let is_separator = |character: char| character.is_whitespace() || "'\"`;,&|<>()=".contains(character);
        self.text.split(is_separator).filter(|word| !word.is_empty())
    }
}

impl Word {
    /// The path that this word leads to from `folder`.
    pub(crate) fn path_from(&self, folder: Option<&Path>) -> Option<PathBuf> {
        match folder {
            _ if !self.is_known || self.text == "-" => None,
            Some(folder) => Some(folder.join(&self.text)),
            None => self.text.starts_with('/').then(|| self.text.clone().into()),
        }
    }
}
