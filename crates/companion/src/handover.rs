//! Pairing an editor with nothing typed: its credentials wait for five minutes in a file that it claims.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sidebench_error::{IoContext, Result};
use sidebench_store::{NewToken, Pairing, Scope, Source, Time, TokenKind, random_hex};
use sidebench_workspace::replace_file;

use crate::{Companion, CompanionUpdated, Editor};

const LIFETIME: Duration = Duration::from_mins(5);
const FORMAT: u32 = 1;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConnectRequest {
    #[serde(default)]
    pub editor: Editor,
    /// The default is what the editor has now, or else `steer`.
    pub access: Option<Access>,
}

/// What the editor may do on the main API: `read` only, `steer` runs as well, or also `launch` them.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "EditorAccess")]
pub enum Access {
    Read,
    Steer,
    Launch,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "EditorHandover")]
pub struct Connected {
    /// Also the name of its pairing.
    pub editor: Editor,
    /// Nothing is recorded until the policy allows this app.
    pub app_id: String,
    /// Unless the editor has claimed the credentials by then, they are revoked.
    pub expires_at: Time,
}

impl Access {
    fn scopes(self) -> &'static [Scope] {
        match self {
            Self::Read => &[Scope::Read],
            Self::Steer => &[Scope::Read, Scope::Steer],
            Self::Launch => &[Scope::Read, Scope::Steer, Scope::Launch],
        }
    }
}

impl Companion {
    /// No credentials are handed over if the editor does not take the extension.
    pub fn install(&self, request: ConnectRequest, vsix: &[u8]) -> Result<Connected> {
        self.intake_port()?;
        request.editor.install(vsix, self.store.home())?;
        self.connect(request)
    }

    pub fn connect(&self, ConnectRequest { editor, access }: ConnectRequest) -> Result<Connected> {
        let port = self.intake_port()?;
        let _turn = self.pairing_turn.lock();
        let name = editor.command();
        let id = random_hex::<8>()?;
        let earlier = self.store.read(|db| db.pairing(name))?.map(|it| it.scopes).filter(|it| !it.is_empty());
        let scopes = access.map(Access::scopes).or(earlier.as_deref()).unwrap_or(Access::Steer.scopes());
        let expires_at = self.store.now().plus(LIFETIME);
        let client = NewToken {
            id: &id,
            name: editor.name(),
            kind: TokenKind::Person,
            scopes,
            confinement: None,
            run_id: None,
        };
        let (companion_token, client_token) = self.replace_pairing(name, |db| {
            let tokens = (db.add_pairing(name, Source::Editor)?, db.issue_token(&client)?);
            db.begin_handover(name, &id, expires_at).map(|()| tokens)
        })?;
        let content = json!({
            "version": FORMAT,
            "editor": editor,
            "app_id": editor.app_id(),
            "expires_at": expires_at,
            "companion": { "port": port, "token": companion_token },
            "client": { "port": self.surroundings.api_port, "token": client_token, "scopes": scopes },
        });
        let path = self.handover_folder().join(file_name(name));
        if let Err(error) = replace_file(&path, content.to_string().as_bytes()).about("the hand-over file") {
            return self.replace_pairing(name, |_| Ok(())).and(Err(error));
        }
        Ok(Connected { editor, app_id: editor.app_id().into(), expires_at })
    }

    /// Notes the hand-overs that were claimed, revokes those that expired, and says whether any still waits.
    pub fn finish_handovers(&self) -> Result<bool> {
        let _turn = self.pairing_turn.lock();
        let mut any_waits = false;
        for Pairing { name, waiting_until, .. } in self.store.read(|db| db.pairings())? {
            let Some(until) = waiting_until else { continue };
            let now = self.store.now();
            if self.handover_files(&name).is_ok_and(|files| files.is_empty()) {
                self.store.write(|db| {
                    db.finish_handover(&name)?;
                    db.emit_in_place_of_earlier(&CompanionUpdated {})
                })?;
            // A clock that was set back must not stretch the five minutes.
            } else if until <= now || until > now.plus(LIFETIME * 2) {
                self.replace_pairing(&name, |_| Ok(()))?;
            } else {
                any_waits = true;
            }
        }
        Ok(any_waits)
    }

    /// The credentials have been revoked by now, so a file that cannot be removed is harmless.
    #[expect(clippy::disallowed_methods, reason = "the files are in the home")]
    pub(crate) fn discard_handover(&self, name: &str) {
        for file in self.handover_files(name).unwrap_or_default() {
            let _ = fs::remove_file(file);
        }
    }

    fn handover_folder(&self) -> PathBuf {
        self.store.home().join("handover")
    }

    /// An editor claims the file by giving it a longer name, which the file keeps if the editor then refuses it.
    fn handover_files(&self, name: &str) -> io::Result<Vec<PathBuf>> {
        let entries = match fs::read_dir(self.handover_folder()) {
            Err(error) if error.kind() == ErrorKind::NotFound => vec![],
            entries => entries?.collect::<io::Result<_>>()?,
        };
        let own =
            entries.iter().filter(|entry| entry.file_name().to_string_lossy().starts_with(&file_name(name)));
        Ok(own.map(fs::DirEntry::path).collect())
    }
}

fn file_name(pairing: &str) -> String {
    format!("{pairing}.json")
}
