//! The benchmarks behind docs/performance.md.

mod chart;
mod corpus;
mod journal;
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
    Journal,
    Trace,
    Companion,
}

pub(crate) fn measure(only: Option<Part>, corpus: Option<&Path>) -> Result<()> {
    let corpus = || corpus.map_or_else(corpus::linux, |given| Ok(given.canonicalize()?));
    let parts = if only.is_some() { only.as_slice() } else { Part::value_variants() };
    parts.iter().try_for_each(|part| match part {
        Part::Speed => build_release().and_then(|()| speed::measure(&corpus()?)),
        Part::Journal => build_release().and_then(|()| journal::measure(&corpus()?)),
        Part::Trace => build_release().and_then(|()| trace::measure()),
        Part::Companion => run(&mut cargo("bench --locked --package sidebench-companion --bench intake")),
    })
}
