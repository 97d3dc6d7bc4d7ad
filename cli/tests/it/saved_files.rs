//! Files as people save them give the clean file's result, in every subcommand.

use crate::project::{Output, Project};

const FOLDER: &str = "été 试";
const TEST: &str = "été 试/naïve.ll";
const CONFIG: &str =
    "# café\nname = 's'\n[tools]\nopt = ['alight', 'opt']\nllc = ['sh', '-c', 'cat \"$0\"']\n";

const HAND_WRITTEN: &str = "; RUN: opt -S -passes=dce %s \\
; RUN:   | FileCheck %s
; café
define i8 @f(i8 %x) {
  %unused = add i8 %x, 1 ; café
  ret i8 2
}
; CHECK-LABEL: @f(
; CHECK-NEXT: ret i8 1
";

const FUNCTION: &str = "; café\ndefine i8 @f(i8 %x) {\n  ret i8 %x ; café\n}\n";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Saved {
    Clean,
    Crlf,
    Bom,
    NoFinalNewline,
    Tabs,
    TrailingSpaces,
    Latin1,
}

use Saved::*;

const ODDLY: [Saved; 6] = [Crlf, Bom, NoFinalNewline, Tabs, TrailingSpaces, Latin1];

impl Saved {
    fn bytes(self, text: &str) -> Vec<u8> {
        match self {
            Clean => text.into(),
            Crlf => text.replace('\n', "\r\n").into(),
            Bom => format!("\u{feff}{text}").into(),
            NoFinalNewline => text.trim_end().into(),
            Tabs => text
                .replace("\n  ", "\n\t")
                .replace("N: ", "N:\t")
                .replace("T: ", "T:\t")
                .replace(" = ", "\t= ")
                .into(),
            TrailingSpaces => text.replace('\n', "  \n").into(),
            Latin1 => text.chars().map(|c| u8::try_from(c).unwrap()).collect(),
        }
    }
}

fn utf16(text: &str) -> [Vec<u8>; 2] {
    let marked = format!("\u{feff}{text}");
    [u16::to_le_bytes, u16::to_be_bytes]
        .map(|order| marked.encode_utf16().flat_map(order).collect())
}

fn project(test: &[u8]) -> Project {
    let project = Project::new(&[(&format!("{FOLDER}/lit.toml"), CONFIG)]);
    project.write(TEST, test);
    project
}

/// What a reader sees of a text: its ASCII words.
fn words(text: &[u8]) -> Vec<String> {
    let ascii = String::from_iter(text.iter().filter(|it| it.is_ascii()).map(|it| char::from(*it)));
    ascii.split_whitespace().map(str::to_owned).collect()
}

/// The status and the words of a command, less those that differ from run to run.
fn outcome(project: &Project, args: &[&str]) -> (Option<i32>, Vec<String>) {
    let Output { code, stdout, stderr } = project.alight(args);
    let folder = project.path("");
    let text = (stdout + &stderr).replace(folder.file_name().unwrap().to_str().unwrap(), "");
    let text = text.replace("\\t", " ");
    let lines = text.split_inclusive('\n').filter(|line| !line.starts_with("Testing Time"));
    (code, words(String::from_iter(lines).as_bytes()))
}

#[test]
fn a_test_is_read_alike() {
    let commands: [(&[&str], i32); 7] = [
        (&["run", FOLDER], 1),
        (&["check", TEST, "--diff", "--input-file=out"], 1),
        (&["update", "--check", TEST], 1),
        (&["bisect", TEST, "--json", "--reduce", "small.ll"], 1),
        (&["opt", "small.ll"], 0),
        (&["lint", FOLDER], 0),
        (&["opt", TEST], 0),
    ];
    let outcomes = |saved: Saved| {
        let project = project(&saved.bytes(HAND_WRITTEN));
        project.write("out", saved.bytes("@f(\n  ret i8 2\n"));
        commands.map(|(args, _)| outcome(&project, args))
    };
    let clean = outcomes(Clean);
    assert_eq!(clean.each_ref().map(|it| it.0), commands.map(|it| Some(it.1)), "{clean:?}");
    for saved in ODDLY {
        assert_eq!(outcomes(saved), clean, "{saved:?}");
    }
}

#[test]
fn repairs_and_fixes_change_no_other_byte() {
    let mended = HAND_WRITTEN.replace("ret i8 1", "ret i8 2");
    let cases: [(&[&str], String); 4] = [
        (&["update", TEST], HAND_WRITTEN.to_owned()),
        (&["update", "--review", TEST], HAND_WRITTEN.to_owned()),
        (&["run", "--update-tests", "--ignore-fail", TEST], HAND_WRITTEN.to_owned()),
        (&["lint", "--fix", TEST], mended.replace("NEXT", "NXET")),
    ];
    for (args, test) in cases {
        for saved in ODDLY {
            let project = project(&saved.bytes(&test));
            project.write("answers", "y\r\n");
            let answers = std::fs::File::open(project.path("answers")).unwrap();
            Output::of(project.command(args).stdin(answers)).exits(0);
            let (now, wanted) = (project.read(TEST), saved.bytes(&mended));
            assert!(now == wanted, "{args:?} {saved:?}: {}", now.escape_ascii());
        }
    }
}

/// Generates `test`'s checks as it is saved in each way. `output` is what `llc` prints.
#[track_caller]
fn assert_generated_alike(test: &str, output: &str, options: &[&str]) {
    let generated = |saved: Saved| {
        let project = project(&saved.bytes(test));
        project.write(&format!("{FOLDER}/out"), output);
        project.alight(&[&["update", TEST], options].concat()).exits(0).prints("(1 function)");
        project.alight(&["run", TEST]).exits(0);
        project.alight(&["update", "--check", "--exact", TEST]).exits(0);
        project.read(TEST)
    };
    let clean = String::from_utf8(generated(Clean)).unwrap();
    for saved in ODDLY {
        let text = generated(saved);
        match saved {
            Tabs => assert_eq!(words(&text), words(clean.as_bytes())),
            // As LLVM's scripts do, generating ends each line, with no blanks before the end.
            NoFinalNewline | TrailingSpaces => assert_eq!(String::from_utf8(text).unwrap(), clean),
            _ => assert!(text == saved.bytes(&clean), "{saved:?}: {}", text.escape_ascii()),
        }
    }
}

#[test]
fn generated_ir_checks_keep_the_encoding_and_line_ends() {
    assert_generated_alike(HAND_WRITTEN, "", &["--generate"]);
}

#[test]
fn generated_assembly_checks_keep_the_encoding_and_line_ends() {
    let test = format!("; RUN: llc %S/out -mtriple=x86_64 | FileCheck %s\n{FUNCTION}");
    assert_generated_alike(
        &test,
        "f: # @f\n\t.cfi_startproc\n# %bb.0:\n\tretq\n.Lfunc_end0:\n\t.size\tf, 1\n",
        &[],
    );
}

#[test]
fn generated_mir_checks_keep_the_encoding_and_line_ends() {
    let function = "---\nname: f\nalignment: 4\nbody: |\n  bb.0:\n    RET 0\n\n...\n";
    let banner = "; NOTE: Assertions have been autogenerated by utils/update_mir_test_checks.py";
    let test = format!("{banner}\n; RUN: llc %S/out | FileCheck %s\n{FUNCTION}");
    assert_generated_alike(&test, function, &[]);
}

#[test]
fn resolved_conflicts_keep_the_encoding_and_line_ends() {
    let banner = "; NOTE: Assertions have been autogenerated by utils/update_test_checks.py";
    let conflict = "<<<<<<< ours\n; CHECK: a\n=======\n; CHECK: b\n>>>>>>> theirs\n  ret";
    let function = FUNCTION.replace("  ret", conflict);
    assert_generated_alike(&format!("{banner}\n; RUN: opt %s | FileCheck %s\n{function}"), "", &[]);
}

#[test]
fn a_test_in_utf16_is_named_and_left() {
    for text in utf16(HAND_WRITTEN) {
        let project = project(&text);
        for (command, code) in
            [("run", 1), ("check", 2), ("update", 1), ("bisect", 125), ("lint", 1), ("opt", 1)]
        {
            project.alight(&[command, TEST]).exits(code).prints("is UTF-16; save it as UTF-8");
        }
        assert_eq!(project.read(TEST), text);
    }
}

/// `args` succeeds and prints `result` however the file `name` is saved, unless that is as UTF-16.
#[track_caller]
fn assert_read_alike(project: &Project, name: &str, text: &str, args: &[&str], result: &str) {
    for saved in ODDLY {
        project.write(name, saved.bytes(text));
        project.alight(args).exits(0).prints(result);
    }
    for text in utf16(text) {
        project.write(name, text);
        let file = name.rsplit('/').next().unwrap();
        project.alight(args).exits(2).prints(file).prints("the file is UTF-16; save it as UTF-8");
    }
}

#[test]
fn lit_toml_is_read_alike() {
    let (project, name) = (project(b"RUN: true"), format!("{FOLDER}/lit.toml"));
    for command in ["run", "lint"] {
        assert_read_alike(&project, &name, CONFIG, &[command, TEST], "1 test");
    }
    project.write(&name, Latin1.bytes("# café\nname = 'café' # café\n"));
    project.alight(&["run", TEST]).exits(2).prints("lit.toml:2: this is not UTF-8");
}

#[test]
fn a_python_configuration_is_read_alike_in_any_locale() {
    let config = "# café\nimport lit\nif True:\n  config.name = 'py'\n\
        config.suffixes = ['.ll']\nconfig.test_format = lit.formats.ShTest()\n";
    let (project, name) = (Project::new(&[(TEST, "RUN: true")]), format!("{FOLDER}/lit.cfg.py"));
    assert_read_alike(&project, &name, config, &["run", TEST], "PASS: py :: naïve.ll");
    project.write(&name, config);
    let ascii = [("LC_ALL", "C"), ("PYTHONUTF8", "0"), ("PYTHONCOERCECLOCALE", "0")];
    Output::of(project.command(&["run", TEST]).envs(ascii)).exits(0).prints("py :: naïve.ll");
}

#[test]
fn a_report_is_read_alike() {
    let report = "{\n  \"tests\": [{\"name\": \"s :: a\", \"code\": \"PASS\"}]\n}\n";
    assert_read_alike(&Project::new(&[]), TEST, report, &["merge", TEST], "Passed: 1");
}

#[test]
fn times_are_read_alike() {
    let project = Project::new(&[("lit.toml", ""), ("a.ll", "RUN: true"), ("b.ll", "RUN: true")]);
    let (times, args) = ("-2.0 b.ll\n1.0 a.ll\n", ["run", "--filter-failed", "."]);
    assert_read_alike(&project, ".lit_test_times.txt", times, &args, "b.ll (1 of 1)");
    project.write(".lit_test_times.txt", times.replace('\n', "\r"));
    project.alight(&args).prints(".lit_test_times.txt:1: malformed timing data");
}

#[test]
fn argument_files_in_utf16_are_named() {
    let project = Project::new(&[]);
    project.write("args", &utf16("-v")[0]);
    project.alight(&["run", "@args"]).exits(2).prints("args: the file is UTF-16");
    project.alight(&["check", "@args"]).exits(1).prints("'args' is UTF-16");
}
