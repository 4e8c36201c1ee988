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
    Visit(Node<'tree>, Output),
    /// A subshell ends, and its `cd` with it.
    ReturnTo(Option<PathBuf>),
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
            documents: vec![],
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
        let mut tasks = vec![Task::Visit(tree.root_node(), output)];
        while let Some(task) = tasks.pop() {
            match task {
                Task::Visit(node, output) => tasks.extend(self.visit(node, output).into_iter().rev()),
                Task::ReturnTo(folder) => self.folder = folder,
            }
        }
        self.script.last_folder = self.folder;
    }

    /// Gives the tasks for what is inside the node, in order.
    fn visit<'tree>(&mut self, node: Node<'tree>, mut output: Output) -> Vec<Task<'tree>> {
        let children = children_of(node);
        let mut afterwards = None;
        match node.kind() {
            "command" => self.add_command(&children, output),
            "heredoc_body" | "herestring_redirect" => {
                self.script.documents.push((self.script.commands.len(), self.text_of(node).into()));
            }
            "file_redirect" => self.script.redirects_to_a_file |= self.leads_to_a_file(node),
            "redirected_statement" if children.iter().any(|child| self.takes_output(*child)) => {
                output = Output::Hidden;
            }
            "subshell" => afterwards = Some(Task::ReturnTo(self.folder.clone())),
            "command_substitution" | "process_substitution" => {
                output = Output::Hidden;
                afterwards = Some(Task::ReturnTo(self.folder.clone()));
            }
            _ => {}
        }
        let mut tasks = Vec::new();
        for (index, child) in children.iter().enumerate() {
            let is_piped = node.kind() == "pipeline" && index + 1 < children.len();
            tasks.push(Task::Visit(*child, if is_piped { Output::NextCommand } else { output }));
        }
        tasks.extend(afterwards);
        tasks
    }

    fn add_command(&mut self, children: &[Node], output: Output) {
        let mut words = Vec::new();
        for child in children {
            if child.kind() != "variable_assignment" && !child.kind().ends_with("_redirect") {
                words.push(self.word(*child));
            }
        }
        let words = without_wrappers(words);
        let Some((program, arguments)) = words.split_first() else { return };
        let program = name_of(program).to_owned();
        let is_hidden = children.iter().any(|child| self.takes_output(*child));
        let output = if is_hidden { Output::Hidden } else { output };
        if let Some(inner) =
            script_for_a_shell(&program, arguments).filter(|_| self.shells < MOST_NESTED_SHELLS)
        {
            let folder = self.folder.clone();
            return Walk { script: self.script, source: inner, folder, shells: self.shells + 1 }.run(output);
        }
        let command = Command { program, arguments: arguments.to_vec(), folder: self.folder.clone(), output };
        if matches!(command.program.as_str(), "cd" | "pushd" | "popd") {
            self.folder = arguments.last().and_then(|target| target.folder_from(self.folder.as_deref()));
        }
        self.script.commands.push(command);
    }

    fn word(&self, node: Node) -> Word {
        let source = self.text_of(node);
        match shlex::split(source) {
            Some(parts) if parts.len() == 1 => {
                Word { text: parts.concat(), is_known: is_literal(node) && !source.starts_with('~') }
            }
            _ => Word { text: source.into(), is_known: false },
        }
    }

    /// Whether the node is a redirection of standard output.
    fn takes_output(&self, node: Node) -> bool {
        match node.kind() {
            "heredoc_redirect" => children_of(node).into_iter().any(|child| self.takes_output(child)),
            "file_redirect" => self.text_of(node).trim_start_matches(['1', '&']).starts_with('>'),
            _ => false,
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
fn script_for_a_shell<'a>(program: &str, arguments: &'a [Word]) -> Option<&'a str> {
    let is_c =
        |word: &Word| word.text.starts_with('-') && !word.text.starts_with("--") && word.text.contains('c');
    let option = arguments.iter().position(is_c).filter(|_| SHELLS.contains(&program))?;
    Some(&arguments.get(option + 1)?.text)
}
