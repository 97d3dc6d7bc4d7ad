//! A scratch folder in which a test writes files and runs Alight.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const ALIGHT: &str = env!("CARGO_BIN_EXE_alight");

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
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// Writes an `sh` script that can be run.
    pub fn write_script(&self, name: &str, body: &str) {
        // Written by another process: a child of this one could inherit the descriptor and keep it busy.
        let script =
            r#"mkdir -p "${0%/*}" && printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod 755 "$0""#;
        Output::of(self.program("sh", &["-c", script]).arg(self.path(name)).arg(body)).exits(0);
    }

    pub fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Alight, to be started in this folder, free of the caller's lit and FileCheck settings.
    pub fn command(&self, args: &[&str]) -> Command {
        self.program(ALIGHT, args)
    }

    /// Alight under the limits that the shell commands `ulimit` set.
    pub fn limited(&self, ulimit: &str, args: &[&str]) -> Output {
        let script = format!("{ulimit} && exec \"$0\" \"$@\"");
        Output::of(self.program("sh", &["-c", &script, ALIGHT]).args(args))
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.folder.path()).stdin(Stdio::null());
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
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
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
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

    /// Asserts that `text` is on standard output or standard error.
    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        let found = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(found, "{text:?} is not in:\n{}{}", self.stdout, self.stderr);
        self
    }
}
