//! A real sshd on a loopback port, with throwaway keys, behind a line that a test can cut or freeze.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::{fs, thread};

use parking_lot::Mutex;
use serde_json::json;
use sidebench_testkit::Scratch;

use crate::bench::Bench;

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Line {
    #[default]
    Up,
    /// Connections are closed, new ones too.
    Cut,
    /// Connections stay open, and nothing arrives.
    Frozen,
}

#[derive(Clone, Default)]
pub(crate) struct Sshd {
    line: Arc<Mutex<Line>>,
    connections: Arc<Mutex<Vec<(TcpStream, UnixStream)>>>,
    /// The table of an executor `box` that reaches it. More keys can follow.
    pub(crate) executor: String,
}

impl Bench {
    /// The words that run a command where the workspace and the daemon's home are empty, so that a mix-up of
    /// paths cannot pass. Its own home is `far home's` in the scratch folder.
    pub(crate) fn elsewhere(&self) -> Vec<String> {
        let far_home = self.scratch.join("far home's");
        fs::create_dir_all(&far_home).unwrap();
        let [root, home, far_home] =
            [&self.root, &self.scratch.join("home"), &far_home].map(|it| it.display().to_string());
        let hidden = ["--tmpfs", &root, "--tmpfs", &home, "--tmpfs", "/run", "--dir", "/run/sshd"];
        let environment = ["env", "-i", "PATH=/usr/bin:/bin", &format!("HOME={far_home}")];
        let words =
            [&["bwrap", "--dev-bind", "/", "/", "--chdir", &far_home][..], &hidden, &environment].concat();
        words.into_iter().map(Into::into).collect()
    }
}

impl Sshd {
    pub(crate) fn start(bench: &Bench) -> Self {
        let scratch = bench.scratch.display();
        bench.sh_in(
            &bench.scratch,
            "for key in host_key user_key; do ssh-keygen -q -t ed25519 -N '' -f $key; done",
        );
        let config = format!(
            "HostKey {scratch}/host_key\nAuthorizedKeysFile {scratch}/user_key.pub\nStrictModes no\nUsePAM no
            PasswordAuthentication no\nPermitUserRC no\nSetEnv \"HOME={scratch}/far home's\"\n"
        );
        fs::write(bench.scratch.join("sshd_config"), config).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let args = format!(
            "-F /dev/null -p {} -i {scratch}/user_key -o IdentitiesOnly=yes -o KexAlgorithms=curve25519-sha256 \
            -o UserKnownHostsFile={scratch}/known_hosts -o StrictHostKeyChecking=accept-new -o LogLevel=ERROR",
            listener.local_addr().unwrap().port()
        );
        let args = json!(Vec::from_iter(args.split(' ')));
        let executor = format!("[executors.box]\ntype = 'ssh'\nhost = '127.0.0.1'\nssh_args = {args}\n");
        let this = Self { executor, ..Self::default() };

        // One sshd for each connection, as inetd starts it, so that none outlives the test.
        let mut words = bench.elsewhere();
        words.extend(["/usr/sbin/sshd", "-i", "-e", "-f", &format!("{scratch}/sshd_config")].map(Into::into));
        let sshd = this.clone();
        thread::spawn(move || {
            let is_up = |_: &TcpStream| *sshd.line.lock() == Line::Up;
            for client in listener.incoming().flatten().filter(is_up) {
                sshd.serve(client, &words);
            }
        });
        this
    }

    fn serve(&self, client: TcpStream, words: &[String]) {
        let (server, its_end) = UnixStream::pair().unwrap();
        let its_end = || OwnedFd::from(its_end.try_clone().unwrap());
        let mut command = Command::new(&words[0]);
        let mut sshd = command
            .args(&words[1..])
            .stdin(its_end())
            .stdout(its_end())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        thread::spawn(move || sshd.wait());
        client.set_nodelay(true).unwrap();
        let ends = || (client.try_clone().unwrap(), server.try_clone().unwrap());
        self.connections.lock().push(ends());
        let line = self.line.clone();
        let (from, to) = ends();
        thread::spawn(move || relay(&from, &to, &line).then(|| to.shutdown(Shutdown::Write)));
        let line = self.line.clone();
        let (to, from) = ends();
        thread::spawn(move || relay(&from, &to, &line).then(|| to.shutdown(Shutdown::Write)));
    }

    /// Any change but a freeze closes the connections that there are.
    pub(crate) fn set(&self, line: Line) {
        *self.line.lock() = line;
        if line != Line::Frozen {
            for (client, server) in self.connections.lock().drain(..) {
                let _ = (client.shutdown(Shutdown::Both), server.shutdown(Shutdown::Both));
            }
        }
    }
}

/// Says whether the other end is to hear that this one has closed.
fn relay(mut from: impl Read, mut to: impl Write, line: &Mutex<Line>) -> bool {
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        if *line.lock() == Line::Up && to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    *line.lock() != Line::Frozen
}
