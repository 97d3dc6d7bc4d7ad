//! Tests that drive the real binary. They are one program so that it is linked once.

mod bazel;
mod bisect;
mod check;
mod explain;
mod faults;
mod first_steps;
mod github;
mod limits;
mod lint;
mod manual;
mod native_config;
mod processes;
mod project;
mod python_conditions;
mod python_configs;
mod python_formats;
mod python_names;
mod reports;
mod run_flags;
mod saved_files;
mod scripts;
mod shards;
mod update;
mod usage;
mod warm;
mod watch;
