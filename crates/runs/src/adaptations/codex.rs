//! Codex's sandbox needs user namespaces, which a default Docker container does not allow.

/// What Codex writes to its standard error as it starts there.
pub(crate) const NO_SANDBOX: &str = "needs access to create user namespaces";
/// The one mode without the sandbox. Codex asks for nothing in it.
pub(crate) const UNSANDBOXED_MODE: &str = "agent-full-access";
