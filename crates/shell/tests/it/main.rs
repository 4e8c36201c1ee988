use std::path::Path;

use sidebench_shell::{Part, Script, Taking};

/// Such as `Discard All a/ f g`: the action, what is taken, the folder and the pathspecs.
fn describe(taking: &Taking) -> String {
    let untracked = taking.untracked;
    let more = [
        (untracked.unignored, "+new"),
        (untracked.ignored, "+ignored"),
        (untracked.spares_folders, "-folders"),
        (taking.may_start_with_revision, "?"),
    ];
    let more: String = more.iter().filter(|(is_set, _)| *is_set).map(|(_, sign)| *sign).collect();
    let folder = taking.folder.as_ref().map_or("?".into(), |folder| folder.display().to_string());
    format!("{:?} {:?}{more} {folder}/ {}", taking.action, taking.tracked, taking.pathspecs.join(" "))
}

#[test]
fn git_commands_that_take_uncommitted_work() {
    for (command, expected) in [
        ("git reset -q --hard HEAD~1", "Discard All / :/"),
        (
            "cd a && /usr/bin/git -c x=y --no-pager -C b reset --hard >/dev/null 2>&1 || true",
            "Discard All a/b/ :/",
        ),
        ("(cd a; ls); X=1 env Y=2 timeout 5 git checkout -- f 'g h'", "Discard Unstaged / f g h"),
        ("bash -lc 'cd a && git checkout main -- .'", "Discard All a/ ."),
        ("sidebench exec --name x -- git checkout .", "Discard Unstaged? / ."),
        ("git checkout -f main", "Discard All / :/"),
        ("git checkout -f .", "Discard Unstaged? / ."),
        ("git switch --discard-changes main", "Discard All / :/"),
        ("git diff --name-only | xargs git checkout --", "Discard Unstaged / :/"),
        ("cd \"$(git rev-parse --show-toplevel)\"; git restore $FILES", "Discard Unstaged ?/ :/"),
        ("git restore -SW -s HEAD src", "Discard All / src"),
        ("git clean -f", "Discard None+new-folders / ."),
        (
            "git clean -fdx -e .env",
            "Discard None+new+ignored / . :(exclude,glob)**/.env :(exclude,glob)**/.env/**",
        ),
        ("git clean -fX a", "Discard None+ignored / a"),
        ("git stash; make; git stash pop", "Stash All / :/"),
        ("git stash push -um 'a -- b' -- f", "Stash All+new / f"),
        ("git stash save -a some words", "Stash All+new+ignored / :/"),
        ("git stash --staged", "Stash Staged / :/"),
        ("if true; then git add -A; fi", "Stage All+new / :/"),
        ("git add -u \"$PWD\"", "Stage All / ."),
        ("bash <<E\ngit restore {f,g}\nE", "Discard Unstaged / :/"),
        ("git commit -am \"$(cat <<'EOF'\nIt's git reset --hard\nEOF\n)\"", "Stage All / :/"),
        ("cat <<EOF > f && git add .\ngit clean -fd\nEOF", "Stage All+new / ."),
    ] {
        let takings = Script::parse(command).git_takings();
        assert_eq!(Vec::from_iter(takings.iter().map(describe)), [expected], "{command}");
    }
}

#[test]
fn commands_that_take_none() {
    for command in [
        "echo git reset --hard",
        "grep 'git clean -fd' notes # git stash",
        "git reset HEAD~1; git reset --soft main",
        "git checkout -b new main; git checkout -; git checkout \"$BRANCH\"; git switch -c fix",
        "git restore --staged .",
        "git clean -ndx; git add -n .; git reset --hard --help",
        "git stash list; git stash pop; git stash apply stash@{1}",
        "git add $FILES; git commit -m '-a'; git commit --amend --no-edit",
        "",
        "git",
        "git -C",
        "cd \"$(mktemp -d)\" && git init && git add -A",
        "'git reset --hard",
    ] {
        assert_eq!(Script::parse(command).git_takings(), [], "{command}");
    }
}

#[test]
fn the_lines_that_a_command_prints() {
    for (command, path, part, only_prints) in [
        ("cat -n f 2>/dev/null", "f", Part::ALL, true),
        ("cd a && sed -n '3,9p' \"f g\"", "a/f g", Part::Lines(2..9), true),
        ("nl -ba f | sed -n '2,$p'", "f", Part::Lines(1..usize::MAX), true),
        ("/bin/bash -c 'head f'", "f", Part::Lines(0..10), true),
        ("head -25 f", "f", Part::Lines(0..25), true),
        ("tail -n +3 f", "f", Part::Lines(2..usize::MAX), true),
        ("tail -n2 f", "f", Part::Last(2), true),
        ("head -c 5 f", "f", Part::Unknown, true),
        ("head -5 f | tail -1", "f", Part::Unknown, true),
        ("cat f | grep x", "f", Part::Unknown, false),
        ("make; cat f; cat g > h; x=$(cat i); sed -i -n 1p j; sed -n 'w k' l", "f", Part::ALL, false),
    ] {
        let script = Script::parse(command);
        let printed = Vec::from_iter(script.printed().into_iter().map(|it| (it.path, it.part)));
        assert_eq!((printed, script.only_prints()), (vec![(path.into(), part)], only_prints), "{command}");
    }
    assert!(!Script::parse("cat > f <<EOF\nx\nEOF").only_prints());
}

#[test]
fn the_files_that_a_command_types_out() {
    let words = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    for (command, expected) in [
        ("cd a && cat > f <<'EOF'\none\nEOF\necho two >> f; tee -a f <<< three", "a/f: one two three"),
        ("cat <<EOF > f && echo done\none\nEOF", "f: one"),
        ("cat <<-EOF | tee f\n\tone\n\tEOF", "f: one"),
        ("echo hi && printf '%s\\n' \"$(date)\" b | tee f", "f: %s\\n $(date) b"),
        ("{ echo one; echo two; } > f; for x in y; do echo three; done >> f", "f: one two three"),
        ("echo one > t; mv t f; sort f > t", "f: one"),
        ("bash <<'EOF'\nrm f; echo one >> f\nEOF", "f: one"),
        ("echo one > \"$FILE\"", "any: one"),
        ("/bin/bash -c \"python3.12 -c 'one'\"", "any: one"),
        ("uv run python - <<E\none\nE", "any: one"),
        ("echo one; echo two >> f; echo three >&2; diff f - <<E\nfour\nE", ""),
        ("grep -Fxf - f > t <<E\none\nE\nhead f > u; echo two >> u; mv u f", ""),
        ("sed -i s/a/b/ f; perl -ni -e 'print if /a/' f; python -c 'json.load(open(\"f\"))'", ""),
    ] {
        let typed = Script::parse(command).typed();
        let files = typed.files.iter().map(|(path, text)| format!("{}: {}", path.display(), words(text)));
        let others = typed.for_any_file("").map(|text| format!("any: {}", words(text)));
        assert_eq!(Vec::from_iter(files.chain(others)).join(", "), expected, "{command}");
    }
    let script = Script::parse("python -c '(Path(\"a\") / \"f.py\").write_text(\"x.read()\")'");
    assert!(script.mentions(Path::new("a/f.py")));
    assert_eq!(script.typed().for_any_file("x.read()").count(), 1);
}

#[test]
fn deep_and_long_commands_need_no_deep_stack() {
    let nested = format!("{}git stash{}", "echo $(".repeat(2000), ")".repeat(2000));
    let chained = format!("{}git stash", "true && ".repeat(20_000));
    for command in [nested, chained] {
        assert_eq!(Script::parse(&command).git_takings().len(), 1);
    }
}
