//! The benchmarks behind docs/performance.md.

mod journal;
mod trace;

use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;

use crate::shell::{cargo, run};

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Part {
    Journal,
    Trace,
    Companion,
}

pub(crate) fn measure(only: Option<Part>, corpus: Option<&Path>) -> Result<()> {
    let build = || run(&mut cargo("build --release --locked"));
    let parts = if only.is_some() { only.as_slice() } else { Part::value_variants() };
    parts.iter().try_for_each(|part| match part {
        Part::Journal => build().and_then(|()| journal::measure(corpus)),
        Part::Trace => build().and_then(|()| trace::measure()),
        Part::Companion => run(&mut cargo("bench --locked --package sidebench-companion --bench intake")),
    })
}
