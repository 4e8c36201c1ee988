//! Starts a command under the filter, and lets each of its stopped calls continue.
//!
//! One thread takes the calls, and at once passes those that the journal has no use for: until a call is taken, a signal
//! can fail it. Another has the rest wait for the journal.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::io::Errno;
use sidebench_attribution::traced::{Act, Touch};
use sidebench_process::start_in_foreground;

use super::kernel::Listener;
use super::link::Link;
use super::privileged::{Warnings, obstacle_in};
use super::processes::open_for_writing;
use super::threads::{is_git, is_git_clean};
use super::{calls, paths};
use crate::{Order, is_of_the_stash};

/// Ignore rules change, and a file in an ignored folder can come to be recorded.
const IGNORED_FOR: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_millis(200);
/// How long what was missed is kept for a journal that is there but slow, once the command has ended.
const LAST_WAIT: Duration = Duration::from_secs(60);

/// Traces a command. The tracer's process must be a subreaper, and outlive the command and all that it starts: without
/// it their writes fail, and most systems let only an ancestor read their paths.
pub struct Tracer {
    jobs: Sender<Job>,
    reporter: JoinHandle<()>,
}

enum Job {
    /// `touches` has one list for each root.
    Announce {
        call: u64,
        thread: u32,
        touches: Vec<Vec<Touch>>,
    },
    Blind(String),
    /// The call is about to start a program that the warning is about.
    Warn {
        call: u64,
        text: String,
    },
    Finish,
}

/// The folders in which nothing is recorded or kept, as the journal last said.
struct Ignored {
    until: HashMap<String, Instant>,
    news: Receiver<String>,
}

impl Tracer {
    /// Starts the command. If it cannot be traced, the journal is told why and it is started all the same.
    ///
    /// `warn` gets each warning that the journal does.
    pub fn start(
        order: Order,
        command: Command,
        warn: impl Fn(&str) + Send + 'static,
    ) -> io::Result<(Self, Child)> {
        let root = order.root.clone();
        let roots = Vec::from_iter([root.clone()].into_iter().chain(order.original.clone()));
        let mut link = Link::open(order.clone(), false);
        let (to_start, commands) = mpsc::channel();
        let (installed, listener) = mpsc::channel();
        let (started, child) = mpsc::channel();
        let obstacle = obstacle_in(&command);
        // Only this thread is filtered. It stays, since a child may ask to die with the thread that started it.
        thread::spawn(move || {
            let _ = installed.send(obstacle.map_or_else(install, Err));
            for command in commands {
                let _ = started.send(start_in_foreground(command));
            }
        });
        let (jobs, inbox) = mpsc::channel();
        let listener = match listener.recv().map_err(io::Error::other)? {
            Ok(listener) => Arc::new(listener),
            Err(why) => {
                link.report_blindness(why);
                let reporter = thread::spawn(move || report(vec![link], &inbox, |_, _| {}, |_| {}));
                return Ok((Self { jobs, reporter }, start_in_foreground(command)?));
            }
        };
        let inherited = inherited_files(&root);
        if !inherited.is_empty() {
            link.announce(std::process::id(), inherited);
        }
        let mut links = vec![link];
        links.extend(order.original.clone().map(|root| Link::open(Order { root, ..order }, true)));
        let (news, ignored): (Vec<_>, Vec<_>) = roots.iter().map(|_| Ignored::new()).unzip();
        let taker = listener.clone();
        let sender = jobs.clone();
        thread::spawn(move || take_calls(&taker, &roots, &sender, ignored, warn));
        let reporter = thread::spawn(move || {
            report(
                links,
                &inbox,
                |root, folder| drop(news[root].send(folder)),
                |call| listener.let_continue(call),
            );
        });
        let _ = to_start.send(command);
        std::mem::forget(to_start);
        Ok((Self { jobs, reporter }, child.recv().map_err(io::Error::other)??))
    }

    /// Call this once no traced process is left. Returns when the journal has heard all, or cannot.
    pub fn finish(self) {
        let _ = self.jobs.send(Job::Finish);
        let _ = self.reporter.join();
    }
}

/// Why what this process starts could not be traced, if there is a reason.
pub fn obstacle() -> Option<String> {
    thread::spawn(|| install().err()).join().ok().flatten()
}

fn install() -> Result<Listener, String> {
    if std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").is_ok_and(|scope| match scope.trim() {
        "2" => !rustix::process::geteuid().is_root(),
        scope => scope == "3",
    }) {
        return Err("kernel.yama.ptrace_scope lets no process read another's paths".into());
    }
    Listener::install(&calls::filter().map_err(|error| error.to_string())?).map_err(|error| {
        match Errno::from_io_error(&error) {
            Some(Errno::BUSY) => "it was started beneath another tracer, and Linux allows only one".into(),
            Some(Errno::INVAL | Errno::NOSYS) => "tracing needs Linux 5.19 or later, with seccomp".into(),
            _ => format!("the system refused a seccomp filter: {error}"),
        }
    })
}

/// Git's own work in `.git` is of no concern, but anything else that removes a file there may go on to remove all.
pub fn may_remove_repository(thread: u32, touches: &[Touch]) -> bool {
    let [Touch { path, act: Act::Leave | Act::RemoveFolder, .. }] = touches else { return false };
    repository_start(path).is_some() && !path.ends_with(".lock") && (!is_git(thread) || is_git_clean(thread))
}

/// Where the name of the `.git` that a path is in begins.
fn repository_start(path: &str) -> Option<usize> {
    path.match_indices(".git/").map(|(at, _)| at).find(|at| *at == 0 || path[..*at].ends_with('/'))
}

fn inherited_files(root: &Path) -> Vec<Touch> {
    let files = BTreeSet::from_iter(open_for_writing(std::process::id().cast_signed()));
    let inside =
        files.iter().filter(|file| file.is_file()).filter_map(|file| file.strip_prefix(root).ok()?.to_str());
    inside.map(|path| Touch { path: path.into(), act: Act::Inherit, is_folder: false }).collect()
}

fn take_calls(
    listener: &Listener,
    roots: &[PathBuf],
    jobs: &Sender<Job>,
    mut ignored: Vec<Ignored>,
    warn: impl Fn(&str),
) {
    let mut blind_to = 0;
    let mut warnings = Warnings::default();
    loop {
        let Ok(call) = listener.receive() else { continue };
        if let Some(text) = paths::program_of(&call).and_then(|program| warnings.about(&program)) {
            warn(&text);
            if jobs.send(Job::Warn { call: call.id, text }).is_ok() {
                continue;
            }
        }
        let all = match paths::touched_by(&call, roots) {
            Ok(touches) => touches,
            Err(error) => {
                if error.kind() == ErrorKind::PermissionDenied
                    && std::mem::replace(&mut blind_to, call.thread) != call.thread
                {
                    let name =
                        std::fs::read_to_string(format!("/proc/{}/comm", call.thread)).unwrap_or_default();
                    let _ = jobs.send(Job::Blind(format!(
                        "its process {:?} does not let itself be looked at",
                        name.trim()
                    )));
                }
                vec![]
            }
        };
        let mut touches = vec![Vec::new(); roots.len()];
        for (root, touch) in all {
            touches[root].push(touch);
        }
        for (touches, ignored) in touches.iter_mut().zip(&mut ignored) {
            if ignored.covers(touches)
                && !ignored.threatens_repository(call.thread, touches)
                && !is_of_the_stash(touches)
            {
                touches.clear();
            }
        }
        let is_announced = touches.iter().any(|touches| !touches.is_empty())
            && listener.is_waiting(call.id)
            && jobs.send(Job::Announce { call: call.id, thread: call.thread, touches }).is_ok();
        if !is_announced {
            listener.let_continue(call.id);
        }
    }
}

/// `links` has one for each root. `ignore` gets a root's index, and a folder there that need not be reported.
fn report(mut links: Vec<Link>, jobs: &Receiver<Job>, ignore: impl Fn(usize, String), release: impl Fn(u64)) {
    loop {
        match jobs.recv_timeout(if links.iter().any(Link::has_unreported) { RETRY } else { Duration::MAX }) {
            Ok(Job::Announce { call, thread, touches }) => {
                for (root, touches) in
                    touches.into_iter().enumerate().filter(|(_, touches)| !touches.is_empty())
                {
                    for folder in links[root].announce(thread, touches) {
                        ignore(root, folder);
                    }
                }
                release(call);
            }
            Ok(Job::Warn { call, text }) => {
                links[0].warn(text);
                release(call);
            }
            Ok(Job::Blind(why)) => links[0].report_blindness(why),
            Err(RecvTimeoutError::Timeout) => {
                for link in &mut links {
                    link.catch_up();
                }
            }
            Ok(Job::Finish) | Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    let ended = Instant::now();
    for mut link in links {
        while link.has_unreported() && !link.catch_up() && link.is_connected() && ended.elapsed() < LAST_WAIT
        {
            thread::sleep(RETRY);
        }
        link.close();
    }
}

impl Ignored {
    fn new() -> (Sender<String>, Self) {
        let (sender, news) = mpsc::channel();
        (sender, Self { until: HashMap::new(), news })
    }

    /// Whether a call has to be reported although its `.git` is ignored. One in a build's folder need not be.
    fn threatens_repository(&self, thread: u32, touches: &[Touch]) -> bool {
        let outside = touches.first().and_then(|touch| Some(&touch.path[..repository_start(&touch.path)?]));
        outside.is_some_and(|outside| !self.is_in_ignored_folder(outside))
            && may_remove_repository(thread, touches)
    }

    fn is_in_ignored_folder(&self, path: &str) -> bool {
        let now = Instant::now();
        path.match_indices('/').any(|(end, _)| self.until.get(&path[..end]).is_some_and(|until| *until > now))
    }

    fn covers(&mut self, touches: &[Touch]) -> bool {
        let now = Instant::now();
        for folder in self.news.try_iter() {
            self.until.retain(|_, until| *until > now);
            self.until.insert(folder, now + IGNORED_FOR);
        }
        let covers = touches.iter().all(|touch| self.is_in_ignored_folder(&touch.path));
        if !covers && touches.iter().any(|touch| touch.path.ends_with(".gitignore")) {
            self.until.clear();
        }
        covers
    }
}
