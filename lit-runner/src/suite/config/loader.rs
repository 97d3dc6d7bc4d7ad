//! Finds the suite that a path is in and the settings of its folders, reading each file once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use alight_process as process;

use super::native::{self, NativeFile};
use super::{Config, python};
use crate::suite::test::Suite;
use crate::suite::{Context, Error};

pub(crate) struct Loader<'a> {
    context: &'a Context,
    /// By the real path of the folder that holds the configuration.
    suites: HashMap<PathBuf, Arc<Suite>>,
    /// By the suite's address and the folder's path in it.
    folders: HashMap<(*const Suite, PathBuf), Arc<Config>>,
}

impl<'a> Loader<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, suites: HashMap::new(), folders: HashMap::new() }
    }

    /// The suite that holds the absolute `path`, and the path within it.
    pub fn enclosing_suite(&mut self, path: &Path) -> Result<Option<(Arc<Suite>, PathBuf)>, Error> {
        let within = |folder: &Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
        // With no named file above it, the outermost unnamed one is the suite's.
        let mut outermost = None;
        for folder in path.ancestors() {
            if let Some(suite) = self.suite_at(folder)? {
                return Ok(Some((suite, within(folder))));
            }
            outermost = NativeFile::read(folder)?.map(|file| (folder, file)).or(outermost);
        }
        outermost
            .map(|(folder, file)| Ok((self.native_suite(folder, &file)?, within(folder))))
            .transpose()
    }

    /// The suite whose configuration is in `folder` itself. A `lit.toml` hides Python files beside it.
    pub fn suite_at(&mut self, folder: &Path) -> Result<Option<Arc<Suite>>, Error> {
        if let Some(file) = NativeFile::read(folder)? {
            return file.is_named().then(|| self.native_suite(folder, &file)).transpose();
        }
        let context = self.context;
        let file = python::suite_file(context, folder);
        file.map(|file| self.suite_once(folder, || python::load_suite(context, folder, &file)))
            .transpose()
    }

    fn native_suite(&mut self, folder: &Path, file: &NativeFile) -> Result<Arc<Suite>, Error> {
        let options = &self.context.options;
        self.suite_once(folder, || file.suite(options))
    }

    fn suite_once(
        &mut self,
        folder: &Path,
        load: impl FnOnce() -> Result<Suite, Error>,
    ) -> Result<Arc<Suite>, Error> {
        let key = process::real_path(folder);
        if !self.suites.contains_key(&key) {
            self.suites.insert(key.clone(), Arc::new(load()?));
        }
        Ok(Arc::clone(&self.suites[&key]))
    }

    /// The settings for `folder`, a path within `suite`.
    pub fn folder_config(
        &mut self,
        suite: &Arc<Suite>,
        folder: &Path,
    ) -> Result<Arc<Config>, Error> {
        let key = (Arc::as_ptr(suite), folder.to_owned());
        if let Some(config) = self.folders.get(&key) {
            return Ok(Arc::clone(config));
        }
        let parent = match folder.parent() {
            Some(parent) => self.folder_config(suite, parent)?,
            None => Arc::clone(&suite.config),
        };
        let source = suite.source_root.join(folder);
        let own = match parent.python {
            Some(ids) => python::load_local(self.context, &source, &parent, ids)?,
            // The root's `lit.toml` is the suite's own.
            None if folder.parent().is_none() => None,
            None => {
                NativeFile::read(&source)?.map(|file| file.folder_config(&parent)).transpose()?
            }
        };
        let config = own.unwrap_or(parent);
        self.folders.insert(key, Arc::clone(&config));
        Ok(config)
    }

    /// A suite with default settings for the files in `folder`, which no configuration covers.
    pub fn bare_suite(&self, folder: &Path) -> Result<Arc<Suite>, Error> {
        let inside = process::below_root(folder);
        let scratch = self.context.scratch_folder()?;
        Ok(Arc::new(Suite {
            name: folder.display().to_string(),
            folder: folder.to_owned(),
            source_root: folder.to_owned(),
            exec_root: scratch.join("tests").join(inside),
            config: Arc::new(native::defaults(&self.context.options)),
        }))
    }
}
