//! What LLVM's scripts know about the tools and a test does not say: the words that stand for Clang,
//! and the format of a new test.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use alight_lit_runner::{Runner, Test};
use alight_process::is_path;
use alight_test_text::command::outline::{Stage, stages};
use alight_test_text::command::{path_quoted, shell_quoted};
use bstr::ByteSlice;

use crate::options::{Key, NEWEST_VERSION, ScriptOptions};
use crate::rerun::Rerun;
use crate::scan::digits;

/// The first release whose scripts write format version 6.
const WRITES_VERSION_6: u32 = 22;
const CLANG_WORDS: [&str; 3] = ["%clang", "%clangxx", "%clang_cc1"];

/// A program that an option names. Commands run in the test's folder, and a path is from the user's.
pub(crate) fn given_program(name: &Path) -> PathBuf {
    let absolute = std::path::absolute(name).ok().filter(|_| is_path(&name.to_string_lossy()));
    absolute.unwrap_or_else(|| name.to_owned())
}

/// `test`, with the programs that `options` name, and with `%clang` and its kin even if no suite
/// defines them.
pub(crate) fn with_clang(
    runner: &Runner,
    test: Test,
    text: &[u8],
    options: &ScriptOptions,
) -> Test {
    let given = |key| options.value(key).filter(|value| !value.is_empty());
    let program = |key, name| {
        let in_folder = given(Key::LlvmBin).map(|folder| Path::new(folder).join(name));
        given(key).map(PathBuf::from).or(in_folder).map(|path| given_program(&path))
    };
    let clang = program(Key::Clang, "clang");
    let named = [("clang", &clang), ("opt", &program(Key::Opt, "opt"))];
    let test = named.into_iter().fold(test, |test, (tool, program)| match program {
        Some(program) => test.with_tool(tool, program),
        None => test,
    });
    if !text.contains_str("%clang") {
        return test;
    }
    let lines = test.run_lines().unwrap_or_default();
    let commands = Vec::from_iter(lines.iter().flat_map(|line| stages(&line.command)));
    let is_undefined = |word: &str| commands.iter().flat_map(Stage::args).any(|it| it.text == word);
    // The format of the static analyzer's tests defines this only while it runs one.
    let test = match is_undefined("%analyze") {
        true => test.with_substitution("%analyze", "-analyzer-constraints=range"),
        false => test,
    };
    let arguments = given(Key::ClangArgs);
    if clang.is_none() && arguments.is_none() && !CLANG_WORDS.into_iter().any(is_undefined) {
        return test;
    }
    let clang = clang.unwrap_or_else(|| "clang".into());
    let rerun = Rerun { runner, test: &test };
    let headers = remembered(&rerun, &clang.to_string_lossy(), "-print-file-name=include");
    let headers =
        headers.map(|it| format!(" -internal-isystem {} -nostdsysteminc", shell_quoted(&it)));
    let modes = ["", " --driver-mode=g++", &format!(" -cc1{}", headers.unwrap_or_default())];
    CLANG_WORDS.into_iter().zip(modes).fold(test.clone(), |test, (word, mode)| {
        let command = format!("{}{mode} {}", path_quoted(&clang), arguments.unwrap_or_default());
        test.with_substitution(word, command.trim_ascii_end())
    })
}

/// The format that the suite's own LLVM gives a new test: the one that the scripts in its source
/// tree name, or else the one of `tool`'s release.
pub(crate) fn new_test_version(rerun: &Rerun, tool: &str) -> Option<u32> {
    let in_source_tree = |folder: &Path| {
        let path =
            folder.join(PathBuf::from_iter(["llvm", "utils", "UpdateTestChecks", "common.py"]));
        number_after("\nDEFAULT_VERSION = ", &fs::read_to_string(path).ok()?)
    };
    let of_release = || {
        let said = remembered(rerun, tool, "--version")?;
        let release =
            number_after("LLVM version ", &said).or(number_after("clang version ", &said));
        (release? >= WRITES_VERSION_6).then_some(6)
    };
    let version = rerun.test.source_path().ancestors().find_map(in_source_tree).or_else(of_release);
    version.map(|version| version.clamp(1, NEWEST_VERSION))
}

fn number_after(lead: &str, text: &str) -> Option<u32> {
    digits(text.split_once(lead)?.1)?.0.parse().ok()
}

/// [`Rerun::answer`], asked of each program once.
fn remembered(rerun: &Rerun, program: &str, option: &'static str) -> Option<String> {
    type Question = (String, Option<PathBuf>, String, &'static str);
    static ANSWERS: Mutex<BTreeMap<Question, Option<String>>> = Mutex::new(BTreeMap::new());
    let (suite, file) = (rerun.test.suite_name().to_owned(), rerun.test.find_program(program));
    let mut answers = ANSWERS.lock().ok()?;
    let answer = answers.entry((suite, file, program.to_owned(), option));
    answer.or_insert_with(|| rerun.answer(program, option)).clone()
}
