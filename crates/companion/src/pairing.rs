//! Giving out and taking back the intake's credentials.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{Db, Source};

use crate::{Companion, CompanionUpdated};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Paired {
    /// For the header `x-companion-token`. It is shown only here.
    pub token: String,
    /// The intake's, on 127.0.0.1.
    pub port: u16,
}

impl Companion {
    /// Makes a pairing. Any earlier credentials of this name stop working.
    pub fn pair(&self, kind: Source, name: &str) -> Result<Paired> {
        let port = self.intake_port()?;
        let _turn = self.pairing_turn.lock();
        let token = self.replace_pairing(name, |db| db.add_pairing(name, kind))?;
        Ok(Paired { token, port })
    }

    pub fn unpair(&self, name: &str) -> Result<()> {
        let _turn = self.pairing_turn.lock();
        if self.store.read(|db| db.pairing(name))?.is_none() {
            let message = format!("nothing is paired as {name:?}");
            return Err(Error::new(Code::NotFound, message, "companion::status lists the names.")
                .for_people("`sidebench companion status` lists the names."));
        }
        self.replace_pairing(name, |_| Ok(()))
    }

    /// Revokes all credentials of a name, in one transaction with `add`.
    pub(crate) fn replace_pairing<T>(&self, name: &str, add: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let added = self.store.write(|db| {
            if let Some(token_id) = db.pairing(name)?.and_then(|pairing| pairing.token_id) {
                (self.surroundings.revoke_token)(db, &token_id)?;
            }
            db.remove_pairing(name)?;
            db.emit_in_place_of_earlier(&CompanionUpdated {})?;
            add(db)
        })?;
        self.rates.lock().remove(name);
        self.discard_handover(name);
        Ok(added)
    }

    pub(crate) fn intake_port(&self) -> Result<u16> {
        self.surroundings.intake_port.ok_or_else(|| {
            Error::new(
                Code::Unavailable,
                self.surroundings.port_note.clone().unwrap_or_default(),
                "Free the port, or start the daemon with another --companion-port.",
            )
        })
    }
}
