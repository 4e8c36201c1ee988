//! The language server's way to the daemon, which may come and go. One thread makes the calls, and one hears the events.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use lsp_server::RequestId;
use serde::Deserialize;
use sidebench_error::{Code, Result};
use sidebench_journal::{Marks, SaveReported, SavedBuffer, SavedRequest};
use sidebench_runs::{UNSAVED_RENEWAL, UnsavedRequest};
use sidebench_store::Time;
use sidebench_workspace::PathRequest;

use super::commands::Command;
use super::showing::merge_in_words;
use super::{Input, Severity};
use crate::api::operations::{editor, journal};
use crate::cli::Client;
use crate::cli::client::SHORT_HEALTH_TIMEOUT;
use crate::daemon::Home;

const RECONNECT_PAUSE: Duration = Duration::from_secs(1);
const EVENTS: &str = "type=editor::changed,journal::updated,attention::updated,editor::git::updated,editor::workspace::updated";

pub(super) enum Job {
    /// The buffer was opened with this text, or reloaded. It `differed` if the file had another.
    Loaded {
        path: PathBuf,
        text: String,
        differed: bool,
    },
    /// The text is missing if it is too large.
    Saved {
        path: PathBuf,
        text: Option<String>,
        written_at: Option<Time>,
    },
    Closed(PathBuf),
    /// All the files with unsaved text.
    Unsaved(Vec<PathBuf>),
    FetchMarks {
        uri: String,
        path: PathBuf,
    },
    Execute(Command),
    /// It is answered with [`Input::Done`].
    Finish(RequestId),
    /// The daemon is back, or another folder is open, so what could not be said is said again.
    Repeat,
    Stop,
}

/// What a buffer's next save starts from.
#[derive(Clone)]
struct Base {
    text: String,
    differed: bool,
    /// The base before the last reload, which may have been the first half of a save.
    earlier: Option<String>,
}

struct Worker {
    home: Home,
    inputs: Sender<Input>,
    bases: HashMap<PathBuf, Base>,
    /// The last save of each file, until the daemon has heard of it.
    unheard_saves: BTreeMap<PathBuf, Option<SavedBuffer>>,
    unsaved: Vec<PathBuf>,
    /// The workspaces that have been told of unsaved files.
    told_roots: Vec<String>,
}

/// The part of any event that says what it is about.
#[derive(Deserialize)]
struct Subject {
    root: PathBuf,
    path: Option<String>,
    from: Option<String>,
    /// Only a workspace's event has it.
    open: Option<bool>,
}

pub(super) fn start(home: &Home, inputs: &Sender<Input>) -> (Sender<Job>, JoinHandle<()>) {
    let (jobs, inbox) = mpsc::channel();
    let worker = Worker {
        home: home.clone(),
        inputs: inputs.clone(),
        bases: HashMap::new(),
        unheard_saves: BTreeMap::new(),
        unsaved: vec![],
        told_roots: vec![],
    };
    let (home, inputs, to_worker) = (home.clone(), inputs.clone(), jobs.clone());
    thread::spawn(move || hear_events(&home, &inputs, &to_worker));
    (jobs, thread::spawn(move || worker.run(&inbox)))
}

fn hear_events(home: &Home, inputs: &Sender<Input>, jobs: &Sender<Job>) {
    let outdate = |path: PathBuf| drop(inputs.send(Input::Outdated(path)));
    loop {
        if let Some(client) = Client::running_with(home, SHORT_HEALTH_TIMEOUT, None) {
            let events = client.follow::<Subject>(EVENTS);
            let _ = jobs.send(Job::Repeat);
            outdate("/".into());
            for Subject { root, path, from, open } in events {
                if open.is_some() {
                    let _ = jobs.send(Job::Repeat);
                }
                outdate(root.join(path.unwrap_or_default()));
                if let Some(from) = from {
                    outdate(root.join(from));
                }
            }
            outdate("/".into());
        }
        thread::sleep(RECONNECT_PAUSE);
    }
}

impl Worker {
    fn run(mut self, inbox: &Receiver<Job>) {
        let mut renew_at = Instant::now() + UNSAVED_RENEWAL;
        loop {
            match inbox.recv_timeout(renew_at.saturating_duration_since(Instant::now())) {
                Ok(Job::Stop) | Err(RecvTimeoutError::Disconnected) => break,
                Ok(job) => self.take(job),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if renew_at <= Instant::now() {
                self.take(Job::Repeat);
                renew_at = Instant::now() + UNSAVED_RENEWAL;
            }
        }
        self.unsaved.clear();
        self.take(Job::Repeat);
    }

    fn take(&mut self, job: Job) {
        match job {
            Job::Loaded { path, text, differed } => {
                let earlier = self.bases.remove(&path).map(|base| base.text);
                self.bases.insert(path, Base { text, differed, earlier });
            }
            Job::Saved { path, text, written_at } => {
                let buffer = text.and_then(|content| self.buffer_of(&path, content, written_at));
                self.unheard_saves.insert(path, buffer);
                self.report_saves();
            }
            Job::Closed(path) => _ = self.bases.remove(&path),
            Job::Unsaved(paths) => {
                self.unsaved = paths;
                self.report_unsaved();
            }
            Job::FetchMarks { uri, path } => self.send(Input::Marks(uri, self.marks_of(&path))),
            Job::Execute(command) => self.send(command.execute(Client::if_responsive(&self.home))),
            Job::Finish(id) => self.send(Input::Done(id)),
            Job::Repeat => {
                self.report_saves();
                self.report_unsaved();
            }
            Job::Stop => {}
        }
    }

    fn send(&self, input: Input) {
        // The server is gone only when the editor is.
        let _ = self.inputs.send(input);
    }

    /// Until the daemon says that it has a save, the base stays. From a text that the file's history lacks, a merge would
    /// take the person's own edits back.
    fn buffer_of(&mut self, path: &Path, content: String, written_at: Option<Time>) -> Option<SavedBuffer> {
        let base = self.bases.get_mut(path)?;
        let earlier_base = base.earlier.take().filter(|_| base.text == content);
        let buffer = SavedBuffer {
            content,
            base: base.text.clone(),
            base_differed: base.differed,
            earlier_base,
            written_at,
        };
        if let Some(earlier) = &buffer.earlier_base {
            (base.text, base.differed) = (earlier.clone(), true);
        }
        Some(buffer)
    }

    fn report_saves(&mut self) {
        if self.unheard_saves.is_empty() {
            return;
        }
        let Some(client) = Client::if_responsive(&self.home) else { return };
        for (path, buffer) in std::mem::take(&mut self.unheard_saves) {
            match report_save(&client, &path, buffer.clone()) {
                Ok(reported) => self.after_save(&path, buffer, &reported),
                Err(error) if error.code == Code::Unavailable => _ = self.unheard_saves.insert(path, buffer),
                Err(error) if error.code == Code::TooLarge => _ = report_save(&client, &path, None),
                Err(_) => {}
            }
        }
    }

    fn after_save(&mut self, path: &Path, buffer: Option<SavedBuffer>, reported: &SaveReported) {
        if let Some((base, buffer)) = self.bases.get_mut(path).zip(buffer) {
            // A reload while the daemon was away is newer than the save.
            if reported.recorded && base.text == *buffer.earlier_base.as_ref().unwrap_or(&buffer.base) {
                *base = Base { text: buffer.content, differed: false, earlier: None };
            }
        }
        if let Some(merged) = &reported.merged {
            self.send(Input::Tell(Severity::Warning, merge_in_words(path, merged)));
        }
    }

    fn report_unsaved(&mut self) {
        if self.unsaved.is_empty() && self.told_roots.is_empty() {
            return;
        }
        let Some(client) = Client::if_responsive(&self.home) else { return };
        let mut by_root = BTreeMap::from_iter(self.told_roots.drain(..).map(|root| (root, vec![])));
        for path in self.unsaved.iter().filter_map(|path| path.to_str()) {
            if let Ok(Some(root)) = client.workspace_around(path) {
                by_root.entry(root).or_default().push(path.to_owned());
            }
        }
        for (root, paths) in by_root {
            self.told_roots.extend((!paths.is_empty()).then(|| root.clone()));
            let request = UnsavedRequest { editor_id: format!("lsp-{}", std::process::id()), paths };
            // It is said again at the next renewal, or else lapses.
            let _ = client.call_in(Some(&root), editor::UNSAVED, &request);
        }
    }

    fn marks_of(&self, path: &Path) -> Option<Marks> {
        let path = path.to_str()?;
        let request = PathRequest { path: path.into() };
        Client::if_responsive(&self.home)?.call_in(Some(path), editor::MARKS, &request).ok()
    }
}

/// Nothing of a file outside the open workspaces is sent.
fn report_save(client: &Client, path: &Path, buffer: Option<SavedBuffer>) -> Result<SaveReported> {
    let path = path.to_string_lossy().into_owned();
    let Some(root) = client.workspace_around(&path)? else { return Ok(SaveReported::default()) };
    client.call_in(Some(&root), journal::SAVED, &SavedRequest { path, buffer })
}
