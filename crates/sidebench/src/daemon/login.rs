//! The one-time codes with which the page gets its token.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{NewToken, Scope, Store, Time, TokenKind, WorkspaceId, random_hex};

/// Long enough to set up a port forward first.
const LIFETIME: Duration = Duration::from_mins(10);

#[derive(Default)]
pub(crate) struct LoginCodes(Mutex<HashMap<String, (Time, Option<WorkspaceId>)>>);

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct LoginCode {
    pub(crate) code: String,
    expires_at: Time,
}

impl LoginCodes {
    pub(crate) fn create(&self, store: &Store, confinement: Option<WorkspaceId>) -> Result<LoginCode> {
        let code = random_hex::<16>()?;
        let now = store.now();
        let expires_at = now.plus(LIFETIME);
        let mut codes = self.0.lock();
        codes.retain(|_, (expiry, _)| *expiry > now);
        codes.insert(code.clone(), (expires_at, confinement));
        Ok(LoginCode { code, expires_at })
    }

    /// Trades a code for a token. A browser that already `holds` an equal token keeps it, so that tokens do not pile
    /// up.
    pub(crate) fn redeem(&self, store: &Store, code: &str, holds: Option<&str>) -> Result<String> {
        let (_, confinement) =
            self.0.lock().remove(code).filter(|(expiry, _)| *expiry > store.now()).ok_or_else(|| {
                Error::new(
                    Code::Unauthenticated,
                    "this link was already used, or has expired",
                    "Run sidebench open for a new one.",
                )
            })?;
        if let Some(secret) = holds
            && let Some(held) = store.read(|db| db.token_by_secret(secret))?
            && (held.confinement, held.scopes.as_slice()) == (confinement, &Scope::ALL)
        {
            return Ok(secret.into());
        }
        let id = random_hex::<8>()?;
        let token = NewToken {
            id: &id,
            name: "page",
            kind: TokenKind::Person,
            scopes: &Scope::ALL,
            confinement,
            run_id: None,
        };
        store.write(|db| db.issue_token(&token))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::time::SystemTime;

    use sidebench_store::Clock;

    use super::*;

    #[test]
    fn a_code_works_once_and_expires() {
        let home = tempfile::tempdir().unwrap();
        let now = Arc::new(Mutex::new(SystemTime::now()));
        let clock = now.clone();
        let store = Store::open(home.path(), Clock::new(move || *clock.lock())).unwrap();
        let codes = LoginCodes::default();
        let [first, second, late] = [(); 3].map(|()| codes.create(&store, None).unwrap().code);

        let token = codes.redeem(&store, &first, None).unwrap();
        assert_eq!(codes.redeem(&store, &first, None).unwrap_err().code, Code::Unauthenticated);
        assert_eq!(codes.redeem(&store, &second, Some(&token)).unwrap(), token);
        *now.lock() += LIFETIME;
        assert_eq!(codes.redeem(&store, &late, None).unwrap_err().code, Code::Unauthenticated);
    }
}
