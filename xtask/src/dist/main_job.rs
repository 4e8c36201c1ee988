//! The README's tour, with a binary that has only itself: in an empty home, outside the checkout.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::client::text;
use crate::shell::output;

pub(crate) fn do_main_job(binary: &Path) -> Result<()> {
    let home = tempfile::tempdir()?;
    let folder = home.path().join("tour");
    fs::create_dir(&folder)?;
    let sidebench = |args: &[&str]| {
        let mut command = Command::new(binary);
        command.env_clear().env("HOME", home.path()).envs(env::var_os("PATH").map(|path| ("PATH", path)));
        output(command.args(args).current_dir(&folder))
    };
    tour(&folder.join("list.txt"), &sidebench).and(sidebench(&["stop"]).map(drop))
}

fn tour(list: &Path, sidebench: &dyn Fn(&[&str]) -> Result<String>) -> Result<()> {
    fs::write(list, "apples\nbread\ncheese\n")?;
    let opened: Value = serde_json::from_str(&sidebench(&["open", ".", "--no-browser", "--json"])?)?;
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let page = agent.get(text(&opened["url"])).call()?.body_mut().read_to_string()?;
    ensure!(page.contains("<script"), "the page is not embedded");

    let robot = "sed -i.bak s/apples/APPLES/ list.txt; echo dates >> list.txt";
    sidebench(&["exec", "--name", "robot", "--", "sh", "-c", robot])?;
    fs::write(list, fs::read_to_string(list)?.replace("bread", "rye bread"))?;
    let blame = sidebench(&["blame", "list.txt"])?;
    ensure!(blame.lines().map(|line| line.contains("robot")).eq([true, false, false, true]), "{blame}");
    sidebench(&["undo", "robot", "--yes", "--include-inferred"])?;
    ensure!(fs::read_to_string(list)? == "apples\nrye bread\ncheese\n", "the undo is wrong");
    ensure!(!list.with_extension("txt.bak").exists(), "the robot's file is left");
    Ok(())
}
