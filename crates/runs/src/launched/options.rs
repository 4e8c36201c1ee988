//! The model, mode and other options that the person has chosen, set before each prompt.

use sidebench_error::{Error, Result};
use sidebench_store::{Abilities, AgentOption, Choice, Options, Run};

use super::conversation::Conversation;
use super::ending::Ending;
use crate::acp::RpcError;
use crate::state::change;

/// Refuses what the agent has not offered. Another model may have other options, so then only the agent can tell.
pub(super) fn check_options(run: &Run, abilities: &Abilities, options: &Options) -> Result<()> {
    let offered = &abilities.options;
    let changes_model = options.keys().any(|key| is_of(offered, key, "model"));
    for (key, value) in options {
        if let Err(why) = resolve(offered, key, value)
            && (!changes_model || is_binding(offered, key))
        {
            return Err(Error::invalid(format!("{} {why}", run.agent_name()), "Nothing was sent."));
        }
    }
    Ok(())
}

/// Gives the option and its choice, or what the agent lacks.
fn resolve<'a>(
    offered: &'a [AgentOption],
    key: &str,
    value: &str,
) -> Result<(&'a AgentOption, &'a Choice), String> {
    let option = AgentOption::find(offered, key).ok_or_else(|| format!("offers no choice of {key}"))?;
    let choice = Choice::find(&option.choices, value);
    let lack = || format!("has no {key} {value:?}. It has: {}", Choice::list(&option.choices));
    Ok((option, choice.ok_or_else(lack)?))
}

fn is_of(offered: &[AgentOption], key: &str, category: &str) -> bool {
    key == category
        || AgentOption::find(offered, key).is_some_and(|it| it.category.as_deref() == Some(category))
}

/// Whether a prompt must not be sent without it. Another model may cost more, and another mode may allow more.
fn is_binding(offered: &[AgentOption], key: &str) -> bool {
    is_of(offered, key, "model") || is_of(offered, key, "mode")
}

impl Conversation<'_> {
    /// Sets the options that were chosen earlier, in case the agent has been started anew, and those of this prompt.
    pub(super) fn set_options(&mut self, asked: Options) -> Result<(), Ending> {
        let offered = self.offered();
        let id_of = |key: &String| AgentOption::find(&offered, key).map_or(key.clone(), |it| it.id.clone());
        let mut earlier = self.driver.run()?.options;
        earlier.retain(|id, _| asked.keys().all(|key| id_of(key) != *id));
        let mut wanted = Vec::from_iter(earlier.into_iter().chain(asked));
        if wanted.is_empty() {
            return Ok(());
        }
        // The model decides which other options there are.
        wanted.sort_by_key(|(key, _)| !is_of(&offered, key, "model"));
        let mut chosen = Options::new();
        let mut failure = None;
        for (key, value) in wanted {
            match self.choose(&key, &value)? {
                Ok(choice) => chosen.extend([choice]),
                Err(why) if is_binding(&offered, &key) => failure = Some(why),
                Err(why) => self.notice(&why),
            }
        }
        change(&self.driver.runs.store, &self.run.id, |_, run| {
            run.options = chosen;
            Ok(())
        })?;
        self.driver.store_abilities()?;
        failure.map_or(Ok(()), |why| {
            Err(Ending::failure("unknown_option", format!("{} {why}. The prompt was not sent.", self.name())))
        })
    }

    /// Gives the option's id and its value, or why it could not be set.
    fn choose(&mut self, key: &str, value: &str) -> Result<Result<(String, String), String>, Ending> {
        let offered = self.offered();
        let (option, choice) = match resolve(&offered, key, value) {
            Ok(found) => found,
            Err(why) => return Ok(Err(why)),
        };
        if option.value != choice.value
            && let Err(error) = self.set_option(&option.id, &choice.value)?
        {
            return Ok(Err(format!("refused the {key} {value:?}: {}", error.describe())));
        }
        Ok(Ok((option.id.clone(), choice.value.clone())))
    }

    /// `key` is an option's id or category.
    pub(super) fn set_option(&mut self, key: &str, value: &str) -> Result<Result<(), RpcError>, Ending> {
        let Some(request) = self.session().and_then(|session| session.set(key, value)) else {
            self.notice(&format!("has no modes, so it was not put in the mode {value}"));
            return Ok(Ok(()));
        };
        let answer = self.ask(Some(request), self.ready_by())?;
        let session = self.driver.process.as_mut().and_then(|process| process.session.as_mut());
        if let Some((session, answer)) = session.zip(answer.as_ref().ok()) {
            session.note_set(key, value, answer);
        }
        Ok(answer.map(drop))
    }

    /// An agent may change an option itself, as Claude leaves plan mode once its plan is accepted. That then stays.
    pub(super) fn follow_options(&self) -> Result<()> {
        let offered = self.offered();
        let chosen = self.driver.run()?.options;
        let in_force = offered.into_iter().filter(|option| chosen.contains_key(&option.id));
        let in_force = Options::from_iter(in_force.map(|option| (option.id, option.value)));
        if in_force == chosen {
            return Ok(());
        }
        change(&self.driver.runs.store, &self.run.id, |_, run| {
            run.options = in_force;
            Ok(())
        })
    }

    fn offered(&self) -> Vec<AgentOption> {
        self.session().map(|session| session.options()).unwrap_or_default()
    }
}
