//! `lit.cfg.py` and its kin: finding the files, and the settings that Python makes of them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use alight_test_text::command::Dialect;

use super::Config;
use crate::suite::python::protocol::{ConfigData, Request, SuiteData};
use crate::suite::test::Suite;
use crate::suite::{Context, Error};

/// The numbers by which Python knows a folder's live objects.
#[derive(Clone, Copy)]
pub(crate) struct PythonIds {
    pub suite: usize,
    pub config: usize,
}

/// The file that starts a suite in `folder`. A site configuration comes before the one that it loads.
pub(super) fn suite_file(context: &Context, folder: &Path) -> Option<PathBuf> {
    find(context, folder, "site.").or_else(|| find(context, folder, ""))
}

fn find(context: &Context, folder: &Path, kind: &str) -> Option<PathBuf> {
    let prefix = &context.options.config_prefix;
    ["cfg.py", "cfg"]
        .into_iter()
        .map(|suffix| folder.join(format!("{prefix}.{kind}{suffix}")))
        .find(|path| path.exists())
}

pub(super) fn load_suite(context: &Context, folder: &Path, path: &Path) -> Result<Suite, Error> {
    let request = Request::LoadSuite { folder, path };
    let data: SuiteData = context.ask(path, &request)?;
    let config = settings(data.config, data.id, &Config::new(&context.options));
    Ok(Suite {
        name: data.name,
        folder: folder.to_owned(),
        source_root: data.source_root,
        exec_root: data.exec_root,
        config,
    })
}

/// The settings of `folder`, if it has a local configuration.
pub(super) fn load_local(
    context: &Context,
    folder: &Path,
    parent: &Config,
    ids: PythonIds,
) -> Result<Option<Arc<Config>>, Error> {
    let Some(path) = &find(context, folder, "local.") else { return Ok(None) };
    let request = Request::LoadLocal { parent: ids.config, path };
    let data = context.ask(path, &request)?;
    Ok(Some(settings(data, ids.suite, parent)))
}

fn settings(data: ConfigData, suite: usize, parent: &Config) -> Arc<Config> {
    Arc::new(Config {
        python: Some(PythonIds { suite, config: data.id }),
        format: data.format,
        preamble: data.preamble,
        shell: if data.external { Dialect::Bash } else { Dialect::Lit },
        suffixes: data.suffixes,
        excludes: data.excludes,
        standalone_tests: data.standalone_tests,
        unsupported: data.unsupported,
        features: data.features,
        limit_to_features: data.limit_to_features,
        triple: data.triple,
        environment: data.environment.map_or_else(|| parent.environment.clone(), Into::into),
        substitutions: data.substitutions.map_or_else(|| parent.substitutions.clone(), Into::into),
        recursion_limit: data.recursion_limit,
        pipefail: data.pipefail,
        timeout: data.timeout.duration(),
        retries: data.retries,
        parallelism_group: data.parallelism_group,
        per_test_coverage: data.per_test_coverage,
        first_on_path: Vec::new(),
        tools: Default::default(),
        warm_tools: Vec::new(),
        allowed_lints: data.lint_allow.iter().filter_map(|name| name.parse().ok()).collect(),
        normalizes_slashes: data.normalizes_slashes,
        output_formats: data.output_formats.into_iter().map(|it| (it.0, Arc::new(it.1))).collect(),
        stable_names: data.stable_names,
        relies_on_stand_ins: false,
    })
}
