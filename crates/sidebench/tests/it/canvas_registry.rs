//! The registry's limits, in this process and with a clock that the tests set. The children are real.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use sidebench_canvas::{Canvases, Host};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{Clock, Token};
use sidebench_testkit::{each, pick, until};
use sidebench_workspace::Workspace;

use crate::bench::{BINARY, Bench};
use crate::in_process::InProcess;
use crate::provider::{Extension, Provider, during};

struct Rig {
    canvases: Canvases,
    workspace: Arc<Workspace>,
    token: Token,
    seconds: Arc<AtomicU64>,
    has_hung_up: AtomicBool,
    _daemon: InProcess,
}

/// Runs `test` with the extension `x`, which has not been started.
fn with_rig(test: impl FnOnce(&Rig, &Extension, &Bench)) {
    let bench = Bench::prepare("");
    let seconds = Arc::new(AtomicU64::new(0));
    let start = SystemTime::now();
    let passed = seconds.clone();
    let daemon =
        InProcess::start(&bench, Clock::new(move || start + Duration::from_secs(passed.load(SeqCst))));
    let host = Host {
        program: BINARY.into(),
        user_home: bench.scratch.join("home"),
        sdk: || Err(Error::internal("these extensions use no SDK")),
        is_own_port: Box::new(|_| false),
    };
    let rig = Rig {
        canvases: Canvases::new(daemon.store.clone(), daemon.workspaces.clone(), host).unwrap(),
        workspace: daemon.workspaces.open(bench.root.to_str().unwrap()).unwrap(),
        token: daemon.token(),
        seconds,
        has_hung_up: false.into(),
        _daemon: daemon,
    };
    test(&rig, &bench.home_extension("x"), &bench);
    rig.canvases.shut_down();
}

impl Rig {
    fn pass(&self, seconds: u64) {
        self.seconds.fetch_add(seconds, SeqCst);
        self.canvases.tidy().unwrap();
    }

    fn try_open(&self) -> Result<String> {
        let request = serde_json::from_value(json!({ "extension_id": "x", "input": { "n": 1 } })).unwrap();
        let opened =
            self.canvases.open(&self.token, &self.workspace, request, &|| self.has_hung_up.load(SeqCst));
        opened.map(|opened| opened.instance.instance_id)
    }

    fn open_first(&self, extension: &Extension) -> (String, Provider) {
        let start = || Some(extension.ready()).inspect(|provider| drop(provider.answer(json!({})))).unwrap();
        during(|| self.try_open().unwrap(), start)
    }

    fn open_another(&self, provider: &Provider) -> String {
        during(|| self.try_open().unwrap(), || provider.answer(json!({}))).0
    }

    fn invoke(&self, instance: &str) -> Result<Value> {
        let request = serde_json::from_value(json!({ "instance_id": instance, "action": "go" })).unwrap();
        self.canvases.invoke(&self.token, request, &|| false).map(|invoked| invoked.result)
    }

    fn list(&self) -> Value {
        json!(self.canvases.list(&self.token, &self.workspace).unwrap())
    }

    fn instances(&self) -> Value {
        each(&self.list()["instances"], "instance_id")
    }

    fn is_running(&self) -> bool {
        self.list()["extensions"][0]["running"] == true
    }

    fn log(&self) -> String {
        json!(self.canvases.logs(&self.workspace, "x").unwrap()).to_string()
    }

    /// Lets the request that is next go unanswered for this long, and gives it.
    fn ignore(&self, provider: &Provider, seconds: u64) -> Value {
        Some(provider.request()).inspect(|_| self.pass(seconds)).unwrap()
    }
}

#[test]
fn concurrent_opens_share_one_child_and_the_ninth_is_refused() {
    with_rig(|rig, extension, _| {
        let (outcomes, asked) = during(
            || {
                thread::scope(|scope| {
                    [(); 9].map(|()| scope.spawn(|| rig.try_open())).map(|it| it.join().unwrap())
                })
            },
            || {
                let provider = extension.ready();
                let asked = [(); 8].map(|()| provider.answer(json!({}))["params"]["instanceId"].clone());
                (asked, provider)
            },
        );
        let (opened, refused): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(Result::is_ok);
        assert_eq!((extension.starts().len(), refused.len()), (1, 1));
        assert_eq!(refused[0].clone().unwrap_err().code, Code::LimitReached);
        assert!(
            opened.iter().flatten().all(|id| asked.0.contains(&json!(id))),
            "ids are made before the call"
        );

        during(
            || rig.canvases.close(&rig.token, opened[0].as_ref().unwrap()),
            || asked.1.answer(Value::Null),
        );
        rig.open_another(&asked.1);
    });
}

#[test]
fn a_child_has_30_seconds_to_get_ready() {
    with_rig(|rig, extension, bench| {
        let wait = |seconds| {
            let provider = extension.started();
            until("the child to be known", || rig.is_running().then_some(()));
            rig.pass(seconds);
            provider
        };
        let (refused, late) = during(|| rig.try_open().unwrap_err(), || wait(30));
        assert_eq!(
            (refused.code, &*refused.message),
            (Code::InternalError, "the extension x did not send ready within 30 s")
        );
        until("the child to end", || (!bench.has_process(&late.pid)).then_some(()));

        let in_time = || {
            let provider = wait(29);
            provider.declare(json!([{ "id": "c" }]));
            provider.answer(Value::Null);
            provider
        };
        during(|| rig.try_open().unwrap(), in_time);
    });
}

#[test]
fn each_call_has_its_own_time_limit() {
    with_rig(|rig, extension, _| {
        let (instance, provider) = rig.open_first(extension);
        let just_in_time =
            |seconds| provider.send("response", json!({ "id": rig.ignore(&provider, seconds)["id"] }));
        let second = during(|| rig.try_open().unwrap(), || just_in_time(119)).0;
        during(|| rig.invoke(&instance).unwrap(), || just_in_time(29));
        assert_eq!(during(|| rig.canvases.close(&rig.token, &second), || just_in_time(4)).0.warning, None);

        let (late, _) = during(|| rig.invoke(&instance).unwrap_err(), || rig.ignore(&provider, 30));
        assert_eq!(late.message, "the extension x did not answer canvas.action.invoke within 30 s");
        let (closed, _) = during(|| rig.canvases.close(&rig.token, &instance), || rig.ignore(&provider, 5));
        assert!(
            closed.closed && closed.warning.unwrap().ends_with("canvas.close within 5 s") && rig.is_running()
        );
        assert!(!rig.canvases.close(&rig.token, &instance).closed);
    });
}

#[test]
fn an_open_that_fails_times_out_or_is_cancelled_is_followed_by_a_close() {
    with_rig(|rig, extension, _| {
        let (first, provider) = rig.open_first(extension);
        let closed_meanwhile = || {
            let request = provider.request();
            assert!(rig.canvases.close(&rig.token, request["params"]["instanceId"].as_str().unwrap()).closed);
            request
        };
        let hung_up = || Some(provider.request()).inspect(|_| rig.has_hung_up.store(true, SeqCst)).unwrap();
        let ways: [(&dyn Fn() -> Value, Code); 5] = [
            (&|| provider.fail("no_board"), Code::Extensions("no_board".into())),
            (&|| provider.answer(json!({ "url": "http://other.example/" })), Code::InternalError),
            (&|| rig.ignore(&provider, 120), Code::InternalError),
            (&closed_meanwhile, Code::Stale),
            (&hung_up, Code::Stale),
        ];
        for (way, code) in ways {
            let (refused, (open, close)) =
                during(|| rig.try_open().unwrap_err(), || (way(), provider.answer(Value::Null)));
            assert_eq!(refused.code, code);
            assert_eq!(
                pick(&close, "method params/instanceId"),
                json!(["canvas.close", open["params"]["instanceId"]])
            );
            assert_eq!(rig.instances(), json!([first]));
        }
    });
}

#[test]
fn if_that_close_goes_unanswered_the_child_ends_only_without_another_instance() {
    with_rig(|rig, extension, bench| {
        let (first, provider) = rig.open_first(extension);
        let abandon =
            || during(|| rig.try_open().unwrap_err(), || (provider.fail("no"), rig.ignore(&provider, 5)));
        abandon();
        assert!(rig.is_running() && rig.log().contains("may have leaked"));

        during(|| rig.canvases.close(&rig.token, &first), || provider.answer(Value::Null));
        abandon();
        assert!(!rig.is_running());
        until("the child to end", || (!bench.has_process(&provider.pid)).then_some(()));
    });
}

#[test]
fn a_child_that_dies_takes_its_instances_along_and_the_next_open_starts_another() {
    with_rig(|rig, extension, _| {
        let (instance, provider) = rig.open_first(extension);
        let (crashed, ()) =
            during(|| rig.invoke(&instance).unwrap_err(), || drop((provider.request(), provider)));
        assert_eq!(crashed.message, "the extension x exited with status 3:\nit broke");
        assert_eq!(
            (rig.instances(), rig.invoke(&instance).unwrap_err().code),
            (json!([]), Code::UnknownTarget)
        );
        assert_eq!(rig.list()["extensions"][0]["problem"]["message"], crashed.message);
        let _second = rig.open_first(extension);
        assert_eq!(rig.list()["extensions"][0]["problem"], Value::Null);
    });
}

#[test]
fn an_untouched_instance_is_closed_after_30_minutes_and_its_child_a_minute_later() {
    with_rig(|rig, extension, bench| {
        let (unused, provider) = rig.open_first(extension);
        let [seen, invoked] = [(); 2].map(|()| rig.open_another(&provider));
        rig.pass(30 * 60 - 1);
        assert_eq!(rig.instances(), json!([unused, seen, invoked]));
        rig.canvases.touch(&rig.token, &seen).unwrap();
        during(|| rig.invoke(&invoked).unwrap(), || provider.answer(Value::Null));
        rig.pass(1);
        assert_eq!(rig.instances(), json!([seen, invoked]));
        assert_eq!(
            pick(&provider.answer(Value::Null), "method params/instanceId"),
            json!(["canvas.close", unused])
        );

        rig.pass(30 * 60);
        rig.pass(59);
        assert_eq!((rig.instances(), rig.is_running()), (json!([]), true));
        rig.pass(1);
        assert!(!rig.is_running());
        until("the child to end", || (!bench.has_process(&provider.pid)).then_some(()));
        until("the daemon to be idle again", || (!rig.canvases.tidy().unwrap()).then_some(()));
    });
}

#[test]
fn a_waiting_prompt_outlasts_its_instance_and_a_reload() {
    with_rig(|rig, extension, bench| {
        let (_, provider) = rig.open_first(extension);
        let waiting = || rig.workspace.store().read(|db| db.attention_items(None)).unwrap().len();
        provider.send("send", json!({ "prompt": "Later." }));
        until("its item", || (waiting() == 1).then_some(()));
        for seconds in [30 * 60, 60] {
            rig.pass(seconds);
        }
        assert_eq!((rig.instances(), rig.is_running(), waiting()), (json!([]), true, 1));
        let (_, _new) = during(|| rig.canvases.reload(&rig.workspace, "x").unwrap(), || extension.ready());
        assert_eq!((bench.has_process(&provider.pid), waiting()), (false, 1));
    });
}

#[test]
fn a_reload_keeps_the_old_child_unless_the_new_one_gets_ready() {
    with_rig(|rig, extension, bench| {
        let (instance, old) = rig.open_first(extension);
        let reload = || rig.canvases.reload(&rig.workspace, "x");
        let (broken, ()) = during(|| reload().unwrap_err(), || drop(extension.started()));
        assert!(
            broken.message.contains("before it was ready") && broken.hint.contains("stays"),
            "{broken:?}"
        );
        let crash_on_opening = || extension.ready().answer(json!({ "url": "ftp://nowhere/" }));
        assert!(during(|| reload().unwrap_err(), crash_on_opening).0.hint.contains("stays"));
        assert_eq!(during(|| rig.invoke(&instance).unwrap(), || old.answer(json!("old"))).0, "old");

        let (_, (reopened, new)) = during(
            || reload().unwrap(),
            || {
                Some(extension.ready())
                    .map(|new| (new.answer(json!({ "url": "http://localhost:2/" })), new))
                    .unwrap()
            },
        );
        assert_eq!(
            pick(&reopened, "method params/instanceId params/input"),
            json!(["canvas.open", instance, { "n": 1 }])
        );
        assert_eq!(rig.list()["instances"][0]["url"], "http://localhost:2/");
        assert!(!bench.has_process(&old.pid));
        assert_eq!(during(|| rig.invoke(&instance).unwrap(), || new.answer(json!("new"))).0, "new");
    });
}
