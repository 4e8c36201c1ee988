//! The life of a run: which step leads from which status to which, and what goes with each.

use sidebench_error::Result;
use sidebench_store::{
    AttentionCause, AttentionKind, Comment, Db, Invocation, InvocationId, MessageBody, QuestionOutcome, Run,
    RunId, RunKind, RunStatus, Store,
};

const MAX_TITLE_CHARACTERS: usize = 80;
const MAX_REPORTED_PROMPT_BYTES: usize = 64 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Queue,
    Start,
    Ask,
    Answer,
    /// The run is told to stop.
    Cancel,
    Finish,
    Fail,
    /// The run has stopped after being told to, because its time was up.
    Expire,
    /// The daemon is stopping, or has stopped.
    Interrupt,
}

fn next(status: RunStatus, step: Step) -> Option<RunStatus> {
    use RunStatus::*;
    Some(match (status, step) {
        (_, Step::Queue) if status.has_ended() => Queued,
        (Queued, Step::Start) | (Waiting, Step::Answer) => Running,
        (Running, Step::Ask) => Waiting,
        (Running | Waiting, Step::Cancel) => Cancelling,
        (Running | Waiting, Step::Finish) => Completed,
        (Running | Waiting, Step::Fail) => Failed,
        (Queued, Step::Cancel) | (Cancelling, Step::Finish | Step::Fail | Step::Interrupt) => Cancelled,
        (Cancelling, Step::Expire) => TimedOut,
        (Queued | Running | Waiting, Step::Interrupt) => Interrupted,
        _ => return None,
    })
}

/// Changes a run in one transaction, and announces it once.
pub(crate) fn change<T>(
    store: &Store,
    run_id: &RunId,
    edit: impl FnOnce(&Db, &mut Run) -> Result<T>,
) -> Result<T> {
    store.write(|db| {
        let mut run = db.stored_run(run_id)?;
        let value = edit(db, &mut run)?;
        db.save_run(&run).map(|()| value)
    })
}

/// Takes a step, unless the run's status does not allow it. The caller saves the run.
pub(crate) fn advance(db: &Db, run: &mut Run, step: Step) -> Result<bool> {
    let Some(status) = next(run.status, step) else { return Ok(false) };
    (run.status, run.ended_at) = (status, status.has_ended().then_some(db.now));
    db.set_invocation_status(&run.invocation_id, status)?;
    run.pending_permission.take_if(|_| step != Step::Ask);
    if let Some(question) = run.pending_question.take_if(|_| step != Step::Ask) {
        let outcome = QuestionOutcome::Withdrawn;
        db.add_message(
            run,
            &MessageBody::Question { message: question.message, outcome, answers: vec![], by: None },
        )?;
    }
    run.reason.take_if(|_| step == Step::Queue);

    let is_about_status = |kind| {
        matches!(
            kind,
            AttentionKind::Permission
                | AttentionKind::Question
                | AttentionKind::Failed
                | AttentionKind::Stuck
        )
    };
    db.withdraw(run.workspace, |cause| {
        is_about_status(cause.kind) && cause.run_id.as_ref() == Some(&run.id)
    })?;
    // A schedule's newest ending stands for the earlier ones, which would otherwise pile up overnight.
    if status.has_ended() && status != RunStatus::Cancelled && run.schedule_id.is_some() {
        db.withdraw(run.workspace, |cause| {
            cause.kind == AttentionKind::Failed && cause.schedule_id == run.schedule_id
        })?;
    }
    if let Some((kind, title)) = concern(run) {
        let cause = AttentionCause::new(kind, title, Some(run.id.clone()));
        db.raise(
            run.workspace,
            &AttentionCause {
                schedule_id: run.schedule_id.clone().filter(|_| kind == AttentionKind::Failed),
                ..cause
            },
        )?;
    }
    if status.has_ended() {
        db.revoke_run_tokens(&run.id)?;
        take_next_invocation(db, run)?;
    }
    if run.status == RunStatus::Completed && run.kind == RunKind::Launched {
        db.notify_of_completion(run)?;
    }
    Ok(true)
}

/// Adds an invocation. It is next in line, unless the run is still busy with another.
pub(crate) fn enqueue(
    db: &Db,
    run: &mut Run,
    prompt: Option<&str>,
    comments: &[Comment],
) -> Result<InvocationId> {
    let id = db.add_invocation(&run.id, prompt, comments)?;
    if run.status.has_ended() {
        run.invocation_id.clone_from(&id);
        advance(db, run, Step::Queue)?;
    }
    Ok(id)
}

/// Starts the queued invocation, whose prompt opens its part of the transcript.
pub(crate) fn start(db: &Db, run: &mut Run) -> Result<()> {
    let invocation = db.invocations(&run.id)?.into_iter().find(|each| each.id == run.invocation_id);
    if advance(db, run, Step::Start)?
        && let Some(Invocation { prompt: Some(text), comments, attachments, .. }) = invocation
    {
        db.add_message(run, &MessageBody::Prompt { text, comments, attachments, steered: false })?;
    }
    Ok(())
}

/// For an agent that the person prompts elsewhere: starts an invocation, or gives the first its prompt if the agent has
/// done nothing in it yet.
pub(crate) fn take_prompt(store: &Store, run_id: &RunId, prompt: &str) -> Result<Run> {
    let prompt = &prompt[..prompt.floor_char_boundary(MAX_REPORTED_PROMPT_BYTES)];
    change(store, run_id, |db, run| {
        let invocations = db.invocations(&run.id)?;
        if invocations.iter().all(|each| each.prompt.is_none()) && !prompt.trim().is_empty() {
            run.title = title_of(prompt);
        }
        if invocations.len() == 1 && !run.status.has_ended() && db.messages(&run.id, 0, 1)?.is_empty() {
            db.set_prompt(&run.invocation_id, prompt)?;
            db.add_message(run, &MessageBody::prompt(prompt))?;
        } else {
            // An agent that its user interrupts does not report the stop.
            advance(db, run, Step::Finish)?;
            enqueue(db, run, Some(prompt), &[])?;
            start(db, run)?;
        }
        Ok(run.clone())
    })
}

/// The start of a prompt, on one line.
pub(crate) fn title_of(prompt: &str) -> String {
    let line = prompt.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
    match line.char_indices().nth(MAX_TITLE_CHARACTERS) {
        Some((end, _)) => format!("{}…", line[..end].trim_end()),
        None => line.into(),
    }
}

/// Starts the next queued invocation. After a failure the queue is cancelled, since it counted on success.
fn take_next_invocation(db: &Db, run: &mut Run) -> Result<()> {
    let mut queued = db.invocations(&run.id)?.into_iter().filter(|each| each.status == RunStatus::Queued);
    if run.status != RunStatus::Completed {
        for invocation in queued {
            db.set_invocation_status(&invocation.id, RunStatus::Cancelled)?;
        }
        return Ok(());
    }
    let Some(following) = queued.next() else { return Ok(()) };
    run.invocation_id = following.id;
    advance(db, run, Step::Queue).map(drop)
}

/// The attention item for a run's status, if any. Only launched runs get one, since others end in the person's own
/// terminal.
fn concern(run: &Run) -> Option<(AttentionKind, String)> {
    let name = Some(run.agent_name()).filter(|_| run.kind == RunKind::Launched)?;
    match run.status {
        RunStatus::Waiting if let Some(question) = &run.pending_question => {
            Some((AttentionKind::Question, format!("{name} asks: {}", title_of(&question.message))))
        }
        RunStatus::Waiting => {
            let request = run.pending_permission.as_ref()?;
            let asks =
                if request.endangers.is_empty() { "asks" } else { "asks to take others' uncommitted work" };
            Some((AttentionKind::Permission, format!("{name} {asks}: {}", request.title)))
        }
        RunStatus::Failed | RunStatus::TimedOut | RunStatus::Interrupted => {
            let why = run.reason.as_ref().map_or("", |reason| &reason.message);
            Some((AttentionKind::Failed, format!("{}: {why}", run.title.trim_end_matches('.'))))
        }
        _ => None,
    }
}

#[test]
fn every_step_from_every_status() {
    use RunStatus::*;
    use Step::*;
    let steps = [Queue, Start, Ask, Answer, Cancel, Finish, Fail, Expire, Interrupt];
    let ended = "Queued - - - - - - - -";
    for (status, expected) in [
        (Queued, "- Running - - Cancelled - - - Interrupted"),
        (Running, "- - Waiting - Cancelling Completed Failed - Interrupted"),
        (Waiting, "- - - Running Cancelling Completed Failed - Interrupted"),
        (Cancelling, "- - - - - Cancelled Cancelled TimedOut Cancelled"),
        (Completed, ended),
        (Failed, ended),
        (Cancelled, ended),
        (TimedOut, ended),
        (Interrupted, ended),
    ] {
        let row = steps.map(|step| next(status, step).map_or("-".into(), |to| format!("{to:?}")));
        assert_eq!(row.join(" "), expected, "from {status:?}");
    }
}
