//! Where one run's processes start, whether that is this machine or the far side of a pipe.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use sidebench_error::{Error, IoContext, Result};

use crate::environment::{Redirection, own_environment};
use crate::pipe::processes;
use crate::pipe::wire::Request;
use crate::program::{Environment, Launcher, Program, Role, Started};
use crate::remote::link::Link;
use crate::run_folder::{RunFolder, SetUp};

/// While a site lives, its connection stays open.
#[derive(Clone)]
pub struct Site {
    pub(crate) place: Place,
    pub(crate) setup: Option<String>,
    /// The workspace that the run was launched in.
    pub(crate) original: String,
    pub(crate) home: PathBuf,
}

#[derive(Clone)]
pub(crate) enum Place {
    /// On this machine. Only a run in a worktree has a `run_folder`.
    Here {
        launcher: Launcher,
        run_folder: Option<RunFolder>,
    },
    There(Arc<Link>),
}

impl Site {
    /// The run's folder, as its processes name it.
    pub fn root(&self) -> String {
        match &self.place {
            Place::Here { launcher, .. } => launcher.folder.to_string_lossy().into_owned(),
            Place::There(link) => link.greeting.root.clone(),
        }
    }

    /// The executor's name, if it is not on this machine.
    pub fn remote_name(&self) -> Option<&str> {
        match &self.place {
            Place::Here { .. } => None,
            Place::There(link) => Some(&link.pipe.transport.name),
        }
    }

    /// The `sidebench` binary there, and the variables with which it finds the daemon.
    pub fn own_command(&self) -> (String, Environment) {
        match &self.place {
            Place::Here { launcher, .. } => {
                (launcher.supervisor.to_string_lossy().into_owned(), launcher.variables.clone())
            }
            Place::There(link) => (
                link.greeting.program.clone(),
                [(crate::SOCKET_VARIABLE.into(), link.greeting.socket.clone())].into(),
            ),
        }
    }

    /// `environment` replaces the daemon's. A remote executor gets only the variables that its settings list.
    pub fn start(&self, mut program: Program, environment: Option<Environment>) -> Result<Started> {
        let root = self.root();
        let redirection = Redirection { original: &self.original, copy: &root, home: &self.home };
        match &self.place {
            Place::Here { launcher, run_folder: None } => {
                Launcher { environment, ..launcher.clone() }.start(&program)
            }
            Place::Here { launcher, run_folder: Some(run_folder) } => {
                start_in_copy(launcher, program, environment, redirection, run_folder)
            }
            Place::There(link) => {
                for name in &link.pipe.transport.settings.env {
                    let value = environment
                        .as_ref()
                        .map_or_else(|| std::env::var(name).ok(), |all| all.get(name).cloned());
                    if let Some(value) = value {
                        program.env.entry(name.clone()).or_insert(value);
                    }
                }
                redirection.apply(&mut program.env);
                let stream = link.pipe.send(&Request::Run(program))?;
                link.pipe.answer::<()>(&stream)?;
                processes::follow(stream).map_err(|error| link.pipe.broken(&error))
            }
        }
    }

    /// The executor's set-up command, until it has succeeded here.
    pub fn pending_setup(&self) -> Option<&str> {
        let is_set_up = match &self.place {
            Place::Here { run_folder, .. } => run_folder.as_ref().is_none_or(RunFolder::is_set_up),
            Place::There(link) => link.is_set_up.load(Ordering::SeqCst),
        };
        self.setup.as_deref().filter(|_| !is_set_up)
    }

    pub fn mark(&self, stage: SetUp) -> Result<()> {
        match &self.place {
            Place::Here { run_folder: Some(run_folder), .. } => {
                run_folder.mark(stage).about("the run's worktree")
            }
            Place::Here { run_folder: None, .. } => Ok(()),
            Place::There(link) => link.mark(stage),
        }
    }

    /// Why its connection has ended, if it has.
    pub fn loss(&self) -> Option<Error> {
        match &self.place {
            Place::Here { .. } => None,
            Place::There(link) => link.pipe.loss(),
        }
    }
}

fn start_in_copy(
    launcher: &Launcher,
    mut program: Program,
    environment: Option<Environment>,
    redirection: Redirection,
    run_folder: &RunFolder,
) -> Result<Started> {
    let launcher = Launcher { environment, ..launcher.clone() };
    let mut before = launcher.environment.clone().unwrap_or_else(own_environment);
    before.extend(launcher.variables.clone().into_iter().chain(program.env.clone()));
    let after = redirection.changes_to(&before, run_folder)?;
    // The agent itself may be installed among the workspace's ignored files.
    let installed = launcher.find(&program.argv[0], &program.env).filter(|_| program.role == Role::Server);
    program.env.extend(after);
    if let Some(installed) = installed.filter(|_| launcher.find(&program.argv[0], &program.env).is_none()) {
        program.argv[0] = installed.to_string_lossy().into_owned();
    }
    launcher.start(&program)
}
