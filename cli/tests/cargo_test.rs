//! `alight::Suite`, as Cargo and cargo-nextest drive it. A copy of this program named `lit-…`
//! is the test program of a package that each check makes up.

#[allow(dead_code)]
#[path = "it/project.rs"]
mod project;
#[allow(dead_code)]
#[path = "it/system.rs"]
mod system;

use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use libtest_mimic::{Arguments, Trial};
use project::{Output, Project};

macro_rules! trials {
    ($($check:ident),*) => {
        vec![$(Trial::test(stringify!($check), || {
            $check();
            Ok(())
        })),*]
    };
}

fn main() -> ExitCode {
    let name = std::env::current_exe().unwrap().file_name().unwrap().to_owned();
    if !name.to_string_lossy().starts_with("cargo_test-") {
        return alight::Suite::new("tests/lit").path("tools").param("answer", 42).run();
    }
    let trials = trials![
        verdicts_become_libtests,
        nextest_lists_the_tests_and_runs_one,
        the_binary_just_built_hides_any_other,
        nextests_own_variables_name_the_binaries,
        the_program_stands_in_for_alight,
        a_failures_hint_updates_it,
        python_configurations_get_parameters,
        a_missing_suite_or_cargo_is_an_error,
        a_signal_ends_the_tests_and_is_no_success
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

struct Package {
    project: Project,
    program: PathBuf,
    _build: tempfile::TempDir,
}

impl Package {
    /// `files` are the suite's. The package's binary `myc` prints `new`.
    fn new(files: &[(&str, &str)]) -> Self {
        let build = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let program = build.path().join("lit-0123").with_extension(std::env::consts::EXE_EXTENSION);
        // By another process: a child of this one could inherit the descriptor and keep it busy.
        let mut copy = Project::new(&[]).program("cp", &[]);
        Output::of(
            copy.arg(std::env::current_exe().unwrap()).arg(&program).current_dir(build.path()),
        )
        .exits(0);
        let package = Self { project: Project::new(&[]), program, _build: build };
        for (name, text) in files {
            package.project.write(&format!("tests/lit/{name}"), text);
        }
        package.add_program("target/release/myc", "new");
        package
    }

    fn add_program(&self, name: &str, prints: &str) {
        self.project.write_script(name, &format!("echo {prints}"));
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.project.program(&self.program, args);
        command.env("CARGO_PKG_NAME", "myc");
        command.env("CARGO_MANIFEST_DIR", self.project.path(""));
        command.env("CARGO_BIN_EXE_myc", self.project.path("target/release/myc"));
        command
    }

    fn test(&self, args: &[&str]) -> Output {
        Output::of(&mut self.command(args))
    }
}

const EACH_VERDICT: [(&str, &str); 7] = [
    ("lit.toml", "name = 's'"),
    ("a/pass.test", "RUN: myc | FileCheck %s\nCHECK: new"),
    ("fail.test", "RUN: myc | FileCheck %s\nCHECK: old\n"),
    ("gpu.test", "REQUIRES: gpu\nRUN: false"),
    ("malformed.test", "no command"),
    ("xfail.test", "XFAIL: *\nRUN: false"),
    ("xpass.test", "XFAIL: *\nRUN: true"),
];

fn verdicts_become_libtests() {
    let package = Package::new(&EACH_VERDICT);
    let output = package.test(&[]);
    output.exits(101).prints("2 passed; 3 failed; 1 ignored");
    output.prints("---- s :: fail.test ----\nFAIL\ntests/lit/fail.test:1: RUN: myc");
    output.prints("---- s :: malformed.test ----\nUNRESOLVED").prints("xpass.test ----\nXPASS");
    package.test(&["a/pass"]).exits(0).prints("1 passed").prints("5 filtered out");
    package.test(&["--ignored"]).exits(0).prints("unavailable features: gpu").prints("0 passed");
}

fn nextest_lists_the_tests_and_runs_one() {
    let package = Package::new(&EACH_VERDICT);
    assert_eq!(package.test(&["--list", "--format", "terse"]).exits(0).stdout.lines().count(), 6);
    let ignored = package.test(&["--list", "--format", "terse", "--ignored"]);
    assert_eq!(ignored.stdout, "s :: gpu.test: test\n");
    // The rest of the suite is not read.
    package.project.write("tests/lit/b/lit.toml", "malformed");
    package.test(&["--exact", "s :: a/pass.test", "--nocapture"]).exits(0).prints("1 passed");
    package.test(&["--exact", "s :: fail.test", "--nocapture"]).exits(101).prints("1 failed");
    // nextest would show a test that exits with 0 as passed.
    let mut unsupported = package.command(&["--exact", "s :: gpu.test", "--ignored"]);
    Output::of(unsupported.env("NEXTEST", "1")).exits(101).prints("did not run");
}

fn the_binary_just_built_hides_any_other() {
    let package = Package::new(&[
        ("lit.toml", "path = ['../../target/debug']"),
        ("a.test", "RUN: myc > %t && extra >> %t && FileCheck %s < %t\nCHECK: new\nCHECK: extra"),
    ]);
    package.add_program("target/debug/myc", "old");
    package.add_program("tools/myc", "old");
    package.add_program("tools/extra", "extra");
    package.test(&[]).exits(0).prints("1 passed");
}

fn nextests_own_variables_name_the_binaries() {
    let package = Package::new(&EACH_VERDICT);
    package.add_program("tools/myc", "installed");
    let mut command = package.command(&["--exact", "s :: a/pass.test"]);
    command.env_remove("CARGO_BIN_EXE_myc");
    command.env("NEXTEST_BIN_EXE_myc", package.project.path("target/release/myc"));
    Output::of(&mut command).exits(0).prints("1 passed");
}

fn the_program_stands_in_for_alight() {
    let package = Package::new(&[
        ("lit.toml", "[tools]\nsay = ['myc']"),
        ("bash/lit.toml", if cfg!(windows) { "unsupported = true" } else { "shell = 'bash'" }),
        ("bash/passes.test", "RUN: for i in 1; do myc | FileCheck %s; done\nCHECK: new"),
        ("bash/fails.test", "XFAIL: *\nRUN: for i in 1; do myc | FileCheck %s; done\nCHECK: old"),
        ("script.test", "RUN: sh -c 'not false && say | count 1'"),
        ("nested.test", "RUN: alight init %t && alight run %t | FileCheck %s\nCHECK: Passed: 2"),
    ]);
    package.test(&[]).exits(0).prints(if cfg!(windows) { "2 passed" } else { "4 passed" });
}

fn a_failures_hint_updates_it() {
    let test = "RUN: sh -c 'echo first; myc; echo value is 2' | FileCheck %s\n\
                CHECK: first\nCHECK-NEXT: new\nCHECK-NEXT: value is 1\n";
    let package = Package::new(&[("lit.toml", ""), ("a.test", test)]);
    let hint = "update: cargo test -p myc --test lit -- --alight update tests/lit/a.test\n";
    package.test(&[]).exits(101).prints(hint);
    package.test(&["--alight", "update", "tests/lit/a.test"]).exits(0);
    package.test(&[]).exits(0).prints("1 passed");
}

fn python_configurations_get_parameters() {
    let configuration = "import lit.formats\nconfig.name = 'py'\nconfig.suffixes = ['.test']\n\
        config.test_format = lit.formats.ShTest()\n\
        config.substitutions.append(('%answer', lit_config.params['answer']))";
    let test = "RUN: echo %answer | FileCheck %s\nRUN: myc\nCHECK: 42";
    let package = Package::new(&[("lit.cfg.py", configuration), ("a.test", test)]);
    for (args, said) in [(&[][..], "1 passed"), (&["--alight", "run", "tests/lit"], "Passed: 1")] {
        package.test(args).exits(0).prints(said);
    }
}

fn a_missing_suite_or_cargo_is_an_error() {
    Package::new(&[]).test(&[]).exits(2).prints("found no tests in");
    let package = Package::new(&EACH_VERDICT);
    let mut command = package.command(&[]);
    Output::of(command.env_remove("CARGO_MANIFEST_DIR")).exits(2).prints("through `cargo test`");
}

fn a_signal_ends_the_tests_and_is_no_success() {
    let test = "RUN: sh -c 'echo $$ > draft; mv draft pid; exec sleep 600'";
    let package = Package::new(&[("lit.toml", ""), ("a.test", test)]);
    let mut child = system::start_interruptible(package.command(&[]).stdout(Stdio::null()));
    system::wait_for("the test", || package.project.path("tests/lit/pid").exists());
    system::interrupt(&child);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(!system::is_running(str::from_utf8(&package.project.read("tests/lit/pid")).unwrap()));
}
