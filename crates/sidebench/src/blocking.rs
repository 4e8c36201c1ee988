//! Keeps work that may block off the async threads.

use sidebench_error::{Error, Result};

/// Runs work that may block away from the async threads. A panic in it is an error for this one caller.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
}
