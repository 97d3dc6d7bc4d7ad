//! The few Unix programs that the tests' RUN lines use, for Windows, which has none of them.
//!
//! The test program is itself the toolbox: under any other name, it does that program's work before `main`.
#![allow(unsafe_code)]

mod sh;
mod utilities;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

#[used]
#[unsafe(link_section = ".CRT$XCU")]
static BEFORE_MAIN: extern "C" fn() = act_on_name;

extern "C" fn act_on_name() {
    let program = env::current_exe().unwrap();
    let name = program.file_stem().unwrap().to_str().unwrap().to_owned();
    let script = program.with_extension("");
    let args = env::args().skip(1);
    let words: Vec<String> = if program.with_file_name("toolbox").exists() {
        [name].into_iter().chain(args).collect()
    } else if script.is_file() {
        [
            "sh".into(),
            "-c".into(),
            fs::read_to_string(&script).unwrap(),
            script.display().to_string(),
        ]
        .into_iter()
        .chain(args)
        .collect()
    } else {
        return;
    };
    let streams = [0, 1, 2].map(|number| alight_process::own_stream(number).unwrap());
    std::process::exit(utilities::run(&words, &streams));
}

/// Has each of the programs. It is made once for each build of the tests.
pub static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let program = env::current_exe().unwrap();
    let (parent, built) =
        (program.with_extension("toolbox"), program.metadata().unwrap().modified().unwrap());
    let folder =
        parent.join(built.duration_since(std::time::UNIX_EPOCH).unwrap().as_secs().to_string());
    if !folder.exists() {
        fs::create_dir_all(&parent).unwrap();
        let draft = tempfile::tempdir_in(&parent).unwrap();
        let original = draft.path().join("toolbox");
        fs::copy(&program, &original).unwrap();
        for name in utilities::NAMES.split(' ') {
            fs::hard_link(&original, draft.path().join(format!("{name}.exe"))).unwrap();
        }
        // Another test process may have come first.
        _ = fs::rename(draft.path(), &folder);
    }
    folder
});

/// Makes `script.exe` a program that runs the `sh` script `script`.
pub fn make_runnable(script: &Path) {
    let program = script.with_added_extension("exe");
    if !program.exists() {
        alight_process::make_link(&FOLDER.join("toolbox"), &program).unwrap();
    }
}
