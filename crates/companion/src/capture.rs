//! Whether anything is recorded at all, and by which of the user's daemons.
#![expect(clippy::disallowed_methods, reason = "the lock is in no workspace")]

use std::fs::{DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use sidebench_error::{Error, Result};
use sidebench_store::CaptureState;

use crate::companion::Recorder;
use crate::counts::Reason;
use crate::{Companion, CompanionUpdated};

impl Companion {
    /// Once this returns, nothing more is stored unless the state is `on`.
    pub fn set_capture(&self, state: CaptureState) -> Result<()> {
        let mut recorder = self.recorder.lock();
        let saved = self.store.write(|db| {
            db.set_capture(state)?;
            db.emit_in_place_of_earlier(&CompanionUpdated {})
        });
        match saved {
            Err(error) if state == CaptureState::On => return Err(error),
            _ => recorder.unsaved_stop = saved.is_err().then_some(state),
        }
        self.obstacle(&mut recorder, Some(state));
        saved.map_err(|error| Error {
            message: format!("{error}; recording has stopped, but only until the daemon restarts"),
            ..error
        })
    }

    /// Why nothing can be recorded, if so. Unless capture is off, it also tries for the lock, which another daemon may
    /// have released.
    pub(crate) fn obstacle(&self, recorder: &mut Recorder, state: Option<CaptureState>) -> Option<Reason> {
        let state = recorder.unsaved_stop.or(state).unwrap_or_default();
        if state == CaptureState::Off {
            recorder.capture_lock = None;
            return Some(Reason::CaptureDisabled);
        }
        if recorder.capture_lock.is_none() {
            // The lock is in the user's home, because each daemon has a Sidebench home of its own.
            let path = self.surroundings.user_home.join(".sidebench/capture.lock");
            match take_lock(&path) {
                Ok(None) => return Some(Reason::CaptureNotOwned),
                Ok(lock) => (recorder.capture_lock, recorder.failure) = (lock, None),
                Err(error) => {
                    recorder.failure = Some(format!("{} cannot be locked: {error}", path.display()))
                }
            }
        }
        if state == CaptureState::Paused {
            return Some(Reason::CapturePaused);
        }
        let is_ready = recorder.capture_lock.is_some()
            && self.surroundings.intake_port.is_some()
            && !recorder.is_stopping;
        (!is_ready || recorder.log().is_err()).then_some(Reason::CollectorNotRunning)
    }
}

/// Gives `None` if another daemon holds the lock. The system releases it when the daemon ends, however it ends.
fn take_lock(path: &Path) -> io::Result<Option<File>> {
    path.parent().map_or(Ok(()), |folder| DirBuilder::new().recursive(true).mode(0o700).create(folder))?;
    let file = File::options().create(true).append(true).open(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
