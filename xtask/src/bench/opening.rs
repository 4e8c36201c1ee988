//! The benchmark of opening a large checkout.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use serde_json::{Value, json};

use crate::daemon::Daemon;

pub(super) fn measure(corpus: &Path) -> Result<()> {
    let started = Instant::now();
    let daemon = Daemon::start(corpus)?;
    let file = daemon.call("editor::open", json!({ "path": "README" }))?;
    let save = |content: &Value| daemon.call("editor::save", json!({ "path": "README", "content": content }));
    save(&json!("changed\n"))?;
    let first_save = started.elapsed();
    save(&file["content"])?;
    daemon.await_ready("baseline")?;
    println!("From start to first open and save: {first_save:.2?}");
    println!(
        "Baseline complete after {:.1?}, with {:.1} MB stored\n",
        started.elapsed(),
        daemon.stored_bytes()? as f64 / 1e6
    );
    Ok(())
}
