//! Tests that drive the real binary. They are one program so that it is linked once.

mod bisect;
mod check;
mod explain;
mod first_steps;
mod lint;
mod manual;
mod native_config;
mod processes;
mod project;
mod python_configs;
mod python_formats;
mod reports;
mod run_flags;
mod scripts;
mod shards;
mod update;
mod usage;
mod warm;
mod watch;
