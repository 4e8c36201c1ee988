//! The files that a command prints. Some agents have no other way to read one.

use std::ops::Range;
use std::path::PathBuf;

use crate::options::Arguments;
use crate::script::{Command, Output, Script, Word};

/// A file that a command prints.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Printed {
    /// From where the script starts, or absolute.
    pub path: PathBuf,
    pub part: Part,
}

/// Which of a file's lines are printed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    /// Counted from 0.
    Lines(Range<usize>),
    Last(usize),
    /// Only the output can tell.
    Unknown,
}

impl Part {
    pub const ALL: Self = Self::Lines(0..usize::MAX);

    /// The lines of a file that has `count` of them.
    pub fn within(&self, count: usize) -> Option<Range<usize>> {
        match self {
            Self::Lines(lines) => Some(lines.start.min(count)..lines.end.min(count)),
            Self::Last(last) => Some(count.saturating_sub(*last)..count),
            Self::Unknown => None,
        }
    }

    /// What is left when this part is piped into a command that prints `next` of its input.
    fn then(self, next: Self) -> Self {
        match (self, next) {
            (Self::ALL, part) | (part, Self::ALL) => part,
            _ => Self::Unknown,
        }
    }
}

impl Script {
    /// The files that it prints to whoever runs it.
    pub fn printed(&self) -> Vec<Printed> {
        let mut all = Vec::new();
        for pipeline in self.pipelines() {
            if pipeline.last().is_some_and(|last| last.output == Output::Shown) {
                all.extend(printed_by(pipeline).unwrap_or_default());
            }
        }
        all
    }

    /// Whether printing files is all that it does.
    pub fn only_prints(&self) -> bool {
        let only_prints = |command: &Command| command.program == "cd" || printer(command).is_some();
        !self.is_faulty
            && !self.redirects_to_a_file
            && self.commands.iter().all(only_prints)
            && !self.printed().is_empty()
    }
}

fn printed_by(pipeline: &[Command]) -> Option<Vec<Printed>> {
    let (first, later) = pipeline.split_first()?;
    let (files, mut part) = printer(first)?;
    for command in later {
        part = part.then(printer(command).map_or(Part::Unknown, |(_, part)| part));
    }
    // Line numbers run on from one file into the next.
    if files.len() > 1 && part != Part::ALL {
        part = Part::Unknown;
    }
    let folder = first.folder.as_ref()?;
    let known = files.into_iter().filter(|file| file.is_known);
    Some(known.map(|file| Printed { path: folder.join(&file.text), part: part.clone() }).collect())
}

/// The files and the part of them that a command prints, if it does nothing else.
fn printer(command: &Command) -> Option<(Vec<&Word>, Part)> {
    match command.program.as_str() {
        "cat" => Some((Arguments::split(&command.arguments, &[]).operands, Part::ALL)),
        "nl" => {
            Some((Arguments::split(&command.arguments, &["-b", "-n", "-s", "-v", "-w"]).operands, Part::ALL))
        }
        "head" | "tail" => {
            let arguments = Arguments::split(&command.arguments, &["-n", "--lines", "-c", "--bytes"]);
            let part = end_part(command, &arguments).unwrap_or(Part::Unknown);
            Some((arguments.operands, part))
        }
        "sed" => {
            let arguments = Arguments::split(&command.arguments, &[]);
            let (script, files) = arguments.operands.split_first()?;
            let part =
                sed_part(&script.text).filter(|_| arguments.has(&["-n"]) && arguments.has_only(&["-n"]))?;
            Some((files.to_vec(), part))
        }
        _ => None,
    }
}

/// What `head` or `tail` prints.
fn end_part(command: &Command, arguments: &Arguments) -> Option<Part> {
    const COUNT: [&str; 2] = ["-n", "--lines"];
    let count = if arguments.has_only(&COUNT) {
        arguments.values(&COUNT).last().unwrap_or("10")
    } else {
        // As in `head -20`.
        command.arguments.first()?.text.strip_prefix('-')?
    };
    let number: usize = count.parse().ok()?;
    Some(match command.program.as_str() {
        "head" => Part::Lines(0..number),
        _ if count.starts_with('+') => Part::Lines(number.saturating_sub(1)..usize::MAX),
        _ => Part::Last(number),
    })
}

/// What a script such as `3,9p` prints. `None` if it may do more than print.
fn sed_part(script: &str) -> Option<Part> {
    let mut parts = Vec::new();
    for address in script.trim_end_matches(';').split(';') {
        let address = address.trim().strip_suffix('p')?;
        let (first, last) = address.split_once(',').unwrap_or((address, address));
        let first: usize = first.parse().ok()?;
        let last: usize = if last == "$" { usize::MAX } else { last.parse().ok()? };
        parts.push(Part::Lines(first.saturating_sub(1)..last.max(first)));
    }
    Some(parts.pop().filter(|_| parts.is_empty()).unwrap_or(Part::Unknown))
}
