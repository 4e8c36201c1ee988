//! What an invocation has to do: send the person's prompt, and go through what is left of a playbook.

use std::collections::HashSet;

use sidebench_store::{AgentPrompt, MessageBody, PlannedStep, RunStatus};

use super::conversation::Conversation;
use super::ending::Ending;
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
        let takes_steps =
            !invocations.iter().any(|each| each.id == self.run.invocation_id && each.prompt_only);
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
    fn words_of_the_person(&self) -> Result<Vec<String>, Ending> {
        let mut all = self.driver.runs.store.read(|db| db.invocations(&self.run.id))?;
        all.truncate(all.iter().position(|each| each.id == self.run.invocation_id).map_or(0, |own| own + 1));
        let unheard = all
            .iter()
            .rev()
            .skip(1)
            .take_while(|each| each.status == RunStatus::Interrupted && !each.has_started)
            .count();
        let heard_now = all.split_off(all.len().saturating_sub(unheard + 1));
        let words = heard_now
            .into_iter()
            .flat_map(|each| briefing::review(&each.comments).into_iter().chain(each.prompt));
        // The person may have sent again what was not heard.
        let mut seen = HashSet::new();
        Ok(words.filter(|text| !text.trim().is_empty() && seen.insert(text.clone())).collect())
    }

    /// Sends a step's prompt, with the person's `words` if they have not been sent yet.
    fn instruct(
        &mut self,
        step: &AgentPrompt,
        mut texts: Vec<String>,
        words: &mut Vec<String>,
    ) -> Result<(), Ending> {
        if self.run.agent.as_ref() != Some(&step.agent) {
            // Another agent cannot load this agent's conversation, so it is told how that ended.
            self.driver.end_process(drop);
            (self.run.agent, self.run.session_id) = (Some(step.agent.clone()), None);
            change(&self.driver.runs.store, &self.run.id, |_, run| {
                (run.agent, run.session_id) = (Some(step.agent.clone()), None);
                Ok(())
            })?;
        }
        texts.extend([step.prompt.clone()].into_iter().chain(words.drain(..)));
        self.prompt(texts, Some(MessageBody::Prompt { text: step.prompt.clone(), comments: vec![] }))
    }
}
