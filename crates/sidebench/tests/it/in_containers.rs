//! Containers as people have them: each case against `container_engine.sh`, and in `in_real_docker` against an engine.

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, pick, until};

use crate::bench::Bench;

/// A seccomp filter that fails `process_vm_readv` with EPERM, and allows all else.
fn filter() -> Vec<u8> {
    let number = if cfg!(target_arch = "aarch64") { 270 } else { 310 };
    let program: [(u16, u8, u32); 4] =
        [(0x20, 0, 0), (0x15, 1, number), (0x06, 0, 0x5_0001), (0x06, 0, 0x7fff_0000)];
    let mut bytes = Vec::new();
    for (code, skip_if_false, value) in program {
        bytes.extend([&code.to_ne_bytes()[..], &[0, skip_if_false], &value.to_ne_bytes()].concat());
    }
    bytes
}

pub(crate) fn repository() -> Bench {
    Bench::prepare(
        "git init -q; echo one > f; echo notes > .gitignore; git add -A; git commit -qm first
         git config user.name 'A Tester'; git config user.email tester@example.com; git config credential.helper store",
    )
}

/// The daemon's binary is static, as in a release.
pub(crate) fn static_binary() -> String {
    std::env::var("SIDEBENCH_STATIC_BIN").expect("`cargo xtask test` builds a static binary for this test")
}

fn stand_in() -> Bench {
    let mut bench = repository();
    bench.sh("mkdir ../state");
    bench.write("../state/filter", filter());
    bench.install(
        "docker",
        &format!("state={}/state\n{}", bench.scratch.display(), include_str!("container_engine.sh")),
    );
    bench.start_with_own_path(&[]);
    bench
}

impl Bench {
    pub(crate) fn use_container(&self, image: &str, run_args: &str) {
        let run_args = json!(Vec::from_iter(run_args.split_whitespace()));
        self.configure(&format!(
            "[executors.box]\ntype = 'docker'\nimage = '{image}'\nrun_args = {run_args}"
        ));
    }

    /// Runs a script there to its end, and gives the run.
    #[track_caller]
    pub(crate) fn in_container(&self, script: &str) -> Value {
        self.save_playbook("p", &json!({ "steps": [{ "run": ["sh", "-ec", script] }] }).to_string());
        let run = self.call("runs::launch", json!({ "playbook": "p", "executor": "box" }));
        let ended = self.ended(run["id"].as_str().unwrap());
        assert_eq!(ended["status"], "completed", "{}", ended["reason"]);
        ended
    }

    /// A check and a run agree that it works, the run is traced, and its work is applied.
    #[track_caller]
    pub(crate) fn works_in_container(&self, script: &str) {
        assert_eq!(self.container_problem(), Value::Null);
        let run = self.in_container(&format!("{script}\necho more >> f; sidebench search more > /dev/null"));
        assert_eq!(run["attribution"], "traced", "{run}");
        let request = json!({ "run_id": run["id"] });
        let diff = self.call("journal::diff", request.clone());
        assert_eq!(pick(&diff["files"][0], "path inferred"), json!(["f", false]));
        assert_eq!(each(&self.call("runs::apply", request.clone())["files"], "path"), json!(["f"]));
        assert_eq!(self.call("runs::discard", request)["warnings"], json!([]));
    }

    pub(crate) fn container_problem(&self) -> Value {
        self.call("executors::check", json!({ "name": "box" }))["problem"].take()
    }

    fn containers(&self) -> String {
        self.sh("ls ../state | grep -v filter || true")
    }
}

/// The container has `--rm`, and so goes when the daemon stops it.
pub(crate) fn commits_outlive_the_container(bench: &mut Bench) {
    let run = bench.in_container(
        "test -z \"$(git config credential.helper)\"; echo lost > f; git commit -qam abandoned; git reset -q --hard HEAD^
         echo two > f; git commit -qam work; echo findings > notes",
    );
    bench.stop();
    bench.start();
    let id = run["id"].as_str().unwrap();
    let in_worktree = |script| bench.sh_in(run["work_root"].as_str().unwrap().as_ref(), script);
    assert_eq!(
        in_worktree("git log -1 --format='%s %an %ae'; git status --porcelain"),
        "work A Tester tester@example.com\n"
    );
    assert_eq!(bench.sh("git branch | wc -l; git log --format=%s"), "1\nfirst\n");
    assert!(bench.said(id, "notice").to_string().contains("went with it: notes, which is ignored."));
    let diff = bench.call("journal::diff", json!({ "run_id": id }));
    assert!(diff["files"][0]["patch"].as_str().unwrap().ends_with("-one\n+two\n"), "{diff}");
    bench.call("runs::apply", json!({ "run_id": id }));
    let refusal = bench.refused("409 unapplied_work", "runs::discard", json!({ "run_id": id }));
    assert!(refusal.contains("(work)") && refusal.contains("(abandoned)"), "{refusal}");
}

#[test]
fn a_static_binary_runs_with_no_c_library() {
    let mut bench = stand_in();
    bench.binary = static_binary();
    bench.restart();
    bench.use_container("busybox", "");
    bench.works_in_container("test ! -e /lib");
}

#[test]
fn what_cannot_start_there_is_named_and_leaves_no_container() {
    let bench = stand_in();
    for (image, run_args, cause, cure) in [
        ("busybox", "", "needs a C library", "release package"),
        ("debian", "--tmpfs /root", "mounted noexec", "exec"),
        ("debian", "--device /dev/none", "error gathering device", "engine"),
    ] {
        bench.use_container(image, run_args);
        let problem = bench.container_problem();
        assert!(problem["message"].as_str().unwrap().contains(cause), "{problem}");
        assert!(problem["hint"].as_str().unwrap().contains(cure), "{problem}");
        assert_eq!(bench.containers(), "");
    }
}

#[test]
fn a_user_without_a_home_and_a_read_only_root_work_and_are_traced() {
    let bench = stand_in();
    bench.use_container("debian", "--user 4242:4242");
    bench.works_in_container("touch $HOME/settings; test $(stat -c %a /tmp/sidebench-4242) = 700");
    bench.use_container("debian", "--read-only");
    bench.works_in_container("test ! -w /tmp; mktemp");
}

#[test]
fn commits_have_my_name_and_outlive_the_container() {
    let mut bench = stand_in();
    bench.use_container("debian", "--rm");
    commits_outlive_the_container(&mut bench);
}

#[test]
fn a_pruned_container_is_made_again_with_the_runs_commits() {
    let mut bench = stand_in();
    bench.use_container("debian", "");
    bench.save_playbook("p", "steps:\n  - run: [git, commit, -q, --allow-empty, -m, work]\n  - run: [sh, -c, 'test -e again && git log --format=%s > log']");
    let run = bench.call("runs::launch", json!({ "playbook": "p", "executor": "box" }));
    let id = run["id"].as_str().unwrap();
    bench.ended(id);
    bench.kill();
    bench.sh(&format!("rm -rf ../state/sidebench-*; touch '{}/again'", run["work_root"].as_str().unwrap()));
    bench.start();
    bench.call("runs::resume", json!({ "run_id": id, "prompt": "" }));
    assert_eq!(bench.ended(id)["status"], "completed");
    assert!(bench.said(id, "notice").to_string().contains("Any ignored files"));
    bench.call("runs::apply", json!({ "run_id": id }));
    assert_eq!(bench.text("log"), "work\nfirst\n");
}

#[test]
fn a_start_removes_this_homes_abandoned_containers_by_their_labels() {
    let mut bench = stand_in();
    bench.use_container("debian", "");
    let run = bench.in_container("true");
    bench.kill();
    for (name, home) in [("check-own", bench.home.to_str().unwrap()), ("check-other", "/another/home")] {
        bench.sh(&format!("../bin/docker run -d -i --name sidebench-{name} --label 'sidebench.home={home}' --label sidebench.run={name}"));
    }
    bench.start();
    until("the clean-up", || (!bench.containers().contains("check-own")).then_some(()));
    assert!(
        bench.containers().contains("check-other")
            && bench.containers().contains(run["id"].as_str().unwrap())
    );
}
