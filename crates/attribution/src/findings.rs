//! Sorts out which evidence applies to a write, and adds what its earlier credit rested on.

use crate::windows::{LATE_REPORT, LATE_REPORT_OF_UNNAMED_FILE, LATE_SAVE_HOOK};
use crate::{Author, AuthorKind, Basis, Cause, Certainty, CommandSpan, Credit, Evidence, Write};

#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) assigned: Option<Author>,
    pub(crate) token: Option<Author>,
    pub(crate) is_from_commit: bool,
    pub(crate) traced: Vec<Author>,
    pub(crate) has_untraced_write: bool,
    pub(crate) tool_call: Option<Author>,
    pub(crate) shared_save: Option<Author>,
    pub(crate) guessed_tool_call: Option<Author>,
    pub(crate) editor: Option<Author>,
    pub(crate) commands: Vec<Author>,
    /// The authors whose traced process or command is git.
    pub(crate) git_users: Vec<Author>,
}

impl Findings {
    pub(crate) fn of(write: &Write, evidence: &[Evidence]) -> Self {
        let mut findings = Self::default();
        if let Some(earlier) = write.earlier {
            findings.add_credit(earlier);
        }
        for item in evidence {
            findings.add_evidence(write, item);
        }
        findings
    }

    fn add_evidence(&mut self, write: &Write, evidence: &Evidence) {
        match evidence {
            Evidence::Assigned(author) => self.assigned = Some(author.clone()),
            Evidence::Token(author) => self.token = Some(author.clone()),
            Evidence::HeadMove => self.is_from_commit = true,
            Evidence::TracedCall { author, is_git } => {
                self.traced.push(author.clone());
                if *is_git {
                    self.git_users.push(author.clone());
                }
            }
            Evidence::UntracedWrite => self.has_untraced_write = true,
            Evidence::ToolCall { author, is_guess: false } => self.tool_call = Some(author.clone()),
            Evidence::ToolCall { author, is_guess: true } => self.guessed_tool_call = Some(author.clone()),
            Evidence::SharedSave(author) => self.shared_save = Some(author.clone()),
            Evidence::EditorSave { author, reported_at } => {
                if write.is_newest && write.recorded_at.plus(LATE_SAVE_HOOK) >= *reported_at {
                    self.editor = Some(author.clone());
                }
            }
            Evidence::Command(span) => {
                if may_have_made(span, write) {
                    self.commands.push(span.author.clone());
                    if span.is_git {
                        self.git_users.push(span.author.clone());
                    }
                }
            }
        }
    }

    /// A credit keeps what decided it, so late evidence gives the same result as if it had come in time.
    fn add_credit(&mut self, credit: &Credit) {
        let author = credit.author.clone();
        if credit.cause == Cause::Git {
            self.git_users.push(author.clone());
        }
        if credit.is_by_tool {
            self.guessed_tool_call = Some(author.clone());
        }
        match credit.basis {
            Basis::Assigned => self.assigned = Some(author),
            Basis::Token => self.token = Some(author),
            Basis::ToolCall if credit.certainty == Certainty::Inferred => self.shared_save = Some(author),
            Basis::ToolCall => self.tool_call = Some(author),
            Basis::Editor => self.editor = Some(author),
            Basis::Timing => self.commands = author.possibilities(),
            Basis::None => self.is_from_commit = credit.is_from_commit(),
            Basis::Traced => {
                for writer in author.possibilities() {
                    if writer.kind == AuthorKind::Outside {
                        self.has_untraced_write = true;
                    } else {
                        self.traced.push(writer);
                    }
                }
            }
        }
    }

    /// The traced run that wrote the file, if nobody else did.
    pub(crate) fn only_traced_writer(&self) -> Option<&Author> {
        let newest = self.traced.last()?;
        let is_alone = !self.has_untraced_write && self.traced.iter().all(|other| other.is_same_as(newest));
        is_alone.then_some(newest)
    }
}

fn may_have_made(span: &CommandSpan, write: &Write) -> bool {
    if write.recorded_at > span.reported_at {
        return true;
    }
    // Of the changes before the report, only a file's last one can be the command's.
    let Some(line) = span.line.as_ref().filter(|_| write.is_newest) else { return false };
    let lateness = if line.names(write.file) { LATE_REPORT } else { LATE_REPORT_OF_UNNAMED_FILE };
    write.recorded_at.plus(lateness) > span.reported_at
}
