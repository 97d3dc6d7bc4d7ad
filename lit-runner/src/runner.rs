//! The [`Runner`], which is the front of all the layers.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use alight_shell::{Mode, Trace};
use alight_test_text::RunLine;

use crate::affected::Affected;
use crate::diagnose::bisect::{self, Bisection, Question};
use crate::diagnose::explain::dry_run;
use crate::run::{Attendant, Event, Executor, TestResult, schedule};
use crate::suite::discovery::{self, Scope};
use crate::suite::{
    Context, Discovery, Error, Format, Options, Selected, Selection, Snapshot, Test, Unaffected,
    selection,
};

/// Finds and runs tests. Its methods may be called from many threads at once.
pub struct Runner(Executor);

impl Runner {
    /// Raises the process's limit on descriptors, and starts a small process that ends the tests if
    /// this one is killed. Fails only if the system has no descriptors or processes left.
    pub fn new(options: Options) -> io::Result<Self> {
        Executor::new(options).map(Self)
    }

    pub(crate) fn context(&self) -> &Context {
        &self.0.context
    }

    /// Finds the tests in `paths`, which are files or folders in suites.
    pub fn discover(&self, paths: &[PathBuf]) -> Result<Discovery, Error> {
        self.search(paths, Scope::Suites)
    }

    /// Like [`discover`](Self::discover), for working on files rather than judging a suite: a file that is
    /// named is a test whatever its suffix, and a path in no suite gets default settings.
    pub fn discover_files(&self, paths: &[PathBuf]) -> Result<Discovery, Error> {
        self.search(paths, Scope::AnyFile)
    }

    /// Like [`discover_files`](Self::discover_files), as if no suite enclosed `paths`.
    pub fn discover_without_suites(&self, paths: &[PathBuf]) -> Result<Discovery, Error> {
        self.search(paths, Scope::FilesAlone)
    }

    fn search(&self, paths: &[PathBuf], scope: Scope) -> Result<Discovery, Error> {
        let found = discovery::search(self.context(), paths, scope)?;
        self.0.groups.define(&found.parallelism_groups);
        Ok(found)
    }

    /// Puts `tests` in the [`Order`](crate::Order) of the options, and chooses among them.
    pub fn select(&self, tests: Vec<Test>, selection: &Selection) -> Selected {
        selection::select(tests, selection, self.context().options.order, None)
    }

    /// Reads what `tests` depended on when they last ran: from `record`, or from each suite's own file.
    ///
    /// # Errors
    /// `record` is some other kind of file.
    pub fn open_record(&self, tests: &[Test], record: Option<&Path>) -> Result<Affected, Error> {
        Affected::open(self.context(), tests, record)
    }

    /// Works out the [`Affected::reason`] of each of `tests`.
    pub fn find_affected(&self, affected: &Affected, tests: &[Test]) {
        affected.judge(self.context(), &Vec::from_iter(tests));
    }

    /// Like [`select`](Self::select), with the tests that a change can affect first.
    pub fn select_affected(
        &self,
        tests: Vec<Test>,
        selection: &Selection,
        affected: &Affected,
        unaffected: Unaffected,
    ) -> Selected {
        let judge = |tests: &[&Test]| {
            affected.judge(self.context(), tests);
            tests.iter().map(|test| affected.reason(test).is_some()).collect()
        };
        selection::select(
            tests,
            selection,
            self.context().options.order,
            Some((&judge, unaffected)),
        )
    }

    /// Like [`run_counting`](Self::run_counting), and tells `affected` what each test depends on.
    pub fn run_selected(
        &self,
        selected: &Selected,
        affected: Option<&Affected>,
        counts: impl Fn(&Test, &TestResult) -> bool + Sync,
        report: impl FnMut(Event) + Send,
    ) {
        let tests = [&selected.tests[..], &selected.excluded, &selected.unaffected];
        schedule::run(&self.0, tests, affected.map(|it| it as &dyn Attendant), counts, report);
    }

    /// Whether `test` is known to be UNSUPPORTED without running it.
    pub fn is_unsupported(&self, test: &Test) -> bool {
        test.config.format == Format::ShTest
            && matches!(test.unsupported(&self.context().options.overrides), Ok(Some(_)))
    }

    /// Runs `selected`, starting them in order. `report` is called by one thread at a time.
    pub fn run(&self, selected: &[Test], excluded: &[Test], report: impl FnMut(Event) + Send) {
        self.run_counting(selected, excluded, |_, _| true, report);
    }

    /// Like [`run`](Self::run), with only the failures that `counts` going towards [`Options::max_failures`].
    pub fn run_counting(
        &self,
        selected: &[Test],
        excluded: &[Test],
        counts: impl Fn(&Test, &TestResult) -> bool + Sync,
        report: impl FnMut(Event) + Send,
    ) {
        schedule::run(&self.0, [selected, excluded, &[]], None, counts, report);
    }

    /// Runs one test on this thread.
    pub fn run_test(&self, test: &Test) -> TestResult {
        self.0.run_test(test)
    }

    /// Executes `lines` in `test`'s folder, shell and environment, with no regard to REQUIRES or XFAIL.
    /// As for any run of the test, its `%t` files are removed first.
    pub fn execute(&self, test: &Test, lines: &[RunLine], mode: Mode) -> Trace {
        self.0.execute(test, lines, mode)
    }

    /// Answers `question` about `test`.
    ///
    /// # Errors
    /// The test cannot be run here: it is malformed or unsupported, a tool is missing, or nothing
    /// that was asked about could be checked.
    pub fn bisect(&self, test: &Test, question: &Question) -> Result<Bisection, Error> {
        bisect::answer(&self.0, test, question)
    }

    /// Answers `question` about each of `tests` that is meant to run and to pass, several at a time.
    pub fn bisect_all(&self, tests: &[Test], question: &Question) -> bisect::Survey {
        let is_wanted = |test: &&Test| {
            !self.is_unsupported(test) && !test.expects_failure() && !test.is_shard()
        };
        bisect::Survey::of(&self.0, &Vec::from_iter(tests.iter().filter(is_wanted)), question)
    }

    /// Writes each test's commands after substitution, with everything else as a shell's comments.
    /// Says whether every test could be read.
    ///
    /// # Errors
    /// Those of the writer.
    pub fn write_commands(&self, tests: &[Test], out: &mut dyn Write) -> io::Result<bool> {
        dry_run::write(&self.context().options, tests, out)
    }

    /// How many commands have been started warm.
    pub fn warm_commands(&self) -> usize {
        self.context().shell.warm_commands()
    }

    /// Makes Ctrl-C, SIGTERM, SIGQUIT and SIGHUP [`interrupt`](Self::interrupt) this runner instead of ending the process.
    pub fn interrupt_on_signals(&self) -> io::Result<()> {
        self.context().shell.interrupt.raise_on_signals()
    }

    /// Ends the running tests and their processes, and starts no more.
    pub fn interrupt(&self) {
        self.context().shell.interrupt.raise();
    }

    /// Whether the runner has been interrupted.
    pub fn is_interrupted(&self) -> bool {
        self.context().is_interrupted()
    }

    /// The number of the signal that interrupted the runner, if one did.
    pub fn interrupting_signal(&self) -> Option<u8> {
        self.context().shell.interrupt.signal()
    }
}

impl Snapshot {
    /// Covers `tests`, the `Inputs` and configurations in their folders, and the programs that they can reach.
    pub fn new(runner: &Runner, tests: &[Test]) -> Self {
        Self::of_tests(runner.context(), tests)
    }

    /// Also covers every file that the tests are recorded to depend on.
    pub fn add_dependencies(&mut self, affected: &Affected) {
        self.cover(affected.dependencies());
    }
}
