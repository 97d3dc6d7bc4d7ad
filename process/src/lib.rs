//! Starts, watches and ends processes, and holds tools warm. Every system call that the standard
//! library lacks is here, in one folder for each system.
//!
//! This crate serves Alight's others, and may change with any release.

mod launch;
mod linux;
mod paths;
mod stop;

pub use launch::{Environment, Launch, Limits, Resource, Status};
pub use linux::*;
pub use paths::{real_path, without_dots};
pub use stop::{ENDLESS_OUTPUT, SAVED_OUTPUT, Stop};
