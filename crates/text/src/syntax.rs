//! Which parts of a file's layout have a meaning, by the kind of file.

use serde::{Deserialize, Serialize};

use crate::diff::Lines;
use crate::tokens::{push_tokens, push_tokens_and_commas};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Syntax {
    Free,
    /// How deep a line is indented matters.
    Indented,
    /// Spaces part words, and the kinds of quote differ.
    Shell,
    /// Only line ends are layout.
    Table,
}

impl Syntax {
    pub fn of(path: &str) -> Self {
        const INDENTED: &str = "py pyi pyw pyx yml yaml mk makefile gnumakefile hs elm fs fsx nim gd coffee pug haml \
            slim sass styl bzl bazel star md mdx rst";
        const SHELL: &str = "sh bash zsh fish ksh ps1 bat cmd env envrc bashrc zshrc profile dockerfile";
        let ending = path.rsplit(['/', '.']).next().unwrap_or(path);
        let kinds = [(INDENTED, Self::Indented), (SHELL, Self::Shell), ("csv tsv diff patch", Self::Table)];
        let has_it = |endings: &str| endings.split(' ').any(|known| known.eq_ignore_ascii_case(ending));
        kinds.into_iter().find(|(endings, _)| has_it(endings)).map_or(Self::Free, |(_, syntax)| syntax)
    }

    /// Whether lines that have the same tokens also mean the same.
    pub(crate) fn means_the_same(self, old: &Lines, new: &Lines) -> bool {
        match self {
            Self::Table => cells(old).eq(cells(new)),
            Self::Shell => words(old).eq(words(new)),
            Self::Free | Self::Indented => {
                let makes_a_tuple = old.len() == new.len() && tuple_ends(new) > tuple_ends(old);
                inner_commas(old) == inner_commas(new) && !makes_a_tuple
            }
        }
    }
}

fn cells<'a>(lines: &'a Lines) -> impl Iterator<Item = &'a str> {
    lines.iter().map(|line| line.trim_end_matches(['\r', '\n']))
}

fn words<'a>(lines: &'a Lines) -> impl Iterator<Item = &'a str> {
    lines.iter().flat_map(|line| line.split_whitespace()).filter(|word| *word != "\\")
}

fn tuple_ends(lines: &Lines) -> usize {
    lines.iter().map(|line| line.matches(",)").count()).sum()
}

/// For each comma that ends no list and no block, how many words and signs stand before it.
fn inner_commas(lines: &Lines) -> Vec<usize> {
    let mut tokens = Vec::new();
    for line in lines {
        push_tokens_and_commas(line, &mut tokens);
    }
    let mut places = Vec::new();
    let mut before = 0;
    for (at, pair) in tokens.windows(2).enumerate() {
        match *pair {
            [",", ")" | "]" | "}" | ">"] | ["(" | ")" | "{" | "}" | "\\", _] => {}
            [",", _] if at > 0 && tokens[at - 1] == "}" => {}
            [",", _] => places.push(before),
            _ => before += 1,
        }
    }
    places
}

/// Whether two lines differ only by brackets around all of a condition or a value, or around an arrow's parameter.
pub(crate) fn differ_by_redundant_brackets(old: &Lines, new: &Lines) -> bool {
    let [old, new] = [old, new].map(|lines| {
        let mut tokens = Vec::new();
        for line in lines {
            push_tokens(line, &mut tokens);
        }
        let mut open = Vec::new();
        let mut at = 0;
        while at < tokens.len() {
            open.extend((tokens[at] == "(").then_some(at));
            let start = if tokens[at] == ")" { open.pop() } else { None };
            if let Some(start) =
                start.filter(|start| is_redundant(&tokens[..*start], at - start - 1, &tokens[at + 1..]))
            {
                tokens.remove(at);
                tokens.remove(start);
                at -= 1;
            } else {
                at += 1;
            }
        }
        tokens
    });
    old == new
}

fn is_redundant(before: &Lines, inside: usize, after: &Lines) -> bool {
    let starts_a_value = matches!(before, [.., "if" | "elif" | "while" | "in" | "return" | "="]);
    inside > 0 && starts_a_value && matches!(after, [] | [":"])
        || inside == 1 && matches!(after, ["=", ">", ..])
}
