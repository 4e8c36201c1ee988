//! What an invocation has to do: send the person's prompt, and go through what is left of a playbook.

use std::collections::HashSet;

use sidebench_store::{AgentPrompt, MessageBody, Options, PlannedStep, RunStatus};

use super::conversation::Conversation;
use super::ending::Ending;
use super::prompting::Words;
use crate::briefing;
use crate::state::change;

/// A shell's statuses for a program that is missing or cannot be run, which no agent is asked to mend.
const NOT_STARTED: [i32; 2] = [126, 127];

impl Conversation<'_> {
    /// Does the invocation's work. Any ending other than finishing all of it is an `Err`.
    pub(super) fn work(&mut self) -> Result<(), Ending> {
        self.prepare_executor()?;
        let mut words = self.words_of_the_person()?;
        let invocations = self.driver.runs.store.read(|db| db.invocations(&self.run.id))?;
        let own = invocations.iter().find(|each| each.id == self.run.invocation_id);
        if own.is_some_and(|own| own.background) {
            return self.follow_background();
        }
        let takes_steps = !own.is_some_and(|own| own.prompt_only);
        let steps = self
            .run
            .plan
            .as_ref()
            .filter(|_| takes_steps)
            .map(|plan| plan.remaining().to_vec())
            .unwrap_or_default();
        // With no agent yet, the person's words wait for the first step that has one.
        if self.run.agent.is_some()
            && !words.is_empty()
            && !matches!(steps.first(), Some(PlannedStep::Prompt(_)))
        {
            self.prompt(std::mem::take(&mut words), None)?;
        }
        for step in steps {
            match step {
                PlannedStep::Prompt(prompt) => self.instruct(&prompt, vec![], &mut words)?,
                PlannedStep::Command { title, argv, env, on_failure, retries } => {
                    for tries_left in (0..=retries).rev() {
                        let (status, output) = self.execute(&title, &argv, &env)?;
                        match on_failure.as_ref().filter(|_| tries_left > 0 && !NOT_STARTED.contains(&status))
                        {
                            _ if status == 0 => break,
                            Some(prompt) => self.instruct(
                                prompt,
                                vec![briefing::failure(&title, status, &output)],
                                &mut words,
                            )?,
                            None => {
                                return Err(Ending::failure(
                                    "step_failed",
                                    format!("The step “{title}” exited with status {status}."),
                                )
                                .with_output(output));
                            }
                        }
                    }
                }
            }
            self.transcript.flush(&self.run)?;
            change(&self.driver.runs.store, &self.run.id, |_, run| {
                if let Some(plan) = &mut run.plan {
                    plan.done += 1;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// The person's prompt, with those of earlier invocations that a stop of the daemon kept from starting.
    fn words_of_the_person(&self) -> Result<Words, Ending> {
        let mut all = self.driver.runs.store.read(|db| db.invocations(&self.run.id))?;
        all.truncate(all.iter().position(|each| each.id == self.run.invocation_id).map_or(0, |own| own + 1));
        let unheard = all
            .iter()
            .rev()
            .skip(1)
            .take_while(|each| each.status == RunStatus::Interrupted && !each.has_started)
            .count();
        let heard_now = all.split_off(all.len().saturating_sub(unheard + 1));
        let mut words = Words::default();
        let mut seen = HashSet::new();
        for each in heard_now {
            // The person may have sent again what was not heard.
            let texts = briefing::review(&each.comments).into_iter().chain(each.prompt);
            words.texts.extend(texts.filter(|text| !text.trim().is_empty() && seen.insert(text.clone())));
            words.attachments.retain(|old| each.attachments.iter().all(|new| new.label() != old.label()));
            words.attachments.extend(each.attachments);
            words.options.extend(each.options);
        }
        Ok(words)
    }

    /// Sends a step's prompt, with the person's `words` if they have not been sent yet.
    fn instruct(
        &mut self,
        step: &AgentPrompt,
        mut texts: Vec<String>,
        words: &mut Words,
    ) -> Result<(), Ending> {
        if self.run.agent.as_ref() != Some(&step.agent) {
            // Another agent cannot load this agent's conversation, so it is told how that ended.
            self.driver.end_process(drop);
            (self.run.agent, self.run.session_id) = (Some(step.agent.clone()), None);
            change(&self.driver.runs.store, &self.run.id, |_, run| {
                (run.agent, run.session_id) = (Some(step.agent.clone()), None);
                (run.options, run.untold) = (Options::new(), vec![]);
                Ok(())
            })?;
        }
        let mut words = std::mem::take(words);
        texts.push(step.prompt.clone());
        words.texts.splice(..0, texts);
        self.prompt(words, Some(MessageBody::prompt(&step.prompt)))
    }
}
