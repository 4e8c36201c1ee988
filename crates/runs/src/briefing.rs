//! What an agent is told beside the person's prompt.

use std::collections::BTreeSet;
use std::fmt::Write;

use sidebench_error::Result;
use sidebench_journal::{News, name_for_an_agent};
use sidebench_shell::Action;
use sidebench_store::{AttentionItem, AttentionKind, Comment, Endangered, MessageBody, Run, RunId, Store};
use sidebench_workspace::Workspace;
use sidebench_workspace::views::Agent;

use crate::Runs;
use crate::evidence::{GitStop, ToolCallTracker};

const FILES_CHECKED: usize = 500;
/// Hooks cut what they pass on at about this size, and a cut change must not count as told.
const MAX_NEWS_BYTES: usize = 9000;
const PATHS_TOLD: usize = 20;
const MAX_RECAP_BYTES: usize = 16 << 10;
const MESSAGES_RECAPPED: u32 = 500;

/// Which lines reach the model as they are in the file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quoting {
    Verbatim,
    WithoutAngleBrackets,
}

/// All that an agent is told before a prompt over ACP, which has no way to tell it later.
pub(crate) fn before_prompt(runs: &Runs, tracker: &ToolCallTracker, run: &Run) -> Result<Vec<String>> {
    let workspace = &tracker.workspace;
    let texts = [
        destroyed(workspace, &run.id)?,
        earlier_joins(&runs.store, run)?,
        all_news(workspace, tracker.agent_as(None), Quoting::Verbatim)?,
        runs.presence_notice(workspace, &run.id, None)?,
    ];
    Ok(texts.into_iter().flatten().collect())
}

/// What others changed or undid in the run's files since it saw them.
pub(crate) fn all_news(workspace: &Workspace, agent: Agent, quoting: Quoting) -> Result<Option<String>> {
    let paths = workspace.store().read(|db| db.viewed_paths(&agent.viewer()))?;
    let news =
        paths.iter().take(FILES_CHECKED).filter_map(|path| News::of(workspace, agent, path).transpose());
    let opening = "Others have changed files since you last saw them. Keep their changes unless you are asked otherwise.";
    tell(workspace, agent, opening, news.collect::<Result<_>>()?, quoting)
}

/// The files that the run has destroyed, unless its agent has been told of them.
pub(crate) fn destroyed(workspace: &Workspace, run_id: &RunId) -> Result<Option<String>> {
    let store = workspace.store();
    if !store.read(|db| db.has_untold_destructions(run_id))? {
        return Ok(None);
    }
    let paths = BTreeSet::from_iter(store.write(|db| db.take_untold_destructions(run_id))?);
    let mut listed = Vec::from_iter(paths.iter().take(PATHS_TOLD).cloned());
    listed.extend((paths.len() > PATHS_TOLD).then(|| format!("and {} more", paths.len() - PATHS_TOLD)));
    Ok(Some(format!(
        "[Sidebench] You deleted or replaced files that git does not have: {}. If that was not what the person asked for, \
         tell them. They can bring back what Sidebench kept, so do not make up new content for these files.",
        listed.join(", ")
    )))
}

/// Why a git command was denied, and how to do without others' work.
pub(crate) fn git_stop(GitStop { actions, endangers }: &GitStop) -> String {
    const AGAIN: &str =
        "If the person has asked for this very thing, send the same command again, and it will run.";
    if endangers.is_empty() {
        return format!(
            "[Sidebench] Nothing was run: Sidebench could not find out whose uncommitted work this command would take. Check with `git status`. {AGAIN}"
        );
    }
    let (verb, safe_way) = match actions.first() {
        Some(Action::Stage) => (
            "stage or commit",
            "Commit only your own lines instead, with `sidebench commit -m MESSAGE`, or name your own files one by one.",
        ),
        Some(Action::Stash) => ("stash", "Name only your own files instead: `git stash push -- FILE…`."),
        _ => (
            "discard",
            "Name only your own files instead, and edit your lines out of a file that has someone else's too.",
        ),
    };
    let mut text = format!(
        "[Sidebench] Nothing was run: this command would {verb} uncommitted work that is not yours.\n\n"
    );
    for Endangered { path, author } in endangers.iter().take(PATHS_TOLD) {
        let _ = writeln!(text, "{path}, by {}", name_for_an_agent(author));
    }
    if endangers.len() > PATHS_TOLD {
        text += "and more\n";
    }
    format!("{text}\n{safe_way} {AGAIN}")
}

/// Tells of the places where a repair has kept the agent's change beside someone else's.
pub(crate) fn joins(places: &[String]) -> Option<String> {
    (!places.is_empty()).then(|| {
        format!(
            "[Sidebench] Someone else changed lines right beside yours at {}, and both changes were kept. Check that they fit together.",
            places.join(", ")
        )
    })
}

/// The places that repairs joined in the invocation before this one.
fn earlier_joins(store: &Store, run: &Run) -> Result<Option<String>> {
    let invocations = store.read(|db| db.invocations(&run.id))?;
    let Some(previous) = invocations.iter().take_while(|each| each.id != run.invocation_id).last() else {
        return Ok(None);
    };
    let since = store.read(|db| db.invocation_start(&previous.id))?;
    let mut places = Vec::new();
    for AttentionItem { cause, created_at, .. } in
        store.read(|db| db.attention_items(Some(run.work_workspace())))?
    {
        if cause.kind == AttentionKind::Joined
            && cause.run_id.as_ref() == Some(&run.id)
            && Some(created_at) >= since
        {
            places.extend(cause.path.zip(cause.line).map(|(path, line)| format!("{path}:{line}")));
        }
    }
    Ok(joins(&places))
}

/// Puts some news into words for the agent, and notes that the agent has been told.
pub(crate) fn tell(
    workspace: &Workspace,
    agent: Agent,
    opening: &str,
    all: Vec<News>,
    quoting: Quoting,
) -> Result<Option<String>> {
    let count = all.len();
    let mut text = format!("[Sidebench] {opening}\n");
    for (told, mut news) in all.into_iter().enumerate() {
        if text.len() > MAX_NEWS_BYTES {
            let _ = writeln!(
                text,
                "\n{} more files have changed. Read any file again before you change it.",
                count - told
            );
            break;
        }
        news.patch.take_if(|patch| text.len() + patch.len() > MAX_NEWS_BYTES);
        news.patch.take_if(|patch| quoting == Quoting::WithoutAngleBrackets && patch.contains(['<', '>']));
        let _ = match &news.patch {
            Some(patch) => write!(text, "\n{}, changed by {}:\n{patch}", news.path, news.by),
            None if news.is_gone() => writeln!(text, "\n{} was deleted or moved.", news.path),
            None => writeln!(
                text,
                "\n{} was changed by {}. Read it again before you change it.",
                news.path, news.by
            ),
        };
        news.mark_as_told(workspace, agent)?;
    }
    Ok((count > 0).then_some(text))
}

pub(crate) fn review(comments: &[Comment]) -> Option<String> {
    let lines: Vec<String> =
        comments.iter().map(|Comment { path, line, text }| format!("{path}:{line}: {text}")).collect();
    (!lines.is_empty()).then(|| format!("Address these review comments:\n\n{}", lines.join("\n")))
}

pub(crate) fn failure(command: &str, status: i32, output: &str) -> String {
    format!("[Sidebench] `{command}` exited with status {status}. The end of its output:\n\n{output}")
}

/// The end of the earlier conversation, for an agent that cannot load it. Empty if there was none.
pub(crate) fn recap(store: &Store, run: &Run) -> Result<String> {
    let mut messages = store.read(|db| db.newest_words(&run.id, MESSAGES_RECAPPED))?;
    messages.reverse();
    // The last message is the prompt that the agent is about to get.
    messages.pop_if(|last| {
        last.invocation_id == run.invocation_id && matches!(last.body, MessageBody::Prompt { .. })
    });
    let mut said = String::new();
    for message in messages {
        match message.body {
            MessageBody::Prompt { text, .. } => said += &format!("\n\nPrompt: {text}\n\nAnswer: "),
            MessageBody::Text { text } => said += &text,
            _ => {}
        }
    }
    let kept = &said[said.ceil_char_boundary(said.len().saturating_sub(MAX_RECAP_BYTES))..];
    Ok(if kept.is_empty() {
        said
    } else {
        format!("[Sidebench] This continues an earlier conversation, which ended so:{kept}")
    })
}
