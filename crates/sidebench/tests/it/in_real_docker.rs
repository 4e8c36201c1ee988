//! Runs in real containers. They need no npm: `cargo test --no-default-features -- --ignored in_real_docker`, with a
//! static binary in `SIDEBENCH_STATIC_BIN`.

use crate::bench::Bench;
use crate::in_containers::{commits_outlive_the_container, repository, static_binary};
use sidebench_testkit::Scratch;

/// It has git, and an older C library than most machines that build Sidebench.
const IMAGE: &str = "buildpack-deps:bullseye-scm";

fn with_engine() -> (Bench, String) {
    let mut bench = repository();
    // The sealed home would hide the user's engine.
    let config = format!("DOCKER_CONFIG={}/.docker", std::env::var("HOME").unwrap());
    let own = std::env::vars()
        .filter(|(name, _)| name.starts_with("DOCKER_"))
        .map(|(name, it)| format!("{name}={it}"));
    bench.wrapper = ["env".into(), config].into_iter().chain(own).collect();
    bench.binary = static_binary();
    bench.start();
    (bench, std::env::var("SIDEBENCH_DOCKER_IMAGE").unwrap_or(IMAGE.into()))
}

#[test]
#[ignore = "needs a Docker engine, in which it makes containers"]
fn runs_work_in_any_image_as_any_user_and_on_a_read_only_root() {
    let (bench, image) = with_engine();
    for (image, run_args) in [
        (&*image, ""),
        ("busybox", ""),
        (&image, "--cap-drop ALL"),
        (&image, "--user 4242:4242"),
        (&image, "--read-only --volume /root"),
    ] {
        bench.use_container(image, run_args);
        bench.works_in_container(&format!("test ! -e '{}'", bench.root.display()));
    }
}

#[test]
#[ignore = "needs a Docker engine, in which it makes containers"]
fn what_cannot_start_is_named_and_leaves_no_container() {
    let (bench, image) = with_engine();
    for (run_args, cause) in [("--tmpfs /root", "mounted noexec"), ("--device /dev/none", "/dev/none")] {
        bench.use_container(&image, run_args);
        assert!(bench.container_problem()["message"].as_str().unwrap().contains(cause));
    }
    let docker = shlex::try_join(bench.wrapper.iter().map(String::as_str)).unwrap() + " docker";
    assert_eq!(
        bench.sh(&format!("{docker} ps -aq --filter 'label=sidebench.home={}'", bench.home.display())),
        ""
    );
}

#[test]
#[ignore = "needs a Docker engine, in which it makes a container"]
fn commits_have_my_name_and_outlive_the_container() {
    let (mut bench, image) = with_engine();
    bench.use_container(&image, "--rm");
    commits_outlive_the_container(&mut bench);
}
