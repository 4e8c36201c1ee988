//! One turn: what the agent is sent, and how it ends.

use std::time::Instant;

use sidebench_error::Result;
use sidebench_store::{Attachment, MessageBody, Options};

use super::abilities::COMMANDS_PATIENCE;
use super::attachments::blocks_of;
use super::conversation::Conversation;
use super::ending::Ending;
use crate::acp::{Block, Stopped};
use crate::briefing;
use crate::state::{Step, change};

/// What an agent is asked to work on.
#[derive(Default)]
pub(super) struct Words {
    pub(super) texts: Vec<String>,
    pub(super) attachments: Vec<Attachment>,
    pub(super) options: Options,
}

impl Words {
    pub(super) fn is_empty(&self) -> bool {
        self.texts.is_empty() && self.attachments.is_empty()
    }
}

impl Conversation<'_> {
    /// Has the run's agent work on `words`. Unless they are the person's, `shown` stands for them in the transcript.
    pub(super) fn prompt(&mut self, mut words: Words, shown: Option<MessageBody>) -> Result<(), Ending> {
        self.check_mailbox()?;
        self.transcript.flush(&self.run)?;
        let standing = self.open_session()?;
        self.set_options(std::mem::take(&mut words.options))?;
        self.store_session(standing)?;
        if words.texts.iter().any(|text| text.starts_with('/')) {
            self.await_commands()?;
        }
        self.take_up_work()?;
        let blocks = self.compose(words)?;
        if let Some(message) = shown {
            self.transcript.add(message);
        }

        self.check_mailbox()?;
        self.begin_turn();
        let request = self.session().map(|session| session.prompt(&blocks));
        let answer = self.ask(request, None)?.map_err(|error| self.refusal(&error))?;
        let stopped = Stopped::parse(answer);
        self.keep_only_questions()?;
        if matches!(stopped, Stopped::Done) && !self.open_requests.is_empty() {
            self.follow_until_stopped()?;
        }
        self.end_steering()?;
        match stopped {
            _ if self.stopping.is_some() => return Err(Ending { step: Step::Finish, reason: None }),
            Stopped::Done => {}
            // Some agents report a cancel when a permission is refused. A playbook then goes no further.
            Stopped::Cancelled => {
                let stopped = Ending::failure("agent_stopped", format!("{} stopped early.", self.name()));
                let has_steps_left = self.driver.run()?.has_steps_left();
                return Err(if has_steps_left { stopped } else { Ending { step: Step::Finish, ..stopped } });
            }
            Stopped::Short { code, why } => {
                return Err(Ending::failure(code, format!("{} {why}.", self.name())));
            }
        }
        Ok(self.end_turn()?)
    }

    /// An agent knows a command only at the very start of a prompt, and may drop or misread what follows it. So one
    /// that it has listed goes without Sidebench's own words, which wait for the next prompt.
    fn compose(&mut self, Words { mut texts, mut attachments, .. }: Words) -> Result<Vec<Block>> {
        let asked = texts.join("\n\n");
        let first = texts.iter().position(|text| text.starts_with('/')).map(|place| texts.remove(place));
        let mut told = Vec::new();
        if first.as_deref().is_some_and(|text| self.is_command(text)) {
            attachments.retain(|attachment| !matches!(attachment, Attachment::File { .. }));
        } else {
            told = self.take_untold()?;
            let advice = self.driver.runs.adviser.get().map(|advise| advise(&self.run, &asked));
            for text in advice.into_iter().flatten() {
                self.transcript.add(MessageBody::Notice { text: text.clone() });
                told.push(text);
            }
            told.extend(briefing::before_prompt(&self.driver.runs, &self.tracker.lock(), &self.run)?);
        }
        let texts = first.into_iter().chain(told).chain(texts).filter(|text| !text.trim().is_empty());
        Ok(texts.map(Block::Text).chain(self.blocks_of(&attachments)?).collect())
    }

    fn is_command(&self, text: &str) -> bool {
        let name = text[1..].split(char::is_whitespace).next().unwrap_or_default();
        self.driver.process.iter().flat_map(|process| &process.commands).any(|command| command.name == name)
    }

    fn await_commands(&mut self) -> Result<(), Ending> {
        let began = Instant::now();
        while self.driver.process.as_ref().is_some_and(|it| !it.was_prompted && it.commands.is_empty())
            && let Some(left) = COMMANDS_PATIENCE.checked_sub(began.elapsed())
        {
            if let Some((at, incoming)) = self.next_incoming(left)? {
                self.take_in(at, incoming)?;
            }
        }
        Ok(())
    }

    /// A conversation is stored only once it can be prompted, or it would be reopened without its first prompt. What it
    /// is to be told is stored too, since the prompt may be a command, or never be sent.
    fn store_session(&self, mut untold: Vec<String>) -> Result<()> {
        untold.retain(|text| !text.trim().is_empty());
        if untold.is_empty() && self.driver.run()?.session_id == self.run.session_id {
            return Ok(());
        }
        change(&self.driver.runs.store, &self.run.id, |_, run| {
            run.session_id.clone_from(&self.run.session_id);
            if !untold.is_empty() {
                run.untold = untold;
            }
            Ok(())
        })
    }

    fn take_untold(&self) -> Result<Vec<String>> {
        if self.driver.run()?.untold.is_empty() {
            return Ok(vec![]);
        }
        change(&self.driver.runs.store, &self.run.id, |_, run| Ok(std::mem::take(&mut run.untold)))
    }

    pub(super) fn blocks_of(&mut self, attachments: &[Attachment]) -> Result<Vec<Block>> {
        let takes_images = self.greeting().is_some_and(|greeting| greeting.takes_images());
        let drops_images = self.greeting().is_some_and(|greeting| greeting.drops_images_beside_links());
        let root = self.site()?.root();
        let mut blocks = Vec::new();
        for attachment in attachments {
            match attachment {
                Attachment::Image { name, .. } if !takes_images => {
                    self.notice(&format!("takes no images, so {name} was left out"))
                }
                _ => blocks.extend(
                    self.driver.runs.store.read(|db| blocks_of(db, &self.run.id, &root, attachment))?,
                ),
            }
        }
        // The words still name each file, and the agent can read it.
        if drops_images && blocks.iter().any(|block| matches!(block, Block::Image { .. })) {
            blocks.retain(|block| !matches!(block, Block::Link { .. }));
        }
        Ok(blocks)
    }
}
