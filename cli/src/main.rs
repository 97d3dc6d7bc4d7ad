//! The `alight` binary. Its code is in the library, so that a crate's own tests can carry it too.

fn main() -> std::process::ExitCode {
    alight::main()
}
