//! The README's tour, as it is written there, with an installed command: in an empty home, outside the checkout.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::client::text;
use crate::shell::{output, repository};

pub(crate) fn take_tour(program: &Path) -> Result<()> {
    let home = tempfile::tempdir()?;
    let folder = home.path().join("tour");
    fs::create_dir(&folder)?;
    fs::write(home.path().join(".gitconfig"), "[user]\nname = Tour\nemail = tour@example.invalid\n")?;
    let installed = program.parent().context("no folder")?.to_owned();
    let path = env::join_paths([installed].into_iter().chain(env::split_paths(&env::var("PATH")?)))?;
    let shell = |script: &str| {
        let mut shell = Command::new("sh");
        shell.env_clear().env("HOME", home.path()).env("PATH", &path).env("BROWSER", "true");
        output(shell.args(["-ec", script]).current_dir(&folder))
    };
    tour(&folder, &shell).and(shell("sidebench stop").map(drop))
}

fn tour(folder: &Path, shell: &dyn Fn(&str) -> Result<String>) -> Result<()> {
    let readme = fs::read_to_string(repository().join("README.md"))?;
    let blocks = readme.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    let parts: Vec<&str> = blocks.filter(|block| block.contains("sidebench exec")).collect();
    let [accident, two_authors] = parts[..] else {
        anyhow::bail!("the README's tour no longer has two parts")
    };
    let holds =
        |name: &str, text: &str| fs::read_to_string(folder.join(name)).is_ok_and(|found| found == text);

    let printed = shell(accident)?;
    ensure!(printed.ends_with("apples\nbread\ncheese\nKEY=1234\n"), "the accident is not undone: {printed}");
    let printed = shell(two_authors)?;
    let is_the_robots = |line: &str| line.contains("robot") && line.contains("APPLES");
    ensure!(printed.lines().any(is_the_robots), "blame is wrong: {printed}");
    ensure!(
        holds("list.txt", "apples\nbread\ncheese\ndates\n") && holds(".env", "KEY=1234\n"),
        "the undo is wrong"
    );
    ensure!(!folder.join("list.txt.bak").exists(), "the robot's file is left");

    let opened: Value = serde_json::from_str(&shell("sidebench open . --no-browser --json")?)?;
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let page = agent.get(text(&opened["url"])).call()?.body_mut().read_to_string()?;
    ensure!(page.contains("<script"), "the page is not embedded");
    Ok(())
}
