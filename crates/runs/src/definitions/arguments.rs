//! Puts a playbook's arguments into its texts and commands, so that no shell ever parses one.

use std::collections::BTreeMap;
use std::path::Path;

const SHELLS: &[&str] = &["sh", "ash", "bash", "rbash", "dash", "ksh", "mksh", "zsh", "fish", "csh", "tcsh"];
/// The commands other than shells that run their arguments as code.
const EVALUATORS: &[&str] = &["eval", "let", "trap", "declare", "typeset", "ssh", "su", "watch"];
/// After one of these, counting quotation marks no longer tells how a variable would be expanded.
const INTRICACIES: &[&str] = &["#", "<<", "`", "$(", "$[", "${", "$'", "((", "[["];

pub(super) struct Filling {
    pub(super) text: String,
    /// An integer or a boolean means the same wherever it stands.
    pub(super) is_free_text: bool,
}

pub(super) type Fillings<'a> = BTreeMap<&'a str, Filling>;

pub(super) fn fill(text: &str, values: &Fillings) -> String {
    substitute(text, values, |_, _, value| value.text.clone())
}

/// The words and the variables of a command. In a shell's script, an argument becomes a quoted variable.
pub(super) fn command(words: &[String], values: &Fillings) -> (Vec<String>, Vec<(String, String)>) {
    let script = script_among(words);
    let mut env = Vec::new();
    let filled = |(index, word): (usize, &String)| {
        substitute(word, values, |before, _, value| {
            if Some(index) != script || !value.is_free_text {
                return value.text.clone();
            }
            let variable = format!("SIDEBENCH_ARG_{}", env.len());
            env.push((variable.clone(), value.text.clone()));
            match open_quote(before) {
                None => format!("\"${{{variable}}}\""),
                Some('"') => format!("${{{variable}}}"),
                Some(_) => format!("'\"${{{variable}}}\"'"),
            }
        })
    };
    (words.iter().enumerate().map(filled).collect(), env)
}

/// An argument that stands where a shell's script might run it as code, or might get another value.
pub(super) fn misplaced(words: &[String], values: &Fillings) -> Option<String> {
    let script = &words[script_among(words)?];
    let mut commands = script.split(|it: char| it.is_whitespace() || "'\";&|()".contains(it));
    let evaluates = commands.any(|word| is_one_of(word, SHELLS) || is_one_of(word, EVALUATORS));
    let mut found = None;
    substitute(script, values, |before, name, value| {
        let is_intricate = before.ends_with(['$', '\\']) || INTRICACIES.iter().any(|it| before.contains(it));
        if value.is_free_text && (evaluates || is_intricate) {
            found.get_or_insert(name.to_owned());
        }
        name.into()
    });
    found
}

/// Replaces each `{name}` of an argument, in one pass. `put` gets the text so far, the name and the value.
fn substitute(text: &str, values: &Fillings, mut put: impl FnMut(&str, &str, &Filling) -> String) -> String {
    let mut pieces = text.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').and_then(|(name, rest)| Some((values.get_key_value(name)?, rest))) {
            Some(((name, value), rest)) => {
                let put = put(&filled, name, value);
                filled.extend([put.as_str(), rest]);
            }
            None => filled.extend(["{", piece]),
        }
    }
    filled
}

fn is_one_of(word: &str, programs: &[&str]) -> bool {
    Path::new(word).file_name().is_some_and(|name| programs.iter().any(|program| name == *program))
}

/// A shell's script is the first word after `-c` that is neither an option nor the value of `-o`.
fn script_among(words: &[String]) -> Option<usize> {
    let is_option = |at: usize| words[at].starts_with(['-', '+']);
    let is_short = |at: usize, letters: &[char]| {
        is_option(at) && !words[at].starts_with("--") && words[at].contains(letters)
    };
    let shell = words.iter().position(|word| is_one_of(word, SHELLS))?;
    let flag = (shell..words.len()).find(|at| is_short(*at, &['c']))?;
    (flag + 1..words.len()).find(|at| !is_option(*at) && !is_short(at - 1, &['o', 'O']))
}

/// The quotation mark that a piece of shell script leaves open.
fn open_quote(script: &str) -> Option<char> {
    let mut open = None;
    let mut characters = script.chars();
    while let Some(character) = characters.next() {
        match (open, character) {
            (None | Some('"'), '\\') => {
                characters.next();
            }
            (None, '"' | '\'') => open = Some(character),
            _ if open == Some(character) => open = None,
            _ => {}
        }
    }
    open
}
