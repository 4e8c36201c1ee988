//! Says what an executor has, and what is missing there.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};
use sidebench_store::{ExecutorSettings, random_hex};

use crate::capability::{Capabilities, Runtime, System, embedded_vscode};
use crate::ide::code_server::INSTALL;
use crate::pipe::wire::{Greeting, Request};
use crate::remote::bootstrap::Probe;
use crate::remote::transport::Transport;
use crate::{Executors, find};

/// Starts the id that a check has in place of a run's.
pub(crate) const CHECK_PREFIX: &str = "check-";

/// An agent to look for.
pub struct Wanted {
    pub name: String,
    pub program: String,
    /// The command that installs it.
    pub install: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ExecutorCheck")]
pub struct Checked {
    pub name: String,
    /// Whether a run can start there.
    pub ok: bool,
    /// Why not.
    pub problem: Option<Error>,
    /// Empty if it could not be reached.
    pub programs: Vec<CheckedProgram>,
    /// What a run would have there.
    pub capabilities: Capabilities,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckedProgram {
    pub program: String,
    /// The agent that it is, if it is one.
    pub agent: Option<String>,
    /// What needs it, in a few words.
    pub needed_for: String,
    pub found: bool,
    /// The command that installs it there.
    pub install: Option<String>,
}

impl Executors {
    /// An executor that makes a container or a Sprite for each run makes one for this, and removes it again.
    pub fn check(&self, name: &str, agents: Vec<Wanted>) -> Result<Checked> {
        let (name, settings) = find(&self.store, name)?;
        let kind = settings.kind;
        let code_server = if kind.is_remote() {
            settings.code_server.clone().unwrap_or("code-server".into())
        } else {
            self.store.settings().code_server.clone()
        };
        let wanted = |program, agent, needed_for, install| CheckedProgram {
            program,
            agent,
            needed_for,
            found: false,
            install,
        };
        let agents = agents.into_iter().map(|Wanted { name, program, install }| {
            wanted(program, Some(name.clone()), format!("the agent {name}"), install)
        });
        let others = [
            wanted("git".into(), None, "git commands".into(), None),
            wanted(code_server, None, "the embedded VS Code".into(), Some(INSTALL.into())),
        ];
        let mut programs: Vec<_> = agents.chain(others).collect();
        let (probe, problem) = if kind.is_remote() {
            self.visit(
                &name,
                settings,
                &Vec::from_iter(programs.iter().map(|program| program.program.as_str())),
            )?
        } else {
            (None, None)
        };
        programs.retain(|_| probe.is_some() || !kind.is_remote());
        for each in &mut programs {
            let here = || which::which(crate::ide::from_home(&each.program)).is_ok();
            each.found = probe.as_ref().map_or_else(here, |probe| probe.find(&each.program).is_some());
        }
        let remote = probe.map(|probe| System::named(&probe.system));
        let runtime = Runtime { executor: Some(kind), remote, ..Runtime::of(None) };
        let capabilities = Capabilities { embedded_vscode: embedded_vscode(runtime).is_ok() };
        Ok(Checked { name, ok: problem.is_none(), problem, programs, capabilities })
    }

    /// Starts the helper as a run does, so that the two cannot disagree.
    fn try_helper(&self, transport: &Transport, probe: &Probe) -> Result<()> {
        let pipe = self.start_helper(transport, probe, "check")?;
        let answered = pipe.ask::<Greeting>(&Request::Greet).and_then(|_| pipe.ask(&Request::Remove));
        pipe.close();
        answered
    }

    fn visit(
        &self,
        name: &str,
        settings: ExecutorSettings,
        programs: &[&str],
    ) -> Result<(Option<Probe>, Option<Error>)> {
        let transport = Transport {
            name: name.into(),
            settings,
            run_id: format!("{CHECK_PREFIX}{}", random_hex::<4>()?).into(),
            home: self.store.home().into(),
            is_cancelled: Default::default(),
        };
        let _under_way = self.checking.read();
        if let Err(error) = transport.wake(true) {
            return Ok((None, Some(error)));
        }
        let probe = transport.probe(&self.host.program, programs);
        let helper =
            probe.as_ref().map_err(Clone::clone).and_then(|probe| self.try_helper(&transport, probe));
        let removed = if transport.owns_the_machine() { transport.destroy() } else { Ok(()) };
        Ok((probe.ok(), helper.and(removed).err()))
    }
}
