//! One write, the evidence around it, and the credit that follows.

use sidebench_attribution::{
    Author, Basis, Cause, Certainty, CommandSpan, Credit, Evidence, Write, attribute,
};
use sidebench_shell::Script;
use sidebench_types::Time;

use crate::{run, summary, write_at};

/// When the write of each timeline is recorded.
const WRITTEN: i64 = 20_000;

fn token(name: &str) -> Evidence {
    Evidence::Token(run(name))
}

fn assigned() -> Evidence {
    Evidence::Assigned(Author::person("me"))
}

fn traced(name: &str) -> Evidence {
    Evidence::TracedCall { author: run(name), is_git: false }
}

fn tool(name: &str) -> Evidence {
    Evidence::ToolCall { author: run(name), is_guess: false }
}

fn guess(name: &str) -> Evidence {
    Evidence::ToolCall { author: run(name), is_guess: true }
}

fn running(name: &str) -> Evidence {
    Evidence::Command(CommandSpan::throughout(run(name)))
}

fn reported(name: &str, at: i64, line: Option<&str>) -> Evidence {
    Evidence::Command(CommandSpan::reported(run(name), Time(at), line.map(Script::parse)))
}

fn saved(at: i64) -> Evidence {
    Evidence::EditorSave { author: Author::person("me"), reported_at: Time(at) }
}

#[rustfmt::skip]
fn timelines() -> Vec<(Vec<Evidence>, &'static str)> {
    use Evidence::{HeadMove, UntracedWrite};
    vec![
        (vec![],                                                    "outside, Exact, None"),
        (vec![UntracedWrite],                                       "outside, Exact, None"),

        (vec![token("a"), running("b")],                            "a, Exact, Token"),
        (vec![token("a"), saved(20_100)],                           "a, Exact, Token"),
        (vec![token("a"), assigned()],                              "me, Exact, Assigned"),

        (vec![traced("a"), HeadMove],                               "git, Exact, None"),
        (vec![HeadMove, running("a"), saved(20_100), tool("a")],    "git, Exact, None"),
        (vec![HeadMove, assigned()],                                "me, Exact, Assigned"),

        (vec![traced("a")],                                         "a, Exact, Traced"),
        (vec![traced("a"), running("b")],                           "a, Exact, Traced"),
        (vec![traced("a"), guess("a")],                             "a, Exact, Traced"),
        (vec![traced("a"), saved(20_100)],                          "a, Exact, Traced"),
        (vec![traced("a"), traced("b"), saved(20_100)],             "a or b, Inferred, Traced"),
        (vec![traced("a"), UntracedWrite, saved(20_100)],           "a or outside, Inferred, Traced"),
        (vec![traced("a"), traced("b")],                            "a or b, Inferred, Traced"),
        (vec![traced("a"), traced("b"), running("c")],              "a or b, Inferred, Traced"),
        (vec![traced("a"), UntracedWrite],                          "a or outside, Inferred, Traced"),
        (vec![traced("a"), UntracedWrite, running("b")],            "a or b, Inferred, Timing"),
        (vec![traced("a"), UntracedWrite, tool("a")],               "a, Exact, ToolCall"),
        (vec![traced("a"), UntracedWrite, guess("a")],              "a, Inferred, Timing"),

        (vec![running("b"), tool("a")],                             "a, Exact, ToolCall"),
        (vec![tool("a"), saved(20_100)],                            "a, Exact, ToolCall"),
        (vec![guess("a")],                                          "a, Inferred, Timing"),
        (vec![guess("a"), running("b")],                            "a, Inferred, Timing"),
        (vec![guess("a"), tool("b")],                               "b, Exact, ToolCall"),
        (vec![guess("a"), saved(20_100)],                           "me, Exact, Editor"),

        (vec![saved(30_000)],                                       "me, Exact, Editor"),
        (vec![saved(30_001)],                                       "outside, Exact, None"),
        (vec![running("a"), saved(20_100)],                         "me, Exact, Editor"),
        (vec![saved(20_100), running("a")],                         "me, Exact, Editor"),

        (vec![running("a")],                                        "a, Inferred, Timing"),
        (vec![reported("a", 0, Some("git stash")), running("b")],   "a or b, Inferred, Timing"),
        (vec![running("a"), running("a")],                          "a, Inferred, Timing"),
        (vec![running("a"), running("b"), running("c")],            "a or b or c, Inferred, Timing"),

        // A command can be reported after its write. How much later depends on whether it names the file.
        (vec![reported("a", 19_999, None)],                         "a, Inferred, Timing"),
        (vec![reported("a", 20_001, None)],                         "outside, Exact, None"),
        (vec![reported("a", 20_249, Some("make"))],                 "a, Inferred, Timing"),
        (vec![reported("a", 20_250, Some("make"))],                 "outside, Exact, None"),
        (vec![reported("a", 21_999, Some("sed -i 1d ./src/f.py"))], "a, Inferred, Timing"),
        (vec![reported("a", 21_999, Some("echo >/project/src/f.py"))], "a, Inferred, Timing"),
        (vec![reported("a", 21_999, Some("sed -i 1d half.py"))],    "outside, Exact, None"),
        (vec![reported("a", 22_000, Some("sed -i 1d src/f.py"))],   "outside, Exact, None"),
    ]
}

#[test]
fn each_timeline_gives_its_credit() {
    for (evidence, expected) in timelines() {
        assert_eq!(summary(&attribute(&write_at(WRITTEN), &evidence)), expected, "{evidence:?}");
    }
}

#[test]
fn evidence_that_comes_late_gives_the_same_credit() {
    let write = write_at(WRITTEN);
    for (evidence, expected) in timelines() {
        // What the tracer and the watcher saw is always there when a change is recorded.
        let in_time = evidence
            .iter()
            .take_while(|item| matches!(item, Evidence::TracedCall { .. } | Evidence::UntracedWrite));
        let (in_time, late) = evidence.split_at(in_time.count());
        let mut credit = attribute(&write, in_time);
        for item in late {
            credit = attribute(
                &Write { earlier: Some(&credit), cause: credit.cause, ..write },
                std::slice::from_ref(item),
            );
        }
        assert_eq!(summary(&credit), expected, "{evidence:?}");
        assert_eq!(credit, attribute(&write, &evidence), "{evidence:?}");
    }
}

#[test]
fn timing_is_never_exact_whatever_the_evidence() {
    let mut kinds: Vec<Evidence> = timelines().into_iter().flat_map(|(evidence, _)| evidence).collect();
    kinds.dedup();
    let mut by_timing = 0;
    for first in &kinds {
        for second in &kinds {
            let credit = attribute(&write_at(WRITTEN), &[first.clone(), second.clone()]);
            if credit.basis == Basis::Timing {
                assert_eq!(credit.certainty, Certainty::Inferred, "{first:?}, {second:?}");
                by_timing += 1;
            }
        }
    }
    assert!(by_timing > 100);
}

#[test]
fn a_late_report_takes_only_a_files_newest_change() {
    let overwritten = Write { is_newest: false, ..write_at(WRITTEN) };
    for evidence in [saved(20_100), reported("a", 20_100, Some("sed -i 1d src/f.py"))] {
        assert_eq!(summary(&attribute(&overwritten, &[evidence])), "outside, Exact, None");
    }
}

#[test]
fn the_cause_is_git_only_if_the_author_ran_git() {
    let stash = || reported("a", 0, Some("git stash"));
    let cases = [
        (vec![stash()], Cause::Git),
        (vec![running("a"), stash()], Cause::Git),
        (vec![Evidence::TracedCall { author: run("a"), is_git: true }], Cause::Git),
        (vec![stash(), running("b")], Cause::Disk),
        (vec![stash(), traced("b")], Cause::Disk),
        (vec![reported("a", 0, Some("git status"))], Cause::Disk),
    ];
    for (evidence, cause) in cases {
        assert_eq!(attribute(&write_at(WRITTEN), &evidence).cause, cause, "{evidence:?}");
    }
    assert_eq!(Credit::of_operation(run("a"), Cause::Save).cause, Cause::Save);
}

#[test]
fn a_traced_write_is_a_commands_until_a_tool_call_accounts_for_it() {
    assert!(attribute(&write_at(WRITTEN), &[traced("a")]).is_by_command());
    assert!(!attribute(&write_at(WRITTEN), &[traced("a"), tool("a")]).is_by_command());
    assert!(!attribute(&write_at(WRITTEN), &[guess("a")]).is_by_command());
}

#[test]
fn a_command_plainly_writes_a_file_that_it_names_with_a_sign_of_writing() {
    let cases = [
        ("sed -i s/a/b/ src/f.py", true),
        ("echo x >> f.py", true),
        ("cat src/f.py 2>&1 >/dev/null", false),
        ("black -i .", false),
    ];
    for (line, writes) in cases {
        assert_eq!(Script::parse(line).plainly_writes(write_at(0).file), writes, "{line}");
    }
}
