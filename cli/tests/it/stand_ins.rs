//! Nothing stands in for a program that the suite wrote, however a test reaches it.

use crate::project::{Output, Project, SHELLS};

const NAMES: [&str; 4] = ["FileCheck", "not", "count", "split-file"];

/// A call that the built-in accepts and passes.
fn call(program: &str) -> String {
    let arguments = match program.rsplit('/').next().unwrap() {
        "FileCheck" => "%s",
        "not" => "--crash sh -c 'kill -9 $$'",
        "count" => "1",
        _ => "%s %t",
    };
    format!("echo a | {{}}{program} {arguments}")
}

fn test(command: &str) -> String {
    format!("RUN: {command}\nCHECK: a\n#--- part\n")
}

#[test]
fn a_suites_own_script_is_run() {
    for (shell, name) in SHELLS.iter().flat_map(|it| NAMES.map(|name| (*it, name))) {
        let project = Project::new(&[("lit.toml", &format!("shell = '{shell}'"))]);
        project.write_script(&format!("bin/{name}"), "cat > /dev/null; echo >> \"$0.log\"");
        // In bash, the `$` keeps the internal shell from running the line.
        let start = if shell == "bash" { ": $PWD; " } else { "" };
        let mut commands = vec![
            call(&format!("%S/bin/{name}")).replace("{}", ""),
            format!(
                "export 'PATH=%S/bin%{{pathsep}}/usr/bin%{{pathsep}}/bin' && {}",
                call(name).replace("{}", "")
            ),
            call(name).replace("{}", "env 'PATH=%S/bin%{pathsep}/usr/bin%{pathsep}/bin' "),
        ];
        commands.iter().enumerate().for_each(|(number, command)| {
            project.write(&format!("{number}.test"), test(&format!("{start}{command}")))
        });
        let launchers = ["", "xargs -I_ "].into_iter().take(if cfg!(unix) { 2 } else { 1 });
        let on_path = launchers.map(|launcher| call(name).replace("{}", launcher));
        project.write("own/lit.toml", "path = ['../bin']");
        for (number, command) in on_path.enumerate() {
            project.write(&format!("own/{number}.test"), test(&format!("{start}{command}")));
            commands.push(command);
        }
        project.alight(&["run", "-v", "-j1", "."]).exits(0);
        let calls = project.read(&format!("bin/{name}.log")).len();
        assert_eq!(calls, commands.len(), "{name} under {shell}");
    }
}

#[test]
fn a_look_alike_is_run_and_a_missing_program_is_stood_in_for() {
    for name in NAMES {
        let config = "import lit.formats\nconfig.name, config.suffixes = 's', ['.test']\n\
             config.test_format = lit.formats.ShTest()\n\
             config.substitutions.append(('%tool', os.path.dirname(__file__) + '/bin/NAME'))";
        let command = call(name).replace(&format!("{{}}{name}"), "%tool");
        let project = Project::new(&[("lit.cfg.py", &config.replace("NAME", name))]);
        project.write("a.test", test(&command));
        project.alight(&["run", "."]).exits(0);
        // A compiled program, which on Windows each script has beside it.
        project.write_script(&format!("bin/{name}"), "exit 1");
        if cfg!(unix) {
            let copy = ["-c", r#"cp "$(which false)" "bin/$0""#, name];
            Output::of(&mut project.program("sh", &copy)).exits(0);
        }
        project.alight(&["run", "."]).exits(1);
    }
}

#[test]
fn a_program_that_a_test_failed_to_build_is_missing() {
    let project = Project::new(&[("lit.toml", ""), ("a.test", "RUN: echo a | %t/count 1")]);
    project.alight(&["run", "."]).exits(1).prints("not found");
}

#[test]
fn a_wrapper_reaches_the_program_that_it_is_named_after() {
    let config = "path = ['bin']\n[tools]\ncompiler = '%{here}/wrapper'";
    let test = "RUN: compiler | FileCheck %s\nRUN: sh -c compiler | FileCheck %s\nCHECK: real -wrapped{{$}}";
    let project = Project::new(&[("lit.toml", config), ("a.test", test)]);
    project.write_script("wrapper", "exec compiler -wrapped \"$@\"");
    project.write_script("bin/compiler", "echo real \"$@\"");
    project.alight(&["run", "-v", "--timeout=60", "."]).exits(0);
}

#[test]
#[cfg_attr(windows, ignore = "needs a whole sh")]
fn launchers_outlast_a_test_that_empties_its_temporary_folder() {
    let config = "path = ['bin']\n[tools]\ncompiler = ['echo', 'configured']";
    let test = "RUN: sh -c 'rm -rf \"${TMPDIR:?}\"/*; compiler' | grep configured";
    let project = Project::new(&[("lit.toml", config), ("a.test", test)]);
    project.write_script("bin/compiler", "echo another");
    project.alight(&["run", "-v", "."]).exits(0);
}

#[test]
#[ignore = "needs leave to mount a file system; .ci/run has that"]
fn launchers_work_where_the_temporary_folder_runs_no_programs() {
    let config = "path = ['bin']\n[tools]\ncompiler = ['echo', 'configured']";
    let test = "RUN: sh -c compiler | grep configured";
    let project = Project::new(&[("lit.toml", config), ("a.test", test), ("tmp/.keep", "")]);
    project.write_script("bin/compiler", "echo another");
    let script = "mount -t tmpfs -o noexec none tmp && TMPDIR=$PWD/tmp \"$0\" run -v a.test";
    let args = ["--mount", "sh", "-c", script, crate::project::ALIGHT];
    Output::of(&mut project.program("unshare", &args)).exits(0);
}
