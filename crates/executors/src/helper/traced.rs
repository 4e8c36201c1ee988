//! The helper's end of its run's tracers. The far side's journal marks the run's changes, and the mirror carries that over.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use sidebench_attribution::traced::TracedWriter;
use sidebench_error::Result;
use sidebench_store::{Author, AuthorKind, Time};
use sidebench_trace::Request;
use sidebench_workspace::TracedRun;

use super::files::Files;

/// Why the run is not traced, if it is not.
pub(super) type Obstacle = Arc<Mutex<Option<String>>>;

struct FarRun {
    writer: TracedWriter,
    obstacle: Obstacle,
    warnings: Arc<Mutex<Vec<String>>>,
}

/// Listens for tracers, and says whether that worked. The folder is private and there is only one run here, so no token
/// is asked for.
pub(super) fn listen(socket: &Path, files: Arc<Files>) -> bool {
    let obstacle = files.obstacle.clone();
    let listening = sidebench_trace::listen(socket, move |mut wire, tracer| {
        let writer = TracedWriter {
            // This journal has no runs, so the author has no ids.
            author: Author { kind: AuthorKind::Run, ..Author::person("run") },
            since: SystemTime::now().into(),
            tracer,
            is_git: false,
        };
        let run = FarRun { writer, obstacle: files.obstacle.clone(), warnings: files.warnings.clone() };
        let served =
            wire.receive::<Request>(None).map(|_| files.workspace()?.recorder().serve_tracer(wire, &run));
        if let Ok(Err(error)) = served {
            *run.obstacle.lock() = Some(error.message);
        }
    });
    listening.map_err(|error| *obstacle.lock() = Some(error.to_string())).is_ok()
}

impl TracedRun for FarRun {
    fn writer(&self) -> Result<TracedWriter> {
        Ok(self.writer.clone())
    }

    fn fall_back(&self, why: &str) -> Result<()> {
        *self.obstacle.lock() = Some(why.into());
        Ok(())
    }

    fn warn(&self, text: &str) -> Result<()> {
        self.warnings.lock().push(text.into());
        Ok(())
    }

    fn missed(&self, _: Time, _: &[String]) -> Result<()> {
        self.fall_back("the executor's journal did not keep up with it")
    }
}
