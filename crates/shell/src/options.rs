//! Splits a program's arguments into options and operands, as git and the GNU tools do.

use crate::script::Word;

#[derive(Default)]
pub(crate) struct Arguments<'a> {
    /// Each as `-x` or `--name`, with its value if it has one.
    options: Vec<(String, &'a str)>,
    pub(crate) operands: Vec<&'a Word>,
    /// How many of the operands come before `--`, if that is there.
    pub(crate) separator: Option<usize>,
}

impl<'a> Arguments<'a> {
    /// `with_value` lists the options that take a value.
    pub(crate) fn split(words: &'a [Word], with_value: &[&str]) -> Self {
        let mut split = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let text = word.text.as_str();
            if split.separator.is_some() || text == "-" || !text.starts_with('-') {
                split.operands.push(word);
            } else if text == "--" {
                split.separator = Some(split.operands.len());
            } else {
                split.add_options(text, with_value, || words.next().map_or("", |next| &next.text));
            }
        }
        split
    }

    fn add_options(&mut self, text: &'a str, with_value: &[&str], next_word: impl FnOnce() -> &'a str) {
        if text.starts_with("--") {
            let (name, value) = match text.split_once('=') {
                Some(both) => both,
                None if with_value.contains(&text) => (text, next_word()),
                None => (text, ""),
            };
            return self.options.push((name.into(), value));
        }
        for (at, letter) in text.char_indices().skip(1) {
            let name = format!("-{letter}");
            if with_value.contains(&name.as_str()) {
                let rest = &text[at + letter.len_utf8()..];
                return self.options.push((name, if rest.is_empty() { next_word() } else { rest }));
            }
            self.options.push((name, ""));
        }
    }

    pub(crate) fn has(&self, names: &[&str]) -> bool {
        self.values(names).next().is_some()
    }

    pub(crate) fn has_only(&self, names: &[&str]) -> bool {
        self.values(names).count() == self.options.len()
    }

    pub(crate) fn values(&self, names: &[&str]) -> impl Iterator<Item = &'a str> {
        self.options.iter().filter(|(name, _)| names.contains(&name.as_str())).map(|(_, value)| *value)
    }
}
