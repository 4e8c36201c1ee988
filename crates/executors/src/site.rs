//! Where one run's processes start, whether that is this machine or the far side of a pipe.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use sidebench_error::{Error, IoContext, Result};

use crate::pipe::processes;
use crate::pipe::wire::Request;
use crate::program::{Environment, Launcher, Program, Started};
use crate::remote::link::Link;
use crate::run_folder::{RunFolder, SetUp};

/// While a site lives, its connection stays open.
#[derive(Clone)]
pub struct Site {
    pub(crate) place: Place,
    pub(crate) setup: Option<String>,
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
        match &self.place {
            Place::Here { launcher, .. } => Launcher { environment, ..launcher.clone() }.start(&program),
            Place::There(link) => {
                for name in &link.pipe.transport.settings.env {
                    let value = environment
                        .as_ref()
                        .map_or_else(|| std::env::var(name).ok(), |all| all.get(name).cloned());
                    if let Some(value) = value {
                        program.env.entry(name.clone()).or_insert(value);
                    }
                }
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
