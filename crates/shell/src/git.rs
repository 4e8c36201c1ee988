//! The git commands that take whatever uncommitted work they find, whoever wrote it.

use std::path::PathBuf;

use crate::options::Arguments;
use crate::script::{Command, Script, Word};

/// The subcommands with which git takes uncommitted work out of files.
const REWRITING: [&str; 6] = ["checkout", "clean", "reset", "restore", "stash", "switch"];
const WHOLE_REPOSITORY: &str = ":/";

/// The uncommitted work that one git command takes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Taking {
    pub action: Action,
    /// Where git runs, from where the script starts. `None` if the text does not say.
    pub folder: Option<PathBuf>,
    /// Never empty.
    pub pathspecs: Vec<String>,
    /// The first pathspec is a branch or a commit instead, if one has that name.
    pub may_start_with_revision: bool,
    pub tracked: Tracked,
    pub untracked: Untracked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Discard,
    Stash,
    /// It goes into the index or a commit. A file that is named by itself is not swept up, and so does not count.
    Stage,
}

/// Which changes to tracked files are taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tracked {
    None,
    Staged,
    Unstaged,
    All,
}

/// Which untracked files are taken.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Untracked {
    pub unignored: bool,
    pub ignored: bool,
    /// Folders with no tracked file are left whole.
    pub spares_folders: bool,
}

/// One call of git, after git's own options.
struct GitCall<'a> {
    folder: Option<PathBuf>,
    subcommand: &'a str,
    words: &'a [Word],
}

impl Script {
    pub fn git_takings(&self) -> Vec<Taking> {
        let is_in_scratch_folder = |call: &GitCall| call.folder.is_none() && self.text.contains("mktemp");
        let calls = self.commands.iter().filter_map(GitCall::of).filter(|call| !is_in_scratch_folder(call));
        calls.filter_map(|call| call.taking()).collect()
    }

    /// Whether it runs git in a way that may take work out of files.
    pub fn has_git_rewrite_files(&self) -> bool {
        self.commands.iter().filter_map(GitCall::of).any(|call| REWRITING.contains(&call.subcommand))
    }
}

impl<'a> GitCall<'a> {
    fn of(command: &'a Command) -> Option<Self> {
        let mut folder = command.folder.clone();
        let mut words = Some(&command.arguments[..]).filter(|_| command.program == "git")?;
        loop {
            let (first, rest) = words.split_first()?;
            words = match first.text.as_str() {
                "-C" => {
                    folder = rest.first()?.path_from(folder.as_deref());
                    rest.get(1..)?
                }
                "-c" => rest.get(1..)?,
                option if option.starts_with('-') => rest,
                subcommand => return Some(Self { folder, subcommand, words: rest }),
            };
        }
    }

    fn taking(&self) -> Option<Taking> {
        match self.subcommand {
            "reset" => self.arguments(&[])?.has(&["--hard"]).then(|| self.whole(Action::Discard)),
            "switch" => {
                let is_forced = self.arguments(&["-c", "-C"])?.has(&["-f", "--force", "--discard-changes"]);
                is_forced.then(|| self.whole(Action::Discard))
            }
            "checkout" => self.checkout(),
            "restore" => self.restore(),
            "clean" => self.clean(),
            "stash" => self.stash(),
            "add" | "stage" => self.add(),
            "commit" => self.commit(),
            _ => None,
        }
    }

    /// `None` if they only ask for help, or for what would happen.
    fn arguments(&self, with_value: &[&str]) -> Option<Arguments<'a>> {
        Some(Arguments::split(self.words, with_value)).filter(|it| !it.has(&["-h", "--help", "--dry-run"]))
    }

    /// Takes every change to the repository's tracked files.
    fn whole(&self, action: Action) -> Taking {
        Taking {
            action,
            folder: self.folder.clone(),
            pathspecs: vec![WHOLE_REPOSITORY.into()],
            may_start_with_revision: false,
            tracked: Tracked::All,
            untracked: Untracked::default(),
        }
    }

    fn checkout(&self) -> Option<Taking> {
        let arguments = self.arguments(&["-b", "-B", "--orphan"])?;
        let is_forced = arguments.has(&["-f", "--force"]);
        let whole = self.whole(Action::Discard);
        let (source, paths) = arguments.operands.split_at(arguments.separator.unwrap_or(0));
        let is_switch = match paths {
            [] => true,
            _ if arguments.has(&["-b", "-B", "--orphan", "-d", "--detach", "-t", "--track"]) => true,
            [only] if arguments.separator.is_none() => {
                !only.is_known || only.text == "-" || is_forced && !looks_like_a_path(only)
            }
            _ => false,
        };
        if is_switch {
            return is_forced.then_some(whole);
        }
        Some(Taking {
            pathspecs: pathspecs(paths, WHOLE_REPOSITORY),
            may_start_with_revision: arguments.separator.is_none(),
            tracked: if source.is_empty() { Tracked::Unstaged } else { Tracked::All },
            ..whole
        })
    }

    fn restore(&self) -> Option<Taking> {
        let arguments = self.arguments(&["-s", "--source"])?;
        let is_staged = arguments.has(&["-S", "--staged"]);
        let is_from_commit = is_staged || arguments.has(&["-s", "--source"]);
        (!is_staged || arguments.has(&["-W", "--worktree"])).then(|| Taking {
            pathspecs: pathspecs(&arguments.operands, WHOLE_REPOSITORY),
            tracked: if is_from_commit { Tracked::All } else { Tracked::Unstaged },
            ..self.whole(Action::Discard)
        })
    }

    fn clean(&self) -> Option<Taking> {
        let arguments = self.arguments(&["-e", "--exclude"]).filter(|it| !it.has(&["-n"]))?;
        let mut pathspecs = pathspecs(&arguments.operands, ".");
        // With `-X`, a pattern adds to what is removed.
        for pattern in arguments.values(&["-e", "--exclude"]).filter(|_| !arguments.has(&["-X"])) {
            let pattern = pattern.trim_matches('/');
            pathspecs
                .extend([format!(":(exclude,glob)**/{pattern}"), format!(":(exclude,glob)**/{pattern}/**")]);
        }
        let untracked = Untracked {
            unignored: !arguments.has(&["-X"]),
            ignored: arguments.has(&["-x", "-X"]),
            spares_folders: !arguments.has(&["-d"]) && arguments.operands.is_empty(),
        };
        Some(Taking { pathspecs, tracked: Tracked::None, untracked, ..self.whole(Action::Discard) })
    }

    fn stash(&self) -> Option<Taking> {
        let arguments = self.arguments(&["-m", "--message"])?;
        let paths = match arguments.operands.split_first().filter(|_| arguments.separator != Some(0)) {
            None => &arguments.operands[..],
            Some((action, paths)) if action.text == "push" => paths,
            Some((action, _)) if action.text == "save" => &[],
            Some(_) => return None,
        };
        let ignored = arguments.has(&["-a", "--all"]);
        let unignored = ignored || arguments.has(&["-u", "--include-untracked"]);
        Some(Taking {
            pathspecs: pathspecs(paths, WHOLE_REPOSITORY),
            tracked: if arguments.has(&["-S", "--staged"]) { Tracked::Staged } else { Tracked::All },
            untracked: Untracked { unignored, ignored, spares_folders: false },
            ..self.whole(Action::Stash)
        })
    }

    fn add(&self) -> Option<Taking> {
        let arguments =
            self.arguments(&[]).filter(|it| !it.has(&["-n", "-N", "--intent-to-add", "-p", "--patch"]))?;
        let only_updates = arguments.has(&["-u", "--update"]);
        // A variable here most likely lists files that were chosen.
        let paths = Vec::from_iter(arguments.operands.iter().copied().filter(|word| word.is_known));
        let is_whole = arguments.operands.is_empty() && (only_updates || arguments.has(&["-A", "--all"]));
        (is_whole || !paths.is_empty()).then(|| Taking {
            pathspecs: pathspecs(&paths, WHOLE_REPOSITORY),
            untracked: Untracked { unignored: !only_updates, ..Untracked::default() },
            ..self.whole(Action::Stage)
        })
    }

    fn commit(&self) -> Option<Taking> {
        let with_value = [
            "-m",
            "--message",
            "-F",
            "--file",
            "-C",
            "-c",
            "-t",
            "--author",
            "--date",
            "--fixup",
            "--squash",
            "--trailer",
        ];
        let arguments = self.arguments(&with_value)?;
        let paths = Vec::from_iter(arguments.operands.iter().copied().filter(|word| word.is_known));
        (arguments.has(&["-a", "--all"]) || !paths.is_empty())
            .then(|| Taking { pathspecs: pathspecs(&paths, WHOLE_REPOSITORY), ..self.whole(Action::Stage) })
    }
}

/// Git allows no branch to start with a dot or end with a slash.
fn looks_like_a_path(word: &Word) -> bool {
    word.text.starts_with('.') || word.text.ends_with('/')
}

/// A word that the shell has yet to work out may be any path.
fn pathspecs(words: &[&Word], default: &str) -> Vec<String> {
    let mut pathspecs = Vec::new();
    for word in words {
        pathspecs.push(if word.is_known { word.text.clone() } else { WHOLE_REPOSITORY.into() });
    }
    if pathspecs.is_empty() { vec![default.into()] } else { pathspecs }
}
