//! Search, find and status, through HTTP and beside the tools that do the same, on a corpus and on a tenth of it.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{chart, corpus};
use crate::daemon::Daemon;
use crate::shell::target_dir;

const ROUNDS: usize = 7;
/// The first five have literals. Each has its name, and whether it ignores case.
const QUERIES: [(&str, &str, bool); 6] = [
    ("A rare literal", "ieee80211_tx_status_ext", false),
    ("A common literal", "EXPORT_SYMBOL_GPL", false),
    ("A word in any case", "deadlock", true),
    ("A regex with a literal", r"[A-Z]+_SUSPEND\b", false),
    ("Four alternatives", "ERR_SYS|PME_TURN_OFF|LINK_REQ_RST|CFG_BME_EVT", false),
    ("A regex with no literal", r"\w{5}\s+\w{5}\s+\w{5}\s+\w{5}\s+\w{5}", false),
];
const IDLE: Duration = Duration::from_secs(10);

/// Medians, of milliseconds and of each round's ratio.
pub(super) struct Race {
    pub(super) name: String,
    pub(super) theirs: f64,
    pub(super) ours: f64,
    pub(super) ratio: f64,
}

type Costs = [(&'static str, f64); 6];

struct Track<'a> {
    root: &'a Path,
    daemon: &'a Daemon,
}

pub(super) fn measure(corpus: &Path) -> Result<()> {
    let tenth = tempfile::tempdir()?;
    corpus::tenth_of(corpus, tenth.path())?;
    let (races, costs) = measure_in(corpus)?;
    let (small_races, small_costs) = measure_in(tenth.path())?;
    println!(
        "| Median, ms | Theirs | Ours | Times as fast | A tenth: theirs | Ours | Times as fast |\n|---|---|---|---|---|---|---|"
    );
    for (whole, small) in races.iter().zip(&small_races) {
        let [whole_cells, small_cells] = [whole, small]
            .map(|it| format!("{} | {} | {}", figure(it.theirs), figure(it.ours), figure(it.ratio)));
        println!("| {} | {whole_cells} | {small_cells} |", whole.name);
    }
    println!("\n| Cost | Whole | A tenth |\n|---|---|---|");
    for ((name, whole), (_, small)) in costs.iter().zip(small_costs) {
        println!("| {name} | {whole:.1} | {small:.1} |");
    }
    let chart = target_dir().join("speed.svg");
    fs::write(&chart, chart::draw(&races))?;
    println!("\nThe chart is {}", chart.display());
    Ok(())
}

fn measure_in(root: &Path) -> Result<(Vec<Race>, Costs)> {
    let mut daemon = Daemon::start(root)?;
    daemon.await_ready("baseline")?;
    daemon.await_ready("index")?;

    let races = Track { root, daemon: &daemon }.races()?;
    thread::sleep(IDLE);
    let before = daemon.cpu_seconds()?;
    thread::sleep(IDLE);
    let idle_ms = (daemon.cpu_seconds()? - before) * 1e3;
    let memory = daemon.megabytes("RssAnon")?;
    let most_memory = daemon.megabytes("VmHWM")?;

    // Now that the journal has its baseline, the index can be timed by itself.
    daemon.restart(|home| Ok(fs::remove_dir_all(home.join("index"))?))?;
    daemon.await_ready("index")?;
    let build_cpu = daemon.cpu_seconds()?;
    let index_bytes = daemon.index_bytes()?;
    let started = daemon.restart(|_| Ok(()))?;
    daemon.await_ready("index")?;
    let restart_seconds = started.elapsed().as_secs_f64();
    let costs = [
        ("The index, MB", index_bytes as f64 / 1e6),
        ("Building it, CPU-seconds", build_cpu),
        ("From a restart until it is ready, seconds", restart_seconds),
        ("Anonymous memory after the first start and all the above, MB", memory),
        ("The most resident memory until then, MB", most_memory),
        ("CPU in 10 idle seconds, ms", idle_ms),
    ];
    Ok((races, costs))
}

/// `round` gives their time and ours. The first is not counted.
pub(super) fn race(
    name: &str,
    rounds: usize,
    round: impl FnMut(usize) -> Result<[Duration; 2]>,
) -> Result<Race> {
    let times = (0..=rounds).map(round).collect::<Result<Vec<_>>>()?;
    let median = |of: fn([f64; 2]) -> f64| {
        let mut values: Vec<f64> =
            times[1..].iter().map(|pair| of(pair.map(|time| time.as_secs_f64() * 1e3))).collect();
        values.sort_by(f64::total_cmp);
        values[rounds / 2]
    };
    Ok(Race {
        name: name.into(),
        theirs: median(|it| it[0]),
        ours: median(|it| it[1]),
        ratio: median(|it| it[0] / it[1]),
    })
}

fn geometric_mean(name: &str, races: &[Race]) -> Race {
    let mean = |of: fn(&Race) -> f64| races.iter().map(of).product::<f64>().powf(1.0 / races.len() as f64);
    Race {
        name: name.into(),
        theirs: mean(|it| it.theirs),
        ours: mean(|it| it.ours),
        ratio: mean(|it| it.ratio),
    }
}

impl Track<'_> {
    fn races(&self) -> Result<Vec<Race>> {
        let mut races = QUERIES.iter().map(|query| self.search(*query)).collect::<Result<Vec<_>>>()?;
        races.insert(5, geometric_mean("The five with literals, geometric mean", &races[..5]));
        let finds = ["schedcore", "drvnetintel", "mk"].into_iter().map(|query| self.find(query));
        races.push(geometric_mean("Find, geometric mean of three", &finds.collect::<Result<Vec<_>>>()?));
        races.extend(self.statuses()?);
        Ok(races)
    }

    /// How long it took, and how many lines it printed.
    fn run(&self, words: &[&str]) -> Result<(Duration, usize)> {
        let mut command = Command::new(words[0]);
        let started = Instant::now();
        let output = command.args(&words[1..]).current_dir(self.root).stdin(Stdio::null()).output();
        let output = output.with_context(|| format!("is {} installed?", words[0]))?;
        let took = started.elapsed();
        ensure!(output.stderr.is_empty(), "{}: {}", words[0], String::from_utf8_lossy(&output.stderr));
        Ok((took, output.stdout.iter().filter(|byte| **byte == b'\n').count()))
    }

    fn search(&self, (name, pattern, ignore_case): (&str, &str, bool)) -> Result<Race> {
        race(name, ROUNDS, |_| {
            let case = if ignore_case { "-i" } else { "-s" };
            let (theirs, lines) = self.run(&["rg", "-n", "--hidden", "-g", "!.git", case, "-e", pattern])?;
            let (ours, found) = self
                .daemon
                .timed("editor::search", json!({ "pattern": pattern, "ignore_case": ignore_case }))?;
            ensure!(found["total"] == lines, "{pattern}: {} lines, and ripgrep has {lines}", found["total"]);
            Ok([theirs, ours])
        })
    }

    fn find(&self, query: &str) -> Result<Race> {
        race(query, ROUNDS, |_| {
            let (theirs, lines) = self.run(&["sh", "-c", &format!("git ls-files | fzf --filter {query}")])?;
            let (ours, found) = self.daemon.timed("editor::find", json!({ "query": query }))?;
            ensure!(count(&found["matches"]) == lines.min(50), "{query}: other paths than fzf's");
            Ok([theirs, ours])
        })
    }

    fn status(&self) -> Result<[Duration; 2]> {
        let (ours, status) = self.daemon.timed("editor::git::status", json!({}))?;
        let (theirs, lines) = self.run(&["git", "--no-optional-locks", "status", "--porcelain=v2"])?;
        ensure!(count(&status["entries"]) == lines, "another status than git's");
        Ok([theirs, ours])
    }

    fn statuses(&self) -> Result<[Race; 2]> {
        let unchanged = race("Status, nothing changed", ROUNDS, |_| self.status())?;
        let found = self.daemon.call("editor::find", json!({ "query": "drivers/net/main.c" }))?;
        let path = found["matches"][0]["path"].as_str().context("this is no Linux tree")?;
        let file = self.root.join(path);
        let original = fs::read_to_string(self.root.join(path))?;
        let edited = race("Status, after one edit", ROUNDS, |round| {
            fs::write(&file, format!("{original}// {round}\n"))?;
            self.status()
        });
        fs::write(file, original)?;
        Ok([unchanged, edited?])
    }
}

fn count(list: &Value) -> usize {
    list.as_array().map_or(0, Vec::len)
}

/// To three digits.
fn figure(value: f64) -> String {
    format!("{value:.*}", (2.0 - value.log10().floor()).clamp(0.0, 3.0) as usize)
}
