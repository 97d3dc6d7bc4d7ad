//! Tests whose format is written in Python, and what Python calls back for.

mod services;
mod worker;

pub(super) use services::serve_configuration;
pub(super) use worker::judge;
