//! Which of a file's changes an edit call made.

use sidebench_attribution::{Author, EditCall, Evidence, RecentChange, Texts};
use sidebench_types::Time;

use crate::{credit_for, run};

/// The call of each case is first reported at this time.
const REPORTED: i64 = 1000;

#[derive(Default)]
struct Case {
    /// The file starts as "one\n". Each change has its time, the text after it, and the evidence so far.
    changes: Vec<(i64, &'static str, Vec<Evidence>)>,
    added: &'static [&'static str],
    removed: &'static [&'static str],
    may_have_waited: bool,
    is_contested: bool,
    is_traced: bool,
}

impl Case {
    /// The time of the change that the call is given, and whether that is a guess.
    fn outcome(self) -> Option<(i64, bool)> {
        let credits: Vec<_> = self.changes.iter().map(|(_, _, evidence)| credit_for(evidence)).collect();
        let mut recent = Vec::new();
        let mut before = "one\n";
        for ((at, after, _), credit) in self.changes.iter().zip(&credits) {
            let texts = Texts { before: before.into(), after: (*after).into() };
            recent.insert(0, RecentChange { credit, recorded_at: Time(*at), texts: Some(texts) });
            before = after;
        }
        let [added, removed] =
            [self.added, self.removed].map(|pieces| Vec::from_iter(pieces.iter().map(ToString::to_string)));
        let call = EditCall {
            author: &run("a"),
            reported_at: Time(REPORTED),
            may_have_waited: self.may_have_waited,
            is_contested: self.is_contested,
            is_traced: self.is_traced,
            has_persons_lines: false,
            added: &added,
            removed: &removed,
        };
        let (index, evidence) = call.find_change(&recent)?;
        Some((recent[index].recorded_at.0, matches!(evidence, Evidence::ToolCall { is_guess: true, .. })))
    }
}

fn two_appends() -> Vec<(i64, &'static str, Vec<Evidence>)> {
    vec![(1100, "one\ntwo\n", vec![]), (1200, "one\ntwo\nthree\n", vec![])]
}

fn traced(name: &str) -> Vec<Evidence> {
    vec![Evidence::TracedCall { author: run(name), is_git: false }]
}

#[test]
fn a_described_call_gets_the_change_that_did_what_it_says() {
    let case = |added| Case { changes: two_appends(), added, ..Case::default() };
    assert_eq!(case(&["two\n"]).outcome(), Some((1100, false)));
    assert_eq!(case(&["three\n"]).outcome(), Some((1200, false)));
    assert_eq!(case(&["four\n"]).outcome(), None);

    let changes = vec![(1100, "one\nf(a, 'b')\n", vec![]), (1200, "f(a, 'b')\nend\n", vec![])];
    let reformatted = Case { changes: changes.clone(), added: &["f(a,\"b\")\n"], ..Case::default() };
    assert_eq!(reformatted.outcome(), Some((1100, false)));
    assert_eq!(Case { changes, removed: &["one\n"], ..Case::default() }.outcome(), Some((1200, false)));
}

#[test]
fn a_call_without_a_description_is_sure_only_of_the_only_change() {
    let only = |at| vec![(at, "two\n", vec![])];
    assert_eq!(Case { changes: only(1100), ..Case::default() }.outcome(), Some((1100, false)));
    assert_eq!(Case { changes: only(900), ..Case::default() }.outcome(), Some((900, true)));
    assert_eq!(
        Case { changes: only(1100), is_contested: true, ..Case::default() }.outcome(),
        Some((1100, true))
    );
    assert_eq!(Case { changes: two_appends(), ..Case::default() }.outcome(), Some((1100, true)));
    assert_eq!(
        Case { changes: two_appends(), may_have_waited: true, ..Case::default() }.outcome(),
        Some((1200, true))
    );
}

#[test]
fn a_matching_diff_outranks_a_save_hook_that_came_first() {
    let saved = Evidence::EditorSave { author: Author::person("me"), reported_at: Time(1100) };
    let changes = vec![(1100, "one\ntwo\n", vec![saved])];
    assert_eq!(
        Case { changes: changes.clone(), added: &["two\n"], ..Case::default() }.outcome(),
        Some((1100, false))
    );
    assert_eq!(Case { changes, ..Case::default() }.outcome(), None);
}

#[test]
fn the_guess_is_the_write_that_overwrote_another_unseen() {
    let changes = vec![(1100, "one\nmine\n", vec![]), (1200, "ONE\n", vec![])];
    assert_eq!(Case { changes, ..Case::default() }.outcome(), Some((1200, true)));
}

#[test]
fn two_runs_never_guess_the_same_change() {
    let mut changes = two_appends();
    changes[0].2.push(Evidence::ToolCall { author: run("b"), is_guess: true });
    assert_eq!(Case { changes, ..Case::default() }.outcome(), Some((1200, true)));
}

#[test]
fn a_call_takes_nothing_that_is_surely_anothers_or_older_than_its_runs_last_edit() {
    for evidence in [traced("b"), vec![Evidence::Token(run("b"))], vec![Evidence::HeadMove]] {
        let changes = vec![(1100, "one\ntwo\n", evidence)];
        assert_eq!(Case { changes, added: &["two\n"], ..Case::default() }.outcome(), None);
    }
    let mut changes = two_appends();
    changes[1].2.push(Evidence::Token(run("a")));
    assert_eq!(Case { changes, added: &["two\n"], ..Case::default() }.outcome(), None);
}

#[test]
fn a_traced_run_gets_an_untraced_change_only_by_its_text() {
    let case = |changes, added| Case { changes, added, is_traced: true, ..Case::default() };
    assert_eq!(case(two_appends(), &[]).outcome(), None);
    assert_eq!(case(two_appends(), &["two\n"]).outcome(), Some((1100, false)));

    let mut changes = two_appends();
    changes[1].2 = traced("a");
    assert_eq!(case(changes.clone(), &[]).outcome(), Some((1200, false)));
    assert_eq!(case(changes, &["two\n"]).outcome(), None);
}
