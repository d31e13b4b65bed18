//! The `maybeset-bench` command.

use maybeset_bench::CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

fn main() -> std::process::ExitCode {
    maybeset_bench::Harness::new().main()
}
