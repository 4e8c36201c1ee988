//! `sidebench helper`: this same binary on the far side of a pipe. It starts and ends a run's processes, keeps its
//! files, and carries its connections. It opens no port, and when the pipe closes it ends all that it started.

mod files;
mod takeover;
mod traced;

use std::io::{self, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::RwLock;
use serde::Serialize;
use sidebench_error::{Error, IoContext, Result};

use self::files::Files;
use crate::ide::code_server::{self, Daemon};
use crate::pipe::duplex::splice;
use crate::pipe::mux::{Mux, Side};
use crate::pipe::wire::{self, Assignment, Greeting, Request};
use crate::pipe::{processes, transfers};
use crate::program::Launcher;
use crate::run_folder::{self, RunFolder};

/// How long to wait for children. A supervisor takes less to kill a program that ignores it.
const CHILDREN_PATIENCE: Duration = Duration::from_secs(10);

struct Helper {
    dir: PathBuf,
    files: Arc<Files>,
    launcher: Launcher,
    socket: PathBuf,
    /// Read-locked by each request that has a child.
    children: RwLock<()>,
}

/// Serves standard input and output until they close. `assignment` is JSON.
pub fn serve(assignment: &str) -> Result<()> {
    let assignment: Assignment = serde_json::from_str(assignment).map_err(|error| {
        Error::invalid(
            format!("the helper's argument is not understood: {error}"),
            "Only the daemon starts it, and both must be of one release.",
        )
    })?;
    let Assignment { dir, run_id, tree_name, path, needs_home, silence_s, max_file_bytes } = assignment;
    let mux = Mux::new(Side::Helper, Duration::from_secs(silence_s), io::stdout());
    let run_folder = RunFolder(dir.join("runs").join(run_id.as_str()));
    let _only_helper =
        takeover::replace_earlier_helper(&run_folder).about(&run_folder.0.to_string_lossy())?;

    let sockets = crate::ide::code_server::socket_folder(&dir)?;
    let socket = sockets.path().join("api");
    carry_to_the_daemon(UnixListener::bind(&socket).about("the helper's socket")?, mux.clone());
    let supervisor = std::env::current_exe().about("the helper's own program")?;
    let own_folder = supervisor.parent().unwrap_or(&supervisor).display();
    let files = Arc::new(Files::new(run_folder, &tree_name, max_file_bytes));
    let mut variables = vec![
        ("PATH", format!("{path}:{own_folder}")),
        (crate::SOCKET_VARIABLE, socket.display().to_string()),
        (crate::FOLDER_VARIABLE, files.tree.display().to_string()),
    ];
    let lacks_temp = !sockets.path().starts_with(std::env::temp_dir());
    for (is_needed, name, folder) in
        [(needs_home, "HOME", dir.join("home")), (lacks_temp, "TMPDIR", files.run_folder.note("tmp"))]
    {
        if is_needed {
            run_folder::create_private(&folder).about(&folder.to_string_lossy())?;
            variables.push((name, folder.display().to_string()));
        }
    }
    let launcher = Launcher {
        variables: variables.into_iter().map(|(name, value)| (name.into(), value)).collect(),
        supervisor,
        folder: files.tree.clone(),
        trace_socket: Some(sockets.path().join(crate::TRACE_SOCKET))
            .filter(|it| traced::listen(it, files.clone())),
        environment: None,
        original: None,
    };
    let helper = Arc::new(Helper { dir, files, launcher, socket, children: RwLock::new(()) });
    mux.run(io::stdin(), |stream| {
        let helper = helper.clone();
        thread::spawn(move || helper.answer(&stream));
    });
    std::mem::forget(helper.children.try_write_for(CHILDREN_PATIENCE));
    helper.files.close();
    Ok(())
}

fn carry_to_the_daemon(listener: UnixListener, mux: Arc<Mux>) {
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let stream = mux.open();
            thread::spawn(move || stream.map(|stream| splice::<UnixStream>(&stream, &client)));
        }
    });
}

fn reply(stream: &UnixStream, answer: Result<impl Serialize>) -> io::Result<()> {
    wire::send(stream, &answer)
}

impl Helper {
    /// Serves one request. A failure only ends its stream, which the daemon sees.
    fn answer(&self, stream: &UnixStream) -> io::Result<()> {
        let files = &self.files;
        match wire::receive(stream)? {
            Request::Greet => reply(stream, Ok(self.greeting())),
            Request::Fill { inherited_rules } => reply(stream, files.fill(&inherited_rules, stream)),
            Request::List => reply(stream, files.manifest()),
            Request::Look { since, paths, watch_closely } => {
                reply(stream, files.look(since, paths, &watch_closely))
            }
            Request::Fetch(wanted) => match files.workspace() {
                Ok(workspace) => {
                    reply(stream, Ok(())).and_then(|()| transfers::send(&workspace, &wanted, stream))
                }
                Err(error) => reply(stream, Err::<(), _>(error)),
            },
            Request::Put(sent) => {
                reply(stream, files.workspace().and_then(|it| transfers::receive(&it, &sent, stream)))
            }
            Request::Watch => reply(stream, Ok(())).and_then(|()| files.tell_changes_to(stream.try_clone()?)),
            Request::Run(program) => {
                let _child = self.children.read();
                match self.launcher.start(&program) {
                    Ok(started) => reply(stream, Ok(())).and(processes::serve(stream, started)),
                    Err(error) => reply(stream, Err::<(), _>(error)),
                }
            }
            Request::Mark(stage) => reply(stream, files.run_folder.mark(stage).about("the run's folder")),
            Request::Leftovers { safe_commits } => reply(stream, files.leftovers(&safe_commits)),
            Request::Commits { known } => match files.commits(&known) {
                Ok((commits, objects)) => reply(stream, Ok((commits, objects.len())))
                    .and_then(|()| (&mut &*stream).write_all(&objects)),
                Err(error) => reply(stream, Err::<(), _>(error)),
            },
            Request::Conflicts => reply(stream, files.conflicts()),
            Request::Remove => reply(stream, files.remove()),
            Request::Editor(order) => {
                let _child = self.children.read();
                code_server::serve(stream, &order, &self.launcher, &self.dir, Daemon::Socket(&self.socket))
            }
            Request::Connect(socket) => {
                UnixStream::connect(socket).map(|editor| splice::<UnixStream>(stream, &editor))
            }
        }
    }

    fn greeting(&self) -> Greeting {
        let [root, program, socket] = [&self.files.tree, &self.launcher.supervisor, &self.socket]
            .map(|path| path.to_string_lossy().into_owned());
        Greeting {
            root,
            program,
            socket,
            is_filled: self.files.is_filled(),
            is_set_up: self.files.run_folder.is_set_up(),
        }
    }
}
