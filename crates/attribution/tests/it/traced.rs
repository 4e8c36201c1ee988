//! Announced calls, notices and checks on one file, and the credit that its next change gets.

use std::time::{Duration, Instant};

use sidebench_attribution::traced::{
    Act, CallState, Notice, Progress, Thread, Touch, TracedWriter, TracedWrites,
};
use sidebench_types::Time;

use self::Event::{Call, Check, CheckOpen, Heard, Lost, OvertakenCheck, Wait};
use crate::{credit_for, run, summary};

#[derive(Debug, Clone, Copy)]
enum Event {
    Call(&'static str, Act),
    Heard(Notice),
    /// The checks that are due find the threads so, and the file closed.
    Check(Progress),
    /// They find the file open.
    CheckOpen,
    /// They found the threads asleep, just before the last notices came.
    OvertakenCheck,
    Wait(u64),
    Lost,
}

struct Timeline {
    writes: TracedWrites<&'static str>,
    now: Instant,
}

impl Timeline {
    fn of(events: &[Event]) -> Self {
        let mut timeline = Self { writes: TracedWrites::default(), now: Instant::now() };
        for event in events {
            timeline.play(*event);
            timeline.now += Duration::from_millis(1);
        }
        timeline
    }

    fn play(&mut self, event: Event) {
        match event {
            Call(name, act) => {
                let writer = TracedWriter { author: run(name), since: Time(0), tracer: 1, is_git: false };
                let touch = Touch { path: "f".into(), act, is_folder: false };
                self.writes.add_call(&writer, Thread::default(), &[touch], |_| false, self.now);
            }
            Heard(notice) => {
                self.writes.add_notice("f", notice, self.now);
            }
            Check(progress) => self.check(CallState { progress, is_open: false }),
            CheckOpen => self.check(CallState { progress: Progress::Slept, is_open: true }),
            OvertakenCheck => {
                let state = CallState { progress: Progress::Slept, is_open: false };
                self.writes.apply_check("f", self.now - Duration::from_millis(5), |_, _| Some(state), None);
            }
            Wait(millis) => self.now += Duration::from_millis(millis),
            Lost => self.writes.lose_notices(self.now),
        }
    }

    fn check(&mut self, state: CallState) {
        for check in self.writes.due_checks(self.now) {
            self.writes.apply_check(
                &check.path,
                self.now,
                |_, _| Some(state),
                Some(("checkpoint", self.now)),
            );
        }
        self.writes.forget_recorded(self.now - Duration::from_secs(1), |_| false);
    }

    fn credit(&mut self) -> String {
        let traced = self.writes.take_evidence("f", true, self.now);
        summary(&credit_for(&traced.map(|traced| traced.evidence).unwrap_or_default()))
    }
}

const OPEN: Event = Call("a", Act::Open);
const WRITTEN: Event = Heard(Notice::Written);
const CLOSED: Event = Heard(Notice::Closed);
const PAST: Event = Check(Progress::Past);
const SLEPT: Event = Check(Progress::Slept);
const IN_CALL: Event = Check(Progress::InCall);
const TRACED: &str = "a, Exact, Traced";
const SHARED: &str = "a or outside, Inferred, Traced";
const OUTSIDE: &str = "outside, Exact, None";

#[test]
#[rustfmt::skip]
fn each_timeline_gives_its_credit() {
    let rename = Call("a", Act::Arrive);
    let arrived = Heard(Notice::Arrived);
    let timelines: &[(&[Event], &str)] = &[
        (&[WRITTEN, CLOSED],                                                  OUTSIDE),
        (&[OPEN, WRITTEN, CLOSED, PAST],                                      TRACED),
        (&[rename, arrived, SLEPT],                                           TRACED),
        (&[OPEN, WRITTEN, CLOSED, Heard(Notice::Attributes), PAST],           TRACED),
        (&[OPEN, Wait(600), CheckOpen, Wait(60_000), WRITTEN, CLOSED, SLEPT], TRACED),

        // However long a call takes, it stays its run's.
        (&[OPEN, Wait(600), IN_CALL, Wait(9000), IN_CALL, WRITTEN, CLOSED, PAST], TRACED),
        (&[OPEN, Wait(600), SLEPT, Wait(9000), SLEPT, WRITTEN, CLOSED, PAST],     TRACED),
        (&[OPEN, Wait(600), SLEPT, WRITTEN, CLOSED, OvertakenCheck, PAST],        TRACED),
        (&[rename, Wait(600), IN_CALL, arrived, SLEPT],                           TRACED),
        // A thread that only sleeps may have had a slow call, or a failed one.
        (&[rename, Wait(600), SLEPT, arrived, SLEPT],                             SHARED),
        // A failed call accounts for nothing once its thread is past it.
        (&[OPEN, Wait(600), PAST, WRITTEN, CLOSED],                               OUTSIDE),

        // One notice too many is someone else's.
        (&[OPEN, WRITTEN, CLOSED, WRITTEN, CLOSED, PAST],                         SHARED),
        (&[OPEN, WRITTEN, CLOSED, CheckOpen, WRITTEN, CLOSED, PAST],              SHARED),
        (&[OPEN, Lost, Wait(600), PAST],                                          SHARED),
        (&[OPEN, Call("b", Act::Open), WRITTEN, CLOSED, CLOSED, PAST],            "a or b, Inferred, Traced"),
    ];
    for (events, expected) in timelines {
        assert_eq!(Timeline::of(events).credit(), *expected, "{events:?}");
    }
}

#[test]
fn an_untraced_write_after_a_checked_one_is_a_change_of_its_own() {
    let mut timeline = Timeline::of(&[OPEN, WRITTEN, CLOSED, PAST, WRITTEN, CLOSED]);
    let (content, traced) = timeline.writes.take_checkpoint("f", timeline.now).unwrap();
    assert_eq!((content, summary(&credit_for(&traced.evidence)).as_str()), ("checkpoint", TRACED));
    assert_eq!(timeline.credit(), OUTSIDE);
}

#[test]
fn a_call_is_checked_until_it_ends_or_holds_its_file_open() {
    let is_checked_again = |events: &[Event]| Timeline::of(events).writes.next_check().is_some();
    assert!(is_checked_again(&[OPEN, Wait(600), IN_CALL]));
    assert!(is_checked_again(&[OPEN, Wait(600), SLEPT]));
    assert!(!is_checked_again(&[OPEN, Wait(600), CheckOpen]));
    assert!(!is_checked_again(&[OPEN, Wait(600), PAST]));

    // The next check is not due at once, which would keep a core busy.
    let timeline = Timeline::of(&[OPEN, Wait(600), IN_CALL]);
    assert!(timeline.writes.due_checks(timeline.now).is_empty());
}

#[test]
fn evidence_that_is_put_back_credits_the_next_attempt_to_record() {
    for (events, expected) in
        [(&[OPEN, WRITTEN, CLOSED, PAST][..], TRACED), (&[OPEN, Lost, Wait(600), PAST], SHARED)]
    {
        let mut timeline = Timeline::of(events);
        let taken = timeline.writes.take_evidence("f", true, timeline.now).unwrap();
        assert_eq!(timeline.credit(), OUTSIDE);
        timeline.writes.put_back("f", taken, timeline.now);
        assert_eq!(timeline.credit(), expected);
    }
}
