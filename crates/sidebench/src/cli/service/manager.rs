//! One home's service, in systemd or launchd.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use service_manager::{
    LaunchdServiceManager, RestartPolicy, ServiceInstallCtx, ServiceLabel, ServiceManager, ServiceStartCtx,
    ServiceStatus, ServiceStatusCtx, ServiceStopCtx, ServiceUninstallCtx, SystemdServiceManager,
};
use sidebench_store::Version;

use super::unit::systemd_unit;
use crate::daemon::Home;

const USES_LAUNCHD: bool = cfg!(target_os = "macos");
const ARGUMENTS: [&str; 2] = ["serve", "--log"];

pub(crate) struct Service {
    home: PathBuf,
    label: ServiceLabel,
    manager: Box<dyn ServiceManager>,
}

/// What the service was installed with. It is noted in the home, so that no other command has to ask the system.
#[derive(Serialize, Deserialize)]
pub(crate) struct Setup {
    pub(crate) program: String,
    pub(crate) path: String,
}

impl Setup {
    pub(crate) fn is_this_program(&self) -> bool {
        let own = env::current_exe().and_then(fs::canonicalize).ok();
        own.is_some() && fs::canonicalize(&self.program).ok() == own
    }
}

impl Service {
    pub(crate) fn of(home: &Home) -> Self {
        let real = |path: PathBuf| path.canonicalize().unwrap_or(path);
        let home = real(home.path().into());
        let mut application = "sidebench".to_owned();
        if env::home_dir().is_none_or(|user_home| real(user_home.join(".sidebench")) != home) {
            application += &format!("-{:.8}", Version::of(home.as_os_str().as_encoded_bytes()).to_string());
        }
        let manager: Box<dyn ServiceManager> = if USES_LAUNCHD {
            Box::new(LaunchdServiceManager::user())
        } else {
            Box::new(SystemdServiceManager::user())
        };
        Self { home, label: ServiceLabel { qualifier: None, organization: None, application }, manager }
    }

    pub(super) fn name(&self) -> &str {
        &self.label.application
    }

    pub(crate) fn describe(&self) -> String {
        format!("the {} {}", if USES_LAUNCHD { "launchd agent" } else { "systemd user unit" }, self.name())
    }

    /// `None` if it is not installed.
    pub(crate) fn setup(&self) -> Option<Setup> {
        serde_json::from_slice(&fs::read(self.setup_file()).ok()?).ok()
    }

    fn setup_file(&self) -> PathBuf {
        self.home.join("service.json")
    }

    pub(super) fn install(&self, setup: &Setup) -> Result<()> {
        ensure!(
            self.manager.available()?,
            "this system has no systemd; have its own init run `sidebench serve`"
        );
        let environment = vec![
            ("PATH".into(), setup.path.clone()),
            ("SIDEBENCH_HOME".into(), self.home.to_string_lossy().into_owned()),
        ];
        let installed = self.manager.install(ServiceInstallCtx {
            label: self.label.clone(),
            program: setup.program.clone().into(),
            args: ARGUMENTS.map(Into::into).into(),
            // The library's own unit quotes nothing.
            contents: (!USES_LAUNCHD).then(|| systemd_unit(&setup.program, &ARGUMENTS, &environment)),
            username: None,
            working_directory: Some("/".into()),
            environment: Some(environment),
            autostart: true,
            // So `sidebench stop` stops it.
            restart_policy: RestartPolicy::OnFailure {
                delay_secs: None,
                max_retries: None,
                reset_after_secs: None,
            },
        });
        installed.with_context(|| format!("{} could not be installed", self.describe()))?;
        Ok(sidebench_workspace::replace_file(&self.setup_file(), &serde_json::to_vec_pretty(setup)?)?)
    }

    #[expect(clippy::disallowed_methods, reason = "the file is in the home")]
    pub(super) fn remove(&self) -> Result<()> {
        // One that keeps failing would otherwise go on being started.
        let _ = self.manager.stop(ServiceStopCtx { label: self.label.clone() });
        let removed = self.manager.uninstall(ServiceUninstallCtx { label: self.label.clone() });
        if !matches!(self.status(), Some(ServiceStatus::NotInstalled)) {
            removed.with_context(|| format!("{} could not be removed", self.describe()))?;
        }
        Ok(fs::remove_file(self.setup_file())?)
    }

    pub(super) fn start(&self) -> Result<()> {
        let started = self.manager.start(ServiceStartCtx { label: self.label.clone() });
        started.with_context(|| format!("{} could not be started", self.describe()))
    }

    /// Says whether it was started.
    pub(crate) fn start_if_it_runs_this_program(&self) -> bool {
        self.setup().is_some_and(|setup| setup.is_this_program()) && self.start().is_ok()
    }

    pub(super) fn is_running(&self) -> bool {
        self.status() == Some(ServiceStatus::Running)
    }

    fn status(&self) -> Option<ServiceStatus> {
        self.manager.status(ServiceStatusCtx { label: self.label.clone() }).ok()
    }
}
