//! The files that a command writes from its own text, without looking at the disk.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::options::Arguments;
use crate::script::{Command, Output, Script, Word};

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
/// How scripts in those languages read a file.
const SIGNS_OF_READING: [&str; 14] = [
    ".read",
    "read_",
    "readFile",
    "readline",
    ".load",
    "_load",
    " in open",
    "fileinput",
    "foreach",
    "file_get_contents",
    "require(\"./",
    "require('./",
    "= <",
    "(<",
];

/// What a script types. Paths are from where it starts, or absolute.
#[derive(Debug, Default)]
pub struct Typed {
    /// The text that goes into each file as the whole of it.
    pub files: HashMap<PathBuf, String>,
    /// As `files`, where a variable has the path.
    unplaced: Vec<String>,
    inline_scripts: Vec<String>,
    /// The redirections that have emptied their file already.
    opened: Vec<(usize, PathBuf)>,
}

impl Script {
    pub fn typed(&self) -> Typed {
        let mut typed = Typed::default();
        for pipeline in self.pipelines() {
            let mut text = None;
            for command in pipeline {
                text = typed.follow(command, command.input.clone().or(text));
            }
        }
        typed
    }

    /// Whether the text has the file's name. An inline script may put the path together from its parts.
    pub fn mentions(&self, file: &Path) -> bool {
        file.file_name().is_some_and(|name| self.text.contains(&*name.to_string_lossy()))
    }
}

impl Typed {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.unplaced.is_empty() && self.inline_scripts.is_empty()
    }

    /// The texts that may be meant for any file that the script mentions, if that now holds `written`.
    pub fn for_any_file(&self, written: &str) -> impl Iterator<Item = &str> {
        // A sign that is part of what the script wrote is no code of its own.
        let reads = |script: &str| {
            SIGNS_OF_READING.iter().any(|sign| script.matches(sign).count() > written.matches(sign).count())
        };
        let scripts = Vec::from_iter(self.inline_scripts.iter().filter(|script| !reads(script)));
        self.unplaced.iter().chain(scripts).map(String::as_str)
    }

    /// Notes what a command does with the typed text that it gets, and gives the typed text that it prints.
    fn follow(&mut self, command: &Command, input: Option<String>) -> Option<String> {
        let arguments = Arguments::split(&command.arguments, &[]);
        let place = |word: &Word| word.path_from(command.folder.as_deref());
        let printed = match (command.program.as_str(), &arguments.operands[..]) {
            ("echo" | "printf", _) => {
                Some(Vec::from_iter(command.arguments.iter().map(|word| word.text.as_str())).join(" "))
            }
            (":" | "true", _) => Some(String::new()),
            ("cat", files) if files.iter().all(|file| file.text == "-") => input,
            ("tee", files) => {
                for file in files {
                    self.write(place(file), input.as_deref(), arguments.has(&["-a", "--append"]));
                }
                input
            }
            ("mv" | "cp", [from, to]) => {
                let text = place(from).and_then(|from| self.files.get(&from).cloned());
                self.write(place(to), text.as_deref(), false);
                None
            }
            ("rm", files) => {
                self.files.extend(files.iter().filter_map(|file| Some((place(file)?, String::new()))));
                None
            }
            _ => {
                self.inline_scripts.extend(inline_script(command, input));
                None
            }
        };
        if let Output::File { name, appends, at } = &command.output {
            let opening = (*at, PathBuf::from(&name.text));
            let is_open = self.opened.contains(&opening);
            self.opened.push(opening);
            self.write(place(name), printed.as_deref(), *appends || is_open);
        }
        printed
    }

    /// `text` is `None` if it was not typed.
    fn write(&mut self, path: Option<PathBuf>, text: Option<&str>, appends: bool) {
        match (path, text) {
            (Some(path), Some(text)) if appends => {
                _ = self.files.get_mut(&path).map(|all| all.extend(["\n", text]))
            }
            (Some(path), Some(text)) => _ = self.files.insert(path, text.into()),
            (Some(path), None) if !appends => _ = self.files.remove(&path),
            (None, Some(text)) if !appends => self.unplaced.push(text.into()),
            _ => {}
        }
    }
}

/// The program that an interpreter is given, unless it is told to go over a file's lines with it.
fn inline_script(command: &Command, input: Option<String>) -> Option<String> {
    let arguments = Vec::from_iter(command.arguments.iter().map(|word| word.text.as_str()));
    // `uv run python -c` and its like have the interpreter among their arguments.
    let is_run = |name: &str| {
        command.program.starts_with(name) || arguments.iter().take(2).any(|word| word.starts_with(name))
    };
    let (name, options) = INLINE_SCRIPTS.iter().find(|(name, _)| is_run(name))?;
    let option = arguments.iter().position(|word| options.contains(word));
    let is_a_filter =
        |word: &&str| word.starts_with('-') && !word.starts_with("-M") && word.contains(['i', 'n', 'p']);
    if matches!(*name, "perl" | "ruby")
        && arguments[..option.unwrap_or(arguments.len())].iter().any(is_a_filter)
    {
        return None;
    }
    match option {
        Some(at) => Some([&arguments[at + 1..].join(" "), input.as_deref().unwrap_or_default()].join("\n")),
        None => input,
    }
}
