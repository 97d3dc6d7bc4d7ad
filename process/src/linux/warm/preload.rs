//! The libraries of `preload/`, and starting a tool with one of them.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::sync::OnceLock;

use rustix::fs::{MemfdFlags, memfd_create};

use crate::Environment;

pub(super) const VARIABLE: &str = "LD_PRELOAD";
/// Has the loader bind every symbol at once. `preload/binding.rs` says why.
pub(super) const EARLY_BINDING: [&str; 2] = ["LD_BIND_NOW", "until-main"];

pub(super) struct Library {
    bytes: &'static [u8],
    /// It is never closed. A fork knows the library by this descriptor's path, which its crash
    /// handler opens: were the number used again, that would read from another test's pipe.
    file: OnceLock<File>,
}

macro_rules! library {
    ($name:literal) => {
        Library {
            #[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
            bytes: include_bytes!(concat!(env!("OUT_DIR"), "/", $name)),
            #[cfg(not(all(target_arch = "x86_64", target_env = "gnu")))]
            bytes: &[],
            file: OnceLock::new(),
        }
    };
}

pub(super) static HOLD: Library = library!("hold.so");
pub(super) static TRIAL: Library = library!("trial.so");

impl Library {
    pub fn path(&self) -> io::Result<String> {
        if self.file.get().is_none() {
            let mut file = File::from(memfd_create("alight-preload", MemfdFlags::CLOEXEC)?);
            file.write_all(self.bytes)?;
            _ = self.file.set(file);
        }
        Ok(format!("/proc/{}/fd/{}", std::process::id(), self.file.wait().as_raw_fd()))
    }

    /// `environment`, with the loader told to load this library first.
    pub fn added_to(&self, environment: &Environment) -> io::Result<Environment> {
        let mut environment = environment.clone();
        environment.insert(VARIABLE.to_owned(), self.path()?.into());
        Ok(environment)
    }
}
