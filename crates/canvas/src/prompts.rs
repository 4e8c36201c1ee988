//! A prompt from a canvas. Any local request can make many canvases send one, so it waits for the person, unless they
//! have linked its instance to a run.

use serde_json::{Value, json};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{
    AttentionCause, AttentionKind, AttentionState, CanvasPrompt, Run, RunId, RunKind, Token, random_hex,
};
use sidebench_workspace::Workspace;

use crate::session::Session;
use crate::shared::Sent;
use crate::state::{Prompt, Stage, State};
use crate::{Canvases, Instance};

const MOST_UNFINISHED: usize = 20;
const MAX_PROMPT_BYTES: usize = 256 << 10;
const TITLE_CHARACTERS: usize = 80;

/// Gives a text to an agent.
type Delivery<'a> = &'a dyn Fn(String) -> Result<Sent>;

impl Canvases {
    pub fn send_linked_prompts_by(
        &self,
        send_prompt: impl Fn(&Token, &RunId, String) -> Result<Sent> + Send + Sync + 'static,
    ) {
        self.shared.send_prompt.get_or_init(|| Box::new(send_prompt));
    }

    /// Links an instance to a run. With no run, its prompts wait for the person again.
    pub fn link(&self, token: &Token, instance_id: &str, run: Option<&Run>) -> Result<Instance> {
        let (session, _) = self.instance(token, instance_id)?;
        if let Some(run) = run {
            session.require_addressable(run)?;
            session.follow(&run.id)?;
        }
        session.change(instance_id, |session| {
            (session.linked_run_id, session.linked_by) = (run.map(|run| run.id.clone()), token.id.clone())
        });
        session.announce();
        self.touch(token, instance_id)
    }

    /// Sends a waiting prompt. `deliver` resumes `run` or, with none, launches a run in the workspace that it is given.
    pub fn send(
        &self,
        token: &Token,
        item_id: &str,
        run: Option<&Run>,
        deliver: impl Fn(&Workspace, String) -> Result<Sent>,
    ) -> Result<Sent> {
        let item = self.shared.store.read(|db| db.attention_item(item_id))?;
        let is_own = |prompt: &Prompt| prompt.item_id.as_deref() == Some(item_id);
        let mut sessions = self.sessions().into_iter().filter(|session| session.admits(token));
        let session = sessions.find(|session| session.state.lock().prompts.iter().any(is_own));
        let gone = || {
            let hint =
                "It was sent already, or its extension has ended. attention::list gives those that wait.";
            Error::new(Code::NotFound, format!("no canvas prompt {item_id} is waiting"), hint)
                .for_people("It was sent already, or its extension has ended.")
        };
        let (session, asked) = session.zip(item.and_then(|item| item.cause.canvas)).ok_or_else(gone)?;
        if let Some(run) = run {
            session.require_addressable(run)?;
        }
        let mut state = session.state.lock();
        let prompt = state
            .prompts
            .iter_mut()
            .find(|prompt| is_own(prompt) && prompt.stage != Stage::Sending)
            .ok_or_else(gone)?;
        let message_id = prompt.message_id.clone();
        let earlier = std::mem::replace(&mut prompt.stage, Stage::Sending);
        drop(state);
        let sent = session.deliver(&message_id, &asked, &|text| deliver(&session.main, text));
        if sent.is_err() {
            session.state.lock().set_stage(&message_id, earlier);
        } else {
            session.store().write(|db| db.withdraw_item(item_id))?;
        }
        sent
    }
}

impl State {
    pub(crate) fn has_unfinished_prompt(&self) -> bool {
        self.prompts.iter().any(|prompt| prompt.stage != Stage::Dismissed)
    }

    fn set_stage(&mut self, message_id: &str, stage: Stage) {
        if let Some(prompt) = self.prompts.iter_mut().find(|prompt| prompt.message_id == message_id) {
            prompt.item_id.take_if(|_| matches!(stage, Stage::Sent(_)));
            prompt.stage = stage;
        }
    }

    /// `session.send` does not say which instance it is from. Gives the likeliest, and whether its link counts.
    fn sender(&self) -> Option<(Instance, bool)> {
        let likeliest =
            self.instances.iter().max_by_key(|instance| (instance.calls > 0, instance.touched_at))?;
        Some((
            likeliest.clone(),
            self.instances.iter().all(|other| other.linked_run_id == likeliest.linked_run_id),
        ))
    }
}

impl Session {
    /// Accepts a prompt, and gives its message id. A failure is sent as an event, since many canvases would crash on an
    /// error.
    pub(crate) fn take_prompt(&self, params: &Value) -> String {
        let message_id = random_hex::<16>().unwrap_or_default();
        if let Err(error) = self.place_prompt(&message_id, params) {
            self.state.lock().prompts.retain(|prompt| prompt.message_id != message_id);
            self.log.note("warning", &format!("A prompt was not taken: {error}"));
            self.fail_prompt(&message_id, "refused", &error.message);
        }
        message_id
    }

    fn place_prompt(&self, message_id: &str, params: &Value) -> Result<()> {
        let prompt = self.words_of(params);
        let mut state = self.state.lock();
        let unfinished = state.prompts.iter().filter(|prompt| prompt.stage != Stage::Dismissed).count();
        let faults = [
            (prompt.trim().is_empty(), "it is empty".into()),
            (prompt.len() > MAX_PROMPT_BYTES, format!("it is over {} KiB", MAX_PROMPT_BYTES >> 10)),
            (
                unfinished >= MOST_UNFINISHED,
                format!("{MOST_UNFINISHED} earlier ones have not been dealt with"),
            ),
        ];
        faults
            .into_iter()
            .find(|(is_so, _)| *is_so)
            .map_or(Ok(()), |(_, fault)| Err(Error::invalid(fault, "")))?;
        state.prompts.push(Prompt { message_id: message_id.into(), stage: Stage::Sending, item_id: None });
        let (sender, is_certain) = state.sender().unzip();
        drop(state);
        let asked = CanvasPrompt {
            extension_id: self.extension.id.clone(),
            instance_id: sender.as_ref().map(|instance| instance.instance_id.clone()),
            title: sender.as_ref().map_or(&self.extension.id, |instance| &instance.title).clone(),
            prompt,
        };
        match sender
            .filter(|_| is_certain == Some(true))
            .and_then(|sender| self.deliver_by_link(message_id, &asked, &sender))
        {
            Some(Ok(_)) => return Ok(()),
            Some(Err(error)) => self
                .log
                .note("warning", &format!("A prompt waits, since its linked run did not take it: {error}")),
            None => {}
        }
        let start: String = asked.prompt.split_whitespace().collect::<Vec<_>>().join(" ");
        let cut = start.char_indices().nth(TITLE_CHARACTERS).map(|(at, _)| format!("{}…", &start[..at]));
        let title = format!("{}: {}", asked.title, cut.unwrap_or(start));
        let cause = AttentionCause {
            canvas: Some(asked),
            ..AttentionCause::new(AttentionKind::CanvasPrompt, title, None)
        };
        // The state stays locked through the commit, so that whoever sees the item finds its prompt.
        let mut state = self.state.lock();
        let item_id = random_hex::<8>()?;
        self.store().write(|db| db.raise_with_id(self.workspace.id(), &item_id, &cause))?;
        if let Some(prompt) = state.prompts.iter_mut().find(|prompt| prompt.message_id == message_id) {
            (prompt.item_id, prompt.stage) = (Some(item_id), Stage::Waiting);
        }
        Ok(())
    }

    /// The whole text that the agent will be given, so that the person approves just that.
    fn words_of(&self, params: &Value) -> String {
        let mut words = params["prompt"].as_str().unwrap_or_default().to_owned();
        for attachment in params["attachments"].as_array().into_iter().flatten() {
            match attachment["path"].as_str().or(attachment["filePath"].as_str()) {
                Some(path) => words += &format!("\n\nAttached: {path}"),
                None => self.report_unsupported("attachments that are not files"),
            }
        }
        if let Some(schema) = params.pointer("/responseFormat/jsonSchema/schema") {
            words += &format!(
                "\n\nEnd with a message that is only JSON, without a code fence, and fits this schema: {schema}"
            );
        }
        words
    }

    fn deliver_by_link(
        &self,
        message_id: &str,
        asked: &CanvasPrompt,
        instance: &Instance,
    ) -> Option<Result<Sent>> {
        let (run_id, send_prompt) = instance.linked_run_id.as_ref().zip(self.shared.send_prompt.get())?;
        Some(self.deliver(message_id, asked, &|text| {
            let revoked = || {
                Error::new(Code::Unauthenticated, "the token that linked it was revoked", "Link it again.")
            };
            send_prompt(
                &self.store().read(|db| db.token(&instance.linked_by))?.ok_or_else(revoked)?,
                run_id,
                text,
            )
        }))
    }

    fn deliver(&self, message_id: &str, asked: &CanvasPrompt, deliver: Delivery) -> Result<Sent> {
        let CanvasPrompt { extension_id, instance_id, title, prompt } = asked;
        let origin = match instance_id {
            Some(id) => format!(
                "the canvas {title:?}. canvas_actions and canvas_invoke reach it as the instance {id}"
            ),
            None => format!("the extension {extension_id}"),
        };
        // The relay must not see the new invocation before the prompt is noted as its source.
        let _relaying = self.relaying.lock();
        let cursor = self.store().read(|db| db.newest_message_id())?;
        let sent = deliver(format!("{prompt}\n\n(From {origin}.)"))?;
        let mut state = self.state.lock();
        state.set_stage(message_id, Stage::Sent(sent.invocation_id.clone()));
        state.follow(&sent.run_id, cursor).expect_end_of(&sent.invocation_id);
        if let Some(instance) = instance_id.as_ref().and_then(|id| state.instance(id)) {
            instance.touched_at = self.store().now();
        }
        Ok(sent)
    }

    fn require_addressable(&self, run: &Run) -> Result<()> {
        if run.kind != RunKind::Launched {
            let message = format!("Sidebench did not launch the run {:?}, so it cannot prompt it", run.title);
            return Err(Error::new(Code::NotLaunched, message, "Choose a launched run."));
        }
        if run.root == self.main.root() {
            Ok(())
        } else {
            Err(Error::invalid(
                format!("the run {:?} is in another workspace", run.title),
                "Choose one of this one.",
            ))
        }
    }

    /// Sends the `user.message` of a prompt that was not sent. A `session.error` names no prompt, and the SDK applies
    /// it to those that have had that event.
    pub(crate) fn name_unsent(&self, message_id: &str) {
        self.send_event("user.message", json!({ "content": "", "messageId": message_id }));
    }

    fn fail_prompt(&self, message_id: &str, kind: &str, why: &str) {
        self.name_unsent(message_id);
        self.send_event(
            "session.error",
            json!({ "errorType": kind, "message": format!("The prompt was not sent: {why}.") }),
        );
    }

    pub(crate) fn notice_dismissals(&self) -> Result<()> {
        let mut state = self.state.lock();
        // An error would also fail the SDK's wait for a prompt that was sent.
        if state.prompts.iter().any(|prompt| matches!(prompt.stage, Stage::Sent(_))) {
            return Ok(());
        }
        for prompt in state.prompts.iter_mut().filter(|prompt| prompt.stage == Stage::Waiting) {
            let item = prompt
                .item_id
                .as_ref()
                .map(|id| self.store().read(|db| db.attention_item(id)))
                .transpose()?;
            if item.flatten().is_none_or(|item| item.disposition.state == AttentionState::Resolved) {
                prompt.stage = Stage::Dismissed;
                self.fail_prompt(&prompt.message_id, "dismissed", "the person dismissed it");
            }
        }
        Ok(())
    }

    pub(crate) fn withdraw_prompts(&self) {
        let prompts = std::mem::take(&mut self.state.lock().prompts);
        if prompts.iter().any(|prompt| prompt.stage == Stage::Waiting) {
            self.log.note("warning", "Its waiting prompts ended with it.");
        }
        let items: Vec<String> = prompts.into_iter().filter_map(|prompt| prompt.item_id).collect();
        for id in &items {
            if let Err(error) = self.store().write(|db| db.withdraw_item(id)) {
                tracing::warn!(
                    "a prompt of the extension {} could not be withdrawn: {error}",
                    self.extension.id
                );
            }
        }
    }
}
