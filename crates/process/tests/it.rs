//! Running real commands.

use std::process::Command;
use std::time::Duration;

use sidebench_process::{RunError, run};

fn sh(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

const PATIENT: Duration = Duration::from_secs(60);

#[test]
fn input_and_output_larger_than_a_pipe_pass_through() {
    let input = vec![b'x'; 1 << 20];
    let output = run(sh("cat; echo oops >&2; exit 3"), &input, PATIENT).unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(3), &b"oops\n"[..]));
    assert!(output.stdout == input);
}

#[test]
fn a_child_has_no_terminal_to_prompt_on() {
    assert!(!run(sh("echo prompt > /dev/tty"), b"", PATIENT).unwrap().status.success());
}

#[test]
fn a_background_job_that_holds_the_pipes_is_not_waited_for() {
    let output = run(sh("sleep 120 & echo $!"), b"", PATIENT).unwrap();
    let job = String::from_utf8(output.stdout).unwrap();
    assert!(run(sh(&format!("kill {job}")), b"", PATIENT).unwrap().status.success(), "it was still running");
}

#[test]
fn a_timeout_ends_the_whole_group_even_if_it_ignores_sigterm() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = sh("trap '' TERM; sleep 120 & echo $! > job; wait");
    command.current_dir(folder.path());
    assert!(matches!(run(command, b"", Duration::from_secs(1)), Err(RunError::TimedOut(_))));
    let job = std::fs::read_to_string(folder.path().join("job")).unwrap();
    let gone = format!("while ps -o stat= -p {} | grep -qv Z; do sleep 0.01; done", job.trim());
    assert!(run(sh(&gone), b"", PATIENT).is_ok());
}
