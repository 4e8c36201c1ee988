//! Status and find after each of many random steps, against git's own answers.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Dice, Scratch, each};

use crate::bench::Bench;

const PATHS: &[&str] =
    &["a", "b.log", "d", "d/a", "d/e", "d/e/f", "d0", "out/g", "out/h/i", "n/a", "*", "é x"];
/// `$p` and `$q` are paths, and `$n` is the step's number. Many are not possible as things stand, and fail.
const STEPS: &[&str] = &[
    r#"mkdir -p "$(dirname "$p")"; seq $n $((n + 20)) > "$p""#,
    r#"mkdir -p "$(dirname "$p")"; seq $n $((n + 20)) > "$p""#,
    r#"mkdir -p "$(dirname "$p")"; seq $n $((n + 20)) > "$p""#,
    r#"echo $n >> "$p""#,
    r#"echo $n >> "$p""#,
    r#"git show ":./$p" > ../shown && cat ../shown > "$p""#,
    r#"rm -r "$p""#,
    r#"mv -T "$p" "$q""#,
    r#"chmod +x "$p""#,
    r#"ln -s nowhere "$p""#,
    r#"git add -f "$p""#,
    r#"git add -A"#,
    r#"git add -N "$p""#,
    r#"git mv "$p" "$q""#,
    r#"git mv "$p" "$p.moved""#,
    r#"echo $n >> "$p.moved""#,
    r#"git rm -r --cached "$p""#,
    r#"git commit -m $n"#,
    r#"git checkout -b topic/$n"#,
    r#"git stash"#,
    r#"git stash pop"#,
    r#"git stash drop stash@{1}"#,
    r#"echo "$q" > "$(dirname "$p")/.gitignore""#,
    r#"echo "$p" > "$(git rev-parse --git-path info/exclude)""#,
    r#"git config --global core.excludesFile '~/ignored'; echo "$p" > ~/ignored"#,
    r#"git config core.fileMode $((n % 2))"#,
    r#"git init n; git -C n commit --allow-empty -m $n"#,
    r#"rm -rf n/.git"#,
];

impl Bench {
    fn git_lines(&self, command: &str) -> Vec<String> {
        self.sh(&format!("git --no-optional-locks {command}"))
            .split_terminator('\0')
            .map(Into::into)
            .collect()
    }

    /// As `git status --short` has them, with the path that a rename came from.
    fn status_by_git(&self, from_top: &str) -> Value {
        let fields = self.git_lines("status --porcelain -z -uall --ignore-submodules=dirty .");
        let mut fields = fields.iter();
        let mut entries = BTreeSet::new();
        let inside = |path: &str| path.strip_prefix(from_top).unwrap().trim_end_matches('/').to_owned();
        while let Some((letters, path)) = fields.next().map(|field| field.split_at(3)) {
            let origin = letters.contains('R').then(|| inside(fields.next().unwrap()));
            let is_conflict = letters.contains('U') || ["AA ", "DD "].contains(&letters);
            entries.insert((
                inside(path),
                if is_conflict { "UU".into() } else { letters[..2].replace('T', "M") },
                origin,
            ));
        }
        let facts = self.sh("git branch --show-current; git log -1 --format=%s; git stash list | wc -l");
        json!([entries, facts.split_whitespace().collect::<Vec<_>>()])
    }

    fn status_by_us(&self) -> Value {
        let status = self.call("editor::git::status", json!({}));
        let letter = |state: &Value| match state.as_str().unwrap() {
            "unchanged" => " ".into(),
            "untracked" => "?".into(),
            "conflicted" => "U".into(),
            other => other[..1].to_uppercase(),
        };
        let short = |entry: &Value| {
            let [path, origin] =
                ["path", "renamed_from"].map(|field| entry[field].as_str().map(String::from));
            (path.unwrap(), letter(&entry["index"]) + &letter(&entry["worktree"]), origin)
        };
        let mut entries: Vec<_> = status["entries"].as_array().unwrap().iter().map(short).collect();
        entries.sort();
        json!([entries, [status["branch"], status["head"]["subject"], status["stashes"].to_string()]])
    }
}

fn agree_with_git(seed: u64, from_top: &str) {
    let setup =
        "mkdir -p sub/d sub/out d out; for f in a d/a out/g; do seq 50 | sed s,^,$f, | tee $f > sub/$f; done";
    let mut bench = Bench::prepare(&format!(
        "git init -q; {setup}; git add -A; echo out > .gitignore; git commit -qm first"
    ));
    bench.root.push(from_top);
    bench.start();
    let mut dice = Dice(seed);
    let mut choose = |options: &[&'static str]| options[dice.below(options.len())];
    let mut history = String::new();
    for n in 0..std::env::var("STATUS_STEPS").map_or(120, |steps| steps.parse().unwrap()) {
        let step = format!(
            "n={n} p='{}' q='{}'; ({}) > /dev/null 2>&1 || true\n",
            choose(PATHS),
            choose(PATHS),
            choose(STEPS)
        );
        history += &step;
        bench.sh(&step);
        assert_eq!(bench.status_by_us(), bench.status_by_git(from_top), "{history}");

        let is_file = |path: &String| bench.root.join(path).symlink_metadata().is_ok_and(|it| !it.is_dir());
        for (include_untracked, flags) in [(false, ""), (true, "--cached --others --exclude-standard")] {
            // Git does not look into the repository `n`, and find does.
            let is_compared = |path: &String| is_file(path) && !path.starts_with("n/");
            let listed = BTreeSet::from_iter(
                bench.git_lines(&format!("ls-files -z {flags}")).into_iter().filter(is_compared),
            );
            let found = bench.call(
                "editor::find",
                json!({ "query": "", "limit": 999, "include_untracked": include_untracked }),
            );
            let mut found: Vec<String> = serde_json::from_value(each(&found["matches"], "path")).unwrap();
            found.retain(|path| !path.starts_with("n/"));
            assert_eq!(found, Vec::from_iter(listed), "{history}");
        }
    }
}

#[test]
fn status_and_find_agree_with_git() {
    agree_with_git(1, "");
}

#[test]
fn they_agree_in_a_subfolder_of_the_repository_too() {
    agree_with_git(2, "sub/");
}

#[test]
fn git_is_asked_only_about_what_has_changed() {
    let mut bench = Bench::prepare("git init -q; echo a > a; echo b > b; git add -A; git commit -qm first");
    let git = bench.sh("command -v git");
    bench.install(
        "git",
        &format!("echo \"$*\" >> {}/asked; exec {} \"$@\"", bench.scratch.display(), git.trim()),
    );
    bench.start_with_own_path(&[]);
    let asked = || {
        bench.sh(": > ../asked");
        bench.call("editor::git::status", json!({}));
        bench.sh("sed -n 's/.* status .* -- //p' ../asked")
    };
    assert_eq!([asked(), asked()], [".\n", ""]);
    bench.sh("echo changed > a; echo new > c");
    assert_eq!([asked(), asked()], [":(literal)c\n", ""]);
}

#[test]
fn status_agrees_where_line_ends_are_converted_or_git_fails_for_a_while() {
    let bench = Bench::repository(
        "git config core.autocrlf true; printf 'a\\r\\n' > f; echo a > hidden; echo a > old",
    );
    for step in [
        "printf 'b\\r\\n' > f",
        "printf 'a\\r\\n' > f",
        "git update-index --assume-unchanged hidden",
        "echo b > hidden",
        "cp old new; git add -N new; rm old new",
        "echo a > new",
    ] {
        bench.sh(step);
        assert_eq!(bench.status_by_us(), bench.status_by_git(""), "{step}");
    }
    bench.sh("cp .git/config ../config; echo '[' >> .git/config");
    assert_ne!(bench.raw("editor::git::status", &json!({})).0, 200);
    for step in ["cp ../config .git/config", "git checkout -qb other"] {
        bench.sh(step);
        assert_eq!(bench.status_by_us(), bench.status_by_git(""), "{step}");
    }
}
