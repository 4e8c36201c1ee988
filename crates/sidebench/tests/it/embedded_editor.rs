//! Who may start the embedded editor, and who gets through to it. A stand-in for code-server repeats what it is sent.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::net::UnixListener;
use std::thread;

use serde_json::{Value, json};
use sidebench_testkit::{Calls, PATIENCE, Scratch, pick};

use crate::bench::Bench;

const WEBSOCKET: &str = "Connection: Upgrade\r\nUpgrade: websocket\r\n";

impl Bench {
    /// Starts the daemon with a `code-server` that notes its process id and its credential in the scratch folder.
    pub(crate) fn start_with_stand_in_editor(&mut self) {
        let scratch = self.scratch.display().to_string();
        self.install(
            "code-server",
            &format!(
                "while [ \"$1\" != --socket ]; do [ \"$1\" = --install-extension ] && exit; shift; done
                echo $$ > {scratch}/editor.pid; echo \"$SIDEBENCH_EMBEDDED\" > {scratch}/credential
                ln -s {scratch}/editor.sock \"$2\"; exec sleep 600"
            ),
        );
        let listener = UnixListener::bind(self.scratch.join("editor.sock")).unwrap();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                thread::spawn(move || repeat(&stream, &stream));
            }
        });
        self.start_with_own_path(&[&format!("SIDEBENCH_VSIX={scratch}/bin/code-server")]);
    }

    pub(crate) fn editor_credential(&self) -> Value {
        serde_json::from_slice(&std::fs::read(self.scratch.join("credential")).unwrap()).unwrap()
    }
}

fn head(from: &mut impl BufRead) -> String {
    from.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).map(|line| line + "\n").collect()
}

fn repeat(from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut from = BufReader::new(from);
    let head = head(&mut from);
    if head.contains("upgrade: websocket") {
        write!(to, "HTTP/1.1 101 Switching Protocols\r\n{WEBSOCKET}\r\n")?;
        return io::copy(&mut from, &mut to).map(drop);
    }
    write!(to, "HTTP/1.1 200 OK\r\nSet-Cookie: own=1\r\nContent-Length: {}\r\n\r\n{head}\n", head.len() + 1)
}

/// A browser that has followed a link of `ide::open`.
pub(crate) struct Visitor {
    host: String,
    link: String,
    /// As a line of a request.
    cookie: String,
}

impl Visitor {
    pub(crate) fn of(opened: &Value) -> Self {
        let url = opened["url"].as_str().unwrap().strip_prefix("http://").unwrap();
        let (host, link) = url.split_at(url.find('/').unwrap());
        let mut this = Self { host: host.into(), link: link.into(), cookie: String::new() };
        let (answer, _) = this.send(link, "");
        let cookie = answer.lines().find_map(|line| line.strip_prefix("set-cookie: ")).unwrap();
        assert!(
            cookie.ends_with("HttpOnly; SameSite=Strict") && !answer.contains("sidebench-key"),
            "{answer}"
        );
        this.cookie = format!("Cookie: other=1; {}\r\n", cookie.split(';').next().unwrap());
        this
    }

    fn send(&self, target: &str, headers: &str) -> (String, BufReader<TcpStream>) {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let host =
            if headers.contains("\nHost:") { String::new() } else { format!("Host: {}\r\n", self.host) };
        write!(stream, "GET {target} HTTP/1.1\r\n{host}{headers}\r\n").unwrap();
        let mut stream = BufReader::new(stream);
        (head(&mut stream), stream)
    }

    fn status(&self, target: &str, headers: &str) -> u16 {
        self.send(target, headers).0[9..12].parse().unwrap()
    }

    fn own_origin(&self) -> String {
        format!("Origin: http://{}\r\n", self.host)
    }

    /// What comes back when `text` is sent over an upgraded connection.
    pub(crate) fn echo(&self, text: &str) -> String {
        let (answer, mut stream) =
            self.send("/", &format!("{}{}{WEBSOCKET}", self.cookie, self.own_origin()));
        assert!(answer.starts_with("HTTP/1.1 101"), "{answer}");
        writeln!(stream.get_mut(), "{text}").unwrap();
        stream.lines().next().unwrap().unwrap()
    }
}

fn with_editor() -> Bench {
    let mut bench = Bench::prepare("echo one > f");
    bench.start_with_stand_in_editor();
    bench
}

fn embedded(mut request: Value) -> Value {
    request["editor_id"] = "internal_vscode".into();
    request
}

#[test]
fn a_runs_status_and_every_way_of_opening_the_editor_agree() {
    let bench = with_editor();
    bench.install("ssh", "echo 'sidebench-probe:system=MINGW64_NT-10.0'; echo 'sidebench-probe:dir=/c/x'");
    bench.configure("[executors.windows]\ntype = 'ssh'\nhost = 'box'");
    let local = bench.run_on("local", "true");
    let worktree = bench.run_on("worktree", "true");
    let discarded = bench.run_on("worktree", "true");
    bench.call("runs::discard", discarded.run(json!({})));
    let on_windows = bench.launch("agent0", json!({ "executor": "windows" }));
    bench.ended(&on_windows);
    bench.call("ide::set-default", embedded(json!({})));

    let attached = bench.attach("outside").id;
    for (run_id, can) in [
        (&local.id, true),
        (&worktree.id, true),
        (&discarded.id, false),
        (&on_windows, false),
        (&attached, false),
    ] {
        let run = bench.details(run_id);
        let about = json!({ "run_id": run_id });
        let listed = bench.call("ide::list", about.clone());
        assert_eq!(run["capabilities"], json!({ "embedded_vscode": can }));
        assert_eq!(
            (&listed["editors"][0]["enabled"], listed["default"] == "internal_vscode"),
            (&json!(can), can)
        );
        let by_root =
            run["work_root"].as_str().filter(|_| *run_id != discarded.id).map(|it| json!({ "root": it }));
        for request in [about].into_iter().chain(by_root).map(embedded) {
            if can {
                assert_eq!(Visitor::of(&bench.call("ide::open", request)).echo("in"), "in");
            } else {
                let message = bench.refused("409 editor_unavailable", "ide::open", request);
                assert!(message.ends_with(listed["editors"][0]["reason"].as_str().unwrap()), "{message}");
            }
        }
    }
}

#[test]
fn a_link_leads_to_its_line_under_the_host_that_the_browser_used() {
    let bench = with_editor();
    let visitor = Visitor::of(&bench.call("ide::open", embedded(json!({}))));
    let opened = bench.call("ide::open", embedded(json!({ "path": "a #b", "line": 7 })));
    let link = opened["url"].as_str().unwrap().split_once(&visitor.host).unwrap().1;
    let (answer, _) = visitor.send(link, "Accept: */*\r\nHost: localhost:9000\r\n");
    let query = answer.lines().find_map(|line| line.strip_prefix("location: /?")).unwrap();
    let values: Vec<_> = form_urlencoded::parse(query.as_bytes()).map(|(_, value)| value).collect();
    let file = format!("vscode-remote://localhost:9000{}/a%20%23b:7", bench.root.display());
    let payload = json!([["gotoLineMode", "true"], ["openFile", file]]);
    assert_eq!(values, [bench.root.to_str().unwrap(), &payload.to_string()]);
}

#[test]
fn only_its_own_origin_with_its_own_credential_gets_through() {
    let bench = with_editor();
    let visitor = Visitor::of(&bench.call("ide::open", embedded(json!({}))));
    let cookie = &visitor.cookie;
    let own = visitor.own_origin();
    assert_ne!(format!("http://{}", visitor.host), bench.url);
    assert_eq!(visitor.status(&visitor.link, ""), 401, "a link works once");
    for (headers, plain, websocket) in [
        (format!("{cookie}{own}"), 200, 101),
        (cookie.clone(), 200, 403),
        (own.clone(), 401, 401),
        (format!("{}{own}", cookie.replace("\r", "0\r")), 401, 401),
        (format!("Authorization: Bearer {}\r\n{own}", bench.token), 401, 401),
        (format!("{cookie}Origin: {}\r\n", bench.url), 403, 403),
        (format!("{cookie}Origin: http://other.example\r\n"), 403, 403),
        (format!("{cookie}Origin: null\r\n"), 403, 403),
        (format!("{cookie}Host: other.example\r\nOrigin: http://other.example\r\n"), 403, 403),
        (format!("{cookie}Sec-Fetch-Site: same-site\r\nSec-Fetch-Mode: no-cors\r\n"), 403, 403),
    ] {
        let statuses =
            [visitor.status("/x", &headers), visitor.status("/x", &format!("{headers}{WEBSOCKET}"))];
        assert_eq!(statuses, [plain, websocket], "{headers}");
    }
}

#[test]
fn no_credential_or_forwarding_header_is_passed_on() {
    let bench = with_editor();
    let visitor = Visitor::of(&bench.call("ide::open", embedded(json!({}))));
    let more = "Authorization: Bearer x\r\nForwarded: host=a\r\nX-Forwarded-Host: a\r\nAccept: text/html\r\n";
    let (answer, mut body) = visitor.send("/x?y", &format!("{}{more}", visitor.cookie));
    assert!(answer.starts_with("HTTP/1.1 200"), "{answer}");
    let mut got: Vec<String> = head(&mut body).lines().map(Into::into).collect();
    got.sort();
    assert_eq!(got, ["GET /x?y HTTP/1.1", "accept: text/html", &format!("host: {}", visitor.host)]);
    assert!(
        answer.contains(&format!("frame-ancestors 'self' {}", bench.url)) && !answer.contains("set-cookie")
    );
}

#[test]
fn its_token_only_reads_one_workspace_and_ends_with_it() {
    let bench = with_editor();
    let agent = bench.run_on("worktree", "echo two > f");
    bench.call("ide::open", embedded(agent.run(json!({}))));
    let credential = bench.editor_credential();
    assert_eq!(pick(&credential, "root folder"), json!([agent.root, agent.root]));
    let extension = bench.caller(&credential["token"], &json!("editor"));
    assert_eq!(extension.read("f")["content"], "two\n");
    extension.refused("403 forbidden", "editor::save", json!({ "path": "f", "content": "" }));
    extension.refused("403 forbidden", "editor::read", json!({ "root": bench.root, "path": "f" }));
    extension.refused("403 forbidden", "definitions::get", json!({ "kind": "agent", "name": "agent0" }));

    bench.refused("409 unapplied_work", "runs::discard", agent.run(json!({})));
    assert!(bench.is_alive("../editor.pid"));
    assert_eq!(bench.call("ide::stop", agent.run(json!({})))["stopped"], true);
    assert!(!bench.is_alive("../editor.pid"));
    extension.refused("401 unauthenticated", "editor::read", json!({ "path": "f" }));
}

#[test]
fn a_missing_or_failing_code_server_is_explained() {
    let bench = with_editor();
    bench.install("broken", "echo 'no space left' >&2; exit 1");
    for (program, says) in [("absent-server", "code-server.dev/install.sh"), ("broken", "no space left")] {
        bench.configure(&format!("code_server = '{program}'"));
        let (status, answer) = bench.raw("ide::open", &embedded(json!({})));
        assert!(status == 409 && answer["error"].to_string().contains(says), "{answer}");
    }
    assert_eq!(bench.call("tokens::list", json!({}))["tokens"].as_array().unwrap().len(), 1);
}
