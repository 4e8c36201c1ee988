//! A policy that has been checked and compiled, for testing observations against.

use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};
use sidebench_store::{Source, Subject};
use sidebench_workspace::is_about_secrets;

use crate::location::Location;
use crate::policy::{Action, Mode, Policy};
use crate::wire::{BROWSER_APP, is_app_id};

const MAX_ENTRIES: usize = 1000;
const MAX_PATTERN_BYTES: usize = 1024;
const PROTECTED_APPS: &[&str] = &[
    "com.1password.1password",
    "com.bitwarden.desktop",
    "com.apple.keychainaccess",
    "com.dashlane.Dashlane",
    "com.lastpass.LastPass",
];

pub(crate) struct Rules {
    apps: Vec<String>,
    /// `None` allows all.
    roots: Option<Vec<Location>>,
    origins: Option<Vec<Location>>,
    denied: GlobSet,
    protected: GlobSet,
}

impl Rules {
    pub(crate) fn new(policy: &Policy, user_home: &Path) -> Result<Self> {
        let Policy { apps, workspaces, origins, rules } = policy;
        if apps.len().max(workspaces.roots.len()).max(origins.origins.len()).max(rules.len()) > MAX_ENTRIES {
            let message = format!("a list in the policy has over {MAX_ENTRIES} entries");
            return Err(Error::invalid(message, "A folder covers its subfolders, and a glob many names."));
        }
        if let Some(id) = apps.iter().find(|id| !is_app_id(id)) {
            return Err(Error::invalid(
                format!("apps: {id:?} is not an app's id"),
                "An id is 3 to 128 letters, digits, . and -, such as com.microsoft.VSCode.",
            ));
        }
        let mut roots = Vec::new();
        for root in &workspaces.roots {
            roots.push(Location::of_path(root).ok_or_else(|| {
                Error::invalid(
                    format!("workspaces.roots: {root:?} is not an absolute path"),
                    "Give its full path.",
                )
            })?);
            roots.extend(Location::really_at(root).ok().flatten());
        }
        let listed = origins.origins.iter().map(|origin| {
            Location::of_origin(origin).ok_or_else(|| {
                Error::invalid(
                    format!("origins.origins: {origin:?} is not an origin"),
                    "Write it like https://example.org: in lower case, with no path and no default port.",
                )
            })
        });
        let globs = |action| {
            let patterns =
                rules.iter().filter(|rule| rule.action == action).map(|rule| rule.pattern.as_str());
            glob_set(patterns, user_home)
        };
        Ok(Self {
            apps: apps.clone(),
            roots: (workspaces.mode == Mode::Selected).then_some(roots),
            origins: (origins.mode == Mode::Selected).then_some(listed.collect::<Result<_>>()?),
            denied: globs(Action::Deny)?,
            protected: globs(Action::Protect)?,
        })
    }

    pub(crate) fn allows_app(&self, id: &str) -> bool {
        self.apps.iter().any(|allowed| allowed.eq_ignore_ascii_case(id))
    }

    /// Why the observation must be dropped, if it must. `subject` has its real root. `sent` and `real` locate its file
    /// or page, or else its root.
    pub(crate) fn objection_to(
        &self,
        subject: &Subject,
        sent: &Location,
        real: &Location,
    ) -> Result<(), Cause> {
        let is = |id: &str| subject.app_id.eq_ignore_ascii_case(id);
        // An editor must not come in on the consent that was given to the browser.
        if PROTECTED_APPS.iter().any(|id| is(id)) || subject.source == Source::Editor && is(BROWSER_APP) {
            return Err(Cause::Protected);
        }
        if !self.allows_app(&subject.app_id) {
            return Err(Cause::AppNotAllowed);
        }
        let (root, own) = Location::root_of(subject).zip(Location::of(subject)).ok_or(Cause::Unresolvable)?;
        let (consented, refusal) = match subject.source {
            Source::Editor => (&self.roots, Cause::WorkspaceNotAllowed),
            Source::Browser => (&self.origins, Cause::OriginNotAllowed),
        };
        if consented.as_ref().is_some_and(|roots| !root.is_within_any(roots) || !real.is_within_any(roots)) {
            return Err(refusal);
        }
        let mut places = vec![sent, real, &own];
        places.dedup();
        for name in places.into_iter().flat_map(Location::spellings) {
            // Unlike the journal, which must not lose edits, the companion also drops source code in a secret folder.
            let folder =
                name.rsplit_once('/').filter(|_| subject.path.is_some()).map_or(&*name, |(folder, _)| folder);
            let is_secret =
                is_about_secrets(&format!("{folder}/")) || subject.path.is_some() && is_about_secrets(&name);
            if is_secret || self.protected.is_match(&name) {
                Err(Cause::Protected)
            } else if self.denied.is_match(&name) {
                Err(Cause::Denied)
            } else {
                Ok(())
            }?;
        }
        Ok(())
    }
}

pub(crate) fn glob_set<'a>(patterns: impl Iterator<Item = &'a str>, user_home: &Path) -> Result<GlobSet> {
    let hint = "Write a glob such as *.sql, drafts or ~/work/client/**.";
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        if pattern.trim().is_empty() || pattern.len() > MAX_PATTERN_BYTES {
            return Err(Error::invalid(
                format!("rules: a pattern must have 1 to {MAX_PATTERN_BYTES} bytes"),
                hint,
            ));
        }
        // Such a pattern would be listed as a rule, and never match.
        let mut segments = pattern.trim().trim_start_matches("./").split(['/', '\\']);
        if Location::of_path(pattern.trim()).is_none()
            && segments.any(|segment| matches!(segment, "." | ".."))
        {
            return Err(Error::invalid(
                format!("rules: {pattern:?} has . or .. in it"),
                "Give the folder's full path.",
            ));
        }
        for glob in globs_for(pattern.trim(), user_home) {
            let glob = GlobBuilder::new(&glob).case_insensitive(true).literal_separator(true).build();
            set.add(
                glob.map_err(|error| Error::invalid(format!("rules: {pattern:?}: {}", error.kind()), hint))?,
            );
        }
    }
    set.build().map_err(|error| Error::invalid(format!("rules: {error}"), hint))
}

/// The globs that match all that a pattern means: each place that it names, and what is beneath it.
fn globs_for(pattern: &str, user_home: &Path) -> Vec<String> {
    let pattern = match pattern.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        Some(rest) => format!("{}{rest}", user_home.display()),
        None => pattern.into(),
    };
    let pattern = match Location::of_path(&pattern) {
        Some(absolute) => absolute.slashed(),
        None => format!("**/{}", pattern.trim_start_matches("./").replace('\\', "/")),
    };
    // A folder may have brackets in its very name, and may be reached through a symlink.
    let (folder, wild) = pattern.split_at(match pattern.find(['*', '?']) {
        Some(wildcard) => pattern[..wildcard].rfind('/').unwrap_or(0),
        None => pattern.len(),
    });
    let real = Location::really_at(folder).ok().flatten().map(|real| real.slashed());
    let literal = [folder].into_iter().chain(real.as_deref()).map(|folder| globset::escape(folder) + wild);
    let places: Vec<String> = literal.chain([pattern.clone()]).collect();
    (places.iter().map(|place| place.trim_end_matches('/').trim_end_matches("/**")))
        .flat_map(|place| [place.into(), format!("{place}/**")])
        .collect()
}

/// Why an observation was not stored. Later releases may add causes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "DropCause")]
pub enum Cause {
    AppNotAllowed,
    WorkspaceNotAllowed,
    OriginNotAllowed,
    Denied,
    Protected,
    Unresolvable,
    PolicyUnreadable,
    Duplicate,
    Future,
    TooOld,
    Deleted,
}
