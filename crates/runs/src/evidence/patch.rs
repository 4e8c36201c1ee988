//! Reads the format of the `apply_patch` tool, whose calls name their files only inside the patch.

use serde_json::Value;

use super::tool_call::{Rewrite, texts_in};

const BEGINNING: &str = "*** Begin Patch";

#[derive(Default)]
pub struct Patch {
    /// Every file that it adds, changes, moves or deletes, as it names them.
    pub paths: Vec<String>,
    /// An added file has no `old` text. It replaces one that exists.
    pub rewrites: Vec<Rewrite>,
}

impl Patch {
    /// The patch in a tool's input, if there is one.
    pub fn among(input: &Value) -> Option<Self> {
        texts_in(input).iter().find_map(|text| Some(Self::parse(text.split_once(BEGINNING)?.1)))
    }

    fn parse(text: &str) -> Self {
        let mut patch = Self::default();
        for line in text.lines().take_while(|line| line.trim_end() != "*** End Patch") {
            match line.strip_prefix("*** ").map(|header| header.split_once(": ")) {
                Some(Some((action, path))) => {
                    patch.paths.push(path.trim().into());
                    patch.begin_rewrite(action == "Add File");
                }
                Some(None) => {}
                None if line.starts_with("@@") => patch.begin_rewrite(false),
                None => patch.add_line(line),
            }
        }
        patch.rewrites.retain(|rewrite| rewrite.old.as_ref() != Some(&rewrite.new));
        patch
    }

    fn begin_rewrite(&mut self, is_whole_file: bool) {
        if let Some(path) = self.paths.last().cloned() {
            self.rewrites.push(Rewrite { path, old: (!is_whole_file).then(String::new), new: String::new() });
        }
    }

    fn add_line(&mut self, line: &str) {
        let Some(Rewrite { old, new, .. }) = self.rewrites.last_mut() else { return };
        let (sign, text) = line.split_at_checked(1).unwrap_or((" ", ""));
        if let Some(old) = old.as_mut().filter(|_| sign != "+") {
            old.extend([text, "\n"]);
        }
        if sign != "-" {
            new.extend([text, "\n"]);
        }
    }
}
