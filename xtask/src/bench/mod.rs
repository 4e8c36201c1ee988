//! The benchmarks behind docs/performance.md.

mod bystander;
mod chart;
mod corpus;
mod editors;
mod floods;
mod history;
mod linking;
mod opening;
mod recovery;
mod speed;
mod trace;
mod undo;

use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::daemon::{build_release, release_binary};
use crate::shell::{cargo, install_packages, run};
use crate::suites;

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Part {
    Speed,
    Opening,
    History,
    Undo,
    Floods,
    Trace,
    Unpacking,
    Recovery,
    Editors,
    Page,
    Linking,
    Companion,
}

pub(crate) fn measure(only: Option<Part>, corpus: Option<&Path>) -> Result<()> {
    let corpus = || corpus.map_or_else(corpus::linux, |given| Ok(given.canonicalize()?));
    let parts = if only.is_some() { only.as_slice() } else { Part::value_variants() };
    for part in parts {
        match part {
            Part::Speed => build_release().and_then(|()| speed::measure(&corpus()?)),
            Part::Opening => build_release().and_then(|()| opening::measure(&corpus()?)),
            Part::History => build_release().and_then(|()| history::measure()),
            Part::Undo => build_release().and_then(|()| undo::measure()),
            Part::Floods => build_release().and_then(|()| floods::measure()),
            Part::Page => measure_page(),
            Part::Trace => build_release().and_then(|()| trace::measure(trace::BUILDS)),
            Part::Unpacking => build_release().and_then(|()| trace::measure(trace::UNPACKING)),
            Part::Recovery => build_release().and_then(|()| recovery::measure()),
            Part::Editors => build_release().and_then(|()| editors::measure()),
            Part::Linking => linking::measure(),
            Part::Companion => run(&mut cargo("bench --locked --package sidebench-companion --bench intake")),
        }?;
    }
    Ok(())
}

fn measure_page() -> Result<()> {
    let browser = suites::browser().context(suites::GET_CHROMIUM)?;
    install_packages()?;
    run(&mut cargo("build --release --locked"))?;
    run(&mut suites::in_browser(&release_binary(), &browser, "run bench:page"))
}
