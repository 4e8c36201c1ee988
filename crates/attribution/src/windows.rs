//! Every time limit that affects who is credited.
//!
//! A window only bounds which changes a report can be about, or how long to wait for better evidence. When one runs
//! out, the evidence that is already there still counts.

use std::time::Duration;

/// How long after its write a tool call or command may first be reported. Codex reports a quick one only when it is over.
pub const LATE_REPORT: Duration = Duration::from_secs(2);
/// The same for a command and a file that its text does not name.
pub const LATE_REPORT_OF_UNNAMED_FILE: Duration = Duration::from_millis(250);
/// How long after a tool's end its hook may report that. The hook gives the tool's duration, and so its start.
pub const LATE_TOOL_HOOK: Duration = Duration::from_millis(500);
/// How long after a save an editor's hook may report it. A save that changed nothing must not take an older change.
pub const LATE_SAVE_HOOK: Duration = Duration::from_secs(10);

/// How long a traced call is held back while another run's call on the same file is unfinished.
pub const WAIT_FOR_OTHER_RUN: Duration = Duration::from_millis(100);
/// How long recording waits to see a traced call end, and how often a call that has caused no notice is checked on.
pub const WAIT_FOR_CALL: Duration = Duration::from_millis(500);
/// How long to wait for a writer to close a file. Until it has, its write can pass for a traced one.
pub const WAIT_FOR_CLOSE: Duration = Duration::from_millis(50);
/// For how long after an untraced write to a file its traced writes are recorded only after [`WAIT_FOR_CLOSE`].
pub const SHARED_FILE: Duration = Duration::from_secs(10);
