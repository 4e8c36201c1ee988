//! Schedules, in this process and with a clock that the tests set. Their runs are real.

use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use serde_json::{Value, json};
use sidebench_runs::Runs;
use sidebench_store::{AttentionKind, Clock, Store, Token};
use sidebench_testkit::{Calls, Scratch, each, pick, until};

use crate::bench::Bench;
use crate::in_process::InProcess;

pub(crate) fn instant(time: &str) -> SystemTime {
    SystemTime::UNIX_EPOCH + time.parse::<jiff::Timestamp>().unwrap().as_duration().unsigned_abs()
}

struct Clocked {
    // Before the bench, so that it stops while its folders are there.
    daemon: Option<InProcess>,
    bench: Bench,
    now: Arc<Mutex<SystemTime>>,
    id: String,
}

impl Clocked {
    /// A schedule that is made at `time`, and whose playbook runs `script`.
    fn new(time: &str, script: &str, mut request: Value) -> Self {
        let bench = Bench::prepare("mkdir ../home/.sidebench/playbooks");
        bench.write(
            "../home/.sidebench/playbooks/p.yaml",
            json!({ "steps": [{ "run": ["sh", "-c", script] }] }).to_string(),
        );
        let mut this =
            Self { bench, now: Arc::new(Mutex::new(SystemTime::now())), daemon: None, id: String::new() };
        this.restart_at(time);
        (request["name"], request["launch"]) = (json!("s"), json!({ "playbook": "p" }));
        let InProcess { runs, workspaces, store } = this.daemon.as_ref().unwrap();
        let workspace = workspaces.open(this.bench.root.to_str().unwrap()).unwrap();
        store.write(|db| db.grant_trust(workspace.root())).unwrap();
        this.id = runs.create_schedule(&workspace, serde_json::from_value(request).unwrap()).unwrap().row.id;
        this
    }

    fn set(&self, time: &str) {
        *self.now.lock() = instant(time);
    }

    fn restart_at(&mut self, time: &str) {
        self.daemon = None;
        self.set(time);
        let now = self.now.clone();
        self.daemon = Some(InProcess::start(&self.bench, Clock::new(move || *now.lock())));
        self.runs().fire_due().unwrap();
    }

    fn runs(&self) -> &Arc<Runs> {
        &self.daemon.as_ref().unwrap().runs
    }

    fn store(&self) -> &Store {
        &self.daemon.as_ref().unwrap().store
    }

    fn token(&self) -> Token {
        self.daemon.as_ref().unwrap().token()
    }

    /// The clock jumps to `time`, as after a sleep.
    fn wake_at(&self, time: &str) {
        self.set(time);
        self.runs().fire_due().unwrap();
    }

    /// Looks every half minute, as the daemon does, and lets each run end.
    fn live_until(&self, time: &str) {
        while *self.now.lock() < instant(time) {
            *self.now.lock() += std::time::Duration::from_secs(30);
            self.runs().fire_due().unwrap();
            self.settle();
        }
    }

    fn settle(&self) {
        until("the runs to end", || self.store().read(|db| db.live_runs()).unwrap().is_empty().then_some(()));
    }

    fn update(&self, mut request: Value, enabled: Option<bool>) {
        request["schedule_id"] = json!(self.id);
        let request =
            sidebench_runs::schedules::UpdateSchedule { enabled, ..serde_json::from_value(request).unwrap() };
        self.runs().update_schedule(&self.token(), request).unwrap();
    }

    /// Oldest first, each as the day and time at which it was due, and the reason if it started no run.
    fn history(&self) -> Vec<String> {
        let firings = self.store().read(|db| db.firings(&self.id, 100)).unwrap();
        let describe = |firing: &sidebench_store::Firing| {
            let why = firing.reason.as_ref().map(|reason| format!(" {}", reason.code)).unwrap_or_default();
            format!("{}{why}", &json!(firing.due_at).as_str().unwrap()[8..16])
        };
        firings.iter().rev().map(describe).collect()
    }

    fn concerns(&self) -> usize {
        self.runs().review_schedules().unwrap();
        self.store()
            .read(|db| db.attention_items(None))
            .unwrap()
            .iter()
            .filter(|item| item.cause.kind == AttentionKind::ScheduleFailing)
            .count()
    }
}

fn in_new_york(cron: &str) -> Value {
    json!({ "trigger": { "cron": cron, "timezone": "America/New_York" } })
}

#[test]
fn a_repeated_hour_fires_once_unless_the_pace_is_faster_and_a_skipped_one_when_it_is_over() {
    for (cron, from, to, expected) in [
        ("30 1 * * *", "2026-11-01T04:00Z", "2026-11-02T07:00Z", &["01T05:30", "02T06:30"][..]),
        ("30 2 * * *", "2026-03-08T05:00Z", "2026-03-09T07:00Z", &["08T07:00", "09T06:30"]),
        (
            "*/30 * * * *",
            "2026-11-01T04:45Z",
            "2026-11-01T07:10Z",
            &["01T05:00", "01T05:30", "01T06:00", "01T06:30", "01T07:00"],
        ),
        ("0 * * * *", "2026-11-01T04:45Z", "2026-11-01T07:10Z", &["01T05:00", "01T07:00"]),
        ("*/30 * * * *", "2026-03-08T06:15Z", "2026-03-08T07:40Z", &["08T06:30", "08T07:00", "08T07:30"]),
    ] {
        let clocked = Clocked::new(from, "echo >> ../count", in_new_york(cron));
        clocked.live_until(to);
        assert_eq!(
            (clocked.history(), clocked.bench.text("../count").len()),
            (expected.iter().map(|it| (*it).into()).collect(), expected.len())
        );
    }
}

#[test]
fn a_restart_or_a_clock_set_back_fires_nothing_twice() {
    let mut clocked = Clocked::new(
        "2030-01-01T08:59Z",
        "true",
        json!({ "trigger": { "cron": "0 * * * *", "timezone": "UTC" }, "missed": "run_once" }),
    );
    clocked.live_until("2030-01-01T09:00Z");
    clocked.restart_at("2030-01-01T09:00Z");
    clocked.wake_at("2030-01-01T07:50Z");
    for enabled in [false, true] {
        clocked.update(json!({}), Some(enabled));
    }
    clocked.restart_at("2030-01-01T07:55Z");
    clocked.live_until("2030-01-01T10:01Z");
    assert_eq!(clocked.history(), ["01T09:00", "01T10:00"]);
}

#[test]
fn a_crash_between_a_launch_and_its_record_starts_no_second_run() {
    let mut clocked = Clocked::new(
        "2030-01-01T08:00Z",
        "echo >> ../count",
        json!({ "trigger": { "every_s": 3600 }, "missed": "run_once" }),
    );
    let before = clocked.store().read(|db| db.schedules()).unwrap().remove(0);
    clocked.live_until("2030-01-01T09:00Z");
    clocked.store().write(|db| db.delete_schedule(&before).and_then(|()| db.save_schedule(&before))).unwrap();
    clocked.restart_at("2030-01-01T09:05Z");
    clocked.settle();
    assert_eq!((clocked.history(), clocked.bench.text("../count").len()), (vec!["01T09:00".into()], 1));
}

#[test]
fn times_missed_in_a_sleep_or_while_down_are_skipped_or_made_up_once() {
    for (missed, expected) in [
        ("skip", ["01T09:00 missed", "01T13:00", "01T14:00 missed", "01T17:00 missed", "01T19:00"]),
        ("run_once", ["01T09:00", "01T13:00", "01T14:00", "01T17:00 missed", "01T19:00"]),
    ] {
        let mut clocked = Clocked::new(
            "2030-01-01T08:00Z",
            "true",
            json!({ "trigger": { "every_s": 3600 }, "missed": missed }),
        );
        clocked.wake_at("2030-01-01T12:30Z");
        clocked.live_until("2030-01-01T13:01Z");
        clocked.restart_at("2030-01-01T16:00:05Z");
        clocked.settle();
        clocked.wake_at("2030-01-01T19:00:10Z");
        assert_eq!(clocked.history(), expected);
    }
}

#[test]
fn overlap_and_the_cap_hold_runs_back() {
    let mut clocked = Clocked::new(
        "2030-01-01T08:00Z",
        "sleep 600",
        json!({ "trigger": { "every_s": 60 }, "max_runs": 2 }),
    );
    for minute in ["01", "02"] {
        clocked.wake_at(&format!("2030-01-01T08:{minute}Z"));
    }
    clocked.update(json!({ "overlap": "allow" }), None);
    for minute in ["03", "04"] {
        clocked.wake_at(&format!("2030-01-01T08:{minute}Z"));
    }
    clocked.restart_at("2030-01-01T08:30Z");
    clocked.update(json!({ "max_runs": 0 }), None);
    clocked.wake_at("2030-01-01T08:31Z");
    assert_eq!(clocked.history(), ["01T08:01", "01T08:02 overlap", "01T08:03", "01T08:31"]);
}

#[test]
fn three_failures_in_a_row_raise_one_item_until_a_run_succeeds() {
    let clocked = Clocked::new("2030-01-01T08:00Z", "test -e good", json!({ "trigger": { "every_s": 60 } }));
    clocked.live_until("2030-01-01T08:02Z");
    assert_eq!(clocked.concerns(), 0);
    let items = || clocked.store().read(|db| db.attention_items(None)).unwrap().len();
    assert_eq!(items(), 1, "the newest failed run stands for both");
    let root = clocked.bench.root.to_str().unwrap();
    clocked.store().write(|db| db.revoke_trust(root)).unwrap();
    clocked.live_until("2030-01-01T08:04Z");
    assert_eq!((clocked.concerns(), clocked.history()[3].as_str()), (1, "01T08:04 untrusted"));
    clocked.store().write(|db| db.grant_trust(root)).unwrap();
    clocked.bench.write("good", "");
    clocked.live_until("2030-01-01T08:05Z");
    assert_eq!((clocked.concerns(), items()), (0, 0));
}

#[test]
fn the_daemon_fires_a_one_off_by_itself_and_any_schedule_by_hand() {
    let bench = Bench::new("");
    bench.save_playbook("p", "steps: [{ run: [touch, fired] }]");
    let at = jiff::Timestamp::now() + std::time::Duration::from_secs(3);
    let created = bench.call(
        "schedules::create",
        json!({ "name": "s", "trigger": { "at": at }, "launch": { "playbook": "p" } }),
    );
    let named = json!({ "schedule_id": created["id"] });
    until("it to fire", || {
        Some(bench.call("schedules::get", named.clone())).filter(|it| it["last"]["run_status"] == "completed")
    });
    bench.call("schedules::disable", named.clone());
    assert_eq!(bench.call("schedules::trigger", named.clone())["schedule_id"], created["id"]);
    assert_eq!(
        pick(&bench.call("schedules::get", named.clone()), "fired next_fire_at enabled"),
        json!([1, null, false])
    );
    assert_eq!(
        each(&bench.call("schedules::history", named.clone())["firings"], "due_at"),
        json!([null, created["next_fire_at"]])
    );
    bench.person(&["read", "launch"], Some(&bench.second_workspace())).refused(
        "404 not_found",
        "schedules::delete",
        named.clone(),
    );
    bench.call("schedules::delete", named);
    assert_eq!(bench.call("schedules::list", json!({}))["schedules"], json!([]));
}

#[test]
fn a_schedule_that_could_never_work_is_refused() {
    let bench = Bench::new("");
    let hourly = json!({ "every_s": 3600 });
    let launch = json!({ "agent": "claude", "prompt": "x" });
    for (trigger, launch, says) in [
        (json!({}), &launch, "not clear"),
        (json!({ "every_s": 0 }), &launch, "not clear"),
        (json!({ "every_s": 5, "cron": "* * * * *" }), &launch, "not clear"),
        (json!({ "cron": "61 * * * *" }), &launch, "cron:"),
        (json!({ "cron": "0 0 30 2 *" }), &launch, "no time"),
        (json!({ "cron": "0 0 * * *", "timezone": "Mars/Olympus" }), &launch, "Mars/Olympus"),
        (json!({ "at": "2001-01-01T00:00:00Z" }), &launch, "no time"),
        (hourly.clone(), &json!({ "agent": "claude" }), "prompt is empty"),
        (hourly.clone(), &json!({ "agent": "claude", "prompt": "x", "env": {} }), "no env"),
        (hourly.clone(), &json!({ "playbook": "review-my-changes", "args": { "bass": "x" } }), "bass"),
    ] {
        let message = bench.refused(
            "400 invalid_request",
            "schedules::create",
            json!({ "name": "s", "trigger": trigger, "launch": launch }),
        );
        assert!(message.contains(says), "{message}");
    }
    let untrusted =
        bench.call("schedules::create", json!({ "name": "s", "trigger": hourly, "launch": launch }));
    assert_eq!(untrusted["problem"]["code"], "untrusted");
}

#[test]
fn a_request_that_is_sent_twice_makes_one_schedule_and_one_run() {
    let bench = Bench::new("");
    bench.save_playbook("p", "steps: [{ run: [sleep, '600'] }]");
    let request = json!({ "name": "s", "trigger": { "every_s": 3600 }, "launch": { "playbook": "p" }, "idempotency_key": "k" });
    let ids = [(); 2].map(|()| bench.call("schedules::create", request.clone())["id"].take());
    assert_eq!(
        (&ids[0], each(&bench.call("schedules::list", json!({}))["schedules"], "id")),
        (&ids[1], json!([ids[0]]))
    );
    bench.call("trust::grant", json!({ "root": bench.root }));
    bench.call("schedules::trigger", json!({ "schedule_id": ids[0] }));
    bench.refused("409 run_active", "schedules::trigger", json!({ "schedule_id": ids[0] }));
}
