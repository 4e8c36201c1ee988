//! Line identity: tables, and properties on random histories. In the tables each word is a line.

use std::collections::BTreeSet;

use sidebench_text::{HunkState, NetHunk, Syntax, Weave, Write, Writer};

/// A weave with the author of each change, as the journal keeps them.
#[derive(Clone)]
pub(crate) struct History {
    pub(crate) weave: Weave,
    pub(crate) authors: Vec<char>,
    versions: Vec<String>,
}

fn lines(words: &str) -> String {
    words.split_whitespace().map(|word| format!("{word}\n")).collect()
}

impl History {
    pub(crate) fn new(text: &str) -> Self {
        Self::named("f.py", text)
    }

    fn named(path: &str, text: &str) -> Self {
        Self { weave: Weave::new(text, 0, Syntax::of(path)), authors: vec![], versions: vec![text.into()] }
    }

    /// Each step is an author's letter and the text that it leaves.
    fn of(first: &str, steps: &[(char, &str)]) -> Self {
        let mut history = Self::new(&lines(first));
        for (author, text) in steps {
            history.write(*author, &lines(text));
        }
        history
    }

    /// `o` is an unknown program, `c` a run's command, `s` a stash, `g` a checkout, `x` a reset and `n` a merge.
    /// Other letters type.
    fn next<'a>(&mut self, author: char, text: &'a str) -> Write<'a> {
        let writer = match author {
            'o' => Writer::Command(None),
            'c' => Writer::Command(Some(0)),
            's' => Writer::Stash,
            'g' => Writer::Checkout,
            'x' => Writer::Reset,
            'n' => Writer::Nobody,
            _ if author.is_uppercase() => Writer::Sidebench,
            _ => Writer::Typing(author as u64),
        };
        self.authors.push(author);
        self.versions.push(text.into());
        let version = self.versions.iter().position(|earlier| earlier == text).unwrap() as u128;
        Write { change: self.authors.len() as i64, writer, version, text, imports: &[] }
    }

    pub(crate) fn write(&mut self, author: char, text: &str) {
        let write = self.next(author, text);
        self.weave.write(&write);
        assert_eq!(self.weave.text(), text);
    }

    pub(crate) fn hunks(&self, author: char) -> Vec<NetHunk> {
        let own: BTreeSet<i64> =
            (1..).zip(&self.authors).filter(|it| *it.1 == author).map(|it| it.0).collect();
        self.weave.hunks(&own)
    }

    /// Takes out what it can, and returns whether that was all. The undo's own author is the capital letter.
    pub(crate) fn undo(&mut self, author: char, force: bool) -> bool {
        let mut hunks = self.hunks(author);
        hunks.retain(|hunk| hunk.state != HunkState::Undone);
        let goes =
            |hunk: &&NetHunk| hunk.state == HunkState::Applied || force && hunk.state == HunkState::Changed;
        let reverts: Vec<_> = hunks.iter().filter(goes).map(|hunk| hunk.atoms.clone()).collect();
        let text = self.weave.text_without(&reverts);
        let write = self.next(if author.is_uppercase() { 'Z' } else { author.to_ascii_uppercase() }, &text);
        self.weave.write_undo(&write, &reverts);
        assert_eq!(self.weave.text(), text);
        reverts.len() == hunks.len()
    }

    pub(crate) fn blame(&self) -> String {
        self.weave
            .authors()
            .map(|author| author.map_or('.', |change| self.authors[change as usize - 1]))
            .collect()
    }

    /// Whether the author wrote a version that the file had had before, which brings others' lines back.
    pub(crate) fn has_gone_back(&self, author: char) -> bool {
        let mut steps = (1..).zip(&self.authors);
        steps.any(|(at, own)| *own == author && self.versions[..at].contains(&self.versions[at]))
    }

    pub(crate) fn story(&self) -> String {
        let steps = std::iter::once(&'.').chain(&self.authors).zip(&self.versions);
        steps
            .map(|(author, text)| format!("\n{author}: {}", text.replace('\r', "~").replace('\n', "|")))
            .collect()
    }

    /// Each hunk as `-removed +added state`.
    pub(crate) fn review(&self, author: char) -> Vec<String> {
        let hunks = self.hunks(author);
        let words = |text: &str| text.trim_end().replace('\n', " ");
        let texts = self.weave.net_text(&hunks).hunks;
        let both = hunks.iter().zip(texts);
        both.map(|(hunk, text)| {
            format!("-{} +{} {:?}", words(&text.removed_text), words(&text.added_text), hunk.state)
        })
        .collect()
    }
}

/// Undoes the author `r`. A `!` before the expected text means that something was kept.
#[track_caller]
fn check(first: &str, steps: &[(char, &str)], expected: &str) {
    let mut history = History::of(first, steps);
    let complete = history.undo('r', false);
    assert_eq!(
        (complete, history.weave.text()),
        (!expected.starts_with('!'), lines(expected.trim_start_matches('!')))
    );
}

#[test]
fn later_work_stays_even_on_the_next_line() {
    check("a b c", &[('r', "A b c"), ('p', "A B c")], "a B c");
    check("a", &[('r', "a robot"), ('p', "changed robot")], "changed");
    check("", &[('r', "x"), ('p', "x mine")], "mine");
    check("a b c", &[('r', "a c"), ('p', "A C")], "A b C");
    check("a b", &[('r', "A B"), ('p', "A mine B")], "a mine b");
    check("a", &[('r', "a x"), ('r', "a y z"), ('p', "top a y z end")], "top a end");
}

#[test]
fn a_hunk_that_someone_changed_or_inserted_into_is_left_whole() {
    check("a b c", &[('r', "A B C"), ('p', "A mine C")], "!a mine c");
    check("a", &[('r', "a x y"), ('p', "a x mine y")], "!a x mine y");
    check("a", &[('r', "a x y"), ('p', "a x")], "!a x");
    check("a", &[('r', "a x z"), ('r', "a x y z"), ('p', "a X y z")], "!a X y z");
    check("a", &[('r', "r1"), ('p', "mine"), ('r', "r2")], "!mine");
}

#[test]
fn an_insertion_or_deletion_slides_out_of_others_hunks() {
    check("top", &[('r', "top test a }"), ('p', "top test b } test a }")], "top test b }");
    check("top", &[('r', "top test a }"), ('p', "top test a } test b }")], "top test b }");
    check("", &[('p', "test b }"), ('r', "test b } test a }"), ('p', "test a }")], "");
}

#[test]
fn force_takes_out_what_was_built_on_a_hunk_and_nothing_else() {
    let mut history = History::of("a b c", &[('r', "A b x y c"), ('p', "mine b x inside y C")]);
    history.undo('r', true);
    assert_eq!(history.weave.text(), lines("a b C"));
    assert!(history.undo('R', false));
    assert_eq!((history.weave.text(), history.blame()), (lines("mine b x inside y C"), "p.rprp".into()));
}

#[test]
fn lines_that_return_from_a_stash_are_the_same_lines() {
    let steps = [('r', "A b x"), ('p', "A B x"), ('o', "a b"), ('o', "A B x")];
    assert_eq!([History::of("a b", &steps[..3]).blame(), History::of("a b", &steps).blame()], ["..", "rpr"]);
    check("a b", &steps, "a B");
    assert_eq!(History::of("a", &[('r', ""), ('p', "a b")]).blame(), "pp");
}

#[test]
fn the_final_newline_does_not_change_whose_a_line_is() {
    for end in ["\n", "\r\n"] {
        let mut history = History::new(&["a", "b"].join(end));
        history.write('r', &["a", "b", "robot", ""].join(end));
        assert_eq!(history.blame(), "..r");
        assert!(history.undo('r', false));
        assert_eq!(history.weave.text(), ["a", "b"].join(end));
    }
}

#[test]
fn a_version_that_comes_back_has_its_lines_whatever_lay_between() {
    let mut history = History::of("f1 b1 f2 b2 f3 b3", &[('r', "f1 b1 new f2 b2 f3 B3")]);
    let before = (history.blame(), history.review('r'));
    for (author, text) in
        [('g', "f3 b3 f2 b2 f1 b1"), ('p', "f3 x f1"), ('g', ""), ('g', "f1 b1 new f2 b2 f3 B3")]
    {
        history.write(author, &lines(text));
    }
    assert_eq!((history.blame(), history.review('r')), before);
}

#[test]
fn work_that_git_has_put_away_is_elsewhere_and_force_leaves_it() {
    for parker in ['s', 'g'] {
        let mut history = History::of("a b c d", &[('r', "A b d"), (parker, "a b c d")]);
        assert_eq!(history.review('r'), ["-a +A Elsewhere", "-c + Elsewhere"]);
        assert!(!history.undo('r', true));
        assert_eq!(history.weave.text(), lines("a b c d"));
    }
    assert_eq!(History::of("a b c", &[('r', "a c"), ('g', "x y")]).review('r'), ["-b + Elsewhere"]);
}

#[test]
fn parked_lines_are_found_again_after_their_block_has_moved() {
    let steps = [('r', "a1 A2 a3 b1 b2 b3 b4"), ('s', "a1 a2 a3 b1 b2 b3 b4"), ('g', "b1 b2 b3 b4 a1 a2 a3")];
    let steps = [&steps[..], &[('o', "b1 b2 b3 b4 a1 A2 a3")]].concat();
    assert_eq!(History::of("a1 a2 a3 b1 b2 b3 b4", &steps).blame(), ".....r.");
    check("a1 a2 a3 b1 b2 b3 b4", &steps, "b1 b2 b3 b4 a1 a2 a3");
}

#[test]
fn popping_a_stash_is_nobodys_work() {
    let history =
        History::of("a b c", &[('p', "A b"), ('s', "a b c"), ('g', "x"), ('g', "a b c"), ('c', "A b")]);
    assert_eq!((history.blame(), history.review('c').len(), history.review('s').len()), ("p.".into(), 0, 0));
}

#[test]
fn a_stash_that_came_back_through_a_conflict_leaves_no_hunk() {
    let history =
        History::of("a z", &[('p', "mine z"), ('s', "a z"), ('n', "theirs z"), ('c', "theirs mine z")]);
    assert_eq!((history.blame(), history.review('s')), (".p.".into(), vec![]));
}

#[test]
fn a_second_attempt_is_reviewed_alone() {
    for (first, second, review) in [("G", "Better", "-a +Better Applied"), ("a G", "a G", "- +G Applied")] {
        let mut history = History::of("a", &[('r', first)]);
        for _ in 0..3 {
            history.undo('r', false);
            assert!(matches!(&history.review('r')[..], [only] if only.ends_with("Undone")));
            history.write('r', &lines(second));
            assert_eq!(history.review('r'), [review]);
        }
    }
    assert_eq!(
        History::of("a", &[('r', "G"), ('o', "a"), ('r', "Better")]).review('r'),
        ["-a +Better Applied"]
    );
}

#[test]
fn undone_work_is_the_next_authors_who_does_it_but_stays_its_own_when_a_copy_comes_back() {
    for (author, blame, review) in [('q', "q", "-a +G Undone"), ('o', "r", "-a +G Applied")] {
        let mut history = History::of("a", &[('r', "G")]);
        history.undo('r', false);
        history.write(author, "G\n");
        assert_eq!((history.blame(), history.review('r')), (blame.into(), vec![review.into()]));
    }
}

#[test]
fn a_moved_block_keeps_its_authors_and_takes_their_undo_along() {
    let first = "a1 a2 a3 b1 b2 b3 b4 b5";
    let moved = |block: &str| format!("b1 b2 b3 b4 b5 {block}");
    for block in ["a1 A2 a3", "a1 a3", "a1 a2 new a3", "A1 a2 a3"] {
        let edited = format!("{block} b1 b2 b3 b4 b5");
        let steps = [('r', &*edited), ('p', &*moved(block))];
        assert!(!History::of(first, &steps).blame().contains('p'));
        check(first, &steps, &moved("a1 a2 a3"));
        check(first, &[('p', &*edited), ('r', &*moved(block))], &edited);
        check(first, &[('r', &*edited), ('r', &*moved(block))], first);
    }
    // A line that lay between two blocks may belong to either.
    check(first, &[('r', "a1 a2 b1 b2 b3 b4 b5"), ('p', &moved("a1 a2"))], &format!("!{}", moved("a1 a2")));
}

/// The run `r` makes `edited` of `first`, and a formatter `formatted` of that.
#[track_caller]
fn check_format([first, edited, formatted]: [&str; 3], blame: &str, without_the_run: &str) {
    let mut history = History::new(first);
    history.write('r', edited);
    history.write('o', formatted);
    assert_eq!(history.blame(), blame);
    let mut other_order = history.clone();
    assert!(history.undo('r', false));
    assert_eq!(history.weave.text(), without_the_run);
    assert!(other_order.undo('o', false));
    assert_eq!(other_order.weave.text(), edited);
    assert!(other_order.undo('r', false));
    assert_eq!(other_order.weave.text(), first);
}

#[test]
fn a_formatter_takes_no_lines() {
    check_format(
        [
            "a = 'x'\n\nz = 1\n",
            "a = 'x'\n\nb = f('p','q')\n\nz = 1\n",
            "a = \"x\"\n\nb = f(\n    \"p\",\n    \"q\",\n)\n\nz = 1\n",
        ],
        "..rrrrr.",
        "a = \"x\"\n\nz = 1\n",
    );
    check_format(["a=1\n", "a=1\ndef f():pass\n", "a = 1\n\n\ndef f():\n    pass\n"], ".rrrr", "a = 1\n");
    check_format(["a=1\n", "a=1\nx = p and q\n", "a = 1\nx = (\n    p and q\n)\n"], ".rrr", "a = 1\n");
    check_format(["if a:\n  b\n", "if a:\n  b\n  c\n", "if a:\n    b\n    c\n"], "..r", "if a:\n    b\n");
    check_format(["", "a\nb\n", "a\n\nb\n"], "rrr", "");
    check_format(
        ["", "if (a > 1):\nf(x => x)\ng('it\\'s')\n", "if a > 1:\nf((x) => x)\ng(\"it's\")\n"],
        "rrr",
        "",
    );
}

#[test]
fn lines_that_a_formatter_joined_are_parted_to_take_one_out_or_put_one_back() {
    check_format(["f(\na,\n)\n", "f(\na,\nb,\n)\n", "f(a, b)\n"], "r", "f(\na,\n)\n");
    check_format(["f(\na,\nb,\n)\n", "f(\na,\n)\n", "f(a)\n"], ".", "f(\na,\nb,\n)\n");
}

#[test]
fn a_line_comes_back_with_the_line_ends_that_the_file_has_now() {
    check_format(["a\nb\nc\nd\n", "A\nb\nd\n", "A\r\nb\r\nd\r\n"], "r..", "a\r\nb\r\nc\r\nd\r\n");
    check_format(["a\r\nb", "a\r\nx\r\nb", "a\nx\nb"], ".r.", "a\nb");
}

#[test]
fn a_line_comes_back_in_its_block_whichever_of_the_run_and_the_formatter_is_undone_first() {
    let first = "def f():\n  for x in y:\n    a(x)\n    save(x)\n  return 1\n";
    let widen = |text: &str| text.replace("  ", "    ");
    for (old, new) in
        [("    save(x)\n", ""), ("save", "drop"), ("    a(x)\n    save(x)", "    pass"), ("  return 1\n", "")]
    {
        let edited = first.replace(old, new);
        let mut history = History::new(first);
        history.write('r', &edited);
        history.write('o', &widen(&edited));
        assert!(history.undo('r', false));
        assert_eq!(history.weave.text(), widen(first));
        let mut redone = history.clone();
        assert!(redone.undo('R', false) && history.undo('o', false));
        assert_eq!([redone.weave.text(), history.weave.text()], [widen(&edited), first.into()]);
    }
}

#[test]
fn punctuation_and_spacing_that_mean_something_are_edits() {
    for (path, written, edited, blame) in [
        ("f.csv", "ann,5,\n", "ann,,5\n", "p"),
        ("f.csv", "ann,5,\n", "ann,5,\r\n", "r"),
        ("f.py", "x = f((1))\n", "x = f((1,))\n", "p"),
        ("f.js", "f([a, b])\n", "f([a, , b])\n", "p"),
        ("f.sh", "echo '$HOME'\n", "echo \"$HOME\"\n", "p"),
        ("f.sh", "rm -r / tmp\n", "rm -r /tmp\n", "p"),
        ("f.sh", "rm  -r a\n", "  rm -r a\n", "r"),
        ("f.py", "if a:\n  b\n  c\nf( 1)\n", "if a:\n  b\nc\nf(1)\n", "rrpr"),
        ("f.json", "[\n1\n]\n", "[\n1,\n2\n]\n", "rppr"),
    ] {
        let mut history = History::named(path, "");
        history.write('r', written);
        history.write('p', edited);
        assert_eq!(history.blame(), blame, "{edited}");
    }
}

#[test]
fn force_takes_only_the_runs_line_out_of_a_wider_edit() {
    for (edited, forced) in [
        ("a = 0\ncheck()\nt = 3\nend\n", "a = 0\ncheck()\nt = 1\nend\n"),
        ("a = 0\nt = 2 # keep\nmine()\nend\n", "a = 0\nt = 1\nmine()\nend\n"),
        ("a = 5\nb = 6\nt = 2 + b\nend\n", "a = 5\nb = 6\nt = 1\nend\n"),
        ("a = 0\nt = (\n3\n)\nend\n", "a = 0\nt = 1\nend\n"),
    ] {
        let mut history = History::new("a = 0\nt = 1\nend\n");
        history.write('r', "a = 0\nt = 2\nend\n");
        history.write('p', edited);
        history.undo('r', true);
        assert_eq!(history.weave.text(), forced);
        assert!(history.undo('R', false));
        assert_eq!(history.weave.text(), edited);
    }
}

#[test]
fn moved_blocks_that_git_puts_back_on_newer_commits_are_the_runs() {
    for (parker, popper) in [('s', 'o'), ('g', 'n'), ('c', 'c')] {
        let steps = [
            ('r', "c1 c2 b a1 a2"),
            (parker, "a1 a2 b c1 c2"),
            ('n', "up a1 a2 b c1 c2"),
            (popper, "up c1 c2 b a1 a2"),
        ];
        check("a1 a2 b c1 c2", &steps, "up a1 a2 b c1 c2");
        let trip = [('g', "other"), ('g', "a1 a2 b c1 c2")];
        check("a1 a2 b c1 c2", &[&steps[..2], &trip, &steps[2..]].concat(), "up a1 a2 b c1 c2");
    }
}

#[test]
fn a_run_that_writes_what_another_branch_has_can_be_undone() {
    let first = "m a b c d e f";
    let theirs = "a b m c d e f";
    let ours = "a b c d m e f";
    let mut history = History::of(first, &[('g', theirs), ('g', first), ('p', ours), ('c', theirs)]);
    assert!(history.undo('c', false));
    assert_eq!(history.weave.text(), lines(ours));
}

#[test]
fn a_line_that_moves_does_not_also_come_back_in_an_earlier_place() {
    let first = "k z a b c d e f g h";
    let written = "a b c z d e f k z g h";
    let mut history = History::of(first, &[('g', "a b c k z d e f g h"), ('g', first), ('c', written)]);
    assert!(history.undo('c', false));
    assert_eq!(history.weave.text(), lines(first));
    assert!(history.undo('C', false));
    assert_eq!((history.weave.text(), history.blame()), (lines(written), "...c.......".into()));
}

#[test]
fn what_a_reset_or_a_revert_took_back_holds_up_no_undo() {
    check("a", &[('r', "a first"), ('x', "a"), ('r', "a second")], "a");
    assert_eq!(History::of("a", &[('r', "a first"), ('n', "a")]).review('r'), ["- +first Undone"]);
    assert_eq!(History::of("a", &[('r', "a first"), ('x', "a")]).review('r'), ["- +first Elsewhere"]);
}

#[test]
fn a_hunk_that_was_changed_and_then_stashed_is_elsewhere() {
    assert_eq!(History::of("a", &[('r', "A"), ('p', "mine"), ('s', "a")]).review('r'), ["-a +A Elsewhere"]);
}

#[test]
fn a_run_goes_on_with_its_own_lines_after_a_formatter() {
    let mut history = History::new("a=1\n");
    for (author, text) in
        [('r', "a=1\nb=f(1,2)\n"), ('o', "a = 1\nb = f(\n1,\n2)\n"), ('r', "a = 1\nb = f(\n7,\n2)\n")]
    {
        history.write(author, text);
    }
    assert_eq!(history.review('r'), ["- +b = f( 7, 2) Applied"]);
    assert!(history.undo('r', false) && history.undo('o', false));
    assert_eq!(history.weave.text(), "a=1\n");
}

#[test]
fn what_changes_the_meaning_is_an_edit() {
    for (edited, blame) in [
        ("if a:\n    b = 'x y'\nc = d * (e + f)\n", "rrp"),
        ("if a:\n    b = 'x, y'\n    c = d * (e + f)\n", "rpr"),
        ("if a:\n    b = 'x y'\n    c = d * e + f\n", "rrp"),
        ("ifa:\n    b = \"x y\"\n    c = d*(e+f)\n", "prr"),
    ] {
        let mut history = History::new("");
        history.write('r', "if a:\n    b = 'x y'\n    c = d * (e + f)\n");
        history.write('p', edited);
        assert_eq!(history.blame(), blame, "{edited}");
    }
}

#[test]
fn force_leaves_lines_that_replaced_more_than_the_hunk() {
    let mut history = History::of("a b c", &[('r', "a b x c"), ('p', "a one two three c")]);
    history.undo('r', true);
    assert_eq!(history.weave.text(), lines("a one two three c"));
}

#[test]
fn authors_outlive_the_changes_that_are_dropped() {
    let mut history = History::of("old b", &[('r', "A b"), ('p', "A b x"), ('q', "A B x")]);
    history.weave.prune(3);
    assert_eq!((history.blame(), history.review('r').len()), ("rqp".into(), 0));
    assert!(!serde_json::to_string(&history.weave).unwrap().contains("old"));
    assert!(history.undo('q', false));
    assert_eq!((history.weave.text(), history.blame()), (lines("A b x"), "r.p".into()));
}

#[test]
fn reformatting_a_stashed_line_that_came_back_with_a_commit_is_no_unstashing() {
    let committed = "top();\n    stashed_line();\nbottom();\n";
    let mut history = History::named("f.rs", "top();\nbottom();\n");
    for (author, text) in [('a', committed), ('s', "top();\nbottom();\n"), ('x', committed)] {
        history.write(author, text);
    }
    history.write('c', "top();\nstashed_line();\nbottom();\nnew();\n");
    assert!(history.undo('c', false));
    assert_eq!(history.weave.text(), committed);
}
