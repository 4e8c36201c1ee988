//! The `sidebench` command.

fn main() -> std::process::ExitCode {
    sidebench::main()
}
