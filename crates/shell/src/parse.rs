//! Turns bash's syntax tree into a [`Script`].

use std::path::PathBuf;

use tree_sitter::{Node, Parser};

use crate::script::{Command, Output, Script, Word};

const SHELLS: [&str; 5] = ["sh", "bash", "dash", "zsh", "ksh"];
/// Programs that run the rest of their arguments as a command.
const WRAPPERS: [&str; 10] =
    ["command", "env", "exec", "nice", "nohup", "setsid", "sudo", "time", "timeout", "xargs"];
/// Each level of `sh -c` parses its text again.
const MOST_NESTED_SHELLS: usize = 4;

/// What is left to do. A list stands in for recursion, since a long chain of `&&` is a deep tree.
enum Task<'tree> {
    Visit(Node<'tree>, Output, Redirections),
    /// A command comes after the substitutions in its words.
    Add(Node<'tree>, Output, Option<String>),
    /// A subshell ends, and its `cd` with it.
    ReturnTo(Option<PathBuf>),
}

/// The grammar puts these around a whole list or pipeline, although they are for its last command.
#[derive(Default)]
struct Redirections {
    input: Option<String>,
    output: Option<Output>,
}

struct Walk<'a> {
    script: &'a mut Script,
    source: &'a str,
    folder: Option<PathBuf>,
    shells: usize,
}

impl Script {
    pub fn parse(text: &str) -> Self {
        let mut script = Self {
            text: text.into(),
            commands: vec![],
            is_faulty: false,
            redirects_to_a_file: false,
            last_folder: None,
        };
        Walk { script: &mut script, source: text, folder: Some(PathBuf::new()), shells: 0 }
            .run(Output::Shown);
        script
    }
}

impl Walk<'_> {
    fn run(mut self, output: Output) {
        let mut parser = Parser::new();
        let language = parser.set_language(&tree_sitter_bash::LANGUAGE.into());
        let Some(tree) = language.ok().and_then(|()| parser.parse(self.source, None)) else {
            self.script.is_faulty = true;
            return;
        };
        self.script.is_faulty |= tree.root_node().has_error();
        let mut tasks = vec![Task::Visit(tree.root_node(), output, Redirections::default())];
        while let Some(task) = tasks.pop() {
            match task {
                Task::Visit(node, output, own) => {
                    tasks.extend(self.visit(node, output, own).into_iter().rev())
                }
                Task::Add(node, output, input) => self.add_command(node, output, input),
                Task::ReturnTo(folder) => self.folder = folder,
            }
        }
        self.script.last_folder = self.folder;
    }

    /// Gives the tasks for what is inside the node, in order. `output` is that of the commands around it.
    fn visit<'tree>(
        &mut self,
        node: Node<'tree>,
        mut output: Output,
        mut own: Redirections,
    ) -> Vec<Task<'tree>> {
        let children = children_of(node);
        let mut heir = None;
        let mut afterwards = None;
        match node.kind() {
            "command" => {
                self.add_redirections(&children, &mut own);
                afterwards =
                    Some(Task::Add(node, own.output.take().unwrap_or(output.clone()), own.input.take()));
            }
            "redirected_statement" => {
                self.add_redirections(&children, &mut own);
                heir = Some(0);
            }
            "list" | "pipeline" | "negated_command" => heir = children.len().checked_sub(1),
            "command_substitution" | "process_substitution" => output = Output::Hidden,
            "file_redirect" => self.script.redirects_to_a_file |= self.leads_to_a_file(node),
            _ => output = own.output.take().unwrap_or(output),
        }
        if node.kind() == "subshell" || node.kind().ends_with("_substitution") {
            afterwards = Some(Task::ReturnTo(self.folder.clone()));
        }
        let mut tasks = Vec::new();
        for (index, child) in children.iter().enumerate() {
            let is_piped = node.kind() == "pipeline" && index + 1 < children.len();
            let own = if heir == Some(index) { std::mem::take(&mut own) } else { Redirections::default() };
            tasks.push(Task::Visit(*child, if is_piped { Output::NextCommand } else { output.clone() }, own));
        }
        tasks.extend(afterwards);
        tasks
    }

    fn add_redirections(&self, nodes: &[Node], found: &mut Redirections) {
        for node in nodes {
            let parts = children_of(*node);
            match node.kind() {
                "herestring_redirect" => found.input = parts.last().map(|word| self.word(*word).text),
                // The rest of a here-document's first line is inside its node.
                "heredoc_redirect" => {
                    let body = parts.iter().find(|part| part.kind() == "heredoc_body");
                    found.input = Some(body.map_or("", |body| self.text_of(*body)).into());
                    let is_piped = parts.iter().any(|part| self.text_of(*part).starts_with('|'));
                    found.output = is_piped.then_some(Output::NextCommand).or(found.output.take());
                    self.add_redirections(
                        &Vec::from_iter(parts.into_iter().filter(|it| it.kind() == "file_redirect")),
                        found,
                    );
                }
                "file_redirect" => found.output = self.output_of(*node).or(found.output.take()),
                _ => {}
            }
        }
    }

    /// Where a redirection leads, if it is of standard output.
    fn output_of(&self, redirect: Node) -> Option<Output> {
        let rest = self.text_of(redirect).trim_start_matches(['1', '&']).strip_prefix('>')?;
        Some(match redirect.child_by_field_name("destination").filter(|_| !rest.starts_with('&')) {
            Some(name) => Output::File {
                name: self.word(name),
                appends: rest.starts_with('>'),
                at: redirect.start_byte(),
            },
            None => Output::Hidden,
        })
    }

    fn add_command(&mut self, node: Node, output: Output, input: Option<String>) {
        let mut words = Vec::new();
        for child in children_of(node) {
            if child.kind() != "variable_assignment" && !child.kind().ends_with("_redirect") {
                words.push(self.word(child));
            }
        }
        let words = without_wrappers(words);
        let Some((program, arguments)) = words.split_first() else { return };
        let program = name_of(program).to_owned();
        let is_a_shell = SHELLS.contains(&program.as_str()) && self.shells < MOST_NESTED_SHELLS;
        if let Some(inner) = script_among(arguments).or(input.as_deref()).filter(|_| is_a_shell) {
            let folder = self.folder.clone();
            return Walk { script: self.script, source: inner, folder, shells: self.shells + 1 }.run(output);
        }
        let command =
            Command { program, arguments: arguments.to_vec(), folder: self.folder.clone(), input, output };
        if matches!(command.program.as_str(), "cd" | "pushd" | "popd") {
            self.folder = arguments.last().and_then(|target| target.path_from(self.folder.as_deref()));
        }
        self.script.commands.push(command);
    }

    fn word(&self, node: Node) -> Word {
        let source = self.text_of(node);
        // The shell makes several words of `{a,b}`.
        let has_braces =
            node.kind() == "concatenation" && children_of(node).iter().any(|part| self.text_of(*part) == "{");
        match shlex::split(source) {
            Some(parts) if parts == ["$PWD"] || parts == ["$(pwd)"] => {
                Word { text: ".".into(), is_known: true }
            }
            Some(parts) if parts.len() == 1 => Word {
                text: parts.concat(),
                is_known: is_literal(node) && !has_braces && !source.starts_with('~'),
            },
            _ => Word { text: source.into(), is_known: false },
        }
    }

    fn leads_to_a_file(&self, redirect: Node) -> bool {
        let Some((_, target)) = self.text_of(redirect).rsplit_once('>') else { return false };
        !target.starts_with('&') && !target.trim_start().starts_with("/dev/")
    }

    fn text_of(&self, node: Node) -> &str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }
}

fn children_of(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

fn is_literal(node: Node) -> bool {
    match node.kind() {
        "word" | "number" | "raw_string" | "string_content" => true,
        "command_name" | "string" | "concatenation" => children_of(node).into_iter().all(is_literal),
        _ => false,
    }
}

fn name_of(program: &Word) -> &str {
    program.text.rsplit('/').next().unwrap_or_default()
}

/// The command that `env`, `sidebench exec` and their like run.
fn without_wrappers(mut words: Vec<Word>) -> Vec<Word> {
    let is_setting = |word: &&Word| {
        word.text.contains('=') || word.text.starts_with(|first: char| first == '-' || first.is_ascii_digit())
    };
    let mut start = 0;
    let mut has_more_arguments = false;
    while let Some(first) = words.get(start).map(name_of) {
        if first == "sidebench" && words.get(start + 1).is_some_and(|word| word.text == "exec") {
            start += words[start..].iter().position(|word| word.text == "--").unwrap_or(1);
        } else if !WRAPPERS.contains(&first) {
            break;
        }
        has_more_arguments |= first == "xargs";
        start += 1 + words[start + 1..].iter().take_while(is_setting).count();
    }
    words.extend(has_more_arguments.then(|| Word { text: String::new(), is_known: false }));
    words.split_off(start)
}

/// The text that `bash -c TEXT` runs.
fn script_among(arguments: &[Word]) -> Option<&str> {
    let is_c =
        |word: &Word| word.text.starts_with('-') && !word.text.starts_with("--") && word.text.contains('c');
    Some(&arguments.get(arguments.iter().position(is_c)? + 1)?.text)
}
