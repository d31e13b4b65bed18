//! The `maybeset-bench` command.

fn main() -> std::process::ExitCode {
    maybeset_bench::Harness::new().main()
}
