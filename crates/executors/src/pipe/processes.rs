//! A program's input, output and exit status on one stream.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::duplex::Duplex;
use super::wire::{receive, send};
use crate::program::Started;

/// The exit status that `ssh` gives for a lost connection.
const CONNECTION_LOST: i32 = 255;
const READING_GRACE: Duration = Duration::from_secs(2);

/// After `Stdout` or `Stderr`, that many bytes of output follow.
#[derive(Serialize, Deserialize)]
enum Report {
    Stdout(u64),
    Stderr(u64),
    Exited(i32),
}

/// Serves a program on the helper's side. Returns once the program is gone. Ending the stream ends the program.
pub(crate) fn serve(
    stream: &UnixStream,
    Started { mut stdin, stdout, stderr, wait, .. }: Started,
) -> io::Result<()> {
    let mut input = stream.try_clone()?;
    thread::spawn(move || io::copy(&mut input, &mut stdin));
    let output = std::sync::Arc::new(Mutex::new(stream.try_clone()?));
    let forward = |mut pipe: Box<dyn Read + Send>, report: fn(u64) -> Report| {
        let output = output.clone();
        thread::spawn(move || {
            let mut buffer = vec![0; 32 << 10];
            while let Ok(count @ 1..) = pipe.read(&mut buffer) {
                let mut output = output.lock();
                // The pipe is drained even when nobody listens, so that the program can end in good order.
                let _ =
                    send(&*output, &report(count as u64)).and_then(|()| output.write_all(&buffer[..count]));
            }
        })
    };
    let readers = [forward(stdout, Report::Stdout), forward(stderr, Report::Stderr)];
    let status = wait(&|| readers.iter().all(thread::JoinHandle::is_finished));
    let sent = send(&*output.lock(), &Report::Exited(status));
    stream.shutdown(std::net::Shutdown::Both).and(sent)
}

/// Follows a program on the daemon's side.
pub(crate) fn follow(stream: UnixStream) -> io::Result<Started> {
    let (stdout, mut to_stdout) = io::pipe()?;
    let (stderr, mut to_stderr) = io::pipe()?;
    let stdin = Lifeline(stream.try_clone()?);
    let reader = thread::spawn(move || {
        loop {
            let (length, pipe) = match receive(&stream) {
                Ok(Report::Stdout(length)) => (length, &mut to_stdout),
                Ok(Report::Stderr(length)) => (length, &mut to_stderr),
                Ok(Report::Exited(status)) => return status,
                Err(_) => return CONNECTION_LOST,
            };
            let mut bytes = Vec::new();
            let _ = (&stream)
                .take(length.min(1 << 20))
                .read_to_end(&mut bytes)
                .and_then(|_| pipe.write_all(&bytes));
        }
    });
    let wait = move |is_all_read: &dyn Fn() -> bool| {
        let status = reader.join().unwrap_or(CONNECTION_LOST);
        let exited = Instant::now();
        while !is_all_read() && exited.elapsed() < READING_GRACE {
            thread::sleep(Duration::from_millis(1));
        }
        status
    };
    Ok(Started {
        stdin: Box::new(stdin),
        stdout: Box::new(stdout),
        stderr: Box::new(stderr),
        pid: None,
        wait: Box::new(wait),
    })
}

struct Lifeline(UnixStream);

impl Write for Lifeline {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Lifeline {
    fn drop(&mut self) {
        self.0.end_output();
    }
}
