//! Runs libFuzzer on each target in `fuzz/`.

use std::fs;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::{Counts, Trial};
use crate::shell::{cargo, repository, run, target_dir};

const TIME_A_TARGET: Duration = Duration::from_mins(1);

pub(super) fn run_targets(trial: &Trial) -> Result<Counts> {
    let mut build = cargo(
        "build --locked --workspace --no-default-features --features sidebench-fuzz/libfuzzer --bin fuzz",
    );
    run(build.env("RUSTC_WORKSPACE_WRAPPER", repository().join("fuzz/instrument.sh")))?;
    let mut counts = Counts::default();
    for seeds in fs::read_dir(repository().join("fuzz/seeds"))? {
        let (seeds, name) = seeds.map(|entry| (entry.path(), entry.file_name()))?;
        // What it finds is kept for the next run, and so is an input that shows a fault.
        let found = target_dir().join("fuzz").join(&name);
        fs::create_dir_all(&found)?;
        let mut fuzz = Command::new(target_dir().join("debug/fuzz"));
        fuzz.env("FUZZ_TARGET", &name).args([&found, &seeds]).current_dir(&found);
        fuzz.args(["-timeout=10", "-max_len=2048", "-print_final_stats=1", &format!("-seed={}", trial.seed)]);
        let output =
            fuzz.arg(format!("-max_total_time={}", trial.time(TIME_A_TARGET).as_secs().max(1))).output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        let ending: Vec<_> = said.lines().filter(|line| !line.starts_with('#')).collect();
        ensure!(output.status.success(), "in {}:\n{}", found.display(), ending.join("\n"));
        let inputs = ending.iter().find_map(|line| line.strip_prefix("stat::number_of_executed_units:"));
        counts.add(
            &format!("inputs to {}", name.display()),
            inputs.context("libFuzzer gave no count")?.trim().parse()?,
        );
    }
    Ok(counts)
}
