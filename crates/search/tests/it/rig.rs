//! A workspace in which everything is indexed, and a scan of it that shares no code with search.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks};
use serde_json::{Value, json};
use sidebench_search::{Index, IndexStatus, Indexes, search};
use sidebench_store::{Clock, Store};
use sidebench_workspace::{Backend, OpenWorkspaces, Progress, Workspace};
use tempfile::TempDir;

pub(crate) type Lines = Vec<(String, u64)>;

pub(crate) struct Rig {
    pub(crate) root: PathBuf,
    pub(crate) home: PathBuf,
    pub(crate) workspaces: OpenWorkspaces,
    pub(crate) workspace: Arc<Workspace>,
    pub(crate) index: Arc<Index>,
    scratch: Arc<TempDir>,
}

#[track_caller]
pub(crate) fn until(what: &str, is_so: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(60), "timed out waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Rig {
    pub(crate) fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        for folder in ["home", "ws"] {
            fs::create_dir(scratch.path().join(folder)).unwrap();
        }
        fs::write(
            scratch.path().join("home/config.toml"),
            "index_after_bytes = 1\nsearch_max_matches = 1000000",
        )
        .unwrap();
        Self::start(Arc::new(scratch))
    }

    fn start(scratch: Arc<TempDir>) -> Self {
        let [home, root] = ["home", "ws"].map(|folder| scratch.path().join(folder).canonicalize().unwrap());
        let store = Arc::new(Store::open(&home, Clock::system()).unwrap());
        let workspaces = OpenWorkspaces::resume(store.clone(), Backend::NATIVE).unwrap();
        let indexes = Indexes::new(store).unwrap();
        let workspace = workspaces.open(root.to_str().unwrap()).unwrap();
        Self { index: indexes.of(&workspace), root, home, workspaces, workspace, scratch }
    }

    pub(crate) fn restart(self, meanwhile: impl FnOnce(&Self)) -> Self {
        self.workspaces.shut_down();
        until("the index's thread to end", || Arc::strong_count(&self.index) == 1);
        meanwhile(&self);
        Self::start(self.scratch.clone())
    }

    pub(crate) fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.root.join(path).parent().unwrap()).unwrap();
        fs::write(self.root.join(path), bytes).unwrap();
    }

    pub(crate) fn await_indexed(&self, files: usize) {
        let is_done = |status: IndexStatus| {
            (status.index, status.searched_files, status.indexed_files) == (Progress::Ready, files, files)
        };
        until("the index", || is_done(self.index.status()));
    }

    pub(crate) fn segments(&self) -> Vec<PathBuf> {
        let folders = fs::read_dir(self.home.join("index")).into_iter().flatten().flatten();
        let files = folders.flat_map(|folder| fs::read_dir(folder.path()).into_iter().flatten().flatten());
        let mut paths: Vec<_> = files.map(|file| file.path()).collect();
        paths.sort();
        paths
    }

    pub(crate) fn ask(&self, request: Value) -> Option<Value> {
        search(&self.workspace, &self.index, &serde_json::from_value(request).unwrap())
            .ok()
            .map(|found| json!(found))
    }

    /// `None` if the pattern is refused.
    pub(crate) fn search(&self, pattern: &str, ignore_case: bool) -> Option<Lines> {
        let found = self.ask(json!({ "pattern": pattern, "ignore_case": ignore_case }))?;
        let lines = |file: &Value| {
            let hits = file["hits"].as_array().unwrap().iter();
            Vec::from_iter(
                hits.map(|hit| (file["path"].as_str().unwrap().into(), hit["line"].as_u64().unwrap())),
            )
        };
        Some(found["files"].as_array().unwrap().iter().flat_map(lines).collect())
    }

    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let mut walk = ignore::WalkBuilder::new(&self.root);
        walk.hidden(false)
            .add_custom_ignore_filename(".rgignore")
            .filter_entry(|entry| entry.file_name() != ".git");
        walk.build()
            .flatten()
            .filter(|it| it.file_type().unwrap().is_file())
            .map(|it| it.into_path())
            .collect()
    }

    pub(crate) fn scan(&self, pattern: &str, ignore_case: bool) -> Option<Lines> {
        let mut builder = RegexMatcherBuilder::new();
        let matcher = builder
            .case_insensitive(ignore_case)
            .multi_line(true)
            .line_terminator(Some(b'\n'))
            .build(pattern)
            .ok()?;
        let mut lines = Vec::new();
        for file in self.files() {
            let path = file.strip_prefix(&self.root).unwrap().to_string_lossy();
            let note = sinks::Bytes(|line, _| {
                lines.push((path.to_string(), line));
                Ok(true)
            });
            let mut searcher = SearcherBuilder::new().binary_detection(BinaryDetection::quit(0)).build();
            searcher.search_path(&matcher, &file, note).unwrap();
        }
        lines.sort();
        Some(lines)
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.workspaces.shut_down();
    }
}
