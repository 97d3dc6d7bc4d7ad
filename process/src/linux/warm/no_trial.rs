//! On this system nothing can show that a tool is safe to hold, so every command starts cold.

use std::io;

use super::terms::Terms;
use crate::Launch;

pub(super) fn run(_: &Launch) -> io::Result<Terms> {
    Err(io::ErrorKind::Unsupported.into())
}
