//! Each lit test in test-suite/, as a test of `cargo test`.

fn main() -> std::process::ExitCode {
    alight::Suite::new("../test-suite").run()
}
