//! The benchmarks behind docs/performance.md.

mod chart;
mod corpus;
mod editors;
mod history;
mod linking;
mod opening;
mod recovery;
mod speed;
mod trace;

use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;

use crate::daemon::build_release;
use crate::shell::{cargo, run};

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Part {
    Speed,
    Opening,
    History,
    Trace,
    Recovery,
    Editors,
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
            Part::Trace => build_release().and_then(|()| trace::measure()),
            Part::Recovery => build_release().and_then(|()| recovery::measure()),
            Part::Editors => build_release().and_then(|()| editors::measure()),
            Part::Linking => linking::measure(),
            Part::Companion => run(&mut cargo("bench --locked --package sidebench-companion --bench intake")),
        }?;
    }
    Ok(())
}
