//! A scratch folder in which a test writes files and runs Alight.

#[cfg(windows)]
#[path = "toolbox/mod.rs"]
pub mod toolbox;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use alight_process::with_slashes;

pub const ALIGHT: &str = env!("CARGO_BIN_EXE_alight");

/// The values of `shell` in `lit.toml` that work on every machine of this system.
pub const SHELLS: &[&str] = if cfg!(windows) { &["internal"] } else { &["internal", "bash"] };

/// What the system says of a file that is not there.
pub fn not_found() -> String {
    std::io::Error::from_raw_os_error(2).to_string()
}

/// The caller's PATH, with Unix's programs on it.
pub fn search_path() -> OsString {
    let path = std::env::var_os("PATH").unwrap();
    #[cfg(windows)]
    let path = [toolbox::FOLDER.as_os_str(), &path].join(";".as_ref());
    path
}

pub struct Project {
    folder: tempfile::TempDir,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        // A test that finds a letter in its own path then fails every time, and not just by chance.
        let prefix: String = ('a'..='z').chain('A'..='Z').chain('0'..='9').collect();
        let project = Self { folder: tempfile::TempDir::with_prefix(prefix).unwrap() };
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        // Tests name the folder as Alight does, which is not through macOS's link to its temporary one.
        alight_process::resolved_folder(self.folder.path()).join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// Writes an `sh` script that can be run.
    #[cfg(windows)]
    pub fn write_script(&self, name: &str, body: &str) {
        self.write(name, body);
        toolbox::make_runnable(&self.path(name));
    }

    /// Writes an `sh` script that can be run.
    #[cfg(unix)]
    pub fn write_script(&self, name: &str, body: &str) {
        // Written by another process: a child of this one could inherit the descriptor and keep it busy.
        let script =
            r#"mkdir -p "${0%/*}" && printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod 755 "$0""#;
        Output::of(self.program("sh", &["-c", script]).arg(self.path(name)).arg(body)).exits(0);
    }

    /// Writes a Python script that can be run. It has `sys` and its `words`, and prints line ends as they are.
    pub fn write_python(&self, name: &str, body: &str) {
        let start = "import sys\nwords = sys.argv[1:]\nfor it in sys.stdout, sys.stderr: it.reconfigure(newline='')";
        self.write(&format!("{name}.py"), format!("{start}\n{body}"));
        self.write_script(name, r#"exec python3 "$0.py" "$@""#);
    }

    /// Gives Alight the further name `name`, and returns that program.
    pub fn link_alight(&self, name: &str) -> PathBuf {
        let link = self.path(format!("{name}{}", std::env::consts::EXE_SUFFIX));
        alight_process::make_link(ALIGHT.as_ref(), &link).map(|()| link).unwrap()
    }

    #[cfg(unix)]
    pub fn set_mode(&self, name: &str, mode: u32) {
        use std::os::unix::fs::PermissionsExt;
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Alight, to be started in this folder, free of the caller's lit and FileCheck settings.
    pub fn command(&self, args: &[&str]) -> Command {
        self.program(ALIGHT, args)
    }

    /// Alight under the limits that the shell commands `ulimit` set. Windows has no such limits.
    pub fn limited(&self, ulimit: &str, args: &[&str]) -> Output {
        if cfg!(windows) {
            return self.alight(args);
        }
        let script = format!("{ulimit} && exec \"$0\" \"$@\"");
        Output::of(self.program("sh", &["-c", &script, ALIGHT]).args(args))
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.folder.path()).stdin(Stdio::null());
        command.env_clear().env("PATH", search_path());
        let needed =
            ["SystemRoot", "TEMP", "TMP", "LOCALAPPDATA"].into_iter().filter(|_| cfg!(windows));
        command.envs(needed.filter_map(|name| Some((name, std::env::var_os(name)?))));
        command
    }

    pub fn alight(&self, args: &[&str]) -> Output {
        Output::of(&mut self.command(args))
    }
}

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        // Python ends its lines as the system does.
        let line_end = if cfg!(windows) { "\r\n" } else { "\n" };
        let text = |bytes| String::from_utf8_lossy(bytes).replace(line_end, "\n");
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that `text` is on standard output or standard error. Paths may have either separator.
    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        let found = [&self.stdout, &self.stderr]
            .iter()
            .any(|it| with_slashes(it).contains(&*with_slashes(text)));
        assert!(found, "{text:?} is not in:\n{}{}", self.stdout, self.stderr);
        self
    }
}
